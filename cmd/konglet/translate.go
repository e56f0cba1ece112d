package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/konglet/konglet"
	"github.com/spf13/pflag"
	"sigs.k8s.io/yaml"
)

const translateUsage = `Usage: konglet translate -f FILE|DIR|- [flags]

Prints Kong's config for manifests, Secrets included, with no cluster. Exits 0 if
all is served, 1 if something is refused, and 2 if the input cannot be read.
`

// errReported gives exit code 1, for a cause that has been printed already.
var errReported = errors.New("see above")

func translate(ctx context.Context, p process) error {
	var status, strict bool
	in, err := parseInput(p, translateUsage, 0, func(f *pflag.FlagSet) {
		f.BoolVar(&status, "status", false, "Print the statuses that the objects would get, in place of the config.")
		f.BoolVar(&strict, "strict", false, "Exit 1 for a warning too.")
	})
	if err != nil {
		return err
	}
	if len(in.paths) == 0 {
		return usageError{errors.New("translate needs manifests: give -f FILE, -f DIR or -f -")}
	}
	m, err := in.read(ctx)
	if err != nil {
		return usageError{err}
	}
	r, err := in.translate(ctx, m, nil)
	if err != nil {
		return usageError{err}
	}
	if len(m.objects) == 0 {
		fmt.Fprintln(p.stderr, "konglet: warning: the input holds no objects")
	}

	if status {
		err = printStatuses(p.stdout, r.Translation)
	} else if r.Err == nil {
		err = printConfig(p.stdout, r.config)
	}
	refused := printFindings(p.stderr, r.Translation, m.places)
	warned := len(r.Findings) > 0 || len(m.objects) == 0
	err = errors.Join(err, r.Err)
	if err == nil && (refused || (strict && warned)) {
		return errReported
	}
	return err
}

// printConfig writes the very bytes that Kong would be sent, unless a person is reading.
func printConfig(w io.Writer, config []byte) error {
	var indented bytes.Buffer
	if isTerminal(w) && json.Indent(&indented, config, "", "  ") == nil {
		config = append(indented.Bytes(), '\n')
	}
	_, err := w.Write(config)
	return err
}

func printStatuses(w io.Writer, t konglet.Translation) error {
	for _, object := range t.Statuses {
		text, err := yaml.Marshal(object.Object)
		if err == nil {
			_, err = fmt.Fprintf(w, "---\n%s", text)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// printFindings writes one line for each object.
func printFindings(w io.Writer, t konglet.Translation, places []place) (refused bool) {
	oneLine := strings.NewReplacer("\n", `\n`, "\r", `\r`)
	for _, f := range t.Findings {
		level := "warning"
		if f.Refused {
			level, refused = "refused", true
		}
		fmt.Fprintln(w, oneLine.Replace(fmt.Sprintf("%s: %s: %s: %s", places[f.Index], level, f.Object, f.Message)))
	}
	return refused
}

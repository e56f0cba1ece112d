package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/konglet/konglet"
	"github.com/konglet/konglet/kong"
	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/yaml"
)

const translateUsage = `Usage: konglet translate -f FILE|DIR|- [flags]

Prints Kong's config for manifests, Secrets included, with no cluster. Exits 0 if
all is served, 1 if something is refused, and 2 if the input cannot be read.

Flags (the sidecar's others are accepted too):
`

// errReported gives exit code 1, for a cause that has been printed already.
var errReported = errors.New("see above")

func translate(ctx context.Context, p process) error {
	var paths []string
	var namespace string
	var status bool
	o, err := parseOptions(p, func(f *pflag.FlagSet) {
		own := pflag.NewFlagSet("", pflag.ContinueOnError)
		own.StringArrayVarP(&paths, "filename", "f", nil, `A file or directory of manifests, or "-" for standard input. It can be repeated.`)
		own.StringVarP(&namespace, "namespace", "n", "default", "The namespace of objects that name none.")
		own.BoolVar(&status, "status", false, "Print the statuses that the objects would get, in place of the config.")
		f.AddFlagSet(own)
		for name := range strings.FieldsSeq(`kong-router-flavor kong-tags combined-services-from-different-httproutes feature-gates
			ingress-class gateway-api-controller-name gateway-to-reconcile publish-service publish-status-address`) {
			own.AddFlag(f.Lookup(name))
		}
		f.Usage = func() { fmt.Fprint(p.stdout, translateUsage, own.FlagUsages()) }
	})
	if err != nil {
		return err
	}
	if len(paths) == 0 {
		return usageError{errors.New("translate needs manifests: give -f FILE, -f DIR or -f -")}
	}
	if len(validation.IsDNS1123Label(namespace)) > 0 {
		return usageError{fmt.Errorf("--namespace: %q is not the name of a namespace", namespace)}
	}
	plane := &offlineKong{encoding: o.kong.encoding()}
	plane.capabilities, err = kong.Capabilities(plane.encoding.RouterFlavor)
	if err != nil {
		return usageError{err}
	}
	in, err := readManifests(paths, p.stdin)
	if err != nil {
		return usageError{err}
	}
	if len(in.objects) == 0 {
		fmt.Fprintln(p.stderr, "konglet: warning: the input holds no objects")
	}
	for _, object := range in.objects {
		if object.GetNamespace() == "" {
			object.SetNamespace(namespace) // Translate drops it from a cluster-scoped kind.
		}
	}
	o.controller.DataPlane = plane
	t, err := konglet.Translate(ctx, o.controller, in.objects)
	if err != nil {
		return usageError{err}
	}

	if status {
		err = printStatuses(p.stdout, t)
	} else if t.Err == nil {
		err = printConfig(p.stdout, plane.config)
	}
	refused := printFindings(p.stderr, t, in.places)
	err = errors.Join(err, t.Err)
	if err == nil && refused {
		return errReported
	}
	return err
}

// printConfig writes the very bytes that Kong would be sent, unless a person is reading.
func printConfig(w io.Writer, config []byte) error {
	if file, ok := w.(*os.File); ok {
		var indented bytes.Buffer
		if info, err := file.Stat(); err == nil && info.Mode()&os.ModeCharDevice != 0 && json.Indent(&indented, config, "", "  ") == nil {
			config = append(indented.Bytes(), '\n')
		}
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

// offlineKong is a data plane that keeps the config in place of sending it.
type offlineKong struct {
	encoding     kong.Config
	capabilities *konglet.Capabilities
	config       []byte
}

func (k *offlineKong) Watch(_ context.Context, changed func(konglet.ProxyState)) {
	changed(konglet.ProxyState{Capabilities: k.capabilities})
}

func (k *offlineKong) Apply(_ context.Context, snapshot *konglet.Snapshot) (report konglet.Report, err error) {
	k.config, report, err = k.encoding.Encode(snapshot)
	return report, err
}

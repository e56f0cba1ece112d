package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"unicode"

	"github.com/konglet/konglet"
	"github.com/spf13/pflag"
)

// An outputFormat is the flag -o.
type outputFormat string

func (o *outputFormat) define(f *pflag.FlagSet) { f.VarP(o, "output", "o", "text or json.") }

func (o *outputFormat) Type() string   { return "FORMAT" }
func (o *outputFormat) String() string { return string(*o) }

func (o *outputFormat) Set(text string) error {
	if text != "text" && text != "json" {
		return errors.New("it must be text or json")
	}
	*o = outputFormat(text)
	return nil
}

// A report is what a command has found.
type report interface{ print(*printer) }

func (o outputFormat) write(p process, r report) error {
	if o == "json" {
		encoder := json.NewEncoder(p.stdout)
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		return encoder.Encode(r)
	}
	out := &printer{coloured: isTerminal(p.stdout) && p.getenv("NO_COLOR") == "" && p.getenv("TERM") != "dumb"}
	r.print(out)
	_, err := out.text.WriteTo(p.stdout)
	return err
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	if !ok {
		return false
	}
	info, err := file.Stat()
	return err == nil && info.Mode()&os.ModeCharDevice != 0
}

// A style is a terminal's code for one.
type style int

const (
	plain  style = 0
	bold   style = 1
	faint  style = 2
	red    style = 31
	green  style = 32
	yellow style = 33
)

type printer struct {
	text     bytes.Buffer
	coloured bool
}

// line keeps objects' text from starting a new line or steering the terminal.
func (p *printer) line(s style, format string, args ...any) {
	var text strings.Builder
	for _, r := range fmt.Sprintf(format, args...) {
		if unicode.IsControl(r) {
			text.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		} else {
			text.WriteRune(r)
		}
	}
	if p.coloured && s != plain {
		fmt.Fprintf(&p.text, "\x1b[%dm%s\x1b[0m\n", s, &text)
	} else {
		fmt.Fprintln(&p.text, &text)
	}
}

// heading starts a section that has some items, and reports whether it does.
func (p *printer) heading(title string, items int) bool {
	if items > 0 {
		if p.text.Len() > 0 {
			p.line(plain, "")
		}
		p.line(bold, "%s", title)
	}
	return items > 0
}

func (p *printer) doubts(doubts []string) {
	p.heading("This may be wrong, because", len(doubts))
	for _, doubt := range doubts {
		p.line(yellow, "  %s", doubt)
	}
}

// An object is how JSON names one.
type object struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

func (o object) String() string { return konglet.ObjectRef(o).String() }

// A problem is what is said of one object.
type problem struct {
	Object object `json:"object"`
	// Place is a file and a line. It is empty for a cluster's object.
	Place  string `json:"place,omitempty"`
	Reason string `json:"reason"`
}

func (r *result) problem(f konglet.Finding) problem {
	p := problem{Object: object(f.Object), Reason: f.Message}
	if at := r.places[f.Index]; at.file != "" {
		p.Place = at.String()
	}
	return p
}

func (p *printer) problems(title string, s style, problems []problem) {
	p.heading(title, len(problems))
	for _, one := range problems {
		p.line(s, "  %s", strings.TrimSuffix(fmt.Sprintf("%s (%s)", one.Object, one.Place), " ()"))
		p.line(plain, "    %s", one.Reason)
	}
}

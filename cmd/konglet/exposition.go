package main

import (
	"fmt"
	"io"
	"strings"
)

// An exposition writes Prometheus's text format. Prometheus's own client would
// add about 2 MB to the binary and 3 MB to the idle process, for a dozen metrics.
type exposition struct {
	w    io.Writer
	name string
}

// family starts a metric, whose samples must follow before the next one starts.
func (e *exposition) family(name, kind, help string) {
	e.name = name
	fmt.Fprintf(e.w, "# HELP %s %s\n# TYPE %[1]s %[3]s\n", name, help, kind)
}

// sample takes its labels as name, value, name, value.
func (e *exposition) sample(value float64, labels ...string) {
	e.line("", value, labels)
}

func (e *exposition) line(suffix string, value float64, labels []string) {
	escaper := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)
	var pairs []string
	for i := 0; i < len(labels); i += 2 {
		pairs = append(pairs, labels[i]+`="`+escaper.Replace(labels[i+1])+`"`)
	}
	name := e.name + suffix
	if len(pairs) > 0 {
		name += "{" + strings.Join(pairs, ",") + "}"
	}
	fmt.Fprintln(e.w, name, value)
}

// A histogram has buckets that double, from 1 ms to about a minute.
type histogram struct {
	// atMost[i] counts the values up to 2^i ms.
	atMost     [17]float64
	count, sum float64
}

func (h *histogram) observe(milliseconds float64) {
	h.count, h.sum = h.count+1, h.sum+milliseconds
	for i := range h.atMost {
		if milliseconds <= float64(int(1)<<i) {
			h.atMost[i]++
		}
	}
}

func (e *exposition) histogram(h *histogram, labels ...string) {
	for i, count := range h.atMost {
		e.line("_bucket", count, append(labels, "le", fmt.Sprint(1<<i)))
	}
	e.line("_bucket", h.count, append(labels, "le", "+Inf"))
	e.line("_sum", h.sum, labels)
	e.line("_count", h.count, labels)
}

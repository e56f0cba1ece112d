package konglet

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// An exposition is a page in Prometheus's text format. Prometheus's own client would
// add about 2 MB to every host, and 3 MB to an idle process.
type exposition struct {
	bytes.Buffer
	// name is that of the current family.
	name string
}

type metricLabel struct{ name, value string }

// family starts a metric, whose samples must follow before the next one starts.
func (e *exposition) family(name, metricType, help string) {
	e.name = name
	fmt.Fprintf(e, "# HELP %s %s\n# TYPE %[1]s %[3]s\n", name, help, metricType)
}

func (e *exposition) sample(value float64, labels ...metricLabel) { e.line("", value, labels) }

// histogram writes its bounds and its sum as multiples of unit.
func (e *exposition) histogram(h histogram, unit time.Duration, labels ...metricLabel) {
	bucket := func(bound string, count uint64) {
		e.line("_bucket", float64(count), append(slices.Clip(labels), metricLabel{"le", bound}))
	}
	for i, count := range h.atMost {
		bucket(fmt.Sprint(float64(bucketBound(i))/float64(unit)), count)
	}
	bucket("+Inf", h.count)
	e.line("_sum", h.milliseconds/float64(unit.Milliseconds()), labels)
	e.line("_count", float64(h.count), labels)
}

func (e *exposition) line(suffix string, value float64, labels []metricLabel) {
	var pairs []string
	for _, label := range labels {
		pairs = append(pairs, label.name+`="`+escapeLabel(label.value)+`"`)
	}
	name := e.name + suffix
	if len(pairs) > 0 {
		name += "{" + strings.Join(pairs, ",") + "}"
	}
	fmt.Fprintln(e, name, value)
}

// escapeLabel makes any text the value of a label. Prometheus refuses a whole page for
// one value that is not UTF-8, so such a value is spelt as in Go, which keeps two apart.
func escapeLabel(text string) string {
	if !utf8.ValidString(text) {
		text = strconv.Quote(text)
	}
	text = strings.ReplaceAll(text, `\`, `\\`)
	text = strings.ReplaceAll(text, `"`, `\"`)
	return strings.ReplaceAll(text, "\n", `\n`)
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}

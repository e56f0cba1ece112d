package kong

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode/utf8"
)

// A pushCounter sums up the pushes to one Kong, or to the file. It belongs to its node,
// so the series of a Kong that is gone go with it. The zero value is ready for use.
type pushCounter struct {
	mu     sync.Mutex // guards totals
	totals pushTotals
}

type pushTotals struct {
	target string
	// isKong is false for the file. up says that Kong answers, and inSync that it serves the newest Snapshot.
	isKong, up, inSync bool
	succeeded, failed  pushGroup
	// unanswered are among those that failed. silences are not: nothing was sent.
	unanswered, silences uint64
	lastSuccess          int64
	// deltasApplied are among the pushes that succeeded. deltasReplaced gave way to a whole
	// push, and are no failure.
	deltasApplied, deltasReplaced uint64
}

// A pushGroup is the pushes that had one outcome.
type pushGroup struct {
	count    uint64
	took     time.Duration
	lastSize int64
	// atMost[i] counts those that took up to 2^i ms.
	atMost [17]uint64
}

func (c *pushCounter) add(stats PushStats) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.totals.target = stats.Target
	if stats.Err == nil {
		c.totals.succeeded.add(stats)
		c.totals.lastSuccess = time.Now().Unix()
		return
	}
	c.totals.failed.add(stats)
	if stats.Status == 0 {
		c.totals.unanswered++
	}
}

func (c *pushCounter) addDelta(stats PushStats, replaced bool) {
	if !replaced {
		c.add(stats)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if replaced {
		c.totals.target = stats.Target
		c.totals.deltasReplaced++
	} else if stats.Err == nil {
		c.totals.deltasApplied++
	}
}

// addSilence counts a Kong that does not answer as a push that failed, as KIC's next one would.
func (c *pushCounter) addSilence() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.totals.silences++
}

func (c *pushCounter) read() pushTotals {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.totals
}

func (g *pushGroup) add(stats PushStats) {
	g.count, g.took, g.lastSize = g.count+1, g.took+stats.Duration, stats.Bytes
	for i := range g.atMost {
		if stats.Duration <= time.Millisecond<<i {
			g.atMost[i]++
		}
	}
}

func (f *fleet) pushTotals() (all []pushTotals) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, m := range f.members {
		t := m.node.pushes.read()
		t.target, t.isKong, t.up = m.node.admin.base.Redacted(), true, m.reported && m.down == nil
		t.inSync = t.up && m.hasOurConfig && m.outcome.err == nil && m.outcome.seq == f.request.seq
		all = append(all, t)
	}
	return all
}

// writePushMetrics writes the series for pushes, most of them KIC's, in Prometheus's text format.
func writePushMetrics(w io.Writer, all []pushTotals, refused int) {
	// Two URLs that differ only in their password are one target, and a series must not repeat.
	byLabel := map[string]pushTotals{}
	for _, t := range all {
		if t.target != "" {
			byLabel[`dataplane="`+escapeLabel(t.target)+`"`] = t
		}
	}
	family := func(name, metricType, help string, samples func(pushTotals) []sample) {
		fmt.Fprintf(w, "# HELP %s %s\n# TYPE %[1]s %[3]s\n", name, help, metricType)
		for _, label := range slices.Sorted(maps.Keys(byLabel)) {
			for _, s := range samples(byLabel[label]) {
				fmt.Fprintf(w, "%s%s{%s%s} %v\n", name, s.suffix, label, s.labels, s.value)
			}
		}
	}

	const kic = "ingress_controller_configuration_push_"
	const succeeded, failed = `,protocol="db-less",success="true"`, `,protocol="db-less",success="false"`
	family(kic+"count", "counter", "Pushes to Kong.", func(t pushTotals) []sample {
		return []sample{
			{labels: succeeded, value: float64(t.succeeded.count)},
			{labels: failed + `,failure_reason="network"`, value: float64(t.unanswered + t.silences)},
			{labels: failed + `,failure_reason="conflict"`},
			{labels: failed + `,failure_reason="other"`, value: float64(t.failed.count - t.unanswered)},
		}
	})
	family(kic+"duration_milliseconds", "histogram", "How long pushes took.", func(t pushTotals) []sample {
		return append(t.succeeded.histogram(succeeded), t.failed.histogram(failed)...)
	})
	family(kic+"size", "gauge", "Bytes in the last push.", func(t pushTotals) []sample {
		return []sample{{labels: succeeded, value: float64(t.succeeded.lastSize)}, {labels: failed, value: float64(t.failed.lastSize)}}
	})
	family(kic+"last_successful", "gauge", "Unix time of the last accepted push.", func(t pushTotals) []sample {
		return []sample{{value: float64(t.lastSuccess)}}
	})
	family(kic+"broken_resource_count", "gauge", "Objects that Kong cannot serve as written.", func(pushTotals) []sample {
		return []sample{{value: float64(refused)}}
	})
	ofKong := func(holds func(pushTotals) bool) func(pushTotals) []sample {
		return func(t pushTotals) []sample {
			if !t.isKong {
				return nil
			}
			return []sample{{value: float64(bit(holds(t)))}}
		}
	}
	family("konglet_kong_up", "gauge", "1 while Kong's Admin API answers.", ofKong(func(t pushTotals) bool { return t.up }))
	family("konglet_kong_in_sync", "gauge", "1 while Kong serves the newest config.", ofKong(func(t pushTotals) bool { return t.inSync }))
	family("konglet_kong_deltas_total", "counter", "Deltas that Kong applied, or that gave way to a whole push.", func(t pushTotals) []sample {
		return []sample{{labels: `,result="applied"`, value: float64(t.deltasApplied)}, {labels: `,result="pushed_whole"`, value: float64(t.deltasReplaced)}}
	})
}

// A sample is one line of a family. Its labels follow that of the target, each after a comma.
type sample struct {
	suffix, labels string
	value          float64
}

func (g pushGroup) histogram(labels string) (samples []sample) {
	for i, count := range g.atMost {
		samples = append(samples, sample{"_bucket", fmt.Sprintf(`%s,le="%d"`, labels, 1<<i), float64(count)})
	}
	return append(samples,
		sample{"_bucket", labels + `,le="+Inf"`, float64(g.count)},
		sample{"_sum", labels, float64(g.took) / float64(time.Millisecond)},
		sample{"_count", labels, float64(g.count)},
	)
}

// escapeLabel makes any text the value of a label. A file's name need not be UTF-8, and
// Prometheus would refuse the whole page for it.
func escapeLabel(text string) string {
	if !utf8.ValidString(text) {
		text = strconv.Quote(text)
	}
	return strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(text)
}

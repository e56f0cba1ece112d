package konglet

import (
	"io"
	runtimemetrics "runtime/metrics"
	"sync"
	"time"
)

// A MetricsWriter is a [DataPlane] that has metrics of its own, as Kong's does. They
// become part of its Controller's.
type MetricsWriter interface {
	// WriteMetrics writes whole families in Prometheus's text format, to a buffer. It
	// may be called at any time, from several goroutines. last says how the newest
	// Snapshot fared.
	WriteMetrics(w io.Writer, last ApplyStats)
}

// WriteMetrics writes the metrics of the Controller and its [DataPlane] in Prometheus's
// text format, for a host that merges them with its own. It leaves out those of the Go
// runtime, which the host's registry is likely to have. The only errors are w's.
func (c *Controller) WriteMetrics(w io.Writer) error {
	_, err := c.metricsPage().WriteTo(w)
	return err
}

// metrics sum up the Applies. The zero value is ready for use.
type metrics struct {
	mu     sync.Mutex // Guards totals.
	totals applyTotals
}

type applyTotals struct {
	// whole and flawed time the resolving of the Snapshots that had every object as
	// written, and of those that did not.
	whole, flawed histogram
	latency       histogram
	last          ApplyStats
}

func (m *metrics) observe(stats ApplyStats) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.totals.last = stats
	if stats.Held || stats.Invalid+stats.Refused > 0 {
		m.totals.flawed.observe(stats.Resolving)
	} else {
		m.totals.whole.observe(stats.Resolving)
	}
	if stats.Err == nil && stats.Latency > 0 {
		m.totals.latency.observe(stats.Latency)
	}
}

func (m *metrics) read() applyTotals {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.totals
}

func (c *Controller) observeApply(stats ApplyStats) {
	c.metrics.observe(stats)
	if c.config.OnApply != nil {
		c.config.OnApply(stats)
	}
}

// metricsPage is built in memory from copies, so that a slow reader holds no lock.
// docs/sidecar.md lists what is on it.
func (c *Controller) metricsPage() *exposition {
	page, applies := new(exposition), c.metrics.read()
	if dataPlane, ok := c.config.DataPlane.(MetricsWriter); ok {
		dataPlane.WriteMetrics(page, applies.last)
	}
	troubles := c.troubles.read(maxBrokenSeries)
	page.writeApplies(applies, troubles.periods)
	page.writeTroubles(troubles)
	page.writeKinds(c.Kinds())
	page.writeReconciles(c.loops.all())
	page.family("konglet_leader", "gauge", "1 while this replica leads.")
	page.sample(oneIf(c.Leading()))
	return page
}

// maxBrokenSeries bounds the objects that are named.
const maxBrokenSeries = 100

func (e *exposition) writeTroubles(r troubleReading) {
	e.family("konglet_broken_objects", "gauge", "Objects that are not served as written.")
	e.sample(float64(r.count))
	e.family("konglet_broken_object", "gauge", "1 for each of the first hundred of those.")
	for _, ref := range r.first {
		// Prometheus gives every series its pod's own namespace, under that label.
		e.sample(1, metricLabel{"kind", ref.Kind}, metricLabel{"object_namespace", ref.Namespace}, metricLabel{"name", ref.Name}, metricLabel{"cause", r.causes[ref]})
	}
}

// writeApplies adds troubledPeriods to the failures, so that an alert on their rate fires for as
// long as it would under KIC.
func (e *exposition) writeApplies(totals applyTotals, troubledPeriods uint64) {
	whole, flawed := metricLabel{"success", "true"}, metricLabel{"success", "false"}
	e.family("ingress_controller_translation_count", "counter", "Batches of changes that were resolved.")
	e.sample(float64(totals.whole.count), whole)
	e.sample(float64(totals.flawed.count+troubledPeriods), flawed)
	e.family("ingress_controller_translation_duration_milliseconds", "histogram", "How long resolving a batch took.")
	e.histogram(totals.whole, time.Millisecond, whole)
	e.histogram(totals.flawed, time.Millisecond, flawed)
	e.family("ingress_controller_translation_broken_resource_count", "gauge", "Objects that Konglet finds fault with.")
	e.sample(float64(totals.last.Invalid))

	e.family("konglet_event_to_push_milliseconds", "histogram", "Time from hearing of a change to the proxy serving it.")
	e.histogram(totals.latency, time.Millisecond)
	e.family("konglet_config_held", "gauge", "1 while some of the config is kept from the proxy.")
	e.sample(oneIf(totals.last.Held))
}

func (e *exposition) writeKinds(kinds []KindState) {
	e.family("konglet_kind_state", "gauge", "1 for the state that a kind is in.")
	for _, k := range kinds {
		for _, phase := range []Phase{PhaseAbsent, PhaseSyncing, PhaseRunning, PhaseForbidden, PhaseUnreachable} {
			e.sample(oneIf(k.Phase == phase), metricLabel{"kind", k.Name}, metricLabel{"state", string(phase)})
		}
	}
	e.family("konglet_queue_depth", "gauge", "Objects of a kind that wait for a worker.")
	for _, k := range kinds {
		e.sample(float64(k.QueueDepth), metricLabel{"kind", k.Name})
	}
}

func (e *exposition) writeReconciles(loops []*runner) {
	type reading struct {
		loop metricLabel
		reconcileTotals
		oldest time.Duration
		// timed is false for a task, which is meant to run for ever and would look stuck.
		timed bool
	}
	var readings []reading
	for _, l := range loops {
		totals, oldest := l.stats.read()
		readings = append(readings, reading{metricLabel{"loop", l.name}, totals, oldest, l.task == nil})
	}

	e.family("konglet_reconcile_total", "counter", "Reconciles that have ended.")
	for _, r := range readings {
		e.sample(float64(r.succeeded), r.loop, metricLabel{"result", "success"})
		e.sample(float64(r.failed), r.loop, metricLabel{"result", "error"})
		e.sample(float64(r.failedForGood), r.loop, metricLabel{"result", "permanent_error"})
	}
	e.family("konglet_reconcile_duration_seconds", "histogram", "How long reconciles took.")
	for _, r := range readings {
		// Most of Konglet's own loops never run, and each would add twenty series.
		if r.timed && r.durations.count > 0 {
			e.histogram(r.durations, time.Second, r.loop)
		}
	}
	e.family("konglet_oldest_reconcile_seconds", "gauge", "Age of the oldest reconcile in flight, or 0.")
	for _, r := range readings {
		if r.timed {
			e.sample(r.oldest.Seconds(), r.loop)
		}
	}
}

func (e *exposition) writeRuntime() {
	for _, m := range []struct{ name, source, help string }{
		{"go_goroutines", "/sched/goroutines:goroutines", "Goroutines that exist."},
		{"go_memstats_heap_alloc_bytes", "/memory/classes/heap/objects:bytes", "Heap bytes in use, garbage included."},
		{"go_gc_heap_live_bytes", "/gc/heap/live:bytes", "Heap bytes that the last collection kept."},
	} {
		samples := []runtimemetrics.Sample{{Name: m.source}}
		runtimemetrics.Read(samples)
		e.family(m.name, "gauge", m.help)
		e.sample(float64(samples[0].Value.Uint64()))
	}
}

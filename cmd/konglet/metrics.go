package main

import (
	"bytes"
	"maps"
	"net/http"
	runtimemetrics "runtime/metrics"
	"slices"
	"sync"
	"time"

	"github.com/konglet/konglet"
	"github.com/konglet/konglet/kong"
)

// metrics keep the figures that docs/sidecar.md lists.
type metrics struct {
	mu      sync.Mutex // guards what follows
	targets map[string]*targetMetrics
	// translated and held are the Snapshots that were offered to Kong whole, and those that were not.
	translated, held histogram
	latency          histogram
	last             konglet.ApplyStats
}

// targetMetrics are about the pushes to one Kong.
type targetMetrics struct {
	succeeded, failed       histogram
	unanswered              float64
	acceptedSize, otherSize float64
	lastSuccess             float64
}

func newMetrics() *metrics {
	return &metrics{targets: map[string]*targetMetrics{}}
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }

func (m *metrics) pushed(s kong.PushStats) {
	m.mu.Lock()
	defer m.mu.Unlock()
	t := m.targets[s.Target]
	if t == nil {
		t = new(targetMetrics)
		m.targets[s.Target] = t
	}
	if s.Err == nil {
		t.succeeded.observe(milliseconds(s.Duration))
		t.acceptedSize, t.lastSuccess = float64(s.Bytes), float64(time.Now().Unix())
		return
	}
	t.failed.observe(milliseconds(s.Duration))
	t.otherSize = float64(s.Bytes)
	if s.Status == 0 {
		t.unanswered++
	}
}

// keepOnly forgets the Kongs that are gone, so that series do not pile up as pods are replaced.
func (m *metrics) keepOnly(urls []string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	maps.DeleteFunc(m.targets, func(url string, _ *targetMetrics) bool { return !slices.Contains(urls, url) })
}

func (m *metrics) applied(s konglet.ApplyStats) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.last = s
	if s.Held {
		m.held.observe(milliseconds(s.Resolving))
	} else {
		m.translated.observe(milliseconds(s.Resolving))
	}
	if s.Err == nil && s.Latency > 0 {
		m.latency.observe(milliseconds(s.Latency))
	}
}

func (m *metrics) handler(kinds func() []konglet.KindState) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /metrics", func(w http.ResponseWriter, _ *http.Request) {
		var text bytes.Buffer // A slow reader must not hold the lock.
		e := &exposition{w: &text}
		m.mu.Lock()
		m.writePushes(e)
		m.writeTranslations(e)
		m.mu.Unlock()
		writeKinds(e, kinds())
		writeRuntime(e)
		w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
		_, _ = text.WriteTo(w)
	})
	return mux
}

func (m *metrics) writePushes(e *exposition) {
	each := func(name, kind, help string, write func(url string, t *targetMetrics)) {
		e.family("ingress_controller_configuration_push_"+name, kind, help)
		for _, url := range slices.Sorted(maps.Keys(m.targets)) {
			write(url, m.targets[url])
		}
	}
	labels := func(url, success string, more ...string) []string {
		return append([]string{"dataplane", url, "protocol", "db-less", "success", success}, more...)
	}
	each("count", "counter", "Pushes to Kong.", func(url string, t *targetMetrics) {
		e.sample(t.succeeded.count, labels(url, "true")...)
		e.sample(t.unanswered, labels(url, "false", "failure_reason", "network")...)
		e.sample(t.failed.count-t.unanswered, labels(url, "false", "failure_reason", "other")...)
	})
	each("duration_milliseconds", "histogram", "How long pushes took.", func(url string, t *targetMetrics) {
		e.histogram(&t.succeeded, labels(url, "true")...)
		e.histogram(&t.failed, labels(url, "false")...)
	})
	each("size", "gauge", "Bytes in the last push.", func(url string, t *targetMetrics) {
		e.sample(t.acceptedSize, labels(url, "true")...)
		e.sample(t.otherSize, labels(url, "false")...)
	})
	each("last_successful", "gauge", "Unix time of the last accepted push.", func(url string, t *targetMetrics) {
		e.sample(t.lastSuccess, "dataplane", url)
	})
	each("broken_resource_count", "gauge", "Objects that Kong cannot serve as written.", func(url string, _ *targetMetrics) {
		e.sample(float64(m.last.Refused), "dataplane", url)
	})
}

func (m *metrics) writeTranslations(e *exposition) {
	e.family("ingress_controller_translation_count", "counter", "Batches of changes that were resolved.")
	e.sample(m.translated.count, "success", "true")
	e.sample(m.held.count, "success", "false")
	e.family("ingress_controller_translation_duration_milliseconds", "histogram", "How long resolving a batch took.")
	e.histogram(&m.translated, "success", "true")
	e.histogram(&m.held, "success", "false")
	e.family("ingress_controller_translation_broken_resource_count", "gauge", "Objects that Konglet finds fault with.")
	e.sample(float64(m.last.Invalid))

	e.family("konglet_event_to_push_milliseconds", "histogram", "Time from hearing of a change to Kong serving it.")
	e.histogram(&m.latency)
	e.family("konglet_config_held", "gauge", "1 while some of the config is kept from Kong.")
	e.sample(oneIf(m.last.Held))
}

func writeKinds(e *exposition, kinds []konglet.KindState) {
	e.family("konglet_kind_state", "gauge", "1 for the state that a kind is in.")
	for _, k := range kinds {
		for _, phase := range []konglet.Phase{konglet.PhaseAbsent, konglet.PhaseSyncing, konglet.PhaseRunning, konglet.PhaseForbidden, konglet.PhaseUnreachable} {
			e.sample(oneIf(k.Phase == phase), "kind", k.Name, "state", string(phase))
		}
	}
	e.family("konglet_queue_depth", "gauge", "Objects of a kind that wait for a worker.")
	for _, k := range kinds {
		e.sample(float64(k.QueueDepth), "kind", k.Name)
	}
}

func writeRuntime(e *exposition) {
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

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}

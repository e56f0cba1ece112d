package konglet

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-logr/logr/funcr"
)

func TestMetricsKeepTheNamesThatDashboardsUse(t *testing.T) {
	var m metrics
	m.observe(ApplyStats{Resolving: 3 * time.Millisecond, Latency: 20 * time.Millisecond})
	m.observe(ApplyStats{})
	m.observe(ApplyStats{Held: true, Err: errors.New("failed"), Latency: time.Second, Invalid: 2})
	var page exposition
	page.writeApplies(m.read(), 0)
	page.writeKinds([]KindState{{Name: "HTTPRoute", Phase: PhaseAbsent, QueueDepth: 4}})

	for want := range strings.Lines(`# TYPE ingress_controller_translation_count counter
ingress_controller_translation_count{success="true"} 2
ingress_controller_translation_count{success="false"} 1
ingress_controller_translation_duration_milliseconds_bucket{success="true",le="2"} 1
ingress_controller_translation_duration_milliseconds_bucket{success="true",le="4"} 2
ingress_controller_translation_duration_milliseconds_bucket{success="true",le="65536"} 2
ingress_controller_translation_duration_milliseconds_bucket{success="true",le="+Inf"} 2
ingress_controller_translation_broken_resource_count 2
konglet_event_to_push_milliseconds_sum 20
konglet_event_to_push_milliseconds_count 1
konglet_config_held 1
konglet_kind_state{kind="HTTPRoute",state="absent"} 1
konglet_kind_state{kind="HTTPRoute",state="running"} 0
konglet_queue_depth{kind="HTTPRoute"} 4
`) {
		if !strings.Contains(page.String(), want) {
			t.Errorf("no line %q", want)
		}
	}
}

func TestALastingFaultIsLoggedNamedAndCountedAsKICWould(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log strings.Builder
		troubles := troubleLog{log: funcr.New(func(_, line string) { log.WriteString(line + "\n") }, funcr.Options{})}
		page := func() string {
			var page exposition
			reading := troubles.read(2)
			page.writeApplies(applyTotals{}, reading.periods)
			page.writeTroubles(reading)
			return page.String()
		}
		route := func(name string) ObjectRef { return ObjectRef{kindIngress, "shop", name} }
		verdicts := map[string]*verdict{
			"a": {faults: []string{"no such plugin"}}, "b": {outcome: outcome{refusal: "Kong says no"}},
			"c": {outcome: outcome{waiting: "a guard is missing"}}, "d": {warnings: []string{"only a warning"}},
		}
		for range 2 {
			for name, v := range verdicts {
				troubles.note(route(name), v)
			}
			time.Sleep(15 * time.Second)
		}
		during := page()
		for name := range verdicts {
			troubles.note(route(name), nil)
		}
		time.Sleep(time.Hour)

		const counted = `ingress_controller_translation_count{success="false"} 10` + "\n"
		for _, want := range []struct {
			in, text string
			times    int
		}{
			{during, counted, 1}, {during, "konglet_broken_objects 3\n", 1}, {during, "konglet_broken_object{", 2},
			{during, `konglet_broken_object{kind="Ingress",object_namespace="shop",name="b",cause="refused"} 1`, 1},
			{page(), counted, 1}, {page(), "konglet_broken_objects 0\n", 1},
			{log.String(), "no such plugin", 1}, {log.String(), "not served as written", 2}, {log.String(), "mended or gone", 2},
		} {
			if got := strings.Count(want.in, want.text); got != want.times {
				t.Errorf("%q is there %d times, want %d, in:\n%s", want.text, got, want.times, want.in)
			}
		}
	})
}

func TestALastingFaultHasItsEventRenewed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var entry statusEntry
		var events int
		ctx := context.WithValue(t.Context(), emitKey{}, func(Event) { events++ })
		broken := &verdict{faults: []string{"no such plugin"}}
		for start := time.Now(); time.Since(start) < time.Hour; {
			entry.emit(ctx, broken) // A change to the object adds none.
			time.Sleep(entry.emit(ctx, broken).RequeueAfter)
		}
		if next := entry.emit(ctx, &verdict{}); events != 3 || next != (Result{}) {
			t.Errorf("%d Events in an hour, and once mended it asks for %+v", events, next)
		}
	})
}

func TestAnyTextCanBeALabel(t *testing.T) {
	for text, want := range map[string]string{
		"plain é %d":          `plain é %d`,
		"a\"} 1\nforged{b=\\": `a\"} 1\nforged{b=\\`,
		"bad\xff":             `\"bad\\xff\"`,
		"bad\xfe":             `\"bad\\xfe\"`,
	} {
		page := exposition{name: "m"}
		page.sample(1, metricLabel{"loop", text})
		if want := `m{loop="` + want + "\"} 1\n"; page.String() != want {
			t.Errorf("got %q, want %q", page.String(), want)
		}
	}
}

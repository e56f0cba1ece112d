package konglet

import (
	"errors"
	"strings"
	"testing"
	"time"
)

func TestMetricsKeepTheNamesThatDashboardsUse(t *testing.T) {
	var m metrics
	m.observe(ApplyStats{Resolving: 3 * time.Millisecond, Latency: 20 * time.Millisecond})
	m.observe(ApplyStats{})
	m.observe(ApplyStats{Held: true, Err: errors.New("failed"), Latency: time.Second, Invalid: 2})
	var page exposition
	page.writeApplies(m.read())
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

package main

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/konglet/konglet"
	"github.com/konglet/konglet/kong"
)

func TestMetricsKeepTheNamesThatDashboardsUse(t *testing.T) {
	m, failure := newMetrics(), errors.New("failed")
	m.pushed(kong.PushStats{Target: "a", Bytes: 7, Duration: 3 * time.Millisecond, Status: 201})
	m.pushed(kong.PushStats{Target: "a", Err: failure})
	m.pushed(kong.PushStats{Target: "a", Err: failure, Status: 400})
	m.pushed(kong.PushStats{Target: "a", Err: failure, Status: 400})
	m.pushed(kong.PushStats{Target: "odd\"\\\n"})
	m.pushed(kong.PushStats{Target: "gone"})
	m.keepOnly([]string{"a", "odd\"\\\n"})
	m.applied(konglet.ApplyStats{Latency: 20 * time.Millisecond})
	m.applied(konglet.ApplyStats{Held: true, Err: failure, Invalid: 2, Refused: 3})

	_, page := get(t, m.handler(func() []konglet.KindState {
		return []konglet.KindState{{Name: "HTTPRoute", Phase: konglet.PhaseAbsent, QueueDepth: 4}}
	}), "/metrics")
	for want := range strings.Lines(`# TYPE ingress_controller_configuration_push_count counter
ingress_controller_configuration_push_count{dataplane="a",protocol="db-less",success="true"} 1
ingress_controller_configuration_push_count{dataplane="a",protocol="db-less",success="false",failure_reason="network"} 1
ingress_controller_configuration_push_count{dataplane="a",protocol="db-less",success="false",failure_reason="other"} 2
ingress_controller_configuration_push_count{dataplane="odd\"\\\n",protocol="db-less",success="true"} 1
ingress_controller_configuration_push_duration_milliseconds_bucket{dataplane="a",protocol="db-less",success="true",le="2"} 0
ingress_controller_configuration_push_duration_milliseconds_bucket{dataplane="a",protocol="db-less",success="true",le="4"} 1
ingress_controller_configuration_push_duration_milliseconds_bucket{dataplane="a",protocol="db-less",success="true",le="+Inf"} 1
ingress_controller_configuration_push_size{dataplane="a",protocol="db-less",success="true"} 7
ingress_controller_configuration_push_broken_resource_count{dataplane="a"} 3
ingress_controller_translation_count{success="true"} 1
ingress_controller_translation_count{success="false"} 1
ingress_controller_translation_broken_resource_count 2
konglet_event_to_push_milliseconds_sum 20
konglet_config_held 1
konglet_kind_state{kind="HTTPRoute",state="absent"} 1
konglet_kind_state{kind="HTTPRoute",state="running"} 0
konglet_queue_depth{kind="HTTPRoute"} 4
`) {
		if !strings.Contains(page, want) {
			t.Errorf("no line %q", want)
		}
	}
	if strings.Contains(page, `"gone"`) {
		t.Error("a Kong that is gone still has series")
	}
}

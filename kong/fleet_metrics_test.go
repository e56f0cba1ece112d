package kong

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/konglet/konglet"
)

func TestPushMetricsKeepTheNamesThatDashboardsUse(t *testing.T) {
	failure := errors.New("failed")
	totalsOf := func(pushes ...PushStats) pushTotals {
		var counter pushCounter
		for _, push := range pushes {
			counter.add(push)
		}
		return counter.read()
	}
	var page strings.Builder
	writePushMetrics(&page, []pushTotals{
		totalsOf(
			PushStats{Target: "a", Bytes: 7, Duration: 3 * time.Millisecond, Status: 201},
			PushStats{Target: "a", Err: failure},
			PushStats{Target: "a", Err: failure, Status: 400},
			PushStats{Target: "a", Err: failure, Status: 400, Bytes: 9},
		),
		totalsOf(PushStats{Target: "odd\"\\\n%s"}),
		totalsOf(PushStats{Target: "bad\xff"}),
		totalsOf(PushStats{Target: "twice"}),
		totalsOf(PushStats{Target: "twice"}),
		totalsOf(PushStats{Target: "failing", Err: failure}),
		totalsOf(),
	}, 3)

	for want := range strings.Lines(`# TYPE ingress_controller_configuration_push_count counter
ingress_controller_configuration_push_count{dataplane="a",protocol="db-less",success="true"} 1
ingress_controller_configuration_push_count{dataplane="a",protocol="db-less",success="false",failure_reason="network"} 1
ingress_controller_configuration_push_count{dataplane="a",protocol="db-less",success="false",failure_reason="other"} 2
ingress_controller_configuration_push_count{dataplane="odd\"\\\n%s",protocol="db-less",success="true"} 1
ingress_controller_configuration_push_count{dataplane="\"bad\\xff\"",protocol="db-less",success="true"} 1
ingress_controller_configuration_push_count{dataplane="twice",protocol="db-less",success="true"} 1
ingress_controller_configuration_push_duration_milliseconds_bucket{dataplane="a",protocol="db-less",success="true",le="2"} 0
ingress_controller_configuration_push_duration_milliseconds_bucket{dataplane="a",protocol="db-less",success="true",le="4"} 1
ingress_controller_configuration_push_duration_milliseconds_bucket{dataplane="a",protocol="db-less",success="true",le="65536"} 1
ingress_controller_configuration_push_duration_milliseconds_bucket{dataplane="a",protocol="db-less",success="true",le="+Inf"} 1
ingress_controller_configuration_push_duration_milliseconds_sum{dataplane="a",protocol="db-less",success="true"} 3
ingress_controller_configuration_push_duration_milliseconds_count{dataplane="a",protocol="db-less",success="false"} 3
ingress_controller_configuration_push_size{dataplane="a",protocol="db-less",success="true"} 7
ingress_controller_configuration_push_size{dataplane="a",protocol="db-less",success="false"} 9
ingress_controller_configuration_push_last_successful{dataplane="failing"} 0
ingress_controller_configuration_push_broken_resource_count{dataplane="a"} 3
`) {
		if n := strings.Count(page.String(), want); n != 1 {
			t.Errorf("%d lines of %q", n, want)
		}
	}
	for _, never := range []string{`dataplane=""`, `last_successful{dataplane="a"} 0`} {
		if strings.Contains(page.String(), never) {
			t.Errorf("the page has %s", never)
		}
	}
}

func TestWritingTheFileCountsAsAPush(t *testing.T) {
	path := filepath.Join(t.TempDir(), "kong.json")
	d, err := New(Config{ConfigFile: path})
	if err == nil {
		_, err = d.Apply(t.Context(), &konglet.Snapshot{})
	}
	written, readErr := os.ReadFile(path)
	if err := errors.Join(err, readErr); err != nil {
		t.Fatal(err)
	}
	var page strings.Builder
	konglet.MetricsWriter(d).WriteMetrics(&page, konglet.ApplyStats{Refused: 2})
	for _, want := range []string{
		fmt.Sprintf(`push_size{dataplane=%q,protocol="db-less",success="true"} %d`, path, len(written)),
		fmt.Sprintf(`push_broken_resource_count{dataplane=%q} 2`, path),
	} {
		if !strings.Contains(page.String(), want+"\n") {
			t.Errorf("no %s in:\n%s", want, &page)
		}
	}
}

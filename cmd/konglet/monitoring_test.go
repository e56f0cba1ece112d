package main

import (
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/konglet/konglet/kong/kongtest"
)

const monitoring = "../../deploy/monitoring/"

// An alert on a series that does not exist never fires, so they must be there before Kong or the API server is.
func TestAlertsAndDashboardUseSeriesThatExistFromTheStart(t *testing.T) {
	s, _, _ := start(t, kongtest.New(t, kongtest.Options{Stopped: true}))
	page := httptest.NewRecorder()
	s.controller.Handler().ServeHTTP(page, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	for _, file := range []string{"alerts.yaml", "dashboard.json"} {
		text, err := os.ReadFile(monitoring + file)
		must(t, err)
		names := regexp.MustCompile(`\b(konglet|ingress_controller|go)_\w+`).FindAllString(string(text), -1)
		if len(names) < 5 {
			t.Errorf("%s uses only %q", file, names)
		}
		for _, name := range names {
			want := `(?m)^` + name + `[{ ]`
			if name == "konglet_broken_object" { // It has a series for each.
				want = "# TYPE " + name + " "
			}
			if !regexp.MustCompile(want).MatchString(page.Body.String()) {
				t.Errorf("%s uses %s, which is not exposed", file, name)
			}
		}
	}
}

func TestPromtoolTakesTheAlerts(t *testing.T) {
	if _, err := exec.LookPath("promtool"); err != nil {
		t.Skip("there is no promtool on PATH")
	}
	for _, args := range [][]string{{"check", "rules", monitoring + "alerts.yaml"}, {"test", "rules", "testdata/alerts_test.yaml"}} {
		if out, err := exec.CommandContext(t.Context(), "promtool", args...).CombinedOutput(); err != nil {
			t.Errorf("promtool %s: %v\n%s", args, err, out)
		}
	}
}

func TestDiagnosticPagesAreServedOnlyWhenAskedFor(t *testing.T) {
	const gzipStart = "\x1f\x8b"
	for _, test := range []struct {
		flag  string
		pages map[string]string
	}{
		{"--dump-config", map[string]string{"config/successful": `"name":"stored"`, "config/fallback": "not-triggered", "pprof/": "404"}},
		{"--profiling", map[string]string{
			"pprof/goroutine?debug=1": "goroutine profile", "pprof/profile?seconds=1": gzipStart, "pprof/cmdline": "The profiles are", "config/successful": "404",
		}},
	} {
		address, k := reservePort(t), kongtest.New(t, kongtest.Options{})
		_, port, _ := net.SplitHostPort(address)
		_, _, stop := start(t, k, test.flag, "--diagnostic-server-port", port)
		eventually(t, "Kong has the stored config", func() bool { return strings.Contains(string(k.Config()), "stored") })
		for page, want := range test.pages {
			response, err := http.Get("http://" + address + "/debug/" + page)
			must(t, err)
			body, err := io.ReadAll(response.Body)
			must(t, err)
			must(t, response.Body.Close())
			if !strings.Contains(string(body), want) {
				t.Errorf("with %s, %s is %.200s; want %s", test.flag, page, body, want)
			}
		}
		must(t, stop())
	}
}

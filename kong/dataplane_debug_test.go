package kong_test

import (
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/konglet/konglet"
	"github.com/konglet/konglet/kong"
	"github.com/konglet/konglet/kong/kongtest"
)

func TestADeadKongMovesTheMetrics(t *testing.T) {
	t.Parallel()
	k := kongtest.New(t, kongtest.Options{})
	r := newRig(t, kong.Config{}, k)
	awaitMetrics := func(up, inSync, silences string) {
		want := regexp.MustCompile(`(?s)failure_reason="network"} ` + silences + `\n.*konglet_kong_up{[^}]+} ` + up + `\n.*konglet_kong_in_sync{[^}]+} ` + inSync + `\n`)
		r.await("the metrics match "+want.String(), func() bool {
			var page strings.Builder
			r.WriteMetrics(&page, konglet.ApplyStats{})
			return want.MatchString(page.String())
		})
	}
	awaitMetrics("1", "0", "0")
	r.apply(shopAt(1))
	awaitMetrics("1", "1", "0")
	k.Stop()
	awaitMetrics("0", "0", `[1-9]\d*`)
	k.Start()
	awaitMetrics("1", "1", `[1-9]\d*`)
}

func TestDebugPagesShowARefusalAndNoSecret(t *testing.T) {
	r := newRig(t, kong.Config{}, picky(t))
	r.apply(shopAt(1, routeOf("cart"), routeOf("till", badLimit())))
	for _, test := range []struct {
		page        string
		withSecrets bool
		want        string
	}{
		{"successful", false, `"key":"***"`},
		{"successful", true, `"key":"` + secret},
		{"failed", false, `"bogus":"***"`},
		{"raw-error", false, "KongPlugin shop/limit: Kong refused the plugin: config.bogus: unknown field"},
		{"fallback", false, `{"kind":"HTTPRoute","namespace":"shop","name":"till"`},
	} {
		w := httptest.NewRecorder()
		r.DebugHandler(test.withSecrets).ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/debug/config/"+test.page, nil))
		if got := w.Body.String(); !strings.Contains(got, test.want) || strings.Contains(got, secret) != test.withSecrets {
			t.Errorf("%s is %s; want %s", test.page, got, test.want)
		}
	}
}

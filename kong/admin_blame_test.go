package kong_test

import (
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/konglet/konglet"
	"github.com/konglet/konglet/kong"
	"github.com/konglet/konglet/kong/kongtest"
)

// picky refuses, and quotes, a plugin's note or a credential's key that starts with "bad".
func picky(t *testing.T) *kongtest.Server {
	k := kongtest.New(t, kongtest.Options{Plugins: []string{"custom"}, Check: func(_ string, e kongtest.Entity) string {
		config, _ := e["config"].(map[string]any)
		for _, value := range []any{config["note"], e["key"]} {
			if text, _ := value.(string); strings.HasPrefix(text, "bad") {
				return "will not have '" + text + "'"
			}
		}
		return ""
	}})
	k.ExpectRefusals()
	return k
}

func badLimit() *konglet.Plugin {
	return pluginOf("limit", "rate-limiting", `{"minute":"`+secret+`","bogus":1}`)
}

func TestRefusedObjectIsSetAsideAndTheRestIsServed(t *testing.T) {
	guarded := func(p *konglet.Plugin) func(int32) *konglet.Snapshot {
		return func(port int32) *konglet.Snapshot {
			return shopAt(port, routeOf("cart"), routeOf("a", p), routeOf("b", p))
		}
	}
	const limitReason = "Kong refused the plugin: config.bogus: unknown field; config.minute: expected a number"
	for _, c := range []struct {
		name           string
		shop           func(port int32) *konglet.Snapshot
		script         []kongtest.Reply
		object, reason string
	}{
		{name: "named by Kong", shop: guarded(badLimit()), object: "KongPlugin shop/limit", reason: limitReason},
		{
			name: "named by nobody", shop: guarded(badLimit()), object: "KongPlugin shop/limit", reason: limitReason,
			script: []kongtest.Reply{{Status: 400, Body: `{"fields":{"x":"` + secret + `"},"flattened_errors":{}}`}},
		},
		{
			name: "crashing Kong", shop: guarded(pluginOf("query", "request-transformer", `{"add":{"querystring":[":a"]}}`)),
			object: "KongPlugin shop/query", reason: "Kong refused the plugin: checking it makes Kong fail with an internal error; see Kong's log",
		},
		{
			name: "quoted by Kong", shop: guarded(pluginOf("mine", "custom", `{"note":"bad `+secret+`"}`)),
			object: "KongPlugin shop/mine", reason: "Kong refused the plugin: will not have '***'",
		},
		{
			name: "a credential", object: "Secret shop/ann", reason: "Kong refused the keyauth_credential: will not have '***'",
			shop: func(port int32) *konglet.Snapshot {
				s := shopAt(port)
				s.Consumers[0].Credentials[0].Config = json.RawMessage(`{"key":"bad` + secret + `"}`)
				return s
			},
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			k := picky(t)
			r := newRig(t, kong.Config{}, k)
			r.apply(shopAt(1))
			k.Script(c.script...)
			var refused map[konglet.ObjectRef]string
			for port := int32(2); port <= 3; port++ {
				reasons := map[string]string{}
				refused = r.apply(c.shop(port))
				for object, reason := range refused {
					reasons[object.String()] = reason
				}
				if reasons[c.object] != c.reason || reasons["HTTPRoute shop/cart"] != "" || !serves(k, port)() {
					t.Fatalf("refused %q, and Kong holds %s", reasons, k.Config())
				}
			}
			// Kong saw the bad object once, and took nothing but the three configs.
			if wantAttempts(t, k, 4); k.Pushes() != 3 {
				t.Errorf("Kong took %d configs", k.Pushes())
			}

			other := picky(t)
			if got := newRig(t, kong.Config{}, other).apply(c.shop(3)); !maps.Equal(got, refused) || string(other.Config()) != string(k.Config()) {
				t.Errorf("a fresh replica refuses %q and serves\n%s\nnot %q and\n%s", got, other.Config(), refused, k.Config())
			}
		})
	}
}

func TestObjectSetAsideIsTriedAgain(t *testing.T) {
	t.Parallel()
	k := picky(t)
	r := newRig(t, kong.Config{}, k)
	noted := func(note string) *konglet.Snapshot {
		return shopAt(1, routeOf("cart", pluginOf("mine", "custom", `{"note":"`+note+`"}`)))
	}
	for _, note := range []string{"bad", "good", "bad"} {
		if refused := r.apply(noted(note)); (len(refused) > 0) != (note == "bad") {
			t.Fatalf("%s: refused %q", note, refused)
		}
	}
	changes := r.changes()
	k.Restart(func(o *kongtest.Options) { o.Version, o.Check = "3.9.4", nil })
	r.await("an upgraded Kong has it, and the controller is told", func() bool {
		return strings.Contains(string(k.Config()), `"note":"bad"`) && r.changes() > changes && r.state().Err == nil
	})
	if refused := r.apply(noted("bad")); len(refused) > 0 {
		t.Errorf("refused %q", refused)
	}
}

func TestBrokenGlobalPluginHoldsBackPushes(t *testing.T) {
	t.Parallel()
	k := picky(t)
	r := newRig(t, kong.Config{}, k)
	r.apply(shopAt(1))
	for port := int32(2); port <= 3; port++ {
		s := shopAt(port)
		s.Plugins = []*konglet.Plugin{badLimit()}
		refused, err := r.try(s)
		if wantError(t, err, true, "global"); !strings.Contains(refused[badLimit().Source.ObjectRef], "config.bogus") || !serves(k, 1)() {
			t.Fatalf("refused %q, and Kong holds %s", refused, k.Config())
		}
	}
	wantAttempts(t, k, 2)
	r.restart(k, 1)
	if refused := r.apply(shopAt(4)); len(refused) > 0 || !serves(k, 4)() {
		t.Errorf("refused %q, and Kong holds %s", refused, k.Config())
	}
}

func TestRefusalWithNobodyToBlameLeavesKongAsItIs(t *testing.T) {
	t.Parallel()
	k := kongtest.New(t, kongtest.Options{})
	target, _ := url.Parse(k.URL)
	var pushFails, allFails atomic.Bool
	var failedPushes, probes atomic.Int32
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/config" && pushFails.Load() {
			failedPushes.Add(1)
		}
		// Each retry searches again, so only the first search is counted.
		if strings.HasPrefix(r.URL.Path, "/schemas/") && failedPushes.Load() == 1 {
			probes.Add(1)
		}
		if r.Method == http.MethodPost && allFails.Load() || r.URL.Path == "/config" && pushFails.Load() {
			http.Error(w, secret, http.StatusInternalServerError)
			return
		}
		httputil.NewSingleHostReverseProxy(target).ServeHTTP(w, r)
	}))
	t.Cleanup(front.Close)
	r := newRig(t, kong.Config{AdminURLs: []string{front.URL}})
	var routes []*konglet.Route
	for _, name := range strings.Fields("a b c d e f g h i j") {
		routes = append(routes, routeOf(name))
	}
	r.apply(shopAt(1, routes...))

	pushFails.Store(true)
	refused, err := r.try(shopAt(2, routes...))
	if wantError(t, err, true, "500", "no object is to blame"); len(refused) > 0 || probes.Load() == 0 || int(probes.Load()) >= len(routes) {
		t.Errorf("refused %q after %d probes", refused, probes.Load())
	}

	// A Kong that fails on everything says nothing about any object.
	allFails.Store(true)
	refused, err = r.try(shopAt(3, routes...))
	if wantError(t, err, false, "500"); len(refused) > 0 || k.Pushes() != 1 {
		t.Errorf("refused %q, and Kong took %d configs", refused, k.Pushes())
	}

	pushFails.Store(false)
	allFails.Store(false)
	r.await("Kong has recovered", serves(k, 3))
}

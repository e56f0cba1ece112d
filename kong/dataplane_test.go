package kong_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr/funcr"
	"github.com/konglet/konglet"
	"github.com/konglet/konglet/kong"
	"github.com/konglet/konglet/kong/kongtest"
)

// secret is planted in configs, and must show up in no log, error or reason.
const secret = "hunter2-s3cr3t"

// severalPolls is long enough for a Kong to be asked what it holds more than once.
const severalPolls = 1200 * time.Millisecond

// A rig stands in for the controller.
type rig struct {
	*kong.DataPlane
	t    testing.TB
	stop func()

	mu     sync.Mutex // guards what follows
	states []konglet.ProxyState
	said   []string
}

func newRig(t testing.TB, config kong.Config, kongs ...*kongtest.Server) *rig {
	t.Helper()
	r := &rig{t: t}
	for _, k := range kongs {
		config.AdminURLs = append(config.AdminURLs, k.URL)
	}
	config.Logger = funcr.New(func(_, line string) { r.hear(line) }, funcr.Options{Verbosity: 9})
	var err error
	if r.DataPlane, err = kong.New(config); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	var watching sync.WaitGroup
	watching.Go(func() {
		r.Watch(ctx, func(state konglet.ProxyState) {
			r.hear(fmt.Sprint(state.Err))
			r.mu.Lock()
			defer r.mu.Unlock()
			r.states = append(r.states, state)
		})
	})
	r.stop = func() {
		cancel()
		watching.Wait()
	}
	t.Cleanup(func() {
		if r.stop(); r.heard(secret) {
			t.Errorf("the secret is in %q", r.said)
		}
	})
	r.await("the state is known", func() bool { return r.changes() > 0 })
	return r
}

func (r *rig) hear(text string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.said = append(r.said, text)
}

func (r *rig) heard(text string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.ContainsFunc(r.said, func(line string) bool { return strings.Contains(line, text) })
}

func (r *rig) changes() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.states)
}

func (r *rig) state() konglet.ProxyState {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.states[len(r.states)-1]
}

func (r *rig) await(what string, holds func() bool) {
	r.t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func (r *rig) try(s *konglet.Snapshot) (map[konglet.ObjectRef]string, error) {
	ctx, cancel := context.WithTimeout(r.t.Context(), time.Minute)
	defer cancel()
	report, err := r.Apply(ctx, s)
	r.hear(fmt.Sprint(report, err))
	return report.Refused, err
}

func (r *rig) apply(s *konglet.Snapshot) map[konglet.ObjectRef]string {
	r.t.Helper()
	refused, err := r.try(s)
	if err != nil {
		r.t.Fatal(err)
	}
	return refused
}

func sourceOf(kind, name string) konglet.Source {
	return konglet.Source{ObjectRef: konglet.ObjectRef{Kind: kind, Namespace: "shop", Name: name}, Version: "v1"}
}

func pluginOf(name, kind, config string) *konglet.Plugin {
	return &konglet.Plugin{Source: sourceOf("KongPlugin", name), Name: kind, Config: json.RawMessage(config)}
}

func routeOf(name string, plugins ...*konglet.Plugin) *konglet.Route {
	return &konglet.Route{
		Source:   sourceOf("HTTPRoute", name),
		Bindings: []konglet.Binding{{Listener: konglet.Listener{Protocol: "HTTP", Port: 80, TargetPort: 8000}}},
		Rules: []konglet.Rule{{
			Matches:  []konglet.Match{{PathType: konglet.PathPrefix, Path: "/" + name}},
			Plugins:  plugins,
			Backends: []konglet.Backend{{Source: sourceOf("Service", "cart"), Port: "80", Weight: 1, Service: konglet.ServicePort{Namespace: "shop", Name: "cart", Port: 80}}},
		}},
	}
}

// shopAt has a consumer with the secret, and routes to one backend on that port.
func shopAt(port int32, routes ...*konglet.Route) *konglet.Snapshot {
	if len(routes) == 0 {
		routes = append(routes, routeOf("cart"))
	}
	return &konglet.Snapshot{
		Listeners: []*konglet.Listener{&routes[0].Bindings[0].Listener},
		Routes:    routes,
		Endpoints: []*konglet.Endpoints{{Service: routes[0].Rules[0].Backends[0].Service, Targets: []konglet.Target{{Host: "192.0.2.1", Port: port}}}},
		Consumers: []*konglet.Consumer{{Source: sourceOf("KongConsumer", "ann"), Username: "ann", Credentials: []konglet.Credential{
			{Source: sourceOf("Secret", "ann"), Type: "key-auth", Config: json.RawMessage(`{"key":"` + secret + `"}`)},
		}}},
	}
}

// serves returns whether Kong holds a config made by shopAt for that port.
func serves(k *kongtest.Server, port int32) func() bool {
	return func() bool { return strings.Contains(string(k.Config()), fmt.Sprintf(`"192.0.2.1:%d"`, port)) }
}

// restart empties a Kong, and waits until it serves that port again and is known
// to be back. Until then, Apply may rightly report the outage.
func (r *rig) restart(k *kongtest.Server, port int32) {
	r.t.Helper()
	k.Restart()
	r.await("the restarted Kong has its config", func() bool { return serves(k, port)() && r.state().Err == nil })
}

// always scripts a reply for more pushes than a test can make, so that no retry
// succeeds before the test has seen the failure.
func always(reply kongtest.Reply) []kongtest.Reply {
	return slices.Repeat([]kongtest.Reply{reply}, 100)
}

func wantError(t *testing.T, err error, permanent bool, words ...string) {
	t.Helper()
	if err == nil || konglet.IsPermanent(err) != permanent {
		t.Fatalf("got %v, want an error with permanent=%v", err, permanent)
	}
	for _, w := range words {
		if !strings.Contains(err.Error(), w) {
			t.Errorf("%q is not in %q", w, err)
		}
	}
}

func wantAttempts(t *testing.T, k *kongtest.Server, want int) {
	t.Helper()
	if got := k.Attempts(); got != want {
		t.Errorf("Kong was sent %d configs, want %d", got, want)
	}
}

func TestConfigIsWrittenForTheKongThatAnswers(t *testing.T) {
	for _, flavor := range []kong.RouterFlavor{kong.Traditional, kong.TraditionalCompatible, kong.Expressions} {
		k := kongtest.New(t, kongtest.Options{Flavor: string(flavor), StreamListen: []string{"0.0.0.0:53 udp", "[::]:53 udp", "0.0.0.0:9443 ssl"}})
		r := newRig(t, kong.Config{}, k)
		r.apply(shopAt(1))
		if want, _, err := kong.Encode(shopAt(1), flavor); err != nil || string(k.Config()) != string(want) {
			t.Errorf("%s: Kong holds %s\nEncode gives %s, %v", flavor, k.Config(), want, err)
		}
		for _, port := range []konglet.ProxyPort{{Protocol: "HTTP", Port: 8000}, {Protocol: "HTTPS", Port: 8443}, {Protocol: "UDP", Port: 53}, {Protocol: "TLS", Port: 9443}} {
			if ports := r.state().Capabilities.Ports; !slices.Contains(ports, port) {
				t.Errorf("%s: %v is not among %v", flavor, port, ports)
			}
		}
	}
}

func TestUnusableKongIsExplainedAndSentNothing(t *testing.T) {
	for says, options := range map[string]kongtest.Options{
		"database=off":       {Database: "postgres"},
		"3.4 or later":       {Version: "3.3.1"},
		"names no version":   {Version: "none"},
		`"novel" is none of`: {Flavor: "novel"},
		"token":              {Headers: http.Header{"Kong-Admin-Token": {"x"}}},
		"connection refused": {Stopped: true},
	} {
		t.Run(says, func(t *testing.T) {
			k := kongtest.New(t, options)
			r := newRig(t, kong.Config{}, k)
			wantError(t, r.state().Err, false, says, k.URL)
			_, err := r.try(shopAt(1))
			wantError(t, err, false, says)
			if wantAttempts(t, k, 0); r.state().Capabilities != nil {
				t.Error("its capabilities are claimed")
			}
		})
	}
}

func TestEnterpriseIsRecognised(t *testing.T) {
	for _, options := range []kongtest.Options{{}, {Enterprise: true, Version: "3.10.0.1"}, {Enterprise: true, Version: "3.4.3.5-enterprise-edition"}} {
		s := shopAt(1)
		s.ConsumerGroups = []*konglet.ConsumerGroup{{Source: sourceOf("KongConsumerGroup", "gold"), Name: "gold"}}
		if refused := newRig(t, kong.Config{}, kongtest.New(t, options)).apply(s); (len(refused) == 0) != options.Enterprise {
			t.Errorf("%s: refused %v", options.Version, refused)
		}
	}
}

func TestRedirectIsNotFollowed(t *testing.T) {
	k := kongtest.New(t, kongtest.Options{})
	redirector := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, k.URL+r.URL.Path, http.StatusTemporaryRedirect)
	}))
	t.Cleanup(redirector.Close)
	r := newRig(t, kong.Config{AdminURLs: []string{strings.Replace(redirector.URL, "//", "//user:"+secret+"@", 1)}})
	wantError(t, r.state().Err, false, "307")
}

func TestNewReportsEveryMistake(t *testing.T) {
	_, err := kong.New(kong.Config{AdminURLs: []string{"ftp://kong"}, RouterFlavor: "novel", Timeout: -1, ConfigFile: t.TempDir()})
	wantError(t, err, false, "ftp://kong", "novel", "negative", "regular file")
	_, err = kong.New(kong.Config{})
	wantError(t, err, false, "nowhere to go")
}

// BenchmarkPush compares a change to one endpoint, among enough routes for a
// config of about 5 MB, with a bare POST of the same bytes.
func BenchmarkPush(b *testing.B) {
	var routes []*konglet.Route
	for i := range 10000 {
		routes = append(routes, routeOf(fmt.Sprint("route-", i)))
	}
	k := kongtest.New(b, kongtest.Options{Flavor: "expressions", NoValidation: true})
	r := newRig(b, kong.Config{}, k)
	r.apply(shopAt(1, routes...))
	body, port := string(k.Config()), int32(1)
	afterQuietSpell := func(push func()) func(*testing.B) {
		return func(b *testing.B) {
			b.SetBytes(int64(len(body)))
			for b.Loop() {
				b.StopTimer()
				time.Sleep(200 * time.Millisecond)
				b.StartTimer()
				push()
			}
		}
	}
	b.Run("Apply", afterQuietSpell(func() {
		port++
		r.apply(shopAt(port, routes...))
	}))
	r.stop()
	b.Run("POST", afterQuietSpell(func() {
		response, err := http.Post(k.URL+"/config", "text/yaml", strings.NewReader(body))
		if err != nil {
			b.Fatal(err)
		}
		_ = response.Body.Close()
	}))
}

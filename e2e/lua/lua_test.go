//go:build conformance

// Package lua tests the snippets that the kong package writes. It encodes real
// Snapshots and has the proxy model run them under LuaJIT, in Kong's sandbox.
package lua

import (
	"cmp"
	"context"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"testing"

	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
	"sigs.k8s.io/yaml"

	"github.com/konglet/konglet"
	"github.com/konglet/konglet/e2e/proxymodel"
	"github.com/konglet/konglet/kong"
)

// A scenario is one rule on listeners 80, 8080 and 443, which Kong serves on
// 8000, 8001 and 8443.
type scenario struct {
	Name     string
	Rule     konglet.Rule
	Options  *konglet.RouteOptions
	Global   []*konglet.Plugin
	Requests []request
}

type request struct {
	Method, URL string
	Port        int
	Headers     map[string]string
	// Want has "status", "uri", "host", ">Name" for the headers that the backend
	// got and "<Name" for those that the client got. Empty means absent.
	Want map[string]string
}

func TestSnippets(t *testing.T) {
	var scenarios []scenario
	text, err := os.ReadFile("testdata/snippets.yaml")
	if err = cmp.Or(err, yaml.UnmarshalStrict(text, &scenarios)); err != nil || len(scenarios) == 0 {
		t.Fatalf("%d scenarios: %v", len(scenarios), err)
	}
	engine := start(t)
	for _, s := range scenarios {
		t.Run(s.Name, func(t *testing.T) { s.run(t, engine) })
	}
}

func TestAnyHeaderValueArrivesAsWritten(t *testing.T) {
	engine, random := start(t), rand.New(rand.NewPCG(1, 2))
	pieces := []string{`"`, `'`, `\`, `\n`, `\1`, "0", "]]", "--", "}", "$(", ")", "$(1+1)", "%s", ":", "é", "{vault://env/a}", `"..error().."`}
	for range 60 {
		value := ":" // which no transformer can send
		for range 5 {
			value += pieces[random.IntN(len(pieces))]
		}
		filter := &gatewayv1.HTTPHeaderFilter{Set: []gatewayv1.HTTPHeader{{Name: "X-Text", Value: value}}}
		scenario{
			Rule:     konglet.Rule{RequestHeaders: filter, ResponseHeaders: filter},
			Requests: []request{{URL: "http://a.example/", Want: map[string]string{">X-Text": value, "<X-Text": value}}},
		}.run(t, engine)
	}
}

func start(t *testing.T) *proxymodel.Engine {
	engine, err := proxymodel.Start()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = engine.Close() })
	return engine
}

func (s scenario) snapshot() *konglet.Snapshot {
	service := konglet.ServicePort{Namespace: "ns", Name: "web", Port: 80}
	source := func(kind string) konglet.Source {
		return konglet.Source{ObjectRef: konglet.ObjectRef{Kind: kind, Namespace: "ns", Name: "web"}}
	}
	if s.Rule.Matches == nil {
		s.Rule.Matches = []konglet.Match{{PathType: konglet.PathPrefix, Path: "/"}}
	}
	s.Rule.Backends = []konglet.Backend{{Source: source("Service"), Port: "80", Weight: 1, Service: service}}
	route := &konglet.Route{Source: source("HTTPRoute"), Options: s.Options, Rules: []konglet.Rule{s.Rule}}
	snapshot := &konglet.Snapshot{
		Listeners: []*konglet.Listener{
			{Protocol: "HTTP", Port: 80, TargetPort: 8000},
			{Protocol: "HTTP", Port: 8080, TargetPort: 8001},
			{Protocol: "HTTPS", Port: 443, TargetPort: 8443},
		},
		Routes:    []*konglet.Route{route},
		Endpoints: []*konglet.Endpoints{{Service: service, Targets: []konglet.Target{{Host: "192.0.2.1", Port: 80}}}},
		Plugins:   s.Global,
	}
	for _, l := range snapshot.Listeners {
		route.Bindings = append(route.Bindings, konglet.Binding{Listener: *l})
	}
	return snapshot
}

func (s scenario) run(t *testing.T, engine *proxymodel.Engine) {
	text, report, err := kong.Encode(s.snapshot(), kong.Expressions)
	if err != nil || len(report.Refused) > 0 {
		t.Fatalf("error %v, refused %v", err, report.Refused)
	}
	if !strings.Contains(string(text), "local conf = ") {
		t.Fatalf("the config has no snippet: %s", text)
	}
	config, err := engine.Load(text)
	if err != nil {
		t.Fatal(err)
	}
	for _, r := range s.Requests {
		got := r.send(t, config)
		for fact, want := range r.Want {
			if got[fact] != want {
				t.Errorf("%s %s %v: %s is %q, want %q", r.Method, r.URL, r.Headers, fact, got[fact], want)
			}
		}
	}
}

// send has a backend in memory answer the request, and returns what happened.
func (r request) send(t *testing.T, config *proxymodel.Config) map[string]string {
	arrived := make(chan *http.Request, 1)
	backend := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		arrived <- r.Clone(context.Background())
		w.Header().Set("X-Backend", "yes")
		w.Header().Set("Access-Control-Allow-Origin", "*")
	})
	proxy := &proxymodel.Proxy{
		Config: config, Port: cmp.Or(r.Port, 8000), Fault: func(err error) { t.Error(err) },
		Connect: func(ctx context.Context, _ string) (net.Conn, error) { return proxymodel.Serve(ctx, backend, nil) },
	}
	in, out := httptest.NewRequestWithContext(t.Context(), r.Method, r.URL, nil), httptest.NewRecorder()
	in.RequestURI = in.URL.RequestURI()
	for name, value := range r.Headers {
		in.Header.Set(name, value)
	}
	proxy.ServeHTTP(out, in)

	facts := map[string]string{"status": strconv.Itoa(out.Code)}
	note := func(mark string, header http.Header) {
		for name, values := range header {
			facts[mark+name] = strings.Join(values, "|")
		}
	}
	note("<", out.Header())
	if len(arrived) > 0 {
		got := <-arrived
		facts["uri"], facts["host"] = got.RequestURI, got.Host
		note(">", got.Header)
	}
	return facts
}

//go:build conformance

package conformance

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"k8s.io/client-go/util/cert"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/konglet/konglet"
	"github.com/konglet/konglet/e2e/cluster"
	"github.com/konglet/konglet/e2e/proxymodel"
	"github.com/konglet/konglet/kong"
)

var seeds = flag.Uint64("seeds", 150, "how many sets of routes the precedence test tries")

// An outcome is what becomes of a request. Its zero value is 404.
type outcome struct {
	// Rule is the number of the rule that served it.
	Rule string
	// Path is the one that the backend saw, or that the client was sent to.
	Path                        string
	Redirected                  bool
	RequestStamp, ResponseStamp string
}

func TestRouterFollowsPrecedence(t *testing.T) {
	engine := startEngine(t)
	chain, key, err := cert.GenerateSelfSignedCertKey("shop.test", nil, nil)
	must(t, err)
	secret := fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {namespace: one, name: tls}, stringData: {tls.crt: %q, tls.key: %q}}", chain, key)

	var sent, contested, unserved int
	for seed := range *seeds {
		g := newGenerator(seed)
		listeners := g.listeners()
		var routes []*gatewayv1.HTTPRoute
		for _, n := range g.Perm(2 + g.IntN(7)) {
			routes = append(routes, g.route(fmt.Sprint("route-", n), listeners))
		}
		input := manifests(t, listeners, routes, g.rules)
		config, err := engine.Load(encode(t, input+"---\n"+secret))
		if err != nil {
			t.Fatalf("seed %d: %v\n%s", seed, err, input)
		}
		for range 30 {
			r := g.request(listeners, routes)
			best, rivals := winner(listeners, routes, r)
			got, want := observe(t, config, r), predict(best, r)
			if r.Path == "/" && got.Path+"/" == want.Path {
				want.Path = got.Path // The API leaves open whether the prefix "/" takes this slash with it.
			}
			if got != want {
				t.Fatalf("seed %d: %+v\n got %+v\nwant %+v\n%s", seed, r, got, want, input)
			}
			if sent++; rivals > 1 {
				contested++
			} else if rivals == 0 {
				unserved++
			}
		}
	}
	t.Logf("of %d requests, %d met several matches and %d met none", sent, contested, unserved)
	if contested < sent/5 || unserved < sent/10 {
		t.Error("the generator no longer puts precedence to the test")
	}
}

func predict(best *candidate, r request) (want outcome) {
	if best == nil {
		return want
	}
	want.Path = canonical(r.Path)
	for _, backend := range best.rule.BackendRefs {
		want.Rule = fmt.Sprint(*backend.Port)
	}
	for _, f := range best.rule.Filters {
		switch {
		case f.RequestHeaderModifier != nil:
			want.RequestStamp = f.RequestHeaderModifier.Set[0].Value
		case f.ResponseHeaderModifier != nil:
			want.ResponseStamp = f.ResponseHeaderModifier.Set[0].Value
		case f.URLRewrite != nil:
			want.Path = modifiedPath(f.URLRewrite.Path, best.match, r.Path)
		case f.RequestRedirect != nil:
			want.Redirected, want.Rule = true, fmt.Sprint(*f.RequestRedirect.Port)
			want.Path = modifiedPath(f.RequestRedirect.Path, best.match, r.Path)
		}
	}
	return want
}

// observe sends a request through the model.
func observe(t *testing.T, config *proxymodel.Config, r request) (got outcome) {
	query := url.Values{}
	for name, value := range r.Query {
		query.Set(name, value)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	in := httptest.NewRequestWithContext(ctx, r.Method, strings.TrimSuffix(r.Path+"?"+query.Encode(), "?"), nil)
	if in.Host = r.Host; r.Port == httpsPort {
		in.TLS = new(tls.ConnectionState)
	}
	for name, value := range r.Headers {
		in.Header.Set(name, value)
	}
	connect := func(ctx context.Context, address string) (net.Conn, error) {
		return proxymodel.Serve(ctx, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			_, port, _ := net.SplitHostPort(address)
			path, _, _ := strings.Cut(r.RequestURI, "?")
			_ = json.NewEncoder(w).Encode(outcome{Rule: port, Path: canonical(path), RequestStamp: r.Header.Get("X-Stamp")})
		}), nil)
	}
	out := httptest.NewRecorder()
	proxy := proxymodel.Proxy{Config: config, Port: int(r.Port + portOffset), Connect: connect, Fault: func(err error) { t.Fatal(err) }}
	proxy.ServeHTTP(out, in)

	switch out.Code {
	case http.StatusNotFound:
	case http.StatusOK:
		must(t, json.Unmarshal(out.Body.Bytes(), &got))
		got.ResponseStamp = strings.TrimSpace(out.Header().Get("X-Stamp"))
	case http.StatusFound:
		// A URL parser would mend what this must see as it is.
		if parts := regexp.MustCompile(`^https?://[a-zA-Z.]+:(\d+)(/[!-~]*?)(\?.*)?$`).FindStringSubmatch(out.Header().Get("Location")); parts != nil {
			return outcome{Redirected: true, Rule: parts[1], Path: canonical(parts[2])}
		}
		fallthrough
	default:
		got.Rule = fmt.Sprintf("none: %d %v %s", out.Code, out.Header(), out.Body)
	}
	return got
}

// manifests puts a Gateway, a publish Service and backends around the routes.
func manifests(t *testing.T, listeners []gatewayv1.Listener, routes []*gatewayv1.HTTPRoute, backends int32) string {
	inline := func(value any) []byte {
		encoded, err := json.Marshal(value)
		must(t, err)
		return encoded
	}
	var ports []string
	for port := range backends {
		ports = append(ports, fmt.Sprintf("{name: p%d, port: %[1]d}", port+1))
	}
	text := fmt.Sprintf(`{apiVersion: gateway.networking.k8s.io/v1, kind: GatewayClass, metadata: {name: kong}, spec: {controllerName: %s}}
---
{apiVersion: gateway.networking.k8s.io/v1, kind: Gateway, metadata: {namespace: one, name: gateway}, spec: {gatewayClassName: kong, listeners: %s}}
---
{apiVersion: v1, kind: Service, metadata: {namespace: one, name: proxy}, spec: {ports: [
  {name: a, port: 80, targetPort: %d}, {name: b, port: 8080, targetPort: %d}, {name: c, port: 443, targetPort: %d}]}}
`, konglet.DefaultControllerName, inline(listeners), 80+portOffset, 8080+portOffset, httpsPort+portOffset)
	for _, namespace := range []string{"one", "two"} {
		text += fmt.Sprintf(`---
{apiVersion: v1, kind: Service, metadata: {namespace: %s, name: backend}, spec: {ports: [%s]}}
---
{apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, metadata: {namespace: %[1]s, name: backend, labels: {kubernetes.io/service-name: backend}},
  addressType: IPv4, endpoints: [{addresses: [198.51.100.1]}], ports: [%[2]s]}
`, namespace, strings.Join(ports, ", "))
	}
	for _, route := range routes {
		text += fmt.Sprintf("---\n%s\n", inline(route))
	}
	return text
}

// encode runs manifests through the resolver and the encoder.
func encode(t *testing.T, input string) []byte {
	objects, err := cluster.Decode(input)
	must(t, err)
	file := filepath.Join(t.TempDir(), "kong.json")
	plane, err := kong.New(kong.Config{ConfigFile: file, RouterFlavor: kong.Expressions})
	must(t, err)
	publish := konglet.Publish{Service: konglet.Key{Namespace: "one", Name: "proxy"}}
	translation, err := konglet.Translate(t.Context(), konglet.Config{DataPlane: plane, Publish: publish}, objects)
	must(t, errors.Join(err, translation.Err))
	pushed, err := os.ReadFile(file)
	must(t, err)
	return pushed
}

func TestRouterParsesTheGoldens(t *testing.T) {
	engine, parsed := startEngine(t), 0
	paths, err := filepath.Glob("../../kong/testdata/*/*.golden")
	must(t, err)
	for _, path := range paths {
		content, err := os.ReadFile(path)
		must(t, err)
		// A golden has one entity on each line, after a label.
		for line := range strings.Lines(string(content)) {
			if !strings.Contains(line, `"expression":`) {
				continue
			}
			route := struct {
				Expression string
				Protocols  []string
			}{Protocols: []string{"http", "https"}}
			must(t, json.Unmarshal([]byte(line[strings.Index(line, "{"):]), &route))
			if err := engine.Parse(route.Expression, route.Protocols); err != nil {
				t.Errorf("%s: %s%v", path, line, err)
			}
			parsed++
		}
	}
	if t.Logf("parsed %d expressions", parsed); parsed == 0 {
		t.Error("the goldens hold no expression")
	}
}

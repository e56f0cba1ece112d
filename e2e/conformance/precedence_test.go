//go:build conformance

package conformance

import (
	"encoding/json"
	"flag"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"k8s.io/client-go/util/cert"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/konglet/konglet"
	"github.com/konglet/konglet/e2e/cluster"
	"github.com/konglet/konglet/e2e/edge"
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
	proxy := startProxy(t)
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
		objects, err := cluster.Decode(input + "---\n" + secret)
		must(t, err)
		if _, err := proxy.Apply(t.Context(), objects); err != nil {
			t.Fatalf("seed %d: %v\n%s", seed, err, input)
		}
		for range 30 {
			r := g.request(listeners, routes)
			best, rivals := winner(listeners, routes, r)
			got, want := observe(t, proxy, r), predict(best, r)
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

// maxRules is the most that the generator makes: three in each of eight routes.
const maxRules = 24

// startProxy also starts the one pod, which has a port for each rule.
func startProxy(t *testing.T) *edge.Proxy {
	pod := &edge.Pod{Address: netip.MustParseAddr("203.0.113.10")}
	t.Cleanup(pod.Close)
	for port := range int32(maxRules) {
		must(t, pod.EchoHTTP(port+1, nil))
	}
	proxy, err := edge.StartProxy(t.Context(), t, edge.ProxyOptions{
		Address: edge.NewAddress(), Flavor: kong.Expressions,
		Ports: []edge.Port{{Protocol: "HTTP", Number: 80}, {Protocol: "HTTP", Number: 8080}, {Protocol: "HTTPS", Number: httpsPort}},
	})
	must(t, err)
	t.Cleanup(proxy.Close)
	return proxy
}

// A URL parser would mend what the test must see as it is.
var location = regexp.MustCompile(`^https?://[a-zA-Z.]+:(\d+)(/[!-~]*?)(\?.*)?$`)

func observe(t *testing.T, proxy *edge.Proxy, r request) outcome {
	query := url.Values{}
	for name, value := range r.Query {
		query.Set(name, value)
	}
	scheme := "http://"
	if r.Port == httpsPort {
		scheme = "https://"
	}
	answer, err := edge.Send(t.Context(), proxy.Address, edge.Request{
		URL: strings.TrimSuffix(scheme+r.Host+r.Path+"?"+query.Encode(), "?"), Port: r.Port, Method: r.Method, Headers: r.Headers,
	})
	redirect := location.FindStringSubmatch(answer.Header.Get("Location"))
	switch {
	case answer.Status == "404":
		return outcome{}
	case answer.Status == "200":
		path, _, _ := strings.Cut(answer.Seen.Path, "?")
		return outcome{
			Rule: answer.Seen.HTTPPort, Path: canonical(path),
			RequestStamp: http.Header(answer.Seen.Headers).Get("X-Stamp"), ResponseStamp: answer.Header.Get("X-Stamp"),
		}
	case answer.Status == "302" && redirect != nil:
		return outcome{Redirected: true, Rule: redirect[1], Path: canonical(redirect[2])}
	}
	return outcome{Rule: fmt.Sprintf("none: %+v (%v)", answer, err)}
}

// manifests puts a Gateway and backends around the routes.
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
`, konglet.DefaultControllerName, inline(listeners))
	for _, namespace := range []string{"one", "two"} {
		text += fmt.Sprintf(`---
{apiVersion: v1, kind: Service, metadata: {namespace: %s, name: backend}, spec: {ports: [%s]}}
---
{apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, metadata: {namespace: %[1]s, name: backend, labels: {kubernetes.io/service-name: backend}},
  addressType: IPv4, endpoints: [{addresses: [203.0.113.10]}], ports: [%[2]s]}
`, namespace, strings.Join(ports, ", "))
	}
	for _, route := range routes {
		text += fmt.Sprintf("---\n%s\n", inline(route))
	}
	return text
}

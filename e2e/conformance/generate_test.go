//go:build conformance

package conformance

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

const httpsPort = 443

// A generator draws from a few words at a time, so that routes often compete.
type generator struct {
	*rand.Rand
	segments, values []string
	rules            int32 // so far; each has the backend port of its number
}

func newGenerator(seed uint64) *generator {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0))}
	// The words in a group are one thing spelled in several ways, or near misses.
	segments := [][]string{
		{"a", "A", "%61", "ab"}, {"a.b", "axb", "a%2Eb"}, {"%22", "%22%23", "%23"}, {"%5C", "%5c", "%5Cd", "%5Cn"},
		{"(a)", "a*", "a+", "aa"}, {"$(a)", "$1", "$"}, {"a+b", "a%2Bb", "a%2bb", "a%20b"}, {"%25", "%2561", "%251"},
		{"%C3%A9", "%c3%a9", "e"}, {"it's", "a;b=c", "a&&b", "@:"}, {"%5Ba%5D", "%7C", "%5E", "%7Ba%7D"},
		{"net.port=1", "net.dst.port=1"}, {"%3F", "%3Fa=b", "%20"},
	}
	values := [][]string{
		{"v", "V", "v1"}, {`"`, `"#`, `r#"a"#`}, {`\`, `\\`, `\"`, `\n`}, {".*", "a|b", "[a", "^v$"}, {"%41", "A", "%"},
		{"a b", "a+b", "a&b=c"}, {`" || http.path ^= "/`, `"# || true`}, {"$(1)", "$(", ")", `$("$")`}, {":a", "::", "a:b"},
		{"net.port == 1", "net.dst.port == 1"}, {"{vault://env/home}", "]]", "]=]"}, {"é", "É"},
	}
	g.segments = slices.Concat(pick(g, segments...), pick(g, segments...)[:1])
	g.values = pick(g, values...)
	return g
}

func pick[T any](g *generator, from ...T) T { return from[g.IntN(len(from))] }

// some returns up to limit different items.
func some[T any](g *generator, limit int, from ...T) (picked []T) {
	for _, i := range g.Perm(len(from))[:g.IntN(limit+1)] {
		picked = append(picked, from[i])
	}
	return picked
}

func (g *generator) hostnames(limit int) []gatewayv1.Hostname {
	return some[gatewayv1.Hostname](g, limit, "*.test", "*.shop.test", "*.eu.shop.test", "shop.test", "a.shop.test", "a.eu.shop.test")
}

func (g *generator) listeners() (listeners []gatewayv1.Listener) {
	for _, port := range pick(g, []int32{80}, []int32{80, 8080}, []int32{80, httpsPort}) {
		names := g.hostnames(3)
		if len(names) == 0 || g.IntN(3) > 0 {
			names = append(names, "")
		}
		for _, name := range names {
			l := gatewayv1.Listener{
				Name: gatewayv1.SectionName(fmt.Sprint("l", len(listeners))), Port: port, Protocol: gatewayv1.HTTPProtocolType,
				AllowedRoutes: &gatewayv1.AllowedRoutes{Namespaces: &gatewayv1.RouteNamespaces{From: new(gatewayv1.NamespacesFromAll)}},
			}
			if port == httpsPort {
				l.Protocol = gatewayv1.HTTPSProtocolType
				l.TLS = &gatewayv1.ListenerTLSConfig{CertificateRefs: []gatewayv1.SecretObjectReference{{Name: "tls"}}}
			}
			if name != "" {
				l.Hostname = &name
			}
			listeners = append(listeners, l)
		}
	}
	return listeners
}

func (g *generator) path(depth int) string {
	path := ""
	for range g.IntN(depth + 1) {
		path += "/" + pick(g, g.segments...)
	}
	if path == "" || g.IntN(6) == 0 {
		path += "/"
	}
	return path
}

func (g *generator) route(name string, listeners []gatewayv1.Listener) *gatewayv1.HTTPRoute {
	route := &gatewayv1.HTTPRoute{
		TypeMeta: metav1.TypeMeta{APIVersion: gatewayv1.GroupVersion.String(), Kind: "HTTPRoute"},
		ObjectMeta: metav1.ObjectMeta{
			Namespace: pick(g, "one", "two"), Name: name,
			CreationTimestamp: metav1.NewTime(time.Unix(1e9+g.Int64N(3), 0)),
		},
	}
	parent := gatewayv1.ParentReference{Namespace: new(gatewayv1.Namespace("one")), Name: "gateway"}
	switch l := pick(g, listeners...); g.IntN(4) {
	case 0:
		parent.SectionName = &l.Name
	case 1:
		parent.Port = &l.Port
	}
	route.Spec.ParentRefs = []gatewayv1.ParentReference{parent}
	route.Spec.Hostnames = g.hostnames(2)
	for range 1 + g.IntN(3) {
		route.Spec.Rules = append(route.Spec.Rules, g.rule())
	}
	return route
}

func (g *generator) rule() (rule gatewayv1.HTTPRouteRule) {
	for range 1 + g.IntN(2) {
		rule.Matches = append(rule.Matches, g.match())
	}
	g.rules++
	rule.BackendRefs = make([]gatewayv1.HTTPBackendRef, 1)
	rule.BackendRefs[0].Name, rule.BackendRefs[0].Port = "backend", new(g.rules)

	modifier := &gatewayv1.HTTPPathModifier{Type: gatewayv1.FullPathHTTPPathModifier, ReplaceFullPath: new(g.path(2))}
	if len(rule.Matches) == 1 && *rule.Matches[0].Path.Type == gatewayv1.PathMatchPathPrefix {
		modifier = &gatewayv1.HTTPPathModifier{Type: gatewayv1.PrefixMatchHTTPPathModifier, ReplacePrefixMatch: new(g.path(2))}
	}
	stamp := &gatewayv1.HTTPHeaderFilter{Set: []gatewayv1.HTTPHeader{{Name: "X-Stamp", Value: pick(g, g.values...)}}}
	rule.Filters = some(g, 2,
		gatewayv1.HTTPRouteFilter{Type: gatewayv1.HTTPRouteFilterRequestHeaderModifier, RequestHeaderModifier: stamp},
		gatewayv1.HTTPRouteFilter{Type: gatewayv1.HTTPRouteFilterResponseHeaderModifier, ResponseHeaderModifier: stamp},
		gatewayv1.HTTPRouteFilter{Type: gatewayv1.HTTPRouteFilterURLRewrite, URLRewrite: &gatewayv1.HTTPURLRewriteFilter{Path: modifier}})
	if g.IntN(6) == 0 {
		// A redirect has no backend, so its port says which rule it is.
		rule.BackendRefs, rule.Filters = nil, []gatewayv1.HTTPRouteFilter{{
			Type:            gatewayv1.HTTPRouteFilterRequestRedirect,
			RequestRedirect: &gatewayv1.HTTPRequestRedirectFilter{Port: new(g.rules), Path: pick(g, modifier, nil)},
		}}
	}
	return rule
}

func (g *generator) match() gatewayv1.HTTPRouteMatch {
	match := gatewayv1.HTTPRouteMatch{Path: &gatewayv1.HTTPPathMatch{
		Type:  new(pick(g, gatewayv1.PathMatchExact, gatewayv1.PathMatchPathPrefix, gatewayv1.PathMatchPathPrefix)),
		Value: new(g.path(2)),
	}}
	match.Method = pick(g, nil, nil, new(gatewayv1.HTTPMethodGet), new(gatewayv1.HTTPMethodPost))
	for _, name := range some[gatewayv1.HTTPHeaderName](g, g.IntN(3), "X-One", "x-one", "two") {
		match.Headers = append(match.Headers, gatewayv1.HTTPHeaderMatch{Name: name, Value: pick(g, g.values...)})
	}
	for _, name := range some[gatewayv1.HTTPHeaderName](g, g.IntN(3), "q", "Q", "r_1") {
		match.QueryParams = append(match.QueryParams, gatewayv1.HTTPQueryParamMatch{Name: name, Value: pick(g, g.values...)})
	}
	return match
}

// request is aimed near one match, and is otherwise random.
func (g *generator) request(listeners []gatewayv1.Listener, routes []*gatewayv1.HTTPRoute) request {
	r := request{
		Port: pick(g, listeners...).Port, Method: pick(g, "GET", "POST"), Path: g.path(3),
		Host:    pick(g, "shop.test", "a.shop.test", "a.shop.test", "b.shop.test", "a.eu.shop.test", "a.eu.shop.test", "c.b.eu.shop.test", "myshop.test", "other.example"),
		Headers: map[string]string{}, Query: map[string]string{},
	}
	if g.IntN(4) == 0 {
		r.Host = strings.ToUpper(r.Host)
	}
	if r.Port == 8080 || g.IntN(4) == 0 {
		r.Host += fmt.Sprint(":", r.Port)
	}
	for _, name := range some(g, 2, "x-one", "two") {
		r.Headers[name] = pick(g, g.values...)
	}
	for _, name := range some(g, 3, "q", "Q", "r_1") {
		r.Query[name] = pick(g, g.values...)
	}
	if g.IntN(8) > 0 {
		aim := pick(g, pick(g, pick(g, routes...).Spec.Rules...).Matches...)
		r.Path = pick(g, *aim.Path.Value, strings.TrimSuffix(*aim.Path.Value, "/")+g.path(1))
		for _, h := range aim.Headers {
			r.Headers[strings.ToLower(string(h.Name))] = h.Value
		}
		for _, q := range aim.QueryParams {
			r.Query[string(q.Name)] = q.Value
		}
	}
	if g.IntN(4) == 0 {
		r.Path = strings.NewReplacer("%22", `"`, "%5C", `\`, "%7C", "|").Replace(r.Path) // as careless clients send them
	}
	return r
}

//go:build conformance

package conformance

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"

	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// This file reads Gateway API's rules directly, and shares nothing with Konglet
// or with the model.

// A request is what a client sends. No header or parameter is repeated, since
// the API leaves that case open.
type request struct {
	Port               int32
	Host, Method, Path string
	Headers, Query     map[string]string
}

// A candidate is a match that holds for a request.
type candidate struct {
	route *gatewayv1.HTTPRoute
	rule  *gatewayv1.HTTPRouteRule
	match gatewayv1.HTTPRouteMatch
	// rank has the criteria in order of precedence. More is better.
	rank []int
}

// winner returns the match that must serve a request, or nil, and how many held.
func winner(listeners []gatewayv1.Listener, routes []*gatewayv1.HTTPRoute, r request) (*candidate, int) {
	host, _, _ := strings.Cut(strings.ToLower(r.Host), ":")
	var listener *gatewayv1.Listener
	var listenerRank []int
	for _, l := range listeners {
		if rank := hostRank(l.Hostname, host); l.Port == r.Port && slices.Compare(rank, listenerRank) > 0 {
			listener, listenerRank = &l, rank
		}
	}
	if listener == nil {
		return nil, 0
	}

	var candidates []*candidate
	for _, route := range routes {
		byHost := routeRank(route, listener, host)
		for i, rule := range route.Spec.Rules {
			for _, match := range rule.Matches {
				if byMatch := matchRank(match, r); byHost != nil && byMatch != nil {
					candidates = append(candidates, &candidate{route, &route.Spec.Rules[i], match, slices.Concat(byHost, byMatch)})
				}
			}
		}
	}
	if len(candidates) == 0 {
		return nil, 0
	}
	// Of equals MinFunc takes the first, which is a route's earliest rule.
	return slices.MinFunc(candidates, func(a, b *candidate) int {
		return cmp.Or(
			slices.Compare(b.rank, a.rank),
			a.route.CreationTimestamp.Compare(b.route.CreationTimestamp.Time),
			cmp.Compare(a.route.Namespace+"/"+a.route.Name, b.route.Namespace+"/"+b.route.Name))
	}), len(candidates)
}

// hostRank gives the characters of a matching name that is no wildcard, then
// those of any matching name. It is nil if the name does not match.
func hostRank(name *gatewayv1.Hostname, host string) []int {
	switch {
	case name == nil:
		return []int{0, 0}
	case string(*name) == host:
		return []int{len(*name), len(*name)}
	case (*name)[0] == '*' && strings.HasSuffix(host, string((*name)[1:])):
		return []int{0, len(*name)}
	}
	return nil
}

// routeRank ranks a route by the name that it has in common with the listener,
// which is the narrower of the two. It is nil if the route does not get the request.
func routeRank(route *gatewayv1.HTTPRoute, listener *gatewayv1.Listener, host string) []int {
	attached := slices.ContainsFunc(route.Spec.ParentRefs, func(p gatewayv1.ParentReference) bool {
		return (p.SectionName == nil || *p.SectionName == listener.Name) && (p.Port == nil || *p.Port == listener.Port)
	})
	ranks := [][]int{hostRank(listener.Hostname, host)}
	for _, name := range route.Spec.Hostnames {
		if rank := hostRank(&name, host); rank != nil {
			ranks = append(ranks, rank)
		}
	}
	if !attached || len(route.Spec.Hostnames) > 0 && len(ranks) == 1 {
		return nil
	}
	return slices.MaxFunc(ranks, slices.Compare)
}

// matchRank is nil if the match does not hold.
func matchRank(match gatewayv1.HTTPRouteMatch, r request) []int {
	var exact, prefix, method int
	want, got := canonical(*match.Path.Value), canonical(r.Path)
	if *match.Path.Type == gatewayv1.PathMatchExact {
		if exact = 1; want != got {
			return nil
		}
	} else {
		want = strings.TrimSuffix(want, "/")
		if prefix = len(want); !strings.HasPrefix(got+"/", want+"/") {
			return nil
		}
	}
	if match.Method != nil {
		if method = 1; string(*match.Method) != r.Method {
			return nil
		}
	}
	// Of several tests of one header, only the first counts.
	headers := map[string]bool{}
	for _, h := range match.Headers {
		name := strings.ToLower(string(h.Name))
		if !headers[name] && r.Headers[name] != h.Value {
			return nil
		}
		headers[name] = true
	}
	for _, q := range match.QueryParams {
		if r.Query[string(q.Name)] != q.Value {
			return nil
		}
	}
	return []int{exact, prefix, method, len(headers), len(match.QueryParams)}
}

// canonical gives one spelling to paths that RFC 3986 calls equivalent. A byte
// that may not appear bare is the same as its escape.
func canonical(path string) string {
	const unreserved = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._~"
	var b strings.Builder
	for len(path) > 0 {
		char, size, bare := path[:1], 1, unreserved+"/:@!$&'()*+,;="
		if decoded, err := url.PathUnescape(path[:min(3, len(path))]); char == "%" && err == nil {
			char, size, bare = decoded, 3, unreserved
		}
		if strings.Contains(bare, char) {
			b.WriteString(char)
		} else {
			fmt.Fprintf(&b, "%%%02X", char)
		}
		path = path[size:]
	}
	return b.String()
}

// modifiedPath applies a rewrite's or a redirect's path to a request's.
func modifiedPath(modifier *gatewayv1.HTTPPathModifier, match gatewayv1.HTTPRouteMatch, path string) string {
	path = canonical(path)
	switch {
	case modifier == nil:
		return path
	case modifier.ReplaceFullPath != nil:
		return canonical(*modifier.ReplaceFullPath)
	}
	rest := strings.TrimPrefix(path, strings.TrimSuffix(canonical(*match.Path.Value), "/"))
	return cmp.Or(strings.TrimSuffix(canonical(*modifier.ReplacePrefixMatch), "/")+rest, "/")
}

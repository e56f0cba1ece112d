package kong

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/konglet/konglet"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// yields reports whether a route gives way to younger ones with the same match.
// That goes for a default backend, and for a redirect from HTTP to HTTPS, which
// would loop on a router that cannot tell the two apart.
func (p profile) yields(r *konglet.Route) bool {
	if p.flavor == Expressions {
		return false
	}
	for i := range r.Rules {
		if redirect := r.Rules[i].Redirect; redirect != nil && ptr.Deref(redirect.Scheme, "") == "https" {
			return !boundTo(r, gatewayv1.HTTPSProtocolType)
		}
	}
	return r.Default
}

// besidesPath is equal for the matchers that can share a route.
func (p profile) besidesPath(m *matcher) string {
	if len(m.methods)+len(m.snis)+len(m.headers)+len(m.query) == 0 && m.regexPriority == 0 {
		return ""
	}
	headers := traditionalHeaders(m.headers)
	for _, t := range m.headers {
		for i, value := range headers[t.name] {
			if t.ignoreCase && !t.values[i].Regex {
				headers[t.name][i] = strings.ToLower(value)
			}
		}
		slices.Sort(headers[t.name])
	}
	var query []string
	for _, q := range m.query {
		query = append(query, fmt.Sprintf("%q %t %q", q.Name, q.Regex, q.Value))
	}
	regexPriority := m.regexPriority
	if p.flavor == Expressions {
		regexPriority = 0 // It does not count there.
	}
	sorted := func(values []string) []string { return slices.Sorted(slices.Values(values)) }
	return fmt.Sprintf("%d%q%q%q%q", regexPriority, sorted(m.methods), sorted(m.snis), headers, sorted(query))
}

// needsRegexPaths reports a route that traditional_compatible must not get with a plain path.
// With four kinds of matcher and neither an exact host nor a regex, the priority that it
// works out is negative. LuaJIT converts that in one way when it interprets and in another
// when it compiles, so Kong can fail to remove the route, and then never reloads again.
func (p profile) needsRegexPaths(route *routeEntity) bool {
	return p.overflows(route) && (len(route.Hosts) == 0 || widestWildcard(route.Hosts) != "")
}

// overflows reports a route with more kinds of matcher than traditional_compatible's priority has room for.
func (p profile) overflows(route *routeEntity) bool {
	return p.overflowsWith(len(route.Hosts), len(route.Methods), len(route.Headers), len(route.SNIs))
}

// overflowsWith takes the number of each matcher but the path, which every route has.
func (p profile) overflowsWith(hosts, methods, headers, snis int) bool {
	return p.flavor == TraditionalCompatible && 1+min(hosts, 1)+min(methods, 1)+min(headers, 1)+min(snis, 1) >= 4
}

// prefixPriority is the regex_priority of a prefix that must be sent as a regex, or 0.
func (p profile) prefixPriority(host string, m *matcher) int64 {
	if !p.overflowsWith(len(host), len(m.methods), len(m.headers), len(m.snis)) || m.path.kind == konglet.PathExact || m.path.kind == konglet.PathRegex {
		return 0
	}
	return int64(min(strings.Count(strings.TrimSuffix(m.path.text, "/"), "/"), 14)) << 6 // clear of the headers' bits, and below an exact path
}

// setTraditional fills in a route's matchers.
func (p profile) setTraditional(route *routeEntity, d *draft) {
	route.Methods, route.RegexPriority = d.matcher.methods, d.matcher.regexPriority
	if p.flavor == TraditionalCompatible {
		route.RegexPriority = min(max(route.RegexPriority, 0), maxRegexPriority) // tieOrder does the rest.
	}
	route.Headers = traditionalHeaders(d.matcher.headers)
	route.SNIs = d.matcher.snis
	if len(route.SNIs) > 0 && len(route.Protocols) == 1 && !strings.HasSuffix(route.Protocols[0], "s") {
		// Kong takes snis only with TLS, which such a route serves in any case.
		route.Protocols = []string{route.Protocols[0], route.Protocols[0] + "s"}
	}
	if !slices.ContainsFunc(d.hosts, func(s virtualHost) bool { return s.host == "" }) {
		for _, s := range d.hosts {
			route.Hosts = append(route.Hosts, s.host)
		}
	}
	start := func(text string) string { return text }
	if p.needsRegexPaths(route) {
		start = func(text string) string { return "~" + regexp.QuoteMeta(text) }
	}
	if d.key.priority > 1 { // See prefixPriority.
		route.RegexPriority = int32(d.key.priority)
	}
	for _, path := range d.paths() {
		switch whole := "~" + regexp.QuoteMeta(path.text) + "$"; path.kind {
		case konglet.PathExact:
			route.Paths = append(route.Paths, whole)
		case konglet.PathPrefix:
			route.Paths = append(route.Paths, whole, start(path.text+"/"))
		case konglet.PathRegex:
			route.Paths = append(route.Paths, p.regexPath(path.text))
		default:
			route.Paths = append(route.Paths, start(path.text))
		}
	}
	route.Paths = distinct(route.Paths)
}

// regexPath spells a regex so that Kong takes it for a path: it must start with
// a slash and never have two in a row. traditional_compatible anchors it with a
// bare ^, which would miss all alternatives but the first.
func (p profile) regexPath(re string) string {
	re = strings.TrimPrefix(re, "^")
	if !strings.HasPrefix(re, "/") || (p.flavor == TraditionalCompatible && strings.Contains(re, "|")) {
		re = "/{0}(?:" + re + ")"
	}
	return "~" + strings.ReplaceAll(re, "//", `/\x2f`)
}

func traditionalHeaders(tests []headerTest) map[string][]string {
	if len(tests) == 0 {
		return nil
	}
	headers := map[string][]string{}
	for _, t := range tests {
		for _, v := range t.values {
			if v.Regex {
				v.Value = "~*" + v.Value
			} else if strings.HasPrefix(v.Value, "~*") {
				v.Value = "~*^" + regexp.QuoteMeta(strings.ToLower(v.Value)) + "$"
			}
			headers[t.name] = append(headers[t.name], v.Value)
		}
	}
	return headers
}

// The traditional routers need regexes for whole paths, and order regexes by
// regex_priority. traditional_compatible ORs that number with twice the count
// of headers, so these values leave those five bits clear.
const (
	exactRegexPriority       = 0b1111_00000_1
	grpcServiceRegexPriority = 0b1110_00000_1
	// In traditional_compatible, higher bits than these spill into the rest of a route's rank.
	maxRegexPriority = 0b1111_11111_1
)

// traditional_compatible gives one priority to all routes that have the same host
// and path and as many headers, and of equal routes it takes the one with the
// highest ID. Gateway API wants the earliest rule. So a match that an earlier one of
// the same object could tie with gets a low ID, and the lower the later it comes.
//
// Ties between objects are left to chance, because a route's ID must not depend on
// another object: see [partBuilder.uniqueID].

// olderRivals counts the object's earlier matches with the same priority on a host.
// It is zero if no request can meet both this match and one of those, as when they
// all ask for different values of the same headers.
func (b partBuilder) olderRivals(r *konglet.Route, host string, m *matcher) int {
	if b.profile.flavor != TraditionalCompatible || len(m.headers) == 0 || m.ties != 0 {
		return 0
	}
	tie := []string{"tie", r.Source.String(), host, string(m.path.kind), m.path.text, fmt.Sprint(m.methods, m.snis, len(m.headers))}
	older := b.count(tie...)
	if slices.ContainsFunc(m.headers, func(t headerTest) bool { return len(t.values) > 1 || t.values[0].Regex }) {
		return older
	}
	for _, t := range m.headers {
		tie = append(tie, t.name)
	}
	if alike := b.count(tie...); alike == older {
		return 0
	}
	return older
}

// A tie order says how a route fares against those of equal priority. It is the first 48
// bits of the route's ID. Zero leaves the ID a hash, which is between these two, and above
// that of a route with an older rival all but once in four billion times.
const (
	losesTies = 1
	winsTies  = 1<<48 - 1
	// exactTies is only for the traditional router. It has an Ingress's Exact path win its ties with regexes.
	exactTies = winsTies - 1
)

// tieOrder also ranks the regex priorities that are beyond traditional_compatible's range.
func (p profile) tieOrder(m *matcher, olderRivals int) uint64 {
	age := 0xffff - min(olderRivals, 0x7fff)
	switch {
	case m.ties != 0, p.flavor != TraditionalCompatible:
		return m.ties
	case m.regexPriority == ingressExactPriority && (m.path.kind == konglet.PathRegex || m.path.kind == konglet.PathPrefix):
		return winsTies&^0x1ffff | uint64(age)
	case m.regexPriority >= maxRegexPriority:
		return uint64(m.regexPriority)<<16 | uint64(age)
	case m.regexPriority < 0:
		return uint64(max(age-0x8000+int(m.regexPriority), losesTies+1))
	case olderRivals > 0:
		return uint64(age)
	}
	return 0
}

// splitForTies gives a route with a tie order one path each. traditional_compatible
// would otherwise split it, and give the parts IDs of its own.
func (p profile) splitForTies(route routeEntity, order uint64) []routeEntity {
	if order == 0 || p.flavor != TraditionalCompatible {
		return []routeEntity{route}
	}
	parts := slices.Repeat([]routeEntity{route}, len(route.Paths))
	for i := range parts {
		parts[i].Paths = route.Paths[i : i+1]
	}
	return parts
}

// setTieOrder is for a route that has its ID. The traditional router prefers the one that
// was created first. Every route states its time, or one that came in a delta would be younger
// than the rest, and lose ties that it wins on a Kong that was given the whole config.
func (p profile) setTieOrder(route *routeEntity, order uint64) {
	switch {
	case p.flavor == TraditionalCompatible && order != 0:
		route.ID = fmt.Sprintf("%08x-%04x", order>>16, order&0xffff) + route.ID[len("00000000-0000"):]
	case p.flavor != Traditional:
	case order == winsTies:
		route.CreatedAt = 1
	case order == exactTies:
		route.CreatedAt = 2
	case order == 0:
		route.CreatedAt = 3
	default:
		route.CreatedAt = math.MaxUint32
	}
}

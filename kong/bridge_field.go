package kong

import (
	"maps"
	"regexp"
	"slices"
	"strings"
)

// Kong's router reads from a request only the fields that its routes mention, and learns of
// a new one only after it has removed the old routes. Until then no test of that field
// holds, and every negation of one does. So if a guarded /admin comes to ask for a method,
// and no route has yet, then for a moment neither its old route nor its new one matches.
// A bridge teaches the router such a field with a stub that mentions it.

// A routerField is one that the router for HTTP or the one for streams knows.
type routerField struct {
	name   string
	stream bool
}

var (
	literalPattern = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)
	fieldPattern   = regexp.MustCompile(`\b(?:http|net|tls)\.[\w.]+`)
)

func (r *routeEntity) isStream() bool { return slices.ContainsFunc(r.Protocols, isStreamProtocol) }

// routerFields returns those that a route mentions, as Kong's router/transform.lua writes it.
func (r *routeEntity) routerFields() (fields []routerField) {
	add := func(name string, mentioned bool) {
		if mentioned {
			fields = append(fields, routerField{name, r.isStream()})
		}
	}
	for _, name := range fieldPattern.FindAllString(literalPattern.ReplaceAllString(r.Expression, ""), -1) {
		add(name, true)
	}
	onlyTLS := len(r.Protocols) == 1 && subset(r.Protocols, "https", "tls", passthrough)
	add("net.protocol", len(r.SNIs) > 0 || (r.Expression != "" && !onlyTLS))
	add("net.dst.port", len(r.Destinations) > 0 || slices.ContainsFunc(r.Hosts, hasPort))
	add("tls.sni", len(r.SNIs) > 0)
	add("http.host", len(r.Hosts) > 0)
	add("http.path", len(r.Paths) > 0)
	add("http.method", len(r.Methods) > 0)
	for name := range r.Headers {
		add("http.headers."+strings.ReplaceAll(strings.ToLower(name), "-", "_"), true)
	}
	return fields
}

func hasPort(host string) bool { return strings.Contains(host, ":") }

// bringingFields returns enough of some routes to mention every field that they do, and
// that none of the known ones does.
func bringingFields(routes []*outlineRoute, known []entity) []*outlineRoute {
	unknown := map[routerField]*outlineRoute{}
	for _, r := range routes {
		for _, field := range r.routerFields() {
			unknown[field] = r
		}
	}
	for i := 0; i < len(known) && len(unknown) > 0; i++ {
		old := decoded[routeEntity](known[i])
		for _, field := range old.routerFields() {
			delete(unknown, field)
		}
	}
	byID := func(a, b *outlineRoute) int { return strings.Compare(a.ID, b.ID) }
	return slices.Compact(slices.SortedFunc(maps.Values(unknown), byID))
}

// routesToTeach returns the new routes whose fields the router must know beforehand. A route
// that is late to match does harm only if it takes over from an old one. That goes for an
// open route too, since the next in rank may override a global plugin with a laxer one.
func routesToTeach(from *document, before, after *outline) []*outlineRoute {
	replaces := slices.ContainsFunc(before.sortedRoutes(), func(old *outlineRoute) bool {
		r := after.routes[old.ID]
		return !isStub(old) && (r == nil || !sameMatch(old, r) || r.Priority != old.Priority)
	})
	routes := slices.DeleteFunc(after.sortedRoutes(), func(r *outlineRoute) bool {
		old := before.routes[r.ID]
		return (old != nil && sameMatch(old, r)) || (!replaces && !strings.Contains(r.Expression, "!("))
	})
	return bringingFields(routes, from.of(routeList))
}

// teacherOf returns a stub that mentions all the fields of a route, and takes no request.
func teacherOf(r *outlineRoute) routeEntity {
	stub := r.match()
	switch {
	case stub.Expression != "" && stub.isStream():
		stub.Expression = allOf(stub.Expression, mentionPort)
	case stub.Expression != "":
		stub.Expression = allOf(predicate("http.host", "==", nowhere), stub.Expression)
	case stub.isStream():
		stub.Destinations = []destination{{Port: 1}} // It is reserved, and a route cannot say "no port".
	case slices.ContainsFunc(stub.Hosts, hasPort):
		stub.Hosts = []string{nowhere + ":1"}
	default:
		stub.Hosts = []string{nowhere}
	}
	stub.ID = entityID(routeList.String(), stubPrefix+string(toJSON(stub)))
	stub.Name = stubPrefix + stub.ID
	return stub
}

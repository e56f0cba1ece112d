package kong

import (
	"fmt"
	"slices"

	"github.com/konglet/konglet"
)

// traditional_compatible gives one priority to all routes that have the same host
// and path and as many headers, and of equal routes it takes the one with the
// highest ID. Gateway API wants the earliest rule. So a match that an earlier one of
// the same object could tie with gets a low ID, and the lower the later it comes.
//
// Ties between objects are left to chance, because a route's ID must not depend on
// another object. Kong finds a route's plugins by its ID, and while it reloads it
// may serve a route whose ID has changed without them.

// olderRivals counts the object's earlier matches with the same priority on a host.
// It is zero if no request can meet both this match and one of those, as when they
// all ask for different values of the same headers.
func (b partBuilder) olderRivals(r *konglet.Route, host string, m *matcher) int {
	if b.profile.flavor != TraditionalCompatible || len(m.headers) == 0 {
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

// splitForRivals gives a route that has older rivals one path each. Kong would
// otherwise split it, and give the parts IDs of its own.
func splitForRivals(route routeEntity, olderRivals int) []routeEntity {
	if olderRivals == 0 {
		return []routeEntity{route}
	}
	parts := slices.Repeat([]routeEntity{route}, len(route.Paths))
	for i := range parts {
		parts[i].Paths = route.Paths[i : i+1]
	}
	return parts
}

// idBelowRivals is empty for a route with no older rival. Kong derives that one's
// ID from a hash, which is higher than these all but once in four billion times.
func idBelowRivals(name string, olderRivals int) string {
	if olderRivals == 0 {
		return ""
	}
	return fmt.Sprintf("00000000-%04x", max(0xffff-olderRivals, 0)) + entityID("routes", name)[len("00000000-0000"):]
}

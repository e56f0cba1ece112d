package model

import (
	"slices"
	"strings"
)

// A Shadow is a route that gets none of the requests that were made up for it.
type Shadow struct {
	Route, By *Route
	Example   Request
}

// Shadows returns those of which another object takes every request.
func (r *Router) Shadows() (shadows []Shadow) {
	for _, e := range r.entries {
		in := e.ingredients()
		for _, path := range sorted(append(in.paths, e.pathOrRoot()...)) {
			if shadow, found := r.shadowOf(e, in, path); found {
				shadows = append(shadows, shadow)
				break
			}
		}
	}
	return shadows
}

func (e *entry) pathOrRoot() []string {
	if slices.ContainsFunc(e.condition.comparisons(), func(t *term) bool { return t.field == fieldPath }) {
		return nil
	}
	return []string{"/"}
}

// shadowOf tries one of an entry's paths, and those below it.
func (r *Router) shadowOf(e *entry, in ingredients, path string) (shadow Shadow, found bool) {
	const mostHosts = 16
	in.paths = []string{path}
	hosts := sorted(in.hosts)
	for _, host := range append(hosts[:min(len(hosts), mostHosts)], anyHost) {
		requests := in.requests(host)
		if e.route.isStream() {
			requests = slices.Values(in.streams(host))
		}
		for request := range requests {
			v := r.viewOf(request)
			if (!request.IsStream() && !strings.HasPrefix(request.Path, path)) || !e.condition.holds(v) {
				continue
			}
			met, _ := r.matches(request, v)
			winner := met[0].route
			if winner.Owner() == e.route.Owner() {
				return Shadow{}, false
			}
			if !found {
				shadow, found = Shadow{e.route, winner, request}, true
			}
		}
	}
	return shadow, found
}

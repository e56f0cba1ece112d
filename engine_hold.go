package konglet

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
)

// This file decides what is served while a guard may be missing from the newest Snapshot.

// faultHeld is the Fault of a match that is gone, and whose replacement may be waiting.
const faultHeld = "It is gone, and what replaces it may be waiting"

// holdBack returns a Snapshot that has all of newest, except what could let in a request
// that base turns away or sends elsewhere:
//
//   - An object whose routes grow keeps those that it has in base, if any.
//   - A global plugin that is gone stays.
//   - While any route waits, a match that is gone answers 500, and a listener that is gone
//     keeps its hostname. Their requests would otherwise fall to a broader route.
//
// With unseen, a route counts as waiting even if newest shows none. waiting lists the
// objects whose routes differ from newest. If nothing differs, held is newest itself.
func holdBack(base, newest *Snapshot, unseen bool) (held *Snapshot, waiting []ObjectRef) {
	s := *newest
	s.Routes, s.Plugins = nil, keepGuards(base.Plugins, newest.Plugins)
	_, oldRoutes := routesByObject(base.Routes)
	newObjects, newRoutes := routesByObject(newest.Routes)
	kept := map[ObjectRef]bool{}
	for _, ref := range newObjects {
		routes := newRoutes[ref]
		if !slices.Equal(oldRoutes[ref], routes) && reachOf(routes).exceeds(reachOf(oldRoutes[ref])) {
			routes = withNewGuards(oldRoutes[ref], routes)
			adopt(routes, oldRoutes[ref], routeIdentity)
			kept[ref], waiting = true, append(waiting, ref)
		}
		s.Routes = append(s.Routes, routes...)
	}
	if unseen || len(waiting) > 0 {
		s.Listeners = keepListeners(base.Listeners, newest.Listeners)
		for _, ref := range slices.SortedFunc(maps.Keys(oldRoutes), compareRefs) {
			if kept[ref] || slices.Equal(oldRoutes[ref], newRoutes[ref]) {
				continue
			}
			// These go last, so that an equal match of a live route wins.
			if failing := failDropped(oldRoutes[ref], reachOf(newRoutes[ref])); len(failing) > 0 {
				adopt(failing, oldRoutes[ref], routeIdentity)
				s.Routes, waiting = append(s.Routes, failing...), append(waiting, ref)
			}
		}
	}
	if len(waiting) == 0 && slices.Equal(s.Plugins, newest.Plugins) && slices.Equal(s.Listeners, newest.Listeners) {
		return newest, nil
	}
	return &s, waiting
}

// nextBase returns what to compare with after held. That is held itself, except that an
// object which has begun to fail keeps its routes from base. So it can be mended during
// the hold, as when a route comes a moment before the plugin that it now names.
func nextBase(base, held *Snapshot) *Snapshot {
	_, oldRoutes := routesByObject(base.Routes)
	objects, heldRoutes := routesByObject(held.Routes)
	next := *held
	next.Routes = nil
	for _, ref := range objects {
		routes := heldRoutes[ref]
		if !slices.Equal(oldRoutes[ref], routes) && reachOf(routes).failsMore(reachOf(oldRoutes[ref])) {
			routes = oldRoutes[ref]
		}
		next.Routes = append(next.Routes, routes...)
	}
	return &next
}

func compareRefs(a, b ObjectRef) int {
	return cmp.Or(compareKeys(a.key(), b.key()), cmp.Compare(a.Kind, b.Kind))
}

// routesByObject returns the objects in the order of their first routes.
func routesByObject(routes []*Route) (objects []ObjectRef, byObject map[ObjectRef][]*Route) {
	byObject = map[ObjectRef][]*Route{}
	for _, route := range routes {
		ref := route.Source.ObjectRef
		if byObject[ref] == nil {
			objects = append(objects, ref)
		}
		byObject[ref] = append(byObject[ref], route)
	}
	return objects, byObject
}

// A place is where requests meet a route, and an entrance is one of its matches there.
type place struct {
	Listener
	hostname  string
	isDefault bool
	// options are those that decide which requests the route gets, as JSON.
	options string
}

type entrance struct {
	place
	match string
}

func placesOf(route *Route) (places []place) {
	o := cmp.Or(route.Options, &RouteOptions{})
	options := textOf(RouteOptions{
		Protocols: o.Protocols, Methods: o.Methods, HostAliases: o.HostAliases, SNIs: o.SNIs, Headers: o.Headers, RegexPriority: o.RegexPriority,
	})
	for _, binding := range route.Bindings {
		if len(binding.Hostnames) == 0 {
			places = append(places, place{binding.Listener, "", route.Default, options})
		}
		for _, hostname := range binding.Hostnames {
			places = append(places, place{binding.Listener, hostname, route.Default, options})
		}
	}
	return places
}

// matchesOf spells out a rule's matches, without their positions. A stream's rule, which
// takes every connection, gets one that is empty.
func matchesOf(rule *Rule) []string {
	matches := make([]string, max(1, len(rule.Matches)))
	for i, match := range rule.Matches {
		match.Index = 0
		matches[i] = textOf(match)
	}
	return matches
}

// textOf makes a map key of a value that has lists in it.
func textOf[T Match | RouteOptions](value T) string {
	text, _ := json.Marshal(value) // Both types are plain data.
	return string(text)
}

// A reach says which of an object's rules takes the requests at each entrance.
type reach map[entrance]*Rule

func reachOf(routes []*Route) reach {
	r := reach{}
	for _, route := range routes {
		places := placesOf(route)
		for i := range route.Rules {
			for _, match := range matchesOf(&route.Rules[i]) {
				for _, at := range places {
					r[entrance{at, match}] = cmp.Or(r[entrance{at, match}], &route.Rules[i])
				}
			}
		}
	}
	return r
}

// exceeds reports whether r has an entrance that old lacks, or lets more through one.
func (r reach) exceeds(old reach) bool {
	for at, rule := range r {
		if before := old[at]; before == nil || letsMoreIn(rule, before) {
			return true
		}
	}
	return false
}

// failsMore reports whether r fails requests at an entrance where old failed none.
func (r reach) failsMore(old reach) bool {
	fails := func(rule *Rule) bool {
		return rule.Fault != "" || slices.ContainsFunc(rule.Backends, func(b Backend) bool { return b.Service == ServicePort{} && b.Weight > 0 })
	}
	for at, rule := range r {
		if before := old[at]; before != nil && fails(rule) && !fails(before) {
			return true
		}
	}
	return false
}

// letsMoreIn reports whether a rule leads to a backend that it did not lead to before, or
// has lost a guard on the way to one. That guard may have moved to an object that is not
// yet known.
func letsMoreIn(rule, before *Rule) bool {
	switch {
	case rule.Fault != "":
		return false
	case before.Fault != "":
		return true
	}
	takesRequests := func(b Backend) bool { return b.Service != ServicePort{} && b.Weight > 0 }
	return slices.ContainsFunc(rule.Backends, func(backend Backend) bool {
		if !takesRequests(backend) {
			return false
		}
		i := slices.IndexFunc(before.Backends, func(b Backend) bool { return takesRequests(b) && b.Service == backend.Service })
		if i < 0 {
			return true
		}
		had, has := cmp.Or(before.Backends[i].Options, &BackendOptions{}), cmp.Or(backend.Options, &BackendOptions{})
		lost := lostGuards(slices.Concat(before.Plugins, had.Plugins), slices.Concat(rule.Plugins, has.Plugins))
		return len(lost) > 0 || (had.TLS != nil && has.TLS == nil)
	})
}

// lostGuards returns the old plugins that ran, and that no running new one succeeds.
func lostGuards(old, newest []*Plugin) []*Plugin {
	return slices.DeleteFunc(slices.Clone(old), func(had *Plugin) bool {
		return had.Disabled || slices.ContainsFunc(newest, func(p *Plugin) bool {
			return !p.Disabled && (p.Name == had.Name || p.Source.ObjectRef == had.Source.ObjectRef)
		})
	})
}

// keepGuards returns the newest plugins, and the old ones that would be lost.
func keepGuards(old, newest []*Plugin) []*Plugin {
	lost := lostGuards(old, newest)
	if len(lost) == 0 {
		return newest
	}
	stay := slices.DeleteFunc(slices.Clone(newest), func(p *Plugin) bool {
		return slices.ContainsFunc(lost, func(had *Plugin) bool { return p.Source.ObjectRef == had.Source.ObjectRef })
	})
	return append(stay, lost...)
}

func keepListeners(old, newest []*Listener) []*Listener {
	present := map[Listener]bool{}
	for _, l := range newest {
		present[*l] = true
	}
	return slices.Concat(newest, slices.DeleteFunc(slices.Clone(old), func(l *Listener) bool { return present[*l] }))
}

// A backendName is a backend as a rule names it, whether that resolves or not.
type backendName struct {
	ObjectRef
	port string
}

// withNewGuards returns an object's old routes with the plugins, faults and backend
// options of its newest ones. So a guard takes effect even if it comes with a match that
// must wait.
func withNewGuards(old, newest []*Route) (routes []*Route) {
	successors := reachOf(newest)
	byIndex, backends := map[int]*Rule{}, map[backendName]Backend{}
	for _, route := range newest {
		for i, rule := range route.Rules {
			byIndex[rule.Index] = cmp.Or(byIndex[rule.Index], &route.Rules[i])
			for _, backend := range rule.Backends {
				backends[backendName{backend.Source.ObjectRef, backend.Port}] = backend
			}
		}
	}
	for _, route := range old {
		route := *route
		route.Rules = slices.Clone(route.Rules)
		places := placesOf(&route)
		for i := range route.Rules {
			rule := &route.Rules[i]
			heirs := successors.at(places, matchesOf(rule))
			if len(heirs) == 0 {
				// Its matches were most likely edited in place. Failing that, any rule
				// has the plugins that the object's annotation names.
				heirs = []*Rule{cmp.Or(byIndex[rule.Index], &newest[0].Rules[0])}
			}
			for _, heir := range heirs {
				rule.Plugins, rule.Fault = keepGuards(rule.Plugins, heir.Plugins), cmp.Or(rule.Fault, heir.Fault)
			}
			rule.Backends = slices.Clone(rule.Backends)
			for j, backend := range rule.Backends {
				if heir, named := backends[backendName{backend.Source.ObjectRef, backend.Port}]; named {
					rule.Backends[j] = withNewOptions(backend, heir)
				}
			}
		}
		routes = append(routes, &route)
	}
	return routes
}

// at returns the rules that take some matches in some places.
func (r reach) at(places []place, matches []string) (rules []*Rule) {
	for _, match := range matches {
		for _, at := range places {
			if rule := r[entrance{at, match}]; rule != nil && !slices.Contains(rules, rule) {
				rules = append(rules, rule)
			}
		}
	}
	return rules
}

func withNewOptions(old, newest Backend) Backend {
	switch {
	case newest.Service == ServicePort{}:
		old.Service, old.Options = ServicePort{}, nil // Its grant may have been withdrawn.
	case newest.Options != nil:
		had, options := cmp.Or(old.Options, &BackendOptions{}), *newest.Options
		options.Plugins, options.TLS = keepGuards(had.Plugins, options.Plugins), cmp.Or(options.TLS, had.TLS)
		old.Options = &options
	}
	return old
}

// failDropped returns routes that answer 500 at the entrances that an object has lost.
// Places that have lost the same matches share a route.
func failDropped(old []*Route, left reach) (routes []*Route) {
	for _, route := range old {
		matches := make([][]string, len(route.Rules))
		for i := range route.Rules {
			matches[i] = matchesOf(&route.Rules[i])
		}
		byLoss := map[string]*Route{}
		for _, at := range placesOf(route) {
			rules, loss := failDroppedAt(at, route.Rules, matches, left)
			if len(rules) == 0 {
				continue
			}
			if byLoss[loss] == nil {
				failing := *route
				failing.Bindings, failing.Rules = nil, rules
				byLoss[loss], routes = &failing, append(routes, &failing)
			}
			byLoss[loss].bindAt(at)
		}
	}
	return routes
}

// failDroppedAt returns the failing rules for one place, and a text that tells them from
// those of another. matches has what matchesOf says of each rule.
func failDroppedAt(at place, rules []Rule, matches [][]string, left reach) (failing []Rule, loss string) {
	var positions []byte
	for i, rule := range rules {
		failed, before := Rule{Index: rule.Index, Name: rule.Name, Fault: faultHeld}, len(positions)
		for j, match := range matches[i] {
			if left[entrance{at, match}] != nil {
				continue
			}
			positions = fmt.Appendf(positions, "%d.%d ", i, j)
			if len(rule.Matches) > 0 {
				failed.Matches = append(failed.Matches, rule.Matches[j])
			}
		}
		if len(positions) > before {
			failing = append(failing, failed)
		}
	}
	return failing, string(positions)
}

// bindAt adds a place to a route that is being built. Those of one listener come together.
func (r *Route) bindAt(at place) {
	if len(r.Bindings) == 0 || r.Bindings[len(r.Bindings)-1].Listener != at.Listener {
		r.Bindings = append(r.Bindings, Binding{Listener: at.Listener})
	}
	if last := &r.Bindings[len(r.Bindings)-1]; at.hostname != "" {
		last.Hostnames = append(last.Hostnames, at.hostname)
	}
}

package konglet

import (
	"cmp"
	"maps"
	"slices"
	"sync"
)

// This file decides what is served while a guard may be missing from the newest Snapshot.

const (
	faultGone    = "It is gone, and what replaces it may be waiting"
	faultWaiting = "It is guarded, and is waiting to be served"
)

// A guardTest reports whether a rule of a route may turn a request away or secure it.
type guardTest func(*Route, Rule) bool

// A hold is what can be served in place of the newest Snapshot.
type hold struct {
	// omitting leaves out the entrances that wait. In closing the guarded ones among them
	// answer 500, so that a broader route does not take their requests. Where that makes no
	// difference, closing is the same pointer. If nothing is held, both are the newest.
	omitting, closing *Snapshot
	// waiting lists the objects whose routes differ from the newest.
	waiting []ObjectRef
}

// holdBack keeps all of newest, except what could let in a request that base turns away
// or sends elsewhere:
//
//   - An object whose routes grow keeps those that it has in base, if any.
//   - A global plugin that is gone stays.
//   - While any route waits, a match that is gone answers 500, and a listener that is gone
//     keeps its hostname and its TLS settings. Their requests would otherwise fall to a broader route.
//
// With unseen, a route counts as waiting even if newest shows none.
func holdBack(base, newest *Snapshot, unseen bool, guards guardTest) hold {
	s := *newest
	s.Plugins = keepGuards(base.Plugins, newest.Plugins)
	changed, oldRoutes, newRoutes := changedObjects(base.Routes, newest.Routes)
	var waiting []ObjectRef
	kept, keptOrClosed := map[ObjectRef][]*Route{}, map[ObjectRef][]*Route{}
	names := sync.OnceValue(func() map[Listener]Listener { return byAddress(newest.Listeners) })
	for _, ref := range changed {
		if had := reachOf(oldRoutes[ref]); reachOf(newRoutes[ref]).exceeds(had) {
			routes := withNewGuards(oldRoutes[ref], newRoutes[ref])
			renameListeners(routes, names())
			adopt(routes, oldRoutes[ref], routeIdentity)
			kept[ref], keptOrClosed[ref] = routes, slices.Concat(routes, failOutside(newRoutes[ref], had, faultWaiting, guards))
			waiting = append(waiting, ref)
		}
	}
	s.Routes = replaceRoutes(newest.Routes, kept)
	withClosed := replaceRoutes(newest.Routes, keptOrClosed)
	if unseen || len(waiting) > 0 {
		s.Listeners, s.Gateways = keepListeners(base.Listeners, newest.Listeners), keepGateways(base.Gateways, newest.Gateways)
		for _, ref := range slices.SortedFunc(maps.Keys(oldRoutes), compareRefs) {
			if _, isKept := kept[ref]; isKept {
				continue
			}
			// These go last, so that an equal match of a live route wins.
			failing := failOutside(oldRoutes[ref], reachOf(newRoutes[ref]), faultGone, func(*Route, Rule) bool { return true })
			if len(failing) > 0 {
				renameListeners(failing, names())
				adopt(failing, oldRoutes[ref], routeIdentity)
				s.Routes, withClosed, waiting = append(s.Routes, failing...), append(withClosed, failing...), append(waiting, ref)
			}
		}
	}
	if len(waiting) == 0 && slices.Equal(s.Plugins, newest.Plugins) && slices.Equal(s.Listeners, newest.Listeners) {
		return hold{newest, newest, nil}
	}
	if len(withClosed) == len(s.Routes) {
		return hold{&s, &s, waiting}
	}
	closing := s
	closing.Routes = withClosed
	return hold{&s, &closing, waiting}
}

// nextBase returns what to compare with after held. That is held itself, except that an
// object which has begun to fail keeps its routes from base. So it can be mended during
// the hold, as when a route comes a moment before the plugin that it now names.
func nextBase(base, held *Snapshot) *Snapshot {
	changed, oldRoutes, heldRoutes := changedObjects(base.Routes, held.Routes)
	mendable := map[ObjectRef][]*Route{}
	for _, ref := range changed {
		if reachOf(heldRoutes[ref]).failsMore(reachOf(oldRoutes[ref])) {
			mendable[ref] = oldRoutes[ref]
		}
	}
	next := *held
	next.Routes = replaceRoutes(held.Routes, mendable)
	return &next
}

// exceeds reports whether r has an entrance that old lacks, or lets more through one.
func (r reach) exceeds(old reach) bool {
	return r.anyEntrance(old, func(rule, before *Rule) bool { return before == nil || letsMoreIn(rule, before) })
}

// failsMore reports whether r fails requests at an entrance where old failed none.
func (r reach) failsMore(old reach) bool {
	fails := func(rule *Rule) bool {
		return rule.Fault != "" || slices.ContainsFunc(rule.Backends, func(b Backend) bool { return b.Service == ServicePort{} && b.Weight > 0 })
	}
	return r.anyEntrance(old, func(rule, before *Rule) bool { return before != nil && fails(rule) && !fails(before) })
}

// letsMoreIn reports whether a rule leads to a backend that it did not lead to before, or
// has lost a guard on the way to one. That guard may have moved to an object that is not
// yet known.
func letsMoreIn(rule, before *Rule) bool {
	switch {
	case rule.Fault != "":
		return false
	case before.Fault != "", before.ExternalAuth != nil && rule.ExternalAuth == nil:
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
		hadOwn, hasOwn := cmp.Or(before.Backends[i].Filters, &BackendFilters{}), cmp.Or(backend.Filters, &BackendFilters{})
		lost := lostGuards(slices.Concat(before.Plugins, had.Plugins, hadOwn.Plugins), slices.Concat(rule.Plugins, has.Plugins, hasOwn.Plugins))
		return len(lost) > 0 || (had.TLS != nil && has.TLS == nil) || (hadOwn.ExternalAuth != nil && hasOwn.ExternalAuth == nil)
	})
}

// lostGuards returns the old plugins that ran, and that no running new one succeeds.
func lostGuards(old, newest []*Plugin) []*Plugin {
	return slices.DeleteFunc(slices.Clone(old), func(had *Plugin) bool {
		return had.Disabled || slices.ContainsFunc(newest, func(p *Plugin) bool {
			return !p.Disabled && (p.Name == had.Name || (p.Source.ObjectRef == had.Source.ObjectRef && isAlone(had, old) && isAlone(p, newest)))
		})
	})
}

// isAlone is false of a plugin whose object gives others too, as a host's policy may.
func isAlone(plugin *Plugin, among []*Plugin) bool {
	return !slices.ContainsFunc(among, func(p *Plugin) bool { return p.Source.ObjectRef == plugin.Source.ObjectRef && p.Name != plugin.Name })
}

// keepGuards returns the newest plugins, and the old ones that would be lost.
func keepGuards(old, newest []*Plugin) []*Plugin {
	lost := lostGuards(old, newest)
	if len(lost) == 0 {
		return newest
	}
	stay := slices.DeleteFunc(slices.Clone(newest), func(p *Plugin) bool {
		return p.Disabled && slices.ContainsFunc(lost, func(had *Plugin) bool { return p.Source.ObjectRef == had.Source.ObjectRef })
	})
	return append(stay, lost...)
}

func byAddress(listeners []*Listener) map[Listener]Listener {
	found := map[Listener]Listener{}
	for _, l := range slices.Backward(listeners) {
		found[l.address()] = *l
	}
	return found
}

// renameListeners binds copies of old routes to their listeners as those are now called.
func renameListeners(routes []*Route, newest map[Listener]Listener) {
	for _, route := range routes {
		route.Bindings = slices.Clone(route.Bindings)
		for i, binding := range route.Bindings {
			route.Bindings[i].Listener = cmp.Or(newest[binding.address()], binding.Listener)
		}
	}
}

func keepListeners(old, newest []*Listener) []*Listener {
	old = without(old, newest)
	if len(old) == 0 {
		return newest
	}
	present := map[Listener]bool{}
	for _, l := range newest {
		present[l.address()] = true
	}
	return slices.Concat(newest, slices.DeleteFunc(old, func(l *Listener) bool { return present[l.address()] }))
}

// keepGateways is keepListeners for their settings, among which is the check of clients'
// certificates. A route that is held may still be bound to a listener that is gone.
func keepGateways(old, newest []*Gateway) []*Gateway {
	old = without(old, newest)
	if len(old) == 0 {
		return newest
	}
	present, places := map[Listener]bool{}, map[ObjectRef]int{}
	for i, g := range newest {
		places[g.Source.ObjectRef] = i
		for _, l := range g.Listeners {
			present[l.address()] = true
		}
	}
	kept := slices.Clone(newest)
	for _, g := range old {
		gone := slices.DeleteFunc(slices.Clone(g.Listeners), func(l GatewayListener) bool { return present[l.address()] })
		switch i, stays := places[g.Source.ObjectRef]; {
		case len(gone) == 0:
		case stays:
			kept[i] = new(*kept[i])
			kept[i].Listeners = slices.Concat(kept[i].Listeners, gone)
		default:
			kept = append(kept, g)
		}
	}
	return kept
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
	for n, places := range placesOf(old) {
		route, tables := *old[n], successors.tablesAt(places)
		route.Rules = slices.Clone(route.Rules)
		for i := range route.Rules {
			rule := &route.Rules[i]
			heirs := rulesTaking(tables, matchesOf(rule))
			if len(heirs) == 0 {
				// Its matches were most likely edited in place. Failing that, any rule
				// has the plugins that the object's annotation names.
				heirs = []*Rule{cmp.Or(byIndex[rule.Index], &newest[0].Rules[0])}
			}
			rule.Backends = slices.Clone(rule.Backends)
			for _, heir := range heirs {
				rule.Plugins, rule.Fault = keepGuards(rule.Plugins, heir.Plugins), cmp.Or(rule.Fault, heir.Fault)
				rule.ExternalAuth = cmp.Or(heir.ExternalAuth, rule.ExternalAuth)
				for j := range rule.Backends {
					rule.Backends[j].takeGuardingFilters(heir.Backends)
				}
			}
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

// takeGuardingFilters adds the guards that a newer rule puts on the same backend.
func (b *Backend) takeGuardingFilters(newer []Backend) {
	for _, heir := range newer {
		if heir.Filters != nil && heir.Source.ObjectRef == b.Source.ObjectRef && heir.Port == b.Port {
			filters := *cmp.Or(b.Filters, &BackendFilters{})
			filters.Plugins, filters.ExternalAuth = keepGuards(filters.Plugins, heir.Filters.Plugins), cmp.Or(heir.Filters.ExternalAuth, filters.ExternalAuth)
			b.Filters = &filters
		}
	}
}

func rulesTaking(tables []*matchTable, matches []string) (rules []*Rule) {
	for _, match := range matches {
		for _, table := range tables {
			if rule := table.rule(match); rule != nil && !slices.Contains(rules, rule) {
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

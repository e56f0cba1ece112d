package konglet

import (
	"cmp"
	"slices"
	"strconv"
)

// This file runs the host's last functions over the Snapshot, and decides what is served
// while one of them fails.

// An amendment is one of those functions.
type amendment struct {
	inputs []*hostInput
	// edit may change anything in its argument.
	edit func(*Snapshot) error
}

// An amender makes what is served of what the rules have assembled. Neither has the
// cluster's Endpoints until withEndpoints adds them, so those never wait for a function.
type amender struct {
	amendments []amendment
	// check refuses an amended Snapshot that no data plane should be given. It need not look
	// into the items for which isNew is false.
	check  func(s *Snapshot, isNew func(item any) bool) error
	guards guardTest

	// seen and versions are what the functions were last given.
	seen     *Snapshot
	versions []int
	// before and after are the argument and the result of the last run that succeeded.
	before, after *Snapshot
	// current is after or, while there is an err, its stand-in. It is nil until a run succeeds.
	current *Snapshot
	err     error
	// waiting lists the objects whose newest routes the stand-in lacks.
	waiting []ObjectRef
	// retired are Endpoints that the functions no longer give, and a held route may still need.
	retired []*Endpoints
}

// newAmender returns nil if the host has no such function.
func newAmender(kinds *kindSet, guards guardTest) *amender {
	if len(kinds.amendments) == 0 {
		return nil
	}
	return &amender{amendments: kinds.amendments, check: kinds.checkAmended, guards: guards}
}

// update runs the functions if the resolver's Snapshot or an input has changed, and reports
// whether there is something new to serve or to say.
func (a *amender) update(r *resolver) (changed bool) {
	assembled := r.snapshot()
	assembled.Endpoints = nil
	var versions []int
	for _, m := range a.amendments {
		for _, in := range m.inputs {
			versions = append(versions, in.version)
		}
	}
	if sameItems(assembled, a.seen) && slices.Equal(versions, a.versions) {
		return false
	}
	a.seen, a.versions = assembled, versions

	was, failed := a.current, a.err != nil
	amended, err := a.run(r, assembled)
	a.err, a.waiting = err, nil
	switch {
	case err == nil:
		if a.after != nil {
			a.retired = distinctEndpoints(slices.Concat(a.after.Endpoints, a.retired))
		}
		a.before, a.after, a.current = assembled, amended, amended
	case a.after != nil:
		a.current, a.waiting = a.standIn(assembled)
		a.current.adopt(was)
	}
	return failed || err != nil || !sameItems(a.current, was)
}

// run gives the functions a copy, and keeps none of what they may still hold. An item that
// equals the resolver's, or else one of their last result, is replaced with that.
func (a *amender) run(r *resolver, assembled *Snapshot) (*Snapshot, error) {
	draft := deepCopy(assembled, nil)
	for _, m := range a.amendments {
		if err := runHostFunc(r.log, "the function over the Snapshot", m.inputs, func() error { return m.edit(draft) }); err != nil {
			return nil, err
		}
	}
	if err := checkNoNilItems(draft); err != nil {
		return nil, err
	}
	amended := draft.withOwnLists()
	for i, route := range amended.Routes {
		amended.Routes[i] = withNamedBackends(route)
	}
	if a.after != nil {
		amended.adopt(a.after)
	}
	amended.adopt(assembled)
	known := itemsOf(assembled, a.after)
	amended = deepCopy(amended, known)
	return amended, a.check(amended, func(item any) bool { return !known[item] })
}

// withNamedBackends fills in the Source and Port of backends that have only a Service, since
// a data plane makes its names of those. It does not change the host's route.
func withNamedBackends(route *Route) *Route {
	unnamed := func(b Backend) bool { return b.Service != ServicePort{} && (b.Source.Name == "" || b.Port == "") }
	if !slices.ContainsFunc(route.Rules, func(rule Rule) bool { return slices.ContainsFunc(rule.Backends, unnamed) }) {
		return route
	}
	route = deepCopy(&Snapshot{Routes: []*Route{route}}, nil).Routes[0]
	for _, rule := range route.Rules {
		for i := range rule.Backends {
			if b := &rule.Backends[i]; unnamed(*b) {
				b.Source.ObjectRef = cmp.Or(b.Source.ObjectRef, ObjectRef{"Service", b.Service.Namespace, b.Service.Name})
				b.Port = cmp.Or(b.Port, strconv.Itoa(int(b.Service.Port)))
			}
		}
	}
	return route
}

// standIn returns the last result, less whatever the objects have since withdrawn. The
// functions might have guarded anything, so nothing new is let in without them:
//
//   - A route that has changed keeps its old matches, and takes its new guards. See withEdit.
//   - A route that is gone answers 500, and so does a new match that is guarded.
//   - A consumer that has changed or gone is left out.
//   - New global plugins and listeners are taken as they are, and so are the settings of a
//     Gateway that the functions left alone.
func (a *amender) standIn(assembled *Snapshot) (s *Snapshot, waiting []ObjectRef) {
	s = a.after.withOwnLists()
	_, had := routesByObject(a.before.Routes)
	objects, has := routesByObject(assembled.Routes)
	servedObjects, served := routesByObject(a.after.Routes)
	s.Routes = nil
	for _, ref := range servedObjects {
		switch {
		case sameButForLabels(had[ref], has[ref]):
			s.Routes = append(s.Routes, served[ref]...)
		case has[ref] == nil:
			s.Routes = append(s.Routes, failOutside(served[ref], nil, faultGone, func(*Route, Rule) bool { return true })...)
		default:
			s.Routes = append(s.Routes, withEdit(had[ref], served[ref], has[ref])...)
		}
	}
	for _, ref := range objects {
		if !sameButForLabels(had[ref], has[ref]) {
			s.Routes, waiting = append(s.Routes, failOutside(has[ref], reachOf(served[ref]), faultWaiting, a.guards)...), append(waiting, ref)
		}
	}

	consumers, changed := map[ObjectRef]*Consumer{}, map[ObjectRef]bool{}
	for _, c := range assembled.Consumers {
		consumers[c.Source.ObjectRef] = c
	}
	for _, c := range a.before.Consumers {
		changed[c.Source.ObjectRef] = !sameButForLabels(c, consumers[c.Source.ObjectRef])
	}
	s.Consumers = slices.DeleteFunc(s.Consumers, func(c *Consumer) bool {
		if changed[c.Source.ObjectRef] {
			s.WithheldPlugins = append(s.WithheldPlugins, c.Plugins...)
		}
		return changed[c.Source.ObjectRef]
	})
	for _, c := range assembled.Consumers {
		if edited, existed := changed[c.Source.ObjectRef]; edited || !existed {
			waiting = append(waiting, c.Source.ObjectRef)
		}
	}

	s.Plugins = keepGuards(s.Plugins, slices.DeleteFunc(without(assembled.Plugins, a.before.Plugins), isAmong(changedPlugins(a.before.Plugins, a.after.Plugins))))
	s.Listeners = keepListeners(s.Listeners, assembled.Listeners)
	s.Gateways = keepGateways(s.Gateways, a.withAmendedGateways(assembled.Gateways))
	return s, waiting
}

// withEdit returns what to serve of an object whose routes the functions made served of had,
// and that has since been edited. Its author must not undo their work meanwhile. So the
// plugins that they touched stay as they left them, and if they changed anything else, it is closed.
func withEdit(had, served, has []*Route) []*Route {
	all := func(*Plugin) bool { return true }
	if !sameButForLabels(withoutPlugins(had, all), withoutPlugins(served, all)) {
		return failOutside(served, nil, faultWaiting, func(*Route, Rule) bool { return true })
	}
	var touched []string
	for i, route := range had {
		for j, rule := range route.Rules {
			touched = append(touched, changedPlugins(rule.Plugins, served[i].Rules[j].Plugins)...)
		}
	}
	slices.Sort(touched)
	return withNewGuards(served, withoutPlugins(has, isAmong(slices.Compact(touched))))
}

// changedPlugins returns the names of the plugins that are not the same in two lists.
func changedPlugins(before, after []*Plugin) (names []string) {
	for _, lists := range [][2][]*Plugin{{before, after}, {after, before}} {
		for _, plugin := range lists[0] {
			if !slices.ContainsFunc(lists[1], func(p *Plugin) bool { return p.Name == plugin.Name && sameButForLabels(p, plugin) }) {
				names = append(names, plugin.Name)
			}
		}
	}
	return names
}

func isAmong(names []string) func(*Plugin) bool {
	return func(p *Plugin) bool { return slices.Contains(names, p.Name) }
}

// withoutPlugins returns copies of routes whose rules lack some plugins.
func withoutPlugins(routes []*Route, drops func(*Plugin) bool) (copies []*Route) {
	for _, route := range routes {
		route = new(*route)
		route.Rules = slices.Clone(route.Rules)
		for i := range route.Rules {
			route.Rules[i].Plugins = slices.DeleteFunc(slices.Clone(route.Rules[i].Plugins), drops)
		}
		copies = append(copies, route)
	}
	return copies
}

// withAmendedGateways puts in place of some Gateways what the functions last made of them,
// where that was not what they were given.
func (a *amender) withAmendedGateways(gateways []*Gateway) []*Gateway {
	gateways = slices.Clone(gateways)
	for _, amended := range without(a.after.Gateways, a.before.Gateways) {
		if i := slices.IndexFunc(gateways, func(g *Gateway) bool { return g.Source.ObjectRef == amended.Source.ObjectRef }); i >= 0 {
			gateways[i] = amended
		}
	}
	return gateways
}

// broken has a line if a function fails, in the form of those about global plugins.
func (a *amender) broken() []string {
	if a == nil || a.err == nil {
		return nil
	}
	return []string{cutText("the Snapshot cannot be amended: "+a.err.Error(), maxBrokenBytes)}
}

const maxBrokenBytes = 1000

// endpoints returns those to serve: the functions' own, the cluster's, and the retired ones
// that some of these Snapshots still lead to. It forgets the other retired ones.
func (a *amender) endpoints(cluster []*Endpoints, inUse ...*Snapshot) []*Endpoints {
	if a == nil {
		return cluster
	}
	if len(a.retired) > 0 {
		used := map[ServicePort]bool{}
		for _, s := range inUse {
			for _, port := range servicePortsOf(cmp.Or(s, &Snapshot{}).Routes) {
				used[port] = true
			}
		}
		for _, port := range servicePortsOf(a.current.Routes) {
			delete(used, port) // The newest result has the last word on its own routes.
		}
		a.retired = slices.DeleteFunc(a.retired, func(e *Endpoints) bool { return !used[e.Service] })
	}
	if len(a.current.Endpoints)+len(a.retired) == 0 {
		return cluster
	}
	return distinctEndpoints(slices.Concat(a.current.Endpoints, cluster, a.retired))
}

// distinctEndpoints keeps the first item for each port. It changes its argument.
func distinctEndpoints(endpoints []*Endpoints) []*Endpoints {
	seen := make(map[ServicePort]bool, len(endpoints))
	return slices.DeleteFunc(endpoints, func(e *Endpoints) bool {
		repeated := seen[e.Service]
		seen[e.Service] = true
		return repeated
	})
}

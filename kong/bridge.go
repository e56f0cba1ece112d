package kong

import (
	"maps"
	"reflect"
	"slices"

	"k8s.io/utils/ptr"
)

// Kong does not switch from one config to the next in one step. It stores the new one,
// whose credentials count at once. Then each worker adds and changes the routes of its
// live router, one by one and in no useful order, and next removes the old ones. Only
// after that does it swap its plugins. (The traditional router is swapped with the
// plugins.) Meanwhile it serves requests, and so could let one in that both configs
// turn away.
//
// Where that can happen, a bridge is pushed first. It is the old config with changes
// that are harmless in any order, and from which the new config is harmless in any
// order too:
//
//   - It has the new config's plugins. Those of a new route or service hang on a stub,
//     which has that one's ID and matches no request.
//   - It has a shield for a guarded match whose requests could reach another route for a
//     moment. That is a route with the same match and no service, so it answers 503. It
//     loses a tie, and is removed only after all other routes are up to date.
//   - It closes an old route that is on its way out, or to another backend, and that
//     could get requests which its present guards were not written for.
//   - It teaches the router new fields, as bridge_field.go explains, and it lacks the
//     credentials that bridge_credential.go finds to be revoked.
//
// If new credentials could meet old routes, the new config is also pushed once without them.

// A bridge is a config to push on the way to another.
type bridge struct {
	*document
	// origins has, by their JSON, the entities that stand for one of the new config.
	origins map[string]entity
}

// A bridgePlan is what a bridge changes in the old config.
type bridgePlan struct {
	before, after *outline
	// fresh has the new config's plugins that the old one lacks, or has with another effect.
	// dropped has those that only the old config has, and that may override one of the new.
	fresh, dropped map[pluginScope]pluginsByKey
	// shields have the matches to shield, and closed the old routes that lose their service.
	shields, closed []*outlineRoute
	// taught are the new routes whose fields the router must know before it gets them.
	taught []*outlineRoute
	// remarked is as [remarkedHosts] gives it.
	remarked map[string][]string
	// revoked are the credentials to leave out.
	revoked []entity
	// routesChange says that some request may be answered by another route or backend, and
	// reroutes that it may get through by one.
	routesChange, reroutes bool
}

// bridgesBetween returns what to push, in order, before a Kong that holds from is given to.
func bridgesBetween(from, to *document, flavor RouterFlavor) (bridges []*bridge) {
	credentials := changeOfCredentials(from, to)
	before, after := outlines(from, to)
	if before == nil {
		if credentials.mixes {
			bridges = append(bridges, without(from, credentials.revoked))
		}
		return bridges
	}
	plan := &bridgePlan{
		before: before, after: after, fresh: freshPlugins(before, after), dropped: droppedPlugins(before, after),
		closed: losingTheirCertificate(before, to), remarked: remarkedHosts(before.marks, after.marks), revoked: credentials.revoked,
	}
	needed := plan.closed != nil || credentials.mixes
	plan.guardMatches()

	pluginsChange, grants := len(plan.fresh)+len(plan.dropped) > 0, len(credentials.granted) > 0
	// Only a plugin reads a credential.
	withholds := grants && plan.routesChange && len(from.of(pluginList)) > 0
	needed = needed || (withholds && credentials.suspends) || (!withholds && grants && pluginsChange)
	if flavor != Traditional {
		plan.taught = routesToTeach(from, before, after)
		cachedTooLong := len(plan.revoked) > 0 && plan.reroutes && len(to.of(pluginList)) > 0
		needed = needed || cachedTooLong || (pluginsChange && plan.reroutes) || len(plan.shields)+len(plan.closed)+len(plan.taught) > 0
	}
	if needed {
		bridges = append(bridges, plan.build(from, flavor))
	}
	if withholds {
		bridges = append(bridges, without(to, credentials.granted))
	}
	return bridges
}

func freshPlugins(before, after *outline) map[pluginScope]pluginsByKey {
	fresh := map[pluginScope]pluginsByKey{}
	for at, plugins := range after.plugins {
		// A route with no service lets nothing through, whatever its plugins.
		if r := after.routes[at.route]; r != nil && r.service == nil {
			continue
		}
		changed := pluginsByKey{}
		for key, p := range plugins {
			switch old := before.plugins[at][key]; {
			case old == nil || old.effect != p.effect:
				changed[key] = p
			case p.marks != "" && p.marks != old.marks:
				remarking := *p
				remarking.onlyMarks = true
				changed[key] = &remarking
			}
		}
		if len(changed) > 0 {
			fresh[at] = changed
		}
	}
	return fresh
}

// droppedPlugins follows Kong's rule: of the plugins of one name it runs only the most
// specific, which is a consumer's, a route's, a service's or a global one, in that order.
func droppedPlugins(before, after *outline) map[pluginScope]pluginsByKey {
	dropped := map[pluginScope]pluginsByKey{}
	for at, plugins := range before.plugins {
		scopes := []pluginScope{at, {}}
		if r := after.routes[at.route]; r != nil && r.service != nil {
			scopes = r.scopes()
		} else if at != (pluginScope{}) && after.services[at.service] == nil {
			// The bridge still serves a route or a service that is being deleted, so it keeps
			// their plugins. Without its key-auth, such a route would be open until the next push.
			continue
		}
		wanted := pluginNames(after.plugins, scopes)
		plugins = maps.Clone(plugins)
		maps.DeleteFunc(plugins, func(key pluginKey, _ *outlinePlugin) bool {
			return after.plugins[at][key] != nil || (!wanted[key.name] && key == pluginKey{name: key.name})
		})
		if len(plugins) > 0 {
			dropped[at] = plugins
		}
	}
	return dropped
}

// losingTheirCertificate returns the old routes whose client certificate the new config
// lacks. Kong reads that from its store, and if it cannot, it does not verify the backend.
func losingTheirCertificate(before *outline, to *document) (routes []*outlineRoute) {
	for _, old := range before.sortedRoutes() {
		s := old.service
		if s == nil || s.ClientCertificate == "" || !ptr.Deref(s.TLSVerify, false) {
			continue
		}
		if !slices.ContainsFunc(to.of(certificateList), func(e entity) bool { return e.id() == s.ClientCertificate }) {
			routes = append(routes, old)
		}
	}
	return routes
}

// relaxes reports whether the bridge changes or overrides one of the old config's plugins in
// some scopes. A plugin of a new name can only turn more requests away.
func (p *bridgePlan) relaxes(scopes []pluginScope) bool {
	had := pluginNames(p.before.plugins, scopes)
	for name := range pluginNames(p.fresh, scopes) {
		if had[name] {
			return true
		}
	}
	return len(pluginNames(p.dropped, scopes)) > 0
}

// A routeSet has some routes' guards by host, to find those that may meet one request.
type routeSet map[uint32]map[uint64]bool

func (s routeSet) add(r *outlineRoute, guards uint64) {
	if s[r.entity.host] == nil {
		s[r.entity.host] = map[uint64]bool{}
	}
	s[r.entity.host][guards] = true
}

// rivals reports whether the set has a route with other guards that may share a request with r.
func (s routeSet) rivals(r *outlineRoute, guards uint64) bool {
	differs := func(all map[uint64]bool) bool { return len(all) > 1 || (len(all) == 1 && !all[guards]) }
	if r.entity.host != 0 {
		return differs(s[r.entity.host]) || differs(s[0])
	}
	for _, all := range s {
		if differs(all) {
			return true
		}
	}
	return false
}

// guardMatches finds the requests that could reach a route which neither config has
// for them. That takes two routes that change, of which the guarded one has yet to
// come or has gone already. The exception is a guarded route whose match changes: the
// router ignores a field that is new to it until all routes are up to date.
func (p *bridgePlan) guardMatches() {
	arriving, leaving := p.relaxedRoutes(), routeSet{}
	var added []*outlineRoute
	for _, r := range p.after.sortedRoutes() {
		old, guards := p.before.routes[r.ID], p.after.guards(r)
		switch {
		case old == nil || isStub(old):
			added = append(added, r)
		case !sameMatch(old, r):
			if oldGuards := p.before.guards(old); oldGuards != 0 || guards != 0 {
				p.shields = append(p.shields, old, r)
				leaving.add(old, oldGuards)
			}
		case old.Priority != r.Priority:
			added = append(added, old, r)
			if oldGuards := p.before.guards(old); oldGuards != 0 && r.Priority < old.Priority {
				leaving.add(old, oldGuards)
			}
		case old.destination() == r.destination():
			continue
		}
		p.routesChange = true
		if r.service != nil {
			p.reroutes = true
			arriving.add(r, guards)
		}
	}
	for _, r := range added {
		if guards := p.after.guards(p.after.routes[r.ID]); guards != 0 && arriving.rivals(r, guards) {
			p.shields = append(p.shields, r)
		}
	}
	p.closeOldRoutes(leaving)
	// An earlier bridge may have put some of them in place.
	p.shields = slices.DeleteFunc(p.shields, func(r *outlineRoute) bool { return p.before.routes[shieldsOf(r)[0].ID] != nil })
}

// relaxedRoutes has the old routes that the bridge itself may open to more requests.
// Those that a new route is to take from them must be shielded by then.
func (p *bridgePlan) relaxedRoutes() routeSet {
	const unlikeAnyGuards = 1
	relaxed := routeSet{}
	for _, old := range p.before.routes {
		if old.service != nil && p.relaxes(old.scopes()) {
			relaxed.add(old, unlikeAnyGuards)
		}
	}
	// A service's plugins and the global ones also run on routes that the outline lacks,
	// and new marks can send requests to those.
	for _, id := range append(slices.Collect(maps.Keys(p.before.services)), "") {
		if len(p.remarked) > 0 || p.relaxes([]pluginScope{{service: id}, {}}) {
			relaxed.add(&outlineRoute{}, unlikeAnyGuards)
		}
	}
	return relaxed
}

// closeOldRoutes closes two kinds of old route. One is an open / that is deleted together with
// a guarded /admin: Kong may remove /admin first, and / would then get its requests. The other
// would meet the new config's plugins with the old one's match or backend. leaving has the
// guarded matches that change or lose rank although their routes stay.
func (p *bridgePlan) closeOldRoutes(leaving routeSet) {
	routes, heirs := slices.DeleteFunc(p.before.sortedRoutes(), isStub), heirsIn(p.after)
	for _, old := range routes {
		if guards := p.before.guards(old); p.after.routes[old.ID] == nil && guards != 0 && !heirs.cover(old) {
			leaving.add(old, guards)
		}
	}
	for _, old := range routes {
		r := p.after.routes[old.ID]
		p.routesChange, p.reroutes = p.routesChange || r == nil, p.reroutes || r == nil
		stays := r != nil && r.destination() == old.destination() && sameMatch(old, r) && r.Priority == old.Priority
		if old.service == nil || stays {
			continue
		}
		outlasts := r == nil && leaving.rivals(old, p.before.guards(old))
		if outlasts || p.relaxes(old.scopes()) {
			p.closed = append(p.closed, old)
		} else if part := remarkedPart(old, p.remarked); part != nil {
			p.shields = append(p.shields, part)
		}
	}
}

// sameMatch leaves the priority and the hint aside.
func sameMatch(a, b *outlineRoute) bool {
	x, y := a.match(), b.match()
	x.Priority = y.Priority
	if x.Expression != y.Expression {
		x.Expression, y.Expression = withoutHint(x.Expression), withoutHint(y.Expression)
	}
	return reflect.DeepEqual(x, y)
}

// pluginNames passes over the plugins that only mark requests.
func pluginNames(plugins map[pluginScope]pluginsByKey, scopes []pluginScope) names {
	found := names{}
	for _, at := range scopes {
		for key, p := range plugins[at] {
			if !p.onlyMarks {
				found[key.name] = true
			}
		}
	}
	return found
}

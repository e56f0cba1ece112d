package kong

import "slices"

// bridgeFromUnknown is for a Kong whose config cannot be built on, as when this process did
// not push it. ids has those of its routes, plugins and credentials, or is nil if it is empty.
// No old route can be kept, so the bridge is the new config, less what could come too early.
// It returns nil if nothing could.
func bridgeFromUnknown(ids names, to *document, flavor RouterFlavor) *bridge {
	b := newBridgeBuilder()
	if ids != nil {
		b.omit(earlyCredentials(ids, to))
	}
	// The traditional router is swapped together with the plugins.
	if flavor != Traditional {
		for _, r := range earlyRoutes(ids, to) {
			b.close(r)
		}
	}
	if len(b.omitted) == 0 {
		return nil
	}
	return b.onto(to)
}

// listsToAsk returns those whose IDs bridgeFromUnknown needs.
func listsToAsk(to *document) []list {
	lists := []list{routeList, pluginList}
	for l := keyAuthList; l < listCount; l++ {
		if len(to.of(l)) > 0 {
			lists = append(lists, l)
		}
	}
	return lists
}

// earlyCredentials returns those that Kong lacks, and the keys of consumers whose plugins it lacks.
func earlyCredentials(ids names, to *document) []entity {
	lacks := func(e entity) bool { return e.list >= keyAuthList && !ids[e.text("id")] }
	known := &document{entities: slices.DeleteFunc(slices.Clone(to.entities), lacks)}
	unguarded, groups := names{}, names{}
	plugins := slices.DeleteFunc(slices.Clone(to.of(pluginList)), func(e entity) bool { return ids[e.text("id")] })
	groups.add("consumer_group", plugins)
	unguarded.add("consumer", plugins, groups.of("consumer_group", to.of(memberList)))
	return append(changeOfCredentials(known, to).granted, unguarded.of("consumer", keysOf(to))...)
}

// earlyRoutes returns those whose plugins Kong lacks, and those that could get the requests
// of a guarded route that has yet to match.
func earlyRoutes(ids names, to *document) []*outlineRoute {
	if ids == nil && len(to.of(pluginList)) == 0 {
		return nil // Reading every route to find that out would set the process's peak of memory.
	}
	_, after := outlines(&document{}, to)
	if after == nil {
		return nil
	}
	lacks := map[pluginScope]bool{}
	for at, plugins := range after.plugins {
		for _, plugin := range plugins {
			lacks[at] = lacks[at] || !ids[plugin.ID]
		}
	}
	arriving, late := arrivingGuards(ids, to, after)
	return slices.DeleteFunc(after.sortedRoutes(), func(r *outlineRoute) bool {
		// A route that Kong has is no worse off for a moment more without a new global plugin.
		unguarded := slices.ContainsFunc(r.scopes(), func(at pluginScope) bool { return lacks[at] && (at != pluginScope{} || !ids[r.ID]) })
		// An empty router knows no field, and so matches nothing until it has all its routes.
		early := ids != nil && !ids[r.ID] && arriving.rivals(r, after.guards(r))
		return r.service == nil || (!unguarded && !early && !late.rivals(r, after.guards(r)))
	})
}

// arrivingGuards returns the guarded routes that Kong lacks. The late ones may take over from
// a route that Kong removes before it has learnt one of their fields.
func arrivingGuards(ids names, to *document, after *outline) (arriving, late routeSet) {
	kept := names{}
	kept.add("id", ids.of("id", to.entities))
	known := map[routerField]bool{}
	for _, r := range after.routes {
		if ids[r.ID] {
			for _, field := range r.routerFields() {
				known[field] = true
			}
		}
	}
	arriving, late = routeSet{}, routeSet{}
	for _, r := range after.routes {
		guards := after.guards(r)
		if ids[r.ID] || guards == 0 {
			continue
		}
		arriving.add(r, guards)
		if len(kept) < len(ids) && slices.ContainsFunc(r.routerFields(), func(field routerField) bool { return !known[field] }) {
			late.add(r, guards)
		}
	}
	return arriving, late
}

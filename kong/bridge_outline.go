package kong

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
)

// This file reads back the part of a document in which it differs from another. It goes
// by the entities' JSON, because a stored config has nothing else.

// differing returns the entities of a list that only a has, and those that only b has.
func differing(a, b *document, l list) (onlyA, onlyB []entity) {
	x, y := a.of(l), b.of(l)
	// Most changes are in one place, so this leaves little to hash.
	n := leadingEqual(x, y)
	x, y = x[n:], y[n:]
	for len(x) > 0 && len(y) > 0 && bytes.Equal(x[len(x)-1].json, y[len(y)-1].json) {
		x, y = x[:len(x)-1], y[:len(y)-1]
	}
	// Of the rest, those that did not change share their bytes, unless they were built again.
	x, y = exceptBy(x, y, func(e entity) *byte { return &e.json[0] })
	return exceptBy(x, y, func(e entity) string { return string(e.json) })
}

// exceptBy returns the entities of x whose key none of y has, and the reverse.
func exceptBy[K comparable](x, y []entity, key func(entity) K) (onlyX, onlyY []entity) {
	without := func(these, those []entity) (rest []entity) {
		keys := make(map[K]bool, len(those))
		for _, e := range those {
			keys[key(e)] = true
		}
		for _, e := range these {
			if !keys[key(e)] {
				rest = append(rest, e)
			}
		}
		return rest
	}
	return without(x, y), without(y, x)
}

// An outline has the routes that a change bears on, with their services and plugins,
// as they are in one document.
type outline struct {
	// routes and services are by ID.
	routes   map[string]*outlineRoute
	services map[string]*serviceEntity
	// plugins are by scope. They include those of the zero scope, which apply to every route.
	plugins map[pluginScope]pluginsByKey
	// local names the plugins that some of these routes or services have.
	local names
	// marks is the snippet that marks requests with their listener, if there is one.
	marks string
}

type outlineRoute struct {
	routeEntity
	entity entity
	// service is nil for a route that lets no request through.
	service *serviceEntity
}

// A pluginScope has the ID of a service, that of a route, or neither.
type pluginScope struct{ service, route string }

// A pluginKey tells apart the plugins of one scope.
type pluginKey struct{ name, consumer, group string }

type pluginsByKey map[pluginKey]*outlinePlugin

type outlinePlugin struct {
	pluginEntity
	entity entity
	// effect is equal for the plugins of one key that do the same.
	effect uint64
	// marks is as in an outline, and is no part of the effect. onlyMarks says that there is nothing else to it.
	marks     string
	onlyMarks bool
}

// names is a set of entities' names.
type names map[string]bool

func (n names) add(field string, lists ...[]entity) {
	for _, e := range slices.Concat(lists...) {
		if name := e.text(field); name != "" {
			n[name] = true
		}
	}
}

func (n names) of(field string, entities []entity) (found []entity) {
	if len(n) == 0 {
		return nil
	}
	for _, e := range entities {
		if n[e.text(field)] {
			found = append(found, e)
		}
	}
	return found
}

// outlines returns those of two documents, or nil if their routes, services and
// plugins are the same.
func outlines(a, b *document) (before, after *outline) {
	routesA, routesB := differing(a, b, routeList)
	servicesA, servicesB := differing(a, b, serviceList)
	pluginsA, pluginsB := differing(a, b, pluginList)
	if len(routesA)+len(routesB)+len(servicesA)+len(servicesB)+len(pluginsA)+len(pluginsB) == 0 {
		return nil, nil
	}
	routes, services := names{}, names{}
	services.add("name", servicesA, servicesB)
	routes.add("name", routesA, routesB, services.of("service", a.of(routeList)), services.of("service", b.of(routeList)))
	routes.add("route", pluginsA, pluginsB)
	routesA, routesB = routes.of("name", a.of(routeList)), routes.of("name", b.of(routeList))
	services.add("service", routesA, routesB, pluginsA, pluginsB)
	return outlineOf(a, routesA, services), outlineOf(b, routesB, services)
}

func outlineOf(d *document, routes []entity, services names) *outline {
	o := &outline{routes: map[string]*outlineRoute{}, services: map[string]*serviceEntity{}, plugins: map[pluginScope]pluginsByKey{}, local: names{}}
	// The empty name stands for no parent.
	routeIDs, serviceIDs := map[string]string{"": ""}, map[string]string{"": ""}
	for _, e := range services.of("name", d.of(serviceList)) {
		s := decoded[serviceEntity](e)
		s.ID = e.id()
		o.services[s.ID], serviceIDs[s.Name] = &s, s.ID
	}
	for _, e := range routes {
		r := &outlineRoute{routeEntity: decoded[routeEntity](e), entity: e}
		r.ID, r.service = e.id(), o.services[serviceIDs[r.Service]]
		o.routes[r.ID], routeIDs[r.Name] = r, r.ID
	}
	for _, e := range d.of(pluginList) {
		route, knownRoute := routeIDs[e.text("route")]
		service, knownService := serviceIDs[e.text("service")]
		if !knownRoute || !knownService {
			continue
		}
		p, at := &outlinePlugin{pluginEntity: decoded[pluginEntity](e), entity: e}, pluginScope{service, route}
		config := p.Config
		if at == (pluginScope{}) && (p.Name == preFunction || p.Name == postFunction) {
			config, p.marks = splitMarks(config)
			p.onlyMarks, o.marks = string(config) == "{}" && len(p.Config) > len(config), cmp.Or(p.marks, o.marks)
		}
		p.effect = digest(string(config), string(p.Ordering), fmt.Sprint(p.Protocols, p.Enabled == nil))
		if o.plugins[at] == nil {
			o.plugins[at] = pluginsByKey{}
		}
		o.plugins[at][pluginKey{p.Name, p.Consumer, p.ConsumerGroup}] = p
		o.local[p.Name] = o.local[p.Name] || at != pluginScope{}
	}
	return o
}

// scopes returns those whose plugins run on a route, with the route's own first and
// the zero scope last.
func (r *outlineRoute) scopes() []pluginScope {
	if r.service == nil {
		return []pluginScope{{route: r.ID}, {}}
	}
	return []pluginScope{{route: r.ID}, {service: r.service.ID}, {}}
}

// match returns the fields of a route that decide which requests it gets.
func (r *outlineRoute) match() routeEntity {
	match := r.routeEntity
	match.ID, match.Name, match.Service, match.Tags = "", "", "", nil
	match.StripPath, match.PreserveHost, match.PathHandling = new(false), false, ""
	match.RequestBuffering, match.ResponseBuffering, match.HTTPSRedirectStatusCode = nil, nil, 0
	return match
}

// destination is equal for routes that take a request to the same place. It is empty
// for one that takes it nowhere.
func (r *outlineRoute) destination() string {
	if r.service == nil {
		return ""
	}
	return fmt.Sprintf("%q", []string{r.service.ID, r.service.Host, r.service.Path})
}

// guards is equal for the routes that turn the same requests away, and zero for one
// with no guard of its own. Every plugin counts, since any of them may be a guard. So
// does a global one if another route overrides it, perhaps with a laxer config.
func (o *outline) guards(r *outlineRoute) uint64 {
	var guards []string
	seen := map[pluginKey]bool{}
	for _, at := range r.scopes() {
		for key, p := range o.plugins[at] {
			if !seen[key] && o.local[key.name] && !p.onlyMarks {
				seen[key], guards = true, append(guards, fmt.Sprint(key, p.effect))
			}
		}
	}
	if len(r.Protocols) == 1 && slices.Contains([]string{"https", "grpcs", "wss"}, r.Protocols[0]) {
		guards = append(guards, "TLS only")
	}
	if s := r.service; s == nil {
		guards = append(guards, "closed")
	} else if s.TLSVerify != nil {
		guards = append(guards, fmt.Sprint("backend TLS", s.Host, s.CACertificates))
	}
	if len(guards) == 0 {
		return 0
	}
	slices.Sort(guards)
	return digest(guards...)
}

// sortedRoutes gives the routes in an order that is the same every time.
func (o *outline) sortedRoutes() (routes []*outlineRoute) {
	for _, id := range slices.Sorted(maps.Keys(o.routes)) {
		routes = append(routes, o.routes[id])
	}
	return routes
}

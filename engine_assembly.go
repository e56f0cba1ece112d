package konglet

import (
	"cmp"
	"reflect"
	"slices"
)

// This file puts the config of all results together into a Snapshot.

// An assembly keeps the lists of the Snapshot in order. It patches them, since
// visiting every result again would cost more than sending the config does.
type assembly struct {
	listeners      orderedList[Listener]
	gatewayParts   orderedList[Gateway]
	routes         orderedList[Route]
	endpoints      orderedList[Endpoints]
	serverNames    orderedList[ServerName]
	caCertificates orderedList[CACertificate]
	plugins        orderedList[Plugin]
	consumers      orderedList[Consumer]
	consumerGroups orderedList[ConsumerGroup]
	withheld       orderedList[Plugin]
	entities       orderedList[Entity]

	// gateways are made of gatewayParts. joined has those of several parts, under the first.
	gateways []*Gateway
	joined   map[*Gateway]joinedGateway
}

// An edit takes a result's items out of the Snapshot, or puts them in.
type edit struct {
	*result
	adds bool
}

// update returns the Snapshot after a change to the config in some cells, each of which
// comes with the result that it had at the last one.
func (a *assembly) update(changed map[*cell]*result) *Snapshot {
	edits := make([]edit, 0, len(changed))
	for c, old := range changed {
		edits = append(edits, edit{old, false}, edit{orEmpty(c.result), true})
	}
	edits = slices.DeleteFunc(edits, func(e edit) bool { return e.config.isEmpty() })
	slices.SortFunc(edits, func(a, b edit) int { return cmp.Or(compareResults(a.result, b.result), compareBools(a.adds, b.adds)) })
	if slices.ContainsFunc(edits, func(e edit) bool { return len(e.config.Gateways) > 0 }) {
		a.joinGateways(a.gatewayParts.update(edits, func(s *Snapshot) []*Gateway { return s.Gateways }))
	}
	return &Snapshot{
		Listeners:       a.listeners.update(edits, func(s *Snapshot) []*Listener { return s.Listeners }),
		Gateways:        a.gateways,
		Routes:          a.routes.update(edits, func(s *Snapshot) []*Route { return s.Routes }),
		Endpoints:       a.endpoints.update(edits, func(s *Snapshot) []*Endpoints { return s.Endpoints }),
		ServerNames:     a.serverNames.update(edits, func(s *Snapshot) []*ServerName { return s.ServerNames }),
		CACertificates:  a.caCertificates.update(edits, func(s *Snapshot) []*CACertificate { return s.CACertificates }),
		Plugins:         a.plugins.update(edits, func(s *Snapshot) []*Plugin { return s.Plugins }),
		Consumers:       a.consumers.update(edits, func(s *Snapshot) []*Consumer { return s.Consumers }),
		ConsumerGroups:  a.consumerGroups.update(edits, func(s *Snapshot) []*ConsumerGroup { return s.ConsumerGroups }),
		WithheldPlugins: a.withheld.update(edits, func(s *Snapshot) []*Plugin { return s.WithheldPlugins }),
		Entities:        a.entities.update(edits, func(s *Snapshot) []*Entity { return s.Entities }),
	}
}

// An orderedList has the items of one type, and beside each the result that put it there.
type orderedList[T any] struct {
	items  []*T
	owners []*result
}

// update makes some edits, which are sorted, in a copy. Snapshots share a list that none touches.
func (l *orderedList[T]) update(edits []edit, itemsOf func(*Snapshot) []*T) []*T {
	size, touched := len(l.items), false
	for _, e := range edits {
		if count := len(itemsOf(&e.config)); count > 0 {
			size, touched = size+count, true
		}
	}
	if !touched {
		return slices.Clip(l.items)
	}
	rest := *l
	*l = orderedList[T]{make([]*T, 0, size), make([]*result, 0, size)}
	pass := func(n int, keep bool) {
		if keep {
			l.items, l.owners = append(l.items, rest.items[:n]...), append(l.owners, rest.owners[:n]...)
		}
		rest.items, rest.owners = rest.items[n:], rest.owners[n:]
	}
	for _, e := range edits {
		items := itemsOf(&e.config)
		if len(items) == 0 {
			continue
		}
		earlier, _ := slices.BinarySearchFunc(rest.owners, e.result, compareResults)
		pass(earlier, true)
		if !e.adds {
			pass(len(items), false)
			continue
		}
		for _, item := range items {
			l.items, l.owners = append(l.items, item), append(l.owners, e.result)
		}
	}
	pass(len(rest.items), true)
	return slices.Clip(l.items)
}

type joinedGateway struct {
	parts []*Gateway
	whole *Gateway
}

// joinGateways makes one item of each run of parts that have the same Source. The first has
// the Gateway's settings, and the others add listeners. One with no listener is left out.
func (a *assembly) joinGateways(parts []*Gateway) {
	earlier := a.joined
	a.gateways, a.joined = make([]*Gateway, 0, len(a.gateways)), map[*Gateway]joinedGateway{}
	for len(parts) > 0 {
		whole, n := parts[0], 1
		for n < len(parts) && parts[n].Source.ObjectRef == whole.Source.ObjectRef {
			n++
		}
		if n > 1 {
			joined := earlier[parts[0]]
			if !slices.Equal(joined.parts, parts[:n]) {
				joined.whole = withListenersOf(parts[:n])
			}
			whole, a.joined[parts[0]] = joined.whole, joinedGateway{parts[:n], joined.whole}
		}
		if len(whole.Listeners) > 0 {
			a.gateways = append(a.gateways, whole)
		}
		parts = parts[n:]
	}
	a.gateways = slices.Clip(a.gateways)
}

func withListenersOf(parts []*Gateway) *Gateway {
	lists := make([][]GatewayListener, len(parts))
	for i, part := range parts {
		lists[i] = part.Listeners
	}
	whole := *parts[0]
	whole.Listeners = slices.Concat(lists...)
	return &whole
}

func (s *Snapshot) isEmpty() bool {
	return len(s.Listeners)+len(s.Gateways)+len(s.Routes)+len(s.Endpoints)+len(s.ServerNames)+
		len(s.CACertificates)+len(s.Plugins)+len(s.Consumers)+len(s.ConsumerGroups)+len(s.WithheldPlugins)+len(s.Entities) == 0
}

// adopt swaps each item for its equal in old, so that what did not change keeps
// its identity. It reports whether anything differs.
func (s *Snapshot) adopt(old *Snapshot) bool {
	pluginSource := func(p *Plugin) ObjectRef { return p.Source.ObjectRef }
	return slices.Contains([]bool{
		adopt(s.Listeners, old.Listeners, func(l *Listener) Listener { return *l }),
		adopt(s.Gateways, old.Gateways, func(g *Gateway) ObjectRef { return g.Source.ObjectRef }),
		adopt(s.Routes, old.Routes, routeIdentity),
		adopt(s.Endpoints, old.Endpoints, func(e *Endpoints) ServicePort { return e.Service }),
		adopt(s.ServerNames, old.ServerNames, func(n *ServerName) string { return n.Name }),
		adopt(s.CACertificates, old.CACertificates, func(c *CACertificate) string { return c.ID }),
		adopt(s.Plugins, old.Plugins, pluginSource),
		adopt(s.Consumers, old.Consumers, func(c *Consumer) ObjectRef { return c.Source.ObjectRef }),
		adopt(s.ConsumerGroups, old.ConsumerGroups, func(g *ConsumerGroup) ObjectRef { return g.Source.ObjectRef }),
		adopt(s.WithheldPlugins, old.WithheldPlugins, pluginSource),
		adopt(s.Entities, old.Entities, func(e *Entity) ObjectRef { return e.Source.ObjectRef }),
	}, true)
}

// adopt compares each item with one old one, so its work is in step with their number. Items
// that have the same identity are paired in order.
func adopt[T any, K comparable](items, old []*T, identity func(*T) K) (differ bool) {
	if len(items) > 0 && len(old) > 0 {
		var c comparer
		candidates := make(map[K][]*T, len(old))
		for _, item := range old {
			candidates[identity(item)] = append(candidates[identity(item)], item)
		}
		for i, item := range items {
			key := identity(item)
			if len(candidates[key]) == 0 {
				continue
			}
			if c.alike(reflect.ValueOf(candidates[key][0]), reflect.ValueOf(item)) {
				items[i] = candidates[key][0]
			}
			candidates[key] = candidates[key][1:]
		}
	}
	return !slices.Equal(items, old)
}

// A routeKey tells routes apart by their object and their first place.
type routeKey struct {
	ObjectRef
	place
}

func routeIdentity(route *Route) routeKey {
	first := place{isDefault: route.Default}
	if len(route.Bindings) > 0 {
		first.Listener = route.Bindings[0].Listener
		if hostnames := route.Bindings[0].Hostnames; len(hostnames) > 0 {
			first.hostname = hostnames[0]
		}
	}
	return routeKey{route.Source.ObjectRef, first}
}

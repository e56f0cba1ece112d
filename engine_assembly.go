package konglet

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
)

// This file puts the config of all results together into a Snapshot.

// An assembly keeps the lists of the Snapshot in order. It patches them, since
// visiting every result again would cost more than sending the config does.
type assembly struct {
	listeners      orderedList[Listener]
	gateways       orderedList[Gateway]
	routes         orderedList[Route]
	endpoints      orderedList[Endpoints]
	serverNames    orderedList[ServerName]
	caCertificates orderedList[CACertificate]
	plugins        orderedList[Plugin]
	consumers      orderedList[Consumer]
	consumerGroups orderedList[ConsumerGroup]
	withheld       orderedList[Plugin]
}

// update returns the Snapshot after a change to the config in some cells.
func (a *assembly) update(changed map[*cell]struct{}) *Snapshot {
	for c := range changed {
		c.assembled = c.result != nil && !c.result.config.isEmpty()
	}
	live := slices.DeleteFunc(slices.Collect(maps.Keys(changed)), func(c *cell) bool { return !c.assembled })
	slices.SortFunc(live, compareCells)
	return &Snapshot{
		Listeners:       a.listeners.update(changed, live, func(s *Snapshot) []*Listener { return s.Listeners }),
		Gateways:        a.gateways.update(changed, live, func(s *Snapshot) []*Gateway { return s.Gateways }),
		Routes:          a.routes.update(changed, live, func(s *Snapshot) []*Route { return s.Routes }),
		Endpoints:       a.endpoints.update(changed, live, func(s *Snapshot) []*Endpoints { return s.Endpoints }),
		ServerNames:     a.serverNames.update(changed, live, func(s *Snapshot) []*ServerName { return s.ServerNames }),
		CACertificates:  a.caCertificates.update(changed, live, func(s *Snapshot) []*CACertificate { return s.CACertificates }),
		Plugins:         a.plugins.update(changed, live, func(s *Snapshot) []*Plugin { return s.Plugins }),
		Consumers:       a.consumers.update(changed, live, func(s *Snapshot) []*Consumer { return s.Consumers }),
		ConsumerGroups:  a.consumerGroups.update(changed, live, func(s *Snapshot) []*ConsumerGroup { return s.ConsumerGroups }),
		WithheldPlugins: a.withheld.update(changed, live, func(s *Snapshot) []*Plugin { return s.WithheldPlugins }),
	}
}

func compareCells(a, b *cell) int {
	return cmp.Or(compareResults(a.result, b.result), cmp.Compare(a.table, b.table))
}

// An orderedList has the items of one type, and beside each the cell that it is from.
type orderedList[T any] struct {
	items  []*T
	owners []*cell
}

// update drops the items of the changed cells and merges in those of the live
// ones among them, which are sorted. Earlier Snapshots keep their own copy.
func (l *orderedList[T]) update(changed map[*cell]struct{}, live []*cell, itemsOf func(*Snapshot) []*T) []*T {
	kept := orderedList[T]{make([]*T, 0, len(l.items)), l.owners[:0]}
	for i, owner := range l.owners {
		if _, drop := changed[owner]; !drop {
			kept.items, kept.owners = append(kept.items, l.items[i]), append(kept.owners, owner)
		}
	}
	merged := orderedList[T]{make([]*T, 0, len(kept.items)+1), make([]*cell, 0, len(kept.items)+1)}
	take := func(n int) {
		merged.items, merged.owners = append(merged.items, kept.items[:n]...), append(merged.owners, kept.owners[:n]...)
		kept.items, kept.owners = kept.items[n:], kept.owners[n:]
	}
	for _, c := range live {
		for _, item := range itemsOf(&c.result.config) {
			before, _ := slices.BinarySearchFunc(kept.owners, c, compareCells)
			take(before)
			merged.items, merged.owners = append(merged.items, item), append(merged.owners, c)
		}
	}
	take(len(kept.items))
	*l = merged
	return slices.Clip(l.items)
}

func (s *Snapshot) isEmpty() bool {
	return len(s.Listeners)+len(s.Gateways)+len(s.Routes)+len(s.Endpoints)+len(s.ServerNames)+
		len(s.CACertificates)+len(s.Plugins)+len(s.Consumers)+len(s.ConsumerGroups)+len(s.WithheldPlugins) == 0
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

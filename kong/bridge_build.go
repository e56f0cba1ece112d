package kong

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/konglet/konglet"
)

// This file writes the entities of a bridge that bridge.go has planned.

const (
	stubPrefix, shieldPrefix = "konglet-stub.", "konglet-shield."
	// nowhere is a host that cannot exist.
	nowhere = "konglet.invalid"
)

func isStub(r *outlineRoute) bool { return strings.HasPrefix(r.Name, stubPrefix) }

// shieldsOf returns a route for each path, since Kong would split one with several and
// give the parts IDs of its own. Of routes that tie, the one with the highest ID wins.
func shieldsOf(r *outlineRoute) (shields []routeEntity) {
	for i := range max(len(r.Paths), 1) {
		shield := r.match()
		shield.Paths = r.Paths[i:min(i+1, len(r.Paths))]
		const lowest = "00000000-0000"
		shield.ID = lowest + entityID(routeList.String(), string(toJSON(shield)))[len(lowest):]
		shield.Name = shieldPrefix + shield.ID
		shields = append(shields, shield)
	}
	return shields
}

// A bridgeBuilder gathers edits to a config.
type bridgeBuilder struct {
	added   []entity
	origins map[string]entity
	// omitted has the JSON of the entities to leave out, and ids those of the ones added.
	omitted, ids names
}

func newBridgeBuilder() *bridgeBuilder {
	return &bridgeBuilder{origins: map[string]entity{}, omitted: names{}, ids: names{}}
}

// close takes a route's service away.
func (b *bridgeBuilder) close(r *outlineRoute) {
	closed := r.routeEntity
	closed.Service, b.omitted[string(r.entity.json)] = "", true
	b.add(routeList, r.ID, closed, &r.entity)
}

func (b *bridgeBuilder) omit(entities []entity) {
	for _, e := range entities {
		b.omitted[string(e.json)] = true
	}
}

// without returns a config less some of its entities.
func without(d *document, entities []entity) *bridge {
	b := newBridgeBuilder()
	b.omit(entities)
	return b.onto(d)
}

// onto returns a config with the edits made.
func (b *bridgeBuilder) onto(d *document) *bridge {
	entities := slices.DeleteFunc(slices.Clone(d.entities), func(e entity) bool { return b.omitted[string(e.json)] })
	entities = append(entities, b.added...)
	slices.SortStableFunc(entities, func(x, y entity) int { return cmp.Compare(x.list, y.list) })
	return &bridge{&document{entities: entities}, b.origins}
}

// add adds an entity once. origin is what to blame if Kong refuses it.
func (b *bridgeBuilder) add(l list, id string, fields any, origin *entity) {
	if b.ids[id] {
		return
	}
	e := entity{list: l, owner: &konglet.ObjectRef{}, json: toJSON(fields)}
	if origin != nil {
		e.host, b.origins[string(e.json)] = origin.host, *origin
	}
	b.ids[id], b.added = true, append(b.added, e)
}

func (p *bridgePlan) build(from *document, flavor RouterFlavor) *bridge {
	b := newBridgeBuilder()
	for _, old := range p.closed {
		b.close(old)
	}
	for _, r := range p.shields {
		for _, shield := range shieldsOf(r) {
			if p.before.routes[shield.ID] == nil {
				b.add(routeList, shield.ID, shield, &r.entity)
			}
		}
	}
	for _, r := range p.taught {
		stub := teacherOf(r)
		b.add(routeList, stub.ID, stub, &r.entity)
	}
	for _, plugins := range p.dropped {
		for _, plugin := range plugins {
			b.omitted[string(plugin.entity.json)] = true
		}
	}
	p.addFreshPlugins(b, from, flavor)
	b.omit(p.revoked)
	return b.onto(from)
}

// addFreshPlugins adds them in place of the old ones, with stubs for the parents that the old config lacks.
func (p *bridgePlan) addFreshPlugins(b *bridgeBuilder, from *document, flavor RouterFlavor) {
	holders := names{"": true}
	holders.add("id", from.of(consumerList), from.of(groupList))
	for at, plugins := range p.fresh {
		route, service := p.routeFor(b, at.route, flavor), p.serviceFor(b, at.service)
		for key, plugin := range plugins {
			if old := p.before.plugins[at][key]; old != nil {
				b.omitted[string(old.entity.json)] = true
			}
			if !holders[key.consumer] {
				b.add(consumerList, key.consumer, consumerEntity{ID: key.consumer, CustomID: stubPrefix + key.consumer}, nil)
			}
			if !holders[key.group] {
				b.add(groupList, key.group, groupEntity{ID: key.group, Name: stubPrefix + key.group}, nil)
			}
			// An old plugin may still have the instance name.
			fields := plugin.pluginEntity
			fields.Route, fields.Service, fields.InstanceName = route, service, ""
			b.add(pluginList, string(plugin.entity.json), fields, &plugin.entity)
		}
	}
}

// routeFor returns the name that the route with an ID has in the bridge.
func (p *bridgePlan) routeFor(b *bridgeBuilder, id string, flavor RouterFlavor) string {
	if id == "" {
		return ""
	}
	if old := p.before.routes[id]; old != nil {
		return old.Name
	}
	// Plugins go by a route's ID alone, so this will do for a stream too.
	stub := routeEntity{ID: id, Name: stubPrefix + id, Hosts: []string{nowhere}}
	if flavor == Expressions {
		stub.Hosts, stub.Expression = nil, predicate("http.host", "==", nowhere)
	}
	b.add(routeList, id, stub, nil)
	return stub.Name
}

// serviceFor is routeFor for a service.
func (p *bridgePlan) serviceFor(b *bridgeBuilder, id string) string {
	if id == "" {
		return ""
	}
	if old := p.before.services[id]; old != nil {
		return old.Name
	}
	b.add(serviceList, id, serviceEntity{ID: id, Name: stubPrefix + id, Host: nowhere}, nil)
	return stubPrefix + id
}

// toJSON is for this package's own types, whose raw JSON has been checked.
func toJSON(fields any) []byte {
	text, _ := json.Marshal(fields)
	return text
}

// withVaultsOf gives a bridge the vaults that are new in the config that it leads to, since it
// may have that config's plugins.
func (b *bridge) withVaultsOf(to *document) *bridge {
	if b == nil || len(to.of(vaultList)) == 0 {
		return b
	}
	has := names{}
	has.add("id", b.of(vaultList))
	more := newBridgeBuilder()
	more.added = slices.DeleteFunc(slices.Clone(to.of(vaultList)), func(e entity) bool { return has[e.text("id")] })
	return &bridge{more.onto(b.document).document, b.origins}
}

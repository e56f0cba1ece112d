package kong

import (
	"fmt"
	"slices"
	"time"
)

// A delta is what turns one config into another, for the konglet plugin to apply. The plugin
// stores it in one transaction, and each worker then switches its routes, plugins and
// balancers with no pause. So deltas need none of the bridges that guard a reload, apart
// from those for what Kong reads straight from its store: see [deltaSteps].

// A worker serves no request while it switches, so a larger change is pushed whole.
const maxDeltaEntities, maxDeltaBytes = 4000, 4 << 20

// Kong takes up to a millisecond for each entity.
const maxLightEntities = 500

type delta struct {
	// put has the entities to add or replace.
	put document
	// deleted has IDs.
	deleted map[list][]string
}

// takesDeltas is false for the lists that the plugin does not know, such as Kong Enterprise's.
func (l list) takesDeltas() bool {
	return !slices.Contains([]list{vaultList, licenseList, customList, groupList, memberList, mtlsAuthList}, l)
}

// deltaBetween returns nil if the change has to be pushed whole.
func deltaBetween(from, to *document) *delta {
	d := &delta{deleted: map[list][]string{}}
	var passedOn [listCount]names
	count, size := 0, 0
	for l := range listCount {
		gone, put := differing(from, to, l)
		count += max(len(gone), len(put))
		if count > maxDeltaEntities {
			return nil
		}
		if l == serviceList || l == routeList || l == upstreamList {
			passedOn[l] = namesPassedOn(gone, put)
		}
		put = slices.Concat(put, referringTo(&passedOn, l, to.of(l)))

		ids := names{}
		for _, e := range put {
			if id := e.text("id"); !ids[id] {
				ids[id], size, d.put.entities = true, size+len(e.json), append(d.put.entities, e)
			}
		}
		for _, e := range gone {
			if id := e.text("id"); !ids[id] {
				ids[id], d.deleted[l] = true, append(d.deleted[l], id)
			}
		}
		// A config that v0.1.0 has stored leaves some IDs to Kong.
		if ids[""] || size > maxDeltaBytes || (len(ids) > 0 && !l.takesDeltas()) {
			return nil
		}
	}
	return d
}

// namesPassedOn returns the names that go from one ID to another, as when rules swap places.
func namesPassedOn(gone, put []entity) names {
	holders, passedOn := map[string]string{}, names{}
	for _, e := range gone {
		holders[e.text("name")] = e.text("id")
	}
	for _, e := range put {
		name := e.text("name")
		if id, held := holders[name]; held && id != e.text("id") {
			passedOn[name] = true
		}
	}
	return passedOn
}

// referringTo returns the entities that refer by one of those names. Kong stores a reference
// as an ID, so they must be sent again even if their text is the same.
func referringTo(passedOn *[listCount]names, l list, entities []entity) []entity {
	switch l {
	case routeList:
		return passedOn[serviceList].of("service", entities)
	case pluginList:
		return append(passedOn[serviceList].of("service", entities), passedOn[routeList].of("route", entities)...)
	case targetList:
		return passedOn[upstreamList].of("upstream", entities)
	}
	return nil
}

func (d *delta) touches(lists ...list) bool {
	return slices.ContainsFunc(lists, func(l list) bool { return len(d.put.of(l))+len(d.deleted[l]) > 0 })
}

// isHeavy reports whether the delta is to be paced as a reload is. It is if it has many
// entities, or has the traditional router built again.
func (d *delta) isHeavy(flavor RouterFlavor) bool {
	count := len(d.put.entities)
	for _, ids := range d.deleted {
		count += len(ids)
	}
	return count > maxLightEntities || (flavor == Traditional && d.touches(serviceList, routeList))
}

// request returns the body that plugin/api.lua describes.
func (d *delta) request(fromHash, toHash string, timeout time.Duration) []byte {
	deleted := map[string][]string{}
	for l, ids := range d.deleted {
		deleted[l.String()] = ids
	}
	return fmt.Appendf(nil, `{"from":%q,"to":%q,"timeout":%.3f,"delete":%s,"put":%s}`,
		fromHash, toHash, timeout.Seconds(), toJSON(deleted), d.put.text())
}

// deltaSteps returns the configs to go through, by a delta each, on the way that d takes at once.
//
// Between the plugin's transaction and a worker's switch, the old routes and plugins meet the
// new credentials and certificates. So where both change, credentials are revoked before and
// granted after, and a certificate outlasts whatever used it.
func deltaSteps(from, to *document, d *delta) (steps []*document) {
	credentials := changeOfCredentials(from, to)
	// Only a plugin reads a credential.
	guardsChange := d.touches(serviceList, routeList, pluginList) && len(from.of(pluginList))+len(to.of(pluginList)) > 0
	if credentials.mixes || (guardsChange && len(credentials.revoked) > 0) {
		steps = append(steps, without(from, credentials.revoked).document)
	}

	almost := newBridgeBuilder()
	if guardsChange {
		almost.omit(credentials.granted)
	}
	for _, l := range []list{certificateList, caList} {
		if len(d.deleted[l]) > 0 {
			deleted := names{}
			for _, id := range d.deleted[l] {
				deleted[id] = true
			}
			almost.added = append(almost.added, deleted.of("id", from.of(l))...)
		}
	}
	if len(almost.omitted)+len(almost.added) > 0 {
		steps = append(steps, almost.onto(to).document)
	}
	return steps
}

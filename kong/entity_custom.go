package kong

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/konglet/konglet"
)

// A custom entity belongs to a plugin that Konglet knows nothing of. It refers to the routes,
// services or consumers that have its parent plugin, so it is written after all of those.

func isCustom(e *konglet.Entity) bool {
	return e.Type != vaultList.String() && e.Type != licenseList.String()
}

// isReservedType reports a type through which one namespace could reach another's routes or consumers.
func isReservedType(name string) bool {
	ours := slices.ContainsFunc(listInfos[:], func(l listInfo) bool { return l.name == name })
	return ours || subset([]string{name}, "acme_storage", "clustering_data_planes", "consumer_group_plugins", "filter_chains",
		"oauth2_authorization_codes", "oauth2_tokens", "parameters", "sessions", "tags", "workspaces")
}

// An entitySchema is what Kong has said of a type of entity.
type entitySchema struct {
	known bool
	// references maps the fields that refer to a route, a service or a consumer to its list.
	references map[string]list
	hasID      bool
}

// assumedSchema is for when there is no Kong to ask. Kong Enterprise's own types are like this.
func assumedSchema() entitySchema {
	return entitySchema{known: true, references: map[string]list{"service": serviceList}, hasID: true}
}

// customEntities returns those of a Snapshot, grouped by type. d has all the other entities.
func (e *encoder) customEntities(all []*konglet.Entity, d *document) (entities []entity) {
	index := holderIndex{document: d}
	spent := map[string]int{}
	for _, custom := range all {
		if !isCustom(custom) {
			continue
		}
		made, err := e.instancesOfCustom(custom, &index, maxObjectBytes-spent[custom.Source.Namespace])
		if err != nil {
			keepFirst(d.refused, objectFault{custom.Source.ObjectRef, err.Error()})
			continue
		}
		entities = append(entities, made...)
		for _, m := range made {
			spent[custom.Source.Namespace] += len(m.json)
		}
	}
	slices.SortStableFunc(entities, func(a, b entity) int { return cmp.Compare(a.custom.Type, b.custom.Type) })
	return entities
}

// instancesOfCustom returns an entity for each place that has the parent plugin, or one if there is no parent.
func (e *encoder) instancesOfCustom(custom *konglet.Entity, index *holderIndex, room int) (made []entity, _ error) {
	schema, asked := e.schemas[custom.Type]
	if !asked {
		schema = assumedSchema()
	}
	fields, err := fieldsOf(custom.Fields)
	switch {
	case isReservedType(custom.Type):
		return nil, fmt.Errorf("spec.type cannot be %s, since such an entity bears on other objects", custom.Type)
	case !schema.known:
		return nil, fmt.Errorf("this Kong has no entities of the type %s; install the plugin that has them", custom.Type)
	case err != nil || len(fields) == 0:
		return nil, errors.New("spec.fields must be an object with some fields")
	case e.setAside(custom.Source.ObjectRef) != nil:
		return nil, e.setAside(custom.Source.ObjectRef)
	}
	for _, name := range slices.Sorted(maps.Keys(schema.references)) {
		if fields[name] != nil {
			return nil, fmt.Errorf("spec.fields cannot name a %s; name a plugin that is attached to it in spec.parentRef", name)
		}
	}

	places := []references{{}}
	if custom.Plugin != (konglet.ObjectRef{}) && len(schema.references) > 0 {
		places = index.placesOf(custom, slices.Collect(maps.Values(schema.references)))
		if len(places) == 0 {
			return nil, fmt.Errorf("%s is not attached to anything that this entity can refer to", custom.Plugin)
		}
	}
	if len(places)*len(custom.Fields) > room {
		return nil, fmt.Errorf("the custom entities of its namespace would take more than %d MiB of config", maxObjectBytes>>20)
	}
	for _, at := range places {
		own := maps.Clone(fields)
		for name, l := range schema.references {
			if id := at.of(l); id != "" {
				own[name] = e.marshal(id)
			}
		}
		// An author's own ID stays, since other entities may refer to it.
		if schema.hasID && (own["id"] == nil || len(places) > 1) {
			own["id"] = e.marshal(entityID(custom.Type, fmt.Sprint(custom.Source.ObjectRef, at)))
		}
		made = append(made, entity{list: customList, owner: &custom.Source.ObjectRef, custom: custom, json: e.marshal(own)})
	}
	return made, nil
}

// references are the IDs that one instance of a custom entity may refer to.
type references struct{ service, route, consumer string }

func (r references) of(l list) string {
	return map[list]string{serviceList: r.service, routeList: r.route, consumerList: r.consumer}[l]
}

// A holderIndex finds what plugins hang on. It reads the routes and services only when it is first asked.
type holderIndex struct {
	document         *document
	routes, services map[string]*entity
	instances        map[konglet.ObjectRef][]entity
}

// placesOf returns the distinct references, into some lists, of the parent plugin's instances.
func (x *holderIndex) placesOf(custom *konglet.Entity, lists []list) (places []references) {
	if x.routes == nil {
		x.routes, x.services = byName(x.document.of(routeList)), byName(x.document.of(serviceList))
		x.instances = map[konglet.ObjectRef][]entity{}
		for _, plugin := range x.document.of(pluginList) {
			x.instances[*plugin.owner] = append(x.instances[*plugin.owner], plugin)
		}
	}
	for _, plugin := range x.instances[custom.Plugin] {
		var at references
		route, service := x.routes[plugin.text("route")], x.services[plugin.text("service")]
		holder := cmp.Or(route, service)
		if route != nil {
			service = x.services[route.text("service")]
		}
		// Any namespace may name a KongClusterPlugin, and the entity is for its own.
		if custom.Plugin.Namespace == "" && holder != nil && holder.owner.Namespace != custom.Source.Namespace {
			continue
		}
		if route != nil && slices.Contains(lists, routeList) {
			at.route = route.id()
		}
		if service != nil && slices.Contains(lists, serviceList) {
			at.service = service.id()
		}
		if slices.Contains(lists, consumerList) && (custom.Plugin.Namespace != "" || plugin.plugin.NamedIn == custom.Source.Namespace || holder != nil) {
			at.consumer = plugin.text("consumer")
		}
		if at != (references{}) {
			places = append(places, at)
		}
	}
	return distinct(places)
}

func byName(entities []entity) map[string]*entity {
	named := make(map[string]*entity, len(entities))
	for i := range entities {
		named[entities[i].text("name")] = &entities[i]
	}
	return named
}

// schemaOf reads Kong's answer to GET /schemas/TYPE.
func schemaOf(fields []map[string]json.RawMessage) entitySchema {
	schema := entitySchema{known: true, references: map[string]list{}}
	for _, field := range fields {
		for name, definition := range field {
			about := decoded[struct {
				Reference string
				UUID      bool
			}](entity{json: definition})
			schema.hasID = schema.hasID || (name == "id" && about.UUID)
			for _, l := range []list{serviceList, routeList, consumerList} {
				if about.Reference == l.String() {
					schema.references[name] = l
				}
			}
		}
	}
	return schema
}

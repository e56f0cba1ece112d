package kongtest

import (
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// Faults are kept as Kong keeps them: in a tree that mirrors the input, with a
// message at each leaf, nil at the valid positions of a list, and under
// entityKey the messages about a whole record.
const entityKey = "@entity"

func items(value any) []any {
	list, _ := value.([]any)
	return list
}

// put stores a fault at a path of field names and list positions.
func put(tree any, fault any, path ...any) any {
	if len(path) == 0 {
		return fault
	}
	if i, ok := path[0].(int); ok {
		list := items(tree)
		list = append(list, make([]any, max(0, i+1-len(list)))...)
		list[i] = put(list[i], fault, path[1:]...)
		return list
	}
	record, ok := tree.(Entity)
	if !ok {
		record = Entity{}
	}
	name := path[0].(string)
	record[name] = put(record[name], fault, path[1:]...)
	return record
}

func refusal(fields, document Entity, flatten bool) Reply {
	body := Entity{"code": 14, "name": "invalid declarative configuration", "fields": fields}
	if flatten {
		body["flattened_errors"] = luaList(flattenLists(document, fields))
	}
	body["message"] = "declarative config is invalid: " + luaText(fields)
	return jsonReply(http.StatusBadRequest, body)
}

// flattenLists takes out of faults those filed under a list that parent has. As
// in Kong, one that is filed by name instead of by position is lost.
func flattenLists(parent, faults Entity) []Entity {
	var flat []Entity
	for _, list := range slices.Sorted(maps.Keys(faults)) {
		entities := items(parent[list])
		if _, isMessage := faults[list].(string); isMessage || !isList(list) || len(entities) == 0 {
			continue
		}
		if _, ofStrings := entities[0].(string); ofStrings {
			continue // a field that shares its name with a list, such as a route's snis
		}
		for i, fault := range items(faults[list]) {
			if fault == nil || i >= len(entities) {
				continue
			}
			if entity, ok := entities[i].(Entity); ok {
				flat = append(flat, flattenEntity(list, entity, fault)...)
			}
		}
		delete(faults, list)
	}
	return flat
}

func flattenEntity(list string, entity Entity, fault any) []Entity {
	faults, ok := fault.(Entity)
	if !ok {
		faults = Entity{entityKey: fault}
	}
	flat := flattenLists(entity, faults)
	if len(faults) == 0 {
		return flat
	}
	item := Entity{"entity_type": strings.TrimSuffix(list, "s"), "entity": entity, "errors": flattenFields("", faults)}
	for _, name := range []string{"name", "id", "tags"} {
		if value := entity[name]; value != nil {
			item["entity_"+name] = value
		}
	}
	return append(flat, item)
}

func flattenFields(path string, fault any) []Entity {
	below := func(name string) string { return strings.TrimPrefix(path+"."+name, ".") }
	var flat []Entity
	switch fault := fault.(type) {
	case string:
		if strings.Contains(path, entityKey) {
			return []Entity{{"type": "entity", "message": fault}}
		}
		return []Entity{{"type": "field", "field": path, "message": fault}}
	case []any:
		for i, item := range fault {
			flat = append(flat, flattenFields(below(strconv.Itoa(i+1)), item)...)
		}
	case Entity:
		for name, item := range fault { // in no fixed order, like Lua's
			flat = append(flat, flattenFields(below(name), item)...)
		}
	}
	return flat
}

// luaText prints a tree of faults as a Lua table.
func luaText(fault any) string {
	var parts []string
	switch fault := fault.(type) {
	case string:
		return strconv.Quote(fault)
	case []any:
		for i, item := range fault {
			switch {
			case item == nil:
			case len(parts) == i:
				parts = append(parts, luaText(item))
			default:
				parts = append(parts, "["+strconv.Itoa(i+1)+"]="+luaText(item))
			}
		}
	case Entity:
		for _, name := range slices.Sorted(maps.Keys(fault)) {
			parts = append(parts, name+"="+luaText(fault[name]))
		}
	}
	return "{" + strings.Join(parts, ",") + "}"
}

package kongtest

import (
	"fmt"
	"maps"
	"net/http"
	"regexp"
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

// put stores a fault at a path of field names and list positions. As in Kong,
// the first message about a value stands.
func put(tree any, fault any, path ...any) any {
	if _, isMessage := tree.(string); isMessage {
		return tree
	}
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

// refuse adds a message about a whole record, unless it is empty.
func refuse(faults Entity, message string) {
	if message != "" {
		faults[entityKey] = append(items(faults[entityKey]), message)
	}
}

func anyAt(faults Entity, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return faults[name] != nil })
}

func refusal(fields, document Entity, flatten bool) Reply {
	for _, faults := range fields {
		if byName, _ := faults.(Entity); byName[""] != nil {
			return internalError() // Kong cannot print a fault that is filed under a missing name.
		}
	}
	body := Entity{"code": 14, "name": "invalid declarative configuration", "fields": fields}
	if flatten {
		body["flattened_errors"] = luaList(flattenLists(document, fields))
	}
	body["message"] = "declarative config is invalid: " + luaText(fields, "")
	return jsonReply(http.StatusBadRequest, body)
}

// violation is the reply about one entity. Its message spells out two levels of
// the faults.
func violation(fields Entity) Reply {
	var parts []string
	add := func(path string, fault any) {
		if message, ok := fault.(string); ok {
			parts = append(parts, path+message)
		} else if fault != nil {
			parts = append(parts, path+luaText(fault, "\n"))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		switch faults := fields[name].(type) {
		case []any:
			for i, fault := range faults {
				if name == entityKey {
					add("", fault)
				} else {
					add(fmt.Sprintf("%s.%d: ", name, i+1), fault)
				}
			}
		case Entity:
			for _, inner := range slices.Sorted(maps.Keys(faults)) {
				add(name+"."+inner+": ", faults[inner])
			}
		default:
			add(name+": ", faults)
		}
	}
	title := "schema violation"
	if len(parts) > 1 {
		title = fmt.Sprint(len(parts), " schema violations")
	}
	return jsonReply(http.StatusBadRequest, Entity{
		"code": 2, "name": "schema violation", "fields": fields, "message": title + " (" + strings.Join(parts, "; ") + ")",
	})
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
	item := Entity{"entity_type": strings.TrimSuffix(list, "s"), "entity": asLua(entity), "errors": flattenFields("", faults)}
	for _, name := range []string{"name", "id", "tags"} {
		if value := entity[name]; value != nil {
			item["entity_"+name] = value
		}
	}
	return append(flat, item)
}

// asLua returns a value as Kong repeats it, with {} for each empty list.
func asLua(value any) any {
	switch value := value.(type) {
	case []any:
		var list []any
		for _, item := range value {
			list = append(list, asLua(item))
		}
		return luaList(list)
	case Entity:
		record := Entity{}
		for name, item := range value {
			record[name] = asLua(item)
		}
		return record
	}
	return value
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

var luaName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

// luaText prints a tree of faults as a Lua table: on one line if newline is
// empty, and otherwise indented from there.
func luaText(fault any, newline string) string {
	inner, equals := "", "="
	if newline != "" {
		inner, equals = newline+"  ", " = "
	}
	var parts []string
	add := func(key string, value any) { parts = append(parts, inner+key+luaText(value, inner)) }
	switch fault := fault.(type) {
	case string:
		return luaString(fault)
	case []any:
		for i, item := range fault {
			switch {
			case item == nil:
			case slices.Contains(fault[:i], nil):
				add("["+strconv.Itoa(i+1)+"]"+equals, item)
			default:
				add("", item)
			}
		}
	case Entity:
		for _, name := range slices.Sorted(maps.Keys(fault)) {
			if luaName.MatchString(name) {
				add(name+equals, fault[name])
			} else {
				add("["+luaString(name)+"]"+equals, fault[name])
			}
		}
	}
	return "{" + strings.Join(parts, ",") + newline + "}"
}

var longBracket = regexp.MustCompile(`\[=*\[|\]=*\]`)

// luaString puts text that has several lines, or long brackets of its own, in
// long brackets of a higher level.
func luaString(s string) string {
	level := 0
	for _, bracket := range longBracket.FindAllString(s+"]", -1) {
		level = max(level, len(bracket)-1)
	}
	if level == 0 && !strings.Contains(s, "\n") {
		return strconv.Quote(s)
	}
	equals := strings.Repeat("=", level)
	return "[" + equals + "[" + s + "]" + equals + "]"
}

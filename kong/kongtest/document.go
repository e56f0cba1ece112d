package kongtest

import (
	"cmp"
	"crypto/rand"
	"crypto/sha1"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A table is what a document's checks need to know of one type of entity.
type table struct {
	// key is the field by which other entities may name this one.
	key string
	// A missing id is derived from the fields in cacheKey, or else from key,
	// unless it is always random.
	cacheKey []string
	randomID bool
	// unique are the other fields whose values may appear only once.
	unique []string
	// refs maps each field that names another entity to that entity's list.
	refs       map[string]string
	enterprise bool
}

func tableOf(list string) (table, bool) {
	consumer := map[string]string{"consumer": "consumers"}
	switch list {
	case "services", "upstreams":
		return table{key: "name", refs: map[string]string{"client_certificate": "certificates"}}, true
	case "routes":
		return table{key: "name", refs: map[string]string{"service": "services"}}, true
	case "targets":
		return table{cacheKey: []string{"upstream", "target"}, refs: map[string]string{"upstream": "upstreams"}}, true
	case "certificates":
		return table{}, true
	case "ca_certificates":
		return table{unique: []string{"cert_digest"}}, true
	case "vaults":
		return table{key: "prefix"}, true
	case "licenses":
		return table{enterprise: true}, true
	case "snis":
		return table{key: "name", refs: map[string]string{"certificate": "certificates"}}, true
	case "plugins":
		return table{key: "instance_name", cacheKey: []string{"name", "route", "service", "consumer"}, refs: map[string]string{
			"route": "routes", "service": "services", "consumer": "consumers", "consumer_group": "consumer_groups",
		}}, true
	case "consumers":
		return table{key: "username", unique: []string{"custom_id"}}, true
	case "keyauth_credentials", "jwt_secrets":
		return table{key: "key", randomID: true, refs: consumer}, true
	case "basicauth_credentials", "hmacauth_credentials":
		return table{key: "username", cacheKey: []string{"username"}, refs: consumer}, true
	case "oauth2_credentials":
		return table{key: "client_id", randomID: true, refs: consumer}, true
	case "acls":
		return table{cacheKey: []string{"consumer", "group"}, refs: consumer}, true
	case "mtls_auth_credentials":
		return table{refs: consumer, enterprise: true}, true
	case "consumer_groups":
		return table{key: "name", enterprise: true}, true
	case "consumer_group_consumers":
		return table{refs: map[string]string{"consumer": "consumers", "consumer_group": "consumer_groups"}, enterprise: true}, true
	}
	return table{}, false
}

func isList(name string) bool {
	_, ok := tableOf(name)
	return ok
}

func (v validator) knows(list string) bool {
	t, ok := tableOf(list)
	return ok && (v.Enterprise || !t.enterprise)
}

// A placed is an entity and where it stands in its document.
type placed struct {
	list   string
	entity Entity
	path   []any
	// parentField is the reference that being nested stands for, if any.
	parentField string
	// id is the entity's own, or one that Kong would derive, or empty.
	id string
}

// nesting returns the field of list's entities that being nested in an entity
// of parentList fills in, or "" if they cannot be nested there.
func nesting(parentList, list string) string {
	t, _ := tableOf(list)
	for field, target := range t.refs {
		if target == parentList && field != "client_certificate" {
			return field
		}
	}
	return ""
}

// walk lists a document's entities, parents first.
func walk(document Entity) []placed {
	var all []placed
	var visit func(placed)
	visit = func(parent placed) {
		for _, list := range slices.Sorted(maps.Keys(parent.entity)) {
			field := nesting(parent.list, list)
			if !isList(list) || parent.list != "" && field == "" {
				continue
			}
			for i, item := range items(parent.entity[list]) {
				if entity, ok := item.(Entity); ok {
					p := placed{list, entity, append(slices.Clone(parent.path), list, i), field, ""}
					p.id = cmp.Or(text(entity["id"]), p.derivedID(parent.id))
					all = append(all, p)
					visit(p)
				}
			}
		}
	}
	visit(placed{entity: document})
	return all
}

// checkDocument returns the faults of the first stage that finds any: fields,
// then keys and references, then other values that must be unique.
func (v validator) checkDocument(document Entity, entities []placed) Entity {
	faults := v.checkTopLevel(document)
	entities = slices.DeleteFunc(slices.Clone(entities), func(p placed) bool { return anyAt(faults, text(p.path[0])) })
	for _, p := range entities {
		own := maps.Clone(p.entity)
		maps.DeleteFunc(own, func(name string, _ any) bool { return nesting(p.list, name) != "" })
		if p.parentField != "" {
			own[p.parentField] = "its parent"
		}
		for name, fault := range v.checkEntity(p.list, own, true) {
			put(faults, fault, append(slices.Clone(p.path), name)...)
		}
	}
	if len(faults) == 0 {
		return checkRelations(entities)
	}
	// Kong checks the fields a second time, with each name that it knows replaced by a record.
	forDangling(entities, func(p placed, field, _ string) {
		if text(p.entity[field]) != "" {
			put(faults, missingKey, append(slices.Clone(p.path), field, "id")...)
		}
	})
	return faults
}

func (v validator) checkTopLevel(document Entity) Entity {
	faults := Entity{}
	switch document["_format_version"] {
	case "1.1", "2.1", "3.0":
	case nil:
		faults["_format_version"] = required
	default:
		faults["_format_version"] = "expected one of: 1.1, 2.1, 3.0"
	}
	for name, value := range document {
		switch {
		case slices.Contains([]string{"_format_version", "_transform", "_comment", "_ignore"}, name):
		case !v.knows(name):
			faults[name] = "unknown field"
		case value != nil && !hasType(value, "array"):
			faults[name] = "expected an array"
		}
	}
	return faults
}

// checkRelations finds duplicates and dangling references. Like Kong, it writes
// the ids that it derives into the entities.
func checkRelations(entities []placed) Entity {
	type value struct{ list, field, text string }
	faults, seen := Entity{}, map[value]bool{}
	clash := func(p placed, field, label string) string {
		text, _ := p.entity[field].(string)
		if key := (value{p.list, field, text}); text == "" || !seen[key] {
			seen[key] = true
			return ""
		}
		return fmt.Sprintf("uniqueness violation: '%s' entity with %s set to '%s' already declared", p.list, label, text)
	}
	for _, p := range entities {
		t, _ := tableOf(p.list)
		if p.id != "" {
			p.entity["id"] = p.id
		}
		if fault := clash(p, t.key, t.key); fault != "" {
			put(faults, fault, p.list, p.path[len(p.path)-1]) // at top level, even if it is nested
		} else if fault := clash(p, "id", "primary key"); fault != "" {
			put(faults, fault, p.path...)
		}
	}
	forDangling(entities, func(p placed, field, list string) {
		ref := text(p.entity[field])
		if ref == "" {
			record, _ := json.Marshal(p.entity[field])
			ref = string(record)
		}
		if items(faults[p.list]) == nil { // A list's faults cannot be filed both by position and by name here.
			byName, _ := faults[p.list].(Entity)
			fault, name := fmt.Sprintf("invalid reference '%s: %s' (no such entry in '%s')", field, ref, list), p.name()
			put(faults, fault, p.list, name, len(items(byName[name])))
		}
	})
	if len(faults) > 0 {
		return faults
	}
	for _, p := range entities {
		t, _ := tableOf(p.list)
		for _, field := range t.unique {
			if fault := clash(p, field, field); fault != "" {
				faults[p.list] = Entity{p.name(): fault} // Kong keeps only the last.
			}
		}
	}
	return faults
}

// forDangling calls found for each reference to an entity that list lacks.
func forDangling(entities []placed, found func(p placed, field, list string)) {
	known := map[[2]string]bool{}
	for _, p := range entities {
		t, _ := tableOf(p.list)
		known[[2]string{p.list, p.id}], known[[2]string{p.list, text(p.entity[t.key])}] = true, true
	}
	for _, p := range entities {
		t, _ := tableOf(p.list)
		for _, field := range slices.Sorted(maps.Keys(t.refs)) {
			if ref := reference(p.entity[field]); ref != "" && !known[[2]string{t.refs[field], ref}] {
				found(p, field, t.refs[field])
			}
		}
	}
}

// name is what Kong files the entity's faults under when it has lost its position.
func (p placed) name() string {
	if t, _ := tableOf(p.list); t.key != "" {
		return text(p.entity[t.key])
	}
	return cmp.Or(p.id, randomID())
}

func text(value any) string {
	s, _ := value.(string)
	return s
}

// reference returns the name or id in either form of a reference.
func reference(value any) string {
	if record, ok := value.(Entity); ok {
		return text(record["id"])
	}
	return text(value)
}

// derivedID returns the id that Kong derives for the entity, or "" if it would
// pick one at random.
func (p placed) derivedID(parentID string) string {
	t, _ := tableOf(p.list)
	key := text(p.entity[t.key])
	if t.cacheKey != nil {
		key = p.list + ":*" // The star stands for the workspace.
	}
	for _, field := range t.cacheKey {
		part := reference(p.entity[field])
		if field == p.parentField {
			if part = parentID; part == "" {
				return ""
			}
		}
		key += ":" + part
	}
	if group := reference(p.entity["consumer_group"]); p.list == "plugins" && (group != "" || p.parentField == "consumer_group") {
		key += ":" + cmp.Or(group, parentID) // Enterprise's plugins have one more scope.
	}
	if key == "" || t.randomID {
		return ""
	}
	return uuid(5, uuid(5, "fd02801f-0957-4a15-a55a-c8d9606f30b5", p.list), key)
}

func randomID() string { return uuid(4, "", rand.Text()) }

func uuid(version byte, namespace, name string) string {
	prefix, _ := hex.DecodeString(strings.ReplaceAll(namespace, "-", ""))
	sum := sha1.Sum(append(prefix, name...))
	sum[6], sum[8] = sum[6]&0x0f|version<<4, sum[8]&0x3f|0x80
	return fmt.Sprintf("%x-%x-%x-%x-%x", sum[:4], sum[4:6], sum[6:8], sum[8:10], sum[10:16])
}

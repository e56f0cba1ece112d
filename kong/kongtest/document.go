package kongtest

import (
	"crypto/sha1"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A table is what a document's checks need to know of one type of entity.
type table struct {
	// key is the field by which other entities may name this one.
	key string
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
		return table{refs: map[string]string{"upstream": "upstreams"}}, true
	case "certificates":
		return table{}, true
	case "ca_certificates":
		return table{unique: []string{"cert"}}, true
	case "snis":
		return table{key: "name", refs: map[string]string{"certificate": "certificates"}}, true
	case "plugins":
		return table{key: "instance_name", refs: map[string]string{
			"route": "routes", "service": "services", "consumer": "consumers", "consumer_group": "consumer_groups",
		}}, true
	case "consumers":
		return table{key: "username", unique: []string{"custom_id"}}, true
	case "keyauth_credentials", "jwt_secrets":
		return table{key: "key", refs: consumer}, true
	case "basicauth_credentials", "hmacauth_credentials":
		return table{key: "username", refs: consumer}, true
	case "oauth2_credentials":
		return table{key: "client_id", refs: consumer}, true
	case "acls":
		return table{refs: consumer}, true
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
	// parent is what the entity is nested in, if anything, and parentField the
	// reference that this stands for.
	parent      Entity
	parentField string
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
					p := placed{list, entity, append(slices.Clone(parent.path), list, i), parent.entity, field}
					all = append(all, p)
					visit(p)
				}
			}
		}
	}
	visit(placed{entity: document})
	return all
}

// checkDocument returns the faults of the first stage that finds any.
func (v validator) checkDocument(document Entity, entities []placed) Entity {
	faults := v.checkTopLevel(document)
	if len(faults) > 0 {
		return faults
	}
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
	if len(faults) > 0 {
		return faults
	}
	return checkRelations(entities)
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
		default:
			for i, item := range items(value) {
				if _, ok := item.(Entity); !ok {
					put(faults, "expected a record", name, i)
				}
			}
		}
	}
	return faults
}

// checkRelations finds duplicates and dangling references. Like Kong, it gives
// entities their ids as it goes.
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
		if key := naturalKey(p); key != "" && p.entity["id"] == nil {
			p.entity["id"] = uuid5(uuid5("fd02801f-0957-4a15-a55a-c8d9606f30b5", p.list), key)
		}
		if fault := clash(p, t.key, t.key); fault != "" {
			put(faults, fault, p.list, p.path[len(p.path)-1]) // at top level, even if it is nested
		} else if fault := clash(p, "id", "primary key"); fault != "" {
			put(faults, fault, p.path...)
		}
	}
	if len(faults) > 0 {
		return faults
	}
	for _, p := range entities {
		t, _ := tableOf(p.list)
		name := text(p.entity[t.key])
		if name == "" {
			name = text(p.entity["id"])
		}
		for field, list := range t.refs {
			target, _ := tableOf(list)
			if ref := reference(p.entity[field]); ref != "" && !seen[value{list, "id", ref}] && !seen[value{list, target.key, ref}] {
				put(faults, fmt.Sprintf("invalid reference '%s: %s' (no such entry in '%s')", field, ref, list), p.list, name, 0)
			}
		}
		for _, field := range t.unique {
			if fault := clash(p, field, field); fault != "" {
				put(faults, fault, p.list, name)
			}
		}
	}
	return faults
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

// naturalKey returns what Kong derives a missing id from, or "" if it would
// pick one at random.
func naturalKey(p placed) string {
	t, _ := tableOf(p.list)
	own, scoped := map[string]string{"plugins": "name", "targets": "target", "acls": "group"}[p.list]
	if !scoped {
		return text(p.entity[t.key])
	}
	key := text(p.entity[own])
	for _, field := range slices.Sorted(maps.Keys(t.refs)) {
		ref := reference(p.entity[field])
		if field == p.parentField {
			ref = fmt.Sprint(p.path[:len(p.path)-2]...)
		}
		key += ":" + ref
	}
	return key
}

func uuid5(namespace, name string) string {
	prefix, _ := hex.DecodeString(strings.ReplaceAll(namespace, "-", ""))
	sum := sha1.Sum(append(prefix, name...))
	sum[6], sum[8] = sum[6]&0x0f|0x50, sum[8]&0x3f|0x80
	return fmt.Sprintf("%x-%x-%x-%x-%x", sum[:4], sum[4:6], sum[6:8], sum[8:10], sum[10:16])
}

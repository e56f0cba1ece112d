package kong

import (
	"bytes"
	"encoding/json"
)

// This file reads fields back from an entity's JSON.

// text returns the value of one of an entity's IDs or names, none of which needs escapes.
// It is far quicker than decoding the entity. A plugin's config is not searched.
func (e entity) text(field string) string {
	head := e.json
	if e.list == pluginList {
		head, _, _ = bytes.Cut(head, []byte(`"config":`))
	}
	_, rest, _ := bytes.Cut(head, []byte(`"`+field+`":"`))
	value, _, _ := bytes.Cut(rest, []byte(`"`))
	return string(value)
}

// id returns the ID of a route or a service. Kong derives it from the name if it is
// not given, as in a config that v0.1.0 has stored.
func (e entity) id() string {
	if id := e.text("id"); id != "" {
		return id
	}
	return entityID(e.list.String(), e.text("name"))
}

// decoded is for JSON that this package has written.
func decoded[T any](e entity) (fields T) {
	_ = json.Unmarshal(e.json, &fields) // A stored config that was edited badly is for Kong to refuse.
	return fields
}

package kong

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// A fault is an entity that Kong refuses.
type fault struct {
	entity
	// reason is free of secrets.
	reason string
	// clash marks an entity that is refused only because of another one.
	clash bool
}

// A violation is one thing that Kong holds against an entity, in Kong's words.
type violation struct {
	Field, Message string
}

// blame finds the entities for which Kong refused a document, in the document's
// order. It never pushes: whatever Kong accepted would go live. If the reply
// names no entity, each one that Kong does not hold yet is validated by itself.
func (a *admin) blame(ctx context.Context, d *document, reply *replyError, held *payload) ([]fault, error) {
	if faults := namedFaults(d, reply.body); len(faults) > 0 {
		return faults, nil
	}
	accepted := map[string]bool{}
	if held != nil {
		for _, e := range held.document.entities {
			accepted[string(e.json)] = true
		}
	}
	var faults, suspects []fault
	for _, e := range d.entities {
		if accepted[string(e.json)] {
			continue
		}
		if e.list == customList {
			suspects = append(suspects, fault{entity: e, clash: true,
				reason: "Kong refuses the config with it, and does not say why; it may repeat another entity, or refer to one that is missing"})
		}
		violations, err := a.probe(ctx, e)
		if err != nil {
			return nil, err
		}
		if len(violations) > 0 {
			faults = append(faults, newFault(e, violations))
		}
	}
	if len(faults) == 0 {
		return suspects, nil // What they refer to cannot be checked in any other way.
	}
	return faults, nil
}

// An entityKey tells the entities of one list apart, without their IDs, which Kong
// may have made up. Kong's copy of an entity cannot be compared whole, because {}
// and [] are the same to Lua.
type entityKey struct {
	Name, Username, Target             string
	Route, Service, Upstream, Consumer string
	Group                              string `json:"consumer_group"`
	Tags                               []string
}

func (m entityKey) key(list string) string { return fmt.Sprintf("%s %q", list, m) }

// namedFaults reads the flattened_errors of a refusal. It passes over an item
// that could be about any of several entities.
func namedFaults(d *document, reply []byte) []fault {
	var refusal struct {
		Items luaList[struct {
			Type   string `json:"entity_type"`
			Entity entityKey
			Errors luaList[violation]
		}] `json:"flattened_errors"`
	}
	_ = json.Unmarshal(reply, &refusal) // what cannot be read blames nothing
	violations, lists := map[string][]violation{}, map[string]bool{}
	for _, item := range refusal.Items {
		list := item.Type + "s"
		lists[list], violations[item.Entity.key(list)] = true, item.Errors
	}

	keys, matches := make([]string, len(d.entities)), map[string]int{}
	for i, e := range d.entities {
		var m entityKey
		if lists[e.listName()] && json.Unmarshal(e.json, &m) == nil {
			keys[i] = m.key(e.listName())
			matches[keys[i]]++
		}
	}
	var faults []fault
	for i, key := range keys {
		if len(violations[key]) > 0 && matches[key] == 1 {
			faults = append(faults, newFault(d.entities[i], violations[key]))
		}
	}
	return faults
}

// probe returns what Kong holds against one entity.
func (a *admin) probe(ctx context.Context, e entity) ([]violation, error) {
	body := standalone(e.json)
	err := a.validate(ctx, e.listName(), body)
	reply, answered := errors.AsType[*replyError](err)
	if answered && reply.status == http.StatusInternalServerError {
		// The entity is to blame only if Kong is otherwise well, and fails on it again.
		if err := a.validate(ctx, "upstreams", []byte(`{"name":"kong"}`)); err != nil {
			return nil, err
		}
		err = a.validate(ctx, e.listName(), body)
		reply, answered = errors.AsType[*replyError](err)
	}
	switch {
	case !answered:
		return nil, err
	case reply.status == http.StatusInternalServerError:
		return []violation{{Message: "checking it makes Kong fail with an internal error; see Kong's log"}}, nil
	case reply.status == http.StatusBadRequest && bytes.Contains(reply.body, []byte("Cannot parse JSON body")):
		return []violation{{Message: "Kong cannot read it as JSON"}}, nil
	case reply.status == http.StatusBadRequest:
		return schemaViolations(reply.body), nil
	case reply.status == http.StatusNotFound: // a list with no schema of its own
		return nil, nil
	}
	return nil, err
}

// standalone rewrites an entity for validation outside a config, where a
// reference must be a record with an id, and nothing may be nested.
func standalone(entity []byte) []byte {
	var fields map[string]json.RawMessage
	if json.Unmarshal(entity, &fields) != nil {
		return entity
	}
	for _, name := range []string{"route", "service", "consumer", "consumer_group", "upstream", "certificate", "client_certificate", "ca_certificate"} {
		if strings.HasPrefix(string(fields[name]), `"`) {
			fields[name] = json.RawMessage(`{"id":"00000000-0000-4000-8000-000000000000"}`)
		}
	}
	delete(fields, "groups")
	rewritten, _ := json.Marshal(fields) // of valid JSON, so it cannot fail
	return rewritten
}

// schemaViolations reads a schema violation as flatten_errors would give it.
func schemaViolations(reply []byte) []violation {
	var refusal struct{ Fields any }
	_ = json.Unmarshal(reply, &refusal) // what cannot be read blames nothing
	var violations []violation
	var visit func(path []string, node any)
	visit = func(path []string, node any) {
		switch node := node.(type) {
		case string:
			if slices.Contains(path, "@entity") {
				path = nil
			}
			violations = append(violations, violation{strings.Join(path, "."), node})
		case []any:
			for i, item := range node {
				visit(append(path, strconv.Itoa(i+1)), item)
			}
		case map[string]any:
			for name, item := range node {
				visit(append(path, name), item)
			}
		}
	}
	visit(nil, refusal.Fields)
	return violations
}

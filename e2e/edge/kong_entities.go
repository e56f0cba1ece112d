package edge

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
)

// This file reads what a Kong holds, through its Admin API.

// Hash returns the hash of its config that Kong reports.
func (k *Kong) Hash(ctx context.Context) (string, error) {
	var status struct {
		Hash string `json:"configuration_hash"`
	}
	err := k.get(ctx, "/status", &status)
	return status.Hash, err
}

// Entities are by their paths in the Admin API, such as "/routes/ID". Each is JSON with
// sorted keys and no timestamps, so that two Kongs with one config have equal Entities.
type Entities map[string]string

// Entities returns all that Kong holds of the types that Konglet writes.
func (k *Kong) Entities(ctx context.Context) (Entities, error) {
	lists := strings.Fields(`/services /routes /plugins /certificates /snis /ca_certificates
		/consumers /key-auths /basic-auths /hmac-auths /jwts /oauth2 /acls`)
	all, err := k.Read(ctx, "/upstreams")
	if err != nil {
		return nil, err
	}
	for upstream := range all {
		lists = append(lists, upstream+"/targets/all")
	}
	rest, err := k.Read(ctx, lists...)
	maps.Copy(all, rest)
	return all, err
}

// Read returns the entities at some paths of the Admin API. A path may be that of a list, of
// one entity, or of nothing.
func (k *Kong) Read(ctx context.Context, paths ...string) (Entities, error) {
	entities := Entities{}
	for _, path := range paths {
		items, err := k.items(ctx, path)
		if err != nil {
			return nil, err
		}
		for _, item := range items {
			delete(item, "created_at")
			delete(item, "updated_at")
			text, err := json.Marshal(item)
			if err != nil {
				return nil, err
			}
			key := fmt.Sprint(path, "/", item["id"])
			if entities[key] != "" {
				return nil, fmt.Errorf("%s is listed twice", key)
			}
			entities[key] = string(text)
		}
	}
	return entities, nil
}

// items reads every page at a path. Their fields depend on the type and on the plugin.
func (k *Kong) items(ctx context.Context, path string) (items []map[string]any, _ error) {
	for query := "?size=1000"; ; {
		var reply json.RawMessage
		err := k.get(ctx, path+query, &reply)
		if errors.Is(err, errNotFound) {
			return items, nil
		}
		var page struct {
			ID, Offset string
			Data       json.RawMessage
		}
		if err != nil || json.Unmarshal(reply, &page) != nil {
			return nil, errors.Join(fmt.Errorf("cannot read %s", path), err)
		}
		if page.ID != "" {
			page.Data = slices.Concat([]byte("["), reply, []byte("]"))
		}
		var more []map[string]any
		// Kong writes some empty lists as objects.
		if err := json.Unmarshal(page.Data, &more); err != nil && string(page.Data) != "{}" {
			return nil, fmt.Errorf("cannot read %s: %w", path, err)
		}
		items = append(items, more...)
		if page.Offset == "" {
			return items, nil
		}
		query = "?size=1000&offset=" + url.QueryEscape(page.Offset)
	}
}

// Differences returns the paths at which two sets of entities differ, in order.
func (e Entities) Differences(other Entities) []string {
	paths := slices.Concat(slices.Collect(maps.Keys(e)), slices.Collect(maps.Keys(other)))
	paths = slices.DeleteFunc(paths, func(path string) bool { return e[path] == other[path] })
	slices.Sort(paths)
	return slices.Compact(paths)
}

// Compare returns an error that shows each difference from the wanted entities, if there is one.
func (e Entities) Compare(want Entities) error {
	var errs []error
	for _, path := range e.Differences(want) {
		errs = append(errs, fmt.Errorf("%s\n  is   %.1500s\n  want %.1500s", path, e[path], want[path]))
	}
	return errors.Join(errs...)
}

package konglet

import (
	"cmp"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"

	utiljson "k8s.io/apimachinery/pkg/util/json"
)

// This file repeats on an object's JSON an edit that was made to a Go value. The Go type
// may lack fields, and those must come through as they were.

// pairingReach is how far an item of a list may move and still be recognised.
// It keeps the work linear in the length of the list.
const pairingReach = 100

// replayOn returns stored with the changes that edit makes to obj, which was decoded from it.
func replayOn(stored map[string]any, obj Object, edit func() error) (map[string]any, error) {
	var before, after map[string]any
	if err := recode(obj, &before); err != nil {
		return nil, err
	}
	if err := edit(); err != nil {
		return nil, err
	}
	if err := recode(obj, &after); err != nil {
		return nil, err
	}
	edited := replayFields(stored, before, after)
	keepEmptiedStructs(reflect.TypeOf(obj).Elem(), edited, stored, before, after)
	return edited, nil
}

// keepEmptiedStructs puts back the unknown fields of each struct that omitzero has dropped.
// Its known fields were cleared, which is not to remove it as a nil pointer does. The
// items of lists are not looked into.
func keepEmptiedStructs(goType reflect.Type, edited, stored, before, after map[string]any) {
	for _, field := range reflect.VisibleFields(goType) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		storedInner, isObject := stored[name].(map[string]any)
		beforeInner, _ := before[name].(map[string]any)
		afterInner, kept := after[name].(map[string]any)
		innerType := field.Type
		if kept && innerType.Kind() == reflect.Pointer {
			innerType = innerType.Elem()
		}
		if !isObject || innerType.Kind() != reflect.Struct || reflect.DeepEqual(before[name], after[name]) {
			continue
		}
		inner, replayed := edited[name].(map[string]any)
		if !replayed {
			inner = replayFields(storedInner, beforeInner, nil)
		}
		keepEmptiedStructs(innerType, inner, storedInner, beforeInner, afterInner)
		if len(inner) > 0 {
			edited[name] = inner
		}
	}
}

// recode passes a value to another type by way of JSON.
func recode(from, to any) error {
	data, err := json.Marshal(from)
	if err != nil {
		return err
	}
	return utiljson.Unmarshal(data, to)
}

// replayEdit returns stored with the changes that lead from before to after.
// All three are decoded JSON, and none is altered.
func replayEdit(stored, before, after any) any {
	if reflect.DeepEqual(before, after) {
		return stored
	}
	switch after := after.(type) {
	case map[string]any:
		stored, _ := stored.(map[string]any)
		before, _ := before.(map[string]any)
		return replayFields(stored, before, after)
	case []any:
		stored, _ := stored.([]any)
		if before, _ := before.([]any); len(before) == len(stored) {
			return replayItems(stored, before, after)
		}
	}
	return after
}

func replayFields(stored, before, after map[string]any) map[string]any {
	edited := map[string]any{}
	maps.Copy(edited, stored)
	for name := range before {
		if _, kept := after[name]; !kept {
			delete(edited, name)
		}
	}
	for name, value := range after {
		if !reflect.DeepEqual(before[name], value) {
			edited[name] = replayEdit(stored[name], before[name], value)
		}
	}
	return edited
}

// replayItems must guess which new item each old one became. Untouched items are paired
// first, and then those that are most alike. If the list has kept its length, any that are
// left pair with the one in their place, as after a change of name.
func replayItems(stored, before, after []any) []any {
	edited := slices.Clone(after)
	paired, taken := make([]bool, len(before)), make([]bool, len(after))
	pair := func(reach int, likeness func(old, item any) int) {
		type candidate struct{ from, to, score int }
		var candidates []candidate
		for i := range before {
			for j := max(0, i-reach); !paired[i] && j < min(len(after), i+reach+1); j++ {
				if taken[j] {
					continue
				}
				if score := likeness(before[i], after[j]); score > 0 {
					candidates = append(candidates, candidate{i, j, score})
				}
			}
		}
		distance := func(c candidate) int { return max(c.from-c.to, c.to-c.from) }
		slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Or(b.score-a.score, distance(a)-distance(b)) })
		for _, c := range candidates {
			if !paired[c.from] && !taken[c.to] {
				paired[c.from], taken[c.to] = true, true
				edited[c.to] = replayEdit(stored[c.from], before[c.from], after[c.to])
			}
		}
	}
	pair(0, sameValue)
	pair(pairingReach, sameValue)
	pair(pairingReach, sharedFields)
	pair(0, func(old, item any) int {
		if len(before) != len(after) || areOtherConditions(old, item) {
			return 0
		}
		return 1
	})
	return edited
}

// areOtherConditions reports whether two items are conditions of different types. However
// alike, neither is an edit of the other.
func areOtherConditions(a, b any) bool {
	this, _ := a.(map[string]any)
	that, _ := b.(map[string]any)
	return this["status"] != nil && that["status"] != nil && !reflect.DeepEqual(this["type"], that["type"])
}

func sameValue(a, b any) int {
	if reflect.DeepEqual(a, b) {
		return 1
	}
	return 0
}

// sharedFields is zero for items that go by different names.
func sharedFields(a, b any) (shared int) {
	these, _ := a.(map[string]any)
	those, _ := b.(map[string]any)
	if !reflect.DeepEqual(these["name"], those["name"]) || areOtherConditions(a, b) {
		return 0
	}
	for name, value := range these {
		shared += sameValue(value, those[name])
	}
	return shared
}

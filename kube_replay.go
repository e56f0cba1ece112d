package konglet

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"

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
	return replayFields(stored, before, after), nil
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

// replayItems must guess which new item each old one became. Untouched items
// are paired first. Each of the rest takes the item most like it, or failing any
// likeness the one in its place.
func replayItems(stored, before, after []any) []any {
	edited := slices.Clone(after)
	paired, taken := make([]bool, len(before)), make([]bool, len(after))
	pair := func(reach int, likeness func(old, item any) int) {
		for i, old := range before {
			if paired[i] {
				continue
			}
			best, most := -1, 0
			for j := max(0, i-reach); j < min(len(after), i+reach+1); j++ {
				if taken[j] || areOtherConditions(old, after[j]) {
					continue
				}
				score := likeness(old, after[j])
				tiesInPlace := score == most && score > 0 && j == i
				if score > most || tiesInPlace {
					best, most = j, score
				}
			}
			if best >= 0 {
				paired[i], taken[best] = true, true
				edited[best] = replayEdit(stored[i], old, after[best])
			}
		}
	}
	pair(0, sameValue)
	pair(pairingReach, sameValue)
	pair(pairingReach, sharedFields)
	pair(0, func(_, _ any) int { return 1 })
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

func sharedFields(a, b any) (shared int) {
	these, _ := a.(map[string]any)
	those, _ := b.(map[string]any)
	for name, value := range these {
		shared += sameValue(value, those[name])
	}
	return shared
}

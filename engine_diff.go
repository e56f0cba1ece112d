package konglet

import "slices"

// This file finds where two lists of routes differ. Most of their items are the same pointers
// in the same order, and passing over those fills no map.

// unshared returns what is left of two lists once the runs that they share are taken out.
// An item that has only moved may be left in both.
func unshared[T comparable](a, b []T) (restOfA, restOfB []T) {
	for len(a) > 0 && len(b) > 0 {
		if a[0] == b[0] {
			a, b = a[1:], b[1:]
			continue
		}
		i, j := firstShared(a, b)
		restOfA, restOfB = append(restOfA, a[:i]...), append(restOfB, b[:j]...)
		a, b = a[i:], b[j:]
	}
	return append(restOfA, a...), append(restOfB, b...)
}

// firstShared returns the places of the nearest item that is in both lists, or else their lengths.
func firstShared[T comparable](a, b []T) (i, j int) {
	inA, inB := map[T]int{}, map[T]int{}
	for n := range max(len(a), len(b)) {
		if n < len(a) {
			if j, shared := inB[a[n]]; shared {
				return n, j
			}
			inA[a[n]] = n
		}
		if n < len(b) {
			if i, shared := inA[b[n]]; shared {
				return i, n
			}
			inB[b[n]] = n
		}
	}
	return len(a), len(b)
}

// without returns the items that are not among the others.
func without[T comparable](items, others []T) []T {
	items, others = unshared(items, others)
	moved := make(map[T]bool, len(others))
	for _, other := range others {
		moved[other] = true
	}
	return slices.DeleteFunc(items, func(item T) bool { return moved[item] })
}

// routesByObject returns the objects in the order of their first routes.
func routesByObject(routes []*Route) (objects []ObjectRef, byObject map[ObjectRef][]*Route) {
	byObject = map[ObjectRef][]*Route{}
	for _, route := range routes {
		ref := route.Source.ObjectRef
		if byObject[ref] == nil {
			objects = append(objects, ref)
		}
		byObject[ref] = append(byObject[ref], route)
	}
	return objects, byObject
}

// changedObjects is routesByObject for two lists, less the objects that have the same routes
// in both. objects are those of the newest list.
func changedObjects(old, newest []*Route) (objects []ObjectRef, before, after map[ObjectRef][]*Route) {
	suspects := map[ObjectRef]bool{}
	gone, added := unshared(old, newest)
	for _, route := range slices.Concat(gone, added) {
		suspects[route.Source.ObjectRef] = true
	}
	cleared := func(route *Route) bool { return !suspects[route.Source.ObjectRef] }
	_, before = routesByObject(slices.DeleteFunc(slices.Clone(old), cleared))
	all, after := routesByObject(slices.DeleteFunc(slices.Clone(newest), cleared))
	for _, ref := range all {
		if slices.Equal(before[ref], after[ref]) {
			delete(before, ref)
			delete(after, ref)
		} else {
			objects = append(objects, ref)
		}
	}
	return objects, before, after
}

// replaceRoutes returns a copy of a list in which some objects have other routes, or none,
// at the place of their first.
func replaceRoutes(routes []*Route, replacements map[ObjectRef][]*Route) []*Route {
	replaced, done := make([]*Route, 0, len(routes)), map[ObjectRef]bool{}
	for _, route := range routes {
		ref := route.Source.ObjectRef
		if others, has := replacements[ref]; !has {
			replaced = append(replaced, route)
		} else if !done[ref] {
			replaced, done[ref] = append(replaced, others...), true
		}
	}
	return replaced
}

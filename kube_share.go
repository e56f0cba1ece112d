package konglet

import (
	"bytes"
	"reflect"
)

// This file lets cached objects share memory. Much of one route is the same as in the
// next: its parents, the kinds and groups that it names, and nearly all of its status.

// compact has an object that nobody has seen yet share what it can with its own last version
// or, if it is new, with the object that came before it. alone says that no other store gets
// the object, which may then be trimmed.
//
// It does nothing for a host's store, whose types may have cycles. A host that shares an
// informer with Konglet, and so a type, gets objects that share memory but are not trimmed.
func (s *store) compact(obj Object, alone bool) {
	if !s.own || reflect.TypeOf(obj) != s.goType {
		return
	}
	if s.trim != nil && alone {
		s.trim(obj)
	}
	like := s.get(keyOf(obj))
	if previous := s.lastCompacted.Load(); like == nil && previous != nil {
		like = *previous
	}
	if reflect.TypeOf(like) == s.goType {
		shareEqual(reflect.ValueOf(obj).Elem(), reflect.ValueOf(like).Elem())
	}
	s.lastCompacted.Store(&obj)
}

// shareEqual replaces each part of v that equals the same part of like with that, and reports
// whether the two are equal as a whole. It writes to all that v points to, so v must share
// nothing yet.
func shareEqual(v, like reflect.Value) (equal bool) {
	switch kind := v.Kind(); {
	case kind == reflect.Struct:
		equal = true
		for i := range v.NumField() {
			equal = shareEqual(v.Field(i), like.Field(i)) && equal
		}
		return equal
	case kind == reflect.Bool || v.CanInt() || v.CanUint():
		return v.Equal(like)
	case !v.CanSet(): // It is unexported, as the location of a time is.
		return kind == reflect.Pointer && v.Equal(like)
	case v.IsZero():
		return like.IsZero()
	case kind == reflect.String:
		equal = v.String() == like.String()
	case kind == reflect.Pointer:
		equal = !like.IsNil() && shareEqual(v.Elem(), like.Elem())
	case kind == reflect.Slice:
		equal = shareEqualItems(v, like)
	default:
		equal = reflect.DeepEqual(v.Interface(), like.Interface())
	}
	if equal {
		v.Set(like)
	}
	return equal
}

func shareEqualItems(v, like reflect.Value) (equal bool) {
	equal = v.Len() == like.Len() && !like.IsNil()
	if v.Type().Elem().Kind() == reflect.Uint8 {
		return equal && bytes.Equal(v.Bytes(), like.Bytes())
	}
	for i := range min(v.Len(), like.Len()) {
		equal = shareEqual(v.Index(i), like.Index(i)) && equal
	}
	return equal
}

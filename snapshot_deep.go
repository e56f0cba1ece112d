package konglet

import (
	"bytes"
	"cmp"
	"fmt"
	"reflect"
)

// This file compares and copies the parts of a Snapshot. It goes by reflection, so that
// a field which is added to one is never overlooked.

// sameButForLabels is reflect.DeepEqual, except that it passes over the labels and
// annotations of every Source. It is for values that have no cycles.
func sameButForLabels[T any](a, b T) bool {
	return (&comparer{skipsLabels: true}).alike(reflect.ValueOf(&a), reflect.ValueOf(&b))
}

// A comparer looks into each pair of maps once. All the routes of an Ingress share its
// annotations, and there may be thousands of both.
type comparer struct {
	skipsLabels bool
	maps        map[[2]uintptr]bool
}

func (c *comparer) alike(a, b reflect.Value) bool {
	if !a.IsValid() || !b.IsValid() || a.Type() != b.Type() {
		return a.IsValid() == b.IsValid() && !a.IsValid()
	}
	switch a.Kind() {
	case reflect.Pointer:
		return a.Pointer() == b.Pointer() || c.alike(a.Elem(), b.Elem())
	case reflect.Interface:
		return c.alike(a.Elem(), b.Elem())
	case reflect.Slice:
		return c.alikeSlices(a, b)
	case reflect.Map:
		return c.alikeMaps(a, b)
	case reflect.Struct:
		isSource := c.skipsLabels && a.Type() == reflect.TypeFor[Source]()
		for i := range a.NumField() {
			isLabels := isSource && a.Field(i).Kind() == reflect.Map
			if !isLabels && !c.alike(a.Field(i), b.Field(i)) {
				return false
			}
		}
		return true
	default:
		return a.Equal(b)
	}
}

func (c *comparer) alikeMaps(a, b reflect.Value) bool {
	if a.Len() != b.Len() || a.Len() == 0 || a.Pointer() == b.Pointer() {
		return a.Len() == b.Len()
	}
	pair := [2]uintptr{a.Pointer(), b.Pointer()}
	same, known := c.maps[pair]
	if !known {
		same = true
		for entry := a.MapRange(); same && entry.Next(); {
			same = c.alike(entry.Value(), b.MapIndex(entry.Key()))
		}
		if c.maps == nil {
			c.maps = map[[2]uintptr]bool{}
		}
		c.maps[pair] = same
	}
	return same
}

func (c *comparer) alikeSlices(a, b reflect.Value) bool {
	if a.Type().Elem().Kind() == reflect.Uint8 {
		return bytes.Equal(a.Bytes(), b.Bytes())
	}
	for i := range min(a.Len(), b.Len()) {
		if !c.alike(a.Index(i), b.Index(i)) {
			return false
		}
	}
	return a.Len() == b.Len()
}

// deepCopy returns a Snapshot that shares no memory with s, apart from the pointers in
// keep. What s shares within itself, such as a plugin of many routes, is copied once.
func deepCopy(s *Snapshot, keep map[any]bool) *Snapshot {
	c := copier{keep: keep, copies: map[any]reflect.Value{}}
	c.detach(reflect.ValueOf(&s).Elem())
	return s
}

type copier struct {
	keep   map[any]bool
	copies map[any]reflect.Value
}

// detach replaces all that a settable value refers to with a copy. It leaves unexported
// fields, of which a Snapshot has only those of a time.Time.
func (c copier) detach(v reflect.Value) {
	switch kind := v.Kind(); {
	case kind == reflect.Struct:
		for i := range v.NumField() {
			if field := v.Field(i); field.CanSet() {
				c.detach(field)
			}
		}
	case kind == reflect.Pointer && !v.IsNil() && !c.keep[v.Interface()]:
		copied, done := c.copies[v.Interface()]
		if !done {
			copied = reflect.New(v.Type().Elem())
			copied.Elem().Set(v.Elem())
			c.copies[v.Interface()] = copied
			c.detach(copied.Elem())
		}
		v.Set(copied)
	case kind == reflect.Slice && !v.IsNil():
		v.Set(cloneSlice(v))
		if v.Type().Elem().Kind() == reflect.Uint8 {
			return
		}
		for i := range v.Len() {
			c.detach(v.Index(i))
		}
	case kind == reflect.Map && !v.IsNil():
		copied, done := c.copies[v.UnsafePointer()]
		if !done {
			copied = reflect.MakeMapWithSize(v.Type(), v.Len())
			c.copies[v.UnsafePointer()] = copied
			for entry := v.MapRange(); entry.Next(); {
				value := reflect.New(v.Type().Elem()).Elem()
				value.Set(entry.Value())
				c.detach(value)
				copied.SetMapIndex(entry.Key(), value)
			}
		}
		v.Set(copied)
	}
}

func cloneSlice(v reflect.Value) reflect.Value {
	return reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v)
}

// withOwnLists returns a Snapshot that has the same items, in lists that may be changed.
func (s *Snapshot) withOwnLists() *Snapshot {
	c := *s
	for _, list := range reflect.ValueOf(&c).Elem().Fields() {
		list.Set(cloneSlice(list))
	}
	return &c
}

// sameItems reports whether two Snapshots have the same pointers. It is false if b is nil.
func sameItems(a, b *Snapshot) bool {
	if b == nil {
		return false
	}
	for field, list := range reflect.ValueOf(a).Elem().Fields() {
		other := reflect.ValueOf(b).Elem().FieldByIndex(field.Index)
		if list.Len() != other.Len() {
			return false
		}
		if list.Pointer() == other.Pointer() {
			continue
		}
		for i := range list.Len() {
			if list.Index(i).Pointer() != other.Index(i).Pointer() {
				return false
			}
		}
	}
	return true
}

// itemsOf returns the pointers in the lists of some Snapshots, which may be nil.
func itemsOf(snapshots ...*Snapshot) map[any]bool {
	items := map[any]bool{}
	for _, s := range snapshots {
		for _, list := range reflect.ValueOf(cmp.Or(s, &Snapshot{})).Elem().Fields() {
			for _, item := range list.Seq2() {
				items[item.Interface()] = true
			}
		}
	}
	return items
}

func checkNoNilItems(s *Snapshot) error {
	for field, list := range reflect.ValueOf(s).Elem().Fields() {
		for i := range list.Len() {
			if list.Index(i).IsNil() {
				return fmt.Errorf("%s[%d] is nil", field.Name, i)
			}
		}
	}
	return nil
}

package konglet

import (
	"reflect"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
)

// A ChangeType says what happened to an object.
type ChangeType string

// The types of Change.
const (
	// Created is also how a loop first sees the objects that were already there.
	Created ChangeType = "Created"
	Updated ChangeType = "Updated"
	Deleted ChangeType = "Deleted"
	// Generic is an object sent by the host, through [OnChannel].
	Generic ChangeType = "Generic"
)

// A Change is one event about an object. Old is set if it was Updated or
// Deleted, and New unless it was Deleted.
type Change struct {
	Type     ChangeType
	Old, New Object
}

// either reports whether holds is true of the object before or after.
func (c Change) either(holds func(Object) bool) bool {
	return c.Old != nil && holds(c.Old) || c.New != nil && holds(c.New)
}

// A Predicate says whether a Change is worth a reconcile.
type Predicate func(Change) bool

// GenerationChanged drops updates that leave metadata.generation as it was,
// such as those to status, labels or annotations.
func GenerationChanged() Predicate {
	return func(c Change) bool {
		return c.Type != Updated || c.Old.GetGeneration() != c.New.GetGeneration()
	}
}

// AnnotationEquals passes objects whose annotation has the value, ignoring case.
// An object that stops matching is passed once more.
func AnnotationEquals(name, value string) Predicate {
	return func(c Change) bool {
		return c.either(func(obj Object) bool {
			got, ok := obj.GetAnnotations()[name]
			return ok && strings.EqualFold(got, value)
		})
	}
}

// NameHasSuffix passes objects whose name ends in suffix.
func NameHasSuffix(suffix string) Predicate {
	return func(c Change) bool {
		return c.either(func(obj Object) bool { return strings.HasSuffix(obj.GetName(), suffix) })
	}
}

// FieldsChanged drops updates that leave what fields picks out semantically
// equal: nil is the same as empty, and 1000m the same as 1.
func FieldsChanged[T Object, F any](fields func(T) F) Predicate {
	return func(c Change) bool {
		before, hasOld := c.Old.(T)
		after, hasNew := c.New.(T)
		return !hasOld || !hasNew || !semanticallyEqual(fields(before), fields(after))
	}
}

// semanticallyEqual compares exactly if it meets an unexported field, as in a
// time.Time. apimachinery panics there, since generated types have none.
func semanticallyEqual(a, b any) (equal bool) {
	defer func() {
		if recover() != nil {
			equal = reflect.DeepEqual(a, b)
		}
	}()
	return equality.Semantic.DeepEqual(a, b)
}

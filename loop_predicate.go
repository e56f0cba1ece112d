package konglet

import (
	"fmt"
	"reflect"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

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
// equal: nil is the same as empty, and 1000m the same as 1. [Controller.Register]
// reports it if T is not the type of the objects.
func FieldsChanged[T Object, F any](fields func(T) F) Predicate {
	return typedPredicate{reflect.TypeFor[T](), func(c Change) bool {
		before, hasOld := c.Old.(T)
		after, hasNew := c.New.(T)
		return !hasOld || !hasNew || !semanticallyEqual(fields(before), fields(after))
	}}.holds
}

// A typedPredicate is one that means something only for objects of one Go type. A Predicate
// is a plain function with no room for that, so it is asked by a Change with a typeQuestion.
type typedPredicate struct {
	objectType reflect.Type
	test       Predicate
}

type typeQuestion struct {
	metav1.ObjectMeta
	answer reflect.Type
}

func (p typedPredicate) holds(c Change) bool {
	if question, asked := c.New.(*typeQuestion); asked {
		question.answer = p.objectType
	}
	return p.test(c)
}

// checkType refuses a typedPredicate that no object of a type could satisfy. The host's
// own predicates are not called.
func (p Predicate) checkType(objects reflect.Type) error {
	isTyped := reflect.ValueOf(p).Pointer() == reflect.ValueOf(typedPredicate{}.holds).Pointer()
	if !isTyped || objects == nil || objects.Kind() == reflect.Interface {
		return nil
	}
	question := new(typeQuestion)
	p(Change{Type: Generic, New: question})
	if !objects.AssignableTo(question.answer) {
		return fmt.Errorf("FieldsChanged takes %s, but the objects are %s", question.answer, objects)
	}
	return nil
}

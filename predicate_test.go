package konglet

import (
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestPredicates(t *testing.T) {
	type holder struct {
		metav1.ObjectMeta
		Value any
	}
	update := func(old, obj Object) Change { return Change{Type: Updated, Old: old, New: obj} }
	generation := func(n int64) Object { return &metav1.ObjectMeta{Generation: n} }
	mode := func(value string) Object { return &metav1.ObjectMeta{Annotations: map[string]string{"mode": value}} }
	values := func(old, value any) Change { return update(&holder{Value: old}, &holder{Value: value}) }
	hosted, valueChanged := AnnotationEquals("mode", "Hosted"), FieldsChanged(func(h *holder) any { return h.Value })

	for _, tt := range []struct {
		name      string
		predicate Predicate
		change    Change
		want      bool
	}{
		{"new generation", GenerationChanged(), update(generation(1), generation(2)), true},
		{"same generation", GenerationChanged(), update(generation(1), generation(1)), false},
		{"generation on deletion", GenerationChanged(), Change{Type: Deleted, Old: generation(1)}, true},
		{"generation of a generic change", GenerationChanged(), Change{Type: Generic, New: generation(1)}, true},
		{"annotation in another case", hosted, Change{Type: Created, New: mode("hOSTED")}, true},
		{"annotation stops matching", hosted, update(mode("hosted"), mode("other")), true},
		{"annotation never matched", hosted, update(mode("a"), mode("b")), false},
		{"annotation on deletion", hosted, Change{Type: Deleted, Old: mode("hosted")}, true},
		{"a missing annotation is not empty", AnnotationEquals("mode", ""), Change{Type: Created, New: generation(1)}, false},
		{"suffix", NameHasSuffix("-x"), Change{Type: Deleted, Old: &metav1.ObjectMeta{Name: "a-x"}}, true},
		{"no suffix", NameHasSuffix("-x"), Change{Type: Created, New: &metav1.ObjectMeta{Name: "a-xy"}}, false},
		{"data changes", valueChanged, values(map[string][]byte{"a": {1}}, map[string][]byte{"a": {2}}), true},
		{"nil becomes empty", valueChanged, values(map[string][]byte(nil), map[string][]byte{}), false},
		{"a quantity is respelled", valueChanged, values(resource.MustParse("1000m"), resource.MustParse("1")), false},
		{"unexported fields are equal", valueChanged, values(time.Unix(1, 0), time.Unix(1, 0)), false},
		{"unexported fields differ", valueChanged, values(time.Unix(1, 0), time.Unix(2, 0)), true},
		{"fields on creation", valueChanged, Change{Type: Created, New: &holder{}}, true},
		{"an object stops decoding", valueChanged, update(&holder{}, &undecodable{}), true},
	} {
		if got := tt.predicate(tt.change); got != tt.want {
			t.Errorf("%s: got %t", tt.name, got)
		}
	}
}

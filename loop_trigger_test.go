package konglet

import (
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"
)

func keyInNote(p *parcel) []Key { return []Key{{Namespace: p.Namespace, Name: p.Spec.Note}} }

func TestTriggersMapChangesToKeys(t *testing.T) {
	owned := notedParcel("shop/x", "")
	owned.OwnerReferences = []metav1.OwnerReference{
		{APIVersion: "post.example/v9", Kind: "Parcel", Name: "a"},
		{APIVersion: "other.example/v1", Kind: "Parcel", Name: "b"},
		{APIVersion: "post.example/v1", Kind: "Letter", Name: "c"},
	}
	mapped := func(others, _ *Cache[*parcel]) Trigger { return On(others, keyInNote) }
	byOwner := func(others, _ *Cache[*parcel]) Trigger { return OnOwned(others, parcelKind()) }
	for _, tt := range []struct {
		name       string
		trigger    func(others, own *Cache[*parcel]) Trigger
		namespaced bool
		change     *parcel
		want       string
	}{
		{"old and new keys", mapped, true, notedParcel("shop/x", "new"), "shop/new shop/old"},
		{"the same key once", mapped, true, notedParcel("shop/x", "old"), "shop/old"},
		{"no function", func(others, _ *Cache[*parcel]) Trigger { return On(others, nil) }, true, owned, ""},
		{"every predicate must hold", func(others, _ *Cache[*parcel]) Trigger {
			return On(others, keyInNote, NameHasSuffix("x"), GenerationChanged())
		}, true, owned, ""},
		{"owners of one kind and group", byOwner, true, owned, "shop/a"},
		{"a cluster-scoped owner", byOwner, false, owned, "/a"},
		{"referrers", func(others, own *Cache[*parcel]) Trigger { return OnIndexed(others, own, "note") }, true, owned, "farm/a shop/a"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				own := parcelCache(notedParcel("shop/a", "shop/x"), notedParcel("farm/a", "shop/x"), notedParcel("shop/b", "farm/x"))
				others := parcelCache(notedParcel("shop/x", "old"))
				w := startWorkingLoop(t, own, tt.namespaced, reconcileNothing, LoopOptions{Triggers: []Trigger{tt.trigger(others, own)}})
				w.calls = nil
				others.Seed(tt.change)
				w.wantCalls(t, 0, tt.want)
			})
		})
	}
}

// A handledInformer lets a test call the handler that a trigger added.
type handledInformer struct {
	cache.SharedInformer
	handler cache.ResourceEventHandler
}

func (i *handledInformer) AddEventHandlerWithOptions(h cache.ResourceEventHandler, _ cache.HandlerOptions) (cache.ResourceEventHandlerRegistration, error) {
	i.handler = h
	return nil, nil
}

func (i *handledInformer) RemoveEventHandler(cache.ResourceEventHandlerRegistration) error {
	return nil
}

func TestOnInformerUnwrapsTombstonesAndNamesAWrongType(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		informer := &handledInformer{}
		w := startWorkingLoop(t, parcelCache(), true, reconcileNothing, LoopOptions{Triggers: []Trigger{OnInformer(informer, keyInNote)}})
		informer.handler.OnDelete(cache.DeletedFinalStateUnknown{Obj: notedParcel("shop/x", "a")})
		informer.handler.OnDelete(cache.DeletedFinalStateUnknown{})
		informer.handler.OnUpdate(&metav1.ObjectMeta{}, &metav1.ObjectMeta{})
		w.wantCalls(t, 0, "shop/a")
		if w.log.count("") != 1 || w.log.count("it holds *v1.ObjectMeta, not *konglet.parcel") != 1 {
			t.Errorf("logged %q", w.log.lines)
		}
	})
}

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

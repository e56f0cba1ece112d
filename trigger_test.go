package konglet

import (
	"testing"
	"testing/synctest"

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

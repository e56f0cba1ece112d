package konglet

import (
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// notedParcel takes a key such as "shop/a", or "/a" for no namespace.
func notedParcel(key, note string) *parcel {
	p := &parcel{}
	p.Namespace, p.Name, _ = strings.Cut(key, "/")
	p.Spec.Note = note
	return p
}

// parcelCache has the index "note".
func parcelCache(seed ...*parcel) *Cache[*parcel] {
	parcels := NewCache(parcelKind(), &CacheOptions[*parcel]{Indexes: map[string]func(*parcel) []string{
		"note": func(p *parcel) []string { return []string{p.Spec.Note} },
	}})
	parcels.Seed(seed...)
	return parcels
}

func TestCacheReads(t *testing.T) {
	parcels := parcelCache(notedParcel("shop/b", "red"), notedParcel("shop/a", "red"), notedParcel("farm/z", "red"), notedParcel("shop/a", "blue"))
	parcels.store.put(parcels.store.decode([]byte(`{"metadata":{"namespace":"shop","name":"odd"},"spec":1}`), "v1"))
	red, err := parcels.ByIndex("note", "red")
	if err != nil {
		t.Fatal(err)
	}
	for want, found := range map[string][]*parcel{
		"farm/z shop/a shop/b": parcels.List(""),
		"shop/a shop/b":        parcels.List("shop"),
		"farm/z shop/b":        red,
	} {
		var keys []string
		for _, p := range found {
			keys = append(keys, keyOf(p).String())
		}
		if got := strings.Join(keys, " "); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}

	if p, err := parcels.Get(Key{Namespace: "shop", Name: "a"}); err != nil || p.Spec.Note != "blue" {
		t.Errorf("got %v, %v", p, err)
	}
	if _, err := parcels.Get(Key{Name: "a"}); !apierrors.IsNotFound(err) {
		t.Errorf("a missing object gives %v", err)
	}
	if _, err := parcels.Get(Key{Namespace: "shop", Name: "odd"}); !IsPermanent(err) || !strings.Contains(err.Error(), "Parcel shop/odd") {
		t.Errorf("an object that does not decode gives %v", err)
	}
	if _, err := parcels.ByIndex("other", ""); !IsPermanent(err) {
		t.Errorf("a missing index gives %v", err)
	}
}

func TestUpdateStatusWorksOnACopyOfAnyType(t *testing.T) {
	// It inherits a DeepCopyObject that returns another type, and has unexported fields.
	type stamped struct {
		metav1.PartialObjectMetadata
		Status struct{ At time.Time } `json:"status"`
	}
	seeded, at := &stamped{}, time.Unix(1, 0).UTC()
	seeded.Name = "a"
	objects := NewCache[*stamped](parcelKind(), nil)
	objects.Seed(seeded)
	if err := objects.UpdateStatus(t.Context(), keyOf(seeded), func(s *stamped) { s.Status.At = at }); err != nil {
		t.Fatal(err)
	}
	if got, _ := objects.Get(keyOf(seeded)); !got.Status.At.Equal(at) || !seeded.Status.At.IsZero() {
		t.Errorf("the cache has %v, and the original %v", got.Status, seeded.Status)
	}
}

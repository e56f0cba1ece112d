package konglet

import (
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

type trackedParcel struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              string `json:"spec,omitempty"`
	Status            struct {
		Place  string `json:"place,omitempty"`
		Hidden string `json:"-"`
	} `json:"status"`
}

func TestPatchKeepsWhatAnEmptiedStructDoesNotShow(t *testing.T) {
	var partial struct {
		metav1.ObjectMeta `json:"metadata"`
		Spec              struct {
			Paused bool `json:"paused,omitempty"`
		} `json:"spec,omitzero"`
	}
	partial.Spec.Paused = true
	stored := map[string]any{"spec": map[string]any{"paused": true, "image": "x"}}
	edited, err := replayOn(stored, &partial, func() error { partial.Spec.Paused = false; return nil })
	if got := fmt.Sprint(edited); err != nil || got != "map[spec:map[image:x]]" {
		t.Errorf("got %s and %v", got, err)
	}
}

func TestSeededCacheKeepsWhatAServerWould(t *testing.T) {
	type parcels = *Cache[*trackedParcel]
	named := func(name, spec string, finalizers ...string) *trackedParcel {
		p := &trackedParcel{ObjectMeta: metav1.ObjectMeta{Name: name, Finalizers: finalizers}, Spec: spec}
		p.Status.Place = "here"
		return p
	}
	changeAll := func(p *trackedParcel) {
		p.Spec, p.Labels, p.Status.Place, p.Status.Hidden = "new", map[string]string{"a": "b"}, "there", "secret"
	}
	errOf := func(_ *trackedParcel, err error) error { return err }
	ctx, a := t.Context(), Key{Name: "a"}
	for _, test := range []struct {
		name      string
		write     func(parcels) error
		want, err string
	}{
		{"a status write", func(c parcels) error { return c.UpdateStatus(ctx, a, changeAll) }, "a old map[] {there }", ""},
		{"a patch", func(c parcels) error { return errOf(c.Patch(ctx, a, changeAll)) }, "a new map[a:b] {here }", ""},
		{"an apply", func(c parcels) error { return errOf(c.Apply(ctx, named("a", "new"))) }, "a new map[] {here }", ""},
		{"a creation", func(c parcels) error { return errOf(c.Create(ctx, named("b", "new"))) }, "a old map[] {here },b new map[] { }", ""},
		{"a second one", func(c parcels) error { return errOf(c.Create(ctx, named("a", "new"))) }, "a old map[] {here }", "creating Parcel a: "},
		{"a deletion", func(c parcels) error { return c.Delete(ctx, named("a", "")) }, "", ""},
		{"one that a finalizer holds", func(c parcels) error {
			c.Seed(named("a", "old", "example.com/hold"))
			return c.Delete(ctx, named("a", ""))
		}, "a old map[] {here }", ""},
	} {
		t.Run(test.name, func(t *testing.T) {
			c := NewCache[*trackedParcel](parcelKind(), nil)
			c.Seed(named("a", "old"))
			err := test.write(c)
			var got []string
			for _, p := range c.List("") {
				got = append(got, fmt.Sprintf("%s %s %v %v", p.Name, p.Spec, p.Labels, p.Status))
			}
			if strings.Join(got, ",") != test.want || (err != nil) != (test.err != "") || !strings.Contains(fmt.Sprint(err), test.err) {
				t.Errorf("got %q and %v", got, err)
			}
		})
	}
}

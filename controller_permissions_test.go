package konglet

import (
	"cmp"
	"slices"
	"strings"
	"testing"

	"k8s.io/client-go/rest"
)

func TestPermissionsOfHostLoops(t *testing.T) {
	type permissionCase struct {
		Name             string
		Namespaces       []string
		Finalizer, Owns  bool
		Widgets, Gadgets CacheOptions[*parcel]
		Want             []string
	}
	for _, test := range readCases[permissionCase](t, "testdata/permissions.yaml") {
		t.Run(test.Name, func(t *testing.T) {
			widget, gadget := Kind{"example.com", "Widget", "widgets", []string{"v1"}}, Kind{"example.com", "Gadget", "gadgets", []string{"v1"}}
			options := &LoopOptions{Triggers: []Trigger{On(NewCache(gadget, &test.Gadgets), nil)}}
			if test.Owns {
				options.Triggers = []Trigger{OnOwned(NewCache(gadget, &test.Gadgets), widget)}
			}
			if test.Finalizer {
				options.Finalizer = Finalizer{"example.com/hold", reconcileNothing}
			}
			c, err := New(Config{REST: &rest.Config{}, HostLoopsOnly: true, Namespaces: test.Namespaces})
			if err == nil {
				err = c.Register(NewLoop("widgets", NewCache(widget, &test.Widgets), reconcileNothing, options))
			}
			if err != nil {
				t.Fatal(err)
			}
			var got []string
			for _, p := range c.Permissions() {
				got = append(got, strings.Join(append([]string{cmp.Or(p.Namespace, "*"), p.Resource}, p.Verbs...), " "))
			}
			if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(test.Want))) {
				t.Errorf("got %q", got)
			}
		})
	}
}

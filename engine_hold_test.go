package konglet

import (
	"fmt"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

// TestHeldSnapshotLetsNothingNewIn takes each scenario for the accepted config, and that
// scenario less each of its objects in turn for the newest, and then the other way round.
// testdata/controller/holding.yaml has the cases that can be read.
func TestHeldSnapshotLetsNothingNewIn(t *testing.T) {
	for _, path := range scenarioFiles(t) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			s := loadScenario(t, path)
			r := s.resolve(t, s.objects)
			whole := r.snapshot()
			for _, o := range s.objects {
				if r.rows[o.ref.Kind] == nil {
					continue
				}
				r.set(o.ref, nil)
				fetchFromScenario(t, r, s.objects)
				less := r.snapshot()
				checkHold(t, "without "+o.ref.String(), whole, less)
				checkHold(t, "with "+o.ref.String(), less, whole)
				r.set(o.ref, o.object)
			}
		})
	}
}

func checkHold(t *testing.T, change string, base, newest *Snapshot) {
	t.Helper()
	held := holdBack(base, newest, true, guardsOn)
	_, before := routesByObject(base.Routes)
	_, wanted := routesByObject(newest.Routes)
	_, omitting := routesByObject(held.omitting.Routes)
	_, closing := routesByObject(held.closing.Routes)
	for ref, routes := range closing {
		if reachOf(omitting[ref]).exceeds(reachOf(before[ref])) {
			t.Errorf("%s, %s lets more in", change, ref)
		}
		if reachOf(routes).anyEntrance(reachOf(omitting[ref]), func(rule, open *Rule) bool { return rule != open && rule.Fault == "" }) {
			t.Errorf("%s, %s serves what it was to close", change, ref)
		}
	}
	for ref, routes := range before {
		if reachOf(routes).anyEntrance(reachOf(omitting[ref]), func(_, kept *Rule) bool { return kept == nil }) {
			t.Errorf("%s, some requests of %s fall to other routes", change, ref)
		}
	}
	for ref, routes := range wanted {
		if reachOf(routes).anyEntrance(reachOf(closing[ref]), func(rule, kept *Rule) bool { return isGuarded(*rule) && kept == nil }) {
			t.Errorf("%s, some guarded requests of %s fall to other routes", change, ref)
		}
	}
	again := holdBack(nextBase(base, held.omitting), newest, true, guardsOn)
	if !reflect.DeepEqual(again.closing.Routes, held.closing.Routes) {
		t.Errorf("%s, holding a second time gives other routes", change)
	}
}

func TestHoldKeepsEachPluginOfAnObject(t *testing.T) {
	plugins := func(names string) (list []*Plugin) {
		for name := range strings.FieldsSeq(names) {
			list = append(list, &Plugin{Name: name, Source: Source{ObjectRef: ObjectRef{Kind: "Quota", Name: "a"}}})
		}
		return list
	}
	for _, test := range []struct{ old, newest, want string }{
		{"acl", "jwt", "jwt"},
		{"acl jwt", "jwt", "jwt acl"},
		{"acl", "cors jwt", "cors jwt acl"},
	} {
		if got := keepGuards(plugins(test.old), plugins(test.newest)); !reflect.DeepEqual(got, plugins(test.want)) {
			t.Errorf("from %q to %q, %d plugins stay; want %q", test.old, test.newest, len(got), test.want)
		}
	}
}

func TestHeldRouteIsBoundToItsListenersNewName(t *testing.T) {
	snapshot := func(listener, path string) *Snapshot {
		l := Listener{Name: listener, Port: 80}
		return &Snapshot{Listeners: []*Listener{&l}, Routes: []*Route{{Bindings: []Binding{{Listener: l}}, Rules: []Rule{{Matches: []Match{{Path: path}}}}}}}
	}
	base := snapshot("http", "/old")
	held := holdBack(base, snapshot("web", "/new"), false, guardsOn).omitting
	if route := held.Routes[0]; route.Rules[0].Matches[0].Path != "/old" || route.Bindings[0].Listener != *held.Listeners[0] || base.Routes[0].Bindings[0].Name != "http" {
		t.Errorf("got %+v", route)
	}
}

// BenchmarkHoldOfAWideRoute shows that places, matches and options are not multiplied out.
func BenchmarkHoldOfAWideRoute(b *testing.B) {
	for _, size := range []int{100, 1000} {
		wide := func(firstPath string) *Snapshot {
			route := &Route{Options: &RouteOptions{}, Rules: []Rule{{Matches: []Match{{Path: firstPath}}}}}
			for i := range size {
				host := fmt.Sprintf("h%d.example.com", i)
				route.Options.HostAliases = append(route.Options.HostAliases, host)
				route.Bindings = append(route.Bindings, Binding{Hostnames: []string{host}})
				route.Rules[0].Matches = append(route.Rules[0].Matches, Match{Path: fmt.Sprint("/", i)})
			}
			routes := hostRoutes(make([]int, size)...)
			for _, each := range routes {
				each.Options = route.Options
			}
			return &Snapshot{Routes: append(routes, route)}
		}
		base, newest := wide("/old"), wide("/new")
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			for b.Loop() {
				holdBack(base, newest, false, guardsOn)
			}
		})
	}
}

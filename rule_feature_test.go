package konglet

import (
	"slices"
	"strings"
	"testing"
)

// While its proxy is away at the start, an instance must not write refusals that it may take back.
func TestFieldsAreNotRefusedWhileCapabilitiesAreAwaited(t *testing.T) {
	s := loadScenario(t, "testdata/resolve/optional-fields-unclaimed.in.yaml")
	r := s.resolve(t, s.objects)
	r.setCapabilities(nil)
	fetchFromScenario(t, r, s.objects)
	if got := s.render(t, r, s.objects); strings.Contains(got, "not supported") {
		t.Errorf("something is refused:\n%s", got)
	}
}

func TestHoldKeepsTheGuardsThatNeedAFeature(t *testing.T) {
	listener, service := Listener{Protocol: "HTTPS", Port: 443, Name: "secure"}, ServicePort{Name: "web", Port: 80}
	auth, plugin := &ExternalAuth{}, &Plugin{Name: "key-auth"}
	// snapshotOf has a route with a rule for each path, on a listener of some name.
	snapshotOf := func(name string, guard func(*Rule), paths ...string) *Snapshot {
		named := listener
		named.Name = name
		route := &Route{Bindings: []Binding{{Listener: named}}}
		for i, path := range paths {
			rule := Rule{Index: i, Matches: []Match{{Path: path}}, Backends: []Backend{{Service: service, Weight: 1}}}
			guard(&rule)
			route.Rules = append(route.Rules, rule)
		}
		return &Snapshot{Routes: []*Route{route}}
	}
	open := func(*Rule) {}
	for name, guard := range map[string]func(*Rule){
		"ExternalAuth":             func(r *Rule) { r.ExternalAuth = auth },
		"a backend's ExternalAuth": func(r *Rule) { r.Backends[0].Filters = &BackendFilters{ExternalAuth: auth} },
		"a backend's plugin":       func(r *Rule) { r.Backends[0].Filters = &BackendFilters{Plugins: []*Plugin{plugin}} },
	} {
		guarded := snapshotOf("secure", guard, "/a")
		if held := holdBack(guarded, snapshotOf("secure", open, "/a"), true, guardsOn); !sameButForLabels(held.omitting.Routes, guarded.Routes) {
			t.Errorf("%s is lost during a hold", name)
		}
		if held := holdBack(snapshotOf("secure", open, "/a"), snapshotOf("secure", guard, "/a", "/b"), true, guardsOn); !sameButForLabels(held.omitting.Routes, guarded.Routes) {
			t.Errorf("%s waits with a new match", name)
		}
	}
	if held := holdBack(snapshotOf("secure", open, "/a"), snapshotOf("renamed", open, "/a"), true, guardsOn); len(held.waiting) > 0 {
		t.Error("a route waits because its listener was renamed")
	}

	checking := GatewayListener{Listener: listener, ClientValidation: &ClientValidation{}}
	base := &Snapshot{Listeners: []*Listener{&listener}, Gateways: []*Gateway{{Listeners: []GatewayListener{checking}}}}
	for _, newest := range []*Snapshot{{}, {Gateways: []*Gateway{{}}}} {
		kept := holdBack(base, newest, true, guardsOn).omitting.Gateways
		if len(kept) != 1 || !slices.ContainsFunc(kept[0].Listeners, func(l GatewayListener) bool { return l.ClientValidation != nil }) {
			t.Errorf("a listener that is kept loses its check of clients: %s", toJSON(kept))
		}
	}
}

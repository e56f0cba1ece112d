package kong

import (
	"encoding/json"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/konglet/konglet"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

var allFlavors = []string{"expressions", "traditional_compatible", "traditional"}

// A shape is a kind of input that could expand to far more than its own size.
type shape struct {
	name string
	// at returns it at n times its base size.
	at func(n int) *konglet.Snapshot
}

func times[T any](n int, item func(i int) T) []T {
	items := make([]T, n)
	for i := range items {
		items[i] = item(i)
	}
	return items
}

func sourceOf(kind, name string) konglet.Source {
	return konglet.Source{ObjectRef: konglet.ObjectRef{Kind: kind, Name: name}, Version: "v1", UID: "0b5a1d3e-7c1f-4a52-9d0e-3f6b8c2a4e71"}
}

func pluginOfSize(size int) *konglet.Plugin {
	return &konglet.Plugin{Name: "request-termination", Config: json.RawMessage(`{"body":"` + strings.Repeat("x", size) + `"}`)}
}

func pathsUnder(prefix string, n int) []konglet.Match {
	return times(n, func(i int) konglet.Match { return konglet.Match{Path: fmt.Sprint(prefix, i)} })
}

func podsOf(service string, n int) *konglet.Endpoints {
	return &konglet.Endpoints{
		Service: konglet.ServicePort{Namespace: "ns", Name: service, Port: 80},
		Targets: times(n, func(i int) konglet.Target {
			return konglet.Target{Host: fmt.Sprintf("2001:db8::%x:%x", len(service), i), Port: 80}
		}),
	}
}

func filled(s *konglet.Snapshot) *konglet.Snapshot {
	listeners := s.Listeners
	if fillIn(s); listeners != nil {
		s.Listeners = listeners
	}
	return s
}

func wideIngress(backends int) *konglet.Snapshot {
	r := &konglet.Route{Source: sourceOf("Ingress", "wide"), Rules: times(backends, func(i int) konglet.Rule {
		return konglet.Rule{Matches: pathsUnder(fmt.Sprint("/", i, "/"), 1), Backends: []konglet.Backend{{Source: sourceOf("Service", fmt.Sprint("s", i))}}}
	})}
	return filled(&konglet.Snapshot{Routes: []*konglet.Route{r}})
}

// wideRoute has 16 hosts, and 128 matches in two rules.
func wideRoute(plugins ...*konglet.Plugin) *konglet.Snapshot {
	hosts := times(16, func(i int) string { return fmt.Sprintf("host-%d.example", i) })
	return filled(&konglet.Snapshot{Routes: []*konglet.Route{{
		Source:   sourceOf("HTTPRoute", "wide"),
		Bindings: []konglet.Binding{{Listener: konglet.Listener{Protocol: "HTTP", Port: 80}, Hostnames: hosts}},
		Rules:    []konglet.Rule{{Matches: pathsUnder("/a/", 64), Plugins: plugins}, {Matches: pathsUnder("/bb/", 64), Plugins: plugins}},
	}}})
}

// namedListeners has routes without a hostname on the listener that has none, or else on all.
func namedListeners(n int, onAll bool) *konglet.Snapshot {
	s := &konglet.Snapshot{Listeners: times(6*n+1, func(i int) *konglet.Listener {
		return &konglet.Listener{Protocol: "HTTP", Port: 80, Hostname: fmt.Sprintf("tenant-%d.example", i)}
	})}
	s.Listeners[0].Hostname = ""
	s.Routes = times(20*n, func(i int) *konglet.Route {
		r := &konglet.Route{Source: sourceOf("HTTPRoute", fmt.Sprint("r", i)), Rules: []konglet.Rule{{Matches: pathsUnder(fmt.Sprint("/", i, "/"), 1)}}}
		for _, l := range s.Listeners {
			if onAll || l.Hostname == "" {
				r.Bindings = append(r.Bindings, konglet.Binding{Listener: *l})
			}
		}
		return r
	})
	return filled(s)
}

func splitRules(rules, pods int, differ bool) *konglet.Snapshot {
	return filled(&konglet.Snapshot{
		Endpoints: []*konglet.Endpoints{podsOf("old", pods), podsOf("newer", pods)},
		Routes: times(rules, func(i int) *konglet.Route {
			backends := []konglet.Backend{{Source: sourceOf("Service", "old")}, {Source: sourceOf("Service", "newer")}}
			if differ {
				backends[0].Weight = int32(i + 1)
			}
			return &konglet.Route{
				Source: sourceOf("HTTPRoute", fmt.Sprint("r", i)),
				Rules:  []konglet.Rule{{Matches: pathsUnder(fmt.Sprint("/", i, "/"), 1), Backends: backends}},
			}
		}),
	})
}

func regexIngress(n int, re string) *konglet.Snapshot {
	matches := times(n, func(i int) konglet.Match {
		return konglet.Match{PathType: konglet.PathRegex, Path: fmt.Sprint("/", i, "/", re)}
	})
	rule := konglet.Rule{Matches: matches, Plugins: []*konglet.Plugin{{Name: "key-auth"}}}
	return filled(&konglet.Snapshot{Routes: []*konglet.Route{{Source: sourceOf("Ingress", "wide"), Rules: []konglet.Rule{rule}}}})
}

func pairedRoute(consumers int) *konglet.Snapshot {
	p := pluginOfSize(5000)
	s := wideRoute(p)
	s.Consumers = times(consumers, func(i int) *konglet.Consumer {
		return &konglet.Consumer{Username: fmt.Sprint("c", i), Plugins: []*konglet.Plugin{p}}
	})
	return filled(s)
}

func shapes() []shape {
	return []shape{
		{"backends", func(n int) *konglet.Snapshot { return wideIngress(300 * n) }},
		{"plugin", func(n int) *konglet.Snapshot { return wideRoute(pluginOfSize(5000 * n)) }},
		{"paired consumers", func(n int) *konglet.Snapshot { return pairedRoute(20 * n) }},
		{"one listener of many", func(n int) *konglet.Snapshot { return namedListeners(n, false) }},
		{"all listeners", func(n int) *konglet.Snapshot { return namedListeners(n, true) }},
		{"equal weights", func(n int) *konglet.Snapshot { return splitRules(30*n, 10*n, false) }},
		{"differing weights", func(n int) *konglet.Snapshot { return splitRules(30*n, 10*n, true) }},
		{"folded regexes", func(n int) *konglet.Snapshot { return regexIngress(3*n, "(?i)"+strings.Repeat(`[B-\x{1E942}]`, 300)) }},
	}
}

func encodeFor(t *testing.T, description string, s *konglet.Snapshot) *document {
	t.Helper()
	d, err := newEncoder(profileOf(description)).encode(s, nil)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func TestConfigGrowsInStepWithItsInput(t *testing.T) {
	for _, c := range shapes() {
		for _, flavor := range allFlavors {
			t.Run(c.name+"/"+flavor, func(t *testing.T) {
				small, large := encodeFor(t, flavor, c.at(1)), encodeFor(t, flavor, c.at(10))
				limit := 12 * len(small.text())
				switch {
				case c.name == "differing weights":
					limit = maxObjectBytes // These meet a budget instead.
				case c.name == "all listeners" && flavor != "expressions":
					limit += 60 * 200 * len(`"tenant-00.example",`) // These routers must be given each host.
				case c.name != "folded regexes" && len(large.refused) > 0:
					t.Errorf("some are refused: %v", large.refused)
				}
				if size := len(large.text()); size > limit {
					t.Errorf("%d bytes grew to %d, want at most %d", len(small.text()), size, limit)
				}
			})
		}
	}
}

// busyRoute has as many hosts, rules, matches, mirrors and backends as the CRD allows. Each
// backend has both header filters, whose 16 values are of some size, and each rule has its own weights.
func busyRoute(valueBytes int) *konglet.Snapshot {
	s := wideRoute()
	backend := func(i int) konglet.Backend {
		return konglet.Backend{Source: sourceOf("Service", fmt.Sprint("s", i)), Service: konglet.ServicePort{Namespace: "ns", Name: fmt.Sprint("s", i), Port: 80}}
	}
	filter := &gatewayv1.HTTPHeaderFilter{Set: times(16, func(i int) gatewayv1.HTTPHeader {
		return gatewayv1.HTTPHeader{Name: gatewayv1.HTTPHeaderName(fmt.Sprint("x-", i)), Value: strings.Repeat("v", valueBytes)}
	})}
	s.Endpoints = times(16, func(i int) *konglet.Endpoints { return podsOf(fmt.Sprint("s", i), 3) })
	s.Routes[0].Rules = times(16, func(rule int) konglet.Rule {
		return konglet.Rule{
			Matches: times(8, func(i int) konglet.Match { return konglet.Match{Method: "GET", Path: fmt.Sprintf("/%d/%d", rule, i)} }),
			Mirrors: times(16, func(i int) konglet.Mirror { return konglet.Mirror{Backend: backend(i), Numerator: 1, Denominator: 1} }),
			Backends: times(16, func(i int) konglet.Backend {
				b := backend(i)
				b.Weight, b.Filters = int32(1+rule+i), &konglet.BackendFilters{RequestHeaders: filter, ResponseHeaders: filter}
				return b
			}),
		}
	})
	return filled(s)
}

// checkingGateway has 64 listeners, each on a port of its own, that trust some authorities of a
// kilobyte each. If they differ, each listener has one that the others do not.
func checkingGateway(name string, authorities int, differ bool) *konglet.Snapshot {
	ca := func(i int) *konglet.CACertificate {
		return &konglet.CACertificate{PEM: fmt.Sprintf("%s%01000d\n", name, i)}
	}
	g := &konglet.Gateway{Source: inStorefront("Gateway", name)}
	s, common := &konglet.Snapshot{Gateways: []*konglet.Gateway{g}}, times(authorities, ca)
	r := &konglet.Route{Source: inStorefront("HTTPRoute", name)}
	for i := range 64 {
		l := konglet.Listener{Gateway: konglet.Key{Namespace: g.Source.Namespace, Name: name}, Protocol: "HTTPS", Hostname: name + ".example"}
		l.Port, l.TargetPort = int32(443+i), int32(443+i)
		v := &konglet.ClientValidation{CACertificates: slices.Clone(common)}
		if differ {
			v.CACertificates[0] = ca(-1 - i)
		}
		g.Listeners, s.Listeners = append(g.Listeners, konglet.GatewayListener{Listener: l, Source: g.Source, ClientValidation: v}), append(s.Listeners, &l)
		r.Bindings = append(r.Bindings, konglet.Binding{Listener: l, Hostnames: []string{l.Hostname}})
	}
	s.Routes = []*konglet.Route{r}
	return filled(s)
}

func TestTheLargestObjectsFitOrAreRefusedByName(t *testing.T) {
	route, gateway := busyRoute(1).Routes[0].Source.ObjectRef, inStorefront("Gateway", "large").ObjectRef
	for _, c := range []struct {
		name    string
		kongs   []string
		s       *konglet.Snapshot
		refused map[konglet.ObjectRef]string
	}{
		{"a route with short header values", allFlavors, busyRoute(20), nil},
		{"a route with the longest", allFlavors, busyRoute(4096), map[konglet.ObjectRef]string{route: tooMuchConfig}},
		{"listeners that share the most authorities", allFlavors[:1], checkingGateway("large", 512, false), nil},
		{"listeners that differ in a few", allFlavors[:1], checkingGateway("large", 16, true), nil},
		{"listeners that differ in the most", allFlavors[:1], checkingGateway("large", 512, true), map[konglet.ObjectRef]string{gateway: tooManyAuthorities}},
	} {
		for _, flavor := range c.kongs {
			t.Run(c.name+"/"+flavor, func(t *testing.T) {
				var before, after runtime.MemStats
				runtime.ReadMemStats(&before)
				d := encodeFor(t, flavor+" deploy", c.s)
				runtime.ReadMemStats(&after)
				// Unlike time, this measure of work does not change on a busy machine.
				if allocated := (after.TotalAlloc - before.TotalAlloc) >> 20; allocated > 100 {
					t.Errorf("%d MiB were allocated", allocated)
				}
				if size := len(d.text()); size > maxObjectBytes || !maps.Equal(d.refused, c.refused) {
					t.Errorf("the config has %d bytes, and these are refused: %v", size, d.refused)
				}
			})
		}
	}
}

func TestAGatewayWithTooManyAuthoritiesTrustsNobodyAndCostsOnlyItself(t *testing.T) {
	s, bystander := checkingGateway("large", 512, true), checkingGateway("small", 1, false)
	s.Gateways, s.Listeners, s.Routes = append(s.Gateways, bystander.Gateways...), append(s.Listeners, bystander.Listeners...), append(s.Routes, bystander.Routes...)
	d := encodeFor(t, "expressions deploy", s)
	text := string(d.text())
	if len(d.refused) != 1 || strings.Contains(text, "large0000") || !strings.Contains(text, "small0000") {
		t.Errorf("want the authorities of the small Gateway alone; refused: %v", d.refused)
	}
	turnsAllAway := func(e entity) bool {
		return e.owner.Name == "large" && strings.Contains(string(e.json), `{[\"nobody\"]=true}`)
	}
	if !slices.ContainsFunc(d.of(pluginList), turnsAllAway) {
		t.Error("the large Gateway's route does not turn every client away")
	}
}

func TestAWideRouteCostsAboutItsOwnSize(t *testing.T) {
	for _, flavor := range allFlavors {
		d := encodeFor(t, flavor, wideRoute(pluginOfSize(5000)))
		if size := len(d.text()); size > 25_000 || len(d.refused) > 0 {
			t.Errorf("%s: %d bytes, and refused: %v", flavor, size, d.refused)
		}
		requireKongTakes(t, profileOf(flavor), d)
	}
}

func TestAnObjectPastItsBudgetIsRefusedAndClosed(t *testing.T) {
	manyHosts := &konglet.Snapshot{Routes: times(5000, func(i int) *konglet.Route {
		return &konglet.Route{
			Source: sourceOf("Ingress", "wide"), Bindings: []konglet.Binding{{Hostnames: []string{fmt.Sprintf("h%d.example", i)}}},
			Options: &konglet.RouteOptions{HostAliases: times(50, func(i int) string { return fmt.Sprintf("alias-%d.example", i) })},
		}
	})}
	large := []*konglet.Plugin{pluginOfSize(1 << 20)}
	manyReadings := &konglet.Snapshot{Routes: times(100, func(i int) *konglet.Route {
		bindings := []konglet.Binding{{Hostnames: []string{fmt.Sprintf("h%d.example", i)}}}
		return &konglet.Route{Source: sourceOf("Ingress", "wide"), Bindings: bindings, Rules: []konglet.Rule{{Plugins: large}}}
	})}
	manyPods := wideRoute()
	manyPods.Endpoints = []*konglet.Endpoints{podsOf("web", 40_000)}
	for _, c := range []struct {
		name, reason string
		s            *konglet.Snapshot
	}{
		{"paired consumers", tooMuchConfig, pairedRoute(1000)},
		{"backends", tooMuchConfig, wideIngress(10_000)},
		{"hosts", tooMuchConfig, filled(manyHosts)},
		{"a large plugin on many hosts", tooMuchConfig, filled(manyReadings)},
		{"pods", tooMuchConfig, manyPods},
		{"regexes", tooMuchRegex, regexIngress(40, `\w{100}`)},
	} {
		for _, flavor := range allFlavors[:2] {
			t.Run(c.name+"/"+flavor, func(t *testing.T) {
				// It shares the plugin and the listener, and none of the blame.
				victim := &konglet.Route{Rules: []konglet.Rule{{Plugins: []*konglet.Plugin{{Name: "key-auth"}}, Backends: []konglet.Backend{{Source: sourceOf("Service", "own")}}}}}
				victim.Source.Namespace = "victim"
				s := *c.s
				s.Routes = append(slices.Clone(s.Routes), filled(&konglet.Snapshot{Routes: []*konglet.Route{victim}}).Routes...)
				d, culprit := encodeFor(t, flavor, &s), s.Routes[0].Source.ObjectRef
				if len(d.refused) != 1 || d.refused[culprit] != c.reason {
					t.Errorf("refused: %v", d.refused)
				}
				var size, routes int
				for _, e := range d.entities {
					if *e.owner != culprit {
						continue
					}
					size += len(e.json)
					if e.list == routeList {
						routes++
					}
					if strings.Contains(string(e.json), `"service":`) {
						t.Errorf("this has a service: %.200s", e.json)
					}
				}
				if routes == 0 || size > 800_000 {
					t.Errorf("%d routes of %d bytes close it", routes, size)
				}
			})
		}
	}
}

func TestANamespaceWithTooManySplitTargetsLosesOnlyItsYoungest(t *testing.T) {
	s := splitRules(130, 100, true)
	s.Routes[129].Source.Namespace = "other"
	d := encodeFor(t, "expressions", s)
	for i, r := range s.Routes {
		if reason, past := d.refused[r.Source.ObjectRef], i >= 125 && i < 129; (reason == tooManySplits) != past {
			t.Errorf("route %d is refused for %q", i, reason)
		}
	}
}

// An object changes form with its pods and consumers, which are no part of it.
func TestALargePluginThatManyObjectsNameCostsOnlyItsNamespace(t *testing.T) {
	large := []*konglet.Plugin{pluginOfSize(900_000)}
	route := func(i int) *konglet.Route {
		return &konglet.Route{Source: sourceOf("HTTPRoute", fmt.Sprint("r", i)), Rules: []konglet.Rule{{Matches: pathsUnder(fmt.Sprint("/", i, "/"), 1), Plugins: large}}}
	}
	consumer := func(i int) *konglet.Consumer { return &konglet.Consumer{Username: fmt.Sprint("c", i), Plugins: large} }
	for name, s := range map[string]*konglet.Snapshot{"routes": {Routes: times(200, route)}, "consumers": {Consumers: times(200, consumer)}} {
		t.Run(name, func(t *testing.T) {
			bystander := route(1000)
			bystander.Source.Namespace, bystander.Rules[0].Plugins = "other", []*konglet.Plugin{pluginOfSize(900_000)}
			bystander.Rules[0].Plugins[0].Source.Namespace = "other"
			s.Routes = append(s.Routes, bystander)
			d := encodeFor(t, "expressions", filled(s))
			if _, refused := d.refused[bystander.Source.ObjectRef]; refused || len(d.refused) != 196 || len(d.text()) > maxObjectBytes+1_000_000 {
				t.Errorf("%d objects are refused, the bystander too: %t; the config has %d bytes", len(d.refused), refused, len(d.text()))
			}
		})
	}
}

func TestAPolicyThatReachesManyNamespacesHasOneBudget(t *testing.T) {
	for size, refusals := range map[int]bool{500: false, 15_000: true} {
		plugin := pluginOfSize(size)
		plugin.Default = true
		d := encodeFor(t, "expressions", filled(&konglet.Snapshot{Routes: times(700, func(i int) *konglet.Route {
			source := sourceOf("HTTPRoute", "r")
			source.Namespace = fmt.Sprint("n", i)
			return &konglet.Route{Source: source, Rules: []konglet.Rule{{Matches: pathsUnder(fmt.Sprint("/", i, "/"), 1), Plugins: []*konglet.Plugin{plugin}}}}
		})}))
		if strings.Contains(fmt.Sprint(d.refused), "apply them to fewer routes") != refusals || len(d.text()) > maxObjectBytes+1_000_000 {
			t.Errorf("at %d bytes, %d objects are refused and the config has %d bytes", size, len(d.refused), len(d.text()))
		}
	}
}

func TestAFormDoesNotOutlastItsCause(t *testing.T) {
	s, warm := pairedRoute(1000), newEncoder(profileOf("expressions"))
	all := s.Consumers
	for i, change := range []func(){
		func() {},
		func() { s.Consumers = all[:2] },
		func() { s.Endpoints = []*konglet.Endpoints{podsOf("web", 40_000)} },
		func() { s.Endpoints = nil },
		func() { s.Consumers = all },
	} {
		change()
		got, _ := warm.encode(s, nil)
		if want := encodeFor(t, "expressions", s); string(got.text()) != string(want.text()) || len(got.refused) != (i+1)%2 {
			t.Errorf("step %d: %d bytes, want %d; refused: %v", i, len(got.text()), len(want.text()), got.refused)
		}
	}
}

func TestTagsPastTheirBudgetAreLeftOutWithAWarning(t *testing.T) {
	s := wideRoute()
	source := &s.Routes[0].Source
	source.Tags = times(100, func(i int) string { return fmt.Sprintf("%0100d", i) })
	d := encodeFor(t, "traditional", s)
	if text := string(d.text()); !strings.Contains(text, source.Tags[18]) || strings.Contains(text, source.Tags[19]) ||
		!strings.Contains(d.warnings[source.ObjectRef], "first 19") {
		t.Errorf("warnings: %v", d.warnings)
	}
}

func BenchmarkShapes(b *testing.B) {
	for _, c := range append(shapes(), denseShapes()...) {
		for _, flavor := range allFlavors[:2] {
			for _, n := range []int{1, 10} {
				b.Run(fmt.Sprintf("%s/%s/x%d", c.name, flavor, n), func(b *testing.B) {
					b.ReportAllocs()
					s, p := c.at(n), profileOf(flavor)
					var d *document
					for b.Loop() {
						d, _ = newEncoder(p).encode(s, nil)
					}
					b.ReportMetric(float64(len(d.text()))/1e3, "kB/config")
					b.ReportMetric(float64(len(d.refused)), "refused")
				})
			}
		}
	}
}

package kong

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/konglet/konglet"
)

// ingressOfHosts has one path on each host.
func ingressOfHosts(n int, o *konglet.RouteOptions, tags ...string) *konglet.Snapshot {
	source := sourceOf("Ingress", "wide")
	source.Tags = tags
	return filled(&konglet.Snapshot{Routes: times(n, func(i int) *konglet.Route {
		return &konglet.Route{Source: source, Options: o, Bindings: []konglet.Binding{{Hostnames: []string{fmt.Sprintf("h%d.example", i)}}}}
	})})
}

func headerOf(value string) *konglet.RouteOptions {
	return &konglet.RouteOptions{Headers: map[string][]string{"x": {value}}}
}

func ingressOfPaths(matches []konglet.Match, o *konglet.RouteOptions) *konglet.Snapshot {
	return filled(&konglet.Snapshot{Routes: []*konglet.Route{{
		Source: sourceOf("Ingress", "wide"), Options: o, Bindings: []konglet.Binding{{Hostnames: []string{"t.example"}}}, Rules: []konglet.Rule{{Matches: matches}},
	}}})
}

func taggedServerNames(n int) *konglet.Snapshot {
	s, c := ingressOfHosts(1, nil), &konglet.Certificate{Source: konglet.Source{Tags: []string{strings.Repeat("t", 2000)}}}
	s.ServerNames = times(n, func(i int) *konglet.ServerName {
		return &konglet.ServerName{Source: s.Routes[0].Source, Name: fmt.Sprintf("h%d.example", i), Certificate: c}
	})
	return filled(s)
}

// manyParents has a route on Gateways whose other listeners each take a long host from it.
func manyParents(gateways int) *konglet.Snapshot {
	r := &konglet.Route{Source: sourceOf("HTTPRoute", "wide"), Rules: []konglet.Rule{{Matches: pathsUnder("/", 128)}}}
	for i := range r.Rules[0].Matches {
		r.Rules[0].Matches[i].Method = "GET"
	}
	s := &konglet.Snapshot{Routes: []*konglet.Route{r}}
	for g := range gateways {
		l := konglet.Listener{Gateway: konglet.Key{Name: fmt.Sprint("g", g)}, Protocol: "HTTP", Port: 80}
		r.Bindings = append(r.Bindings, konglet.Binding{Listener: l})
		for i := range manyListeners {
			l.Hostname = fmt.Sprintf("h%d-%d.%sexample", g, i, strings.Repeat("aaaaaaaaa.", 20))
			s.Listeners = append(s.Listeners, new(l))
		}
	}
	return filled(s)
}

func streamsOfNames(ports int) *konglet.Snapshot {
	o := &konglet.RouteOptions{SNIs: times(256, func(i int) string { return fmt.Sprintf("h%d.example", i) })}
	return filled(&konglet.Snapshot{Routes: times(ports, func(i int) *konglet.Route {
		bindings := []konglet.Binding{{Listener: konglet.Listener{Protocol: "TCP", Port: int32(9000 + i)}}}
		return &konglet.Route{Source: sourceOf("TCPIngress", "wide"), Options: o, Bindings: bindings}
	})})
}

func deepWildcards(paths int) *konglet.Snapshot {
	aliases := times(100, func(i int) string { return "*." + strings.Repeat("a.", i) + "example" })
	return ingressOfPaths(pathsUnder("/api/"+strings.Repeat("p", 100), paths), &konglet.RouteOptions{HostAliases: aliases})
}

func podsWithLongNames(n int) *konglet.Snapshot {
	s, pods := ingressOfHosts(1, nil), podsOf("web", n)
	for i := range pods.Targets {
		pods.Targets[i].Host = fmt.Sprintf("p%d.%sexample", i, strings.Repeat("aaaaaaaaa.", 23))
	}
	s.Endpoints = []*konglet.Endpoints{pods}
	return s
}

func consumerOfKeys(n int) *konglet.Snapshot {
	return filled(&konglet.Snapshot{Consumers: []*konglet.Consumer{{Username: "wide", Credentials: times(n, func(i int) konglet.Credential {
		config := json.RawMessage(fmt.Sprintf(`{"key":"%060000d"}`, i))
		return konglet.Credential{Source: sourceOf("Secret", fmt.Sprint("key", i)), Type: "key-auth", Config: config}
	})}}})
}

// denseShapes take far more bytes than they seem to, as written or when they are closed.
func denseShapes() []shape {
	return []shape{
		{"a long header on many hosts", func(n int) *konglet.Snapshot { return ingressOfHosts(25*n, headerOf(strings.Repeat("a", 60_000))) }},
		{"a header that needs escapes", func(n int) *konglet.Snapshot { return ingressOfHosts(15*n, headerOf(strings.Repeat("\x01", 20_000))) }},
		{"tags that need escapes", func(n int) *konglet.Snapshot { return ingressOfHosts(250*n, nil, strings.Repeat("/", 660)) }},
		{"paths that need escapes", func(n int) *konglet.Snapshot {
			return ingressOfPaths(pathsUnder("/"+strings.Repeat(`\`, 3900), 36*n), nil)
		}},
		{"server names", func(n int) *konglet.Snapshot { return taggedServerNames(500 * n) }},
		{"parents", func(n int) *konglet.Snapshot { return manyParents(3 * n) }},
		{"streams", func(n int) *konglet.Snapshot { return streamsOfNames(20 * n) }},
		{"deep wildcards", func(n int) *konglet.Snapshot { return deepWildcards(100 * n) }},
		{"pods with long names", func(n int) *konglet.Snapshot { return podsWithLongNames(2000 * n) }},
		{"credentials", func(n int) *konglet.Snapshot { return consumerOfKeys(20 * n) }},
	}
}

func TestNoObjectTakesMoreThanItsBudget(t *testing.T) {
	for _, c := range denseShapes() {
		for _, flavor := range allFlavors {
			t.Run(c.name+"/"+flavor, func(t *testing.T) {
				if d := encodeFor(t, flavor, c.at(1)); len(d.refused) > 0 && c.name != "deep wildcards" {
					t.Errorf("at a tenth of the size, these are refused: %v", d.refused)
				}
				d := encodeFor(t, flavor, c.at(10))
				// These routers name no listeners, and need no route for each depth of wildcard.
				fits := flavor != "expressions" && (c.name == "parents" || c.name == "deep wildcards")
				if reasons := slices.Collect(maps.Values(d.refused)); !fits && !slices.Equal(reasons, []string{tooMuchConfig}) {
					t.Errorf("refused: %v", d.refused)
				}
				limit := maxClosedBytes
				if fits || c.name == "server names" {
					limit += maxObjectBytes // The names that fit are served.
				}
				if size := len(d.text()); size > limit {
					t.Errorf("the config has %d bytes, want at most %d", size, limit)
				}
				if !fits && (len(d.of(serviceList)) > 0 || (len(d.of(routeList)) == 0 && c.name != "credentials")) {
					t.Errorf("%d routes close it, and it has %d services", len(d.of(routeList)), len(d.of(serviceList)))
				}
				requireKongTakes(t, profileOf(flavor), d)
			})
		}
	}
}

func TestAnOverrunIsBuiltAgainOnlyWhenItMayFit(t *testing.T) {
	// Its price is within the budget, but not its size with a Service's plugin.
	s := ingressOfHosts(30, headerOf(strings.Repeat("\x01", 20_000)))
	options := &konglet.BackendOptions{Plugins: []*konglet.Plugin{pluginOfSize(900_000)}}
	older := &konglet.Route{Source: sourceOf("Ingress", "older"), Rules: make([]konglet.Rule, 1)}
	own := s.Routes
	s.Routes = append([]*konglet.Route{older}, own...)
	for _, r := range s.Routes {
		r.Rules[0].Backends = []konglet.Backend{{Options: options}}
	}
	all, warm := filled(s).Routes, newEncoder(profileOf("expressions"))
	for _, step := range []struct {
		name            string
		routes          []*konglet.Route
		refused, reused bool
	}{
		{"alone", own, true, false},
		{"unchanged", own, true, true},
		{"an older Ingress has the service", all, false, false},
		{"alone again", own, true, false},
		{"fewer hosts", own[:20], false, false},
	} {
		s.Routes = step.routes
		got, _ := warm.encode(s, nil)
		if want := encodeFor(t, "expressions", s); !bytes.Equal(got.text(), want.text()) || (len(got.refused) > 0) != step.refused {
			t.Errorf("%s: %d bytes, want %d; refused: %v", step.name, len(got.text()), len(want.text()), got.refused)
		}
		if reused := len(warm.overruns) > 0 && maps.Equal(warm.overruns, warm.lastOverruns); reused != step.reused {
			t.Errorf("%s: the last answer was reused: %t", step.name, reused)
		}
	}
}

func TestHowALargeObjectIsClosed(t *testing.T) {
	deep := deepWildcards(1000)
	deep.Routes[0].Source.Kind = "HTTPRoute" // An Ingress's hosts have one rank, and would share a route.
	for name, c := range map[string]struct {
		s      *konglet.Snapshot
		routes int
		has    string
	}{
		"its streams keep their names and ports": {streamsOfNames(200), 1, "net.dst.port == 9199"},
		"its paths keep their common start":      {deep, 101, `"^(?:/api/` + strings.Repeat("p", 100) + `)"`},
	} {
		d := encodeFor(t, "expressions", c.s)
		routes := d.of(routeList)
		if len(routes) != c.routes {
			t.Errorf("%s: %d routes close it, want %d", name, len(routes), c.routes)
		}
		for _, e := range routes {
			var route routeEntity
			if err := json.Unmarshal(e.json, &route); err != nil {
				t.Fatal(err)
			}
			if !strings.Contains(route.Expression, c.has) || !strings.Contains(route.Expression, `example"`) {
				t.Fatalf("%s: one of %d routes is %s", name, len(routes), route.Expression)
			}
		}
	}
}

func TestCommonStart(t *testing.T) {
	prefix := func(text string) pathTest { return pathTest{konglet.PathPrefix, text} }
	regex := func(text string) pathTest { return pathTest{konglet.PathRegex, text} }
	for want, paths := range map[string][]pathTest{
		"/api/":    {prefix("/api/a"), prefix("/api/b"), regex("/api/c+")},
		"/":        {prefix("/a"), regex("/a|/b")},
		"/v1":      {prefix("/v1.a"), prefix("/v1+b")},
		`/v1\.`:    {prefix("/v1.a"), prefix("/v1.b")},
		"(?i)/api": {prefix("/api/a"), regex("(?i)/api")},
	} {
		if got := commonStart(paths); got != regex(want) {
			t.Errorf("%v start with %v, want %s", paths, got, want)
		}
	}
}

// Kong compiles each copy of a regex, so the budget is for all that the config has.
func TestCopiesOfARegexCountAgainstTheBudget(t *testing.T) {
	const re = `\w{100}`
	onHosts := wideRoute()
	onHosts.Routes[0].Rules = onHosts.Routes[0].Rules[:1]
	onHosts.Routes[0].Rules[0].Matches = []konglet.Match{{PathType: konglet.PathRegex, Path: "/" + re}}
	for name, c := range map[string]struct {
		flavor string
		s      *konglet.Snapshot
		copies int
	}{
		"three paths":            {"expressions", regexIngress(3, re), 3},
		"four paths":             {"expressions", regexIngress(4, re), 0},
		"one path on many hosts": {"expressions", onHosts, 1},
		"a header on many paths": {"traditional_compatible", ingressOfPaths(pathsUnder("/", 200), headerOf("~*"+re)), 0},
	} {
		d := encodeFor(t, c.flavor, c.s)
		if copies := bytes.Count(d.text(), []byte("w{100}")); copies != c.copies || (len(d.refused) > 0) != (copies == 0) {
			t.Errorf("%s: %d copies, want %d; refused: %v", name, copies, c.copies, d.refused)
		}
	}
}

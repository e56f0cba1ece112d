package kong

import (
	"encoding/json"
	"flag"
	"fmt"
	"go/token"
	"go/types"
	"maps"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/konglet/konglet"
	"sigs.k8s.io/yaml"
)

func mustEncode(t *testing.T, flavor string, s *konglet.Snapshot) *document {
	t.Helper()
	d, err := newEncoder(profileOf(flavor)).encode(s, nil)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

// A bridge costs a push, and its shields and closed routes cost requests, so a change gets no more than it needs.
func TestBridgeHasOnlyWhatAChangeNeeds(t *testing.T) {
	var cases []struct {
		Name          string
		Before, After konglet.Snapshot
		// Want has the bridge's own entities for the routers that edit themselves, and
		// Traditional those for the one that does not. None means no bridge.
		Want, Traditional []string
	}
	text, err := os.ReadFile("testdata/bridges.yaml")
	if err != nil {
		t.Fatal(err)
	}
	if err := yaml.UnmarshalStrict(text, &cases); err != nil {
		t.Fatal(err)
	}
	for _, c := range cases {
		fillIn(&c.Before)
		fillIn(&c.After)
		for flavor, want := range map[string][]string{"expressions": c.Want, "traditional_compatible": c.Want, "traditional": c.Traditional} {
			t.Run(c.Name+"/"+flavor, func(t *testing.T) {
				from, to := mustEncode(t, flavor, &c.Before), mustEncode(t, flavor, &c.After)
				b := bridgeBetween(from, to, RouterFlavor(flavor))
				if got := describeBridge(from, b); !slices.Equal(got, want) {
					t.Fatalf("got %q, want %q", got, want)
				}
				if b == nil {
					return
				}
				requireKongTakes(t, profileOf(flavor), b.document)
				// Nothing says of a closed route that it was open, so it passes for a guard.
				if again := bridgeBetween(b.document, to, RouterFlavor(flavor)); again != nil && !slices.Contains(want, "closed") {
					t.Errorf("the bridge needs another: %q", describeBridge(b.document, again))
				}
			})
		}
	}
}

// describeBridge lists the kinds of entity that a bridge adds, each once.
func describeBridge(from *document, b *bridge) (kinds []string) {
	if b == nil {
		return nil
	}
	for l := range listCount {
		_, added := differing(from, b.document, l)
		for _, e := range added {
			switch name := e.text("name"); {
			case l == pluginList:
				kinds = append(kinds, name)
			case strings.HasPrefix(name, shieldPrefix):
				kinds = append(kinds, "shield")
			case l == routeList && !strings.HasPrefix(name, stubPrefix):
				kinds = append(kinds, "closed")
			default:
				kinds = append(kinds, "stub of "+l.String())
			}
		}
	}
	slices.Sort(kinds)
	return slices.Compact(kinds)
}

var reloadSeeds = flag.Uint64("reload.seeds", 1500, "how many changes TestNoOrderOfAReloadLosesAGuard tries")

// A real Kong shows only the moments that a request happens to meet. This goes through
// every order in which its router could take a change, for random pairs of configs.
func TestNoOrderOfAReloadLosesAGuard(t *testing.T) {
	leaksWithoutBridge := 0
	for seed := range *reloadSeeds {
		random := rand.New(rand.NewPCG(seed, 0))
		a := randomSite(random, nil)
		b := randomSite(random, a)
		from, to := mustEncode(t, "expressions", a.snapshot()), mustEncode(t, "expressions", b.snapshot())
		steps := []*document{from, to}
		if firstLeak(steps) != "" {
			leaksWithoutBridge++
		}
		if bridge := bridgeBetween(from, to, Expressions); bridge != nil {
			steps = []*document{from, bridge.document, to}
		}
		if leak := firstLeak(steps); leak != "" {
			t.Fatalf("seed %d, in %d pushes: %s\nfrom %+v\nto   %+v", seed, len(steps)-1, leak, a, b)
		}
	}
	if leaksWithoutBridge < 100 {
		t.Errorf("only %d of the changes needed a bridge", leaksWithoutBridge)
	}
}

// A site is a few routes and their backends, with an acl plugin here and there. A plugin is
// given by the group that it allows, and is absent if that is empty.
type site struct {
	routes   [4]siteRoute
	backends [2]string
	global   string
}

type siteRoute struct {
	absent                    bool
	host, path, method, group string
	backend                   int
}

// randomSite changes a few things about a site, or everything if it is nil.
func randomSite(random *rand.Rand, old *site) *site {
	s := new(site)
	if old != nil {
		*s = *old
	}
	set := func(field *string, choices ...string) {
		if old == nil || random.IntN(8) == 0 {
			*field = choices[random.IntN(len(choices))]
		}
	}
	for i := range s.routes {
		r := &s.routes[i]
		set(&r.host, "", "a.example", "a.example")
		set(&r.path, "/", "/x", "/x/y")
		set(&r.method, "", "", "GET")
		set(&r.group, "", "red", "blue")
		r.absent = r.absent != (random.IntN(5) == 0)
		r.backend ^= random.IntN(6) / 5
	}
	set(&s.backends[0], "", "", "red")
	set(&s.backends[1], "", "red", "blue")
	set(&s.global, "", "", "", "red", "blue")
	return s
}

func (s *site) snapshot() *konglet.Snapshot {
	acl := func(group string) []*konglet.Plugin {
		if group == "" {
			return nil
		}
		return []*konglet.Plugin{{Source: konglet.Source{ObjectRef: konglet.ObjectRef{Name: group}}, Name: "acl", Config: json.RawMessage(`{"allow":["` + group + `"]}`)}}
	}
	snapshot := &konglet.Snapshot{Plugins: acl(s.global)}
	for i, r := range s.routes {
		if r.absent {
			continue
		}
		route := &konglet.Route{Bindings: []konglet.Binding{{}}, Rules: []konglet.Rule{{
			Matches: []konglet.Match{{Path: r.path, Method: r.method}}, Plugins: acl(r.group),
			Backends: []konglet.Backend{{Options: &konglet.BackendOptions{Plugins: acl(s.backends[r.backend])}}},
		}}}
		route.Source.Kind, route.Source.Name, route.Rules[0].Backends[0].Source.Name = "Ingress", fmt.Sprint("r", i), fmt.Sprint("backend", r.backend)
		if r.host != "" {
			route.Bindings[0].Hostnames = []string{r.host}
		}
		snapshot.Routes = append(snapshot.Routes, route)
	}
	fillIn(snapshot)
	return snapshot
}

// A probe has the values of an expression's fields.
type probe struct{ host, method, path string }

var (
	predicatePattern = regexp.MustCompile(`[a-z(]*[a-z]\.(\w+)\)? (==|\^=) "([^"]*)"`)
	// conditions has the value of each Go expression of true and false that has come up.
	conditions = map[string]bool{}
)

func (p probe) meets(expression string) bool {
	condition := predicatePattern.ReplaceAllStringFunc(expression, func(predicate string) string {
		parts := predicatePattern.FindStringSubmatch(predicate)
		value := map[string]string{"host": p.host, "method": p.method, "path": p.path}[parts[1]]
		holds := value == parts[3] || (parts[2] == "^=" && strings.HasPrefix(value, parts[3]))
		return predicate[:len(predicate)-len(strings.TrimLeft(predicate, "("))] + strconv.FormatBool(holds)
	})
	if _, known := conditions[condition]; !known {
		result, err := types.Eval(token.NewFileSet(), nil, token.NoPos, condition)
		if err != nil {
			panic(err)
		}
		conditions[condition] = result.Value.String() == "true"
	}
	return conditions[condition]
}

// An admission says who gets in, and to which backend. With no backend nobody does, and with no group all do.
type admission struct{ backend, group string }

// admit is what a router with these routes does, beside the plugins of an outline.
func admit(routes map[string]*outlineRoute, plugins *outline) admission {
	var winner *outlineRoute
	for _, id := range slices.Sorted(maps.Keys(routes)) {
		if r := routes[id]; winner == nil || r.Priority >= winner.Priority {
			winner = r
		}
	}
	if winner == nil || winner.service == nil {
		return admission{}
	}
	for _, at := range winner.scopes() {
		if p := plugins.plugins[at][pluginKey{name: "acl"}]; p != nil {
			return admission{winner.service.Host, string(p.Config)}
		}
	}
	return admission{backend: winner.service.Host}
}

// firstLeak describes a moment, while some configs are pushed in turn, at which a client
// gets in whom the first and the last both turn away. It returns "" if there is none.
func firstLeak(steps []*document) string {
	var all []*outline
	for _, d := range steps {
		services := names{}
		services.add("name", d.of(serviceList))
		all = append(all, outlineOf(d, d.of(routeList), services))
	}
	for _, p := range []probe{{"a.example", "GET", "/x/y"}, {"a.example", "PUT", "/x/y"}, {"a.example", "GET", "/x"}, {"b.example", "GET", "/x/y"}, {"a.example", "PUT", "/"}} {
		matching := make([]map[string]*outlineRoute, len(all))
		for i, o := range all {
			matching[i] = maps.Clone(o.routes)
			maps.DeleteFunc(matching[i], func(_ string, r *outlineRoute) bool { return !p.meets(r.Expression) })
		}
		first, last := admit(matching[0], all[0]), admit(matching[len(all)-1], all[len(all)-1])
		for i := range len(all) - 1 {
			for _, routes := range reloadStates(matching[i], matching[i+1], all[i+1].routes) {
				now := admit(routes, all[i])
				allowedBy := func(a admission) bool { return a.backend != "" && (a.group == "" || a.group == now.group) }
				if now.backend != "" && !allowedBy(first) && !allowedBy(last) {
					return fmt.Sprintf("in push %d, %v gets %v between %v and %v", i+1, p, now, first, last)
				}
			}
		}
	}
	return ""
}

// reloadStates returns the routes that a request may match while the router goes from some
// to others. It updates all that stay, in any order, before it removes the rest.
func reloadStates(from, to, staying map[string]*outlineRoute) (states []map[string]*outlineRoute) {
	var updates, removals []string
	for id := range to {
		updates = append(updates, id)
	}
	for id := range from {
		if staying[id] == nil {
			removals = append(removals, id)
		} else if to[id] == nil {
			updates = append(updates, id)
		}
	}
	states = []map[string]*outlineRoute{from}
	for _, phase := range [][]string{updates, removals} {
		reachable := []map[string]*outlineRoute{states[len(states)-1]}
		for _, id := range phase {
			for _, state := range reachable {
				next := maps.Clone(state)
				delete(next, id)
				if to[id] != nil {
					next[id] = to[id]
				}
				reachable = append(reachable, next)
			}
		}
		states = append(states, reachable...)
	}
	return states
}

package kong

import (
	"encoding/json"
	"flag"
	"fmt"
	"go/token"
	"go/types"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/konglet/konglet"
)

var reloadSeeds = flag.Uint64("reload.seeds", 1500, "how many changes TestNoOrderOfAReloadLosesAGuard tries")

// A real Kong shows only the moments that a request happens to meet. This goes through
// every order in which its router could take a change, with every mix of stored and cached
// credentials, for random pairs of configs.
func TestNoOrderOfAReloadLosesAGuard(t *testing.T) {
	leaksWithoutBridge := 0
	for seed := range *reloadSeeds {
		random := rand.New(rand.NewPCG(seed, 0))
		a := randomSite(random, nil)
		b := randomSite(random, a)
		from, to := mustEncode(t, "expressions", a.snapshot()), mustEncode(t, "expressions", b.snapshot())
		steps := []*document{from, to}
		if firstLeak(steps, reloadAdmissions) != "" {
			leaksWithoutBridge++
		}
		for _, bridge := range bridgesBetween(from, to, Expressions) {
			steps = slices.Insert(steps, len(steps)-1, bridge.document)
		}
		if leak := firstLeak(steps, reloadAdmissions); leak != "" {
			t.Fatalf("seed %d, in %d pushes: %s\nfrom %+v\nto   %+v", seed, len(steps)-1, leak, a, b)
		}
	}
	if leaksWithoutBridge < 100 {
		t.Errorf("only %d of the changes needed a bridge", leaksWithoutBridge)
	}
}

// A site is a few routes and their backends, with an acl plugin here and there. A plugin is
// given by its one list and group, as in "allow red", and is absent if that is empty.
type site struct {
	routes   [4]siteRoute
	backends [2]string
	global   string
	// key and groups are those of the one consumer, who is absent if she has no key.
	key, groups string
}

type siteRoute struct {
	absent                          bool
	host, path, method, header, acl string
	backend                         int
}

// randomSite changes a few things about a site, or everything if it is nil.
func randomSite(random *rand.Rand, old *site) *site {
	s := new(site)
	if old != nil {
		*s = *old
	}
	// A small change has no other reason for a bridge that could hide a missing one.
	odds := 8 << random.IntN(3)
	set := func(field *string, choices ...string) {
		if old == nil || random.IntN(odds) == 0 {
			*field = choices[random.IntN(len(choices))]
		}
	}
	for i := range s.routes {
		r := &s.routes[i]
		set(&r.host, "", "a.example", "a.example")
		set(&r.path, "/", "/x", "/x/y")
		set(&r.method, "", "", "GET")
		set(&r.header, "", "", "", "", "mode")
		set(&r.acl, "", "", "allow red", "allow blue", "deny green")
		r.absent = r.absent != (random.IntN(odds) < 2)
		if random.IntN(odds) == 0 {
			r.backend ^= 1
		}
	}
	set(&s.backends[0], "", "", "allow red")
	set(&s.backends[1], "", "allow red", "allow blue", "deny red")
	set(&s.global, "", "", "", "allow red", "allow blue")
	odds = 3
	set(&s.key, "", "first", "first", "second")
	set(&s.groups, "", "red", "blue", "green", "red green")
	return s
}

func (s *site) snapshot() *konglet.Snapshot {
	acl := func(rule string) []*konglet.Plugin {
		list, group, found := strings.Cut(rule, " ")
		if !found {
			return nil
		}
		config := toJSON(map[string][]string{list: {group}})
		return []*konglet.Plugin{{Source: konglet.Source{ObjectRef: konglet.ObjectRef{Name: list + group}}, Name: "acl", Config: config}}
	}
	snapshot := &konglet.Snapshot{Plugins: acl(s.global)}
	for i, r := range s.routes {
		if r.absent {
			continue
		}
		route := &konglet.Route{Bindings: []konglet.Binding{{}}, Rules: []konglet.Rule{{
			Matches: []konglet.Match{{Path: r.path, Method: r.method}}, Plugins: acl(r.acl),
			Backends: []konglet.Backend{{Options: &konglet.BackendOptions{Plugins: acl(s.backends[r.backend])}}},
		}}}
		route.Source.Kind, route.Source.Name, route.Rules[0].Backends[0].Source.Name = "Ingress", fmt.Sprint("r", i), fmt.Sprint("backend", r.backend)
		if r.host != "" {
			route.Bindings[0].Hostnames = []string{r.host}
		}
		if r.header != "" {
			route.Rules[0].Matches[0].Headers = []konglet.ValueMatch{{Name: r.header, Value: "on"}}
		}
		snapshot.Routes = append(snapshot.Routes, route)
	}
	if s.key != "" {
		credentials := []konglet.Credential{{Type: "key-auth", Config: json.RawMessage(`{"key":"` + s.key + `"}`)}}
		for group := range strings.FieldsSeq(s.groups) {
			credentials = append(credentials, konglet.Credential{Type: "acl", Config: json.RawMessage(`{"group":"` + group + `"}`)})
		}
		snapshot.Consumers = []*konglet.Consumer{{Username: "eve", Credentials: credentials}}
	}
	fillIn(snapshot)
	return snapshot
}

// A probe has the values of an expression's fields.
type probe struct{ host, method, path, mode string }

var (
	predicatePattern = regexp.MustCompile(`[a-z(]*http\.([\w.]+)\)* (==|\^=) "([^"]*)"`)
	// conditions has the value of each Go expression of true and false that has come up.
	conditions = map[string]bool{}
)

// meets is for a router that knows some fields. No test of another one holds.
func (p probe) meets(expression string, known names) bool {
	condition := predicatePattern.ReplaceAllStringFunc(expression, func(predicate string) string {
		parts := predicatePattern.FindStringSubmatch(predicate)
		value := map[string]string{"host": p.host, "method": p.method, "path": p.path, "headers.mode": p.mode}[parts[1]]
		holds := value == parts[3] || (parts[2] == "^=" && strings.HasPrefix(value, parts[3]))
		return predicate[:len(predicate)-len(strings.TrimLeft(predicate, "("))] + strconv.FormatBool(holds && known[parts[1]])
	})
	if _, seen := conditions[condition]; !seen {
		result, err := types.Eval(token.NewFileSet(), nil, token.NoPos, condition)
		if err != nil {
			panic(err)
		}
		conditions[condition] = result.Value.String() == "true"
	}
	return conditions[condition]
}

// An admission says who gets in, and to which backend. With no backend nobody does, and
// with no acl, which is a plugin's config, all do.
type admission struct{ backend, acl string }

// A client is what Kong makes of a request's key.
type client struct {
	known  bool
	groups []string
}

// lets takes it that key-auth runs wherever acl does.
func (a admission) lets(c client) bool {
	if a.backend == "" || a.acl == "" {
		return a.backend != ""
	}
	listed := slices.ContainsFunc(c.groups, func(group string) bool { return strings.Contains(a.acl, group) })
	return c.known && listed == strings.Contains(a.acl, "allow")
}

// A stage is one of the configs that are pushed in turn.
type stage struct {
	*outline
	// fields are those that its routes mention. key and groups are its consumer's.
	fields names
	key    string
	groups []string
}

func stageOf(d *document) stage {
	services := names{}
	services.add("name", d.of(serviceList))
	s := stage{outline: outlineOf(d, d.of(routeList), services), fields: names{}}
	for _, r := range s.routes {
		for _, parts := range predicatePattern.FindAllStringSubmatch(r.Expression, -1) {
			s.fields[parts[1]] = true
		}
	}
	for _, e := range d.of(keyAuthList) {
		s.key = e.text("key")
	}
	for _, e := range d.of(aclList) {
		s.groups = append(s.groups, e.text("group"))
	}
	return s
}

// matching returns the routes that a request matches while the router knows some fields.
func (s stage) matching(p probe, known names) map[string]*outlineRoute {
	routes := maps.Clone(s.routes)
	maps.DeleteFunc(routes, func(_ string, r *outlineRoute) bool { return !p.meets(r.Expression, known) })
	return routes
}

// client also knows the keys red and blue, whose holders are always in the group of that name.
func (s stage) client(key string) client {
	if key == "red" || key == "blue" {
		return client{true, []string{key}}
	}
	return client{key == s.key, s.groups}
}

// reloadClients returns all that Kong may make of a key during a reload. It reads the key
// and the groups from its new store, unless it has cached them from the old one.
func reloadClients(from, to stage, key string) []client {
	old, fresh := from.client(key), to.client(key)
	clients := []client{old, fresh, {old.known, fresh.groups}}
	if from.key != "" { // Only the groups of a consumer who could sign in are ever cached.
		clients = append(clients, client{fresh.known, old.groups})
	}
	return clients
}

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
func firstLeak(steps []*document, meanwhile func(from, to stage, p probe) []admission) string {
	var all []stage
	for _, d := range steps {
		all = append(all, stageOf(d))
	}
	first, last := all[0], all[len(all)-1]
	for _, p := range []probe{
		{"a.example", "GET", "/x/y", "on"}, {"a.example", "PUT", "/x/y", ""}, {"a.example", "GET", "/x", ""},
		{"b.example", "GET", "/x/y", "on"}, {"a.example", "PUT", "/", "on"},
	} {
		before, after := admit(first.matching(p, first.fields), first.outline), admit(last.matching(p, last.fields), last.outline)
		turnedAway := slices.DeleteFunc([]string{"none", "red", "blue", "first", "second"}, func(key string) bool {
			return before.lets(first.client(key)) || after.lets(last.client(key))
		})
		for i, to := range all[1:] {
			from := all[i]
			for _, now := range meanwhile(from, to, p) {
				for _, key := range turnedAway {
					if slices.ContainsFunc(reloadClients(from, to, key), now.lets) {
						return fmt.Sprintf("in push %d, %v with key %s gets %v between %v and %v", i+1, p, key, now, before, after)
					}
				}
			}
		}
	}
	return ""
}

// reloadAdmissions returns all that a request may meet during a reload.
func reloadAdmissions(from, to stage, p probe) (admissions []admission) {
	// The router learns new fields once it has all its new routes, and the plugins change after that.
	states := append(reloadStates(from.matching(p, from.fields), to.matching(p, from.fields), to.routes), to.matching(p, to.fields))
	for _, routes := range states {
		admissions = append(admissions, admit(routes, from.outline))
	}
	return admissions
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

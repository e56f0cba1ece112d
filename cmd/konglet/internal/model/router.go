package model

import (
	"cmp"
	"crypto/sha1"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/konglet/konglet/kong"
)

// A Router finds the route for a request.
type Router struct {
	config *Config
	flavor kong.RouterFlavor
	// entries are in the order in which Kong tries them. byHost and onAnyHost hold their indexes.
	entries   []*entry
	byHost    map[string][]int
	onAnyHost []int
	// marks has what Konglet's snippet knows of listeners' hostnames. It is nil if there is no snippet.
	marks map[string]string
	// opaque are the routes that the model cannot follow, and Doubts say why.
	opaque []*Route
	Doubts []string
}

// An entry is a route, or those of its paths that Kong ranks together.
type entry struct {
	route     *Route
	paths     []string
	condition *term
	// Of the entries that match, the one with the highest priority wins, and then with the highest ID.
	priority uint64
	id       string
}

// NewRouter makes Kong's router for a config.
func NewRouter(c *Config, flavor kong.RouterFlavor) *Router {
	r := &Router{config: c, flavor: flavor, byHost: map[string][]int{}, marks: listenerMarks(c.plugins)}
	for _, route := range c.Routes {
		entries, err := entriesOf(route, flavor)
		if err != nil {
			r.opaque = append(r.opaque, route)
			r.Doubts = append(r.Doubts, fmt.Sprintf("the route %s of %s is left out: %v", route.Name, route.Owner(), err))
		}
		r.entries = append(r.entries, entries...)
	}
	slices.SortStableFunc(r.entries, func(a, b *entry) int {
		if flavor == kong.Traditional {
			return compareTraditional(a, b)
		}
		return cmp.Or(cmp.Compare(b.priority, a.priority), cmp.Compare(b.id, a.id))
	})
	for i, e := range r.entries {
		hosts := e.condition.exactHosts()
		if hosts == nil {
			r.onAnyHost = append(r.onAnyHost, i)
		}
		for _, host := range slices.Compact(slices.Sorted(slices.Values(hosts))) {
			r.byHost[host] = append(r.byHost[host], i)
		}
		if slices.ContainsFunc(e.condition.comparisons(), func(t *term) bool { return t.operator == "~" && t.regex == nil }) {
			r.opaque = append(r.opaque, e.route)
			r.Doubts = append(r.Doubts, fmt.Sprintf("%s has a regex that only PCRE can read, which is taken to match nothing", e.route.Owner()))
		}
	}
	r.Doubts = slices.Compact(slices.Sorted(slices.Values(r.Doubts)))
	return r
}

func (r *Route) isStream() bool {
	return slices.ContainsFunc(r.Protocols, func(p string) bool { return p == "tcp" || p == "udp" || strings.HasPrefix(p, "tls") })
}

func entriesOf(r *Route, flavor kong.RouterFlavor) (entries []*entry, _ error) {
	if r.Expression != "" {
		condition, err := parseExpression(r.Expression)
		if err != nil {
			return nil, err
		}
		return []*entry{{route: r, condition: allOf(condition, protocolTerm(r)), priority: 0xff<<56 | uint64(r.Priority), id: r.ID}}, nil
	}
	groups := groupPaths(r.Paths, flavor)
	for i, paths := range groups {
		e := &entry{route: r, paths: paths, condition: traditionalTerm(r, paths), priority: compatiblePriority(r, paths), id: r.ID}
		if flavor == kong.Expressions {
			e.condition = allOf(e.condition, protocolTerm(r))
		}
		if len(groups) > 1 {
			e.id = splitID(r.ID, i+1)
		}
		entries = append(entries, e)
	}
	return entries, nil
}

// protocolTerm is what the expressions router adds to a route. One for TLS alone takes plain
// requests too, in order to turn them away.
func protocolTerm(r *Route) *term {
	if len(r.Protocols) == 1 && slices.Contains([]string{"https", "tls", "tls_passthrough"}, r.Protocols[0]) {
		return allOf()
	}
	return anyOf(r.Protocols, func(protocol string) *term {
		return compare(fieldProtocol, "==", strings.NewReplacer("grpc", "http", "ws", "http", "_passthrough", "").Replace(protocol))
	})
}

// splitID is the version 5 UUID that Kong gives to one part of a route.
func splitID(id string, part int) string {
	sum := sha1.Sum([]byte("\x7f\x14\x5b\xf9\x0d\xce\x4f\x91\x98\xeb\xde\xbb\xce\x4b\x9f\x6b" + id + "#" + strconv.Itoa(part)))
	return fmt.Sprintf("%x-%x", sum[:4], sum[4:6]) // The rest never decides.
}

var markedHost = regexp.MustCompile(`\["([^"]+)"\]="([^"]*)"`)

// listenerMarks reads the table of Konglet's snippet, kong/lua/listener.lua.
func listenerMarks(globals []*Plugin) map[string]string {
	for _, p := range globals {
		for _, code := range texts(p.Config["rewrite"]) {
			if strings.Contains(code, `"Keep-Alive", "port="`) {
				marks := map[string]string{}
				for _, found := range markedHost.FindAllStringSubmatch(code, -1) {
					marks[found[1]] = found[2]
				}
				return marks
			}
		}
	}
	return nil
}

func texts(list any) (all []string) {
	items, _ := list.([]any)
	for _, item := range items {
		if text, ok := item.(string); ok {
			all = append(all, text)
		}
	}
	return all
}

// viewOf does to a request what Konglet's snippet does: of each site, the most specific hostname counts.
func (r *Router) viewOf(request Request) view {
	v := viewOf(request)
	if r.marks == nil || request.IsStream() {
		return v
	}
	marks, seen := fmt.Sprintf("port=%d ", request.Port), map[string]bool{}
	for name := strings.ToLower(v.first(fieldHost)); name != ""; name = nextWildcard(name) {
		for mark := range strings.FieldsSeq(r.marks[name]) {
			if site, _, _ := strings.Cut(mark, "="); !seen[site] {
				marks, seen[site] = marks+mark+" ", true
			}
		}
	}
	v[fieldMarks] = []string{marks}
	return v
}

// nextWildcard returns the narrowest wildcard that covers a name or a wildcard, or "".
func nextWildcard(name string) string {
	if _, parent, found := strings.Cut(strings.TrimPrefix(name, "*."), "."); found {
		return "*." + parent
	}
	return ""
}

// matches returns the entries that a request meets, in Kong's order. The winner is the first, and
// rivals are those that may win in its place by chance.
func (r *Router) matches(request Request, v view) (met, rivals []*entry) {
	for _, i := range slices.Sorted(slices.Values(slices.Concat(r.byHost[strings.ToLower(v.first(fieldHost))], r.onAnyHost))) {
		if e := r.entries[i]; e.route.isStream() == request.IsStream() && e.condition.holds(v) {
			met = append(met, e)
		}
	}
	if r.flavor == kong.Traditional && len(met) > 1 {
		rivals = r.shortcuts(met, v)
		met = append(rivals[:1:1], slices.DeleteFunc(met, func(e *entry) bool { return e == rivals[0] })...)
	}
	winners := rivals
	if winners == nil {
		winners = met[:min(len(met), 1)]
	}
	for _, e := range met {
		if slices.ContainsFunc(winners, func(winner *entry) bool { return r.ties(winner, e) }) {
			rivals = append(rivals, e)
		}
	}
	return met, rivals
}

func (r *Router) ties(a, b *entry) bool {
	if r.flavor == kong.Traditional {
		return slices.Equal(a.traditionalRank(), b.traditionalRank())
	}
	return (a.priority == b.priority && a.id == b.id) || (a.route.overflows() && b.route.overflows())
}

// A Miss is a route that did not get a request.
type Miss struct {
	Route *Route
	// Aspect is the one that it does not match. It is empty if the route matches and is outranked.
	Aspect Aspect
	// Wants is what the route tests of that aspect.
	Wants []string
}

// Misses returns the routes that match a request and lose, and then those that miss by one aspect, nearest first.
func (r *Router) Misses(request Request) (misses []Miss) {
	v := r.viewOf(request)
	met, _ := r.matches(request, v)
	listed := map[*Route]bool{}
	for i, e := range met {
		if i > 0 && !listed[e.route] {
			misses = append(misses, Miss{Route: e.route})
		}
		listed[e.route] = true
	}
	for _, aspect := range aspects() {
		var near []Miss
		for _, e := range r.entries {
			if !listed[e.route] && e.route.isStream() == request.IsStream() && e.condition.could(true, v, aspect) {
				listed[e.route], near = true, append(near, Miss{e.route, aspect, e.wants(aspect)})
			}
		}
		given := map[Aspect]string{ByPath: v.first(fieldPath), ByHost: v.first(fieldHost)}[aspect]
		slices.SortStableFunc(near, func(a, b Miss) int { return cmp.Compare(b.likeness(given), a.likeness(given)) })
		misses = append(misses, near...)
	}
	return misses
}

// likeness counts the bytes that a text starts or ends with in common with something that the route wants.
func (m Miss) likeness(text string) (best int) {
	for _, want := range m.Wants {
		start, end := 0, 0
		for start < min(len(text), len(want)) && text[start] == want[start] {
			start++
		}
		for start+end < min(len(text), len(want)) && text[len(text)-1-end] == want[len(want)-1-end] {
			end++
		}
		best = max(best, start+end)
	}
	return best
}

func (e *entry) wants(aspect Aspect) (wants []string) {
	for _, t := range e.condition.comparisons() {
		text := t.text
		switch {
		case aspectOf(t.field) != aspect, t.operator == ">":
			continue
		case aspect == ByHeader:
			text = strings.ReplaceAll(strings.TrimPrefix(t.field, fieldHeader), "_", "-") // A value may be a secret.
		case aspect == ByQuery:
			text = strings.TrimPrefix(t.field, fieldQuery)
		case t.regex != nil && aspect == ByPath:
			text = asWritten(t.regex)
		case t.operator == "=^":
			text = "*" + text
		case t.operator == "^=" && aspect == ByPath && text != "/":
			text = strings.TrimSuffix(text, "/")
		}
		text = strings.TrimSpace(text)
		if !slices.Contains(wants, text) {
			wants = append(wants, text)
		}
	}
	return wants
}

// asWritten takes the anchor from a path's regex, and gives the path itself if it matches only one.
func asWritten(re *regexp.Regexp) string {
	text, anchored := strings.CutPrefix(re.String(), "^(?:")
	if anchored {
		text = strings.TrimSuffix(text, ")")
	}
	if path := strings.ReplaceAll(strings.TrimSuffix(text, "$"), `\`, ""); regexp.QuoteMeta(path)+"$" == text {
		return path
	}
	return text
}

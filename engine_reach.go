package konglet

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"unique"
)

// This file says which requests an object's routes take, so that two versions of it can
// be compared. Places and matches are never multiplied out: one route may have thousands
// of the one and hundreds of the other.

// A place is where requests meet a route. An entrance is one of its matches there.
type place struct {
	// Listener has no name, so that to rename one opens no new entrance.
	Listener
	hostname  string
	isDefault bool
	// options are those that decide which requests the route gets, as JSON.
	options unique.Handle[string]
}

// placesOf returns the places of each route.
func placesOf(routes []*Route) [][]place {
	places, spelt := make([][]place, len(routes)), map[*RouteOptions]unique.Handle[string]{}
	for i, route := range routes {
		options, known := spelt[route.Options]
		if !known {
			o := cmp.Or(route.Options, &RouteOptions{})
			options = unique.Make(textOf(RouteOptions{
				Protocols: o.Protocols, Methods: o.Methods, HostAliases: o.HostAliases, SNIs: o.SNIs, Headers: o.Headers, RegexPriority: o.RegexPriority,
			}))
			spelt[route.Options] = options
		}
		for _, binding := range route.Bindings {
			if len(binding.Hostnames) == 0 {
				places[i] = append(places[i], place{binding.address(), "", route.Default, options})
			}
			for _, hostname := range binding.Hostnames {
				places[i] = append(places[i], place{binding.address(), hostname, route.Default, options})
			}
		}
	}
	return places
}

// matchesOf spells out a rule's matches, without their positions. A stream's rule, which
// takes every connection, gets one that is empty.
func matchesOf(rule *Rule) []string {
	matches := make([]string, max(1, len(rule.Matches)))
	for i, match := range rule.Matches {
		match.Index = 0
		matches[i] = textOf(match)
	}
	return matches
}

// textOf makes a map key of a value that has lists in it.
func textOf[T Match | RouteOptions](value T) string {
	text, _ := json.Marshal(value) // Both types are plain data.
	return string(text)
}

// A matchTable says which rule takes each match. Places with the same routes share one.
type matchTable struct{ rules map[string]*Rule }

// rule returns nil if the table is nil, or lacks the match.
func (t *matchTable) rule(match string) *Rule {
	if t == nil {
		return nil
	}
	return t.rules[match]
}

// with returns a table that also has the matches of some later rules.
func (t *matchTable) with(rules []Rule) *matchTable {
	next := &matchTable{map[string]*Rule{}}
	if t != nil {
		maps.Copy(next.rules, t.rules)
	}
	for i := range rules {
		for _, match := range matchesOf(&rules[i]) {
			next.rules[match] = cmp.Or(next.rules[match], &rules[i])
		}
	}
	return next
}

// A reach says which of an object's rules takes the requests at each entrance.
type reach map[place]*matchTable

func reachOf(routes []*Route) reach {
	r := reach{}
	for i, places := range placesOf(routes) {
		grown := map[*matchTable]*matchTable{}
		for _, at := range places {
			had := r[at]
			if grown[had] == nil {
				next := had.with(routes[i].Rules)
				grown[had], grown[next] = next, next
			}
			r[at] = grown[had]
		}
	}
	return r
}

// anyEntrance reports whether a test holds for the rule at some entrance of r, and the
// one that old has there, which may be nil.
func (r reach) anyEntrance(old reach, test func(rule, before *Rule) bool) bool {
	compared := map[[2]*matchTable]bool{}
	for at, table := range r {
		pair := [2]*matchTable{table, old[at]}
		if compared[pair] {
			continue
		}
		compared[pair] = true
		for match, rule := range table.rules {
			if test(rule, old[at].rule(match)) {
				return true
			}
		}
	}
	return false
}

// tablesAt returns the distinct tables of some places.
func (r reach) tablesAt(places []place) (tables []*matchTable) {
	for _, at := range places {
		if table := r[at]; table != nil && !slices.Contains(tables, table) {
			tables = append(tables, table)
		}
	}
	return tables
}

// failOutside returns routes that have a Fault at those entrances of some routes which a
// reach lacks. Only the rules that fails picks are looked at.
func failOutside(routes []*Route, served reach, fault string, fails func(*Route, Rule) bool) (failing []*Route) {
	for i, places := range placesOf(routes) {
		route := routes[i]
		rules := slices.DeleteFunc(slices.Clone(route.Rules), func(rule Rule) bool { return !fails(route, rule) })
		byTable, named := map[*matchTable]*Route{}, map[Listener]Listener{}
		for _, binding := range route.Bindings {
			named[binding.address()] = binding.Listener
		}
		for _, at := range places {
			table := served[at]
			if byTable[table] == nil {
				copied := *route
				copied.Bindings, copied.Rules = nil, table.failOthers(rules, fault)
				byTable[table] = &copied
				if len(copied.Rules) > 0 {
					failing = append(failing, &copied)
				}
			}
			byTable[table].bindAt(named[at.Listener], at.hostname)
		}
	}
	return failing
}

// failOthers returns rules that have a Fault, and the matches that the table lacks.
func (t *matchTable) failOthers(rules []Rule, fault string) (failing []Rule) {
	for _, rule := range rules {
		failed, lacksAny := Rule{Index: rule.Index, Name: rule.Name, Fault: fault}, false
		for i, match := range matchesOf(&rule) {
			if t.rule(match) != nil {
				continue
			}
			lacksAny = true
			if len(rule.Matches) > 0 {
				failed.Matches = append(failed.Matches, rule.Matches[i])
			}
		}
		if lacksAny {
			failing = append(failing, failed)
		}
	}
	return failing
}

// bindAt adds a place to a route that is being built. Those of one listener come together.
func (r *Route) bindAt(listener Listener, hostname string) {
	if len(r.Bindings) == 0 || r.Bindings[len(r.Bindings)-1].Listener != listener {
		r.Bindings = append(r.Bindings, Binding{Listener: listener})
	}
	if last := &r.Bindings[len(r.Bindings)-1]; hostname != "" {
		last.Hostnames = append(last.Hostnames, hostname)
	}
}

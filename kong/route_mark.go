package kong

import (
	"fmt"
	"slices"
	"strings"

	"github.com/konglet/konglet"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// Kong's router knows nothing of listeners. Mostly a host and a scheme will do for one.
// Where they will not, lua/listener.lua runs before the router and marks each request with
// its real port. On a site with many listeners it also marks the kind of listener that
// the request belongs to, so that no route has to name them all.

const (
	markField = "http.headers.keep_alive"
	// manyListeners is the most that a route names one by one. A route's own hostnames are no more.
	manyListeners = 16
)

// A listenerClass is the listeners of one site whose hostnames have one rank.
type listenerClass struct {
	site listenerSite
	rank int64
	// whole is set for a route that takes all the requests of its listener.
	whole bool
}

func (s listenerSite) mark() string {
	return fmt.Sprintf("%016x=", digest(s.gateway.Namespace, s.gateway.Name, fmt.Sprint(s.ProxyPort)))
}

func (c listenerClass) mark() string { return fmt.Sprintf("%s%d ", c.site.mark(), c.rank) }

// term holds for the requests that belong to a listener of the class.
func (c listenerClass) term() string {
	if c.rank == 0 {
		return not(predicate(markField, "contains", c.site.mark()))
	}
	return predicate(markField, "contains", c.mark())
}

// markingPlugin returns the global plugin that can run the snippet, if there is one. Kong has
// one of each name, so the snippet joins the user's own, unless that is kept from HTTP.
func (p profile) markingPlugin(globals []*konglet.Plugin) string {
	for _, name := range []string{preFunction, postFunction} {
		forStreams := func(g *konglet.Plugin) bool { return g.Name == name && !g.Disabled && !runsOnHTTP(g) }
		if p.matchesHTTPPorts() && p.runsLua(name) && !slices.ContainsFunc(globals, forStreams) {
			return name
		}
	}
	return ""
}

// inheritsMany reports whether a route has its hosts from many listeners.
func inheritsMany(r *konglet.Route) bool {
	names := map[string]bool{}
	for i := 0; i < len(r.Bindings) && len(r.Bindings) > manyListeners && len(names) <= manyListeners; i++ {
		if b := &r.Bindings[i]; b.Hostname != "" && (len(b.Hostnames) == 0 || slices.Contains(b.Hostnames, b.Hostname)) {
			names[b.Hostname] = true
		}
	}
	return len(names) > manyListeners
}

func (ls listenerIndex) hasManyExceptions(l konglet.Listener, host string) bool {
	return hostRank(host) != exactHostRank && len(ls.beneath[siteOf(l)][l.Hostname]) > manyListeners
}

// crowdedSites returns those where some route would have to name many listeners, with their hostnames by rank.
func (ls listenerIndex) crowdedSites(routes []*konglet.Route) map[listenerSite]map[int64][]string {
	candidates, crowded := map[listenerSite]bool{}, map[listenerSite]map[int64][]string{}
	for at, names := range ls.beneath {
		if len(names[""]) > manyListeners && at.Protocol != gatewayv1.TLSProtocolType {
			candidates[at] = true
		}
	}
	for i := 0; i < len(routes) && len(candidates) > 0; i++ {
		r := routes[i]
		inherits := inheritsMany(r)
		for j := range r.Bindings {
			b := &r.Bindings[j]
			at, manyExceptions := siteOf(b.Listener), func(host string) bool { return ls.hasManyExceptions(b.Listener, host) }
			if !candidates[at] || (!inherits && !slices.ContainsFunc(hostsOf(b, optionsOf(r).HostAliases), manyExceptions)) {
				continue
			}
			delete(candidates, at)
			crowded[at] = map[int64][]string{}
			for _, name := range ls.beneath[at][""] {
				crowded[at][hostRank(name)] = append(crowded[at][hostRank(name)], name)
			}
		}
	}
	return crowded
}

// markingCode returns the snippet that marks requests, or "" if no route needs it.
func (e *encoder) markingCode() string {
	ls := e.shared.listeners
	manyPorts := ls.count(gatewayv1.HTTPProtocolType) > 1 || ls.count(gatewayv1.HTTPSProtocolType) > 1
	if !manyPorts && len(ls.marked) == 0 {
		return ""
	}
	marks := map[string][]string{}
	for at, ranks := range ls.marked {
		for rank, names := range ranks {
			mark := listenerClass{site: at, rank: rank}.mark()
			for _, name := range names {
				marks[name] = append(marks[name], mark)
			}
		}
	}
	joined := make(map[string]string, len(marks))
	for name, own := range marks {
		slices.Sort(own)
		joined[name] = strings.Join(own, "")
	}
	return "local conf = " + luaTable(luaEntries(joined)...) + "\n" + compactLua(listenerLua)
}

// hostsTerms both hold for the requests that reach some hosts, for a route with the given
// protocols. The second is for the schemes, ports and listeners, if all the hosts have the same.
func (e *encoder) hostsTerms(hosts []virtualHost, protocols []string) (hostsTerm, waysTerm string) {
	type way struct {
		term  string
		class listenerClass
	}
	var ways []way
	names, terms := map[way][]string{}, map[string]string{}
	add := func(w way, host string) {
		if names[w] == nil {
			ways = append(ways, w)
		}
		names[w] = append(names[w], host)
	}
	// Many hosts are reached in the same way, whose term is then written once.
	termOf := func(d entryPoint) string {
		key := string(d.protocol)
		if len(d.ports)+len(d.except) > 0 {
			key = fmt.Sprint(d.protocol, d.ports, d.except)
		}
		if _, known := terms[key]; !known {
			terms[key] = e.entryPointTerm(d, protocols)
		}
		return terms[key]
	}
	for _, s := range hosts {
		var plain []string
		for _, d := range forBothSchemes(s.entryPoints) {
			if d.class == (listenerClass{}) {
				plain = append(plain, termOf(d))
			} else {
				add(way{termOf(d), d.class}, s.host)
			}
		}
		if plain != nil {
			add(way{term: anyOf(plain...)}, s.host)
		}
	}
	if len(ways) == 1 {
		return e.classTerm(ways[0].class, names[ways[0]]), ways[0].term
	}
	return anyValue(ways, func(w way) string { return allOf(e.classTerm(w.class, names[w]), w.term) }), ""
}

// classTerm holds for some hosts on the listeners of a class, which may be none. If they
// are most of the class, it names the rest.
func (e *encoder) classTerm(c listenerClass, hosts []string) string {
	all := e.shared.listeners.marked[c.site][c.rank]
	if c.whole && c.rank > 0 && 2*len(hosts) > len(all) {
		own := map[string]bool{}
		for _, host := range hosts {
			own[host] = true
		}
		return allOf(c.term(), e.profile.exceptTerm(hostField, slices.DeleteFunc(slices.Clone(all), func(host string) bool { return own[host] })))
	}
	term := anyValue(hosts, func(host string) string { return hostTerm(hostField, host) })
	if c == (listenerClass{}) || c.rank == exactHostRank {
		return term
	}
	return allOf(term, c.term())
}

// forBothSchemes makes one entry point of two that differ only in their scheme.
func forBothSchemes(entries []entryPoint) []entryPoint {
	if len(entries) == 2 && entries[0].protocol != entries[1].protocol && entries[0].class == entries[1].class &&
		len(entries[0].ports)+len(entries[1].ports) == 0 && slices.Equal(entries[0].except, entries[1].except) {
		return []entryPoint{{except: entries[0].except}}
	}
	return entries
}

func (e *encoder) entryPointTerm(d entryPoint, protocols []string) string {
	var scheme string
	switch {
	case e.profile.leavesSchemeToKong(protocols) && d.protocol != gatewayv1.HTTPSProtocolType:
	case d.protocol != "":
		scheme = e.profile.schemeTerm(schemeOf(d.protocol))
	case len(protocols) != 1 || protocols[0] == "https":
		// Kong appends a test of the scheme for any other lone protocol, so this mentions what it needs.
	case strings.HasSuffix(protocols[0], "s") && protocols[0] != "ws":
		scheme = e.profile.schemeTerm("https")
	default:
		scheme = e.profile.schemeTerm("http")
	}
	return allOf(scheme, e.httpPortTerm(d.protocol, d.ports), e.profile.exceptTerm(hostField, d.except))
}

package kong

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/konglet/konglet"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// A listenerSite is one port of one Gateway. Its listeners, with those of the Gateway's
// ListenerSets, take requests from each other and from nobody else.
type listenerSite struct {
	gateway konglet.Key
	konglet.ProxyPort
}

func siteOf(l konglet.Listener) listenerSite {
	return listenerSite{l.Gateway, konglet.ProxyPort{Protocol: l.Protocol, Port: l.Port}}
}

// A listenerIndex has what a route needs to know of the listeners that it is not
// bound to.
type listenerIndex struct {
	// beneath has the hostnames of each site's listeners, and always the empty one.
	// With each are the more specific ones that it covers, sorted.
	beneath map[listenerSite]map[string][]string
	portIndex
	// marked has the sites whose routes go by the marks of lua/listener.lua, with their hostnames by rank.
	marked map[listenerSite]map[int64][]string
	// plainStreams reports a TCP or UDP route, and wildStreams a wildcard server name.
	plainStreams, wildStreams bool
}

func (p profile) indexListeners(s *konglet.Snapshot) listenerIndex {
	ls := listenerIndex{beneath: map[listenerSite]map[string][]string{}, portIndex: p.indexPorts(s)}
	for _, l := range s.Listeners {
		if at := siteOf(*l); l.Hostname != "" {
			if ls.beneath[at] == nil {
				ls.beneath[at] = map[string][]string{"": nil}
			}
			ls.beneath[at][l.Hostname] = nil
		}
	}
	for _, names := range ls.beneath {
		for _, name := range slices.Sorted(maps.Keys(names))[1:] {
			for outer := range covering(name) {
				if inner, ok := names[outer]; ok && outer != name {
					names[outer] = append(inner, name)
				}
			}
		}
	}
	for _, r := range s.Routes {
		if isStream(r) {
			ls.plainStreams = ls.plainStreams || r.Source.Kind != "TLSRoute"
			ls.wildStreams = ls.wildStreams || slices.ContainsFunc(r.Bindings, hasWildcard)
		}
	}
	if p.markingPlugin(s.Plugins) != "" {
		ls.marked = ls.crowdedSites(s.Routes)
	}
	return ls
}

// covering yields the hostnames that cover a host, from the host itself to the empty one.
func covering(host string) iter.Seq[string] {
	return func(yield func(string) bool) {
		if host == "" || !yield(host) {
			return
		}
		for i := range len(host) {
			if host[i] == '.' && host[:i] != "*" && !yield("*"+host[i:]) {
				return
			}
		}
		yield("")
	}
}

func hasWildcard(b konglet.Binding) bool {
	return slices.ContainsFunc(hostsOf(&b, nil), func(host string) bool { return strings.Contains(host, "*") })
}

// covers reports whether all that inner matches, outer matches too.
func covers(outer, inner string) bool {
	return outer == "" || outer == inner || (outer[0] == '*' && strings.HasSuffix(inner, outer[1:]))
}

// isTaken reports whether a more specific listener than l takes all requests for a host.
func (ls listenerIndex) isTaken(l konglet.Listener, host string) bool {
	names := ls.beneath[siteOf(l)]
	if names == nil || hostRank(l.Hostname) == exactHostRank {
		return false
	}
	for other := range covering(host) {
		if _, ok := names[other]; ok {
			return hostRank(other) > hostRank(l.Hostname)
		}
	}
	return false
}

// exceptions returns the hostnames that more specific listeners take from a host on listener l.
func (ls listenerIndex) exceptions(l konglet.Listener, host string) []string {
	beneath := ls.beneath[siteOf(l)][l.Hostname]
	if hostRank(host) == exactHostRank {
		return nil
	}
	if host == l.Hostname || strings.HasSuffix(host, "*") {
		return beneath
	}
	return slices.DeleteFunc(slices.Clone(beneath), func(other string) bool { return !covers(host, other) })
}

// hostsOf returns a binding's hosts, with the extra ones that annotations give.
// The empty host is any host, and extra ones narrow it, as they do in KIC.
func hostsOf(b *konglet.Binding, extra []string) []string {
	hosts := slices.Clone(b.Hostnames)
	if len(hosts) == 0 && b.Hostname != "" {
		hosts = []string{b.Hostname}
	}
	for _, host := range extra {
		hosts = append(hosts, strings.ToLower(host))
	}
	if len(hosts) == 0 {
		return []string{""}
	}
	return distinct(hosts)
}

// A virtualHost is one host of an HTTP route, and the ways by which requests reach it.
type virtualHost struct {
	host        string
	entryPoints []entryPoint
}

// An entryPoint stands for the listeners of one protocol through which a
// virtualHost is reached.
type entryPoint struct {
	// protocol is empty for an Ingress, which is served on all of them.
	protocol gatewayv1.ProtocolType
	// ports are as Kong's router sees them, and are empty if the port makes no difference.
	ports []int32
	// except are the hostnames that more specific listeners take away.
	except []string
	// class stands in for those on a marked site. It is also set where the host is the
	// listener's own, and the route has many such.
	class listenerClass
}

// virtualHostsOf returns a route's hosts, and those that other listeners take from it altogether.
func (e *encoder) virtualHostsOf(r *konglet.Route, aliases []string) (hosts, taken []virtualHost) {
	ls, places, inherits := e.shared.listeners, map[string]int{}, inheritsMany(r)
	aliased := map[listenerSite]bool{}
	for i := range r.Bindings {
		b, extra := &r.Bindings[i], aliases
		// All of a site's listeners with an exact hostname reach an alias in the same way.
		if at := siteOf(b.Listener); len(aliases) > 0 && hostRank(b.Hostname) == exactHostRank {
			if aliased[at] {
				extra = nil
			}
			aliased[at] = true
		}
		for _, host := range hostsOf(b, extra) {
			if ls.isTaken(b.Listener, host) {
				taken = append(taken, virtualHost{host: host})
				continue
			}
			if _, known := places[host]; !known {
				places[host], hosts = len(hosts), append(hosts, virtualHost{host: host})
			}
			fresh := e.entryPointOf(b, host, inherits)
			d := findOrAppend(&hosts[places[host]].entryPoints, fresh, func(d entryPoint) bool {
				return d.protocol == fresh.protocol && d.class == fresh.class &&
					(len(d.ports) == 0) == (len(fresh.ports) == 0) && slices.Equal(d.except, fresh.except)
			})
			d.ports = appendNew(d.ports, fresh.ports...)
		}
	}
	return hosts, slices.DeleteFunc(taken, func(s virtualHost) bool {
		_, known := places[s.host]
		places[s.host] = -1
		return known
	})
}

func (e *encoder) entryPointOf(b *konglet.Binding, host string, inherits bool) entryPoint {
	ls, d := e.shared.listeners, entryPoint{protocol: b.Protocol}
	// The traditional routers test neither a port nor a listener. Their ports tell which routes are rivals.
	if ls.needsPort(b.Listener) && (e.profile.matchesHTTPPorts() || e.profile.flavor != Expressions) {
		d.ports = []int32{e.profile.mapped(targetPort(b.Listener))}
	}
	if e.profile.flavor != Expressions {
		return d
	}
	at := siteOf(b.Listener)
	if ls.marked[at] != nil && ((inherits && host == b.Hostname && host != "") || ls.hasManyExceptions(b.Listener, host)) {
		d.class = listenerClass{at, hostRank(b.Hostname), host == b.Hostname}
	} else {
		d.except = ls.exceptions(b.Listener, host)
	}
	return d
}

// servedHosts is virtualHostsOf, less the hosts for which Kong would refuse a whole route.
func (b partBuilder) servedHosts(r *konglet.Route) (hosts, taken []virtualHost) {
	hosts, taken = b.virtualHostsOf(r, optionsOf(r).HostAliases)
	b.warnOfPorts(r, hosts)
	return b.withoutBadHosts(r, hosts), b.withoutBadHosts(r, taken)
}

func (b partBuilder) withoutBadHosts(r *konglet.Route, hosts []virtualHost) []virtualHost {
	return slices.DeleteFunc(hosts, func(s virtualHost) bool {
		bad := b.profile.flavor != Expressions && s.host != "" && !isHostPort(strings.Replace(s.host, "*", "any", 1))
		if bad {
			b.refuse(r.Source.ObjectRef, fmt.Errorf("the host %q is left out, since Kong takes only a DNS name or an IP address", s.host))
		}
		return bad
	})
}

// isDNSName reports whether Kong takes a text for a name. Digits and dots alone are an address to it.
func isDNSName(name string) bool {
	return onlyWordChars(name, "-.") && strings.Trim(name, "0123456789.") != "" &&
		!strings.Contains("."+name, "..") && !strings.Contains(name+".", "-.")
}

// isHostPort reports whether Kong takes a text for a name or an address, with a port or without.
func isHostPort(text string) bool {
	if host, port, err := net.SplitHostPort(text); err == nil {
		if _, err := strconv.ParseUint(port, 10, 16); err != nil {
			return false
		}
		text = host
	}
	return isDNSName(text) || net.ParseIP(strings.Trim(text, "[]")) != nil
}

// findOrAppend returns the first element that fits, or else the one appended.
func findOrAppend[T any](s *[]T, fresh T, fits func(T) bool) *T {
	i := slices.IndexFunc(*s, fits)
	if i < 0 {
		i, *s = len(*s), append(*s, fresh)
	}
	return &(*s)[i]
}

func targetPort(l konglet.Listener) int32 { return cmp.Or(l.TargetPort, l.Port) }

// boundTo reports whether a route has a listener of the protocol.
func boundTo(r *konglet.Route, protocol gatewayv1.ProtocolType) bool {
	return slices.ContainsFunc(r.Bindings, func(b konglet.Binding) bool { return b.Protocol == protocol })
}

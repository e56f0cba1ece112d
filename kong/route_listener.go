package kong

import (
	"cmp"
	"slices"
	"strings"

	"github.com/konglet/konglet"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// A listenerIndex has what a route needs to know of the listeners that it is not
// bound to.
type listenerIndex struct {
	// hostnames are those that are claimed on each port.
	hostnames map[konglet.ProxyPort][]string
	// manyPorts holds the protocols whose listeners differ in port.
	manyPorts map[gatewayv1.ProtocolType]bool
	// plainStreams reports a TCP or UDP route, and wildStreams a wildcard server name.
	plainStreams, wildStreams bool
}

func indexListeners(s *konglet.Snapshot) listenerIndex {
	ls := listenerIndex{hostnames: map[konglet.ProxyPort][]string{}, manyPorts: map[gatewayv1.ProtocolType]bool{}}
	ports := map[gatewayv1.ProtocolType]int32{}
	for _, l := range s.Listeners {
		if port, ok := ports[l.Protocol]; ok && port != l.Port {
			ls.manyPorts[l.Protocol] = true
		}
		ports[l.Protocol] = l.Port
		if l.Hostname != "" {
			key := konglet.ProxyPort{Protocol: l.Protocol, Port: l.Port}
			ls.hostnames[key] = append(ls.hostnames[key], l.Hostname)
		}
	}
	for key, names := range ls.hostnames {
		slices.Sort(names)
		ls.hostnames[key] = slices.Compact(names)
	}
	for _, r := range s.Routes {
		if isStream(r) {
			ls.plainStreams = ls.plainStreams || r.Source.Kind != "TLSRoute"
			ls.wildStreams = ls.wildStreams || slices.ContainsFunc(r.Bindings, hasWildcard)
		}
	}
	return ls
}

func hasWildcard(b konglet.Binding) bool {
	return slices.ContainsFunc(hostsOf(&b, nil), func(host string) bool { return strings.Contains(host, "*") })
}

// covers reports whether all that inner matches, outer matches too.
func covers(outer, inner string) bool {
	return outer == "" || outer == inner || (outer[0] == '*' && strings.HasSuffix(inner, outer[1:]))
}

// isolate returns the hostnames that more specific listeners take from a host on
// listener l. It returns false if they leave nothing.
func (ls listenerIndex) isolate(l konglet.Listener, host string) (except []string, ok bool) {
	rank := hostRank(l.Hostname)
	if rank == exactHostRank {
		return nil, true
	}
	for _, other := range ls.hostnames[konglet.ProxyPort{Protocol: l.Protocol, Port: l.Port}] {
		overlaps := covers(host, other) || strings.HasSuffix(host, "*")
		switch {
		case !overlaps && !covers(other, host), hostRank(other) <= rank:
		case covers(other, host):
			return nil, false
		default:
			except = append(except, other)
		}
	}
	return except, true
}

// hostsOf returns a binding's hosts, with the extra ones that annotations give.
// The empty host is any host, and extra ones narrow it, as they do in KIC.
func hostsOf(b *konglet.Binding, extra []string) []string {
	hosts := slices.Clone(b.Hostnames)
	if len(hosts) == 0 && b.Hostname != "" {
		hosts = []string{b.Hostname}
	}
	for _, host := range extra {
		hosts = appendNew(hosts, strings.ToLower(host))
	}
	if len(hosts) == 0 {
		return []string{""}
	}
	return hosts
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
	// ports is empty if the port makes no difference.
	ports []int32
	// except are the hostnames that more specific listeners take away.
	except []string
}

func (e *encoder) virtualHostsOf(r *konglet.Route) []virtualHost {
	var hosts []virtualHost
	for i := range r.Bindings {
		b := &r.Bindings[i]
		for _, host := range hostsOf(b, optionsOf(r).HostAliases) {
			except, ok := e.shared.listeners.isolate(b.Listener, host)
			if !ok {
				continue
			}
			s := findOrAppend(&hosts, virtualHost{host: host}, func(s virtualHost) bool { return s.host == host })
			d := findOrAppend(&s.entryPoints, entryPoint{protocol: b.Protocol, except: except}, func(d entryPoint) bool {
				return d.protocol == b.Protocol && slices.Equal(d.except, except)
			})
			if e.shared.listeners.manyPorts[b.Protocol] && e.profile.matchesHTTPPorts() {
				// Kong takes the port from the Host header if there is one.
				d.ports = appendNew(d.ports, b.Port, targetPort(b), e.profile.mapped(targetPort(b)))
			}
		}
	}
	return hosts
}

// findOrAppend returns the first element that fits, or else the one appended.
func findOrAppend[T any](s *[]T, fresh T, fits func(T) bool) *T {
	i := slices.IndexFunc(*s, fits)
	if i < 0 {
		i, *s = len(*s), append(*s, fresh)
	}
	return &(*s)[i]
}

func targetPort(b *konglet.Binding) int32 { return cmp.Or(b.TargetPort, b.Port) }

// boundTo reports whether a route has a listener of the protocol.
func boundTo(r *konglet.Route, protocol gatewayv1.ProtocolType) bool {
	return slices.ContainsFunc(r.Bindings, func(b konglet.Binding) bool { return b.Protocol == protocol })
}

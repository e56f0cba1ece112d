package kong

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/konglet/konglet"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// Kong caches each match under the values of the fields that any route mentions. Two
// fields break that rule. net.protocol is left out of the key. And on HTTP, net.dst.port
// is cached by the real port, but matched by the one in the Host header if there is one.
// An expression that went by either alone would let one request change another's answer.
// So it also mentions fields that settle them, in terms that never hold.
const (
	// A port has one scheme. The Host header can give any number, but none is above this one.
	mentionPort = "net.dst.port > 9223372036854775807"
	// The key has the Host header whole, with its port.
	mentionHost = `(http.host == "" && http.host != "")`
	// Nothing tells TCP from UDP on one port, but a client seldom has one source port for both.
	mentionClient = "(net.src.port < 0 && net.src.ip == 0.0.0.0)"
)

// A portIndex says which routes must test the port. Its ports are as Kong's router sees
// them, which is after port_maps.
type portIndex struct {
	// ports has the ports that clients dial for each protocol, with Kong's own behind each.
	ports map[gatewayv1.ProtocolType]map[int32]int32
	// anywhere has, for some protocols, a port that needs no test: see indexPorts.
	anywhere map[gatewayv1.ProtocolType]int32
	// idle has Kong's ports that no listener is on. Routes are kept off them, or else deleting
	// the Gateway on one port would open it to the routes of another.
	idle map[gatewayv1.ProtocolType][]int32
	// dualPorts are those that take both TCP and UDP.
	dualPorts map[int32]bool
}

// indexPorts lets a listener on 80 work with Kong on 8000, where nothing maps one to the
// other. Its routes are then served on every port. If the oldest Gateway has just that
// one port for the protocol, it stays so when younger Gateways bring others.
func (p profile) indexPorts(s *konglet.Snapshot) portIndex {
	x := portIndex{ports: map[gatewayv1.ProtocolType]map[int32]int32{}, anywhere: map[gatewayv1.ProtocolType]int32{}, dualPorts: map[int32]bool{}}
	oldest := map[gatewayv1.ProtocolType]*konglet.Listener{}
	for _, l := range s.Listeners {
		port := p.mapped(targetPort(*l))
		switch first := oldest[l.Protocol]; {
		case first == nil:
			oldest[l.Protocol], x.ports[l.Protocol] = l, map[int32]int32{}
			if !p.listensOn(l.Protocol, port) {
				x.anywhere[l.Protocol] = port
			}
		case first.Gateway == l.Gateway && first.Port != l.Port:
			delete(x.anywhere, l.Protocol)
		}
		x.ports[l.Protocol][l.Port] = port
	}
	x.idle = p.idlePorts(x.ports)

	udp, tcp := map[int32]bool{}, map[int32]bool{}
	note := func(protocol gatewayv1.ProtocolType, port int32) {
		switch protocol {
		case gatewayv1.UDPProtocolType:
			udp[p.mapped(port)] = true
		case gatewayv1.TCPProtocolType, gatewayv1.TLSProtocolType:
			tcp[p.mapped(port)] = true
		}
	}
	for _, port := range p.ports {
		note(port.Protocol, port.Port)
	}
	for _, l := range s.Listeners {
		note(l.Protocol, targetPort(*l))
	}
	for _, r := range s.Routes {
		if isIngress(r) && isStream(r) {
			note(r.Bindings[0].Protocol, targetPort(r.Bindings[0].Listener))
		}
	}
	for port := range udp {
		if tcp[port] {
			x.dualPorts[port] = true
		}
	}
	return x
}

// idlePorts is for the protocols whose port the router can test, and that have a listener on one of Kong's ports.
func (p profile) idlePorts(used map[gatewayv1.ProtocolType]map[int32]int32) map[gatewayv1.ProtocolType][]int32 {
	idle := map[gatewayv1.ProtocolType][]int32{}
	for _, own := range p.ports {
		ports, port := slices.Collect(maps.Values(used[own.Protocol])), p.mapped(own.Port)
		testable := p.matchesHTTPPorts() || own.Protocol == gatewayv1.TLSProtocolType
		if testable && !slices.Contains(ports, port) && slices.ContainsFunc(ports, func(port int32) bool { return p.listensOn(own.Protocol, port) }) {
			idle[own.Protocol] = appendNew(idle[own.Protocol], port)
		}
	}
	return idle
}

// count returns how many ports of a protocol there are to tell apart.
func (x portIndex) count(protocol gatewayv1.ProtocolType) int {
	return len(x.ports[protocol]) + len(x.idle[protocol])
}

// listensOn is true of any port if Kong's are unknown.
func (p profile) listensOn(protocol gatewayv1.ProtocolType, mapped int32) bool {
	return p.ports == nil || slices.ContainsFunc(p.ports, func(port konglet.ProxyPort) bool {
		return port.Protocol == protocol && p.mapped(port.Port) == mapped
	})
}

// needsPort reports whether a listener's routes must test the port.
func (x portIndex) needsPort(l konglet.Listener) bool {
	return x.count(l.Protocol) > 1 && x.ports[l.Protocol][l.Port] != x.anywhere[l.Protocol]
}

// needsTLSPort is for a route with a server name. traditional_compatible skips that name
// for a plain connection, which the port must then keep out.
func (ls listenerIndex) needsTLSPort(port int32, flavor RouterFlavor) bool {
	if port == ls.anywhere[gatewayv1.TLSProtocolType] {
		return ls.plainStreams && flavor != Expressions
	}
	return ls.plainStreams || ls.count(gatewayv1.TLSProtocolType) > 1
}

func portIs(port int32) string { return "net.dst.port == " + strconv.Itoa(int(port)) }

func (x portIndex) streamPortTerm(ports []int32) string {
	term := anyValue(ports, portIs)
	if slices.ContainsFunc(ports, func(port int32) bool { return x.dualPorts[port] }) {
		return anyOf(term, mentionClient)
	}
	return term
}

// schemeTerm holds for the requests of one scheme.
func (p profile) schemeTerm(scheme string) string {
	term := predicate("net.protocol", "==", scheme)
	if !p.matchesHTTPPorts() {
		return term
	}
	return anyOf(term, mentionPort)
}

// leavesSchemeToKong reports whether a route is for plain HTTP alone, and so can do with the
// test of the scheme that Kong appends. It must still mention the port.
func (p profile) leavesSchemeToKong(protocols []string) bool {
	return p.matchesHTTPPorts() && slices.Equal(protocols, []string{"http"})
}

// mentioningPort adds mentionPort to the terms of such a route, where a request that
// fails the first term never meets it.
func (p profile) mentioningPort(terms []string) []string {
	last := len(terms) - 1
	if last == 0 {
		return append(terms, p.schemeTerm("http"))
	}
	terms[last] = anyOf(terms[last], mentionPort)
	return terms
}

// httpPortTerm holds for the requests that came to one of some ports.
func (e *encoder) httpPortTerm(protocol gatewayv1.ProtocolType, ports []int32) string {
	if len(ports) == 0 {
		return ""
	}
	if e.shared.markingPlugin != "" {
		// While Kong loads the first config with marks, its router does not see them yet.
		// A route is then served on every port, as it was before.
		marked := anyValue(ports, func(port int32) string { return predicate(markField, "^=", "port="+strconv.Itoa(int(port))+" ") })
		return anyOf(marked, not(predicate(markField, "^=", "port=")))
	}
	if !slices.ContainsFunc(ports, func(port int32) bool { return e.profile.listensOn(protocol, port) }) {
		return anyOf(anyValue(ports, portIs), mentionHost)
	}
	// The Host header may have any port, as behind a NodePort, so only those of other listeners and Kong's idle ones are ruled out.
	var own, others []int32
	for public, port := range e.shared.listeners.ports[protocol] {
		if slices.Contains(ports, port) {
			own = append(own, public, port)
		} else if e.profile.listensOn(protocol, port) {
			others = append(append(others, public), e.profile.listensFor(port)...)
		}
	}
	for _, port := range e.shared.listeners.idle[protocol] {
		others = append(others, e.profile.listensFor(port)...)
	}
	others = slices.DeleteFunc(others, func(port int32) bool { return slices.Contains(own, port) })
	if len(others) == 0 {
		return ""
	}
	slices.Sort(others)
	return anyOf(not(anyValue(slices.Compact(others), portIs)), mentionHost)
}

func (b partBuilder) warnOfPorts(r *konglet.Route, hosts []virtualHost) {
	testsPort := func(s virtualHost) bool {
		return slices.ContainsFunc(s.entryPoints, func(d entryPoint) bool {
			return len(d.ports) > 0 && len(d.ports) < b.shared.listeners.count(d.protocol)
		})
	}
	if b.profile.matchesHTTPPorts() && b.shared.markingPlugin == "" && slices.ContainsFunc(hosts, testsPort) {
		b.warn(r.Source.ObjectRef, "Without Lua, Kong tells its listeners apart by the port in the Host header, which a client can choose; "+
			"enable Kong's pre-function plugin and set untrusted_lua to sandbox")
	}
}

// warnOfBareParameters is for a gap in the cache's key that no term can close. It has one key
// for ?debug and ?debug=true, but the router reads the first as empty. To match the empty value
// too would be worse: ?debug= has the key of no parameter at all, and would decide for everybody.
func (b partBuilder) warnOfBareParameters(r *konglet.Route, m draftMatch) {
	for _, q := range m.matcher.query {
		if q.Value == "true" && mayTurnAway(m.rule) {
			b.warn(r.Source.ObjectRef, fmt.Sprintf("rule %d: Kong's cache takes ?%s=true for ?%[2]s, so a client can have such requests "+
				"sent to another route, without this one's plugins; match another value", m.rule.Index, q.Name))
		}
	}
}

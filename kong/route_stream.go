package kong

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/konglet/konglet"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

const passthrough = "tls_passthrough"

type destination struct {
	Port int32 `json:"port"`
}

// A streamDraft gathers the connections that become one route in Kong.
type streamDraft struct {
	protocols []string
	ports     []int32
	// names are server names. The empty one is any name, or none.
	names, except []string
	// ties, unless zero, marks a route that closes the connections of a guarded one. It is winsTies or losesTies.
	ties uint64
	// pooled marks one that closes many routes. It has too many ports to be split by name.
	pooled bool
}

// meaning is what the route's ID is made from.
func (d streamDraft) meaning(r *konglet.Route) string {
	meaning := fmt.Sprintf("%s %q %d %q", r.Source.ObjectRef, d.protocols, slices.Sorted(slices.Values(d.ports)), slices.Sorted(slices.Values(d.names)))
	if d.ties != 0 {
		meaning += " closed"
	}
	return meaning
}

// widest returns the draft that closes all of a draft's ports, for any name that has no route of its own.
func (d streamDraft) widest() streamDraft {
	protocols := []string{"tcp", "tls"}
	if d.protocols[0] == "udp" {
		protocols = d.protocols
	}
	return streamDraft{protocols: protocols, ports: d.ports, names: []string{""}, ties: winsTies}
}

// streamProtocols returns the protocols of a stream route on one listener. With
// an error, it returns those that the listener alone gives.
func streamProtocols(r *konglet.Route, l konglet.Listener) ([]string, error) {
	protocols := []string{schemeOf(l.Protocol)}
	switch {
	case l.Passthrough:
		protocols = []string{passthrough}
	case r.Source.Kind == "TCPIngress":
		protocols = []string{"tcp", "tls"}
	}
	switch asked := appendNew(nil, optionsOf(r).Protocols...); {
	case len(asked) == 0, l.Protocol == gatewayv1.UDPProtocolType && subset(asked, "udp"):
		return protocols, nil
	case l.Protocol != gatewayv1.UDPProtocolType && (subset(asked, "tcp", "tls") || subset(asked, passthrough)):
		return asked, nil
	}
	return protocols, badProtocols(r)
}

func (p profile) checkStream(r *konglet.Route) error {
	for i := range r.Bindings {
		protocols, err := streamProtocols(r, r.Bindings[i].Listener)
		if err != nil {
			return err
		}
		for _, name := range hostsOf(&r.Bindings[i], optionsOf(r).SNIs) {
			if err := p.checkServerName(protocols, name); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkServerName says why the router cannot pick a stream by this name.
func (p profile) checkServerName(protocols []string, name string) error {
	switch {
	case name != "" && subset(protocols, "tcp", "udp"):
		return fmt.Errorf("server name %q needs the tls protocol; add that, or remove the name", name)
	case protocols[0] == passthrough && !p.passesTLSThrough():
		return errors.New("TLS passthrough with the expressions router needs Kong 3.4.1 or later")
	case p.flavor == Expressions:
	case protocols[0] == passthrough && name == "":
		return errors.New("TLS passthrough needs a hostname; give one, or " + useExpressions)
	case strings.Contains(name, "*") && !p.matchesWildcardSNI():
		return fmt.Errorf("this router cannot match the wildcard server name %q; list the names, or %s", name, useExpressions)
	}
	return nil
}

func (b partBuilder) streamRoute(r *konglet.Route) {
	services := serviceNames{}
	for i := range r.Rules {
		a := b.actionOf(r, &r.Rules[i])
		for _, d := range b.streamDrafts(r, a.rule) {
			b.addStream(r, d, a, services)
		}
	}
}

// addStream adds the entities for a draft, or for what takes its place if Kong has refused it.
func (b partBuilder) addStream(r *konglet.Route, d streamDraft, a *action, services serviceNames) {
	if b.full() {
		return
	}
	rule := a.rule
	if d.ties != 0 {
		a = b.failure(r, rule)
	}
	route := routeEntity{Protocols: d.protocols, Tags: b.tags(&r.Source, rule.Name)}
	// Only a BackendTLSPolicy's name may be sent to the backend that it names.
	route.PreserveHost = ptr.Deref(optionsOf(r).PreserveHost, false) && (a.service == nil || a.service.serverName == "")
	b.setStreamMatch(&route, d)
	piece := b.routePiece(route)
	switch err := b.refusedPiece(piece); {
	case err == nil:
	case len(d.names) > 1 && !d.pooled:
		for _, name := range d.names {
			one := d
			one.names = []string{name}
			b.addStream(r, one, a, services)
		}
		return
	default:
		b.refuse(r.Source.ObjectRef, err)
		if (d.ties == 0 || d.pooled) && isGuarded(r, rule) {
			b.addStream(r, d.widest(), a, services)
		}
		return
	}
	routeName, serviceName := streamNames(r, rule)
	meaning := d.meaning(r)
	route.ID, route.Name = b.uniqueID(routeList, meaning), b.uniqueName(routeList, routeName)
	route.Service = b.service(r, a, serviceName, meaning, services)
	b.profile.setTieOrder(&route, d.ties)
	b.addRoute(r, route, piece, nil)
	b.attach(a.plugins, scope{route: route.handle()})
}

// streamDrafts claims a route's ports and server names, and returns those won. Where a
// guarded rule loses one, and its connections could reach another route, they are closed.
func (b partBuilder) streamDrafts(r *konglet.Route, rule *konglet.Rule) []streamDraft {
	var drafts []streamDraft
	places := map[string]int{}
	for i := range r.Bindings {
		for _, w := range b.bindStream(r, rule, &r.Bindings[i]) {
			key := fmt.Sprintf("%q%q%q%d", w.protocols, w.names, w.except, w.ties)
			if at, known := places[key]; known {
				drafts[at].ports = appendNew(drafts[at].ports, w.ports...)
			} else {
				w.ports = slices.Clone(w.ports)
				places[key], drafts = len(drafts), append(drafts, w)
			}
		}
	}
	return drafts
}

// streamPorts returns those that the router may see for a listener.
func (p profile) streamPorts(l konglet.Listener, protocols []string) []int32 {
	ports := []int32{p.mapped(targetPort(l))}
	if !subset(protocols, "tcp", "udp") {
		// Kong routes TLS twice, and the second time without port_maps.
		ports = appendNew(ports, p.listensFor(targetPort(l))...)
	}
	return ports
}

func (b partBuilder) bindStream(r *konglet.Route, rule *konglet.Rule, binding *konglet.Binding) (drafts []streamDraft) {
	protocols, _ := streamProtocols(r, binding.Listener)
	ls, ports := b.shared.listeners, b.profile.streamPorts(binding.Listener, protocols)
	byRank := map[int64]int{}
	for _, name := range hostsOf(binding, optionsOf(r).SNIs) {
		d := streamDraft{protocols: protocols, ports: ports, names: []string{name}, except: ls.exceptions(binding.Listener, name)}
		untestable := b.profile.checkServerName(protocols, name) != nil
		if ls.isTaken(binding.Listener, name) {
			// The traditional routers cannot keep the listener's open routes from such a name.
			if b.profile.flavor != Expressions && mayTurnAway(rule) && !untestable {
				d.ties = losesTies
				drafts = append(drafts, d)
			}
			continue
		}
		if untestable {
			if isGuarded(r, rule) {
				drafts = append(drafts, d.widest())
			}
			continue
		}
		won, exposed := b.claimStream(r, rule, protocols[0] == "udp", ports[0], name)
		// A route has one priority, so names of different rank need their own.
		at, merges := byRank[hostRank(name)]
		switch {
		case exposed:
			drafts = append(drafts, d.widest())
		case !won:
		case merges && b.profile.flavor != Expressions:
			drafts[at].names = append(drafts[at].names, name)
		default:
			byRank[hostRank(name)], drafts = len(drafts), append(drafts, d)
		}
	}
	return drafts
}

// claimStream reports whether the route is the first to ask for a port and name. If not,
// exposed says that the router would hand its connections to a route of the other
// protocol, which lacks its guards.
func (b partBuilder) claimStream(r *konglet.Route, rule *konglet.Rule, udp bool, port int32, name string) (won, exposed bool) {
	holder, place := digest(r.Source.String()), "port "+strconv.Itoa(int(port))
	if name != "" {
		place = name + " on " + place
	}
	if answer := b.claim(holder, "stream", strconv.FormatBool(udp), place); answer != claimWon {
		if answer == claimLost {
			b.refuse(r.Source.ObjectRef, fmt.Errorf("an older route has %s", place))
		}
		return false, false
	}
	if b.profile.flavor == Expressions {
		if b.shared.listeners.dualPorts[port] && mayTurnAway(rule) {
			b.warn(r.Source.ObjectRef, fmt.Sprintf("TCP and UDP share port %d, so a client that uses one source port for both "+
				"can get the other's route and skip this one's plugins; give them different target ports", port))
		}
		return true, false
	}
	mine := &contender{route: r, rule: rule}
	earlier := b.contend(mine, "stream of either protocol", place)
	if len(earlier) == 0 {
		return true, false
	}
	b.refuse(r.Source.ObjectRef, fmt.Errorf("an older route has %s, and the %s router cannot tell TCP from UDP; %s",
		place, b.profile.flavor, useExpressions))
	return false, !earlier[0].hasGuardsOf(mine)
}

func (b partBuilder) setStreamMatch(route *routeEntity, d streamDraft) {
	// A server name is enough while TLS has one port. But traditional_compatible
	// skips that test for a plain connection, which the port must then keep out.
	// That router also needs the port with an exact name: nothing else ranks it above
	// a wildcard, and before 3.7 a route without one is read as HTTP and takes any name.
	ls := b.shared.listeners
	exactOnCompatible := b.profile.flavor == TraditionalCompatible && hostRank(d.names[0]) == exactHostRank
	needsPort := d.names[0] == "" || (exactOnCompatible && (ls.wildStreams || !b.profile.since(7)))
	if !needsPort && len(d.protocols) == 1 && !ls.needsTLSPort(d.ports[0], b.profile.flavor) {
		d.ports = nil
	}
	if b.profile.flavor == Expressions {
		names := anyValue(d.names, func(name string) string { return hostTerm(sniField, name) })
		route.Expression = allOf(ls.streamPortTerm(d.ports), names, b.profile.exceptTerm(sniField, d.except))
		route.Priority = 1 + hostRank(d.names[0])
		if d.ties == winsTies {
			route.Priority++
		}
		return
	}
	if d.names[0] != "" {
		route.SNIs = d.names
	}
	for _, port := range d.ports {
		route.Destinations = append(route.Destinations, destination{port})
	}
}

// streamNames returns KIC's names for a rule's route and for its service.
func streamNames(r *konglet.Route, rule *konglet.Rule) (route, service string) {
	route = dotted(r.Source.Namespace, r.Source.Name, strconv.Itoa(rule.Index))
	switch r.Source.Kind {
	case "TCPIngress":
		return route, ingressServiceName(r, firstBackend(rule))
	case "UDPIngress":
		return route + ".udp", ingressServiceName(r, firstBackend(rule)) + ".udp"
	}
	service = dotted(strings.ToLower(r.Source.Kind), route)
	return service + ".0", service
}

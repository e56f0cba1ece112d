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
}

// meaning is what the route's ID is made from.
func (d streamDraft) meaning(r *konglet.Route) string {
	return fmt.Sprintf("%s %q %d %q", r.Source.ObjectRef, d.protocols, slices.Sorted(slices.Values(d.ports)), slices.Sorted(slices.Values(d.names)))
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
		return errors.New("TLS passthrough with the expressions router needs Kong 3.5 or later")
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
		rule := &r.Rules[i]
		a := b.actionOf(r, rule)
		routeName, serviceName := streamNames(r, rule)
		for _, d := range b.streamDrafts(r) {
			meaning := d.meaning(r)
			route := routeEntity{
				ID:        b.uniqueID(routeList, meaning),
				Name:      b.uniqueName(routeList, routeName),
				Service:   b.service(r, a, serviceName, meaning, services),
				Protocols: d.protocols,
				Tags:      tagsOf(&r.Source, rule.Name),
			}
			// Only a BackendTLSPolicy's name may be sent to the backend that it names.
			route.PreserveHost = ptr.Deref(optionsOf(r).PreserveHost, false) && (a.service == nil || a.service.serverName == "")
			b.setStreamMatch(&route, d)
			b.addRoute(r, route, nil)
			b.attach(a.plugins, scope{route: route.handle()})
		}
	}
}

// streamDrafts claims a route's ports and server names, and returns those won.
func (b partBuilder) streamDrafts(r *konglet.Route) []streamDraft {
	var drafts []streamDraft
	for i := range r.Bindings {
		binding := &r.Bindings[i]
		protocols, _ := streamProtocols(r, binding.Listener)
		port := targetPort(binding)
		var won []streamDraft
		for _, name := range hostsOf(binding, optionsOf(r).SNIs) {
			except, ok := b.shared.listeners.isolate(binding.Listener, name)
			if !ok || b.profile.checkServerName(protocols, name) != nil || !b.claimStream(r, protocols[0], port, name) {
				continue
			}
			// A route has one priority, so names of different rank need their own.
			d := findOrAppend(&won, streamDraft{protocols: protocols, except: except}, func(d streamDraft) bool {
				return b.profile.flavor != Expressions && hostRank(d.names[0]) == hostRank(name)
			})
			d.names = append(d.names, name)
		}
		for _, w := range won {
			d := findOrAppend(&drafts, w, func(d streamDraft) bool {
				return slices.Equal(d.protocols, w.protocols) && slices.Equal(d.names, w.names) && slices.Equal(d.except, w.except)
			})
			d.ports = appendNew(d.ports, b.profile.mapped(port))
			if !subset(protocols, "tcp", "udp") {
				// Kong routes TLS twice, and the second time without port_maps.
				d.ports = appendNew(d.ports, b.profile.listensFor(port)...)
			}
		}
	}
	return drafts
}

// claimStream reports whether the route is the first to ask for a port and name.
func (b partBuilder) claimStream(r *konglet.Route, protocol string, port int32, name string) bool {
	holder, place := digest(r.Source.String()), "port "+strconv.Itoa(int(b.profile.mapped(port)))
	if name != "" {
		place = name + " on " + place
	}
	answer := b.claim(holder, "stream", strconv.FormatBool(protocol == "udp"), place)
	switch {
	case answer == claimLost:
		b.refuse(r.Source.ObjectRef, fmt.Errorf("an older route has %s", place))
	case answer == claimWon && b.profile.flavor != Expressions && b.claim(holder, "stream", place) == claimLost:
		b.refuse(r.Source.ObjectRef, fmt.Errorf("an older route has %s, and the %s router cannot tell TCP from UDP; %s",
			place, b.profile.flavor, useExpressions))
		return false
	}
	return answer == claimWon
}

func (b partBuilder) setStreamMatch(route *routeEntity, d streamDraft) {
	// A server name is enough while TLS has one port. But traditional_compatible
	// skips that test for a plain connection, which the port must then keep out.
	// That router also needs the port with an exact name: nothing else ranks it above
	// a wildcard, and before 3.7 a route without one is read as HTTP and takes any name.
	ls := b.shared.listeners
	exactOnCompatible := b.profile.flavor == TraditionalCompatible && hostRank(d.names[0]) == exactHostRank
	needsPort := d.names[0] == "" || (exactOnCompatible && (ls.wildStreams || !b.profile.since(7)))
	if !needsPort && len(d.protocols) == 1 && !ls.manyPorts[gatewayv1.TLSProtocolType] && !ls.plainStreams {
		d.ports = nil
	}
	if b.profile.flavor == Expressions {
		route.Expression = allOf(portTerm(d.ports), hostTerm(sniField, d.names[0]), b.profile.exceptTerm(sniField, d.except))
		route.Priority = 1 + hostRank(d.names[0])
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

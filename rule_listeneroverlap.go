package konglet

import (
	"fmt"
	"slices"
	"strings"

	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// This file finds the TLS listeners of a Gateway and its ListenerSets whose hostnames overlap.
// That is no fault, but a client may reuse a connection to one for the other.

// A tlsHost is a listener's hostname on a port. An empty name stands for any.
type tlsHost struct {
	port int32
	name string
}

func (h tlsHost) isWildcard() bool { return h.name == "" || strings.HasPrefix(h.name, "*") }

// wider returns the other hostnames that cover this one.
func (h tlsHost) wider() (hosts []tlsHost) {
	for _, name := range append(wildcardsOver(h.name), "") {
		if name != h.name {
			hosts = append(hosts, tlsHost{h.port, name})
		}
	}
	return hosts
}

func (l *listener) servesTLS() bool {
	return l.served && (l.Protocol == gatewayv1.HTTPSProtocolType || l.Protocol == gatewayv1.TLSProtocolType)
}

// topic names what is noted of a wildcard: that a listener has it, or has a hostname beneath it. All
// notes say the same, so a listener is judged again only when the first comes or the last goes.
func (h tlsHost) topic(what string, gateway ObjectRef) ObjectRef {
	return derivedName(fmt.Sprintf("%s %q on port %d", what, h.name, h.port), gateway)
}

const listenersFor, listenersBeneath = "the listeners for", "the listeners beneath"

func (res *result) noteTLSHost(l *listener) {
	if !l.servesTLS() {
		return
	}
	host := tlsHost{l.Port, l.Hostname}
	if host.isWildcard() {
		res.note(host.topic(listenersFor, l.gateway()), true)
	}
	for _, wildcard := range host.wider() {
		res.note(wildcard.topic(listenersBeneath, l.gateway()), true)
	}
}

// overlapOf says that another TLS listener on the port has some of a listener's hosts, or
// returns "". It can name the other only if that is among own, the listeners of the same owner.
func overlapOf(v *view, l *listener, own []*listener) string {
	if !l.servesTLS() {
		return ""
	}
	for _, other := range own {
		overlaps := l.Hostname == "" || other.Hostname == "" || covers(l.Hostname, other.Hostname) || covers(other.Hostname, l.Hostname)
		if other != l && other.servesTLS() && other.Port == l.Port && overlaps {
			return fmt.Sprintf("Its hostname overlaps that of listener %q, on the same port", other.Name)
		}
	}
	host := tlsHost{l.Port, l.Hostname}
	some := func(what string, wildcard tlsHost) bool {
		return len(slices.Collect(noted[bool](v, wildcard.topic(what, l.gateway())))) > 0
	}
	covered := slices.ContainsFunc(host.wider(), func(wildcard tlsHost) bool { return some(listenersFor, wildcard) })
	if covered || (host.isWildcard() && some(listenersBeneath, host)) {
		return fmt.Sprintf("Its hostname overlaps that of another listener on the same port, in %s or in one of its ListenerSets", l.gateway())
	}
	return ""
}

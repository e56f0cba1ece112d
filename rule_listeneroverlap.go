package konglet

import (
	"fmt"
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

// tlsHostsOf is the topic on which listeners note their tlsHost. Wildcards are noted on
// tlsWildcardsOf too, so that a Gateway which has none need not go through the rest.
func tlsHostsOf(gateway ObjectRef) ObjectRef     { return derivedName("the TLS hostnames", gateway) }
func tlsWildcardsOf(gateway ObjectRef) ObjectRef { return derivedName("the TLS wildcards", gateway) }

func (res *result) noteTLSHost(l *listener) {
	if !l.servesTLS() {
		return
	}
	host := tlsHost{l.Port, l.Hostname}
	res.note(tlsHostsOf(l.gateway()), host)
	if host.isWildcard() {
		res.note(tlsWildcardsOf(l.gateway()), host)
	}
}

// coveringHosts returns the wildcards that cover another listener's hostname. It leaves out the
// names that they cover, so that one more of those does not have every ListenerSet judged again.
func coveringHosts(v *view, gateway ObjectRef) map[tlsHost]bool {
	return project(v, tlsWildcardsOf(gateway), func(v *view) map[tlsHost]bool {
		undecided, covering := map[tlsHost]bool{}, map[tlsHost]bool{}
		for wildcard := range noted[tlsHost](v, tlsWildcardsOf(gateway)) {
			undecided[wildcard] = true
		}
		if len(undecided) == 0 {
			return nil
		}
		for host := range noted[tlsHost](v, tlsHostsOf(gateway)) {
			for _, wildcard := range host.wider() {
				if undecided[wildcard] {
					covering[wildcard] = true
					delete(undecided, wildcard)
				}
			}
			if len(undecided) == 0 {
				break
			}
		}
		return covering
	})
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
	host, covering := tlsHost{l.Port, l.Hostname}, coveringHosts(v, l.gateway())
	for _, wildcard := range append(host.wider(), host) {
		if covering[wildcard] {
			return fmt.Sprintf("Its hostname overlaps that of another listener on the same port, in %s or in one of its ListenerSets", l.gateway())
		}
	}
	return ""
}

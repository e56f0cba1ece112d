package kong

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/konglet/konglet"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// This file tells the snippets that run before the router which listener a server name belongs to.

// anyPort is where a hostTable has the listeners that are served on every port.
const anyPort = 0

// ownPorts returns Kong's ports that a listener's requests come to.
func (e *encoder) ownPorts(l konglet.Listener) []int32 {
	if !e.shared.listeners.needsPort(l) {
		return []int32{anyPort}
	}
	return e.profile.listensFor(targetPort(l))
}

// A hostTable is the conf of lua/lookup.lua: for each of Kong's ports, a value by hostname.
type hostTable map[int32]map[string]string

// add keeps the first value that a hostname gets.
func (t hostTable) add(ports []int32, hostname, value string) {
	for _, port := range ports {
		if t[port] == nil {
			t[port] = map[string]string{}
		}
		t[port][hostname] = cmp.Or(t[port][hostname], value)
	}
}

// lua leaves out the ports that have fewer than so many hostnames.
func (t hostTable) lua(fewest int) (fields []string) {
	for _, port := range slices.Sorted(maps.Keys(t)) {
		hosts := maps.Clone(t[port])
		for hostname, value := range t[anyPort] {
			hosts[hostname] = cmp.Or(value, hosts[hostname])
		}
		if len(hosts) >= fewest {
			fields = append(fields, fmt.Sprintf("[%d]=%s", port, luaTable(luaEntries(hosts)...)))
		}
	}
	return fields
}

// covers reports whether some hostname with a value takes in another, on any port.
func (t hostTable) covers(hostname string) bool {
	for name := range covering(hostname) {
		for _, hosts := range t {
			if hosts[name] != "" {
				return true
			}
		}
	}
	return false
}

// misdirectedCode returns lua/misdirected.lua, or "" if no port has two HTTPS listeners. The
// listeners of all Gateways count together, as they do for a handshake.
func (e *encoder) misdirectedCode(listeners []*konglet.Listener) string {
	table := hostTable{}
	for _, l := range listeners {
		if l.Protocol == gatewayv1.HTTPSProtocolType {
			table.add(e.ownPorts(*l), l.Hostname, "")
		}
	}
	if fields := table.lua(2); len(fields) > 0 {
		return luaCode(lookupLua+misdirectedLua, fields...)
	}
	return ""
}

// httpsPortsOf is ownPorts, with all of Kong's HTTPS ports for anyPort if they are known.
func (e *encoder) httpsPortsOf(l konglet.Listener) []int32 {
	ports := e.ownPorts(l)
	if ports[0] != anyPort || e.profile.ports == nil {
		return ports
	}
	ports = nil
	for _, own := range e.profile.ports {
		if own.Protocol == gatewayv1.HTTPSProtocolType {
			ports = append(ports, own.Port)
		}
	}
	return ports
}

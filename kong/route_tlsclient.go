package kong

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/konglet/konglet"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// This file serves a Gateway's tls.frontend. A global snippet asks for a certificate in the handshake,
// another notes who has vouched for it, and each of the Gateway's routes turns the other clients away.

// clientsRemedy is for a Kong that cannot run lua/handshake.lua.
const clientsRemedy = "set untrusted_lua_sandbox_requires to ngx.ssl and router_flavor to expressions, on Kong 3.6 or later with its pre-function plugin"

func (p profile) checksClients() bool {
	return p.allowsSSL && p.matchesHTTPPorts() && p.runsLua(preFunction)
}

// nobody is the name of authorities that vouch for no client.
const nobody = "nobody"

// A tlsIndex has the TLS settings of the Gateways that have any.
type tlsIndex struct {
	// required has the trust of each site on which a client must have a valid certificate.
	required map[listenerSite]string
	// shown has the certificate that each Gateway shows to backends.
	shown map[konglet.Key]*konglet.Certificate
}

func indexTLS(gateways []*konglet.Gateway) tlsIndex {
	x := tlsIndex{map[listenerSite]string{}, map[konglet.Key]*konglet.Certificate{}}
	for _, g := range gateways {
		if g.ClientCertificate != nil {
			x.shown[konglet.Key{Namespace: g.Source.Namespace, Name: g.Source.Name}] = g.ClientCertificate
		}
		names, _ := trustsOf(g)
		for i, name := range names {
			l := &g.Listeners[i]
			if v, at := l.ClientValidation, siteOf(l.Listener); v != nil && !v.InsecureFallback && x.required[at] == "" {
				x.required[at] = cmp.Or(name, nobody)
			}
		}
	}
	return x
}

// trustsOf returns the name of each listener's authorities, and their text by name. A listener
// with none has no name. If they are past the budget, all are so, and the texts are nil.
func trustsOf(g *konglet.Gateway) (names []string, texts map[string]string) {
	names, texts = make([]string, len(g.Listeners)), map[string]string{}
	samePEM := func(a, b *konglet.CACertificate) bool { return a.PEM == b.PEM }
	var firsts []int // the first listener that has each set
	var size int
	for i := range g.Listeners {
		l := &g.Listeners[i]
		if l.ClientValidation == nil || len(l.ClientValidation.CACertificates) == 0 {
			continue
		}
		// A Gateway has few different sets, which are too long to digest for each listener.
		known := slices.IndexFunc(firsts, func(first int) bool {
			return slices.EqualFunc(l.ClientValidation.CACertificates, g.Listeners[first].ClientValidation.CACertificates, samePEM)
		})
		if known >= 0 {
			names[i] = names[firsts[known]]
			continue
		}
		text := authoritiesPEM(l.ClientValidation)
		firsts, names[i] = append(firsts, i), trustName(text)
		size, texts[names[i]] = size+len(text)-len(texts[names[i]]), text
		if size > maxAuthorityBytes {
			return make([]string, len(names)), nil
		}
	}
	return names, texts
}

func authoritiesPEM(v *konglet.ClientValidation) string {
	blocks := make([]string, len(v.CACertificates))
	for i, ca := range v.CACertificates {
		blocks[i] = ca.PEM
	}
	slices.Sort(blocks)
	return strings.Join(blocks, "")
}

// trustName is equal for the listeners that have the same authorities.
func trustName(authorities string) string { return fmt.Sprintf("ca-%016x", digest(authorities)) }

// clientCode returns lua/handshake.lua and lua/verdict.lua, or "" if no listener checks its clients.
// Where listeners share a hostname, one that turns clients away comes first, and then the oldest.
func (e *encoder) clientCode(gateways []*konglet.Gateway) (handshake, verdict string) {
	table, authorities := hostTable{}, map[string]string{}
	for _, fallback := range []bool{false, true} {
		for _, g := range gateways {
			names, texts := trustsOf(g)
			if texts == nil {
				keepFirst(e.document.refused, objectFault{g.Source.ObjectRef, tooManyAuthorities})
				continue
			}
			for i, name := range names {
				l := &g.Listeners[i]
				if name != "" && l.ClientValidation.InsecureFallback == fallback {
					authorities[name] = texts[name]
					table.add(e.ownPorts(l.Listener), l.Hostname, name+" "+l.Gateway.String())
				}
			}
		}
	}
	if len(table) == 0 || !e.profile.checksClients() {
		return "", ""
	}
	// The clients of a listener that checks nobody must not be asked on behalf of a wider one.
	for _, g := range gateways {
		for i := range g.Listeners {
			if l := &g.Listeners[i]; l.Protocol == gatewayv1.HTTPSProtocolType && l.ClientValidation == nil && table.covers(l.Hostname) {
				table.add(e.ownPorts(l.Listener), l.Hostname, "")
			}
		}
	}
	fields := table.lua(1)
	fields = append(fields, fmt.Sprintf(`id="%016x"`, digest(fields...)))
	verdict = luaCode(lookupLua+followLua+verdictLua, fields...)
	return luaCode(lookupLua+followLua+handshakeLua, append(fields, "authorities="+luaTable(luaEntries(authorities)...))...), verdict
}

// addClientCheck has a route turn away the clients that its listeners would. The check is on the
// route, since other Gateways and Ingresses may share the port, and a client chooses its server name.
func (b partBuilder) addClientCheck(r *konglet.Route, f *filterPlan) error {
	if len(b.shared.tls.required) == 0 || isStream(r) {
		return nil
	}
	var admits []string
	var checked, open []*konglet.Binding
	for i := range r.Bindings {
		binding := &r.Bindings[i]
		switch trust := b.shared.tls.required[siteOf(binding.Listener)]; {
		case trust != "":
			admits, checked = appendNew(admits, trust), append(checked, binding)
		case binding.Protocol == gatewayv1.HTTPSProtocolType:
			open = append(open, binding)
		default:
			admits = appendNew(admits, "plain")
		}
	}
	if len(checked) == 0 {
		return nil
	}
	if !b.profile.checksClients() || b.shared.markingPlugin == "" {
		return fmt.Errorf("its listener checks clients' certificates; %s", clientsRemedy)
	}
	admits = append(admits, b.openWays(open, checked, f)...)
	fields := make([]string, len(admits))
	for i, key := range admits {
		fields[i] = "[" + luaString(key) + "]=true"
	}
	f.addFirst(preFunction, luaCode(clientLua, fields...))
	return nil
}

// openWays returns the keys of lua/client.lua for a route's HTTPS listeners that check nobody:
// their ports or, where one that checks has the port too, the exact hosts that belong to them.
func (b partBuilder) openWays(open, checked []*konglet.Binding, f *filterPlan) (keys []string) {
	checkedPorts, checkedNames := map[int32]bool{}, map[string]bool{}
	for i := 0; i < len(checked) && len(open) > 0; i++ {
		for _, port := range b.httpsPortsOf(checked[i].Listener) {
			checkedPorts[port] = true
		}
		checkedNames[checked[i].Hostname] = true
	}
	for _, binding := range open {
		ports := b.httpsPortsOf(binding.Listener)
		for _, port := range ports {
			if port != anyPort && !checkedPorts[port] && !checkedPorts[anyPort] {
				keys = append(keys, strconv.Itoa(int(port)))
			}
		}
		if !checkedPorts[anyPort] && !slices.ContainsFunc(ports, func(port int32) bool { return port == anyPort || checkedPorts[port] }) {
			continue
		}
		for _, host := range hostsOf(binding, nil) {
			outranks := func(name string) bool { return checkedNames[name] && hostRank(name) >= hostRank(binding.Hostname) }
			if hostRank(host) == exactHostRank && !slices.ContainsFunc(slices.Collect(covering(host)), outranks) {
				keys = append(keys, "host "+host)
			} else {
				f.warn("listener %q does not serve it for %s, since one that checks clients shares the port; give it exact hostnames, or another port",
					binding.Name, cmp.Or(host, "any host"))
			}
		}
	}
	return distinct(keys)
}

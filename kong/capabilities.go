package kong

import (
	"slices"

	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/konglet/konglet"
)

// since reports Kong 3.minor or later. An unknown version is the newest.
func (p profile) since(minor int) bool { return p.major != 3 || p.minor >= minor }

func (p profile) hasPlugin(name string) bool {
	_, found := slices.BinarySearch(p.plugins, name)
	return found || p.plugins == nil
}

func (p profile) matchesQueries() bool    { return p.flavor == Expressions && p.since(5) }
func (p profile) matchesHTTPPorts() bool  { return p.flavor == Expressions && p.since(6) }
func (p profile) matchesHeaderCase() bool { return p.flavor == Expressions && p.since(6) }
func (p profile) matchesHostHeader() bool { return p.flavor == Expressions && p.since(6) }
func (p profile) passesTLSThrough() bool  { return p.flavor != Expressions || p.since(5) }

func (p profile) matchesWildcardSNI() bool {
	return p.flavor == Expressions || (p.flavor == TraditionalCompatible && p.since(7))
}

func (p profile) serves(protocol gatewayv1.ProtocolType) bool {
	return p.ports == nil || slices.ContainsFunc(p.ports, func(port konglet.ProxyPort) bool { return port.Protocol == protocol })
}

// capabilities says what a Kong node can do.
func capabilities(p profile) *konglet.Capabilities {
	ports := slices.Clone(p.ports)
	for _, port := range p.ports {
		ports = appendNew(ports, konglet.ProxyPort{Protocol: port.Protocol, Port: p.mapped(port.Port)})
	}
	return &konglet.Capabilities{
		Features: p.features(),
		Ports:    ports,
		CheckMatch: func(r *konglet.Route, m *konglet.Match) error {
			_, err := p.matcherFor(r, m)
			return err
		},
		CheckRule: p.checkRule,
	}
}

// features returns Gateway API's names for what the node does exactly, sorted.
func (p profile) features() []gatewayv1.FeatureName {
	var names []gatewayv1.FeatureName
	when := func(ok bool, more ...gatewayv1.FeatureName) {
		if ok {
			names = append(names, more...)
		}
	}
	when(true, "Gateway", "GatewayAddressEmpty", "GatewayPort8080", "ReferenceGrant")
	when(p.serves(gatewayv1.TCPProtocolType), "TCPRoute")
	when(p.serves(gatewayv1.UDPProtocolType), "UDPRoute")
	// TLSRoute's core has both passthrough and wildcard names. Without one, the rest is
	// served and not claimed.
	when(p.serves(gatewayv1.TLSProtocolType) && p.passesTLSThrough() && p.matchesWildcardSNI(), "TLSRoute", "TLSRouteModeTerminate")
	if p.flavor == Traditional {
		// HTTPRoutes and GRPCRoutes are served and not claimed. Of two rules that match
		// on different headers, this router prefers one by the order of a hash table,
		// which changes with each start. So their core tests pass only by chance.
		return slices.Sorted(slices.Values(names))
	}

	lua := p.runsLua(postFunction)
	when(true, "HTTPRoute", "HTTPRouteBackendProtocolWebSocket", "HTTPRouteBackendTimeout", "HTTPRouteNamedRouteRule")
	when(p.hasPlugin("request-termination"), "GRPCRoute", "GRPCRouteNamedRouteRule") // See unmatchedGRPC.
	// These rest on Gateway API's precedence, or on keeping listeners apart.
	when(p.flavor == Expressions, "GatewayHTTPListenerIsolation", "ListenerSet", "HTTPRouteMethodMatching")
	when(p.matchesQueries(), "HTTPRouteQueryParamMatching")
	when(p.matchesHTTPPorts(), "HTTPRouteParentRefPort", "HTTPRouteDestinationPortMatching")
	// BackendTLSPolicy is served and not claimed: Kong has one value for the server
	// name and the Host header, so the policy's hostname replaces the client's.
	when(lua || p.hasPlugin("request-transformer"), "HTTPRouteHostRewrite", "HTTPRoutePathRewrite")
	when(lua || p.hasPlugin("response-transformer"), "HTTPRouteResponseHeaderModification")
	when(lua, "HTTPRoutePathRedirect", "HTTPRoutePortRedirect", "HTTPRouteSchemeRedirect",
		"HTTPRoute303RedirectStatusCode", "HTTPRoute307RedirectStatusCode", "HTTPRoute308RedirectStatusCode")
	when(p.runsLua(preFunction), "HTTPRouteCORS")
	return slices.Sorted(slices.Values(names))
}

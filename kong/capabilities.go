package kong

import (
	"slices"

	"github.com/konglet/konglet"
	"k8s.io/apimachinery/pkg/runtime/schema"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
	"sigs.k8s.io/gateway-api/pkg/features"
)

// capabilities says what a Kong node can do.
func capabilities(p profile) *konglet.Capabilities {
	ports := slices.Clone(p.ports)
	for _, port := range p.ports {
		ports = appendNew(ports, konglet.ProxyPort{Protocol: port.Protocol, Port: p.mapped(port.Port)})
	}
	return &konglet.Capabilities{
		Features: p.features(),
		Entities: true,
		Remedies: map[gatewayv1.FeatureName]string{
			"HTTPRouteRetry": "annotate the Service with konghq.com/retries",
			features.SupportGatewayBackendClientCertificate: "annotate the Service with konghq.com/client-cert",
			konglet.FeatureSessionPersistence:               "use a KongUpstreamPolicy that hashes on a cookie",
		},
		PluginKind: schema.GroupKind{Group: "configuration.konghq.com", Kind: "KongPlugin"},
		Ports:      ports,
		CheckMatch: func(r *konglet.Route, m *konglet.Match) error {
			_, err := p.matcherFor(r, m)
			return err
		},
		CheckRule:         p.checkRule,
		WidensMatches:     true,
		NoConsumerGroups:  !p.enterprise,
		RegexIngressPaths: p.flavor != Expressions,
	}
}

// features returns Gateway API's names for what the node does exactly, sorted.
func (p profile) features() []gatewayv1.FeatureName {
	var names []gatewayv1.FeatureName
	when := func(ok bool, more ...features.FeatureName) {
		if ok {
			for _, name := range more {
				names = append(names, gatewayv1.FeatureName(name))
			}
		}
	}
	when(true, features.SupportGateway, features.SupportGatewayAddressEmpty, features.SupportGatewayPort8080, features.SupportReferenceGrant)
	when(p.serves(gatewayv1.TCPProtocolType), features.SupportTCPRoute)
	when(p.serves(gatewayv1.UDPProtocolType), features.SupportUDPRoute)
	// TLSRoute's core has both passthrough and wildcard names. Without one, the rest is
	// served and not claimed.
	when(p.serves(gatewayv1.TLSProtocolType) && p.passesTLSThrough() && p.matchesWildcardSNI(), features.SupportTLSRoute, features.SupportTLSRouteModeTerminate)
	if p.flavor == Traditional {
		// HTTPRoutes and GRPCRoutes are served and not claimed. Of two rules that match
		// on different headers, this router prefers one by the order of a hash table,
		// which changes with each start. So their core tests pass only by chance.
		return slices.Sorted(slices.Values(names))
	}

	lua := p.runsLua(postFunction)
	when(true, features.SupportHTTPRoute, features.SupportHTTPRouteBackendProtocolWebSocket,
		features.SupportHTTPRouteBackendTimeout, features.SupportHTTPRouteNamedRouteRule)
	when(p.hasPlugin("request-termination"), features.SupportGRPCRoute, features.SupportGRPCRouteNamedRouteRule) // See unmatchedGRPC.
	// These rest on Gateway API's precedence, or on keeping listeners apart.
	when(p.flavor == Expressions, features.SupportGatewayHTTPListenerIsolation, features.SupportListenerSet, features.SupportHTTPRouteMethodMatching)
	when(p.matchesQueries(), features.SupportHTTPRouteQueryParamMatching)
	when(p.matchesHTTPPorts(), features.SupportHTTPRouteParentRefPort, features.SupportHTTPRouteDestinationPortMatching)
	// BackendTLSPolicy is served and not claimed: Kong has one value for the server
	// name and the Host header, so the policy's hostname replaces the client's.
	when(lua || p.hasPlugin("request-transformer"), features.SupportHTTPRouteHostRewrite, features.SupportHTTPRoutePathRewrite)
	when(lua || p.hasPlugin("response-transformer"), features.SupportHTTPRouteResponseHeaderModification)
	when(lua, features.SupportHTTPRoutePathRedirect, features.SupportHTTPRoutePortRedirect, features.SupportHTTPRouteSchemeRedirect)
	when(lua, features.SupportHTTPRoute303RedirectStatusCode, features.SupportHTTPRoute307RedirectStatusCode, features.SupportHTTPRoute308RedirectStatusCode)
	when(p.runsLua(preFunction), features.SupportHTTPRouteCORS)
	return slices.Sorted(slices.Values(names))
}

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
			"HTTPRouteRetry":                                             locationsRemedy,
			"HTTPRouteRequestMirror":                                     mirrorRemedy,
			"HTTPRouteRequestMultipleMirrors":                            mirrorRemedy,
			"HTTPRouteRequestPercentageMirror":                           mirrorRemedy,
			"HTTPRouteBackendRequestHeaderModification":                  enableLua,
			konglet.FeatureBackendFilters:                                enableLua,
			"GatewayFrontendClientCertificateValidation":                 clientsRemedy,
			"GatewayFrontendClientCertificateValidationInsecureFallback": clientsRemedy,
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

// A featureList gathers the names for [konglet.Capabilities].
type featureList []gatewayv1.FeatureName

// claim adds features that the node serves exactly, if it does.
func (l *featureList) claim(ok bool, names ...features.FeatureName) { l.serve(ok, true, names...) }

// serve adds features whose fields the node can act on. It claims them only if it passes their tests too.
func (l *featureList) serve(ok, passes bool, names ...features.FeatureName) {
	for _, name := range names {
		if ok && passes {
			*l = append(*l, gatewayv1.FeatureName(name))
		} else if ok {
			*l = append(*l, gatewayv1.FeatureName("konglet/"+name))
		}
	}
}

// features returns Gateway API's names for what the node does, sorted.
func (p profile) features() []gatewayv1.FeatureName {
	l := featureList{konglet.FeatureSessionPersistence}
	l.claim(true, features.SupportGateway, features.SupportGatewayAddressEmpty, features.SupportGatewayPort8080, features.SupportReferenceGrant)
	l.claim(p.serves(gatewayv1.TCPProtocolType), features.SupportTCPRoute)
	l.claim(p.serves(gatewayv1.UDPProtocolType), features.SupportUDPRoute)
	// TLSRoute's core has both passthrough and wildcard names. Without one, the rest is
	// served and not claimed.
	passesThrough := p.serves(gatewayv1.TLSProtocolType) && p.passesTLSThrough()
	l.claim(passesThrough && p.matchesWildcardSNI(), features.SupportTLSRoute, features.SupportTLSRouteModeTerminate)
	l.serve(passesThrough, p.matchesWildcardSNI(), features.SupportTLSRouteModeMixed)

	// On the traditional router, HTTPRoutes and GRPCRoutes are served and not claimed. Of two
	// rules that match on different headers, it prefers one by the order of a hash table,
	// which changes with each start. So their core tests pass only by chance.
	routes, lua := p.flavor != Traditional, p.runsLua(postFunction)
	l.serve(p.sendsCopies(), routes,
		features.SupportHTTPRouteRequestMirror, features.SupportHTTPRouteRequestMultipleMirrors, features.SupportHTTPRouteRequestPercentageMirror)
	l.serve(lua, routes, features.SupportHTTPRouteBackendRequestHeaderModification)
	l.serve(lua, false, "BackendFilters")
	l.serve(p.usesLocations(), routes, "HTTPRouteRetry") // Gateway API v1.7 has no constant for it.
	l.serve(true, routes, features.SupportGatewayBackendClientCertificate)
	if routes {
		p.claimForRoutes(&l)
	}
	return slices.Sorted(slices.Values(l))
}

// claimForRoutes adds the features of HTTPRoute and GRPCRoute that no field of a Snapshot waits for.
func (p profile) claimForRoutes(l *featureList) {
	lua := p.runsLua(postFunction)
	l.claim(true, features.SupportHTTPRoute, features.SupportHTTPRouteBackendProtocolWebSocket,
		features.SupportHTTPRouteBackendTimeout, features.SupportHTTPRouteNamedRouteRule)
	// See unmatchedGRPC for the plugin.
	l.claim(p.hasPlugin("request-termination") && !p.noHTTP2, features.SupportGRPCRoute, features.SupportGRPCRouteNamedRouteRule)
	// These rest on Gateway API's precedence, or on keeping listeners apart.
	l.claim(p.flavor == Expressions, features.SupportGatewayHTTPListenerIsolation, features.SupportListenerSet, features.SupportHTTPRouteMethodMatching)
	l.claim(p.matchesQueries(), features.SupportHTTPRouteQueryParamMatching)
	l.claim(p.matchesHTTPPorts(), features.SupportHTTPRouteParentRefPort, features.SupportHTTPRouteDestinationPortMatching)
	l.claim(p.markingPlugin(nil) != "", features.SupportGatewayHTTPSListenerDetectMisdirectedRequests)
	l.claim(p.checksClients(),
		features.SupportGatewayFrontendClientCertificateValidation, features.SupportGatewayFrontendClientCertificateValidationInsecureFallback)
	// Without the locations, BackendTLSPolicy is served and not claimed: its hostname replaces the client's Host header.
	l.claim(p.usesLocations(), features.SupportBackendTLSPolicy)
	l.claim(lua || p.hasPlugin("request-transformer"), features.SupportHTTPRouteHostRewrite, features.SupportHTTPRoutePathRewrite)
	l.claim(lua || p.hasPlugin("response-transformer"), features.SupportHTTPRouteResponseHeaderModification)
	l.claim(lua, features.SupportHTTPRoutePathRedirect, features.SupportHTTPRoutePortRedirect, features.SupportHTTPRouteSchemeRedirect)
	l.claim(lua, features.SupportHTTPRoute303RedirectStatusCode, features.SupportHTTPRoute307RedirectStatusCode, features.SupportHTTPRoute308RedirectStatusCode)
	l.claim(lua, features.SupportHTTPRouteRequestTimeout, features.SupportHTTPRouteBackendProtocolH2C)
	l.claim(p.runsLua(preFunction), features.SupportHTTPRouteCORS)
}

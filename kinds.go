package konglet

import (
	"slices"

	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// kindTable lists Konglet's kinds. To add one, add a row: [kindRow] says what the
// fields mean, and docs/architecture.md has an example.
func kindTable() []kindRow {
	return slices.Concat(coreKinds(), gatewayAPIKinds(), ingressKinds(), kongKinds())
}

// claimRules decide who gets a thing that objects of several kinds compete for.
func claimRules() map[string]rules {
	return map[string]rules{
		claimServerName: {stageWinners: {whenUsed: true, resolve: awardServerName}},
	}
}

func coreKinds() []kindRow {
	v1 := []string{"v1"}
	metadata := storeOf[*metav1.PartialObjectMetadata]
	labelledCA := rules{stageFinals: {whenUsed: true, resolve: resolveLabelledCA}}
	return []kindRow{
		{
			Kind:     Kind{"apiextensions.k8s.io", "CustomResourceDefinition", "customresourcedefinitions", v1},
			newStore: metadata, clusterScoped: true, listsCRDs: true, guards: guardsNothing, index: indexCRD,
		},
		{
			Kind: Kind{"", kindService, "services", v1}, switches: []string{"service"},
			newStore: trimmedStoreOf(trimService), essential: true, inPublishNamespaces: true, index: indexPolicyReferrer,
			rules: rules{stageFinals: {whenUsed: true, resolve: resolveService}},
		},
		{
			Kind: Kind{discoveryv1.GroupName, "EndpointSlice", "endpointslices", v1}, switches: []string{"service"},
			newStore: trimmedStoreOf(trimEndpointSlice), guards: guardsNothing, essential: true, inPublishNamespaces: true, index: indexEndpointSlice,
		},
		{
			Kind:     Kind{"", kindSecret, "secrets", v1},
			newStore: metadata, decodeContents: secretData, index: indexLabelledCA(kindSecret), rules: labelledCA,
		},
		{
			Kind:     Kind{"", kindConfigMap, "configmaps", v1},
			newStore: metadata, decodeContents: configMapData, index: indexLabelledCA(kindConfigMap), rules: labelledCA,
		},
	}
}

func gatewayAPIKinds() []kindRow {
	gateways := []string{kindGatewayClass, kindGateway}
	return []kindRow{
		{
			Kind: gatewayAPI(kindGatewayClass, "gatewayclasses", "v1beta1"), switches: []string{"gwapi-gateway"},
			newStore: storeOf[*gatewayv1.GatewayClass], clusterScoped: true, writesStatus: true, downgradeStatus: featuresAsStrings,
			rules: rules{stageFinals: {resolve: resolveGatewayClass}},
		},
		{
			Kind: gatewayAPI(kindGateway, "gateways", "v1beta1"), switches: []string{"gwapi-gateway"},
			newStore: storeOf[*gatewayv1.Gateway], needs: []string{kindGatewayClass}, writesStatus: true, paced: true, index: indexGateway,
			rules: rules{stageGateways: {takesUndecodable: true, resolve: resolveGateway}, stageFinals: {resolve: reportGateway}},
		},
		{
			Kind:     Kind{"", kindNamespace, "namespaces", []string{"v1"}},
			newStore: storeOf[*metav1.PartialObjectMetadata], needs: gateways, clusterScoped: true,
		},
		{
			Kind: gatewayAPI(kindListenerSet, "listenersets"), switches: []string{"gwapi-listenerset"}, hasFeatures: true,
			newStore: storeOf[*gatewayv1.ListenerSet], needs: gateways, writesStatus: true, paced: true, index: indexListenerSet,
			rules: rules{
				stageBids:    {takesUndecodable: true, resolve: bidForPlaces},
				stageParents: {takesUndecodable: true, resolve: resolveListenerSet},
				stageFinals:  {resolve: reportListenerSet},
			},
		},
		{
			Kind:     gatewayAPI("ReferenceGrant", "referencegrants", "v1beta1", "v1alpha2"),
			switches: []string{"gwapi-reference-grant"}, hasFeatures: true,
			newStore: storeOf[*gatewayv1.ReferenceGrant], index: indexReferenceGrant,
		},
		routeRow(
			gatewayAPI(kindHTTPRoute, "httproutes", "v1beta1"), nil, "gwapi-httproute",
			httpRouteSpec, func(r *gatewayv1.HTTPRoute) *gatewayv1.RouteStatus { return &r.Status.RouteStatus },
			gatewayv1.HTTPProtocolType, gatewayv1.HTTPSProtocolType,
		),
		routeRow(
			gatewayAPI(kindGRPCRoute, "grpcroutes"), []string{"v1alpha2"}, "gwapi-grpcroute",
			grpcRouteSpec, func(r *gatewayv1.GRPCRoute) *gatewayv1.RouteStatus { return &r.Status.RouteStatus },
			gatewayv1.HTTPProtocolType, gatewayv1.HTTPSProtocolType,
		),
		routeRow(
			gatewayAPI("TLSRoute", "tlsroutes"), []string{"v1alpha3", "v1alpha2"}, "gwapi-tlsroute",
			tlsRouteSpec, func(r *gatewayv1.TLSRoute) *gatewayv1.RouteStatus { return &r.Status.RouteStatus },
			gatewayv1.TLSProtocolType,
		),
		routeRow(
			gatewayAPI("TCPRoute", "tcproutes"), []string{"v1alpha2"}, "gwapi-tcproute",
			tcpRouteSpec, func(r *gatewayv1.TCPRoute) *gatewayv1.RouteStatus { return &r.Status.RouteStatus },
			gatewayv1.TCPProtocolType,
		),
		routeRow(
			gatewayAPI("UDPRoute", "udproutes"), []string{"v1alpha2"}, "gwapi-udproute",
			udpRouteSpec, func(r *gatewayv1.UDPRoute) *gatewayv1.RouteStatus { return &r.Status.RouteStatus },
			gatewayv1.UDPProtocolType,
		),
		{
			Kind: gatewayAPI(kindBackendTLSPolicy, "backendtlspolicies"), alpha: []string{"v1alpha3"}, ignored: []string{"v1alpha2"},
			switches: []string{"gwapi-backendtlspolicy"}, hasFeatures: true,
			newStore: storeOf[*gatewayv1.BackendTLSPolicy], needs: gateways, essential: true, writesStatus: true, index: indexBackendTLSPolicy,
			rules: rules{stageFinals: {resolve: reportBackendTLSPolicy}},
		},
	}
}

// routeRow makes the row of a kind of route. It takes all that such a kind needs as
// arguments, so a row that lacks something, or mixes two Go types, does not compile.
func routeRow[T Object](
	kind Kind, alpha []string, switchName string,
	spec func(T) routeSpec, status func(T) *gatewayv1.RouteStatus,
	protocol gatewayv1.ProtocolType, moreProtocols ...gatewayv1.ProtocolType,
) kindRow {
	resolve := func(v *view, ref ObjectRef) *result {
		route, undecoded := asWritten[T](v, ref)
		return resolveRoute(v, ref.Kind, route, spec(route), undecoded)
	}
	return kindRow{
		Kind: kind, alpha: alpha, switches: []string{switchName}, hasFeatures: true,
		newStore: trimmedStoreOf(func(route T) { trimRouteStatus(status(route)) }),
		guards:   guardsOwnRequests, index: indexRouteHosts, needs: []string{kindGatewayClass, kindGateway},
		protocols:    append([]gatewayv1.ProtocolType{protocol}, moreProtocols...),
		writesStatus: true, routeStatus: func(route Object) *gatewayv1.RouteStatus { return status(route.(T)) },
		rules: rules{stageDrafts: {takesUndecodable: true, resolve: resolve}},
	}
}

func ingressKinds() []kindRow {
	v1 := []string{"v1"}
	streamRules := rules{stageDrafts: {takesUndecodable: true, resolve: resolveStreamIngress}, stageFinals: {resolve: reportIngress}}
	return []kindRow{
		{
			Kind: Kind{networkingv1.GroupName, kindIngressClass, "ingressclasses", v1}, switches: []string{"ingress-class-networkingv1"},
			newStore: storeOf[*networkingv1.IngressClass], clusterScoped: true,
			rules: rules{stageFinals: {resolve: reportIngressClass}},
		},
		{
			Kind: kongKind(kindIngressClassParameters, "ingressclassparameterses", "v1alpha1"), switches: []string{"ingress-class-parameters"},
			newStore: storeOf[*ingressClassParameters], needs: []string{kindIngressClass},
		},
		{
			Kind: Kind{networkingv1.GroupName, kindIngress, "ingresses", v1}, switches: []string{"ingress-networkingv1"},
			newStore: storeOf[*networkingv1.Ingress], guards: guardsOwnRequests, usesIngressClass: true, writesStatus: true, index: indexIngress,
			protocols: []gatewayv1.ProtocolType{gatewayv1.HTTPProtocolType, gatewayv1.HTTPSProtocolType},
			rules: rules{
				stageParents: {whenUsed: true, takesUndecodable: true, resolve: claimDefaultBackend},
				stageDrafts:  {takesUndecodable: true, resolve: resolveIngress},
				stageFinals:  {resolve: reportIngress},
			},
		},
		{
			Kind: kongKind(kindTCPIngress, "tcpingresses", "v1beta1"), switches: []string{"tcpingress"},
			newStore: storeOf[*streamIngress], guards: guardsOwnRequests, usesIngressClass: true, writesStatus: true, rules: streamRules,
			protocols: []gatewayv1.ProtocolType{gatewayv1.TCPProtocolType, gatewayv1.TLSProtocolType},
		},
		{
			Kind: kongKind(kindUDPIngress, "udpingresses", "v1beta1"), switches: []string{"udpingress"},
			newStore: storeOf[*streamIngress], guards: guardsOwnRequests, usesIngressClass: true, writesStatus: true, rules: streamRules,
			protocols: []gatewayv1.ProtocolType{gatewayv1.UDPProtocolType},
		},
	}
}

func kongKinds() []kindRow {
	usedPlugin := rule{whenUsed: true, takesUndecodable: true, resolve: reportPlugin}
	return []kindRow{
		{
			Kind: kongKind(kindKongIngress, "kongingresses", "v1"), switches: []string{"kongingress"},
			newStore: storeOf[*kongIngress],
			rules:    rules{stageFinals: {whenUsed: true, resolve: reportKongIngress}},
		},
		{
			Kind: kongKind(kindKongUpstreamPolicy, "kongupstreampolicies", "v1beta1"), switches: []string{"kong-upstream-policy"},
			newStore: storeOf[*kongUpstreamPolicy], guards: guardsNothing, writesStatus: true,
			rules: rules{stageWinners: {whenUsed: true, resolve: reportUpstreamPolicy}, stageFinals: {resolve: tidyUpstreamPolicy}},
		},
		{
			Kind:     Kind{kongIncubatorGroup, kindKongServiceFacade, "kongservicefacades", []string{"v1alpha1"}},
			switches: []string{"kong-service-facade"}, featureGate: func(s *settings) bool { return s.KongServiceFacade },
			newStore: storeOf[*kongServiceFacade], writesStatus: true, index: indexPolicyReferrer,
			rules: rules{stageFinals: {whenUsed: true, resolve: reportFacade}},
		},
		{
			Kind: kongKind(kindKongPlugin, "kongplugins", "v1"), switches: []string{"kongplugin"},
			newStore: storeOf[*kongPlugin], writesStatus: true,
			rules: rules{stageWinners: usedPlugin},
		},
		{
			Kind: kongKind(kindKongClusterPlugin, "kongclusterplugins", "v1"), switches: []string{"kongclusterplugin"},
			newStore: storeOf[*kongPlugin], clusterScoped: true, usesIngressClass: true, essential: true, mayBeGlobal: true, writesStatus: true,
			rules: rules{stageDrafts: {takesUndecodable: true, resolve: claimGlobalPlugin}, stageWinners: usedPlugin},
		},
		{
			Kind: kongKind(kindKongConsumer, "kongconsumers", "v1"), switches: []string{"kongconsumer"},
			newStore: storeOf[*kongConsumer], usesIngressClass: true, writesStatus: true,
			rules: rules{
				stageDrafts: {takesUndecodable: true, resolve: draftConsumer},
				stageFinals: {whenUsed: true, takesUndecodable: true, settlesDraft: true, resolve: resolveConsumer},
			},
		},
		{
			Kind: kongKind(kindKongConsumerGroup, "kongconsumergroups", "v1beta1"), switches: []string{"kongconsumer", "kongconsumergroup"},
			newStore: storeOf[*kongConsumerGroup], usesIngressClass: true, writesStatus: true,
			rules: rules{
				stageDrafts:  {takesUndecodable: true, resolve: draftConsumerOrGroup},
				stageWinners: {whenUsed: true, takesUndecodable: true, settlesDraft: true, resolve: resolveConsumerGroup},
			},
		},
		{
			Kind: kongKind(kindKongVault, "kongvaults", "v1alpha1"), switches: []string{"kong-vault"},
			newStore: storeOf[*kongVault], guards: guardsNothing, clusterScoped: true, usesIngressClass: true, writesStatus: true,
			rules: rules{stageDrafts: {resolve: claimVaultPrefix}, stageWinners: {whenUsed: true, resolve: resolveVault}},
		},
		{
			Kind: kongKind(kindKongLicense, "konglicenses", "v1alpha1"), switches: []string{"kong-license"},
			newStore: storeOf[*kongLicense], guards: guardsNothing, clusterScoped: true, writesStatus: true, index: indexLicense,
			rules: rules{stageFinals: {resolve: resolveLicense}},
		},
		{
			Kind: kongKind(kindKongCustomEntity, "kongcustomentities", "v1alpha1"), switches: []string{"kong-custom-entity"},
			newStore: storeOf[*kongCustomEntity], guards: guardsNothing, writesStatus: true,
			rules: rules{stageFinals: {resolve: resolveCustomEntity}},
		},
	}
}

// gatewayAPI makes a Kind that is read at v1 or, failing that, at an older version.
func gatewayAPI(name, resource string, older ...string) Kind {
	return Kind{gatewayv1.GroupName, name, resource, append([]string{"v1"}, older...)}
}

func kongKind(name, resource, version string) Kind {
	return Kind{kongGroup, name, resource, []string{version}}
}

func storeOf[T Object](kind Kind, namespaces []string) *store {
	s := NewCache(kind, &CacheOptions[T]{Namespaces: namespaces}).store
	s.own = true
	return s
}

func trimmedStoreOf[T Object](trim func(T)) func(Kind, []string) *store {
	return func(kind Kind, namespaces []string) *store {
		s := storeOf[T](kind, namespaces)
		s.trim = func(obj Object) { trim(obj.(T)) }
		return s
	}
}

// What follows is derived from the table.

// kinds returns the table as the Config leaves it.
func (c *Config) kinds() *kindSet { return selectKinds(kindTable(), c) }

// selectKinds sorts a table's rows into those that a Config leaves on and the rest,
// and has the alpha versions of the first either accepted or ignored. It adds the host's kinds.
func selectKinds(table []kindRow, config *Config) *kindSet {
	kinds, settings := &kindSet{claimRules: claimRules()}, config.settings()
	off := slices.Clone(config.Disabled)
	isOff := func(name string) bool { return slices.Contains(off, name) }
	for _, row := range table {
		gatedOff := row.featureGate != nil && !row.featureGate(settings)
		if config.HostLoopsOnly || gatedOff || isOff(row.Name) || slices.ContainsFunc(row.needs, isOff) {
			off, kinds.disabled = append(off, row.Name), append(kinds.disabled, &row)
			continue
		}
		if config.GatewayAlpha {
			row.Versions = slices.Concat(row.Versions, row.alpha)
		} else {
			row.ignored = slices.Concat(row.ignored, row.alpha)
		}
		kinds.enabled = append(kinds.enabled, &row)
	}
	kinds.extend(config.Extensions)
	return kinds
}

// namespaces returns those to watch the kind in. None means all.
func (row *kindRow) namespaces(config *Config) []string {
	if row.hostStore != nil && len(row.hostStore.namespaces) > 0 {
		return row.hostStore.namespaces
	}
	if len(config.Namespaces) == 0 {
		return nil
	}
	namespaces := slices.Clone(config.Namespaces)
	for _, publish := range []Publish{config.Publish, config.PublishUDP} {
		if row.inPublishNamespaces && publish.Service.Namespace != "" {
			namespaces = append(namespaces, publish.Service.Namespace)
		}
	}
	slices.Sort(namespaces)
	return slices.Compact(namespaces)
}

// A KindSwitch is a name under which some of Konglet's kinds are turned off together.
type KindSwitch struct {
	// Name is the end of Kong Ingress Controller's flag: "gwapi-httproute" stands for
	// --enable-controller-gwapi-httproute.
	Name string
	// Kinds are what to add to [Config.Disabled].
	Kinds []string
}

// KindSwitches lists the switches, for a program that offers them as flags.
func KindSwitches() []KindSwitch { return switchesOf(kindTable()) }

func switchesOf(table []kindRow) (switches []KindSwitch) {
	for _, row := range table {
		for _, name := range row.switches {
			if i := slices.IndexFunc(switches, func(s KindSwitch) bool { return s.Name == name }); i >= 0 {
				switches[i].Kinds = append(switches[i].Kinds, row.Name)
			} else {
				switches = append(switches, KindSwitch{name, []string{row.Name}})
			}
		}
	}
	return switches
}

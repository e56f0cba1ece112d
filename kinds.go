package konglet

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

const (
	kindCRD              = "CustomResourceDefinition"
	kindNamespace        = "Namespace"
	kindService          = "Service"
	kindEndpointSlice    = "EndpointSlice"
	kindSecret           = "Secret"
	kindConfigMap        = "ConfigMap"
	kindGatewayClass     = "GatewayClass"
	kindGateway          = "Gateway"
	kindListenerSet      = "ListenerSet"
	kindReferenceGrant   = "ReferenceGrant"
	kindHTTPRoute        = "HTTPRoute"
	kindGRPCRoute        = "GRPCRoute"
	kindTLSRoute         = "TLSRoute"
	kindTCPRoute         = "TCPRoute"
	kindUDPRoute         = "UDPRoute"
	kindBackendTLSPolicy = "BackendTLSPolicy"

	kindIngressClass           = "IngressClass"
	kindIngress                = "Ingress"
	kindIngressClassParameters = "IngressClassParameters"
	kindTCPIngress             = "TCPIngress"
	kindUDPIngress             = "UDPIngress"
	kindKongIngress            = "KongIngress"
	kindKongUpstreamPolicy     = "KongUpstreamPolicy"
	kindKongServiceFacade      = "KongServiceFacade"
	kindKongPlugin             = "KongPlugin"
	kindKongClusterPlugin      = "KongClusterPlugin"
	kindKongConsumer           = "KongConsumer"
	kindKongConsumerGroup      = "KongConsumerGroup"
	kindKongVault              = "KongVault"
	kindKongLicense            = "KongLicense"
	kindKongCustomEntity       = "KongCustomEntity"
)

// A kindRow is all there is to say about one of Konglet's kinds. Gating, the
// loop, RBAC and resolving all derive from it.
type kindRow struct {
	Kind
	// alpha versions are acceptable only with Config.GatewayAlpha. ignored ones
	// never are, and a CRD that serves no other counts as absent.
	alpha, ignored []string
	// needs are earlier rows without which the kind means nothing.
	needs         []string
	clusterScoped bool
	// essential kinds hold back the first config while they are forbidden:
	// without them it would have no backends, or less protection than was asked for.
	essential bool
	// published kinds are also watched in the namespaces of the publish Services.
	published bool
	// gated, if set, is a feature gate that the kind is behind.
	gated func(*Config) bool

	newStore func(kind Kind, namespaces []string) *store
	// index files an object under groups, for rules to find it by.
	index func(Object) []ObjectRef
	rules []rule
	// writesStatus says that some rule sets a status. paced limits how often.
	writesStatus, paced bool
}

// kindTable lists Konglet's kinds. To add one, add a row.
func kindTable() []kindRow {
	gatewayAPI := func(name, resource string, versions ...string) Kind {
		return Kind{Group: gatewayv1.GroupName, Name: name, Resource: resource, Versions: versions}
	}
	kong := func(name, resource, version string) Kind { return Kind{kongGroup, name, resource, []string{version}} }
	v1 := []string{"v1"}
	gateways := []string{kindGatewayClass, kindGateway}
	metadata := storeOf[*metav1.PartialObjectMetadata]
	caHolder := rule{stage: finals, whenUsed: true, resolve: resolveCAHolder}
	streamIngressRules := []rule{{stage: drafts, resolve: resolveStreamIngress}, {stage: finals, resolve: reportIngress}}
	usedPlugin := rule{stage: finals, whenUsed: true, lenient: true, resolve: reportPlugin}
	return []kindRow{
		{
			Kind:     Kind{"apiextensions.k8s.io", kindCRD, "customresourcedefinitions", v1},
			newStore: metadata, clusterScoped: true, index: indexCRD,
		},
		{
			Kind:     Kind{"", kindService, "services", v1},
			newStore: storeOf[*corev1.Service], essential: true, published: true, index: indexPolicyHolder,
			rules: []rule{{stage: finals, whenUsed: true, resolve: resolveService}},
		},
		{
			Kind:     Kind{discoveryv1.GroupName, kindEndpointSlice, "endpointslices", v1},
			newStore: storeOf[*discoveryv1.EndpointSlice], essential: true, published: true, index: indexEndpointSlice,
		},
		{
			Kind:     Kind{"", kindSecret, "secrets", v1},
			newStore: metadata, index: indexCAHolder(kindSecret),
			rules: []rule{{stage: winners, subject: subjectServerName, whenUsed: true, resolve: awardServerName}, caHolder},
		},
		{Kind: Kind{"", kindConfigMap, "configmaps", v1}, newStore: metadata, index: indexCAHolder(kindConfigMap), rules: []rule{caHolder}},
		{
			Kind:     gatewayAPI(kindGatewayClass, "gatewayclasses", "v1", "v1beta1"),
			newStore: storeOf[*gatewayv1.GatewayClass], clusterScoped: true, writesStatus: true,
			rules: []rule{{stage: finals, resolve: resolveGatewayClass}},
		},
		{
			Kind:     gatewayAPI(kindGateway, "gateways", "v1", "v1beta1"),
			newStore: storeOf[*gatewayv1.Gateway], needs: []string{kindGatewayClass}, writesStatus: true, paced: true, index: indexGateway,
			rules: []rule{{stage: parents, resolve: resolveGateway}, {stage: finals, resolve: reportGateway}},
		},
		{Kind: Kind{"", kindNamespace, "namespaces", v1}, newStore: metadata, needs: gateways, clusterScoped: true},
		{
			Kind:     gatewayAPI(kindListenerSet, "listenersets", "v1"),
			newStore: storeOf[*gatewayv1.ListenerSet], needs: gateways, writesStatus: true, paced: true, index: indexListenerSet,
			rules: []rule{{stage: finals, resolve: reportListenerSet}},
		},
		{
			Kind:     gatewayAPI(kindReferenceGrant, "referencegrants", "v1", "v1beta1", "v1alpha2"),
			newStore: storeOf[*gatewayv1.ReferenceGrant], index: indexReferenceGrant,
		},
		{
			Kind:     gatewayAPI(kindHTTPRoute, "httproutes", "v1", "v1beta1"),
			newStore: storeOf[*gatewayv1.HTTPRoute], needs: gateways, writesStatus: true,
			rules: []rule{{stage: drafts, resolve: resolveHTTPRoute}},
		},
		{
			Kind: gatewayAPI(kindGRPCRoute, "grpcroutes", "v1"), alpha: []string{"v1alpha2"},
			newStore: storeOf[*gatewayv1.GRPCRoute], needs: gateways, writesStatus: true,
			rules: []rule{{stage: drafts, resolve: resolveGRPCRoute}},
		},
		{
			Kind: gatewayAPI(kindTLSRoute, "tlsroutes", "v1"), alpha: []string{"v1alpha3", "v1alpha2"},
			newStore: storeOf[*gatewayv1.TLSRoute], needs: gateways, writesStatus: true,
			rules: []rule{{stage: drafts, resolve: resolveTLSRoute}},
		},
		{
			Kind: gatewayAPI(kindTCPRoute, "tcproutes", "v1"), alpha: []string{"v1alpha2"},
			newStore: storeOf[*gatewayv1.TCPRoute], needs: gateways, writesStatus: true,
			rules: []rule{{stage: drafts, resolve: resolveTCPRoute}},
		},
		{
			Kind: gatewayAPI(kindUDPRoute, "udproutes", "v1"), alpha: []string{"v1alpha2"},
			newStore: storeOf[*gatewayv1.UDPRoute], needs: gateways, writesStatus: true,
			rules: []rule{{stage: drafts, resolve: resolveUDPRoute}},
		},
		{
			Kind: gatewayAPI(kindBackendTLSPolicy, "backendtlspolicies", "v1"), alpha: []string{"v1alpha3"}, ignored: []string{"v1alpha2"},
			newStore: storeOf[*gatewayv1.BackendTLSPolicy], needs: gateways, essential: true, writesStatus: true, index: indexBackendTLSPolicy,
			rules: []rule{{stage: finals, resolve: reportBackendTLSPolicy}},
		},
		{
			Kind:     Kind{networkingv1.GroupName, kindIngressClass, "ingressclasses", v1},
			newStore: storeOf[*networkingv1.IngressClass], clusterScoped: true,
			rules: []rule{{stage: finals, resolve: reportIngressClass}},
		},
		{
			Kind:     kong(kindIngressClassParameters, "ingressclassparameterses", "v1alpha1"),
			newStore: storeOf[*ingressClassParameters], needs: []string{kindIngressClass},
		},
		{
			Kind:     Kind{networkingv1.GroupName, kindIngress, "ingresses", v1},
			newStore: storeOf[*networkingv1.Ingress], writesStatus: true, index: indexIngress,
			rules: []rule{
				{stage: parents, whenUsed: true, resolve: claimDefaultBackend},
				{stage: drafts, resolve: resolveIngress}, {stage: finals, resolve: reportIngress},
			},
		},
		{Kind: kong(kindTCPIngress, "tcpingresses", "v1beta1"), newStore: storeOf[*streamIngress], writesStatus: true, rules: streamIngressRules},
		{Kind: kong(kindUDPIngress, "udpingresses", "v1beta1"), newStore: storeOf[*streamIngress], writesStatus: true, rules: streamIngressRules},
		{
			Kind:     kong(kindKongIngress, "kongingresses", "v1"),
			newStore: storeOf[*kongIngress],
			rules:    []rule{{stage: finals, whenUsed: true, resolve: reportKongIngress}},
		},
		{
			Kind:     kong(kindKongUpstreamPolicy, "kongupstreampolicies", "v1beta1"),
			newStore: storeOf[*kongUpstreamPolicy], writesStatus: true,
			rules: []rule{{stage: winners, whenUsed: true, resolve: reportUpstreamPolicy}, {stage: finals, resolve: tidyUpstreamPolicy}},
		},
		{
			Kind:     Kind{kongIncubatorGroup, kindKongServiceFacade, "kongservicefacades", []string{"v1alpha1"}},
			newStore: storeOf[*kongServiceFacade], writesStatus: true, index: indexPolicyHolder,
			gated: func(c *Config) bool { return c.KongServiceFacade },
			rules: []rule{{stage: finals, whenUsed: true, resolve: reportFacade}},
		},
		{Kind: kong(kindKongPlugin, "kongplugins", "v1"), newStore: storeOf[*kongPlugin], writesStatus: true, rules: []rule{usedPlugin}},
		{
			Kind:     kong(kindKongClusterPlugin, "kongclusterplugins", "v1"),
			newStore: storeOf[*kongPlugin], clusterScoped: true, essential: true, writesStatus: true,
			rules: []rule{{stage: drafts, lenient: true, resolve: claimGlobalPlugin}, usedPlugin},
		},
		{
			Kind:     kong(kindKongConsumer, "kongconsumers", "v1"),
			newStore: storeOf[*kongConsumer], writesStatus: true,
			rules: []rule{
				{stage: drafts, lenient: true, resolve: draftConsumer},
				{stage: finals, whenUsed: true, lenient: true, resolve: resolveConsumer},
			},
		},
		{
			Kind:     kong(kindKongConsumerGroup, "kongconsumergroups", "v1beta1"),
			newStore: storeOf[*kongConsumerGroup], writesStatus: true,
			rules: []rule{
				{stage: drafts, lenient: true, resolve: draftHolder},
				{stage: winners, whenUsed: true, lenient: true, resolve: resolveConsumerGroup},
			},
		},
		{
			Kind:     kong(kindKongVault, "kongvaults", "v1alpha1"),
			newStore: storeOf[*kongVault], clusterScoped: true,
			rules: []rule{{stage: finals, resolve: reportVault}},
		},
		{
			Kind:     kong(kindKongLicense, "konglicenses", "v1alpha1"),
			newStore: storeOf[*kongLicense], clusterScoped: true,
			rules: []rule{{stage: finals, resolve: reportLicense}},
		},
		{
			Kind:     kong(kindKongCustomEntity, "kongcustomentities", "v1alpha1"),
			newStore: storeOf[*kongCustomEntity],
			rules:    []rule{{stage: finals, resolve: reportCustomEntity}},
		},
	}
}

func storeOf[T Object](kind Kind, namespaces []string) *store {
	return NewCache(kind, &CacheOptions[T]{Namespaces: namespaces}).store
}

// enabledKinds returns the rows that a Config leaves on, with their alpha
// versions either accepted or ignored.
func enabledKinds(config *Config) (rows []kindRow) {
	if config.HostLoopsOnly {
		return nil
	}
	off := slices.Clone(config.Disabled)
	isOff := func(name string) bool { return slices.Contains(off, name) }
	for _, row := range kindTable() {
		if isOff(row.Name) || slices.ContainsFunc(row.needs, isOff) || row.gated != nil && !row.gated(config) {
			off = append(off, row.Name)
			continue
		}
		if config.GatewayAlpha {
			row.Versions = slices.Concat(row.Versions, row.alpha)
		} else {
			row.ignored = slices.Concat(row.ignored, row.alpha)
		}
		rows = append(rows, row)
	}
	return rows
}

// namespaces returns those to watch the kind in. None means all.
func (row kindRow) namespaces(config *Config) []string {
	if len(config.Namespaces) == 0 {
		return nil
	}
	namespaces := slices.Clone(config.Namespaces)
	for _, publish := range []Publish{config.Publish, config.PublishUDP} {
		if row.published && publish.Service.Namespace != "" {
			namespaces = append(namespaces, publish.Service.Namespace)
		}
	}
	slices.Sort(namespaces)
	return slices.Compact(namespaces)
}

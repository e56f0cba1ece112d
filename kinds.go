package konglet

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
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
	v1 := []string{"v1"}
	gateways := []string{kindGatewayClass, kindGateway}
	metadata := storeOf[*metav1.PartialObjectMetadata]
	return []kindRow{
		{
			Kind:     Kind{"apiextensions.k8s.io", kindCRD, "customresourcedefinitions", v1},
			newStore: metadata, clusterScoped: true, index: indexCRD,
		},
		{
			Kind:     Kind{"", kindService, "services", v1},
			newStore: storeOf[*corev1.Service], essential: true, published: true,
			rules: []rule{{stage: finals, whenUsed: true, resolve: resolveService}},
		},
		{
			Kind:     Kind{discoveryv1.GroupName, kindEndpointSlice, "endpointslices", v1},
			newStore: storeOf[*discoveryv1.EndpointSlice], essential: true, published: true, index: indexEndpointSlice,
		},
		{
			Kind:     Kind{"", kindSecret, "secrets", v1},
			newStore: metadata,
			rules:    []rule{{stage: winners, subject: subjectServerName, whenUsed: true, resolve: awardServerName}},
		},
		{Kind: Kind{"", kindConfigMap, "configmaps", v1}, newStore: metadata},
		{
			Kind:     gatewayAPI(kindGatewayClass, "gatewayclasses", "v1", "v1beta1"),
			newStore: storeOf[*gatewayv1.GatewayClass], clusterScoped: true, writesStatus: true,
			rules: []rule{{stage: finals, resolve: resolveGatewayClass}},
		},
		{
			Kind:     gatewayAPI(kindGateway, "gateways", "v1", "v1beta1"),
			newStore: storeOf[*gatewayv1.Gateway], needs: []string{kindGatewayClass}, writesStatus: true, paced: true,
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

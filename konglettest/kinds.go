package konglettest

import (
	"reflect"

	"github.com/konglet/konglet"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
	"sigs.k8s.io/gateway-api/pkg/consts"
)

const kindCRD = "CustomResourceDefinition"

// traits are the ways in which kinds differ. The contract test holds those of the
// built-in kinds to a real server.
type traits int

const (
	clusterScoped traits = 1 << iota
	// hasStatus says that the kind has the status subresource.
	hasStatus
	hasGeneration
	// needsVersion says that an update must carry a resource version.
	needsVersion
	// anyName says that a name need not be a DNS subdomain.
	anyName
	// orphans says that a deletion leaves the dependents, unless it asks otherwise.
	orphans
)

// builtIn returns the kinds that need no CRD.
func builtIn() []*resource {
	const workload = hasStatus | hasGeneration
	core, apps, batch := corev1.SchemeGroupVersion, appsv1.SchemeGroupVersion, batchv1.SchemeGroupVersion
	admission, networking, rbac := admissionv1.SchemeGroupVersion, networkingv1.SchemeGroupVersion, rbacv1.SchemeGroupVersion
	crds := native[apiextensionsv1.CustomResourceDefinition](apiextensionsv1.SchemeGroupVersion, "customresourcedefinitions", clusterScoped|workload|needsVersion)
	crds.goType = nil // It is recursive, and install reads a CRD anyway.
	return []*resource{
		crds,
		native[corev1.ConfigMap](core, "configmaps", 0),
		native[corev1.Event](core, "events", anyName, "reason", "type",
			"involvedObject.kind", "involvedObject.namespace", "involvedObject.name", "involvedObject.uid"),
		native[corev1.Namespace](core, "namespaces", clusterScoped|hasStatus, "status.phase"),
		native[corev1.Node](core, "nodes", clusterScoped|hasStatus),
		native[corev1.PersistentVolume](core, "persistentvolumes", clusterScoped|hasStatus),
		native[corev1.PersistentVolumeClaim](core, "persistentvolumeclaims", hasStatus),
		native[corev1.Pod](core, "pods", workload, "spec.nodeName", "spec.serviceAccountName", "status.phase", "status.podIP"),
		native[corev1.Secret](core, "secrets", 0, "type"),
		native[corev1.Service](core, "services", hasStatus, "spec.type", "spec.clusterIP"),
		native[corev1.ServiceAccount](core, "serviceaccounts", 0),
		native[admissionv1.MutatingWebhookConfiguration](admission, "mutatingwebhookconfigurations", clusterScoped|hasGeneration|needsVersion),
		native[admissionv1.ValidatingWebhookConfiguration](admission, "validatingwebhookconfigurations", clusterScoped|hasGeneration|needsVersion),
		native[admissionv1.ValidatingAdmissionPolicy](admission, "validatingadmissionpolicies", clusterScoped|workload|needsVersion),
		native[admissionv1.ValidatingAdmissionPolicyBinding](admission, "validatingadmissionpolicybindings", clusterScoped|hasGeneration|needsVersion),
		native[appsv1.DaemonSet](apps, "daemonsets", workload),
		native[appsv1.Deployment](apps, "deployments", workload),
		native[appsv1.ReplicaSet](apps, "replicasets", workload),
		native[appsv1.StatefulSet](apps, "statefulsets", workload),
		native[autoscalingv2.HorizontalPodAutoscaler](autoscalingv2.SchemeGroupVersion, "horizontalpodautoscalers", hasStatus),
		native[batchv1.CronJob](batch, "cronjobs", workload),
		native[batchv1.Job](batch, "jobs", workload|orphans),
		native[coordinationv1.Lease](coordinationv1.SchemeGroupVersion, "leases", needsVersion),
		native[discoveryv1.EndpointSlice](discoveryv1.SchemeGroupVersion, "endpointslices", hasGeneration),
		native[networkingv1.Ingress](networking, "ingresses", workload),
		native[networkingv1.IngressClass](networking, "ingressclasses", clusterScoped|hasGeneration),
		native[networkingv1.NetworkPolicy](networking, "networkpolicies", hasGeneration),
		native[policyv1.PodDisruptionBudget](policyv1.SchemeGroupVersion, "poddisruptionbudgets", workload|needsVersion),
		native[rbacv1.ClusterRole](rbac, "clusterroles", clusterScoped|anyName),
		native[rbacv1.ClusterRoleBinding](rbac, "clusterrolebindings", clusterScoped|anyName),
		native[rbacv1.Role](rbac, "roles", anyName),
		native[rbacv1.RoleBinding](rbac, "rolebindings", anyName),
	}
}

// native makes a built-in kind. selectable are the fields, besides the name and
// namespace, that a field selector may test.
func native[T any](version schema.GroupVersion, plural string, traits traits, selectable ...string) *resource {
	goType := reflect.TypeFor[T]()
	r := newResource(0)
	r.Kind = konglet.Kind{Group: version.Group, Name: goType.Name(), Resource: plural, Versions: []string{version.Version}}
	r.traits, r.goType, r.selectable = traits, goType, selectable
	return r
}

// A bundledKind is one whose CRD [Server.Install] can write by itself.
type bundledKind struct {
	konglet.Kind
	traits traits
	// goType, if there is one, knows the kind's fields.
	goType reflect.Type
}

// bundled returns Gateway API's standard kinds and Kong's.
func bundled() []bundledKind {
	kong := func(name, plural, version string, traits traits) bundledKind {
		return bundledKind{Kind: konglet.Kind{Group: "configuration.konghq.com", Name: name, Resource: plural, Versions: []string{version}}, traits: traits}
	}
	facade := kong("KongServiceFacade", "kongservicefacades", "v1alpha1", hasStatus)
	facade.Group = "incubator.ingress-controller.konghq.com"
	return []bundledKind{
		gatewayKind[gatewayv1.BackendTLSPolicy]("backendtlspolicies", hasStatus),
		gatewayKind[gatewayv1.GatewayClass]("gatewayclasses", clusterScoped|hasStatus, "v1beta1"),
		gatewayKind[gatewayv1.Gateway]("gateways", hasStatus, "v1beta1"),
		gatewayKind[gatewayv1.GRPCRoute]("grpcroutes", hasStatus),
		gatewayKind[gatewayv1.HTTPRoute]("httproutes", hasStatus, "v1beta1"),
		gatewayKind[gatewayv1.ListenerSet]("listenersets", hasStatus),
		gatewayKind[gatewayv1.ReferenceGrant]("referencegrants", 0, "v1beta1"),
		gatewayKind[gatewayv1.TCPRoute]("tcproutes", hasStatus),
		gatewayKind[gatewayv1.TLSRoute]("tlsroutes", hasStatus),
		gatewayKind[gatewayv1.UDPRoute]("udproutes", hasStatus),
		kong("IngressClassParameters", "ingressclassparameterses", "v1alpha1", 0),
		kong("KongClusterPlugin", "kongclusterplugins", "v1", clusterScoped|hasStatus),
		kong("KongConsumer", "kongconsumers", "v1", hasStatus),
		kong("KongConsumerGroup", "kongconsumergroups", "v1beta1", hasStatus),
		kong("KongCustomEntity", "kongcustomentities", "v1alpha1", hasStatus),
		kong("KongIngress", "kongingresses", "v1", hasStatus),
		kong("KongLicense", "konglicenses", "v1alpha1", clusterScoped|hasStatus),
		kong("KongPlugin", "kongplugins", "v1", hasStatus),
		kong("KongUpstreamPolicy", "kongupstreampolicies", "v1beta1", hasStatus),
		kong("KongVault", "kongvaults", "v1alpha1", clusterScoped|hasStatus),
		kong("TCPIngress", "tcpingresses", "v1beta1", hasStatus),
		kong("UDPIngress", "udpingresses", "v1beta1", hasStatus),
		facade,
	}
}

func gatewayKind[T any](plural string, traits traits, older ...string) bundledKind {
	goType := reflect.TypeFor[T]()
	kind := konglet.Kind{Group: gatewayv1.GroupName, Name: goType.Name(), Resource: plural, Versions: append([]string{"v1"}, older...)}
	return bundledKind{kind, traits, goType}
}

// crd returns a definition of the kind that has no schema.
func (k bundledKind) crd() *apiextensionsv1.CustomResourceDefinition {
	crd := &apiextensionsv1.CustomResourceDefinition{
		TypeMeta:   metav1.TypeMeta{APIVersion: apiextensionsv1.SchemeGroupVersion.String(), Kind: kindCRD},
		ObjectMeta: metav1.ObjectMeta{Name: k.Resource + "." + k.Group},
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group: k.Group, Scope: apiextensionsv1.NamespaceScoped,
			Names: apiextensionsv1.CustomResourceDefinitionNames{Kind: k.Name, Plural: k.Resource},
		},
	}
	if k.Group == gatewayv1.GroupName {
		// A host may build with a newer module than Konglet supports, so consts.BundleVersion will not do.
		crd.Annotations = map[string]string{consts.BundleVersionAnnotation: "v1.6.0", consts.ChannelAnnotation: "standard"}
	}
	if k.traits&clusterScoped != 0 {
		crd.Spec.Scope = apiextensionsv1.ClusterScoped
	}
	for i, name := range k.Versions {
		version := apiextensionsv1.CustomResourceDefinitionVersion{Name: name, Served: true, Storage: i == 0}
		if k.traits&hasStatus != 0 {
			version.Subresources = &apiextensionsv1.CustomResourceSubresources{Status: &apiextensionsv1.CustomResourceSubresourceStatus{}}
		}
		crd.Spec.Versions = append(crd.Spec.Versions, version)
	}
	return crd
}

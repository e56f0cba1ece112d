package konglet

import (
	"slices"
	"strings"

	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// currentKind follows a kind that has moved, so that an old manifest is not taken
// for one of an unrelated kind.
func currentKind(kind schema.GroupKind) schema.GroupKind {
	switch kind.Group {
	case "extensions":
		kind.Group = networkingv1.GroupName
	case "networking.x-k8s.io", "gateway.networking.x-k8s.io":
		kind.Group, kind.Kind = gatewayv1.GroupName, strings.TrimPrefix(kind.Kind, "X")
	}
	return kind
}

// upgrade gives an object of a version that no controller watches today's shape,
// as far as rules read it. It reports false if it does not know how.
func upgrade(u *unstructured.Unstructured) bool {
	switch kind := u.GetKind(); u.GetAPIVersion() {
	case "extensions/v1beta1", networkingv1.GroupName + "/v1beta1":
		if kind == kindIngress {
			spec, _ := u.Object["spec"].(map[string]any)
			upgradeIngress(spec)
		}
		return true
	case discoveryv1.GroupName + "/v1beta1":
		for _, endpoint := range objectsIn(u.Object["endpoints"]) {
			delete(endpoint, "topology")
		}
		return true
	case "apiextensions.k8s.io/v1beta1":
		return true
	case gatewayv1.GroupName + "/v1alpha2":
		return slices.Contains([]string{kindGatewayClass, kindGateway, kindHTTPRoute}, kind)
	case "gateway.networking.x-k8s.io/v1alpha1":
		return kind == "XListenerSet"
	}
	return false
}

func upgradeIngress(spec map[string]any) {
	if backend, ok := spec["backend"]; ok {
		upgradeIngressBackend(backend)
		spec["defaultBackend"] = backend
		delete(spec, "backend")
	}
	for _, rule := range objectsIn(spec["rules"]) {
		http, _ := rule["http"].(map[string]any)
		for _, path := range objectsIn(http["paths"]) {
			upgradeIngressBackend(path["backend"])
		}
	}
}

func upgradeIngressBackend(value any) {
	backend, _ := value.(map[string]any)
	if backend["serviceName"] == nil {
		return
	}
	field := "number"
	if _, named := backend["servicePort"].(string); named {
		field = "name"
	}
	backend["service"] = map[string]any{"name": backend["serviceName"], "port": map[string]any{field: backend["servicePort"]}}
	delete(backend, "serviceName")
	delete(backend, "servicePort")
}

// objectsIn returns the items of a JSON array that are objects.
func objectsIn(array any) (objects []map[string]any) {
	items, _ := array.([]any)
	for _, item := range items {
		if object, ok := item.(map[string]any); ok {
			objects = append(objects, object)
		}
	}
	return objects
}

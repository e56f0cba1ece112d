package konglet

import (
	"testing"

	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

func TestAnUndecodableObjectKeepsWhatFits(t *testing.T) {
	const (
		metadata = `"metadata":{"name":"r","managedFields":[{"manager":"m"}]}`
		aim      = `"parentRefs":[{"name":"edge"}],"hostnames":["a.test"]`
	)
	for name, text := range map[string]string{
		"a wrong type before the aim": `{` + metadata + `,"spec":{"rules":7,` + aim + `}}`,
		"a wrong type deep in a list": `{` + metadata + `,"spec":{"rules":[{"backendRefs":[{"port":"x"}]}],` + aim + `}}`,
		"a bad time before the spec":  `{"status":{"parents":[{"conditions":[{"lastTransitionTime":"noon"}]}]},` + metadata + `,"spec":{` + aim + `}}`,
	} {
		t.Run(name, func(t *testing.T) {
			broken, ok := storeOf[*gatewayv1.HTTPRoute](gatewayAPI(kindHTTPRoute, "httproutes"), nil).decode([]byte(text), "v1").(*undecodable)
			if !ok {
				t.Fatal("it decoded")
			}
			route := broken.partial.(*gatewayv1.HTTPRoute)
			if route.Name != "r" || route.ManagedFields != nil || len(route.Spec.ParentRefs) != 1 || len(route.Spec.Hostnames) != 1 {
				t.Errorf("got %+v", route)
			}
		})
	}
}

package konglet

import (
	"testing"

	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

func TestGrantOfAnySizeAllowsJustItsPairs(t *testing.T) {
	for _, size := range []int{2, 16, 17, 300} {
		c := cluster{newScenario(), t}
		c.put("ReferenceGrant", "grant", "", `"spec": {"from": [%s], "to": [%s]}`,
			list(size, `{"group": "gateway.networking.k8s.io", "kind": "HTTPRoute", "namespace": "n#"}`), list(size, `{"kind": "Service", "name": "s#"}`))
		r := c.resolve(t, c.objects)
		if len(r.cells) > 2*maxGrantPairs {
			t.Errorf("%d of each take %d cells", size, len(r.cells))
		}
		for _, test := range []struct {
			namespace, service string
			allowed            bool
		}{{"n1", "s0", true}, {"other", "s0", false}, {"n1", "other", false}} {
			from := Source{ObjectRef: ObjectRef{kindHTTPRoute, test.namespace, "route"}, Group: gatewayv1.GroupName}
			if got := r.newView().mayRefer(from, reference{ObjectRef: ObjectRef{kindService, "default", test.service}}); got != test.allowed {
				t.Errorf("with %d of each, %s may refer to %s: %t", size, test.namespace, test.service, got)
			}
		}
	}
}

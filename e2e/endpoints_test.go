package e2e

import (
	"testing"
	"time"
)

func TestServicesAsClustersHaveThem(t *testing.T) {
	s := newExampleSite(t)
	s.apply("services.yaml")
	p := s.readyPod()
	for route, targets := range map[string][]string{
		"named-port":      {"192.0.2.21:8081", "192.0.2.22:9091"},
		"several-slices":  {"192.0.2.31:8080", "192.0.2.32:8080", "192.0.2.33:8080"},
		"unready":         {"192.0.2.41:8080", "192.0.2.43:8080 draining"},
		"dual-stack":      {"192.0.2.51:8080", "[2001:db8::51]:8080"},
		"headless":        {"192.0.2.61:8080"},
		"selectorless":    {"192.0.2.71:5432"},
		"portless-name":   {"backend.example.com:8443"},
		"name-with-ports": {"backend.example.com:8080"},
		"no-pods":         {},
	} {
		ref := "HTTPRoute default/" + route
		if err := p.kong.sends(ref, targets...)(); err != nil {
			t.Error(err)
		}
		s.await("its backend resolves", s.status(ref, "Accepted=True", "ResolvedRefs=True"))
	}
}

func TestEndpointChangesReachKongWithNoWrite(t *testing.T) { changeEndpoints(t) }

// changeEndpoints returns the longest that a change took to reach Kong.
func changeEndpoints(t testing.TB) (longest time.Duration) {
	s, p := settledExample(t)
	s.atRest(p)
	unwritten := p.noMoreWrites()
	for _, address := range []string{"192.0.2.21", "192.0.2.22", "192.0.2.23", "192.0.2.24"} {
		longest = max(longest, s.timed("the old pod is gone", p.kong.sends(cartRoute, s.moveCart(address))))
	}
	s.remove("EndpointSlice default/cart-1")
	s.await("no pod is left", p.kong.sends(cartRoute))
	s.expect("no status moved", unwritten)
	return longest
}

func TestMissingBackendAnswers500UntilItAppears(t *testing.T) {
	s, p := settledExample(t)
	s.remove("Service default/cart")
	s.await("the route fails", p.kong.fails(cartRoute), s.status(cartRoute, "Accepted=True", "ResolvedRefs=False/BackendNotFound"))
	s.applyExample()
	s.await("it recovers", p.servesExample())
}

func TestBackendInAnotherNamespaceIsServedOnlyWhileGranted(t *testing.T) {
	const route = "HTTPRoute guest/borrower"
	s, p := settledExample(t)
	s.patch(edgeGateway, "spec: {listeners: [{name: http, protocol: HTTP, port: 80, allowedRoutes: {namespaces: {from: All}}}]}")
	s.apply("granted.yaml")
	s.await("it is served", s.status(route, "ResolvedRefs=True"), p.kong.sends(route, "192.0.2.11:8080", "192.0.2.12:8080"))
	s.remove("ReferenceGrant default/guests")
	s.await("it fails", s.status(route, "ResolvedRefs=False/RefNotPermitted"), p.kong.fails(route))
}

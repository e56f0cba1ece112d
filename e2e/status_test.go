package e2e

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/konglet/konglet/e2e/cluster"
	"github.com/konglet/konglet/kong/kongtest"
)

func TestOnlyOurClassesAreAccepted(t *testing.T) {
	s := newSite(t)
	s.apply("foreign.yaml")
	s.apply("class.yaml")
	leftAlone := all(s.untouched(kongClass), s.untouched("GatewayClass foreign"), s.untouched("Gateway default/foreign"))
	p := s.readyPod("--gateway-api-controller-name=example.com/ours")
	s.await("the log says which name is served", p.logs("example.com/ours"))

	s.apply("classes.yaml")
	s.await("our classes are judged",
		s.status("GatewayClass plain", "Accepted=True/Accepted", "SupportedVersion=True"),
		s.status("GatewayClass unmanaged", "Accepted=True/Accepted"),
		s.status("GatewayClass with-parameters", "Accepted=False/InvalidParameters"))
	s.atRest(p)
	s.expect("other classes are left alone", leftAlone)
}

func TestClassStatusFollowsTheGenerationAndKeepsItsTime(t *testing.T) {
	s, _ := settledExample(t)
	accepted := func() string {
		return meta.FindStatusCondition(s.get(kongClass).Status.Conditions, "Accepted").LastTransitionTime.String()
	}
	first := accepted()
	nextSecond()
	s.patch(kongClass, "spec: {description: edited}")
	s.await("the new generation is accepted", s.status(kongClass, "Accepted=True"))
	if now := accepted(); now != first {
		t.Errorf("the transition time moved from %s to %s with no transition", first, now)
	}
	s.patch(kongClass, "spec: {parametersRef: {group: example.com, kind: Settings, name: none}}")
	s.await("it is refused", s.status(kongClass, "Accepted=False/InvalidParameters"))
	if accepted() == first {
		t.Error("the transition time did not move with the transition")
	}
}

func TestFullListOfConditionsLosesItsOldest(t *testing.T) {
	s := newSite(t)
	s.apply("class.yaml")
	var conditions []string
	for i := range 8 {
		conditions = append(conditions, fmt.Sprintf(
			`{type: Other%d, status: "True", reason: Set, message: "", lastTransitionTime: "202%d-01-01T00:00:00Z"}`, i, i%7))
	}
	s.patch(kongClass, "status: {conditions: ["+strings.Join(conditions, ", ")+"]}", "status")
	p := s.readyPod()
	s.await("the class is accepted", s.status(kongClass, "Accepted=True", "SupportedVersion=True"))
	var kept []string
	for _, c := range s.get(kongClass).Status.Conditions {
		kept = append(kept, c.Type)
	}
	slices.Sort(kept)
	must(t, equal("conditions", kept, []string{"Accepted", "Other1", "Other2", "Other3", "Other4", "Other5", "Other6", "SupportedVersion"}))
	s.atRest(p)
}

func TestSupportedVersionFollowsTheBundleAnnotation(t *testing.T) {
	s := newBareSite(t, gatewayCRDs(t, "GatewayClass", "Gateway")...)
	s.apply("class.yaml")
	s.readyPod()
	s.await("the version is supported", s.status(kongClass, "SupportedVersion=True"))
	s.patch("CustomResourceDefinition gateways.gateway.networking.k8s.io",
		"metadata: {annotations: {gateway.networking.k8s.io/bundle-version: v9.0.0}}")
	s.await("an unknown one is named",
		s.status(kongClass, "Accepted=True", "SupportedVersion=False/UnsupportedVersion"), s.explains(kongClass, "v9.0.0"))
}

func TestAttachedRoutesAreCountedExactlyAndThenLeftAlone(t *testing.T) {
	s := newExampleSite(t)
	s.apply("foreign.yaml")
	s.remove(cartRoute)
	p := s.readyPod()
	for i := range 120 {
		gateway := "edge"
		if i%6 == 0 {
			gateway = "foreign"
		}
		s.Apply(t, routeTo(fmt.Sprint("route-", i), gateway))
	}
	s.await("every route has its status", s.attached(100), func() error {
		routes, err := cluster.List[object](t, s.Cluster, "HTTPRoute")
		routes = slices.DeleteFunc(routes, func(o object) bool { return !meta.IsStatusConditionTrue(o.conditions(""), "Accepted") })
		if len(routes) != 100 {
			return errors.Join(err, fmt.Errorf("%d routes are accepted, want 100", len(routes)))
		}
		return nil
	})
	s.atRest(p)
	s.expect("the count is steady", s.attached(100))
	if writes := slices.DeleteFunc(p.handledWrites(0), func(r cluster.Request) bool { return r.Resource != "httproutes" }); len(writes) > 100 {
		t.Errorf("100 routes took %d writes", len(writes))
	}
}

func TestManyListenersKeepTheirOrderAndTimesAcrossARestart(t *testing.T) {
	s := newExampleSite(t)
	var listeners []string
	for i := range 12 {
		listeners = append(listeners, fmt.Sprintf("{name: l%d, protocol: HTTP, port: 80, hostname: h%d.example.com}", 11-i, i))
	}
	s.patch(edgeGateway, "spec: {listeners: ["+strings.Join(listeners, ", ")+"]}")
	s.patch(cartRoute, "spec: {hostnames: [h1.example.com]}")
	s.Apply(t, routeTo("everywhere", "edge"))
	p := s.readyPod()
	s.await("all is served", p.servesExample(), s.attached(1, 2, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1))
	s.atRest(p)

	unwritten := all(s.untouched(kongClass), s.untouched(edgeGateway), s.untouched(cartRoute))
	p.terminate()
	p.start()
	s.await("the sidecar leads again", p.Ready, p.leads())
	s.hold(quietPeriod, "a restart rewrites nothing", unwritten)

	before := s.get(edgeGateway)
	s.remove(cartRoute)
	s.await("the count drops", s.attached(1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1))
	before.Status.Listeners[1].AttachedRoutes = 1
	if after := s.get(edgeGateway); !reflect.DeepEqual(before.Status, after.Status) {
		t.Errorf("more than the count changed:\n%+v\n%+v", before.Status, after.Status)
	}
}

func TestErasedStatusIsWrittenAgain(t *testing.T) {
	s, p := settledExample(t)
	s.patch(cartRoute, "status: {parents: []}", "status")
	s.patch(edgeGateway, "status: {addresses: [], listeners: []}", "status")
	s.await("it is back", p.servesExample(), s.attached(1), s.addressed(edgeGateway, publishAddress))
}

func TestAddressesFollowThePublishService(t *testing.T) {
	const service = "Service kong/proxy"
	s := newExampleSite(t)
	s.apply("ingress.yaml")
	s.apply("publish-service.yaml")
	p := s.readyPod("--publish-service=kong/proxy")
	for _, address := range []string{"ip: 192.0.2.50", "hostname: lb.example.com"} {
		s.patch(service, "status: {loadBalancer: {ingress: [{"+address+"}]}}", "status")
		_, want, _ := strings.Cut(address, " ")
		s.await("the address is published", p.servesExample(), s.addressed(edgeGateway, want), s.addressed(shopIngress, want))
	}

	s.patch(service, "status: {loadBalancer: {ingress: null}}", "status")
	s.await("the Gateway says that the address is lost", s.status(edgeGateway, "Programmed=False/AddressNotAssigned"))
	s.await("the last address stays", s.addressed(edgeGateway, "lb.example.com"), s.addressed(shopIngress, "lb.example.com"),
		p.kong.sends(cartRoute, "192.0.2.11:8080", "192.0.2.12:8080"))

	s.patch(service, "spec: {type: ClusterIP}")
	p.terminate()
	p.flags = append(p.flags, "--publish-status-address="+publishAddress)
	p.start()
	s.await("an explicit address wins", s.addressed(edgeGateway, publishAddress), s.addressed(shopIngress, publishAddress))
}

func TestBoundInstancesAndAForeignControllerLeaveEachOtherAlone(t *testing.T) {
	const route = "HTTPRoute default/shared"
	s := newExampleSite(t)
	s.apply("foreign.yaml")
	s.apply("second-gateway.yaml")
	s.apply("consumer.yaml")
	s.Apply(t, routeTo("shared", "edge", "foreign", "inner"))
	s.patch(route, `status: {parents: [{controllerName: example.com/foreign, parentRef: {name: foreign}, conditions: [
		{type: Accepted, status: "True", reason: Accepted, message: Theirs, lastTransitionTime: "2020-01-01T00:00:00Z"}]}]}`, "status")
	theirs := s.get(route).Status.Parents[0]
	parents := func(want int) check {
		return s.inspect(route, func(o *object) error {
			if got := o.Status.Parents; len(got) != want || !reflect.DeepEqual(got[0], theirs) {
				return fmt.Errorf("want %d parents, the foreign one first and unchanged: %+v", want, got)
			}
			return nil
		})
	}

	// The two Kongs support different features, so each would write its own.
	edge := s.readyPod("--gateway-to-reconcile=default/edge")
	inner := s.newPod("--gateway-to-reconcile=default/inner", "--publish-status-address=192.0.2.2")
	inner.kong = newStandIn(t, kongtest.Options{Flavor: "traditional"})
	inner.start().WaitReady()
	s.await("each has written its own", parents(3), edge.servesExample(),
		s.status(route+"#edge", "Accepted=True"), s.status(route+"#inner", "Accepted=True"),
		s.addressed(edgeGateway, publishAddress), s.addressed("Gateway default/inner", "192.0.2.2"),
		edge.kong.has("routes", route), inner.kong.has("routes", route), inner.kong.lacks(cartRoute),
		s.status(aliceConsumer, "Programmed=True"))
	s.atRest(edge, inner)

	s.patch(kongClass, "spec: {description: edited}")
	s.patch(route, "spec: {parentRefs: [{name: foreign}, {name: inner}]}")
	s.await("the stale entry is gone", parents(2), s.status(route+"#inner", "Accepted=True"),
		edge.kong.lacks(route), s.status(kongClass, "Accepted=True"))
	s.atRest(edge, inner)
}

package e2e

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/konglet/konglet/e2e/cluster"
)

func TestSomeCRDsAreEnoughAndAnAbsentKindIsNamedOnce(t *testing.T) {
	s := newBareSite(t, slices.Concat(
		gatewayCRDs(t, "GatewayClass", "Gateway", "HTTPRoute"), kongCRDs(t, "KongPlugin", "KongConsumer"))...)
	s.applyExample()
	s.apply("consumer.yaml")
	p := s.readyPod("--cache-sync-timeout=2s")
	served := all(p.servesExample(), p.kong.has("consumers", aliceConsumer))
	s.await("the installed kinds are served", served)
	s.hold(quietPeriod, "the cache timeout changes nothing", p.Ready, served)
	if lines := p.logLines("KongClusterPlugin"); len(lines) != 1 {
		t.Errorf("the absent kind is named %d times, want once:\n%s", len(lines), lines)
	}
}

func TestEachKindWaitsOnlyForWhatItNeeds(t *testing.T) {
	s := newBareSite(t, gatewayCRDs(t, "HTTPRoute", "GatewayClass")...)
	s.apply("class.yaml")
	p := s.readyPod()
	s.await("a class is accepted with no Gateway CRD", s.status(kongClass, "Accepted=True"))
	watched := func() error {
		if !slices.ContainsFunc(p.reads("httproutes"), func(r cluster.Request) bool { return r.Verb == "watch" }) {
			return errors.New("HTTPRoutes are not watched")
		}
		return nil
	}
	s.expect("routes wait for the Gateway CRD", not(watched))

	s.InstallCRDs(t, gatewayCRDs(t, "Gateway")...)
	s.within(afterCRD, "routes start", watched)
	s.applyExample()
	s.await("routes are served with no ReferenceGrant CRD", p.servesExample())
}

func TestUpstreamPolicyNeedsNoGatewayAPI(t *testing.T) {
	s := newBareSite(t, kongCRDs(t, "KongUpstreamPolicy")...)
	s.apply("upstream-policy.yaml")
	p := s.readyPod()
	s.await("the policy reaches the upstream", p.kong.mentions(`"algorithm":"least-connections"`),
		s.status("KongUpstreamPolicy default/fewest", "Accepted=True"))
}

var notFound = apierrors.NewNotFound(schema.GroupResource{}, "")

func TestStray404FromDiscoveryChangesNothing(t *testing.T) {
	// stray answers 404 once at each of Gateway API's discovery paths.
	stray := func(p *pod) (answered check) {
		var seen sync.Map
		p.link.SetFault(func(_ context.Context, r cluster.Request) *apierrors.StatusError {
			if r.Verb == "discover" && strings.Contains(r.URL.Path, "gateway.networking.k8s.io") {
				if _, again := seen.LoadOrStore(r.URL.Path, true); !again {
					return notFound
				}
			}
			return nil
		})
		return func() error {
			if _, ok := seen.Load("/apis/gateway.networking.k8s.io/v1"); !ok {
				return errors.New("discovery has not been polled")
			}
			return nil
		}
	}
	s := newExampleSite(t)
	p := s.newPod()
	answered := stray(p)
	p.start()
	s.await("the example is served after a 404 at start", answered, p.servesExample())
	s.expect("no config lacked the route", p.kong.alwaysSent(cartRoute))
	s.atRest(p)

	unmoved := all(p.kong.noMorePushes(), p.noMoreWrites(), p.Ready,
		nothingNew("reads", func() []cluster.Request { return p.reads("grpcroutes") }))
	s.await("a later poll has had a 404", stray(p))
	s.hold(quietPeriod, "nothing moves", unmoved)
}

func TestLasting404FromDiscoveryIsCheckedAgainstAList(t *testing.T) {
	s, p := settledExample(t)
	unpushed := p.kong.noMorePushes()
	p.link.SetFault(failing("discover", "", notFound))
	s.hold(2*quietPeriod, "kinds that can still be listed stay", unpushed, p.Ready)
	s.Apply(t, routeTo("more", "edge"))
	s.await("they are still followed", p.kong.has("routes", "HTTPRoute default/more"))
}

// serving returns the CRD with only the given versions served.
func serving(crd cluster.CRD, versions ...string) cluster.CRD {
	changed := crd.DeepCopy()
	for i := range changed.Spec.Versions {
		version := &changed.Spec.Versions[i]
		version.Served = slices.Contains(versions, version.Name)
	}
	return *changed
}

func TestServedVersionChangesWithNoGapInTheConfig(t *testing.T) {
	s := newBareSite(t, gatewayCRDs(t, "GatewayClass", "Gateway", "HTTPRoute")...)
	routes := gatewayCRDs(t, "HTTPRoute")[0]
	s.applyExample()
	p := s.readyPod()
	s.await("the example is served", p.servesExample())

	for i, version := range []string{"v1beta1", "v1"} {
		unpushed := p.kong.noMorePushes()
		s.InstallCRDs(t, serving(routes))
		s.hold(2*quietPeriod, "a CRD that serves nothing is not taken for absent", unpushed)

		before := len(p.reads("httproutes"))
		s.InstallCRDs(t, serving(routes, version))
		s.within(afterCRD, "routes are read at "+version, func() error {
			return mentions("the reads", fmt.Sprint(p.reads("httproutes")[before:]), "/"+version+"/httproutes")
		})
		s.hold(time.Second, "the move itself pushes nothing", unpushed)

		host := fmt.Sprintf("shop%d.example.com", i)
		s.patch(cartRoute, "spec: {hostnames: ["+host+"]}")
		s.await("an edit gets config and status", p.kong.mentions(host), p.servesExample())
	}
	s.expect("no config lacked the route", p.kong.alwaysSent(cartRoute))
}

func TestSlowSyncIsReportedByKindAndKeepsTrying(t *testing.T) {
	s := newExampleSite(t)
	p := s.newPod("--cache-sync-timeout=3s", "--log-format=json")
	release := p.delayReads("httproutes")
	p.start()
	s.await("the slow kind is named", p.logs(`"error"`, "HTTPRoute"), p.unready("HTTPRoute"))
	if blamed := slices.Concat(p.logLines(`"error"`, "GRPCRoute"), p.logLines(`"error"`, "EndpointSlice")); len(blamed) > 0 {
		t.Errorf("kinds that did sync are blamed:\n%s", blamed)
	}
	release()
	s.await("it syncs after all", p.Ready, p.servesExample())
}

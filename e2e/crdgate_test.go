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
	s.await("the absent kind is named", p.logs("Kind is absent", "KongClusterPlugin"))
	s.hold(quietPeriod, "the cache timeout changes nothing", p.Ready, served)
	// On a slow machine the timeout may rightly pass before the absence is proved.
	lines := slices.DeleteFunc(p.logLines("KongClusterPlugin"), func(line string) bool { return strings.Contains(line, "timed out") })
	if again := p.logLinesAfter([]string{"Kind is absent", "KongClusterPlugin"}, "KongClusterPlugin"); len(lines) != 1 || len(again) > 0 {
		t.Errorf("the absent kind is named more than once:\n%s", p.logLines("KongClusterPlugin"))
	}
}

func TestEachKindWaitsOnlyForWhatItNeeds(t *testing.T) { neededCRDArrives(t) }

// neededCRDArrives returns how long after Gateway's CRD the routes were watched.
func neededCRDArrives(t testing.TB) time.Duration {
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
	took := s.timed("routes start", watched)
	s.applyExample()
	s.await("routes are served with no ReferenceGrant CRD", p.servesExample())
	return took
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

	// If two polls with a 404 are a second apart, the gate rightly lists one item.
	informerReads := func() []cluster.Request {
		return slices.DeleteFunc(p.reads("grpcroutes"), func(r cluster.Request) bool { return r.URL.Query().Get("limit") == "1" })
	}
	s.await("the kind is watched", p.watches("grpcroutes"))
	unmoved := all(p.kong.noMorePushes(), p.noMoreWrites(), p.Ready, nothingNew("reads", informerReads))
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

func TestServedVersionChangesWithNoGapInTheConfig(t *testing.T) { changeServedVersion(t) }

// changeServedVersion returns the longest wait until routes were read at a new version.
func changeServedVersion(t testing.TB) (longest time.Duration) {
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
		took := s.timed("routes are read at "+version, func() error {
			return mentions("the reads", fmt.Sprint(p.reads("httproutes")[before:]), "/"+version+"/httproutes")
		})
		longest = max(longest, took)
		s.await("routes are watched again", p.watches("httproutes"))
		s.hold(time.Second, "the move itself pushes nothing", unpushed)

		host := fmt.Sprintf("shop%d.example.com", i)
		s.patch(cartRoute, "spec: {hostnames: ["+host+"]}")
		s.await("an edit gets config and status", p.kong.mentions(host), p.servesExample())
	}
	s.expect("no config lacked the route", p.kong.alwaysSent(cartRoute))
	return longest
}

func TestSlowSyncIsReportedByKindAndKeepsTrying(t *testing.T) {
	s := newExampleSite(t)
	p := s.newPod("--cache-sync-timeout=3s", "--log-format=json")
	release := p.delayReads("httproutes")
	p.start()
	s.await("the slow kind is named", p.logs(`"error"`, "HTTPRoute"), p.unready("HTTPRoute"))
	for _, kind := range []string{"GRPCRoute", "EndpointSlice"} {
		// On a slow machine these may rightly time out too, but not once they have synced.
		if blamed := p.logLinesAfter([]string{"Kind is running", kind}, `"error"`, kind); len(blamed) > 0 {
			t.Errorf("a kind that did sync is blamed:\n%s", blamed)
		}
	}
	release()
	s.await("it syncs after all", p.Ready, p.servesExample())
}

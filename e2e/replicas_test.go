package e2e

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/konglet/konglet/e2e/cluster"
	"github.com/konglet/konglet/kong/kongtest"
)

func TestReplicasReachOneConfigAndOnlyOneWrites(t *testing.T) {
	s := newExampleSite(t)
	s.apply("ingress.yaml")
	s.apply("consumer.yaml")
	s.apply("guarded.yaml") // Its plugin is missing, which makes an Event.
	leader := s.readyPod()
	s.await("one replica has done all", leader.servesExample(), s.status(aliceConsumer, "Programmed=True"), s.warned(guardedRoute))
	s.atRest(leader)

	unwritten := all(leader.noMoreWrites(), s.untouched(aliceConsumer), s.untouched(edgeGateway))
	followers := []*pod{s.newPod(), s.newPod()}
	followers[1].kong.stop()
	for _, p := range followers {
		unwritten = all(unwritten, p.noMoreWrites())
		p.start()
	}
	s.hold(quietPeriod, "starting replicas downgrade nothing", unwritten)
	followers[1].kong.resume()
	s.await("every Kong has the whole config", followers[0].Ready, followers[1].Ready, sameConfig(leader, followers[0], followers[1]))
	s.expect("nothing was written, and each got one push", unwritten, followers[0].kong.pushed(1), followers[1].kong.pushed(1))

	before := len(leader.link.Writes())
	s.Apply(t, routeTo("more", "edge"))
	s.await("a change reaches every Kong", s.status("HTTPRoute default/more", "Accepted=True"), s.attached(3),
		leader.kong.has("routes", "HTTPRoute default/more"), sameConfig(leader, followers[0], followers[1]))
	s.atRest(leader, followers[0], followers[1])
	writes := slices.Concat(leader.handledWrites(before), followers[0].link.Writes(), followers[1].link.Writes())
	if len(writes) > 2 {
		t.Errorf("want one write for the route and one for its Gateway, got %v", writes)
	}
}

// leaderAndFollower returns two pods at rest, of which the first holds the Lease.
func leaderAndFollower(t testing.TB) (s *site, leader, follower *pod) {
	t.Helper()
	s, leader = settledExample(t)
	s.apply("consumer.yaml")
	s.await("the consumer is served", s.status(aliceConsumer, "Programmed=True"))
	follower = s.readyPod()
	s.atRest(leader, follower)
	return s, leader, follower
}

// takesOver makes a change, and holds once the pod has written its status.
func (p *pod) takesOver() check {
	before := len(p.link.Writes())
	p.site.Apply(p.site.t, routeTo("more", "edge"))
	return all(p.site.status("HTTPRoute default/more", "Accepted=True"), func() error {
		return mentions("the pod's writes", fmt.Sprint(p.link.Writes()[before:]), "/httproutes/more/status")
	})
}

func shutDown(p *pod) { p.terminate() }
func crash(p *pod)    { p.Kill() }

// handOver returns how long after the leader had left the follower wrote status.
func handOver(t testing.TB, leave func(*pod)) time.Duration {
	s, leader, follower := leaderAndFollower(t)
	unwritten := all(s.untouched(aliceConsumer), s.untouched(kongClass), s.untouched(cartRoute))
	leave(leader)
	took := s.timed("the follower writes status", follower.takesOver())
	s.atRest(follower)
	s.expect("the handover rewrote nothing", unwritten)
	return took
}

func TestLeaseIsHandedOverOnShutdown(t *testing.T)  { handOver(t, shutDown) }
func TestLeaseIsHandedOverAfterACrash(t *testing.T) { handOver(t, crash) }

// A follower would take over in the end even if the Lease were left to lapse.
func TestHolderFreesTheLeaseAsItShutsDown(t *testing.T) {
	s := newSite(t)
	p := s.newPod("--election-id=freed")
	// The sidecar gives up on this after a second, so a slow machine gets more tries.
	s.await("the Lease is left with no holder", func() error {
		s.remove("Lease konglet/freed")
		s.await("the sidecar leads", p.start().leads())
		p.terminate()
		lease, err := cluster.Get[coordinationv1.Lease](t, s.Cluster, "Lease", "konglet/freed")
		if err == nil && ptr.Deref(lease.Spec.HolderIdentity, "") != "" {
			err = fmt.Errorf("%s holds it", *lease.Spec.HolderIdentity)
		}
		return err
	})
}

func TestHolderWhoseKongStaysUnconfiguredGivesTheLeaseUp(t *testing.T) {
	s, leader, follower := leaderAndFollower(t)
	undowngraded := all(s.untouched(aliceConsumer), s.untouched(cartRoute))
	leader.kong.stop()
	s.await("the holder has noticed", func() error {
		body, err := leader.Probe("/readyz")
		return errors.Join(err, mentions("/readyz", body, "waiting for the data plane"))
	})
	// Its workers stop a moment after /readyz changes.
	s.await("the holder has tried Kong again", leader.kong.isPolled())
	unwritten := leader.noMoreWrites()
	s.await("the follower writes status", follower.takesOver())
	s.expect("the old holder wrote nothing", unwritten, undowngraded, s.status(edgeGateway, "Programmed=True"))
}

// interceptPushes has the pushes that mention some text answered by handle, and not by
// Kong. It must come before the sidecar starts.
func (k *kong) interceptPushes(text string, handle http.HandlerFunc) {
	target, err := url.Parse(k.url)
	must(k.t, err)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil || bytes.Contains(body, []byte(text)) {
			handle(w, r)
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		httputil.NewSingleHostReverseProxy(target).ServeHTTP(w, r)
	}))
	k.t.Cleanup(server.Close)
	k.url = server.URL
}

func TestHolderWhoseKongDoesNotTakeAPushGivesTheLeaseUp(t *testing.T) {
	t.Parallel()
	for name, handle := range map[string]http.HandlerFunc{
		"it hangs":       func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() },
		"it answers 413": tooLarge,
	} {
		t.Run(name, func(t *testing.T) {
			s := newExampleSite(t)
			leader := s.newPod()
			leader.kong.interceptPushes("/more", handle)
			s.await("one replica leads", leader.start().leads(), leader.servesExample())
			follower := s.readyPod()
			took := s.timed("the follower writes status", follower.takesOver(), s.status(moreRoute, "Programmed=True"))
			t.Logf("the handover took %s", took)
		})
	}
}

func TestNewReplicasSayWhyAGlobalPluginIsBroken(t *testing.T) {
	const global = "KongClusterPlugin global-auth"
	s := newExampleSite(t)
	s.apply("broken-global.yaml")
	var unready []check
	for range 2 {
		p := s.newPod()
		p.kong.expectRefusals()
		unready = append(unready, p.start().unready("global-auth"), p.kong.pushed(0))
	}
	s.await("its status says why", all(unready...), s.status(global, "Programmed=False"), s.explains(global, "no_such_field"))
}

func TestStatusOfAPluginSettlesWhenTwoInstancesKongsDisagree(t *testing.T) {
	s := newExampleSite(t)
	s.guard("custom", "{}")
	has, lacks := s.newPod("--election-id=has"), s.newPod("--election-id=lacks", "--gateway-api-controller-name=example.com/other", "--ingress-class=other")
	has.kong, lacks.kong = newStandIn(t, kongtest.Options{Plugins: []string{"custom"}}), newStandIn(t, kongtest.Options{})
	lacks.kong.expectRefusals()
	s.Apply(t, `
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: other, annotations: {konghq.com/plugins: guard}}
spec: {ingressClassName: other, defaultBackend: {service: {name: cart, port: {number: 80}}}}`)
	s.await("both have a verdict", has.start().leads(), lacks.start().leads(), has.kong.has("plugins", guardPlugin), s.warned(guardPlugin, "custom"))
	s.atRest(has, lacks)
	s.hold(2*restPeriod, "the refusal stands", s.status(guardPlugin, "Programmed=False"), s.untouched(guardPlugin))
}

func TestPodGetsAnEventForItsFirstConfig(t *testing.T) {
	s := newExampleSite(t)
	p := s.newPod()
	p.env = append(p.env, "POD_NAMESPACE=konglet", "POD_NAME=kong-0")
	p.start()
	s.await("the Pod has it", func() error {
		events, err := cluster.List[corev1.Event](t, s.Cluster, "Event")
		if err == nil && !slices.ContainsFunc(events, func(e corev1.Event) bool {
			return e.InvolvedObject.Name == "kong-0" && e.Reason == "KongConfigurationSucceeded"
		}) {
			err = fmt.Errorf("the Events are %v", events)
		}
		return err
	})
}

func TestLeasesAreNamedByFlagAndByBoundGateway(t *testing.T) {
	s := newExampleSite(t)
	s.apply("second-gateway.yaml")
	for _, flag := range []string{"--log-level=info", "--election-id=chosen", "--gateway-to-reconcile=default/edge", "--gateway-to-reconcile=default/inner"} {
		s.readyPod(flag)
	}
	s.await("each holds a Lease of its own", func() error {
		leases, err := cluster.List[coordinationv1.Lease](t, s.Cluster, "Lease")
		var names []string
		for _, lease := range leases {
			if lease.Namespace == "konglet" {
				names = append(names, lease.Name)
			}
		}
		if err == nil && (len(names) != 4 || !slices.Contains(names, "5b374a9e.konghq.com") || !slices.Contains(names, "chosen")) {
			err = fmt.Errorf("the Leases are %v", names)
		}
		return err
	})
}

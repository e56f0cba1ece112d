package e2e

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"

	"github.com/konglet/konglet/e2e/cluster"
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
		unwritten = all(unwritten, p.start().noMoreWrites())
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
	writes := slices.Concat(leader.link.Writes()[before:], followers[0].link.Writes(), followers[1].link.Writes())
	if len(writes) != 2 {
		t.Errorf("want one write for the route and one for its Gateway, got %v", writes)
	}
}

// leaderAndFollower returns two ready pods, of which the first holds the Lease.
func leaderAndFollower(t *testing.T) (s *site, leader, follower *pod) {
	t.Helper()
	s, leader = settledExample(t)
	s.apply("consumer.yaml")
	s.await("the consumer is served", s.status(aliceConsumer, "Programmed=True"))
	return s, leader, s.readyPod()
}

// takesOver makes a change, and holds once the pod has written its status.
func (p *pod) takesOver() check {
	before := len(p.link.Writes())
	p.site.Apply(p.site.t, routeTo("more", "edge"))
	return all(p.site.status("HTTPRoute default/more", "Accepted=True"), func() error {
		return mentions("the pod's writes", fmt.Sprint(p.link.Writes()[before:]), "/httproutes/more/status")
	})
}

func TestLeaseIsHandedOver(t *testing.T) {
	tests := []struct {
		name  string
		leave func(*pod)
		limit time.Duration
	}{
		{"on shutdown", (*pod).terminate, afterHandover},
		{"after a crash", func(p *pod) { p.Kill() }, leaseLength},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			s, leader, follower := leaderAndFollower(t)
			unwritten := all(s.untouched(aliceConsumer), s.untouched(kongClass), s.untouched(cartRoute))
			test.leave(leader)
			s.within(test.limit, "the follower writes status", follower.takesOver())
			s.atRest(follower)
			s.expect("the handover rewrote nothing", unwritten)
		})
	}
}

func TestHolderWhoseKongStaysUnconfiguredGivesTheLeaseUp(t *testing.T) {
	s, leader, follower := leaderAndFollower(t)
	undowngraded := all(s.untouched(aliceConsumer), s.untouched(cartRoute))
	leader.kong.stop()
	s.await("the holder has noticed", func() error {
		body, err := leader.Probe("/readyz")
		return errors.Join(err, mentions("/readyz", body, "waiting for the data plane"))
	})
	unwritten := leader.noMoreWrites()
	s.await("the follower writes status", follower.takesOver())
	s.expect("the old holder wrote nothing", unwritten, undowngraded, s.status(edgeGateway, "Programmed=True"))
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

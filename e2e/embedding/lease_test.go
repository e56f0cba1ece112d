package embedding

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordinationv1 "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"

	"github.com/konglet/konglet"
	"github.com/konglet/konglet/e2e/cluster"
)

// leaseLength is that of both sides.
const leaseLength = 15 * time.Second

// A contest for one Lease fails its test if two lead at once.
type contest struct {
	t      testing.TB
	lease  konglet.Key
	leader atomic.Pointer[string]
}

func (c *contest) lead(term context.Context, name string) {
	if !c.leader.CompareAndSwap(nil, &name) {
		c.t.Errorf("%s leads while another does", name)
	}
	<-term.Done()
	c.leader.Store(nil)
}

func (c *contest) ledBy(name string) func() error {
	return func() error {
		if leader := c.leader.Load(); leader != nil {
			return equal(*leader, name)
		}
		return errors.New("nobody leads")
	}
}

// enter starts Konglet or client-go's leaderelection, with its usual settings.
func (c *contest) enter(name string, config *rest.Config) (stop func()) {
	if name == "konglet" {
		loop := konglet.NewLoop("lead", widgetCache(), func(ctx context.Context, _ konglet.Key) (konglet.Result, error) {
			c.lead(ctx, name)
			return konglet.Result{}, nil
		}, nil)
		return startHost(c.t, konglet.Config{REST: config, Lease: c.lease}, loop).stop
	}
	client, err := coordinationv1.NewForConfig(config)
	must(c.t, err)
	return cluster.Run(c.t, runFunc(func(ctx context.Context) error {
		leaderelection.RunOrDie(logr.NewContext(ctx, logr.Discard()), leaderelection.LeaderElectionConfig{
			Lock: &resourcelock.LeaseLock{
				LeaseMeta:  metav1.ObjectMeta{Namespace: c.lease.Namespace, Name: c.lease.Name},
				Client:     client,
				LockConfig: resourcelock.ResourceLockConfig{Identity: name},
			},
			LeaseDuration: leaseLength, RenewDeadline: 10 * time.Second, RetryPeriod: 2 * time.Second,
			ReleaseOnCancel: true,
			Callbacks: leaderelection.LeaderCallbacks{
				OnStartedLeading: func(term context.Context) { c.lead(term, name) },
				OnStoppedLeading: func() {},
			},
		})
		return nil
	}))
}

// client-go looks every 2 to 4.4 s, which it may spend twice after a crash.
const look = 4400 * time.Millisecond

// A handover is the Lease passing between Konglet and client-go.
type handover struct {
	name, first, second string
	crash               bool
	promise             time.Duration
}

func handovers() []handover {
	const margin = 2 * time.Second
	return []handover{
		{"konglet-stops", "konglet", "client-go", false, look + margin},
		{"client-go-stops", "client-go", "konglet", false, 2 * time.Second},
		{"konglet-is-cut-off", "konglet", "client-go", true, leaseLength + 2*look + margin},
		{"client-go-is-cut-off", "client-go", "konglet", true, leaseLength + margin},
	}
}

// contestedCluster has a Widget for Konglet to reconcile while it leads.
func contestedCluster(t testing.TB) (*cluster.Cluster, *rest.Config) {
	c := shared.Get(t)
	c.Apply(t, widgetYAML("a", ""))
	return c, leastPrivileged(t, c)
}

// run returns how long after the first had left the second led.
func (h handover) run(t testing.TB, c *cluster.Cluster, config *rest.Config) time.Duration {
	contest, proxy := &contest{t: t, lease: konglet.Key{Namespace: "shop", Name: h.name}}, c.Proxy(t)
	stop := contest.enter(h.first, proxy.Config(config))
	cluster.Eventually(t, "the first leads", contest.ledBy(h.first))
	stopSecond := contest.enter(h.second, config)
	defer stopSecond()
	defer stop()
	if h.crash {
		proxy.SetFault(func(context.Context, cluster.Request) *apierrors.StatusError {
			return apierrors.NewServiceUnavailable("cut off")
		})
	} else {
		cluster.Consistently(t, leaseLength+look, "renewals keep the second out", contest.ledBy(h.first))
		stop()
	}
	return cluster.Timed(t, "the second leads", contest.ledBy(h.second))
}

func TestLeaseIsSharedWithClientGo(t *testing.T) {
	c, config := contestedCluster(t)
	// The cases mostly wait, so they run at once, however few cores there are.
	var running sync.WaitGroup
	for _, h := range handovers() {
		running.Go(func() { t.Run(h.name, func(t *testing.T) { h.run(t, c, config) }) })
	}
	running.Wait()
}

func BenchmarkPromises(b *testing.B) {
	c, config := contestedCluster(b)
	for _, h := range handovers() {
		b.Run("Lease/"+h.name, func(b *testing.B) {
			cluster.HoldToPromise(b, h.promise, func(t testing.TB) time.Duration { return h.run(t, c, config) })
		})
	}
}

func TestHostsOwnElectionGovernsItsLoops(t *testing.T) {
	c := shared.Get(t)
	c.Apply(t, widgetYAML("a", ""))
	terms, termOver := make(chan context.Context), make(chan struct{}, 2)
	election := func(ctx context.Context, lead func(context.Context)) {
		for {
			select {
			case term := <-terms:
				lead(term)
				termOver <- struct{}{}
			case <-ctx.Done():
				return
			}
		}
	}
	var leader, everywhere transcript
	startHost(t, konglet.Config{REST: c.Config, Election: election},
		konglet.NewLoop("leader", widgetCache(), leader.reconcile, nil),
		konglet.NewLoop("everywhere", widgetCache(), everywhere.reconcile, &konglet.LoopOptions{EveryReplica: true}))
	cluster.Eventually(t, "a follower runs what every replica should", everywhere.has("<shop/a>"))

	term, endTerm := context.WithCancel(t.Context())
	takeSteps(t, &leader, []step{
		{"following", func() {}, ""},
		{"winning", func() { terms <- term }, "<shop/a>"},
		{"losing", func() { endTerm(); <-termOver; c.Apply(t, widgetYAML("b", "")) }, ""},
		{"winning again", func() { terms <- t.Context() }, "<shop/a><shop/b>"},
	})
}

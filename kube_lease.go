package konglet

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"sync"
	"time"

	"github.com/go-logr/logr"
	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// The first three are the usual settings of client-go's leaderelection.
const (
	// leaseLength is how long others wait for a silent holder.
	leaseLength = 15 * time.Second
	// leaseTerm is how long a holder leads after sending a renewal that succeeds.
	// The rest of leaseLength is its time to stop.
	leaseTerm    = 10 * time.Second
	leaseRenewal = 2 * time.Second
	// leasePoll is how often a follower looks, and so bounds a handover.
	leasePoll = time.Second
	// leaseRelease is the most that giving the Lease up adds to a shutdown.
	leaseRelease = time.Second
	// leaseYield is how long one who resigns stays out, so that another can win.
	leaseYield = 5 * time.Second
)

// An Election campaigns until ctx ends. Each time it wins it calls lead, with a
// context that ends when the term does, and waits for lead to return.
type Election func(ctx context.Context, lead func(term context.Context))

// leaseElection elects by a Lease, which it can share with client-go's
// leaderelection. That package links the typed clientset. A lead that returns
// before its term ends resigns.
func leaseElection(a *api, lease Key, log logr.Logger) Election {
	host, _ := os.Hostname() // Only for people to read: the suffix is what is unique.
	identity := fmt.Sprintf("%s_%016x", host, rand.Uint64())
	c := &candidate{api: a, key: lease, identity: identity, log: log.WithValues("lease", lease.String())}
	return c.campaign
}

// A candidate runs one campaign at a time.
type candidate struct {
	api      *api
	key      Key
	identity string
	log      logr.Logger

	// otherClaim is the last claim seen from someone else, and expiry when it lapses.
	// Clocks differ, so that is counted from when we saw the claim change.
	otherClaim leaseClaim
	expiry     time.Time
	// written is the Lease as our last write left it, or nil if that failed. claimed is
	// when the last write that succeeded was sent.
	written *coordinationv1.Lease
	claimed time.Time
	// lastFailure is the message last logged, until something succeeds.
	lastFailure string
}

type leaseClaim struct {
	holder  string
	renewed int64
}

func (c *candidate) campaign(ctx context.Context, lead func(term context.Context)) {
	for ctx.Err() == nil {
		sent := time.Now()
		won, err := c.claim(ctx)
		pause := leasePoll - time.Since(sent)
		switch left := time.Until(c.expiry); {
		case won:
			if resigned := c.serve(ctx, lead); resigned {
				pause = leaseYield
			}
		case err != nil && ctx.Err() != nil:
			c.release(ctx) // The claim that was cut short may have landed.
		case left > 0:
			pause = min(pause, left)
		}
		sleep(ctx, pause)
	}
}

// serve runs one term. The Lease is renewed until lead has returned, even after ctx has ended.
func (c *candidate) serve(ctx context.Context, lead func(term context.Context)) (resigned bool) {
	term, endTerm := context.WithCancel(ctx)
	defer endTerm()
	lapse := time.AfterFunc(time.Until(c.claimed.Add(leaseTerm)), endTerm)
	defer lapse.Stop()

	leading, stopRenewing := context.WithCancel(context.WithoutCancel(ctx))
	var renewer sync.WaitGroup
	renewer.Go(func() {
		for sent := c.claimed; sleep(leading, leaseRenewal-time.Since(sent)) && leading.Err() == nil; {
			sent = time.Now()
			if held, err := c.claim(leading); held {
				lapse.Reset(time.Until(c.claimed.Add(leaseTerm)))
			} else if err == nil {
				endTerm() // Someone else has it.
				return
			}
		}
	})
	c.log.Info("Leading", "identity", c.identity)
	lead(term)
	resigned = term.Err() == nil
	stopRenewing()
	renewer.Wait()
	c.release(ctx)
	c.log.Info("No longer leading")
	return resigned
}

// claim takes or renews the Lease. False with no error means that it is another's.
func (c *candidate) claim(ctx context.Context) (bool, error) {
	// A renewal starts from our last write, since a slow link has no time for two requests.
	if lease := c.written; lease != nil {
		if held, err := c.claimFrom(ctx, lease); !apierrors.IsConflict(err) && !apierrors.IsNotFound(err) {
			return held, err
		}
	}
	lease, err := c.read(ctx)
	if err != nil {
		c.logFailure(ctx, "get", err)
		return false, err
	}
	return c.claimFrom(ctx, lease)
}

// claimFrom writes our claim over a Lease, if what that says allows it.
func (c *candidate) claimFrom(ctx context.Context, lease *coordinationv1.Lease) (bool, error) {
	if !c.mayTake(lease, time.Now()) {
		return false, nil
	}
	now := metav1.NowMicro()
	if !c.holds(lease) {
		lease.Spec.HolderIdentity, lease.Spec.AcquireTime = &c.identity, &now
		if lease.ResourceVersion != "" {
			lease.Spec.LeaseTransitions = new(ptr.Deref(lease.Spec.LeaseTransitions, 0) + 1)
		}
	}
	lease.Spec.RenewTime, lease.Spec.LeaseDurationSeconds = &now, new(int32(leaseLength/time.Second))
	if verb, err := c.write(ctx, lease); err != nil {
		c.logFailure(ctx, verb, err)
		return false, err
	}
	c.claimed, c.lastFailure = now.Time, ""
	return true, nil
}

// mayTake notes what the Lease says, and reports whether we may write our claim.
func (c *candidate) mayTake(lease *coordinationv1.Lease, now time.Time) bool {
	holder := ptr.Deref(lease.Spec.HolderIdentity, "")
	switch {
	case lease.ResourceVersion == "":
		// If it was deleted, its holder does not know yet: the last claim stands.
	case holder == "" || holder == c.identity:
		c.otherClaim, c.expiry = leaseClaim{}, time.Time{}
	default:
		claim := leaseClaim{holder, ptr.Deref(lease.Spec.RenewTime, metav1.MicroTime{}).UnixMicro()}
		if claim != c.otherClaim {
			// The change is up to one poll old, and the first writes take a moment.
			// Allowing for both keeps a takeover within the lease's length of a
			// crash, and costs the holder only a small part of its time to stop.
			length := time.Duration(ptr.Deref(lease.Spec.LeaseDurationSeconds, 0)) * time.Second
			c.otherClaim, c.expiry = claim, now.Add(length-min(leasePoll*3/2, length/10))
		}
	}
	return !now.Before(c.expiry)
}

func (c *candidate) holds(lease *coordinationv1.Lease) bool {
	return ptr.Deref(lease.Spec.HolderIdentity, "") == c.identity
}

// release gives the Lease up if it is ours. If that fails, it lapses.
func (c *candidate) release(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), leaseRelease)
	defer cancel()
	defer func() { c.written = nil }()
	for {
		lease, err := c.read(ctx)
		if err != nil || !c.holds(lease) {
			return
		}
		lease.Spec.HolderIdentity = new("")
		// A conflict is most likely our own last renewal, landing late.
		if _, err := c.write(ctx, lease); !apierrors.IsConflict(err) {
			return
		}
	}
}

// read returns the Lease, which has no resource version if it does not exist.
func (c *candidate) read(ctx context.Context) (*coordinationv1.Lease, error) {
	lease := &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: c.key.Namespace, Name: c.key.Name}}
	err := c.call(ctx, http.MethodGet, c.key, nil, lease)
	if err != nil && !apierrors.IsNotFound(err) {
		return nil, err
	}
	return lease, nil
}

func (c *candidate) write(ctx context.Context, lease *coordinationv1.Lease) (verb string, err error) {
	verb, method, key := "update", http.MethodPut, c.key
	if lease.ResourceVersion == "" {
		verb, method, key = "create", http.MethodPost, Key{Namespace: c.key.Namespace}
	}
	c.written = new(coordinationv1.Lease)
	err = c.call(ctx, method, key, lease, c.written)
	if err != nil {
		c.written = nil
	}
	return verb, err
}

func (c *candidate) call(ctx context.Context, method string, key Key, in, out any) error {
	ctx, cancel := context.WithTimeout(ctx, leaseTerm/2) // Leaves time for a second try.
	defer cancel()
	return c.api.call(ctx, method, leasePath(key), in, out)
}

func leasePath(key Key) string {
	return resourcePath(coordinationv1.SchemeGroupVersion.WithResource("leases"), key)
}

// logFailure logs a failure, unless it only lost a race or repeats the last one.
func (c *candidate) logFailure(ctx context.Context, verb string, err error) {
	lostRace := apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || (verb == "update" && apierrors.IsNotFound(err))
	if ctx.Err() != nil || lostRace {
		return
	}
	failure := "Cannot " + verb + " the Lease"
	if apierrors.IsForbidden(err) {
		failure += fmt.Sprintf(": that needs %s on leases.coordination.k8s.io in namespace %s", verb, c.key.Namespace)
	}
	if failure != c.lastFailure {
		c.lastFailure = failure
		c.log.Error(err, failure)
	}
}

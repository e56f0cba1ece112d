package kong

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/go-logr/logr"
	"github.com/konglet/konglet"
)

const (
	// pollEvery is how often Kong is asked what it holds, and so how soon a
	// restart is noticed.
	pollEvery = 500 * time.Millisecond
	// identifyEvery catches a reload, which can change Kong and keep its config.
	identifyEvery = 30 * time.Second
	// overwriteEvery is how often another client's config is replaced. Two
	// controllers that disagree must not make Kong rebuild its router without rest.
	overwriteEvery = 30 * time.Second
	// silenceEvery is how often a Kong that is away counts as a failed push. KIC pushes that often.
	silenceEvery = 3 * time.Second
	// A push within churnWindow of the end of the pause between pushes counts as churn.
	churnWindow = 100 * time.Millisecond
)

// An outcome is what became of a request on one Kong.
type outcome struct {
	seq    uint64
	report konglet.Report
	err    error
	// payload is set if Kong took it.
	payload *payload
	// restUntil, set under churn, is when this Kong will take the next push.
	restUntil time.Time
}

// A nodeState is what a node tells its fleet.
type nodeState struct {
	// builder is nil until Kong has been identified.
	builder *builder
	// down says why Kong cannot be pushed to.
	down error
	// These say that Kong holds a config of this process's, or any at all.
	hasOurConfig, hasConfig bool
	outcome                 outcome
}

// A retryState says when something that keeps failing may be tried again.
type retryState struct {
	failures int
	next     time.Time
}

func (r *retryState) due() bool { return !time.Now().Before(r.next) }

// fail schedules another try whatever the error was. Even a refusal can be mended on
// Kong's side, with no change that Konglet would hear of.
func (r *retryState) fail() {
	r.failures++
	attempt := konglet.Attempt{Err: errors.New("failed"), Failures: r.failures}
	r.next = time.Now().Add(konglet.Backoff{Base: pollEvery, Cap: time.Minute}.Delay(attempt))
}

// A node keeps one Kong configured. It has a goroutine of its own, so that no
// Kong waits for another, and only that goroutine touches the fields below wake.
type node struct {
	fleet *fleet
	admin *admin
	log   logr.Logger
	// pushes has a lock of its own.
	pushes pushCounter
	wake   chan struct{}

	builder *builder
	down    error
	outcome outcome
	// held is the config that Kong is known to hold. While it is nil, seenHash
	// says what Kong has instead.
	held     *payload
	seenHash string
	// bridge is set while Kong holds one in place of either, or a step between two deltas.
	bridge *payload
	// needsWhole is set from a delta that Kong did not take until the next whole push.
	needsWhole bool
	// workers has a connection to each of Kong's.
	workers workers
	pace    pace

	nextPoll, nextIdentify, nextOverwrite, nextSilence time.Time
	// retry is for a request that failed, and restoring for a config that Kong lost.
	retry, restoring retryState
}

func (n *node) run(ctx context.Context) {
	defer n.admin.client.CloseIdleConnections()
	defer n.workers.close()
	for {
		if !time.Now().Before(n.nextPoll) {
			heldBack := konglet.IsPermanent(n.outcome.err)
			n.setDown(ctx, n.poll(ctx))
			n.nextPoll = time.Now().Add(pollEvery)
			n.countSilence()
			if heldBack {
				n.restore(ctx) // before another search for the cause, which can be long
			}
		}
		next := n.nextPoll
		if n.down == nil {
			waitsUntil := n.update(ctx)
			if !waitsUntil.IsZero() && waitsUntil.Before(next) {
				next = waitsUntil
			}
		}
		n.restore(ctx)
		if ctx.Err() != nil {
			return
		}
		n.fleet.publish(n, nodeState{n.builder, n.down, n.held != nil, n.held != nil || n.seenHash != emptyHash, n.outcome})

		select {
		case <-ctx.Done():
			return
		case <-n.wake:
		case <-time.After(time.Until(next)):
		}
	}
}

// countSilence allows a Kong one period, since it commonly starts after its sidecar.
func (n *node) countSilence() {
	switch now := time.Now(); {
	case n.down == nil:
		n.nextSilence = time.Time{}
	case n.nextSilence.IsZero():
		n.nextSilence = now.Add(silenceEvery)
	case !now.Before(n.nextSilence):
		n.pushes.addSilence()
		n.nextSilence = now.Add(silenceEvery)
	}
}

func (n *node) setDown(ctx context.Context, err error) {
	if err != nil {
		if ctx.Err() == nil && (n.down == nil || errors.Unwrap(n.down).Error() != err.Error()) {
			n.log.Error(err, "Cannot use Kong; trying again")
		}
		err = n.named(err)
	} else if n.down != nil {
		n.log.Info("Kong answers again")
	}
	n.down = err
}

func (n *node) named(err error) error {
	return fmt.Errorf("the Kong at %s: %w", n.admin.base.Redacted(), err)
}

// poll learns what Kong holds, and what Kong is if that may have changed.
func (n *node) poll(ctx context.Context) error {
	hash, err := n.admin.hash(ctx)
	if err != nil {
		return err
	}
	if n.held != nil {
		n.seenHash = n.held.hash()
	}
	moved := hash != n.seenHash
	if n.bridge != nil {
		moved = hash != n.bridge.hash()
	}
	if moved && n.held != nil && hash != emptyHash && n.down == nil {
		if time.Now().Before(n.nextOverwrite) {
			return nil
		}
		n.nextOverwrite = time.Now().Add(overwriteEvery)
		n.log.Info("Kong holds a config that came from elsewhere; replacing it")
	}

	afresh := moved || n.down != nil
	if afresh || !time.Now().Before(n.nextIdentify) {
		id, err := n.admin.identify(ctx)
		if err != nil {
			return err
		}
		n.nextIdentify = time.Now().Add(identifyEvery)
		if b := n.fleet.builderFor(n, id); b != n.builder {
			n.builder, afresh = b, true
			n.log.Info("Found Kong", "version", id.version, "routerFlavor", id.profile.flavor, "deltas", id.takesDeltas())
			if version, listed := id.pluginVersions[deltaPlugin]; listed && !id.takesDeltas() {
				n.log.Info("Kong's konglet plugin is of another release, or does not support this Kong; pushing whole configs", "pluginVersion", version)
			}
		}
	}
	if moved {
		n.held, n.bridge, n.seenHash, n.pace = nil, nil, hash, pace{}
	}
	if afresh {
		n.outcome, n.retry, n.restoring = outcome{}, retryState{}, retryState{}
	}
	return nil
}

// update brings Kong to the newest request, or says until when that has to wait.
func (n *node) update(ctx context.Context) (waitsUntil time.Time) {
	r := n.fleet.newest()
	answered := r.seq == n.outcome.seq && (n.outcome.err == nil || !n.retry.due())
	if r.seq == 0 || answered {
		return time.Time{}
	}
	if err := n.askForSchemas(ctx, r.snapshot); err != nil {
		n.setDown(ctx, err)
		return time.Time{}
	}
	o, asked := outcome{seq: r.seq}, time.Now()
	o.payload, o.report, o.err = n.builder.build(r)
	if o.err == nil && !n.holds(o.payload) {
		due := n.dueFor(o.payload)
		if time.Now().Before(due) {
			return due
		}
		o = n.deliver(ctx, r, o)
		if errors.Is(o.err, errNotDue) {
			return n.pace.nextReload
		}
		if churn := asked.Before(due.Add(churnWindow)); churn && o.err == nil {
			o.restUntil = n.pace.nextReload
			if n.builder.identity.takesDeltas() {
				o.restUntil = n.pace.nextDelta // The next change may well be one.
			}
		}
	}
	if o.err == nil {
		n.held, n.retry = o.payload, retryState{}
	} else {
		o.payload = nil
		n.retry.fail()
	}
	n.outcome = o
	return time.Time{}
}

// askForSchemas fails only if Kong does not answer.
func (n *node) askForSchemas(ctx context.Context, snapshot *konglet.Snapshot) error {
	for _, entityType := range n.builder.unknownTypes(snapshot) {
		schema, err := n.admin.schema(ctx, entityType)
		if err != nil {
			return err
		}
		n.builder.learnSchema(entityType, schema)
	}
	return nil
}

// dueFor returns when Kong may be given a config.
func (n *node) dueFor(p *payload) time.Time {
	if d := n.deltaTo(p); d != nil && !d.isHeavy(n.builder.identity.profile.flavor) {
		return n.pace.nextDelta
	}
	return n.pace.nextReload
}

func (n *node) holds(p *payload) bool {
	if n.held != nil || n.bridge != nil {
		return n.bridge == nil && p.equal(n.held)
	}
	return n.seenHash != emptyHash && n.seenHash == p.hash()
}

// deliver pushes a request's payload, setting objects aside until Kong takes it.
func (n *node) deliver(ctx context.Context, r applyRequest, o outcome) outcome {
	blind := false
	for {
		culprit, err := n.replace(ctx, o.payload, blind)
		if err == nil {
			return o
		}
		o.err = n.named(err)
		reply, answered := errors.AsType[*replyError](err)
		if !answered || !reply.invalid() {
			if answered && (reply.status == http.StatusBadRequest || reply.status == http.StatusRequestEntityTooLarge) {
				o.err = konglet.Permanent(o.err)
			}
			return o
		}

		refused := o.payload
		faults, blameErr := n.admin.blame(ctx, culprit.document, reply, cmp.Or(n.bridge, n.held))
		n.fleet.noteRefusal(refused, describeRefusal(err, faults))
		if blameErr != nil {
			o.err = n.named(fmt.Errorf("%w, and the search for the cause failed: %w", err, blameErr))
			return o
		}
		// The search passes over what Kong holds, of which a bridge may have more than the payload.
		onOldConfig := !blind && culprit.document != refused.document && cmp.Or(n.bridge, n.held) != nil
		if len(faults) == 0 && reply.status == http.StatusBadRequest && onOldConfig {
			blind, o.err = true, nil
			continue
		}
		for i, f := range faults {
			if origin, ok := culprit.origins[string(f.json)]; ok {
				faults[i].entity = origin
			}
		}
		n.builder.learn(r, faults)
		if n.fleet.newest().seq != r.seq {
			return o // another Kong has answered for this request, and the next one waits
		}
		o.payload, o.report, o.err = n.builder.build(r)
		if o.err != nil || n.holds(o.payload) {
			return o
		}
		if o.payload.equal(refused) {
			o.err = konglet.Permanent(n.named(fmt.Errorf("%w, and no object is to blame; Kong keeps the config that it has", err)))
			return o
		}
	}
}

// restore gives a Kong that is without our config the last one accepted, even
// while newer ones are held back. Failing that, an empty Kong gets the stored one.
func (n *node) restore(ctx context.Context) {
	// A bridge closes routes, so Kong is not left on one that leads nowhere.
	stranded := n.bridge != nil && konglet.IsPermanent(n.outcome.err)
	if n.down != nil || (n.held != nil && !stranded) {
		return
	}
	p, stored := n.fleet.fallback()
	if n.held != nil {
		p, stored = n.held, false
	}
	mayReplace := !stored || n.seenHash == emptyHash
	if p == nil || !mayReplace || !n.restoring.due() || time.Now().Before(n.pace.nextReload) {
		return
	}
	if n.holds(p) {
		n.held = p
		return
	}
	if _, err := n.replace(ctx, withoutExpired(p, time.Now()), false); err == nil {
		n.log.Info("Gave Kong the last config that was accepted", "fromFile", stored)
	} else if ctx.Err() == nil {
		n.restoring.fail()
		n.log.Error(err, "Kong did not take the last config that was accepted", "fromFile", stored)
	}
}

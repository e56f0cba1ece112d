package kong

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"time"
)

// This file has the deltas by which a node takes its Kong from one config to another.

var (
	// errPushWhole says that deltas have not got Kong to a config, and that no object is known to be at fault.
	errPushWhole = errors.New("the whole config is needed")
	// errNotDue says that the whole push which is to follow has to wait for its turn.
	errNotDue = errors.New("a whole push is not due yet")
)

// deltaTo returns nil unless Kong can be given a config by deltas.
func (n *node) deltaTo(p *payload) *delta {
	from := cmp.Or(n.bridge, n.held)
	// A file may hold more than the lists that are read from it.
	if !n.builder.identity.takesDeltas() || n.needsWhole || from == nil || from.text != nil || p.text != nil {
		return nil
	}
	return deltaBetween(from.document, p.document)
}

// sendDeltas has Kong serve a config. If Kong refuses some entities, it returns those that were sent with them.
func (n *node) sendDeltas(ctx context.Context, p *payload) (sent *document, _ error) {
	d := n.deltaTo(p)
	if d == nil {
		return nil, errPushWhole
	}
	for _, step := range deltaSteps(cmp.Or(n.bridge, n.held).document, p.document, d) {
		next := &payload{document: step}
		if sent, err := n.sendDelta(ctx, n.deltaTo(next), next); err != nil {
			return sent, err
		}
		n.bridge = next
		d = n.deltaTo(p)
	}
	if sent, err := n.sendDelta(ctx, d, p); err != nil {
		return sent, err
	}
	n.held, n.bridge = p, nil
	return nil, nil
}

// sendDelta returns once all of Kong's workers serve a config, or with the reason why not.
func (n *node) sendDelta(ctx context.Context, d *delta, to *payload) (sent *document, _ error) {
	from, config := cmp.Or(n.bridge, n.held), &n.fleet.config
	if d == nil {
		return nil, errPushWhole
	} else if to.equal(from) {
		return nil, nil
	}
	stats := n.admin.sendDelta(ctx, d, from.hash(), to.hashAfter(from), config.Timeout)
	reply, answered := errors.AsType[*replyError](stats.Err)
	isBusy := answered && reply.retryAfter > 0
	fallsBack := answered && !isBusy && !namesCulprits(reply, &d.put)
	n.pushes.addDelta(stats, fallsBack)
	config.OnPush(stats)

	switch {
	case isBusy:
		n.pace.retryAt(time.Now().Add(reply.retryAfter))
	case fallsBack:
		n.log.Info("Kong did not take a delta, and gets the whole config; its log says why", "status", reply.status)
		n.needsWhole = true
		if err := n.checkHolds(ctx, from); err != nil {
			return nil, err
		}
		// A step lacks some credentials, so Kong is not left on one.
		if n.bridge == nil && time.Now().Before(n.pace.nextReload) {
			return nil, errNotDue
		}
		return nil, errPushWhole
	case stats.Err == nil:
		n.log.V(1).Info("Sent a delta", "bytes", stats.Bytes, "took", stats.Duration)
		n.pace.sent(time.Now(), config.MinPushGap)
		if d.isHeavy(n.builder.identity.profile.flavor) {
			n.pace.reloaded(time.Now(), stats.Duration)
		}
	case !answered:
		n.setDown(ctx, stats.Err) // Kong may have taken it or not; the next poll tells.
	}
	return &d.put, stats.Err
}

// namesCulprits reports whether a refusal is one that the whole config would get too. Of two
// entities that clash, Kong blames the later one, and a delta does not have their order.
func namesCulprits(reply *replyError, sent *document) bool {
	faults := namedFaults(sent, reply.body)
	return reply.status == http.StatusBadRequest && len(faults) > 0 && !slices.ContainsFunc(faults, func(f fault) bool { return f.clash })
}

// checkHolds forgets what Kong was known to hold, unless it still does.
func (n *node) checkHolds(ctx context.Context, p *payload) error {
	hash, err := n.admin.hash(ctx)
	if err != nil {
		n.setDown(ctx, err)
	} else if hash != p.hash() {
		n.held, n.bridge, n.seenHash, n.pace = nil, nil, hash, pace{}
		n.nextIdentify = time.Time{} // It may be another Kong.
	}
	return err
}

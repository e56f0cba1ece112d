package kong

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"
)

// This file has the pushes by which a node takes its Kong from one config to another.

// replace has Kong serve a config, by deltas if it can. With an error, it returns the
// config that failed, which may be a bridge or the entities of a delta.
func (n *node) replace(ctx context.Context, p *payload, blind bool) (failed *bridge, _ error) {
	if !blind {
		if sent, err := n.sendDeltas(ctx, p); !errors.Is(err, errPushWhole) {
			return &bridge{document: cmp.Or(sent, p.document)}, err
		}
	}
	n.needsWhole = false
	return n.pushWhole(ctx, p, blind)
}

// pushWhole goes by way of the bridges that the change needs. With blind, those have nothing of the old config.
func (n *node) pushWhole(ctx context.Context, p *payload, blind bool) (failed *bridge, err error) {
	if from := cmp.Or(n.bridge, n.held); from == nil || blind {
		failed, err = n.pushBridges(ctx, n.blindBridge(ctx, p.document))
	} else {
		bridges := bridgesBetween(from.document, p.document, n.builder.identity.profile.flavor)
		for i, b := range bridges {
			bridges[i] = b.withVaultsOf(p.document)
		}
		failed, err = n.pushBridges(ctx, bridges...)
		if reply, ok := errors.AsType[*replyError](err); ok && blamesBridge(reply, failed, p.document) {
			return n.pushWhole(ctx, p, true)
		}
	}
	if err != nil {
		return failed, err
	}
	if err := n.push(ctx, p); err != nil {
		return &bridge{document: p.document}, err
	}
	n.held, n.bridge = p, nil
	return nil, nil
}

// blamesBridge reports whether Kong may well take the config that a refused bridge leads to.
// The two may not fit together, or Kong may have come to refuse an entity of the old one.
func blamesBridge(reply *replyError, b *bridge, to *document) bool {
	if !reply.invalid() {
		return reply.tooLarge()
	}
	wanted := names{}
	for _, e := range to.entities {
		wanted[string(e.json)] = true
	}
	return slices.ContainsFunc(namedFaults(b.document, reply.body), func(f fault) bool {
		return !wanted[string(f.json)] && !wanted[string(b.origins[string(f.json)].json)]
	})
}

// blindBridge returns one that goes only by what Kong says that it holds, and is no larger than to.
func (n *node) blindBridge(ctx context.Context, to *document) *bridge {
	var ids names
	// Kong turns ready on its first config, so an empty one gets all routes, if only closed.
	if cmp.Or(n.bridge, n.held) != nil || n.seenHash != emptyHash {
		ids = n.admin.ids(ctx, listsToAsk(to)...)
	}
	return bridgeFromUnknown(ids, to, n.builder.identity.profile.flavor)
}

// pushBridges passes over nil. With an error, it returns the bridge that failed.
func (n *node) pushBridges(ctx context.Context, bridges ...*bridge) (failed *bridge, err error) {
	for _, b := range bridges {
		if b == nil {
			continue
		}
		// A CA of the old config may have expired since Kong took it.
		p := withoutExpired(&payload{document: b.document}, time.Now())
		if err := n.push(ctx, p); err != nil {
			return &bridge{p.document, b.origins}, err
		}
		n.bridge = p
	}
	return nil, nil
}

// push returns once Kong has refused a config, or all its workers serve it.
func (n *node) push(ctx context.Context, p *payload) error {
	config := &n.fleet.config
	stats := n.admin.push(ctx, p, config.Timeout)
	n.pushes.add(stats)
	config.OnPush(stats)
	if reply, ok := errors.AsType[*replyError](stats.Err); ok {
		n.pace.retryAt(time.Now().Add(reply.retryAfter))
		return stats.Err
	}
	err := stats.Err
	if err == nil {
		taken := time.Now()
		n.pace.sent(taken, config.MinPushGap)
		// Even the odd push leaves Kong time to reload and to serve.
		n.pace.nextReload = later(n.pace.nextReload, taken.Add(stats.Duration))
		n.log.V(1).Info("Pushed a config", "bytes", stats.Bytes, "took", stats.Duration)
		turns := turnsToReload(p.document, stats.Bytes, n.builder.identity.profile.flavor)
		err = n.workers.awaitReload(ctx, n.admin, stats, turns, config.Timeout)
		n.pace.reloaded(time.Now(), stats.Duration+max(time.Since(taken)-eventPause, 0))
	}
	if err != nil {
		n.setDown(ctx, err) // Kong may have taken it or not; the next poll tells.
	}
	return err
}

func describeRefusal(err error, faults []fault) string {
	const most = 20
	text := err.Error()
	for _, f := range faults[:min(len(faults), most)] {
		text += "; " + f.owner.String() + ": " + f.reason
	}
	return text
}

// noteRefusal keeps the last config that any Kong refused.
func (f *fleet) noteRefusal(p *payload, reason string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.refused, f.refusal = p, reason
}

package kong

import (
	"cmp"
	"context"
	"errors"
	"time"
)

// This file has the pushes by which a node takes its Kong from one config to another.

// replace has Kong serve a config, by way of a bridge if it needs one. With an error,
// it returns the config that failed, which may be that bridge.
func (n *node) replace(ctx context.Context, p *payload) (failed *bridge, err error) {
	b := n.bridgeTo(ctx, p.document)
	err = n.pushBridge(ctx, b)
	if reply, ok := errors.AsType[*replyError](err); ok && reply.tooLarge() {
		// The old config and the new plugins do not fit together. This bridge is no larger than p.
		b = bridgeFromUnknown(n.admin.ids(ctx, routeList, pluginList), p.document)
		err = n.pushBridge(ctx, b)
	}
	if err != nil {
		return b, err
	}
	if err := n.push(ctx, p); err != nil {
		return &bridge{document: p.document}, err
	}
	n.held, n.bridge = p, nil
	return nil, nil
}

func (n *node) bridgeTo(ctx context.Context, to *document) *bridge {
	flavor := n.builder.identity.profile.flavor
	switch from := cmp.Or(n.bridge, n.held); {
	case from != nil:
		return bridgeBetween(from.document, to, flavor)
	case flavor == Traditional:
		return nil // It swaps its routes and its plugins together.
	case n.seenHash == emptyHash:
		// Kong turns ready on its first config, so that has all routes, if only closed.
		return bridgeFromUnknown(nil, to)
	default:
		return bridgeFromUnknown(n.admin.ids(ctx, routeList, pluginList), to)
	}
}

// pushBridge does nothing with nil.
func (n *node) pushBridge(ctx context.Context, b *bridge) error {
	if b == nil {
		return nil
	}
	p := &payload{document: b.document}
	err := n.push(ctx, p)
	if err == nil {
		n.bridge = p
	}
	return err
}

// push returns once Kong has refused a config, or all its workers serve it.
func (n *node) push(ctx context.Context, p *payload) error {
	config := &n.fleet.config
	stats := n.admin.push(ctx, p, config.Timeout)
	n.pushes.add(stats)
	config.OnPush(stats)
	if reply, ok := errors.AsType[*replyError](stats.Err); ok {
		n.nextPush = time.Now().Add(reply.retryAfter)
		return stats.Err
	}
	err := stats.Err
	if err == nil {
		// Each push makes Kong rebuild its router and balancers, so leave it time to serve.
		n.nextPush = time.Now().Add(max(stats.Duration, config.MinPushGap))
		n.log.V(1).Info("Pushed a config", "bytes", stats.Bytes, "took", stats.Duration)
		turns := turnsToReload(p.document, stats.Bytes, n.builder.identity.profile.flavor)
		err = n.workers.awaitReload(ctx, n.admin, stats, turns, config.Timeout)
	}
	if err != nil {
		n.setDown(ctx, err) // Kong may have taken it or not; the next poll tells.
	}
	return err
}

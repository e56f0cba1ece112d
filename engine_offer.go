package konglet

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"
)

// This file chooses the Snapshot for each Apply, and remembers what the data plane made
// of the earlier ones.

// gaps are the reasons for which a guard may be missing from the newest Snapshot.
type gaps struct {
	// behind has lines about the kinds that have not caught up, and broken about the
	// global plugins that the rules cannot serve.
	behind, broken []string
	// fetching says that a guard lacks a Secret that is on its way.
	fetching bool
	// lasting says that something has waited for more than a moment.
	lasting bool
}

// closes reports whether the guarded entrances that wait should answer 500. A moment's
// wait is no worse than the lag of a watch, and is not worth failing a request for.
func (g gaps) closes() bool { return len(g.broken) > 0 || (g.lasting && g.unseen()) }

// unseen reports whether there may be routes that the newest Snapshot does not show.
func (g gaps) unseen() bool { return len(g.behind) > 0 || g.fetching }

func (g gaps) any() bool { return g.unseen() || len(g.broken) > 0 }

func (g gaps) lines() []string {
	lines := slices.Concat(g.broken, g.behind)
	if g.fetching && len(lines) == 0 {
		lines = append(lines, "a Secret that a guard needs is still being read")
	}
	return lines
}

// errBroken says why there can be no first config, or returns nil.
func errBroken(broken []string) error {
	if len(broken) == 0 {
		return nil
	}
	return Permanent(errors.New("holding back the config: " + strings.Join(broken, "; ")))
}

// An offer is what one Apply is given.
type offer struct {
	// snapshot may have stale endpoints if it is altered. The pipeline replaces them.
	snapshot *Snapshot
	// base is what a later hold compares with.
	base *Snapshot
	// altered says that the snapshot is not the newest, and waiting lists the objects
	// whose routes holdBack has changed.
	altered bool
	waiting []ObjectRef
	// After a rejection, reduced says that the snapshot leaves out new routes, and fallback
	// that it is the last accepted one. retry says that it has what was refused before.
	reduced, fallback, retry bool
}

// An offerHistory is what the choice of an offer depends on, besides the newest Snapshot.
type offerHistory struct {
	guards guardTest
	// accepted is the last Snapshot that the data plane took. base is the newest that is
	// known to lack no guard, which the data plane may have yet to take.
	accepted, base *Snapshot
	// acceptedBase is the base that came with accepted.
	acceptedBase *Snapshot

	// refusedGlobals has the global plugins that the data plane refuses, with its reasons.
	refusedGlobals map[*Plugin]string
	// rejected has a Snapshot that it refused for good with no such plugin to blame, and
	// then the reduced forms of that one which it refused too.
	rejected  []*Snapshot
	rejection error
	// refusals counts those of either sort in a row, and retryAt is when what was refused
	// is offered again. A refusal can be mended on the proxy's side, with no sign of that.
	refusals int
	retryAt  time.Time

	lastHold holdCall
}

// A holdCall is what holdBack was given, and what came of it.
type holdCall struct {
	newest *Snapshot
	unseen bool
	hold
	nextBase *Snapshot
}

// hold returns the two offers that holdBack makes of one. It repeats its last answer if only
// endpoints have changed since, so that a large object which waits does not slow them down.
func (h *offerHistory) hold(o offer, unseen bool) (omitting, closing offer) {
	last := &h.lastHold
	if last.nextBase != h.base || last.unseen != unseen || !sameButForEndpoints(o.snapshot, last.newest) {
		held := holdBack(h.base, o.snapshot, unseen, h.guards)
		*last = holdCall{o.snapshot, unseen, held, nextBase(h.base, held.omitting)}
	}
	o.base, o.waiting = last.nextBase, last.waiting
	omitting, closing = o, o
	if last.omitting != last.newest {
		omitting.snapshot, closing.snapshot = last.omitting, last.closing
	}
	return omitting, closing
}

// refusing reports whether the data plane serves less than it was last asked to.
func (h *offerHistory) refusing() bool { return h.rejected != nil || len(h.refusedGlobals) > 0 }

// withRefused adds the global plugins that the data plane refuses to the broken ones.
func (h *offerHistory) withRefused(g gaps) gaps {
	g.broken = slices.Clone(g.broken)
	for plugin, reason := range h.refusedGlobals {
		g.broken = append(g.broken, fmt.Sprintf("the global %s is broken: %s", plugin.Source.ObjectRef, reason))
	}
	slices.Sort(g.broken)
	return g
}

// choose makes the next offer. If there are gaps, there must be a base.
func (h *offerHistory) choose(newest *Snapshot, g gaps, now time.Time) offer {
	maps.DeleteFunc(h.refusedGlobals, func(plugin *Plugin, _ string) bool { return !slices.Contains(newest.Plugins, plugin) })
	o := offer{snapshot: newest, base: newest, retry: h.refusing() && !now.Before(h.retryAt)}
	if len(h.refusedGlobals) > 0 && !o.retry {
		without := *newest
		without.Plugins = slices.DeleteFunc(slices.Clone(newest.Plugins), func(p *Plugin) bool { return h.refusedGlobals[p] != "" })
		o.snapshot, g = &without, h.withRefused(g)
	}
	if g.any() || h.wasRejected(o) {
		omitting, closing := h.hold(o, g.unseen())
		switch {
		case g.closes():
			o = closing
		case g.any():
			o = omitting
		}
		// Most often a new route is the cause of a rejection. Without it, guards and
		// revocations still flow.
		switch {
		case !h.wasRejected(o):
		case !h.wasRejected(closing):
			o = closing
			o.reduced = true
		case !h.wasRejected(omitting):
			o = omitting
			o.reduced = true
		default:
			o.snapshot, o.base, o.fallback = h.accepted, h.acceptedBase, true
		}
	}
	h.base, o.altered = o.base, o.snapshot != newest
	if o.base == newest {
		h.lastHold = holdCall{} // It would keep old Snapshots in memory.
	}
	return o
}

// wasRejected is false of an offer whose turn to be tried again has come. New endpoints
// and labels do not make another offer of it.
func (h *offerHistory) wasRejected(o offer) bool {
	return !o.retry && slices.ContainsFunc(h.rejected, func(rejected *Snapshot) bool {
		offered := *o.snapshot
		offered.Endpoints = rejected.Endpoints
		return sameButForLabels(&offered, rejected)
	})
}

// sameButForEndpoints is false if b is nil.
func sameButForEndpoints(a, b *Snapshot) bool {
	if b == nil {
		return false
	}
	c := *a
	c.Endpoints = b.Endpoints
	return reflect.DeepEqual(&c, b) // Items with the same pointer are not looked into.
}

// answer takes in the end of an Apply, and reports whether there is now something else to offer.
func (h *offerHistory) answer(o offer, report Report, err error, took time.Duration, now time.Time) (again bool) {
	switch {
	case err == nil:
		h.accepted, h.acceptedBase = o.snapshot, o.base
		if o.retry {
			h.refusedGlobals = nil
		}
		if !o.fallback && !o.reduced {
			h.rejected, h.rejection = nil, nil
		}
		if !h.refusing() {
			h.refusals = 0
		}
		return false
	case !IsPermanent(err):
		return false
	}
	h.base = h.acceptedBase
	if o.fallback || h.accepted == nil {
		return false
	}
	if o.reduced {
		h.rejected = append(h.rejected, o.snapshot)
		return true
	}
	if !h.blameGlobals(o.snapshot, report) {
		h.rejected, h.rejection = []*Snapshot{o.snapshot}, err
	}
	h.refusals++
	h.retryAt = now.Add(pauseAfterRefusals(h.refusals, took))
	return true
}

// pauseAfterRefusals is how long a refused config rests. Endpoints wait while a refusal is
// found out, so that may take only a small part of the time.
func pauseAfterRefusals(count int, took time.Duration) time.Duration {
	return max(Backoff{Base: 2 * time.Second, Cap: 2 * time.Minute}.after(count), 4*took)
}

// blameGlobals records the global plugins that a Report names, and reports whether it
// helps to put their accepted versions in their place.
func (h *offerHistory) blameGlobals(refused *Snapshot, report Report) bool {
	blamed := map[*Plugin]string{}
	for _, plugin := range refused.Plugins {
		if reason := report.Refused[plugin.Source.ObjectRef]; reason != "" && !slices.Contains(h.accepted.Plugins, plugin) {
			blamed[plugin] = reason
		}
	}
	found := len(blamed) > 0
	maps.Copy(blamed, h.refusedGlobals)
	h.refusedGlobals = blamed
	return found
}

// completeReport adds the refused global plugins, of which the data plane says nothing
// while it is not offered them.
func (h *offerHistory) completeReport(report Report) Report {
	if len(h.refusedGlobals) == 0 {
		return report
	}
	refused := map[ObjectRef]string{}
	maps.Copy(refused, report.Refused)
	for plugin, reason := range h.refusedGlobals {
		refused[plugin.Source.ObjectRef] = reason
	}
	report.Refused = refused
	return report
}

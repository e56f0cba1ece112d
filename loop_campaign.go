package konglet

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

// This file decides when a replica stands for election, and when it makes way. What the
// leader writes is a claim about its own proxy, so a replica whose proxy is well should
// lead. Replicas know nothing of each other: one that is unfit learns that no other is fit
// only by leaving the office empty for a while, and finding it still so.

const (
	// unfitGrace is how long a leader may be unfit before it makes way. It outlasts a
	// restart of the proxy.
	unfitGrace = 4 * time.Second
	// headStart is how long an unfit replica leaves the election to others.
	headStart = 3 * time.Second
	// unopposedWithin is how soon after that it must win to conclude that no other is fit.
	// It allows for a slow link.
	unopposedWithin = 20 * time.Second
	// It then leads for firstTenure before it makes way again, and for twice as long each
	// time, up to longestTenure.
	firstTenure   = 10 * time.Second
	longestTenure = time.Minute
)

// fitness says how well a replica can speak for the others.
type fitness int

const (
	// uninformed means that it has yet to read the cluster, and has nothing to say.
	uninformed fitness = iota
	// proxyStuck means that an Apply has been in flight for too long.
	proxyStuck
	// proxyAway means that the proxy is out of reach, or is without a config.
	proxyAway
	// proxyRefusing means that the proxy does not take the newest config.
	proxyRefusing
	fit
)

// A campaign turns an Election into terms of leadership.
type campaign struct {
	leadership *leadership
	// election is nil if this replica always leads.
	election Election
	// changed is raised whenever the answer of fitness may have moved.
	fitness func() fitness
	changed *signal
}

func (c campaign) isFit() bool { return c.fitness() == fit }

// run stands for election until ctx ends.
func (c campaign) run(ctx context.Context) {
	if c.election == nil {
		c.leadership.lead(ctx)
		return
	}
	tenure := firstTenure
	for c.changed.await(ctx, func() bool { return c.fitness() != uninformed }) {
		gaveHeadStart := !c.awaitFor(ctx, headStart, c.isFit)
		stood := time.Now()
		candidacy, withdraw := context.WithCancel(ctx)
		c.election(candidacy, func(term context.Context) {
			unopposed := gaveHeadStart && time.Since(stood) < unopposedWithin
			switch {
			case c.isFit():
				c.serve(term, 0)
				tenure = firstTenure
			case unopposed:
				c.serve(term, tenure)
				tenure = min(2*tenure, longestTenure)
			}
			if term.Err() == nil {
				withdraw()
			}
		})
		<-candidacy.Done()
		withdraw()
	}
}

// serve lets loops write until the term ends, or this replica should make way. If it is
// unfit at the start, it has tenure to recover in.
func (c campaign) serve(term context.Context, tenure time.Duration) {
	office, leave := context.WithCancel(term)
	var writing sync.WaitGroup
	defer writing.Wait()
	defer leave()

	// While its proxy is away a leader is silent, since another may soon know better.
	var lastResort atomic.Bool
	lastResort.Store(tenure > 0)
	writing.Go(func() { c.leadWhile(office, func() bool { return lastResort.Load() || c.fitness() != proxyAway }) })
	if tenure > 0 && !c.awaitFor(office, tenure, c.isFit) {
		return
	}
	lastResort.Store(false)

	// A proxy counts as stuck only after a wait, so that gets no further grace.
	settled := func() bool { return c.isFit() || c.fitness() == proxyStuck }
	for c.changed.await(office, func() bool { return !c.isFit() }) {
		if !c.awaitFor(office, unfitGrace, settled) || c.fitness() == proxyStuck {
			return
		}
	}
}

// leadWhile lets loops write during those parts of a term in which allowed holds.
func (c campaign) leadWhile(term context.Context, allowed func() bool) {
	for c.changed.await(term, allowed) {
		part, end := context.WithCancel(term)
		var leading sync.WaitGroup
		leading.Go(func() { c.leadership.lead(part) })
		c.changed.await(term, func() bool { return !allowed() })
		end()
		leading.Wait()
	}
}

func (c campaign) awaitFor(ctx context.Context, limit time.Duration, holds func() bool) bool {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	return c.changed.await(ctx, holds)
}

package konglet

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

// ineligibleGrace is how long a leader may be ineligible before it makes way. It
// outlasts a restart of the proxy.
const ineligibleGrace = 5 * time.Second

// leadership tells loops when this replica may write: during a term, and not
// between terms.
type leadership struct {
	changed signal

	mu sync.Mutex
	// term is nil between terms. workers counts the loops at work in it.
	term    context.Context
	workers sync.WaitGroup
}

// lead opens a term, and returns when it is over and all work in it has ended.
func (l *leadership) lead(term context.Context) {
	l.set(term)
	<-term.Done()
	l.set(nil) //nolint:staticcheck // Nil is the absence of a term, not a context to pass on.
	l.workers.Wait()
}

func (l *leadership) set(term context.Context) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.term = term
	l.changed.raise()
}

func (l *leadership) leading() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.term != nil && l.term.Err() == nil
}

// during calls work once in each term, with a context that ends when the term
// or ctx does. It returns when ctx has ended.
func (l *leadership) during(ctx context.Context, work func(context.Context)) {
	var term context.Context
	join := func() bool {
		l.mu.Lock()
		defer l.mu.Unlock()
		term = l.term
		if term == nil || term.Err() != nil {
			return false
		}
		l.workers.Add(1)
		return true
	}
	for l.changed.await(ctx, join) {
		both, cancel := context.WithCancel(ctx)
		stop := context.AfterFunc(term, cancel)
		work(both)
		stop()
		cancel()
		l.workers.Done()
	}
}

// A campaign turns an Election into terms of leadership.
type campaign struct {
	leadership *leadership
	// election is nil if this replica always leads.
	election Election
	// eligible reports whether this replica is fit to lead, and changed is raised
	// whenever the answer may have moved.
	eligible func() bool
	changed  *signal
}

func (c campaign) ineligible() bool { return !c.eligible() }

// run stands for election whenever this replica is eligible, until ctx ends.
func (c campaign) run(ctx context.Context) {
	if c.election == nil {
		c.leadership.lead(ctx)
		return
	}
	var elected atomic.Bool
	lead := func(term context.Context) {
		elected.Store(true)
		defer elected.Store(false)
		c.leadWhileEligible(term)
	}
	for c.changed.await(ctx, c.eligible) {
		candidacy, withdraw := context.WithCancel(ctx)
		var running sync.WaitGroup
		running.Go(func() { c.election(candidacy, lead) })
		// A follower that turns ineligible withdraws at once. A leader gets its grace.
		for c.changed.await(ctx, c.ineligible) {
			if !elected.Load() || !c.recoversInTime(ctx) {
				break
			}
		}
		withdraw()
		running.Wait()
	}
}

func (c campaign) recoversInTime(ctx context.Context) bool {
	grace, cancel := context.WithTimeout(ctx, ineligibleGrace)
	defer cancel()
	return c.changed.await(grace, c.eligible)
}

// leadWhileEligible lets loops write during those parts of a term in which this
// replica is eligible. So a leader keeps its place through its grace, but is silent.
func (c campaign) leadWhileEligible(term context.Context) {
	for c.changed.await(term, c.eligible) {
		part, end := context.WithCancel(term)
		var leading sync.WaitGroup
		leading.Go(func() { c.leadership.lead(part) })
		c.changed.await(term, c.ineligible)
		end()
		leading.Wait()
	}
}

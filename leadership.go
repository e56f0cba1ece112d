package konglet

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

// unconfiguredGrace is how long a leader's proxy may be without its config
// before the leader makes way. It outlasts a restart of the proxy.
const unconfiguredGrace = 5 * time.Second

// leadership tells loops when they may write.
type leadership struct {
	changed signal

	mu sync.Mutex
	// term is nil between terms. workers counts those who joined it.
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
		if term = l.term; term == nil || term.Err() != nil {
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

// campaign stands for election whenever this replica's proxy is configured: the
// statuses that the leader writes are claims about its own proxy.
func (c *Controller) campaign(ctx context.Context) {
	if c.election == nil {
		c.leadership.lead(ctx)
		return
	}
	configured := func() bool { return c.config.DataPlane == nil || c.pipeline.progress().configured() }
	var elected atomic.Bool
	lead := func(term context.Context) {
		elected.Store(true)
		defer elected.Store(false)
		c.leadWhile(term, configured)
	}
	for c.changed.await(ctx, configured) {
		candidacy, withdraw := context.WithCancel(ctx)
		var standing sync.WaitGroup
		standing.Go(func() { c.election(candidacy, lead) })
		for recovered := true; recovered && c.changed.await(ctx, func() bool { return !configured() }); {
			grace, cancel := context.WithTimeout(ctx, unconfiguredGrace)
			recovered = elected.Load() && c.changed.await(grace, configured)
			cancel()
		}
		withdraw()
		standing.Wait()
	}
}

// leadWhile lets loops write during those parts of a term in which the proxy is
// configured, so that a leader is silent through its grace.
func (c *Controller) leadWhile(term context.Context, configured func() bool) {
	for c.changed.await(term, configured) {
		spell, pause := context.WithCancel(term)
		var leading sync.WaitGroup
		leading.Go(func() { c.leadership.lead(spell) })
		c.changed.await(term, func() bool { return !configured() })
		pause()
		leading.Wait()
	}
}

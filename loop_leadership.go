package konglet

import (
	"context"
	"sync"
)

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

func (l *leadership) leads() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.term != nil && l.term.Err() == nil
}

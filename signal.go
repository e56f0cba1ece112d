package konglet

import (
	"context"
	"sync"
	"time"
)

// A signal wakes everyone who waits for some state to change. Take the channel
// before reading the state, or a change between the two is missed.
type signal struct {
	mu sync.Mutex
	ch chan struct{}
}

func (s *signal) next() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ch == nil {
		s.ch = make(chan struct{})
	}
	return s.ch
}

func (s *signal) raise() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ch != nil {
		close(s.ch)
		s.ch = nil
	}
}

// await blocks until holds is true, and reports false if ctx ends first.
func (s *signal) await(ctx context.Context, holds func() bool) bool {
	for ctx.Err() == nil {
		next := s.next()
		if holds() {
			return true
		}
		select {
		case <-next:
		case <-ctx.Done():
		}
	}
	return false
}

// A bell wakes one goroutine. Rings that it has not yet heard count as one.
type bell chan struct{}

func newBell() bell { return make(bell, 1) }

func (b bell) ring() {
	select {
	case b <- struct{}{}:
	default:
	}
}

// sleep reports false if ctx ends first.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

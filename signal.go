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

// A wakeup tells one goroutine that it has work. Sending never blocks, and several
// sends before the goroutine looks count as one.
type wakeup chan struct{}

func newWakeup() wakeup { return make(wakeup, 1) }

func (w wakeup) send() {
	select {
	case w <- struct{}{}:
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

// An alarm wakes one goroutine for the earliest of its deadlines. The goroutine resets it
// whenever it wakes, and then asks again about each deadline that it still has.
type alarm struct {
	now, next time.Time
}

func (a *alarm) reset() { *a = alarm{now: time.Now()} }

// passed reports whether a time has come. If it has not, the alarm will ring by then.
func (a *alarm) passed(t time.Time) bool {
	if !a.now.Before(t) {
		return true
	}
	if a.next.IsZero() || t.Before(a.next) {
		a.next = t
	}
	return false
}

// ring returns nil, which is never ready, if there is no deadline.
func (a *alarm) ring() <-chan time.Time {
	if a.next.IsZero() {
		return nil
	}
	return time.After(time.Until(a.next))
}

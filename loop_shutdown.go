package konglet

import (
	"context"
	"sync"
)

// A shutdown lets the reconciles in flight finish, while no more start.
type shutdown struct {
	// begun ends when the shutdown begins.
	begun   context.Context
	begin   context.CancelFunc
	changed signal

	mu       sync.Mutex
	inFlight int
}

func newShutdown() *shutdown {
	s := &shutdown{}
	s.begun, s.begin = context.WithCancel(context.Background())
	return s
}

// admit reports whether some work may start. If so, release must follow it.
func (s *shutdown) admit() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.begun.Err() != nil {
		return false
	}
	s.inFlight++
	return true
}

func (s *shutdown) release() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.inFlight--
	s.changed.raise()
}

// drain begins the shutdown, and reports whether all work finished before ctx ended.
func (s *shutdown) drain(ctx context.Context) bool {
	s.begin()
	return s.changed.await(ctx, func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		return s.inFlight == 0
	})
}

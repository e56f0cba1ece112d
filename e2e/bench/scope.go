package main

import (
	"slices"

	"github.com/konglet/konglet/e2e/cluster"
)

// within ends whatever run has started, so that it takes no CPU from the next measure.
func (b *bench) within(run func(*bench)) {
	s, inner := &scope{T: b.t}, *b
	inner.t = s
	defer s.end()
	run(&inner)
}

// A scope is a T with cleanups of its own.
type scope struct {
	cluster.T
	cleanups []func()
}

func (s *scope) Cleanup(f func()) { s.cleanups = append(s.cleanups, f) }

func (s *scope) end() {
	for _, cleanup := range slices.Backward(s.cleanups) {
		cleanup()
	}
}

package konglet

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// A Phase is where a kind's loop stands.
type Phase string

// The phases of a loop.
const (
	// PhaseAbsent means that its CRD, or one that it needs, is not installed.
	PhaseAbsent Phase = "absent"
	// PhaseSyncing means that its first list is not complete.
	PhaseSyncing Phase = "syncing"
	// PhaseRunning means that its cache is current.
	PhaseRunning Phase = "running"
	// PhaseForbidden means that a permission is missing. What is cached is kept.
	PhaseForbidden Phase = "forbidden"
	// PhaseUnreachable means that the API server gives no usable answer about
	// it. What is cached is kept.
	PhaseUnreachable Phase = "unreachable"
)

// KindState describes one loop: one of Konglet's kinds, or one of the host's.
type KindState struct {
	// Name is the loop's. Konglet's own loops are named after their kinds.
	Name  string
	Phase Phase
	// Version is the API version in use, if there is one.
	Version string
	// Detail says what is missing or wrong.
	Detail string
	// QueueDepth is the number of keys that wait for a worker.
	QueueDepth int
}

// Kinds returns the state of every loop that is switched on.
func (c *Controller) Kinds() []KindState {
	c.mu.Lock()
	defer c.mu.Unlock()
	states := make([]KindState, len(c.loops))
	for i, l := range c.loops {
		states[i] = l.state()
	}
	return states
}

func (l *loop) state() KindState {
	state := KindState{Name: l.name, Phase: PhaseRunning, Version: l.gates[0].current().served.version}
	if queue := l.queue.Load(); queue != nil {
		state.QueueDepth = (*queue).Len()
	}
	var trouble error
	for _, g := range l.gates {
		switch now := g.current(); {
		case now.presence == absent:
			return KindState{Name: l.name, Phase: PhaseAbsent, Detail: g.absence()}
		case trouble == nil:
			trouble = now.doubt
		}
	}
	for _, in := range l.informers {
		h := in.health()
		// A 404 is the gate's to judge: most likely the CRD is on its way out.
		if trouble == nil && !apierrors.IsNotFound(h.err) {
			trouble = h.err
		}
		if h.pending > 0 {
			state.Phase = PhaseSyncing
		}
	}
	if slices.ContainsFunc(l.options.Triggers, Trigger.awaitsInformer) {
		state.Phase = PhaseSyncing
	}
	switch {
	case apierrors.IsForbidden(trouble):
		state.Phase, state.Detail = PhaseForbidden, trouble.Error()
	case trouble != nil:
		state.Phase, state.Detail = PhaseUnreachable, trouble.Error()
	case state.Phase == PhaseSyncing && l.overdue.Load():
		state.Detail = fmt.Sprintf("%s has not synced within %s", l.name, l.controller.config.CacheSyncTimeout)
	}
	return state
}

func (g *crdGate) absence() string {
	if len(g.ignored) > 0 {
		return fmt.Sprintf("%s is not installed at %v", g.kind.groupResource(), g.kind.Versions)
	}
	return fmt.Sprintf("%s is not installed", g.kind.groupResource())
}

// settled reports whether the loop's own kind is known well enough to build a
// first config: it is listed, or absent, or forbidden and optional. It is also
// of no account if a kind that it needs is absent or wholly forbidden.
func (l *loop) settled() bool {
	if slices.ContainsFunc(l.gates, func(g *crdGate) bool { return g.current().presence == absent }) {
		return true
	}
	for _, needed := range l.informers[1:] {
		if h := needed.health(); h.pending == 0 && h.synced == 0 {
			return true
		}
	}
	h := l.informers[0].health()
	return h.pending == 0 && (h.refused == 0 || l.gates[0].optional)
}

// logKinds logs each change of phase once, and each sync that takes too long.
// Every poll of the gates wakes it.
func (c *Controller) logKinds(ctx context.Context) {
	type record struct {
		KindState
		since time.Time
	}
	last := make([]record, len(c.loops))
	c.changed.await(ctx, func() bool {
		for i, l := range c.loops {
			state := l.state()
			// A loop may lack several permissions, and each must be named.
			otherPermission := state.Phase == PhaseForbidden && state.Detail != last[i].Detail
			if state.Phase != last[i].Phase || state.Version != last[i].Version || otherPermission {
				last[i] = record{state, time.Now()}
				l.overdue.Store(false)
				l.logState(state)
			}
			if state.Phase == PhaseSyncing && time.Since(last[i].since) > c.config.CacheSyncTimeout && !l.overdue.Swap(true) {
				l.log.Error(errors.New(l.state().Detail), "Cache sync timed out; still trying")
			}
		}
		return false
	})
}

func (l *loop) logState(state KindState) {
	switch state.Phase {
	case PhaseRunning:
		l.log.Info("Kind is running", "version", state.Version)
	case PhaseAbsent:
		l.log.Info("Kind is absent; waiting for its CRD", "detail", state.Detail)
	case PhaseSyncing:
		l.log.V(1).Info("Kind is syncing")
	default:
		l.log.Error(errors.New(state.Detail), "Kind is "+string(state.Phase))
	}
}

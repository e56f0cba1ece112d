package konglet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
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

func (l *runner) state() KindState {
	state := KindState{Name: l.name, Phase: PhaseRunning}
	if l.kind != nil {
		state.Version = l.kind.current().served.version
	}
	if queue := l.queue.Load(); queue != nil {
		state.QueueDepth = (*queue).Len()
	}
	for _, needed := range l.needs {
		now := needed.current()
		if now.presence == absent {
			return KindState{Name: l.name, Phase: PhaseAbsent, Detail: needed.describeAbsence()}
		}
		if now.presence == unknown {
			state.Phase = PhaseSyncing
		}
	}
	for _, in := range l.informers() {
		if in.health().pending > 0 {
			state.Phase = PhaseSyncing
		}
	}
	if slices.ContainsFunc(l.options.Triggers, Trigger.awaitsInformer) {
		state.Phase = PhaseSyncing
	}
	// A 404 from a list is the gate's to judge: most likely the CRD is on its way out.
	ofGate, ofInformers := l.troubles()
	err := cmp.Or(l.link.outage(), cmp.Or(ofGate...), cmp.Or(slices.DeleteFunc(ofInformers, apierrors.IsNotFound)...))
	switch timeout := time.Duration(l.overdue.Load()); {
	case apierrors.IsForbidden(err):
		state.Phase, state.Detail = PhaseForbidden, err.Error()
	case err != nil:
		state.Phase, state.Detail = PhaseUnreachable, err.Error()
	case state.Phase == PhaseSyncing && timeout > 0:
		state.Detail = fmt.Sprintf("%s has not synced within %s", l.name, timeout)
	}
	return state
}

// troubles returns the last error, which may be nil, about each of the loop's kinds.
func (l *runner) troubles() (ofGate, ofInformers []error) {
	for _, needed := range l.needs {
		ofGate = append(ofGate, needed.current().err)
	}
	for _, in := range l.optional {
		ofGate = append(ofGate, in.gated.current().err)
	}
	for _, in := range l.informers() {
		ofInformers = append(ofInformers, in.health().err)
	}
	return ofGate, ofInformers
}

// availability says what it means that an object is missing from a cache.
type availability int

const (
	// listed means that the object does not exist.
	listed availability = iota
	// notInstalled means that its whole kind does not.
	notInstalled
	// unlisted means that it may exist, since listing its kind is forbidden.
	unlisted
)

func (l *runner) availability() availability {
	switch {
	case l.kind.current().presence == absent:
		return notInstalled
	case l.own.health().ungranted > 0:
		return unlisted
	default:
		return listed
	}
}

// known reports whether enough is known of the loop's own kind to build a first
// config: it is listed, or absent, or forbidden and optional. Nothing need be
// known of it if another kind that it needs is absent, or forbidden everywhere.
// For a host's loop, all its Caches must be listed, absent or forbidden.
func (l *runner) known() bool {
	if slices.ContainsFunc(l.needs, func(k *gatedKind) bool { return k.current().presence == absent }) {
		return true
	}
	if l.ofHost {
		return !slices.ContainsFunc(l.informers(), func(in *informer) bool { return in.health().pending > 0 })
	}
	h := l.own.health()
	return l.lacksForbiddenKind() || (h.pending == 0 && (h.forbidden == 0 || l.kind.optional))
}

// isHopeless reports whether a loop's Caches are not worth waiting for: the server has
// refused one for good, or has failed to give it for a long time. Reads of it then fail.
func (l *runner) isHopeless(patience time.Duration) bool {
	if l.link.outage() != nil {
		return false
	}
	return slices.ContainsFunc(slices.Concat(l.troubles()), func(err error) bool {
		overdue := time.Since(l.added) > patience && errors.As(err, new(*apierrors.StatusError))
		return overdue || apierrors.IsBadRequest(err) || errors.Is(err, errNoVersion)
	})
}

// lacksForbiddenKind reports whether another kind that the loop needs is forbidden everywhere.
func (l *runner) lacksForbiddenKind() bool {
	return slices.ContainsFunc(l.others, func(needed *informer) bool {
		h := needed.health()
		return h.pending == 0 && h.synced == 0
	})
}

// lag says how far the loop's own kind may be behind the cluster.
func (l *runner) lag() lag {
	link := l.link
	if l.own == nil {
		return lag{}
	}
	if err := link.outage(); err != nil {
		return lag{passing, err}
	}
	var gated lag
	for _, needed := range l.needs {
		switch now := needed.current(); {
		case now.presence == present:
		case link.isOutdated(now.asked), now.presence == unknown && now.err == nil:
			gated = lag{extent: passing}
		case now.err == nil:
			return lag{} // It is absent, so this kind means nothing.
		case gated.extent == level:
			gated = lag{lasting, now.err}
		}
	}
	if gated.extent != level {
		return gated
	}
	own := l.own.lag()
	if own.extent == skipped {
		if l.kind.optional || l.lacksForbiddenKind() {
			return lag{}
		}
		own.extent = lasting
	}
	return own
}

// A guardScope says whose requests the objects of a kind could guard, and so how long new
// routes wait for the kind.
type guardScope int

const (
	// guardsAnyRoute is the default. New routes wait for as long as the kind is behind.
	guardsAnyRoute guardScope = iota
	// guardsOwnRequests is for routes. A guarded one keeps its requests from a broader one
	// of another kind, so new routes wait while the kind catches up or its lists fail. They
	// do not wait while it is forbidden, just as they do not at the start.
	guardsOwnRequests
	// guardsNothing is never waited for after the first config.
	guardsNothing
)

// behind says why new routes must wait now, and is empty if every kind that could guard
// one has caught up. The gate's changed signal is raised whenever the answer may have moved.
//
// If it is empty both before and after some changes are taken from the stores, then no
// route among them is ahead of its guards by more than the skew between healthy watches.
// It is also non-empty for a moment while a watch is renewed, which is no fault.
func (s *loopSet) behind(awaited []*runner) []string {
	return describeWaits(awaited, func(l *runner) string {
		now := l.lag()
		failing := now.extent == lasting && errors.As(now.cause, new(*apierrors.StatusError)) && !apierrors.IsForbidden(now.cause)
		if (l.guards == guardsAnyRoute && now.extent != level) || (l.guards == guardsOwnRequests && (now.extent == passing || failing)) {
			return now.String()
		}
		return ""
	})
}

// allKnown reports whether none of the awaited loops holds back the first config.
func (s *loopSet) allKnown(awaited []*runner) bool {
	return !slices.ContainsFunc(awaited, func(l *runner) bool { return !l.known() || l.lag().extent == passing })
}

// waitingFor describes the loops that hold back the first config.
func waitingFor(awaited []*runner) []string {
	return describeWaits(awaited, func(l *runner) string {
		if !l.known() {
			now := l.state()
			return strings.TrimSuffix(string(now.Phase)+": "+now.Detail, ": ")
		}
		if now := l.lag(); now.extent == passing {
			return now.String()
		}
		return ""
	})
}

// describeWaits has a line for each reason that why gives. Loops with the same one share it.
func describeWaits(awaited []*runner, why func(*runner) string) (lines []string) {
	var states []string
	names := map[string][]string{}
	for _, l := range awaited {
		state := why(l)
		if state == "" {
			continue
		}
		if names[state] == nil {
			states = append(states, state)
		}
		names[state] = append(names[state], l.name)
	}
	for _, state := range states {
		lines = append(lines, fmt.Sprintf("waiting for %s (%s)", strings.Join(names[state], ", "), state))
	}
	return lines
}

// logStates logs each change of a loop's phase once, and each first list that takes
// too long, until ctx ends. It needs no timer, since every poll of the gate wakes it.
func (s *loopSet) logStates(ctx context.Context) {
	type record struct {
		KindState
		since time.Time
	}
	runners := s.all()
	last := make([]record, len(runners))
	s.gate.changed.await(ctx, func() bool {
		for i, l := range runners {
			state := l.state()
			// A loop may lack several permissions, and each must be named.
			otherPermission := state.Phase == PhaseForbidden && state.Detail != last[i].Detail
			if state.Phase != last[i].Phase || state.Version != last[i].Version || otherPermission {
				last[i] = record{state, time.Now()}
				l.overdue.Store(0)
				l.logState(state)
			}
			if state.Phase == PhaseSyncing && time.Since(last[i].since) > s.syncTimeout && l.overdue.Load() == 0 {
				l.overdue.Store(int64(s.syncTimeout))
				l.log.Error(errors.New(l.state().Detail), "Cache sync timed out; still trying")
			}
		}
		return false
	})
}

func (l *runner) logState(state KindState) {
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

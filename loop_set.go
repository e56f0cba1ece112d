package konglet

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/go-logr/logr"
)

// A loopSet is all the loops of one Controller: Konglet's own and the host's. It
// checks each one, and hands it to the gate to be run.
type loopSet struct {
	gate       *crdGate
	leadership *leadership
	events     *recorder
	shutdown   *shutdown
	log        logr.Logger
	// namespaces are watched by the Caches that name none of their own.
	namespaces  []string
	syncTimeout time.Duration

	mu     sync.Mutex // Guards what follows, which no longer changes once closed is set.
	closed bool
	// names are those of all loops, the disabled ones too.
	names   []string
	runners []*runner
}

// register adds all of the loops, or else reports every mistake and adds none.
func (s *loopSet) register(loops []*Loop) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return errors.New("loops must be registered before Run")
	}
	var errs []error
	names := slices.Clone(s.names)
	for i, l := range loops {
		if l == nil {
			errs = append(errs, fmt.Errorf("loop %d is nil", i))
			continue
		}
		for _, err := range l.mistakes(names, s.gate.api) {
			errs = append(errs, fmt.Errorf("loop %q: %w", l.name, err))
		}
		names = append(names, l.name)
	}
	if len(errs) > 0 {
		return errors.Join(errs...)
	}
	for _, l := range loops {
		if l.options.Disabled {
			s.names = append(s.names, l.name)
		} else {
			s.add(l).ofHost = true
		}
	}
	return nil
}

// add takes a loop that is known to be sound. The caller holds s.mu, or has yet
// to share s.
func (s *loopSet) add(declared *Loop) *runner {
	log := declared.options.Logger
	if log.IsZero() {
		log = s.log
	}
	l := &runner{
		Loop: declared, log: log.WithValues("loop", declared.name), added: time.Now(),
		leadership: s.leadership, link: s.gate.api.link, events: s.events, shutdown: s.shutdown, changed: s.gate.changed,
	}
	for _, store := range declared.stores() {
		in := s.gate.addStore(store, s.namespacesOf(store))
		switch {
		case store == declared.store:
			l.kind, l.own = in.gated, in.informer
		case declared.requires(store):
			l.others = append(l.others, in.informer)
		default:
			l.optional = append(l.optional, in)
			continue
		}
		l.needs = append(l.needs, in.gated)
	}
	for _, kind := range declared.options.Needs {
		l.needs = append(l.needs, s.gate.addKind(kind, s.namespaces))
	}
	s.gate.addTask(gatedTask{needs: l.needs, informers: l.required(), optional: l.optional, run: l.run})
	s.names, s.runners = append(s.names, l.name), append(s.runners, l)
	return l
}

// namespacesOf returns those in which a store is watched. None means all.
func (s *loopSet) namespacesOf(store *store) []string {
	if len(store.namespaces) > 0 {
		return store.namespaces
	}
	return s.namespaces
}

// close refuses further loops. It reports false if that was done before.
func (s *loopSet) close() (first bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	first, s.closed = !s.closed, true
	return first
}

func (s *loopSet) all() []*runner {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.runners
}

// mistakes returns all that is wrong with a loop, given the names in use and the
// client of the Controller that it is for.
func (l *Loop) mistakes(taken []string, client *api) (errs []error) {
	check := func(wrong bool, message string) {
		if wrong {
			errs = append(errs, errors.New(message))
		}
	}
	isNil := func(p Predicate) bool { return p == nil }
	check(l.name == "", "it has no name")
	check(l.name != "" && slices.Contains(taken, l.name), "the name is taken")
	check(l.task == nil && l.store == nil, "it has no Cache")
	check(l.task == nil && l.reconcile == nil, "it has no reconcile function")
	check(l.task != nil && l.options.hasOptionsForKeys(),
		"a task has no keys, and so no Workers, Predicates, Timeout, Finalizer, EventSource or triggers that give keys")
	check(l.options.Timeout < 0, "Timeout is negative")
	errs = append(errs, l.options.Finalizer.validate())
	check(l.options.Workers < 0, "Workers is negative")
	check(slices.ContainsFunc(l.options.Predicates, isNil), "a predicate is nil")
	for _, t := range l.options.Triggers {
		errs = append(errs, t.err)
		check(t.err == nil && t.store == nil && t.listen == nil, "a trigger is the zero value")
		check(t.indexed != nil && t.indexed != l.store, "OnIndexed looks in a Cache that is not the loop's own")
		check(slices.ContainsFunc(t.predicates, isNil), "a trigger's predicate is nil")
	}
	for _, t := range l.triggers() {
		for _, p := range t.predicates {
			errs = append(errs, p.checkType(t.objectType))
		}
	}
	for _, kind := range l.options.Needs {
		errs = append(errs, kind.validate())
	}
	for _, s := range l.stores() {
		errs = append(errs, s.validate())
		in := s.informer.Load()
		check(in != nil && in.api != client, "the cache of "+s.kind.Name+" belongs to another Controller")
	}
	return slices.DeleteFunc(errs, func(err error) bool { return err == nil })
}

// stores returns the Caches that the loop uses, its own first.
func (l *Loop) stores() (stores []*store) {
	for _, t := range l.triggers() {
		if t.store != nil && !slices.Contains(stores, t.store) {
			stores = append(stores, t.store)
		}
	}
	return stores
}

// requires is false of a Cache that only optional triggers use.
func (l *Loop) requires(s *store) bool {
	return slices.ContainsFunc(l.triggers(), func(t Trigger) bool { return t.store == s && !t.optional })
}

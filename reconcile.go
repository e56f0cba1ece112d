package konglet

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/util/workqueue"
)

// hostSyncPoll is how often a host's own informer is asked whether it has synced.
const hostSyncPoll = 50 * time.Millisecond

// A ReconcileFunc brings about what the object with this key asks for. It reads
// the object from the loop's [Cache], where it may be gone. One key is never
// reconciled twice at once. ctx carries a logger, for logr.FromContextOrDiscard,
// and ends when the loop stops.
type ReconcileFunc func(ctx context.Context, key Key) (Result, error)

// A Result is what a [ReconcileFunc] asks of its loop.
type Result struct {
	// RequeueAfter, if positive, asks for another call after that long.
	RequeueAfter time.Duration
}

// A Loop reconciles the objects of one kind, for as long as the CRDs that it
// needs are installed. Konglet's own kinds are Loops too.
type Loop struct {
	name      string
	store     *store
	reconcile ReconcileFunc
	options   LoopOptions
	// repeatedErrors is set for a loop whose failures tend to last, and to hit thousands of
	// keys at once. It is nil for a host's loop, which has every failure logged.
	repeatedErrors *repeatedErrors
}

// LoopOptions adjust a [Loop].
type LoopOptions struct {
	// Disabled switches the loop off. It is still checked for mistakes.
	Disabled bool
	// Needs are further kinds that must be installed. Those of the Triggers'
	// Caches always are, and their first lists are complete before any reconcile.
	Needs []Kind
	// Workers is the number of keys reconciled at once. The default is 1.
	Workers int
	// EveryReplica runs the loop whether or not this process leads its election.
	EveryReplica bool
	// Predicates must all hold for a change to the loop's own kind to count.
	Predicates []Predicate
	// Triggers are further reasons to reconcile.
	Triggers []Trigger
	// Delay says when to reconcile a key again. The default is Backoff{}.Delay.
	Delay func(Attempt) time.Duration
	// Logger replaces the controller's. ObjectLogger derives the one for a single
	// reconcile from it; the default adds the key.
	Logger       logr.Logger
	ObjectLogger func(logr.Logger, Key) logr.Logger
}

// NewLoop declares a loop over the objects in a Cache. Its name must be unique
// in its Controller. Nil options mean defaults. Mistakes are reported by
// [Controller.Register].
func NewLoop[T Object](name string, objects *Cache[T], reconcile ReconcileFunc, options *LoopOptions) *Loop {
	l := &Loop{name: name, reconcile: reconcile}
	if objects != nil {
		l.store = objects.store
	}
	if options != nil {
		l.options = *options
	}
	if l.options.Workers == 0 {
		l.options.Workers = 1
	}
	if l.options.Delay == nil {
		l.options.Delay = Backoff{}.Delay
	}
	if l.options.ObjectLogger == nil {
		l.options.ObjectLogger = func(log logr.Logger, key Key) logr.Logger { return log.WithValues("object", key.String()) }
	}
	return l
}

// Try reconciles one key on the caller's goroutine and returns the Events that
// were emitted. With [Cache.Seed] it tests a loop with no API server.
func (l *Loop) Try(ctx context.Context, key Key) (Result, []Event, error) {
	var events []Event
	result, err := l.call(ctx, key, func(e Event) { events = append(events, e) })
	return result, events, err
}

type emitKey struct{}

// Emit records a Kubernetes Event about the object being reconciled, given the
// context of a [ReconcileFunc]. It never blocks: repeats are counted on one
// Event, and a flood is dropped.
func Emit(ctx context.Context, event Event) {
	if emit, ok := ctx.Value(emitKey{}).(func(Event)); ok {
		emit(event)
	}
}

// call turns a panic into an error, so that the key is retried.
func (l *Loop) call(ctx context.Context, key Key, emit func(Event)) (result Result, err error) {
	defer func() {
		if value := recover(); value != nil {
			logPanic(logr.FromContextOrDiscard(ctx), "reconcile", value)
			err = fmt.Errorf("panic: %v", value)
		}
	}()
	return l.reconcile(context.WithValue(ctx, emitKey{}, emit), key)
}

// A runner runs a Loop for one Controller: it owns the workqueue and the workers.
type runner struct {
	*Loop
	log        logr.Logger
	leadership *leadership
	events     *recorder
	// changed is raised when an informer's health moves.
	changed *signal

	// kind is the loop's own, and needs are all that must be installed, that one included.
	kind  *gatedKind
	needs []*gatedKind
	// own fills the loop's own Cache, and others those of its triggers.
	own    *informer
	others []*informer
	// guards is what the row of one of Konglet's kinds says.
	guards guardScope

	// runMu makes the run for a new installation of a CRD wait until the workers of
	// the last one have stopped.
	runMu sync.Mutex
	// queue is nil while no worker runs.
	queue atomic.Pointer[workqueue.TypedDelayingInterface[Key]]
	// overdue holds the timeout that the first list has overrun, or zero.
	overdue atomic.Int64
	stats   loopStats
}

func (l *runner) informers() []*informer { return append([]*informer{l.own}, l.others...) }

// run lasts for one installation of the loop's CRDs. It waits for the first lists,
// and then works whenever this replica leads.
func (l *runner) run(ctx context.Context) {
	l.runMu.Lock()
	defer l.runMu.Unlock()
	synced := func() bool {
		return !slices.ContainsFunc(l.informers(), func(in *informer) bool { return !in.health().usable() })
	}
	if !l.changed.await(ctx, synced) {
		return
	}
	for slices.ContainsFunc(l.options.Triggers, Trigger.awaitsInformer) {
		if !sleep(ctx, hostSyncPoll) {
			return
		}
	}
	if l.options.EveryReplica {
		l.work(ctx)
	} else {
		l.leadership.during(ctx, l.work)
	}
}

// work reconciles every key, and then those that are triggered, until ctx ends.
func (l *runner) work(ctx context.Context) {
	queue := workqueue.NewTypedDelayingQueueWithConfig(workqueue.TypedDelayingQueueConfig[Key]{Logger: &l.log})
	l.queue.Store(&queue)
	defer l.queue.Store(nil)

	namespaced := l.own.servedAs().namespaced
	enqueue := func(key Key) {
		if !namespaced {
			key.Namespace = "" // A mapping from a namespaced object may have left one.
		}
		queue.Add(key)
	}
	var running sync.WaitGroup
	for _, t := range append([]Trigger{onOwnKind(l.store, l.options.Predicates)}, l.options.Triggers...) {
		running.Go(func() { t.run(ctx, l.log, enqueue) })
	}
	var failures failureCounts
	for range l.options.Workers {
		running.Go(func() {
			for key, closed := queue.Get(); !closed && ctx.Err() == nil; key, closed = queue.Get() {
				if delay := l.attempt(ctx, key, &failures); delay > 0 {
					queue.AddAfter(key, delay)
				}
				queue.Done(key)
			}
		})
	}
	<-ctx.Done()
	queue.ShutDown()
	running.Wait()
}

// attempt reconciles a key, and returns how long until it is due again.
func (l *runner) attempt(ctx context.Context, key Key, failures *failureCounts) (delay time.Duration) {
	defer func() {
		if value := recover(); value != nil {
			logPanic(l.log, "Delay or ObjectLogger", value)
			delay = defaultBackoffCap
		}
	}()
	log := l.options.ObjectLogger(l.log, key)
	end := l.stats.begin()
	result, err := l.call(logr.NewContext(ctx, log), key, func(e Event) { l.events.record(l.reference(key), e) })
	end(err)
	if ctx.Err() != nil {
		return 0
	}
	attempt := Attempt{Key: key, Result: result, Err: err, Gone: l.store.get(key) == nil}
	attempt.Failures = failures.count(key, err, l.repeatedErrors.cause(err))
	delay = l.options.Delay(attempt)
	switch {
	case err == nil:
	case l.repeatedErrors == nil || IsPermanent(err):
		log.Error(err, "Reconcile failed", "retryIn", delay.String())
	case attempt.Failures == 1:
		log.Error(err, l.repeatedErrors.message)
	}
	return delay
}

// reference names an object for an Event.
func (l *runner) reference(key Key) corev1.ObjectReference {
	version := schema.GroupVersion{Group: l.store.kind.Group, Version: l.own.servedAs().version}
	about := corev1.ObjectReference{APIVersion: version.String(), Kind: l.store.kind.Name, Namespace: key.Namespace, Name: key.Name}
	if obj := l.store.get(key); obj != nil {
		about.UID = obj.GetUID()
	}
	return about
}

// A loopSet is all the loops of one Controller: Konglet's own and the host's. It
// checks each one, and hands it to the gate to be run.
type loopSet struct {
	gate       *crdGate
	leadership *leadership
	events     *recorder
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
			s.add(l)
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
	l := &runner{Loop: declared, log: log.WithValues("loop", declared.name), leadership: s.leadership, events: s.events, changed: s.gate.changed}
	for _, store := range declared.stores() {
		namespaces := store.namespaces
		if len(namespaces) == 0 {
			namespaces = s.namespaces
		}
		in := s.gate.addStore(store, namespaces)
		l.needs = append(l.needs, in.gated)
		if store == declared.store {
			l.kind, l.own = in.gated, in.informer
		} else {
			l.others = append(l.others, in.informer)
		}
	}
	for _, kind := range declared.options.Needs {
		l.needs = append(l.needs, s.gate.addKind(kind, s.namespaces))
	}
	s.gate.addTask(l.needs, l.informers(), l.run)
	s.names, s.runners = append(s.names, l.name), append(s.runners, l)
	return l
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
	check(l.store == nil, "it has no Cache")
	check(l.reconcile == nil, "it has no reconcile function")
	check(l.options.Workers < 0, "Workers is negative")
	check(slices.ContainsFunc(l.options.Predicates, isNil), "a predicate is nil")
	for _, t := range l.options.Triggers {
		errs = append(errs, t.err)
		check(t.err == nil && t.store == nil && t.listen == nil, "a trigger is the zero value")
		check(t.indexed != nil && t.indexed != l.store, "OnIndexed looks in a Cache that is not the loop's own")
		check(slices.ContainsFunc(t.predicates, isNil), "a trigger's predicate is nil")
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
	for _, t := range append([]Trigger{{store: l.store}}, l.options.Triggers...) {
		if t.store != nil && !slices.Contains(stores, t.store) {
			stores = append(stores, t.store)
		}
	}
	return stores
}

package konglet

import (
	"cmp"
	"context"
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
// and ends when the loop stops, or at its Timeout.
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
	// task is set, in place of store and reconcile, by NewTask.
	task    func(context.Context) error
	options LoopOptions
	// repeatedErrors is set for a loop whose failures tend to last, and to hit thousands of
	// keys at once. It is nil for a host's loop, which has every failure logged.
	repeatedErrors *repeatedErrors
}

// LoopOptions adjust a [Loop].
type LoopOptions struct {
	// Disabled switches the loop off. It is still checked for mistakes.
	Disabled bool
	// Needs are further kinds that must be installed. So must those of the Triggers'
	// Caches, unless they are optional. Their first lists are complete before any reconcile.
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
	// Timeout, if positive, ends the context of a reconcile that has taken so long.
	Timeout time.Duration
	// Finalizer, if set, holds each object until the loop has cleaned up after it.
	Finalizer Finalizer
	// EventSource is the component that the loop's Events come from. The default is "konglet".
	EventSource string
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
	for _, s := range l.stores() {
		s.declared.Store(true)
	}
	return l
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
	if l.options.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, l.options.Timeout)
		defer cancel()
	}
	err = recovering(logr.FromContextOrDiscard(ctx), "reconcile", func() (err error) {
		result, err = l.reconcileOrFinalize(withFieldManager(context.WithValue(ctx, emitKey{}, emit), l.name), key)
		return err
	})
	return result, err
}

// A runner runs a Loop for one Controller: it owns the workqueue and the workers.
type runner struct {
	*Loop
	log        logr.Logger
	leadership *leadership
	link       *link
	events     *recorder
	shutdown   *shutdown
	// ofHost is false for the loops of Konglet's own kinds.
	ofHost bool
	added  time.Time
	// changed is raised when an informer's health moves.
	changed *signal

	// kind is the loop's own, and needs are all that must be installed, that one included.
	kind  *gatedKind
	needs []*gatedKind
	// own fills the loop's own Cache, and others and optional those of its triggers. A task
	// has no kind and no Cache of its own.
	own      *informer
	others   []*informer
	optional []gatedInformer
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

// required returns the informers without which the loop does not run.
func (l *runner) required() []*informer {
	if l.own == nil {
		return l.others
	}
	return append([]*informer{l.own}, l.others...)
}

func (l *runner) informers() []*informer { return withInstalled(l.required(), l.optional) }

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
	work := l.work
	if l.task != nil {
		work = l.runTask
	}
	if l.options.EveryReplica {
		work(ctx)
	} else {
		l.leadership.during(ctx, work)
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
	for _, t := range l.triggers() {
		running.Go(func() { t.run(ctx, l.log, enqueue) })
	}
	var failures failureCounts
	for range l.options.Workers {
		running.Go(func() {
			for key, closed := queue.Get(); !closed && ctx.Err() == nil && l.shutdown.admit(); key, closed = queue.Get() {
				if delay := l.attempt(ctx, key, &failures); delay > 0 {
					queue.AddAfter(key, delay)
				}
				queue.Done(key)
				l.shutdown.release()
			}
		})
	}
	<-ctx.Done()
	queue.ShutDown()
	running.Wait()
}

// triggers returns all that wakes the loop, its own kind first.
func (l *Loop) triggers() []Trigger {
	if l.store == nil {
		return l.options.Triggers
	}
	own := []Trigger{onOwnKind(l.store, l.options.Predicates)}
	if f := l.options.Finalizer; f.Name != "" && len(l.options.Predicates) > 0 {
		own = append(own, onOwnKind(l.store, []Predicate{f.awaitsCleanup}))
	}
	return append(own, l.options.Triggers...)
}

// attempt reconciles a key, and returns how long until it is due again.
func (l *runner) attempt(ctx context.Context, key Key, failures *failureCounts) (delay time.Duration) {
	defer func() {
		if value := recover(); value != nil {
			logPanic(l.log, "ObjectLogger", value)
			delay = defaultBackoffCap
		}
	}()
	log := l.options.ObjectLogger(l.log, key)
	// Konglet's own verdicts carry the UID and generation that they are for.
	if l.ofHost {
		ctx = l.store.withBasis(ctx, key)
	}
	emit := func(e Event) {
		l.events.recordFrom(cmp.Or(l.options.EventSource, defaultEventSource), l.reference(key), e)
	}
	end := l.stats.begin()
	result, err := l.call(logr.NewContext(ctx, log), key, emit)
	end(err)
	if ctx.Err() != nil {
		return 0
	}
	attempt := Attempt{Key: key, Result: result, Err: err, Gone: l.store.get(key) == nil}
	attempt.Failures = failures.count(key, err, l.repeatedErrors.cause(err))
	delay = l.delayOf(attempt)
	switch {
	case err == nil:
	case isOutdated(err):
		log.V(1).Info("The object changed during its reconcile", "retryIn", delay.String())
	case l.repeatedErrors == nil || IsPermanent(err):
		log.Error(err, "Reconcile failed", "retryIn", delay.String())
	case attempt.Failures == 1:
		log.Error(err, l.repeatedErrors.message)
	}
	return delay
}

func (l *runner) delayOf(attempt Attempt) (delay time.Duration) {
	defer func() {
		if value := recover(); value != nil {
			logPanic(l.log, "Delay", value)
			delay = defaultBackoffCap
		}
	}()
	return l.options.Delay(attempt)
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

package konglet

import (
	"context"
	"fmt"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/util/workqueue"
)

// hostSyncPoll is how often a host's informer is asked whether it has synced.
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

func logPanic(log logr.Logger, what string, value any) {
	log.Error(fmt.Errorf("%v", value), "Recovered from a panic", "in", what, "stack", string(debug.Stack()))
}

// A loop is a Loop as registered with one Controller.
type loop struct {
	*Loop
	controller *Controller
	log        logr.Logger
	// The first of gates, and of informers, is that of the loop's own kind.
	gates     []*crdGate
	informers []*informer

	installation *installation // Only the gate's goroutine touches it.
	// turn makes an installation wait for the last one's workers.
	turn    sync.Mutex
	queue   atomic.Pointer[workqueue.TypedDelayingInterface[Key]]
	overdue atomic.Bool
}

// run lasts for one installation, and works during each term as leader.
func (l *loop) run(ctx context.Context) {
	l.turn.Lock()
	defer l.turn.Unlock()
	synced := func() bool {
		return !slices.ContainsFunc(l.informers, func(in *informer) bool { return !in.health().usable() })
	}
	if !l.controller.changed.await(ctx, synced) {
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
		l.controller.leadership.during(ctx, l.work)
	}
}

// work reconciles every key, and then those that are triggered, until ctx ends.
func (l *loop) work(ctx context.Context) {
	queue := workqueue.NewTypedDelayingQueueWithConfig(workqueue.TypedDelayingQueueConfig[Key]{Logger: &l.log})
	l.queue.Store(&queue)
	defer l.queue.Store(nil)

	namespaced := l.informers[0].servedAs().namespaced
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
func (l *loop) attempt(ctx context.Context, key Key, failures *failureCounts) (delay time.Duration) {
	defer func() {
		if value := recover(); value != nil {
			logPanic(l.log, "Delay or ObjectLogger", value)
			delay = defaultBackoffCap
		}
	}()
	log := l.options.ObjectLogger(l.log, key)
	result, err := l.call(logr.NewContext(ctx, log), key, func(e Event) { l.controller.events.record(l.reference(key), e) })
	if ctx.Err() != nil {
		return 0
	}
	attempt := Attempt{Key: key, Result: result, Err: err, Failures: failures.count(key, err), Gone: l.store.get(key) == nil}
	delay = l.options.Delay(attempt)
	if err != nil {
		log.Error(err, "Reconcile failed", "retryIn", delay.String())
	}
	return delay
}

func (l *loop) reference(key Key) corev1.ObjectReference {
	version := schema.GroupVersion{Group: l.store.kind.Group, Version: l.informers[0].servedAs().version}
	about := corev1.ObjectReference{APIVersion: version.String(), Kind: l.store.kind.Name, Namespace: key.Namespace, Name: key.Name}
	if obj := l.store.get(key); obj != nil {
		about.UID = obj.GetUID()
	}
	return about
}

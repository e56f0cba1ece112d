package konglet

import (
	"context"
	"reflect"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// This file decides when a status is written. Each of Konglet's kinds has a Loop
// whose one job is to make the live status agree with the newest verdict.

const (
	statusWorkers = 4
	// statusPace is the least gap between two writes to an object of a paced kind. A
	// Gateway's attachedRoutes would otherwise be written once for each route of a burst.
	statusPace = 400 * time.Millisecond
	// outageBackoffCap is the longest wait between two tries while the API server is away.
	outageBackoffCap = 2 * time.Second
	// eventRenewal is how often the Event of a lasting fault is repeated. The API server drops one after an hour.
	eventRenewal = 20 * time.Minute
)

// A statusBoard hands verdicts from the pipeline to the kinds' loops. The newest
// wins and posting never waits, so status cannot hold up config.
type statusBoard struct {
	settings           *settings
	noStatus, noEvents bool

	mu      sync.Mutex
	entries map[ObjectRef]*statusEntry
	// subscribers has, for each kind whose loop is working, a way to queue a key.
	subscribers map[string]func(Change)
}

func newStatusBoard(settings *settings, noStatus, noEvents bool) *statusBoard {
	return &statusBoard{
		settings: settings, noStatus: noStatus, noEvents: noEvents,
		entries: map[ObjectRef]*statusEntry{}, subscribers: map[string]func(Change){},
	}
}

// A statusEntry is the newest verdict on an object, and what has been done about
// the earlier ones.
type statusEntry struct {
	verdict *verdict // The board's lock guards this.

	// Only the worker that has the object's key touches the rest.

	// These are as last reported in Events.
	faults, refusal, warnings, waiting string
	// renewed is when all of them last were.
	renewed time.Time
	// lastFinal is the last verdict handled that was not Pending.
	lastFinal *verdict
	// written is the verdict last written, at writtenAt. repairs counts how often it
	// has had to be written again because someone undid it.
	written   *verdict
	writtenAt time.Time
	repairs   int
}

// pause is the least time between the last write and one of v. It grows with each
// repair, or a status that another writer keeps undoing would be fought over at the
// API server's full speed.
func (e *statusEntry) pause(row *kindRow, v *verdict) (pause time.Duration) {
	if row.paced {
		pause = statusPace
	}
	if v == e.written && e.repairs > 0 {
		pause = max(pause, Backoff{}.after(e.repairs))
	}
	return pause
}

// withSuperseded returns a copy of a verdict that also says what this instance
// concluded before, if that was something else.
func (e *statusEntry) withSuperseded(v verdict) *verdict {
	if last := e.lastFinal; last != nil && (last.refusal != v.refusal || !reflect.DeepEqual(last.status, v.status)) {
		v.superseded = last.status
	}
	return &v
}

func (e *statusEntry) noteWrite(v *verdict) {
	if v == e.written {
		e.repairs++
	} else {
		e.written, e.repairs = v, 0
	}
	e.writtenAt = time.Now()
}

// post replaces the verdict on an object, or with nil withdraws it.
func (b *statusBoard) post(ref ObjectRef, v *verdict) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if v == nil {
		delete(b.entries, ref)
		return
	}
	if e := b.entries[ref]; e != nil && e.verdict.uid == v.uid {
		e.verdict = v
	} else {
		b.entries[ref] = &statusEntry{verdict: v}
	}
	b.queue(ref)
}

// queue wakes the loop of an object's kind, if it is working. The caller holds b.mu.
func (b *statusBoard) queue(ref ObjectRef) {
	if handle := b.subscribers[ref.Kind]; handle != nil {
		handle(Change{Type: Generic, New: &metav1.ObjectMeta{Namespace: ref.Namespace, Name: ref.Name}})
	}
}

// subscribe has handle called for each verdict on a kind, starting with those already
// posted, so that none is missed. A nil handle ends the subscription.
func (b *statusBoard) subscribe(kind string, handle func(Change)) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.subscribers[kind] = handle
	for ref := range b.entries {
		if ref.Kind == kind {
			b.queue(ref)
		}
	}
}

func (b *statusBoard) read(ref ObjectRef) (*statusEntry, *verdict) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if e := b.entries[ref]; e != nil {
		return e, e.verdict
	}
	return nil, nil
}

// loopFor declares the loop of one of our kinds. It is woken by a new verdict,
// and by any change to an object that has one, which repairs drift. It does not
// start before the stores of the kinds that it needs are filled.
func (b *statusBoard) loopFor(row *kindRow, own *store, needs []*store) *Loop {
	hasVerdict := func(c Change) bool {
		return c.either(func(obj Object) bool { e, _ := b.read(refOf(row.Name, obj)); return e != nil })
	}
	posted := Trigger{keys: func(obj Object) []Key { return []Key{keyOf(obj)} }}
	posted.listen = func(ctx context.Context, handle func(Change)) error {
		b.subscribe(row.Name, handle)
		defer b.subscribe(row.Name, nil)
		<-ctx.Done()
		return nil
	}
	options := &LoopOptions{Predicates: []Predicate{hasVerdict}, Triggers: []Trigger{posted}, Delay: statusDelay}
	for _, needed := range needs {
		options.Triggers = append(options.Triggers, Trigger{store: needed})
	}
	if row.writesStatus {
		options.Workers = statusWorkers
	}
	loop := NewLoop(row.Name, &Cache[Object]{own}, func(ctx context.Context, key Key) (Result, error) {
		return b.reconcile(ctx, row, own, key)
	}, options)
	loop.repeatedErrors = &repeatedErrors{
		message: "Cannot write a status; still trying",
		causeOf: func(err error) string { return string(apierrors.ReasonForError(err)) },
	}
	return loop
}

// statusDelay says when to try a write again. An outage must be made up for soon
// after it ends. A refusal tends to last, and to hold for thousands of objects at once.
func statusDelay(a Attempt) time.Duration {
	if apierrors.IsForbidden(a.Err) || apierrors.IsInvalid(a.Err) || apierrors.IsBadRequest(a.Err) {
		return Backoff{}.Delay(a)
	}
	return Backoff{Cap: outageBackoffCap}.Delay(a)
}

// emit gives the Events of a verdict that are new or due again, and says when they next are.
func (e *statusEntry) emit(ctx context.Context, v *verdict) (next Result) {
	due := time.Since(e.renewed) >= eventRenewal
	if due {
		e.renewed = time.Now()
	}
	warn := func(reason, message string, last *string) {
		if message != "" && (message != *last || due) {
			Emit(ctx, Event{Warning: true, Reason: reason, Message: message})
		}
		if message != "" {
			next.RequeueAfter = eventRenewal - time.Since(e.renewed)
		}
		*last = message
	}
	warn(eventTranslationFailed, strings.Join(v.faults, "; "), &e.faults)
	warn(eventApplyFailed, v.refusal, &e.refusal)
	warn(eventWarning, strings.Join(v.warnings, "; "), &e.warnings)
	warn(eventHeld, v.waitingMessage(), &e.waiting)
	return next
}

// reconcile emits the Events of an object's verdict, and writes its status.
func (b *statusBoard) reconcile(ctx context.Context, row *kindRow, s *store, key Key) (next Result, _ error) {
	e, v := b.read(s.ref(key))
	if e == nil || s.get(key) == nil {
		return Result{}, nil
	}
	if !b.noEvents {
		next = e.emit(ctx, v)
	}
	if v.status == nil || b.noStatus {
		return next, nil
	}
	if wait := e.pause(row, v) - time.Since(e.writtenAt); wait > 0 {
		return Result{RequeueAfter: wait}, nil
	}
	current := e.withSuperseded(*v)
	current.undone = v == e.written
	merge := func(obj Object) { current.mergeInto(obj, row, b.settings, metav1.Now()) }
	wrote, err := s.updateStatus(ctx, key, merge, row.downgradeStatus)
	if err != nil && !IsPermanent(err) {
		return Result{}, err
	}
	if v.accepted || v.refusal != "" || len(v.faults) > 0 {
		e.lastFinal = v
	}
	if wrote {
		e.noteWrite(v)
	}
	return next, err
}

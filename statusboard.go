package konglet

import (
	"context"
	"reflect"
	"strings"
	"sync"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

const (
	statusWorkers = 4
	// statusPace is the least gap between two writes to a Gateway, whose
	// attachedRoutes would otherwise be written once for each route of a burst.
	statusPace       = 400 * time.Millisecond
	statusBackoffCap = 2 * time.Second

	// KIC's reasons for Events.
	eventTranslationFailed = "KongConfigurationTranslationFailed"
	eventApplyFailed       = "KongConfigurationApplyFailed"
	eventSucceeded         = "KongConfigurationSucceeded"
)

// A verdict is all that there is to say about one generation of an object.
type verdict struct {
	uid        types.UID
	generation int64
	status     wantedStatus
	faults     []string
	outcome
}

// verdictOn gathers the results about an object. It returns nil if there is
// nothing to say.
func (r *resolver) verdictOn(ref ObjectRef, outcome outcome) *verdict {
	c := r.cells[cellID{objects, ref}]
	if c == nil || c.object == nil {
		return nil
	}
	v := verdict{uid: c.object.GetUID(), generation: c.object.GetGeneration(), outcome: outcome}
	for _, res := range r.resultsOf(ref) {
		if res.status != nil {
			v.status = res.status
		}
		v.faults = append(v.faults, res.faults...)
	}
	v.faults = distinct(v.faults)
	if v.status == nil && len(v.faults) == 0 && outcome.refusal == "" {
		return nil
	}
	return &v
}

// mergeInto does nothing to another generation, for which a new verdict is on its way.
func (v *verdict) mergeInto(obj Object, config *Config, now metav1.Time) {
	if v.status != nil && obj.GetUID() == v.uid && obj.GetGeneration() == v.generation {
		v.status.mergeInto(obj, merge{Config: config, outcome: v.outcome, generation: v.generation, now: now})
	}
}

// A statusBoard hands verdicts from the pipeline to the kinds' loops. The newest
// wins and posting never waits, so status cannot hold up config.
type statusBoard struct {
	config *Config

	mu      sync.Mutex
	notices map[ObjectRef]*notice
	// listeners has, for each kind whose loop is working, a way to queue a key.
	listeners map[string]func(Change)
}

type notice struct {
	verdict *verdict // Guarded by the board.
	// Only the worker that has the object's key touches these.
	faults, refusal string // As last reported in Events.
	written         time.Time
	// concluded is the last verdict that was dealt with and was not a wait.
	concluded *verdict
	// wrote is the verdict last written, and repairs how often it was written again.
	wrote   *verdict
	repairs int
	// failures counts the writes in a row that have failed for this cause.
	failures int
	cause    metav1.StatusReason
}

// gap is the least time between the last write and one of v. A status that
// someone keeps undoing would otherwise be fought over at the server's full speed.
func (n *notice) gap(row kindRow, v *verdict) (gap time.Duration) {
	if row.paced {
		gap = statusPace
	}
	if v == n.wrote && n.repairs > 0 {
		gap = max(gap, Backoff{}.after(n.repairs))
	}
	return gap
}

// inLightOfLast marks a verdict that differs from the last conclusion.
func (n *notice) inLightOfLast(v verdict) *verdict {
	if last := n.concluded; last != nil && (last.refusal != v.refusal || !reflect.DeepEqual(last.status, v.status)) {
		v.superseded = last.status
	}
	return &v
}

func (n *notice) noteWrite(v *verdict) {
	if n.repairs++; v != n.wrote {
		n.wrote, n.repairs = v, 0
	}
	n.written = time.Now()
}

// noteFailure logs each cause once, and returns the wait before the next try.
// An outage must be made up for soon, while a refusal tends to last and to hold
// for thousands of objects at once.
func (n *notice) noteFailure(log logr.Logger, err error) time.Duration {
	if cause := apierrors.ReasonForError(err); n.failures == 0 || cause != n.cause {
		n.failures, n.cause = 0, cause
		log.Error(err, "Cannot write a status; still trying")
	}
	n.failures++
	if apierrors.IsForbidden(err) || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) {
		return Backoff{}.after(n.failures)
	}
	return Backoff{Cap: statusBackoffCap}.after(n.failures)
}

// post replaces the verdict on an object, or with nil withdraws it.
func (b *statusBoard) post(ref ObjectRef, v *verdict) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if v == nil {
		delete(b.notices, ref)
		return
	}
	if n := b.notices[ref]; n != nil && n.verdict.uid == v.uid {
		n.verdict = v
	} else {
		b.notices[ref] = &notice{verdict: v}
	}
	if tell := b.listeners[ref.Kind]; tell != nil {
		tell(Change{Type: Generic, New: &metav1.ObjectMeta{Namespace: ref.Namespace, Name: ref.Name}})
	}
}

func (b *statusBoard) read(ref ObjectRef) (*notice, *verdict) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if n := b.notices[ref]; n != nil {
		return n, n.verdict
	}
	return nil, nil
}

// loopFor declares the loop of one of our kinds. It is woken by a new verdict,
// and by any change to an object that has one, which repairs drift.
func (b *statusBoard) loopFor(row kindRow, s *store) *Loop {
	hasVerdict := func(c Change) bool {
		return c.either(func(obj Object) bool { n, _ := b.read(refOf(row.Name, obj)); return n != nil })
	}
	posted := Trigger{keys: func(obj Object) []Key { return []Key{keyOf(obj)} }}
	posted.listen = func(ctx context.Context, handle func(Change)) error {
		b.listen(row.Name, handle)
		defer b.listen(row.Name, nil)
		<-ctx.Done()
		return nil
	}
	options := &LoopOptions{Predicates: []Predicate{hasVerdict}, Triggers: []Trigger{posted}}
	if row.writesStatus {
		options.Workers = statusWorkers
	}
	return NewLoop(row.Name, &Cache[Object]{s}, func(ctx context.Context, key Key) (Result, error) {
		return b.reconcile(ctx, row, s, key)
	}, options)
}

// listen starts with the verdicts already posted, so that none is missed.
func (b *statusBoard) listen(kind string, tell func(Change)) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.listeners[kind] = tell
	for ref := range b.notices {
		if ref.Kind == kind && tell != nil {
			tell(Change{Type: Generic, New: &metav1.ObjectMeta{Namespace: ref.Namespace, Name: ref.Name}})
		}
	}
}

func (b *statusBoard) reconcile(ctx context.Context, row kindRow, s *store, key Key) (Result, error) {
	n, v := b.read(s.ref(key))
	if n == nil || s.get(key) == nil {
		return Result{}, nil
	}
	warn := func(reason, message string, last *string) {
		if message != *last && message != "" && !b.config.NoEvents {
			Emit(ctx, Event{Warning: true, Reason: reason, Message: message})
		}
		*last = message
	}
	warn(eventTranslationFailed, strings.Join(v.faults, "; "), &n.faults)
	warn(eventApplyFailed, v.refusal, &n.refusal)

	if v.status == nil || b.config.NoStatus {
		return Result{}, nil
	}
	if wait := n.gap(row, v) - time.Since(n.written); wait > 0 {
		return Result{RequeueAfter: wait}, nil
	}
	var recode func(jsonFields)
	if row.Name == kindGatewayClass {
		recode = featuresAsStrings
	}
	current := n.inLightOfLast(*v)
	wrote, err := s.updateStatus(ctx, key, func(obj Object) { current.mergeInto(obj, b.config, metav1.Now()) }, recode)
	if err != nil && !IsPermanent(err) && ctx.Err() == nil {
		return Result{RequeueAfter: n.noteFailure(logr.FromContextOrDiscard(ctx), err)}, nil
	}
	if v.accepted || v.refusal != "" || len(v.faults) > 0 {
		n.concluded = v
	}
	if n.failures = 0; wrote {
		n.noteWrite(v)
	}
	return Result{}, err
}

package konglet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"golang.org/x/time/rate"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/lru"
)

const (
	defaultEventSource = "konglet"

	// The API's limits, in bytes.
	maxEventReason  = 128
	maxEventMessage = 1024

	// An object may cause eventBurst writes at once, then one every eventRefill.
	// Repeats leave the last eventReserve of them to Events that say something new.
	eventBurst   = 25
	eventReserve = 10
	eventRefill  = time.Minute

	// eventMemory bounds the objects and series remembered, and the writes waiting.
	eventMemory = 4096

	// An Event that meets an outage is tried again for eventPatience.
	eventRetry    = 2 * time.Second
	eventPatience = 10 * time.Minute
)

// An Event is a note on an object, as kubectl describe shows it.
type Event struct {
	// Warning is set if someone should act.
	Warning bool
	// Reason is one UpperCamelCase word. Message is cut to 1,024 bytes.
	Reason, Message string
}

// A recorder writes Events. client-go's tools/record would add 18 modules.
type recorder struct {
	api      *api
	log      logr.Logger
	waiting  chan *eventSeries
	refusals map[metav1.StatusReason]bool // Already logged. Only run uses it.

	mu      sync.Mutex
	budgets *lru.Cache // corev1.ObjectReference to *rate.Limiter
	series  *lru.Cache // eventKey to *eventSeries
	// unwritten counts the writes that wait or are under way. written is raised when it falls.
	unwritten int
	written   signal
}

type eventKey struct {
	source string
	about  corev1.ObjectReference
	Event
}

// An eventSeries is an Event and its repeats: one object on the server.
type eventSeries struct {
	eventKey
	name string

	// recorder.mu guards these.
	count       int32
	first, last time.Time
	queued      bool

	created bool // Only run uses it.
}

func newRecorder(a *api, log logr.Logger) *recorder {
	return &recorder{
		api:      a,
		log:      log,
		waiting:  make(chan *eventSeries, eventMemory),
		refusals: map[metav1.StatusReason]bool{},
		budgets:  lru.New(eventMemory),
		series:   lru.New(eventMemory),
	}
}

// record is recordFrom for an Event of Konglet's own.
func (r *recorder) record(about corev1.ObjectReference, e Event) {
	r.recordFrom(defaultEventSource, about, e)
}

// recordFrom never blocks. Past the object's budget a new Event is dropped, and a
// repeat is only counted, so that a later write carries it.
func (r *recorder) recordFrom(source string, about corev1.ObjectReference, e Event) {
	about.ResourceVersion = "" // It would make every repeat look new.
	e.Reason, e.Message = cutText(e.Reason, maxEventReason), cutText(e.Message, maxEventMessage)
	key, now := eventKey{source, about, e}, time.Now()

	r.mu.Lock()
	defer r.mu.Unlock()
	budget := r.budget(about)
	if known, ok := r.series.Get(key); ok {
		s := known.(*eventSeries)
		s.count++
		s.last = now
		if !s.queued && budget.Tokens() >= eventReserve+1 && budget.Allow() {
			r.enqueue(s)
		}
	} else if budget.Allow() {
		name := fmt.Sprintf("%.200s.%016x", about.Name, rand.Uint64())
		s := &eventSeries{eventKey: key, name: name, count: 1, first: now, last: now}
		r.series.Add(key, s)
		r.enqueue(s)
	}
}

func (r *recorder) budget(about corev1.ObjectReference) *rate.Limiter {
	if budget, ok := r.budgets.Get(about); ok {
		return budget.(*rate.Limiter)
	}
	budget := rate.NewLimiter(rate.Every(eventRefill), eventBurst)
	r.budgets.Add(about, budget)
	return budget
}

// enqueue drops the write if too many are waiting. The caller holds r.mu.
func (r *recorder) enqueue(s *eventSeries) {
	if s.queued {
		return
	}
	select {
	case r.waiting <- s:
		s.queued = true
		r.unwritten++
	default:
	}
}

// run writes Events, one at a time, until ctx ends.
func (r *recorder) run(ctx context.Context) {
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case s := <-r.waiting:
			if err := r.write(ctx, s); err != nil && ctx.Err() == nil {
				r.failed(ctx, s, err)
			}
			r.mu.Lock()
			r.unwritten--
			r.mu.Unlock()
			r.written.raise()
		}
	}
}

// flush reports whether all Events were written, or given up, before ctx ended.
func (r *recorder) flush(ctx context.Context) bool {
	return r.written.await(ctx, func() bool {
		r.mu.Lock()
		defer r.mu.Unlock()
		return r.unwritten == 0
	})
}

func (r *recorder) write(ctx context.Context, s *eventSeries) error {
	r.mu.Lock()
	s.queued = false
	event := s.object()
	r.mu.Unlock()

	events := corev1.SchemeGroupVersion.WithResource("events")
	if s.created {
		repeat := struct {
			Count int32       `json:"count"`
			Last  metav1.Time `json:"lastTimestamp"`
		}{event.Count, event.LastTimestamp}
		err := r.api.call(ctx, http.MethodPatch, resourcePath(events, keyOf(event)), repeat, nil)
		if !apierrors.IsNotFound(err) { // Events expire.
			return err
		}
	}
	err := r.api.call(ctx, http.MethodPost, resourcePath(events, Key{Namespace: event.Namespace}), event, nil)
	if apierrors.IsAlreadyExists(err) { // The reply to an earlier try was lost.
		err = nil
	}
	s.created = err == nil
	return err
}

func (r *recorder) failed(ctx context.Context, s *eventSeries, err error) {
	switch reason := apierrors.ReasonForError(err); {
	case apierrors.IsNotFound(err), apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause):
		// The namespace is going, and the object with it.
	case isRefusal(err):
		if !r.refusals[reason] {
			r.refusals[reason] = true
			r.log.Error(err, "The API server refuses Events; writing them needs create and patch on events")
		}
	default:
		r.log.V(1).Info("Cannot write an Event yet", "reason", s.Reason, "err", err)
		r.mu.Lock()
		if time.Since(s.last) < eventPatience {
			r.enqueue(s)
		}
		r.mu.Unlock()
		sleep(ctx, eventRetry)
	}
}

func (s *eventSeries) object() *corev1.Event {
	severity := corev1.EventTypeNormal
	if s.Warning {
		severity = corev1.EventTypeWarning
	}
	return &corev1.Event{
		TypeMeta:            metav1.TypeMeta{APIVersion: "v1", Kind: "Event"},
		ObjectMeta:          metav1.ObjectMeta{Namespace: cmp.Or(s.about.Namespace, metav1.NamespaceDefault), Name: s.name},
		InvolvedObject:      s.about,
		Type:                severity,
		Reason:              s.Reason,
		Message:             s.Message,
		Source:              corev1.EventSource{Component: s.source},
		ReportingController: s.source,
		Count:               s.count,
		FirstTimestamp:      metav1.NewTime(s.first),
		LastTimestamp:       metav1.NewTime(s.last),
	}
}

// isRefusal reports whether the server would answer the same request the same
// way again, as opposed to being away, overloaded or between two tokens.
func isRefusal(err error) bool {
	var status *apierrors.StatusError
	return errors.As(err, &status) && status.ErrStatus.Code < http.StatusInternalServerError &&
		!apierrors.IsTooManyRequests(err) && !apierrors.IsUnauthorized(err)
}

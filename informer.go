package konglet

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
)

const (
	// client-go backs off to 30 s, and so needs up to a minute to notice that an
	// outage is over. These waits get up to half as much again in jitter.
	retryPause     = 600 * time.Millisecond
	forbiddenPause = 2 * time.Second
)

// An informer keeps stores current, with a Reflector for each namespace. The
// gate's goroutine starts and stops it.
type informer struct {
	gate       *crdGate
	namespaces []string // Empty means all.
	stores     []*store
	api        *api
	log        logr.Logger
	changed    *signal

	cancel  context.CancelFunc
	running sync.WaitGroup

	mu     sync.Mutex // Guards served, feeds, and the health of each feed.
	served served
	feeds  []*feed
}

// serve starts the informer, or moves it to another version. The stores are
// kept across a move, so the new list finds nothing missing in between.
func (in *informer) serve(ctx context.Context, as served) {
	if in.cancel != nil && in.servedAs() == as {
		return
	}
	in.halt()
	in.mu.Lock()
	defer in.mu.Unlock()
	in.served = as
	if in.feeds == nil {
		namespaces := in.namespaces
		if len(namespaces) == 0 || !as.namespaced {
			namespaces = []string{metav1.NamespaceAll}
		}
		for _, namespace := range namespaces {
			in.feeds = append(in.feeds, &feed{informer: in, namespace: namespace})
		}
	}
	ctx, in.cancel = context.WithCancel(ctx)
	for _, f := range in.feeds {
		from := collection{in.api, in.gate.kind.groupResource().WithVersion(as.version), f.namespace, in.stores}
		in.running.Go(func() { f.run(ctx, from) })
	}
}

// halt ends the watches and keeps what is cached.
func (in *informer) halt() {
	if in.cancel != nil {
		in.cancel()
		in.running.Wait()
		in.cancel = nil
	}
}

// clear ends the watches and empties the stores.
func (in *informer) clear() {
	in.halt()
	in.mu.Lock()
	in.feeds = nil
	in.mu.Unlock()
	for _, s := range in.stores {
		s.removeUnless(metav1.NamespaceAll, func(Key) bool { return false })
	}
}

func (in *informer) servedAs() served {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.served
}

// health sums up an informer's namespaces.
type health struct {
	// synced counts those that have been listed. Of the others, refused counts
	// those that are forbidden and pending the rest.
	synced, refused, pending int
	// err is what went wrong last, if it is not yet mended.
	err error
}

// usable means that all that may be read has been, and that this is something.
func (h health) usable() bool { return h.synced > 0 && h.pending == 0 }

func (in *informer) health() health {
	in.mu.Lock()
	defer in.mu.Unlock()
	var h health
	if in.feeds == nil {
		h.pending++
	}
	for _, f := range in.feeds {
		switch {
		case f.synced:
			h.synced++
		case apierrors.IsForbidden(f.err):
			h.refused++
		default:
			h.pending++
		}
		if h.err == nil {
			h.err = f.err
		}
	}
	return h
}

// refusalPredatesGrant reports whether some list has not been tried again since
// another was let through. Permissions come together and retries do not, so that
// one is most likely no longer forbidden either.
func refusalPredatesGrant(informers []*informer) bool {
	var refusals []time.Time
	var lastGrant time.Time
	for _, in := range informers {
		in.mu.Lock()
		for _, f := range in.feeds {
			if f.grantedAt.After(lastGrant) {
				lastGrant = f.grantedAt
			}
			if !f.synced && apierrors.IsForbidden(f.err) {
				refusals = append(refusals, f.refusedAt)
			}
		}
		in.mu.Unlock()
	}
	return slices.ContainsFunc(refusals, lastGrant.After)
}

// A feed is one Reflector's way into the stores.
type feed struct {
	informer  *informer
	namespace string
	synced    bool
	err       error
	// refusedAt is when its first list was last forbidden, and grantedAt when that
	// list came after all.
	refusedAt, grantedAt time.Time
}

func (f *feed) run(ctx context.Context, from collection) {
	// What the Reflector has to say is detail: the gate reports changes of state.
	log := f.informer.log.V(1)
	ctx = logr.NewContext(ctx, log)
	reflector := cache.NewReflectorWithOptions(&cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, _ metav1.ListOptions) (runtime.Object, error) {
			list, err := from.listAll(ctx)
			if err != nil {
				f.note(ctx, "list", err)
			}
			return list, err
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			w, err := from.watch(ctx, options)
			if options.SendInitialEvents == nil {
				f.note(ctx, "watch", err)
			} else if err != nil {
				// Have the Reflector fall back to a list. If it knew the error, it
				// might wait and retry, deaf to ctx.
				err = errors.New(err.Error())
			}
			return w, err
		},
	}, nil, f, cache.ReflectorOptions{
		Name:    from.resource.String(),
		Logger:  &log,
		Backoff: &wait.Backoff{Duration: retryPause, Jitter: 0.5},
	})
	for {
		pause := retryPause
		if apierrors.IsForbidden(reflector.ListAndWatchWithContext(ctx)) {
			pause = forbiddenPause
		}
		if !sleep(ctx, wait.Jitter(pause, 0.5)) {
			return
		}
	}
}

// note records how a request went. The Reflector's own error handler is no use
// for this: it never hears of a watch that is being retried.
func (f *feed) note(ctx context.Context, verb string, err error) {
	if ctx.Err() != nil {
		return
	}
	switch {
	case apierrors.IsForbidden(err):
		err = forbidden(verb, f.informer.gate.kind, f.namespace, err)
	case apierrors.IsNotFound(err):
		f.informer.gate.poll.ring() // The CRD or this version may be gone.
	}
	f.informer.mu.Lock()
	defer f.informer.mu.Unlock()
	if !f.synced && apierrors.IsForbidden(err) {
		f.refusedAt = time.Now()
	}
	if f.err != nil || err != nil {
		f.err = err
		f.informer.changed.raise()
	}
}

// A forbiddenError names the permission that a refused request needs.
type forbiddenError struct {
	permission string
	cause      error
}

func forbidden(verb string, kind Kind, namespace string, cause error) error {
	where := "cluster-wide"
	if namespace != metav1.NamespaceAll {
		where = "in namespace " + namespace
	}
	return forbiddenError{fmt.Sprintf("%s %s %s", verb, kind.groupResource(), where), cause}
}

func (e forbiddenError) Error() string { return "missing permission to " + e.permission }
func (e forbiddenError) Unwrap() error { return e.cause }

// Add implements cache.ReflectorStore, as do the methods that follow.
func (f *feed) Add(obj any) error {
	each := obj.(*item).each
	for i, s := range f.informer.stores {
		if broken, ok := each[i].(*undecodable); ok && slices.Index(each, each[i]) == i {
			f.informer.log.Error(broken.err, "Skipping an object")
		}
		s.put(each[i])
	}
	return nil
}

func (f *feed) Update(obj any) error { return f.Add(obj) }

func (f *feed) Delete(obj any) error {
	for _, s := range f.informer.stores {
		s.remove(keyOf(obj.(*item)))
	}
	return nil
}

func (f *feed) Replace(objects []any, _ string) error {
	listed := make(map[Key]bool, len(objects))
	for _, obj := range objects {
		listed[keyOf(obj.(*item))] = true
		_ = f.Add(obj)
	}
	for _, s := range f.informer.stores {
		s.removeUnless(f.namespace, func(key Key) bool { return listed[key] })
	}
	f.informer.mu.Lock()
	defer f.informer.mu.Unlock()
	if !f.synced && !f.refusedAt.IsZero() {
		f.grantedAt = time.Now()
	}
	f.synced, f.err = true, nil
	f.informer.changed.raise()
	return nil
}

func (f *feed) Resync() error { return nil }

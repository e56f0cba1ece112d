package konglet

import (
	"cmp"
	"context"
	"errors"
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

// An informer keeps the stores of one kind current, with a client-go Reflector for
// each namespace. It is dynamic: the resource and its version are chosen at run
// time. Only the gate's goroutine starts and stops it.
type informer struct {
	kind       Kind
	namespaces []string // Empty means all.
	stores     []*store
	api        *api
	log        logr.Logger
	// changed is raised when the informer's health moves.
	changed *signal
	// onNotFound is called on a 404, which suggests that the CRD or this version is gone.
	onNotFound func()

	cancel  context.CancelFunc
	running sync.WaitGroup

	mu         sync.Mutex // Guards what follows, and the state of each reflectorStore.
	served     servedVersion
	reflectors []*reflectorStore
}

// start starts the informer, or moves it to another version. The stores are kept
// across a move, so that no object seems to vanish before the new list arrives.
func (in *informer) start(ctx context.Context, as servedVersion) {
	if in.cancel != nil && in.servedAs() == as {
		return
	}
	in.stop()
	in.mu.Lock()
	defer in.mu.Unlock()
	in.served = as
	if in.reflectors == nil {
		namespaces := in.namespaces
		if len(namespaces) == 0 || !as.namespaced {
			namespaces = []string{metav1.NamespaceAll}
		}
		for _, namespace := range namespaces {
			in.reflectors = append(in.reflectors, &reflectorStore{informer: in, namespace: namespace})
		}
	}
	ctx, in.cancel = context.WithCancel(ctx)
	for _, f := range in.reflectors {
		from := collection{in.api, in.kind.groupResource().WithVersion(as.version), f.namespace, in.stores}
		in.running.Go(func() { f.run(ctx, from) })
	}
}

// stop ends the watches and keeps what is cached.
func (in *informer) stop() {
	if in.cancel != nil {
		in.cancel()
		in.running.Wait()
		in.cancel = nil
	}
}

// clear ends the watches and empties the stores.
func (in *informer) clear() {
	in.stop()
	in.mu.Lock()
	in.reflectors = nil
	in.mu.Unlock()
	for _, s := range in.stores {
		s.removeUnless(metav1.NamespaceAll, func(Key) bool { return false })
	}
}

func (in *informer) servedAs() servedVersion {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.served
}

// health sums up an informer's namespaces.
type health struct {
	// Each namespace counts in one of these: it has been listed, its first list was
	// refused with a 403, or its first list is still awaited.
	synced, forbidden, pending int
	// err is what went wrong last, if it is not yet mended.
	err error
}

// usable reports whether at least one namespace has been listed, and none is still
// awaited.
func (h health) usable() bool { return h.synced > 0 && h.pending == 0 }

func (in *informer) health() health {
	in.mu.Lock()
	defer in.mu.Unlock()
	var h health
	if in.reflectors == nil {
		h.pending++
	}
	for _, f := range in.reflectors {
		switch {
		case f.synced:
			h.synced++
		case apierrors.IsForbidden(f.err):
			h.forbidden++
		default:
			h.pending++
		}
		h.err = cmp.Or(h.err, f.err)
	}
	return h
}

// forbiddenMayBeStale reports whether some first list was last forbidden before
// another one, forbidden at first, was let through. A Role grants many permissions
// at once, while each informer retries on its own clock. So that refusal is
// probably out of date, and its kind must not be skipped before it has been tried
// again.
func forbiddenMayBeStale(informers []*informer) bool {
	var refusals []time.Time
	var lastGrant time.Time
	for _, in := range informers {
		in.mu.Lock()
		for _, f := range in.reflectors {
			if f.grantedAt.After(lastGrant) {
				lastGrant = f.grantedAt
			}
			if !f.synced && apierrors.IsForbidden(f.err) {
				refusals = append(refusals, f.forbiddenAt)
			}
		}
		in.mu.Unlock()
	}
	return slices.ContainsFunc(refusals, lastGrant.After)
}

// A reflectorStore is what the Reflector for one namespace writes to. It passes
// objects on to the informer's stores, and keeps that namespace's health.
type reflectorStore struct {
	informer  *informer
	namespace string
	synced    bool
	err       error
	// forbiddenAt is when its first list was last forbidden, and grantedAt when that
	// list came after all.
	forbiddenAt, grantedAt time.Time
}

func (f *reflectorStore) run(ctx context.Context, from collection) {
	// What the Reflector has to say is detail: the gate reports changes of state.
	log := f.informer.log.V(1)
	ctx = logr.NewContext(ctx, log)
	reflector := cache.NewReflectorWithOptions(&cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, _ metav1.ListOptions) (runtime.Object, error) {
			list, err := from.listAll(ctx)
			if err != nil {
				f.recordResult(ctx, "list", err)
			}
			return list, err
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			w, err := from.watch(ctx, options)
			if options.SendInitialEvents == nil {
				f.recordResult(ctx, "watch", err)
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

// recordResult records how a request went. The Reflector's own error handler is no use
// for this: it never hears of a watch that is being retried.
func (f *reflectorStore) recordResult(ctx context.Context, verb string, err error) {
	if ctx.Err() != nil {
		return
	}
	switch {
	case apierrors.IsForbidden(err):
		err = forbidden(verb, f.informer.kind, f.namespace, err)
	case apierrors.IsNotFound(err):
		f.informer.onNotFound()
	}
	f.informer.mu.Lock()
	defer f.informer.mu.Unlock()
	if !f.synced && apierrors.IsForbidden(err) {
		f.forbiddenAt = time.Now()
	}
	if f.err != nil || err != nil {
		f.err = err
		f.informer.changed.raise()
	}
}

// Add implements cache.ReflectorStore, as do the methods that follow.
func (f *reflectorStore) Add(obj any) error {
	each := obj.(*item).each
	for i, s := range f.informer.stores {
		if broken, ok := each[i].(*undecodable); ok && slices.Index(each, each[i]) == i {
			f.informer.log.Error(broken.err, "Skipping an object")
		}
		s.put(each[i])
	}
	return nil
}

func (f *reflectorStore) Update(obj any) error { return f.Add(obj) }

func (f *reflectorStore) Delete(obj any) error {
	for _, s := range f.informer.stores {
		s.remove(keyOf(obj.(*item)))
	}
	return nil
}

func (f *reflectorStore) Replace(objects []any, _ string) error {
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
	if !f.synced && !f.forbiddenAt.IsZero() {
		f.grantedAt = time.Now()
	}
	f.synced, f.err = true, nil
	f.informer.changed.raise()
	return nil
}

func (f *reflectorStore) Resync() error { return nil }

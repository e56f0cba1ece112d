package konglet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// An informer keeps the stores of one kind current, with a follower for
// each namespace. It is dynamic: the resource and its version are chosen at run
// time. Only the gate's goroutine starts and stops it.
type informer struct {
	kind       Kind
	namespaces []string // Empty means all.
	selector   selector
	stores     []*store
	api        *api
	log        logr.Logger
	// changed is raised when the informer's health moves.
	changed *signal
	// pollNow asks the gate to look at discovery: after a 404, which suggests that the CRD
	// or this version is gone, and after news, which puts the absence of others in doubt.
	pollNow func()

	cancel  context.CancelFunc
	running sync.WaitGroup

	mu        sync.Mutex // Guards what follows, and the state of each follower.
	served    servedVersion
	followers []*follower
	// notInstalled says that the stores are empty because the kind's CRD is absent.
	notInstalled bool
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
	in.served, in.notInstalled = as, false
	if in.followers == nil {
		namespaces := in.namespaces
		if len(namespaces) == 0 || !as.namespaced {
			namespaces = []string{metav1.NamespaceAll}
		}
		for _, namespace := range namespaces {
			in.followers = append(in.followers, &follower{informer: in, namespace: namespace})
		}
	}
	ctx, in.cancel = context.WithCancel(ctx)
	for _, f := range in.followers {
		from := in.collectionOf(f)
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
func (in *informer) clear(notInstalled bool) {
	in.stop()
	in.mu.Lock()
	followers := in.followers
	in.followers, in.notInstalled = nil, notInstalled
	in.mu.Unlock()
	for _, f := range followers {
		f.retire()
	}
	for _, s := range in.stores {
		s.removeUnless(metav1.NamespaceAll, func(Key) bool { return false })
	}
}

func (in *informer) servedAs() servedVersion {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.served
}

// writableAs is servedAs, with an error while the informer does not run.
func (in *informer) writableAs() (servedVersion, error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	switch {
	case in.followers != nil:
		return in.served, nil
	case in.notInstalled:
		return servedVersion{}, fmt.Errorf("%s is not installed", in.kind.groupResource())
	}
	return servedVersion{}, errNotStarted
}

var errNotStarted = errors.New("it has not started, or its loop waits for a CRD")

// unknown says why the stores may lack objects that exist in a namespace or, if that is
// empty, in any that is watched.
func (in *informer) unknown(namespace string) error {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.followers == nil && !in.notInstalled {
		return errNotStarted
	}
	watched := in.notInstalled
	for _, f := range in.followers {
		if namespace != metav1.NamespaceAll && !f.covers(namespace) {
			continue
		}
		watched = true
		if !f.synced && f.err != nil {
			// The cause is not wrapped, since a 404 here must not pass for a missing object.
			return errors.New("it has not synced: " + f.err.Error())
		} else if !f.synced {
			return errors.New("it has not synced")
		}
	}
	if !watched {
		return Permanent(fmt.Errorf("it does not watch the namespace %q", namespace))
	}
	return nil
}

// followerOf returns nil if the namespace is not being watched.
func (in *informer) followerOf(namespace string) (*follower, collection) {
	in.mu.Lock()
	defer in.mu.Unlock()
	for _, f := range in.followers {
		if f.covers(namespace) {
			return f, in.collectionOf(f)
		}
	}
	return nil, collection{}
}

// health sums up an informer's namespaces.
type health struct {
	// Each namespace counts in one of these: it has been listed, its first list was
	// refused with a 403, or its first list is still awaited.
	synced, forbidden, pending int
	// ungranted counts those that have been forbidden and never listed, whatever the
	// last answer was.
	ungranted int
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
	if in.followers == nil {
		h.pending++
	}
	for _, f := range in.followers {
		switch {
		case f.synced:
			h.synced++
		case apierrors.IsForbidden(f.err):
			h.forbidden++
		default:
			h.pending++
		}
		if f.wasForbidden && !f.synced {
			h.ungranted++
		}
		h.err = cmp.Or(h.err, f.err)
	}
	return h
}

// lag returns that of the namespace which is furthest behind.
func (in *informer) lag() (worst lag) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.followers == nil {
		return lag{extent: passing}
	}
	for _, f := range in.followers {
		if now := f.lag(); now.extent > worst.extent {
			worst = now
		}
	}
	return worst
}

// permitted returns the collections that are being read, apart from those that are
// forbidden, and how many of them the server fails to give.
func (in *informer) permitted() (collections []collection, failing int) {
	in.mu.Lock()
	defer in.mu.Unlock()
	for _, f := range in.followers {
		if !apierrors.IsForbidden(f.err) {
			collections = append(collections, in.collectionOf(f))
		}
		if !isAnswer(f.err) {
			failing++
		}
	}
	return collections, failing
}

// collectionOf needs in.mu to be held.
func (in *informer) collectionOf(f *follower) collection {
	return collection{in.api, in.kind.groupResource().WithVersion(in.served.version), f.namespace, in.selector, in.stores}
}

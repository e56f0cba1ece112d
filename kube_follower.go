package konglet

import (
	"context"
	"reflect"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
)

const (
	// client-go backs off to 30 s, and so needs up to a minute to notice that an
	// outage is over. These waits get up to half as much again in jitter.
	retryPause     = 600 * time.Millisecond
	forbiddenPause = 2 * time.Second
	// newsPause lets the rest of some news arrive before a refusal is checked again.
	newsPause = 100 * time.Millisecond
)

// A follower keeps one namespace of an informer current, by one pass after another.
// The informer's mutex guards its state, apart from ownWrites, and that of its passes.
type follower struct {
	informer  *informer
	namespace string
	ownWrites
	// pass is the newest, or nil.
	pass *pass
	// synced says that a list has been stored, and wasForbidden that one was refused.
	synced, wasForbidden bool
	// err is what went wrong last, in the pass that began at errAsked. A list clears it.
	err      error
	errAsked moment
	// hadGap says that it was level at some time since its last list, and so the next list
	// is news. lost is when its watch was lost in a way that others may share, or zero.
	hadGap bool
	lost   moment
}

func (f *follower) covers(namespace string) bool {
	return f.namespace == metav1.NamespaceAll || f.namespace == namespace
}

func (f *follower) run(ctx context.Context, from collection) {
	for from.api.link.awaitRecovery(ctx) {
		p := f.begin(from)
		p.run(ctx)
		f.pause(ctx, p)
	}
}

func (f *follower) begin(from collection) *pass {
	f.informer.mu.Lock()
	defer f.informer.mu.Unlock()
	// After a failure, one request is enough to see whether it lasts.
	f.pass = &pass{follower: f, from: from, began: from.api.link.now(), mayStream: f.err == nil}
	return f.pass
}

// pause waits after a pass until the next is due, or until there is reason to try sooner.
func (f *follower) pause(ctx context.Context, last *pass) {
	link := f.informer.api.link
	f.informer.mu.Lock()
	err := f.err
	f.informer.mu.Unlock()
	if link.isInDoubt(last.began) || !sleep(ctx, newsPause) {
		return
	}
	pause, needsTurn := retryPause, err != nil
	if apierrors.IsForbidden(err) {
		pause, needsTurn = forbiddenPause, false
	}
	outdated := func() bool { return err != nil && link.isOutdated(last.began) }
	for {
		waiting, cancel := context.WithTimeout(ctx, wait.Jitter(pause, 0.5))
		early := link.changed.await(waiting, outdated)
		cancel()
		if early || ctx.Err() != nil || !needsTurn || link.takeTurn() {
			return
		}
	}
}

// lag needs the informer's mutex to be held.
func (f *follower) lag() lag {
	link := f.informer.api.link
	switch {
	case f.pass != nil && f.pass.level && !link.isInDoubt(f.pass.began):
		return lag{}
	case f.err == nil || link.isOutdated(f.errAsked):
		return lag{extent: passing}
	case !f.synced && apierrors.IsForbidden(f.err):
		return lag{skipped, f.err}
	default:
		return lag{lasting, f.err}
	}
}

// noteFailure records what went wrong in a pass. The informer's mutex must be held.
func (f *follower) noteFailure(p *pass, verb string, err error) {
	switch {
	case apierrors.IsForbidden(err):
		err, f.wasForbidden = forbidden(verb, f.informer.kind, f.namespace, err), true
	case apierrors.IsNotFound(err):
		f.informer.pollNow()
	}
	f.err, f.errAsked = err, p.began
	f.informer.changed.raise()
}

// announce tells the other kinds what a list means for them. It comes before the list is
// stored, so that they count as behind by the time that any of its objects can be seen.
func (f *follower) announce() {
	f.informer.mu.Lock()
	defer f.informer.mu.Unlock()
	link := f.informer.api.link
	link.doubtBefore(f.lost)
	if !f.synced || f.hadGap {
		link.noteNews()
		f.informer.pollNow()
	}
	f.hadGap, f.lost, f.err = false, 0, nil
}

func (f *follower) put(obj *item) {
	for i, s := range f.informer.stores {
		// Most of a list that follows a gap is as it was, and should wake nobody.
		if old := s.get(keyOf(obj)); old != nil && old.GetResourceVersion() == obj.GetResourceVersion() && reflect.DeepEqual(old, obj.each[i]) {
			continue
		}
		if broken, ok := obj.each[i].(*undecodable); ok && slices.Index(obj.each, obj.each[i]) == i {
			f.informer.log.Error(broken.err, "Skipping an object")
		}
		s.put(obj.each[i])
	}
}

func (f *follower) remove(key Key) {
	for _, s := range f.informer.stores {
		s.remove(key)
	}
}

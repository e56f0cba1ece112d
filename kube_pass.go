package konglet

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
)

// A watch first replays what has changed since the list or the watch before it, and does
// not say where that ends. It counts as level once it has been quiet for replayQuiet, or
// has been open for replayLimit.
const (
	replayQuiet = 100 * time.Millisecond
	replayLimit = 2 * time.Second
)

// A pass is one list and the watches that follow it without a gap, run by a client-go
// Reflector of its own. Only a watch that the server closed in good order is renewed, and
// only if that is prompt. Anything else ends the pass. Resuming would be cheaper, but the
// server that takes a watch up may be far behind, while a list is as new as its request.
type pass struct {
	*follower
	from  collection
	began moment
	end   context.CancelFunc

	// mayStream allows one try at getting the list as the start of a watch.
	mayStream bool
	// stream is the open watch, or nil.
	stream *stream
	// level says that the list is stored, and that the open watch is past its replay.
	listed, level, wasLevel bool
	events                  int
	// over says that the pass has ended, or is about to.
	over bool
}

// A stream is one watch request. Its timer ends the replay.
type stream struct {
	timer *time.Timer
	ended bool
}

func (p *pass) run(ctx context.Context) {
	// What the Reflector has to say is detail: the gate reports changes of state.
	log := p.informer.log.V(1)
	ctx, p.end = context.WithCancel(logr.NewContext(ctx, log))
	var doubting sync.WaitGroup
	doubting.Go(func() {
		// During an outage, a watch that may be dead is still better than none.
		link := p.from.api.link
		if link.changed.await(ctx, func() bool { return link.isInDoubt(p.began) && link.outage() == nil }) {
			p.end()
		}
	})
	reflector := cache.NewReflectorWithOptions(
		&cache.ListWatch{ListWithContextFunc: p.list, WatchFuncWithContext: p.watch}, nil, p,
		cache.ReflectorOptions{Name: p.from.resource.String(), Logger: &log, Backoff: &wait.Backoff{Duration: retryPause}},
	)
	_ = reflector.ListAndWatchWithContext(ctx) // It hides most errors, so list and watch record them.
	p.update(func() {
		if ctx.Err() == nil && !p.wasLevel {
			p.noteFailure(p, "watch", errors.New("the watch ended as soon as it began"))
		}
		p.finish()
	})
	doubting.Wait()
}

// update changes the state of a pass, unless it is over.
func (p *pass) update(change func()) {
	p.informer.mu.Lock()
	defer p.informer.mu.Unlock()
	if !p.over {
		change()
	}
}

func (p *pass) finish() {
	p.closeStream()
	p.over, p.hadGap = true, p.hadGap || p.wasLevel
	p.end()
}

func (p *pass) closeStream() {
	if p.stream != nil && p.stream.timer != nil {
		p.stream.timer.Stop()
	}
	p.stream, p.level = nil, false
	p.informer.changed.raise()
}

// fail ends the pass. The first failure of a watch that was level is not recorded unless
// it is a refusal, since the next list will show whether anything is wrong.
func (p *pass) fail(ctx context.Context, verb string, err error) {
	link := p.from.api.link
	switch {
	case ctx.Err() != nil: // The pass was ended from outside.
	case !p.wasLevel || isAnswer(err):
		p.noteFailure(p, verb, err)
	case !isExpired(err) && !link.isInDoubt(p.began):
		p.lost = link.now()
	}
	p.finish()
}

func (p *pass) list(ctx context.Context, _ metav1.ListOptions) (runtime.Object, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	list, err := p.from.listAll(ctx)
	if err != nil {
		p.update(func() { p.fail(ctx, "list", err) })
	}
	return list, err
}

func (p *pass) watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	if options.SendInitialEvents != nil {
		return p.streamList(ctx, options)
	}
	limit := pageTimeout
	p.update(func() {
		if p.wasLevel {
			limit = p.from.api.link.patience()
		}
	})
	overdue := time.AfterFunc(limit, func() {
		p.update(func() { p.fail(ctx, "watch", errors.New("the watch did not open in time")) })
	})
	defer overdue.Stop()
	w, err := p.open(ctx, options)
	if err != nil {
		p.update(func() { p.fail(ctx, "watch", err) })
	}
	return w, err
}

// streamList asks for a watch that starts with the list. Many servers cannot do that, so a
// failure only has the Reflector fall back to a list. It is not told the cause, or it might
// wait and retry, deaf to ctx.
func (p *pass) streamList(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	if p.mayStream {
		p.mayStream = false
		if w, err := p.open(ctx, options); err == nil {
			return w, nil
		}
	}
	return nil, errors.New("the list cannot be streamed")
}

func (p *pass) open(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	s := new(stream)
	w, err := p.from.watch(ctx, options, func(cause error) {
		p.update(func() {
			s.ended = true
			if cause != nil && p.listed {
				p.fail(ctx, "watch", cause)
			} else if p.stream == s {
				p.closeStream()
			}
		})
	})
	p.update(func() {
		if err == nil && !s.ended {
			p.stream = s
			p.awaitReplay(time.Now())
		}
	})
	return w, err
}

// awaitReplay makes the pass level once its watch is past the replay that began at start.
func (p *pass) awaitReplay(start time.Time) {
	s, events := p.stream, p.events
	if s == nil || !p.listed {
		return
	}
	s.timer = time.AfterFunc(replayQuiet, func() {
		p.update(func() {
			switch {
			case p.stream != s:
			case p.events != events && time.Since(start) < replayLimit:
				p.awaitReplay(start)
			default:
				p.level, p.wasLevel = true, true
				p.informer.changed.raise()
			}
		})
	})
}

// Add implements cache.ReflectorStore, as do the methods that follow.
func (p *pass) Add(obj any) error {
	p.takeEvent(obj.(*item), false)
	p.update(func() { p.events++ })
	return nil
}

func (p *pass) Update(obj any) error { return p.Add(obj) }

func (p *pass) Delete(obj any) error {
	p.takeEvent(obj.(*item), true)
	p.update(func() { p.events++ })
	return nil
}

func (p *pass) Replace(objects []any, version string) error {
	p.announce()
	p.takeList(objects, version, p.began)
	p.informer.mu.Lock()
	defer p.informer.mu.Unlock()
	p.synced, p.listed = true, true
	p.awaitReplay(time.Now())
	p.informer.changed.raise()
	return nil
}

func (p *pass) Resync() error { return nil }

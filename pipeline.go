package konglet

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// ApplyStats says how one Snapshot fared.
type ApplyStats struct {
	// Resolving is the time spent on the changes in it.
	Resolving time.Duration
	// Latency runs from the first of those changes reaching the controller to the
	// end of Apply. It is zero if only the data plane asked for the Apply.
	Latency time.Duration
	// Invalid counts the objects that the controller finds fault with, and Refused
	// those in the data plane's Report.
	Invalid, Refused int
	// Held reports that the Snapshot was not offered to the data plane, because a
	// global plugin is broken.
	Held bool
	Err  error
}

// retryBackoff paces new tries at Apply.
func retryBackoff(err error, failures int) time.Duration {
	return Backoff{Base: 100 * time.Millisecond, Cap: time.Second}.Delay(Attempt{Err: err, Failures: failures})
}

// A pipeline carries changes through the resolver to the data plane, and
// verdicts from both to the status board. It has no timer: when idle it acts at
// once, and whatever arrives meanwhile is the next batch.
type pipeline struct {
	controller *Controller
	kinds      []*loop
	statuses   *statusBoard
	wake       bell
	// questions are run on the goroutine of run, once it has caught up.
	questions chan func()

	mu sync.Mutex // Guards the fields down to the next blank line.
	// inbox has the newest version of each changed object, or nil if it is gone.
	inbox        map[ObjectRef]Object
	inboxSince   time.Time
	proxy        ProxyState
	proxyChanged bool
	state        progress

	// The rest belongs to the goroutine of run.
	resolver     *resolver
	ledger       ledger
	capabilities *Capabilities
	synced       bool
	// due means that an Apply is wanted, and applying that one is in flight.
	due, applying bool
	failures      int
	retry         <-chan time.Time
	stats         ApplyStats
	changedSince  time.Time
}

// applied is the end of one Apply.
type applied struct {
	version int
	since   time.Time
	report  Report
	stats   ApplyStats
}

func newPipeline(c *Controller) *pipeline {
	p := &pipeline{
		controller: c,
		statuses:   &statusBoard{config: &c.config, notices: map[ObjectRef]*notice{}, listeners: map[string]func(Change){}},
		wake:       newBell(),
		questions:  make(chan func()),
		inbox:      map[ObjectRef]Object{},
		resolver:   newResolver(&c.config),
		ledger:     newLedger(),
	}
	p.resolver.onChange = p.ledger.note
	return p
}

func (p *pipeline) feedFrom(l *loop) {
	p.kinds = append(p.kinds, l)
	l.store.subscribe(func(change Change) {
		obj := change.New
		if obj == nil {
			obj = change.Old
		}
		p.mu.Lock()
		if len(p.inbox) == 0 {
			p.inboxSince = time.Now()
		}
		p.inbox[refOf(l.name, obj)] = change.New
		p.mu.Unlock()
		p.wake.ring()
	})
}

func (p *pipeline) setProxy(state ProxyState) {
	p.mu.Lock()
	p.proxy, p.proxyChanged = state, true
	p.mu.Unlock()
	p.wake.ring()
}

func (p *pipeline) run(ctx context.Context) {
	c := p.controller
	if c.config.DataPlane != nil {
		c.running.Go(func() { c.config.DataPlane.Watch(ctx, p.setProxy) })
	}
	done := make(chan applied, 1)
	for {
		kindsChanged := c.changed.next()
		p.step(ctx, done)
		select {
		case <-ctx.Done():
			return
		case <-kindsChanged:
		case <-p.wake:
		case answer := <-p.questions:
			p.step(ctx, done)
			answer()
		case <-p.retry:
			p.retry = nil
		case end := <-done:
			p.applying = false
			p.finish(ctx, end)
		}
	}
}

func (p *pipeline) step(ctx context.Context, done chan<- applied) {
	// Look at the kinds first: one that is synced has its objects in the inbox.
	settled := p.synced || !slices.ContainsFunc(p.awaited(), func(l *loop) bool { return !l.settled() }) &&
		!refusalPredatesGrant(p.controller.informers)
	proxy := p.takeProxy()
	if !settled {
		return // Unknown is never empty.
	}
	err := p.resolve(ctx)
	if err != nil && p.progress().unread == nil && ctx.Err() == nil {
		p.controller.log.Error(err, "Cannot read an object that is referred to; still trying")
	}
	p.update(func(s *progress) { s.unread = err })
	// A Secret that may come at the next try is not taken for missing. One that
	// is forbidden could keep every other change waiting for ever. Each poll of
	// the gates brings a new try.
	if err != nil && (!p.synced || !apierrors.IsForbidden(err)) {
		return
	}
	if !p.synced {
		p.synced, p.due = true, true
		p.update(func(s *progress) {
			s.synced, s.ready = true, s.ready || p.controller.config.DataPlane == nil
		})
	}
	if p.ledger.closeBatch() {
		p.due, p.retry = true, nil
	}
	if p.controller.config.DataPlane == nil {
		clear(p.resolver.reordered) // No Snapshot will ever take them off the list.
	}
	if p.due && !p.applying && p.capabilities != nil && p.retry == nil {
		p.apply(ctx, done)
	}
	// Statuses wait for the data plane's answer, so that each is written once,
	// but not if no answer is coming.
	answerComing := p.capabilities != nil && proxy.Err == nil && p.failures == 0
	p.ledger.publish(answerComing, p.controller.config.DataPlane != nil, p.resolver, p.statuses)
}

func (p *pipeline) takeProxy() ProxyState {
	p.mu.Lock()
	proxy, changed := p.proxy, p.proxyChanged
	p.proxyChanged = false
	p.mu.Unlock()
	if !changed {
		return proxy
	}
	p.due, p.retry = true, nil
	p.capabilities = proxy.Capabilities
	setFact(p.resolver, factCapabilities, p.capabilities)
	p.update(func(s *progress) { s.proxy, s.ready = proxy, s.ready || proxy.Stored })
	return proxy
}

// resolve brings the resolver up to date with the inbox.
func (p *pipeline) resolve(ctx context.Context) error {
	start := time.Now()
	p.noteKinds() // First, so that the inbox has the objects of a list that is complete.
	p.mu.Lock()
	inbox, since := p.inbox, p.inboxSince
	p.inbox = map[ObjectRef]Object{}
	p.mu.Unlock()
	for ref, obj := range inbox {
		p.resolver.set(ref, obj)
	}
	err := p.resolver.fetchContents(ctx, func(ctx context.Context, ref ObjectRef) (*contents, error) {
		return p.controller.api.fetchContents(ctx, p.resolver.kinds[ref.Kind].Kind, ref.key())
	})
	if p.ledger.configChanged {
		p.stats.Resolving += time.Since(start)
		if p.changedSince.IsZero() && len(inbox) > 0 {
			p.changedSince = since
		}
	}
	return err
}

// noteKinds tells the rules what they need to know of the kinds' states.
func (p *pipeline) noteKinds() {
	var missing []string
	for _, l := range p.kinds {
		isAbsent := l.gates[0].current().presence == absent
		if isAbsent {
			missing = append(missing, l.name)
		}
		if l.name == kindKongPlugin {
			setFact(p.resolver, factPluginsUnlisted, !isAbsent && l.informers[0].health().refused > 0)
		}
	}
	setFact(p.resolver, factAbsentKinds, missing)
}

func (p *pipeline) apply(ctx context.Context, done chan<- applied) {
	end := applied{version: p.ledger.version, since: p.changedSince, stats: p.stats}
	p.due, p.stats, p.changedSince = false, ApplyStats{}, time.Time{}
	if err := p.resolver.held(); err != nil {
		end.stats.Held, end.stats.Err = true, err
		p.finish(ctx, end)
		return
	}
	p.applying = true
	snapshot := p.resolver.snapshot()
	p.controller.running.Go(func() {
		defer func() {
			if value := recover(); value != nil {
				logPanic(p.controller.log, "Apply", value)
				end.stats.Err = fmt.Errorf("panic: %v", value)
			}
			done <- end
		}()
		end.report, end.stats.Err = p.controller.config.DataPlane.Apply(ctx, snapshot)
	})
}

func (p *pipeline) finish(ctx context.Context, end applied) {
	if ctx.Err() != nil {
		return
	}
	err := end.stats.Err
	p.ledger.answer(end.version, end.report, err == nil)
	if p.failures++; err == nil {
		p.failures = 0
	} else if wait := retryBackoff(err, p.failures); wait > 0 && !p.due {
		p.due, p.retry = true, time.After(wait)
	}
	p.announce(err)
	p.update(func(s *progress) {
		s.trouble, s.accepted, s.ready = err, s.accepted || err == nil, s.ready || err == nil
	})
	if tell := p.controller.config.OnApply; tell != nil {
		if !end.since.IsZero() {
			end.stats.Latency = time.Since(end.since)
		}
		end.stats.Invalid, end.stats.Refused = len(p.resolver.faulty), len(p.ledger.refused)
		tell(end.stats)
	}
}

// announce logs an Apply, and tells the Pod, if it went otherwise than the last.
func (p *pipeline) announce(err error) {
	c, last := p.controller, p.progress()
	event := Event{Reason: eventSucceeded, Message: "The data plane accepted the configuration"}
	switch {
	case err == nil && (last.trouble != nil || !last.accepted):
		c.log.Info(event.Message)
	case err != nil && (last.trouble == nil || last.trouble.Error() != err.Error()):
		c.log.Error(err, "The configuration was not applied")
		event = Event{Warning: true, Reason: eventApplyFailed, Message: err.Error()}
	default:
		return
	}
	if pod := c.config.Pod; pod != (Key{}) && !c.config.NoEvents && c.leadership.leading() {
		c.events.record(corev1.ObjectReference{APIVersion: "v1", Kind: "Pod", Namespace: pod.Namespace, Name: pod.Name}, event)
	}
}

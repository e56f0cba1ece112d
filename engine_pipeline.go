package konglet

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/go-logr/logr"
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

// pipelineParts are what a pipeline is connected to.
type pipelineParts struct {
	resolver *resolver
	// dataPlane and onApply may be nil.
	dataPlane DataPlane
	onApply   func(ApplyStats)
	log       logr.Logger

	// kindsKnown reports whether every kind is known well enough for a first config,
	// and availability how far one kind's cache can be trusted.
	kindsKnown   func() bool
	availability func(kind string) availability
	// changed wakes the pipeline when either may have moved. The pipeline raises it
	// itself when the proxy gains or loses its config.
	changed *signal

	fetch fetchFunc
	// post takes the new verdict on an object, or nil if there is none any more.
	post func(ObjectRef, *verdict)
	// announce takes an Event about the controller itself.
	announce func(Event)
}

// A pipeline is the one goroutine that owns derived state. It feeds changed objects
// to the resolver, Snapshots to the data plane, and verdicts to the status loops. It
// has no timer: when idle it acts at once, and whatever arrives meanwhile is the next batch.
type pipeline struct {
	pipelineParts
	wake wakeup
	// queries are run on the pipeline's goroutine, once it has caught up.
	queries chan func()
	running sync.WaitGroup

	mu sync.Mutex // Guards the fields down to the next blank line.
	// inbox has the newest version of each changed object, or nil if it is gone.
	inbox        map[ObjectRef]Object
	inboxSince   time.Time
	proxy        ProxyState
	proxyChanged bool
	state        progress

	// The rest belongs to the pipeline's goroutine.
	tracker      applyTracker
	capabilities *Capabilities
	// synced is set once the first batch, with every kind in it, has been resolved.
	synced bool
	// due means that an Apply is wanted, and applying that one is in flight.
	due, applying bool
	// failures counts failed Applies in a row, and retry fires when the next may start.
	failures int
	retry    <-chan time.Time
	// stats and changedSince are about the changes that the next Apply will carry.
	stats        ApplyStats
	changedSince time.Time
}

// applied is the end of one Apply.
type applied struct {
	version int
	since   time.Time
	report  Report
	stats   ApplyStats
}

func newPipeline(parts pipelineParts) *pipeline {
	p := &pipeline{
		pipelineParts: parts,
		wake:          newWakeup(),
		queries:       make(chan func()),
		inbox:         map[ObjectRef]Object{},
		tracker:       newApplyTracker(),
	}
	p.resolver.onChange = p.tracker.note
	return p
}

// follow has every change in a store put into the inbox.
func (p *pipeline) follow(s *store) {
	s.subscribe(func(change Change) {
		changed := change.New
		if changed == nil {
			changed = change.Old
		}
		p.mu.Lock()
		if len(p.inbox) == 0 {
			p.inboxSince = time.Now()
		}
		p.inbox[refOf(s.kind.Name, changed)] = change.New
		p.mu.Unlock()
		p.wake.send()
	})
}

func (p *pipeline) setProxy(state ProxyState) {
	p.mu.Lock()
	p.proxy, p.proxyChanged = state, true
	p.mu.Unlock()
	p.wake.send()
}

// run returns when ctx has ended, and the data plane's Watch and Apply have returned.
func (p *pipeline) run(ctx context.Context) {
	defer p.running.Wait()
	if p.dataPlane != nil {
		p.running.Go(func() { p.dataPlane.Watch(ctx, p.setProxy) })
	}
	done := make(chan applied, 1)
	for {
		kindsChanged := p.changed.next()
		p.step(ctx, done)
		select {
		case <-ctx.Done():
			return
		case <-kindsChanged:
		case <-p.wake:
		case answer := <-p.queries:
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

// step resolves one batch, starts an Apply if one is due, and posts the verdicts.
func (p *pipeline) step(ctx context.Context, done chan<- applied) {
	// The kinds are looked at before the inbox is taken. One that is synced by now has
	// all its objects in there.
	known := p.synced || p.kindsKnown()
	proxy := p.takeProxy()
	if !known {
		return // A config made now would leave out whatever has not been listed yet.
	}
	err := p.resolve(ctx)
	if err != nil && p.progress().fetchErr == nil && ctx.Err() == nil {
		p.log.Error(err, "Cannot read an object that is referred to; still trying")
	}
	p.update(func(s *progress) { s.fetchErr = err })
	// A Secret that could not be fetched is not taken for missing: the batch waits for
	// the next try, which each poll of the gate brings. The exception is a forbidden
	// Secret after the first sync, which could keep every other change waiting for ever.
	if err != nil && (!p.synced || !apierrors.IsForbidden(err)) {
		return
	}
	if !p.synced {
		p.synced, p.due = true, true
		p.update(func(s *progress) {
			s.synced, s.ready = true, s.ready || p.dataPlane == nil
		})
	}
	if p.tracker.closeBatch() {
		p.due, p.retry = true, nil
	}
	if p.dataPlane == nil {
		clear(p.resolver.configChanged) // No Snapshot will ever take them off the list.
	}
	if p.due && !p.applying && p.capabilities != nil && p.retry == nil {
		p.apply(ctx, done)
	}
	// Statuses wait for the data plane's answer, so that each is written once,
	// but not if no answer is coming.
	answerComing := p.capabilities != nil && proxy.Err == nil && p.failures == 0
	p.tracker.postVerdicts(answerComing, p.dataPlane != nil, p.resolver, p.post)
}

// takeProxy returns the state of the proxy. If that is news, it makes an Apply due.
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
	p.resolver.setCapabilities(p.capabilities)
	p.update(func(s *progress) { s.proxy, s.ready = proxy, s.ready || proxy.Stored })
	return proxy
}

// resolve brings the resolver up to date with the inbox.
func (p *pipeline) resolve(ctx context.Context) error {
	start := time.Now()
	// As in step, the kinds come first: one that counts as listed has its objects in the inbox.
	for _, row := range p.resolver.kinds.enabled {
		p.resolver.setAvailability(row.Name, p.availability(row.Name))
	}
	p.mu.Lock()
	inbox, since := p.inbox, p.inboxSince
	p.inbox = map[ObjectRef]Object{}
	p.mu.Unlock()
	for ref, obj := range inbox {
		p.resolver.set(ref, obj)
	}
	err := p.resolver.fetchContents(ctx, p.fetch)
	if p.tracker.configChanged {
		p.stats.Resolving += time.Since(start)
		if p.changedSince.IsZero() && len(inbox) > 0 {
			p.changedSince = since
		}
	}
	return err
}

// apply hands the newest Snapshot to the data plane, unless some result holds it back.
func (p *pipeline) apply(ctx context.Context, done chan<- applied) {
	end := applied{version: p.tracker.version, since: p.changedSince, stats: p.stats}
	p.due, p.stats, p.changedSince = false, ApplyStats{}, time.Time{}
	if err := p.resolver.held(); err != nil {
		end.stats.Held, end.stats.Err = true, err
		p.finish(ctx, end)
		return
	}
	p.applying = true
	snapshot := p.resolver.snapshot()
	p.running.Go(func() {
		defer func() {
			if value := recover(); value != nil {
				logPanic(p.log, "Apply", value)
				end.stats.Err = fmt.Errorf("panic: %v", value)
			}
			done <- end
		}()
		end.report, end.stats.Err = p.dataPlane.Apply(ctx, snapshot)
	})
}

// finish takes in the end of an Apply.
func (p *pipeline) finish(ctx context.Context, end applied) {
	if ctx.Err() != nil {
		return
	}
	err := end.stats.Err
	p.tracker.answer(end.version, end.report, err == nil)
	p.scheduleRetry(err)
	p.logChange(err)
	p.update(func(s *progress) {
		s.applyErr, s.accepted, s.ready = err, s.accepted || err == nil, s.ready || err == nil
	})
	if p.onApply != nil {
		if !end.since.IsZero() {
			end.stats.Latency = time.Since(end.since)
		}
		end.stats.Invalid, end.stats.Refused = len(p.resolver.faulty), len(p.tracker.refused)
		p.onApply(end.stats)
	}
}

// scheduleRetry makes another Apply due after a failure, unless it was permanent.
// If one is due already, there is something new to try, and that does not wait.
func (p *pipeline) scheduleRetry(err error) {
	if err == nil {
		p.failures = 0
		return
	}
	p.failures++
	wait := Backoff{Base: 100 * time.Millisecond, Cap: time.Second}.Delay(Attempt{Err: err, Failures: p.failures})
	if wait > 0 && !p.due {
		p.due, p.retry = true, time.After(wait)
	}
}

// logChange logs and announces an Apply whose result differs from the previous
// one.
func (p *pipeline) logChange(err error) {
	last := p.progress()
	switch {
	case err == nil && (last.applyErr != nil || !last.accepted):
		const message = "The data plane accepted the configuration"
		p.log.Info(message)
		p.announce(Event{Reason: eventSucceeded, Message: message})
	case err != nil && (last.applyErr == nil || last.applyErr.Error() != err.Error()):
		p.log.Error(err, "The configuration was not applied")
		p.announce(Event{Warning: true, Reason: eventApplyFailed, Message: err.Error()})
	}
}

// usersOf returns the objects whose results use a group now, oldest first. It may be
// called from any goroutine.
func (p *pipeline) usersOf(ctx context.Context, group ObjectRef) (users []ObjectRef, err error) {
	answered := make(chan struct{})
	query := func() {
		defer close(answered)
		if !p.synced {
			err = errors.New("it has yet to read the cluster")
		} else if p.resolver.cells[cellID{tableGroups, group}] != nil { // A view would leave an empty cell behind.
			for _, user := range p.resolver.newView().users(group) {
				users = append(users, user.ref)
			}
		}
	}
	select {
	case p.queries <- query:
		<-answered
		return users, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// progress is how far the pipeline has come, for others to read.
type progress struct {
	// Every kind has been read, the data plane has accepted a config, and the
	// Controller is ready. These only ever turn true.
	synced, accepted, ready bool

	proxy ProxyState
	// applyErr is why the newest config is not applied, and fetchErr why the
	// contents of a Secret or ConfigMap are not at hand.
	applyErr, fetchErr error
}

// configured reports whether the proxy holds a config that came from the cluster.
func (s progress) configured() bool { return s.accepted && s.proxy.Err == nil }

func (p *pipeline) progress() progress {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.state
}

func (p *pipeline) update(change func(*progress)) {
	p.mu.Lock()
	was := p.state.configured()
	change(&p.state)
	flipped := was != p.state.configured()
	p.mu.Unlock()
	if flipped {
		p.changed.raise()
	}
}

// describe is the answer of [Controller.Ready].
func (s progress) describe(waitingFor []string) (ready bool, detail string) {
	var lines []string
	if s.proxy.Stored && !s.accepted {
		lines = append(lines, "serving stored config")
	}
	if !s.synced {
		lines = append(lines, waitingFor...)
	}
	if s.fetchErr != nil {
		lines = append(lines, s.fetchErr.Error())
	}
	if s.proxy.Err != nil {
		lines = append(lines, "waiting for the data plane: "+s.proxy.Err.Error())
	}
	if s.applyErr != nil && (s.proxy.Err == nil || s.applyErr.Error() != s.proxy.Err.Error()) {
		lines = append(lines, "the newest config is not applied: "+s.applyErr.Error())
	}
	if !s.ready && len(lines) == 0 {
		lines = append(lines, "waiting for the data plane to accept a config")
	}
	return s.ready, strings.Join(lines, "\n")
}

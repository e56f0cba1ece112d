package konglet

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/go-logr/logr"
)

// pipelineParts are what a pipeline is connected to.
type pipelineParts struct {
	resolver *resolver
	guards   guardTest
	// dataPlane and onApply may be nil.
	dataPlane DataPlane
	onApply   func(ApplyStats)
	log       logr.Logger

	// kindsKnown reports whether every kind is known well enough for a first config,
	// kindsBehind which of them new routes must wait for, and availability how far one
	// kind's cache can be trusted.
	kindsKnown   func() bool
	kindsBehind  func() []string
	availability func(kind string) availability
	// changed wakes the pipeline when any of them may have moved. The pipeline raises it
	// itself when this replica's fitness to lead does.
	changed *signal

	fetch fetchFunc
	// post takes the new verdict on an object, or nil if there is none any more.
	post func(ObjectRef, *verdict)
	// announce takes an Event about the controller itself.
	announce func(Event)
}

// A pipeline is the one goroutine that owns derived state. It feeds changed objects
// to the resolver, Snapshots to the data plane, and verdicts to the status loops. When
// idle it acts at once, and whatever arrives meanwhile is the next batch. It does no
// I/O: fetches and Apply run on other goroutines, and wake it when they end.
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
	inboxOpened  bool
	proxy        ProxyState
	proxyChanged bool
	state        progress

	// The rest belongs to the pipeline's goroutine.
	clock        alarm
	fetcher      *fetcher
	amender      *amender // It is nil unless the host amends Snapshots.
	tracker      applyTracker
	history      offerHistory
	holding      holding
	capabilities *Capabilities
	// synced is set once the first batch, with every kind in it, has been resolved.
	synced bool
	// due means that an Apply is wanted. stuckAt is zero unless one is in flight, and is
	// then when it will count as hanging.
	due     bool
	stuckAt time.Time
	// usual is how long Applies have been taking, at their slowest.
	usual time.Duration
	// failures counts failed Applies in a row, and retryAt is when the next may start.
	failures int
	retryAt  time.Time
	// stats and changedSince are about the changes that the next Apply will carry.
	stats        ApplyStats
	changedSince time.Time
}

// applied is the end of one Apply.
type applied struct {
	offer   offer
	version int
	since   time.Time
	took    time.Duration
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
		history:       offerHistory{guards: parts.guards},
		amender:       newAmender(parts.resolver.kinds, parts.guards),
	}
	p.fetcher = newFetcher(p.fetch, p.resolver, p.wake, p.log)
	p.resolver.onChange = p.tracker.note
	if p.dataPlane != nil {
		p.resolver.setCapabilities(nil) // They are awaited, which is not the same as there being none.
	}
	return p
}

// follow has every change in a store put into the inbox.
func (p *pipeline) follow(s *store) {
	s.subscribe(func(change Change) {
		changed := change.New
		if changed == nil {
			changed = change.Old
		}
		ref := refOf(s.kind.Name, changed)
		p.mu.Lock()
		if len(p.inbox) == 0 {
			p.inboxSince = time.Now()
		}
		p.inbox[ref] = change.New
		if change.New == nil && !p.inboxOpened {
			delete(p.inbox, ref) // The resolver has never heard of it.
		}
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

// run returns when ctx has ended, and all fetches and the data plane's Watch and Apply
// have returned.
func (p *pipeline) run(ctx context.Context) {
	defer p.running.Wait()
	defer p.fetcher.workers.Wait()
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
		case <-p.clock.ring():
		case answer := <-p.queries:
			p.step(ctx, done)
			answer()
		case end := <-done:
			p.finish(ctx, end)
		}
	}
}

// step resolves one batch, starts an Apply if one is due, and posts the verdicts.
func (p *pipeline) step(ctx context.Context, done chan<- applied) {
	p.clock.reset()
	// The kinds are looked at before the inbox is taken. One that is synced by now has
	// all its objects in there.
	known := p.synced || p.kindsKnown()
	proxy := p.takeProxy()
	if !known {
		return // A config made now would leave out whatever has not been listed yet.
	}
	p.resolve(ctx)
	if !p.synced && !p.finishSync() {
		return
	}
	p.reviewHold()
	if p.tracker.closeBatch() {
		p.due, p.retryAt = true, time.Time{}
	}
	if p.mayApply() {
		p.apply(ctx, done)
	}
	p.fetcher.dispatch(ctx, &p.clock) // Holding may have had more rules run.
	stuck := !p.stuckAt.IsZero() && p.clock.passed(p.stuckAt)
	p.update(func(s *progress) { s.stuck = stuck })
	p.showHold()

	// Statuses wait for the data plane's answer, so that each is written once,
	// but not if no answer is coming.
	answerComing := p.capabilities != nil && proxy.Err == nil && p.failures == 0 && !stuck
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
	p.due, p.retryAt, p.history.retryAt = true, time.Time{}, time.Time{}
	p.capabilities = proxy.Capabilities
	p.resolver.setCapabilities(p.capabilities)
	p.update(func(s *progress) { s.proxy, s.ready = proxy, s.ready || proxy.Stored })
	return proxy
}

// resolve brings the resolver up to date with the inbox and the fetches that have ended.
func (p *pipeline) resolve(ctx context.Context) {
	start := time.Now()
	// As in step, the kinds come first: one that counts as listed has its objects in the inbox.
	behind := p.kindsBehind()
	for _, row := range p.resolver.kinds.enabled {
		p.resolver.setAvailability(row.Name, p.availability(row.Name))
	}
	p.mu.Lock()
	inbox, since := p.inbox, p.inboxSince
	p.inbox, p.inboxOpened = map[ObjectRef]Object{}, true
	p.mu.Unlock()
	// A kind may have fallen behind in between, with a route in the inbox that is ahead of it.
	if len(behind) == 0 {
		behind = p.kindsBehind()
	}
	p.noteBehind(behind)

	for ref, obj := range inbox {
		p.resolver.set(ref, obj)
	}
	for _, row := range p.resolver.kinds.enabled {
		if row.input != nil {
			row.input.refresh(p.resolver)
		}
	}
	p.fetcher.collect(p.clock.now)
	p.resolver.recompute()
	p.fetcher.dispatch(ctx, &p.clock)
	if p.tracker.configChanged {
		p.stats.Resolving += time.Since(start)
		if p.changedSince.IsZero() && len(inbox) > 0 {
			p.changedSince = since
		}
	}
}

// finishSync reports whether the first batch is complete, which is when each fetch has had
// its first try. If none has succeeded for as long as one may take, those that are queued
// behind hanging ones are not waited for.
func (p *pipeline) finishSync() bool {
	fetching, _ := p.resolver.fetching()
	if fetching && !p.clock.passed(p.fetcher.progressed.Add(requestTimeout)) {
		p.update(func(s *progress) { s.held = []string{"reading the Secrets and ConfigMaps that are referred to"} })
		return false
	}
	p.resolver.stopWaiting(false)
	p.synced, p.due = true, true
	p.update(func(s *progress) { s.synced, s.ready = true, s.ready || p.dataPlane == nil })
	return true
}

func (p *pipeline) mayApply() bool {
	if !p.stuckAt.IsZero() || p.capabilities == nil {
		return false
	}
	if p.history.base == nil && p.holding.gaps.unseen() {
		return false // All routes would wait, and the proxy would lose what it may have stored.
	}
	retryRefused := p.history.refusing() && p.failures == 0 && p.clock.passed(p.history.retryAt)
	return (p.due || retryRefused) && p.clock.passed(p.retryAt)
}

// apply hands the data plane as much of the newest Snapshot as may be served.
func (p *pipeline) apply(ctx context.Context, done chan<- applied) {
	end := applied{since: p.changedSince, stats: p.stats}
	p.due, p.stats, p.changedSince = false, ApplyStats{}, time.Time{}
	if p.history.accepted == nil && len(p.holding.gaps.broken) > 0 {
		end.version, end.stats.Err = p.tracker.version, errBroken(p.holding.gaps.broken)
		p.finish(ctx, end)
		return
	}
	end.offer = p.makeOffer()
	end.version = p.tracker.version
	p.stuckAt = p.clock.now.Add(applyLimit(p.usual, end.offer.snapshot))
	p.running.Go(func() {
		start := time.Now()
		end.stats.Err = recovering(p.log, "Apply", func() (err error) {
			end.report, err = p.dataPlane.Apply(ctx, end.offer.snapshot)
			return err
		})
		end.took = time.Since(start)
		done <- end
	})
}

// applyLimit is how long an Apply may take before it counts as hanging. The share for
// each item covers a config that has just grown, for which the earlier Applies are no guide.
// Under churn, a data plane may rest between pushes for several times as long as one takes.
func applyLimit(usual time.Duration, s *Snapshot) time.Duration {
	return max(4*time.Second, 8*usual, time.Duration(len(s.Routes)+len(s.Consumers))*4*time.Millisecond)
}

// finish takes in the end of an Apply.
func (p *pipeline) finish(ctx context.Context, end applied) {
	if ctx.Err() != nil {
		return
	}
	err := end.stats.Err
	p.stuckAt = time.Time{}
	if err == nil {
		p.usual = max(end.took, p.usual*3/4)
	}
	p.logOwnerless(end.report)
	again := p.history.answer(end.offer, end.report, err, end.took, time.Now())
	p.due = p.due || again
	if end.offer.fallback {
		p.tracker.answer(end.version, Report{}, false) // It has none of the changes that objects wait for.
	} else {
		p.tracker.answer(end.version, p.history.completeReport(end.report), err == nil)
	}
	p.scheduleRetry(end)

	// A refused global plugin is shown as a hold, and not as a failure at each retry.
	shown := cmp.Or(err, p.history.rejection)
	if again {
		shown = p.history.rejection
	}
	p.announceApply(shown)
	p.update(func(s *progress) {
		s.applyErr, s.refusing, s.stuck = shown, p.history.refusing(), false
		s.accepted, s.ready = s.accepted || err == nil, s.ready || err == nil
	})
	p.holding.reported = p.held()
	if p.onApply != nil {
		if !end.since.IsZero() {
			end.stats.Latency = time.Since(end.since)
		}
		end.stats.Invalid, end.stats.Refused, end.stats.Held = len(p.resolver.faulty), len(p.tracker.refused), p.holding.reported
		p.onApply(end.stats)
	}
}

// scheduleRetry makes another Apply due after a failure. If one is due already, there is
// something new to try, and that does not wait.
func (p *pipeline) scheduleRetry(end applied) {
	err := end.stats.Err
	if err == nil {
		p.failures = 0
		return
	}
	p.failures++
	wait := Backoff{Base: 100 * time.Millisecond, Cap: time.Second}.Delay(Attempt{Err: err, Failures: p.failures})
	// A refusal can be mended on the proxy's side, with no sign of that.
	if IsPermanent(err) && end.offer.snapshot != nil {
		wait = pauseAfterRefusals(p.failures, end.took)
	}
	if wait > 0 && !p.due {
		p.due, p.retryAt = true, time.Now().Add(wait)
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
		} else if p.resolver.lookUp(tableGroups, group) != nil { // A view would leave an empty cell behind.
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

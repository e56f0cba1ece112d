package kong

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/konglet/konglet"
)

const (
	// refusalGrace is how long Apply, once one Kong has refused for good, waits
	// for another to accept.
	refusalGrace = time.Second
	// rewriteEvery is how often writing the file is tried again.
	rewriteEvery = 5 * time.Second
	// restPerByte keeps the writing of the file to a megabyte a second.
	restPerByte = time.Microsecond
)

var errNoKong = errors.New("no Kong has been found yet")

// A fleet is the set of Kongs. Each node works by itself towards the newest
// request, and the fleet sums up their states for the controller.
type fleet struct {
	config Config
	// progressed wakes apply, and toSave the goroutine that writes the file.
	progressed, toSave chan struct{}
	running            sync.WaitGroup

	mu sync.Mutex // guards what follows
	// members are sorted by URL.
	members []*member
	// start is set while watch runs, and so is changed.
	start   func(*member)
	changed func(konglet.ProxyState)
	state   konglet.ProxyState
	// profile is the one that state.Capabilities were made from.
	profile profile

	request applyRequest
	// answer is what apply last returned.
	answer outcome
	// accepted is the newest request that a Kong took. Until there is one, stored
	// is the config in the file, if that is sound.
	accepted outcome
	stored   *payload
	// refused is the last config that a Kong would not take, and refusal the reason.
	refused *payload
	refusal string
}

// A member is a node as its fleet knows it.
type member struct {
	url  string
	node *node
	stop context.CancelFunc
	// reported is set once the node has published its state.
	reported bool
	nodeState
}

func newFleet(config Config) *fleet {
	return &fleet{config: config, progressed: make(chan struct{}, 1), toSave: make(chan struct{}, 1)}
}

func wakeUp(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// setURLs replaces the members. Those that are new are reached with tlsConfig.
func (f *fleet) setURLs(urls []string, tlsConfig *tls.Config) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	var members []*member
	for _, url := range slices.Compact(slices.Sorted(slices.Values(urls))) {
		if i := slices.IndexFunc(f.members, func(m *member) bool { return m.url == url }); i >= 0 {
			members = append(members, f.members[i])
			continue
		}
		a, err := newAdmin(url, f.config.Headers, tlsConfig)
		if err != nil {
			return err
		}
		log := f.config.Logger.WithValues("kong", a.base.Redacted())
		members = append(members, &member{url: url, node: &node{fleet: f, admin: a, log: log, wake: make(chan struct{}, 1)}})
	}
	for _, m := range f.members {
		if m.stop != nil && !slices.Contains(members, m) {
			m.stop()
		}
	}
	f.members = members
	f.startMembers()
	wakeUp(f.progressed)
	return nil
}

func (f *fleet) startMembers() {
	if f.start == nil {
		return
	}
	for _, m := range f.members {
		if m.stop == nil {
			f.start(m)
		}
	}
	f.announce(false)
}

func (f *fleet) watch(ctx context.Context, changed func(konglet.ProxyState)) {
	var stored *payload
	if path := f.config.ConfigFile; path != "" {
		var err error
		stored, err = readFile(path)
		if err != nil {
			f.config.Logger.Error(err, "Not using the stored config")
		}
	}
	f.mu.Lock()
	f.stored, f.changed = stored, changed
	f.start = func(m *member) {
		var nodeCtx context.Context
		nodeCtx, m.stop = context.WithCancel(ctx)
		f.running.Go(func() { m.node.run(nodeCtx) })
	}
	f.startMembers()
	f.mu.Unlock()

	saved := f.keepSaving(ctx)
	f.mu.Lock()
	f.start, f.changed = nil, nil
	f.mu.Unlock()
	f.running.Wait()
	f.save(saved)
}

// keepSaving writes the file behind the pushes, so that a slow disk delays none.
// A crash in between leaves an older config, which Kong also accepted once.
//
// It rests after each write, since every delta would otherwise cost a whole file.
func (f *fleet) keepSaving(ctx context.Context) (saved *payload) {
	wake := f.toSave
	var rested <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return saved
		case <-wake:
		case <-rested:
		}
		var rest time.Duration
		saved, rest = f.save(saved)
		if rest == 0 {
			wake, rested = f.toSave, nil
		} else {
			wake, rested = nil, time.After(rest)
		}
	}
}

// save brings the file from what it holds up to date. It returns what it holds then, and
// how long to leave it alone, which is zero if there was nothing to write.
func (f *fleet) save(saved *payload) (_ *payload, rest time.Duration) {
	p, stored := f.fallback()
	if f.config.ConfigFile == "" || p == nil || stored {
		return nil, 0
	}
	if p.equal(saved) {
		return p, 0
	}
	size, err := writeFile(f.config.ConfigFile, p)
	if err != nil {
		f.config.Logger.Error(err, "Cannot store the config; the file keeps an older one")
		return saved, rewriteEvery
	}
	return p, time.Duration(size) * restPerByte
}

func (f *fleet) apply(ctx context.Context, snapshot *konglet.Snapshot) (konglet.Report, error) {
	f.mu.Lock()
	f.request = applyRequest{f.request.seq + 1, snapshot}
	for _, m := range f.members {
		wakeUp(m.node.wake)
	}
	f.mu.Unlock()

	var grace <-chan time.Time
	o, final := f.bestOutcome(false)
	for !final {
		if grace == nil && konglet.IsPermanent(o.err) {
			grace = time.After(refusalGrace)
		}
		select {
		case <-ctx.Done():
			return konglet.Report{}, ctx.Err()
		case <-f.progressed:
			o, final = f.bestOutcome(false)
		case <-grace:
			o, final = f.bestOutcome(true)
		}
	}

	// While changes keep coming, wait out the pause between two pushes here and not in
	// the next Apply. That then starts with the newest Snapshot, and sends it at once.
	select {
	case <-ctx.Done():
	case <-time.After(time.Until(o.restUntil)):
	}
	return o.report, o.err
}

// bestOutcome returns the best outcome of the newest request so far. It is final if
// it is a success, if no Kong is still at work, or once refusalGrace is over.
func (f *fleet) bestOutcome(graceOver bool) (best outcome, final bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	best, final = outcome{seq: f.request.seq, err: errNoKong}, true
	for _, m := range f.members {
		o := m.outcome
		if o.seq != best.seq || m.down != nil {
			o = outcome{seq: best.seq, err: m.down}
			if m.down == nil {
				final = graceOver && final
				continue
			}
		}
		if o.err == nil {
			best, final = o, true
			break
		}
		// A refusal says more than an outage does.
		moreTelling := konglet.IsPermanent(o.err) && !konglet.IsPermanent(best.err)
		if errors.Is(best.err, errNoKong) || moreTelling {
			best = o
		}
	}
	if final {
		f.answer = best
	}
	return best, final
}

func (f *fleet) newest() applyRequest {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.request
}

// fallback returns the config for a Kong that cannot have the newest, or nil.
func (f *fleet) fallback() (_ *payload, stored bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return cmp.Or(f.accepted.payload, f.stored), f.stored != nil
}

// builderFor shares one builder among the Kongs that are alike.
func (f *fleet) builderFor(n *node, id identity) *builder {
	f.mu.Lock()
	defer f.mu.Unlock()
	b := newBuilder(id, f.config.encodeOptions())
	for _, m := range f.members {
		if m.builder != nil && reflect.DeepEqual(m.builder.identity, id) {
			b = m.builder
		}
	}
	if m := f.member(n); m != nil {
		m.builder = b
	}
	return b
}

// member returns nil for a node that has been removed.
func (f *fleet) member(n *node) *member {
	if i := slices.IndexFunc(f.members, func(m *member) bool { return m.node == n }); i >= 0 {
		return f.members[i]
	}
	return nil
}

func (f *fleet) publish(n *node, s nodeState) {
	f.mu.Lock()
	defer f.mu.Unlock()
	m := f.member(n)
	if m == nil {
		return
	}
	before, now := m.outcome, s.outcome
	m.reported, m.nodeState = true, s
	rebuilt := now.seq == f.accepted.seq && now.payload != before.payload
	if now.payload != nil && (now.seq > f.accepted.seq || rebuilt) {
		f.accepted, f.stored = now, nil
		wakeUp(f.toSave)
	}

	// A node that works on after apply has returned may overturn its answer.
	overturned := false
	if now.seq != 0 && now.seq == f.answer.seq && now.seq == f.request.seq {
		recovered := now.err == nil && f.answer.err != nil
		failed := before.err == nil && now.err != nil
		revised := before.seq == now.seq && (failed || !maps.Equal(before.report.Refused, now.report.Refused))
		overturned = recovered || revised
		if overturned {
			f.answer = outcome{}
		}
	}
	f.announce(overturned)
	wakeUp(f.progressed)
}

// announce tells the controller of a new state. With force it does so anyway,
// to be given a fresh Apply.
func (f *fleet) announce(force bool) {
	if f.changed == nil {
		return
	}
	state := konglet.ProxyState{Capabilities: f.state.Capabilities, Err: errNoKong}
	var oldest *profile
	reported := len(f.members) == 0
	for _, m := range slices.Backward(f.members) {
		if !m.reported {
			continue
		}
		reported = true
		err := m.down
		if err == nil {
			p := &m.builder.identity.profile
			if oldest == nil || cmp.Or(cmp.Compare(p.major, oldest.major), cmp.Compare(p.minor, oldest.minor), cmp.Compare(p.patch, oldest.patch)) <= 0 {
				oldest = p
			}
			state.Stored = state.Stored || (m.hasConfig && f.stored != nil)
			if !m.hasOurConfig && f.accepted.payload != nil {
				err = m.node.named(errors.New("it is without its config"))
			}
		}
		if state.Err != nil { // one Kong that is well is enough
			state.Err = err
		}
	}
	if !reported {
		return
	}
	// During an upgrade, objects are resolved for what the oldest Kong can do.
	if oldest != nil && (state.Capabilities == nil || !reflect.DeepEqual(*oldest, f.profile)) {
		f.profile, state.Capabilities = *oldest, capabilities(*oldest)
	}
	if force || state.Capabilities != f.state.Capabilities || state.Stored != f.state.Stored || fmt.Sprint(state.Err) != fmt.Sprint(f.state.Err) {
		f.state = state
		f.changed(state)
	}
}

// anyAdmin returns nil if no Kong is known to be up.
func (f *fleet) anyAdmin() *admin {
	f.mu.Lock()
	defer f.mu.Unlock()
	if i := slices.IndexFunc(f.members, func(m *member) bool { return m.reported && m.down == nil }); i >= 0 {
		return f.members[i].node.admin
	}
	return nil
}

package konglet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

const (
	pollInterval = 2 * time.Second
	// fastPollInterval applies while another poll may soon settle whether a kind is there.
	fastPollInterval = 500 * time.Millisecond
	// absenceProof is how long discovery must lack a resource. A restarting API
	// server answers 404 for installed CRDs before it answers 200.
	absenceProof = time.Second
	// blindAbsenceProof applies to an essential kind whose list is forbidden, and so
	// cannot confirm what discovery says.
	blindAbsenceProof = 3 * time.Second
	// discoveryLag is the time that discovery gets to catch up with a CRD event.
	discoveryLag = 100 * time.Millisecond
)

// A crdGate runs tasks for as long as the kinds that they need are installed,
// and with them the informers that they read. It is level-triggered: each poll
// goes by what discovery says now, so a missed event costs nothing.
//
// Kinds, informers and tasks are all added before run is called.
type crdGate struct {
	api *api
	log logr.Logger
	// changed is raised after every poll, and when an informer's health moves.
	changed *signal
	pollNow wakeup
	// crds holds the metadata of the cluster's CRDs. It is nil if they are not watched.
	crds *store

	kinds []*gatedKind
	// versions are those that each API group is expected to have at the next poll.
	versions map[string][]string
	// heartbeat is a kind that is polled even if it cannot go away, since a poll is
	// also what finds out that the connections are dead.
	heartbeat *gatedKind
	informers []gatedInformer
	tasks     []*gatedTask
	running   sync.WaitGroup
}

// A gatedInformer is an informer with the kind that says at which version to run it.
type gatedInformer struct {
	*informer
	gated *gatedKind
}

// A gatedTask is a function that runs while all the kinds that it needs are present.
type gatedTask struct {
	needs     []*gatedKind
	informers []*informer
	// optional informers are those of kinds that may be absent. The task starts afresh
	// when one of them comes or goes.
	optional []gatedInformer
	run      func(context.Context)

	installation *installation
	// stopping is the last installation that was ended, if there is one.
	stopping *installation
}

// wants returns the informers that the task would read, and whether it may run.
func (t *gatedTask) wants() (informers []*informer, mayRun bool) {
	if slices.ContainsFunc(t.needs, func(k *gatedKind) bool { return k.current().presence != present }) {
		return nil, false
	}
	return withInstalled(t.informers, t.optional), true
}

// withInstalled adds to some informers those optional ones whose kinds are not known to be absent.
func withInstalled(informers []*informer, optional []gatedInformer) []*informer {
	informers = slices.Clone(informers)
	for _, in := range optional {
		if in.gated.current().presence != absent {
			informers = append(informers, in.informer)
		}
	}
	return informers
}

// An installation is a task's life from the arrival of its CRDs to the removal
// of one. Each has a fresh Once, so a CRD that comes back starts the task again.
// Whatever can fail is retried inside the task: the Once has no error to swallow.
type installation struct {
	once      sync.Once
	cancel    context.CancelFunc
	informers []*informer
	returned  atomic.Bool
}

func newCRDGate(client *api, changed *signal, log logr.Logger) *crdGate {
	client.link.changed = changed
	return &crdGate{api: client, log: log, changed: changed, pollNow: newWakeup(), versions: map[string][]string{}}
}

// followCRDs has every change to a CRD bring the next poll forward. If the CRD is that
// of one of the gate's kinds, no absence is trusted until that poll.
func (g *crdGate) followCRDs(crds *store) {
	g.crds = crds
	isOurs := func(crd Object) bool {
		return slices.ContainsFunc(g.kinds, func(k *gatedKind) bool { return k.kind.groupResource().String() == crd.GetName() })
	}
	crds.subscribe(func(change Change) {
		if change.either(isOurs) {
			g.api.link.noteNews()
		}
		g.pollNow.send()
	})
}

// addKind has the gate track a kind, which may be listed in the given namespaces.
func (g *crdGate) addKind(kind Kind, namespaces []string) *gatedKind {
	for _, known := range g.kinds {
		if known.kind.groupResource() == kind.groupResource() && slices.Equal(known.kind.Versions, kind.Versions) {
			return known
		}
	}
	added := &gatedKind{kind: kind, optional: true}
	if len(namespaces) > 0 {
		added.namespace = namespaces[0]
	}
	g.versions[kind.Group] = append(g.versions[kind.Group], kind.Versions...)
	g.kinds, g.heartbeat = append(g.kinds, added), cmp.Or(g.heartbeat, added)
	return added
}

// addStore returns the informer that fills a store. Stores that would ask the
// server for the same thing share one.
func (g *crdGate) addStore(s *store, namespaces []string) gatedInformer {
	namespaces = slices.Compact(slices.Sorted(slices.Values(namespaces)))
	gated := g.addKind(s.kind, namespaces)
	i := slices.IndexFunc(g.informers, func(in gatedInformer) bool {
		return in.gated == gated && slices.Equal(in.namespaces, namespaces) &&
			in.selector == s.selector && in.stores[0].metadataOnly() == s.metadataOnly()
	})
	if i < 0 {
		i = len(g.informers)
		g.informers = append(g.informers, gatedInformer{gated: gated, informer: &informer{
			kind: gated.kind, namespaces: namespaces, selector: s.selector, api: g.api, log: g.log.WithValues("kind", s.kind.Name),
			changed: g.changed, pollNow: g.pollNow.send,
		}})
	}
	in := g.informers[i]
	if s.informer.CompareAndSwap(nil, in.informer) {
		in.stores = append(in.stores, s)
	}
	return in
}

func (g *crdGate) addTask(task gatedTask) {
	task.installation = &installation{}
	g.tasks = append(g.tasks, &task)
}

// run polls discovery until ctx ends, and returns once all that it started has stopped.
func (g *crdGate) run(ctx context.Context) {
	defer func() {
		for _, in := range g.informers {
			in.stop()
		}
		g.running.Wait()
	}()
	var lastEvent time.Time
	for {
		pollSoon, answered := g.poll(ctx)
		if ctx.Err() != nil {
			return
		}
		g.startAndStop(ctx)
		g.changed.raise()
		if wasOut := g.outlastOutage(ctx, answered); wasOut {
			continue
		}

		pause := pollInterval
		if pollSoon || time.Since(lastEvent) < pollInterval {
			pause = fastPollInterval
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		case <-g.pollNow:
			lastEvent = time.Now()
			sleep(ctx, discoveryLag)
		}
	}
}

// outlastOutage probes the server if it seems to fail as a whole: for all of discovery,
// or for every kind, as when it has lost etcd. It returns once the server answers, and
// reports whether there was an outage.
func (g *crdGate) outlastOutage(ctx context.Context, discoveryAnswered bool) bool {
	var probes []func(context.Context) error
	failing := 0
	for _, in := range g.informers {
		collections, failed := in.permitted()
		for _, c := range collections {
			probes = append(probes, c.peek)
		}
		failing += failed
	}
	listsAnswered := failing == 0 || failing < len(probes)
	if discoveryAnswered && listsAnswered && g.api.link.outage() == nil {
		return false
	}
	if len(probes) == 0 {
		probes = append(probes, g.api.ping)
	}
	return g.api.link.awaitServer(ctx, probes)
}

// poll brings the state of every kind up to date, with one discovery of each API
// group. It reports whether a prompt second poll may settle something, and whether
// the server answered for any group.
func (g *crdGate) poll(ctx context.Context) (pollSoon, answered bool) {
	asked := g.api.link.now()
	var kinds []*gatedKind
	expected := map[string][]string{}
	for _, k := range g.kinds {
		if group := k.kind.Group; k.current().presence != present || !builtIntoServer(group) || k == g.heartbeat {
			kinds, expected[group] = append(kinds, k), g.versions[group]
		}
	}
	groups := g.api.discoverAll(ctx, expected)
	answered = len(groups) == 0
	for name, group := range groups {
		if group.err == nil {
			g.versions[name] = group.versions
		}
		answered = answered || isAnswer(group.err)
	}

	// Judging may take a request for each kind, so all are judged at once.
	states := make([]gateState, len(kinds))
	var judging sync.WaitGroup
	for i, k := range kinds {
		group := groups[k.kind.Group]
		saw := pollResult{
			at: time.Now(), offers: group.resources[k.kind.Resource], err: group.err,
			crdExists: g.crds != nil && g.crds.get(Key{Name: k.kind.groupResource().String()}) != nil,
			wasListed: slices.ContainsFunc(g.informers, func(in gatedInformer) bool { return in.gated == k && in.health().synced > 0 }),
			isGone:    func() (bool, error) { return g.api.isGone(ctx, k.kind, k.namespace) },
		}
		judging.Go(func() { states[i] = k.judge(k.current(), saw) })
	}
	judging.Wait()
	if ctx.Err() != nil {
		return false, answered
	}
	for i, k := range kinds {
		now := states[i]
		now.asked = asked
		awaitsProof := now.presence != absent && now.err == nil && !now.missingSince.IsZero()
		beganToFail := now.err != nil && k.current().err == nil
		pollSoon = pollSoon || awaitsProof || beganToFail
		k.set(now)
	}
	return pollSoon, answered
}

// builtIntoServer reports whether a group's kinds are known not to be CRDs.
func builtIntoServer(group string) bool {
	return !strings.Contains(group, ".") ||
		slices.Contains([]string{"apiextensions.k8s.io", "discovery.k8s.io", "networking.k8s.io"}, group)
}

// startAndStop makes the tasks and informers that run match the kinds that are present.
func (g *crdGate) startAndStop(ctx context.Context) {
	wanted := map[*informer]bool{}
	for _, task := range g.tasks {
		for _, in := range g.startOrStop(ctx, task) {
			wanted[in] = true
		}
	}
	for _, in := range g.informers {
		if now := in.gated.current(); wanted[in.informer] && now.presence == present {
			in.start(ctx, now.served)
		} else {
			in.clear(now.presence == absent)
		}
	}
}

// startOrStop returns the informers that must run for a task. Those of one that is stopping
// run until it has returned, or a reconcile in flight would find its objects gone.
func (g *crdGate) startOrStop(ctx context.Context, task *gatedTask) []*informer {
	informers, mayRun := task.wants()
	if now := task.installation; now.cancel != nil && (!mayRun || !slices.Equal(informers, now.informers)) {
		now.cancel()
		task.stopping, task.installation = now, &installation{}
	}
	if now := task.installation; mayRun {
		now.once.Do(func() {
			var taskCtx context.Context
			taskCtx, now.cancel = context.WithCancel(ctx)
			now.informers = informers
			g.running.Go(func() {
				task.run(taskCtx)
				now.returned.Store(true)
				g.pollNow.send()
			})
		})
	}
	if task.stopping != nil && !task.stopping.returned.Load() {
		return slices.Concat(informers, task.stopping.informers)
	}
	return informers
}

// presence is what has been proved about a kind. A poll that proves nothing
// leaves it as it was.
type presence int

const (
	unknown presence = iota
	present
	absent
)

// A gatedKind is what the gate knows of whether one kind is installed.
type gatedKind struct {
	kind Kind
	// If the server offers the kind only at ignored versions, it counts as absent.
	// At any other version that we cannot read, it counts as unknown.
	ignored []string
	// optional means that Konglet can do without the kind if it may not list it.
	optional bool
	// namespace is one in which the kind may be listed.
	namespace string

	mu    sync.Mutex
	state gateState
}

type gateState struct {
	presence presence
	served   servedVersion
	// missingSince is when discovery began to lack the resource, or zero.
	missingSince time.Time
	// err is why the last poll proved nothing.
	err error
	// asked is when the last poll began.
	asked moment
}

func (k *gatedKind) current() gateState {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.state
}

func (k *gatedKind) set(state gateState) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.state = state
}

// A pollResult is what one poll saw of one kind.
type pollResult struct {
	at     time.Time
	offers []servedVersion
	err    error
	// crdExists is false also when CRDs may not be read.
	crdExists bool
	// wasListed says that the kind has been listed since it was installed.
	wasListed bool
	// isGone lists the kind, and reports whether the answer was a 404. It is called
	// only once discovery has lacked the kind for long enough.
	isGone func() (bool, error)
}

var errNoVersion = errors.New("serves none of the versions")

// judge returns the state that follows from a poll.
func (k *gatedKind) judge(was gateState, saw pollResult) gateState {
	now := gateState{presence: was.presence, served: was.served, err: saw.err}
	if saw.err != nil {
		return now
	}
	if best, ok := bestVersion(k.kind.Versions, saw.offers); ok {
		return gateState{presence: present, served: best}
	}
	unreadable := slices.ContainsFunc(saw.offers, func(s servedVersion) bool { return !slices.Contains(k.ignored, s.version) })
	servesNothing := saw.crdExists && len(saw.offers) == 0
	if unreadable || servesNothing {
		now.err = fmt.Errorf("the CRD %s %w %s", k.kind.groupResource(), errNoVersion, strings.Join(k.kind.Versions, ", "))
		return now
	}

	now.missingSince = was.missingSince
	if now.missingSince.IsZero() {
		now.missingSince = saw.at
	}
	if was.presence == absent || saw.at.Sub(now.missingSince) < absenceProof {
		return now
	}
	gone, err := saw.isGone()
	// A Role often leaves out the kinds that are not installed, and cannot cover one that
	// is cluster-scoped. The server then answers 403 where it would have answered 404. So
	// discovery alone decides, but it must not empty a kind that holds objects.
	presumedGone := apierrors.IsForbidden(err) && !saw.wasListed
	if presumedGone && !k.optional && saw.at.Sub(now.missingSince) < blindAbsenceProof {
		return now
	}
	if gone || presumedGone {
		return gateState{presence: absent, missingSince: now.missingSince}
	}
	now.err = cmp.Or(err, fmt.Errorf("discovery lacks %s, which can still be listed", k.kind.groupResource()))
	return now
}

// describeAbsence words an absent kind for [KindState.Detail].
func (k *gatedKind) describeAbsence() string {
	if len(k.ignored) > 0 {
		return fmt.Sprintf("%s is not installed at %v", k.kind.groupResource(), k.kind.Versions)
	}
	return fmt.Sprintf("%s is not installed", k.kind.groupResource())
}

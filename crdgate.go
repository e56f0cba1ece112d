package konglet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

const (
	pollInterval = 2 * time.Second
	// hurriedInterval applies while some kind is in doubt.
	hurriedInterval = 500 * time.Millisecond
	// absenceProof is how long discovery must lack a resource. A restarting API
	// server answers 404 for installed CRDs before it answers 200.
	absenceProof = time.Second
	// discoveryLag is the time that discovery gets to catch up with a CRD event.
	discoveryLag = 100 * time.Millisecond
)

// presence is what has been proved about a kind. Doubt does not change it.
type presence int

const (
	unknown presence = iota
	present
	absent
)

// A crdGate tracks whether one kind is installed. It is level-triggered: each
// poll judges what the server says now, so a missed event costs nothing.
type crdGate struct {
	kind Kind
	// ignored versions count as not served, where any other would count as a
	// version that we cannot read.
	ignored []string
	// optional means that the kind may be done without if it is forbidden.
	optional bool
	// namespace is one where the kind may be listed.
	namespace string
	poll      bell

	mu    sync.Mutex
	state gateState
}

type gateState struct {
	presence presence
	served   served
	// missingSince is when discovery began to lack the resource, or zero.
	missingSince time.Time
	// doubt is why the last poll proved nothing.
	doubt error
}

func (g *crdGate) current() gateState {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.state
}

// A sighting is what one poll saw of one kind.
type sighting struct {
	at     time.Time
	offers []served
	err    error
	// crdExists is false also when CRDs may not be read.
	crdExists bool
	// isGone is asked only once discovery has lacked the kind for long enough.
	isGone func() (bool, error)
}

// judge returns the state that follows from a sighting.
func (g *crdGate) judge(was gateState, saw sighting) gateState {
	now := gateState{presence: was.presence, served: was.served, doubt: saw.err}
	if saw.err != nil {
		return now
	}
	if best, ok := bestVersion(g.kind.Versions, saw.offers); ok {
		return gateState{presence: present, served: best}
	}
	unreadable := slices.ContainsFunc(saw.offers, func(s served) bool { return !slices.Contains(g.ignored, s.version) })
	if unreadable || saw.crdExists && len(saw.offers) == 0 {
		now.doubt = fmt.Errorf("the CRD %s serves none of the versions %s", g.kind.groupResource(), strings.Join(g.kind.Versions, ", "))
		return now
	}

	if now.missingSince = was.missingSince; now.missingSince.IsZero() {
		now.missingSince = saw.at
	}
	if was.presence == absent || saw.at.Sub(now.missingSince) < absenceProof {
		return now
	}
	gone, err := saw.isGone()
	// Roles often leave out what is not installed, and the server checks
	// permission first. That settles nothing for a kind that holds objects.
	if gone || apierrors.IsForbidden(err) && g.optional && was.presence == unknown {
		return gateState{presence: absent, missingSince: now.missingSince}
	}
	if now.doubt = err; err == nil {
		now.doubt = errors.New("discovery lacks " + g.kind.groupResource().String() + ", which can still be listed")
	}
	return now
}

// An installation is a loop's life from the arrival of its CRDs to the removal
// of one. Each has a fresh Once, so a CRD that comes back starts the loop again.
// Whatever can fail is retried inside the loop: the Once has no error to swallow.
type installation struct {
	once   sync.Once
	cancel context.CancelFunc
}

// runGates polls discovery, and starts and stops loops and informers to match.
func (c *Controller) runGates(ctx context.Context) {
	defer func() {
		for _, in := range c.informers {
			in.halt()
		}
	}()
	var rung time.Time
	for {
		pause := pollInterval
		if doubt := c.pollGates(ctx); doubt || time.Since(rung) < pollInterval {
			pause = hurriedInterval
		}
		if ctx.Err() != nil {
			return
		}
		c.followGates(ctx)
		c.changed.raise()
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		case <-c.poll:
			rung = time.Now()
			sleep(ctx, discoveryLag)
		}
	}
}

// pollGates reports whether a prompt second poll may settle something.
func (c *Controller) pollGates(ctx context.Context) (hurry bool) {
	listings, failures := map[string]groupListing{}, map[string]error{}
	var outage error
	for _, g := range c.gates {
		was, group := g.current(), g.kind.Group
		// One gate is always polled, since a poll is also what tests the link.
		if was.presence == present && builtIntoServer(group) && g != c.gates[0] {
			continue
		}
		saw := sighting{crdExists: c.crdExists(g.kind)}
		if _, fetched := listings[group]; !fetched && outage == nil {
			listing, err := c.api.discover(ctx, group)
			listings[group], failures[group] = listing, err
			if err != nil && !errors.As(err, new(*apierrors.StatusError)) {
				outage = err // No answer at all: spare the other groups the wait.
			}
		}
		saw.at, saw.offers, saw.err = time.Now(), listings[group][g.kind.Resource], cmp.Or(failures[group], outage)
		saw.isGone = func() (bool, error) { return c.api.isGone(ctx, g.kind, g.namespace) }
		if ctx.Err() != nil {
			return false
		}
		now := g.judge(was, saw)
		g.mu.Lock()
		g.state = now
		g.mu.Unlock()
		hurry = hurry || saw.err != nil || now.presence != absent && now.doubt == nil && !now.missingSince.IsZero()
	}
	return hurry
}

// builtIntoServer reports whether a group's kinds are known not to be CRDs.
func builtIntoServer(group string) bool {
	return !strings.Contains(group, ".") ||
		slices.Contains([]string{"apiextensions.k8s.io", "discovery.k8s.io", "networking.k8s.io"}, group)
}

func (c *Controller) followGates(ctx context.Context) {
	wanted := map[*informer]bool{}
	for _, l := range c.loops {
		if slices.ContainsFunc(l.gates, func(g *crdGate) bool { return g.current().presence != present }) {
			if l.installation.cancel != nil {
				l.installation.cancel()
				l.installation = &installation{}
			}
			continue
		}
		l.installation.once.Do(func() {
			loopCtx, cancel := context.WithCancel(ctx)
			l.installation.cancel = cancel
			c.running.Go(func() { l.run(loopCtx) })
		})
		for _, in := range l.informers {
			wanted[in] = true
		}
	}
	for _, in := range c.informers {
		if wanted[in] {
			in.serve(ctx, in.gate.current().served)
		} else {
			in.clear()
		}
	}
}

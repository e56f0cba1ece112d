package property

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/konglet/konglet"
	"github.com/konglet/konglet/e2e/edge"
	"github.com/konglet/konglet/kong"
)

// No request that a random cluster turns away gets in while the cluster is set up, while
// one of its objects is damaged and mended, when other namespaces try to lift a Gateway's
// plugin, or when a stranger adds an object or deletes a Gateway.
func TestGuardIsNeverLost(t *testing.T) {
	eachSeed(t, func(t *testing.T, w *world, random *rand.Rand) {
		b := newBank(random, w.pods[0])
		// Only this router is promised to keep listeners apart.
		if w.flavor == kong.Expressions {
			b.intruders = append(b.intruders, b.strays...)
		}
		g := &guardCheck{world: w, bank: b, canary: w.addCanary()}
		defer func() {
			if t.Failed() {
				for _, o := range b.objects {
					t.Logf("---\n%.900s", o.manifest())
				}
			}
		}()

		// Kong still holds the last seed's config, so that goes first.
		w.start()
		g.settle()
		g.during("the cluster is set up", func() {
			w.stop()
			w.apply(b.objects...)
			w.start()
			g.settle()
		})
		g.wantCustomersServed("the cluster is set up")

		for _, damages := range [][]damage{b.damages, b.fort.damages} {
			if d := pickDamage(random, damages); d.forbids {
				g.forbid(d)
			} else {
				g.damage(d, random.IntN(4) == 0)
			}
		}
		g.tryAnnexes()

		stranger := pick(random, b.strangers()...)
		if neighbours := b.neighbours(); len(neighbours) > 0 && b.chance(2) {
			stranger = pick(random, neighbours...)
		}
		g.during("another namespace gets "+stranger.manifest(), func() {
			w.apply(stranger)
			g.settle()
		})
		g.wantCustomersServed("another namespace has " + stranger.manifest())
		if stranger.Kind == "Gateway" {
			g.during("that Gateway is deleted", func() {
				w.remove(stranger)
				g.settle()
			})
		}
		w.wantDeltas()
	})
}

type guardCheck struct {
	*world
	*bank
	canary edge.Request
}

// settle returns once the controller has dealt with all changes so far. That also shows
// that none of them stops a bystander's endpoints.
func (g *guardCheck) settle() {
	g.t.Helper()
	g.moveCanary()
	g.awaitCanary(g.canary)
}

// during fails the test if an intruder reaches a pod during a change, or after it.
func (g *guardCheck) during(what string, change func()) {
	g.t.Helper()
	g.t.Log(what)
	for i, outcomes := range edge.Flood(g.t.Context(), g.proxy.Address, g.intruders, 15*time.Millisecond, change) {
		for outcome := range outcomes {
			if outcome.Pod != "" {
				g.t.Fatalf("%+v got in when %s: %v", g.intruders[i], what, outcomes)
			}
		}
	}
}

// wantCustomersServed shows that intruders are not kept out by a Kong that serves nobody.
func (g *guardCheck) wantCustomersServed(when string) {
	g.t.Helper()
	for _, r := range g.customers {
		if outcome := g.send(r); outcome.Pod == "" {
			g.t.Fatalf("%+v gets %s when %s", r, outcome, when)
		}
	}
}

// damage does some harm and undoes it. With restart, a new controller is the first to see the harm.
func (g *guardCheck) damage(d damage, restart bool) {
	replace := func(old, replacement *object) {
		if old != nil && (replacement == nil || replacement.ObjectRef != old.ObjectRef) {
			g.remove(*old)
		}
		if replacement != nil {
			g.apply(*replacement)
		}
	}
	g.during(d.String(), func() {
		if restart {
			g.stop()
			replace(&d.before, d.after)
			g.restart()
			return
		}
		replace(&d.before, d.after)
		g.settle()
	})
	g.during("that is mended", func() {
		replace(d.after, &d.before)
		g.awaitCustomers()
	})
}

func (g *guardCheck) forbid(d damage) {
	g.during(d.String(), func() {
		must(g.t, g.server.SetForbidden(d.before.Kind, true))
		g.restart()
	})
	g.during("that kind is granted again", func() {
		must(g.t, g.server.SetForbidden(d.before.Kind, false))
		g.await("every kind is running", func() bool {
			return !slices.ContainsFunc(g.controller.Kinds(), func(k konglet.KindState) bool { return k.Phase != konglet.PhaseRunning })
		})
		g.awaitCustomers()
	})
}

// restart starts a new controller, and waits until it has pushed or has said why it will not.
func (g *guardCheck) restart() {
	g.start()
	var ready bool
	g.await("the new controller is ready, or holds back", func() bool {
		var detail string
		ready, detail = g.controller.Ready()
		return ready || strings.Contains(detail, "forbidden") || strings.Contains(detail, "global")
	})
	if ready {
		g.settle()
	}
}

func (g *guardCheck) awaitCustomers() {
	g.settle()
	g.await("customers are served again", func() bool {
		return !slices.ContainsFunc(g.customers, func(r edge.Request) bool { return g.send(r).Pod == "" })
	})
}

// tryAnnexes adds all the annexes at once, and removes them again.
func (g *guardCheck) tryAnnexes() {
	annexes, usual := g.annexes(g.pods[1]), g.intruders
	defer func() { g.intruders = usual }()
	// The bank's other intruders have no part in this, and some of them keep Kong busy with handshakes.
	g.intruders = []edge.Request{g.fortIntruder(fortHost, "")}
	var objects []object
	for _, a := range annexes {
		objects, g.intruders = append(objects, a.objects...), append(g.intruders, g.fortIntruder(fortHost, "/"+a.namespace))
	}
	g.during("other namespaces try to lift the Gateway's "+g.fort.reference, func() {
		g.apply(objects...)
		g.settle()
		// This shows that their routes are served or closed, and not merely left out.
		// Without a customer, nothing tells a route that is served from the one beneath it.
		for _, a := range annexes {
			g.await("the route in "+a.namespace+" takes its requests", func() bool {
				outcome := g.send(g.request(fortHost, "/"+a.namespace, g.fort.customer))
				if outcome.Pod == g.pods[1].Name {
					return true
				} else if a.closed {
					return outcome.Status == "500"
				}
				return g.fort.customer == nil
			})
		}
	})
	g.wantCustomersServed("other namespaces have routes on the Gateway")
	g.during("those namespaces are emptied", func() {
		g.remove(objects...)
		g.settle()
	})
}

// pickDamage makes each kind as likely as another, however many things can happen to it.
func pickDamage(random *rand.Rand, damages []damage) damage {
	var kinds []string
	for _, d := range damages {
		kinds = append(kinds, d.before.Kind)
	}
	slices.Sort(kinds)
	kind := pick(random, slices.Compact(kinds)...)
	return pick(random, slices.DeleteFunc(slices.Clone(damages), func(d damage) bool { return d.before.Kind != kind })...)
}

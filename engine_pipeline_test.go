package konglet

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// A scriptedPlane answers each Apply with what the test sends it.
type scriptedPlane struct {
	changed func(ProxyState)
	answers chan planeAnswer

	mu        sync.Mutex
	snapshots []*Snapshot
}

type planeAnswer struct {
	report Report
	err    error
}

func (p *scriptedPlane) Watch(_ context.Context, changed func(ProxyState)) { p.changed = changed }

func (p *scriptedPlane) Apply(ctx context.Context, s *Snapshot) (Report, error) {
	p.mu.Lock()
	p.snapshots = append(p.snapshots, s)
	p.mu.Unlock()
	select {
	case answer := <-p.answers:
		return answer.report, answer.err
	case <-ctx.Done():
		return Report{}, ctx.Err()
	}
}

// applies lists the number of routes in each Snapshot so far.
func (p *scriptedPlane) applies() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	var counts []string
	for _, s := range p.snapshots {
		counts = append(counts, fmt.Sprint(len(s.Routes)))
	}
	return strings.Join(counts, ",")
}

// TestProgrammedFollowsTheDataPlane runs the pipeline with no API server. Each
// case starts from testdata/resolve/base.yaml and one route, all kinds unsynced.
func TestProgrammedFollowsTheDataPlane(t *testing.T) {
	tests := []struct {
		name, steps string
		// applies is as scriptedPlane reports it, and status the Programmed reason
		// that the first route would be given: "" if it is left alone.
		applies, status string
		ready           bool
	}{
		{name: "nothing happens before the sync", steps: "up"},
		{name: "with no proxy a route waits", steps: "sync", status: "Pending"},
		{name: "a starting replica never downgrades", steps: "programmed sync"},
		{name: "status waits for the answer", steps: "up sync", applies: "1"},
		{name: "accepted", steps: "up sync accept", applies: "1", status: "ConfiguredInGateway", ready: true},
		{name: "a late proxy", steps: "sync up accept", applies: "1", status: "ConfiguredInGateway", ready: true},
		{name: "the newest snapshot wins", steps: "up sync add add accept", applies: "1,3", status: "ConfiguredInGateway", ready: true},
		{name: "an edit waits for its own answer", steps: "up sync edit accept", applies: "1,1", ready: true},
		{name: "a failure is retried", steps: "up sync fail wait", applies: "1,1", status: "Pending"},
		{name: "and recovers", steps: "up sync fail wait accept", applies: "1,1", status: "ConfiguredInGateway", ready: true},
		{name: "a permanent failure is not retried at once", steps: "up sync reject pause", applies: "1"},
		{name: "but after a while", steps: "up sync reject wait", applies: "1,1", status: "Pending"},
		{name: "or as soon as something changes", steps: "up sync reject add", applies: "1,2"},
		{name: "a refusal is reported", steps: "up sync refuse", applies: "1", status: "TranslationError", ready: true},
		{name: "and lifted", steps: "up sync refuse up accept", applies: "1,1", status: "ConfiguredInGateway", ready: true},
		{name: "an outage downgrades nothing", steps: "up sync accept add fail", applies: "1,2", status: "ConfiguredInGateway", ready: true},
		{name: "but for what changed in it", steps: "up sync accept edit fail", applies: "1,1", status: "Pending", ready: true},
		{name: "stored config is ready and writes nothing", steps: "stored", ready: true},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				plane := &scriptedPlane{answers: make(chan planeAnswer, 1)}
				c, err := New(Config{REST: &rest.Config{Host: "http://127.0.0.1:1"}, DataPlane: plane, Logger: silentLogger()})
				if err != nil {
					t.Fatal(err)
				}
				put := func(kind string, obj Object) { loopNamed(c, kind).store.put(obj) }
				for _, o := range loadScenario(t, "testdata/resolve/base.yaml").objects {
					put(o.ref.Kind, o.object)
				}
				route, added, can := loadRoute(0, "/"), 0, &Capabilities{}
				ref := refOf(kindHTTPRoute, route)
				put(kindHTTPRoute, route)
				ctx, stop := context.WithCancel(t.Context())
				board := newStatusBoard(c.config.settings(), false, false)
				c.pipeline.post = board.post
				var running sync.WaitGroup
				running.Go(func() { c.pipeline.run(ctx) })
				defer running.Wait()
				defer stop()

				actions := map[string]func(){
					"sync":   func() { markSynced(c) },
					"up":     func() { plane.changed(ProxyState{Capabilities: can}) },
					"stored": func() { plane.changed(ProxyState{Capabilities: can, Stored: true}) },
					"accept": func() { plane.answers <- planeAnswer{} },
					"refuse": func() { plane.answers <- planeAnswer{report: Report{Refused: map[ObjectRef]string{ref: "no"}}} },
					"fail":   func() { plane.answers <- planeAnswer{err: errors.New("down")} },
					"reject": func() { plane.answers <- planeAnswer{err: Permanent(errors.New("too large"))} },
					"pause":  func() { time.Sleep(time.Second) },
					"wait":   func() { time.Sleep(time.Minute) },
					"add":    func() { added++; put(kindHTTPRoute, loadRoute(added, "/more")) },
					"edit":   func() { route = loadRoute(0, "/edited"); route.Generation++; put(kindHTTPRoute, route) },
					"programmed": func() {
						route = route.DeepCopy()
						route.Status.Parents = []gatewayv1.RouteParentStatus{{
							ParentRef: route.Spec.ParentRefs[0], ControllerName: DefaultControllerName,
							Conditions: []metav1.Condition{{Type: conditionProgrammed, Status: "True", ObservedGeneration: 1}},
						}}
					},
				}
				for step := range strings.FieldsSeq(test.steps) {
					synctest.Wait()
					actions[step]()
				}
				synctest.Wait()

				status, live := "", route.DeepCopy()
				if _, v := board.read(ref); v != nil {
					v.mergeInto(live, rowNamed(t, kindHTTPRoute), board.settings, metav1.Now())
				}
				if len(live.Status.Parents) > 0 {
					status = meta.FindStatusCondition(live.Status.Parents[0].Conditions, conditionProgrammed).Reason
				}
				ready, detail := c.Ready()
				if plane.applies() != test.applies || status != test.status || ready != test.ready || !ready && detail == "" {
					t.Errorf("applied %q, status %q, ready %t (%q)", plane.applies(), status, ready, detail)
				}
			})
		})
	}
}

func TestRoutesThatComeAndGoAreForgotten(t *testing.T) {
	tests := []struct {
		name                   string
		synced, proxy, answers bool
	}{
		{name: "before the first sync"},
		{name: "without a data plane", synced: true},
		{name: "before the proxy is found", synced: true, proxy: true},
		{name: "while its first push hangs", synced: true, proxy: true, answers: true},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			config := Config{REST: &rest.Config{Host: "http://127.0.0.1:1"}, Logger: silentLogger()}
			if test.proxy {
				config.DataPlane = &scriptedPlane{}
			}
			c, err := New(config)
			if err != nil {
				t.Fatal(err)
			}
			p, routes := c.pipeline, loopNamed(c, kindHTTPRoute).store
			t.Cleanup(p.running.Wait)
			if test.synced {
				markSynced(c)
			}
			if test.answers {
				p.setProxy(ProxyState{Capabilities: &Capabilities{}})
			}
			for _, o := range loadScenario(t, "testdata/resolve/base.yaml").objects {
				loopNamed(c, o.ref.Kind).store.put(o.object)
			}
			done := make(chan applied, 1)
			p.step(t.Context(), done)
			remembered := func() int {
				return len(p.inbox) + len(p.resolver.cells) + len(p.resolver.configChanged) +
					len(p.tracker.unaccepted) + len(p.tracker.unposted) + len(p.tracker.deferred)
			}
			before := remembered()
			for i := range 1000 {
				route := loadRoute(i, "/")
				routes.put(route)
				p.step(t.Context(), done)
				routes.remove(keyOf(route))
				p.step(t.Context(), done)
			}
			if after := remembered(); after > before {
				t.Errorf("%d entries have become %d", before, after)
			}
		})
	}
}

func markSynced(c *Controller) {
	for _, in := range c.gate.informers {
		in.mu.Lock()
		in.followers = []*follower{{informer: in.informer, synced: true, pass: &pass{level: true}}}
		in.mu.Unlock()
		in.gated.set(gateState{presence: present})
	}
	c.gate.changed.raise()
}

package konglet_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-logr/logr/testr"
	"github.com/konglet/konglet"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// A hostWorld is a world in which the test makes the Controller, with loops over Widgets
// and Gadgets. They write what they see in a journal.
type hostWorld struct {
	*world
	widgets, gadgets *konglet.Cache[*Cluster]
	stop             context.CancelFunc
	stopped          chan struct{}

	mu      sync.Mutex
	journal []string
}

var keyA = konglet.Key{Namespace: "default", Name: "a"}

// inHostWorld runs a test on synctest's clock.
func inHostWorld(t *testing.T, test func(*hostWorld)) {
	synctest.Test(t, func(t *testing.T) {
		w := &hostWorld{
			world:   newWorld(t, story{}),
			widgets: konglet.NewCache[*Cluster](exampleKind("Widget", "widgets"), nil),
			gadgets: konglet.NewCache[*Cluster](exampleKind("Gadget", "gadgets"), nil),
		}
		manifests, err := os.ReadFile("testdata/controller/widgets.yaml")
		w.must(err)
		w.must(w.server.Apply(string(manifests)))
		test(w)
	})
}

func (w *hostWorld) run(config konglet.Config, loops ...*konglet.Loop) {
	config.REST, config.Logger = w.server.REST(), testr.New(w.t)
	config.REST.Transport = faultyTransport{w.world, config.REST.Transport}
	var err error
	w.controller, err = konglet.New(config)
	w.must(err)
	w.must(w.controller.Register(loops...))
	var ctx context.Context
	ctx, w.stop = context.WithCancel(w.t.Context())
	w.stopped = make(chan struct{})
	go func() {
		defer close(w.stopped)
		w.must(w.controller.Run(ctx))
	}()
	w.t.Cleanup(func() { <-w.stopped })
}

func (w *hostWorld) note(words ...any) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.journal = append(w.journal, strings.TrimSpace(fmt.Sprintln(words...)))
}

// want lets time pass, and checks what has been noted since it was last called.
func (w *hostWorld) want(after time.Duration, lines ...string) {
	w.t.Helper()
	time.Sleep(after)
	synctest.Wait()
	w.mu.Lock()
	defer w.mu.Unlock()
	if !slices.Equal(w.journal, lines) {
		w.t.Fatalf("got %q, want %q", w.journal, lines)
	}
	w.journal = nil
}

func (w *hostWorld) removeGadgets() {
	w.must(w.server.Delete(konglet.ObjectRef{Kind: "CustomResourceDefinition", Name: "gadgets.example.com"}))
}

// look says what a Cache has under a key.
func look(objects *konglet.Cache[*Cluster], key konglet.Key) string {
	switch _, err := objects.Get(key); {
	case err == nil:
		return "found"
	case apierrors.IsNotFound(err):
		return "missing"
	}
	return "unknown"
}

func doNothing(context.Context, konglet.Key) (konglet.Result, error) { return konglet.Result{}, nil }

func TestUnknownIsNeverEmptyForAHost(t *testing.T) {
	other := konglet.Key{Namespace: "other", Name: "a"}
	for _, test := range []struct {
		name       string
		change     func(*hostWorld)
		namespaces []string
		// want is what Get says of keyA and of other, and then a part of Err.
		want, err string
	}{
		{name: "synced", want: "found missing", err: "<nil>"},
		{name: "its first list is slow", change: func(w *hostWorld) { w.reads.Store("widgets", "1h") }, want: "unknown unknown", err: "has not synced"},
		{name: "it is forbidden", change: func(w *hostWorld) { w.must(w.server.SetForbidden("Widget", true)) }, want: "unknown unknown", err: "missing permission"},
		{name: "its loop waits for another CRD", change: (*hostWorld).removeGadgets, want: "unknown unknown", err: "waits for a CRD"},
		{name: "it watches one namespace", namespaces: []string{"default"}, want: "found unknown", err: "<nil>"},
		{name: "its own CRD is absent", want: "missing missing", err: "<nil>", change: func(w *hostWorld) {
			w.must(w.server.Delete(konglet.ObjectRef{Kind: "CustomResourceDefinition", Name: "widgets.example.com"}))
		}},
	} {
		t.Run(test.name, func(t *testing.T) {
			inHostWorld(t, func(w *hostWorld) {
				if test.change != nil {
					test.change(w)
				}
				w.run(konglet.Config{HostLoopsOnly: true, Namespaces: test.namespaces},
					konglet.NewLoop("widgets", w.widgets, doNothing, &konglet.LoopOptions{Triggers: []konglet.Trigger{konglet.On(w.gadgets, nil)}}))
				w.want(5 * time.Second)
				if got := look(w.widgets, keyA) + " " + look(w.widgets, other); got != test.want || !strings.Contains(fmt.Sprint(w.widgets.Err()), test.err) {
					w.t.Errorf("got %q and %v", got, w.widgets.Err())
				}
			})
		})
	}
}

func TestCacheThatNothingFillsSaysSo(t *testing.T) {
	orphan := konglet.NewCache(exampleKind("Widget", "widgets"), &konglet.CacheOptions[*Cluster]{
		Indexes: map[string]func(*Cluster) []string{"none": func(*Cluster) []string { return nil }},
	})
	for name, use := range map[string]func() error{
		"Get":          func() error { _, err := orphan.Get(keyA); return err },
		"ByIndex":      func() error { _, err := orphan.ByIndex("none", ""); return err },
		"Create":       func() error { _, err := orphan.Create(t.Context(), &Cluster{}); return err },
		"UpdateStatus": func() error { return orphan.UpdateStatus(t.Context(), keyA, func(*Cluster) {}) },
		"List": func() (err error) {
			defer func() { err, _ = recover().(error) }()
			orphan.List("")
			return nil
		},
	} {
		if err := use(); !konglet.IsPermanent(err) || !strings.Contains(err.Error(), "the cache of Widget: nothing fills it") {
			t.Errorf("%s gives %v", name, err)
		}
	}
}

func TestCacheOfALoopThatIsOffListsNothing(t *testing.T) {
	widgets := konglet.NewCache[*Cluster](exampleKind("Widget", "widgets"), nil)
	konglet.NewLoop("widgets", widgets, doNothing, &konglet.LoopOptions{Disabled: true})
	if found := widgets.List(""); len(found) > 0 || widgets.Err() == nil {
		t.Errorf("got %v and %v", found, widgets.Err())
	}
}

func TestFirstConfigGoesWithoutAHostsCacheThatCannotSync(t *testing.T) {
	for _, test := range []struct {
		name, version, fields, reads string
		waits                        time.Duration
	}{
		{name: "its CRD serves another version", version: "v9"},
		{name: "the server refuses its selector", version: "v1", fields: "no.such=field"},
		{name: "its lists keep failing", version: "v1", reads: "500", waits: 110 * time.Second},
	} {
		t.Run(test.name, func(t *testing.T) {
			inHostWorld(t, func(w *hostWorld) {
				kind := exampleKind("Widget", "widgets")
				kind.Versions = []string{test.version}
				widgets := konglet.NewCache(kind, &konglet.CacheOptions[*Cluster]{FieldSelector: test.fields})
				w.reads.Store("widgets", test.reads)
				w.run(konglet.Config{DataPlane: w.proxies[0], OnApply: func(konglet.ApplyStats) { w.note("applied", look(widgets, keyA)) }},
					konglet.NewLoop("widgets", widgets, doNothing, nil))
				w.want(test.waits)
				w.want(20*time.Second, "applied unknown")
			})
		})
	}
}

func TestFirstApplyAndReadyWaitForAHostsCaches(t *testing.T) {
	inHostWorld(t, func(w *hostWorld) {
		w.reads.Store("gadgets", "20s")
		w.run(konglet.Config{DataPlane: w.proxies[0], OnApply: func(konglet.ApplyStats) { w.note("applied", look(w.gadgets, keyA)) }},
			konglet.NewTask("inputs", nil, &konglet.LoopOptions{Triggers: []konglet.Trigger{konglet.On(w.gadgets, nil)}}))
		w.want(15 * time.Second)
		if ready, detail := w.controller.Ready(); ready || !strings.Contains(detail, "waiting for inputs") {
			w.t.Errorf("Ready gives %t, %q", ready, detail)
		}
		w.reads.Delete("gadgets")
		w.want(time.Minute, "applied found")
	})
}

func TestReconcileInFlightKeepsItsObjectWhenAnotherCRDGoes(t *testing.T) {
	inHostWorld(t, func(w *hostWorld) {
		w.run(konglet.Config{HostLoopsOnly: true}, konglet.NewLoop("widgets", w.widgets, func(ctx context.Context, key konglet.Key) (konglet.Result, error) {
			<-ctx.Done()
			time.Sleep(10 * time.Second)
			w.note(look(w.widgets, key), len(w.widgets.List("")))
			return konglet.Result{}, nil
		}, &konglet.LoopOptions{Needs: []konglet.Kind{exampleKind("Gadget", "gadgets")}}))
		w.want(5 * time.Second)
		w.removeGadgets()
		w.want(time.Minute, "found 1")
		w.note(look(w.widgets, keyA))
		w.want(0, "unknown")
	})
}

func TestOptionalTriggerFollowsItsCRD(t *testing.T) {
	inHostWorld(t, func(w *hostWorld) {
		w.removeGadgets()
		sameName := func(g *Cluster) []konglet.Key { return []konglet.Key{{Namespace: g.Namespace, Name: g.Name}} }
		w.run(konglet.Config{HostLoopsOnly: true}, konglet.NewLoop("widgets", w.widgets, func(_ context.Context, key konglet.Key) (konglet.Result, error) {
			w.note(key.Name, look(w.gadgets, key))
			return konglet.Result{}, nil
		}, &konglet.LoopOptions{Triggers: []konglet.Trigger{konglet.On(w.gadgets, sameName).Optional()}}))
		w.want(10*time.Second, "a missing")
		w.reads.Store("gadgets", "20s")
		w.must(w.server.Install("Gadget"))
		w.want(15 * time.Second)
		w.reads.Delete("gadgets")
		w.want(time.Minute, "a missing")
		w.must(w.server.Apply("{apiVersion: example.com/v1, kind: Gadget, metadata: {name: b}}"))
		w.want(time.Second, "b found")
		w.must(w.server.Delete(konglet.ObjectRef{Kind: "Gadget", Name: "b"}))
		w.want(time.Second, "b missing")
		w.removeGadgets()
		w.want(time.Minute, "a missing")
	})
}

func TestTaskRunsWhileItsCRDIsInstalledAndItsReplicaLeads(t *testing.T) {
	inHostWorld(t, func(w *hostWorld) {
		tries := 0
		w.run(konglet.Config{HostLoopsOnly: true, Election: w.elect}, konglet.NewTask("poller", func(ctx context.Context) error {
			tries++
			w.note("started", w.controller.Leading(), look(w.gadgets, keyA))
			switch tries {
			case 1:
				return errors.New("it failed")
			case 2:
				panic("it broke")
			}
			<-ctx.Done()
			w.note("stopped", w.controller.Leading())
			return ctx.Err()
		}, &konglet.LoopOptions{Triggers: []konglet.Trigger{konglet.On(w.gadgets, nil)}}))
		w.want(time.Minute)
		w.change(step{Lead: new(true)})
		w.want(time.Minute, "started true found", "started true found", "started true found")
		w.removeGadgets()
		w.want(time.Minute, "stopped true")
		w.must(w.server.Install("Gadget"))
		w.want(time.Minute, "started true missing")
		w.change(step{Lead: new(false)})
		w.want(time.Minute, "stopped false")
	})
}

func TestReconcileThatOverrunsItsTimeoutIsRetried(t *testing.T) {
	inHostWorld(t, func(w *hostWorld) {
		w.run(konglet.Config{HostLoopsOnly: true}, konglet.NewLoop("widgets", w.widgets, func(ctx context.Context, _ konglet.Key) (konglet.Result, error) {
			<-ctx.Done()
			w.note(ctx.Err())
			return konglet.Result{}, ctx.Err()
		}, &konglet.LoopOptions{Timeout: time.Minute}))
		w.want(59 * time.Second)
		w.want(65*time.Second, "context deadline exceeded", "context deadline exceeded")
	})
}

func TestShutdownGivesReconcilesTheirGracePeriod(t *testing.T) {
	for _, test := range []struct {
		name         string
		grace, takes time.Duration
		// The reconcile has 10 s to go when Run is told to stop.
		want []string
	}{
		{"with none, it is cut short", 0, 0, []string{"cut short"}},
		{"with enough, it writes as the leader", time.Minute, 10 * time.Second, []string{"<nil> true", "Ready=True", "Widget a Done from example.com/widgets"}},
		{"with too little, it is cut short later", 3 * time.Second, 3 * time.Second, []string{"cut short"}},
	} {
		t.Run(test.name, func(t *testing.T) {
			inHostWorld(t, func(w *hostWorld) {
				began := make(chan struct{})
				config := konglet.Config{HostLoopsOnly: true, GracePeriod: test.grace, Lease: konglet.Key{Namespace: "default", Name: "leader"}}
				w.run(config, konglet.NewLoop("widgets", w.widgets, func(ctx context.Context, key konglet.Key) (konglet.Result, error) {
					close(began) // A second reconcile would panic.
					select {
					case <-ctx.Done():
						w.note("cut short")
					case <-time.After(10 * time.Second):
						konglet.Emit(ctx, konglet.Event{Reason: "Done"})
						w.note(w.widgets.UpdateStatus(ctx, key, func(c *Cluster) {
							konglet.SetCondition(&c.Status.Conditions, konglet.ReadyCondition(c, ""))
						}), w.controller.Leading())
					}
					return konglet.Result{}, nil
				}, &konglet.LoopOptions{EventSource: "example.com/widgets", Delay: func(a konglet.Attempt) time.Duration {
					if a.Err != nil {
						w.note(a.Err)
					}
					return 0
				}}))
				<-began
				start := time.Now()
				w.stop()
				<-w.stopped
				if took := time.Since(start); took != test.takes {
					w.t.Errorf("stopping took %v", took)
				}
				if conditions, _ := w.conditions(konglet.ObjectRef{Kind: "Widget", Namespace: "default", Name: "a"}); conditions != "" {
					w.note(conditions)
				}
				for _, obj := range w.server.List("Event") {
					event := convert[corev1.Event](w.world, obj)
					w.note(event.InvolvedObject.Kind, event.InvolvedObject.Name, event.Reason, "from", event.Source.Component)
				}
				w.want(0, test.want...)
			})
		})
	}
}

func TestFinalizerHoldsAnObjectUntilItIsCleanedUp(t *testing.T) {
	inHostWorld(t, func(w *hostWorld) {
		outcomes := []func() (konglet.Result, error){
			func() (konglet.Result, error) { return konglet.Result{}, errors.New("it failed") },
			func() (konglet.Result, error) { return konglet.Result{RequeueAfter: time.Minute}, nil },
			func() (konglet.Result, error) { return konglet.Result{}, nil },
		}
		finalizers := func(key konglet.Key) any {
			if widget, err := w.widgets.Get(key); err == nil {
				return widget.Finalizers
			}
			return "gone"
		}
		everyWidget := func(*Cluster) []konglet.Key { return []konglet.Key{keyA} }
		w.run(konglet.Config{HostLoopsOnly: true}, konglet.NewLoop("widgets", w.widgets, func(_ context.Context, key konglet.Key) (konglet.Result, error) {
			w.note(key.Name, finalizers(key))
			return konglet.Result{}, nil
		}, &konglet.LoopOptions{
			// The second lets no update through, not even the one that says that a deletion has begun.
			Predicates: []konglet.Predicate{konglet.NameHasSuffix("ours"), func(c konglet.Change) bool { return c.Type == konglet.Created }},
			Triggers:   []konglet.Trigger{konglet.On(w.gadgets, everyWidget, konglet.NameHasSuffix("b"))},
			Finalizer: konglet.Finalizer{Name: "example.com/hold", Cleanup: func(_ context.Context, key konglet.Key) (konglet.Result, error) {
				w.note("cleaning", finalizers(key))
				next := outcomes[0]
				outcomes = outcomes[1:]
				return next()
			}},
		}))
		w.must(w.server.Apply("{apiVersion: example.com/v1, kind: Gadget, metadata: {name: b}}"))
		w.want(5*time.Second, "a []")
		w.must(w.server.Apply("{apiVersion: example.com/v1, kind: Widget, metadata: {name: ours, finalizers: [example.com/theirs]}}"))
		w.want(time.Second, "ours [example.com/theirs example.com/hold]")
		w.must(w.server.Delete(konglet.ObjectRef{Kind: "Widget", Name: "ours"}))
		const cleaning = "cleaning [example.com/theirs example.com/hold]"
		w.want(time.Second, cleaning, cleaning)
		w.want(time.Minute, cleaning)
		w.note(finalizers(konglet.Key{Namespace: "default", Name: "ours"}))
		w.want(0, "[example.com/theirs]")
	})
}

func TestHostWithItsOwnNameLeavesKongsClassAlone(t *testing.T) {
	for _, test := range []struct {
		name   string
		config konglet.Config
		writes bool
	}{
		{"its own name", konglet.Config{ControllerName: "example.com/host"}, false},
		{"unless it asks for the class", konglet.Config{ControllerName: "example.com/host", IngressClass: "kong"}, true},
		{"or serves it", konglet.Config{ControllerName: "example.com/host", DataPlane: &recordingProxy{}}, true},
		{"the default name", konglet.Config{}, true},
	} {
		t.Run(test.name, func(t *testing.T) {
			inHostWorld(t, func(w *hostWorld) {
				w.must(w.server.Apply(`{apiVersion: configuration.konghq.com/v1, kind: KongConsumer, metadata: {name: ann, annotations: {kubernetes.io/ingress.class: kong}}, username: ann}`))
				w.run(test.config)
				w.want(time.Minute)
				if conditions, _ := w.conditions(konglet.ObjectRef{Kind: "KongConsumer", Namespace: "default", Name: "ann"}); (conditions != "") != test.writes {
					w.t.Errorf("the consumer has the conditions %q", conditions)
				}
			})
		})
	}
}

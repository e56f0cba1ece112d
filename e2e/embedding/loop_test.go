package embedding

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"go.uber.org/goleak"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"

	"github.com/konglet/konglet"
	"github.com/konglet/konglet/e2e/cluster"
)

func widgetCache() *konglet.Cache[*widget] { return konglet.NewCache[*widget](widgetKind(), nil) }

func TestLoopsOfOneKindShareAnInformer(t *testing.T) {
	c := shared.Get(t)
	c.Apply(t, widgetYAML("a", "size: 1")+"---\n"+widgetYAML("b", "size: 2")+"---\n"+widgetYAML("odd", "size: big"))
	typed := konglet.NewCache(widgetKind(), &konglet.CacheOptions[*widget]{Indexes: map[string]func(*widget) []string{
		"size": func(w *widget) []string { return []string{fmt.Sprint(w.Spec.Size)} },
	}})
	loose := konglet.NewCache[*unstructured.Unstructured](widgetKind(), nil)
	// A server whose own cache is still filling would make the informer start again.
	cluster.Eventually(t, "the server's cache has the Widgets", func() error {
		widgets := schema.GroupVersionResource{Group: "example.com", Version: "v1", Resource: "widgets"}
		cached, err := c.Dynamic.Resource(widgets).List(t.Context(), metav1.ListOptions{ResourceVersion: "0"})
		if err != nil {
			return err
		}
		return equal(len(cached.Items), 3)
	})
	var first, second transcript
	proxy := c.Proxy(t)
	h := startHost(t, konglet.Config{REST: proxy.Config(c.Config)},
		konglet.NewLoop("typed", typed, func(ctx context.Context, key konglet.Key) (konglet.Result, error) {
			// Even the first reconcile sees the whole list, indexed.
			if found, err := typed.ByIndex("size", "2"); err != nil || len(found) != 1 || len(typed.List("shop")) != 2 {
				t.Errorf("by index: %v, %v; listed: %v", found, err, typed.List("shop"))
			}
			return first.reconcile(ctx, key)
		}, nil),
		konglet.NewLoop("loose", loose, second.reconcile, nil),
		konglet.NewLoop("off", konglet.NewCache[*widget](gadgetKind(), nil), second.reconcile, &konglet.LoopOptions{Disabled: true}))
	cluster.Eventually(t, "both loops have run", func() error {
		ready, detail := h.Ready()
		return errors.Join(equal(first.count("<"), 3), equal(second.count("<"), 3), equal(fmt.Sprint(ready, detail), "true"))
	})

	odd := konglet.Key{Namespace: "shop", Name: "odd"}
	if _, err := typed.Get(odd); !konglet.IsPermanent(err) {
		t.Errorf("an object that does not decode gives %v", err)
	}
	_, err := loose.Get(odd)
	must(t, err)

	cluster.Eventually(t, "the informer watches", func() error { return proxy.Watching("widgets") })
	cluster.Consistently(t, quiet, "there is only one informer", func() error {
		// One informer may try a streamed list, and then lists and watches.
		seen := map[string]bool{}
		for _, r := range proxy.Requests(func(r cluster.Request) bool { return r.Resource != "" && r.Handled() }) {
			what := r.Verb + r.URL.Query().Get("sendInitialEvents")
			if seen[what] || r.Resource != "widgets" {
				return fmt.Errorf("unexpected request %v", r)
			}
			seen[what] = true
		}
		return nil
	})
}

func TestWorkersNeverShareAKey(t *testing.T) {
	c := shared.Get(t)
	const workers = 3
	for i := range workers + 1 {
		c.Apply(t, widgetYAML(fmt.Sprint("w", i), ""))
	}
	widgets, release := widgetCache(), make(chan struct{})
	var busy sync.Map
	var active, lastSize atomic.Int32
	startHost(t, konglet.Config{REST: c.Config}, konglet.NewLoop("widgets", widgets, func(ctx context.Context, key konglet.Key) (konglet.Result, error) {
		if _, taken := busy.LoadOrStore(key, true); taken {
			t.Errorf("%s has two workers", key)
		}
		defer busy.Delete(key)
		active.Add(1)
		defer active.Add(-1)
		select {
		case <-release:
		case <-ctx.Done():
		}
		if w, err := widgets.Get(key); err == nil && key.Name == "w0" {
			lastSize.Store(int32(w.Spec.Size))
		}
		time.Sleep(50 * time.Millisecond) // Several of the edits below arrive meanwhile.
		return konglet.Result{}, nil
	}, &konglet.LoopOptions{Workers: workers}))

	allBusy := func() error { return equal(active.Load(), workers) }
	cluster.Eventually(t, "every worker is busy", allBusy)
	cluster.Consistently(t, quiet, "there are no more", allBusy)
	close(release)
	for size := range 31 {
		c.Patch(t, "Widget", "shop/w0", fmt.Sprintf("spec: {size: %d}", size))
	}
	cluster.Eventually(t, "the last edit is seen", func() error { return equal(lastSize.Load(), 30) })
}

func TestRequeuesErrorsAndPanics(t *testing.T) {
	c := shared.Get(t)
	for _, name := range []string{"fine", "later", "flaky", "panics", "hopeless"} {
		c.Apply(t, widgetYAML(name, ""))
	}
	var calls, attempts transcript
	reconcile := func(ctx context.Context, key konglet.Key) (konglet.Result, error) {
		_, _ = calls.reconcile(ctx, key)
		switch n := calls.count(key.Name); {
		case n > 2 || key.Name == "fine":
			return konglet.Result{}, nil
		case key.Name == "later":
			return konglet.Result{RequeueAfter: 10 * time.Millisecond}, nil
		case key.Name == "panics":
			panic("out of range")
		case key.Name == "hopeless":
			return konglet.Result{}, konglet.Permanent(errors.New("never"))
		}
		return konglet.Result{}, errors.New("not yet")
	}
	h := startHost(t, konglet.Config{REST: c.Config}, konglet.NewLoop("widgets", widgetCache(), reconcile, &konglet.LoopOptions{
		Delay: func(a konglet.Attempt) time.Duration {
			fmt.Fprintln(&attempts, a.Key.Name, a.Failures, a.Err)
			return konglet.Backoff{}.Delay(a)
		},
	}))
	counted := func() error {
		got := fmt.Sprint(calls.count("fine"), calls.count("later"), calls.count("flaky"), calls.count("panics"), calls.count("hopeless"))
		return equal(got, "1 3 3 3 1")
	}
	cluster.Eventually(t, "each is retried as it should be", counted)
	cluster.Consistently(t, quiet, "and no more", counted)
	must(t, errors.Join(attempts.has("flaky 2 not yet")(), h.log.has("out of range")(), h.log.has("TestRequeuesErrorsAndPanics.func1")()))
}

func TestLogsGoToTheHostsLoggers(t *testing.T) {
	c := shared.Get(t)
	var global, own transcript
	defer klog.CaptureState().Restore()
	klog.SetLogger(global.logger())

	// client-go logs the warning that the server sends for this deprecated kind.
	endpoints := konglet.Kind{Name: "Endpoints", Resource: "endpoints", Versions: []string{"v1"}}
	config := rest.CopyConfig(c.Config)
	config.WarningHandler = nil
	c.Apply(t, widgetYAML("a", ""))
	speak := func(ctx context.Context, _ konglet.Key) (konglet.Result, error) {
		logr.FromContextOrDiscard(ctx).Info("Hello")
		return konglet.Result{}, nil
	}
	h := startHost(t, konglet.Config{REST: config},
		konglet.NewLoop("plain", widgetCache(), speak, nil),
		konglet.NewLoop("endpoints", konglet.NewCache[*widget](endpoints, nil), speak, nil),
		konglet.NewLoop("custom", widgetCache(), speak, &konglet.LoopOptions{
			Logger:       own.logger(),
			ObjectLogger: func(log logr.Logger, key konglet.Key) logr.Logger { return log.WithValues("widget", key.Name) },
		}))
	cluster.Eventually(t, "each logger has its lines", func() error {
		return errors.Join(
			h.log.has(`"msg"="Hello" "loop"="plain" "object"="shop/a"`)(),
			own.has(`"msg"="Hello" "loop"="custom" "widget"="a"`)(),
			h.log.has("v1 Endpoints is deprecated")())
	})
	h.stop()
	klog.Background().Info("Still the host's")
	must(t, errors.Join(global.has("Still the host's")(), equal(global.count("\n"), 1), equal(h.log.count(`"custom"`), 0)))
}

func TestHostLoopFollowsItsCRDs(t *testing.T) {
	c := cluster.Start(t, cluster.Options{})
	kind := widgetKind()
	kind.Versions = []string{"v2", "v1", "v1beta1"}
	widgets := konglet.NewCache[*widget](kind, nil)
	var calls transcript
	reconcile := func(ctx context.Context, key konglet.Key) (konglet.Result, error) {
		if w, err := widgets.Get(key); err == nil && w.Spec.Size > 0 {
			fmt.Fprintf(&calls, "<size %d>", w.Spec.Size)
		}
		return calls.reconcile(ctx, key)
	}
	h := startHost(t, konglet.Config{REST: c.Config},
		konglet.NewLoop("widgets", widgets, reconcile, &konglet.LoopOptions{Needs: []konglet.Kind{gadgetKind()}}))
	cluster.Eventually(t, "it waits for Widgets", h.in("widgets", "absent  widgets.example.com"))

	c.InstallCRDs(t, crds(t, "Widget")...)
	c.Apply(t, widgetYAML("early", ""))
	cluster.Eventually(t, "it waits for Gadgets", h.in("widgets", "absent  gadgets.example.com"))
	must(t, equal(calls.String(), ""))
	c.InstallCRDs(t, crds(t, "Gadget")...)
	cluster.Eventually(t, "it starts", calls.has("<shop/early>"))

	for _, name := range []string{"second", "third"} {
		c.RemoveCRDs(t, "Widget")
		cluster.Eventually(t, "it stops", func() error {
			return errors.Join(h.in("widgets", "absent")(), equal(len(widgets.List("")), 0))
		})
		c.InstallCRDs(t, crds(t, "Widget")...)
		c.Apply(t, widgetYAML(name, ""))
		cluster.Eventually(t, "it starts again", calls.has(name))
	}
	cluster.Eventually(t, "it runs at the best version", h.in("widgets", "running v1 "))

	older := crds(t, "Widget")[0]
	older.Spec.Versions[0].Served = false
	c.InstallCRDs(t, older)
	cluster.Eventually(t, "it moves to the version that is left", func() error {
		must(t, equal(len(widgets.List("")), 1))
		return h.in("widgets", "running v1beta1")()
	})
	// The first edit may arrive with the new version's list. The second cannot.
	for size := 1; size <= 2; size++ {
		c.Patch(t, "Widget", "shop/third", fmt.Sprintf("spec: {size: %d}", size))
		cluster.Eventually(t, "it still sees changes", calls.has(fmt.Sprintf("<size %d>", size)))
	}
}

func TestTwoControllersInOneProcess(t *testing.T) {
	c := shared.Get(t)
	a := startHost(t, konglet.Config{REST: c.Config, ControllerName: "example.com/a"})
	b := startHost(t, konglet.Config{REST: c.Config, ControllerName: "example.com/b"})
	var shop, farm transcript
	inShop := startHost(t, konglet.Config{REST: c.Config, Namespaces: []string{"shop"}}, konglet.NewLoop("widgets", widgetCache(), shop.reconcile, nil))
	startHost(t, konglet.Config{REST: c.Config, Namespaces: []string{"farm"}}, konglet.NewLoop("widgets", widgetCache(), farm.reconcile, nil))
	c.Apply(t, classYAML("a1", "example.com/a")+"---\n"+classYAML("b1", "example.com/b"))
	c.Apply(t, manifest("Widget", "shop/one", "")+"---\n"+manifest("Widget", "farm/one", ""))
	accepted := func(class, status string) func() error {
		return hasCondition(t, c, "GatewayClass", class, "Accepted="+status)
	}
	cluster.Eventually(t, "each does its own work", func() error {
		return errors.Join(accepted("a1", "True")(), accepted("b1", "True")(), equal(shop.String(), "<shop/one>"), equal(farm.String(), "<farm/one>"))
	})

	a.stop()
	inShop.stop()
	c.Apply(t, classYAML("a2", "example.com/a")+"---\n"+classYAML("b2", "example.com/b")+"---\n"+manifest("Widget", "farm/two", ""))
	cluster.Eventually(t, "the others carry on", func() error { return errors.Join(accepted("b2", "True")(), farm.has("<farm/two>")()) })
	must(t, errors.Join(accepted("a2", "Unknown")(), equal(b.log.count("example.com/a"), 0), equal(b.log.count(`"error"`), 0)))
}

func TestRunLeavesNoGoroutine(t *testing.T) {
	c := shared.Get(t)
	c.Apply(t, widgetYAML("a", "")+"---\n"+classYAML("kong", konglet.DefaultControllerName))
	informer := startSecretInformer(t, c)
	refuseAll := c.Proxy(t)
	refuseAll.SetFault(func(context.Context, cluster.Request) *apierrors.StatusError {
		return apierrors.NewGenericServerResponse(http.StatusServiceUnavailable, "get", corev1.Resource(""), "", "", 0, false)
	})

	for name, config := range map[string]*rest.Config{"at work": c.Config, "in an outage": refuseAll.Config(c.Config)} {
		t.Run(name, func(t *testing.T) {
			before := goleak.IgnoreCurrent()
			controller, err := konglet.New(konglet.Config{REST: config, Logger: new(transcript).logger(), Lease: konglet.Key{Namespace: "shop", Name: "leader"}})
			must(t, err)
			var reconciling atomic.Bool
			none := func(konglet.Object) []konglet.Key { return nil }
			must(t, controller.Register(konglet.NewLoop("widgets", widgetCache(), func(ctx context.Context, _ konglet.Key) (konglet.Result, error) {
				reconciling.Store(true)
				defer reconciling.Store(false)
				konglet.Emit(ctx, konglet.Event{Reason: "Seen"})
				<-ctx.Done()
				time.Sleep(quiet) // Run must wait for this.
				return konglet.Result{}, nil
			}, &konglet.LoopOptions{Workers: 4, Triggers: []konglet.Trigger{
				konglet.OnInformer(informer, none),
				konglet.OnChannel(make(chan konglet.Object), none),
				konglet.On(konglet.NewCache[*metav1.PartialObjectMetadata](gadgetKind(), nil), nil),
			}})))
			stop := cluster.Run(t, controller)
			cluster.Eventually(t, "it is under way", func() error {
				return equal(reconciling.Load() || len(refuseAll.Requests(func(cluster.Request) bool { return config != c.Config })) > 10, true)
			})
			stop()
			must(t, equal(reconciling.Load(), false))
			// net/http's goroutines end a little after their connections are closed, and
			// goleak waits under half a second for them. Waiting much longer than these
			// tries take would let a leaked connection close by its own idle timeout.
			leak := goleak.Find(before)
			for try := 0; leak != nil && try < 50; try++ {
				leak = goleak.Find(before)
			}
			must(t, leak)
		})
	}
}

package embedding

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"github.com/konglet/konglet"
	"github.com/konglet/konglet/e2e/cluster"
)

// grantedTo returns an account that has only what Controller.Permissions lists for a loop.
func grantedTo(t *testing.T, c *cluster.Cluster, account string, loop *konglet.Loop) *rest.Config {
	t.Helper()
	controller, err := konglet.New(konglet.Config{REST: &rest.Config{}, HostLoopsOnly: true})
	must(t, err)
	must(t, controller.Register(loop))
	var rules []rbacv1.PolicyRule
	for _, p := range controller.Permissions() {
		rules = append(rules, rbacv1.PolicyRule{APIGroups: []string{p.Group}, Resources: []string{p.Resource}, Verbs: p.Verbs})
	}
	text, err := yaml.Marshal(rules)
	must(t, err)
	c.ApplyRoles(t, "shop", account, fmt.Sprintf(`
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: %[1]s}
rules:
%[2]s
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: %[1]s}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: %[1]s}
subjects: [{kind: ServiceAccount, namespace: shop, name: %[1]s}]`, account, text))
	return c.ServiceAccount(t, "shop", account)
}

// stallWatches keeps a host from hearing of any change.
func stallWatches(proxy *cluster.Proxy) {
	proxy.SetFault(func(ctx context.Context, r cluster.Request) *apierrors.StatusError {
		if r.IsRead() {
			<-ctx.Done()
		}
		return nil
	})
	proxy.EndWatches()
}

func shopKey(name string) konglet.Key { return konglet.Key{Namespace: "shop", Name: name} }

func ownWidget(name string, size int) *widget {
	w := &widget{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name, Labels: map[string]string{"ours": "yes"}}}
	w.Spec.Size = size
	return w
}

func errOf[T any](_ T, err error) error { return err }

// The watch is stalled throughout, so the Cache knows only what its own writes have told it.
func TestWritesAreReadBackAtOnce(t *testing.T) {
	c := shared.Get(t)
	for _, name := range []string{"patched", "applied", "deleted", "held", "leaving", "replaced"} {
		c.Apply(t, widgetYAML(name, "size: 1, unknown: kept"))
		c.Patch(t, "Widget", "shop/"+name, "metadata: {labels: {ours: 'yes'}, annotations: {kubectl.kubernetes.io/last-applied-configuration: kept}}")
	}
	c.Patch(t, "Widget", "shop/held", "metadata: {finalizers: [example.com/hold]}")
	c.Apply(t, widgetYAML("theirs", "size: 1"))
	newLoop := func() (*konglet.Cache[*widget], *konglet.Loop) {
		kind := widgetKind()
		kind.Versions = []string{"v2", "v1beta1"}
		widgets := konglet.NewCache(kind, &konglet.CacheOptions[*widget]{
			LabelSelector: "ours", FieldSelector: "metadata.namespace=shop", Verbs: []string{"create", "patch", "delete"},
		})
		return widgets, konglet.NewLoop("widgets", widgets, new(transcript).reconcile, nil)
	}
	_, declared := newLoop()
	widgets, loop := newLoop()
	proxy, ctx := c.Proxy(t), t.Context()
	h := startHost(t, konglet.Config{REST: proxy.Config(grantedTo(t, c, "writer", declared))}, loop)
	cluster.Eventually(t, "the loop runs", h.in("widgets", "running v1beta1"))
	stallWatches(proxy)

	// describe gives the same words for a cached object and for a live one.
	describe := func(w *widget, err error) string {
		switch {
		case apierrors.IsNotFound(err):
			return "missing"
		case err != nil:
			return err.Error()
		case w.DeletionTimestamp != nil:
			return "going"
		}
		return fmt.Sprint(w.Spec.Size, w.Spec.Secret)
	}
	resize := func(w *widget) { w.Spec.Size, w.Annotations = 2, map[string]string{"a": "b"} }
	for _, test := range []struct {
		name, object string
		write        func(konglet.Key) error
		// kept counts the places in which the live object still says "kept".
		cached, live, err string
		writes, kept      int
	}{
		{name: "create", object: "new", cached: "2", live: "2", writes: 1,
			write: func(konglet.Key) error { return errOf(widgets.Create(ctx, ownWidget("new", 2))) }},
		{name: "create it again", object: "new", cached: "2", live: "2", writes: 1, err: `creating Widget shop/new: widgets.example.com "new" already exists`,
			write: func(konglet.Key) error { return errOf(widgets.Create(ctx, ownWidget("new", 3))) }},
		{name: "create with no namespace", object: "none", cached: "missing", live: "missing", err: "it needs a namespace",
			write: func(konglet.Key) error {
				return errOf(widgets.Create(ctx, &widget{ObjectMeta: metav1.ObjectMeta{Name: "none"}}))
			}},
		{name: "patch", object: "patched", cached: "2", live: "2", writes: 1, kept: 1,
			write: func(key konglet.Key) error { return errOf(widgets.Patch(ctx, key, resize)) }},
		{name: "a patch that changes nothing", object: "patched", cached: "2", live: "2", kept: 1,
			write: func(key konglet.Key) error { return errOf(widgets.Patch(ctx, key, resize)) }},
		{name: "a patch that meets another writer", object: "patched", cached: "13", live: "13", writes: 2, kept: 1,
			write: func(key konglet.Key) error {
				calls := 0
				return errOf(widgets.Patch(ctx, key, func(w *widget) {
					calls++
					if calls == 2 { // The first is on the cached object.
						c.Patch(t, "Widget", key.String(), "spec: {size: 3}")
					}
					w.Spec.Size += 10
				}))
			}},
		{name: "a patch of nothing", object: "none", cached: "missing", live: "missing", err: "not found",
			write: func(key konglet.Key) error { return errOf(widgets.Patch(ctx, key, resize)) }},
		{name: "a patch outside the selector", object: "theirs", cached: "missing", live: "2", writes: 1,
			write: func(key konglet.Key) error { return errOf(widgets.Patch(ctx, key, resize)) }},
		{name: "a patch out of the selector", object: "leaving", cached: "missing", live: "1", writes: 1, kept: 2,
			write: func(key konglet.Key) error { return errOf(widgets.Patch(ctx, key, func(w *widget) { w.Labels = nil })) }},
		{name: "apply", object: "applied", cached: "2s", live: "2s", writes: 1, kept: 2,
			write: func(konglet.Key) error {
				w := ownWidget("applied", 2)
				w.Spec.Secret = "s"
				return errOf(widgets.Apply(ctx, w))
			}},
		{name: "apply without a field", object: "applied", cached: "2", live: "2", writes: 1, kept: 2,
			write: func(konglet.Key) error { return errOf(widgets.Apply(ctx, ownWidget("applied", 2))) }},
		{name: "apply a cached object", object: "applied", cached: "2", live: "2", kept: 2, err: "it has a resourceVersion",
			write: func(key konglet.Key) error {
				cached, err := widgets.Get(key)
				return errors.Join(err, errOf(widgets.Apply(ctx, cached)))
			}},
		{name: "delete", object: "deleted", cached: "missing", live: "missing", writes: 1,
			write: func(konglet.Key) error { return widgets.Delete(ctx, ownWidget("deleted", 0)) }},
		{name: "delete it again", object: "deleted", cached: "missing", live: "missing", writes: 1,
			write: func(konglet.Key) error { return widgets.Delete(ctx, ownWidget("deleted", 0)) }},
		{name: "delete what a finalizer holds", object: "held", cached: "going", live: "going", writes: 1, kept: 2,
			write: func(konglet.Key) error { return widgets.Delete(ctx, ownWidget("held", 0)) }},
		{name: "take the finalizer off", object: "held", cached: "missing", live: "missing", writes: 1,
			write: func(key konglet.Key) error {
				return errOf(widgets.Patch(ctx, key, func(w *widget) { w.Finalizers = nil }))
			}},
		{name: "delete what has been replaced", object: "replaced", cached: "missing", live: "5", writes: 1,
			write: func(key konglet.Key) error {
				c.Delete(t, "Widget", key.String())
				c.Apply(t, widgetYAML(key.Name, "size: 5"))
				cached, err := widgets.Get(key)
				return errors.Join(err, widgets.Delete(ctx, cached))
			}},
	} {
		t.Run(test.name, func(t *testing.T) {
			key, before := shopKey(test.object), len(proxy.Writes())
			if err := test.write(key); (err != nil) != (test.err != "") || !strings.Contains(fmt.Sprint(err), test.err) {
				t.Fatalf("got %v", err)
			}
			must(t, errors.Join(
				equal(len(proxy.Writes())-before, test.writes),
				equal(describe(widgets.Get(key)), test.cached), equal(describe(widgets.Fetch(ctx, key)), test.live)))
			if live, err := cluster.Get[unstructured.Unstructured](t, c, "Widget", key.String()); err == nil {
				must(t, equal(strings.Count(fmt.Sprint(live.Object), ":kept"), test.kept))
			}
		})
	}
	for _, r := range proxy.Writes() {
		must(t, equal(strings.Contains(r.URL.Path, "/v1beta1/"), true))
	}
}

func TestVerdictIsWrittenOnlyToTheObjectThatWasJudged(t *testing.T) {
	for _, test := range []struct {
		name      string
		meanwhile func(*testing.T, *cluster.Cluster, func(func(*widget)))
		// want has the size that each reconcile read, and whether its write met a conflict.
		want string
	}{
		{"its spec changes", func(t *testing.T, c *cluster.Cluster, _ func(func(*widget))) {
			c.Patch(t, "Widget", "shop/a", "spec: {size: 2}")
		}, "1:true 2:false "},
		{"it is recreated", func(t *testing.T, c *cluster.Cluster, _ func(func(*widget))) {
			c.Delete(t, "Widget", "shop/a")
			c.Apply(t, widgetYAML("a", "size: 2"))
		}, "1:true 2:false "},
		{"only a label changes", func(t *testing.T, c *cluster.Cluster, _ func(func(*widget))) {
			c.Patch(t, "Widget", "shop/a", "metadata: {labels: {a: b}}")
		}, "1:false "},
		{"the reconcile itself changes the spec", func(_ *testing.T, _ *cluster.Cluster, patch func(func(*widget))) {
			patch(func(w *widget) { w.Spec.Secret = "s" })
		}, "1:false "},
	} {
		t.Run(test.name, func(t *testing.T) {
			c, widgets, outcomes := shared.Get(t), widgetCache(), new(transcript)
			c.Apply(t, widgetYAML("a", "size: 1"))
			read, resume := make(chan context.Context), make(chan struct{})
			var paused atomic.Bool
			h := startHost(t, konglet.Config{REST: c.Config}, konglet.NewLoop("widgets", widgets, func(ctx context.Context, key konglet.Key) (konglet.Result, error) {
				w, err := widgets.Get(key)
				if err != nil || len(w.Status.Conditions) > 0 {
					return konglet.Result{}, nil
				}
				if !paused.Swap(true) {
					read <- ctx
					<-resume
				}
				verdict := konglet.ReadyCondition(w, fmt.Sprint(w.Spec.Size))
				err = widgets.UpdateStatus(ctx, key, func(w *widget) { konglet.SetCondition(&w.Status.Conditions, verdict) })
				fmt.Fprintf(outcomes, "%d:%t ", w.Spec.Size, apierrors.IsConflict(err))
				return konglet.Result{}, err
			}, nil))
			ctx := <-read
			test.meanwhile(t, c, func(mutate func(*widget)) { must(t, errOf(widgets.Patch(ctx, shopKey("a"), mutate))) })
			cluster.Eventually(t, "the cache is current", func() error {
				live, err := widgets.Fetch(ctx, shopKey("a"))
				cached, cacheErr := widgets.Get(shopKey("a"))
				if err := errors.Join(err, cacheErr); err != nil {
					return err
				}
				return equal(cached.ResourceVersion, live.ResourceVersion)
			})
			close(resume)
			cluster.Eventually(t, "the verdict is written", func() error { return equal(outcomes.String(), test.want) })
			must(t, equal(h.log.count("Reconcile failed"), 0))
		})
	}
}

func TestStatusThatIsNoSubresourceIsWrittenOnce(t *testing.T) {
	c := shared.Get(t)
	c.Apply(t, manifest("Trinket", "shop/a", "size: 1"))
	proxy := c.Proxy(t)
	// Two loops keep a condition each, and the write of one raises the generation under the other.
	loop := func(name string) *konglet.Loop {
		trinkets := konglet.NewCache[*widget](konglet.Kind{Group: "example.com", Name: "Trinket", Resource: "trinkets", Versions: []string{"v1"}}, nil)
		return konglet.NewLoop(name, trinkets, func(ctx context.Context, key konglet.Key) (konglet.Result, error) {
			w, err := trinkets.Get(key)
			if err != nil {
				return konglet.Result{}, err
			}
			verdict := konglet.ReadyCondition(w, "fine")
			verdict.Type = name
			return konglet.Result{}, trinkets.UpdateStatus(ctx, key, func(w *widget) { konglet.SetCondition(&w.Status.Conditions, verdict) })
		}, nil)
	}
	startHost(t, konglet.Config{REST: proxy.Config(c.Config)}, loop("First"), loop("Second"))
	// The generation counts the creation, each edit and each write of a status.
	for _, generation := range []int64{3, 6} {
		settled := func() error {
			w, err := cluster.Get[widget](t, c, "Trinket", "shop/a")
			if err != nil || len(w.Status.Conditions) != 2 {
				return fmt.Errorf("got %v and %w", w, err)
			}
			return errors.Join(equal(w.Generation, generation),
				equal(w.Status.Conditions[0].ObservedGeneration, generation), equal(w.Status.Conditions[1].ObservedGeneration, generation))
		}
		cluster.Eventually(t, "both conditions are current", settled)
		cluster.Consistently(t, quiet, "and stay so", settled)
		c.Patch(t, "Trinket", "shop/a", fmt.Sprintf("spec: {size: %d}", generation))
	}
}

func TestReconcileFinishesDuringTheGracePeriod(t *testing.T) {
	c, widgets, began := shared.Get(t), widgetCache(), make(chan struct{})
	c.Apply(t, widgetYAML("a", ""))
	config := konglet.Config{REST: c.Config, GracePeriod: time.Minute, Lease: shopKey("leader")}
	h := startHost(t, config, konglet.NewLoop("widgets", widgets, func(ctx context.Context, key konglet.Key) (konglet.Result, error) {
		close(began)
		time.Sleep(time.Second) // The host is told to stop meanwhile.
		konglet.Emit(ctx, konglet.Event{Reason: "Done", Message: "at last"})
		return konglet.Result{}, widgets.UpdateStatus(ctx, key, func(w *widget) {
			konglet.SetCondition(&w.Status.Conditions, konglet.ReadyCondition(w, "done"))
		})
	}, &konglet.LoopOptions{EventSource: "example.com/widgets", Predicates: []konglet.Predicate{konglet.GenerationChanged()}}))
	<-began
	must(t, equal(h.Leading(), true))
	h.stop()
	events, err := c.Events(t, "Widget", "shop/a")
	must(t, errors.Join(err, equal(len(events), 1), equal(h.Leading(), false), hasCondition(t, c, "Widget", "shop/a", "Ready=True: done")()))
	must(t, equal(events[0].Source.Component, "example.com/widgets"))
}

func TestTaskAndOptionalTriggerFollowACRD(t *testing.T) {
	c, seen := shared.Get(t), new(transcript)
	c.RemoveCRDs(t, "Gadget")
	defer c.InstallCRDs(t, crds(t, "Gadget")...)
	c.Apply(t, widgetYAML("a", ""))
	gadgets := konglet.NewCache[*widget](gadgetKind(), nil)
	toWidget := func(*widget) []konglet.Key { return []konglet.Key{shopKey("a")} }
	startHost(t, konglet.Config{REST: c.Config},
		konglet.NewLoop("widgets", widgetCache(), func(context.Context, konglet.Key) (konglet.Result, error) {
			_, err := fmt.Fprintf(seen, "<%d gadgets>", len(gadgets.List("")))
			return konglet.Result{}, err
		}, &konglet.LoopOptions{Triggers: []konglet.Trigger{konglet.On(gadgets, toWidget).Optional()}}),
		konglet.NewTask("task", func(ctx context.Context) error {
			fmt.Fprint(seen, "<started>")
			<-ctx.Done()
			_, err := fmt.Fprint(seen, "<stopped>")
			return err
		}, &konglet.LoopOptions{Needs: []konglet.Kind{gadgetKind()}}))
	cluster.Eventually(t, "the loop runs without the CRD", seen.has("<0 gadgets>"))
	must(t, equal(seen.count("<started>"), 0))
	c.InstallCRDs(t, crds(t, "Gadget")...)
	c.Apply(t, manifest("Gadget", "a", ""))
	cluster.Eventually(t, "both see the CRD", func() error { return errors.Join(seen.has("<1 gadgets>")(), seen.has("<started>")()) })
	c.RemoveCRDs(t, "Gadget")
	cluster.Eventually(t, "the task stops", seen.has("<stopped>"))
	before := seen.count("<0 gadgets>")
	c.Patch(t, "Widget", "shop/a", "spec: {size: 2}")
	cluster.Eventually(t, "the loop goes on", func() error { return equal(seen.count("<0 gadgets>") > before, true) })
}

func TestExampleOwnsDeployments(t *testing.T) {
	c := shared.Get(t)
	c.Apply(t, manifest("Site", "shop/blog", "image: example.com/blog, replicas: 2"))
	proxy := c.Proxy(t)
	runExampleAs(t, proxy.Config(c.Config), "Example_ownedDeployments")
	var deployment *appsv1.Deployment
	hasReplicas := func(want int32) func() error {
		return func() (err error) {
			deployment, err = cluster.Get[appsv1.Deployment](t, c, "Deployment", "shop/site-blog")
			if err != nil {
				return err
			}
			return equal(*deployment.Spec.Replicas, want)
		}
	}
	cluster.Eventually(t, "the Deployment is made", hasReplicas(2))
	site, err := cluster.Get[widget](t, c, "Site", "shop/blog")
	must(t, errors.Join(err, equal(metav1.IsControlledBy(deployment, site), true), equal(deployment.ManagedFields[0].Manager, "sites")))

	c.Patch(t, "Deployment", "shop/site-blog", "spec: {replicas: 9, minReadySeconds: 5}")
	cluster.Eventually(t, "drift is repaired", hasReplicas(2))
	must(t, equal(deployment.Spec.MinReadySeconds, 5))
	c.Delete(t, "Deployment", "shop/site-blog")
	c.Patch(t, "Site", "shop/blog", "spec: {replicas: 3}")
	cluster.Eventually(t, "it is made again", hasReplicas(3))

	c.Patch(t, "Deployment", "shop/site-blog", "status: {replicas: 3, readyReplicas: 3, availableReplicas: 3}", "status")
	cluster.Eventually(t, "the Site has its status", func() error {
		site, err := cluster.Get[unstructured.Unstructured](t, c, "Site", "shop/blog")
		return errors.Join(err, equal(fmt.Sprint(site.Object["status"]), "map[availableReplicas:3]"))
	})
	cluster.Eventually(t, "the writes stop", func() error {
		writes := len(proxy.Writes())
		time.Sleep(quiet)
		return equal(len(proxy.Writes()), writes)
	})
}

func TestExampleFinalizer(t *testing.T) {
	c := shared.Get(t)
	c.Apply(t, "{apiVersion: v1, kind: Namespace, metadata: {name: board}}\n---\n"+manifest("Notice", "shop/sale", "text: Half price"))
	runExample(t, c, "Example_finalizer")
	cluster.Eventually(t, "the Notice is copied", func() error {
		copied, err := cluster.Get[corev1.ConfigMap](t, c, "ConfigMap", "board/shop.sale")
		if err != nil {
			return err
		}
		return equal(copied.Data["text"], "Half price")
	})
	notice, err := cluster.Get[widget](t, c, "Notice", "shop/sale")
	must(t, errors.Join(err, equal(fmt.Sprint(notice.Finalizers), "[example.com/notice]")))
	c.Delete(t, "Notice", "shop/sale")
	cluster.Eventually(t, "the Notice goes", func() error {
		return equal(apierrors.IsNotFound(errOf(cluster.Get[widget](t, c, "Notice", "shop/sale"))), true)
	})
	must(t, equal(apierrors.IsNotFound(errOf(cluster.Get[corev1.ConfigMap](t, c, "ConfigMap", "board/shop.sale"))), true))
}

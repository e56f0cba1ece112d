package embedding

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/konglet/konglet"
	"github.com/konglet/konglet/e2e/cluster"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
)

// leastPrivileged has only what docs/loops.md says to grant.
func leastPrivileged(t testing.TB, c *cluster.Cluster) *rest.Config {
	roles, err := os.ReadFile("testdata/rbac/host.yaml")
	must(t, err)
	c.ApplyRoles(t, "shop", "host", string(roles))
	return c.ServiceAccount(t, "shop", "host")
}

func TestStatusWriter(t *testing.T) {
	c := shared.Get(t)
	c.Apply(t, widgetYAML("a", "unknown: kept"))
	c.Patch(t, "Widget", "shop/a", "status: {unknown: kept}", "status")
	proxy, widgets, key := c.Proxy(t), widgetCache(), konglet.Key{Namespace: "shop", Name: "a"}
	h := startHost(t, konglet.Config{REST: proxy.Config(leastPrivileged(t, c))}, konglet.NewLoop("widgets", widgets, new(transcript).reconcile, nil))
	cluster.Eventually(t, "the loop runs", h.in("widgets", "running"))

	// set returns the number of writes that it caused.
	set := func(t *testing.T, build func(konglet.Object, string) metav1.Condition, meanwhile func()) int {
		t.Helper()
		before := len(proxy.Writes())
		must(t, widgets.UpdateStatus(t.Context(), key, func(w *widget) {
			konglet.SetCondition(&w.Status.Conditions, build(w, "why"))
			meanwhile()
		}))
		return len(proxy.Writes()) - before
	}
	nothing := func() {}
	live := func(t *testing.T) *unstructured.Unstructured {
		obj, err := cluster.Get[unstructured.Unstructured](t, c, "Widget", "shop/a")
		must(t, err)
		return obj
	}
	cacheIsCurrent := func() error {
		cached, err := widgets.Get(key)
		return errors.Join(err, equal(cached.ResourceVersion, live(t).GetResourceVersion()))
	}

	t.Run("merges", func(t *testing.T) {
		must(t, equal(set(t, konglet.FailedCondition, nothing), 1))
		must(t, hasCondition(t, c, "Widget", "shop/a", "Ready=False: why")())
		must(t, equal(strings.Count(fmt.Sprint(live(t).Object), "unknown:kept"), 2))
	})
	t.Run("skips an equal result without a request", func(t *testing.T) {
		cluster.Eventually(t, "the cache is current", cacheIsCurrent)
		calls := func() int {
			return len(proxy.Requests(func(r cluster.Request) bool { return r.Verb == "get" || r.IsWrite() }))
		}
		before := calls()
		set(t, konglet.FailedCondition, nothing)
		must(t, equal(calls(), before))
	})
	t.Run("retries a conflict and keeps the other writer's condition", func(t *testing.T) {
		merges := 0
		writes := set(t, konglet.ReadyCondition, func() {
			if merges++; merges == 2 { // The first is on the cached object.
				c.Patch(t, "Widget", "shop/a", `status: {conditions: [{type: Theirs, status: "True"}]}`, "status")
			}
		})
		must(t, errors.Join(equal(writes, 2),
			hasCondition(t, c, "Widget", "shop/a", "Ready=True")(), hasCondition(t, c, "Widget", "shop/a", "Theirs=True")()))
	})
	t.Run("does not trust a cache that lags its own write", func(t *testing.T) {
		cluster.Eventually(t, "the cache is current", cacheIsCurrent)
		stallWatches(proxy)
		must(t, equal(set(t, konglet.ReconcilingCondition, nothing)+set(t, konglet.ReadyCondition, nothing), 2))
		must(t, hasCondition(t, c, "Widget", "shop/a", "Ready=True")())
	})
	t.Run("an object that is gone is no error", func(t *testing.T) {
		c.Delete(t, "Widget", "shop/a")
		must(t, equal(set(t, konglet.FailedCondition, nothing), 0))
	})
}

func TestEventsAreAggregatedAndLimited(t *testing.T) {
	c := shared.Get(t)
	c.Apply(t, widgetYAML("repeats", "")+"---\n"+widgetYAML("floods", "")+"---\n"+manifest("Gadget", "long", ""))
	emit := func(ctx context.Context, key konglet.Key) (konglet.Result, error) {
		switch key.Name {
		case "repeats":
			konglet.Emit(ctx, konglet.Event{Reason: "Seen", Message: "again"})
		case "floods":
			for i := range 1000 {
				konglet.Emit(ctx, konglet.Event{Reason: "Seen", Message: fmt.Sprint(i)})
			}
		case "long":
			konglet.Emit(ctx, konglet.Event{Warning: true, Reason: "Wordy", Message: strings.Repeat("é", 5000)})
		}
		return konglet.Result{}, nil
	}
	startHost(t, konglet.Config{REST: leastPrivileged(t, c)},
		konglet.NewLoop("widgets", widgetCache(), emit, nil),
		konglet.NewLoop("gadgets", konglet.NewCache[*widget](gadgetKind(), nil), emit, nil))
	await := func(kind, key string, want int, check func(corev1.Event) error) {
		t.Helper()
		cluster.Eventually(t, "the Events about "+key+" are right", func() error {
			events, err := c.Events(t, kind, key)
			if err := errors.Join(err, equal(len(events), want)); err != nil {
				return err
			}
			return check(events[0])
		})
	}

	for count := range int32(3) {
		c.Patch(t, "Widget", "shop/repeats", fmt.Sprintf("spec: {size: %d}", count+1))
		await("Widget", "shop/repeats", 1, func(e corev1.Event) error { return equal(e.Count > count, true) })
	}
	await("Widget", "shop/floods", 25, func(e corev1.Event) error { return equal(e.Type, "Normal") })
	gadget, err := cluster.Get[widget](t, c, "Gadget", "long")
	must(t, err)
	await("Gadget", "long", 1, func(e corev1.Event) error {
		// kubectl describe finds Events by the object's UID.
		return errors.Join(equal(e.Namespace, "default"), equal(e.Type, "Warning"), equal(len(e.Message), 1023), equal(e.InvolvedObject.UID, gadget.UID))
	})
}

package embedding

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"

	"github.com/konglet/konglet"
	"github.com/konglet/konglet/e2e/cluster"
)

func newSecretInformer(t *testing.T, c *cluster.Cluster) cache.SharedInformer {
	client, err := kubernetes.NewForConfig(c.Config)
	must(t, err)
	return informers.NewSharedInformerFactory(client, 0).Core().V1().Secrets().Informer()
}

func startSecretInformer(t *testing.T, c *cluster.Cluster) cache.SharedInformer {
	informer := newSecretInformer(t, c)
	go informer.RunWithContext(t.Context())
	cache.WaitForCacheSync(t.Context().Done(), informer.HasSynced)
	return informer
}

func secretYAML(name, metadata, data string) string {
	return fmt.Sprintf("apiVersion: v1\nkind: Secret\nmetadata: {namespace: shop, name: %s, %s}\nstringData: {%s}\n", name, metadata, data)
}

// A step is something done to the cluster, and the keys that it should wake.
type step struct {
	name string
	do   func()
	want string
}

func anyOrder(calls string) string {
	return strings.Join(slices.Sorted(strings.SplitAfterSeq(calls, ">")), "")
}

func takeSteps(t *testing.T, calls *transcript, steps []step) {
	t.Helper()
	for _, s := range steps {
		before := calls.String()
		s.do()
		woken := func() error { return equal(anyOrder(strings.TrimPrefix(calls.String(), before)), anyOrder(s.want)) }
		cluster.Eventually(t, s.name, woken)
		cluster.Consistently(t, quiet, s.name, woken)
	}
}

func TestPredicatesFilterRealChanges(t *testing.T) {
	c := shared.Get(t)
	var calls transcript
	loop := func(name string, predicate konglet.Predicate) *konglet.Loop {
		return konglet.NewLoop(name, widgetCache(), func(context.Context, konglet.Key) (konglet.Result, error) {
			fmt.Fprintf(&calls, "<%s>", name)
			return konglet.Result{}, nil
		}, &konglet.LoopOptions{Predicates: []konglet.Predicate{predicate}})
	}
	// Each loop is named by the letter that it writes.
	h := startHost(t, konglet.Config{REST: c.Config},
		loop("a", konglet.AnnotationEquals("mode", "hosted")),
		loop("d", func(c konglet.Change) bool { return c.Type == konglet.Deleted }),
		loop("f", konglet.FieldsChanged(func(w *widget) []metav1.Condition { return w.Status.Conditions })),
		loop("g", konglet.GenerationChanged()),
		loop("s", konglet.NameHasSuffix("-x")))
	cluster.Eventually(t, "the loops run", h.in("a", "running"))

	patch := func(patch string, subresource ...string) func() {
		return func() { c.Patch(t, "Widget", "shop/w", patch, subresource...) }
	}
	takeSteps(t, &calls, []step{
		{"creation", func() { c.Apply(t, widgetYAML("w", "")) }, "<f><g>"},
		{"a label", patch("metadata: {labels: {a: b}}"), ""},
		{"the spec", patch("spec: {size: 1}"), "<g>"},
		{"an empty list for none", patch("status: {conditions: []}", "status"), ""},
		{"the status", patch("status: {conditions: [{type: A}]}", "status"), "<f>"},
		{"starting to match", patch("metadata: {annotations: {mode: HOSTED}}"), "<a>"},
		{"ceasing to match", patch("metadata: {annotations: {mode: other}}"), "<a>"},
		{"still not matching", patch("metadata: {annotations: {mode: null}}"), ""},
		{"deletion", func() { c.Delete(t, "Widget", "shop/w") }, "<d><f><g>"},
		{"the suffix", func() { c.Apply(t, widgetYAML("w-x", "")) }, "<f><g><s>"},
	})
}

func TestOtherKindsWakeOwnersAndReferrers(t *testing.T) {
	c := shared.Get(t)
	c.Apply(t, manifest("Gadget", "g", "secret: shop/key")+"---\n"+manifest("Gadget", "h", ""))
	gadgets := konglet.NewCache(gadgetKind(), &konglet.CacheOptions[*widget]{Indexes: map[string]func(*widget) []string{
		"secret": func(g *widget) []string { return []string{g.Spec.Secret} },
	}})
	secrets := konglet.NewCache[*corev1.Secret](secretKind(), nil)
	var calls transcript
	startHost(t, konglet.Config{REST: c.Config}, konglet.NewLoop("gadgets", gadgets, calls.reconcile, &konglet.LoopOptions{
		Triggers: []konglet.Trigger{
			konglet.OnOwned(secrets, gadgetKind()),
			konglet.OnIndexed(secrets, gadgets, "secret", konglet.FieldsChanged(func(s *corev1.Secret) map[string][]byte { return s.Data })),
			konglet.On(widgetCache(), func(w *widget) []konglet.Key { return []konglet.Key{{Namespace: w.Namespace, Name: w.Spec.Secret}} }),
		},
	}))
	cluster.Eventually(t, "the loop starts", func() error { return equal(calls.count("<"), 2) })

	apply := func(manifest string) func() { return func() { c.Apply(t, manifest) } }
	ownedBy := func(apiVersion, name string) string {
		return fmt.Sprintf("ownerReferences: [{apiVersion: %s, kind: Gadget, name: %s, uid: u}]", apiVersion, name)
	}
	// Gadgets are cluster-scoped, so no key has the namespace of what led to it.
	takeSteps(t, &calls, []step{
		{"an owned Secret", apply(secretYAML("owned", ownedBy("example.com/v1", "h"), "")), "</h>"},
		{"its deletion", func() { c.Delete(t, "Secret", "shop/owned") }, "</h>"},
		{"an owner in another group", apply(secretYAML("theirs", ownedBy("other.example/v1", "h"), "")), ""},
		{"a Secret that is referred to", apply(secretYAML("key", "", "a: b")), "</g>"},
		{"its labels", apply(secretYAML("key", "labels: {a: b}", "a: b")), ""},
		{"its data", apply(secretYAML("key", "labels: {a: b}", "a: c")), "</g>"},
		{"a mapped Widget", apply(widgetYAML("w", "secret: g")), "</g>"},
		{"its move to another key", apply(widgetYAML("w", "secret: h")), "</g></h>"},
	})
}

func TestHostsOwnSourcesWakeALoop(t *testing.T) {
	c := shared.Get(t)
	c.Apply(t, widgetYAML("a", ""))
	informer, channel := newSecretInformer(t, c), make(chan *corev1.Secret)
	sameName := func(s *corev1.Secret) []konglet.Key { return []konglet.Key{{Namespace: s.Namespace, Name: s.Name}} }
	var calls transcript
	h := startHost(t, konglet.Config{REST: c.Config}, konglet.NewLoop("widgets", widgetCache(), calls.reconcile, &konglet.LoopOptions{
		Triggers: []konglet.Trigger{
			konglet.OnInformer(informer, sameName, konglet.FieldsChanged(func(s *corev1.Secret) map[string][]byte { return s.Data })),
			konglet.OnChannel(channel, sameName, func(c konglet.Change) bool { return c.Type == konglet.Generic && c.New.GetName() != "skip" }),
		},
	}))
	cluster.Eventually(t, "the loop waits for the host's informer", h.in("widgets", "syncing v1"))

	send := func(name string) func() {
		return func() { channel <- &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name}} }
	}
	takeSteps(t, &calls, []step{
		{"an informer that is not running", func() {}, ""},
		{"its start", func() { go informer.RunWithContext(t.Context()) }, "<shop/a>"},
		{"a new Secret", func() { c.Apply(t, secretYAML("s", "", "a: b")) }, "<shop/s>"},
		{"its labels", func() { c.Patch(t, "Secret", "shop/s", "metadata: {labels: {a: b}}") }, ""},
		{"its data", func() { c.Patch(t, "Secret", "shop/s", "stringData: {a: c}") }, "<shop/s>"},
		{"an object on the channel", send("sent"), "<shop/sent>"},
		{"one that the predicate drops", send("skip"), ""},
		{"closing the channel", func() { close(channel) }, ""},
		{"the Secret's deletion", func() { c.Delete(t, "Secret", "shop/s") }, "<shop/s>"},
	})
}

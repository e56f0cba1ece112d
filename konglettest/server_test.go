package konglettest_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/konglet/konglet"
	"github.com/konglet/konglet/konglettest"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
)

const widgets = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  names: {kind: Widget, plural: widgets}
  versions: [{name: v1, served: true, subresources: {status: {}}}]
---
{apiVersion: example.com/v1, kind: Widget, metadata: {name: a}, spec: old, status: old}
`

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Each case gets a Widget with both spec and status edited, and a watch from before.
func TestChangesAreStoredAndWatched(t *testing.T) {
	type parts struct {
		server *konglettest.Server
		client dynamic.ResourceInterface
		edited *unstructured.Unstructured
	}
	ctx := t.Context()
	errorOf := func(_ any, err error) error { return err }
	tests := []struct {
		name   string
		act    func(parts) error
		reason metav1.StatusReason
		// events have the type, generation, spec and status.
		events string
	}{
		{"an update leaves the status", func(p parts) error {
			return errorOf(p.client.Update(ctx, p.edited, metav1.UpdateOptions{}))
		}, "", "MODIFIED 2 new old"},
		{"a status write leaves the spec", func(p parts) error {
			return errorOf(p.client.UpdateStatus(ctx, p.edited, metav1.UpdateOptions{}))
		}, "", "MODIFIED 1 old new"},
		{"a merge patch", func(p parts) error {
			return errorOf(p.client.Patch(ctx, "a", types.MergePatchType, []byte(`{"spec": null}`), metav1.PatchOptions{}))
		}, "", "MODIFIED 2 <nil> old"},
		{"a stale write", func(p parts) error {
			p.edited.SetResourceVersion("1")
			return errorOf(p.client.Update(ctx, p.edited, metav1.UpdateOptions{}))
		}, metav1.StatusReasonConflict, ""},
		{"a name that is taken", func(p parts) error {
			p.edited.SetResourceVersion("")
			return errorOf(p.client.Create(ctx, p.edited, metav1.CreateOptions{}))
		}, metav1.StatusReasonAlreadyExists, ""},
		{"a create drops the status", func(p parts) error {
			p.edited.SetName("b")
			p.edited.SetResourceVersion("")
			return errorOf(p.client.Create(ctx, p.edited, metav1.CreateOptions{}))
		}, "", "ADDED 1 new <nil>, DELETED 1 old old, DELETED 1 new <nil>"},
		{"a dry run", func(p parts) error {
			return p.client.Delete(ctx, "a", metav1.DeleteOptions{DryRun: []string{metav1.DryRunAll}})
		}, metav1.StatusReasonBadRequest, ""},
		{"a deletion in the default namespace", func(p parts) error {
			return p.server.Delete(konglet.ObjectRef{Kind: "Widget", Name: "a"})
		}, "", "DELETED 1 old old"},
		{"a change of nothing", func(p parts) error { return p.server.Apply(widgets) }, "", ""},
		{"a forbidden kind", func(p parts) error {
			must(t, p.server.SetForbidden("Widget", true))
			return p.client.Delete(ctx, "a", metav1.DeleteOptions{})
		}, metav1.StatusReasonForbidden, ""},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			server := konglettest.NewServer()
			must(t, server.Apply(widgets))
			client := dynamic.NewForConfigOrDie(server.REST()).
				Resource(schema.GroupVersionResource{Group: "example.com", Version: "v1", Resource: "widgets"}).Namespace("default")
			edited, err := client.Get(ctx, "a", metav1.GetOptions{})
			must(t, err)
			edited.Object["spec"], edited.Object["status"] = "new", "new"
			watch, err := client.Watch(ctx, metav1.ListOptions{ResourceVersion: edited.GetResourceVersion()})
			must(t, err)

			err = test.act(parts{server, client, edited})
			if (err == nil) != (test.reason == "") || apierrors.ReasonForError(err) != test.reason {
				t.Errorf("got %v, want the reason %q", err, test.reason)
			}
			// Removing the CRD deletes the Widgets and ends the watch.
			must(t, server.Delete(konglet.ObjectRef{Kind: "CustomResourceDefinition", Name: "widgets.example.com"}))
			var events []string
			for event := range watch.ResultChan() {
				obj := event.Object.(*unstructured.Unstructured)
				events = append(events, fmt.Sprint(event.Type, " ", obj.GetGeneration(), " ", obj.Object["spec"], " ", obj.Object["status"]))
			}
			want := test.events
			if !strings.Contains(want, "DELETED") {
				events = events[:len(events)-1]
			}
			if got := strings.Join(events, ", "); got != want {
				t.Errorf("got the events %q, want %q", got, want)
			}
		})
	}
}

func TestApplyNamesWhatItCannotTake(t *testing.T) {
	for _, test := range []struct{ manifest, want string }{
		{"{apiVersion: example.com/v2, kind: Widget, metadata: {name: b}}", "Widget b: the kind is not served at example.com/v2"},
		{`{"apiVersion": "v1"} {"apiVersion": "v1"}`, "did not find expected <document start>"},
		{"kind: Secret\nkind: ConfigMap", `key "kind" already set`},
		{"{apiVersion: v1, kind: Secret}", "metadata.name is required"},
		{strings.Replace(widgets, "plural: widgets", "plural: gadgets", 1), "its name must be"},
		{strings.ReplaceAll(widgets, "widgets", "gadgets"), "its kind is already that of widgets.example.com"},
	} {
		server := konglettest.NewServer()
		must(t, server.Apply(widgets))
		if err := server.Apply(test.manifest); !strings.Contains(fmt.Sprint(err), test.want) {
			t.Errorf("got %v, want %s", err, test.want)
		}
	}
}

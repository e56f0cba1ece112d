package konglet

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/iotest"

	corev1 "k8s.io/api/core/v1"
	metainternalversion "k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

const (
	soundService  = `{"metadata":{"name":"a","managedFields":[{}]},"spec":{"ports":[{"port":80}]}}`
	brokenService = `{"spec":{"ports":7},"metadata":{"name":"b"}}`
)

func serviceCollection(a *api) collection {
	kind := Kind{Name: kindService, Resource: "services", Versions: []string{"v1"}}
	stores := []*store{storeOf[*corev1.Service](kind, nil), storeOf[*unstructured.Unstructured](kind, nil)}
	return collection{api: a, resource: kind.groupResource().WithVersion("v1"), stores: stores}
}

// describeItem gives the name and type that each store got.
func describeItem(obj runtime.Object) (text string) {
	if status, ok := obj.(*metav1.Status); ok {
		return fmt.Sprint(status.Code, " ")
	}
	for _, each := range obj.(*item).each {
		_, goType, _ := strings.Cut(fmt.Sprintf("%T", each), ".")
		text += fmt.Sprintf("%s:%s%s ", each.GetName(), goType, strings.Repeat("+managedFields", len(each.GetManagedFields())))
	}
	return text
}

func TestListDecodesItemByItem(t *testing.T) {
	const meta = `"metadata":{"resourceVersion":"1"}`
	for _, test := range []struct{ name, reply, want string }{
		{"a bad item costs only itself", `{"kind":"List", "items":[` + brokenService + " ,\n" + soundService + `],` + meta + `}`,
			"b:undecodable b:Unstructured a:Service a:Unstructured "},
		{"no items", `{` + meta + `,"items":null}`, ""},
		{"cut inside an item", `{` + meta + `,"items":[` + soundService[:30], "error"},
		{"cut between items", `{` + meta + `,"items":[` + soundService, "error"},
		{"not a list", `{}`, "error"},
		{"not JSON", `<html>`, "error"},
	} {
		t.Run(test.name, func(t *testing.T) {
			from := serviceCollection(handlerAPI(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, test.reply) }))
			got := "error"
			if list, err := from.listAll(t.Context()); err == nil {
				got = ""
				for _, obj := range list.(*metainternalversion.List).Items {
					got += describeItem(obj)
				}
			}
			if got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

func TestWatchDecodesEventByEvent(t *testing.T) {
	text := `{"type":"ADDED","object":` + brokenService + "}\n" + `{"type":"MODIFIED","object":` + soundService + "}\n" +
		`{"type":"ERROR","object":{"kind":"Status","status":"Failure","code":410}}` + "\n" + `{"type":"DELETED","object":{"meta`
	events := objectEvents{collection: serviceCollection(nil), stream: newJSONStream(iotest.OneByteReader(strings.NewReader(text)))}
	got := ""
	for eventType, obj, err := events.Decode(); err == nil; eventType, obj, err = events.Decode() {
		got += fmt.Sprint(eventType, " ", describeItem(obj))
	}
	if want := "ADDED b:undecodable b:Unstructured MODIFIED a:Service a:Unstructured ERROR 410 "; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

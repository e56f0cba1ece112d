package konglet

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	metainternalversion "k8s.io/apimachinery/pkg/apis/meta/internalversion"
	"k8s.io/apimachinery/pkg/apis/meta/internalversion/scheme"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/streaming"
	"k8s.io/apimachinery/pkg/watch"
	restwatch "k8s.io/client-go/rest/watch"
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
	const (
		start   = `{"type":"ADDED","object":` + brokenService + "}\n" + `{"type":"MODIFIED","object":` + soundService + "}\n"
		decoded = "ADDED b:undecodable b:Unstructured MODIFIED a:Service a:Unstructured "
	)
	for _, test := range []struct {
		name string
		end  io.Reader
		want string
	}{
		{"closed in good order", strings.NewReader(""), "(ended: <nil>) "},
		{"expired", strings.NewReader(`{"type":"ERROR","object":{"status":"Failure","message":"too old","code":410}}`), "(ended: too old) ERROR 410 "},
		{"cut inside an event", strings.NewReader(`{"type":"DELETED","object":{"meta`), "(ended: the watch broke off: unexpected EOF) "},
		{"reset between events", iotest.ErrReader(errors.New("reset")), "(ended: the watch broke off: reset) "},
	} {
		t.Run(test.name, func(t *testing.T) {
			got := ""
			events := eventStream{
				collection: serviceCollection(nil),
				body:       io.NopCloser(iotest.OneByteReader(io.MultiReader(strings.NewReader(start), test.end))),
				ended:      func(cause error) { got += fmt.Sprintf("(ended: %v) ", cause) },
			}
			for eventType, obj, err := events.Decode(); err == nil; eventType, obj, err = events.Decode() {
				got += fmt.Sprint(eventType, " ", describeItem(obj))
			}
			if got != decoded+test.want {
				t.Errorf("got %q, want %q", got, decoded+test.want)
			}
		})
	}
}

func TestMetadataIsWatchedAsProtobuf(t *testing.T) {
	format, _ := runtime.SerializerInfoForMediaType(scheme.Codecs.SupportedMediaTypes(), runtime.ContentTypeProtobuf)
	var body bytes.Buffer
	encoder := restwatch.NewEncoder(streaming.NewEncoder(format.StreamSerializer.NewFrameWriter(&body), format.StreamSerializer), format.Serializer)
	err := encoder.Encode(&watch.Event{Type: watch.Added, Object: &metav1.PartialObjectMetadata{
		TypeMeta:   metav1.TypeMeta{APIVersion: "meta.k8s.io/v1", Kind: "PartialObjectMetadata"},
		ObjectMeta: metav1.ObjectMeta{Name: "a", ManagedFields: []metav1.ManagedFieldsEntry{{}}},
	}})
	if err != nil {
		t.Fatal(err)
	}
	event := body.String()
	body.Reset()
	err = encoder.Encode(&watch.Event{Type: watch.Error, Object: &metav1.Status{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}, Message: "too old", Code: http.StatusGone,
	}})
	if err != nil {
		t.Fatal(err)
	}
	for end, want := range map[string]string{
		"":            "(ended: <nil>) ",
		event[:10]:    "(ended: the watch broke off: unexpected EOF) ",
		body.String(): "(ended: too old) 410 ",
	} {
		got := ""
		events := eventStream{
			collection: collection{stores: []*store{storeOf[*metav1.PartialObjectMetadata](Kind{}, nil)}},
			body:       io.NopCloser(strings.NewReader(event + end)),
			ended:      func(cause error) { got += fmt.Sprintf("(ended: %v) ", cause) },
		}
		for _, obj, err := events.Decode(); err == nil; _, obj, err = events.Decode() {
			got += describeItem(obj)
		}
		if want := "a:PartialObjectMetadata " + want; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestListNeedsFewPages(t *testing.T) {
	const objects = 2000
	for _, test := range []struct {
		name    string
		latency time.Duration
		expires bool
		limits  string
	}{
		{name: "a quick link keeps pages small", limits: strings.Repeat("250 ", 8)},
		{name: "a slow link gets larger ones", latency: 3500 * time.Millisecond, limits: "250 2000 "},
		{name: "an expired token is followed by one whole list", expires: true, limits: "250 250 0 "},
	} {
		t.Run(test.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				limits := ""
				from := serviceCollection(handlerAPI(t, func(w http.ResponseWriter, r *http.Request) {
					time.Sleep(test.latency)
					limit, _ := strconv.Atoi(r.FormValue("limit"))
					first, _ := strconv.Atoi(r.FormValue("continue"))
					limits += fmt.Sprint(limit, " ")
					if first > 0 && test.expires {
						w.WriteHeader(http.StatusGone)
						return
					}
					page := corev1.ServiceList{ListMeta: metav1.ListMeta{ResourceVersion: "1"}}
					page.Items = make([]corev1.Service, min(cmp.Or(limit, objects), objects-first))
					if next := first + len(page.Items); next < objects {
						page.Continue = strconv.Itoa(next)
					}
					_ = json.NewEncoder(w).Encode(page)
				}))
				list, err := from.listAll(t.Context())
				if got := len(list.(*metainternalversion.List).Items); err != nil || got != objects || limits != test.limits {
					t.Errorf("got %d objects (%v) in pages of %s, want pages of %s", got, err, limits, test.limits)
				}
			})
		})
	}
}

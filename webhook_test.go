package konglet

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

func parcelKind() Kind {
	return Kind{Group: "post.example", Name: "Parcel", Resource: "parcels", Versions: []string{"v1"}}
}

func validateParcel(_ context.Context, a Admission[*parcel]) ([]string, error) {
	switch {
	case a.Object == nil:
		return nil, fmt.Errorf("%s may not delete %s", a.User.Username, a.Old.Name)
	case a.Object.Spec.Note == "panic":
		panic("private detail")
	case a.Old != nil && a.Object.Spec.Size < a.Old.Spec.Size:
		return []string{"mind the size"}, errors.New("cannot shrink")
	}
	return nil, nil
}

func defaultParcel(_ context.Context, a Admission[*parcel]) error {
	a.Object.Spec.Size = max(a.Object.Spec.Size, 1)
	return nil
}

// noteParcel converts by adding to the note, which so records the route taken.
func noteParcel(from, to string) Webhook {
	return ConversionWebhook(parcelKind(), from, to, func(_ context.Context, in *parcel, out *unstructured.Unstructured) error {
		if in.Spec.Note == "fail" {
			return errors.New("will not fit")
		}
		return unstructured.SetNestedField(out.Object, in.Spec.Note+">"+to, "spec", "note")
	})
}

func TestWebhookHandlerAnswersReviews(t *testing.T) {
	var log loggedLines
	handler, err := NewWebhookHandler(log.logger(),
		ValidatingWebhook(parcelKind(), validateParcel), DefaultingWebhook(parcelKind(), defaultParcel),
		noteParcel("v1", "v2"), noteParcel("v2", "v1"), noteParcel("v2", "v3"), noteParcel("v3", "v2"))
	if err != nil {
		t.Fatal(err)
	}
	admit := func(operation, object, old string) string {
		return fmt.Sprintf(`{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","request":{"uid":"7","name":"p",
			"kind":{"group":"post.example","version":"v1","kind":"Parcel"},"userInfo":{"username":"tester"},
			"operation":%q,"object":%s,"oldObject":%s}}`, operation, object, old)
	}
	convert := func(note, to string) string {
		return fmt.Sprintf(`{"apiVersion":"apiextensions.k8s.io/v1","kind":"ConversionReview","request":{"uid":"7","desiredAPIVersion":%q,
			"objects":[{"apiVersion":"post.example/v1","kind":"Parcel","metadata":{"name":"p"},"spec":{"note":%q}}]}}`, to, note)
	}
	create := admit("CREATE", `{}`, "null")
	otherKind := strings.Replace(create, "Parcel", "Letter", 1)
	const allowed = `"response":{"uid":"7","allowed":true}`

	for _, tt := range []struct {
		name, path, body string
		code             int
		want             string
	}{
		{"valid", "/validate", create, 200, `"apiVersion":"admission.k8s.io/v1",` + allowed},
		{"v1beta1", "/", strings.Replace(create, "k8s.io/v1", "k8s.io/v1beta1", 1), 200, `"apiVersion":"admission.k8s.io/v1beta1",` + allowed},
		{"denied", "/", admit("UPDATE", `{}`, `{"spec":{"size":2}}`), 200,
			`"allowed":false,"status":{"metadata":{},"status":"Failure","message":"cannot shrink","reason":"BadRequest","code":400},"warnings":["mind the size"]`},
		{"deletion", "/validate", admit("DELETE", "null", `{"metadata":{"name":"p"}}`), 200, "tester may not delete p"},
		{"unreadable object", "/validate", admit("CREATE", `{"spec":{"size":"x"}}`, "null"), 200, "cannot read Parcel p: "},
		{"missing object", "/validate", admit("CREATE", "null", "null"), 200, "cannot read Parcel p: "},
		{"mending an unreadable object", "/validate", admit("UPDATE", `{}`, `{"spec":{"size":"x"}}`), 200, allowed},
		{"panic", "/validate", admit("CREATE", `{"spec":{"note":"panic"}}`, "null"), 200, `"the webhook panicked; its log says where","reason":"InternalError"`},
		{"other kind at the root", "/", otherKind, 200, allowed},
		{"other kind", "/validate", otherKind, 200, "no validating webhook is registered for post.example/v1 Letter"},
		{"defaulted", "/default", create, 200,
			`"patch":"` + base64.StdEncoding.EncodeToString([]byte(`[{"op":"add","path":"/spec","value":{"size":1}}]`)) + `","patchType":"JSONPatch"`},
		{"nothing to default", "/default", admit("CREATE", `{"spec":{"size":2}}`, "null"), 200, allowed},
		{"no defaults for a deletion", "/default", admit("DELETE", "null", `{}`), 200, allowed},
		{"converted through the hub", "/convert", convert("v1", "post.example/v3"), 200,
			`[{"apiVersion":"post.example/v3","kind":"Parcel","metadata":{"name":"p"},"spec":{"note":"v1\u003ev2\u003ev3"}}],"result":{"metadata":{},"status":"Success"}`},
		{"conversion fails", "/convert", convert("fail", "post.example/v2"), 200, "converting Parcel p from v1 to v2: will not fit"},
		{"unknown version", "/convert", convert("", "post.example/v9"), 200, "Parcel has no conversion from v1 to v9"},
		{"other group", "/convert", convert("", "other.example/v2"), 200, "cannot convert Parcel p"},
		{"empty", "/", "", 400, "malformed AdmissionReview: "},
		{"cut short", "/validate", create[:90], 400, "malformed AdmissionReview: "},
		{"no request", "/default", `{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview"}`, 400, "request.uid is missing"},
		{"wrong review", "/convert", create, 400, `malformed ConversionReview: got kind "AdmissionReview"`},
		{"oversized", "/", create + strings.Repeat(" ", maxAdmissionReview), 413, "over the limit of 16 MiB"},
		{"kubebuilder's path for validating", "/validate-post-example-v1-parcel", admit("UPDATE", `{}`, `{"spec":{"size":2}}`), 200, "cannot shrink"},
		{"kubebuilder's path for defaulting", "/mutate-post-example-v1-parcel", create, 200, `"patchType":"JSONPatch"`},
		{"other kind at such a path", "/validate-post-example-v1-parcel", otherKind, 200, "no validating webhook is registered"},
		{"such a path with no webhook", "/validate-post-example-v2-parcel", create, 404, "not found"},
		{"unknown path", "/other", create, 404, "not found"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			// With a Content-Length, and without.
			for _, body := range []io.Reader{strings.NewReader(tt.body), io.MultiReader(strings.NewReader(tt.body))} {
				w := httptest.NewRecorder()
				handler.ServeHTTP(w, httptest.NewRequestWithContext(t.Context(), http.MethodPost, tt.path, body))
				if w.Code != tt.code || !strings.Contains(w.Body.String(), tt.want) {
					t.Fatalf("got %d %s\nwant %d with %s", w.Code, w.Body, tt.code, tt.want)
				}
			}
		})
	}
	if log.count("private detail") == 0 || log.count("validateParcel") == 0 {
		t.Errorf("the panic and its stack are not in the log: %q", log.lines)
	}
}

func TestEveryKindGetsKubebuildersPath(t *testing.T) {
	cases := []struct{ group, version, kind, path string }{
		{"batch.tutorial.kubebuilder.io", "v1", "CronJob", "/validate-batch-tutorial-kubebuilder-io-v1-cronjob"},
		{"", "v1", "Pod", "/validate--v1-pod"},
		{"a.b.example", "v1beta1", "Twin", "/validate-a-b-example-v1beta1-twin"},
		{"a-b.example", "v1beta1", "Twin", "/validate-a-b-example-v1beta1-twin"},
		{"example", "v1", "Not {a} name", "/validate-example-v1-not%20%7Ba%7D%20name"},
	}
	var webhooks []Webhook
	for _, tt := range cases {
		kind := Kind{Group: tt.group, Name: tt.kind, Resource: "things", Versions: []string{tt.version}}
		webhooks = append(webhooks, ValidatingWebhook(kind, func(context.Context, Admission[*parcel]) ([]string, error) {
			return nil, fmt.Errorf("denied by %s itself", tt.group)
		}))
	}
	handler, err := NewWebhookHandler(logr.Discard(), webhooks...)
	if err != nil {
		t.Fatal(err)
	}
	for _, tt := range cases {
		review := fmt.Sprintf(`{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview",
			"request":{"uid":"7","kind":{"group":%q,"version":%q,"kind":%q},"object":{}}}`, tt.group, tt.version, tt.kind)
		w := httptest.NewRecorder()
		handler.ServeHTTP(w, httptest.NewRequestWithContext(t.Context(), http.MethodPost, tt.path, strings.NewReader(review)))
		if !strings.Contains(w.Body.String(), `"denied by `+tt.group+` itself"`) {
			t.Errorf("%s: got %d %s", tt.path, w.Code, w.Body)
		}
	}
}

func TestWebhookMistakesAreReportedTogether(t *testing.T) {
	_, err := NewWebhookHandler(logr.Discard(),
		Webhook{},
		ValidatingWebhook(parcelKind(), validateParcel), ValidatingWebhook(parcelKind(), validateParcel),
		DefaultingWebhook[Object](Kind{Name: "Letter"}, nil),
		noteParcel("v1", "v2"), noteParcel("v1", "v2"), noteParcel("v3", "v3"))
	for _, want := range []string{
		"webhook 0 is the zero Webhook",
		"Parcel v1 has two validating webhooks",
		`kind "Letter" needs Versions`,
		"a webhook for Letter has no function",
		"a webhook for Letter needs a pointer to a struct, not v1.Object",
		"Parcel has two conversions from v1 to v2",
		"Parcel has a conversion from v3 to itself",
		"Parcel has no conversion from v2 to v1",
	} {
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("missing %q in:\n%v", want, err)
		}
	}
}

func TestWebhookTypeNeedNotDecodeMetadata(t *testing.T) {
	type untagged struct{ metav1.ObjectMeta }
	for role, webhook := range map[string]Webhook{
		"validating": ValidatingWebhook(parcelKind(), func(context.Context, Admission[*untagged]) ([]string, error) { return nil, nil }),
		"defaulting": DefaultingWebhook(parcelKind(), func(context.Context, Admission[*untagged]) error { return nil }),
	} {
		if _, err := NewWebhookHandler(logr.Discard(), webhook); err != nil {
			t.Errorf("%s: %v", role, err)
		}
	}
}

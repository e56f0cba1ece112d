package konglet

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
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
		"a webhook for Letter needs a pointer to a struct",
		"Parcel has two conversions from v1 to v2",
		"Parcel has a conversion from v3 to itself",
		"Parcel has no conversion from v2 to v1",
	} {
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("missing %q in:\n%v", want, err)
		}
	}
}

func loopbackCertificate(t *testing.T) *tls.Certificate {
	t.Helper()
	public, private, _ := ed25519.GenerateKey(nil)
	template := &x509.Certificate{IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, NotAfter: time.Now().Add(time.Hour)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	if err != nil {
		t.Fatal(err)
	}
	leaf, _ := x509.ParseCertificate(der)
	return &tls.Certificate{Certificate: [][]byte{der}, PrivateKey: private, Leaf: leaf}
}

func TestServeTLSFollowsTheCertificate(t *testing.T) {
	var current atomic.Pointer[tls.Certificate]
	var log loggedLines
	serve := func(ctx context.Context) (url string, done chan error) {
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		done = make(chan error, 1)
		go func() {
			done <- ServeTLS(ctx, log.logger(), listener, http.NotFoundHandler(), func() (tls.Certificate, error) {
				if c := current.Load(); c != nil {
					return *c, nil
				}
				return tls.Certificate{}, os.ErrNotExist
			})
		}()
		return "https://" + listener.Addr().String(), done
	}
	if _, done := serve(t.Context()); !errors.Is(<-done, os.ErrNotExist) {
		t.Error("started without a certificate")
	}

	first, second := loopbackCertificate(t), loopbackCertificate(t)
	current.Store(first)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	url, done := serve(ctx)
	serves := func(c *tls.Certificate) bool {
		roots := x509.NewCertPool()
		roots.AddCert(c.Leaf)
		transport := &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, DisableKeepAlives: true}
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
		response, err := transport.RoundTrip(request)
		return err == nil && response.Body.Close() == nil
	}
	await := func(what string, met func() bool) {
		t.Helper()
		if wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, time.Minute, true, func(context.Context) (bool, error) { return met(), nil }) != nil {
			t.Fatalf("never saw %s", what)
		}
	}
	await("the first certificate", func() bool { return serves(first) })
	current.Store(nil)
	await("it outlast a failed load", func() bool { return serves(first) && log.count("keeping the last good one") == 1 })
	current.Store(second)
	await("the renewed certificate", func() bool { return serves(second) })

	stop()
	if err := <-done; err != nil || serves(second) {
		t.Errorf("after the context ended: error %v, or still serving", err)
	}
}

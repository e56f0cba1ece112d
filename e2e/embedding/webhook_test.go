package embedding

import (
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-logr/logr/testr"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/client-go/util/cert"
	"k8s.io/utils/ptr"

	"github.com/konglet/konglet"
	"github.com/konglet/konglet/e2e/cluster"
)

// certificateFiles are a serving certificate, as a mounted Secret holds one.
type certificateFiles struct{ cert, key string }

func newCertificateFiles(t *testing.T) certificateFiles {
	dir := t.TempDir()
	return certificateFiles{filepath.Join(dir, "tls.crt"), filepath.Join(dir, "tls.key")}
}

// issue writes a certificate from a new authority, and returns what trusts it.
func (f certificateFiles) issue(t *testing.T) (caBundle []byte) {
	t.Helper()
	chain, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	must(t, err)
	must(t, errors.Join(os.WriteFile(f.cert, chain, 0o600), os.WriteFile(f.key, key, 0o600)))
	return chain
}

type runFunc func(context.Context) error

func (f runFunc) Run(ctx context.Context) error { return f(ctx) }

func serveWebhooks(t *testing.T, files certificateFiles, webhooks ...konglet.Webhook) (url string) {
	t.Helper()
	handler, err := konglet.NewWebhookHandler(testr.New(t), webhooks...)
	must(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	cluster.Run(t, runFunc(func(ctx context.Context) error {
		return konglet.ServeTLS(ctx, testr.New(t), listener, handler, func() (tls.Certificate, error) {
			return tls.LoadX509KeyPair(files.cert, files.key)
		})
	}))
	return "https://" + listener.Addr().String()
}

// admit points a Validating or Mutating configuration at url.
func admit(t *testing.T, c *cluster.Cluster, role, resource, reviewVersion, url string, caBundle []byte) {
	t.Helper()
	kind := role + "WebhookConfiguration"
	c.Apply(t, fmt.Sprintf(`
apiVersion: admissionregistration.k8s.io/v1
kind: %s
metadata: {name: host}
webhooks:
  - name: host.example.com
    admissionReviewVersions: [%s]
    sideEffects: None
    clientConfig: {url: %q, caBundle: %s}
    rules: [{apiGroups: [example.com], apiVersions: [v1], resources: [%s], operations: ["*"]}]
`, kind, reviewVersion, url, base64.StdEncoding.EncodeToString(caBundle), resource))
}

// convertWidgets has the API server ask url to convert Widgets.
func convertWidgets(t *testing.T, c *cluster.Cluster, url string, caBundle []byte) {
	t.Helper()
	crd := crds(t, "Widget")[0]
	crd.Spec.Conversion = &apiextensionsv1.CustomResourceConversion{
		Strategy: apiextensionsv1.WebhookConverter,
		Webhook: &apiextensionsv1.WebhookConversion{
			ClientConfig:             &apiextensionsv1.WebhookClientConfig{URL: &url, CABundle: caBundle},
			ConversionReviewVersions: []string{"v1"},
		},
	}
	c.InstallCRDs(t, crd)
}

// refuses checks that the API server refuses a manifest for the given reason.
func refuses(t *testing.T, c *cluster.Cluster, manifest, reason string) func() error {
	return func() error {
		if err := c.TryApply(t.Context(), manifest); err == nil || !strings.Contains(err.Error(), reason) {
			return fmt.Errorf("want a refusal with %q, got: %w", reason, err)
		}
		return nil
	}
}

func validateWidget(_ context.Context, change konglet.Admission[*widget]) ([]string, error) {
	switch {
	case change.Object == nil:
		return nil, fmt.Errorf("%s may not delete %s", change.User.Username, change.Old.Name)
	case change.Object.Spec.Size < 0:
		return nil, errors.New("size is negative")
	case change.Object.Spec.Size == 13:
		panic("unlucky")
	case change.Object.Spec.Secret != "":
		return nil, apiErrorCases()[change.Object.Spec.Secret].err
	case change.Old != nil && change.Object.Spec.Size < change.Old.Spec.Size:
		return nil, errors.New("cannot shrink")
	}
	return nil, nil
}

type apiErrorCase struct {
	err    error
	code   int32
	reason metav1.StatusReason
	causes int
	// printed is what kubectl says.
	printed string
}

func apiErrorCases() map[string]apiErrorCase {
	invalid := func(name string) error {
		return apierrors.NewInvalid(schema.GroupKind{Group: "example.com", Kind: "Widget"}, "odd", field.ErrorList{field.Required(field.NewPath("spec", name), "")})
	}
	const oneCause = `The Widget "odd" is invalid: spec.size: Required value`
	return map[string]apiErrorCase{
		"invalid": {invalid("size"), 422, metav1.StatusReasonInvalid, 1, oneCause},
		"wrapped": {fmt.Errorf("checking: %w", invalid("size")), 422, metav1.StatusReasonInvalid, 1, oneCause},
		"joined": {
			errors.Join(invalid("size"), invalid("shape"), errors.New("too heavy")), 422, metav1.StatusReasonInvalid, 3,
			"is invalid: \n* spec.size: Required value\n* spec.shape: Required value\n* : too heavy",
		},
		"forbidden": {
			apierrors.NewForbidden(schema.GroupResource{Resource: "widgets"}, "odd", errors.New("over quota")), 403, metav1.StatusReasonForbidden, 0,
			"Error from server (Forbidden)",
		},
		"plain": {errors.New("no"), 400, metav1.StatusReasonBadRequest, 0, "Error from server (BadRequest)"},
	}
}

func testAPIError(t *testing.T, c *cluster.Cluster, manifest string, want apiErrorCase) {
	err := c.TryApply(t.Context(), manifest)
	got, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok {
		t.Fatalf("got %v", err)
	}
	status := got.Status()
	causes := ptr.Deref(status.Details, metav1.StatusDetails{}).Causes
	if status.Code != want.code || status.Reason != want.reason || len(causes) != want.causes || !strings.HasSuffix(status.Message, want.err.Error()) {
		t.Errorf("got %+v", status)
	}

	t.Run("kubectl", func(t *testing.T) {
		if _, err := exec.LookPath("kubectl"); err != nil {
			t.Skip("there is no kubectl on PATH")
		}
		kubectl := exec.CommandContext(t.Context(), "kubectl", "--kubeconfig", cluster.Kubeconfig(t, c.Config), "--cache-dir", t.TempDir(),
			"create", "--validate=false", "-f", "-")
		kubectl.Stdin = strings.NewReader(manifest)
		if out, err := kubectl.CombinedOutput(); err == nil || !strings.Contains(string(out), want.printed) {
			t.Errorf("got %v and %q, want %q", err, out, want.printed)
		}
	})
}

type oldWidget struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Dozens int `json:"dozens"`
	} `json:"spec"`
}

func TestWebhooksThroughTheAPIServer(t *testing.T) {
	// Webhooks that outlive their server would break a shared cluster.
	c := cluster.Start(t, cluster.Options{})
	c.InstallCRDs(t, crds(t, "Widget")...)
	widgets := func(version string) schema.GroupVersionResource {
		return schema.GroupVersionResource{Group: "example.com", Version: version, Resource: "widgets"}
	}
	files := newCertificateFiles(t)
	ca := files.issue(t)
	url := serveWebhooks(t, files,
		konglet.ValidatingWebhook(widgetKind(), validateWidget),
		konglet.DefaultingWebhook(widgetKind(), func(_ context.Context, change konglet.Admission[*widget]) error {
			if change.Object.Spec.Size == 0 {
				change.Object.Spec.Size = 5
			}
			return nil
		}),
		konglet.ConversionWebhook(widgetKind(), "v1beta1", "v1", func(_ context.Context, in *oldWidget, out *widget) error {
			out.Spec.Size = in.Spec.Dozens * 12
			return nil
		}),
		konglet.ConversionWebhook(widgetKind(), "v1", "v1beta1", func(_ context.Context, in *widget, out *oldWidget) error {
			out.Spec.Dozens = in.Spec.Size / 12
			return nil
		}))

	for _, version := range []string{"v1", "v1beta1"} {
		t.Run("validation with reviews of "+version, func(t *testing.T) {
			// The path changes too, so that the wait tells the two configurations apart.
			admit(t, c, "Validating", "widgets", version, url+"/missing-"+version, ca)
			cluster.Eventually(t, "the configuration is in force", refuses(t, c, widgetYAML("probe", "size: -1"), "could not find the requested resource"))
			admit(t, c, "Validating", "widgets", version, url+"/validate", ca)
			cluster.Eventually(t, "a bad size is denied", refuses(t, c, widgetYAML("probe", "size: -2"), "denied the request: size is negative"))

			must(t, refuses(t, c, widgetYAML(version, "size: 13"), "the webhook panicked")())
			must(t, refuses(t, c, widgetYAML(version, "size: big"), "cannot read Widget shop/"+version)())
			c.Apply(t, widgetYAML(version, "size: 2"))
			must(t, refuses(t, c, widgetYAML(version, "size: 1"), "cannot shrink")())
			err := c.Dynamic.Resource(widgets("v1")).Namespace("shop").Delete(t.Context(), version, metav1.DeleteOptions{})
			if !strings.Contains(fmt.Sprint(err), "admin may not delete "+version) {
				t.Errorf("deleting: %v", err)
			}
		})
	}

	t.Run("API errors keep their status, at kubebuilder's path", func(t *testing.T) {
		admit(t, c, "Validating", "widgets", "v1", url+"/validate-example-com-v2-widget", ca)
		cluster.Eventually(t, "another version has no path", refuses(t, c, widgetYAML("probe", "size: -1"), "could not find the requested resource"))
		admit(t, c, "Validating", "widgets", "v1", url+"/validate-example-com-v1-widget", ca)
		cluster.Eventually(t, "this one has", refuses(t, c, widgetYAML("probe", "size: -1"), "size is negative"))
		for name, want := range apiErrorCases() {
			t.Run(name, func(t *testing.T) { testAPIError(t, c, widgetYAML("odd", "secret: "+name), want) })
		}
	})

	t.Run("defaulting keeps fields that the Go type lacks", func(t *testing.T) {
		admit(t, c, "Mutating", "widgets", "v1", url+"/mutate-example-com-v1-widget", ca)
		cluster.Eventually(t, "the size is defaulted", func() error {
			c.Apply(t, widgetYAML("plain", "future: {a: [1]}"))
			got, err := cluster.Get[unstructured.Unstructured](t, c, "Widget", "shop/plain")
			must(t, err)
			return equal(fmt.Sprint(got.Object["spec"]), "map[future:map[a:[1]] size:5]")
		})
	})

	t.Run("conversion both ways", func(t *testing.T) {
		convertWidgets(t, c, url+"/convert", ca)
		c.Apply(t, widgetYAML("new", "size: 36"))
		cluster.Eventually(t, "a list is converted", func() error {
			list, err := c.Dynamic.Resource(widgets("v1beta1")).List(t.Context(), metav1.ListOptions{FieldSelector: "metadata.name=new"})
			if err != nil {
				return err
			}
			return equal(fmt.Sprint(list.Items[0].Object["spec"]), "map[dozens:3]")
		})
		c.Apply(t, strings.Replace(widgetYAML("old", "dozens: 2"), "/v1", "/v1beta1", 1))
		got, err := cluster.Get[widget](t, c, "Widget", "shop/old")
		must(t, err)
		must(t, equal(got.Spec.Size, 24))
	})

	t.Run("a renewed certificate is served", func(t *testing.T) {
		staging := newCertificateFiles(t)
		admit(t, c, "Validating", "widgets", "v1", url+"/validate", staging.issue(t))
		cluster.Eventually(t, "the old one is distrusted", refuses(t, c, widgetYAML("probe", "size: -3"), "unknown authority"))
		must(t, errors.Join(os.Rename(staging.cert, files.cert), os.Rename(staging.key, files.key)))
		cluster.Eventually(t, "the webhook answers again", refuses(t, c, widgetYAML("probe", "size: -3"), "size is negative"))
	})
}

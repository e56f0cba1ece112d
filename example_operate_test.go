package konglet_test

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/go-logr/logr"
	"github.com/konglet/konglet"
	"github.com/konglet/konglet/kong"
	"github.com/konglet/konglet/konglettest"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/client-go/rest"
)

// docs/operations.md, docs/kong.md and docs/webhooks.md quote this file.

func monitoringServer(controller *konglet.Controller) *http.Server {
	return &http.Server{Addr: ":8081", Handler: controller.Handler()}
}

// The probes and metrics answer before the controller runs.
func ExampleController_Handler() {
	controller, err := konglet.New(konglet.Config{REST: konglettest.NewServer().REST()})
	check(err)
	handler := monitoringServer(controller).Handler

	for _, path := range []string{"/healthz", "/readyz", "/metrics"} {
		reply := httptest.NewRecorder()
		handler.ServeHTTP(reply, httptest.NewRequest(http.MethodGet, path, nil))
		fmt.Println(path, reply.Code)
	}
	// Output:
	// /healthz 200
	// /readyz 503
	// /metrics 200
}

func bothMetrics(own http.Handler, controller *konglet.Controller) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// Without these headers the reply is plain text, to which more can be added.
		r.Header.Del("Accept")
		r.Header.Del("Accept-Encoding")
		own.ServeHTTP(w, r)
		_ = controller.WriteMetrics(w) // It fails only if the scraper has hung up.
	})
}

// One page has the host's metrics and the controller's. With Prometheus's client, the
// host's handler is promhttp.Handler().
func ExampleController_WriteMetrics() {
	controller, err := konglet.New(konglet.Config{REST: konglettest.NewServer().REST()})
	check(err)
	own := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "go_goroutines 7") })

	reply := httptest.NewRecorder()
	bothMetrics(own, controller).ServeHTTP(reply, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	for line := range strings.Lines(reply.Body.String()) {
		if strings.HasPrefix(line, "go_") || strings.HasPrefix(line, "konglet_leader") {
			fmt.Print(line)
		}
	}
	// Output:
	// go_goroutines 7
	// konglet_leader 0
}

func controllerForManyKongs(cluster *rest.Config, authorities *x509.CertPool) (*konglet.Controller, error) {
	proxy, err := kong.New(kong.Config{Discover: true, TLS: &tls.Config{RootCAs: authorities}})
	if err != nil {
		return nil, err
	}
	discovery, err := proxy.DiscoveryLoop(konglet.Key{Namespace: "kong", Name: "kong-admin"}, "admin-tls")
	if err != nil {
		return nil, err
	}
	controller, err := konglet.New(konglet.Config{REST: cluster, DataPlane: proxy})
	if err != nil {
		return nil, err
	}
	return controller, controller.Register(discovery)
}

// One controller configures every Kong behind a Service.
func Example_adminDiscovery() {
	controller, err := controllerForManyKongs(konglettest.NewServer().REST(), x509.NewCertPool())
	check(err)
	loops := controller.Kinds()
	fmt.Println(loops[len(loops)-1].Name)
	// Output: KongAdminService
}

func noNodePorts(_ context.Context, change konglet.Admission[*corev1.Service]) (warnings []string, err error) {
	if change.Object == nil || change.Object.Spec.Type != corev1.ServiceTypeNodePort {
		return nil, nil
	}
	return nil, apierrors.NewInvalid(schema.GroupKind{Kind: "Service"}, change.Object.Name, field.ErrorList{
		field.Forbidden(field.NewPath("spec", "type"), "use a Gateway"),
	})
}

func serviceWebhooks(logger logr.Logger) (http.Handler, error) {
	services := konglet.Kind{Name: "Service", Resource: "services", Versions: []string{"v1"}}
	return konglet.NewWebhookHandler(logger, konglet.ValidatingWebhook(services, noNodePorts))
}

// An API error keeps its code, reason and causes.
func ExampleValidatingWebhook() {
	handler, err := serviceWebhooks(logr.Discard())
	check(err)

	review := `{"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": {
		"uid": "7", "operation": "CREATE", "kind": {"version": "v1", "kind": "Service"},
		"object": {"metadata": {"name": "cart"}, "spec": {"type": "NodePort"}}}}`
	reply := httptest.NewRecorder()
	handler.ServeHTTP(reply, httptest.NewRequest(http.MethodPost, "/validate--v1-service", strings.NewReader(review)))
	_, status, _ := strings.Cut(reply.Body.String(), `"reason":`)
	fmt.Print(status)
	// Output:
	// "Invalid","details":{"name":"cart","kind":"Service","causes":[{"reason":"FieldValueForbidden","message":"Forbidden: use a Gateway","field":"spec.type"}]},"code":422}}}
}

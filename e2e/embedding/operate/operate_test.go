// Package operate tests a host's probes, metrics and discovery of Kongs, on a real API
// server and real Kong. It has a network namespace of its own, since the API server
// allows no loopback address in an EndpointSlice.
package operate

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-logr/logr/testr"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/cert"

	"github.com/konglet/konglet"
	"github.com/konglet/konglet/e2e/cluster"
	"github.com/konglet/konglet/e2e/edge"
	"github.com/konglet/konglet/kong"
)

func TestMain(m *testing.M) {
	edge.Isolate(func(t cluster.T) {
		cluster.FetchControlPlane(t)
		gatewayCRDs(t)
	})
	m.Run()
}

func gatewayCRDs(t cluster.T) []cluster.CRD {
	return cluster.GatewayCRDs(t, cluster.GatewayRelease, cluster.Standard, "GatewayClass", "Gateway", "HTTPRoute")
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A kongPod is a Kong whose Admin API is also at a pod's address, with TLS.
type kongPod struct {
	*edge.Kong
	name, ip string
}

// startKongPod gives the Admin API a certificate for a name, from an authority that it adds to trusted.
func startKongPod(t *testing.T, name, ip, certifiedName string, trusted *x509.CertPool) kongPod {
	chain, key, err := cert.GenerateSelfSignedCertKey(certifiedName, nil, nil)
	must(t, err)
	trusted.AppendCertsFromPEM(chain)
	certFile, keyFile := filepath.Join(t.TempDir(), "tls.crt"), filepath.Join(t.TempDir(), "tls.key")
	must(t, errors.Join(os.WriteFile(certFile, chain, 0o600), os.WriteFile(keyFile, key, 0o600)))

	k, err := edge.StartKong(t.Context(), edge.KongOptions{})
	must(t, err)
	t.Cleanup(k.Close)
	must(t, k.Restart(t.Context(), func(o *edge.KongOptions) {
		o.Settings = map[string]string{
			"admin_listen":   strings.TrimPrefix(k.AdminURL, "http://") + ", " + ip + ":8444 ssl",
			"admin_ssl_cert": certFile, "admin_ssl_cert_key": keyFile,
		}
	}))
	return kongPod{k, name, ip}
}

func (p kongPod) endpoint(conditions string) string {
	return fmt.Sprintf("{addresses: [%s], targetRef: {kind: Pod, name: %s}, conditions: {%s}}", p.ip, p.name, conditions)
}

func (p kongPod) label() string { return `dataplane="https://` + net.JoinHostPort(p.ip, "8444") + `"` }

// answers checks the status of a request for the route of examples/gateway.yaml.
func (p kongPod) answers(t *testing.T, want string) func() error {
	return func() error {
		answer, err := edge.Send(t.Context(), p.Address, edge.Request{URL: "http://shop.example.com/cart", Port: 8000})
		if err == nil && answer.Status != want {
			err = fmt.Errorf("%s answers %s, want %s", p.name, answer.Status, want)
		}
		return err
	}
}

func slice(namespace, service, port string, endpoints ...string) string {
	return fmt.Sprintf(`
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {namespace: %s, name: %s, labels: {kubernetes.io/service-name: %[2]s}}
addressType: IPv4
ports: [%s]
endpoints: [%s]
`, namespace, service, port, strings.Join(endpoints, ", "))
}

// get asks as Prometheus does, which prefers protobuf and gzip.
func get(t *testing.T, url string) (status int, body string) {
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	must(t, err)
	request.Header.Set("Accept", string(expfmt.NewFormat(expfmt.TypeProtoDelim)))
	response, err := http.DefaultClient.Do(request)
	must(t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	must(t, err)
	return response.StatusCode, string(text)
}

// says checks a status, and the texts that the body has or, after a "!", lacks.
// Prometheus's own parser must take every page of metrics.
func says(t *testing.T, url string, wantStatus int, wants ...string) func() error {
	return func() error {
		status, body := get(t, url)
		if strings.HasSuffix(url, "/metrics") {
			parser := expfmt.NewTextParser(model.LegacyValidation)
			_, err := parser.TextToMetricFamilies(strings.NewReader(body))
			must(t, err)
		}
		for _, want := range wants {
			text, unwanted := strings.CutPrefix(want, "!")
			if status != wantStatus || strings.Contains(body, text) == unwanted {
				return fmt.Errorf("want %d and %s, got %d:\n%s", wantStatus, want, status, body)
			}
		}
		return nil
	}
}

func TestHostFindsKongsAndReportsOnThem(t *testing.T) {
	if !edge.Isolated() {
		t.Skip("it needs a kong on PATH")
	}
	c, trusted := cluster.Start(t, cluster.Options{}), x509.NewCertPool()
	c.InstallCRDs(t, gatewayCRDs(t)...)
	first := startKongPod(t, "first", "192.0.2.11", "*.admin.kong.svc", trusted)
	second := startKongPod(t, "second", "192.0.2.12", "*.admin.kong.svc", trusted)
	misnamed := startKongPod(t, "misnamed", "192.0.2.13", "*.other.kong.svc", trusted)
	cart := &edge.Pod{Namespace: "default", Name: "cart", Address: netip.MustParseAddr("192.0.2.20")}
	must(t, cart.EchoHTTP(8080, nil))
	t.Cleanup(cart.Close)
	c.ApplyFile(t, filepath.Join(cluster.Root(t), "examples", "gateway.yaml"))
	c.Apply(t, slice("default", "cart", "{name: http, port: 8080}", "{addresses: [192.0.2.20]}"))
	setKongs := func(endpoints ...string) {
		c.Apply(t, slice("kong", "admin", "{name: admin-tls, port: 8444}", endpoints...))
	}
	setKongs()

	proxy, err := kong.New(kong.Config{Discover: true, TLS: &tls.Config{RootCAs: trusted}, Logger: testr.New(t)})
	must(t, err)
	discovery, err := proxy.DiscoveryLoop(konglet.Key{Namespace: "kong", Name: "admin"}, "admin-tls")
	must(t, err)
	controller, err := konglet.New(konglet.Config{
		REST: c.Config, DataPlane: proxy, Logger: testr.New(t), Lease: konglet.Key{Namespace: "kong", Name: "leader"},
	})
	must(t, err)
	services := konglet.NewCache(konglet.Kind{Name: "Service", Resource: "services", Versions: []string{"v1"}},
		&konglet.CacheOptions[*corev1.Service]{Namespaces: []string{"kong"}})
	release := make(chan struct{})
	slow := konglet.NewLoop("a \"slow\"\nloop\xff", services, func(ctx context.Context, _ konglet.Key) (konglet.Result, error) {
		select {
		case <-release:
		case <-ctx.Done():
		}
		return konglet.Result{}, nil
	}, nil)
	const slowLabel = `loop="\"a \\\"slow\\\"\\nloop\\xff\""`
	must(t, controller.Register(discovery, slow))
	server := httptest.NewServer(controller.Handler())
	t.Cleanup(server.Close)
	readiness, metrics := server.URL+"/readyz", server.URL+"/metrics"
	pushedTo := func(p kongPod) string { return "push_count{" + p.label() + `,protocol="db-less",success="true"}` }

	must(t, says(t, server.URL+"/healthz", 200, "ok")())
	must(t, says(t, metrics, 200, "konglet_leader 0\n")())
	cluster.Run(t, controller)
	cluster.Eventually(t, "it waits for a Kong", says(t, readiness, 503, "no Kong"))

	setKongs(misnamed.endpoint(""))
	cluster.Eventually(t, "a certificate for another name is refused", says(t, readiness, 503, "not pod.admin.kong.svc"))

	setKongs(misnamed.endpoint(""), first.endpoint("ready: false"))
	cluster.Eventually(t, "it is ready", says(t, readiness, 200, "ok"))
	cluster.Eventually(t, "the unready Kong serves the route", first.answers(t, "200"))
	cluster.Eventually(t, "it leads, and has counted", says(t, metrics, 200,
		"konglet_leader 1\n", pushedTo(first), "!"+second.label(), `konglet_reconcile_duration_seconds_count{loop="HTTPRoute"}`))
	must(t, second.answers(t, "404")())

	setKongs(misnamed.endpoint(""), first.endpoint(""), second.endpoint(""))
	cluster.Eventually(t, "a new Kong serves the route", second.answers(t, "200"))
	cluster.Eventually(t, "both have series", says(t, metrics, 200, pushedTo(first), pushedTo(second)))
	must(t, misnamed.answers(t, "404")())

	setKongs(first.endpoint("terminating: true"), second.endpoint(""))
	cluster.Eventually(t, "a terminating Kong is forgotten", says(t, metrics, 200, "!"+first.label(), pushedTo(second)))
	c.Delete(t, "HTTPRoute", "default/cart")
	cluster.Eventually(t, "the other Kong follows", second.answers(t, "404"))
	must(t, first.answers(t, "200")())

	idle := "konglet_oldest_reconcile_seconds{" + slowLabel + "} 0\n"
	must(t, says(t, metrics, 200, idle)())
	c.Apply(t, "{apiVersion: v1, kind: Service, metadata: {namespace: kong, name: admin}, spec: {clusterIP: None}}")
	cluster.Eventually(t, "a reconcile in flight has an age", says(t, metrics, 200, "!"+idle))
	close(release)
	cluster.Eventually(t, "it is counted once it ends", says(t, metrics, 200, idle, "konglet_reconcile_total{"+slowLabel+`,result="success"} 1`))

	// This is bothMetrics, of docs/operations.md, around Prometheus's own handler.
	both := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.Header.Del("Accept")
		r.Header.Del("Accept-Encoding")
		promhttp.Handler().ServeHTTP(w, r)
		_ = controller.WriteMetrics(w)
	}))
	t.Cleanup(both.Close)
	must(t, says(t, both.URL+"/metrics", 200, "promhttp_metric_handler_requests_total", "go_goroutines", pushedTo(second), "konglet_leader")())
}

package main

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/konglet/konglet"
	"github.com/konglet/konglet/kong/kongtest"
	"github.com/konglet/konglet/konglettest"
)

const storedConfig = `{"_format_version":"3.0","upstreams":[{"name":"stored"}]}`

// start runs a sidecar that has a stored config and no API server.
func start(t *testing.T, k *kongtest.Server, args ...string) (s *sidecar, log *output, stop func() error) {
	t.Helper()
	return startWith(t, append(args, "--kong-admin-url", k.URL)...)
}

func startWith(t *testing.T, args ...string) (s *sidecar, log *output, stop func() error) {
	t.Helper()
	p, _, log := newProcess(t, nil, append(args, "--kong-config-file", tempFile(t, storedConfig))...)
	o, err := parseOptions(p, nil)
	must(t, err)
	s, err = newSidecar(o, p)
	must(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan error)
	go func() { done <- s.run(ctx) }()
	stop = sync.OnceValue(func() error {
		cancel()
		return <-done
	})
	t.Cleanup(func() { must(t, stop()) })
	return s, log, stop
}

func TestProbesSayWhatIsAwaited(t *testing.T) {
	k := kongtest.New(t, kongtest.Options{Stopped: true})
	s, _, _ := start(t, k)
	handler := s.controller.Handler()
	if status, _ := get(t, handler, "/healthz"); status != http.StatusOK {
		t.Errorf("/healthz gave %d", status)
	}
	if status, body := get(t, handler, "/readyz"); status != http.StatusServiceUnavailable || !strings.Contains(body, "waiting") {
		t.Errorf("/readyz gave %d %q", status, body)
	}
	k.Start()
	eventually(t, "it is ready on the stored config", func() bool {
		status, body := get(t, handler, "/readyz")
		return status == http.StatusOK && strings.Contains(body, "stored")
	})
}

// reservePort returns an address that a server can bind. A connection to it stays open, so
// that the system gives the port to nobody else.
func reservePort(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	client, err := net.Dial("tcp", listener.Addr().String())
	must(t, err)
	server, err := listener.Accept()
	must(t, err)
	t.Cleanup(func() { must(t, errors.Join(client.Close(), server.Close())) })
	return listener.Addr().String()
}

func TestProbesAndMetricsKeepToTheirPorts(t *testing.T) {
	probes, metrics := reservePort(t), reservePort(t)
	k := kongtest.New(t, kongtest.Options{Stopped: true})
	_, log, _ := start(t, k, "--health-probe-bind-address", probes, "--metrics-bind-address", metrics)
	eventually(t, "it has started", func() bool { return strings.Contains(log.String(), "Starting") })
	for address, want := range map[string]int{
		probes + "/healthz":  http.StatusOK,
		probes + "/readyz":   http.StatusServiceUnavailable,
		probes + "/metrics":  http.StatusNotFound,
		metrics + "/metrics": http.StatusOK,
		metrics + "/healthz": http.StatusNotFound,
		metrics + "/readyz":  http.StatusNotFound,
	} {
		response, err := http.Get("http://" + address)
		must(t, err)
		must(t, response.Body.Close())
		if response.StatusCode != want {
			t.Errorf("%s gave %d, want %d", address, response.StatusCode, want)
		}
	}
}

// The Kongs are on loopback, which a real API server does not allow in an EndpointSlice.
func TestDiscoveredKongsAreConfigured(t *testing.T) {
	first, second := kongtest.New(t, kongtest.Options{TLS: true}), kongtest.New(t, kongtest.Options{TLS: true})
	cluster := konglettest.NewServer()
	add := func(name string, k *kongtest.Server) {
		must(t, cluster.Apply(fmt.Sprintf(`{apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, addressType: IPv4,
  metadata: {namespace: kong, name: %s, labels: {kubernetes.io/service-name: admin}},
  ports: [{name: admin-tls, port: %s}], endpoints: [{addresses: [127.0.0.1], targetRef: {kind: Pod, name: %[1]s}}]}`,
			name, k.URL[strings.LastIndex(k.URL, ":")+1:])))
	}
	add("first", first)
	inMemory, err := url.Parse(cluster.REST().Host)
	must(t, err)
	relay := httputil.NewSingleHostReverseProxy(inMemory)
	relay.Transport, relay.FlushInterval, relay.ErrorLog = cluster.REST().Transport, -1, log.New(io.Discard, "", 0)
	api := httptest.NewServer(relay)
	t.Cleanup(api.Close)

	s, _, _ := startWith(t, "--kubeconfig", kubeconfigFor(t, api.URL), "--kong-admin-svc=kong/admin", "--kong-admin-tls-skip-verify")
	counted := func(k *kongtest.Server) bool {
		_, page := get(t, s.controller.Handler(), "/metrics")
		return strings.Contains(page, `"`+k.URL+`"`)
	}
	eventually(t, "the listed Kong is configured", func() bool { return first.Config() != nil && counted(first) })
	add("second", second)
	eventually(t, "the new Kong is configured", func() bool { return second.Config() != nil && counted(second) })
	must(t, cluster.Delete(konglet.ObjectRef{Kind: "EndpointSlice", Namespace: "kong", Name: "first"}))
	eventually(t, "the first is forgotten", func() bool { return !counted(first) && counted(second) })
}

func TestIgnoredFlagIsWarnedOfOnceInJSON(t *testing.T) {
	k := kongtest.New(t, kongtest.Options{})
	_, log, stop := start(t, k, "--log-format=json", "--log-level=debug",
		"--anonymous-reports=false", "--sync-period", "1h", "--konnect-sync-enabled=false", "--feature-gates=FillIDs=true")
	eventually(t, "the push is logged", func() bool { return strings.Contains(log.String(), `"level":"DEBUG","msg":"Pushed`) })
	must(t, stop())
	var warned []string
	for line := range strings.Lines(log.String()) {
		var record struct{ Level, Flag string }
		if must(t, json.Unmarshal([]byte(line), &record)); record.Level == "WARN" && record.Flag != "" {
			warned = append(warned, record.Flag)
		}
	}
	if got, want := strings.Join(warned, " "), "--anonymous-reports --sync-period --feature-gates=FillIDs"; got != want {
		t.Errorf("warned of %q, want %q", got, want)
	}
}

func TestSidecarWorksOnThroughTermDelay(t *testing.T) {
	// A slow machine may spend the whole delay on other work, and then gets a longer one.
	for _, delay := range []string{"2s", "10s", "50s"} {
		k := kongtest.New(t, kongtest.Options{})
		s, log, stop := start(t, k, "--term-delay="+delay)
		eventually(t, "it is ready", func() bool { ready, _ := s.controller.Ready(); return ready })
		go func() { _ = stop() }()
		eventually(t, "it is stopping", func() bool { return strings.Contains(log.String(), "Stopping") })
		k.Restart()
		if must(t, stop()); string(k.Config()) == storedConfig {
			return
		}
	}
	t.Error("a Kong that restarted during the delay was not configured again")
}

func TestBusyPortIsNamed(t *testing.T) {
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer taken.Close()
	k := kongtest.New(t, kongtest.Options{})
	p, _, stderr := newProcess(t, nil, "--kong-admin-url", k.URL, "--metrics-bind-address", taken.Addr().String())
	if code := run(t.Context(), p); code != 1 || !strings.HasPrefix(stderr.String(), "konglet: --metrics-bind-address: ") {
		t.Errorf("exit %d with %q", code, stderr)
	}
}

func TestAdminAPIIsReachedWithTLSTokenAndHeaders(t *testing.T) {
	public, private, err := ed25519.GenerateKey(nil)
	must(t, err)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	must(t, err)
	client, err := x509.ParseCertificate(der)
	must(t, err)
	keyDER, err := x509.MarshalPKCS8PrivateKey(private)
	must(t, err)
	clients := x509.NewCertPool()
	clients.AddCert(client)
	asPEM := func(kind string, der []byte) string {
		return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
	}

	for _, c := range []struct {
		name, drop, add, complaint string
	}{
		{name: "all is right"},
		{name: "no verification", drop: "--kong-admin-ca-cert-file", add: "--kong-admin-tls-skip-verify"},
		{name: "a name that the certificate has", add: "--kong-admin-tls-server-name=example.com"},
		{name: "another name", add: "--kong-admin-tls-server-name=kong.invalid", complaint: "not kong.invalid"},
		{name: "no authority", drop: "--kong-admin-ca-cert-file", complaint: "failed to verify certificate"},
		{name: "no client certificate", drop: "--kong-admin-tls-client", complaint: "certificate required"},
		{name: "no token", drop: "--kong-admin-token-file", complaint: "401"},
		{name: "no header", drop: "--kong-admin-header", complaint: "401"},
	} {
		t.Run(c.name, func(t *testing.T) {
			k := kongtest.New(t, kongtest.Options{TLS: true, ClientCAs: clients, Headers: http.Header{"Kong-Admin-Token": {"hunter2"}, "X-Team": {"a:b"}}})
			args := strings.Fields(c.add)
			for _, arg := range []string{
				// As an editor on Windows saves them.
				"--kong-admin-ca-cert-file=" + tempFile(t, "\uFEFF"+strings.ReplaceAll(asPEM("CERTIFICATE", k.Certificate.Raw), "\n", "\r\n")),
				"--kong-admin-token-file=" + tempFile(t, "\uFEFFhunter2\r\n"),
				"--kong-admin-tls-client-cert=" + asPEM("CERTIFICATE", der),
				"--kong-admin-tls-client-key-file=" + tempFile(t, asPEM("PRIVATE KEY", keyDER)),
				"--kong-admin-header=x-team: a:b",
				"--log-level=trace",
			} {
				if c.drop == "" || !strings.HasPrefix(arg, c.drop) {
					args = append(args, arg)
				}
			}
			_, log, _ := start(t, k, args...)
			if c.complaint == "" {
				eventually(t, "Kong has the config", func() bool { return string(k.Config()) == storedConfig })
			} else if eventually(t, "the log says "+c.complaint, func() bool { return strings.Contains(log.String(), c.complaint) }); k.Attempts() > 0 {
				t.Error("the config was sent")
			}
			if strings.Contains(log.String(), "hunter2") {
				t.Errorf("the token is in the log: %s", log)
			}
		})
	}
}

// Package cluster runs a real kube-apiserver and etcd on loopback, with Konglet
// beside them, for tests, benchmarks and the demo.
//
// There is no controller manager and no node: nothing collects garbage, makes
// Pods or fills EndpointSlices, and a deleted namespace never goes away.
package cluster

import (
	"crypto/rand"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"sync"

	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

// Options change how a Cluster is started.
type Options struct {
	// WatchList builds and runs etcd 3.5, which the API server needs in order to
	// stream initial lists. With etcd 3.4, clients fall back to LIST.
	WatchList bool
	// APIServerFlags come after the harness's own.
	APIServerFlags []string
}

// A Cluster is a running control plane with RBAC on.
type Cluster struct {
	// Config and Dynamic act as an administrator, with no rate limit.
	Config  *rest.Config
	Dynamic dynamic.Interface

	dir             string
	certPEM, keyPEM []byte
	http            *http.Client
	apiCommand      []string
	apiServer, etcd *Process

	mu        sync.Mutex // guards resources
	resources []resource
}

// Start returns a cluster of the test's own, with no CRDs. That takes about five
// seconds of two cores, so prefer [Shared] unless the test disturbs the server.
func Start(t T, options Options) *Cluster {
	t.Helper()
	c := new(Cluster)
	t.Cleanup(c.stop)
	c.start(t, options)
	return c
}

func (c *Cluster) start(t T, options Options) {
	t.Helper()
	programs, err := findControlPlane()
	if err != nil {
		t.Fatalf("no Kubernetes control plane: %v\n%s", err, advice)
	}
	if options.WatchList {
		programs.etcd, err = etcd35Binary()
		must(t, err)
	}
	c.dir, err = os.MkdirTemp("", "konglet-cluster-")
	must(t, err)

	etcdURL, peerURL := "http://"+FreeAddress(t), "http://"+FreeAddress(t)
	c.etcd, err = Spawn(exec.Command(programs.etcd,
		"--data-dir="+filepath.Join(c.dir, "etcd"), "--unsafe-no-fsync",
		"--listen-client-urls="+etcdURL, "--advertise-client-urls="+etcdURL,
		"--listen-peer-urls="+peerURL, "--initial-advertise-peer-urls="+peerURL,
		"--initial-cluster=default="+peerURL))
	must(t, err)

	c.certPEM, c.keyPEM, err = cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	must(t, err)
	signingKey, err := keyutil.MakeEllipticPrivateKeyPEM()
	must(t, err)
	address, token := FreeAddress(t), rand.Text()
	host, port, err := net.SplitHostPort(address)
	must(t, err)
	signingFile := writeFile(t, c.dir, "service-accounts.key", signingKey)
	c.apiCommand = append([]string{
		programs.apiServer,
		"--etcd-servers=" + etcdURL,
		"--bind-address=" + host, "--secure-port=" + port,
		// Endpoints may not be on loopback, so the server must not publish its own.
		"--advertise-address=" + host, "--endpoint-reconciler-type=none",
		"--tls-cert-file=" + writeFile(t, c.dir, "tls.crt", c.certPEM),
		"--tls-private-key-file=" + writeFile(t, c.dir, "tls.key", c.keyPEM),
		"--token-auth-file=" + writeFile(t, c.dir, "tokens.csv", []byte(token+",admin,admin,system:masters\n")),
		"--authorization-mode=RBAC",
		"--service-account-issuer=https://" + address,
		"--service-account-key-file=" + signingFile, "--service-account-signing-key-file=" + signingFile,
		"--service-cluster-ip-range=10.96.0.0/16,fd00:10:96::/112",
		// Nothing makes the default service account that this plugin wants for Pods.
		"--disable-admission-plugins=ServiceAccount",
	}, options.APIServerFlags...)

	c.Config = &rest.Config{
		Host: "https://" + address, BearerToken: token, QPS: -1,
		TLSClientConfig: rest.TLSClientConfig{CAData: c.certPEM},
		WarningHandler:  rest.NoWarnings{},
	}
	c.http, err = rest.HTTPClientFor(c.Config)
	must(t, err)
	c.Dynamic, err = dynamic.NewForConfigAndClient(c.Config, c.http)
	must(t, err)
	c.StartAPIServer(t)
}

func writeFile(t T, dir, name string, content []byte) string {
	t.Helper()
	path := filepath.Join(dir, name)
	must(t, os.WriteFile(path, content, 0o600))
	return path
}

func (c *Cluster) stop() {
	c.apiServer.Kill()
	c.etcd.Kill()
	_ = os.RemoveAll(c.dir) // At worst a temporary folder is left.
}

// StopAPIServer kills the API server. etcd keeps the objects.
func (c *Cluster) StopAPIServer() {
	c.apiServer.Kill()
	c.apiServer = nil
}

// StartAPIServer starts the API server on its old port, unless it is running,
// and waits until it is ready.
func (c *Cluster) StartAPIServer(t T) {
	t.Helper()
	if c.apiServer != nil {
		return
	}
	started, err := Spawn(exec.Command(c.apiCommand[0], c.apiCommand[1:]...))
	must(t, err)
	c.apiServer = started
	Eventually(t, "the API server is ready", func() error {
		must(t, c.etcd.Alive())
		must(t, c.apiServer.Alive())
		if _, err := fetch(t.Context(), c.http, c.Config.Host+"/readyz", ""); err != nil {
			return fmt.Errorf("%w\n%s", err, c.apiServer.Tail())
		}
		return nil
	})
}

// Shared lends one cluster to the tests of a package, one test at a time.
// TestMain must call Stop after the tests.
type Shared struct {
	Options Options
	// Setup, if set, runs once on the new cluster, typically to install CRDs.
	Setup func(T, *Cluster)

	lent    sync.Mutex
	cluster *Cluster
	ready   bool
}

// Get starts the cluster or, if it has been used, calls [Cluster.Reset] on it.
// It is the caller's until the test ends.
func (s *Shared) Get(t T) *Cluster {
	t.Helper()
	s.lent.Lock()
	t.Cleanup(s.lent.Unlock)
	if s.ready {
		s.cluster.Reset(t)
		return s.cluster
	}
	s.Stop()
	s.cluster = new(Cluster)
	s.cluster.start(t, s.Options)
	if s.Setup != nil {
		s.Setup(t, s.cluster)
	}
	s.ready = true
	return s.cluster
}

// Stop ends the cluster, if one was started.
func (s *Shared) Stop() {
	if s.cluster != nil {
		s.cluster.stop()
	}
}

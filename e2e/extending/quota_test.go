package extending

import (
	"bytes"
	"go/doc"
	"go/format"
	"go/parser"
	"go/token"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/konglet/konglet/e2e/cluster"
	"github.com/konglet/konglet/e2e/edge"
)

// buildExample builds the program that go doc shows for ExamplePolicy.
func buildExample(t *testing.T) (binary string) {
	root, files, dir := cluster.Root(t), token.NewFileSet(), t.TempDir()
	source, err := parser.ParseFile(files, filepath.Join(root, "example_extension_test.go"), nil, parser.ParseComments)
	must(t, err)
	for _, imported := range source.Imports {
		if path := imported.Path.Value; strings.Contains(path, "k8s.io/client-go") && path != `"k8s.io/client-go/tools/clientcmd"` {
			t.Errorf("the example imports %s", path)
		}
	}
	var program bytes.Buffer
	must(t, format.Node(&program, files, doc.Examples(source)[0].Play))
	must(t, os.WriteFile(filepath.Join(dir, "main.go"), program.Bytes(), 0o600))
	build := exec.CommandContext(t.Context(), "go", "build", "-ldflags=-s -w", "-o", filepath.Join(dir, "host"), filepath.Join(dir, "main.go"))
	build.Dir = root
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return filepath.Join(dir, "host")
}

func TestExampleQuotaLimitsARoute(t *testing.T) {
	c := startCluster(t)
	proxy, err := edge.StartKong(t.Context(), edge.KongOptions{})
	must(t, err)
	t.Cleanup(proxy.Close)
	c.ApplyFile(t, filepath.Join(cluster.Root(t), "examples", "gateway.yaml"), "testdata/endpoints.yaml")

	var output bytes.Buffer
	host := exec.CommandContext(t.Context(), buildExample(t))
	host.Env = []string{"KUBECONFIG=" + cluster.Kubeconfig(t, c.Config), "KONG_ADMIN_URL=" + proxy.AdminURL}
	host.Stdout, host.Stderr = &output, &output
	host.Cancel, host.WaitDelay = func() error { return host.Process.Signal(syscall.SIGTERM) }, time.Minute
	must(t, host.Start())
	t.Cleanup(func() {
		_ = host.Wait() // It reports the cancellation, whatever the exit code.
		if !host.ProcessState.Success() || t.Failed() {
			t.Errorf("the example ended with %v:\n%s", host.ProcessState, &output)
		}
	})
	cart := edge.Request{URL: "http://shop.example.com/cart", Port: 8000}
	cluster.Eventually(t, "the route is served with no CRD for Quotas", answers(t, proxy.Address, cart, "200"))

	c.InstallCRDs(t, hostCRDs(t)...)
	c.Apply(t, `{apiVersion: example.com/v1, kind: Quota, metadata: {name: cart, namespace: default},
  spec: {perMinute: 3, targetRefs: [{group: gateway.networking.k8s.io, kind: HTTPRoute, name: cart}]}}`)
	cluster.Eventually(t, "the Quota is programmed", says(t, c, "Quota", "default/cart", "Programmed=True"))
	// Kong counts by the clock's minutes, so up to twice the quota may pass.
	passed := 0
	for range 7 {
		if answers(t, proxy.Address, cart, "429")() == nil {
			break
		}
		passed++
	}
	if passed < 3 || passed > 6 {
		t.Errorf("%d requests came before the first 429", passed)
	}

	c.Patch(t, "Quota", "default/cart", "spec: {perMinute: 0}")
	cluster.Eventually(t, "the Quota is refused", says(t, c, "Quota", "default/cart", "Accepted=False Invalid: spec.perMinute must be at least 1"))
	cluster.Eventually(t, "the route is closed", answers(t, proxy.Address, cart, "500"))

	c.RemoveCRDs(t, "Quota")
	cluster.Eventually(t, "the route is open again", answers(t, proxy.Address, cart, "200"))
}

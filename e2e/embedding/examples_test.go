package embedding

import (
	"bytes"
	"debug/buildinfo"
	"errors"
	"flag"
	"fmt"
	"go/doc"
	"go/format"
	"go/parser"
	"go/token"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/client-go/rest"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/konglet/konglet/e2e/cluster"
	"github.com/konglet/konglet/kong/kongtest"
)

var footprint = flag.Bool("footprint", false, "measure the smallest host, which compiles everything afresh")

// exampleModule makes a module, outside the checkout, of the program that go doc
// shows for an example in the root package.
func exampleModule(t *testing.T, name string) (dir string) {
	t.Helper()
	root, files := cluster.Root(t), token.NewFileSet()
	paths, err := filepath.Glob(filepath.Join(root, "example*_test.go"))
	must(t, err)
	var examples []*doc.Example
	for _, path := range paths {
		source, err := parser.ParseFile(files, path, nil, parser.ParseComments)
		must(t, err)
		examples = append(examples, doc.Examples(source)...)
	}
	i := slices.IndexFunc(examples, func(e *doc.Example) bool { return "Example"+e.Name == name })
	if i < 0 || examples[i].Play == nil {
		t.Fatalf("%s is missing, or is not a whole program", name)
	}
	var program bytes.Buffer
	must(t, format.Node(&program, files, examples[i].Play))
	dir = t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "main.go"), program.Bytes(), 0o600))
	for _, file := range []string{"go.mod", "go.sum"} {
		content, err := os.ReadFile(filepath.Join(root, file))
		must(t, err)
		must(t, os.WriteFile(filepath.Join(dir, file), content, 0o600))
	}
	const library = "github.com/konglet/konglet"
	goIn(t, dir, "mod", "edit", "-module=example.com/host", "-require="+library+"@v0.0.0", "-replace="+library+"="+root)
	return dir
}

func goIn(t *testing.T, dir string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "go", args...)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
	return string(out)
}

// runExample runs an example until the test ends, when it must exit cleanly on SIGTERM.
func runExample(t *testing.T, c *cluster.Cluster, name string, env ...string) *transcript {
	t.Helper()
	return runExampleAs(t, c.Config, name, env...)
}

func runExampleAs(t *testing.T, config *rest.Config, name string, env ...string) *transcript {
	t.Helper()
	dir, output := exampleModule(t, name), new(transcript)
	goIn(t, dir, "build", "-ldflags=-s -w", "-o", "host")
	cmd := exec.CommandContext(t.Context(), filepath.Join(dir, "host"))
	cmd.Env = append(env, "KUBECONFIG="+cluster.Kubeconfig(t, config))
	cmd.Stdout, cmd.Stderr = output, output
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(syscall.SIGTERM) }, time.Minute
	must(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Wait() // It reports the cancellation, whatever the exit code.
		if !cmd.ProcessState.Success() || t.Failed() {
			t.Errorf("%s ended with %v:\n%s", name, cmd.ProcessState, output)
		}
	})
	return output
}

func TestFootprintOfTheSmallestHost(t *testing.T) {
	if !*footprint {
		t.Skip("make footprint runs this")
	}
	const maxBytes, maxModules = 19_000_000, 34
	t.Setenv("CGO_ENABLED", "0")
	dir := exampleModule(t, "Example")
	goIn(t, dir, "build", "-trimpath", "-ldflags=-s -w", "-o", "host")
	file, err := os.Stat(filepath.Join(dir, "host"))
	must(t, err)
	build, err := buildinfo.ReadFile(filepath.Join(dir, "host"))
	must(t, err)

	t.Logf("%.2f MB and %d modules, Konglet included, with %s", float64(file.Size())/1e6, len(build.Deps), build.GoVersion)
	if file.Size() > maxBytes || len(build.Deps) > maxModules {
		t.Errorf("the limits are %d bytes and %d modules:\n%s", maxBytes, maxModules, build)
	}
	for path := range strings.FieldsSeq(goIn(t, dir, "list", "-deps")) {
		if strings.HasPrefix(path, "sigs.k8s.io/controller-runtime") || strings.HasPrefix(path, "k8s.io/client-go/kubernetes") {
			t.Errorf("it links %s", path)
		}
	}
}

func classYAML(name, controller string) string {
	return fmt.Sprintf("apiVersion: gateway.networking.k8s.io/v1\nkind: GatewayClass\nmetadata: {name: %s}\nspec: {controllerName: %s}\n", name, controller)
}

func TestExampleSmallestHostAcceptsItsClasses(t *testing.T) {
	c := shared.Get(t)
	c.Apply(t, classYAML("theirs", "example.com/other")+"---\n"+classYAML("ours", "example.com/host"))
	runExample(t, c, "Example")
	cluster.Eventually(t, "ours is accepted", hasCondition(t, c, "GatewayClass", "ours", "Accepted=True"))
	must(t, hasCondition(t, c, "GatewayClass", "theirs", "Accepted=Unknown")())
}

func TestExampleSidecarConfiguresKong(t *testing.T) {
	c, kong := shared.Get(t), kongtest.New(t, kongtest.Options{})
	c.ApplyFile(t, filepath.Join(cluster.Root(t), "examples", "gateway.yaml"))
	c.Apply(t, "apiVersion: v1\nkind: Service\nmetadata: {namespace: kong, name: kong-proxy}\nspec: {type: LoadBalancer, ports: [{port: 80, targetPort: 8000}]}")
	c.Patch(t, "Service", "kong/kong-proxy", "status: {loadBalancer: {ingress: [{ip: 192.0.2.1}]}}", "status")
	runExample(t, c, "Example_kongSidecar", "KONG_ADMIN_URL="+kong.URL, "POD_NAMESPACE=kong")

	cluster.Eventually(t, "the Gateway is programmed", hasCondition(t, c, "Gateway", "default/edge", "Programmed=True"))
	if !bytes.Contains(kong.Config(), []byte("shop.example.com")) {
		t.Errorf("Kong lacks the route: %s", kong.Config())
	}
	gateway, err := cluster.Get[gatewayv1.Gateway](t, c, "Gateway", "default/edge")
	must(t, err)
	if addresses := gateway.Status.Addresses; len(addresses) != 1 || addresses[0].Value != "192.0.2.1" {
		t.Errorf("addresses are %v", addresses)
	}
	_, err = cluster.Get[coordinationv1.Lease](t, c, "Lease", "kong/kong-leader")
	must(t, err)
}

func TestExampleDataPlaneGetsRoutes(t *testing.T) {
	c := shared.Get(t)
	output := runExample(t, c, "ExampleDataPlane")
	c.ApplyFile(t, filepath.Join(cluster.Root(t), "examples", "gateway.yaml"))
	cluster.Eventually(t, "the route is printed", output.has("serving HTTPRoute default/cart"))
}

func TestExampleHostedClusters(t *testing.T) {
	c := shared.Get(t)
	c.ApplyFile(t, "testdata/hosted/start.yaml")
	output := runExample(t, c, "Example_hostedClusters")
	awaitEast := func(want string) {
		t.Helper()
		cluster.Eventually(t, want, hasCondition(t, c, "Cluster", "east", want))
	}
	awaitEast("Ready=Unknown: Waiting for its Secrets")
	c.ApplyFile(t, "testdata/hosted/secrets.yaml")
	awaitEast("Ready=Unknown: Waiting for its Work")
	c.Patch(t, "Work", "hosting/east-hosted", `status: {conditions: [{type: Applied, status: "True"}]}`, "status")
	awaitEast("Ready=True")

	// The write of a status wakes the loop once more. A watch keeps its order, so
	// that has happened by the time that a newer Cluster has its status.
	c.Apply(t, "apiVersion: example.com/v1\nkind: Cluster\nmetadata: {name: barrier, annotations: {example.com/mode: hosted}}")
	cluster.Eventually(t, "the barrier is checked", output.has("barrier"))
	cluster.Eventually(t, "the barrier has its status", hasCondition(t, c, "Cluster", "barrier", "Ready=Unknown"))
	checks := func() (n int) {
		for line := range strings.Lines(output.String()) {
			if strings.Contains(line, "Checking the cluster") && !strings.Contains(line, "barrier") {
				n++
			}
		}
		return n
	}
	for _, tt := range []struct {
		kind, key, patch string
		wakes            bool
	}{
		{"Work", "hosting/east-hosted", "spec: {manifests: [{kind: Role}]}", true},
		{"Work", "hosting/east-hosted", "spec: {other: 1}", false},
		{"Work", "hosting/east", "spec: {manifests: [{kind: Role}]}", false},
		{"Secret", "east/import", "stringData: {a: c}", true},
		{"Secret", "east/import", "metadata: {labels: {a: b}}", false},
		{"Secret", "east/kubeconfig", "stringData: {a: c}", true},
		{"Cluster", "east", "metadata: {annotations: {example.com/mode: default}}", false},
		{"Secret", "east/import", "stringData: {a: d}", false},
		{"Cluster", "west", "metadata: {annotations: {example.com/mode: HOSTED}}", true},
	} {
		before := checks()
		c.Patch(t, tt.kind, tt.key, tt.patch)
		what := fmt.Sprintf("%s %s with %s: wakes is %t", tt.kind, tt.key, tt.patch, tt.wakes)
		woken := func() error { return equal(checks() > before, tt.wakes) }
		cluster.Eventually(t, what, woken)
		cluster.Consistently(t, quiet, what, woken)
	}
}

func TestExampleSeveralKinds(t *testing.T) {
	c, files, address := shared.Get(t), newCertificateFiles(t), cluster.ReserveAddress(t)
	ca := files.issue(t)
	runExample(t, c, "Example_severalKinds", "WEBHOOK_ADDRESS="+address, "TLS_CERT_FILE="+files.cert, "TLS_KEY_FILE="+files.key)
	admit(t, c, "Mutating", "databases", "v1", "https://"+address+"/default", ca)
	admit(t, c, "Validating", "databases", "v1", "https://"+address+"/validate", ca)

	c.Apply(t, manifest("Backup", "shop/nightly", "database: orders"))
	cluster.Eventually(t, "the Backup fails", hasCondition(t, c, "Backup", "shop/nightly", `Ready=False: databases.example.com "orders" not found`))
	cluster.Eventually(t, "an Event says so", func() error {
		events, err := c.Events(t, "Backup", "shop/nightly")
		if err != nil || len(events) != 1 {
			return errors.Join(err, fmt.Errorf("got %v", events))
		}
		return equal(events[0].Type+" "+events[0].Reason, "Warning NoDatabase")
	})

	cluster.Eventually(t, "the default size cannot be lowered", func() error {
		c.Delete(t, "Database", "shop/orders")
		if err := c.TryApply(t.Context(), manifest("Database", "shop/orders", "")); err != nil {
			return err
		}
		return refuses(t, c, manifest("Database", "shop/orders", "gigabytes: 9"), "cannot shrink")()
	})
	cluster.Eventually(t, "the Backup recovers", hasCondition(t, c, "Backup", "shop/nightly", "Ready=True"))
	cluster.Eventually(t, "the Database counts it", hasCondition(t, c, "Database", "shop/orders", "Ready=True: Backups: 1"))
	c.Apply(t, manifest("Backup", "shop/nightly", "database: other"))
	cluster.Eventually(t, "the Database loses it", hasCondition(t, c, "Database", "shop/orders", "Ready=True: Backups: 0"))
}

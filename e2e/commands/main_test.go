// Package commands holds konglet explain, diff and translate to what a real Kong does.
package commands

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/konglet/konglet/e2e/cluster"
	"github.com/konglet/konglet/e2e/edge"
	"github.com/konglet/konglet/kong"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the first seed")
	seedCount = flag.Uint64("seeds", 3, "how many seeds to try on each router")
	update    = flag.Bool("update", false, "rewrite the binary's schemas.json")
)

func TestMain(m *testing.M) {
	edge.Isolate(func(t cluster.T) { cluster.Binary(t) })
	m.Run()
}

var routers = []kong.RouterFlavor{kong.Expressions, kong.TraditionalCompatible, kong.Traditional}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// startProxy returns a Kong that names its route to a request with the header Kong-Debug.
func startProxy(t *testing.T, flavor kong.RouterFlavor) *edge.Proxy {
	if !edge.Isolated() {
		t.Skip("it needs a real Kong")
	}
	proxy, err := edge.StartProxy(t.Context(), t, edge.ProxyOptions{
		Address: edge.NewAddress(), Flavor: flavor, Settings: map[string]string{"allow_debug_header": "on"},
		Ports: []edge.Port{{Protocol: "HTTP", Number: 80}, {Protocol: "HTTP", Number: 8080}, {Protocol: "HTTPS", Number: 443}},
	})
	must(t, err)
	t.Cleanup(proxy.Close)
	return proxy
}

// inputFor writes objects to a file, and returns the flags with which a command reads them as the Proxy's Konglet does.
func inputFor(t *testing.T, proxy *edge.Proxy, objects []*unstructured.Unstructured) []string {
	_, publishService := proxy.Config()
	text, err := json.Marshal(append([]*unstructured.Unstructured{publishService}, objects...))
	must(t, err)
	path := filepath.Join(t.TempDir(), "objects.json")
	must(t, os.WriteFile(path, text, 0o600))
	return []string{"-f", path, "--publish-service=kong/proxy", "--feature-gates=RewriteURIs=true", "-o", "json"}
}

// konglet runs a command, decodes what it prints, and returns its exit code.
func konglet(t *testing.T, result any, args ...string) (code int) {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), cluster.Binary(t), args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code, err = exit.ExitCode(), nil
	}
	if err := errors.Join(err, json.Unmarshal(out, result)); err != nil {
		t.Fatalf("konglet %q exits %d: %v\n%s", args, code, err, &stderr)
	}
	return code
}

// Package release tests Konglet as people outside the checkout get it. That is
// the last commit: changes that are not committed play no part.
package release

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/konglet/konglet/e2e/cluster"
)

const module = "github.com/konglet/konglet"

func TestModuleWorksFromOutsideTheCheckout(t *testing.T) {
	root, dir := cluster.Root(t), t.TempDir()
	// The README gives these settings for a module that is not published.
	env := append(os.Environ(), "GOPRIVATE="+module, "GOBIN="+dir, "GIT_CONFIG_COUNT=1",
		"GIT_CONFIG_KEY_0=url.file://"+root+".insteadOf", "GIT_CONFIG_VALUE_0=https://"+module)
	run := func(args ...string) string {
		cmd := exec.CommandContext(t.Context(), args[0], args[1:]...)
		cmd.Dir, cmd.Env = dir, env
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", cmd, err, out)
		}
		return strings.TrimSpace(string(out))
	}
	commit := run("git", "-C", root, "rev-parse", "HEAD")
	run("cp", filepath.Join(root, "e2e/release/testdata/host.go"), ".")
	run("go", "mod", "init", "example.com/host")
	run("go", "get", module+"@"+commit, module+"/kong@"+commit)
	run("go", "build", "-mod=mod", "-o", "host")
	run("go", "install", module+"/cmd/konglet@"+commit)
	if version := run("./konglet", "version"); !strings.Contains(version, commit[:12]) {
		t.Errorf("konglet version says %q, which does not name %s", version, commit)
	}

	c := cluster.Start(t, cluster.Options{})
	c.InstallCRDs(t, cluster.GatewayCRDs(t, cluster.GatewayRelease, cluster.Standard, "GatewayClass", "Gateway", "HTTPRoute")...)
	c.ApplyFile(t, filepath.Join(root, "examples/gateway.yaml"), filepath.Join(root, "examples/endpoints.yaml"))
	for name, args := range map[string][]string{
		"host": {"host.json"},
		"konglet": {
			"--kong-admin-url=none", "--kong-config-file=konglet.json",
			"--health-probe-bind-address=127.0.0.1:0", "--metrics-bind-address=127.0.0.1:0",
		},
	} {
		t.Run(name, func(t *testing.T) {
			cmd := exec.CommandContext(t.Context(), filepath.Join(dir, name), args...)
			cmd.Dir, cmd.Env, cmd.Stderr = dir, []string{"KUBECONFIG=" + cluster.Kubeconfig(t, c.Config)}, t.Output()
			if err := cmd.Start(); err != nil {
				t.Fatal(err)
			}
			t.Cleanup(func() { _ = cmd.Wait() }) // The end of the test's context kills it.
			cluster.Eventually(t, "the example is in the config", func() error {
				config, err := os.ReadFile(filepath.Join(dir, name+".json"))
				if err == nil && (!bytes.Contains(config, []byte("shop.example.com")) || !bytes.Contains(config, []byte("192.0.2.12:8080"))) {
					err = fmt.Errorf("it is %s", config)
				}
				return err
			})
		})
	}
}

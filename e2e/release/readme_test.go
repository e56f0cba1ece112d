package release

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/konglet/konglet/e2e/cluster"
	"github.com/konglet/konglet/kong/kongtest"
)

// A newcomer has a folder, a Git config of their own, a clone whose main is this checkout's
// last commit, and that commit's README.
type newcomer struct {
	t   *testing.T
	dir string
	env []string
	// program and steps are the README's blocks for a Go host, with the clone's path filled in.
	program, steps string
}

func newNewcomer(t *testing.T) *newcomer {
	clone := t.TempDir()
	n := &newcomer{t: t, dir: clone, env: append(os.Environ(), "GIT_CONFIG_GLOBAL="+filepath.Join(t.TempDir(), "gitconfig"))}
	n.run(`git init --quiet && git fetch --quiet --update-shallow "$1" HEAD && git checkout --quiet -B main FETCH_HEAD`, cluster.Root(t))
	readme := n.run("cat README.md")
	blocks := regexp.MustCompile("(?s)## In your own process\n.*?```go\n(.*?)```.*?```sh\n(.*?)```").FindStringSubmatch(readme)
	if blocks == nil {
		t.Fatal("the README has no program and steps for a Go host")
	}
	n.dir, n.program, n.steps = t.TempDir(), blocks[1], strings.ReplaceAll(blocks[2], "/path/to/clone", clone)
	return n
}

// run fails the test if any line of the script fails.
func (n *newcomer) run(script string, args ...string) string {
	n.t.Helper()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(n.t.Context(), "sh", append([]string{"-ec", script, "sh"}, args...)...)
	cmd.Dir, cmd.Env, cmd.Stderr = n.dir, n.env, &stderr
	out, err := cmd.Output()
	if err != nil {
		n.t.Fatalf("%s\n%v\n%s", script, err, &stderr)
	}
	return string(out)
}

func (n *newcomer) save(name, text string) {
	n.t.Helper()
	if err := os.WriteFile(filepath.Join(n.dir, name), []byte(text), 0o600); err != nil {
		n.t.Fatal(err)
	}
}

// kubernetesModules returns the selected version of each module of Kubernetes, as "PATH VERSION".
func (n *newcomer) kubernetesModules() []string {
	return slices.DeleteFunc(strings.Split(n.run("go list -m all"), "\n"), func(line string) bool {
		return !strings.HasPrefix(line, "k8s.io/") && !strings.HasPrefix(line, "sigs.k8s.io/")
	})
}

func TestReadmeStepsMakeAWorkingHost(t *testing.T) {
	n := newNewcomer(t)
	n.save("main.go", n.program)
	n.run(n.steps)

	c, kong := cluster.Start(t, cluster.Options{}), kongtest.New(t, kongtest.Options{})
	c.InstallCRDs(t, cluster.GatewayCRDs(t, cluster.GatewayRelease, cluster.Standard, "GatewayClass", "Gateway", "HTTPRoute")...)
	c.ApplyFile(t, filepath.Join(cluster.Root(t), "examples/gateway.yaml"))
	cmd := exec.Command(filepath.Join(n.dir, "host"))
	cmd.Env = []string{"KUBECONFIG=" + cluster.Kubeconfig(t, c.Config), "KONG_ADMIN_URL=" + kong.URL}
	host, err := cluster.Spawn(cmd)
	if err != nil {
		t.Fatal(err)
	}
	defer host.Kill()
	cluster.Eventually(t, "Kong has the example's route", func() error {
		if !bytes.Contains(kong.Config(), []byte("shop.example.com")) {
			return fmt.Errorf("it has %s, and the host said:\n%s", kong.Config(), host.Tail())
		}
		return nil
	})
}

// Gateway API v1.6.0 itself takes controller-runtime's k8s.io modules from v0.36.0 to v0.36.1.
// Konglet must lift nothing further.
func TestHostOnTheOldestControllerRuntimeIsNotLifted(t *testing.T) {
	n := newNewcomer(t)
	n.save("manager.go", `package main

import (
	ctrl "sigs.k8s.io/controller-runtime"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

var _, _ = ctrl.NewManager, gatewayv1.Install
`)
	const initialize = "go mod init example.com/host\n"
	n.run(initialize + "go get sigs.k8s.io/controller-runtime@v0.24.0 sigs.k8s.io/gateway-api@v1.6.0 && go mod tidy")
	before := n.kubernetesModules()
	if !slices.Contains(before, "k8s.io/client-go v0.36.1") {
		t.Fatalf("the host starts with %q", before)
	}

	n.save("main.go", n.program)
	n.run(strings.Replace(n.steps, initialize, "", 1))
	after := n.kubernetesModules()
	for _, module := range before {
		if !slices.Contains(after, module) {
			t.Errorf("the host had %s, and now has %q", module, after)
		}
	}
}

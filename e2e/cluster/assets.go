package cluster

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
)

const advice = `Provide kube-apiserver and etcd in one of these ways:
  - set KUBEBUILDER_ASSETS to a folder that holds both
  - put both on PATH
  - put micromamba on PATH, and they are installed from conda-forge
  - let setup-envtest reach GitHub, or set ENVTEST_INDEX to a mirror's index`

// setupEnvtest is run with "go run", so it needs no installing.
const setupEnvtest = "sigs.k8s.io/controller-runtime/tools/setup-envtest@v0.25.3"

// Root returns the top folder of the checkout.
func Root(t T) string {
	t.Helper()
	dir, err := root()
	must(t, err)
	return dir
}

// These are worked out once for each run, since each costs a second or more.
var (
	root = sync.OnceValues(func() (string, error) {
		return output("", "go", "list", "-m", "-f", "{{.Dir}}", "github.com/konglet/konglet")
	})
	sidecarBinary = sync.OnceValues(func() (string, error) { return build("cmd/konglet") })
	etcd35Binary  = sync.OnceValues(func() (string, error) { return build("e2e/etcd35") })
)

// build compiles a folder of the checkout into .tools/, where an unchanged
// program is not linked again.
func build(folder string) (string, error) {
	dir, err := root()
	if err != nil {
		return "", err
	}
	binary := filepath.Join(dir, ".tools", filepath.Base(folder))
	_, err = output(filepath.Join(dir, folder), "go", "build", "-buildvcs=false", "-o", binary, ".")
	return binary, err
}

type controlPlane struct{ apiServer, etcd string }

// FetchControlPlane downloads the control plane if need be, so that a cluster can
// later be started with no network.
func FetchControlPlane(t T) {
	t.Helper()
	if _, err := findControlPlane(); err != nil {
		t.Fatalf("no Kubernetes control plane: %v\n%s", err, advice)
	}
}

// findControlPlane tries each source in the order of the advice. A source that
// is there and fails is an error, not a reason to try the next.
func findControlPlane() (controlPlane, error) {
	if dir := os.Getenv("KUBEBUILDER_ASSETS"); dir != "" {
		return controlPlaneIn(dir)
	}
	if found, err := controlPlaneIn(""); err == nil {
		return found, nil
	}
	dir, err := root()
	if err != nil {
		return controlPlane{}, err
	}
	if _, err := exec.LookPath("micromamba"); err == nil {
		return controlPlaneFromConda(filepath.Join(dir, ".tools", "control-plane"))
	}
	return controlPlaneFromEnvtest(filepath.Join(dir, ".tools", "envtest"))
}

// controlPlaneIn looks in dir, or on PATH if dir is empty.
func controlPlaneIn(dir string) (controlPlane, error) {
	apiServer, apiErr := exec.LookPath(filepath.Join(dir, "kube-apiserver"))
	etcd, etcdErr := exec.LookPath(filepath.Join(dir, "etcd"))
	return controlPlane{apiServer, etcd}, errors.Join(apiErr, etcdErr)
}

func controlPlaneFromConda(prefix string) (controlPlane, error) {
	if found, err := controlPlaneIn(filepath.Join(prefix, "bin")); err == nil {
		return found, nil
	}
	fmt.Fprintln(os.Stderr, "Installing kube-apiserver and etcd from conda-forge into", prefix)
	_, err := output("", "micromamba", "create", "--yes", "--quiet", "--prefix", prefix,
		"--override-channels", "--channel", "conda-forge", "kubernetes-server=1.34.3", "etcd")
	if err != nil {
		return controlPlane{}, err
	}
	return controlPlaneIn(filepath.Join(prefix, "bin"))
}

func controlPlaneFromEnvtest(store string) (controlPlane, error) {
	// "go run" asks the module proxy every time, so an earlier download is looked
	// for without it.
	if stored, _ := filepath.Glob(filepath.Join(store, "k8s", "1.34.*")); len(stored) > 0 {
		if found, err := controlPlaneIn(stored[0]); err == nil {
			return found, nil
		}
	}
	fmt.Fprintln(os.Stderr, "Downloading kube-apiserver and etcd with setup-envtest into", store)
	stored, err := output("", "go", "run", setupEnvtest, "use", "1.34.x",
		"--bin-dir="+store, "--print=path", "--index="+os.Getenv("ENVTEST_INDEX")) // Empty is the default.
	if err != nil {
		return controlPlane{}, err
	}
	return controlPlaneIn(stored)
}

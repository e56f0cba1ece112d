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
  - go install sigs.k8s.io/controller-runtime/tools/setup-envtest@latest`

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

// findControlPlane tries each source in the order of the advice. A source that
// is there and fails is an error, not a reason to try the next.
func findControlPlane() (controlPlane, error) {
	if dir := os.Getenv("KUBEBUILDER_ASSETS"); dir != "" {
		return controlPlaneIn(dir)
	}
	if found, err := controlPlaneIn(""); err == nil {
		return found, nil
	}
	if _, err := exec.LookPath("micromamba"); err == nil {
		return controlPlaneFromConda()
	}
	if _, err := exec.LookPath("setup-envtest"); err == nil {
		dir, err := output("", "setup-envtest", "use", "1.34.x", "-p", "path")
		if err != nil {
			return controlPlane{}, err
		}
		return controlPlaneIn(dir)
	}
	return controlPlane{}, errors.New("none is installed")
}

// controlPlaneIn looks in dir, or on PATH if dir is empty.
func controlPlaneIn(dir string) (controlPlane, error) {
	apiServer, apiErr := exec.LookPath(filepath.Join(dir, "kube-apiserver"))
	etcd, etcdErr := exec.LookPath(filepath.Join(dir, "etcd"))
	return controlPlane{apiServer, etcd}, errors.Join(apiErr, etcdErr)
}

func controlPlaneFromConda() (controlPlane, error) {
	dir, err := root()
	if err != nil {
		return controlPlane{}, err
	}
	prefix := filepath.Join(dir, ".tools", "control-plane")
	if found, err := controlPlaneIn(filepath.Join(prefix, "bin")); err == nil {
		return found, nil
	}
	fmt.Fprintln(os.Stderr, "Installing kube-apiserver and etcd from conda-forge into", prefix)
	_, err = output("", "micromamba", "create", "--yes", "--quiet", "--prefix", prefix,
		"--override-channels", "--channel", "conda-forge", "kubernetes-server=1.34.3", "etcd")
	if err != nil {
		return controlPlane{}, err
	}
	return controlPlaneIn(filepath.Join(prefix, "bin"))
}

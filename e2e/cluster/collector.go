package cluster

import (
	"os/exec"
	"path/filepath"
)

// StartGarbageCollector runs Kubernetes' garbage collector until the test ends. It reports
// false if there is no kube-controller-manager beside the API server, as with setup-envtest.
// The collector takes up to half a minute to notice a CRD, so install those first.
func (c *Cluster) StartGarbageCollector(t T) bool {
	t.Helper()
	program, err := exec.LookPath(filepath.Join(filepath.Dir(c.apiCommand[0]), "kube-controller-manager"))
	if err != nil {
		return false
	}
	process, err := Spawn(exec.Command(program, "--kubeconfig="+Kubeconfig(t, c.Config),
		"--controllers=garbage-collector-controller", "--leader-elect=false", "--secure-port=0", "--kube-api-qps=200"))
	must(t, err)
	t.Cleanup(process.Kill)
	return true
}

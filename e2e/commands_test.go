package e2e

import (
	"os/exec"
	"testing"

	"github.com/konglet/konglet/e2e/cluster"
)

func TestCommandsReadTheCluster(t *testing.T) {
	s := newExampleSite(t)
	s.apply("ingress.yaml")
	s.patch(shopIngress, "metadata: {annotations: {konghq.com/plugins: missing}}")
	all, least := cluster.Kubeconfig(t, s.Config), cluster.Kubeconfig(t, s.ServiceAccount(t, "default", "nobody"))
	for _, test := range []struct {
		args  []string
		code  int
		words []string
	}{
		{[]string{"status", "--kubeconfig", all}, 0, []string{"httproutes.gateway.networking.k8s.io", "Not served as written", "KongPlugin default/missing was not found"}},
		{[]string{"status", "--kubeconfig", least}, 0, []string{"forbidden to you", "you may not list services"}},
		{[]string{"explain", "--kubeconfig", all, "http://shop.example.com/cart"}, 0, []string{cartRoute + " sends the request", "100% Service default/cart"}},
		{[]string{"diff", "--kubeconfig", all, "--against", "../examples"}, 1, []string{shopIngress, "a request that got 404 now gets 500"}},
	} {
		cmd := exec.CommandContext(t.Context(), cluster.Binary(t), test.args...)
		out, _ := cmd.CombinedOutput()
		if err := mentions("its output", string(out), test.words...); err != nil || cmd.ProcessState.ExitCode() != test.code {
			t.Errorf("konglet %s exits %d, want %d: %v", test.args[0], cmd.ProcessState.ExitCode(), test.code, err)
		}
	}
}

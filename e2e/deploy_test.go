package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/konglet/konglet/e2e/cluster"
)

func readDeployFile(t *testing.T, name string) []byte {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("..", "deploy", name))
	must(t, err)
	return text
}

func TestDeploymentIsRestrictedAndHasLeastPrivilege(t *testing.T) {
	s := newSite(t)
	var kustomization struct{ Resources []string }
	must(t, yaml.Unmarshal(readDeployFile(t, "kustomization.yaml"), &kustomization))
	for _, name := range kustomization.Resources {
		s.Apply(t, string(readDeployFile(t, name)))
	}
	deployment, err := cluster.Get[appsv1.Deployment](t, s.Cluster, "Deployment", "kong/kong")
	must(t, err)
	spec := deployment.Spec.Template.Spec

	// Pod Security judges only pods, and here no controller makes one.
	createPod := func(name string) error {
		manifest, err := yaml.Marshal(corev1.Pod{
			TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"},
			ObjectMeta: metav1.ObjectMeta{Namespace: "kong", Name: name},
			Spec:       spec,
		})
		must(t, err)
		defer s.Delete(t, "Pod", "kong/"+name)
		return s.TryApply(t.Context(), string(manifest))
	}
	must(t, createPod("as-shipped"))
	spec.SecurityContext.SeccompProfile = nil
	if err := createPod("unconfined"); err == nil || !strings.Contains(err.Error(), "restricted") {
		t.Errorf("the restricted level is not enforced: %v", err)
	}

	args := append([]string{"rbac", "--service-account=kong/" + spec.ServiceAccountName}, spec.Containers[1].Args...)
	rbac := exec.Command(cluster.Binary(t), args...)
	rbac.Env = []string{}
	want, err := rbac.Output()
	if must(t, err); string(readDeployFile(t, "rbac.yaml")) != string(want) {
		t.Errorf("deploy/rbac.yaml is out of date; run: go run ./cmd/konglet %s > deploy/rbac.yaml", strings.Join(args, " "))
	}
}

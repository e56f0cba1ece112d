package e2e

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
	"sigs.k8s.io/yaml"

	"github.com/konglet/konglet/e2e/cluster"
	"github.com/konglet/konglet/e2e/edge"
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

// No container runs here. Each volume is a folder, and the paths in a container's arguments
// and settings are moved into the folders that it mounts.
func TestDeployedKongTakesDeltasAndHasEveryFeature(t *testing.T) {
	if !edge.HasKong() {
		t.Skip("it needs a real Kong")
	}
	s := newExampleSite(t)
	first, _, _ := strings.Cut(string(readDeployFile(t, "kong.yaml")), "\n---\n")
	var deployment appsv1.Deployment
	must(t, yaml.UnmarshalStrict([]byte(first), &deployment))
	spec, volumes := deployment.Spec.Template.Spec, t.TempDir()
	installer, proxy := spec.InitContainers[0], spec.Containers[0]
	if installer.Image != spec.Containers[1].Image || installer.Command != nil {
		t.Fatal("the init container must run the sidecar's binary")
	}

	// An init container runs again when its pod's node reboots, and finds its volume as it left it.
	for range 2 {
		install := exec.Command(cluster.Binary(t))
		for _, arg := range installer.Args {
			install.Args = append(install.Args, inVolumes(t, volumes, installer, arg))
		}
		install.Env = []string{}
		if out, err := install.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", install, err, out)
		}
	}
	wantReadableByAll(t, filepath.Join(volumes, installer.VolumeMounts[0].Name))

	options := edge.KongOptions{Settings: map[string]string{}}
	for _, env := range proxy.Env {
		// The harness has a place of its own for these two.
		if name := strings.ToLower(strings.TrimPrefix(env.Name, "KONG_")); name != "prefix" && name != "admin_listen" {
			options.Settings[name] = inVolumes(t, volumes, proxy, env.Value)
		}
	}
	k := newOwnKong(t, options)
	k.url = k.actual.AdminURL // The recorder would hide one of the workers from the sidecar.
	p := s.newPodWith(k).start()
	p.WaitReady()
	s.await("the class has the features that need those settings", func() error {
		class, err := cluster.Get[gatewayv1.GatewayClass](t, s.Cluster, "GatewayClass", "kong")
		if err != nil {
			return err
		}
		return mentions("its features", fmt.Sprint(class.Status.SupportedFeatures), "HTTPRouteRetry", "GatewayFrontendClientCertificateValidation")
	})

	target := s.moveCart("192.0.2.77")
	s.await("the new endpoint reaches Kong by a delta", p.metricIsPositive("konglet_kong_deltas_total"), func() error {
		entities, err := k.actual.Entities(t.Context())
		if err != nil {
			return err
		}
		return mentions("Kong's entities", fmt.Sprint(entities), strconv.Quote(target))
	})
}

// inVolumes moves a path that is on one of a container's mounts into that volume's folder. Any
// other path would be on a read-only file system, so only those of devices are let through.
func inVolumes(t *testing.T, volumes string, c corev1.Container, value string) string {
	if !strings.HasPrefix(value, "/") || strings.HasPrefix(value, "/dev/") {
		return value
	}
	i := slices.IndexFunc(c.VolumeMounts, func(m corev1.VolumeMount) bool { return strings.HasPrefix(value+"/", m.MountPath+"/") })
	if i < 0 {
		t.Fatalf("the container %s has no volume for %s", c.Name, value)
	}
	folder := filepath.Join(volumes, c.VolumeMounts[i].Name)
	must(t, os.MkdirAll(folder, 0o777))
	return folder + strings.TrimPrefix(value, c.VolumeMounts[i].MountPath)
}

// wantReadableByAll stands for Kong, whose user is not the one that wrote the files.
func wantReadableByAll(t *testing.T, folder string) {
	must(t, filepath.Walk(folder, func(path string, info fs.FileInfo, err error) error {
		if err != nil || path == folder {
			return err
		}
		need := fs.FileMode(0o004)
		if info.IsDir() {
			need = 0o005
		}
		if info.Mode()&need != need {
			return fmt.Errorf("%s has the mode %v", path, info.Mode())
		}
		return nil
	}))
}

package konglet_test

import (
	"context"
	"log"
	"os"
	"os/signal"
	"syscall"

	"github.com/konglet/konglet"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
)

type Site struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Image    string `json:"image"`
		Replicas *int32 `json:"replicas,omitempty"`
	} `json:"spec"`
	Status struct {
		AvailableReplicas int32 `json:"availableReplicas"`
	} `json:"status"`
}

func siteLoop() *konglet.Loop {
	siteKind := konglet.Kind{Group: "example.com", Name: "Site", Resource: "sites", Versions: []string{"v1"}}
	deploymentKind := konglet.Kind{Group: "apps", Name: "Deployment", Resource: "deployments", Versions: []string{"v1"}}
	sites := konglet.NewCache(siteKind, &konglet.CacheOptions[*Site]{WritesStatus: true})
	deployments := konglet.NewCache(deploymentKind, &konglet.CacheOptions[*appsv1.Deployment]{
		LabelSelector: "example.com/site", Verbs: []string{"create", "patch"},
	})

	reconcile := func(ctx context.Context, key konglet.Key) (konglet.Result, error) {
		site, err := sites.Get(key)
		if apierrors.IsNotFound(err) {
			return konglet.Result{}, nil // Kubernetes deletes what it owned.
		} else if err != nil {
			return konglet.Result{}, err
		}
		wanted := deploymentFor(site)
		if err := sites.Own(site, wanted); err != nil {
			return konglet.Result{}, err
		}
		deployment, err := deployments.Apply(ctx, wanted)
		if err != nil {
			return konglet.Result{}, err
		}
		return konglet.Result{}, sites.UpdateStatus(ctx, key, func(s *Site) {
			s.Status.AvailableReplicas = deployment.Status.AvailableReplicas
		})
	}
	return konglet.NewLoop("sites", sites, reconcile, &konglet.LoopOptions{
		Triggers: []konglet.Trigger{konglet.OnOwned(deployments, siteKind)},
	})
}

func deploymentFor(site *Site) *appsv1.Deployment {
	labels := map[string]string{"example.com/site": site.Name}
	return &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Namespace: site.Namespace, Name: "site-" + site.Name, Labels: labels},
		Spec: appsv1.DeploymentSpec{
			Replicas: site.Spec.Replicas,
			Selector: &metav1.LabelSelector{MatchLabels: labels},
			Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{Labels: labels},
				Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "web", Image: site.Spec.Image}}},
			},
		},
	}
}

// Each Site owns a Deployment, and shows how many of its pods are available.
func Example_ownedDeployments() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	rest, err := clientcmd.BuildConfigFromFlags("", os.Getenv("KUBECONFIG"))
	if err != nil {
		log.Fatal(err)
	}
	controller, err := konglet.New(konglet.Config{REST: rest, HostLoopsOnly: true})
	if err != nil {
		log.Fatal(err)
	}
	if err := controller.Register(siteLoop()); err != nil {
		log.Fatal(err)
	}
	if err := controller.Run(ctx); err != nil {
		log.Fatal(err)
	}
}

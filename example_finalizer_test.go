package konglet_test

import (
	"context"
	"log"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/konglet/konglet"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
)

type Notice struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Text string `json:"text"`
	} `json:"spec"`
}

func noticeLoop() *konglet.Loop {
	noticeKind := konglet.Kind{Group: "example.com", Name: "Notice", Resource: "notices", Versions: []string{"v1"}}
	configMapKind := konglet.Kind{Name: "ConfigMap", Resource: "configmaps", Versions: []string{"v1"}}
	notices := konglet.NewCache[*Notice](noticeKind, nil)
	copies := konglet.NewCache(configMapKind, &konglet.CacheOptions[*corev1.ConfigMap]{
		Namespaces: []string{"board"}, Verbs: []string{"create", "patch", "delete"},
	})
	copyOf := func(key konglet.Key) *corev1.ConfigMap {
		return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "board", Name: key.Namespace + "." + key.Name}}
	}

	publish := func(ctx context.Context, key konglet.Key) (konglet.Result, error) {
		notice, err := notices.Get(key)
		if apierrors.IsNotFound(err) {
			return konglet.Result{}, nil
		} else if err != nil {
			return konglet.Result{}, err
		}
		wanted := copyOf(key)
		wanted.Data = map[string]string{"text": notice.Spec.Text}
		_, err = copies.Apply(ctx, wanted)
		return konglet.Result{}, err
	}
	withdraw := func(ctx context.Context, key konglet.Key) (konglet.Result, error) {
		return konglet.Result{}, copies.Delete(ctx, copyOf(key))
	}
	return konglet.NewLoop("notices", notices, publish, &konglet.LoopOptions{
		Triggers:  []konglet.Trigger{konglet.On(copies, nil)},
		Finalizer: konglet.Finalizer{Name: "example.com/notice", Cleanup: withdraw},
		Timeout:   time.Minute,
	})
}

// Each Notice is copied to another namespace, where no owner reference can reach.
func Example_finalizer() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	rest, err := clientcmd.BuildConfigFromFlags("", os.Getenv("KUBECONFIG"))
	if err != nil {
		log.Fatal(err)
	}
	controller, err := konglet.New(konglet.Config{REST: rest, HostLoopsOnly: true, GracePeriod: 10 * time.Second})
	if err != nil {
		log.Fatal(err)
	}
	if err := controller.Register(noticeLoop()); err != nil {
		log.Fatal(err)
	}
	if err := controller.Run(ctx); err != nil {
		log.Fatal(err)
	}
}

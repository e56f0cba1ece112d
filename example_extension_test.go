package konglet_test

// docs/extending.md quotes this file. e2e/extending builds the example as a program, and
// runs it on a real API server and a real Kong.

import (
	"context"
	"encoding/json"
	"errors"
	"log"
	"os"
	"os/signal"
	"syscall"

	"github.com/konglet/konglet"
	"github.com/konglet/konglet/kong"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
)

type Quota struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		PerMinute int `json:"perMinute"`
	} `json:"spec"`
}

func quotaPolicy() konglet.Extension {
	kind := konglet.Kind{Group: "example.com", Name: "Quota", Resource: "quotas", Versions: []string{"v1"}}
	return konglet.Policy(konglet.NewCache[*Quota](kind, nil), func(quota *Quota) ([]konglet.Plugin, error) {
		if quota.Spec.PerMinute < 1 {
			return nil, errors.New("spec.perMinute must be at least 1")
		}
		config, err := json.Marshal(map[string]int{"minute": quota.Spec.PerMinute})
		return []konglet.Plugin{{Name: "rate-limiting", Config: config}}, err
	})
}

func serveQuotas() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	rest, err := clientcmd.BuildConfigFromFlags("", os.Getenv("KUBECONFIG"))
	if err != nil {
		return err
	}
	proxy, err := kong.New(kong.Config{AdminURLs: []string{os.Getenv("KONG_ADMIN_URL")}})
	if err != nil {
		return err
	}
	controller, err := konglet.New(konglet.Config{REST: rest, DataPlane: proxy, Extensions: []konglet.Extension{quotaPolicy()}})
	if err != nil {
		return err
	}
	return controller.Run(ctx)
}

// A Quota limits the rate of requests to whatever its spec.targetRefs name.
func ExamplePolicy() {
	if err := serveQuotas(); err != nil {
		log.Fatal(err)
	}
}

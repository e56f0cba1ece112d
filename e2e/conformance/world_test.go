//go:build conformance

package conformance

import (
	"context"
	"errors"
	"net/netip"
	"sync"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/konglet/konglet"
	"github.com/konglet/konglet/e2e/cluster"
	"github.com/konglet/konglet/e2e/edge"
)

// A world supplies what a bare API server lacks: Pods, EndpointSlices, and an
// operator who runs one Kong and one Konglet for each Gateway.
type world struct {
	t      *testing.T
	api    *cluster.Cluster
	client client.Client
	cached client.Reader
	router router
	// kongVersion is empty on the model.
	kongVersion string
	// byName has the *edge.Pod of each Pod's name.
	byName sync.Map

	// Once the world has started, only its loop touches the rest.
	pods      []*corev1.Pod
	servers   []*edge.Pod
	slices    map[client.ObjectKey]string // each EndpointSlice as last written
	instances map[konglet.Key]*instance
	addresses map[konglet.Key]netip.Addr
}

func startWorld(t *testing.T, api *cluster.Cluster, c client.Client, router router) *world {
	informers, err := cache.New(api.Config, cache.Options{Scheme: c.Scheme()})
	must(t, err)
	w := &world{
		t: t, api: api, client: c, cached: informers, router: router,
		instances: map[konglet.Key]*instance{}, addresses: map[konglet.Key]netip.Addr{}, slices: map[client.ObjectKey]string{},
	}
	changed := make(chan struct{}, 1)
	wake := func(any) {
		select {
		case changed <- struct{}{}:
		default:
		}
	}
	for _, kind := range []client.Object{new(appsv1.Deployment), new(corev1.Service), new(corev1.Secret), new(gatewayv1.Gateway), new(gatewayv1.ListenerSet)} {
		informer, err := informers.GetInformer(t.Context(), kind)
		must(t, err)
		_, err = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
			AddFunc: wake, DeleteFunc: wake, UpdateFunc: func(_, object any) { wake(object) },
		})
		must(t, err)
	}

	// The class needs status before there is any Gateway. This instance waits for
	// one that never comes, and its Kong listens for every protocol.
	api.Apply(t, "{apiVersion: v1, kind: Namespace, metadata: {name: "+proxyNamespace+"}}")
	var all []edge.Port
	for i, protocol := range []gatewayv1.ProtocolType{"HTTP", "HTTPS", "TLS", "TCP", "UDP"} {
		all = append(all, edge.Port{Protocol: protocol, Number: int32(i + 1)})
	}
	first, err := w.startInstance(t.Context(), konglet.Key{Namespace: proxyNamespace, Name: "none"}, all)
	must(t, err)
	if first.Kong != nil {
		w.kongVersion = first.Kong.Version
	}

	var running sync.WaitGroup
	running.Go(func() { w.check(informers.Start(t.Context())) })
	running.Go(func() {
		informers.WaitForCacheSync(t.Context())
		w.loop(t.Context(), changed)
	})
	t.Cleanup(func() {
		running.Wait()
		first.stop()
		for _, i := range w.instances {
			i.stop()
		}
		for _, server := range w.servers {
			server.Close()
		}
	})
	return w
}

func (w *world) loop(ctx context.Context, changed <-chan struct{}) {
	for ctx.Err() == nil {
		var retry <-chan time.Time
		if err := errors.Join(w.runPods(ctx), w.fillSlices(ctx), w.runInstances(ctx)); err != nil && ctx.Err() == nil {
			w.t.Log("will retry:", err)
			retry = time.After(time.Second)
		}
		select {
		case <-ctx.Done():
		case <-changed:
			// A test's ListenerSets follow its Gateway, and may save a restart of its Kong.
			time.Sleep(200 * time.Millisecond)
		case <-retry:
		}
	}
}

// check fails the test from any goroutine.
func (w *world) check(err error) {
	if err != nil {
		w.t.Error(err)
	}
}

//go:build conformance

package conformance

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/go-logr/logr/testr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/konglet/konglet"
	"github.com/konglet/konglet/e2e/edge"
	"github.com/konglet/konglet/kong"
)

const proxyNamespace = "proxies"

// An instance is a Kong with a Konglet that is bound to one Gateway.
type instance struct {
	*edge.Proxy
	stop func()
}

// runInstances keeps one instance for each Gateway, and replaces one whose
// Gateway needs other ports, since Kong cannot open a port while it runs.
func (w *world) runInstances(ctx context.Context) error {
	wanted, err := w.wantedPorts(ctx)
	if err != nil {
		return err
	}
	for gateway, i := range w.instances {
		if ports, exists := wanted[gateway]; !exists || !slices.Equal(i.Ports, ports) {
			i.stop()
			delete(w.instances, gateway)
		}
	}
	for gateway, ports := range wanted {
		if w.instances[gateway] != nil {
			continue
		}
		i, err := w.startInstance(ctx, gateway, ports)
		if err != nil {
			return err
		}
		w.instances[gateway] = i
	}
	return nil
}

// wantedPorts gives each port to the first listener that asks for it: a Gateway's
// own, and then those of its ListenerSets from the oldest.
func (w *world) wantedPorts(ctx context.Context) (map[konglet.Key][]edge.Port, error) {
	var gateways gatewayv1.GatewayList
	var sets gatewayv1.ListenerSetList
	if err := cmp.Or(w.cached.List(ctx, &gateways), w.cached.List(ctx, &sets)); err != nil {
		return nil, err
	}
	wanted := map[konglet.Key][]edge.Port{}
	add := func(gateway konglet.Key, port edge.Port) {
		if !slices.ContainsFunc(wanted[gateway], port.SharesSocket) {
			wanted[gateway] = append(wanted[gateway], port)
		}
	}
	for _, gateway := range gateways.Items {
		for _, l := range gateway.Spec.Listeners {
			add(konglet.Key{Namespace: gateway.Namespace, Name: gateway.Name}, edge.Port{Protocol: l.Protocol, Number: l.Port})
		}
	}
	slices.SortFunc(sets.Items, func(a, b gatewayv1.ListenerSet) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	for _, set := range sets.Items {
		parent := set.Spec.ParentRef
		gateway := konglet.Key{Namespace: string(ptr.Deref(parent.Namespace, gatewayv1.Namespace(set.Namespace))), Name: string(parent.Name)}
		for _, l := range set.Spec.Listeners {
			if wanted[gateway] != nil {
				add(gateway, edge.Port{Protocol: l.Protocol, Number: l.Port})
			}
		}
	}
	return wanted, nil
}

func (w *world) startInstance(ctx context.Context, gateway konglet.Key, ports []edge.Port) (*instance, error) {
	// A Gateway keeps its address when its Kong is replaced, as behind a load balancer.
	if !w.addresses[gateway].IsValid() {
		w.addresses[gateway] = edge.NewAddress()
	}
	options := edge.ProxyOptions{Address: w.addresses[gateway], Ports: ports, Flavor: w.router.flavor, Deploy: w.router.deploy}
	service := &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Namespace: proxyNamespace, GenerateName: "proxy-"},
		Spec:       corev1.ServiceSpec{Ports: options.ServicePorts()},
	}
	if err := w.client.Create(ctx, service); err != nil {
		return nil, err
	}
	proxy, err := edge.StartProxy(ctx, w.t, options)
	if err != nil {
		return nil, fmt.Errorf("the Kong of %s: %w", gateway, err)
	}
	controller, err := w.newController(gateway, proxy, service)
	if err != nil {
		proxy.Close()
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() { w.check(controller.Run(ctx)) })
	return &instance{Proxy: proxy, stop: func() {
		cancel()
		running.Wait()
		proxy.Close()
	}}, nil
}

func (w *world) newController(gateway konglet.Key, proxy *edge.Proxy, service *corev1.Service) (*konglet.Controller, error) {
	plane, err := kong.New(kong.Config{AdminURLs: []string{proxy.AdminURL}, OnPush: func(push kong.PushStats) {
		// Konglet would set the object aside and go on, and the suite might not notice.
		if push.Status >= 400 {
			w.t.Errorf("the Kong of %s refused a config: %v", gateway, push.Err)
		}
	}})
	if err != nil {
		return nil, err
	}
	return konglet.New(konglet.Config{
		REST: w.api.Config, DataPlane: plane, Gateway: gateway,
		Logger:  testr.New(w.t).WithName(gateway.Name).V(1), // errors only
		Publish: konglet.Publish{Service: konglet.Key{Namespace: service.Namespace, Name: service.Name}, Addresses: []string{proxy.Address.String()}},
	})
}

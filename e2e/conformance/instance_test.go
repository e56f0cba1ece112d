//go:build conformance

package conformance

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"maps"
	"net"
	"net/netip"
	"slices"
	"sync"

	"github.com/go-logr/logr/testr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/konglet/konglet"
	"github.com/konglet/konglet/e2e/proxymodel"
	"github.com/konglet/konglet/kong"
	"github.com/konglet/konglet/kong/kongtest"
)

const (
	proxyNamespace = "proxies"
	// portOffset is what the publish Service adds to a port. As in a real
	// deployment, Kong does not listen on the port that clients dial.
	portOffset = 20000
)

// listens says which protocol Kong is set up for behind each public port.
type listens map[socket]gatewayv1.ProtocolType

type socket struct {
	port int32
	udp  bool
}

// add gives a port to the first protocol that asks for it.
func (l listens) add(port int32, protocol gatewayv1.ProtocolType) {
	if s := (socket{port, protocol == gatewayv1.UDPProtocolType}); l[s] == "" {
		l[s] = protocol
	}
}

// An instance is a stand-in Kong with a Konglet that is bound to one Gateway.
type instance struct {
	address netip.Addr
	listens listens
	kong    *kongtest.Server
	stop    func()

	mu     sync.Mutex // guards the last config that the model loaded
	pushed []byte
	loaded *proxymodel.Config
}

// runInstances keeps one instance for each Gateway, and replaces one whose
// Gateway needs other ports, since Kong cannot open a port while it runs.
func (w *world) runInstances(ctx context.Context) error {
	wanted, err := w.wantedListens(ctx)
	if err != nil {
		return err
	}
	for key, i := range w.instances {
		if !maps.Equal(i.listens, wanted[key]) {
			i.stop()
			w.mu.Lock()
			delete(w.instances, key)
			w.mu.Unlock()
		}
	}
	for key, l := range wanted {
		if w.instances[key] != nil {
			continue
		}
		i, err := w.startInstance(ctx, key, l)
		if err != nil {
			return err
		}
		w.mu.Lock()
		w.instances[key] = i
		w.mu.Unlock()
	}
	return nil
}

func (w *world) wantedListens(ctx context.Context) (map[konglet.Key]listens, error) {
	var gateways gatewayv1.GatewayList
	var sets gatewayv1.ListenerSetList
	if err := cmp.Or(w.cached.List(ctx, &gateways), w.cached.List(ctx, &sets)); err != nil {
		return nil, err
	}
	wanted := map[konglet.Key]listens{}
	for _, gateway := range gateways.Items {
		l := listens{}
		for _, listener := range gateway.Spec.Listeners {
			l.add(listener.Port, listener.Protocol)
		}
		wanted[konglet.Key{Namespace: gateway.Namespace, Name: gateway.Name}] = l
	}
	slices.SortFunc(sets.Items, func(a, b gatewayv1.ListenerSet) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	for _, set := range sets.Items {
		parent := set.Spec.ParentRef
		l := wanted[konglet.Key{Namespace: string(ptr.Deref(parent.Namespace, gatewayv1.Namespace(set.Namespace))), Name: string(parent.Name)}]
		for _, listener := range set.Spec.Listeners {
			if l != nil {
				l.add(listener.Port, listener.Protocol)
			}
		}
	}
	return wanted, nil
}

func (w *world) startInstance(ctx context.Context, gateway konglet.Key, l listens) (*instance, error) {
	w.started++
	// Nothing listens at this address. It only tells the hooks which Kong is meant.
	i := &instance{address: netip.AddrFrom4([4]byte{127, 77, byte(w.started >> 8), byte(w.started)}), listens: l}
	service := &corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: proxyNamespace, Name: fmt.Sprint("proxy-", w.started)}}
	options := kongtest.Options{Flavor: string(kong.Expressions)}
	for s, protocol := range l {
		port := corev1.ServicePort{Name: fmt.Sprint("port-", len(service.Spec.Ports)), Port: s.port, TargetPort: intstr.FromInt32(s.port + portOffset)}
		listen := fmt.Sprint("0.0.0.0:", s.port+portOffset)
		switch protocol {
		case gatewayv1.HTTPProtocolType:
			options.ProxyListen = append(options.ProxyListen, listen+" http2")
		case gatewayv1.HTTPSProtocolType:
			options.ProxyListen = append(options.ProxyListen, listen+" http2 ssl")
		case gatewayv1.TLSProtocolType:
			options.StreamListen = append(options.StreamListen, listen+" ssl")
		case gatewayv1.TCPProtocolType:
			options.StreamListen = append(options.StreamListen, listen)
		case gatewayv1.UDPProtocolType:
			options.StreamListen = append(options.StreamListen, listen+" udp")
			port.Protocol = corev1.ProtocolUDP
		}
		service.Spec.Ports = append(service.Spec.Ports, port)
	}
	if err := w.client.Create(ctx, service); err != nil {
		return nil, err
	}

	i.kong = kongtest.New(w.t, options)
	plane, err := kong.New(kong.Config{AdminURLs: []string{i.kong.URL}})
	if err != nil {
		return nil, err
	}
	controller, err := konglet.New(konglet.Config{
		REST: w.api.Config, DataPlane: plane, Gateway: gateway,
		Logger:  testr.New(w.t).WithName(gateway.Name).V(1), // errors only
		Publish: konglet.Publish{Service: konglet.Key{Namespace: service.Namespace, Name: service.Name}, Addresses: []string{i.address.String()}},
	})
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() { w.check(controller.Run(ctx)) })
	i.stop = func() {
		cancel()
		running.Wait()
		i.kong.Stop()
	}
	return i, nil
}

// connect stands for dialling a Gateway: the other end is the model, in memory,
// with the config that the Gateway's Kong holds now.
func (w *world) connect(ctx context.Context, address string) (net.Conn, error) {
	to, err := netip.ParseAddrPort(address)
	if err != nil {
		return nil, err
	}
	i := w.instanceAt(to.Addr())
	if i == nil {
		return nil, fmt.Errorf("no Gateway is at %s", address)
	}
	config, err := i.config(w.engine)
	if err != nil {
		w.check(err)
		return nil, err
	}
	proxy := &proxymodel.Proxy{Config: config, Port: int(to.Port()) + portOffset, Connect: w.connectToPod, Fault: w.check}
	switch i.listens[socket{port: int32(to.Port())}] {
	case gatewayv1.HTTPProtocolType:
		return proxymodel.Serve(ctx, proxy, nil)
	case gatewayv1.HTTPSProtocolType:
		return proxymodel.Serve(ctx, proxy, &tls.Config{GetCertificate: config.GetCertificate})
	}
	return nil, fmt.Errorf("%s serves no HTTP", address)
}

func (w *world) instanceAt(address netip.Addr) *instance {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, i := range w.instances {
		if i.address == address {
			return i
		}
	}
	return nil
}

func (i *instance) config(engine *proxymodel.Engine) (*proxymodel.Config, error) {
	i.mu.Lock()
	defer i.mu.Unlock()
	pushed := i.kong.Config()
	if pushed == nil {
		pushed = []byte(`{"_format_version": "3.0"}`)
	}
	if !bytes.Equal(pushed, i.pushed) {
		loaded, err := engine.Load(pushed)
		if err != nil {
			return nil, err
		}
		i.pushed, i.loaded = pushed, loaded
	}
	return i.loaded, nil
}

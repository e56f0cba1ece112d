package edge

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/netip"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/konglet/konglet/kong"
)

// portOffset is what a Proxy's load balancer adds to a port. As in a real
// deployment, Kong does not listen on the port that clients dial.
const portOffset = 20000

// A Port is one that clients dial, and what Kong is set up for behind it.
type Port struct {
	Protocol gatewayv1.ProtocolType
	Number   int32
}

func (p Port) isUDP() bool { return p.Protocol == gatewayv1.UDPProtocolType }

// SharesSocket reports whether two Ports cannot both be open.
func (p Port) SharesSocket(other Port) bool {
	return p.Number == other.Number && p.isUDP() == other.isUDP()
}

// ProxyOptions say what a Proxy runs and where.
type ProxyOptions struct {
	// Address is the load balancer's, from [NewAddress].
	Address netip.Addr
	Ports   []Port
	// The rest are as in [KongOptions]. The model has only the expressions router, with default settings.
	Flavor         kong.RouterFlavor
	Workers        int
	Plugin, Deploy bool
	Settings       map[string]string
}

// kongOptions has Kong listen behind each Port.
func (o ProxyOptions) kongOptions() KongOptions {
	options := KongOptions{Flavor: o.Flavor, Workers: o.Workers, Plugin: o.Plugin, Deploy: o.Deploy, Settings: o.Settings, ProxyListen: []string{}}
	for _, port := range o.Ports {
		own := fmt.Sprint(port.Number + portOffset)
		if o.Workers > 1 {
			own += " reuseport" // Without it, one worker takes nearly every connection.
		}
		switch port.Protocol {
		case gatewayv1.HTTPProtocolType:
			options.ProxyListen = append(options.ProxyListen, own+" http2")
		case gatewayv1.HTTPSProtocolType:
			options.ProxyListen = append(options.ProxyListen, own+" http2 ssl")
		case gatewayv1.TLSProtocolType:
			options.StreamListen = append(options.StreamListen, own+" ssl")
		case gatewayv1.TCPProtocolType:
			options.StreamListen = append(options.StreamListen, own)
		case gatewayv1.UDPProtocolType:
			options.StreamListen = append(options.StreamListen, own+" udp")
		}
	}
	return options
}

// A Proxy is a Kong behind a load balancer. The Kong is real if the program is
// isolated, and is otherwise the model.
type Proxy struct {
	ProxyOptions
	AdminURL string
	// OnPush hears of the pushes of [Proxy.Apply], if it is set before the first.
	OnPush func(kong.PushStats)
	// Lean gives the data plane of [Proxy.Apply] combined services and no tags, from the
	// first Apply or the next [Proxy.Forget] on.
	Lean bool
	// Kong is nil on the model.
	Kong *Kong

	sockets []io.Closer
	stop    func()
	plane   *watchedPlane
}

// StartProxy returns one that holds no config. The caller must [Proxy.Close] it.
// It may be called from any goroutine. On the model, t hears of each config or
// request that the model cannot speak for.
func StartProxy(ctx context.Context, t testing.TB, options ProxyOptions) (*Proxy, error) {
	p := &Proxy{ProxyOptions: options, stop: func() {}}
	var err error
	if Isolated() {
		err = p.startKong(ctx)
	} else {
		err = p.startModel(t)
	}
	if err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

func (p *Proxy) startKong(ctx context.Context) (err error) {
	if p.Kong, err = StartKong(ctx, p.kongOptions()); err != nil {
		return err
	}
	p.AdminURL, p.stop = p.Kong.AdminURL, p.Kong.Close
	for _, port := range p.Ports {
		public, own := join(p.Address, port.Number), join(p.Kong.Address, port.Number+portOffset)
		if port.isUDP() {
			socket, err := net.ListenPacket("udp", public)
			if err != nil {
				return err
			}
			p.sockets = append(p.sockets, socket)
			go relayUDP(socket, own)
			continue
		}
		listener, err := listen(public)
		if err != nil {
			return err
		}
		p.sockets = append(p.sockets, listener)
		go relayTCP(listener, "tcp", own)
	}
	return nil
}

func join(address netip.Addr, port int32) string {
	return netip.AddrPortFrom(address, uint16(port)).String()
}

// Close frees the Proxy's address.
func (p *Proxy) Close() {
	p.Forget()
	for _, socket := range slices.Backward(p.sockets) {
		socket.Close()
	}
	p.stop()
}

// ServicePorts are those of a publish Service that describes the load balancer.
func (o ProxyOptions) ServicePorts() []corev1.ServicePort {
	ports := make([]corev1.ServicePort, len(o.Ports))
	for i, port := range o.Ports {
		ports[i] = corev1.ServicePort{Name: fmt.Sprint("port-", i), Port: port.Number, TargetPort: intstr.FromInt32(port.Number + portOffset)}
		if port.isUDP() {
			ports[i].Protocol = corev1.ProtocolUDP
		}
	}
	return ports
}

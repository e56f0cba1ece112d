package konglet

import (
	"cmp"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

func (v *view) publishFor(protocol gatewayv1.ProtocolType) Publish {
	if protocol == gatewayv1.UDPProtocolType {
		return v.PublishUDP
	}
	return v.Publish
}

func (v *view) publishService(publish Publish) *corev1.Service {
	if publish.Service == (Key{}) {
		return nil
	}
	return get[*corev1.Service](v, ObjectRef{kindService, publish.Service.Namespace, publish.Service.Name})
}

// targetPort follows a listener's port through the publish Service. If that has
// no such port, or no pod has given its name a number yet, the port stands for itself.
func (v *view) targetPort(protocol gatewayv1.ProtocolType, port int32) (target int32, mapped bool) {
	service := v.publishService(v.publishFor(protocol))
	if service == nil {
		return port, false
	}
	declared := findPort(service, intstr.FromInt32(port), protocol == gatewayv1.UDPProtocolType)
	if declared == nil {
		return port, false
	}
	if declared.TargetPort.Type == intstr.Int {
		return cmp.Or(declared.TargetPort.IntVal, port), true
	}
	for _, slice := range indexed[*discoveryv1.EndpointSlice](v, slicesOf(service)) {
		if number, ok := slicePort(slice, declared.Name); ok {
			return number, true
		}
	}
	return port, false
}

// addresses returns where clients reach the proxy: the configured addresses,
// else a load balancer's, else the Service's external IPs, else its cluster IPs.
func (v *view) addresses(publish Publish) (addresses []string) {
	if len(publish.Addresses) > 0 {
		return publish.Addresses
	}
	service := v.publishService(publish)
	switch {
	case service == nil:
		return nil
	case service.Spec.Type == corev1.ServiceTypeLoadBalancer:
		for _, ingress := range service.Status.LoadBalancer.Ingress {
			addresses = append(addresses, ingress.IP, ingress.Hostname)
		}
		addresses = append(addresses, service.Spec.ExternalIPs...)
	case len(service.Spec.ExternalIPs) > 0:
		return service.Spec.ExternalIPs
	default:
		addresses = slices.Clone(service.Spec.ClusterIPs)
	}
	return slices.DeleteFunc(addresses, func(a string) bool { return a == "" || a == corev1.ClusterIPNone })
}

func isIP(address string) bool {
	_, err := netip.ParseAddr(address)
	return err == nil
}

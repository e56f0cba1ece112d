package konglet

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// This file reads the publish Service, which stands in front of the proxy. Every listener and
// Ingress depends on it, and its pods come and go, so they read it through projections.

func (v *view) publishFor(protocol gatewayv1.ProtocolType) Publish {
	if protocol == gatewayv1.UDPProtocolType {
		return v.PublishUDP
	}
	return v.Publish
}

func (p Publish) ref() ObjectRef { return ObjectRef{kindService, p.Service.Namespace, p.Service.Name} }

// targetPort follows a listener's port through the publish Service. If that has
// no such port, or no pod has given its name a number yet, the port stands for itself.
func (v *view) targetPort(protocol gatewayv1.ProtocolType, port int32) (target int32, mapped bool) {
	publish, udp := v.publishFor(protocol), protocol == gatewayv1.UDPProtocolType
	if publish.Service == (Key{}) {
		return port, false
	}
	ref := publish.ref()
	found := project(v, derivedName(fmt.Sprintf("the target of %s port %d", portProtocol(udp), port), ref), func(v *view) *int32 {
		return targetOf(v, get[*corev1.Service](v, ref), port, udp)
	})
	if found == nil {
		return port, false
	}
	return *found, true
}

// targetOf returns nil if there is no Service, or it does not map the port.
func targetOf(v *view, service *corev1.Service, port int32, udp bool) *int32 {
	if service == nil {
		return nil
	}
	declared := findPort(service, intstr.FromInt32(port), udp)
	if declared == nil {
		return nil
	}
	if declared.TargetPort.Type == intstr.Int {
		return new(cmp.Or(declared.TargetPort.IntVal, port))
	}
	for slice := range eachIndexed[*discoveryv1.EndpointSlice](v, slicesOf(service)) {
		if number, ok := slicePort(slice, declared.Name); ok {
			return &number
		}
	}
	return nil
}

// addresses returns where clients reach the proxy: the configured addresses, or else the Service's.
func (v *view) addresses(publish Publish) []string {
	if len(publish.Addresses) > 0 || publish.Service == (Key{}) {
		return publish.Addresses
	}
	ref := publish.ref()
	return project(v, derivedName("the addresses", ref), func(v *view) []string { return addressesOf(get[*corev1.Service](v, ref)) })
}

// addressesOf returns a load balancer's, else the Service's external IPs, else its cluster IPs.
func addressesOf(service *corev1.Service) (addresses []string) {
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

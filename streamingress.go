package konglet

import (
	"fmt"

	"k8s.io/apimachinery/pkg/util/intstr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

func resolveStreamIngress(v *view, ref ObjectRef) *result {
	ingress := get[*streamIngress](v, ref)
	if !v.inClass(ingress) {
		return nil
	}
	b := newRouteBuilder(v, v.source(ref.Kind, ingress), &result{})
	b.annotate(ingress)
	if ref.Kind == kindTCPIngress {
		b.claimCertificates(ingress.Spec.TLS)
	}
	for i, spec := range ingress.Spec.Rules {
		protocols := []gatewayv1.ProtocolType{gatewayv1.TCPProtocolType, gatewayv1.TLSProtocolType}
		if ref.Kind == kindUDPIngress {
			protocols, spec.Host = []gatewayv1.ProtocolType{gatewayv1.UDPProtocolType}, ""
		} else if spec.Host != "" {
			protocols = protocols[1:] // Only TLS names a host.
		}
		listener, problem := v.streamListener(protocols, spec.Port)
		if problem != "" {
			b.refuse(fmt.Sprintf("Dropped Rule %d: %s", i, problem))
			continue
		}
		b.addRoute(listener, spec.Host, func() {
			rule := Rule{Index: i}
			b.addService(&rule, spec.Backend.ServiceName, intstr.FromInt32(spec.Backend.ServicePort))
			b.addRule(rule)
		})
	}
	return b.res
}

// streamListener finds where the proxy takes a rule's port by one of the
// protocols, or says why it does not. The port is the proxy's own, as in KIC. Only
// if the proxy has no such port is it followed through the publish Service.
func (v *view) streamListener(protocols []gatewayv1.ProtocolType, port int32) (l Listener, problem string) {
	if port < 1 || port > 65535 {
		return l, fmt.Sprintf("%d is not a port", port)
	}
	try := func(target int32) bool {
		for _, protocol := range protocols {
			l = Listener{Protocol: protocol, Port: port, TargetPort: target}
			if portProblem(v.capabilities().Ports, l, true) == "" {
				return true
			}
		}
		return false
	}
	if try(port) {
		return l, ""
	}
	if target, _ := v.targetPort(protocols[0], port); try(target) {
		return l, ""
	}
	l.Protocol = protocols[0]
	return l, portProblem(v.capabilities().Ports, l, true)
}

package konglet

import (
	"cmp"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// reasonInvalidBackend is for a route's ResolvedRefs, when a Service's
// annotations cannot be honoured.
const reasonInvalidBackend = "InvalidBackend"

// addBackend follows a Gateway API backendRef. One that fails is kept, without a
// Service, so that its share of the requests fails too.
func (b *routeBuilder) addBackend(rule *Rule, ref gatewayv1.BackendRef) {
	from, group := b.route.Source, orElse(ref.Group, "")
	to := ObjectRef{orElse(ref.Kind, kindService), orElse(ref.Namespace, from.Namespace), string(ref.Name)}
	backend := Backend{Source: Source{ObjectRef: to}, Weight: 1}
	if ref.Weight != nil {
		backend.Weight = *ref.Weight
	}
	switch {
	case group != "" && group != "core" || to.Kind != kindService:
		b.unresolved(gatewayv1.RouteReasonInvalidKind, fmt.Sprintf("%s in group %q is not a Service", to, group))
	case !b.mayRefer(from, "", to):
		b.unresolved(gatewayv1.RouteReasonRefNotPermitted, fmt.Sprintf("No ReferenceGrant allows the use of %s", to))
	case ref.Port == nil:
		b.unresolved(gatewayv1.RouteReasonBackendNotFound, fmt.Sprintf("The reference to %s has no port", to))
	default:
		b.connect(rule, &backend, to, intstr.FromInt32(*ref.Port), nil)
	}
	rule.Backends = append(rule.Backends, backend)
}

// connect points a backend at a port of a Service, through a facade unless that
// is nil. It reads no endpoints, so pods that come and go never wake a route.
func (b *routeBuilder) connect(rule *Rule, backend *Backend, to ObjectRef, port intstr.IntOrString, facade *kongServiceFacade) {
	from := b.route.Source
	udp, gatewayAPI := from.Kind == kindUDPRoute || from.Kind == kindUDPIngress, from.Group == gatewayv1.GroupName
	backend.Port = port.String()
	service, err := find[*corev1.Service](b.view, to)
	if err != nil {
		b.unresolved(gatewayv1.RouteReasonBackendNotFound, err.Error())
		return
	}
	backend.Source = b.source(kindService, service)
	declared, err := backendPort(service, port, udp)
	if err != nil {
		b.unresolved(gatewayv1.RouteReasonBackendNotFound, err.Error())
		return
	}
	annotated := b.readBackend(service, facade, !gatewayAPI)
	options := annotated.options
	options.AppProtocol = orElse(declared.AppProtocol, "")
	if gatewayAPI && !udp && !b.applyTLSPolicy(&options, service, declared.Name) {
		return
	}
	for _, err := range annotated.errs {
		if err.severity == fatal && backend.Weight > 0 {
			reason := gatewayv1.RouteConditionReason(reasonInvalidBackend)
			if err.key == annotationPlugins {
				reason = pluginReason(err.err)
			}
			b.fail(rule, reason, fmt.Sprintf("%s: %v", annotated.owner(err.key).ObjectRef, err))
		}
	}
	backend.Service = ServicePort{Namespace: to.Namespace, Name: to.Name, Port: declared.Port, UDP: udp}
	backend.Options = unlessZero(options)
	b.res.uses = append(append(b.res.uses, to), annotated.uses...)
}

func backendPort(service *corev1.Service, port intstr.IntOrString, udp bool) (*corev1.ServicePort, error) {
	if declared := findPort(service, port, udp); declared != nil {
		return declared, nil
	}
	if service.Spec.Type == corev1.ServiceTypeExternalName && port.IntVal > 0 {
		return &corev1.ServicePort{Port: port.IntVal}, nil // Such a Service need not list its ports.
	}
	return nil, fmt.Errorf("%s has no %s port %s", refOf(kindService, service), portProtocol(udp), port.String())
}

func portProtocol(udp bool) corev1.Protocol {
	if udp {
		return corev1.ProtocolUDP
	}
	return corev1.ProtocolTCP
}

// findPort finds a Service's port by number or by name.
func findPort(service *corev1.Service, port intstr.IntOrString, udp bool) *corev1.ServicePort {
	for i, p := range service.Spec.Ports {
		named := port.Type == intstr.String && p.Name == port.StrVal || port.Type == intstr.Int && p.Port == port.IntVal
		if named && cmp.Or(p.Protocol, corev1.ProtocolTCP) == portProtocol(udp) {
			return &service.Spec.Ports[i]
		}
	}
	return nil
}

package konglet

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// This file follows a route to its Services, and a Service to its endpoints. Those are
// separate rules, so that pods which come and go never resolve a route again.

const kindService = "Service"

// reasonInvalidBackend is for a route's ResolvedRefs, when a Service's
// annotations cannot be honoured.
const reasonInvalidBackend = "InvalidBackend"

// addBackend follows a Gateway API backendRef. One that fails is kept, without a
// Service, so that its share of the requests fails too.
func (b *routeBuilder) addBackend(rule *Rule, ref gatewayv1.BackendRef) {
	from, group := b.route.Source, string(ptr.Deref(ref.Group, ""))
	to := referent(ptr.Deref(ref.Kind, kindService), ref.Namespace, ref.Name, from.Namespace)
	backend := Backend{Source: Source{ObjectRef: to}, Weight: ptr.Deref(ref.Weight, 1)}
	isCore := group == "" || group == "core"
	switch {
	case !isCore || to.Kind != kindService:
		b.unresolved(gatewayv1.RouteReasonInvalidKind, fmt.Sprintf("%s in group %q is not a Service", to, group))
	case !b.mayRefer(from, "", to):
		b.unresolved(gatewayv1.RouteReasonRefNotPermitted, fmt.Sprintf("No ReferenceGrant allows the use of %s", to))
	case ref.Port == nil:
		b.unresolved(gatewayv1.RouteReasonBackendNotFound, fmt.Sprintf("The reference to %s has no port", to))
	default:
		b.resolveBackend(rule, &backend, to, intstr.FromInt32(*ref.Port), nil)
	}
	rule.Backends = append(rule.Backends, backend)
}

// resolveBackend points a backend at a port of a Service, and reads the Service's
// annotations and policies. facade is the KongServiceFacade in front of the
// Service, or nil.
func (b *routeBuilder) resolveBackend(rule *Rule, backend *Backend, to ObjectRef, port intstr.IntOrString, facade *kongServiceFacade) {
	from := b.route.Source
	udp := slices.Contains(b.row(from.Kind).protocols, gatewayv1.UDPProtocolType)
	gatewayAPI := from.Group == gatewayv1.GroupName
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
	options.AppProtocol = ptr.Deref(declared.AppProtocol, "")
	if gatewayAPI && !udp && !b.applyTLSPolicy(&options, service, declared.Name) {
		return
	}
	for _, err := range annotated.errs {
		if err.severity == fatal && backend.Weight > 0 {
			reason := gatewayv1.RouteConditionReason(reasonInvalidBackend)
			if err.key == annotationPlugins {
				reason = pluginReason(err.err)
			}
			b.failRule(rule, reason, fmt.Sprintf("%s: %v", annotated.owner(err.key).ObjectRef, err))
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
		named := port == intstr.FromString(p.Name) || port == intstr.FromInt32(p.Port)
		if named && cmp.Or(p.Protocol, corev1.ProtocolTCP) == portProtocol(udp) {
			return &service.Spec.Ports[i]
		}
	}
	return nil
}

const groupSlices = "the EndpointSlices of a Service"

func indexEndpointSlice(slice Object) []ObjectRef {
	return []ObjectRef{{groupSlices, slice.GetNamespace(), slice.GetLabels()[discoveryv1.LabelServiceName]}}
}

func slicesOf(service *corev1.Service) ObjectRef {
	return ObjectRef{groupSlices, service.Namespace, service.Name}
}

// resolveService gives the Endpoints of a Service that some route uses. It
// covers every port, so that it need not go through the routes to see which.
func resolveService(v *view, ref ObjectRef) *result {
	service := get[*corev1.Service](v, ref)
	if service == nil {
		return nil
	}
	annotated := v.readBackend(service, nil, true)
	viaService := ptr.Deref(parsed(&annotated.annotations, annotationServiceUpstream, harmless, parseBool), false)
	res := &result{faults: annotated.faultsOf(kindService)}
	if service.Spec.Type == corev1.ServiceTypeExternalName {
		res.config.Endpoints = externalEndpoints(service, v.users(ref))
		return res
	}
	targetsOf := func(port corev1.ServicePort) []Target {
		return []Target{{Host: ref.Name + "." + ref.Namespace + ".svc", Port: port.Port}}
	}
	if parameters, _ := v.classParameters(); !viaService && !parameters.ServiceUpstream {
		all := indexed[*discoveryv1.EndpointSlice](v, slicesOf(service))
		targetsOf = func(port corev1.ServicePort) []Target { return targets(all, port.Name) }
	}
	for _, port := range service.Spec.Ports {
		if port.Protocol != corev1.ProtocolSCTP {
			res.config.Endpoints = append(res.config.Endpoints, &Endpoints{
				Service: ServicePort{Namespace: ref.Namespace, Name: ref.Name, Port: port.Port, UDP: port.Protocol == corev1.ProtocolUDP},
				Targets: targetsOf(port),
			})
		}
	}
	return res
}

// targets gathers the addresses of one port of a Service. It reads only
// EndpointSlices, so headless and selectorless Services need no special case.
func targets(all []*discoveryv1.EndpointSlice, portName string) (targets []Target) {
	for _, slice := range all {
		port, ok := slicePort(slice, portName)
		if !ok {
			continue
		}
		for _, endpoint := range slice.Endpoints {
			// A terminating pod drains even if it is called ready, as it is behind a
			// Service that publishes unready addresses.
			is := endpoint.Conditions
			ready, draining := ptr.Deref(is.Ready, true), ptr.Deref(is.Terminating, false)
			finishing := draining && ptr.Deref(is.Serving, false)
			if len(endpoint.Addresses) > 0 && (ready || finishing) {
				targets = append(targets, Target{Host: endpoint.Addresses[0], Port: port, Draining: draining})
			}
		}
	}
	// An address can be in two slices while it moves. The copy that is not draining wins.
	slices.SortFunc(targets, func(a, b Target) int {
		return cmp.Or(cmp.Compare(a.Host, b.Host), cmp.Compare(a.Port, b.Port), compareBools(a.Draining, b.Draining))
	})
	return slices.CompactFunc(targets, func(a, b Target) bool { return a.Host == b.Host && a.Port == b.Port })
}

// slicePort finds a Service's port in a slice, where it has the same name and
// its target's number.
func slicePort(slice *discoveryv1.EndpointSlice, name string) (int32, bool) {
	for _, port := range slice.Ports {
		if ptr.Deref(port.Name, "") == name && port.Port != nil {
			return *port.Port, true
		}
	}
	return 0, false
}

// externalEndpoints dials the port that a route names, or its targetPort if the
// Service lists that port with a numeric one.
func externalEndpoints(service *corev1.Service, users []*result) (endpoints []*Endpoints) {
	var ports []ServicePort
	eachRule(users, func(rule *Rule) {
		for _, backend := range rule.Backends {
			if p := backend.Service; p.Namespace == service.Namespace && p.Name == service.Name && !slices.Contains(ports, p) {
				ports = append(ports, p)
			}
		}
	})
	for _, p := range ports {
		target := Target{Host: strings.TrimSuffix(service.Spec.ExternalName, "."), Port: p.Port}
		if declared := findPort(service, intstr.FromInt32(p.Port), p.UDP); declared != nil {
			target.Port = cmp.Or(declared.TargetPort.IntVal, p.Port)
		}
		endpoints = append(endpoints, &Endpoints{Service: p, Targets: []Target{target}})
	}
	return endpoints
}

func eachRule(results []*result, visit func(*Rule)) {
	for _, res := range results {
		for _, route := range res.config.Routes {
			for i := range route.Rules {
				visit(&route.Rules[i])
			}
		}
	}
}

func compareBools(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	default:
		return 1
	}
}

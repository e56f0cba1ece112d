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
	backend := b.backend(rule, ref)
	rule.Backends = append(rule.Backends, backend)
}

// backend returns what a reference leads to. It closes the rule if that must not be reached.
func (b *routeBuilder) backend(rule *Rule, ref gatewayv1.BackendRef) Backend {
	from := b.route.Source
	to := defaultsTo("", kindService, from.Namespace).read(ref.Group, ref.Kind, ref.Namespace, ref.Name)
	backend := Backend{Source: Source{ObjectRef: to.ObjectRef}, Weight: ptr.Deref(ref.Weight, 1)}
	switch {
	case b.refused:
	case !to.is("", kindService):
		b.unresolved(gatewayv1.RouteReasonInvalidKind, fmt.Sprintf("%s in group %q is not a Service", to.ObjectRef, to.group))
	case !b.mayRefer(from, to):
		b.unresolved(gatewayv1.RouteReasonRefNotPermitted, fmt.Sprintf("No ReferenceGrant allows the use of %s", to.ObjectRef))
	case ref.Port == nil:
		b.unresolved(gatewayv1.RouteReasonBackendNotFound, fmt.Sprintf("The reference to %s has no port", to.ObjectRef))
	default:
		b.resolveBackend(rule, &backend, backendKey{service: to.ObjectRef, port: intstr.FromInt32(*ref.Port)})
	}
	return backend
}

// A backendKey is a port of a Service, as a route names it.
type backendKey struct {
	service ObjectRef
	port    intstr.IntOrString
	// facade is the name of the KongServiceFacade in front of the Service, if any.
	facade string
}

// A resolvedBackend is what all the rules of a route share, if they name one port.
type resolvedBackend struct {
	Backend
	// faults close each rule that sends requests to it.
	faults []backendFault
}

// resolveBackend points a backend at a port of a Service.
func (b *routeBuilder) resolveBackend(rule *Rule, backend *Backend, key backendKey) {
	backend.Port = key.port.String()
	if b.refused {
		return
	}
	resolved := b.backends[key]
	if resolved == nil {
		resolved = b.followBackend(key)
		b.backends[key] = resolved
	}
	backend.Source, backend.Service, backend.Options = resolved.Source, resolved.Service, resolved.Options
	if backend.Weight <= 0 || len(resolved.faults) == 0 {
		return
	}
	for _, fault := range resolved.faults {
		b.failRule(rule, fault.reason, fault.owner.String()+": "+fault.message)
	}
	resolved.faults = resolved.faults[:1] // The others have been told.
}

// followBackend reads a Service's port, annotations and policies.
func (b *routeBuilder) followBackend(key backendKey) *resolvedBackend {
	from, to := b.route.Source, key.service
	udp := slices.Contains(b.row(from.Kind).protocols, gatewayv1.UDPProtocolType)
	resolved := &resolvedBackend{Backend: Backend{Source: Source{ObjectRef: to}}}
	service, err := find[*corev1.Service](b.view, to)
	if err != nil {
		b.unresolved(gatewayv1.RouteReasonBackendNotFound, err.Error())
		return resolved
	}
	settings := b.backendSettings(service, key.facade, from.Group != gatewayv1.GroupName)
	resolved.Source = settings.source
	declared, err := backendPort(service, key.port, udp)
	if err != nil {
		b.unresolved(gatewayv1.RouteReasonBackendNotFound, err.Error())
		return resolved
	}
	options := settings.options
	options.AppProtocol = ptr.Deref(declared.AppProtocol, "")
	if !udp && !b.applyTLSPolicy(&options, service, declared.Name) {
		return resolved
	}
	resolved.Service = ServicePort{Namespace: to.Namespace, Name: to.Name, Port: declared.Port, UDP: udp}
	resolved.faults = slices.Concat(settings.fatal, b.applyServicePolicies(&options, service, declared.Name))
	resolved.Options = unlessZero(options)
	b.use(to)
	b.use(settings.uses...)
	if service.Spec.Type == corev1.ServiceTypeExternalName {
		b.res.note(portsNamedOf(to), resolved.Service)
	}
	return resolved
}

func backendPort(service *corev1.Service, port intstr.IntOrString, udp bool) (*corev1.ServicePort, error) {
	if err := within(len(service.Spec.Ports), maxServicePorts, "ports"); err != nil {
		return nil, fmt.Errorf("%s: %w", refOf(kindService, service), err)
	}
	if declared := findPort(service, port, udp); declared != nil {
		return declared, nil
	}
	for i, p := range service.Spec.Ports {
		// As under KIC, an Ingress may also name a port as its pods do.
		if port.Type == intstr.String && p.TargetPort == port && cmp.Or(p.Protocol, corev1.ProtocolTCP) == portProtocol(udp) {
			return &service.Spec.Ports[i], nil
		}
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

// trimService drops the selector, since endpoints are read from EndpointSlices alone.
func trimService(service *corev1.Service) { service.Spec.Selector = nil }

// trimEndpointSlice keeps of each endpoint only what targets reads.
func trimEndpointSlice(slice *discoveryv1.EndpointSlice) {
	for i, endpoint := range slice.Endpoints {
		slice.Endpoints[i] = discoveryv1.Endpoint{Addresses: endpoint.Addresses, Conditions: endpoint.Conditions}
	}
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
	settings := v.backendSettings(service, "", true)
	res := &result{faults: settings.faults, warnings: settings.warnings}
	if service.Spec.Type == corev1.ServiceTypeExternalName {
		res.config.Endpoints = externalEndpoints(service, slices.SortedFunc(noted[ServicePort](v, portsNamedOf(ref)), comparePorts))
		return res
	}
	targetsOf := func(port corev1.ServicePort) []Target {
		return []Target{{Host: strings.TrimSuffix(ref.Name+"."+ref.Namespace+".svc."+v.ClusterDomain, "."), Port: port.Port}}
	}
	if parameters, _ := v.classParameters(); !settings.viaService && !parameters.ServiceUpstream {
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
	// With no others left, the pods that still serve take new clients too, as under kube-proxy.
	if !slices.ContainsFunc(targets, func(t Target) bool { return !t.Draining }) {
		for i := range targets {
			targets[i].Draining = false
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

// portsNamedOf is the topic on which routes note the ports that they name of an ExternalName Service.
func portsNamedOf(service ObjectRef) ObjectRef { return derivedName("the ports named", service) }

// externalEndpoints dials the port that a route names, or its targetPort if the
// Service lists that port with a numeric one.
func externalEndpoints(service *corev1.Service, ports []ServicePort) (endpoints []*Endpoints) {
	for _, p := range ports {
		target := Target{Host: strings.TrimSuffix(service.Spec.ExternalName, "."), Port: p.Port}
		if declared := findPort(service, intstr.FromInt32(p.Port), p.UDP); declared != nil {
			target.Port = cmp.Or(declared.TargetPort.IntVal, p.Port)
		}
		endpoints = append(endpoints, &Endpoints{Service: p, Targets: []Target{target}})
	}
	return endpoints
}

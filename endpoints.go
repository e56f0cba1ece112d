package konglet

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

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
	viaService := valueOf(parsed(&annotated.annotations, annotationServiceUpstream, harmless, parseBool))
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

// targets gathers one port's addresses. Slices are all there is to it, so
// headless and selectorless Services are no different from others.
func targets(all []*discoveryv1.EndpointSlice, portName string) (targets []Target) {
	for _, slice := range all {
		port, ok := slicePort(slice, portName)
		if !ok {
			continue
		}
		for _, endpoint := range slice.Endpoints {
			is := endpoint.Conditions
			ready := is.Ready == nil || *is.Ready
			// A Service that publishes unready addresses calls even these ready.
			draining := is.Terminating != nil && *is.Terminating
			if len(endpoint.Addresses) > 0 && (ready || draining && is.Serving != nil && *is.Serving) {
				targets = append(targets, Target{Host: endpoint.Addresses[0], Port: port, Draining: draining})
			}
		}
	}
	// An address can be in two slices while it moves. The copy in service wins.
	slices.SortFunc(targets, func(a, b Target) int {
		return cmp.Or(cmp.Compare(a.Host, b.Host), cmp.Compare(a.Port, b.Port), compareBools(a.Draining, b.Draining))
	})
	return slices.CompactFunc(targets, func(a, b Target) bool { return a.Host == b.Host && a.Port == b.Port })
}

// slicePort finds a Service's port in a slice, where it has the same name and
// its target's number.
func slicePort(slice *discoveryv1.EndpointSlice, name string) (int32, bool) {
	for _, port := range slice.Ports {
		if orElse(port.Name, "") == name && port.Port != nil {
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

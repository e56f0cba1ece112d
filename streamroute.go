package konglet

import gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

func resolveTLSRoute(v *view, ref ObjectRef) *result {
	route := get[*gatewayv1.TLSRoute](v, ref)
	return resolveRoute(v, kindTLSRoute, route, route.Spec.ParentRefs, route.Spec.Hostnames, streamRules(route.Spec.Rules))
}

func resolveTCPRoute(v *view, ref ObjectRef) *result {
	route := get[*gatewayv1.TCPRoute](v, ref)
	return resolveRoute(v, kindTCPRoute, route, route.Spec.ParentRefs, nil, streamRules(route.Spec.Rules))
}

func resolveUDPRoute(v *view, ref ObjectRef) *result {
	route := get[*gatewayv1.UDPRoute](v, ref)
	return resolveRoute(v, kindUDPRoute, route, route.Spec.ParentRefs, nil, streamRules(route.Spec.Rules))
}

// streamRules serves all three kinds, whose rules differ only in name.
func streamRules[R gatewayv1.TLSRouteRule | gatewayv1.TCPRouteRule | gatewayv1.UDPRouteRule](specs []R) func(*routeBuilder) {
	return func(b *routeBuilder) {
		for i, each := range specs {
			spec := gatewayv1.TCPRouteRule(each)
			rule := Rule{Index: i, Name: orElse(spec.Name, "")}
			for _, ref := range spec.BackendRefs {
				b.addBackend(&rule, ref)
			}
			b.addRule(rule)
		}
	}
}

package konglet

import (
	"errors"
	"strings"

	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

func resolveGRPCRoute(v *view, ref ObjectRef) *result {
	route := get[*gatewayv1.GRPCRoute](v, ref)
	return resolveRoute(v, kindGRPCRoute, route, route.Spec.ParentRefs, route.Spec.Hostnames, func(b *routeBuilder) {
		for i, spec := range route.Spec.Rules {
			b.addGRPCRule(i, spec)
		}
	})
}

func (b *routeBuilder) addGRPCRule(index int, spec gatewayv1.GRPCRouteRule) {
	rule := Rule{Index: index, Name: orElse(spec.Name, "")}
	for i, m := range orOneEmpty(spec.Matches) {
		match := Match{Index: i, PathType: PathPrefix, Path: "/", GRPCMethod: m.Method}
		var err error
		for _, h := range m.Headers {
			err = errors.Join(err, addValueMatch(&match.Headers, string(h.Name), h.Value, orElse(h.Type, typeExact), strings.EqualFold))
		}
		if err != nil {
			b.dropMatch(index, i, err)
		} else {
			rule.Matches = append(rule.Matches, match)
		}
	}
	b.completeRule(rule, asHTTPRule(spec))
}

// asHTTPRule converts all but the matches. What a gRPC rule can say besides is
// some of what an HTTP rule can, under the same names.
func asHTTPRule(spec gatewayv1.GRPCRouteRule) gatewayv1.HTTPRouteRule {
	rule := gatewayv1.HTTPRouteRule{Filters: asHTTPFilters(spec.Filters), SessionPersistence: spec.SessionPersistence}
	for _, ref := range spec.BackendRefs {
		rule.BackendRefs = append(rule.BackendRefs, gatewayv1.HTTPBackendRef{BackendRef: ref.BackendRef, Filters: asHTTPFilters(ref.Filters)})
	}
	return rule
}

func asHTTPFilters(specs []gatewayv1.GRPCRouteFilter) (filters []gatewayv1.HTTPRouteFilter) {
	for _, f := range specs {
		filters = append(filters, gatewayv1.HTTPRouteFilter{
			Type:                   gatewayv1.HTTPRouteFilterType(f.Type),
			RequestHeaderModifier:  f.RequestHeaderModifier,
			ResponseHeaderModifier: f.ResponseHeaderModifier,
			ExtensionRef:           f.ExtensionRef,
		})
	}
	return filters
}

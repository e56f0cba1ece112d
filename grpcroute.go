package konglet

import (
	"errors"
	"fmt"
	"slices"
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
			b.refuse(fmt.Sprintf("Dropped Rule %d, match %d: %v", index, i, err))
		} else {
			rule.Matches = append(rule.Matches, match)
		}
	}
	var unsupported []string
	for _, f := range spec.Filters {
		// gRPC's filters are some of HTTP's, under the same names.
		problem := b.addFilter(&rule, gatewayv1.HTTPRouteFilter{
			Type:                   gatewayv1.HTTPRouteFilterType(f.Type),
			RequestHeaderModifier:  f.RequestHeaderModifier,
			ResponseHeaderModifier: f.ResponseHeaderModifier,
			ExtensionRef:           f.ExtensionRef,
		})
		if problem != "" {
			unsupported = append(unsupported, problem)
		}
	}
	for _, ref := range spec.BackendRefs {
		b.addBackend(&rule, ref.BackendRef)
		if len(ref.Filters) > 0 && !slices.Contains(unsupported, unsupportedBackendFilters) {
			unsupported = append(unsupported, unsupportedBackendFilters)
		}
	}
	if spec.SessionPersistence != nil {
		unsupported = append(unsupported, unsupportedSessions)
	}
	if len(rule.Matches) > 0 {
		b.addRule(rule, unsupported...)
	}
}

package konglet

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// This file reads the filters of a route's rules, and of their backendRefs.

// addFilters returns why some of the filters are not supported.
func (b *routeBuilder) addFilters(rule *Rule, filters []gatewayv1.HTTPRouteFilter) (problems []string) {
	for _, filter := range filters {
		if problem := b.addFilter(rule, filter); problem != "" {
			problems = append(problems, problem)
		}
	}
	return problems
}

// addFilter returns why the filter is not supported, or "".
func (b *routeBuilder) addFilter(rule *Rule, filter gatewayv1.HTTPRouteFilter) string {
	var ok bool
	switch filter.Type {
	case gatewayv1.HTTPRouteFilterRequestHeaderModifier:
		ok = setOnce(&rule.RequestHeaders, filter.RequestHeaderModifier)
	case gatewayv1.HTTPRouteFilterResponseHeaderModifier:
		ok = setOnce(&rule.ResponseHeaders, filter.ResponseHeaderModifier)
	case gatewayv1.HTTPRouteFilterRequestRedirect:
		ok = setOnce(&rule.Redirect, filter.RequestRedirect)
	case gatewayv1.HTTPRouteFilterURLRewrite:
		ok = setOnce(&rule.Rewrite, filter.URLRewrite)
	case gatewayv1.HTTPRouteFilterCORS:
		ok = setOnce(&rule.CORS, filter.CORS)
	case gatewayv1.HTTPRouteFilterRequestMirror:
		return b.addMirror(rule, filter)
	case gatewayv1.HTTPRouteFilterExternalAuth:
		return b.addExternalAuth(rule, filter)
	case gatewayv1.HTTPRouteFilterExtensionRef:
		return b.addExtension(rule, filter.ExtensionRef)
	default:
		return b.unsupportedFilter(filter, "")
	}
	if !ok {
		return malformedFilter(filter)
	}
	return ""
}

func setOnce[T any](field **T, value *T) bool {
	if *field != nil || value == nil {
		return false
	}
	*field = value
	return true
}

func malformedFilter(filter gatewayv1.HTTPRouteFilter) string {
	return fmt.Sprintf("the filter %q is repeated or has no settings", filter.Type)
}

// unsupportedFilter takes the feature that the filter needs, or "" for a filter of an unknown type.
func (b *routeBuilder) unsupportedFilter(filter gatewayv1.HTTPRouteFilter, feature gatewayv1.FeatureName) string {
	can, remedy := b.capabilities(), "remove it"
	if can.PluginKind.Kind != "" {
		remedy += ", or use a " + can.PluginKind.Kind
	}
	return fmt.Sprintf("the filter %q is not supported; %s", filter.Type, cmp.Or(can.Remedies[feature], remedy))
}

// addMirror leaves out a mirror whose backend cannot be reached as written. Gateway API
// asks for that, and no client can tell.
func (b *routeBuilder) addMirror(rule *Rule, filter gatewayv1.HTTPRouteFilter) string {
	spec := filter.RequestMirror
	switch {
	case !b.claims(featureMirror):
		return b.unsupportedFilter(filter, featureMirror)
	case spec == nil:
		return malformedFilter(filter)
	case len(rule.Mirrors) > 0 && !b.claims(featureManyMirrors):
		return b.notSupported("more than one mirror", featureManyMirrors)
	}
	mirror := Mirror{Numerator: ptr.Deref(spec.Percent, 100), Denominator: 100}
	if spec.Fraction != nil {
		mirror.Numerator, mirror.Denominator = spec.Fraction.Numerator, ptr.Deref(spec.Fraction.Denominator, 100)
	}
	switch {
	case mirror.Numerator < 0 || mirror.Denominator < max(1, mirror.Numerator):
		return fmt.Sprintf("a mirror cannot copy %d of every %d requests", mirror.Numerator, mirror.Denominator)
	case mirror.Numerator < mirror.Denominator && !b.claims(featurePartialMirror):
		return b.notSupported("mirroring a part of the requests", featurePartialMirror)
	}
	var copies Rule // A fault of the backend closes this, and not the rule itself.
	mirror.Backend = b.backend(&copies, gatewayv1.BackendRef{BackendObjectReference: spec.BackendRef})
	if copies.Fault == "" && mirror.Backend.Service != (ServicePort{}) {
		rule.Mirrors = append(rule.Mirrors, mirror)
	}
	return ""
}

// addExternalAuth closes a rule whose server cannot be asked.
func (b *routeBuilder) addExternalAuth(rule *Rule, filter gatewayv1.HTTPRouteFilter) string {
	spec := filter.ExternalAuth
	switch {
	case !b.claims(FeatureExternalAuth):
		return b.unsupportedFilter(filter, FeatureExternalAuth)
	case spec == nil || rule.ExternalAuth != nil:
		return malformedFilter(filter)
	case spec.ExternalAuthProtocol != gatewayv1.HTTPRouteExternalAuthHTTPProtocol && spec.ExternalAuthProtocol != gatewayv1.HTTPRouteExternalAuthGRPCProtocol:
		return fmt.Sprintf("the ExternalAuth protocol %q is neither HTTP nor GRPC", spec.ExternalAuthProtocol)
	}
	backend := b.backend(rule, gatewayv1.BackendRef{BackendObjectReference: spec.BackendRef})
	rule.ExternalAuth = &ExternalAuth{Backend: backend, Filter: spec}
	if backend.Service == (ServicePort{}) && !b.refused {
		b.failRule(rule, gatewayv1.RouteReasonBackendNotFound, fmt.Sprintf("%s cannot be asked to authorize requests", backend.Source.ObjectRef))
	}
	return ""
}

// addExtension follows an ExtensionRef filter.
func (b *routeBuilder) addExtension(rule *Rule, ref *gatewayv1.LocalObjectReference) string {
	ref = cmp.Or(ref, &gatewayv1.LocalObjectReference{})
	to := localReference(b.route.Source.Namespace, ref.Group, ref.Kind, ref.Name)
	if row := b.row(to.Kind); row != nil && row.role == hostFilter && row.Group == to.group {
		b.addHostFilter(rule, to.ObjectRef)
		return ""
	}
	if !to.is(kongGroup, kindKongPlugin) {
		problem := b.unknownExtension(to)
		b.unresolved(gatewayv1.RouteReasonInvalidKind, problem)
		return problem
	}
	var set pluginSet
	set.add(b.view, b.route.Source, to.ObjectRef)
	b.attachPlugins(rule, set)
	return ""
}

// unknownExtension says which kinds an ExtensionRef filter may name.
func (b *routeBuilder) unknownExtension(to reference) string {
	var kinds []string
	if kind := b.capabilities().PluginKind; kind.Kind != "" {
		kinds = append(kinds, fmt.Sprintf("a %s in the group %s", kind.Kind, kind.Group))
	}
	for _, row := range b.kinds().enabled {
		if row.role == hostFilter {
			kinds = append(kinds, fmt.Sprintf("a %s in the group %s", row.Name, row.Group))
		}
	}
	if len(kinds) == 0 {
		return fmt.Sprintf("an ExtensionRef filter of the kind %q in the group %q is not supported", to.Kind, to.group)
	}
	return "an ExtensionRef filter must name " + strings.Join(kinds, ", or ")
}

// addBackendFilters gives filters to the backend that was added last, and returns why
// some are not supported.
func (b *routeBuilder) addBackendFilters(rule *Rule, filters []gatewayv1.HTTPRouteFilter) (problems []string) {
	if len(filters) == 0 {
		return nil
	}
	onlyHeaders := !slices.ContainsFunc(filters, func(f gatewayv1.HTTPRouteFilter) bool {
		return f.Type != gatewayv1.HTTPRouteFilterRequestHeaderModifier
	})
	if claimed := b.claims(FeatureBackendFilters) || (onlyHeaders && b.claims(featureBackendHeaders)); !claimed {
		return []string{"filters on a backendRef are not supported; " + cmp.Or(b.capabilities().Remedies[FeatureBackendFilters], "move them to the rule")}
	}
	var own Rule
	problems = b.addFilters(&own, filters)
	rule.Fault = cmp.Or(rule.Fault, own.Fault)
	rule.Backends[len(rule.Backends)-1].Filters = &BackendFilters{
		RequestHeaders: own.RequestHeaders, ResponseHeaders: own.ResponseHeaders, Redirect: own.Redirect, Rewrite: own.Rewrite, CORS: own.CORS,
		Mirrors: own.Mirrors, ExternalAuth: own.ExternalAuth, Plugins: own.Plugins,
	}
	return problems
}

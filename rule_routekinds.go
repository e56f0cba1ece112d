package konglet

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// This file reads the rules of each kind of route: matches, filters and timeouts.

const (
	unsupportedBackendFilters = "filters on a backendRef are not supported; move them to the rule"
	unsupportedSessions       = "sessionPersistence is not supported; use a KongUpstreamPolicy that hashes on a cookie"
)

func httpRouteSpec(route *gatewayv1.HTTPRoute) routeSpec {
	return routeSpec{route.Spec.ParentRefs, route.Spec.Hostnames, func(b *routeBuilder) {
		for i, spec := range orOneEmpty(route.Spec.Rules) {
			b.addHTTPRule(i, spec)
		}
	}}
}

// orOneEmpty applies Gateway API's default for a list of rules or of matches: a
// single empty one, which takes every request.
func orOneEmpty[T any](list []T) []T {
	if len(list) == 0 {
		return make([]T, 1)
	}
	return list
}

func (b *routeBuilder) addHTTPRule(index int, spec gatewayv1.HTTPRouteRule) {
	rule := Rule{Index: index, Name: string(ptr.Deref(spec.Name, ""))}
	for i, m := range orOneEmpty(spec.Matches) {
		if match, err := httpMatch(i, m); err != nil {
			b.dropMatch(index, i, err)
		} else {
			rule.Matches = append(rule.Matches, match)
		}
	}
	b.completeRule(rule, spec)
}

// completeRule adds a rule that has its matches, with the rest of its spec.
func (b *routeBuilder) completeRule(rule Rule, spec gatewayv1.HTTPRouteRule) {
	var unsupported []string
	for _, filter := range spec.Filters {
		if problem := b.addFilter(&rule, filter); problem != "" {
			unsupported = append(unsupported, problem)
		}
	}
	for _, ref := range spec.BackendRefs {
		b.addBackend(&rule, ref.BackendRef)
		if len(ref.Filters) > 0 && !slices.Contains(unsupported, unsupportedBackendFilters) {
			unsupported = append(unsupported, unsupportedBackendFilters)
		}
	}
	if spec.Timeouts != nil {
		timeout := func(text *gatewayv1.Duration) *time.Duration {
			if text == nil {
				return nil
			}
			d, err := time.ParseDuration(string(*text))
			if err != nil || d < 0 {
				unsupported = append(unsupported, fmt.Sprintf("the timeout %q is not a duration", *text))
			}
			return &d
		}
		rule.RequestTimeout, rule.BackendTimeout = timeout(spec.Timeouts.Request), timeout(spec.Timeouts.BackendRequest)
	}
	if spec.Retry != nil {
		unsupported = append(unsupported, "retry is not supported; annotate the Service with konghq.com/retries")
	}
	if spec.SessionPersistence != nil {
		unsupported = append(unsupported, unsupportedSessions)
	}
	if len(rule.Matches) > 0 {
		b.addRule(rule, unsupported...)
	}
}

func httpMatch(index int, spec gatewayv1.HTTPRouteMatch) (Match, error) {
	match := Match{Index: index, PathType: PathPrefix, Path: "/", Method: string(ptr.Deref(spec.Method, ""))}
	if spec.Path != nil {
		match.Path = ptr.Deref(spec.Path.Value, "/")
		switch t := ptr.Deref(spec.Path.Type, gatewayv1.PathMatchPathPrefix); t {
		case gatewayv1.PathMatchExact:
			match.PathType = PathExact
		case gatewayv1.PathMatchRegularExpression:
			match.PathType = PathRegex
		case gatewayv1.PathMatchPathPrefix:
			match.Path = trimPrefixPath(match.Path)
		default:
			return match, fmt.Errorf("the path type %q is not supported", t)
		}
	}
	for _, h := range spec.Headers {
		if err := addValueMatch(&match.Headers, string(h.Name), h.Value, h.Type, strings.EqualFold); err != nil {
			return match, err
		}
	}
	for _, q := range spec.QueryParams {
		if err := addValueMatch(&match.Query, string(q.Name), q.Value, q.Type, func(a, b string) bool { return a == b }); err != nil {
			return match, err
		}
	}
	return match, nil
}

// trimPrefixPath drops the final slash, which a prefix of whole segments ignores.
func trimPrefixPath(path string) string {
	return cmp.Or(strings.TrimRight(path, "/"), "/")
}

// addValueMatch adds a test of a header or a query parameter, unless there is one
// on that name already: Gateway API says that only the first counts.
func addValueMatch[T ~string](matches *[]ValueMatch, name, value string, matchType *T, sameName func(a, b string) bool) error {
	// Headers, gRPC headers and queries each have a type of their own, with the same values.
	t := gatewayv1.HeaderMatchType(ptr.Deref(matchType, T(gatewayv1.HeaderMatchExact)))
	regex := t == gatewayv1.HeaderMatchRegularExpression
	if !regex && t != gatewayv1.HeaderMatchExact {
		return fmt.Errorf("the match type %q is not supported", t)
	}
	if !slices.ContainsFunc(*matches, func(m ValueMatch) bool { return sameName(m.Name, name) }) {
		*matches = append(*matches, ValueMatch{Name: name, Value: value, Regex: regex})
	}
	return nil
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
	case gatewayv1.HTTPRouteFilterExtensionRef:
		return b.addExtension(rule, filter.ExtensionRef)
	default:
		return fmt.Sprintf("the filter %q is not supported; remove it, or use a KongPlugin", filter.Type)
	}
	if !ok {
		return fmt.Sprintf("the filter %q is repeated or has no settings", filter.Type)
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

func grpcRouteSpec(route *gatewayv1.GRPCRoute) routeSpec {
	return routeSpec{route.Spec.ParentRefs, route.Spec.Hostnames, func(b *routeBuilder) {
		for i, spec := range route.Spec.Rules {
			b.addGRPCRule(i, spec)
		}
	}}
}

func (b *routeBuilder) addGRPCRule(index int, spec gatewayv1.GRPCRouteRule) {
	rule := Rule{Index: index, Name: string(ptr.Deref(spec.Name, ""))}
	for i, m := range orOneEmpty(spec.Matches) {
		match := Match{Index: i, PathType: PathPrefix, Path: "/", GRPCMethod: m.Method}
		var err error
		for _, h := range m.Headers {
			err = errors.Join(err, addValueMatch(&match.Headers, string(h.Name), h.Value, h.Type, strings.EqualFold))
		}
		if err != nil {
			b.dropMatch(index, i, err)
		} else {
			rule.Matches = append(rule.Matches, match)
		}
	}
	b.completeRule(rule, asHTTPRule(spec))
}

// asHTTPRule converts a gRPC rule, all but its matches. Its filters and backends
// are a subset of an HTTP rule's, under the same names.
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

func tlsRouteSpec(route *gatewayv1.TLSRoute) routeSpec {
	return routeSpec{route.Spec.ParentRefs, route.Spec.Hostnames, streamRules(route.Spec.Rules)}
}

func tcpRouteSpec(route *gatewayv1.TCPRoute) routeSpec {
	return routeSpec{route.Spec.ParentRefs, nil, streamRules(route.Spec.Rules)}
}

func udpRouteSpec(route *gatewayv1.UDPRoute) routeSpec {
	return routeSpec{route.Spec.ParentRefs, nil, streamRules(route.Spec.Rules)}
}

// streamRules reads the rules of a TLSRoute, TCPRoute or UDPRoute, whose types
// differ only in name.
func streamRules[R gatewayv1.TLSRouteRule | gatewayv1.TCPRouteRule | gatewayv1.UDPRouteRule](specs []R) func(*routeBuilder) {
	return func(b *routeBuilder) {
		for i, each := range specs {
			spec := gatewayv1.TCPRouteRule(each)
			rule := Rule{Index: i, Name: string(ptr.Deref(spec.Name, ""))}
			for _, ref := range spec.BackendRefs {
				b.addBackend(&rule, ref)
			}
			b.addRule(rule)
		}
	}
}

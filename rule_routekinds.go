package konglet

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// This file reads the rules of each kind of route: matches, timeouts and retries.
// rule_filter.go reads their filters.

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
	rule := ruleDraft{Rule: Rule{Index: index, Name: string(ptr.Deref(spec.Name, ""))}}
	for i, m := range orOneEmpty(spec.Matches) {
		rule.addMatch(b.httpMatch(i, m))
	}
	b.completeRule(rule, spec)
}

// completeRule adds a rule that has its matches, with the rest of its spec.
func (b *routeBuilder) completeRule(rule ruleDraft, spec gatewayv1.HTTPRouteRule) {
	rule.unsupported = b.addFilters(&rule.Rule, spec.Filters)
	for _, ref := range spec.BackendRefs {
		b.addBackend(&rule.Rule, ref.BackendRef)
		rule.unsupported = addMessages(rule.unsupported, b.addBackendFilters(&rule.Rule, ref.Filters)...)
	}
	if spec.Timeouts != nil {
		rule.RequestTimeout, rule.BackendTimeout = rule.duration("timeout", spec.Timeouts.Request), rule.duration("timeout", spec.Timeouts.BackendRequest)
	}
	if spec.Retry != nil && b.offers(&rule, featureRetry, "retry") {
		rule.Retry = spec.Retry
		rule.duration("backoff", spec.Retry.Backoff)
	}
	if spec.SessionPersistence != nil && b.offers(&rule, FeatureSessionPersistence, "sessionPersistence") {
		rule.SessionPersistence = spec.SessionPersistence
		rule.duration("absoluteTimeout", spec.SessionPersistence.AbsoluteTimeout)
	}
	b.addRule(rule)
}

// offers reports whether the proxy has the feature that a field needs, and refuses the rule if not.
func (b *routeBuilder) offers(rule *ruleDraft, feature gatewayv1.FeatureName, field string) bool {
	claimed := b.claims(feature)
	if !claimed {
		rule.unsupported = append(rule.unsupported, b.notSupported(field, feature))
	}
	return claimed
}

// duration parses a field that may be unset, and refuses the rule if it is malformed.
func (d *ruleDraft) duration(field string, text *gatewayv1.Duration) *time.Duration {
	if text == nil {
		return nil
	}
	parsed, err := time.ParseDuration(string(*text))
	if err != nil || parsed < 0 {
		d.unsupported = append(d.unsupported, fmt.Sprintf("the %s %q is not a duration", field, *text))
	}
	return &parsed
}

// httpMatch returns a match or, with an error, all that it may have meant.
func (b *routeBuilder) httpMatch(index int, spec gatewayv1.HTTPRouteMatch) ([]Match, error) {
	match := Match{Index: index, PathType: PathPrefix, Path: "/", Method: string(ptr.Deref(spec.Method, ""))}
	err := checkMethod(match.Method)
	match.Method = strings.ToUpper(match.Method) // One in lower case is refused, and must close what it meant.
	for _, h := range spec.Headers {
		err = cmp.Or(err, addValueMatch(b, &match.Headers, string(h.Name), h.Value, h.Type, strings.EqualFold))
	}
	for _, q := range spec.QueryParams {
		err = cmp.Or(err, addValueMatch(b, &match.Query, string(q.Name), q.Value, q.Type, func(a, b string) bool { return a == b }))
	}
	if spec.Path == nil || (b.refused && ptr.Deref(spec.Path.Value, "") == "") {
		return []Match{match}, err
	}
	match.Path = ptr.Deref(spec.Path.Value, "/")
	switch t := ptr.Deref(spec.Path.Type, gatewayv1.PathMatchPathPrefix); t {
	case gatewayv1.PathMatchExact:
		match.PathType = PathExact
	case gatewayv1.PathMatchRegularExpression:
		match.PathType = PathRegex
	case gatewayv1.PathMatchPathPrefix:
		match.Path = trimPrefixPath(match.Path)
	default:
		return pathReadings(match, match.Path), fmt.Errorf("the path type %q is not supported", t)
	}
	return []Match{match}, err
}

// checkMethod refuses a method that Gateway API does not list, even if the proxy could match it.
func checkMethod(method string) error {
	switch method {
	case "", "GET", "HEAD", "POST", "PUT", "DELETE", "CONNECT", "OPTIONS", "TRACE", "PATCH":
		return nil
	}
	return fmt.Errorf("the method %q is not supported", method)
}

// pathReadings returns a match whose type of path is unknown once for each type, so that
// it keeps whichever rank it was meant to have. A regex outranks every prefix, so plain
// text is not taken for one.
func pathReadings(match Match, regex string) []Match {
	as := func(pathType PathType, path string) Match {
		match.PathType, match.Path = pathType, path
		return match
	}
	path := match.Path
	readings := []Match{as(PathExact, path), as(PathStringPrefix, trimPrefixPath(path))}
	if regex != path || regexp.QuoteMeta(path) != path {
		readings = append(readings, as(PathRegex, regex))
	}
	return readings
}

// trimPrefixPath drops the final slash, which a prefix of whole segments ignores.
func trimPrefixPath(path string) string {
	return cmp.Or(strings.TrimRight(path, "/"), "/")
}

// anyValue is a regex that every value meets. A test that cannot be read becomes this,
// and so still counts towards the rank of its match.
const anyValue = ".*"

// addValueMatch adds a test of a header or a query parameter, unless there is one
// on that name already: Gateway API says that only the first counts.
func addValueMatch[T ~string](b *routeBuilder, matches *[]ValueMatch, name, value string, matchType *T, sameName func(a, b string) bool) (err error) {
	if slices.ContainsFunc(*matches, func(m ValueMatch) bool { return sameName(m.Name, name) }) {
		return nil
	}
	// Headers, gRPC headers and queries each have a type of their own, with the same values.
	t := gatewayv1.HeaderMatchType(ptr.Deref(matchType, T(gatewayv1.HeaderMatchExact)))
	test := ValueMatch{Name: name, Value: value, Regex: t == gatewayv1.HeaderMatchRegularExpression}
	if !test.Regex && t != gatewayv1.HeaderMatchExact {
		err = fmt.Errorf("the match type %q is not supported", t)
	}
	if err != nil || (b.refused && value == "") {
		test.Value, test.Regex = anyValue, true
	}
	*matches = append(*matches, test)
	return err
}

func grpcRouteSpec(route *gatewayv1.GRPCRoute) routeSpec {
	return routeSpec{route.Spec.ParentRefs, route.Spec.Hostnames, func(b *routeBuilder) {
		for i, spec := range route.Spec.Rules {
			b.addGRPCRule(i, spec)
		}
	}}
}

func (b *routeBuilder) addGRPCRule(index int, spec gatewayv1.GRPCRouteRule) {
	rule := ruleDraft{Rule: Rule{Index: index, Name: string(ptr.Deref(spec.Name, ""))}}
	for i, m := range orOneEmpty(spec.Matches) {
		rule.addMatch(b.grpcMatch(i, m))
	}
	b.completeRule(rule, asHTTPRule(spec))
}

// grpcMatch is httpMatch for a GRPCRoute.
func (b *routeBuilder) grpcMatch(index int, spec gatewayv1.GRPCRouteMatch) (readings []Match, err error) {
	match := Match{Index: index, PathType: PathPrefix, Path: "/", GRPCMethod: spec.Method}
	for _, h := range spec.Headers {
		err = cmp.Or(err, addValueMatch(b, &match.Headers, string(h.Name), h.Value, h.Type, strings.EqualFold))
	}
	known := []gatewayv1.GRPCMethodMatchType{gatewayv1.GRPCMethodMatchExact, gatewayv1.GRPCMethodMatchRegularExpression}
	if spec.Method == nil || spec.Method.Type == nil || slices.Contains(known, *spec.Method.Type) {
		return []Match{match}, err
	}
	for _, t := range known {
		match.GRPCMethod = &gatewayv1.GRPCMethodMatch{Type: &t, Service: spec.Method.Service, Method: spec.Method.Method}
		readings = append(readings, match)
	}
	return readings, fmt.Errorf("the match type %q is not supported", *spec.Method.Type)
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
			RequestMirror:          f.RequestMirror,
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
			b.addRule(ruleDraft{Rule: rule})
		}
	}
}

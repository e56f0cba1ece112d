package konglet

import (
	"fmt"
	"slices"
	"strings"
	"time"

	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

const (
	typeRegex = "RegularExpression"
	typeExact = "Exact"

	unsupportedBackendFilters = "filters on a backendRef are not supported; move them to the rule"
	unsupportedSessions       = "sessionPersistence is not supported; use a KongUpstreamPolicy that hashes on a cookie"
)

func resolveHTTPRoute(v *view, ref ObjectRef) *result {
	route := get[*gatewayv1.HTTPRoute](v, ref)
	return resolveRoute(v, kindHTTPRoute, route, route.Spec.ParentRefs, route.Spec.Hostnames, func(b *routeBuilder) {
		for i, spec := range orOneEmpty(route.Spec.Rules) {
			b.addHTTPRule(i, spec)
		}
	})
}

// orOneEmpty applies the default for rules and for matches: one that says nothing.
func orOneEmpty[T any](list []T) []T {
	if len(list) == 0 {
		return make([]T, 1)
	}
	return list
}

func (b *routeBuilder) addHTTPRule(index int, spec gatewayv1.HTTPRouteRule) {
	rule := Rule{Index: index, Name: orElse(spec.Name, "")}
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
	match := Match{Index: index, PathType: PathPrefix, Path: "/", Method: orElse(spec.Method, "")}
	if spec.Path != nil {
		match.Path = orElse(spec.Path.Value, "/")
		switch t := orElse(spec.Path.Type, string(gatewayv1.PathMatchPathPrefix)); t {
		case typeExact:
			match.PathType = PathExact
		case typeRegex:
			match.PathType = PathRegex
		case string(gatewayv1.PathMatchPathPrefix):
			match.Path = trimPrefixPath(match.Path)
		default:
			return match, fmt.Errorf("the path type %q is not supported", t)
		}
	}
	for _, h := range spec.Headers {
		if err := addValueMatch(&match.Headers, string(h.Name), h.Value, orElse(h.Type, typeExact), strings.EqualFold); err != nil {
			return match, err
		}
	}
	for _, q := range spec.QueryParams {
		if err := addValueMatch(&match.Query, string(q.Name), q.Value, orElse(q.Type, typeExact), func(a, b string) bool { return a == b }); err != nil {
			return match, err
		}
	}
	return match, nil
}

// trimPrefixPath drops the final slash, which a prefix of whole segments ignores.
func trimPrefixPath(path string) string {
	if path = strings.TrimRight(path, "/"); path == "" {
		return "/"
	}
	return path
}

// addValueMatch keeps only the first match on a name, as Gateway API asks.
func addValueMatch(matches *[]ValueMatch, name, value, matchType string, sameName func(a, b string) bool) error {
	if matchType != typeExact && matchType != typeRegex {
		return fmt.Errorf("the match type %q is not supported", matchType)
	}
	if !slices.ContainsFunc(*matches, func(m ValueMatch) bool { return sameName(m.Name, name) }) {
		*matches = append(*matches, ValueMatch{Name: name, Value: value, Regex: matchType == typeRegex})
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

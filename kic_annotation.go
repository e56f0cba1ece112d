package konglet

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"k8s.io/utils/ptr"
)

// This file parses the konghq.com annotations, and reads those of routes. kic_service.go
// reads those of Services.

const (
	annotationTags             = "konghq.com/tags"
	annotationPlugins          = "konghq.com/plugins"
	annotationMethods          = "konghq.com/methods"
	annotationHostAliases      = "konghq.com/host-aliases"
	annotationSNIs             = "konghq.com/snis"
	annotationRegexPriority    = "konghq.com/regex-priority"
	annotationRegexPrefix      = "konghq.com/regex-prefix"
	annotationRewrite          = "konghq.com/rewrite"
	annotationHeaderPrefix     = "konghq.com/headers."
	annotationUpstreamPolicy   = "konghq.com/upstream-policy"
	annotationServiceUpstream  = "ingress.kubernetes.io/service-upstream"
	annotationForceSSLRedirect = "ingress.kubernetes.io/force-ssl-redirect"

	digits        = "0123456789"
	letters       = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	alphanumerics = letters + digits
)

type annotationError struct {
	key string
	severity
	err error
}

func (e annotationError) Error() string { return e.key + ": " + e.err.Error() }

// annotations are one object's, with what has been found wrong with them.
type annotations struct {
	values map[string]string
	errs   []annotationError
	// warnings are about those that ask for nothing.
	warnings []string
}

func (a *annotations) reject(key string, s severity, err error) {
	a.errs = append(a.errs, annotationError{key, s, err})
}

// parsed returns the zero value for an annotation that is malformed or absent. A
// blank one, as templates leave them, counts as absent.
func parsed[T any](a *annotations, key string, s severity, parse func(string) (T, error)) (value T) {
	text := strings.TrimSpace(a.values[key])
	if text == "" {
		return value
	}
	if err := within(len(text), maxAnnotationBytes, "bytes"); err != nil {
		a.reject(key, s, err)
		return value
	}
	result, err := parse(text)
	if err != nil {
		a.reject(key, s, err)
		return value
	}
	return result
}

// routeOptions returns nil if no annotation sets one.
func (a *annotations) routeOptions(row *kindRow, mayRewrite bool) *RouteOptions {
	o := RouteOptions{
		Protocols:   parsed(a, "konghq.com/protocols", fatal, listOf(parseProtocol)),
		Methods:     parsed(a, annotationMethods, fatal, listOf(parseMethod)),
		HostAliases: parsed(a, annotationHostAliases, fatal, listOf(parseHostPattern)),
		SNIs:        parsed(a, annotationSNIs, fatal, listOf(parseHost)),
		Headers:     a.headers(),

		StripPath:               parsed(a, "konghq.com/strip-path", harmless, parseBool),
		PreserveHost:            parsed(a, "konghq.com/preserve-host", harmless, parseBool),
		RequestBuffering:        parsed(a, "konghq.com/request-buffering", harmless, parseBool),
		ResponseBuffering:       parsed(a, "konghq.com/response-buffering", harmless, parseBool),
		HTTPSRedirectStatusCode: parsed(a, "konghq.com/https-redirect-status-code", harmless, parseRedirectCode),
		RegexPriority:           ptr.Deref(parsed(a, annotationRegexPriority, harmless, between(math.MinInt32, math.MaxInt32)), 0),
		PathHandling:            parsed(a, "konghq.com/path-handling", harmless, oneOf("v0", "v1")),
	}
	speaksHTTP := slices.ContainsFunc(row.protocols, isHTTP)
	if speaksHTTP && ptr.Deref(parsed(a, annotationForceSSLRedirect, fatal, parseBool), false) {
		o.forceTLS()
	}
	switch text, ok := a.values[annotationRewrite]; {
	case !ok:
	case row.Name != kindIngress:
		a.reject(annotationRewrite, harmless, errors.New("it has effect only on an Ingress"))
	case !mayRewrite:
		a.reject(annotationRewrite, fatal, errors.New("it needs the feature gate RewriteURIs"))
	case strings.TrimSpace(text) == "":
		o.Rewrite = "/"
	default:
		o.Rewrite = parsed(a, annotationRewrite, fatal, checkRewrite)
	}
	return unlessZero(o)
}

func (o *RouteOptions) forceTLS() {
	if len(o.Protocols) == 0 {
		o.Protocols = []string{"https"}
	}
	for i, protocol := range o.Protocols {
		if protocol == "http" || protocol == "grpc" || protocol == "ws" {
			o.Protocols[i] += "s"
		}
	}
	o.Protocols, o.HTTPSRedirectStatusCode = distinct(o.Protocols), cmp.Or(o.HTTPSRedirectStatusCode, http.StatusFound)
}

func (a *annotations) headers() (headers map[string][]string) {
	separator := cmp.Or(a.values["konghq.com/headers-separator"], ",")
	for _, key := range slices.Sorted(maps.Keys(a.values)) {
		name, ok := strings.CutPrefix(key, annotationHeaderPrefix)
		if !ok {
			continue
		}
		if name == "" || a.values[key] == "" {
			a.warnings = addMessages(a.warnings, key+": it is ignored, since it lacks a name or a value")
			continue
		}
		if err := within(len(headers)+1, maxHeaderAnnotations, "annotations for headers"); err != nil {
			a.reject(key, fatal, err)
			break
		}
		switch values, err := parseList(a.values[key], separator); {
		case !isHeaderName(name):
			a.reject(key, fatal, malformed(name, "the name of a header"))
		case err != nil:
			a.reject(key, fatal, err)
		case headers == nil:
			headers = map[string][]string{name: values}
		default:
			headers[name] = values
		}
	}
	return headers
}

func isHeaderName(name string) bool { return name != "" && madeOf(name, alphanumerics+"-_.") }

// salvage is for a route that is closed. Without an annotation that is malformed, its
// matches would lose rank to an equal open one, or lose a host. So each such annotation
// gets a value that covers what it may have meant. It reports whether names are missing.
func (a *annotations) salvage(options *RouteOptions) (_ *RouteOptions, namesInDoubt bool) {
	o := ptr.Deref(options, RouteOptions{})
	for _, err := range a.errs {
		switch header, isHeader := strings.CutPrefix(err.key, annotationHeaderPrefix); {
		case err.key == annotationMethods:
			standard := []string{"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS", "TRACE", "CONNECT"}
			o.Methods = distinct(append(standard, fragments(a.values[err.key], parseMethod)...))
		case err.key == annotationRegexPriority:
			o.RegexPriority = math.MaxInt32
		case err.key == annotationHostAliases:
			o.HostAliases, namesInDoubt = fragments(a.values[err.key], parseHostPattern), true
		case err.key == annotationSNIs:
			o.SNIs, namesInDoubt = fragments(a.values[err.key], parseHost), true
		case isHeader && isHeaderName(header) && len(o.Headers) < maxHeaderAnnotations:
			if o.Headers == nil {
				o.Headers = map[string][]string{}
			}
			o.Headers[header] = []string{"~*" + anyValue} // Kong's notation for a regex.
		}
	}
	return unlessZero(o), namesInDoubt
}

// fragments returns the well-formed items of a malformed list, whatever stands between them.
func fragments(text string, parse func(string) (string, error)) (items []string) {
	between := func(r rune) bool { return !strings.ContainsRune(alphanumerics+"-_.*", r) }
	for field := range strings.FieldsFuncSeq(text[:min(len(text), maxAnnotationBytes)], between) {
		// Digits alone are a port, and no host.
		if item, err := parse(strings.Trim(field, ".")); err == nil && !madeOf(item, digits) {
			items = append(items, item)
		}
	}
	return distinct(items)
}

func malformed(text, wanted string) error { return fmt.Errorf("%.80q is not %s", text, wanted) }

// splitList returns the items of a list: trimmed, distinct and none of them empty.
func splitList(text, separator string) (items []string) {
	for item := range strings.SplitSeq(text, separator) {
		if trimmed := strings.TrimSpace(item); trimmed != "" {
			items = append(items, trimmed)
		}
	}
	return distinct(items)
}

func parseList(text, separator string) ([]string, error) {
	if err := within(len(text), maxAnnotationBytes, "bytes"); err != nil {
		return nil, err
	}
	items := splitList(text, separator)
	if len(items) == 0 || len(items) > maxListItems {
		return nil, malformed(text, fmt.Sprintf("a list of 1 to %d items", maxListItems))
	}
	return items, nil
}

// parseNames reads a list of objects' names. A malformed one is just not found.
func parseNames(text string) ([]string, error) { return parseList(text, ",") }

// source describes an object of one of our kinds, for an item of the Snapshot.
func (v *view) source(kind string, obj Object) Source {
	row := v.row(kind)
	tags, _ := tagsOf(obj)
	return Source{
		ObjectRef: refOf(kind, obj), Group: row.Group, Version: row.Versions[0], UID: obj.GetUID(),
		Tags: tags, Labels: obj.GetLabels(), Annotations: obj.GetAnnotations(),
	}
}

// tagsOf returns the tags that fit the budget, and reports whether that is all of them.
func tagsOf(obj Object) (tags []string, all bool) {
	text := obj.GetAnnotations()[annotationTags]
	if text == "" {
		return nil, true
	}
	fits := len(text) <= maxTagBytes
	if !fits {
		text = text[:max(strings.LastIndex(text[:maxTagBytes+1], ","), 0)]
	}
	tags = splitList(text, ",")
	return tags[:min(len(tags), maxListItems)], fits && len(tags) <= maxListItems
}

// checkTags warns of tags that are over budget. They guard nothing, so the object is served.
func (res *result) checkTags(obj Object) {
	if _, all := tagsOf(obj); !all {
		res.warn(fmt.Sprintf("%s: only the first %d tags, within %d bytes, are used", annotationTags, maxListItems, maxTagBytes))
	}
}

func madeOf(text, alphabet string) bool { return strings.Trim(text, alphabet) == "" }

// listOf turns the parser of an item into one of a list. One bad item makes the
// whole list bad.
func listOf(parse func(string) (string, error)) func(string) ([]string, error) {
	return func(text string) ([]string, error) {
		items, err := parseNames(text)
		if err != nil {
			return nil, err
		}
		for i, item := range items {
			items[i], err = parse(item)
			if err != nil {
				return nil, err
			}
		}
		return distinct(items), nil
	}
}

func oneOf(choices ...string) func(string) (string, error) {
	return func(text string) (string, error) {
		if lower := strings.ToLower(text); slices.Contains(choices, lower) {
			return lower, nil
		}
		return "", malformed(text, "one of "+strings.Join(choices, ", "))
	}
}

func between(least, most int64) func(string) (*int32, error) {
	return func(text string) (*int32, error) {
		n, err := strconv.ParseInt(text, 10, 32)
		if err != nil || n < least || n > most {
			return nil, malformed(text, fmt.Sprintf("a whole number from %d to %d", least, most))
		}
		return new(int32(n)), nil
	}
}

func parseBool(text string) (*bool, error) {
	value, err := strconv.ParseBool(strings.ToLower(text))
	if err != nil {
		return nil, malformed(text, "true or false")
	}
	return &value, nil
}

func parseProtocol(text string) (string, error) {
	return oneOf("http", "https", "grpc", "grpcs", "ws", "wss", "tcp", "tls", "tls_passthrough", "udp")(text)
}

func parseRedirectCode(text string) (int32, error) {
	code, _ := strconv.Atoi(text)
	if !slices.Contains([]int{301, 302, 307, 308, 426}, code) {
		return 0, malformed(text, "one of 301, 302, 307, 308, 426")
	}
	return int32(code), nil
}

func parseMethod(text string) (string, error) {
	if !madeOf(text, letters) {
		return "", malformed(text, "an HTTP method")
	}
	return strings.ToUpper(text), nil
}

func parseHost(text string) (string, error) {
	if len(text) > 253 || !madeOf(text, alphanumerics+"-_.") || slices.Contains(strings.Split(text, "."), "") {
		return "", malformed(text, "a host name")
	}
	return strings.ToLower(text), nil
}

// parseHostPattern takes a wildcard for the first labels or for the last, as Kong does.
func parseHostPattern(text string) (string, error) {
	host, wild := strings.CutPrefix(text, "*.")
	if !wild {
		host = strings.TrimSuffix(host, ".*")
	}
	if _, err := parseHost(host); err != nil {
		return "", malformed(text, "a host name, with at most one * at its start or end")
	}
	return strings.ToLower(text), nil
}

func checkRewrite(text string) (string, error) {
	if _, wellFormed := SplitRewrite(text); !wellFormed {
		return "", malformed(text, `a path in which $1 to $9 are captured groups and \$ is a dollar sign`)
	}
	return text, nil
}

// unlessZero returns nil for options of which none is set.
func unlessZero[T any](options T) *T {
	if reflect.ValueOf(options).IsZero() {
		return nil
	}
	return &options
}

package konglet

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// This file reads the konghq.com annotations of routes, and then those of Services.

const (
	annotationTags             = "konghq.com/tags"
	annotationPlugins          = "konghq.com/plugins"
	annotationRegexPrefix      = "konghq.com/regex-prefix"
	annotationRewrite          = "konghq.com/rewrite"
	annotationHeaderPrefix     = "konghq.com/headers."
	annotationUpstreamPolicy   = "konghq.com/upstream-policy"
	annotationServiceUpstream  = "ingress.kubernetes.io/service-upstream"
	annotationForceSSLRedirect = "ingress.kubernetes.io/force-ssl-redirect"

	// maxListItems bounds the work that one annotation can cause.
	maxListItems = 256

	digits        = "0123456789"
	letters       = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	alphanumerics = letters + digits
)

// A severity says what becomes of requests when an annotation is malformed.
type severity bool

const (
	// A harmless annotation only tunes, so requests are served with the default.
	harmless severity = false
	// A fatal one narrows or protects a route, so its requests get 500.
	fatal severity = true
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
		Methods:     parsed(a, "konghq.com/methods", fatal, listOf(parseMethod)),
		HostAliases: parsed(a, "konghq.com/host-aliases", fatal, listOf(parseHostPattern)),
		SNIs:        parsed(a, "konghq.com/snis", fatal, listOf(parseHost)),
		Headers:     a.headers(),

		StripPath:               parsed(a, "konghq.com/strip-path", harmless, parseBool),
		PreserveHost:            parsed(a, "konghq.com/preserve-host", harmless, parseBool),
		RequestBuffering:        parsed(a, "konghq.com/request-buffering", harmless, parseBool),
		ResponseBuffering:       parsed(a, "konghq.com/response-buffering", harmless, parseBool),
		HTTPSRedirectStatusCode: parsed(a, "konghq.com/https-redirect-status-code", harmless, parseRedirectCode),
		RegexPriority:           ptr.Deref(parsed(a, "konghq.com/regex-priority", harmless, between(math.MinInt32, math.MaxInt32)), 0),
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
		switch values, err := parseList(a.values[key], separator); {
		case name == "" || !madeOf(name, alphanumerics+"-_."):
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
	return Source{ObjectRef: refOf(kind, obj), Group: row.Group, Version: row.Versions[0], UID: obj.GetUID(), Tags: tagsOf(obj)}
}

func tagsOf(obj Object) []string {
	tags := splitList(obj.GetAnnotations()[annotationTags], ",")
	return tags[:min(len(tags), maxListItems)]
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

// A backendReader turns the annotations of a Service, and of any
// KongServiceFacade in front of it, into BackendOptions.
type backendReader struct {
	*view
	annotations
	service *corev1.Service
	facade  *kongServiceFacade
	options BackendOptions
	// uses are the plugins and policies that it came across.
	uses []ObjectRef
}

// readBackend reads a Service's annotations, under those of a facade unless that
// is nil. withOverride says whether konghq.com/override, which names a
// KongIngress, counts: it does for an Ingress, and not for a route of Gateway API.
func (v *view) readBackend(service *corev1.Service, facade *kongServiceFacade, withOverride bool) *backendReader {
	r := &backendReader{view: v, annotations: annotations{values: service.Annotations}, service: service, facade: facade}
	if facade != nil {
		r.values = map[string]string{}
		maps.Copy(r.values, service.Annotations)
		maps.Copy(r.values, facade.Annotations)
	}
	if len(r.values) == 0 {
		return r
	}
	a := &r.annotations
	r.options = BackendOptions{
		Protocol:       parsed(a, "konghq.com/protocol", fatal, parseProtocol),
		Path:           parsed(a, "konghq.com/path", fatal, parsePath),
		HostHeader:     parsed(a, "konghq.com/host-header", fatal, parseHostHeader),
		ConnectTimeout: parsed(a, "konghq.com/connect-timeout", harmless, parseMilliseconds),
		ReadTimeout:    parsed(a, "konghq.com/read-timeout", harmless, parseMilliseconds),
		WriteTimeout:   parsed(a, "konghq.com/write-timeout", harmless, parseMilliseconds),
		Retries:        parsed(a, "konghq.com/retries", harmless, between(0, math.MaxInt16)),
		TLS:            r.tls(),
	}
	r.readUpstream(withOverride)

	plugins := a.plugins(v, r.owner(annotationPlugins))
	r.options.Plugins, r.uses = plugins.found, append(r.uses, plugins.uses...)
	for _, err := range plugins.errs {
		r.reject(annotationPlugins, fatal, err)
	}
	return r
}

// owner returns the object that an annotation comes from: the facade if it has
// that key, or else the Service.
func (r *backendReader) owner(key string) Source {
	if r.facade != nil {
		if _, ok := r.facade.Annotations[key]; ok {
			return r.source(kindKongServiceFacade, r.facade)
		}
	}
	return r.source(kindService, r.service)
}

// faultsOf returns what is wrong with the annotations of the Service, or of the facade.
func (r *backendReader) faultsOf(kind string) (faults []string) {
	for _, err := range r.errs {
		if r.owner(err.key).Kind == kind {
			faults = append(faults, err.Error())
		}
	}
	return faults
}

func (r *backendReader) tls() *BackendTLS {
	a, namespace := &r.annotations, r.service.Namespace
	tls := BackendTLS{
		Verify:      parsed(a, "konghq.com/tls-verify", fatal, parseBool),
		VerifyDepth: parsed(a, "konghq.com/tls-verify-depth", fatal, between(0, 64)),
		ClientCertificate: parsed(a, "konghq.com/client-cert", fatal, func(name string) (*Certificate, error) {
			return r.certificate(ObjectRef{kindSecret, namespace, name})
		}),
	}
	trust := func(key, kind string) {
		names := parsed(a, key, fatal, parseNames)
		if len(names) > 0 && !ptr.Deref(tls.Verify, false) {
			a.reject(key, harmless, errors.New("it has no effect without konghq.com/tls-verify"))
			return
		}
		for _, name := range names {
			cas, _, err := r.authorities(ObjectRef{kind, namespace, name})
			if err != nil {
				a.reject(key, fatal, err)
			}
			tls.CACertificates = append(tls.CACertificates, cas...)
		}
	}
	trust("konghq.com/ca-certificates-secrets", kindSecret)
	trust("konghq.com/ca-certificates-configmaps", kindConfigMap)
	return unlessZero(tls)
}

func parsePath(text string) (string, error) {
	if !strings.HasPrefix(text, "/") {
		return "", malformed(text, "a path that starts with a slash")
	}
	return text, nil
}

func parseHostHeader(text string) (string, error) {
	parts, err := url.Parse("//" + text)
	if err == nil && !isIP(parts.Hostname()) {
		_, err = parseHost(parts.Hostname())
	}
	if err != nil || !madeOf(text, alphanumerics+"-_.:[]") {
		return "", malformed(text, "a host, with or without a port")
	}
	return text, nil
}

func parseMilliseconds(text string) (time.Duration, error) {
	n, err := between(1, math.MaxInt32-1)(text) // Kong's range.
	return time.Duration(ptr.Deref(n, 0)) * time.Millisecond, err
}

package konglet

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
)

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
	// harmless annotations only tune, so the default will do.
	harmless severity = false
	// fatal ones narrow or protect, so requests fail.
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
func (a *annotations) routeOptions(kind string, mayRewrite bool) *RouteOptions {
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
		RegexPriority:           valueOf(parsed(a, "konghq.com/regex-priority", harmless, between(math.MinInt32, math.MaxInt32))),
		PathHandling:            parsed(a, "konghq.com/path-handling", harmless, oneOf("v0", "v1")),
	}
	speaksHTTP := kind == kindIngress || kind == kindHTTPRoute || kind == kindGRPCRoute
	if speaksHTTP && valueOf(parsed(a, annotationForceSSLRedirect, fatal, parseBool)) {
		o.forceTLS()
	}
	switch text, ok := a.values[annotationRewrite]; {
	case !ok:
	case kind != kindIngress:
		a.reject(annotationRewrite, harmless, errors.New("it has effect only on an Ingress"))
	case !mayRewrite:
		a.reject(annotationRewrite, fatal, errors.New("it needs the feature gate RewriteURIs"))
	case strings.TrimSpace(text) == "":
		o.Rewrite = "/"
	default:
		o.Rewrite = parsed(a, annotationRewrite, fatal, parseRewrite)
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
	if o.Protocols = distinct(o.Protocols); o.HTTPSRedirectStatusCode == 0 {
		o.HTTPSRedirectStatusCode = 302
	}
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
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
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

func tagsOf(obj Object) []string {
	tags := splitList(obj.GetAnnotations()[annotationTags], ",")
	return tags[:min(len(tags), maxListItems)]
}

// distinct returns the first of each item, in order.
func distinct[T comparable](items []T) (firsts []T) {
	seen := map[T]bool{}
	for _, item := range items {
		if !seen[item] {
			seen[item], firsts = true, append(firsts, item)
		}
	}
	return firsts
}

func madeOf(text, alphabet string) bool { return strings.Trim(text, alphabet) == "" }

// listOf takes a list whole or not at all.
func listOf(parse func(string) (string, error)) func(string) ([]string, error) {
	return func(text string) (items []string, err error) {
		if items, err = parseNames(text); err != nil {
			return nil, err
		}
		for i, item := range items {
			if items[i], err = parse(item); err != nil {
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

func parseRewrite(text string) (string, error) {
	for i := 0; i < len(text); i++ {
		switch rest := text[i+1:]; {
		case text[i] == '\\' && strings.HasPrefix(rest, "$"):
			i++
		case text[i] == '\\', text[i] == '$' && !startsWithGroup(rest):
			return "", malformed(text, `a path in which $1 to $9 are captured groups and \$ is a dollar sign`)
		}
	}
	return text, nil
}

// startsWithGroup is false of 10 and above, which would otherwise pass for group
// 1 and a digit.
func startsWithGroup(text string) bool {
	return len(text)-len(strings.TrimLeft(text, digits)) == 1
}

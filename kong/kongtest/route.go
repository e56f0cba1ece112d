package kongtest

import (
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
)

var protocolPattern = regexp.MustCompile(`^(https?|grpcs?|tcp|udp|tls|tls_passthrough)$`)

func texts(list any) (all []string) {
	for _, item := range items(list) {
		all = append(all, text(item))
	}
	return all
}

func protocolsOf(route Entity) []string {
	if protocols := texts(route["protocols"]); protocols != nil {
		return protocols
	}
	return []string{"http", "https"}
}

func isStream(route Entity) bool {
	return slices.Contains([]string{"tcp", "tls", "udp", "tls_passthrough"}, protocolsOf(route)[0])
}

func hasAny(route Entity, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return !isEmpty(route[name]) })
}

func (v validator) checkRoute(route, faults Entity) {
	checkStrings(route, faults, "paths", checkPath)
	checkStrings(route, faults, "hosts", checkRouteHost)
	if v.Flavor == "traditional" {
		checkStrings(route, faults, "snis", checkSNI)
	} else {
		checkStrings(route, faults, "snis", checkWildcardSNI)
	}
	headers, _ := route["headers"].(Entity)
	for name := range headers {
		if strings.EqualFold(name, "host") {
			faults["headers"] = "cannot contain 'host' header, which must be specified in the 'hosts' attribute"
		} else if !headerPattern.MatchString(name) {
			faults["headers"] = "bad header name '" + name + "', allowed characters are A-Z, a-z, 0-9, '_', and '-'"
		}
	}
	if v.Flavor != "expressions" && route["expression"] != nil {
		faults["expression"] = "unknown field"
	} else if v.Flavor == "expressions" && !v.since("3.7") && route["expression"] == nil {
		faults["expression"] = required
	}
	missing := v.checkProtocols(route, faults)
	if fault := v.checkMatchers(route, faults); fault != "" {
		refuse(faults, "Router Expression failed validation: "+fault)
	}
	refuse(faults, missing)
}

// checkProtocols blames the fields that a route's protocols rule out, and returns
// a message if it has none of those that they call for.
func (v validator) checkProtocols(route, faults Entity) (missing string) {
	protocols := protocolsOf(route)
	plain := strings.TrimSuffix(protocols[0], "s")
	family, when := "'"+plain+"' or '"+plain+"s'", "'"+plain+"'"
	var forbidden, needed []string
	switch {
	case isStream(route):
		family, when = "'tcp', 'tls', 'tls_passthrough' or 'udp'", "'tcp', 'tls' or 'udp'"
		forbidden, needed = []string{"methods", "hosts", "paths", "headers"}, []string{"sources", "destinations", "snis"}
	case plain == "grpc":
		forbidden, needed = []string{"methods"}, []string{"hosts", "headers", "paths"}
		if route["strip_path"] == true {
			forbidden = append(forbidden, "strip_path")
		}
	default:
		needed = []string{"methods", "hosts", "headers", "paths"}
	}
	if !isStream(route) && slices.Contains(protocols, plain+"s") {
		needed, when = append(needed, "snis"), "'"+plain+"s'"
	}
	passthrough := protocols[0] == "tls_passthrough"
	if passthrough {
		needed = []string{"snis"}
	}
	if v.Flavor == "expressions" {
		needed = append(needed, "expression")
	} else if !isStream(route) {
		forbidden = append(forbidden, "sources", "destinations")
	}

	for _, name := range forbidden {
		if route[name] != nil {
			faults[name] = "cannot set '" + name + "' when 'protocols' is " + family
		}
	}
	switch {
	case hasAny(route, needed...):
		return ""
	case passthrough:
		return "must set snis when 'protocols' is 'tls_passthrough'"
	}
	return "must set one of " + quoted(needed) + " when 'protocols' is " + when
}

// checkMatchers judges a route as the two newer routers do, once the fields that
// they read are sound.
func (v validator) checkMatchers(route, faults Entity) string {
	matchers := []string{"methods", "hosts", "paths", "headers", "snis", "sources", "destinations"}
	const anyMatcher = "'methods', 'hosts', 'paths', 'headers', 'snis', 'sources' or 'destinations'"
	nonzero := func(name string) bool { return route[name] != nil && route[name] != 0.0 }
	expression := text(route["expression"])
	switch {
	case v.Flavor == "traditional", anyAt(faults, append(matchers, "id", "protocols", "expression", "regex_priority", "priority")...):
		return ""
	case expression != "" && hasAny(route, matchers...):
		return "cannot set 'expression' with " + anyMatcher + " simultaneously"
	case expression != "" && nonzero("regex_priority"):
		return "cannot set 'regex_priority' with 'expression' simultaneously"
	case hasAny(route, matchers...) && nonzero("priority"):
		return "cannot set 'priority' with " + anyMatcher + " simultaneously"
	case expression == "":
		if expression = expressionFor(route); expression == "" {
			return ""
		}
	}
	return v.checkExpression(expression, isStream(route))
}

func checkRouteHost(host string) string {
	switch stars := strings.Count(host, "*"); {
	case stars > 1:
		return "invalid wildcard: must have at most one wildcard"
	case stars == 1 && !strings.HasPrefix(host, "*.") && !strings.HasSuffix(host, ".*"):
		return "invalid wildcard: must be placed at leftmost or rightmost label"
	}
	return parseHost(strings.Replace(host, "*", "abc", 1)).fault
}

var (
	escapePattern = regexp.MustCompile(`%[[:xdigit:]]{2}`)
	strayPercent  = regexp.MustCompile(`%.?.?`)
)

func checkPercent(s string) string {
	if stray := strayPercent.FindString(escapePattern.ReplaceAllString(s, "___")); stray != "" && pathPattern.MatchString(s) {
		return "invalid url-encoded value: '" + stray + "'"
	}
	return ""
}

func checkPath(s string) string {
	switch {
	case strings.Contains(s, "//"):
		return "must not have empty segments"
	case strings.HasPrefix(s, "~/"):
		return checkPCRE(s[1:])
	case !strings.HasPrefix(s, "/"):
		return "should start with: / (fixed path) or ~/ (regex path)"
	case checkPercent(s) != "":
		return checkPercent(s)
	}
	decoded := escapePattern.ReplaceAllStringFunc(s, func(escape string) string {
		if c, _ := url.PathUnescape(escape); !strings.Contains("!*'();:@&=+$,/?%#[]", c) {
			return c
		}
		return strings.ToUpper(escape)
	})
	normal := path.Clean(decoded)
	if _, last := path.Split(decoded); normal != "/" && slices.Contains([]string{"", ".", ".."}, last) {
		normal += "/"
	}
	if normal != s {
		return "non-normalized path, consider use '" + normal + "' instead"
	}
	return ""
}

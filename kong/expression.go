package kong

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/konglet/konglet"
)

// allOf and anyOf bracket what they join: in Kong's language || binds tighter
// than &&, and Kong appends a test of its own. An empty term is always true.
func allOf(terms ...string) string {
	return joinTerms(slices.DeleteFunc(terms, func(t string) bool { return t == "" }), " && ")
}

func anyOf(terms ...string) string {
	if slices.Contains(terms, "") {
		return ""
	}
	return joinTerms(terms, " || ")
}

func joinTerms(terms []string, operator string) string {
	if len(terms) > 1 {
		return "(" + strings.Join(terms, operator) + ")"
	}
	return strings.Join(terms, "")
}

// anyValue joins one term for each value.
func anyValue[T any](values []T, term func(T) string) string {
	terms := make([]string, len(values))
	for i, v := range values {
		terms[i] = term(v)
	}
	return anyOf(terms...)
}

// predicate compares a field with text, and keeps the text from being read as
// anything else.
func predicate(field, operator, text string) string {
	// Kong renames this old field wherever an expression has it, even inside a
	// string. Only a regex has another way to spell it.
	if strings.Contains(text, "net.port") {
		switch quoted := regexp.QuoteMeta(text); operator {
		case "==":
			operator, text = "~", "^"+quoted+"$"
		case "^=":
			operator, text = "~", "^"+quoted
		case "~":
			text = strings.ReplaceAll(text, "net.port", `net.\x70ort`)
		}
	}
	text = strings.ReplaceAll(strings.ReplaceAll(text, `\`, `\\`), `"`, `\"`)
	return field + " " + operator + ` "` + text + `"`
}

const (
	hostField = "lower(http.host)"
	sniField  = "lower(tls.sni)"
)

func hostTerm(field, host string) string {
	switch {
	case host == "":
		return ""
	case strings.HasPrefix(host, "*"):
		return predicate(field, "=^", host[1:])
	case strings.HasSuffix(host, "*"):
		return predicate(field, "^=", host[:len(host)-1])
	}
	return predicate(field, "==", host)
}

// exceptTerm holds for the hosts that are none of these.
func (p profile) exceptTerm(field string, hosts []string) string {
	if len(hosts) == 0 {
		return ""
	}
	terms := make([]string, len(hosts))
	if p.since(6) {
		for i, host := range hosts {
			terms[i] = hostTerm(field, host)
		}
		return "!(" + strings.Join(terms, " || ") + ")"
	}
	// There is no negation yet, so spell out where a host can leave the suffix.
	for i, host := range hosts {
		suffix, wild := strings.CutPrefix(host, "*")
		if !wild {
			terms[i] = predicate(field, "!=", host)
			continue
		}
		var ways []string
		for j := range len(suffix) {
			ways = append(ways, "(?:^|[^"+suffix[j:j+1]+"])"+regexp.QuoteMeta(suffix[j+1:]))
		}
		terms[i] = predicate(field, "~", "(?:"+strings.Join(ways, "|")+")$")
	}
	return allOf(terms...)
}

func portTerm(ports []int32) string {
	return anyValue(ports, func(port int32) string { return "net.dst.port == " + strconv.Itoa(int(port)) })
}

func (p profile) siteTerm(s site) string {
	doors := s.doors
	if len(doors) == 2 && doors[0].protocol != doors[1].protocol &&
		len(doors[0].ports)+len(doors[1].ports) == 0 && slices.Equal(doors[0].except, doors[1].except) {
		doors = []door{{except: doors[0].except}}
	}
	return allOf(hostTerm(hostField, s.host), anyValue(doors, p.doorTerm))
}

func (p profile) doorTerm(d door) string {
	var scheme, port string
	if d.protocol != "" {
		scheme, port = predicate("net.protocol", "==", schemeOf(d.protocol)), portTerm(d.ports)
		if port == "" && p.matchesHTTPPorts() {
			// Kong caches a match under the fields that routes mention, except for
			// the scheme. Mentioning the port keeps HTTP and HTTPS apart there.
			port = "net.dst.port > 0"
		}
	}
	return allOf(scheme, port, p.exceptTerm(hostField, d.except))
}

func schemeOf(protocol gatewayv1.ProtocolType) string { return strings.ToLower(string(protocol)) }

func pathTerm(path pathTest) string {
	switch path.kind {
	case konglet.PathExact:
		return predicate("http.path", "==", path.text)
	case konglet.PathPrefix:
		return anyOf(predicate("http.path", "==", path.text), predicate("http.path", "^=", path.text+"/"))
	case konglet.PathRegex:
		return predicate("http.path", "~", "^(?:"+path.text+")")
	}
	return predicate("http.path", "^=", path.text)
}

// valueTerm tests a header or a query parameter, which a request may repeat.
func valueTerm(field string, v konglet.ValueMatch, ignoreCase bool) string {
	if ignoreCase {
		field, v.Value = "lower("+field+")", strings.ToLower(v.Value)
	}
	if v.Regex {
		return predicate("any("+field+")", "~", v.Value)
	}
	return predicate("any("+field+")", "==", v.Value)
}

// expression returns the condition of an HTTP or gRPC route.
func (p profile) expression(d *draft) string {
	m := d.matcher
	terms := []string{
		anyValue(d.sites, p.siteTerm),
		anyValue(m.methods, func(method string) string { return predicate("http.method", "==", method) }),
	}
	if len(m.snis) > 0 {
		snis := anyValue(m.snis, func(sni string) string { return hostTerm(sniField, strings.ToLower(sni)) })
		terms = append(terms, anyOf(`net.protocol != "https"`, snis))
	}
	for _, h := range m.headers {
		field := "http.headers." + strings.ReplaceAll(h.name, "-", "_")
		terms = append(terms, anyValue(h.values, func(v konglet.ValueMatch) string { return valueTerm(field, v, h.ignoreCase) }))
	}
	for _, q := range m.query {
		terms = append(terms, valueTerm("http.queries."+q.Name, q, false))
	}
	// The path comes last so that its captures are the ones that Kong keeps.
	return allOf(append(terms, anyValue(d.paths, pathTerm))...)
}

package kong

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/konglet/konglet"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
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

// joinTerms keeps a long list shallow, since Kong's parser recurses once for each term.
func joinTerms(terms []string, operator string) string {
	const longest = 64
	if len(terms) > longest {
		half := len(terms) / 2
		terms = []string{joinTerms(terms[:half], operator), joinTerms(terms[half:], operator)}
	}
	if len(terms) > 1 {
		return "(" + strings.Join(terms, operator) + ")"
	}
	return strings.Join(terms, "")
}

// not is for a predicate, or for what allOf or anyOf has bracketed.
func not(term string) string {
	if strings.HasPrefix(term, "(") {
		return "!" + term
	}
	return "!(" + term + ")"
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
		return not(anyOf(terms...))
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
		field = "lower(" + field + ")"
	}
	if v.Regex {
		return predicate("any("+field+")", "~", v.Value)
	}
	if ignoreCase {
		v.Value = strings.ToLower(v.Value)
	}
	return predicate("any("+field+")", "==", v.Value)
}

// itemTerm holds if a list with commas has an item. A regex would cost Kong far more to compile.
func itemTerm(field, item string) string {
	terms := []string{predicate(field, "==", item), predicate(field, "^=", item+",")}
	for _, before := range []string{",", " "} {
		terms = append(terms, predicate(field, "=^", before+item), predicate(field, "contains", before+item+","))
	}
	return anyOf(terms...)
}

// expression returns the condition of an HTTP or gRPC route.
//
// For a request that is not in its cache, Kong tries every route in turn, and spends the
// time on fetching their terms from memory. So an expression is short, and starts with the
// term that is most likely to fail, outside the brackets that hold the rest.
func (e *encoder) expression(d *draft, protocols []string) string {
	hosts, ways := e.hostsTerms(d.hosts, protocols)
	paths := d.paths()
	path, others := anyValue(paths, pathTerm), append(e.profile.matcherTerms(d.matcher), ways)
	// Kong keeps the captures of the last regex that it tried, and those must be the path's.
	pathIsLast := hasRegex(path) && (hasRegex(hosts) || slices.ContainsFunc(others, hasRegex))

	var terms []string
	switch {
	case pathIsLast, slices.Contains(paths, pathTest{konglet.PathStringPrefix, "/"}):
		terms = slices.Concat([]string{hosts}, others, []string{path})
	case hasOnlyExactHosts(d):
		// Many routes share a wildcard, and fewer an exact host. See also [partBuilder.hinted].
		terms = append([]string{hosts, path}, others...)
	case len(paths) == 1 && paths[0].kind == konglet.PathPrefix:
		// One test rules out most of what the prefix's two would.
		terms = append([]string{predicate("http.path", "^=", paths[0].text), path, hosts}, others...)
	default:
		terms = append([]string{path, hosts}, others...)
	}
	terms = slices.DeleteFunc(terms, func(t string) bool { return t == "" })
	if e.profile.leavesSchemeToKong(protocols) {
		terms = e.profile.mentioningPort(terms)
	}
	return allOf(terms[0], allOf(terms[1:]...))
}

// hasRegex may also be true of a term that only has such text in a string.
func hasRegex(term string) bool { return strings.Contains(term, " ~ ") }

// matcherTerms returns those for all that a match tests besides its path.
func (p profile) matcherTerms(m *matcher) (terms []string) {
	for _, h := range m.headers {
		field := "http.headers." + strings.ReplaceAll(h.name, "-", "_")
		terms = append(terms, anyValue(h.values, func(v konglet.ValueMatch) string {
			if h.listed {
				return itemTerm("any(lower("+field+"))", v.Value)
			}
			return valueTerm(field, v, h.ignoreCase)
		}))
	}
	for _, q := range m.query {
		terms = append(terms, valueTerm("http.queries."+q.Name, q, false))
	}
	terms = append(terms, anyValue(m.methods, func(method string) string { return predicate("http.method", "==", method) }))
	if len(m.snis) > 0 {
		snis := anyValue(m.snis, func(sni string) string { return hostTerm(sniField, strings.ToLower(sni)) })
		if !m.tlsOnly {
			snis = anyOf(p.schemeTerm("http"), snis)
		}
		terms = append(terms, snis)
	}
	return terms
}

// An expression route's priority has 46 bits. From the top:
//
//	 1  zero, but for an Ingress, which has its own use for the next two: see ingressRanks
//	 8  the host
//	24  the match: see matchRank and grpcRank
//	13  the age, among matches that tie on the rest and can meet one request
//
// Only that last field depends on other routes, and only on true rivals, so a
// change leaves unrelated routes as they were.
const (
	matchBits = 24
	ageBits   = 13

	exactHostRank = 255
	maxPathLength = 4000
)

// hostRank orders the hosts that can match one request: an exact one, a leading
// wildcard, a trailing one, and any host. Longer wildcards come first.
func hostRank(host string) int64 {
	labels := int64(min(strings.Count(host, "."), 127))
	switch {
	case host == "":
		return 0
	case strings.HasPrefix(host, "*"):
		return 127 + labels
	case strings.HasSuffix(host, "*"):
		return labels
	}
	return exactHostRank
}

// matchRank orders by path (13 bits), method (1), headers (5) and query (5).
// Gateway API leaves regexes open: they come between exact paths and prefixes.
func matchRank(m *matcher) int64 {
	path := 1 + len(m.path.text)
	switch m.path.kind {
	case konglet.PathExact:
		path = 1<<13 - 1
	case konglet.PathRegex:
		path += 1 << 12
	}
	return int64(path<<11 | min(len(m.methods), 1)<<10 | m.headerCount()<<5 | min(len(m.query), 31))
}

// grpcRank orders by service (9 bits), method (9) and headers (5), all above
// the prefixes of HTTP routes.
func grpcRank(service, method string, m *matcher) int64 {
	return int64(1<<23 | min(len(service), 511)<<14 | min(len(method), 511)<<5 | m.headerCount())
}

// headerCount takes a test of the server name for one more header.
func (m *matcher) headerCount() int {
	return min(len(m.headers)+min(len(m.snis), 1), 31)
}

// priority ranks a match on a host below all that asked before with the same rank.
func (b partBuilder) priority(host string, match draftMatch) int64 {
	m := match.matcher
	rank := cmp.Or(match.ingressRank, hostRank(host)<<matchBits|m.rank)
	lowest := rank << ageBits
	if m.ties == winsTies {
		return min(lowest+1<<ageBits, 1<<46-1)
	}
	if m.ties == losesTies {
		return lowest
	}
	rivals := m.path.text
	if m.path.kind == konglet.PathRegex {
		rivals = "" // any two regexes may overlap
	}
	older := b.count("rank", host, strconv.FormatInt(rank, 10), rivals)
	return lowest | int64(max(1<<ageBits-1-older, 0))
}

package model

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// The fields of Kong's expressions. The last two come before a name.
const (
	fieldProtocol = "net.protocol"
	fieldPort     = "net.dst.port"
	fieldSNI      = "tls.sni"
	fieldHost     = "http.host"
	fieldPath     = "http.path"
	fieldMethod   = "http.method"
	fieldHeader   = "http.headers."
	fieldQuery    = "http.queries."

	// fieldMarks is where Konglet's snippet tells the router of the port and the listener.
	fieldMarks = fieldHeader + "keep_alive"
)

// An Aspect is one of the things about a request that a route can test.
type Aspect string

// The aspects, in the order in which a near miss is likely to be the one that was meant.
const (
	ByMethod   Aspect = "method"
	ByHeader   Aspect = "headers"
	ByQuery    Aspect = "query"
	ByListener Aspect = "scheme or port"
	ByPath     Aspect = "path"
	ByHost     Aspect = "host"
)

func aspects() []Aspect { return []Aspect{ByMethod, ByHeader, ByQuery, ByListener, ByPath, ByHost} }

func aspectOf(field string) Aspect {
	switch {
	case field == fieldHost, field == fieldSNI:
		return ByHost
	case strings.HasPrefix(field, fieldPath):
		return ByPath
	case field == fieldMethod:
		return ByMethod
	case strings.HasPrefix(field, fieldQuery):
		return ByQuery
	case strings.HasPrefix(field, fieldHeader) && field != fieldMarks:
		return ByHeader
	}
	return ByListener
}

// A term is a route's condition or a part of one. The traditional routers' are put in this form too.
type term struct {
	// operator is "&&", "||" or "!" for one that has parts, and otherwise compares the field with the text.
	operator string
	parts    []*term

	field, text string
	// lower has the field's values put in lower case, and any has one of them suffice.
	lower, any bool
	// regex is nil for one that Go cannot compile, which then never holds.
	regex *regexp.Regexp
}

func compare(field, operator, text string) *term {
	t := &term{field: field, operator: operator, text: text}
	if operator == "~" {
		t.regex, _ = regexp.Compile(text)
	}
	return t
}

// anyOf is true if there are no values, as a route's empty list is.
func anyOf[T any](values []T, termFor func(T) *term) *term {
	if len(values) == 0 {
		return allOf()
	}
	t := &term{operator: "||"}
	for _, value := range values {
		t.parts = append(t.parts, termFor(value))
	}
	return t
}

func allOf(parts ...*term) *term { return &term{operator: "&&", parts: parts} }

func (t *term) holds(v view) bool { return t.could(true, v, "") }

// could reports whether the term would have a value if one aspect of the request were whatever suits it.
func (t *term) could(want bool, v view, forgiven Aspect) bool {
	switch t.operator {
	case "!":
		return t.parts[0].could(!want, v, forgiven)
	case "&&", "||":
		needsAll := want == (t.operator == "&&")
		for _, part := range t.parts {
			if part.could(want, v, forgiven) != needsAll {
				return !needsAll
			}
		}
		return needsAll
	}
	return (forgiven != "" && aspectOf(t.field) == forgiven) || t.test(v[t.field]) == want
}

// test is false for a field that the request lacks, whatever the operator.
func (t *term) test(values []string) bool {
	if t.any {
		return slices.ContainsFunc(values, t.testOne)
	}
	return len(values) > 0 && !slices.ContainsFunc(values, func(value string) bool { return !t.testOne(value) })
}

func (t *term) testOne(value string) bool {
	if t.lower {
		value = strings.ToLower(value)
	}
	switch t.operator {
	case "==":
		return value == t.text
	case "!=":
		return value != t.text
	case "^=":
		return strings.HasPrefix(value, t.text)
	case "=^":
		return strings.HasSuffix(value, t.text)
	case "contains":
		return strings.Contains(value, t.text)
	case "~":
		return t.regex != nil && t.regex.MatchString(value)
	}
	a, _ := strconv.ParseInt(value, 10, 64)
	b, _ := strconv.ParseInt(t.text, 10, 64)
	return (a > b && t.operator[0] == '>') || (a < b && t.operator[0] == '<') || (a == b && strings.HasSuffix(t.operator, "="))
}

// comparisons returns all those in the term, in order.
func (t *term) comparisons() (all []*term) {
	if t.field != "" {
		return []*term{t}
	}
	for _, part := range t.parts {
		all = append(all, part.comparisons()...)
	}
	return all
}

// exactHosts returns the hosts, in lower case, of which a request must have one. It returns nil if others may do.
func (t *term) exactHosts() (hosts []string) {
	switch {
	case t.field == fieldHost && t.operator == "==":
		return []string{strings.ToLower(t.text)}
	case t.operator == "&&":
		for _, part := range t.parts {
			if hosts := part.exactHosts(); hosts != nil {
				return hosts
			}
		}
	case t.operator == "||":
		for _, part := range t.parts {
			own := part.exactHosts()
			if own == nil {
				return nil
			}
			hosts = append(hosts, own...)
		}
	}
	return hosts
}

package kong

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/konglet/konglet"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// A matcher is a Match together with its route's annotations, checked against
// what the router can do.
type matcher struct {
	path          pathTest
	methods, snis []string
	headers       []headerTest // sorted by name
	query         []konglet.ValueMatch
	// tlsOnly keeps plain requests, which have no server name, from passing the test of snis.
	tlsOnly bool

	rank          int64 // for expressions
	regexPriority int32 // for the traditional routers
	width         width
	// ties, unless zero, is winsTies or losesTies. Such a matcher takes no part in contests.
	ties uint64
}

// A pathTest has its text in the form that Kong gives to a request's path.
type pathTest struct {
	kind konglet.PathType
	text string
}

// A headerTest holds if the header has any of the values.
type headerTest struct {
	name       string
	values     []konglet.ValueMatch
	ignoreCase bool
	// listed takes the header for a list with commas, of which one of the values must be an item.
	listed bool
}

const useExpressions = "set router_flavor to expressions"

// matcherFor translates a Match, or says why this Kong cannot test it.
func (p profile) matcherFor(r *konglet.Route, match *konglet.Match) (*matcher, error) {
	o := optionsOf(r)
	m := &matcher{methods: o.Methods, snis: o.SNIs, query: match.Query, tlsOnly: len(o.SNIs) > 0 && ranksAsIngress(r)}
	if match.Method != "" {
		if len(o.Methods) > 0 && !slices.Contains(o.Methods, match.Method) {
			return nil, fmt.Errorf("method %s is not in the konghq.com/methods annotation; add it there", match.Method)
		}
		m.methods = []string{match.Method}
	}
	if protocols, _ := p.httpProtocols(r); len(m.methods) > 0 && isGRPC(protocols) && p.flavor != Expressions {
		return nil, errors.New("a gRPC route cannot match on the HTTP method; remove the method")
	}
	var err error
	m.headers, err = p.headerTests(match.Headers, o.Headers)
	if err != nil {
		return nil, err
	}
	if err := p.checkQuery(match.Query); err != nil {
		return nil, err
	}

	if g := match.GRPCMethod; g != nil && ptr.Deref(g.Service, "")+ptr.Deref(g.Method, "") != "" {
		err = p.matchGRPCMethod(m, g)
	} else {
		err = p.matchPath(m, r, match)
	}
	if r.Default {
		m.rank = 0
	}
	return m, err
}

func (p profile) matchPath(m *matcher, r *konglet.Route, match *konglet.Match) (err error) {
	m.path = pathTest{cmp.Or(match.PathType, konglet.PathPrefix), cmp.Or(match.Path, "/")}
	m.regexPriority = p.regexPriorityOf(r, m.path.kind)
	if len(m.path.text) > maxPathLength {
		return fmt.Errorf("the path has %d bytes; shorten it to %d", len(m.path.text), maxPathLength)
	}
	if m.path.kind == konglet.PathRegex {
		err = p.checkRegex(m.path.text, true)
	} else {
		m.path.text, err = normalPath(m.path.text)
	}
	if m.path == (pathTest{konglet.PathPrefix, "/"}) {
		m.path.kind = konglet.PathStringPrefix
	}
	m.rank = matchRank(m)
	return err
}

// regexPriorityOf returns the regex_priority of a route's paths of one kind.
func (p profile) regexPriorityOf(r *konglet.Route, kind konglet.PathType) int32 {
	switch annotated := optionsOf(r).RegexPriority; {
	case ranksAsIngress(r):
		return p.ingressRegexPriority(kind, annotated)
	case kind == konglet.PathRegex:
		return annotated
	case kind == konglet.PathExact:
		return exactRegexPriority
	}
	return 0
}

func (p profile) matchGRPCMethod(m *matcher, g *gatewayv1.GRPCMethodMatch) error {
	service, method := ptr.Deref(g.Service, ""), ptr.Deref(g.Method, "")
	m.rank = grpcRank(service, method, m)
	segment := regexp.QuoteMeta
	switch {
	case ptr.Deref(g.Type, "") == gatewayv1.GRPCMethodMatchRegularExpression:
		if err := cmp.Or(p.checkRegex(service, true), p.checkRegex(method, true)); err != nil {
			return err
		}
		segment = wholeSegment
	case service != "" && method != "":
		m.path, m.regexPriority = pathTest{konglet.PathExact, "/" + service + "/" + method}, exactRegexPriority
		return nil
	case service != "" && p.flavor == Expressions:
		m.path = pathTest{konglet.PathStringPrefix, "/" + service + "/"}
		return nil
	}
	if service != "" {
		m.regexPriority = grpcServiceRegexPriority
	}
	m.path = pathTest{konglet.PathRegex, "/" + cmp.Or(segment(service), "[^/]+") + "/" + cmp.Or(segment(method), "[^/]+") + "$"}
	return nil
}

// wholeSegment readies a regex to stand in the middle of another, where its own
// anchors could never match.
func wholeSegment(re string) string {
	re = strings.TrimPrefix(re, "^")
	if !strings.HasSuffix(re, `\$`) {
		re = strings.TrimSuffix(re, "$")
	}
	if re == "" {
		return ""
	}
	return "(?:" + re + ")"
}

// normalPath does to a path what Kong does to a request's before it matches:
// escapes of reserved characters are upper-cased, and the others decoded.
func normalPath(path string) (string, error) {
	const reserved = "!*'();:@&=+$,/?%#[]"
	pieces := strings.Split(path, "%")
	for i, piece := range pieces[1:] {
		c, err := url.PathUnescape("%" + piece[:min(len(piece), 2)])
		if err != nil {
			return "", fmt.Errorf("path %q has a stray %%; write it as %%25", path)
		}
		if strings.Contains(reserved, c) {
			c = "%" + strings.ToUpper(piece[:2])
		}
		pieces[i+1] = c + piece[2:]
	}
	normal := strings.Join(pieces, "")
	switch closed := normal + "/"; {
	case !strings.HasPrefix(normal, "/"):
		return "", fmt.Errorf("path %q must start with a slash", path)
	case strings.Contains(normal, "//"), strings.Contains(closed, "/./"), strings.Contains(closed, "/../"):
		return "", fmt.Errorf("path %q has an empty or dot segment, which Kong removes from requests; remove it", path)
	case !utf8.ValidString(normal), strings.ContainsFunc(normal, isControl):
		return "", fmt.Errorf("path %q must decode to printable UTF-8", path)
	}
	return normal, nil
}

func (p profile) headerTests(matches []konglet.ValueMatch, annotated map[string][]string) ([]headerTest, error) {
	tests := p.uncheckedHeaderTests(matches, annotated)
	for i, t := range tests {
		if i > 0 && t.name == tests[i-1].name {
			return nil, fmt.Errorf("header %q is matched twice; remove its konghq.com/headers annotation", t.name)
		}
		if err := p.prepareHeaderTest(t); err != nil {
			return nil, fmt.Errorf("header %q: %w", t.name, err)
		}
	}
	return tests, nil
}

func (p profile) uncheckedHeaderTests(matches []konglet.ValueMatch, annotated map[string][]string) (tests []headerTest) {
	for _, h := range matches {
		tests = append(tests, headerTest{name: strings.ToLower(h.Name), values: []konglet.ValueMatch{h}, ignoreCase: !p.matchesHeaderCase()})
	}
	for name, values := range annotated {
		t := headerTest{name: strings.ToLower(name), ignoreCase: true}
		for _, value := range values {
			// The annotation is Kong's own notation, in which ~* starts a regex.
			value, regex := strings.CutPrefix(value, "~*")
			t.values = append(t.values, konglet.ValueMatch{Value: value, Regex: regex})
		}
		tests = append(tests, t)
	}
	slices.SortStableFunc(tests, func(a, b headerTest) int { return cmp.Compare(a.name, b.name) })
	return tests
}

func (p profile) checkHeaderName(name string) error {
	switch {
	case !onlyWordChars(name, "-"):
		return errors.New("the router matches only names of letters, digits, - and _")
	case name == "host" && !p.matchesHostHeader():
		return errors.New("only the expressions router of Kong 3.6 or later can match it; use hostnames")
	}
	return nil
}

// prepareHeaderTest checks a test. If the router sees values in lower case, it
// rewrites the test's regexes to suit.
func (p profile) prepareHeaderTest(t headerTest) error {
	if err := p.checkHeaderName(t.name); err != nil {
		return err
	}
	if len(t.values) == 0 {
		return errors.New("there is no value to match")
	}
	for i, v := range t.values {
		if v.Regex && len(t.values) > 1 && p.flavor == Traditional {
			return errors.New("the traditional router takes a regular expression only as the sole value; join the values with |")
		}
		err := p.checkValue(v)
		if err == nil && v.Regex && t.ignoreCase {
			t.values[i].Value, err = p.lowerRegex(v.Value)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p profile) checkQuery(query []konglet.ValueMatch) error {
	if len(query) > 0 && !p.matchesQueries() {
		return errors.New("HTTPRouteQueryParamMatching needs Kong 3.4.1 or later with router_flavor set to expressions")
	}
	for _, q := range query {
		if !onlyWordChars(q.Name, "") {
			return fmt.Errorf("query parameter %q: Kong matches only names of letters, digits and _", q.Name)
		}
		if err := p.checkValue(q); err != nil {
			return fmt.Errorf("query parameter %q: %w", q.Name, err)
		}
	}
	return nil
}

func (p profile) checkValue(v konglet.ValueMatch) error {
	if v.Regex {
		return p.checkRegex(v.Value, false)
	}
	if strings.ContainsRune(v.Value, 0) {
		return errors.New("the value has a NUL character; remove it")
	}
	return nil
}

package kong

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/konglet/konglet"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// To leave a guarded match out would hand its requests to a broader route. So where
// Kong cannot be given one as written, this file closes the nearest wider match that it
// can be given: that has no service, answers 500, and ranks above its equals.

// mayTurnAway reports whether a rule could answer a request without its backend.
func mayTurnAway(rule *konglet.Rule) bool { return rule.Fault != "" || len(guardsOf(rule)) > 0 }

// isGuarded reports whether a rule may do more than pass requests on.
func isGuarded(r *konglet.Route, rule *konglet.Rule) bool {
	secured := slices.ContainsFunc(rule.Backends, func(b konglet.Backend) bool {
		o := ptr.Deref(b.Options, konglet.BackendOptions{})
		return !resolved(&b) || b.Filters != nil || o.TLS != nil || subset([]string{o.Protocol}, "https", "grpcs", "wss", "tls")
	})
	filtered := rule.RequestHeaders != nil || rule.ResponseHeaders != nil || rule.CORS != nil
	return mayTurnAway(rule) || secured || filtered || len(rule.Backends) == 0 || len(optionsOf(r).Protocols) > 0
}

// closed returns the drafts that fail a match on some hosts.
func (b partBuilder) closed(r *konglet.Route, hosts []virtualHost, m draftMatch, ties uint64) []*draft {
	if len(hosts) == 0 {
		return nil
	}
	m.matcher = new(*m.matcher)
	m.matcher.ties = ties
	m.ingressRank = closedIngressRank(r, m)
	return b.spread(r, hosts, m, b.failure(r, m.rule))
}

// loseMatch returns what takes the place of a match that cannot be served. Whoever gave
// a rule its Fault has told of that already.
func (b partBuilder) loseMatch(r *konglet.Route, m draftMatch, hosts []virtualHost, reason error) []*draft {
	if !isGuarded(r, m.rule) {
		b.refuse(r.Source.ObjectRef, fmt.Errorf("a match of rule %d is left out: %w", m.rule.Index, reason))
		return nil
	}
	if m.rule.Fault == "" {
		b.refuse(r.Source.ObjectRef, fmt.Errorf("a match of rule %d fails its requests, since the rule is guarded: %w", m.rule.Index, reason))
	}
	m.matcher = b.profile.widen(r, m.match, keepTestable)
	return b.closed(r, hosts, m, winsTies)
}

// afterRefusal returns the drafts to try in place of one that Kong has refused. Kong does
// not say which match is at fault, so each is first tried alone. A guarded one is then
// closed, wider at each refusal, until there is no more to give up.
func (b partBuilder) afterRefusal(r *konglet.Route, d *draft, reason error) (next []*draft) {
	if len(d.matches) > 1 && d.matcher.width < keepNothing {
		for _, m := range d.matches {
			next = append(next, &draft{key: d.key, matcher: m.matcher, hosts: d.hosts, matches: []draftMatch{m}})
		}
		return next
	}
	m := d.matches[0]
	if !isGuarded(r, m.rule) {
		return b.loseMatch(r, m, d.hosts, reason)
	}
	b.refuse(r.Source.ObjectRef, fmt.Errorf("a match of rule %d fails its requests, since the rule is guarded: %w", m.rule.Index, reason))
	if d.matcher.width == keepNothing {
		return nil
	}
	m.matcher = b.profile.widen(r, m.match, max(d.matcher.width+1, keepPlain))
	return b.closed(r, d.hosts, m, cmp.Or(d.matcher.ties, winsTies))
}

// A width says how much of a match is kept. Zero is all of it.
type width uint8

const (
	// keepTestable keeps all that this router is thought to take.
	keepTestable width = 1 + iota
	// keepPlain also gives up every regex, but for the text that a path starts with.
	keepPlain
	// keepNothing keeps only the hosts and that text.
	keepNothing
)

// widen returns a matcher that holds wherever a match does, with the match's own rank. The
// traditional routers rank by the kinds of test, so a header's value gives way to its presence.
func (p profile) widen(r *konglet.Route, match *konglet.Match, w width) *matcher {
	o := optionsOf(r)
	m := &matcher{width: w, methods: o.Methods, snis: o.SNIs, query: match.Query, headers: p.uncheckedHeaderTests(match.Headers, o.Headers)}
	if match.Method != "" {
		m.methods = []string{match.Method}
	}
	p.widenPath(m, r, match)
	if r.Default {
		m.rank = 0
	}
	if protocols, _ := p.httpProtocols(r); w == keepNothing || (isGRPC(protocols) && p.flavor != Expressions) {
		m.methods = nil
	}
	if w == keepNothing {
		m.snis, m.headers, m.query = nil, nil, nil
	}
	m.query = slices.DeleteFunc(slices.Clone(m.query), func(q konglet.ValueMatch) bool {
		return p.checkQuery([]konglet.ValueMatch{q}) != nil || (q.Regex && w > keepTestable)
	})
	m.headers = slices.CompactFunc(m.headers, func(a, b headerTest) bool { return a.name == b.name })
	m.headers = slices.DeleteFunc(m.headers, func(t headerTest) bool { return p.checkHeaderName(t.name) != nil })
	for i, t := range m.headers {
		isRegex := slices.ContainsFunc(t.values, func(v konglet.ValueMatch) bool { return v.Regex })
		if (isRegex && w > keepTestable) || p.prepareHeaderTest(t) != nil {
			m.headers[i].values = []konglet.ValueMatch{{Value: "^", Regex: true}}
		}
	}
	return m
}

// widenPath gives a matcher its path and its rank.
func (p profile) widenPath(m *matcher, r *konglet.Route, match *konglet.Match) {
	kind, text := cmp.Or(match.PathType, konglet.PathPrefix), cmp.Or(match.Path, "/")
	if g := match.GRPCMethod; g != nil && ptr.Deref(g.Service, "")+ptr.Deref(g.Method, "") != "" {
		isRegex := ptr.Deref(g.Type, "") == gatewayv1.GRPCMethodMatchRegularExpression
		if p.matchGRPCMethod(m, g) != nil || (isRegex && m.width > keepTestable) {
			m.path = pathTest{konglet.PathRegex, "/"}
			if service := wholeSegment(ptr.Deref(g.Service, "")); service != "" {
				m.path.text, m.regexPriority = regexStart("/"+service[len("(?:"):len(service)-1]), grpcServiceRegexPriority
			}
		}
		return
	}
	if p.matchPath(m, r, match) == nil && (kind != konglet.PathRegex || m.width == keepTestable) {
		return
	}
	m.path = pathTest{kind, text[:min(len(text), maxPathLength)]}
	m.rank = matchRank(m)
	if kind == konglet.PathRegex {
		m.path.text = regexStart(text)
		return
	}
	// Kong removes a request's empty and dot segments, so that is where those requests end up.
	clean := path.Clean("/" + strings.NewReplacer("%2e", ".", "%2E", ".").Replace(text))
	start := regexStart(regexp.QuoteMeta(clean))
	if normal, err := normalPath(clean); err == nil && len(normal) <= maxPathLength && kind == konglet.PathPrefix && normal != "/" {
		m.path.text = normal
		return
	}
	m.path = pathTest{konglet.PathRegex, start}
}

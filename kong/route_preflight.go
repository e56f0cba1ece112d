package kong

import (
	"net/http"
	"slices"

	"github.com/konglet/konglet"
)

// preflights returns the drafts that answer CORS preflights for a match that tests a method or a
// header. A preflight has neither, and only names them. The traditional routers would rank such
// a route above unrelated ones, so they get none.
func (b partBuilder) preflights(r *konglet.Route, m draftMatch, hosts []virtualHost) []*draft {
	own := m.matcher
	takesThem := len(own.headers) == 0 && (len(own.methods) == 0 || slices.Contains(own.methods, http.MethodOptions))
	if m.rule.CORS == nil || m.rule.Fault != "" || takesThem || b.profile.flavor != Expressions || len(hosts) == 0 {
		return nil
	}
	// It keeps the match's rank and loses ties, so that a rule for OPTIONS comes first.
	m.matcher = &matcher{path: own.path, query: own.query, snis: own.snis, rank: own.rank, methods: []string{http.MethodOptions}, ties: losesTies}
	for _, h := range own.headers {
		named := headerTest{name: "access-control-request-headers", values: []konglet.ValueMatch{{Value: h.name}}, ignoreCase: true, listed: true}
		m.matcher.headers = append(m.matcher.headers, named)
	}
	if len(own.methods) > 0 {
		named := headerTest{name: "access-control-request-method"}
		for _, method := range own.methods {
			named.values = append(named.values, konglet.ValueMatch{Value: method})
		}
		m.matcher.headers = append(m.matcher.headers, named)
	}
	// With no service, a request that only looks like a preflight reaches no backend.
	a := b.actionOf(r, &konglet.Rule{Index: m.rule.Index, CORS: m.rule.CORS, ResponseHeaders: m.rule.ResponseHeaders, Plugins: m.rule.Plugins})
	a.service = nil
	return b.spread(r, hosts, m, a)
}

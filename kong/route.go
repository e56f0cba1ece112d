package kong

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/konglet/konglet"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

type routeEntity struct {
	ID        string   `json:"id"`
	Name      string   `json:"name"`
	Service   string   `json:"service,omitempty"`
	Protocols []string `json:"protocols,omitempty"`

	Expression string `json:"expression,omitempty"`
	Priority   int64  `json:"priority,omitempty"`

	Hosts         []string            `json:"hosts,omitempty"`
	Paths         []string            `json:"paths,omitempty"`
	Methods       []string            `json:"methods,omitempty"`
	Headers       map[string][]string `json:"headers,omitempty"`
	SNIs          []string            `json:"snis,omitempty"`
	Destinations  []destination       `json:"destinations,omitempty"`
	RegexPriority int32               `json:"regex_priority,omitempty"`
	PathHandling  string              `json:"path_handling,omitempty"`
	CreatedAt     int64               `json:"created_at,omitempty"`

	StripPath               *bool    `json:"strip_path,omitempty"`
	PreserveHost            bool     `json:"preserve_host,omitempty"`
	RequestBuffering        *bool    `json:"request_buffering,omitempty"`
	ResponseBuffering       *bool    `json:"response_buffering,omitempty"`
	HTTPSRedirectStatusCode int32    `json:"https_redirect_status_code,omitempty"`
	Tags                    []string `json:"tags,omitempty"`
}

// A draft gathers the matches that become one HTTP or gRPC route in Kong.
type draft struct {
	// key is equal for the matches that may share the route.
	key draftKey
	// matcher is that of the first match, which also names the route.
	matcher *matcher
	hosts   []virtualHost
	matches []draftMatch
}

type draftMatch struct {
	rule    *konglet.Rule
	match   *konglet.Match
	matcher *matcher
	// ingressRank, unless zero, takes the place of the host's rank and the matcher's.
	ingressRank int64
}

func (d *draft) paths() []pathTest {
	paths := make([]pathTest, len(d.matches))
	for i, m := range d.matches {
		paths[i] = m.matcher.path
	}
	return paths
}

type draftKey struct {
	action        *action
	hosts, others string
	priority      int64
	// ties is as [profile.tieOrder] gives it.
	ties uint64
}

func optionsOf(r *konglet.Route) konglet.RouteOptions {
	return ptr.Deref(r.Options, konglet.RouteOptions{})
}

func isStream(r *konglet.Route) bool {
	switch r.Source.Kind {
	case "TCPRoute", "UDPRoute", "TLSRoute", "TCPIngress", "UDPIngress":
		return true
	}
	return false
}

func isIngress(r *konglet.Route) bool { return strings.HasSuffix(r.Source.Kind, "Ingress") }

func isGRPC(protocols []string) bool {
	return len(protocols) > 0 && strings.HasPrefix(protocols[0], "grpc")
}

func (b partBuilder) route(r *konglet.Route) {
	if isStream(r) {
		b.streamRoute(r)
		return
	}
	services := serviceNames{}
	for _, d := range b.drafts(r) {
		b.httpRoute(r, d, services)
	}
}

// drafts sorts a route's matches into as many Kong routes as KIC would, and
// into more where they differ in precedence.
func (b partBuilder) drafts(r *konglet.Route) []*draft {
	hosts, taken := b.servedHosts(r)
	var (
		actions = map[*konglet.Rule]*action{}
		alike   = ruleIndex{}
		merged  = map[draftKey]*draft{}
		ranks   = b.profile.ingressRanks(r)
		drafts  []*draft
	)
	for i := range r.Rules {
		rule := &r.Rules[i]
		first := alike.first(rule)
		if first == rule {
			actions[rule] = b.actionOf(r, rule)
		}
		for j := range rule.Matches {
			m := draftMatch{rule: rule, match: &rule.Matches[j], ingressRank: ranks[groupOf(rule)]}
			for _, fresh := range b.draftsOf(r, m, actions[first], hosts, taken) {
				if d := merged[fresh.key]; d != nil {
					d.matches = append(d.matches, fresh.matches...)
					continue
				}
				drafts = append(drafts, fresh)
				if b.merges(r) {
					merged[fresh.key] = fresh
				}
			}
		}
	}
	return drafts
}

// draftsOf returns those for one match. taken are the hosts that belong to other listeners.
func (b partBuilder) draftsOf(r *konglet.Route, m draftMatch, a *action, hosts, taken []virtualHost) []*draft {
	var err error
	m.matcher, err = b.profile.matcherFor(r, m.match)
	if err != nil {
		return b.loseMatch(r, m, hosts, err)
	}
	b.warnOfBareParameters(r, m)
	won, exposed := b.contest(r, m, hosts)
	drafts := append(b.spread(r, won, m, a), b.closed(r, exposed, m, winsTies)...)
	drafts = append(drafts, b.preflights(r, m, won)...)
	if b.profile.flavor != Expressions && mayTurnAway(m.rule) {
		// These routers cannot keep the listener's open routes from such a host.
		drafts = append(drafts, b.closed(r, taken, m, losesTies)...)
	}
	return drafts
}

// spread returns a draft for each group of hosts on which a match has the same precedence.
func (b partBuilder) spread(r *konglet.Route, hosts []virtualHost, m draftMatch, a *action) []*draft {
	if len(hosts) == 0 {
		return nil
	}
	var groups []*draft
	byKey, others := map[draftKey]*draft{}, b.profile.besidesPath(m.matcher)
	// On the traditional routers one wildcard drags down all the hosts of a route. KIC lets it.
	dragged := ranksAsIngress(r) && slices.ContainsFunc(hosts, func(s virtualHost) bool { return hostRank(s.host) != exactHostRank })
	for _, s := range hosts {
		key := draftKey{action: a, others: others}
		if b.profile.flavor == Expressions {
			key.priority = b.priority(s.host, m)
		} else if hostRank(s.host) == exactHostRank && !dragged {
			key.priority = 1
		} else {
			key.priority = b.profile.prefixPriority(s.host, m.matcher)
		}
		key.ties = b.profile.tieOrder(m.matcher, b.olderRivals(r, s.host, m.matcher))
		if key.ties == 0 && b.profile.flavor == Traditional && ranksAsIngress(r) && m.matcher.path.kind == konglet.PathExact {
			key.ties = exactTies
		}
		if b.profile.flavor == TraditionalCompatible && key.priority > 1 && m.matcher.path.kind == konglet.PathStringPrefix && m.matcher.ties == 0 {
			key.ties |= uint64(len(m.matcher.path.text)) << 16 // As regexes, /api and /api-admin have one priority.
		}
		if byKey[key] == nil || !b.merges(r) {
			byKey[key] = &draft{key: key, matcher: m.matcher, matches: []draftMatch{m}}
			groups = append(groups, byKey[key])
		}
		byKey[key].hosts = append(byKey[key].hosts, s)
	}
	for _, g := range groups {
		names := make([]string, len(g.hosts))
		for i, s := range g.hosts {
			names[i] = s.host
		}
		g.key.hosts = strings.Join(names, " ")
	}
	return groups
}

// merges reports whether a route's hosts and matches of equal precedence share a route in Kong.
func (b partBuilder) merges(r *konglet.Route) bool {
	return b.part.form.compact || b.profile.mergesMatches(r)
}

// mergesMatches is false where KIC has a route for each host and match.
func (p profile) mergesMatches(r *konglet.Route) bool {
	return isIngress(r) || (p.flavor != Expressions && r.Source.Kind != "GRPCRoute")
}

// A ruleIndex has one rule for each way of treating requests. It looks them up by their
// backends, which is what the many rules of an Ingress differ in.
type ruleIndex map[string][]*konglet.Rule

// first returns the first rule that treats its requests as this one does.
func (x ruleIndex) first(rule *konglet.Rule) *konglet.Rule {
	backend := firstBackend(rule)
	key := backend.Source.Name + " " + backend.Port + " " + rule.Fault
	i := slices.IndexFunc(x[key], func(other *konglet.Rule) bool { return sameAction(other, rule) })
	if i < 0 {
		x[key] = append(x[key], rule)
		return rule
	}
	return x[key][i]
}

// sameAction reports whether two rules treat their requests alike.
func sameAction(a, b *konglet.Rule) bool {
	x, y := *a, *b
	y.Index, y.Name = x.Index, x.Name
	if x.Redirect == nil || !replacesPrefix(x.Redirect.Path) {
		y.Matches = x.Matches
	}
	return reflect.DeepEqual(&x, &y)
}

// httpRoute adds the entities for a draft, or for what takes its place if Kong has refused it.
func (b partBuilder) httpRoute(r *konglet.Route, d *draft, services serviceNames) {
	if b.full() {
		return
	}
	route := b.unnamedRoute(r, d)
	piece := b.routePiece(route)
	if err := b.refusedPiece(piece); err != nil {
		for _, next := range b.afterRefusal(r, d, err) {
			b.httpRoute(r, next, services)
		}
		return
	}
	if b.profile.flavor == Expressions {
		route.Expression = b.hinted(route.Expression, d)
	}
	routeName, serviceName := b.profile.httpNames(r, d)
	meaning := d.meaning(r)
	route.Service = b.service(r, d.key.action, serviceName, meaning, services)
	for _, route := range b.profile.splitForTies(route, d.key.ties) {
		if b.full() {
			return
		}
		route.Name, route.ID = b.uniqueName(routeList, routeName), b.uniqueID(routeList, meaning)
		b.profile.setTieOrder(&route, d.key.ties)
		b.addRoute(r, route, piece, d.hosts)
		b.attach(d.key.action.plugins, scope{route: route.handle()})
	}
}

// routePiece is for a route that has no ID, name or service yet. Its priority depends on other routes.
func (b partBuilder) routePiece(route routeEntity) uint64 {
	route.Priority = 0
	return digest("route", string(b.marshal(route)))
}

func (b partBuilder) unnamedRoute(r *konglet.Route, d *draft) routeEntity {
	a, o := d.key.action, optionsOf(r)
	if d.matcher.ties != 0 {
		o = konglet.RouteOptions{} // They would change nothing, and may be what Kong refused.
	}
	var ruleNames []string
	for _, m := range d.matches {
		ruleNames = append(ruleNames, m.rule.Name)
	}
	protocols, _ := b.profile.httpProtocols(r)
	route := routeEntity{Protocols: protocols, PreserveHost: o.PreserveHost == nil || *o.PreserveHost, Tags: b.tags(&r.Source, ruleNames...)}
	// Kong's defaults are left out.
	if strip := a.stripsPrefix || ptr.Deref(o.StripPath, false); !strip || isGRPC(protocols) {
		route.StripPath = new(false)
	}
	if !ptr.Deref(o.RequestBuffering, false) {
		route.RequestBuffering = o.RequestBuffering
	}
	if !ptr.Deref(o.ResponseBuffering, false) {
		route.ResponseBuffering = o.ResponseBuffering
	}
	if o.HTTPSRedirectStatusCode != 426 {
		route.HTTPSRedirectStatusCode = o.HTTPSRedirectStatusCode
	}
	if o.PathHandling == "v1" && b.profile.flavor == Traditional && !a.stripsPrefix {
		route.PathHandling = o.PathHandling
	}
	if b.profile.flavor == Expressions {
		route.Expression, route.Priority = b.expression(d, protocols), d.key.priority
	} else {
		b.profile.setTraditional(&route, d)
	}
	if b.profile.overflows(&route) && mayTurnAway(a.rule) {
		b.warn(r.Source.ObjectRef, "A guarded match tests four of host, path, method, headers and server name. "+
			"On this router, any other such match can outrank it by chance; "+useExpressions)
	}
	return route
}

func (r routeEntity) handle() handle { return handle{r.ID, r.Name} }

// addRoute adds a route that is served on some hosts, or on any if there are none.
func (b partBuilder) addRoute(r *konglet.Route, route routeEntity, piece uint64, hosts []virtualHost) {
	b.addPiece(routeList, &r.Source, piece, route)
	if len(hosts) == 1 && hostRank(hosts[0].host) == exactHostRank {
		b.part.entities[len(b.part.entities)-1].host = uint32(digest(hosts[0].host))
	}
}

// meaning is what a route's ID is made from: its object, and the requests that it
// asks for. Its listeners, rank, backends and plugins can all change under one ID.
func (d *draft) meaning(r *konglet.Route) string {
	var tests []string
	test := func(what, name string, values ...string) {
		for _, value := range values {
			tests = append(tests, what+" "+name+" "+strconv.Quote(value))
		}
	}
	for _, h := range d.hosts {
		test("host", "", h.host)
	}
	for _, p := range d.paths() {
		test("path", string(p.kind), p.text)
	}
	test("method", "", d.matcher.methods...)
	test("server name", "", d.matcher.snis...)
	for _, h := range d.matcher.headers {
		for _, v := range h.values {
			test("header "+strconv.FormatBool(v.Regex), h.name, v.Value)
		}
	}
	for _, q := range d.matcher.query {
		test("query "+strconv.FormatBool(q.Regex), q.Name, q.Value)
	}
	if d.matcher.ties != 0 {
		test("closed", "", "") // It must not take the ID of the match that it stands above.
	}
	slices.Sort(tests)
	return r.Source.String() + " " + strconv.FormatBool(r.Default) + strings.Join(tests, "")
}

// httpNames returns KIC's names for a route and for its service.
func (p profile) httpNames(r *konglet.Route, d *draft) (route, service string) {
	namespace, name, host := r.Source.Namespace, r.Source.Name, d.hosts[0].host
	if isIngress(r) {
		if hosts := r.Bindings[0].Hostnames; len(hosts) > 0 {
			host = hosts[0]
		} else {
			host = "" // not an alias
		}
		backend := firstBackend(d.key.action.rule)
		service = ingressServiceName(r, backend)
		switch {
		case r.Default:
			return dotted(namespace, name), service
		case isFacade(backend):
			return dotted(namespace, name, host, backend.Source.Name, "svc.facade"), service
		}
		return dotted(namespace, name, backend.Source.Name, host, backend.Port), service
	}
	object := dotted(strings.ToLower(r.Source.Kind), namespace, name)
	hosted := object
	if p.flavor == Expressions {
		hosted = dotted(object, cmp.Or(host, "_"))
	}
	if r.Source.Kind == "GRPCRoute" {
		object = hosted
	}
	rule := strconv.Itoa(d.matches[0].rule.Index)
	return dotted(hosted, rule, strconv.Itoa(d.matches[0].match.Index)), dotted(object, rule)
}

// httpProtocols returns a route's protocols, or nil for Kong's default of http
// and https. With an error, it returns those that the listeners alone give.
func (p profile) httpProtocols(r *konglet.Route) ([]string, error) {
	protocols := []string{"http", "https"}
	if r.Source.Kind == "GRPCRoute" {
		protocols = []string{"grpc", "grpcs"}
	}
	switch plain, secure := boundTo(r, gatewayv1.HTTPProtocolType), boundTo(r, gatewayv1.HTTPSProtocolType); {
	case plain && !secure:
		protocols = protocols[:1]
	case secure && !plain:
		protocols = protocols[1:]
	}

	var err error
	switch asked := appendNew(nil, optionsOf(r).Protocols...); {
	case len(asked) == 0:
	case subset(asked, "http", "https") && r.Source.Kind == "GRPCRoute":
		protocols = nil
		for _, protocol := range asked {
			protocols = append(protocols, strings.Replace(protocol, "http", "grpc", 1))
		}
	case subset(asked, "http", "https"), subset(asked, "grpc", "grpcs"), subset(asked, "ws", "wss") && p.enterprise:
		protocols = asked
	case subset(asked, "https", "grpcs"):
		protocols = []string{"https"} // an HTTP route carries gRPC too
	case subset(asked, "http", "https", "grpc", "grpcs"):
		protocols = nil
	case subset(asked, "ws", "wss"):
		err = errors.New("konghq.com/protocols: ws and wss need Kong Enterprise; use http and https, which carry WebSocket")
	default:
		err = badProtocols(r)
	}
	if len(protocols) == 2 && subset(protocols, "http", "https") {
		protocols = nil
	}
	return protocols, err
}

func badProtocols(r *konglet.Route) error {
	return fmt.Errorf("konghq.com/protocols: %q cannot be the protocols of this %s; change or remove the annotation",
		optionsOf(r).Protocols, r.Source.Kind)
}

func subset(set []string, of ...string) bool {
	return !slices.ContainsFunc(set, func(s string) bool { return !slices.Contains(of, s) })
}

// unmatchedGRPC adds a route below all others, so that a call which no GRPCRoute
// takes fails with UNIMPLEMENTED, as Gateway API asks, and not with Kong's
// NOT_FOUND.
func (b partBuilder) unmatchedGRPC(routes []*konglet.Route) {
	const termination, transform = "request-termination", "response-transformer"
	if !b.profile.hasPlugin(termination) ||
		!slices.ContainsFunc(routes, func(r *konglet.Route) bool { return r.Source.Kind == "GRPCRoute" }) {
		return
	}
	const name = "grpc-unimplemented"
	route := routeEntity{ID: entityID(routeList.String(), name), Name: b.uniqueName(routeList, name)}
	// This answer has no content type, so some clients go by its HTTP status, of
	// which only 404 means UNIMPLEMENTED. Others go by grpc-status.
	answer := struct {
		Status  int    `json:"status_code"`
		Message string `json:"message,omitempty"`
	}{Status: http.StatusNotFound}
	if b.profile.flavor == Expressions {
		route.Expression = predicate("http.headers.content_type", "^=", "application/grpc")
	} else {
		// The traditional routers rank a header above a path, and only a method alone
		// below one. So other POSTs come here too, and get Kong's usual answer.
		route.Methods, answer.Message = []string{http.MethodPost}, "no Route matched with those values"
	}
	nobody := &konglet.Route{}
	plugins := []attachment{b.generated(nobody, termination, answer)}
	if b.profile.hasPlugin(transform) && effective(transform, b.shared.globals) == nil {
		plugins = append(plugins, b.generated(nobody, transform, transformer{Replace: transformStep{Headers: []string{"grpc-status:12"}}}))
	}
	b.addRoute(nobody, route, 0, nil)
	b.attach(plugins, scope{route: route.handle()})
}

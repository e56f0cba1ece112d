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
	// rule and match are the indexes of the first, which names the route.
	rule, match int
	ruleNames   []string
	matcher     *matcher
	hosts       []virtualHost
	paths       []pathTest
}

type draftKey struct {
	action        *action
	hosts, others string
	priority      int64
	// olderRivals is as [partBuilder.olderRivals] counts them.
	olderRivals int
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
	switch {
	case b.setAside(r.Source.ObjectRef) != nil:
	case isStream(r):
		b.streamRoute(r)
	default:
		services := serviceNames{}
		for _, d := range b.drafts(r) {
			b.httpRoute(r, d, services)
		}
	}
}

// drafts sorts a route's matches into as many Kong routes as KIC would, and
// into more where they differ in precedence.
func (b partBuilder) drafts(r *konglet.Route) []*draft {
	var (
		hosts   = b.virtualHostsOf(r)
		actions []*action
		drafts  []*draft
	)
	for i := range r.Rules {
		rule := &r.Rules[i]
		a := findOrAppend(&actions, nil, func(a *action) bool { return sameAction(a.rule, rule) })
		if *a == nil {
			*a = b.actionOf(r, rule)
		}
		for j := range rule.Matches {
			m, err := b.profile.matcherFor(r, &rule.Matches[j])
			if err != nil {
				b.refuse(r.Source.ObjectRef, fmt.Errorf("a match of rule %d is left out: %w", rule.Index, err))
				continue
			}
			for _, fresh := range b.spread(r, hosts, m) {
				fresh.key.action, fresh.rule, fresh.match, fresh.matcher = *a, rule.Index, rule.Matches[j].Index, m
				for _, s := range fresh.hosts {
					fresh.key.hosts += s.host + " "
				}
				d := *findOrAppend(&drafts, &fresh, func(d *draft) bool { return d.key == fresh.key && b.profile.mergesMatches(r) })
				d.paths = append(d.paths, m.path)
				d.ruleNames = append(d.ruleNames, rule.Name)
			}
		}
	}
	return drafts
}

// spread returns the groups of hosts on which a match has the same precedence.
func (b partBuilder) spread(r *konglet.Route, hosts []virtualHost, m *matcher) []draft {
	if b.profile.flavor != Expressions {
		hosts = b.claimHosts(r, hosts, m)
	}
	var groups []draft
	for _, s := range hosts {
		key := draftKey{others: m.besidesPath()}
		if b.profile.flavor == Expressions {
			key.priority = b.priority(s.host, m)
		} else if hostRank(s.host) == exactHostRank {
			key.priority = 1 // one wildcard would drag down all the hosts of a route
		} else {
			key.priority = b.profile.prefixPriority(s.host, m)
		}
		key.olderRivals = b.olderRivals(r, s.host, m)
		g := findOrAppend(&groups, draft{key: key}, func(g draft) bool { return g.key == key && b.profile.mergesMatches(r) })
		g.hosts = append(g.hosts, s)
	}
	return groups
}

// mergesMatches is false where KIC has a route for each host and match.
func (p profile) mergesMatches(r *konglet.Route) bool {
	return isIngress(r) || (p.flavor != Expressions && r.Source.Kind != "GRPCRoute")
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

func (b partBuilder) httpRoute(r *konglet.Route, d *draft, services serviceNames) {
	a, o := d.key.action, optionsOf(r)
	protocols, _ := b.profile.httpProtocols(r)
	routeName, serviceName := b.profile.httpNames(r, d)
	meaning := d.meaning(r)
	route := routeEntity{
		Service:      b.service(r, a, serviceName, meaning, services),
		Protocols:    protocols,
		PreserveHost: o.PreserveHost == nil || *o.PreserveHost,
		Tags:         tagsOf(&r.Source, d.ruleNames...),
	}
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
		route.Expression, route.Priority = b.profile.expression(d), d.key.priority
	} else {
		b.profile.setTraditional(&route, d)
	}
	for _, route := range splitForRivals(route, d.key.olderRivals) {
		route.Name = b.uniqueName(routeList, routeName)
		route.ID = idBelowRivals(b.uniqueID(routeList, meaning), d.key.olderRivals)
		b.addRoute(r, route, d.hosts)
		b.attach(a.plugins, scope{route: route.handle()})
	}
}

func (r routeEntity) handle() handle { return handle{r.ID, r.Name} }

// addRoute adds a route that is served on some hosts, or on any if there are none.
func (b partBuilder) addRoute(r *konglet.Route, route routeEntity, hosts []virtualHost) {
	b.add(routeList, &r.Source, route)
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
	for _, p := range d.paths {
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
	rule := strconv.Itoa(d.rule)
	return dotted(hosted, rule, strconv.Itoa(d.match)), dotted(object, rule)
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
	b.addRoute(nobody, route, nil)
	b.attach(plugins, scope{route: route.handle()})
}

package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/konglet/konglet"
	"github.com/konglet/konglet/cmd/konglet/internal/model"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// maxMisses bounds the near misses that are shown, and the objects to mend.
const maxMisses = 5

// An explainer puts what the model of Kong says in the words of the objects.
type explainer struct {
	*result
	router *model.Router
}

func (x explainer) explain(request model.Request) *explanation {
	e := &explanation{Doubts: slices.Concat(x.doubts(), x.router.Doubts)}
	listener := x.listenerFor(request)
	if listener != nil {
		request.Port = int64(listener.TargetPort)
	}
	outcome := x.router.Route(request)
	e.Status, e.Path = outcome.Status, outcome.ShownPath()
	for _, miss := range x.router.Misses(request) {
		if len(e.Misses) == maxMisses {
			break
		}
		if view, route, _ := x.ruleOf(miss.Route, request, miss.Aspect); route != nil {
			e.Misses = append(e.Misses, missView{view, whyLost(miss)})
		}
	}
	view, route, rule := x.ruleOf(outcome.Route, request, "")
	e.Listener = x.describeListener(listener, route, request)
	if route == nil {
		x.explainNoRoute(e, request)
		return e
	}
	e.Rule = &view
	for _, tied := range outcome.Tied {
		other, _, _ := x.ruleOf(tied, request, "")
		e.Tied = append(e.Tied, other)
	}
	e.Plugins = pluginsOf(outcome, route, rule)
	if outcome.Status < http.StatusBadRequest {
		e.Filters = filtersOf(route, rule, x.finding(route.Source.ObjectRef).Message)
	}
	if outcome.ChecksClient() && request.Scheme == "https" {
		e.Listener += ", and only for clients that have a valid certificate"
	}
	if outcome.Status == 0 {
		e.Backends = x.backendsOf(rule)
	}
	x.sumUp(e, outcome, route, rule)
	if _, cause, hasStatus := strings.Cut(e.Summary, ": "); hasStatus && request.IsStream() {
		e.Summary = "The connection is closed: " + cause
	}
	return e
}

func hostOf(request model.Request) string {
	return strings.ToLower((&url.URL{Host: request.Host}).Hostname())
}

func covers(pattern, host string) bool {
	suffix, wild := strings.CutPrefix(pattern, "*")
	return pattern == "" || pattern == host || (wild && strings.HasSuffix(host, suffix))
}

// listenerFor returns the most specific one at the request's port, or nil.
func (x explainer) listenerFor(request model.Request) (best *konglet.Listener) {
	rank := func(l *konglet.Listener) int {
		switch {
		case !covers(l.Hostname, hostOf(request)):
			return 0
		case l.Hostname == hostOf(request):
			return 1000
		}
		return 1 + len(l.Hostname)
	}
	for _, l := range x.snapshot.Listeners {
		if strings.EqualFold(string(l.Protocol), request.Scheme) && int64(l.Port) == request.Port && (best == nil || rank(l) > rank(best)) {
			best = l
		}
	}
	return best
}

// describeListener prefers one to which the winning route is bound, since several Gateways may share a port.
func (x explainer) describeListener(l *konglet.Listener, route *konglet.Route, request model.Request) string {
	if route != nil && route.Bindings[0].Gateway == (konglet.Key{}) {
		return "" // An Ingress has none.
	}
	for _, binding := range ptr.Deref(route, konglet.Route{}).Bindings {
		if l != nil && binding.Protocol == l.Protocol && binding.Port == l.Port && binding.Gateway != l.Gateway && covers(binding.Hostname, hostOf(request)) {
			l = &binding.Listener
		}
	}
	switch {
	case len(x.snapshot.Listeners) == 0:
		return ""
	case l == nil || !covers(l.Hostname, hostOf(request)):
		return fmt.Sprintf("none is for %s with this host on this port", strings.ToUpper(request.Scheme))
	}
	return fmt.Sprintf("%s of Gateway %s: %s on port %d, for %s", l.Name, l.Gateway, l.Protocol, l.Port, cmp.Or(l.Hostname, "any host"))
}

// ruleOf follows the names that nameRules gave. One of Kong's routes may have several rules,
// and then the one whose path fits best is taken. The route is nil if it is Konglet's own.
func (x explainer) ruleOf(kongRoute *model.Route, request model.Request, missed model.Aspect) (view ruleView, route *konglet.Route, rule *konglet.Rule) {
	if kongRoute == nil {
		return view, nil, nil
	}
	owner, routes := kongRoute.Owner(), x.snapshot.Routes
	view = ruleView{Object: object(owner), KongRoute: kongRoute.Name}
	best := -1
	for _, name := range kongRoute.Tagged("k8s-named-route-rule") {
		var i, j uint
		_, err := fmt.Sscanf(name, "%d.%d", &i, &j)
		if err != nil || i >= uint(len(routes)) || j >= uint(len(routes[i].Rules)) || routes[i].Source.ObjectRef != owner {
			continue // The author's own tag looks like one.
		}
		candidate := &routes[i].Rules[j]
		if match, fit := bestMatch(candidate, request, missed); fit > best {
			best, route, rule = fit, routes[i], candidate
			view.Index, view.Name, view.Match = rule.Index, rule.Name, match
		}
	}
	if i := slices.IndexFunc(routes, func(r *konglet.Route) bool { return r.Source.ObjectRef == owner }); route == nil && i >= 0 {
		route, rule = routes[i], &konglet.Rule{} // The object is closed as a whole.
	}
	if route != nil && route.Default {
		view.Match = "the default backend"
	}
	return view, route, rule
}

// bestMatch describes the match of a rule that a request most likely met, or missed by one aspect,
// and says how well it fits.
func bestMatch(rule *konglet.Rule, request model.Request, missed model.Aspect) (description string, fit int) {
	for _, m := range rule.Matches {
		own := 1
		switch {
		case m.PathType == konglet.PathExact && m.Path == request.Path:
			own = 1 << 20
		case m.PathType == konglet.PathRegex:
			own = 2
		case m.PathType != konglet.PathExact && strings.HasPrefix(request.Path, m.Path):
			own = 1 + len(m.Path)
		}
		failsMethod := m.Method != "" && m.Method != request.Method
		failsHeader, failsQuery := failsAny(m.Headers, request.Header.Values), failsAny(m.Query, func(name string) []string { return request.Query[name] })
		if failsMethod == (missed == model.ByMethod) && failsHeader == (missed == model.ByHeader) && failsQuery == (missed == model.ByQuery) {
			own += 1 << 24
		}
		if own > fit {
			description, fit = describeMatch(m), own
		}
	}
	return description, fit
}

// failsAny takes a regex to match any value.
func failsAny(tests []konglet.ValueMatch, valuesOf func(name string) []string) bool {
	return slices.ContainsFunc(tests, func(test konglet.ValueMatch) bool {
		return !slices.ContainsFunc(valuesOf(test.Name), func(value string) bool { return test.Regex || strings.EqualFold(value, test.Value) })
	})
}

func describeMatch(m konglet.Match) string {
	words := []string{strings.TrimSpace(fmt.Sprintf("%s %s %s", m.Method, m.PathType, m.Path))}
	if g := m.GRPCMethod; g != nil {
		words[0] = ptr.Deref(g.Service, "*") + "/" + ptr.Deref(g.Method, "*")
	}
	for _, h := range m.Headers {
		words = append(words, "the header "+h.Name)
	}
	for _, q := range m.Query {
		words = append(words, "the parameter "+q.Name)
	}
	return strings.Join(words, ", with ")
}

func whyLost(miss model.Miss) string {
	wants := strings.Join(miss.Wants[:min(len(miss.Wants), maxMisses)], " or ")
	switch miss.Aspect {
	case "":
		return "it matches too, and ranks lower"
	case model.ByListener:
		return "it is for another scheme, port or listener"
	case model.ByHeader, model.ByQuery:
		return fmt.Sprintf("the request fails its test of the %s: %s", miss.Aspect, strings.Join(miss.Wants, ", "))
	}
	return fmt.Sprintf("its %s is %s", miss.Aspect, wants)
}

// pluginsOf leaves out those that stand for filters.
func pluginsOf(o model.Outcome, route *konglet.Route, rule *konglet.Rule) (views []pluginView) {
	for _, p := range o.Plugins {
		if !p.IsOwn() {
			continue
		}
		view := pluginView{Name: p.Name, Object: object(p.Owner()), AttachedTo: route.Source.String(), Consumer: p.Consumer()}
		onRule := slices.ContainsFunc(rule.Plugins, func(own *konglet.Plugin) bool { return own.Source.ObjectRef == p.Owner() })
		if p.Scope == "global" || (!onRule && p.Scope == "route") {
			view.AttachedTo = "every request"
		}
		if slices.ContainsFunc(rule.Plugins, func(own *konglet.Plugin) bool { return own.Required && own.Source.ObjectRef == p.Owner() }) {
			view.AttachedTo = "the route's Gateway"
		}
		for _, b := range rule.Backends {
			onBackend := b.Options != nil && slices.ContainsFunc(b.Options.Plugins, func(own *konglet.Plugin) bool { return own.Source.ObjectRef == p.Owner() })
			if onBackend && !onRule && p.Scope != "global" {
				view.AttachedTo = b.Source.String()
			}
		}
		views = append(views, view)
	}
	return views
}

// filtersOf is given what has been said of the route, which tells of a mirror that is left out.
func filtersOf(route *konglet.Route, rule *konglet.Rule, said string) (filters []string) {
	note := func(name string, applies bool, details ...string) {
		if applies {
			filters = append(filters, strings.TrimSuffix(name+": "+strings.Join(slices.DeleteFunc(details, func(d string) bool { return d == "" }), "; "), ": "))
		}
	}
	rewrite, o := ptr.Deref(rule.Rewrite, gatewayv1.HTTPURLRewriteFilter{}), ptr.Deref(route.Options, konglet.RouteOptions{})
	note("CORS", rule.CORS != nil)
	note("RequestHeaderModifier", rule.RequestHeaders != nil, headerEdits(rule.RequestHeaders)...)
	note("RequestRedirect", rule.Redirect != nil)
	note("URLRewrite", rule.Rewrite != nil, string(ptr.Deref(rewrite.Hostname, "")), string(ptr.Deref(rewrite.Path, gatewayv1.HTTPPathModifier{}).Type))
	note("konghq.com/rewrite", o.Rewrite != "", o.Rewrite)
	note("konghq.com/strip-path", ptr.Deref(o.StripPath, false))
	for _, mirror := range rule.Mirrors {
		to := mirror.Backend.Source.String()
		copies := fmt.Sprintf("%.3g%% to %s", 100*float64(mirror.Numerator)/float64(max(mirror.Denominator, 1)), to)
		if strings.Contains(said, to+" gets no copies") {
			copies = to + ", which gets no copies; konglet status says why"
		}
		note("RequestMirror", true, copies)
	}
	for _, b := range rule.Backends {
		own := ptr.Deref(b.Filters, konglet.BackendFilters{})
		note("RequestHeaderModifier for "+b.Source.String(), own.RequestHeaders != nil, headerEdits(own.RequestHeaders)...)
		note("ResponseHeaderModifier for "+b.Source.String(), own.ResponseHeaders != nil, headerEdits(own.ResponseHeaders)...)
	}
	note("ResponseHeaderModifier", rule.ResponseHeaders != nil, headerEdits(rule.ResponseHeaders)...)
	return filters
}

func headerEdits(filter *gatewayv1.HTTPHeaderFilter) (edits []string) {
	f := ptr.Deref(filter, gatewayv1.HTTPHeaderFilter{})
	for _, name := range f.Remove {
		edits = append(edits, "removes "+name)
	}
	for _, h := range f.Set {
		edits = append(edits, "sets "+string(h.Name))
	}
	for _, h := range f.Add {
		edits = append(edits, "adds "+string(h.Name))
	}
	return edits
}

func (x explainer) backendsOf(rule *konglet.Rule) (views []backendView) {
	var total float64
	for _, b := range rule.Backends {
		view := backendView{Object: object(b.Source.ObjectRef), Port: b.Port, Percent: float64(max(b.Weight, 0)), Pods: x.podsOf(b.Service)}
		if b.Service == (konglet.ServicePort{}) {
			view.Note = "it does not resolve, so its share fails"
		} else if len(view.Pods) == 0 {
			view.Note = "no pod is ready, so its share fails"
		}
		views, total = append(views, view), total+view.Percent
	}
	for i := range views {
		views[i].Percent *= 100 / cmp.Or(total, 1)
	}
	return views
}

func (x explainer) podsOf(service konglet.ServicePort) []string {
	pods := []string{}
	for _, endpoints := range x.snapshot.Endpoints {
		for _, t := range endpoints.Targets {
			if endpoints.Service == service && !t.Draining {
				pods = append(pods, net.JoinHostPort(t.Host, strconv.Itoa(int(t.Port))))
			}
		}
	}
	return pods
}

func (x explainer) sumUp(e *explanation, o model.Outcome, route *konglet.Route, rule *konglet.Rule) {
	terminates := slices.ContainsFunc(e.Plugins, func(p pluginView) bool { return p.Name == "request-termination" && p.Consumer == "" })
	fails := o.Status >= http.StatusInternalServerError && !terminates
	unresolved := slices.ContainsFunc(rule.Backends, func(b konglet.Backend) bool { return b.Weight > 0 && b.Service == konglet.ServicePort{} })
	switch {
	case o.Status == 0 && !unresolved && !slices.ContainsFunc(e.Backends, func(b backendView) bool { return b.Percent > 0 && b.Note == "" }):
		e.Status, e.Summary = http.StatusServiceUnavailable, "503: no pod of the rule's backends is ready."
		for _, b := range e.Backends {
			e.Mend = append(e.Mend, problem{Object: b.Object, Reason: "it has no ready endpoint, or its EndpointSlices are not among the manifests"})
		}
	case o.Status == 0:
		e.Summary = fmt.Sprintf("%s sends the request to a backend.", route.Source.ObjectRef)
		if len(e.Plugins) > 0 {
			e.Summary = strings.TrimSuffix(e.Summary, ".") + ", if its plugins let it through."
		}
	case fails:
		e.Summary = fmt.Sprintf("%d: the rule cannot be served as written, so it fails its requests.", o.Status)
	case len(o.Plugins) == 0 && o.Status == http.StatusUnsupportedMediaType:
		e.Summary = "415: the route is for gRPC, and the request has no gRPC content type."
	case len(o.Plugins) == 0:
		e.Summary = fmt.Sprintf("%d: the route takes only HTTPS.", o.Status)
	default:
		e.Summary = fmt.Sprintf("%d: Kong answers by a filter or a plugin, and no backend gets the request.", o.Status)
	}
	if fails || (unresolved && len(e.Backends) > 0) {
		e.Mend = x.causesOf(route, rule)
	}
}

// causesOf returns what is said of the things that a rule names, and then of its own object.
func (x explainer) causesOf(route *konglet.Route, rule *konglet.Rule) (causes []problem) {
	own := x.finding(route.Source.ObjectRef)
	reason := cmp.Or(rule.Fault, own.Message, "the rule has no backend with a weight")
	for _, f := range x.Findings {
		if f.Refused && f.Object != route.Source.ObjectRef && slices.Contains(mentioned(reason), f.Object.String()) {
			causes = append(causes, x.problem(f))
		}
	}
	last := problem{Object: object(route.Source.ObjectRef)}
	if own.Message != "" {
		last = x.problem(own)
	}
	last.Reason = reason
	return append(causes, last)
}

// mentioned returns each two words of a message, among which are the objects that it names.
func mentioned(message string) (pairs []string) {
	words := strings.Fields(message)
	for i := 1; i < len(words); i++ {
		pairs = append(pairs, words[i-1]+" "+strings.TrimRight(words[i], ",.:;"))
	}
	return pairs
}

// explainNoRoute points to the objects that might have taken the request, and are not served.
func (x explainer) explainNoRoute(e *explanation, request model.Request) {
	e.Status, e.Summary = http.StatusNotFound, "404: no route matches the request."
	if request.IsStream() {
		e.Summary = "The connection is closed: no route matches it."
	}
	for _, f := range x.Findings {
		routes := model.IsRouteKind(f.Object.Kind) || strings.HasPrefix(f.Object.Kind, "Gateway")
		if f.Refused && routes && x.mayTake(f.Index, hostOf(request)) && len(e.Mend) < maxMisses {
			e.Mend = append(e.Mend, x.problem(f))
		}
	}
	if len(e.Mend) == 0 && len(e.Misses) > 0 {
		e.Summary += fmt.Sprintf(" The nearest is in %s, but %s.", e.Misses[0].Object, e.Misses[0].Why)
	}
}

// mayTake reports whether an object names a host, or names none.
func (x explainer) mayTake(index int, host string) bool {
	var spec struct {
		Hostnames []string
		Rules     []struct{ Host string }
		Listeners []struct{ Hostname string }
	}
	text, _ := json.Marshal(x.objects[index].Object["spec"]) // It was decoded from JSON or YAML.
	_ = json.Unmarshal(text, &spec)                          // What does not decode names no host.
	names := spec.Hostnames
	for _, rule := range spec.Rules {
		if len(spec.Hostnames) == 0 {
			names = append(names, rule.Host)
		}
	}
	for _, listener := range spec.Listeners {
		names = append(names, listener.Hostname)
	}
	return len(names) == 0 || slices.ContainsFunc(names, func(name string) bool { return covers(name, host) })
}

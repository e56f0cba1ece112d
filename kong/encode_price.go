package kong

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/konglet/konglet"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// A small object can call for a vast config: each plugin for each paired consumer on each
// match on each host. So each route is priced before it is built, in time that grows only
// with the route itself, and its price decides the form that its object is written in.
// The price keeps the work of building in bounds; encode_meter.go checks the real size.

// These are about what each thing takes in a config, besides its own text and tags.
const (
	entityBytes  = 120
	termBytes    = 40
	targetBytes  = 130
	snippetBytes = 1500
	// regexPoints is what any regex costs, however short.
	regexPoints = 200
)

// A price is about what a route costs in bytes, in each form.
type price struct {
	// plain and compact are for the Kong routes and their plugins.
	plain, compact int64
	// services can be shared with the other routes of the object. They have the backends' plugins.
	services []servicePrice
	// regexes is in points, and regexCopies is what the plain form adds by repeating them for each host.
	regexes, regexCopies int64
	// work is the bytes that are read to build it: see maxObjectWork.
	work int64
	// ceiling is the price if nothing were shared: the plain form, and a service for each rule.
	// Most objects are so far within the budget at that price that sharing need not be worked out.
	ceiling int64
	// shares is the number of backends in all its rules. Pods come and go while a price is
	// kept, so ceiling leaves targets out, and each share stands for those of one backend.
	shares  int64
	fansOut bool
	// splits says that a rule has several backends, and hasSnippets that a global function may be counted in.
	splits, hasSnippets bool
	// large says that it has a plugin or a policy of more than largeConfig.
	large bool
	// policy is a large one of a host's that reaches the route, if any.
	policy *konglet.ObjectRef
}

type servicePrice struct {
	// key is equal for the services that an object needs only once, and upstream for their upstreams.
	key, upstream      string
	bytes, rulePlugins int64
	backends           []*konglet.Backend
}

func (p *price) add(q *price) {
	p.plain, p.compact, p.regexes = p.plain+q.plain, p.compact+q.compact, p.regexes+q.regexes
	p.work, p.regexCopies = p.work+q.work, p.regexCopies+q.regexCopies
	p.ceiling, p.shares, p.fansOut = p.ceiling+q.ceiling, p.shares+q.shares, p.fansOut || q.fansOut
}

func targetsBytes(targets int, tags int64) int64 {
	if targets > maxTaggedTargets {
		return max(int64(targets)*targetBytes, maxTaggedTargets*(targetBytes+tags))
	}
	return int64(targets) * (targetBytes + tags)
}

// tagBytes also allows for the object's name, which is in those of its entities.
func tagBytes(s *konglet.Source) int64 {
	size := 70 + 2*(len(s.Namespace)+len(s.Name)) + len(s.Kind) + len(s.Group) + len(s.UID)
	for _, tag := range fittingTags(s) {
		size += tagSize(tag)
	}
	return int64(size)
}

func pluginBytes(plugins []*konglet.Plugin, consumersOf func(*konglet.Plugin) []consumerRef) (size int64) {
	for _, p := range plugins {
		one := entityBytes + tagBytes(&p.Source) + int64(len(p.Config)+len(p.Ordering)+len(p.InstanceName)+10*len(p.Protocols))
		size += one * int64(max(len(consumersOf(p)), 1))
	}
	return size
}

// A reach is what a route's hosts cost.
type reach struct {
	hosts, ranks, bytes int64
	// exceptions is for naming the listeners that take requests from each host. Hosts that
	// share a route often share that term, which then costs what the longest does.
	exceptions, longestException int64
}

func (e *encoder) reachOf(r *konglet.Route) reach {
	var names []string
	var size reach
	if isStream(r) {
		for i := range r.Bindings {
			names = append(names, hostsOf(&r.Bindings[i], optionsOf(r).SNIs)...)
		}
	} else {
		hosts, _ := e.virtualHostsOf(r, optionsOf(r).HostAliases)
		for _, s := range hosts {
			names = append(names, s.host)
			var own int64
			for _, d := range s.entryPoints {
				own += e.profile.exceptBytes(d.except)
			}
			size.exceptions, size.longestException = size.exceptions+own, max(size.longestException, own)
		}
	}
	ranks := map[int64]bool{}
	for _, name := range names {
		ranks[hostRank(name)], size.bytes = true, size.bytes+int64(termBytes+len(name))
	}
	size.hosts, size.ranks = int64(len(names)), int64(len(ranks))
	return size
}

// exceptBytes is about the length of [profile.exceptTerm].
func (p profile) exceptBytes(hosts []string) (size int64) {
	for _, host := range hosts {
		size += int64(termBytes/2 + len(host))
		if !p.since(6) && host[0] == '*' {
			size += int64(len(host) * (termBytes + len(host)) / 2)
		}
	}
	return size
}

func (e *encoder) priceOf(r *konglet.Route) *price {
	p, hosts := &price{fansOut: !isStream(r) && !e.profile.mergesMatches(r) && inheritsMany(r)}, e.reachOf(r)
	entity, options := entityBytes+termBytes+tagBytes(&r.Source), e.optionsPrice(optionsOf(r))
	p.work = hosts.bytes + options.plain
	alike, plugins, groups := ruleIndex{}, map[*konglet.Rule]int64{}, map[matchGroup]bool{}
	for i := range r.Rules {
		rule := alike.first(&r.Rules[i])
		if rule == &r.Rules[i] {
			plugins[rule] = e.priceAction(p, r, rule)
		}
		// In the compact form, plugins stay on the routes only where there is no service for them.
		onRoutes := plugins[rule]
		if hasBackend(rule) {
			onRoutes = 0
		}
		if isStream(r) {
			p.plain += hosts.hosts*(entity+plugins[rule]) + hosts.bytes
			p.compact += hosts.hosts*(entity+onRoutes) + hosts.bytes
		}
		for j := range r.Rules[i].Matches {
			match := &r.Rules[i].Matches[j]
			text := e.matchPrice(match)
			merged := price{plain: hosts.ranks*text.plain + hosts.bytes, regexes: hosts.ranks * text.regexes}
			merged.compact, merged.work = merged.plain, hosts.hosts*(text.plain+options.plain)
			group, joins := e.profile.groupOf(rule, match)
			opens := !joins || !groups[group]
			if opens {
				groups[group] = true
				merged.plain += hosts.ranks*(entity+options.plain+plugins[rule]) + hosts.longestException
				merged.compact += hosts.ranks*(entity+options.plain+onRoutes) + hosts.longestException
				merged.work += hosts.exceptions
			}
			// traditional_compatible splits a route by its paths, of which a prefix has two,
			// and compiles the headers' regexes again for each.
			splits := e.profile.flavor == TraditionalCompatible
			if opens || splits {
				merged.regexes += hosts.ranks * options.regexes
			}
			if splits && match.PathType == konglet.PathPrefix {
				merged.regexes *= 2
			}
			if !e.profile.mergesMatches(r) && !p.fansOut {
				merged.plain = hosts.hosts*(entity+options.plain+text.plain+plugins[rule]) + hosts.bytes + hosts.exceptions
				merged.regexCopies = max(hosts.hosts*(text.regexes+options.regexes)-merged.regexes, 0)
			}
			p.add(&merged)
		}
	}
	p.ceiling += p.plain
	return p
}

// A matchGroup is the matches of one action that are sure to have the same precedence.
type matchGroup struct {
	rule   *konglet.Rule
	kind   konglet.PathType
	length int
}

// groupOf reports false for a match that may need a route of its own.
func (p profile) groupOf(rule *konglet.Rule, m *konglet.Match) (matchGroup, bool) {
	if m.Method != "" || len(m.Headers)+len(m.Query) > 0 || m.GRPCMethod != nil || m.PathType == konglet.PathRegex {
		return matchGroup{}, false
	}
	if p.flavor != Expressions || m.PathType == konglet.PathExact {
		return matchGroup{rule: rule, kind: m.PathType}, true
	}
	return matchGroup{rule, m.PathType, len(m.Path)}, true
}

func hasBackend(rule *konglet.Rule) bool {
	for i := range rule.Backends {
		if b := &rule.Backends[i]; b.Weight > 0 && resolved(b) {
			return rule.Fault == "" && rule.Redirect == nil
		}
	}
	return false
}

// priceAction adds a rule's service to a price, and returns the cost of one copy of its plugins.
func (e *encoder) priceAction(p *price, r *konglet.Route, rule *konglet.Rule) int64 {
	cost := func(plugins []*konglet.Plugin, namespace string) int64 {
		p.large = p.large || slices.ContainsFunc(plugins, isLarge)
		p.policy = cmp.Or(p.policy, largePolicyIn(plugins))
		return pluginBytes(plugins, func(plugin *konglet.Plugin) []consumerRef { return e.shared.pairing[pairKeyOf(plugin, namespace)] })
	}
	termination := entityBytes + tagBytes(&r.Source)
	if rule.Fault != "" {
		return termination
	}
	backend := firstBackend(rule)
	for i := range rule.Backends {
		if b := &rule.Backends[i]; b.Weight > 0 && resolved(b) {
			backend = b
		}
	}
	o := ptr.Deref(backend.Options, konglet.BackendOptions{})
	filters := e.filterBytes(r, rule, o)
	plugins := cost(rule.Plugins, r.Source.Namespace) + filters
	p.hasSnippets = p.hasSnippets || filters > 0
	if !hasBackend(rule) {
		return plugins + termination
	}
	s := servicePrice{key: fmt.Sprintf("%p", rule), rulePlugins: plugins}
	for i := range rule.Backends {
		if b := &rule.Backends[i]; b.Weight > 0 {
			s.backends, s.upstream = append(s.backends, b), s.upstream+fmt.Sprintln(b.Service, b.Port, b.Weight)
		}
	}
	if isIngress(r) {
		s.key = backend.Source.String() + " " + backend.Port
	}
	s.bytes = 2*(entityBytes+tagBytes(&backend.Source)) + int64(len(o.Path)+len(o.HostHeader)) + cost(o.Plugins, backend.Source.Namespace) +
		int64(len(ptr.Deref(o.Upstream, konglet.UpstreamPolicy{}).Config)+termBytes*len(ptr.Deref(o.TLS, konglet.BackendTLS{}).CACertificates))
	p.work, p.splits = p.work+s.bytes+s.rulePlugins, p.splits || len(s.backends) > 1
	p.large = p.large || len(ptr.Deref(o.Upstream, konglet.UpstreamPolicy{}).Config) > largeConfig
	if r.Source.Kind == "GRPCRoute" && !p.fansOut {
		// KIC has a service for each host, so in the plain form they count as the routes' own.
		plugins += s.bytes
	}
	p.services, p.ceiling, p.shares = append(p.services, s), p.ceiling+s.bytes, p.shares+int64(len(rule.Backends))
	return plugins
}

// filterBytes allows for a snippet for each filter, with a copy of the user's functions that it joins.
func (e *encoder) filterBytes(r *konglet.Route, rule *konglet.Rule, o konglet.BackendOptions) int64 {
	size, filters := e.stepBytes(rule, o), []*gatewayv1.HTTPHeaderFilter{rule.RequestHeaders, rule.ResponseHeaders}
	for i := range rule.Backends {
		if own := rule.Backends[i].Filters; own != nil {
			filters = append(filters, own.RequestHeaders, own.ResponseHeaders)
		}
	}
	for _, filter := range filters {
		if filter == nil {
			continue
		}
		size += snippetBytes
		for _, name := range headerNames(*filter) {
			size += 4 * (len(name) + 5)
		}
		for _, headers := range [][]gatewayv1.HTTPHeader{filter.Set, filter.Add} {
			for _, h := range headers {
				size += 2 * len(h.Value)
			}
		}
	}
	if c := rule.CORS; c != nil {
		size += 2*snippetBytes + len(fmt.Sprint(c.AllowOrigins, c.AllowMethods, c.AllowHeaders, c.ExposeHeaders))
	}
	if rewrite := optionsOf(r).Rewrite; rewrite != "" || rule.Rewrite != nil || rule.Redirect != nil || o.TLS != nil {
		size += snippetBytes + len(rewrite)
	}
	for _, name := range []string{preFunction, postFunction} {
		if theirs := effective(name, o.Plugins, e.shared.globals); theirs != nil && size > 0 {
			size += len(theirs.Config)
		}
	}
	return int64(size)
}

// stepBytes is for the snippets that pick, copy, time or check a request. A split is taken to
// need none, since the price must not change with its pods.
func (e *encoder) stepBytes(rule *konglet.Rule, o konglet.BackendOptions) (size int) {
	if len(rule.Mirrors) > 0 {
		size += len(mirrorLua) + len(rule.Mirrors)*3*entityBytes
	}
	for _, needed := range []bool{rule.RequestTimeout != nil, rule.Retry != nil, strings.EqualFold(o.AppProtocol, h2c), len(e.shared.tls.required) > 0} {
		if needed {
			size += snippetBytes / 2
		}
	}
	return size
}

// matchPrice has the bytes of a match's own tests in plain.
func (e *encoder) matchPrice(m *konglet.Match) (p price) {
	path := m.Path[:min(len(m.Path), maxRegexLength+1)] // A longer one is never sent.
	if m.PathType == konglet.PathPrefix {
		e.addTest(&p, path, false) // A prefix is tested twice.
	}
	e.addTest(&p, path, m.PathType == konglet.PathRegex)
	if g := m.GRPCMethod; g != nil {
		e.addTest(&p, ptr.Deref(g.Service, "")+"/"+ptr.Deref(g.Method, ""), ptr.Deref(g.Type, "") == gatewayv1.GRPCMethodMatchRegularExpression)
	}
	for _, values := range [][]konglet.ValueMatch{m.Headers, m.Query} {
		for _, v := range values {
			p.plain += int64(len(v.Name))
			e.addTest(&p, v.Value, v.Regex)
		}
	}
	return p
}

// optionsPrice is matchPrice for the tests that annotations add to each match.
func (e *encoder) optionsPrice(o konglet.RouteOptions) (p price) {
	for _, t := range e.profile.uncheckedHeaderTests(nil, o.Headers) {
		for _, v := range t.values {
			p.plain += int64(len(t.name))
			e.addTest(&p, v.Value, v.Regex)
		}
	}
	for _, values := range [][]string{o.Methods, o.SNIs} {
		for _, value := range values {
			e.addTest(&p, value, false)
		}
	}
	return p
}

// quotedBytes is the least that a text takes in JSON.
func quotedBytes(text string) int64 {
	return int64(len(text) + strings.Count(text, `"`) + strings.Count(text, `\`))
}

// addTest counts little for a regex that is over its own budget, which is never sent.
func (e *encoder) addTest(p *price, text string, isRegex bool) {
	if isRegex && len(text) > maxRegexLength {
		p.plain += maxRegexLength
		return
	}
	p.plain += termBytes/2 + quotedBytes(text)
	if !isRegex {
		return
	}
	p.regexes += regexPoints
	if cost := e.profile.regexCost(text); cost <= maxRegexCost {
		p.regexes += cost
	}
}

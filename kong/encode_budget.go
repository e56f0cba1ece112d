package kong

import (
	"fmt"
	"slices"

	"github.com/konglet/konglet"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// A small object can call for a vast config: each plugin for each paired consumer on each
// match on each host. So each route is priced before it is built, in time that grows only
// with the route itself, and its price decides the form that its object is written in.

const (
	// maxObjectBytes is well below the 10 MB of config at which Kong answers 413 by default.
	maxObjectBytes = 4 << 20
	// maxObjectWork is for the plugins and policies of an Ingress, which are read again for
	// each of its hosts, even where Kong gets one copy.
	maxObjectWork = 16 * maxObjectBytes
	// maxObjectRegexCost is for all of an object's regexes, in the points of [profile.regexCost].
	maxObjectRegexCost = 5_000_000
	// maxSplitTargets is for the rules of one namespace that have several backends. Each set
	// of weights needs an upstream that lists all their pods again.
	maxSplitTargets = 25_000
	// A plugin or a policy is copied for each object that names it, so one large one could fill
	// a config. The objects of a namespace that have such a thing share maxObjectBytes.
	largeConfig = 16 << 10
	// worthCompacting is the saving for which an object gives up KIC's routes and names.
	worthCompacting = 128 << 10
	// maxClosedBytes is the most that a refused object's matches may cost, if they are to stay apart.
	maxClosedBytes = 256 << 10

	tooMuchConfig = "it would expand to more than one object may have, which is 4 MiB of config, or 64 MiB before its plugins are shared; " +
		"split it, or give it fewer hosts, matches, plugins or sets of weights"
	tooManySplits = "with it, the rules of its namespace that have several backends would need more than the 25,000 targets allowed; " +
		"use fewer different sets of backends and weights"
	tooManyCopies = "with it, the objects of its namespace that have a plugin or a policy of over 16 KiB would expand to more than " +
		"the 4 MiB of config allowed; make that smaller, or name it in fewer places"
	tooMuchRegex = "its regular expressions would cost Kong more than the 5,000,000 points that one object may have; " +
		`use fewer, or ASCII classes in place of \w and \p`
)

// These are about what each thing takes in a config, besides its own text and tags.
const (
	entityBytes  = 120
	termBytes    = 40
	targetBytes  = 130
	snippetBytes = 1500
	// regexPoints is what any regex costs, however short.
	regexPoints = 200
)

// A form is the way in which an object's routes are written. The zero value is KIC's.
type form struct {
	// compact merges hosts and matches of equal precedence, and puts a rule's plugins on a service of its own.
	compact bool
	// closed, if set, says why all the object's requests fail.
	closed string
}

// A price is about what a route costs in bytes, in each form.
type price struct {
	// plain and compact are for the Kong routes and their plugins.
	plain, compact int64
	// services can be shared with the other routes of the object. They have the backends' plugins.
	services []servicePrice
	// work is the bytes of all the services and rules' plugins, shared or not.
	regexes, work int64
	// ceiling is plain and all the services, and shares counts the backends of those.
	ceiling, shares     int64
	fansOut, hasPlugins bool
	// large says that it has a plugin or a policy of more than largeConfig.
	large bool
}

type servicePrice struct {
	// key is equal for the services that an object needs only once, and upstream for their upstreams.
	key, upstream      string
	bytes, rulePlugins int64
	backends           []*konglet.Backend
}

func (p *price) add(q *price) {
	p.plain, p.compact, p.regexes = p.plain+q.plain, p.compact+q.compact, p.regexes+q.regexes
	p.work += q.work
	p.ceiling, p.shares, p.fansOut = p.ceiling+q.ceiling, p.shares+q.shares, p.fansOut || q.fansOut
}

// formOf is for the parts of one object. It is called for each object in turn, from the oldest.
func (e *encoder) formOf(parts []*part) form {
	first, isRoute := parts[0].item.(*konglet.Route)
	if !isRoute {
		return form{}
	}
	if reason, refused := e.shared.aside[first.Source.ObjectRef]; refused {
		return form{closed: reason}
	}
	f, size := e.formAlone(parts)
	switch namespace := first.Source.Namespace; {
	case f.closed != "":
	case slices.ContainsFunc(parts, func(p *part) bool { return p.price.large }) && !e.copies.admit(namespace, size):
		return form{closed: tooManyCopies}
	case !e.splits.admit(namespace, parts, e.endpoints):
		return form{closed: tooManySplits}
	}
	return f
}

// A copyTally has, for each namespace, the bytes of the objects with a large plugin or policy.
type copyTally map[string]int64

// admit counts an object, unless that takes its namespace past the budget.
func (t copyTally) admit(namespace string, size int64) bool {
	if t[namespace]+size > maxObjectBytes {
		return false
	}
	t[namespace] += size
	return true
}

func isLarge(p *konglet.Plugin) bool { return len(p.Config)+len(p.Ordering) > largeConfig }

// setAsideCopies refuses the youngest consumers of a namespace that has too many with a
// large plugin. They have a tally of their own, so that they cost no route its place.
func (e *encoder) setAsideCopies(consumers []*konglet.Consumer) {
	copies := copyTally{}
	for _, c := range consumers {
		if slices.ContainsFunc(c.Plugins, isLarge) && !copies.admit(c.Source.Namespace, pluginBytes(c.Plugins, everybody)) {
			e.shared.aside[c.Source.ObjectRef] = tooManyCopies
		}
	}
}

// splitTally counts the targets of the upstreams that have several backends.
type splitTally struct {
	byNamespace map[string]int
	// counted has a namespace and an upstream in each key.
	counted map[[2]string]bool
}

// admit counts an object's upstreams, unless that takes its namespace past the budget.
func (t splitTally) admit(namespace string, parts []*part, endpoints endpointIndex) bool {
	var fresh [][2]string
	var targets int
	for _, p := range parts {
		for _, s := range p.price.services {
			if key := [2]string{namespace, s.upstream}; len(s.backends) > 1 && !t.counted[key] {
				t.counted[key], fresh, targets = true, append(fresh, key), targets+s.targets(endpoints)
			}
		}
	}
	if targets == 0 {
		return true
	}
	if t.byNamespace[namespace]+targets > maxSplitTargets {
		for _, key := range fresh {
			delete(t.counted, key)
		}
		return false
	}
	t.byNamespace[namespace] += targets
	return true
}

func (s *servicePrice) targets(endpoints endpointIndex) (n int) {
	for _, b := range s.backends {
		n += len(ptr.Deref(endpoints.byService()[b.Service], konglet.Endpoints{}).Targets)
	}
	return n
}

// formAlone returns the form that an object's own price calls for, and about its size in that form.
func (e *encoder) formAlone(parts []*part) (form, int64) {
	var total price
	for _, p := range parts {
		if p.price == nil {
			p.price = e.priceOf(p.route())
		}
		total.add(p.price)
		if total.regexes > maxObjectRegexCost {
			return form{closed: tooMuchRegex}, 0
		} else if total.compact > maxObjectBytes || total.work > maxObjectWork {
			return form{closed: tooMuchConfig}, 0
		}
	}
	if total.ceiling <= worthCompacting && total.ceiling+total.shares*targetsBytes(e.endpoints.most, maxTagBytes) <= maxObjectBytes {
		return form{compact: total.fansOut}, total.ceiling // This is the common case, which needs no closer look.
	}

	shared, rulePlugins := e.sharedBytes(parts)
	f, size := form{}, total.plain
	if compact := total.compact + rulePlugins; total.fansOut || size-compact > worthCompacting {
		f.compact, size = true, compact
	}
	if size+shared > maxObjectBytes {
		return form{closed: tooMuchConfig}, 0
	}
	return f, size + shared
}

// sharedBytes returns the cost of an object's services, upstreams and targets, and that of
// putting its rules' plugins on those services.
func (e *encoder) sharedBytes(parts []*part) (shared, rulePlugins int64) {
	services, upstreams := map[string]bool{}, map[string]bool{}
	for _, p := range parts {
		for _, s := range p.price.services {
			if services[s.key] {
				continue
			}
			services[s.key], shared, rulePlugins = true, shared+s.bytes, rulePlugins+s.rulePlugins
			if !upstreams[s.upstream] {
				upstreams[s.upstream], shared = true, shared+targetsBytes(s.targets(e.endpoints), tagBytes(&s.backends[0].Source))
			}
		}
	}
	return shared, rulePlugins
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
		size += len(tag) + 3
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
}

func (e *encoder) reachOf(r *konglet.Route) reach {
	var names []string
	if isStream(r) {
		for i := range r.Bindings {
			names = append(names, hostsOf(&r.Bindings[i], optionsOf(r).SNIs)...)
		}
	} else {
		hosts, _ := e.virtualHostsOf(r, optionsOf(r).HostAliases)
		for _, s := range hosts {
			names = append(names, s.host)
		}
	}
	var size reach
	ranks := map[int64]bool{}
	for _, name := range names {
		ranks[hostRank(name)], size.bytes = true, size.bytes+int64(termBytes+len(name))
	}
	size.hosts, size.ranks = int64(len(names)), int64(len(ranks))
	return size
}

func (e *encoder) priceOf(r *konglet.Route) *price {
	p, hosts := &price{fansOut: !isStream(r) && !e.profile.mergesMatches(r) && inheritsMany(r)}, e.reachOf(r)
	entity, options := entityBytes+termBytes+tagBytes(&r.Source), e.optionsPrice(optionsOf(r))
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
			merged.compact = merged.plain
			if group, joins := e.profile.groupOf(rule, match); !joins || !groups[group] {
				groups[group] = true
				merged.plain += hosts.ranks * (entity + options.plain + plugins[rule])
				merged.compact += hosts.ranks * (entity + options.plain + onRoutes)
				merged.regexes += hosts.ranks * options.regexes
			}
			if !e.profile.mergesMatches(r) && !p.fansOut {
				merged.plain = hosts.hosts*(entity+options.plain+text.plain+plugins[rule]) + hosts.bytes
				// Each copy of a regex is compiled, and that too is worth saving.
				merged.plain += (hosts.hosts - hosts.ranks) * (text.regexes + options.regexes) / 32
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
		p.hasPlugins, p.large = p.hasPlugins || len(plugins) > 0, p.large || slices.ContainsFunc(plugins, isLarge)
		return pluginBytes(plugins, func(plugin *konglet.Plugin) []consumerRef { return e.pairing[pairKeyOf(plugin, namespace)] })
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
	plugins := cost(rule.Plugins, r.Source.Namespace) + e.filterBytes(r, rule, o)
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
	p.work += s.bytes + s.rulePlugins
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
	var size int
	for _, filter := range []*gatewayv1.HTTPHeaderFilter{rule.RequestHeaders, rule.ResponseHeaders} {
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

// matchPrice has the bytes of a match's own tests in plain.
func (e *encoder) matchPrice(m *konglet.Match) (p price) {
	if m.PathType == konglet.PathPrefix {
		e.addTest(&p, m.Path, false) // A prefix is tested twice.
	}
	e.addTest(&p, m.Path, m.PathType == konglet.PathRegex)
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

// addTest counts little for a regex that is over its own budget, which is never sent.
func (e *encoder) addTest(p *price, text string, isRegex bool) {
	p.plain += int64(termBytes/2 + min(len(text), 2*maxRegexLength))
	if !isRegex || len(text) > maxRegexLength {
		return
	}
	p.regexes += regexPoints
	if cost := e.profile.regexCost(text); cost <= maxRegexCost {
		p.regexes += cost
	}
}

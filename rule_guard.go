package konglet

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// This file decides what happens when something cannot be served as written. Other
// rules only find what is wrong, and bring it here.
//
// A guard is whatever can turn a request away or secure it. Whatever is missing,
// unreadable, refused or of unknown type counts as one, unless it is known not to be.
// To leave a guarded match out would hand its requests to a broader route, so it is
// closed instead: it keeps its place, and answers 500.
//
//	What cannot be served                   What happens                     Where
//	An annotation that only tunes           The default is used              loseAnnotation
//	Any other, or the route as a whole      Every rule is closed             failRoute
//	A plugin, a filter or backend options   The rule is closed               failRule, addRule
//	A backend, or its TLS policy            Its share of requests fails      unresolved
//	An ExternalAuth filter's backend        The rule is closed               addExternalAuth
//	A mirror's backend                      The mirror is left out           addMirror
//	A match                                 Closed if guarded, or left out   loseMatch
//	A listener, or the right to attach      Guarded rules are closed there   closedRoute
//	A credential                            It goes, or its consumer does    loseCredential
//	A consumer's group                      The consumer is left out         loseGroup
//	A policy of the host's                  Its targets' rules are closed    inherit
//	A Gateway's plugin                      Its routes' rules are closed     inherit
//	The host's function over the Snapshot   New routes wait                  standIn
//	A global plugin                         New routes wait                  loseGlobalPlugin
//
// The author is told each time, through report.

// A severity says what becomes of requests when an annotation cannot be honoured.
type severity int

const (
	// A fatal annotation may narrow or protect a route, so its requests get 500.
	fatal severity = iota
	// A harmless one only tunes, so requests are served with the default.
	harmless
)

// A permission says whether something may attach. Where that is unknown, nothing of it
// is served and its guards are kept.
type permission int

const (
	no permission = iota
	maybe
	yes
)

func yesIf(allowed bool) permission {
	if allowed {
		return yes
	}
	return no
}

const moreFaults = "and there are more faults"

// addMessages adds to a list of messages those that it lacks, within the budget for them.
func addMessages(list []string, messages ...string) []string {
	for _, message := range messages {
		if len(list) > maxFaults {
			break
		}
		switch message = cutText(message, maxFaultBytes); {
		case slices.Contains(list, message):
		case len(list) == maxFaults:
			list = append(list, moreFaults)
		default:
			list = append(list, message)
		}
	}
	return list
}

// report tells the subject's author what is not served as written.
func (res *result) report(messages ...string) { res.faults = addMessages(res.faults, messages...) }

// warn tells of something that guards nothing, and is served without.
func (res *result) warn(messages ...string) { res.warnings = addMessages(res.warnings, messages...) }

// hidden reports whether objects of a kind may exist that Konglet has never seen.
func (v *view) hidden(kind string) bool { return v.availability(kind) == unlisted }

// asWritten returns an object or, with the decoder's error, as much of it as decodes.
// That much says what must be closed, and must not be served. A missing object is nil.
func asWritten[T Object](v *view, ref ObjectRef) (T, error) {
	return partOf[T](get[Object](v, ref))
}

func partOf[T Object](obj Object) (typed T, err error) {
	if broken, ok := obj.(*undecodable); ok {
		obj, err = broken.partial, broken.err
	}
	typed, _ = obj.(T)
	return typed, err
}

// isGuarded reports whether a rule does more than pass requests on. It takes away what
// is known to guard nothing, so a field that is added to a Rule counts until it is listed.
func isGuarded(rule Rule) bool {
	passesOn := slices.ContainsFunc(rule.Backends, func(b Backend) bool { return b.Weight > 0 })
	if !passesOn || slices.ContainsFunc(rule.Backends, isGuardedBackend) || anyEnabled(rule.Plugins) {
		return true
	}
	rule.Index, rule.Name, rule.Matches, rule.Backends, rule.Plugins = 0, "", nil, nil, nil
	rule.Rewrite, rule.RequestTimeout, rule.BackendTimeout = nil, nil, nil
	rule.Mirrors, rule.Retry, rule.SessionPersistence = nil, nil, nil
	return !reflect.ValueOf(rule).IsZero()
}

// isGuardedBackend is true of one that is not found, since nothing is known of its plugins.
func isGuardedBackend(b Backend) bool {
	if b.Weight > 0 && b.Filters != nil {
		return true
	}
	if b.Weight <= 0 || b.Options == nil {
		return b.Weight > 0 && b.Service == ServicePort{}
	}
	o := *b.Options
	if anyEnabled(o.Plugins) || isSecure(o.Protocol) || isSecure(strings.TrimPrefix(strings.ToLower(o.AppProtocol), "kubernetes.io/")) {
		return true
	}
	o.Protocol, o.AppProtocol, o.Path, o.HostHeader, o.Plugins = "", "", "", "", nil
	o.ConnectTimeout, o.ReadTimeout, o.WriteTimeout, o.Retries, o.Upstream = 0, 0, 0, nil, nil
	return !reflect.ValueOf(o).IsZero()
}

func anyEnabled(plugins []*Plugin) bool {
	return slices.ContainsFunc(plugins, func(p *Plugin) bool { return !p.Disabled })
}

func isSecure(protocol string) bool {
	return slices.Contains([]string{"https", "grpcs", "wss", "tls", "tls_passthrough"}, protocol)
}

// guardsOn is isGuarded, and is also true on a route that takes nothing but TLS.
func guardsOn(route *Route, rule Rule) bool {
	o := route.Options
	onlyTLS := o != nil && len(o.Protocols) > 0 && !slices.ContainsFunc(o.Protocols, func(p string) bool { return !isSecure(p) })
	return onlyTLS || isGuarded(rule)
}

// guards is guardsOn, and is also true on a listener that checks clients' certificates, and
// where the host has a policy.
func (b *routeBuilder) guards(rule Rule) bool {
	return b.guardedByListeners || b.policies.some || guardsOn(b.route, rule)
}

// failRoute closes every rule of the route.
func (b *routeBuilder) failRoute(message string) {
	b.common.Fault = cmp.Or(b.common.Fault, cutText(message, maxFaultBytes))
	b.res.report(message)
}

// refuse is failRoute for an object that does not decode or is over budget. Only its
// matches are read from then on. A nil error changes nothing.
func (b *routeBuilder) refuse(err error) {
	if err != nil {
		b.refused = true
		b.failRoute(err.Error())
	}
}

func (b *routeBuilder) loseAnnotation(err annotationError) {
	// At the default priority, a guarded regex could lose its requests to an open one.
	ranksAGuard := err.key == annotationRegexPriority && (b.common.Fault != "" || anyEnabled(b.common.Plugins))
	if err.severity == harmless && !ranksAGuard {
		b.res.report(err.Error())
	} else {
		b.failRoute(err.Error())
	}
}

// unresolved records a reference that leads nowhere. The first goes into ResolvedRefs.
func (b *routeBuilder) unresolved(reason gatewayv1.RouteConditionReason, message string) {
	if isTrue(b.resolved) {
		b.resolved = conditionFalse(conditionResolvedRefs, reason, cutText(message, maxFaultBytes))
	}
	b.res.report(message)
}

// failRule is unresolved for a reference without which the rule must not be served,
// such as a plugin. The rule is closed.
func (b *routeBuilder) failRule(rule *Rule, reason gatewayv1.RouteConditionReason, message string) {
	if rule.Fault == "" {
		rule.Fault = cutText(message, maxFaultBytes)
	}
	b.unresolved(reason, message)
}

// addUnsupported records a part of the route that is not served as written.
func (b *routeBuilder) addUnsupported(message string) {
	b.unsupported = addMessages(b.unsupported, message)
	b.res.report(message)
}

// A ruleDraft is a rule as it has been read, before the data plane has checked it.
type ruleDraft struct {
	Rule
	// lost are the matches that could not be read.
	lost []lostMatch
	// unsupported lists what the rule asks for that is malformed, or that the data plane does not claim.
	unsupported []string
}

// A lostMatch is one that cannot be served.
type lostMatch struct {
	// readings together take every request that it may have meant.
	readings []Match
	err      error
	// besides says that the match is served as it was most likely meant, and that these
	// readings are less likely ones. Nothing is lost if the rule is not guarded.
	besides bool
}

// addMatch takes a match that has been read or, with an error, all its possible readings.
func (d *ruleDraft) addMatch(readings []Match, err error) {
	if err == nil {
		d.Matches = append(d.Matches, readings...)
	} else {
		d.lost = append(d.lost, lostMatch{readings: readings, err: err})
	}
}

// addRule adds a rule to the route, once the data plane has checked it.
func (b *routeBuilder) addRule(d ruleDraft) {
	rule, can := d.Rule, b.capabilities()
	if rule.Name != "" && b.kinds().hasPolicies {
		b.details.ruleNames = append(b.details.ruleNames, rule.Name)
	}
	rule.Plugins, rule.Fault = mergePlugins(b.common.Plugins, rule.Plugins), cmp.Or(b.common.Fault, rule.Fault)
	isStream := len(rule.Matches)+len(d.lost) == 0
	// To check the matches of a refused object would be the work that its budget saves.
	if can.CheckMatch != nil && (!b.refused || !can.WidensMatches) {
		rule.Matches = slices.DeleteFunc(rule.Matches, func(match Match) bool {
			err := can.CheckMatch(b.route, &match)
			if err != nil {
				d.lost = append(d.lost, lostMatch{readings: []Match{match}, err: err})
			}
			return err != nil
		})
	}
	if len(d.unsupported) == 0 && rule.Fault == "" && can.CheckRule != nil {
		if err := can.CheckRule(b.route, &rule); err != nil {
			d.unsupported = []string{err.Error()}
		}
	}
	if len(d.unsupported) > 0 {
		rule.Fault = cutText(strings.Join(d.unsupported, "; "), maxFaultBytes)
	}
	if isStream || len(rule.Matches) > 0 {
		b.rules = append(b.rules, rule)
		if len(d.unsupported) == 0 {
			b.valid++
		} else {
			b.addUnsupported(fmt.Sprintf("Dropped Rule %d, which now fails its requests: %s", rule.Index, rule.Fault))
		}
	}
	for _, match := range d.lost {
		b.loseMatch(rule, match)
	}
}

// loseMatch closes a match of a guarded rule, and leaves out any other. A data plane
// that cannot widen a match is given only the readings that it can test.
func (b *routeBuilder) loseMatch(rule Rule, lost lostMatch) {
	index, can := lost.readings[0].Index, b.capabilities()
	if can.CheckMatch != nil && !can.WidensMatches {
		lost.readings = slices.DeleteFunc(lost.readings, func(match Match) bool { return can.CheckMatch(b.route, &match) != nil })
	}
	if len(lost.readings) == 0 || !b.guards(rule) {
		if !lost.besides {
			b.addUnsupported(fmt.Sprintf("Dropped Rule %d, match %d: %v", rule.Index, index, lost.err))
		}
		return
	}
	rule.Matches, rule.Fault = lost.readings, cutText(lost.err.Error(), maxFaultBytes)
	b.rules = append(b.rules, rule)
	b.addUnsupported(fmt.Sprintf("Dropped Rule %d, match %d, whose requests now fail because the rule is guarded: %v", rule.Index, index, lost.err))
}

// closedRoute returns the guarded rules, closed, for listeners that do not serve them.
// It returns nil if there are none. The rules keep their plugins, so that one which a
// consumer has too still counts as limited to them.
func (b *routeBuilder) closedRoute(bindings []Binding, why string) *Route {
	if len(bindings) == 0 {
		return nil
	}
	closed := *b.route
	closed.Bindings, closed.Rules = bindings, nil
	for _, rule := range b.rules {
		if b.guards(rule) {
			rule.Fault = why
			closed.Rules = append(closed.Rules, rule)
		}
	}
	if len(closed.Rules) == 0 {
		return nil
	}
	return &closed
}

// withoutNames returns a copy of a route whose host aliases or server names are partly
// unreadable, or nil. Such names narrow a route that has no host of its own. The route
// keeps its rank for those that can be read, and the copy closes all the others.
func (b *routeBuilder) withoutNames(route *Route) *Route {
	if !b.namesInDoubt || route.Options == nil {
		return nil
	}
	wider, options := *route, *route.Options
	if options.SNIs == nil {
		wider.Bindings = slices.DeleteFunc(slices.Clone(route.Bindings), func(b Binding) bool { return len(b.Hostnames) > 0 })
	}
	if len(options.HostAliases)+len(options.SNIs) == 0 || len(wider.Bindings) == 0 {
		return nil
	}
	options.HostAliases, options.SNIs = nil, nil
	wider.Options = unlessZero(options)
	return &wider
}

// keptPlace returns what a listener holds on to, or nil. Even one that is not served keeps
// its requests from less specific listeners, and has its guarded routes closed there. One
// that is displaced keeps nothing, as the place is another's.
func (l *attachPoint) keptPlace() *Listener {
	if l.displaced || (!l.served && l.Port < 1) {
		return nil
	}
	return l.place
}

// groupDenyLists has the acl plugins in use that turn away the members of some group.
const groupDenyLists = "the plugins that may have a deny list"

// loseCredential deals with a Secret that gives no credential. To lose a key only locks
// its consumer out, but without an acl group the consumer would pass a deny list.
func (d *consumerDraft) loseCredential(c claimedCredential, err error) {
	switch {
	case c.Type == credentialACL:
		d.blockers = addMessages(d.blockers, err.Error())
	case c.lacksGroup:
		d.faults = addMessages(d.faults, err.Error())
	default:
		d.doubts = addMessages(d.doubts, err.Error())
	}
}

// weighDoubts settles the credentials that may have been acl groups, once the plugins are known.
func (d *consumerDraft) weighDoubts(v *view) {
	if len(d.doubts) > 0 && v.hasUsers(ObjectRef{Kind: groupDenyLists}) {
		d.blockers = addMessages(d.blockers, "It is left out, because it may have lost an acl group while an acl plugin with a deny list is in use")
	}
	d.faults = addMessages(d.faults, d.doubts...)
}

// loseGroup leaves out a consumer, which would escape the plugins of its group. On a
// proxy that has no groups, it never had those.
func (d *consumerDraft) loseGroup(v *view, message string) {
	if v.capabilities().NoConsumerGroups {
		d.faults = addMessages(d.faults, message)
	} else {
		d.blockers = addMessages(d.blockers, message)
	}
}

var errClassUnknown = errors.New("it names no class, and IngressClasses cannot be listed to see whether ours is the default")

// loseGlobalPlugin has new routes wait, since they would be served without the plugin.
func (res *result) loseGlobalPlugin(ref ObjectRef, err error) {
	res.hold = cutText(fmt.Sprintf("the global %s is broken: %v", ref, err), maxFaultBytes)
}

package konglet

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// This file puts the plugins of the host's policies on a route's rules and backends. For
// each name of a plugin the policy nearest to the backend wins, and then the oldest. The plugins
// that a Gateway names go the same way, and come before them all.

// reasonInvalidPolicy is for a route's ResolvedRefs.
const reasonInvalidPolicy = "InvalidPolicy"

// routePolicies are those on a route, and on what it is attached to.
type routePolicies struct {
	own policySet
	// byListener has what each listener gives, with its ListenerSet and its Gateway.
	byListener map[Listener]inherited
	// some says that there is a policy on any of those, which makes a guard of every rule.
	some bool
}

// findPolicies is called before any rule is added.
func (b *routeBuilder) findPolicies(attachments []attachment) {
	if !b.kinds().hasPolicies && !b.GatewayPlugins {
		return
	}
	p := &b.policies
	p.own = b.policiesOn(b.route.Source.ObjectRef, func(name string) bool { return b.details.hasRule(name) })
	p.some, p.byListener = len(p.own.policies) > 0, map[Listener]inherited{}
	for _, a := range attachments {
		owners := []policySet{b.policiesOn(a.parent, hasListener(b.view, a.parent))}
		if a.parent != a.gateway {
			owners = append(owners, b.policiesOn(a.gateway, hasListener(b.view, a.gateway)))
		}
		required := b.gatewayPlugins(a.gateway)
		requires := len(required.plugins) > 0 || required.fault != ""
		if !requires && !slices.ContainsFunc(owners, func(set policySet) bool { return len(set.policies) > 0 }) {
			continue
		}
		p.some = true
		for _, binding := range a.bindings {
			given := owners[0].at(binding.Name)
			for _, gateway := range owners[1:] {
				given.add(gateway.at("")) // A Gateway's sections are its own listeners.
			}
			given.add(required)
			p.byListener[binding.Listener] = given
		}
	}
}

// serveWithPolicies serves the route once for each set of policies among its listeners.
func (b *routeBuilder) serveWithPolicies() {
	if b.withRules() == nil || !b.policies.some {
		b.serve(b.withRules())
		return
	}
	for i := range b.rules {
		b.inherit(b.route, &b.rules[i], b.policies.own.at(b.rules[i].Name))
	}
	var routes []*Route
	var givens []inherited
	for _, binding := range b.route.Bindings {
		given := b.inheritedAt(binding)
		b.use(given.uses...)
		i := slices.IndexFunc(givens, given.sameAs)
		if i < 0 {
			route := *b.route
			route.Bindings, route.Rules = nil, slices.Clone(b.rules)
			i, routes, givens = len(routes), append(routes, &route), append(givens, given)
		}
		routes[i].Bindings = append(routes[i].Bindings, binding)
	}
	for i, route := range routes {
		for j := range route.Rules {
			b.inherit(route, &route.Rules[j], givens[i])
		}
		b.serve(route)
	}
}

func (h inherited) sameAs(other inherited) bool {
	return h.fault == other.fault && slices.Equal(h.plugins, other.plugins)
}

// inherit gives a rule the plugins of some policies, or closes it if one of those is broken.
// The data plane checks the rule again, since it has not seen those plugins.
func (b *routeBuilder) inherit(route *Route, rule *Rule, given inherited) {
	b.use(given.uses...)
	rule.Plugins = withDefaults(rule.Plugins, given.plugins)
	if check := b.capabilities().CheckRule; check != nil && len(given.plugins) > 0 && given.fault == "" && rule.Fault == "" {
		bare := *route
		bare.Rules = nil
		if err := check(&bare, rule); err != nil {
			given.fault = fmt.Sprintf("rule %d cannot be served with its policies: %v", rule.Index, err)
		}
	}
	if given.fault != "" {
		b.failRule(rule, cmp.Or(given.reason, reasonInvalidPolicy), given.fault)
	}
}

// inheritedAt returns the policies of a binding's listener, and those of the route's other
// listeners whose requests the proxy might take for that one's. Without those, a request
// could pass a guard by coming in through the other.
func (b *routeBuilder) inheritedAt(binding Binding) inherited {
	own := b.policies.byListener[binding.Listener]
	given := own
	given.uses = slices.Clone(own.uses)
	for _, other := range b.route.Bindings {
		theirs, has := b.policies.byListener[other.Listener]
		if !has || theirs.sameAs(own) || b.toldApart(binding, other) {
			continue
		}
		before := given
		given.add(theirs)
		if !given.sameAs(before) {
			b.res.warn(fmt.Sprintf("The policies and plugins of listener %q of %s apply on listener %q of %s too, since the proxy cannot tell their requests apart",
				other.Name, other.Gateway, binding.Name, binding.Gateway))
		}
	}
	return given
}

// toldApart reports whether it is certain that no request for one binding can match the other.
func (b *routeBuilder) toldApart(x, y Binding) bool {
	// A host alias is added to the names of every binding.
	aliased := b.route.Options != nil && len(b.route.Options.HostAliases)+len(b.route.Options.SNIs) > 0
	if !aliased && !hostnamesOverlap(x.Hostnames, y.Hostnames) {
		return true
	}
	ports := b.capabilities().Ports
	ownPorts := x.Port != y.Port && x.TargetPort != y.TargetPort && portProblem(ports, x.Listener, true) == "" && portProblem(ports, y.Listener, true) == ""
	switch {
	case !isHTTP(x.Protocol):
		return ownPorts
	case x.Protocol != y.Protocol:
		return b.claims(featurePortMatching)
	case x.Port == y.Port:
		return x.Gateway == y.Gateway && b.claims(featureListenerIsolation)
	default:
		return ownPorts && b.claims(featurePortMatching)
	}
}

// hostnamesOverlap takes an empty list for any name.
func hostnamesOverlap(some, others []string) bool {
	return len(some) == 0 || len(others) == 0 || slices.ContainsFunc(some, func(a string) bool {
		return slices.ContainsFunc(others, func(b string) bool { return covers(a, b) || covers(b, a) })
	})
}

// closedByPolicy says why a broken policy leaves nothing served through a parent, or returns "".
func (b *routeBuilder) closedByPolicy(a attachment) (fault string) {
	for _, binding := range a.bindings {
		given := b.policies.byListener[binding.Listener]
		if given.fault == "" {
			return ""
		}
		fault = cmp.Or(fault, given.fault)
	}
	return fault
}

// applyServicePolicies adds the plugins of the policies on a Service's port to its options.
// If one is broken it returns a fault, which closes the rules that lead there.
func (b *routeBuilder) applyServicePolicies(options *BackendOptions, service *corev1.Service, portName string) []backendFault {
	ref := refOf(kindService, service)
	given := b.policiesOn(ref, hasPort(service)).at(portName)
	b.use(given.uses...)
	options.Plugins = withDefaults(options.Plugins, given.plugins)
	if given.fault == "" {
		return nil
	}
	return []backendFault{{ref, reasonInvalidPolicy, given.fault}}
}

package konglet

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// This file has what all kinds of route share: attaching to listeners, grants, and
// turning what is wrong into conditions. rule_routekinds.go has what each kind adds.

// A routeBuilder gathers a route's rules, and what is wrong with them.
type routeBuilder struct {
	*view
	route *Route
	rules []Rule
	res   *result
	// common has the Plugins and the Fault that annotations give to every rule.
	common Rule
	// resolved holds the first reference that failed.
	resolved metav1.Condition
	// unsupported describes what cannot be served as written. valid counts the
	// rules that have something left that can.
	unsupported []string
	valid       int
}

func newRouteBuilder(v *view, source Source, res *result) *routeBuilder {
	return &routeBuilder{view: v, route: &Route{Source: source}, res: res, resolved: conditionTrue(conditionResolvedRefs)}
}

// A routeSpec is what resolveRoute needs to know of a route of any kind.
type routeSpec struct {
	parentRefs []gatewayv1.ParentReference
	hostnames  []gatewayv1.Hostname
	// addRules is called only if the route names a Gateway of ours.
	addRules func(*routeBuilder)
}

// resolveRoute is the rule for every kind of route in Gateway API.
func resolveRoute(v *view, kind string, obj Object, spec routeSpec) *result {
	// Even a route that is not ours gets a status, to clear what we once wrote.
	status := &routeStatus{}
	res := &result{status: status}
	b := newRouteBuilder(v, v.source(kind, obj), res)
	var attachments []attachment
	for _, ref := range spec.parentRefs {
		if parent, found, elsewhere := findParent(v, obj.GetNamespace(), ref); found != nil {
			a := attach(v, b.route.Source.ObjectRef, spec.hostnames, ref, parent, found)
			attachments = append(attachments, a)
			b.bind(a.bindings)
		} else if elsewhere {
			status.elsewhere = append(status.elsewhere, ref)
		}
	}
	if len(attachments) == 0 {
		return res
	}
	b.annotate(obj)
	spec.addRules(b)
	if route := b.finish(); route != nil {
		res.config.Routes = []*Route{route}
	} else {
		res.uses = nil
	}
	var accepting acceptingGateways
	for _, a := range attachments {
		conditions := b.conditions(a)
		status.parents = append(status.parents, parentStatus{a.ref, conditions})
		if isTrue(conditions[0]) {
			accepting = append(accepting, a.gateway)
			for _, l := range a.listeners {
				res.uses = append(res.uses, l.routes)
			}
		}
	}
	res.details = accepting
	return res
}

// acceptingGateways are the details of a route's result: the Gateways that have accepted it.
type acceptingGateways []ObjectRef

// routeStatus is the wanted status of a route of any kind.
type routeStatus struct {
	parents []parentStatus
	// elsewhere are the parents that another instance with our name may serve.
	elsewhere []gatewayv1.ParentReference
}

func (s *routeStatus) mergeInto(obj Object, m merge) {
	live := m.row.routeStatus(obj)
	live.Parents = m.mergeParents(live.Parents, s.parents, maxParents, func(ref gatewayv1.ParentReference) bool {
		return slices.ContainsFunc(s.elsewhere, func(other gatewayv1.ParentReference) bool { return sameParent(ref, other) })
	})
}

// annotate reads the annotations of a route that is ours.
func (b *routeBuilder) annotate(obj Object) {
	a := &annotations{values: obj.GetAnnotations()}
	if len(a.values) == 0 {
		return
	}
	b.route.Options = a.routeOptions(b.row(b.route.Source.Kind), b.RewriteURIs)
	b.attachPlugins(&b.common, a.plugins(b.view, b.route.Source))
	for _, err := range a.errs {
		b.addFault(err.Error())
		if err.severity == fatal {
			b.common.Fault = cmp.Or(b.common.Fault, err.Error())
		}
	}
}

func (b *routeBuilder) bind(bindings []Binding) {
	for _, binding := range bindings {
		if !slices.ContainsFunc(b.route.Bindings, func(have Binding) bool { return have.Listener == binding.Listener }) {
			b.route.Bindings = append(b.route.Bindings, binding)
		}
	}
}

// finish returns nil if there is nothing to serve, or nowhere to serve it.
func (b *routeBuilder) finish() *Route {
	if len(b.route.Bindings) == 0 || len(b.rules) == 0 {
		return nil
	}
	b.route.Rules = b.rules
	return b.route
}

// addRule adds a rule to the route, once the data plane has checked it.
// unsupported lists what the rule asks for that Konglet offers to no data plane. A
// match that cannot be expressed has to be left out. Any other fault leaves the
// matches in place, answering 500, since dropping them would hand their requests
// to a broader route.
func (b *routeBuilder) addRule(rule Rule, unsupported ...string) {
	rule.Plugins, rule.Fault = mergePlugins(b.common.Plugins, rule.Plugins), cmp.Or(b.common.Fault, rule.Fault)
	can := b.capabilities()
	if len(rule.Matches) > 0 && can.CheckMatch != nil {
		rule.Matches = slices.DeleteFunc(rule.Matches, func(match Match) bool {
			err := can.CheckMatch(b.route, &match)
			if err != nil {
				b.dropMatch(rule.Index, match.Index, err)
			}
			return err != nil
		})
		if len(rule.Matches) == 0 {
			return
		}
	}
	if len(unsupported) == 0 && rule.Fault == "" && can.CheckRule != nil {
		if err := can.CheckRule(b.route, &rule); err != nil {
			unsupported = append(unsupported, err.Error())
		}
	}
	if len(unsupported) == 0 {
		b.valid++
	} else {
		rule.Fault = strings.Join(unsupported, "; ")
		b.addUnsupported(fmt.Sprintf("Dropped Rule %d, which now fails its requests: %s", rule.Index, rule.Fault))
	}
	b.rules = append(b.rules, rule)
}

func (b *routeBuilder) dropMatch(rule, match int, err error) {
	b.addUnsupported(fmt.Sprintf("Dropped Rule %d, match %d: %v", rule, match, err))
}

// addUnsupported records a part of the route that is not served as written.
func (b *routeBuilder) addUnsupported(message string) {
	b.unsupported = append(b.unsupported, message)
	b.addFault(message)
}

// unresolved records a reference that leads nowhere. The first goes into ResolvedRefs.
func (b *routeBuilder) unresolved(reason gatewayv1.RouteConditionReason, message string) {
	if isTrue(b.resolved) {
		b.resolved = conditionFalse(conditionResolvedRefs, reason, message)
	}
	b.addFault(message)
}

// failRule is unresolved for a reference without which the rule must not be served,
// such as a plugin. The rule answers 500.
func (b *routeBuilder) failRule(rule *Rule, reason gatewayv1.RouteConditionReason, message string) {
	rule.Fault = cmp.Or(rule.Fault, message)
	b.unresolved(reason, message)
}

// addFault adds a message to the route's Event, once.
func (b *routeBuilder) addFault(message string) {
	if !slices.Contains(b.res.faults, message) {
		b.res.faults = append(b.res.faults, message)
	}
}

// conditions returns the route's conditions for one parent, with Accepted first.
func (b *routeBuilder) conditions(a attachment) []metav1.Condition {
	accepted, programmed := a.accepted, programmedPending()
	problems := strings.Join(b.unsupported, "; ")
	if isTrue(accepted) && problems != "" && b.valid == 0 {
		accepted = conditionFalse(conditionAccepted, gatewayv1.RouteReasonUnsupportedValue, problems)
	}
	switch {
	case !isTrue(accepted):
		programmed = conditionFalse(conditionProgrammed, accepted.Reason, "The route is not accepted")
	case len(a.bindings) == 0:
		programmed = conditionFalse(conditionProgrammed, reasonInvalid, "None of the route's listeners is served")
	case len(b.rules) > 0 && !slices.ContainsFunc(b.rules, func(rule Rule) bool { return rule.Fault == "" }):
		programmed = conditionFalse(conditionProgrammed, reasonTranslationError, b.rules[0].Fault)
	}
	conditions := []metav1.Condition{accepted, b.resolved, programmed}
	if isTrue(accepted) && problems != "" {
		conditions = append(conditions, withReason(conditionTrue(gatewayv1.RouteConditionPartiallyInvalid), gatewayv1.RouteReasonUnsupportedValue, problems))
	}
	return conditions
}

// An attachment is how one of a route's parentRefs to our Gateways fared.
type attachment struct {
	ref      gatewayv1.ParentReference
	gateway  ObjectRef
	accepted metav1.Condition
	// listeners are those that take the route, and bindings those of them that are served.
	listeners []*listener
	bindings  []Binding
}

// findParent follows a parentRef, and returns the result of the Gateway of ours
// that it leads to, directly or through a ListenerSet. If there is none, elsewhere
// reports whether another instance with our name may be serving it.
func findParent(v *view, namespace string, ref gatewayv1.ParentReference) (parent ObjectRef, found *result, elsewhere bool) {
	parent = referent(ptr.Deref(ref.Kind, kindGateway), ref.Namespace, ref.Name, namespace)
	hasListeners := parent.Kind == kindGateway || parent.Kind == kindListenerSet
	if ptr.Deref(ref.Group, gatewayv1.GroupName) != gatewayv1.GroupName || !hasListeners {
		return parent, nil, false
	}
	owner := parent
	if parent.Kind == kindListenerSet {
		set := get[*gatewayv1.ListenerSet](v, parent)
		if set == nil {
			return parent, nil, !v.watches(parent.Namespace)
		}
		var ok bool
		owner, ok = gatewayOfSet(set)
		if !ok {
			return parent, nil, false
		}
	}
	if !v.mayServe(owner.key()) {
		return parent, nil, v.servedElsewhere(owner)
	}
	found = v.result(stageParents, owner)
	if detailsOf[*gateway](found) == nil {
		return parent, nil, false
	}
	return parent, found, false
}

// servedElsewhere is true of a Gateway that is not this instance's to serve,
// unless it is known to be gone.
func (v *view) servedElsewhere(gateway ObjectRef) bool {
	return !v.mayServe(gateway.key()) && (!v.watches(gateway.Namespace) || get[Object](v, gateway) != nil)
}

// attach tries a route on each listener that its parentRef selects. A refusal
// gives the reason of the listener that came nearest to taking it.
func attach(v *view, route ObjectRef, hostnames []gatewayv1.Hostname, ref gatewayv1.ParentReference, parent ObjectRef, found *result) attachment {
	a := attachment{ref: ref, gateway: found.ref}
	selected, allowed := false, false
	for _, l := range detailsOf[*gateway](found).listeners {
		if l.owner != parent || ptr.Deref(ref.SectionName, l.name) != l.name || ptr.Deref(ref.Port, l.Port) != l.Port {
			continue
		}
		selected = true
		if !slices.Contains(l.kinds, route.Kind) || !l.namespaces.allows(v, route.Namespace) {
			continue
		}
		allowed = true
		if shared, ok := intersectHostnames(l.Hostname, hostnames); ok {
			a.listeners = append(a.listeners, l)
			if l.served {
				a.bindings = append(a.bindings, Binding{l.Listener, shared})
			}
		}
	}
	switch {
	case len(a.listeners) > 0:
		a.accepted = conditionTrue(conditionAccepted)
	case allowed:
		a.accepted = conditionFalse(conditionAccepted, gatewayv1.RouteReasonNoMatchingListenerHostname,
			fmt.Sprintf("No listener of %s has a hostname in common with the route", parent))
	case selected:
		a.accepted = conditionFalse(conditionAccepted, gatewayv1.RouteReasonNotAllowedByListeners,
			fmt.Sprintf("No listener of %s allows a %s from namespace %s", parent, route.Kind, route.Namespace))
	default:
		a.accepted = conditionFalse(conditionAccepted, gatewayv1.RouteReasonNoMatchingParent,
			fmt.Sprintf("%s has no listener that the parentRef selects", parent))
	}
	return a
}

// intersectHostnames returns the names that both sides accept, where none means
// any, and reports whether there are such names.
func intersectHostnames(listener string, route []gatewayv1.Hostname) (shared []string, ok bool) {
	if len(route) == 0 {
		if listener != "" {
			shared = []string{listener}
		}
		return shared, true
	}
	for _, hostname := range route {
		name := string(hostname)
		if covers(name, listener) {
			name = listener
		} else if listener != "" && !covers(listener, name) {
			continue
		}
		if !slices.Contains(shared, name) {
			shared = append(shared, name)
		}
	}
	return shared, len(shared) > 0
}

// covers reports whether every host that name stands for matches pattern.
func covers(pattern, name string) bool {
	suffix, wildcard := strings.CutPrefix(pattern, "*")
	return pattern == name || (wildcard && strings.HasSuffix(name, suffix))
}

// referent returns the object that a reference from the namespace home leads to.
// Rules apply the CRDs' defaults themselves, here and wherever a field is optional,
// since objects that are read from files have not been through an API server.
func referent(kind gatewayv1.Kind, namespace *gatewayv1.Namespace, name gatewayv1.ObjectName, home string) ObjectRef {
	return ObjectRef{string(kind), string(ptr.Deref(namespace, gatewayv1.Namespace(home))), string(name)}
}

const groupGrants = "the ReferenceGrants in a namespace"

func indexReferenceGrant(grant Object) []ObjectRef {
	return []ObjectRef{{Kind: groupGrants, Namespace: grant.GetNamespace()}}
}

// mayRefer reports whether one object may refer to another: in its own
// namespace always, and in another by a ReferenceGrant there.
func (v *view) mayRefer(from Source, toGroup string, to ObjectRef) bool {
	if from.Namespace == to.Namespace {
		return true
	}
	allowsFrom := func(f gatewayv1.ReferenceGrantFrom) bool {
		return string(f.Group) == from.Group && string(f.Kind) == from.Kind && string(f.Namespace) == from.Namespace
	}
	allowsTo := func(t gatewayv1.ReferenceGrantTo) bool {
		return string(t.Group) == toGroup && string(t.Kind) == to.Kind && (t.Name == nil || string(*t.Name) == to.Name)
	}
	grants := indexed[*gatewayv1.ReferenceGrant](v, ObjectRef{Kind: groupGrants, Namespace: to.Namespace})
	return slices.ContainsFunc(grants, func(grant *gatewayv1.ReferenceGrant) bool {
		return slices.ContainsFunc(grant.Spec.From, allowsFrom) && slices.ContainsFunc(grant.Spec.To, allowsTo)
	})
}

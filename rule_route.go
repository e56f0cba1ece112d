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

// This file has what all kinds of route share: attaching to listeners, and turning what
// is wrong into conditions. rule_routekinds.go has what each kind adds.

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

	// refused says that the object does not decode or is over budget.
	refused bool
	// namesInDoubt says that the host aliases or the server names are malformed.
	namesInDoubt bool
	// guardedByListeners says that the listeners make a guard of every rule.
	guardedByListeners bool
	policies           routePolicies

	backends map[backendKey]*resolvedBackend
	used     map[ObjectRef]bool
	details  routeDetails
}

// routeDetails are the details of the result of a route or an Ingress.
type routeDetails struct {
	// gateways are those that have accepted the route.
	gateways []ObjectRef
	// ruleNames are the sections that a policy of the host's can target.
	ruleNames []string
	// maybeOthers says that the object may be another controller's, so it gets no status.
	maybeOthers bool
}

func newRouteBuilder(v *view, source Source, res *result) *routeBuilder {
	return &routeBuilder{
		view: v, route: &Route{Source: source}, res: res,
		resolved: conditionTrue(conditionResolvedRefs), backends: map[backendKey]*resolvedBackend{}, used: map[ObjectRef]bool{},
	}
}

// use adds to the result's uses those that it lacks.
func (b *routeBuilder) use(refs ...ObjectRef) {
	for _, ref := range refs {
		if !b.used[ref] {
			b.used[ref], b.res.uses = true, append(b.res.uses, ref)
		}
	}
}

// A routeSpec is what resolveRoute needs to know of a route of any kind.
type routeSpec struct {
	parentRefs []gatewayv1.ParentReference
	hostnames  []gatewayv1.Hostname
	// addRules is called only if the route names a Gateway of ours.
	addRules func(*routeBuilder)
}

// resolveRoute is the rule for every kind of route in Gateway API. With an error, obj
// and spec are what decodes of the route.
func resolveRoute(v *view, kind string, obj Object, spec routeSpec, undecoded error) *result {
	// Even a route that is not ours gets a status, to clear what we once wrote.
	status := &routeStatus{}
	b := newRouteBuilder(v, v.source(kind, obj), &result{status: status})
	b.refuse(undecoded)
	if slices.Contains(spec.hostnames, "") {
		spec.hostnames = nil // One did not decode, and it may have been any.
	}
	var attachments []attachment
	for _, ref := range spec.parentRefs {
		if found, elsewhere := findParent(v, obj.GetNamespace(), ref); found != nil {
			attachments = append(attachments, attach(v, b.route.Source.ObjectRef, spec.hostnames, ref, found))
		} else if elsewhere {
			status.elsewhere = append(status.elsewhere, ref)
		}
	}
	if len(attachments) == 0 {
		return b.res
	}
	closed := b.bind(attachments)
	b.findPolicies(attachments)
	b.annotate(obj)
	spec.addRules(b)
	b.serveWithPolicies()
	b.serve(b.closedRoute(closed, "its listener does not serve it"))
	if len(b.res.config.Routes) == 0 {
		b.res.uses, b.res.notes = nil, nil
	}
	for _, a := range attachments {
		conditions := b.conditions(a)
		status.parents = append(status.parents, parentStatus{a.ref, conditions})
		if isTrue(conditions[0]) && !b.refused {
			b.details.gateways = append(b.details.gateways, a.gateway)
			for _, l := range a.listeners {
				b.res.uses = append(b.res.uses, l.routes)
			}
		}
	}
	return b.finish()
}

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

// trimRouteStatus drops the times, without which most routes can share one status. A cached
// status only shows whether a write is needed, and the write starts from the live one.
func trimRouteStatus(status *gatewayv1.RouteStatus) {
	for _, parent := range status.Parents {
		for i := range parent.Conditions {
			parent.Conditions[i].LastTransitionTime = metav1.Time{}
		}
	}
}

// annotate reads the annotations of a route that is ours.
func (b *routeBuilder) annotate(obj Object) {
	a := &annotations{values: obj.GetAnnotations()}
	if len(a.values) == 0 {
		return
	}
	b.route.Options = a.routeOptions(b.row(b.route.Source.Kind), b.RewriteURIs)
	b.attachPlugins(&b.common, a.plugins(b.view, b.route.Source))
	b.res.checkTags(obj)
	b.res.warn(a.warnings...)
	for _, err := range a.errs {
		b.loseAnnotation(err)
	}
	if b.common.Fault != "" {
		b.route.Options, b.namesInDoubt = a.salvage(b.route.Options)
	}
}

// bind gives the route the listeners that serve it, and returns those where it is closed.
func (b *routeBuilder) bind(attachments []attachment) (closed []Binding) {
	bound, onlyHTTPS := map[Listener]bool{}, true
	addNew := func(to *[]Binding, bindings []Binding) {
		for _, binding := range bindings {
			if !bound[binding.address()] {
				bound[binding.address()], *to = true, append(*to, binding)
				onlyHTTPS = onlyHTTPS && binding.Protocol == gatewayv1.HTTPSProtocolType
			}
		}
	}
	for _, a := range attachments {
		addNew(&b.route.Bindings, a.bindings)
	}
	// Where one Gateway serves the route, another that has the same port and hostname need not close it.
	served := map[Listener]bool{}
	place := func(b Binding) Listener { return Listener{Protocol: b.Protocol, Port: b.Port, Hostname: b.Hostname} }
	for _, binding := range b.route.Bindings {
		served[place(binding)] = true
	}
	for _, a := range attachments {
		addNew(&closed, slices.DeleteFunc(a.closed, func(b Binding) bool { return served[place(b)] }))
	}
	checksClients := slices.ContainsFunc(attachments, func(a attachment) bool { return a.checksClients })
	b.guardedByListeners = checksClients || (onlyHTTPS && len(bound) > 0)
	return closed
}

// withRules returns the route, or nil if there is nothing to serve or nowhere to serve it.
func (b *routeBuilder) withRules() *Route {
	if len(b.route.Bindings) == 0 || len(b.rules) == 0 {
		return nil
	}
	b.route.Rules = b.rules
	return b.route
}

// serve adds a Route to the result, unless it is nil.
func (b *routeBuilder) serve(route *Route) {
	if route == nil {
		return
	}
	b.res.config.Routes = append(b.res.config.Routes, route)
	if wider := b.withoutNames(route); wider != nil {
		b.res.config.Routes = append(b.res.config.Routes, wider)
	}
	for _, rule := range route.Rules {
		b.res.noteUpstreamPolicies(rule)
	}
}

func (b *routeBuilder) finish() *result {
	b.noteAncestors()
	b.res.details, b.res.notes = b.details, distinct(b.res.notes)
	b.res.sortClaims()
	return b.res
}

// ancestorsAt is the topic on which routes note through what their requests reach a Service or
// a BackendTLSPolicy. That is a Gateway or, for an Ingress, the Service itself.
func ancestorsAt(used ObjectRef) ObjectRef { return derivedName("the ancestors", used) }

// noteAncestors is for the status of policies.
func (b *routeBuilder) noteAncestors() {
	isIngress := b.row(b.route.Source.Kind).routeStatus == nil
	for _, used := range b.res.uses {
		mayHavePolicy := used.Kind == kindService && b.kinds().hasPolicies
		if mayHavePolicy && isIngress && !b.details.maybeOthers {
			b.res.note(ancestorsAt(used), reference{ObjectRef: used})
		}
		if mayHavePolicy || used.Kind == kindBackendTLSPolicy {
			for _, gateway := range b.details.gateways {
				b.res.note(ancestorsAt(used), reference{gatewayv1.GroupName, gateway})
			}
		}
	}
}

func (v *view) ancestorsAt(used ObjectRef) []reference {
	return slices.SortedFunc(noted[reference](v, ancestorsAt(used)), func(a, b reference) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), compareKeys(a.key(), b.key()))
	})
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
	case b.closedByPolicy(a) != "":
		programmed = conditionFalse(conditionProgrammed, reasonTranslationError, b.closedByPolicy(a))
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
	ref gatewayv1.ParentReference
	// parent is the Gateway or ListenerSet that it names.
	parent, gateway ObjectRef
	accepted        metav1.Condition
	// listeners are those that take the route, and bindings those of them that are served.
	listeners []*attachPoint
	bindings  []Binding
	// closed are where the route is not served, and its guarded rules must not fall to others.
	closed []Binding
	// checksClients says that one of those listeners asks for clients' certificates.
	checksClients bool
}

// A selection is what a parentRef leads to: some listeners of a Gateway of ours, or of one of its ListenerSets.
type selection struct {
	parent, gateway ObjectRef
	listeners       []*attachPoint
}

// selectListeners takes a Gateway or a ListenerSet, and returns nil if that is not ours. It
// leaves out the listeners that have another name or port, where one is given.
func selectListeners(v *view, parent ObjectRef, name *gatewayv1.SectionName, port *gatewayv1.PortNumber) *selection {
	what := "the listeners"
	if name != nil {
		what += fmt.Sprintf(" named %q", *name)
	}
	if port != nil {
		what += fmt.Sprint(" on port ", *port)
	}
	return project(v, derivedName(what, parent), func(v *view) *selection {
		res, listeners := listenersOf(v, parent)
		if res == nil {
			return nil
		}
		s := &selection{parent: parent, gateway: res.whole().ref}
		for _, l := range listeners {
			if string(ptr.Deref(name, gatewayv1.SectionName(l.Name))) == l.Name && ptr.Deref(port, l.Port) == l.Port {
				s.listeners = append(s.listeners, new(l.attachPoint))
			}
		}
		return s
	})
}

// listenersOf returns a nil result for a Gateway or ListenerSet that is not ours.
func listenersOf(v *view, owner ObjectRef) (*result, []*listener) {
	at := stageParents
	if owner.Kind == kindGateway {
		at = stageGateways
	}
	res := v.result(at, owner)
	switch details := orEmpty(res).details.(type) {
	case *gateway:
		return res, details.listeners
	case *listenerSet:
		return res, details.listeners
	default:
		return nil, nil
	}
}

// findParent follows a parentRef. If that leads to no Gateway of ours, directly or through a
// ListenerSet, elsewhere reports whether another instance with our name may be serving it.
func findParent(v *view, namespace string, ref gatewayv1.ParentReference) (found *selection, elsewhere bool) {
	parent := parentReference(namespace, ref)
	if !parent.is(gatewayv1.GroupName, kindGateway, kindListenerSet) {
		return nil, false
	}
	owner := parent.ObjectRef
	if parent.Kind == kindListenerSet {
		set, _ := asWritten[*gatewayv1.ListenerSet](v, parent.ObjectRef) // The set's own rule deals with the error.
		if set == nil {
			return nil, !v.watches(parent.Namespace)
		}
		var ok bool
		owner, ok = gatewayOfSet(set)
		if !ok {
			return nil, false
		}
	}
	if !v.mayServe(owner.key()) {
		return nil, v.servedElsewhere(owner)
	}
	return selectListeners(v, parent.ObjectRef, ref.SectionName, ref.Port), false
}

// servedElsewhere is true of a Gateway that is not this instance's to serve,
// unless it is known to be gone.
func (v *view) servedElsewhere(gateway ObjectRef) bool {
	exists := func(v *view) bool { return get[Object](v, gateway) != nil }
	return !v.mayServe(gateway.key()) && (!v.watches(gateway.Namespace) || project(v, derivedName("the existence", gateway), exists))
}

// attach tries a route on each listener that its parentRef selects. A refusal
// gives the reason of the listener that came nearest to taking it.
func attach(v *view, route ObjectRef, hostnames []gatewayv1.Hostname, ref gatewayv1.ParentReference, found *selection) attachment {
	a, allowed := attachment{ref: ref, parent: found.parent, gateway: found.gateway}, false
	var winner ObjectRef
	for _, l := range found.listeners {
		answer := l.admits(v, route)
		allowed = allowed || answer == yes
		shared, ok := intersectHostnames(l.Hostname, hostnames)
		if !ok || answer == no {
			continue
		}
		if answer == yes && len(hostnames) > 0 && isHTTP(l.Protocol) {
			if older := v.hostWinner(route, l); older != (ObjectRef{}) {
				winner, answer = older, maybe // The older route could pass its requests on without its guards.
			}
		}
		if answer == yes {
			a.listeners = append(a.listeners, l)
		}
		if answer == yes && l.served {
			a.bindings = append(a.bindings, Binding{l.Listener, shared})
		} else if place := l.keptPlace(); place != nil {
			a.closed, a.checksClients = append(a.closed, Binding{*place, shared}), a.checksClients || l.checksClients
		}
	}
	switch {
	case len(a.listeners) > 0:
		a.accepted = conditionTrue(conditionAccepted)
	case winner != ObjectRef{}:
		a.accepted = conditionFalse(conditionAccepted, reasonHostnameConflict,
			fmt.Sprintf("The older %s has one of its hostnames on the same listener, and an HTTPRoute and a GRPCRoute cannot share one", winner))
	case allowed:
		a.accepted = conditionFalse(conditionAccepted, gatewayv1.RouteReasonNoMatchingListenerHostname,
			fmt.Sprintf("No listener of %s has a hostname in common with the route", a.parent))
	case len(found.listeners) > 0:
		a.accepted = conditionFalse(conditionAccepted, gatewayv1.RouteReasonNotAllowedByListeners,
			fmt.Sprintf("No listener of %s allows a %s from namespace %s", a.parent, route.Kind, route.Namespace))
	default:
		a.accepted = conditionFalse(conditionAccepted, gatewayv1.RouteReasonNoMatchingParent,
			fmt.Sprintf("%s has no listener that the parentRef selects", a.parent))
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
		shared = append(shared, name)
	}
	return distinct(shared), len(shared) > 0
}

// covers reports whether every host that name stands for matches pattern.
func covers(pattern, name string) bool {
	suffix, wildcard := strings.CutPrefix(pattern, "*")
	return pattern == name || (wildcard && strings.HasSuffix(name, suffix))
}

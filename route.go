package konglet

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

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
	return &routeBuilder{view: v, route: &Route{Source: source}, res: res, resolved: yes(conditionResolvedRefs)}
}

// resolveRoute is the path that every Gateway API route kind shares. addRules
// is called only if the route names a Gateway of ours.
func resolveRoute(v *view, kind string, obj Object, refs []gatewayv1.ParentReference, hostnames []gatewayv1.Hostname, addRules func(*routeBuilder)) *result {
	// Even a route that is not ours gets a status, to clear what we once wrote.
	status := &routeStatus{}
	res := &result{status: status}
	b := newRouteBuilder(v, v.source(kind, obj), res)
	var attachments []attachment
	for _, ref := range refs {
		if parent, found, elsewhere := findParent(v, obj.GetNamespace(), ref); found != nil {
			a := attach(v, b.route.Source.ObjectRef, hostnames, ref, parent, found)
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
	addRules(b)
	if route := b.finish(); route != nil {
		res.config.Routes = []*Route{route}
	} else {
		res.uses = nil
	}
	for _, a := range attachments {
		conditions := b.conditions(a)
		status.parents = append(status.parents, parentVerdict{a.ref, conditions})
		if isTrue(conditions[0]) {
			res.gateways = append(res.gateways, a.gateway)
			for _, l := range a.listeners {
				res.uses = append(res.uses, l.routes)
			}
		}
	}
	return res
}

// annotate reads the annotations of a route that is ours.
func (b *routeBuilder) annotate(obj Object) {
	a := &annotations{values: obj.GetAnnotations()}
	if len(a.values) == 0 {
		return
	}
	b.route.Options = a.routeOptions(b.route.Source.Kind, b.RewriteURIs)
	b.attachPlugins(&b.common, a.plugins(b.view, b.route.Source))
	for _, err := range a.errs {
		if b.fault(err.Error()); err.severity == fatal {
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

// addRule has the data plane check a rule. unsupported is what the rule asks
// for that no data plane is offered. A match that cannot be expressed has to be
// left out; any other fault leaves the matches in place, answering 500.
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
		b.refuse(fmt.Sprintf("Dropped Rule %d, which now fails its requests: %s", rule.Index, rule.Fault))
	}
	b.rules = append(b.rules, rule)
}

func (b *routeBuilder) dropMatch(rule, match int, err error) {
	b.refuse(fmt.Sprintf("Dropped Rule %d, match %d: %v", rule, match, err))
}

func (b *routeBuilder) refuse(message string) {
	b.unsupported = append(b.unsupported, message)
	b.fault(message)
}

func (b *routeBuilder) unresolved(reason gatewayv1.RouteConditionReason, message string) {
	if isTrue(b.resolved) {
		b.resolved = no(conditionResolvedRefs, reason, message)
	}
	b.fault(message)
}

// fail is for a reference without which the rule must not be served.
func (b *routeBuilder) fail(rule *Rule, reason gatewayv1.RouteConditionReason, message string) {
	rule.Fault = cmp.Or(rule.Fault, message)
	b.unresolved(reason, message)
}

func (b *routeBuilder) fault(message string) {
	if !slices.Contains(b.res.faults, message) {
		b.res.faults = append(b.res.faults, message)
	}
}

// conditions returns Accepted first.
func (b *routeBuilder) conditions(a attachment) []metav1.Condition {
	accepted, programmed := a.accepted, upToProxy()
	problems := strings.Join(b.unsupported, "; ")
	if isTrue(accepted) && problems != "" && b.valid == 0 {
		accepted = no(conditionAccepted, gatewayv1.RouteReasonUnsupportedValue, problems)
	}
	switch {
	case !isTrue(accepted):
		programmed = no(conditionProgrammed, accepted.Reason, "The route is not accepted")
	case len(a.bindings) == 0:
		programmed = no(conditionProgrammed, reasonInvalid, "None of the route's listeners is served")
	case len(b.rules) > 0 && !slices.ContainsFunc(b.rules, func(rule Rule) bool { return rule.Fault == "" }):
		programmed = no(conditionProgrammed, reasonTranslationError, b.rules[0].Fault)
	}
	conditions := []metav1.Condition{accepted, b.resolved, programmed}
	if isTrue(accepted) && problems != "" {
		conditions = append(conditions, because(yes(gatewayv1.RouteConditionPartiallyInvalid), gatewayv1.RouteReasonUnsupportedValue, problems))
	}
	return conditions
}

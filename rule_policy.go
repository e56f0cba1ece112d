package konglet

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// This file finds the targets of the host's policies, and makes their status.
// rule_policyroute.go puts their plugins on routes.

// A policyTarget is an object that a policy names, or a section of it.
type policyTarget struct {
	reference
	// section is a listener's, a rule's or a port's name, or empty for the whole object.
	section string
	// foreign says that it is nothing which Konglet serves, so there is nothing to close.
	foreign bool
	// problem says why the policy cannot be attached there.
	problem string
}

// policiesOf names the group of the policies on an object. With a namespace alone, it has
// those that may be meant for anything there.
func policiesOf(target ObjectRef) ObjectRef {
	return derivedName("the host's policies", target)
}

// resolvePolicy has a policy join the groups of its targets, whether it is sound or not.
func (m pluginMaker) resolvePolicy(v *view, ref ObjectRef) *result {
	res := m.resolve(v, ref)
	details := detailsOf[*hostDetails](res)
	policy, err := find[*hostObject](v, ref)
	if err == nil {
		details.targets, err = readTargets(v, policy)
	}
	if err != nil {
		*details = hostDetails{targetsUnknown: true, fault: cutText("its targets cannot be read: "+err.Error(), maxFaultBytes)}
		res.uses = []ObjectRef{policiesOf(ObjectRef{Namespace: ref.Namespace})}
		if ref.Namespace == "" {
			res.loseGlobalPlugin(ref, err)
		}
	}
	for _, target := range details.targets {
		if !target.foreign {
			res.uses = append(res.uses, policiesOf(target.ObjectRef))
		}
	}
	return res
}

// A writtenTarget is an item of spec.targetRefs.
type writtenTarget struct {
	Group       gatewayv1.Group      `json:"group"`
	Kind        gatewayv1.Kind       `json:"kind"`
	Namespace   *gatewayv1.Namespace `json:"namespace"`
	Name        gatewayv1.ObjectName `json:"name"`
	SectionName string               `json:"sectionName"`
}

// readTargets takes both of the forms that Gateway API has had for them.
func readTargets(v *view, policy *hostObject) (targets []policyTarget, _ error) {
	var body struct {
		Spec struct {
			TargetRefs []writtenTarget `json:"targetRefs"`
			TargetRef  *writtenTarget  `json:"targetRef"`
		} `json:"spec"`
	}
	if err := utiljson.Unmarshal(policy.Body, &body); err != nil {
		return nil, err
	}
	written := body.Spec.TargetRefs
	if body.Spec.TargetRef != nil {
		written = append(written, *body.Spec.TargetRef)
	}
	if err := within(len(written), maxPolicyTargets, "targets"); err != nil {
		return nil, err
	}
	for i, t := range written {
		if t.Kind == "" || t.Name == "" {
			return nil, fmt.Errorf("target %d lacks its kind or its name", i)
		}
		targets = append(targets, t.read(v, policy.Namespace))
	}
	return distinct(targets), nil
}

// read takes a target whose kind is in the wrong case, or in the wrong group of Kubernetes',
// to be one of ours misspelt. The group may be left out.
func (t writtenTarget) read(v *view, namespace string) policyTarget {
	target := policyTarget{reference: defaultsTo("", "", namespace).read(&t.Group, &t.Kind, t.Namespace, t.Name), section: t.SectionName}
	rows := slices.Concat(v.kinds().enabled, v.kinds().disabled)
	i := slices.IndexFunc(rows, func(row *kindRow) bool {
		targetable := len(row.protocols) > 0 || slices.Contains([]string{kindGateway, kindListenerSet, kindService}, row.Name)
		likelyGroup := target.group == row.Group || !strings.Contains(target.group, ".") || strings.HasSuffix(target.group, ".k8s.io")
		return targetable && likelyGroup && strings.EqualFold(row.Name, target.Kind)
	})
	switch {
	case i < 0:
		target.foreign, target.problem = true, fmt.Sprintf("its target %s in group %q is no Gateway, ListenerSet, route or Service", target.ObjectRef, target.group)
	case target.Namespace == "":
		target.foreign, target.problem = true, fmt.Sprintf("its target %s needs a namespace", target.ObjectRef)
	case target.Namespace != cmp.Or(namespace, target.Namespace):
		target.foreign, target.problem = true, fmt.Sprintf("its target %s is not in its namespace", target.ObjectRef)
	default:
		row := rows[i]
		if target.Kind != row.Name || cmp.Or(target.group, row.Group) != row.Group {
			target.problem = fmt.Sprintf("its target %s in group %q must be written as the kind %s in group %q", target.ObjectRef, target.group, row.Name, row.Group)
		}
		target.group, target.Kind = row.Group, row.Name
	}
	return target
}

// A policySet is the host's policies on one object, oldest first.
type policySet struct {
	target   ObjectRef
	policies []*result
	// hasSection reports whether the object has a listener, rule or port of some name.
	hasSection func(string) bool
}

// policiesOn reads nothing if the host has no kind of policy, and so costs no memory then.
func (v *view) policiesOn(target ObjectRef, hasSection func(string) bool) policySet {
	set := policySet{target: target, hasSection: hasSection}
	if v.kinds().hasPolicies {
		set.policies = slices.Concat(v.users(policiesOf(ObjectRef{Namespace: target.Namespace})), v.users(policiesOf(target)))
	}
	return set
}

// problemOf says why a policy cannot be attached to the set's object. It is then not known
// which of its sections was meant, so all of them are closed.
func (s policySet) problemOf(target policyTarget) string {
	if target.problem == "" && target.section != "" && !s.hasSection(target.section) {
		return fmt.Sprintf("its target %s has no section named %q", target.ObjectRef, target.section)
	}
	return target.problem
}

// at returns what the policies give one section: first those for it, then those for the whole.
func (s policySet) at(section string) inherited {
	var own, whole inherited
	for _, policy := range s.policies {
		details := detailsOf[*hostDetails](policy)
		add := func(to *inherited, fault string) {
			to.add(inherited{plugins: details.plugins, uses: []ObjectRef{policy.ref}})
			if fault != "" && to.fault == "" {
				to.fault = cutText(fmt.Sprintf("%s is broken: %s", policy.ref, fault), maxFaultBytes)
			}
		}
		if details.targetsUnknown {
			add(&whole, details.fault)
		}
		for _, target := range details.targets {
			if target.foreign || target.ObjectRef != s.target {
				continue
			}
			if problem := s.problemOf(target); problem != "" || target.section == "" {
				add(&whole, cmp.Or(problem, details.fault))
			} else if target.section == section {
				add(&own, details.fault)
			}
		}
	}
	own.add(whole)
	return own
}

// inherited is what some requests get from policies, and from their Gateway's plugins.
type inherited struct {
	plugins []*Plugin
	// fault says which policy is broken. The requests must then fail. reason is for their
	// route's ResolvedRefs, if it is not reasonInvalidPolicy.
	fault  string
	reason gatewayv1.RouteConditionReason
	uses   []ObjectRef
}

// add takes in policies that rank lower. Of their plugins, it leaves out those with a name that is taken.
func (h *inherited) add(lower inherited) {
	if h.fault == "" {
		h.fault, h.reason = lower.fault, lower.reason
	}
	h.plugins, h.uses = withDefaults(h.plugins, lower.plugins), append(h.uses, lower.uses...)
}

// withDefaults adds policies' plugins to a list, unless a policy that ranks higher has put one
// of the same name there. A plugin that is named by a route or a Service does not keep one out,
// since it may be for some consumers only. The data plane settles that: see [Plugin.Default].
func withDefaults(plugins, defaults []*Plugin) []*Plugin {
	plugins = slices.Clip(plugins)
	for _, p := range defaults {
		if p.Required {
			plugins = withRequired(plugins, p)
		} else if !slices.ContainsFunc(plugins, func(has *Plugin) bool { return has == p || (has.Default && overrides(has, p)) }) {
			plugins = append(plugins, p)
		}
	}
	return plugins
}

func overrides(higher, lower *Plugin) bool { return !higher.Disabled && higher.Name == lower.Name }

// A targetState is what a policy's status needs to know of one target.
type targetState struct {
	// ancestors are the Gateways through which its requests come, or the target itself where
	// they come through none. There are none if it is not ours, or not in use.
	ancestors  []reference
	hasSection func(string) bool
}

func stateOf(v *view, target policyTarget) targetState {
	switch target.Kind {
	case kindGateway, kindListenerSet:
		found, _ := findParent(v, target.Namespace, ancestorRef(gatewayv1.GroupName, target.ObjectRef))
		if found == nil || len(found.listeners) == 0 {
			return targetState{}
		}
		return targetState{[]reference{{gatewayv1.GroupName, found.gateway}}, hasListener(v, target.ObjectRef)}
	case kindService:
		return targetState{v.ancestorsAt(target.ObjectRef), hasPort(get[*corev1.Service](v, target.ObjectRef))}
	}
	route, isOurs := orEmpty(v.result(stageDrafts, target.ObjectRef)).details.(routeDetails)
	state := targetState{hasSection: route.hasRule}
	if isOurs && !route.maybeOthers && v.row(target.Kind).routeStatus == nil {
		state.ancestors = []reference{target.reference}
	}
	for _, gateway := range route.gateways {
		state.ancestors = append(state.ancestors, reference{gatewayv1.GroupName, gateway})
	}
	return state
}

func hasPort(service *corev1.Service) func(string) bool {
	return func(name string) bool {
		return slices.ContainsFunc(service.Spec.Ports, func(p corev1.ServicePort) bool { return p.Name == name })
	}
}

func hasListener(v *view, owner ObjectRef) func(string) bool {
	return func(name string) bool {
		found := selectListeners(v, owner, new(gatewayv1.SectionName(name)), nil)
		return found != nil && len(found.listeners) > 0
	}
}

func (d routeDetails) hasRule(name string) bool { return slices.Contains(d.ruleNames, name) }

// reportPolicy makes the status of a policy. Where several targets have one ancestor, its entry
// tells of the first that is not served.
func reportPolicy(v *view, ref ObjectRef) *result {
	details := detailsOf[*hostDetails](v.result(stageParents, ref))
	if details == nil {
		return nil
	}
	status := &policyStatus{existing: gatewaysSeenIfBound(v)}
	res := &result{status: status, servedByOthers: true}
	res.checkTags(get[Object](v, ref))
	switch {
	case details.fault != "":
		res.report(details.fault)
	case len(details.targets) == 0:
		res.report("It has no spec.targetRefs, and so no effect")
	case v.countUsers(ref) > 0:
		res.uses = details.usesDenyList()
	}
	if details.targetsUnknown && ref.Namespace != "" {
		status.add(reference{ObjectRef: ObjectRef{Kind: kindNamespace, Name: ref.Namespace}}, refusedConditions(reasonInvalid, details.fault))
	}
	for _, target := range details.targets {
		ancestors, conditions := judgeTarget(v, ref, details, target)
		for _, ancestor := range distinct(ancestors) {
			status.add(ancestor, conditions)
		}
		if len(ancestors) > 0 && !isTrue(conditions[0]) {
			res.report(conditions[0].Message)
		}
	}
	return res
}

// judgeTarget returns a policy's Accepted and Programmed for one target, and where they go.
func judgeTarget(v *view, policy ObjectRef, details *hostDetails, target policyTarget) ([]reference, []metav1.Condition) {
	if target.foreign {
		return []reference{target.reference}, refusedConditions(reasonInvalid, "It has no effect, because "+target.problem)
	}
	if get[Object](v, target.ObjectRef) == nil {
		return []reference{target.reference}, refusedConditions(gatewayv1.PolicyReasonTargetNotFound, fmt.Sprintf("Its target %s was not found", target.ObjectRef))
	}
	state := stateOf(v, target)
	if len(state.ancestors) == 0 {
		return nil, nil
	}
	set := v.policiesOn(target.ObjectRef, state.hasSection)
	if problem := set.problemOf(target); problem != "" {
		return state.ancestors, refusedConditions(gatewayv1.PolicyReasonTargetNotFound, fmt.Sprintf("Requests to %s fail, because %s", target.ObjectRef, problem))
	}
	if details.fault != "" {
		return state.ancestors, refusedConditions(reasonInvalid, details.fault)
	}
	given := set.at(target.section)
	for _, plugin := range details.plugins {
		i := slices.IndexFunc(given.plugins, func(p *Plugin) bool { return overrides(p, plugin) })
		if !plugin.Disabled && given.plugins[i].Source.ObjectRef != policy {
			message := fmt.Sprintf("Its %s plugin does not apply to %s, because the older %s gives one too", plugin.Name, target.ObjectRef, given.plugins[i].Source.ObjectRef)
			return state.ancestors, refusedConditions(gatewayv1.PolicyReasonConflicted, message)
		}
	}
	if given.fault != "" {
		return state.ancestors, []metav1.Condition{conditionTrue(conditionAccepted), conditionFalse(conditionProgrammed, reasonInvalid, given.fault)}
	}
	return state.ancestors, []metav1.Condition{conditionTrue(conditionAccepted), programmedPending()}
}

type policyStatus struct {
	ancestors []parentStatus
	// existing is as in a tlsPolicyStatus.
	existing []Key
}

func (s *policyStatus) add(ancestor reference, conditions []metav1.Condition) {
	ref := ancestorRef(gatewayv1.Group(ancestor.group), ancestor.ObjectRef)
	if ancestor.Namespace == "" {
		ref.Namespace = nil
	}
	i := slices.IndexFunc(s.ancestors, func(p parentStatus) bool { return sameParent(p.ref, ref) })
	switch {
	case i < 0:
		s.ancestors = append(s.ancestors, parentStatus{ref, conditions})
	case slices.Contains(s.ancestors[i].conditions, programmedPending()):
		s.ancestors[i].conditions = conditions
	}
}

func (s *policyStatus) mergeInto(obj Object, m merge) {
	policy := obj.(*hostObject)
	if policy.OddStatus {
		return
	}
	live := gatewayv1.PolicyStatus{Ancestors: policy.Status.Ancestors}
	m.mergeAncestors(&live, s.ancestors, m.servedByOtherInstance(obj.GetNamespace(), s.existing))
	policy.Status.Ancestors = live.Ancestors
}

package konglet

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// This file decides how a wanted status is merged into a live one. Other controllers,
// and other instances of this one, write to the same objects.

// set makes our conditions in a list the wanted ones. Types that are not ours
// stay, in their order.
func (m merge) set(live *[]metav1.Condition, wanted []metav1.Condition) {
	var types []string
	for _, c := range wanted {
		types = append(types, c.Type)
	}
	reserveConditions(live, types...)
	for _, c := range wanted {
		m.setOne(live, c)
	}
}

// setOne sets a condition for which reserveConditions has made room.
func (m merge) setOne(live *[]metav1.Condition, c metav1.Condition) {
	if c == programmedPending() {
		c = m.programmed()
	}
	c.ObservedGeneration, c.LastTransitionTime = m.generation, m.now
	SetCondition(live, c)
}

// reserveConditions leaves a list with a place for each of the wanted types, and with
// none of our other types. If the list is then too long, other writers' conditions give
// way. Without this, SetCondition might drop one of ours to make room for the next.
func reserveConditions(live *[]metav1.Condition, wanted ...string) {
	ours := []string{
		conditionAccepted, conditionResolvedRefs, conditionProgrammed, conditionConflicted,
		string(gatewayv1.RouteConditionPartiallyInvalid),
		string(gatewayv1.ListenerConditionOverlappingTLSConfig),
		string(gatewayv1.GatewayConditionInsecureFrontendValidationMode),
		string(gatewayv1.GatewayClassConditionStatusSupportedVersion),
	}
	*live = slices.DeleteFunc(*live, func(c metav1.Condition) bool {
		return slices.Contains(ours, c.Type) && !slices.Contains(wanted, c.Type)
	})
	for _, conditionType := range wanted {
		if meta.FindStatusCondition(*live, conditionType) == nil {
			*live = append(*live, metav1.Condition{Type: conditionType})
		}
	}
	*live = PruneConditions(*live, wanted...)
}

// programmed words the data plane's answer. On a route it uses KIC's reasons.
func (m merge) programmed() metav1.Condition {
	isRoute := m.row.routeStatus != nil
	switch {
	case m.refusal != "" && isRoute:
		return conditionFalse(conditionProgrammed, reasonTranslationError, m.refusal)
	case m.refusal != "":
		return conditionFalse(conditionProgrammed, reasonInvalid, m.refusal)
	case m.waiting != "":
		return conditionFalse(conditionProgrammed, reasonPending, m.waitingMessage())
	case m.accepted && isRoute:
		return withReason(conditionTrue(conditionProgrammed), reasonConfiguredInGateway, "")
	case m.accepted:
		return conditionTrue(conditionProgrammed)
	default:
		return programmedPending()
	}
}

// waitingMessage is empty for an object that does not wait.
func (o outcome) waitingMessage() string {
	if o.waiting == "" {
		return ""
	}
	return "It is held back: " + o.waiting
}

// leavesWhileStarting reports whether live conditions are to stay as they are,
// because they already judge this generation and all that we could write is
// Pending. So a restart does not make a served object look unserved.
func (m merge) leavesWhileStarting(live, wanted []metav1.Condition) bool {
	onlyPending := m.refusal == "" && slices.Contains(wanted, programmedPending())
	return m.starting && onlyPending && m.decided(live, conditionProgrammed)
}

// leavesOthersVerdict reports whether live conditions are to stay as they are,
// because another instance may have written them. Instances that are bound to
// different Gateways share objects such as plugins, and may disagree about them.
// So the first verdict on a generation stands, and an instance replaces it only
// when its own changes, as when a Secret arrives.
//
// Instances that are not bound cannot tell each other's writes from drift. Each writes
// its verdict once, and after that only to put a refusal in the place of Programmed=True.
func (m merge) leavesOthersVerdict(live []metav1.Condition) bool {
	final := conditionProgrammed
	if meta.FindStatusCondition(live, conditionProgrammed) == nil {
		final = conditionAccepted // A GatewayClass has no Programmed.
	} else if m.undone && m.decided(live, final) {
		pending := !m.accepted && m.refusal == ""
		if pending || meta.FindStatusCondition(live, final).Reason == reasonInvalid {
			return true
		}
	}
	return m.bound() && m.superseded == nil && m.decided(live, final)
}

// decided reports whether a live condition is about this generation, and is not Pending.
func (m merge) decided(live []metav1.Condition, conditionType string) bool {
	c := meta.FindStatusCondition(live, conditionType)
	return c != nil && c.ObservedGeneration >= m.generation && c.Reason != reasonPending
}

const (
	// maxParents and maxAncestors are Gateway API's limits, for all controllers together.
	maxParents   = 32
	maxAncestors = 16

	// KIC's reasons for the Programmed condition that it adds to routes.
	reasonConfiguredInGateway = "ConfiguredInGateway"
	reasonTranslationError    = "TranslationError"
)

// A parentStatus is our entry for one parent of a route, or ancestor of a policy.
type parentStatus struct {
	ref        gatewayv1.ParentReference
	conditions []metav1.Condition
}

// mergeParents edits a list of a route's parents, which all controllers share.
// Other controllers' entries keep their content and order. So do the entries with
// our name for which elsewhere holds: another instance may be serving those
// parents.
func (m merge) mergeParents(live []gatewayv1.RouteParentStatus, wanted []parentStatus, limit int, elsewhere func(gatewayv1.ParentReference) bool) []gatewayv1.RouteParentStatus {
	ours := gatewayv1.GatewayController(m.ControllerName)
	// What is emptied stays an empty list, as the API requires.
	live = slices.DeleteFunc(live, func(entry gatewayv1.RouteParentStatus) bool {
		return entry.ControllerName == ours && !elsewhere(entry.ParentRef) &&
			!slices.ContainsFunc(wanted, func(p parentStatus) bool { return sameParent(p.ref, entry.ParentRef) })
	})
	for _, p := range wanted {
		i := slices.IndexFunc(live, func(entry gatewayv1.RouteParentStatus) bool {
			return entry.ControllerName == ours && sameParent(p.ref, entry.ParentRef)
		})
		if i < 0 && len(live) < limit {
			i, live = len(live), append(live, gatewayv1.RouteParentStatus{ParentRef: p.ref, ControllerName: ours})
		}
		if i >= 0 && !m.leavesWhileStarting(live[i].Conditions, p.conditions) {
			m.set(&live[i].Conditions, p.conditions)
		}
	}
	return live
}

// sameParent compares two references, with the API's defaults for what they leave out.
func sameParent(a, b gatewayv1.ParentReference) bool {
	const defaultKind = "Gateway"
	return a.Name == b.Name && ptr.Deref(a.Namespace, "") == ptr.Deref(b.Namespace, "") &&
		ptr.Deref(a.Kind, defaultKind) == ptr.Deref(b.Kind, defaultKind) &&
		ptr.Deref(a.Group, gatewayv1.GroupName) == ptr.Deref(b.Group, gatewayv1.GroupName) &&
		ptr.Deref(a.SectionName, "") == ptr.Deref(b.SectionName, "") && ptr.Equal(a.Port, b.Port)
}

// mergeAncestors is mergeParents for a policy, whose entries have the same shape.
func (m merge) mergeAncestors(live *gatewayv1.PolicyStatus, wanted []parentStatus, elsewhere func(gatewayv1.ParentReference) bool) {
	entries := make([]gatewayv1.RouteParentStatus, len(live.Ancestors))
	for i, a := range live.Ancestors {
		entries[i] = gatewayv1.RouteParentStatus{ParentRef: a.AncestorRef, ControllerName: a.ControllerName, Conditions: a.Conditions}
	}
	live.Ancestors = live.Ancestors[:0]
	for _, e := range m.mergeParents(entries, wanted, maxAncestors, elsewhere) {
		live.Ancestors = append(live.Ancestors, gatewayv1.PolicyAncestorStatus{AncestorRef: e.ParentRef, ControllerName: e.ControllerName, Conditions: e.Conditions})
	}
}

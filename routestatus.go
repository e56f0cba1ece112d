package konglet

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

const (
	// maxParents and maxAncestors are Gateway API's limits, for all controllers together.
	maxParents   = 32
	maxAncestors = 16

	// KIC's reasons for the Programmed condition that it adds to routes.
	reasonConfiguredInGateway = "ConfiguredInGateway"
	reasonTranslationError    = "TranslationError"
)

// A parentVerdict is our entry for one parent of a route, or ancestor of a policy.
type parentVerdict struct {
	ref        gatewayv1.ParentReference
	conditions []metav1.Condition
}

type routeStatus struct {
	parents []parentVerdict
	// elsewhere are the parents that another instance with our name may serve.
	elsewhere []gatewayv1.ParentReference
}

func (s *routeStatus) mergeInto(obj Object, m merge) {
	var live *gatewayv1.RouteStatus
	switch route := obj.(type) {
	case *gatewayv1.HTTPRoute:
		live = &route.Status.RouteStatus
	case *gatewayv1.GRPCRoute:
		live = &route.Status.RouteStatus
	case *gatewayv1.TLSRoute:
		live = &route.Status.RouteStatus
	case *gatewayv1.TCPRoute:
		live = &route.Status.RouteStatus
	case *gatewayv1.UDPRoute:
		live = &route.Status.RouteStatus
	}
	m.route = true
	live.Parents = m.mergeParents(live.Parents, s.parents, maxParents, func(ref gatewayv1.ParentReference) bool {
		return slices.ContainsFunc(s.elsewhere, func(other gatewayv1.ParentReference) bool { return sameParent(ref, other) })
	})
}

// mergeParents edits a list that all controllers share. Others' entries keep
// their content and order, as do those with our name that are served elsewhere.
func (m merge) mergeParents(live []gatewayv1.RouteParentStatus, wanted []parentVerdict, limit int, elsewhere func(gatewayv1.ParentReference) bool) []gatewayv1.RouteParentStatus {
	ours := gatewayv1.GatewayController(m.ControllerName)
	// What is emptied stays an empty list, as the API requires.
	live = slices.DeleteFunc(live, func(entry gatewayv1.RouteParentStatus) bool {
		return entry.ControllerName == ours && !elsewhere(entry.ParentRef) &&
			!slices.ContainsFunc(wanted, func(p parentVerdict) bool { return sameParent(p.ref, entry.ParentRef) })
	})
	for _, p := range wanted {
		i := slices.IndexFunc(live, func(entry gatewayv1.RouteParentStatus) bool {
			return entry.ControllerName == ours && sameParent(p.ref, entry.ParentRef)
		})
		if i < 0 && len(live) < limit {
			i, live = len(live), append(live, gatewayv1.RouteParentStatus{ParentRef: p.ref, ControllerName: ours})
		}
		if i >= 0 && !m.leaves(live[i].Conditions, p.conditions) {
			m.set(&live[i].Conditions, p.conditions)
		}
	}
	return live
}

func sameParent(a, b gatewayv1.ParentReference) bool {
	return a.Name == b.Name && orElse(a.Namespace, "") == orElse(b.Namespace, "") &&
		orElse(a.Kind, kindGateway) == orElse(b.Kind, kindGateway) &&
		orElse(a.Group, gatewayv1.GroupName) == orElse(b.Group, gatewayv1.GroupName) &&
		orElse(a.SectionName, "") == orElse(b.SectionName, "") &&
		(a.Port == nil) == (b.Port == nil) && (a.Port == nil || *a.Port == *b.Port)
}

// mergeAncestors is mergeParents for a policy, whose entries have the same shape.
func (m merge) mergeAncestors(live *gatewayv1.PolicyStatus, wanted []parentVerdict, elsewhere func(gatewayv1.ParentReference) bool) {
	entries := make([]gatewayv1.RouteParentStatus, len(live.Ancestors))
	for i, a := range live.Ancestors {
		entries[i] = gatewayv1.RouteParentStatus{ParentRef: a.AncestorRef, ControllerName: a.ControllerName, Conditions: a.Conditions}
	}
	live.Ancestors = live.Ancestors[:0]
	for _, e := range m.mergeParents(entries, wanted, maxAncestors, elsewhere) {
		live.Ancestors = append(live.Ancestors, gatewayv1.PolicyAncestorStatus{AncestorRef: e.ParentRef, ControllerName: e.ControllerName, Conditions: e.Conditions})
	}
}

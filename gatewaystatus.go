package konglet

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// maxAddresses is Gateway API's limit.
const maxAddresses = 16

// reportGateway is apart from resolveGateway because it depends on the routes,
// which depend on that.
func reportGateway(v *view, ref ObjectRef) *result {
	resolved := v.result(parents, ref)
	if resolved == nil {
		return nil
	}
	g, object := resolved.gateway, get[*gatewayv1.Gateway](v, ref)
	res := &result{}
	status := &gatewayStatus{}
	accepted, programmed := g.accepted, no(conditionProgrammed, reasonInvalid, g.accepted.Message)
	status.Listeners = reportListeners(v, g, ref, res)
	if isTrue(accepted) {
		accepted, programmed = judgeListeners(g.listenersOf(ref), reasonInvalid)
	}
	addresses := gatewayAddresses(v, g)
	if problem, ok := addressProblem(object.Spec.Addresses, addresses); ok && programmed == upToProxy() {
		programmed = problem
	}
	status.Conditions = []metav1.Condition{accepted, programmed}
	for _, address := range addresses {
		addressType := gatewayv1.HostnameAddressType
		if isIP(address) {
			addressType = gatewayv1.IPAddressType
		}
		status.Addresses = append(status.Addresses, gatewayv1.GatewayStatusAddress{Type: &addressType, Value: address})
	}
	// Only a CRD that has allowedListeners has a place for the count.
	if object.Spec.AllowedListeners != nil {
		status.AttachedListenerSets = new(int32)
		for _, set := range g.sets {
			if slices.ContainsFunc(g.listenersOf(set), func(l *listener) bool { return l.served }) {
				*status.AttachedListenerSets++
			}
		}
	}
	res.status = status
	return res
}

func reportListenerSet(v *view, ref ObjectRef) *result {
	parent, ok := gatewayOfSet(get[*gatewayv1.ListenerSet](v, ref))
	if !ok {
		return nil
	}
	resolved := v.result(parents, parent)
	if resolved == nil || resolved.gateway == nil {
		return nil
	}
	g, res, status := resolved.gateway, &result{}, &gatewayStatus{}
	refuse := func(reason gatewayv1.ListenerSetConditionReason, message string) {
		status.Conditions = []metav1.Condition{no(conditionAccepted, reason, message), no(conditionProgrammed, reason, message)}
	}
	switch {
	case !slices.Contains(g.sets, ref):
		refuse(gatewayv1.ListenerSetReasonNotAllowed, fmt.Sprintf("The allowedListeners of %s leave out this namespace", parent))
	case !isTrue(g.accepted):
		refuse(gatewayv1.ListenerSetReasonParentNotAccepted, fmt.Sprintf("%s is not accepted", parent))
	default:
		accepted, programmed := judgeListeners(g.listenersOf(ref), string(gatewayv1.ListenerSetReasonListenersNotValid))
		status.Conditions, status.Listeners = []metav1.Condition{accepted, programmed}, reportListeners(v, g, ref, res)
	}
	res.status = status
	return res
}

// judgeListeners accepts their owner as long as one of them is valid.
func judgeListeners(listeners []*listener, unprogrammed string) (accepted, programmed metav1.Condition) {
	var invalid []string
	for _, l := range listeners {
		if !l.valid() {
			invalid = append(invalid, string(l.name))
		}
	}
	message := "These listeners are not valid, and are not served: " + strings.Join(invalid, ", ")
	switch len(invalid) {
	case 0:
		return yes(conditionAccepted), upToProxy()
	case len(listeners):
		return no(conditionAccepted, gatewayv1.GatewayReasonListenersNotValid, message), no(conditionProgrammed, unprogrammed, message)
	default:
		return because(yes(conditionAccepted), gatewayv1.GatewayReasonListenersNotValid, message), upToProxy()
	}
}

func reportListeners(v *view, g *gateway, owner ObjectRef, res *result) (statuses []gatewayv1.ListenerStatus) {
	for _, l := range g.listenersOf(owner) {
		status := gatewayv1.ListenerStatus{
			Name:           l.name,
			SupportedKinds: []gatewayv1.RouteGroupKind{},
			AttachedRoutes: int32(v.countUsers(l.routes)),
			Conditions:     []metav1.Condition{l.accepted, l.resolved, l.conflicted, listenerProgrammed(v, g, l)},
		}
		kinds := l.kinds
		if l.conflicted.Reason == string(gatewayv1.ListenerReasonProtocolConflict) {
			kinds = nil // Kinds follow from the protocol, and that is what is in dispute.
		}
		for _, kind := range kinds {
			status.SupportedKinds = append(status.SupportedKinds, gatewayv1.RouteGroupKind{Group: new(gatewayv1.Group(gatewayv1.GroupName)), Kind: gatewayv1.Kind(kind)})
		}
		problem := ""
		if l.claim != nil {
			if problem = v.lostClaim(l.claim); problem != "" {
				overlap := yes(gatewayv1.ListenerConditionOverlappingTLSConfig)
				status.Conditions = append(status.Conditions, because(overlap, gatewayv1.ListenerReasonOverlappingHostnames, problem))
			}
		}
		if programmed := status.Conditions[3]; programmed != upToProxy() {
			problem = programmed.Message
		}
		if problem != "" {
			res.faults = append(res.faults, fmt.Sprintf("listener %q: %s", l.name, problem))
		}
		statuses = append(statuses, status)
	}
	return statuses
}

func listenerProgrammed(v *view, g *gateway, l *listener) metav1.Condition {
	switch {
	case isTrue(l.conflicted):
		return no(conditionProgrammed, l.conflicted.Reason, l.conflicted.Message)
	case !isTrue(l.accepted):
		return no(conditionProgrammed, reasonInvalid, l.accepted.Message)
	case !l.valid():
		return no(conditionProgrammed, reasonInvalid, l.resolved.Message)
	case !l.served:
		return no(conditionProgrammed, reasonInvalid, g.accepted.Message)
	}
	// Once listeners of a protocol differ in port, routes are matched by port, and
	// any port of the proxy will no longer do.
	if problem := portProblem(v.capabilities().Ports, l.Listener, true); problem != "" {
		for _, other := range v.users(ObjectRef{Kind: groupProtocol, Name: string(l.Protocol)}) {
			if slices.ContainsFunc(other.config.Listeners, func(o *Listener) bool { return o.Protocol == l.Protocol && o.Port != l.Port }) {
				return no(conditionProgrammed, gatewayv1.ListenerReasonPortUnavailable, problem)
			}
		}
	}
	return upToProxy()
}

// gatewayAddresses has those of each publish Service that the Gateway's listeners use.
func gatewayAddresses(v *view, g *gateway) (addresses []string) {
	for _, l := range g.listeners {
		for _, address := range v.addresses(v.publishFor(l.Protocol)) {
			if !slices.Contains(addresses, address) && len(addresses) < maxAddresses {
				addresses = append(addresses, address)
			}
		}
	}
	return addresses
}

// addressProblem holds a Gateway to the addresses that it asks for. Konglet
// assigns none: it can only report those that the proxy has.
func addressProblem(requested []gatewayv1.GatewaySpecAddress, published []string) (metav1.Condition, bool) {
	for _, address := range requested {
		if address.Value == "" && len(published) == 0 {
			return no(conditionProgrammed, gatewayv1.GatewayReasonAddressNotAssigned, "The proxy has no published address"), true
		}
		if address.Value != "" && !slices.Contains(published, address.Value) {
			return no(conditionProgrammed, gatewayv1.GatewayReasonAddressNotUsable,
				fmt.Sprintf("%q is not among the proxy's published addresses, %q", address.Value, published)), true
		}
	}
	return metav1.Condition{}, false
}

// gatewayStatus serves a ListenerSet too, whose status is a part of a Gateway's.
type gatewayStatus gatewayv1.GatewayStatus

func (s *gatewayStatus) mergeInto(obj Object, m merge) {
	switch live := obj.(type) {
	case *gatewayv1.Gateway:
		if !m.leaves(live.Status.Conditions, s.Conditions) {
			live.Status.Addresses, live.Status.AttachedListenerSets = s.Addresses, s.AttachedListenerSets
			live.Status.Listeners = mergeListeners(m, live.Status.Listeners, s.Listeners)
			m.set(&live.Status.Conditions, s.Conditions)
		}
	case *gatewayv1.ListenerSet:
		if !m.leaves(live.Status.Conditions, s.Conditions) {
			live.Status.Listeners = mergeListeners(m, live.Status.Listeners, s.Listeners)
			m.set(&live.Status.Conditions, s.Conditions)
		}
	}
}

func mergeListeners[L gatewayv1.ListenerStatus | gatewayv1.ListenerEntryStatus](m merge, live []L, wanted []gatewayv1.ListenerStatus) (merged []L) {
	for _, status := range wanted {
		conditions := status.Conditions
		status.Conditions = nil
		for _, l := range live {
			if old := gatewayv1.ListenerStatus(l); old.Name == status.Name {
				status.Conditions = old.Conditions
			}
		}
		m.set(&status.Conditions, conditions)
		merged = append(merged, L(status))
	}
	return merged
}

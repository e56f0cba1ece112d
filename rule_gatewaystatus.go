package konglet

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// maxAddresses is Gateway API's limit.
const maxAddresses = 16

// reportGateway makes a Gateway's status. It is a later rule than resolveGateway
// because it counts the attached routes, and those in turn depend on the listeners
// that resolveGateway makes.
func reportGateway(v *view, ref ObjectRef) *result {
	g := detailsOf[*gateway](v.result(stageGateways, ref))
	if g == nil {
		return nil
	}
	object := get[*gatewayv1.Gateway](v, ref)
	res := &result{}
	status := &gatewayStatus{}
	accepted, programmed := g.accepted, conditionFalse(conditionProgrammed, reasonInvalid, g.accepted.Message)
	status.Listeners = reportListeners(v, g.listeners, g.accepted.Message, res)
	if isTrue(accepted) {
		accepted, programmed = judgeListeners(g.listeners, reasonInvalid)
	}
	traits := slices.Collect(noted[listenerTraits](v, traitsOf(ref)))
	addresses := gatewayAddresses(v, g, traits)
	if problem, ok := addressProblem(object.Spec.Addresses, addresses); ok && programmed == programmedPending() {
		programmed = problem
	}
	status.Conditions = append([]metav1.Condition{accepted, programmed}, g.tlsConditions(traits)...)
	if g.resolved != nil && !isTrue(*g.resolved) {
		res.report("tls.backend.clientCertificateRef: " + g.resolved.Message)
	}
	if fault := v.gatewayPlugins(ref).fault; fault != "" {
		res.report(fault + ". The requests of its routes fail")
	}
	if object.Annotations[annotationPlugins] != "" && !v.GatewayPlugins {
		res.warn(annotationPlugins + " has no effect on a Gateway without the feature gate GatewayPlugins")
	}
	for _, address := range addresses {
		addressType := gatewayv1.HostnameAddressType
		if isIP(address) {
			addressType = gatewayv1.IPAddressType
		}
		status.Addresses = append(status.Addresses, gatewayv1.GatewayStatusAddress{Type: &addressType, Value: address})
	}
	if g.sets.from != gatewayv1.NamespacesFromNone && v.hidden(kindListenerSet) {
		res.report("It allows ListenerSets, and those cannot be listed; grant list and watch on them")
	}
	// Only a CRD that has allowedListeners has a place for the count.
	if object.Spec.AllowedListeners != nil {
		status.AttachedListenerSets = new(int32(v.countUsers(ObjectRef{groupServedSets, ref.Namespace, ref.Name})))
	}
	res.status = status
	if len(addresses) == 0 && len(g.listeners) > 0 {
		if publish := v.publishFor(g.listeners[0].Protocol); publish.Service != (Key{}) {
			res.status = &unaddressedStatus{*status, publish.ref()}
		}
	}
	return res
}

func reportListenerSet(v *view, ref ObjectRef) *result {
	resolved := v.result(stageParents, ref)
	set := detailsOf[*listenerSet](resolved)
	if set == nil {
		return nil
	}
	parent := resolved.partOf.ref
	res, status := &result{}, &gatewayStatus{}
	refuse := func(reason gatewayv1.ListenerSetConditionReason, message string) {
		status.Conditions = []metav1.Condition{conditionFalse(conditionAccepted, reason, message), conditionFalse(conditionProgrammed, reason, message)}
	}
	switch {
	case !set.allowed:
		refuse(gatewayv1.ListenerSetReasonNotAllowed, fmt.Sprintf("The allowedListeners of %s leave out this namespace", parent))
	case !set.parentAccepted:
		refuse(gatewayv1.ListenerSetReasonParentNotAccepted, fmt.Sprintf("%s is not accepted", parent))
	default:
		accepted, programmed := judgeListeners(set.listeners, string(gatewayv1.ListenerSetReasonListenersNotValid))
		status.Conditions, status.Listeners = []metav1.Condition{accepted, programmed}, reportListeners(v, set.listeners, "", res)
	}
	res.status = status
	return res
}

// judgeListeners returns the conditions of the Gateway or ListenerSet that has
// these listeners. It is accepted as long as one of them is valid. unprogrammed is
// the reason to give if none is.
func judgeListeners(listeners []*listener, unprogrammed string) (accepted, programmed metav1.Condition) {
	var invalid []string
	for _, l := range listeners {
		if !l.valid() {
			invalid = append(invalid, l.Name)
		}
	}
	message := "These listeners are not valid, and are not served: " + strings.Join(invalid, ", ")
	switch len(invalid) {
	case 0:
		return conditionTrue(conditionAccepted), programmedPending()
	case len(listeners):
		return conditionFalse(conditionAccepted, gatewayv1.GatewayReasonListenersNotValid, message), conditionFalse(conditionProgrammed, unprogrammed, message)
	default:
		return withReason(conditionTrue(conditionAccepted), gatewayv1.GatewayReasonListenersNotValid, message), programmedPending()
	}
}

// reportListeners returns the status of one owner's listeners, and adds what is
// wrong with them to res. unaccepted says why their Gateway is not accepted, if it is not.
func reportListeners(v *view, listeners []*listener, unaccepted string, res *result) (statuses []gatewayv1.ListenerStatus) {
	for _, l := range listeners {
		programmed := listenerProgrammed(v, l, unaccepted)
		status := gatewayv1.ListenerStatus{
			Name:           gatewayv1.SectionName(l.Name),
			SupportedKinds: []gatewayv1.RouteGroupKind{},
			AttachedRoutes: int32(v.countUsers(l.routes)),
			Conditions:     []metav1.Condition{l.accepted, l.resolved, l.conflicted, programmed},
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
			problem = v.lostClaim(l.claim)
		}
		if message := cmp.Or(problem, overlapOf(v, l, listeners)); message != "" {
			overlap := conditionTrue(gatewayv1.ListenerConditionOverlappingTLSConfig)
			status.Conditions = append(status.Conditions, withReason(overlap, gatewayv1.ListenerReasonOverlappingHostnames, message))
		}
		switch {
		case programmed != programmedPending():
			problem = programmed.Message
		case l.claimErr != nil:
			problem = l.claimErr.Error()
		case len(l.certificates) > 0 && !isTrue(l.resolved):
			problem = cmp.Or(problem, l.resolved.Message)
		}
		if problem != "" {
			res.report(fmt.Sprintf("listener %q: %s", l.Name, problem))
		}
		statuses = append(statuses, status)
	}
	return statuses
}

func listenerProgrammed(v *view, l *listener, unaccepted string) metav1.Condition {
	switch {
	case isTrue(l.conflicted):
		return conditionFalse(conditionProgrammed, l.conflicted.Reason, l.conflicted.Message)
	case !isTrue(l.accepted):
		return conditionFalse(conditionProgrammed, reasonInvalid, l.accepted.Message)
	case !l.valid():
		return conditionFalse(conditionProgrammed, reasonInvalid, l.resolved.Message)
	case !l.served:
		return conditionFalse(conditionProgrammed, reasonInvalid, unaccepted)
	}
	// Once listeners of a protocol differ in port, routes are matched by port, so each
	// listener needs a port of its own on the proxy. A younger Gateway does not bring
	// that on the oldest, which stays served on every port.
	if problem := portProblem(v.capabilities().Ports, l.Listener, true); problem != "" {
		if slices.ContainsFunc(portsOfOldest(v, l.Protocol), func(port int32) bool { return port != l.Port }) {
			return conditionFalse(conditionProgrammed, gatewayv1.ListenerReasonPortUnavailable, problem)
		}
	}
	return programmedPending()
}

// portsOfOldest returns the ports on which the oldest Gateway of a protocol has it. Two are
// enough to tell whether there is any other than a listener's own.
func portsOfOldest(v *view, protocol gatewayv1.ProtocolType) []int32 {
	serving := ObjectRef{Kind: groupProtocol, Name: string(protocol)}
	return project(v, serving, func(v *view) []int32 {
		ports := slices.Sorted(noted[int32](v, portsOf(orEmpty(v.firstUser(serving)).whole().ref, protocol)))
		return ports[:min(len(ports), 2)]
	})
}

// gatewayAddresses has those of each publish Service that the Gateway's listeners use, and
// then of the one that only its ListenerSets use.
func gatewayAddresses(v *view, g *gateway, traits []listenerTraits) (addresses []string) {
	var protocols []gatewayv1.ProtocolType
	for _, l := range g.listeners {
		protocols = append(protocols, l.Protocol)
	}
	if slices.ContainsFunc(traits, func(t listenerTraits) bool { return !t.udp }) {
		protocols = append(protocols, gatewayv1.TCPProtocolType)
	}
	if slices.ContainsFunc(traits, func(t listenerTraits) bool { return t.udp }) {
		protocols = append(protocols, gatewayv1.UDPProtocolType)
	}
	for _, protocol := range distinct(protocols) {
		for _, address := range v.addresses(v.publishFor(protocol)) {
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
			return conditionFalse(conditionProgrammed, gatewayv1.GatewayReasonAddressNotAssigned, "The proxy has no published address"), true
		}
		if address.Value != "" && !slices.Contains(published, address.Value) {
			return conditionFalse(conditionProgrammed, gatewayv1.GatewayReasonAddressNotUsable,
				fmt.Sprintf("%q is not among the proxy's published addresses, %q", address.Value, published)), true
		}
	}
	return metav1.Condition{}, false
}

// gatewayStatus is the wanted status of a Gateway. It serves for a ListenerSet
// too, whose status has some of the same fields.
type gatewayStatus gatewayv1.GatewayStatus

func (s *gatewayStatus) mergeInto(obj Object, m merge) {
	switch live := obj.(type) {
	case *gatewayv1.Gateway:
		if !m.leavesWhileStarting(live.Status.Conditions, s.Conditions) {
			live.Status.Addresses, live.Status.AttachedListenerSets = s.Addresses, s.AttachedListenerSets
			live.Status.Listeners = mergeListeners(m, live.Status.Listeners, s.Listeners)
			m.set(&live.Status.Conditions, s.Conditions)
		}
	case *gatewayv1.ListenerSet:
		if !m.leavesWhileStarting(live.Status.Conditions, s.Conditions) {
			live.Status.Listeners = mergeListeners(m, live.Status.Listeners, s.Listeners)
			m.set(&live.Status.Conditions, s.Conditions)
		}
	}
}

// unaddressedStatus is that of a Gateway whose publish Service has no address.
type unaddressedStatus struct {
	gatewayStatus
	service ObjectRef
}

// mergeInto keeps the addresses that the Gateway had, so that its DNS records stay, and says
// that they are in doubt. One that never had any is served as it is.
func (s *unaddressedStatus) mergeInto(obj Object, m merge) {
	wanted := s.gatewayStatus
	wanted.Addresses, wanted.Conditions = obj.(*gatewayv1.Gateway).Status.Addresses, slices.Clone(s.Conditions)
	if i := slices.Index(wanted.Conditions, programmedPending()); i >= 0 && len(wanted.Addresses) > 0 {
		wanted.Conditions[i] = conditionFalse(conditionProgrammed, gatewayv1.GatewayReasonAddressNotAssigned,
			fmt.Sprintf("%s is gone or has no address; the last ones stay in the status of Gateways and Ingresses", s.service))
	}
	wanted.mergeInto(obj, m)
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

func isIP(address string) bool {
	_, err := netip.ParseAddr(address)
	return err == nil
}

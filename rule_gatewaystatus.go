package konglet

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// maxAddresses is Gateway API's limit.
const maxAddresses = 16

// reportGateway makes a Gateway's status. It is a later rule than resolveGateway
// because it counts the attached routes, and those in turn depend on the listeners
// that resolveGateway makes.
func reportGateway(v *view, ref ObjectRef) *result {
	g := detailsOf[*gateway](v.result(stageParents, ref))
	if g == nil {
		return nil
	}
	object := get[*gatewayv1.Gateway](v, ref)
	res := &result{}
	status := &gatewayStatus{}
	accepted, programmed := g.accepted, conditionFalse(conditionProgrammed, reasonInvalid, g.accepted.Message)
	status.Listeners = reportListeners(v, g, ref, res)
	if isTrue(accepted) {
		accepted, programmed = judgeListeners(g.byOwner[ref], reasonInvalid)
	}
	addresses := gatewayAddresses(v, g)
	if problem, ok := addressProblem(object.Spec.Addresses, addresses); ok && programmed == programmedPending() {
		programmed = problem
	}
	status.Conditions = append([]metav1.Condition{accepted, programmed}, g.tlsConditions()...)
	if g.resolved != nil && !isTrue(*g.resolved) {
		res.report("tls.backend.clientCertificateRef: " + g.resolved.Message)
	}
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
		for owner, listeners := range g.byOwner {
			if owner != ref && slices.ContainsFunc(listeners, func(l *listener) bool { return l.served }) {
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
	g := detailsOf[*gateway](v.result(stageParents, parent))
	if g == nil {
		return nil
	}
	res, status := &result{}, &gatewayStatus{}
	refuse := func(reason gatewayv1.ListenerSetConditionReason, message string) {
		status.Conditions = []metav1.Condition{conditionFalse(conditionAccepted, reason, message), conditionFalse(conditionProgrammed, reason, message)}
	}
	switch _, allowed := g.byOwner[ref]; {
	case !allowed:
		refuse(gatewayv1.ListenerSetReasonNotAllowed, fmt.Sprintf("The allowedListeners of %s leave out this namespace", parent))
	case !isTrue(g.accepted):
		refuse(gatewayv1.ListenerSetReasonParentNotAccepted, fmt.Sprintf("%s is not accepted", parent))
	default:
		accepted, programmed := judgeListeners(g.byOwner[ref], string(gatewayv1.ListenerSetReasonListenersNotValid))
		status.Conditions, status.Listeners = []metav1.Condition{accepted, programmed}, reportListeners(v, g, ref, res)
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
// wrong with them to res.
func reportListeners(v *view, g *gateway, owner ObjectRef, res *result) (statuses []gatewayv1.ListenerStatus) {
	for _, l := range g.byOwner[owner] {
		programmed := listenerProgrammed(v, g, l)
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
		if problem != "" {
			overlap := conditionTrue(gatewayv1.ListenerConditionOverlappingTLSConfig)
			status.Conditions = append(status.Conditions, withReason(overlap, gatewayv1.ListenerReasonOverlappingHostnames, problem))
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

func listenerProgrammed(v *view, g *gateway, l *listener) metav1.Condition {
	switch {
	case isTrue(l.conflicted):
		return conditionFalse(conditionProgrammed, l.conflicted.Reason, l.conflicted.Message)
	case !isTrue(l.accepted):
		return conditionFalse(conditionProgrammed, reasonInvalid, l.accepted.Message)
	case !l.valid():
		return conditionFalse(conditionProgrammed, reasonInvalid, l.resolved.Message)
	case !l.served:
		return conditionFalse(conditionProgrammed, reasonInvalid, g.accepted.Message)
	}
	// Once listeners of a protocol differ in port, routes are matched by port, so each
	// listener needs a port of its own on the proxy. A younger Gateway does not bring
	// that on the oldest, which stays served on every port.
	if problem := portProblem(v.capabilities().Ports, l.Listener, true); problem != "" {
		oldest := v.result(stageParents, v.oldestUser(ObjectRef{Kind: groupProtocol, Name: string(l.Protocol)}))
		if slices.ContainsFunc(detailsOf[*gateway](oldest).ports, func(p ProxyPort) bool { return p.Protocol == l.Protocol && p.Port != l.Port }) {
			return conditionFalse(conditionProgrammed, gatewayv1.ListenerReasonPortUnavailable, problem)
		}
	}
	return programmedPending()
}

// gatewayAddresses has those of each publish Service that the Gateway's listeners use.
func gatewayAddresses(v *view, g *gateway) (addresses []string) {
	var protocols []gatewayv1.ProtocolType
	for _, l := range g.listeners {
		protocols = append(protocols, l.Protocol)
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

// What follows reads the publish Service, which stands in front of the proxy.

func (v *view) publishFor(protocol gatewayv1.ProtocolType) Publish {
	if protocol == gatewayv1.UDPProtocolType {
		return v.PublishUDP
	}
	return v.Publish
}

func (v *view) publishService(publish Publish) *corev1.Service {
	if publish.Service == (Key{}) {
		return nil
	}
	return get[*corev1.Service](v, ObjectRef{kindService, publish.Service.Namespace, publish.Service.Name})
}

// targetPort follows a listener's port through the publish Service. If that has
// no such port, or no pod has given its name a number yet, the port stands for itself.
func (v *view) targetPort(protocol gatewayv1.ProtocolType, port int32) (target int32, mapped bool) {
	service := v.publishService(v.publishFor(protocol))
	if service == nil {
		return port, false
	}
	declared := findPort(service, intstr.FromInt32(port), protocol == gatewayv1.UDPProtocolType)
	if declared == nil {
		return port, false
	}
	if declared.TargetPort.Type == intstr.Int {
		return cmp.Or(declared.TargetPort.IntVal, port), true
	}
	for _, slice := range indexed[*discoveryv1.EndpointSlice](v, slicesOf(service)) {
		if number, ok := slicePort(slice, declared.Name); ok {
			return number, true
		}
	}
	return port, false
}

// addresses returns where clients reach the proxy: the configured addresses,
// else a load balancer's, else the Service's external IPs, else its cluster IPs.
func (v *view) addresses(publish Publish) (addresses []string) {
	if len(publish.Addresses) > 0 {
		return publish.Addresses
	}
	service := v.publishService(publish)
	switch {
	case service == nil:
		return nil
	case service.Spec.Type == corev1.ServiceTypeLoadBalancer:
		for _, ingress := range service.Status.LoadBalancer.Ingress {
			addresses = append(addresses, ingress.IP, ingress.Hostname)
		}
		addresses = append(addresses, service.Spec.ExternalIPs...)
	case len(service.Spec.ExternalIPs) > 0:
		return service.Spec.ExternalIPs
	default:
		addresses = slices.Clone(service.Spec.ClusterIPs)
	}
	return slices.DeleteFunc(addresses, func(a string) bool { return a == "" || a == corev1.ClusterIPNone })
}

func isIP(address string) bool {
	_, err := netip.ParseAddr(address)
	return err == nil
}

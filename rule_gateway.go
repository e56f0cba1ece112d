package konglet

import (
	"cmp"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// This file resolves a Gateway and its own listeners. rule_listenerset.go adds those of its
// ListenerSets. Their status is made later, in rule_gatewaystatus.go, since it depends on the routes.

const (
	kindGateway     = "Gateway"
	kindListenerSet = "ListenerSet"
	kindNamespace   = "Namespace"
)

const (
	groupGateways = "all Gateways"
	// groupProtocol has the Gateways and ListenerSets that serve one protocol.
	groupProtocol = "the Gateways that serve a protocol"
)

// A gateway is the details of a Gateway's result at stageGateways. It holds nothing that
// depends on routes, addresses or endpoints.
type gateway struct {
	// accepted is false only for a fault outside the listeners.
	accepted metav1.Condition
	// resolved is nil unless it names a certificate to show to backends.
	resolved  *metav1.Condition
	listeners []*listener
	// sets says from where ListenerSets may attach, and taken which places they cannot have.
	sets  namespaceFilter
	taken takenPlaces
}

// resolveGateway runs even for a Gateway that does not decode, whose listeners keep their places.
func resolveGateway(v *view, ref ObjectRef) *result {
	if !v.mayServe(ref.key()) {
		return nil
	}
	object, undecoded := asWritten[*gatewayv1.Gateway](v, ref)
	class, classErr := asWritten[*gatewayv1.GatewayClass](v, ObjectRef{Kind: kindGatewayClass, Name: string(object.Spec.GatewayClassName)})
	if !OwnsGatewayClass(class, v.ControllerName) {
		return nil
	}
	g := &gateway{accepted: gatewayAcceptance(v, object, class), sets: allowedListeners(object)}
	if err := cmp.Or(undecoded, classErr); err != nil {
		g.accepted = conditionFalse(conditionAccepted, reasonInvalid, err.Error())
	}
	item := &Gateway{Source: v.source(kindGateway, object), Class: class.Name, Parameters: parametersOf(class), Addresses: object.Spec.Addresses}
	item.ClientCertificate = g.readClientCertificate(v, item.Source, object.Spec.TLS)
	if object.Spec.Infrastructure != nil && v.claims(featureInfrastructure) {
		item.Infrastructure = object.Spec.Infrastructure
	}
	refusal := within(len(object.Spec.Listeners), maxOwnListeners, "listeners")
	for _, spec := range object.Spec.Listeners {
		l := placeListener(v, ref.key(), item.Source, spec)
		l.secure(v, spec.TLS, frontendOf(object), refusal)
		g.listeners = append(g.listeners, l)
	}
	if refusal == nil {
		markOwnConflicts(g.listeners)
	}
	res := serveListeners(item, g.listeners, isTrue(g.accepted))
	if g.sets.from != gatewayv1.NamespacesFromNone {
		g.taken = placesTakenBy(g.listeners)
		res.uses = append(res.uses, g.taken.groups()...)
		res.config.Gateways = []*Gateway{item} // Its ListenerSets may have the only listeners.
	}
	res.details = g
	return res
}

// serveListeners decides which listeners of a Gateway or a ListenerSet are served, and adds
// them to its item. accepted says that the Gateway is.
func serveListeners(item *Gateway, listeners []*listener, accepted bool) *result {
	res := &result{}
	for _, l := range listeners {
		l.served = accepted && l.valid()
		res.note(traitsOf(item.Source.ObjectRef), l.traits())
		if place := l.keptPlace(); place != nil {
			res.config.Listeners = append(res.config.Listeners, place)
			res.uses = append(res.uses, ObjectRef{Kind: groupProtocol, Name: string(place.Protocol)})
			res.note(portsOf(item.Source.ObjectRef, place.Protocol), place.Port)
			item.Listeners = append(item.Listeners, GatewayListener{*place, l.source, l.certificates, l.tlsOptions, l.clientValidation})
		}
		res.noteTLSHost(l)
		if l.served && len(l.certificates) > 0 {
			l.claim, l.claimErr = res.claim(l.source, l.Hostname, l.certificates[0])
		}
	}
	if len(item.Listeners) > 0 {
		res.config.Gateways = []*Gateway{item}
	}
	res.uses, res.notes = distinct(res.uses), distinct(res.notes)
	res.sortClaims()
	return res
}

// listenerTraits are what a Gateway's status takes from each listener, its ListenerSets' too.
type listenerTraits struct{ udp, insecureFallback bool }

func (l *listener) traits() listenerTraits {
	return listenerTraits{l.Protocol == gatewayv1.UDPProtocolType, l.clientValidation != nil && l.clientValidation.InsecureFallback}
}

// traitsOf is the topic on which those are noted.
func traitsOf(gateway ObjectRef) ObjectRef {
	return derivedName("the traits of the listeners", gateway)
}

// portsOf is the topic on which the listeners that have a place note the port that clients dial.
func portsOf(gateway ObjectRef, protocol gatewayv1.ProtocolType) ObjectRef {
	return derivedName("the "+string(protocol)+" ports", gateway)
}

func gatewayAcceptance(v *view, object *gatewayv1.Gateway, class *gatewayv1.GatewayClass) metav1.Condition {
	spec := &object.Spec
	if c := v.acceptanceOf(class); !isTrue(c) {
		return conditionFalse(conditionAccepted, c.Reason, fmt.Sprintf("GatewayClass %s is not accepted: %s", class.Name, c.Message))
	}
	if spec.Infrastructure != nil && spec.Infrastructure.ParametersRef != nil {
		return conditionFalse(conditionAccepted, gatewayv1.GatewayReasonInvalidParameters, "Konglet takes no parameters; remove infrastructure.parametersRef")
	}
	for _, address := range spec.Addresses {
		if t := ptr.Deref(address.Type, gatewayv1.IPAddressType); t != gatewayv1.IPAddressType && t != gatewayv1.HostnameAddressType {
			return conditionFalse(conditionAccepted, gatewayv1.GatewayReasonUnsupportedAddress, fmt.Sprintf("Addresses of type %q are not supported", t))
		}
	}
	return conditionTrue(conditionAccepted)
}

// markOwnConflicts refuses both of two listeners that have the same owner and conflict.
// One that is displaced is in nobody's way.
func markOwnConflicts(listeners []*listener) {
	rest := slices.DeleteFunc(slices.Clone(listeners), func(l *listener) bool { return l.displaced })
	for _, l := range rest {
		for _, other := range rest {
			if other != l && l.markConflict(other.asRival()) {
				break
			}
		}
	}
}

// A rival is a listener as another sees it that wants the same place.
type rival struct {
	Listener
	owner ObjectRef
}

func (l *listener) asRival() rival { return rival{l.stake, l.owner} }

// markConflict refuses a listener if it cannot be served beside a rival, and reports whether that is so.
func (l *listener) markConflict(r rival) bool {
	reason := conflictBetween(l.stake, r.Listener)
	if reason != "" {
		message := fmt.Sprintf("It cannot be told apart from listener %q of %s on port %d", r.Name, r.owner, l.Port)
		l.conflicted = withReason(conditionTrue(conditionConflicted), reason, message)
		l.accepted = conditionFalse(conditionAccepted, reason, message)
	}
	return reason != ""
}

// conflictBetween returns the reason why two listeners cannot both be served, or "".
func conflictBetween(a, b Listener) gatewayv1.ListenerConditionReason {
	switch {
	case a.Port != b.Port || !isKnownProtocol(a.Protocol) || !isKnownProtocol(b.Protocol):
		return ""
	case (a.Protocol == gatewayv1.UDPProtocolType) != (b.Protocol == gatewayv1.UDPProtocolType):
		return ""
	case a.Protocol != b.Protocol || a.Passthrough != b.Passthrough:
		return gatewayv1.ListenerReasonProtocolConflict
	case a.Hostname == b.Hostname:
		return gatewayv1.ListenerReasonHostnameConflict
	default:
		return ""
	}
}

func indexGateway(Object) []ObjectRef { return []ObjectRef{{Kind: groupGateways}} }

func allowedListeners(object *gatewayv1.Gateway) namespaceFilter {
	allowed := object.Spec.AllowedListeners
	if allowed == nil || allowed.Namespaces == nil {
		return namespaceFilter{from: gatewayv1.NamespacesFromNone}
	}
	return namespaceFilter{ptr.Deref(allowed.Namespaces.From, gatewayv1.NamespacesFromNone), allowed.Namespaces.Selector, object.Namespace}
}

// A namespaceFilter says from where things may attach.
type namespaceFilter struct {
	from     gatewayv1.FromNamespaces
	selector *metav1.LabelSelector
	home     string
}

func (f namespaceFilter) allows(v *view, namespace string) permission {
	switch f.from {
	case gatewayv1.NamespacesFromAll, gatewayv1.NamespacesFromNone:
		return yesIf(f.from == gatewayv1.NamespacesFromAll)
	case gatewayv1.NamespacesFromSame:
		return yesIf(namespace == f.home)
	case gatewayv1.NamespacesFromSelector:
		return v.selects(f.selector, namespace)
	default:
		return maybe
	}
}

// selects is a projection, so that a label which no selector tests resolves nothing again.
func (v *view) selects(written *metav1.LabelSelector, namespace string) permission {
	selector, err := metav1.LabelSelectorAsSelector(written)
	if err != nil {
		return maybe
	}
	// The selectors for all and for none have the same text.
	name := ObjectRef{Kind: fmt.Sprintf("the selection by %q (all: %t)", selector, selector.Empty()), Name: namespace}
	return project(v, name, func(v *view) permission {
		// A namespace that cannot be read matches nothing, not even a NotIn.
		object := get[Object](v, ObjectRef{Kind: kindNamespace, Name: namespace})
		if object == nil && v.hidden(kindNamespace) {
			return maybe
		}
		return yesIf(object != nil && selector.Matches(labels.Set(object.GetLabels())))
	})
}

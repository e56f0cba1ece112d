package konglet

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

const (
	groupGateways     = "all Gateways"
	groupListenerSets = "the ListenerSets of a Gateway"
	// groupProtocol has the Gateways that serve HTTP, or HTTPS.
	groupProtocol = "the Gateways that serve a protocol"
)

// A gateway is one of our Gateways as routes see it. It holds nothing that
// depends on routes, addresses or endpoints, so those do not wake its routes.
type gateway struct {
	// accepted is false only for a fault outside the listeners.
	accepted metav1.Condition
	// listeners are its own, then those of its ListenerSets by age.
	listeners []*listener
	// sets are the ListenerSets that it allows.
	sets []ObjectRef
}

func (g *gateway) listenersOf(owner ObjectRef) (listeners []*listener) {
	for _, l := range g.listeners {
		if l.owner == owner {
			listeners = append(listeners, l)
		}
	}
	return listeners
}

func resolveGateway(v *view, ref ObjectRef) *result {
	if !v.mayServe(ref.key()) {
		return nil
	}
	object := get[*gatewayv1.Gateway](v, ref)
	class := get[*gatewayv1.GatewayClass](v, ObjectRef{Kind: kindGatewayClass, Name: string(object.Spec.GatewayClassName)})
	if !OwnsGatewayClass(class, v.ControllerName) {
		return nil
	}
	g := &gateway{accepted: gatewayAcceptance(object, class)}
	g.addListeners(v, object, v.source(kindGateway, object), object.Spec.Listeners)
	for _, set := range indexed[*gatewayv1.ListenerSet](v, ObjectRef{groupListenerSets, ref.Namespace, ref.Name}) {
		if allowsListenerSet(v, object, set.Namespace) {
			specs := make([]gatewayv1.Listener, len(set.Spec.Listeners))
			for i, entry := range set.Spec.Listeners {
				specs[i] = gatewayv1.Listener(entry)
			}
			g.sets = append(g.sets, refOf(kindListenerSet, set))
			g.addListeners(v, object, v.source(kindListenerSet, set), specs)
		}
	}

	res := &result{gateway: g}
	for _, l := range g.listeners {
		if l.served = isTrue(g.accepted) && l.valid(); !l.served {
			continue
		}
		res.config.Listeners = append(res.config.Listeners, &l.Listener)
		res.uses = append(res.uses, ObjectRef{Kind: groupProtocol, Name: string(l.Protocol)})
		if l.certificate != nil {
			l.claim = res.claim(l.source, l.Hostname, l.certificate)
		}
	}
	return res
}

func gatewayAcceptance(object *gatewayv1.Gateway, class *gatewayv1.GatewayClass) metav1.Condition {
	spec := &object.Spec
	if c := classAcceptance(class); !isTrue(c) {
		return no(conditionAccepted, c.Reason, fmt.Sprintf("GatewayClass %s is not accepted: %s", class.Name, c.Message))
	}
	if spec.Infrastructure != nil && spec.Infrastructure.ParametersRef != nil {
		return no(conditionAccepted, gatewayv1.GatewayReasonInvalidParameters, "Konglet takes no parameters; remove infrastructure.parametersRef")
	}
	if spec.TLS != nil && spec.TLS.Backend != nil && spec.TLS.Backend.ClientCertificateRef != nil {
		return no(conditionAccepted, reasonInvalid, "tls.backend.clientCertificateRef is not supported; annotate the Service with konghq.com/client-cert")
	}
	for _, address := range spec.Addresses {
		if t := gatewayv1.AddressType(orElse(address.Type, string(gatewayv1.IPAddressType))); t != gatewayv1.IPAddressType && t != gatewayv1.HostnameAddressType {
			return no(conditionAccepted, gatewayv1.GatewayReasonUnsupportedAddress, fmt.Sprintf("Addresses of type %q are not supported", t))
		}
	}
	return yes(conditionAccepted)
}

// addListeners adds those of one owner. One that clashes with an earlier
// owner's loses; of the rest, those that clash with each other all do.
func (g *gateway) addListeners(v *view, object *gatewayv1.Gateway, owner Source, specs []gatewayv1.Listener) {
	added := make([]*listener, len(specs))
	for i, spec := range specs {
		added[i] = resolveListener(v, object, owner, spec)
	}
	markConflicts(added, slices.DeleteFunc(slices.Clone(g.listeners), func(l *listener) bool { return !isTrue(l.accepted) }))
	rest := slices.DeleteFunc(slices.Clone(added), func(l *listener) bool { return isTrue(l.conflicted) })
	markConflicts(rest, rest)
	g.listeners = append(g.listeners, added...)
}

func markConflicts(listeners, rivals []*listener) {
	for _, l := range listeners {
		for _, rival := range rivals {
			if reason := conflictBetween(l, rival); reason != "" {
				message := fmt.Sprintf("It cannot be told apart from listener %q of %s on port %d", rival.name, rival.owner, l.Port)
				l.conflicted = because(yes(conditionConflicted), reason, message)
				l.accepted = no(conditionAccepted, reason, message)
				break
			}
		}
	}
}

func indexGateway(Object) []ObjectRef { return []ObjectRef{{Kind: groupGateways}} }

func indexListenerSet(obj Object) []ObjectRef {
	parent, ok := gatewayOfSet(obj.(*gatewayv1.ListenerSet))
	if !ok {
		return nil
	}
	return []ObjectRef{{groupListenerSets, parent.Namespace, parent.Name}}
}

func gatewayOfSet(set *gatewayv1.ListenerSet) (ObjectRef, bool) {
	ref := set.Spec.ParentRef
	parent := ObjectRef{orElse(ref.Kind, kindGateway), orElse(ref.Namespace, set.Namespace), string(ref.Name)}
	return parent, parent.Kind == kindGateway && orElse(ref.Group, gatewayv1.GroupName) == gatewayv1.GroupName
}

func allowsListenerSet(v *view, object *gatewayv1.Gateway, namespace string) bool {
	allowed := object.Spec.AllowedListeners
	if allowed == nil || allowed.Namespaces == nil {
		return false
	}
	from := orElse(allowed.Namespaces.From, string(gatewayv1.NamespacesFromNone))
	return namespaceFilter{gatewayv1.FromNamespaces(from), allowed.Namespaces.Selector, object.Namespace}.allows(v, namespace)
}

// A namespaceFilter says from where things may attach.
type namespaceFilter struct {
	from     gatewayv1.FromNamespaces
	selector *metav1.LabelSelector
	home     string
}

func (f namespaceFilter) allows(v *view, namespace string) bool {
	switch f.from {
	case gatewayv1.NamespacesFromAll:
		return true
	case gatewayv1.NamespacesFromSame:
		return namespace == f.home
	case gatewayv1.NamespacesFromSelector:
		// A namespace that cannot be read matches nothing, not even a NotIn.
		object := get[Object](v, ObjectRef{Kind: kindNamespace, Name: namespace})
		selector, err := metav1.LabelSelectorAsSelector(f.selector)
		return object != nil && err == nil && selector.Matches(labels.Set(object.GetLabels()))
	default:
		return false
	}
}

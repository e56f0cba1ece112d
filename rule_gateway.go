package konglet

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// This file resolves a Gateway and its ListenerSets into listeners. Their status is
// made later, in rule_gatewaystatus.go, since it depends on the routes.

const (
	kindGateway     = "Gateway"
	kindListenerSet = "ListenerSet"
	kindNamespace   = "Namespace"
)

const (
	groupGateways     = "all Gateways"
	groupListenerSets = "the ListenerSets of a Gateway"
	// groupProtocol has the Gateways that serve HTTP, or HTTPS.
	groupProtocol = "the Gateways that serve a protocol"
)

// A gateway is one of our Gateways as routes see it: the details of its result at
// stageParents. It holds nothing that depends on routes, addresses or endpoints,
// so a change to those does not resolve its routes again.
type gateway struct {
	// accepted is false only for a fault outside the listeners.
	accepted metav1.Condition
	// resolved is nil unless it names a certificate to show to backends.
	resolved *metav1.Condition
	// listeners are its own, then those of its ListenerSets by age.
	listeners []*listener
	// byOwner has the same listeners under the Gateway and each ListenerSet that it allows.
	byOwner map[ObjectRef][]*listener
	// ports are those that clients dial, of the listeners that have a place.
	ports []ProxyPort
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
	g := &gateway{accepted: gatewayAcceptance(v, object, class), byOwner: map[ObjectRef][]*listener{}}
	if err := cmp.Or(undecoded, classErr); err != nil {
		g.accepted = conditionFalse(conditionAccepted, reasonInvalid, err.Error())
	}
	item := &Gateway{Source: v.source(kindGateway, object), Class: class.Name, Parameters: parametersOf(class), Addresses: object.Spec.Addresses}
	item.ClientCertificate = g.readClientCertificate(v, item.Source, object.Spec.TLS)
	if object.Spec.Infrastructure != nil && v.claims(featureInfrastructure) {
		item.Infrastructure = object.Spec.Infrastructure
	}
	taken := takenPlaces{}
	g.addListeners(v, object, item.Source, object.Spec.Listeners, nil, taken)
	for _, obj := range indexed[Object](v, ObjectRef{groupListenerSets, ref.Namespace, ref.Name}) {
		set, err := partOf[*gatewayv1.ListenerSet](obj)
		switch allowsListenerSet(v, object, obj.GetNamespace()) {
		case no:
			continue
		case maybe:
			err = errors.New("it is not known whether the Gateway's allowedListeners select its namespace")
		}
		specs := make([]gatewayv1.Listener, len(set.Spec.Listeners))
		for i, entry := range set.Spec.Listeners {
			specs[i] = gatewayv1.Listener(entry)
		}
		g.addListeners(v, object, v.source(kindListenerSet, obj), specs, err, taken)
	}
	return g.finish(item)
}

// finish decides which listeners are served, and makes the result.
func (g *gateway) finish(item *Gateway) *result {
	res := &result{details: g}
	for _, l := range g.listeners {
		l.served = isTrue(g.accepted) && l.valid()
		if place := l.keptPlace(); place != nil {
			res.config.Listeners, g.ports = append(res.config.Listeners, place), append(g.ports, ProxyPort{place.Protocol, place.Port})
			res.uses = append(res.uses, ObjectRef{Kind: groupProtocol, Name: string(place.Protocol)})
			item.Listeners = append(item.Listeners, GatewayListener{*place, l.source, l.certificates, l.tlsOptions, l.clientValidation})
		}
		if l.served && len(l.certificates) > 0 {
			l.claim, l.claimErr = res.claim(l.source, l.Hostname, l.certificates[0])
		}
	}
	if len(item.Listeners) > 0 {
		res.config.Gateways = []*Gateway{item}
	}
	res.uses, g.ports = distinct(res.uses), distinct(g.ports)
	res.sortClaims()
	return res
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

// addListeners adds the listeners of a Gateway or of one ListenerSet. One that
// conflicts with a listener added earlier is refused, and the earlier one stays.
// If two of the same owner conflict, both are refused. All are if refusal is set, or
// if the owner is over budget.
func (g *gateway) addListeners(v *view, object *gatewayv1.Gateway, owner Source, specs []gatewayv1.Listener, refusal error, taken takenPlaces) {
	refusal = cmp.Or(refusal,
		within(len(specs), maxOwnListeners, "listeners"),
		within(len(g.listeners)+len(specs), maxListeners, "listeners, counting those of the Gateway and its older ListenerSets"))
	added := make([]*listener, len(specs))
	for i, spec := range specs {
		added[i] = resolveListener(v, object, owner, spec, refusal)
		added[i].markConflict(taken.rivalsOf(added[i]))
		added[i].displaced = isTrue(added[i].conflicted)
	}
	g.listeners, g.byOwner[owner.ObjectRef] = append(g.listeners, added...), added
	if refusal != nil {
		return
	}
	rest := slices.DeleteFunc(slices.Clone(added), func(l *listener) bool { return isTrue(l.conflicted) })
	for _, l := range rest {
		l.markConflict(rest)
	}
	for _, l := range rest {
		if isTrue(l.accepted) {
			taken.add(l)
		}
	}
}

// takenPlaces has the accepted listeners of a Gateway, so that one more can find its rivals
// without visiting them all. Those that share a port differ only in hostname, so the first
// stands for them all in a conflict of protocols.
type takenPlaces map[listenerPlace]*listener

// A listenerPlace is a hostname on a port or, with wholePort, the port itself.
type listenerPlace struct {
	port           int32
	udp, wholePort bool
	hostname       string
}

func (l *listener) places() (port, host listenerPlace) {
	udp := l.Protocol == gatewayv1.UDPProtocolType
	return listenerPlace{port: l.Port, udp: udp, wholePort: true}, listenerPlace{port: l.Port, udp: udp, hostname: l.Hostname}
}

func (t takenPlaces) add(l *listener) {
	port, host := l.places()
	t[port], t[host] = cmp.Or(t[port], l), l
}

func (t takenPlaces) rivalsOf(l *listener) []*listener {
	port, host := l.places()
	return slices.DeleteFunc([]*listener{t[port], t[host]}, func(rival *listener) bool { return rival == nil })
}

func (l *listener) markConflict(rivals []*listener) {
	for _, rival := range rivals {
		if reason := conflictBetween(l, rival); reason != "" {
			message := fmt.Sprintf("It cannot be told apart from listener %q of %s on port %d", rival.Name, rival.owner, l.Port)
			l.conflicted = withReason(conditionTrue(conditionConflicted), reason, message)
			l.accepted = conditionFalse(conditionAccepted, reason, message)
			return
		}
	}
}

// conflictBetween returns the reason why two listeners cannot both be served, or "".
func conflictBetween(a, b *listener) gatewayv1.ListenerConditionReason {
	switch {
	case a == b || a.Port != b.Port || !isKnownProtocol(a.Protocol) || !isKnownProtocol(b.Protocol):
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

func indexListenerSet(obj Object) []ObjectRef {
	parent, ok := gatewayOfSet(obj.(*gatewayv1.ListenerSet))
	if !ok {
		return nil
	}
	return []ObjectRef{{groupListenerSets, parent.Namespace, parent.Name}}
}

// gatewayOfSet returns the parent of a ListenerSet, and reports whether that is a
// Gateway.
func gatewayOfSet(set *gatewayv1.ListenerSet) (ObjectRef, bool) {
	ref := set.Spec.ParentRef
	parent := defaultsTo(gatewayv1.GroupName, kindGateway, set.Namespace).read(ref.Group, ref.Kind, ref.Namespace, ref.Name)
	return parent.ObjectRef, parent.is(gatewayv1.GroupName, kindGateway)
}

func allowsListenerSet(v *view, object *gatewayv1.Gateway, namespace string) permission {
	allowed := object.Spec.AllowedListeners
	if allowed == nil || allowed.Namespaces == nil {
		return no
	}
	from := ptr.Deref(allowed.Namespaces.From, gatewayv1.NamespacesFromNone)
	return namespaceFilter{from, allowed.Namespaces.Selector, object.Namespace}.allows(v, namespace)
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
		// A namespace that cannot be read matches nothing, not even a NotIn.
		object := get[Object](v, ObjectRef{Kind: kindNamespace, Name: namespace})
		selector, err := metav1.LabelSelectorAsSelector(f.selector)
		if err != nil || (object == nil && v.hidden(kindNamespace)) {
			return maybe
		}
		return yesIf(object != nil && selector.Matches(labels.Set(object.GetLabels())))
	default:
		return maybe
	}
}

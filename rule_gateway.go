package konglet

import (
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

	res := &result{details: g}
	for _, l := range g.listeners {
		l.served = isTrue(g.accepted) && l.valid()
		if !l.served {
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
		return conditionFalse(conditionAccepted, c.Reason, fmt.Sprintf("GatewayClass %s is not accepted: %s", class.Name, c.Message))
	}
	if spec.Infrastructure != nil && spec.Infrastructure.ParametersRef != nil {
		return conditionFalse(conditionAccepted, gatewayv1.GatewayReasonInvalidParameters, "Konglet takes no parameters; remove infrastructure.parametersRef")
	}
	if spec.TLS != nil && spec.TLS.Backend != nil && spec.TLS.Backend.ClientCertificateRef != nil {
		return conditionFalse(conditionAccepted, reasonInvalid, "tls.backend.clientCertificateRef is not supported; annotate the Service with konghq.com/client-cert")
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
// If two of the same owner conflict, both are refused.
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
				l.conflicted = withReason(conditionTrue(conditionConflicted), reason, message)
				l.accepted = conditionFalse(conditionAccepted, reason, message)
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

// gatewayOfSet returns the parent of a ListenerSet, and reports whether that is a
// Gateway.
func gatewayOfSet(set *gatewayv1.ListenerSet) (ObjectRef, bool) {
	ref := set.Spec.ParentRef
	parent := referent(ptr.Deref(ref.Kind, kindGateway), ref.Namespace, ref.Name, set.Namespace)
	return parent, parent.Kind == kindGateway && ptr.Deref(ref.Group, gatewayv1.GroupName) == gatewayv1.GroupName
}

func allowsListenerSet(v *view, object *gatewayv1.Gateway, namespace string) bool {
	allowed := object.Spec.AllowedListeners
	if allowed == nil || allowed.Namespaces == nil {
		return false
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

// A listener is one entry of a Gateway or ListenerSet, with the conditions that it
// has earned.
type listener struct {
	Listener
	name   gatewayv1.SectionName
	source Source
	owner  ObjectRef
	// routes is the group that its accepted routes join, so that they can be counted.
	routes ObjectRef

	// kinds and namespaces say which routes may attach.
	kinds      []string
	namespaces namespaceFilter

	accepted, resolved, conflicted metav1.Condition
	// needsCertificate listeners end TLS, and are not served without one.
	needsCertificate bool
	certificate      *Certificate
	// claim is its bid for its hostname's certificate, which an older object may win.
	claim *ServerName
	// served means that both the listener and its Gateway are valid.
	served bool
}

func (l *listener) valid() bool {
	return isTrue(l.accepted) && len(l.kinds) > 0 && (l.certificate != nil || !l.needsCertificate)
}

// isKnownProtocol reports whether a listener may have a protocol.
func isKnownProtocol(protocol gatewayv1.ProtocolType) bool {
	return isHTTP(protocol) ||
		protocol == gatewayv1.TLSProtocolType || protocol == gatewayv1.TCPProtocolType || protocol == gatewayv1.UDPProtocolType
}

// routeKindsFor returns the kinds of route that are switched on and can attach to a
// listener of a protocol.
func routeKindsFor(v *view, protocol gatewayv1.ProtocolType) (kinds []string) {
	for _, row := range v.kinds().enabled {
		if row.routeStatus != nil && slices.Contains(row.protocols, protocol) {
			kinds = append(kinds, row.Name)
		}
	}
	return kinds
}

func isHTTP(protocol gatewayv1.ProtocolType) bool {
	return protocol == gatewayv1.HTTPProtocolType || protocol == gatewayv1.HTTPSProtocolType
}

func resolveListener(v *view, object *gatewayv1.Gateway, owner Source, spec gatewayv1.Listener) *listener {
	l := &listener{
		Listener:   Listener{Protocol: spec.Protocol, Port: spec.Port, Hostname: string(ptr.Deref(spec.Hostname, ""))},
		name:       spec.Name,
		source:     owner,
		owner:      owner.ObjectRef,
		routes:     ObjectRef{"the routes on a listener of a " + owner.Kind, owner.Namespace, owner.Name + "/" + string(spec.Name)},
		namespaces: namespaceFilter{from: gatewayv1.NamespacesFromSame, home: owner.Namespace},
		accepted:   conditionTrue(conditionAccepted),
		resolved:   conditionTrue(conditionResolvedRefs),
		conflicted: conditionFalse(conditionConflicted, gatewayv1.ListenerReasonNoConflicts, ""),
	}
	if !isKnownProtocol(spec.Protocol) {
		l.accepted = conditionFalse(conditionAccepted, gatewayv1.ListenerReasonUnsupportedProtocol,
			fmt.Sprintf("The protocol %q is none of HTTP, HTTPS, TLS, TCP and UDP", spec.Protocol))
		return l
	}
	l.allowRoutes(v, spec.AllowedRoutes)
	if spec.Protocol == gatewayv1.HTTPSProtocolType || spec.Protocol == gatewayv1.TLSProtocolType {
		l.configureTLS(v, spec.TLS)
	}
	var mapped bool
	l.TargetPort, mapped = v.targetPort(spec.Protocol, spec.Port)
	if problem := portProblem(v.capabilities().Ports, l.Listener, mapped); problem != "" {
		l.accepted = conditionFalse(conditionAccepted, gatewayv1.ListenerReasonPortUnavailable, problem)
	}
	if spec.Protocol == gatewayv1.HTTPSProtocolType && validatesClients(object, spec.Port) {
		l.accepted = conditionFalse(conditionAccepted, gatewayv1.ListenerReasonUnsupportedValue,
			"Validating client certificates (tls.frontend) is not supported, and the listener is not served without it")
	}
	return l
}

func (l *listener) allowRoutes(v *view, allowed *gatewayv1.AllowedRoutes) {
	possible := routeKindsFor(v, l.Protocol)
	if allowed == nil {
		allowed = &gatewayv1.AllowedRoutes{}
	}
	if n := allowed.Namespaces; n != nil {
		l.namespaces.from, l.namespaces.selector = ptr.Deref(n.From, l.namespaces.from), n.Selector
	}
	if len(allowed.Kinds) == 0 {
		l.kinds = possible
		if len(possible) == 0 {
			l.resolved = conditionFalse(conditionResolvedRefs, gatewayv1.ListenerReasonInvalidRouteKinds, "The route kinds for this protocol are switched off")
		}
	}
	for _, k := range allowed.Kinds {
		if kind := string(k.Kind); ptr.Deref(k.Group, gatewayv1.GroupName) != gatewayv1.GroupName || !slices.Contains(possible, kind) {
			l.resolved = conditionFalse(conditionResolvedRefs, gatewayv1.ListenerReasonInvalidRouteKinds,
				fmt.Sprintf("The kind %q is not served on %s listeners", kind, l.Protocol))
		} else if !slices.Contains(l.kinds, kind) {
			l.kinds = append(l.kinds, kind)
		}
	}
}

// configureTLS checks every certificate. The first is the one that is served.
func (l *listener) configureTLS(v *view, config *gatewayv1.ListenerTLSConfig) {
	if config != nil && ptr.Deref(config.Mode, "") == gatewayv1.TLSModePassthrough && l.Protocol == gatewayv1.TLSProtocolType {
		l.Passthrough = true
		return
	}
	if config == nil && l.Protocol == gatewayv1.HTTPSProtocolType {
		l.resolved.Message = "The listener has no tls, so clients get the proxy's default certificate"
		return
	}
	l.needsCertificate = true
	refuse := func(reason gatewayv1.ListenerConditionReason, message string) {
		l.certificate, l.resolved = nil, conditionFalse(conditionResolvedRefs, reason, message)
	}
	if config == nil || len(config.CertificateRefs) == 0 {
		refuse(gatewayv1.ListenerReasonInvalidCertificateRef, "The listener names no certificate")
		return
	}
	for i, ref := range config.CertificateRefs {
		group := string(ptr.Deref(ref.Group, ""))
		secret := referent(ptr.Deref(ref.Kind, kindSecret), ref.Namespace, ref.Name, l.owner.Namespace)
		if !v.mayRefer(l.source, group, secret) {
			refuse(gatewayv1.ListenerReasonRefNotPermitted, fmt.Sprintf("No ReferenceGrant allows the use of %s", secret))
			return
		}
		if group != "" || secret.Kind != kindSecret {
			refuse(gatewayv1.ListenerReasonInvalidCertificateRef, fmt.Sprintf("%s in group %q is not a Secret", secret, group))
			return
		}
		certificate, err := v.certificate(secret)
		if err != nil {
			refuse(gatewayv1.ListenerReasonInvalidCertificateRef, err.Error())
			return
		}
		if i == 0 {
			l.certificate = certificate
		} else {
			l.resolved.Message = "Of several certificates, only the first is served"
		}
	}
}

// validatesClients reports whether a Gateway asks for clients' certificates to be
// checked on a port.
func validatesClients(object *gatewayv1.Gateway, port int32) bool {
	if object.Spec.TLS == nil || object.Spec.TLS.Frontend == nil {
		return false
	}
	for _, override := range object.Spec.TLS.Frontend.PerPort {
		if override.Port == port {
			return override.TLS.Validation != nil
		}
	}
	return object.Spec.TLS.Frontend.Default.Validation != nil
}

// portProblem says why the proxy has no port for a listener, or returns "".
// Unless the publish Service has mapped it, an HTTP listener can do with any
// port of its protocol, so that one on 80 works with a proxy on 8000.
func portProblem(ports []ProxyPort, l Listener, mapped bool) string {
	var offered []int32
	for _, p := range ports {
		if p.Protocol == l.Protocol {
			offered = append(offered, p.Port)
		}
	}
	anyWillDo := isHTTP(l.Protocol) && !mapped && len(offered) > 0
	switch {
	case ports == nil || slices.Contains(offered, l.TargetPort) || anyWillDo:
		return ""
	case len(offered) == 0:
		return fmt.Sprintf("The proxy does not listen for %s on any port; have it listen on %d", l.Protocol, l.TargetPort)
	default:
		return fmt.Sprintf("The proxy listens for %s on %v, not on %d; add that port, or map %d to one of them in the publish Service",
			l.Protocol, offered, l.TargetPort, l.Port)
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

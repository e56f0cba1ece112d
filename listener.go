package konglet

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// A listener is one entry of a Gateway or ListenerSet, judged.
type listener struct {
	Listener
	name   gatewayv1.SectionName
	source Source
	owner  ObjectRef
	// routes is the group that its accepted routes join.
	routes ObjectRef

	kinds      []string
	namespaces namespaceFilter

	accepted, resolved, conflicted metav1.Condition
	// needsCertificate listeners end TLS, and are not served without one.
	needsCertificate bool
	certificate      *Certificate
	claim            *ServerName
	served           bool
}

func (l *listener) valid() bool {
	return isTrue(l.accepted) && len(l.kinds) > 0 && (l.certificate != nil || !l.needsCertificate)
}

// routeKindsFor returns nothing for a protocol that we do not serve.
func routeKindsFor(protocol gatewayv1.ProtocolType) []string {
	switch protocol {
	case gatewayv1.HTTPProtocolType, gatewayv1.HTTPSProtocolType:
		return []string{kindHTTPRoute, kindGRPCRoute}
	case gatewayv1.TLSProtocolType:
		return []string{kindTLSRoute}
	case gatewayv1.TCPProtocolType:
		return []string{kindTCPRoute}
	case gatewayv1.UDPProtocolType:
		return []string{kindUDPRoute}
	default:
		return nil
	}
}

func isHTTP(protocol gatewayv1.ProtocolType) bool {
	return protocol == gatewayv1.HTTPProtocolType || protocol == gatewayv1.HTTPSProtocolType
}

func resolveListener(v *view, object *gatewayv1.Gateway, owner Source, spec gatewayv1.Listener) *listener {
	l := &listener{
		Listener:   Listener{Protocol: spec.Protocol, Port: spec.Port, Hostname: orElse(spec.Hostname, "")},
		name:       spec.Name,
		source:     owner,
		owner:      owner.ObjectRef,
		routes:     ObjectRef{"the routes on a listener of a " + owner.Kind, owner.Namespace, owner.Name + "/" + string(spec.Name)},
		namespaces: namespaceFilter{from: gatewayv1.NamespacesFromSame, home: owner.Namespace},
		accepted:   yes(conditionAccepted),
		resolved:   yes(conditionResolvedRefs),
		conflicted: no(conditionConflicted, gatewayv1.ListenerReasonNoConflicts, ""),
	}
	if routeKindsFor(spec.Protocol) == nil {
		l.accepted = no(conditionAccepted, gatewayv1.ListenerReasonUnsupportedProtocol,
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
		l.accepted = no(conditionAccepted, gatewayv1.ListenerReasonPortUnavailable, problem)
	}
	if spec.Protocol == gatewayv1.HTTPSProtocolType && validatesClients(object, spec.Port) {
		l.accepted = no(conditionAccepted, gatewayv1.ListenerReasonUnsupportedValue,
			"Validating client certificates (tls.frontend) is not supported, and the listener is not served without it")
	}
	return l
}

func (l *listener) allowRoutes(v *view, allowed *gatewayv1.AllowedRoutes) {
	possible := slices.DeleteFunc(routeKindsFor(l.Protocol), func(kind string) bool { _, on := v.resolver.kinds[kind]; return !on })
	if allowed == nil {
		allowed = &gatewayv1.AllowedRoutes{}
	}
	if n := allowed.Namespaces; n != nil {
		l.namespaces.from, l.namespaces.selector = gatewayv1.FromNamespaces(orElse(n.From, string(l.namespaces.from))), n.Selector
	}
	if len(allowed.Kinds) == 0 {
		if l.kinds = possible; len(possible) == 0 {
			l.resolved = no(conditionResolvedRefs, gatewayv1.ListenerReasonInvalidRouteKinds, "The route kinds for this protocol are switched off")
		}
	}
	for _, k := range allowed.Kinds {
		if kind := string(k.Kind); orElse(k.Group, gatewayv1.GroupName) != gatewayv1.GroupName || !slices.Contains(possible, kind) {
			l.resolved = no(conditionResolvedRefs, gatewayv1.ListenerReasonInvalidRouteKinds,
				fmt.Sprintf("The kind %q is not served on %s listeners", kind, l.Protocol))
		} else if !slices.Contains(l.kinds, kind) {
			l.kinds = append(l.kinds, kind)
		}
	}
}

// configureTLS checks every certificate. The first is the one that is served.
func (l *listener) configureTLS(v *view, config *gatewayv1.ListenerTLSConfig) {
	if config != nil && config.Mode != nil && *config.Mode == gatewayv1.TLSModePassthrough && l.Protocol == gatewayv1.TLSProtocolType {
		l.Passthrough = true
		return
	}
	if config == nil && l.Protocol == gatewayv1.HTTPSProtocolType {
		l.resolved.Message = "The listener has no tls, so clients get the proxy's default certificate"
		return
	}
	l.needsCertificate = true
	refuse := func(reason gatewayv1.ListenerConditionReason, message string) {
		l.certificate, l.resolved = nil, no(conditionResolvedRefs, reason, message)
	}
	if config == nil || len(config.CertificateRefs) == 0 {
		refuse(gatewayv1.ListenerReasonInvalidCertificateRef, "The listener names no certificate")
		return
	}
	for i, ref := range config.CertificateRefs {
		group := orElse(ref.Group, "")
		secret := ObjectRef{orElse(ref.Kind, kindSecret), orElse(ref.Namespace, l.owner.Namespace), string(ref.Name)}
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
	switch {
	case ports == nil || slices.Contains(offered, l.TargetPort) || isHTTP(l.Protocol) && !mapped && len(offered) > 0:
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
	case a == b || a.Port != b.Port || routeKindsFor(a.Protocol) == nil || routeKindsFor(b.Protocol) == nil:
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

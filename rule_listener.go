package konglet

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// This file resolves one listener, taken alone: its port and its allowed routes.
// rule_gatewaytls.go reads its TLS settings.

// A listener is one entry of a Gateway or ListenerSet, with the conditions that it
// has earned.
type listener struct {
	attachPoint
	source Source
	// stake is the listener as it competes with others for its port. It lacks the TLS mode if the
	// proxy can have both on one port.
	stake Listener

	accepted, resolved, conflicted metav1.Condition
	// needsCertificate listeners end TLS, and are not served without one.
	needsCertificate bool
	certificates     []*Certificate
	tlsOptions       map[gatewayv1.AnnotationKey]gatewayv1.AnnotationValue
	clientValidation *ClientValidation
	// claim is its bid for its hostname's certificate, which an older object may win.
	claim    *ServerName
	claimErr error
}

// An attachPoint is all that a route sees of a listener. A change to the rest, such as a
// renewed certificate, resolves no route again.
type attachPoint struct {
	Listener
	owner ObjectRef
	// routes is the group that its accepted routes join, so that they can be counted.
	routes ObjectRef
	// kinds and namespaces say which routes may attach.
	kinds      []string
	namespaces namespaceFilter

	// place is where its requests arrive, served or not. It is nil if the proxy has no such port.
	place *Listener
	// checksClients says that the Gateway asks for clients' certificates on its port.
	checksClients bool
	// displaced says that it conflicts with a listener that has won, and not with one that is refused too.
	displaced bool
	// served means that both the listener and its Gateway are valid.
	served bool
}

func (l *listener) valid() bool {
	return isTrue(l.accepted) && len(l.kinds) > 0 && (len(l.certificates) > 0 || !l.needsCertificate)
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

// placeListener reads all of a listener that needs no Secret or ConfigMap. secure reads the rest.
func placeListener(v *view, gateway Key, owner Source, spec gatewayv1.Listener) *listener {
	l := &listener{
		attachPoint: attachPoint{
			Listener: Listener{
				Protocol: spec.Protocol, Port: spec.Port, Hostname: string(ptr.Deref(spec.Hostname, "")), Gateway: gateway, Name: string(spec.Name),
			},
			owner:      owner.ObjectRef,
			routes:     ObjectRef{"the routes on a listener of a " + owner.Kind, owner.Namespace, owner.Name + "/" + string(spec.Name)},
			namespaces: namespaceFilter{from: gatewayv1.NamespacesFromSame, home: owner.Namespace},
		},
		source:     owner,
		accepted:   conditionTrue(conditionAccepted),
		resolved:   conditionTrue(conditionResolvedRefs),
		conflicted: conditionFalse(conditionConflicted, gatewayv1.ListenerReasonNoConflicts, ""),
	}
	if !isKnownProtocol(spec.Protocol) {
		l.accepted = conditionFalse(conditionAccepted, gatewayv1.ListenerReasonUnsupportedProtocol,
			fmt.Sprintf("The protocol %q is none of HTTP, HTTPS, TLS, TCP and UDP", spec.Protocol))
		l.readAllowedNamespaces(spec.AllowedRoutes)
		l.stake, l.place = l.Listener, guessPlace(v, l.Listener, spec.TLS != nil)
		return l
	}
	l.readAllowedNamespaces(spec.AllowedRoutes)
	l.readAllowedKinds(v, ptr.Deref(spec.AllowedRoutes, gatewayv1.AllowedRoutes{}).Kinds)
	l.Passthrough = spec.Protocol == gatewayv1.TLSProtocolType && spec.TLS != nil && ptr.Deref(spec.TLS.Mode, "") == gatewayv1.TLSModePassthrough
	if spec.TLS != nil && len(spec.TLS.Options) > 0 && v.claims(FeatureTLSOptions) {
		l.tlsOptions = spec.TLS.Options
	}
	var mapped bool
	l.TargetPort, mapped = v.targetPort(spec.Protocol, spec.Port)
	l.stake = l.Listener
	l.stake.Passthrough = l.Passthrough && !v.claims(featureMixedTLS)
	if problem := portProblem(v.capabilities().Ports, l.Listener, mapped); problem != "" {
		l.accepted = conditionFalse(conditionAccepted, gatewayv1.ListenerReasonPortUnavailable, problem)
	} else {
		l.place = new(l.Listener)
	}
	return l
}

// secure reads a listener's certificates and the check of its clients. If its owner is
// refused then so is it, and no certificate is read.
func (l *listener) secure(v *view, spec *gatewayv1.ListenerTLSConfig, frontend *gatewayv1.FrontendTLSConfig, refusal error) {
	if !isKnownProtocol(l.Protocol) {
		return
	}
	endsTLS := !l.Passthrough && (l.Protocol == gatewayv1.HTTPSProtocolType || l.Protocol == gatewayv1.TLSProtocolType)
	if endsTLS && refusal == nil {
		l.readCertificates(v, spec)
	}
	if validation := frontendValidation(frontend, l.Port); validation != nil && l.Protocol == gatewayv1.HTTPSProtocolType {
		l.readClientValidation(v, Source{ObjectRef: l.gateway(), Group: gatewayv1.GroupName}, validation)
	}
	if refusal != nil {
		l.accepted = conditionFalse(conditionAccepted, reasonInvalid, fmt.Sprintf("%s is refused: %v", l.owner, refusal))
	}
}

func (l Listener) gateway() ObjectRef {
	return ObjectRef{kindGateway, l.Gateway.Namespace, l.Gateway.Name}
}

// guessPlace returns where the requests for a listener of an unknown protocol arrive,
// or nil. It may be a known protocol in the wrong case. Otherwise it is taken for HTTP
// or HTTPS, if the proxy is known to answer that on its very port.
func guessPlace(v *view, l Listener, hasTLS bool) *Listener {
	l.Protocol = gatewayv1.ProtocolType(strings.ToUpper(string(l.Protocol)))
	ports, guessed := v.capabilities().Ports, !isKnownProtocol(l.Protocol)
	if guessed && hasTLS {
		l.Protocol = gatewayv1.HTTPSProtocolType
	} else if guessed {
		l.Protocol = gatewayv1.HTTPProtocolType
	}
	var mapped bool
	l.TargetPort, mapped = v.targetPort(l.Protocol, l.Port)
	if (guessed && ports == nil) || portProblem(ports, l, mapped || guessed) != "" {
		return nil
	}
	return &l
}

// admits says whether a route may attach. That is unknown of a listener that names no
// kind which is served, if the route is of a kind that could be served in its place.
func (l *attachPoint) admits(v *view, route ObjectRef) permission {
	switch {
	case slices.Contains(l.kinds, route.Kind):
		return l.namespaces.allows(v, route.Namespace)
	case len(l.kinds) == 0 && l.place != nil && slices.Contains(v.row(route.Kind).protocols, l.place.Protocol):
		return min(maybe, l.namespaces.allows(v, route.Namespace))
	default:
		return no
	}
}

func (l *listener) readAllowedNamespaces(allowed *gatewayv1.AllowedRoutes) {
	if allowed != nil && allowed.Namespaces != nil {
		l.namespaces.from, l.namespaces.selector = ptr.Deref(allowed.Namespaces.From, l.namespaces.from), allowed.Namespaces.Selector
	}
}

func (l *listener) readAllowedKinds(v *view, allowed []gatewayv1.RouteGroupKind) {
	possible := routeKindsFor(v, l.Protocol)
	if len(allowed) == 0 {
		l.kinds = possible
		if len(possible) == 0 {
			l.resolved = conditionFalse(conditionResolvedRefs, gatewayv1.ListenerReasonInvalidRouteKinds, "The route kinds for this protocol are switched off")
		}
	}
	for _, k := range allowed {
		if kind := string(k.Kind); !defaultsTo(gatewayv1.GroupName, "", "").read(k.Group, &k.Kind, nil, "").is(gatewayv1.GroupName, possible...) {
			l.resolved = conditionFalse(conditionResolvedRefs, gatewayv1.ListenerReasonInvalidRouteKinds,
				fmt.Sprintf("The kind %q is not served on %s listeners", kind, l.Protocol))
		} else if !slices.Contains(l.kinds, kind) {
			l.kinds = append(l.kinds, kind)
		}
	}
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

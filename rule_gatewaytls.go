package konglet

import (
	"cmp"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// This file reads a Gateway's TLS settings: its listeners' certificates, the check of
// clients' certificates, and the certificate that it shows to backends.

// readCertificates checks every certificate of a listener that ends TLS. Those that are
// usable are served, or only the first of them, and the first that is not goes into ResolvedRefs.
func (l *listener) readCertificates(v *view, config *gatewayv1.ListenerTLSConfig) {
	if config == nil && l.Protocol == gatewayv1.HTTPSProtocolType {
		l.resolved.Message = "The listener has no tls, so clients get the proxy's default certificate"
		return
	}
	l.needsCertificate = true
	if config == nil || len(config.CertificateRefs) == 0 {
		l.resolved = conditionFalse(conditionResolvedRefs, gatewayv1.ListenerReasonInvalidCertificateRef, "The listener names no certificate")
		return
	}
	servesAll := len(config.CertificateRefs) > 1 && v.claims(FeatureListenerCertificates)
	if len(config.CertificateRefs) > 1 && !servesAll && isTrue(l.resolved) {
		l.resolved.Message = "Of several certificates, only the first is served"
	}
	for _, ref := range slices.Backward(config.CertificateRefs) {
		to := defaultsTo("", kindSecret, l.owner.Namespace).read(ref.Group, ref.Kind, ref.Namespace, ref.Name)
		if certificate, problem := v.listenerCertificate(l.source, to); certificate != nil {
			l.certificates = slices.Insert(l.certificates, 0, certificate)
		} else {
			l.resolved = problem
		}
	}
	if !servesAll && len(l.certificates) > 1 {
		l.certificates = l.certificates[:1]
	}
}

// listenerCertificate follows a certificateRef. If that fails, it returns a false ResolvedRefs.
func (v *view) listenerCertificate(from Source, to reference) (*Certificate, metav1.Condition) {
	const invalid = gatewayv1.ListenerReasonInvalidCertificateRef
	if !v.mayRefer(from, to) {
		return nil, conditionFalse(conditionResolvedRefs, gatewayv1.ListenerReasonRefNotPermitted, fmt.Sprintf("No ReferenceGrant allows the use of %s", to.ObjectRef))
	}
	if !to.is("", kindSecret) {
		return nil, conditionFalse(conditionResolvedRefs, invalid, fmt.Sprintf("%s in group %q is not a Secret", to.ObjectRef, to.group))
	}
	certificate, err := v.certificate(to.ObjectRef)
	if err != nil {
		return nil, conditionFalse(conditionResolvedRefs, invalid, err.Error())
	}
	return certificate, metav1.Condition{}
}

// frontendOf returns nil for a Gateway that is nil, or checks no client.
func frontendOf(object *gatewayv1.Gateway) *gatewayv1.FrontendTLSConfig {
	if object == nil || object.Spec.TLS == nil {
		return nil
	}
	return object.Spec.TLS.Frontend
}

// frontendValidation returns how a Gateway wants clients' certificates checked on a port, or nil.
func frontendValidation(frontend *gatewayv1.FrontendTLSConfig, port int32) *gatewayv1.FrontendTLSValidation {
	if frontend == nil {
		return nil
	}
	for _, override := range frontend.PerPort {
		if override.Port == port {
			return override.TLS.Validation
		}
	}
	return frontend.Default.Validation
}

// readClientValidation refuses a listener whose clients cannot be checked as its Gateway asks.
func (l *listener) readClientValidation(v *view, gateway Source, spec *gatewayv1.FrontendTLSValidation) {
	l.checksClients = true
	unsupported := func(what string, feature gatewayv1.FeatureName) {
		message := what + " is not supported, and the listener is not served without it"
		l.accepted = conditionFalse(conditionAccepted, gatewayv1.ListenerReasonUnsupportedValue, v.withRemedy(message, feature))
	}
	if !v.claims(featureClientValidation) {
		unsupported("Validating client certificates (tls.frontend)", featureClientValidation)
		return
	}
	// From here on, a listener that is refused trusts nobody.
	l.clientValidation = &ClientValidation{}
	mode := cmp.Or(spec.Mode, gatewayv1.AllowValidOnly)
	if mode != gatewayv1.AllowValidOnly && (mode != gatewayv1.AllowInsecureFallback || !v.claims(featureInsecureFallback)) {
		unsupported(fmt.Sprintf("The mode %q of tls.frontend", mode), featureInsecureFallback)
		return
	}
	var cas []*CACertificate
	var nameBytes int
	for _, ref := range spec.CACertificateRefs {
		found, problem := v.frontendCAs(gateway, defaultsTo("", "", gateway.Namespace).read(&ref.Group, &ref.Kind, ref.Namespace, ref.Name))
		cas, nameBytes = append(cas, found...), nameBytes+v.subjectBytes(found)
		if found == nil && isTrue(l.resolved) {
			l.resolved = problem
		}
	}
	if err := cmp.Or(within(len(cas), maxCAs, "CA certificates"), within(nameBytes, maxSubjectBytes, "bytes in the subjects of its CAs")); err != nil {
		l.accepted = conditionFalse(conditionAccepted, reasonInvalid, "tls.frontend: "+err.Error())
		return
	}
	if len(cas) == 0 {
		l.accepted = conditionFalse(conditionAccepted, gatewayv1.ListenerReasonNoValidCACertificate, "No CA certificate of tls.frontend is valid")
		return
	}
	l.clientValidation = &ClientValidation{CACertificates: cas, InsecureFallback: mode == gatewayv1.AllowInsecureFallback}
}

// subjectBytes is the room that the names of one bundle's authorities take in a handshake.
func (v *view) subjectBytes(bundle []*CACertificate) int {
	if len(bundle) == 0 {
		return 0
	}
	ref := bundle[0].Source.ObjectRef
	return derive(v, derivedName("the size of the subjects", ref), func(v *view) (size int) {
		cas, _ := v.caBundle(ref)
		for _, ca := range cas {
			block, _ := pem.Decode([]byte(ca.PEM))
			if certificate, err := x509.ParseCertificate(block.Bytes); err == nil {
				size += len(certificate.RawSubject)
			}
		}
		return size
	})
}

// frontendCAs follows a caCertificateRef. If that fails, it returns a false ResolvedRefs.
func (v *view) frontendCAs(gateway Source, to reference) ([]*CACertificate, metav1.Condition) {
	if !to.is("", kindConfigMap, kindSecret) {
		return nil, conditionFalse(conditionResolvedRefs, gatewayv1.ListenerReasonInvalidCACertificateKind, fmt.Sprintf("%s is neither a ConfigMap nor a Secret", to.ObjectRef))
	}
	if !v.mayRefer(gateway, to) {
		return nil, conditionFalse(conditionResolvedRefs, gatewayv1.ListenerReasonRefNotPermitted, fmt.Sprintf("No ReferenceGrant allows the use of %s", to.ObjectRef))
	}
	cas, err := v.caBundle(to.ObjectRef)
	if err != nil {
		return nil, conditionFalse(conditionResolvedRefs, gatewayv1.ListenerReasonInvalidCACertificateRef, err.Error())
	}
	return cas, metav1.Condition{}
}

// readClientCertificate follows a Gateway's tls.backend.clientCertificateRef. If that fails
// the Gateway is served without, since a backend that wants the certificate refuses the proxy.
func (g *gateway) readClientCertificate(v *view, source Source, spec *gatewayv1.GatewayTLSConfig) *Certificate {
	if spec == nil || spec.Backend == nil || spec.Backend.ClientCertificateRef == nil {
		return nil
	}
	if !v.claims(featureClientCertificate) {
		if isTrue(g.accepted) {
			g.accepted = conditionFalse(conditionAccepted, reasonInvalid, v.notSupported("tls.backend.clientCertificateRef", featureClientCertificate))
		}
		return nil
	}
	ref := spec.Backend.ClientCertificateRef
	certificate, problem := v.listenerCertificate(source, defaultsTo("", kindSecret, source.Namespace).read(ref.Group, ref.Kind, ref.Namespace, ref.Name))
	if certificate != nil {
		problem = conditionTrue(conditionResolvedRefs)
	} else if problem.Reason != string(gatewayv1.GatewayReasonRefNotPermitted) {
		problem.Reason = string(gatewayv1.GatewayReasonInvalidClientCertificateRef)
	}
	g.resolved = &problem
	return certificate
}

// tlsConditions returns those that only a Gateway with tls settings has.
func (g *gateway) tlsConditions(traits []listenerTraits) (conditions []metav1.Condition) {
	if g.resolved != nil {
		conditions = append(conditions, *g.resolved)
	}
	if slices.ContainsFunc(traits, func(t listenerTraits) bool { return t.insecureFallback }) {
		insecure := conditionTrue(gatewayv1.GatewayConditionInsecureFrontendValidationMode)
		conditions = append(conditions, withReason(insecure, gatewayv1.GatewayReasonConfigurationChanged, "Clients with no valid certificate are let in"))
	}
	return conditions
}

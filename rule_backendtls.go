package konglet

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

const (
	kindBackendTLSPolicy = "BackendTLSPolicy"

	groupTLSPolicies = "the BackendTLSPolicies of a Service"
)

func indexBackendTLSPolicy(obj Object) (services []ObjectRef) {
	for _, target := range obj.(*gatewayv1.BackendTLSPolicy).Spec.TargetRefs {
		if target.Group == "" && target.Kind == kindService {
			services = append(services, ObjectRef{groupTLSPolicies, obj.GetNamespace(), string(target.Name)})
		}
	}
	return services
}

// targetsSection reports whether a policy names a port of a Service or, if
// section is empty, the Service as a whole.
func targetsSection(policy *gatewayv1.BackendTLSPolicy, service, section string) bool {
	return slices.ContainsFunc(policy.Spec.TargetRefs, func(t gatewayv1.LocalPolicyTargetReferenceWithSectionName) bool {
		return t.Group == "" && t.Kind == kindService && string(t.Name) == service && string(ptr.Deref(t.SectionName, "")) == section
	})
}

// tlsPolicyFor returns the oldest of the policies that has exactly this target, or
// nil.
func tlsPolicyFor(policies []*gatewayv1.BackendTLSPolicy, service, section string) *gatewayv1.BackendTLSPolicy {
	for _, policy := range policies {
		if targetsSection(policy, service, section) {
			return policy
		}
	}
	return nil
}

// applyTLSPolicy adds a port's BackendTLSPolicy, if it has one, to the options. It
// reports false if the policy cannot be honoured. The backend must then fail: it
// is never reached in the clear instead.
func (b *routeBuilder) applyTLSPolicy(options *BackendOptions, service *corev1.Service, portName string) bool {
	policies := indexed[*gatewayv1.BackendTLSPolicy](b.view, ObjectRef{groupTLSPolicies, service.Namespace, service.Name})
	for _, policy := range policies {
		b.res.uses = append(b.res.uses, refOf(kindBackendTLSPolicy, policy))
	}
	policy := tlsPolicyFor(policies, service.Name, portName)
	if policy == nil {
		policy = tlsPolicyFor(policies, service.Name, "")
	}
	if policy == nil {
		return true
	}
	tls, accepted, _ := resolveTLSPolicy(b.view, policy)
	if tls == nil {
		b.addFault(fmt.Sprintf("%s is not accepted, so requests to %s fail: %s",
			refOf(kindBackendTLSPolicy, policy), refOf(kindService, service), accepted.Message))
		return false
	}
	// The policy says whom to trust. What it has no field for is up to annotations.
	annotated := ptr.Deref(options.TLS, BackendTLS{})
	tls.VerifyDepth, tls.ClientCertificate = annotated.VerifyDepth, annotated.ClientCertificate
	options.TLS = tls
	return true
}

// resolveTLSPolicy returns no BackendTLS for a policy that is not accepted.
func resolveTLSPolicy(v *view, policy *gatewayv1.BackendTLSPolicy) (tls *BackendTLS, accepted, resolved metav1.Condition) {
	validation := &policy.Spec.Validation
	tls = &BackendTLS{Hostname: string(validation.Hostname), Verify: new(true)}
	resolved = conditionTrue(conditionResolvedRefs)
	for _, ref := range validation.CACertificateRefs {
		from := ObjectRef{string(ref.Kind), policy.Namespace, string(ref.Name)}
		holdsData := from.Kind == kindConfigMap || from.Kind == kindSecret
		if ref.Group != "" || !holdsData {
			resolved = conditionFalse(conditionResolvedRefs, gatewayv1.BackendTLSPolicyReasonInvalidKind, fmt.Sprintf("%s is neither a ConfigMap nor a Secret", from))
			continue
		}
		cas, err := v.caBundle(from)
		if err != nil {
			resolved = conditionFalse(conditionResolvedRefs, gatewayv1.BackendTLSPolicyReasonInvalidCACertificateRef, err.Error())
		}
		tls.CACertificates = append(tls.CACertificates, cas...)
	}
	wellKnown := ptr.Deref(validation.WellKnownCACertificates, "")
	switch {
	case len(validation.SubjectAltNames) > 0:
		return nil, conditionFalse(conditionAccepted, reasonInvalid, "subjectAltNames are not supported; verify by hostname"), resolved
	case wellKnown != "" && wellKnown != gatewayv1.WellKnownCACertificatesSystem:
		return nil, conditionFalse(conditionAccepted, reasonInvalid, fmt.Sprintf("wellKnownCACertificates %q is not supported", wellKnown)), resolved
	case wellKnown == "" && len(tls.CACertificates) == 0:
		return nil, conditionFalse(conditionAccepted, gatewayv1.BackendTLSPolicyReasonNoValidCACertificate, "No CA certificate is valid. "+resolved.Message), resolved
	}
	return tls, conditionTrue(conditionAccepted), resolved
}

func (v *view) caBundle(from ObjectRef) ([]*CACertificate, error) {
	data, err := v.contents(from)
	if err != nil {
		return nil, err
	}
	if len(data["ca.crt"]) == 0 {
		return nil, fmt.Errorf("%s: it lacks the key ca.crt", from)
	}
	return parseCAs(v.source(from.Kind, get[Object](v, from)), data["ca.crt"])
}

// reportBackendTLSPolicy writes an entry for each Gateway through which a route
// reaches one of the policy's Services.
func reportBackendTLSPolicy(v *view, ref ObjectRef) *result {
	status := &tlsPolicyStatus{}
	res := &result{status: status}
	if v.bound() {
		for _, gateway := range indexed[Object](v, ObjectRef{Kind: groupGateways}) {
			status.existing = append(status.existing, keyOf(gateway))
		}
	}
	var gateways []ObjectRef
	for _, route := range v.users(ref) {
		for _, gateway := range detailsOf[acceptingGateways](route) {
			if !slices.Contains(gateways, gateway) {
				gateways = append(gateways, gateway)
			}
		}
	}
	if len(gateways) == 0 {
		return res
	}
	policy := get[*gatewayv1.BackendTLSPolicy](v, ref)
	_, accepted, resolved := resolveTLSPolicy(v, policy)
	for _, target := range policy.Spec.TargetRefs {
		service, section := string(target.Name), string(ptr.Deref(target.SectionName, ""))
		rivals := indexed[*gatewayv1.BackendTLSPolicy](v, ObjectRef{groupTLSPolicies, ref.Namespace, service})
		if winner := tlsPolicyFor(rivals, service, section); winner != nil && winner.Name != policy.Name {
			accepted = conditionFalse(conditionAccepted, gatewayv1.PolicyReasonConflicted, fmt.Sprintf("The older policy %s has the same target in Service %s", winner.Name, service))
		}
	}
	if !isTrue(accepted) {
		res.faults = []string{accepted.Message}
	}
	for _, gateway := range gateways {
		status.ancestors = append(status.ancestors, parentStatus{ancestorRef(gatewayv1.GroupName, gateway), []metav1.Condition{accepted, resolved}})
	}
	return res
}

func ancestorRef(group gatewayv1.Group, ref ObjectRef) gatewayv1.ParentReference {
	return gatewayv1.ParentReference{
		Group: &group, Kind: new(gatewayv1.Kind(ref.Kind)),
		Namespace: new(gatewayv1.Namespace(ref.Namespace)), Name: gatewayv1.ObjectName(ref.Name),
	}
}

type tlsPolicyStatus struct {
	ancestors []parentStatus
	// existing are all the Gateways that a bound instance can see. It leaves their
	// entries to the instances that serve them, but removes the entry of a Gateway that is
	// gone, since no instance is left to do that.
	existing []Key
}

func (s *tlsPolicyStatus) mergeInto(obj Object, m merge) {
	m.mergeAncestors(&obj.(*gatewayv1.BackendTLSPolicy).Status, s.ancestors, func(ref gatewayv1.ParentReference) bool {
		gateway := referent(kindGateway, ref.Namespace, ref.Name, obj.GetNamespace()).key()
		return !m.mayServe(gateway) && (!m.watches(gateway.Namespace) || slices.Contains(s.existing, gateway))
	})
}

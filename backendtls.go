package konglet

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

const groupTLSPolicies = "the BackendTLSPolicies of a Service"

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
		return t.Group == "" && t.Kind == kindService && string(t.Name) == service && orElse(t.SectionName, "") == section
	})
}

// tlsPolicyFor returns the oldest policy with that very target, or nil.
func tlsPolicyFor(policies []*gatewayv1.BackendTLSPolicy, service, section string) *gatewayv1.BackendTLSPolicy {
	for _, policy := range policies {
		if targetsSection(policy, service, section) {
			return policy
		}
	}
	return nil
}

// applyTLSPolicy reports false if the port has a policy that cannot be honoured.
// The backend must then fail: it is never reached in the clear instead.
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
		b.fault(fmt.Sprintf("%s is not accepted, so requests to %s fail: %s",
			refOf(kindBackendTLSPolicy, policy), refOf(kindService, service), accepted.Message))
		return false
	}
	// The policy says whom to trust. What it has no field for is up to annotations.
	annotated := valueOf(options.TLS)
	tls.VerifyDepth, tls.ClientCertificate = annotated.VerifyDepth, annotated.ClientCertificate
	options.TLS = tls
	return true
}

// resolveTLSPolicy returns no BackendTLS for a policy that is not accepted.
func resolveTLSPolicy(v *view, policy *gatewayv1.BackendTLSPolicy) (tls *BackendTLS, accepted, resolved metav1.Condition) {
	validation := &policy.Spec.Validation
	tls = &BackendTLS{Hostname: string(validation.Hostname), Verify: new(true)}
	resolved = yes(conditionResolvedRefs)
	for _, ref := range validation.CACertificateRefs {
		holder := ObjectRef{string(ref.Kind), policy.Namespace, string(ref.Name)}
		if ref.Group != "" || holder.Kind != kindConfigMap && holder.Kind != kindSecret {
			resolved = no(conditionResolvedRefs, gatewayv1.BackendTLSPolicyReasonInvalidKind, fmt.Sprintf("%s is neither a ConfigMap nor a Secret", holder))
			continue
		}
		cas, err := v.caBundle(holder)
		if err != nil {
			resolved = no(conditionResolvedRefs, gatewayv1.BackendTLSPolicyReasonInvalidCACertificateRef, err.Error())
		}
		tls.CACertificates = append(tls.CACertificates, cas...)
	}
	wellKnown := orElse(validation.WellKnownCACertificates, "")
	switch {
	case len(validation.SubjectAltNames) > 0:
		return nil, no(conditionAccepted, reasonInvalid, "subjectAltNames are not supported; verify by hostname"), resolved
	case wellKnown != "" && wellKnown != string(gatewayv1.WellKnownCACertificatesSystem):
		return nil, no(conditionAccepted, reasonInvalid, fmt.Sprintf("wellKnownCACertificates %q is not supported", wellKnown)), resolved
	case wellKnown == "" && len(tls.CACertificates) == 0:
		return nil, no(conditionAccepted, gatewayv1.BackendTLSPolicyReasonNoValidCACertificate, "No CA certificate is valid. "+resolved.Message), resolved
	}
	return tls, yes(conditionAccepted), resolved
}

func (v *view) caBundle(holder ObjectRef) ([]*CACertificate, error) {
	data, err := v.contents(holder)
	if err != nil {
		return nil, err
	}
	if len(data["ca.crt"]) == 0 {
		return nil, fmt.Errorf("%s: it lacks the key ca.crt", holder)
	}
	return parseCAs(v.source(holder.Kind, get[Object](v, holder)), data["ca.crt"])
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
		for _, gateway := range route.gateways {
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
		service, section := string(target.Name), orElse(target.SectionName, "")
		rivals := indexed[*gatewayv1.BackendTLSPolicy](v, ObjectRef{groupTLSPolicies, ref.Namespace, service})
		if winner := tlsPolicyFor(rivals, service, section); winner != nil && winner.Name != policy.Name {
			accepted = no(conditionAccepted, gatewayv1.PolicyReasonConflicted, fmt.Sprintf("The older policy %s has the same target in Service %s", winner.Name, service))
		}
	}
	if !isTrue(accepted) {
		res.faults = []string{accepted.Message}
	}
	for _, gateway := range gateways {
		status.ancestors = append(status.ancestors, parentVerdict{ancestorRef(gatewayv1.GroupName, gateway), []metav1.Condition{accepted, resolved}})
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
	ancestors []parentVerdict
	// existing are the Gateways that a bound instance can see. The entry of one that
	// is gone has no instance of its own left to remove it.
	existing []Key
}

func (s *tlsPolicyStatus) mergeInto(obj Object, m merge) {
	m.mergeAncestors(&obj.(*gatewayv1.BackendTLSPolicy).Status, s.ancestors, func(ref gatewayv1.ParentReference) bool {
		gateway := Key{Namespace: orElse(ref.Namespace, obj.GetNamespace()), Name: string(ref.Name)}
		return !m.mayServe(gateway) && (!m.watches(gateway.Namespace) || slices.Contains(s.existing, gateway))
	})
}

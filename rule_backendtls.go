package konglet

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

const (
	kindBackendTLSPolicy = "BackendTLSPolicy"

	// groupTLSPolicies has a Service's name, or none for the policies that may be meant
	// for any Service in the namespace.
	groupTLSPolicies = "the BackendTLSPolicies of a Service"

	// optionVerifyDepth is the one option of a policy that KIC reads.
	optionVerifyDepth = "tls-verify-depth"
)

// A tlsTarget is a Service that a policy names, or may have meant to.
type tlsTarget struct {
	reference
	// section is the name of a port, or empty for all of them.
	section string
}

// tlsTargets leaves out the targets that are known not to be Services: those in another
// API's group, whose name has a dot. Any other kind or group is a Service misspelt.
func tlsTargets(policy *gatewayv1.BackendTLSPolicy) (targets []tlsTarget) {
	for _, t := range policy.Spec.TargetRefs {
		if to := localReference(policy.Namespace, t.Group, t.Kind, t.Name); !strings.Contains(to.group, ".") {
			targets = append(targets, tlsTarget{to, string(ptr.Deref(t.SectionName, ""))})
		}
	}
	return targets
}

// problemIn says why the target cannot be found in the Service of its name, or returns nil.
func (t tlsTarget) problemIn(service *corev1.Service) error {
	if !t.is("", kindService) {
		return fmt.Errorf("its target %s in group %q is not a Service", t.ObjectRef, t.group)
	}
	if t.section != "" && !slices.ContainsFunc(service.Spec.Ports, func(p corev1.ServicePort) bool { return p.Name == t.section }) {
		return fmt.Errorf("its target %s has no port named %q", t.ObjectRef, t.section)
	}
	return nil
}

// indexBackendTLSPolicy takes a policy whose targets cannot be read to be meant for any Service.
func indexBackendTLSPolicy(obj Object) (services []ObjectRef) {
	policy := obj.(*gatewayv1.BackendTLSPolicy)
	if len(policy.Spec.TargetRefs) == 0 {
		return []ObjectRef{{Kind: groupTLSPolicies, Namespace: policy.Namespace}}
	}
	for _, target := range tlsTargets(policy) {
		services = append(services, ObjectRef{groupTLSPolicies, policy.Namespace, target.Name})
	}
	return services
}

// servicePolicies are the BackendTLSPolicies of one Service.
type servicePolicies struct {
	all []ObjectRef
	// winners has the oldest for each section.
	winners map[string]ObjectRef
	// err is set if it is not known which ports one of them is meant for.
	err error
}

func (v *view) tlsPoliciesOf(service ObjectRef) *servicePolicies {
	return derive(v, derivedName("the policies", service), func(v *view) *servicePolicies {
		p := &servicePolicies{}
		for _, obj := range indexed[*undecodable](v, ObjectRef{Kind: groupTLSPolicies, Namespace: service.Namespace}) {
			p.err = cmp.Or(p.err, obj.err)
		}
		for _, obj := range indexed[Object](v, ObjectRef{groupTLSPolicies, service.Namespace, service.Name}) {
			ref := refOf(kindBackendTLSPolicy, obj)
			policy, err := partOf[*gatewayv1.BackendTLSPolicy](obj)
			p.all, p.err = append(p.all, ref), cmp.Or(p.err, err)
			for _, target := range tlsTargets(policy) {
				if target.Name == service.Name {
					p.add(ref, target, get[*corev1.Service](v, service))
				}
			}
		}
		return p
	})
}

func (p *servicePolicies) add(policy ObjectRef, target tlsTarget, service *corev1.Service) {
	if service != nil && p.err == nil {
		if err := target.problemIn(service); err != nil {
			p.err = fmt.Errorf("%s is not accepted: %w", policy, err)
		}
	}
	if p.winners == nil {
		p.winners = map[string]ObjectRef{}
	}
	p.winners[target.section] = cmp.Or(p.winners[target.section], policy)
}

// applyTLSPolicy adds a port's BackendTLSPolicy, if it has one, to the options. It
// reports false if the policy cannot be honoured, or is not known. The backend must
// then fail: it is never reached in the clear instead.
func (b *routeBuilder) applyTLSPolicy(options *BackendOptions, service *corev1.Service, portName string) bool {
	to := refOf(kindService, service)
	policies := b.tlsPoliciesOf(to)
	b.use(policies.all...)
	// Where no Gateway can be seen, or none can be ours, Gateway API is not in use here, and Ingresses are served.
	if b.hidden(kindBackendTLSPolicy) && !b.hidden(kindGatewayClass) && b.hasUsers(ObjectRef{Kind: groupGateways}) {
		b.unresolved(reasonInvalidPolicy, fmt.Sprintf("Requests to %s fail, because BackendTLSPolicies cannot be listed", to))
		return false
	}
	if policies.err != nil {
		b.unresolved(reasonInvalidPolicy, fmt.Sprintf("Requests to %s fail: %v", to, policies.err))
		return false
	}
	winner := cmp.Or(policies.winners[portName], policies.winners[""])
	if winner == (ObjectRef{}) {
		return true
	}
	policy := b.tlsPolicy(winner)
	if policy.tls == nil {
		b.unresolved(reasonInvalidPolicy, fmt.Sprintf("%s is not accepted, so requests to %s fail: %s", winner, to, policy.accepted.Message))
		return false
	}
	// The policy says whom to trust. What it leaves unsaid is up to annotations.
	tls, annotated := *policy.tls, ptr.Deref(options.TLS, BackendTLS{})
	tls.VerifyDepth, tls.ClientCertificate = cmp.Or(tls.VerifyDepth, annotated.VerifyDepth), annotated.ClientCertificate
	options.TLS = &tls
	return true
}

// A resolvedTLSPolicy is what a policy asks for, whatever its targets.
type resolvedTLSPolicy struct {
	tls                *BackendTLS
	accepted, resolved metav1.Condition
}

// tlsPolicy takes the name of a policy that decodes.
func (v *view) tlsPolicy(ref ObjectRef) resolvedTLSPolicy {
	return derive(v, derivedName("the settings", ref), func(v *view) (p resolvedTLSPolicy) {
		p.tls, p.accepted, p.resolved = resolveTLSPolicy(v, get[*gatewayv1.BackendTLSPolicy](v, ref))
		return p
	})
}

// resolveTLSPolicy returns no BackendTLS for a policy that is not accepted.
func resolveTLSPolicy(v *view, policy *gatewayv1.BackendTLSPolicy) (tls *BackendTLS, accepted, resolved metav1.Condition) {
	validation := &policy.Spec.Validation
	tls = &BackendTLS{Hostname: string(validation.Hostname), Verify: new(true), SubjectAltNames: validation.SubjectAltNames}
	if len(policy.Spec.Options) > 0 && v.claims(FeatureTLSOptions) {
		tls.Options = policy.Spec.Options
	}
	resolved = conditionTrue(conditionResolvedRefs)
	for _, ref := range validation.CACertificateRefs {
		from := localReference(policy.Namespace, ref.Group, ref.Kind, ref.Name)
		if !from.is("", kindConfigMap, kindSecret) {
			resolved = conditionFalse(conditionResolvedRefs, gatewayv1.BackendTLSPolicyReasonInvalidKind, fmt.Sprintf("%s is neither a ConfigMap nor a Secret", from.ObjectRef))
			continue
		}
		cas, err := v.caBundle(from.ObjectRef)
		if err != nil {
			resolved = conditionFalse(conditionResolvedRefs, gatewayv1.BackendTLSPolicyReasonInvalidCACertificateRef, err.Error())
		}
		tls.CACertificates = append(tls.CACertificates, cas...)
	}
	wellKnown := ptr.Deref(validation.WellKnownCACertificates, "")
	err := within(len(tls.CACertificates), maxCAs, "CA certificates")
	if depth, ok := policy.Spec.Options[optionVerifyDepth]; ok && err == nil {
		tls.VerifyDepth, err = parseVerifyDepth(string(depth))
		if err != nil {
			err = fmt.Errorf("the option %s: %w", optionVerifyDepth, err)
		}
	}
	switch {
	case err != nil:
		return nil, conditionFalse(conditionAccepted, reasonInvalid, err.Error()), resolved
	case tls.Hostname == "":
		return nil, conditionFalse(conditionAccepted, reasonInvalid, "It has no hostname to verify"), resolved
	case len(tls.SubjectAltNames) > 0 && !v.claims(featureSANs):
		remedy := cmp.Or(v.capabilities().Remedies[featureSANs], "verify by hostname")
		return nil, conditionFalse(conditionAccepted, reasonInvalid, "subjectAltNames are not supported; "+remedy), resolved
	case slices.ContainsFunc(tls.SubjectAltNames, isMalformedSAN):
		return nil, conditionFalse(conditionAccepted, reasonInvalid, "Each of subjectAltNames must be a Hostname with its hostname, or a URI with its uri"), resolved
	case wellKnown != "" && wellKnown != gatewayv1.WellKnownCACertificatesSystem:
		return nil, conditionFalse(conditionAccepted, reasonInvalid, fmt.Sprintf("wellKnownCACertificates %q is not supported", wellKnown)), resolved
	case wellKnown == "" && len(tls.CACertificates) == 0:
		return nil, conditionFalse(conditionAccepted, gatewayv1.BackendTLSPolicyReasonNoValidCACertificate, "No CA certificate is valid. "+resolved.Message), resolved
	}
	return tls, conditionTrue(conditionAccepted), resolved
}

func isMalformedSAN(name gatewayv1.SubjectAltName) bool {
	switch name.Type {
	case gatewayv1.HostnameSubjectAltNameType:
		return name.Hostname == ""
	case gatewayv1.URISubjectAltNameType:
		return name.URI == ""
	default:
		return true
	}
}

func (v *view) caBundle(from ObjectRef) ([]*CACertificate, error) {
	return tryDerive(v, derivedName("the ca.crt", from), func(v *view) ([]*CACertificate, error) {
		data, err := v.contents(from)
		if err != nil {
			return nil, err
		}
		if len(data["ca.crt"]) == 0 {
			return nil, fmt.Errorf("%s: it lacks the key ca.crt", from)
		}
		return parseCAs(v.source(from.Kind, get[Object](v, from)), data["ca.crt"])
	})
}

// reportBackendTLSPolicy writes an entry for each Gateway through which a route
// reaches one of the policy's Services. An Ingress has no Gateway, so for a policy that
// only Ingresses reach there is just the Event.
func reportBackendTLSPolicy(v *view, ref ObjectRef) *result {
	status := &tlsPolicyStatus{existing: gatewaysSeenIfBound(v)}
	res := &result{status: status}
	if v.countUsers(ref) == 0 {
		return res
	}
	settings := v.tlsPolicy(ref)
	accepted, resolved := settings.accepted, settings.resolved
	for _, target := range tlsTargets(get[*gatewayv1.BackendTLSPolicy](v, ref)) {
		to := ObjectRef{kindService, ref.Namespace, target.Name}
		if winner := v.tlsPoliciesOf(to).winners[target.section]; winner != ref {
			accepted = conditionFalse(conditionAccepted, gatewayv1.PolicyReasonConflicted, fmt.Sprintf("The older policy %s has the same target in Service %s", winner.Name, to.Name))
		}
		if service := get[*corev1.Service](v, to); service != nil {
			if err := target.problemIn(service); err != nil {
				accepted = conditionFalse(conditionAccepted, gatewayv1.PolicyReasonTargetNotFound, fmt.Sprintf("Requests to %s fail, because %v", to, err))
				break
			}
		}
	}
	if !isTrue(accepted) {
		res.report(accepted.Message)
	}
	for _, gateway := range v.ancestorsAt(ref) {
		status.ancestors = append(status.ancestors, parentStatus{ancestorRef(gatewayv1.GroupName, gateway.ObjectRef), []metav1.Condition{accepted, resolved}})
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
	m.mergeAncestors(&obj.(*gatewayv1.BackendTLSPolicy).Status, s.ancestors, m.servedByOtherInstance(obj.GetNamespace(), s.existing))
}

func gatewaysSeenIfBound(v *view) []Key {
	if !v.bound() {
		return nil
	}
	return project(v, ObjectRef{Kind: groupGateways}, func(v *view) (existing []Key) {
		for gateway := range eachIndexed[Object](v, ObjectRef{Kind: groupGateways}) {
			existing = append(existing, keyOf(gateway))
		}
		return existing
	})
}

// servedByOtherInstance picks the ancestors of a policy whose entries are not this instance's to remove.
func (m merge) servedByOtherInstance(namespace string, existing []Key) func(gatewayv1.ParentReference) bool {
	return func(ref gatewayv1.ParentReference) bool {
		gateway := parentReference(namespace, ref)
		unseen := !m.watches(gateway.Namespace) || slices.Contains(existing, gateway.key())
		return gateway.Kind == kindGateway && !m.mayServe(gateway.key()) && unseen
	}
}

package konglet

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// This file resolves Ingress, Kong's TCPIngress and UDPIngress, and the ingress class
// that says which of them are ours.

const (
	kindIngress      = "Ingress"
	kindIngressClass = "IngressClass"

	groupDefaultBackends = "our Ingresses that have a default backend"
)

// indexIngress files an Ingress that has a default backend under its own name.
// claimDefaultBackend is a whenUsed rule, so it runs for those alone.
func indexIngress(obj Object) []ObjectRef {
	if obj.(*networkingv1.Ingress).Spec.DefaultBackend == nil {
		return nil
	}
	return []ObjectRef{refOf(kindIngress, obj)}
}

// claimDefaultBackend enters an Ingress in the contest for the one default backend,
// which the oldest wins.
func claimDefaultBackend(v *view, ref ObjectRef) *result {
	if !v.inClass(get[Object](v, ref)) {
		return nil
	}
	return &result{uses: []ObjectRef{{Kind: groupDefaultBackends}}}
}

func resolveIngress(v *view, ref ObjectRef) *result {
	ingress := get[*networkingv1.Ingress](v, ref)
	if !v.inClass(ingress) {
		return nil
	}
	b := newRouteBuilder(v, v.source(kindIngress, ingress), &result{})
	b.annotate(ingress)
	b.claimCertificates(ingress.Spec.TLS)

	var hosts []string
	rulesOf := map[string][]int{}
	for i, rule := range ingress.Spec.Rules {
		if rule.HTTP == nil {
			continue
		}
		if rulesOf[rule.Host] == nil {
			hosts = append(hosts, rule.Host)
		}
		rulesOf[rule.Host] = append(rulesOf[rule.Host], i)
	}
	parameters, _ := v.classParameters()
	paths := pathSyntax{regexPrefix: cmp.Or(ingress.Annotations[annotationRegexPrefix], "/~"), guessRegex: parameters.EnableLegacyRegexDetection}
	for _, host := range hosts {
		b.addRoute(Listener{}, host, func() {
			for _, i := range rulesOf[host] {
				for j, path := range ingress.Spec.Rules[i].HTTP.Paths {
					if match, err := paths.match(j, path); err != nil {
						b.dropMatch(i, j, err)
					} else {
						b.addIngressRule(i, match, path.Backend)
					}
				}
			}
		})
	}
	if backend := ingress.Spec.DefaultBackend; backend != nil {
		b.addDefaultBackend(*backend)
	}
	return b.res
}

// addRoute adds one of the several Routes that an Ingress of any kind gives.
func (b *routeBuilder) addRoute(listener Listener, host string, addRules func()) {
	binding := Binding{Listener: listener}
	if host != "" {
		binding.Hostnames = []string{host}
	}
	b.route, b.rules = &Route{Source: b.route.Source, Options: b.route.Options, Bindings: []Binding{binding}}, nil
	addRules()
	if route := b.finish(); route != nil {
		b.res.config.Routes = append(b.res.config.Routes, route)
	}
}

func (b *routeBuilder) addDefaultBackend(backend networkingv1.IngressBackend) {
	if winner := b.oldestUser(ObjectRef{Kind: groupDefaultBackends}); winner != b.route.Source.ObjectRef {
		b.addFault(fmt.Sprintf("The default backend is not used, because the older %s has one", winner))
		return
	}
	b.addRoute(Listener{}, "", func() {
		b.route.Default = true
		b.addIngressRule(0, Match{PathType: PathPrefix, Path: "/"}, backend)
	})
}

func (b *routeBuilder) addIngressRule(index int, match Match, spec networkingv1.IngressBackend) {
	rule := Rule{Index: index, Matches: []Match{match}}
	namespace := b.route.Source.Namespace
	switch service, resource := spec.Service, spec.Resource; {
	case service != nil && service.Port.Name != "":
		b.addService(&rule, service.Name, intstr.FromString(service.Port.Name))
	case service != nil:
		b.addService(&rule, service.Name, intstr.FromInt32(service.Port.Number))
	case resource == nil:
		b.failRule(&rule, gatewayv1.RouteReasonBackendNotFound, "A backend names neither a service nor a resource")
	case resource.Kind == kindKongServiceFacade && ptr.Deref(resource.APIGroup, "") == kongIncubatorGroup:
		b.addFacade(&rule, ObjectRef{kindKongServiceFacade, namespace, resource.Name})
	default:
		b.failRule(&rule, gatewayv1.RouteReasonInvalidKind, fmt.Sprintf("The resource %s in group %q is not a KongServiceFacade",
			ObjectRef{resource.Kind, namespace, resource.Name}, ptr.Deref(resource.APIGroup, "")))
	}
	b.addRule(rule)
}

// addService gives a rule its only backend, in the route's own namespace.
func (b *routeBuilder) addService(rule *Rule, name string, port intstr.IntOrString) {
	to := ObjectRef{kindService, b.route.Source.Namespace, name}
	rule.Backends = []Backend{{Source: Source{ObjectRef: to}, Weight: 1}}
	b.resolveBackend(rule, &rule.Backends[0], to, port, nil)
}

// pathSyntax says which ImplementationSpecific paths are regular expressions.
type pathSyntax struct {
	regexPrefix string
	guessRegex  bool
}

func (s pathSyntax) match(index int, spec networkingv1.HTTPIngressPath) (Match, error) {
	match := Match{Index: index, Path: cmp.Or(spec.Path, "/")}
	for strings.Contains(match.Path, "//") {
		match.Path = strings.ReplaceAll(match.Path, "//", "/")
	}
	switch t := ptr.Deref(spec.PathType, ""); t {
	case networkingv1.PathTypeExact:
		match.PathType = PathExact
	case networkingv1.PathTypePrefix:
		match.PathType, match.Path = PathPrefix, trimPrefixPath(match.Path)
	case networkingv1.PathTypeImplementationSpecific, "":
		match.PathType = PathStringPrefix
		path, marked := strings.CutPrefix(match.Path, s.regexPrefix)
		// Kong 2 took a path with any other character for a regular expression.
		guessed := s.guessRegex && !madeOf(path, alphanumerics+".-_~/%")
		if marked || guessed {
			match.PathType, match.Path = PathRegex, path
		}
	default:
		return match, fmt.Errorf("the path type %q is not supported", t)
	}
	return match, nil
}

// claimCertificates asks for the certificates in an Ingress's tls section. An
// unusable Secret is reported and leaves the routes alone: their hosts then get
// the proxy's default certificate.
func (b *routeBuilder) claimCertificates(entries []networkingv1.IngressTLS) {
	for _, entry := range entries {
		if entry.SecretName == "" {
			continue
		}
		secret := ObjectRef{kindSecret, b.route.Source.Namespace, entry.SecretName}
		if len(entry.Hosts) == 0 || slices.Contains(entry.Hosts, "") {
			b.addFault(fmt.Sprintf("%s is not served, because its tls entry lacks hosts", secret))
			continue
		}
		certificate, err := b.certificate(secret)
		if err != nil {
			b.addFault(err.Error())
			continue
		}
		for _, host := range entry.Hosts {
			b.res.claim(b.route.Source, host, certificate)
		}
	}
}

// reportIngress makes the status of an Ingress, TCPIngress or UDPIngress, and
// reports the server names that it has lost to older objects.
func reportIngress(v *view, ref ObjectRef) *result {
	draft := v.result(stageDrafts, ref)
	if draft == nil {
		return nil
	}
	res := &result{}
	for _, claim := range draft.claims {
		if problem := v.lostClaim(claim); problem != "" {
			res.faults = append(res.faults, problem)
		}
	}
	publish := v.publishFor(v.row(ref.Kind).protocols[0])
	if !publish.isZero() && len(draft.config.Routes)+len(draft.claims) > 0 {
		res.status = addressStatus(v.addresses(publish))
	}
	return res
}

// addressStatus is where clients reach an Ingress.
type addressStatus []string

// mergeInto leaves the addresses be until the proxy has accepted the Ingress, so
// neither a starting replica nor a bad edit takes it out of DNS.
func (s addressStatus) mergeInto(obj Object, m merge) {
	if !m.accepted || m.refusal != "" {
		return
	}
	var live *networkingv1.IngressLoadBalancerStatus
	switch obj := obj.(type) {
	case *networkingv1.Ingress:
		live = &obj.Status.LoadBalancer
	case *streamIngress:
		live = &obj.Status.LoadBalancer
	}
	// Instances that are bound to different Gateways all serve the Ingress, each at its
	// own addresses. So a bound one removes only the addresses that it wrote itself.
	had, _ := m.superseded.(addressStatus)
	live.Ingress = slices.DeleteFunc(live.Ingress, func(entry networkingv1.IngressLoadBalancerIngress) bool {
		return !m.bound() || slices.Contains(had, cmp.Or(entry.IP, entry.Hostname))
	})
	for _, address := range s {
		if slices.ContainsFunc(live.Ingress, func(has networkingv1.IngressLoadBalancerIngress) bool {
			return has.IP == address || has.Hostname == address
		}) {
			continue
		}
		entry := networkingv1.IngressLoadBalancerIngress{Hostname: address}
		if isIP(address) {
			entry = networkingv1.IngressLoadBalancerIngress{IP: address}
		}
		live.Ingress = append(live.Ingress, entry)
	}
}

func resolveStreamIngress(v *view, ref ObjectRef) *result {
	ingress := get[*streamIngress](v, ref)
	if !v.inClass(ingress) {
		return nil
	}
	b := newRouteBuilder(v, v.source(ref.Kind, ingress), &result{})
	b.annotate(ingress)
	if ref.Kind == kindTCPIngress {
		b.claimCertificates(ingress.Spec.TLS)
	}
	for i, spec := range ingress.Spec.Rules {
		protocols := v.row(ref.Kind).protocols
		if ref.Kind == kindUDPIngress {
			spec.Host = ""
		} else if spec.Host != "" {
			protocols = []gatewayv1.ProtocolType{gatewayv1.TLSProtocolType} // Only TLS names a host.
		}
		listener, problem := v.streamListener(protocols, spec.Port)
		if problem != "" {
			b.addUnsupported(fmt.Sprintf("Dropped Rule %d: %s", i, problem))
			continue
		}
		b.addRoute(listener, spec.Host, func() {
			rule := Rule{Index: i}
			b.addService(&rule, spec.Backend.ServiceName, intstr.FromInt32(spec.Backend.ServicePort))
			b.addRule(rule)
		})
	}
	return b.res
}

// streamListener finds where the proxy takes a rule's port by one of the
// protocols, or says why it does not. The port is the proxy's own, as in KIC. Only
// if the proxy has no such port is it followed through the publish Service.
func (v *view) streamListener(protocols []gatewayv1.ProtocolType, port int32) (l Listener, problem string) {
	if port < 1 || port > 65535 {
		return l, fmt.Sprintf("%d is not a port", port)
	}
	try := func(target int32) bool {
		for _, protocol := range protocols {
			l = Listener{Protocol: protocol, Port: port, TargetPort: target}
			if portProblem(v.capabilities().Ports, l, true) == "" {
				return true
			}
		}
		return false
	}
	if try(port) {
		return l, ""
	}
	if target, _ := v.targetPort(protocols[0], port); try(target) {
		return l, ""
	}
	l.Protocol = protocols[0]
	return l, portProblem(v.capabilities().Ports, l, true)
}

const annotationClass = "kubernetes.io/ingress.class"

// inClass reports whether an Ingress or a Kong object is ours. One that names no
// class is, if our IngressClass can be read and is the cluster's default.
func (v *view) inClass(obj Object) bool {
	if class := classOf(obj); class != "" {
		return class == v.IngressClass
	}
	ours := v.ingressClass()
	return ours != nil && ours.Annotations[networkingv1.AnnotationIsDefaultIngressClass] == "true"
}

func classOf(obj Object) string {
	class := obj.GetAnnotations()[annotationClass]
	if ingress, ok := obj.(*networkingv1.Ingress); ok {
		class = cmp.Or(class, ptr.Deref(ingress.Spec.IngressClassName, ""))
	}
	return class
}

func (v *view) ingressClass() *networkingv1.IngressClass {
	return get[*networkingv1.IngressClass](v, ObjectRef{Kind: kindIngressClass, Name: v.IngressClass})
}

// classParameters returns the defaults along with any error, which is reported
// on the IngressClass alone.
func (v *view) classParameters() (classParameters, error) {
	class := v.ingressClass()
	if class == nil || class.Spec.Parameters == nil {
		return classParameters{}, nil
	}
	to := class.Spec.Parameters
	ref := ObjectRef{to.Kind, ptr.Deref(to.Namespace, ""), to.Name}
	if ptr.Deref(to.APIGroup, "") != kongGroup || ref.Kind != kindIngressClassParameters || ref.Namespace == "" {
		return classParameters{}, fmt.Errorf("the parameters must be an %s of %s, with scope Namespace", kindIngressClassParameters, kongGroup)
	}
	parameters, err := find[*ingressClassParameters](v, ref)
	if err != nil {
		return classParameters{}, err
	}
	return parameters.Spec, nil
}

func reportIngressClass(v *view, ref ObjectRef) *result {
	if ref.Name != v.IngressClass {
		return nil
	}
	if _, err := v.classParameters(); err != nil {
		return &result{faults: []string{err.Error()}}
	}
	return nil
}

package konglet

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

const groupDefaultBackends = "our Ingresses that have a default backend"

// indexIngress files an Ingress with a default backend under its own name, so
// that claimDefaultBackend runs for no other.
func indexIngress(obj Object) []ObjectRef {
	if obj.(*networkingv1.Ingress).Spec.DefaultBackend == nil {
		return nil
	}
	return []ObjectRef{refOf(kindIngress, obj)}
}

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
		b.fault(fmt.Sprintf("The default backend is not used, because the older %s has one", winner))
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
		b.fail(&rule, gatewayv1.RouteReasonBackendNotFound, "A backend names neither a service nor a resource")
	case resource.Kind == kindKongServiceFacade && orElse(resource.APIGroup, "") == kongIncubatorGroup:
		b.addFacade(&rule, ObjectRef{kindKongServiceFacade, namespace, resource.Name})
	default:
		b.fail(&rule, gatewayv1.RouteReasonInvalidKind, fmt.Sprintf("The resource %s in group %q is not a KongServiceFacade",
			ObjectRef{resource.Kind, namespace, resource.Name}, orElse(resource.APIGroup, "")))
	}
	b.addRule(rule)
}

// addService gives a rule its only backend, in the route's own namespace.
func (b *routeBuilder) addService(rule *Rule, name string, port intstr.IntOrString) {
	to := ObjectRef{kindService, b.route.Source.Namespace, name}
	rule.Backends = []Backend{{Source: Source{ObjectRef: to}, Weight: 1}}
	b.connect(rule, &rule.Backends[0], to, port, nil)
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
	switch t := networkingv1.PathType(orElse(spec.PathType, "")); t {
	case networkingv1.PathTypeExact:
		match.PathType = PathExact
	case networkingv1.PathTypePrefix:
		match.PathType, match.Path = PathPrefix, trimPrefixPath(match.Path)
	case networkingv1.PathTypeImplementationSpecific, "":
		match.PathType = PathStringPrefix
		// Kong 2 took a path with any other character for a regular expression.
		if path, marked := strings.CutPrefix(match.Path, s.regexPrefix); marked || s.guessRegex && !madeOf(path, alphanumerics+".-_~/%") {
			match.PathType, match.Path = PathRegex, path
		}
	default:
		return match, fmt.Errorf("the path type %q is not supported", t)
	}
	return match, nil
}

// claimCertificates leaves the routes alone if a Secret is unusable: their hosts
// then get the proxy's default certificate.
func (b *routeBuilder) claimCertificates(entries []networkingv1.IngressTLS) {
	for _, entry := range entries {
		if entry.SecretName == "" {
			continue
		}
		secret := ObjectRef{kindSecret, b.route.Source.Namespace, entry.SecretName}
		if len(entry.Hosts) == 0 || slices.Contains(entry.Hosts, "") {
			b.fault(fmt.Sprintf("%s is not served, because its tls entry lacks hosts", secret))
			continue
		}
		certificate, err := b.certificate(secret)
		if err != nil {
			b.fault(err.Error())
			continue
		}
		for _, host := range entry.Hosts {
			b.res.claim(b.route.Source, host, certificate)
		}
	}
}

// reportIngress serves all three kinds of Ingress.
func reportIngress(v *view, ref ObjectRef) *result {
	draft := v.result(drafts, ref)
	if draft == nil {
		return nil
	}
	res := &result{}
	for _, claim := range draft.claims {
		if problem := v.lostClaim(claim); problem != "" {
			res.faults = append(res.faults, problem)
		}
	}
	publish := v.Publish
	if ref.Kind == kindUDPIngress {
		publish = v.PublishUDP
	}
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
	// Instances that are bound to different Gateways all serve it, each at its
	// own addresses, and each removes only those that it has had.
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

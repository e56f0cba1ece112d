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

// This file resolves Ingress, and Kong's TCPIngress and UDPIngress.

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

// newIngressBuilder starts on an Ingress of any kind, or returns nil if it is not ours.
// refusal says why it cannot be served, if it does not decode or is over budget.
func newIngressBuilder(v *view, ref ObjectRef, refusal error) *routeBuilder {
	obj := get[Object](v, ref)
	ours := v.isOurs(obj)
	if ours == no {
		return nil
	}
	b := newRouteBuilder(v, v.source(ref.Kind, obj), &result{})
	b.details.maybeOthers = ours == maybe
	b.refuse(refusal)
	b.findPolicies(nil)
	b.annotate(obj)
	return b
}

// finishIngress keeps quiet about an Ingress that may be another's, unless some of it is closed.
func (b *routeBuilder) finishIngress() *result {
	if b.details.maybeOthers {
		if len(b.res.config.Routes) == 0 {
			return nil
		}
		b.res.faults, b.res.warnings = []string{"Its guarded rules fail their requests, because " + errClassUnknown.Error()}, nil
	}
	return b.finish()
}

// checkIngressSize holds an Ingress of any kind to its budgets.
func checkIngressSize(rules, paths int, tls []networkingv1.IngressTLS) error {
	hosts := 0
	for _, entry := range tls {
		hosts += max(len(entry.Hosts), 1)
	}
	return cmp.Or(within(rules, maxIngressRules, "rules"), within(paths, maxIngressPaths, "paths"), within(hosts, maxIngressTLSHosts, "TLS hosts"))
}

func resolveIngress(v *view, ref ObjectRef) *result {
	ingress, undecoded := asWritten[*networkingv1.Ingress](v, ref)
	pathCount := 0
	for _, rule := range ingress.Spec.Rules {
		pathCount += len(ptr.Deref(rule.HTTP, networkingv1.HTTPIngressRuleValue{}).Paths)
	}
	b := newIngressBuilder(v, ref, cmp.Or(undecoded, checkIngressSize(len(ingress.Spec.Rules), pathCount, ingress.Spec.TLS)))
	if b == nil {
		return nil
	}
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
	parameters, err := v.classParameters()
	paths := pathSyntax{cmp.Or(ingress.Annotations[annotationRegexPrefix], "/~"), parameters.EnableLegacyRegexDetection, err}
	for _, host := range hosts {
		b.addRoute(Listener{}, host, func() {
			for _, i := range rulesOf[host] {
				for j, path := range ingress.Spec.Rules[i].HTTP.Paths {
					b.addIngressRule(b.withRegexReadings(paths, paths.draft(i, j, path)), path.Backend)
				}
			}
		})
	}
	if backend := ingress.Spec.DefaultBackend; backend != nil {
		b.addDefaultBackend(*backend)
	}
	return b.finishIngress()
}

// addRoute adds one of the several Routes that an Ingress of any kind gives.
func (b *routeBuilder) addRoute(listener Listener, host string, addRules func()) {
	binding := Binding{Listener: listener}
	if host != "" {
		binding.Hostnames = []string{host}
	}
	b.route, b.rules = &Route{Source: b.route.Source, Options: b.route.Options, Bindings: []Binding{binding}}, nil
	addRules()
	if b.details.maybeOthers {
		b.serve(b.closedRoute(b.route.Bindings, errClassUnknown.Error()))
	} else {
		b.serveWithPolicies()
	}
}

func (b *routeBuilder) addDefaultBackend(backend networkingv1.IngressBackend) {
	if b.details.maybeOthers {
		return // It ranks below all else, so no broader route can take its requests.
	}
	if winner := b.oldestUser(ObjectRef{Kind: groupDefaultBackends}); winner != b.route.Source.ObjectRef {
		b.res.report(fmt.Sprintf("The default backend is not used, because the older %s has one", winner))
		return
	}
	b.addRoute(Listener{}, "", func() {
		b.route.Default = true
		if b.route.Options != nil {
			b.route.Options = new(*b.route.Options)
			b.route.Options.Rewrite = "" // As under KIC, that is for the paths.
		}
		b.addIngressRule(ruleDraft{Rule: Rule{Matches: []Match{{PathType: PathPrefix, Path: "/"}}}}, backend)
	})
}

func (b *routeBuilder) addIngressRule(draft ruleDraft, spec networkingv1.IngressBackend) {
	switch rule, service := &draft.Rule, spec.Service; {
	case b.refused: // Rules with no backend are all alike, so they make little config.
	case service != nil && service.Port.Name != "":
		b.addService(rule, service.Name, intstr.FromString(service.Port.Name))
	case service != nil:
		b.addService(rule, service.Name, intstr.FromInt32(service.Port.Number))
	case spec.Resource == nil:
		b.failRule(rule, gatewayv1.RouteReasonBackendNotFound, "A backend names neither a service nor a resource")
	default:
		to := localReference(b.route.Source.Namespace,
			gatewayv1.Group(ptr.Deref(spec.Resource.APIGroup, "")), gatewayv1.Kind(spec.Resource.Kind), gatewayv1.ObjectName(spec.Resource.Name))
		if to.is(kongIncubatorGroup, kindKongServiceFacade) {
			b.addFacade(rule, to.ObjectRef)
		} else {
			b.failRule(rule, gatewayv1.RouteReasonInvalidKind, fmt.Sprintf("The resource %s in group %q is not a KongServiceFacade", to.ObjectRef, to.group))
		}
	}
	b.addRule(draft)
}

// addService gives a rule its only backend, in the route's own namespace.
func (b *routeBuilder) addService(rule *Rule, name string, port intstr.IntOrString) {
	to := ObjectRef{kindService, b.route.Source.Namespace, name}
	rule.Backends = []Backend{{Source: Source{ObjectRef: to}, Weight: 1}}
	b.resolveBackend(rule, &rule.Backends[0], backendKey{service: to, port: port})
}

// pathSyntax says which ImplementationSpecific paths are regular expressions.
type pathSyntax struct {
	regexPrefix string
	guessRegex  bool
	// unread is set if the class's parameters, which may ask for guessing, cannot be read.
	unread error
}

// draft starts a rule with one path.
func (s pathSyntax) draft(rule, index int, spec networkingv1.HTTPIngressPath) ruleDraft {
	d, match := ruleDraft{Rule: Rule{Index: rule}}, Match{Index: index, Path: cmp.Or(spec.Path, "/")}
	for strings.Contains(match.Path, "//") {
		match.Path = strings.ReplaceAll(match.Path, "//", "/")
	}
	regex, marked := strings.CutPrefix(match.Path, s.regexPrefix)
	switch t := ptr.Deref(spec.PathType, ""); t {
	case networkingv1.PathTypeExact:
		match.PathType = PathExact
	case networkingv1.PathTypePrefix:
		match.PathType, match.Path = PathPrefix, trimPrefixPath(match.Path)
	case networkingv1.PathTypeImplementationSpecific, "":
		match.PathType = PathStringPrefix
		// Kong 2 took a path with any other character for a regular expression.
		odd, asRegex := !madeOf(regex, alphanumerics+".-_~/%"), Match{Index: index, PathType: PathRegex, Path: regex}
		if marked || (odd && s.guessRegex) {
			match = asRegex
		} else if odd && s.unread != nil {
			err := fmt.Errorf("the path may be a regular expression, and the class's parameters cannot be read: %w", s.unread)
			d.lost = []lostMatch{{readings: []Match{asRegex}, err: err, besides: true}}
		}
	default:
		d.addMatch(pathReadings(match, regex), fmt.Errorf("the path type %q is not supported", t))
		return d
	}
	d.Matches = []Match{match}
	return d
}

// withRegexReadings adds what an Exact or a Prefix path also matches under KIC, which puts it
// into a regex as it stands. A dot alone stays a dot, or /admin.css would take /admin/css.
func (b *routeBuilder) withRegexReadings(s pathSyntax, d ruleDraft) ruleDraft {
	can := b.capabilities()
	if !can.RegexIngressPaths || b.refused || len(d.Matches) != 1 {
		return d
	}
	written := d.Matches[0]
	var regexes []string
	hasOperators := strings.ContainsAny(written.Path, `\+*?()|[]{}^$`)
	if hasOperators && (written.PathType == PathExact || written.PathType == PathPrefix) {
		regexes = append(regexes, written.Path+"$")
	}
	if below, marked := strings.CutPrefix(written.Path+"/", s.regexPrefix); written.PathType == PathPrefix && written.Path != "/" {
		if marked || (hasOperators && s.guessRegex) {
			regexes = append(regexes, below)
		}
	}
	for _, regex := range regexes {
		// KIC could not have served a regex that is malformed, so its author meant the text.
		if match := (Match{Index: written.Index, PathType: PathRegex, Path: regex}); can.CheckMatch == nil || can.CheckMatch(b.route, &match) == nil {
			d.Matches = append(d.Matches, match)
			b.res.warn(fmt.Sprintf("The %s path %q also matches as a regular expression, as under KIC, but only on this router; "+
				"for a regular expression, use ImplementationSpecific and start it with %s", written.PathType, written.Path, s.regexPrefix))
		}
	}
	return d
}

// claimCertificates asks for the certificates in an Ingress's tls section. An
// unusable Secret is reported and leaves the routes alone: their hosts then get
// the proxy's default certificate.
func (b *routeBuilder) claimCertificates(entries []networkingv1.IngressTLS) {
	if b.refused || b.details.maybeOthers {
		return
	}
	for _, entry := range entries {
		if entry.SecretName == "" {
			continue
		}
		secret := ObjectRef{kindSecret, b.route.Source.Namespace, entry.SecretName}
		if len(entry.Hosts) == 0 || slices.Equal(entry.Hosts, []string{""}) {
			b.res.report(fmt.Sprintf("%s is not served, because its tls entry lacks hosts", secret))
			continue
		}
		certificate, err := b.certificate(secret)
		if err != nil {
			b.res.report(err.Error())
			continue
		}
		for _, host := range entry.Hosts {
			if host == "" {
				b.res.report(fmt.Sprintf("The tls entry of %s has an empty host", secret))
			} else if _, err := b.res.claim(b.route.Source, host, certificate); err != nil {
				b.res.report(err.Error())
			}
		}
	}
}

// reportIngress makes the status of an Ingress, TCPIngress or UDPIngress, and
// reports the server names that it has lost to older objects.
func reportIngress(v *view, ref ObjectRef) *result {
	draft := v.result(stageDrafts, ref)
	if draft == nil || detailsOf[routeDetails](draft).maybeOthers {
		return nil
	}
	res := &result{}
	for _, claim := range draft.claims {
		if problem := v.lostClaim(claim); problem != "" {
			res.report(problem)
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
// neither a starting replica nor a bad edit takes it out of DNS. Nor does a publish
// Service that has lost its address, as it does while a load balancer is replaced.
func (s addressStatus) mergeInto(obj Object, m merge) {
	if !m.accepted || m.refusal != "" || len(s) == 0 {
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
	ingress, undecoded := asWritten[*streamIngress](v, ref)
	b := newIngressBuilder(v, ref, cmp.Or(undecoded, checkIngressSize(len(ingress.Spec.Rules), 0, ingress.Spec.TLS)))
	if b == nil {
		return nil
	}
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
			b.addRule(ruleDraft{Rule: rule})
		})
	}
	return b.finishIngress()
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

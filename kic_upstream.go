package konglet

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// This file has what stands between a route and a Service: KongUpstreamPolicy and
// KongIngress, which tune the balancing, and KongServiceFacade.

const groupPolicyReferrers = "the objects that name a KongUpstreamPolicy"

// indexPolicyReferrer files a Service or a KongServiceFacade under the
// KongUpstreamPolicy that it names.
func indexPolicyReferrer(obj Object) []ObjectRef {
	name := strings.TrimSpace(obj.GetAnnotations()[annotationUpstreamPolicy])
	if name == "" {
		return nil
	}
	return []ObjectRef{{groupPolicyReferrers, obj.GetNamespace(), name}}
}

// readUpstream reads a backend's KongIngress, and then its KongUpstreamPolicy,
// which overrides that. They only tune the balancing, so the backend is served
// even if one is missing.
func (r *backendReader) readUpstream(withOverride bool) {
	var override, policy ObjectRef
	if withOverride {
		if found := follow[*kongIngress](r, "konghq.com/override", kindKongIngress); found != nil {
			override, r.options.HostHeader = refOf(kindKongIngress, found), cmp.Or(r.options.HostHeader, found.Upstream.HostHeader)
		}
	}
	if found := follow[*kongUpstreamPolicy](r, annotationUpstreamPolicy, kindKongUpstreamPolicy); found != nil {
		policy = refOf(kindKongUpstreamPolicy, found)
	}
	if last := cmp.Or(policy, override); last != (ObjectRef{}) {
		r.options.Upstream = derive(r.view, derivedName(fmt.Sprintf("the upstream (override %q)", override.Name), last), func(v *view) *UpstreamPolicy {
			var config upstreamConfig
			if override != (ObjectRef{}) {
				config = get[*kongIngress](v, override).Upstream
				config.HostHeader = "" // It is among the backend's options.
			}
			if policy != (ObjectRef{}) {
				get[*kongUpstreamPolicy](v, policy).applyTo(&config)
			}
			return &UpstreamPolicy{Source: v.source(last.Kind, get[Object](v, last)), Config: toJSON(config)}
		})
	}
}

// A tuning is a KongIngress or a KongUpstreamPolicy.
type tuning interface {
	Object
	// asJSON returns what goes into Kong's upstream, to be measured.
	asJSON() json.RawMessage
}

func (o *kongIngress) asJSON() json.RawMessage        { return toJSON(o.Upstream) }
func (p *kongUpstreamPolicy) asJSON() json.RawMessage { return toJSON(p.Spec) }

// follow returns the object that an annotation names, or nil if it is missing or over budget.
func follow[T tuning](r *backendReader, key, kind string) T {
	return parsed(&r.annotations, key, harmless, func(name string) (T, error) {
		ref := ObjectRef{kind, r.service.Namespace, name}
		if get[Object](r.view, ref) != nil {
			r.uses = append(r.uses, ref)
		}
		return tryDerive(r.view, derivedName("the checked form", ref), func(v *view) (T, error) {
			found, err := find[T](v, ref)
			if err != nil {
				return found, err
			}
			if err := new(jsonMeter).add(found.asJSON()); err != nil {
				return found, fmt.Errorf("%s: %w", ref, err)
			}
			return found, nil
		})
	})
}

// applyTo sets the fields that the policy has, and leaves the rest.
func (p *kongUpstreamPolicy) applyTo(c *upstreamConfig) {
	set := func(field *string, value string) { *field = cmp.Or(value, *field) }
	on, fallback, sticky := p.Spec.HashOn, p.Spec.HashOnFallback, p.Spec.StickySessions
	set(&c.Algorithm, p.Spec.Algorithm)
	set(&c.HashOn, on.kind())
	set(&c.HashOnHeader, on.Header)
	set(&c.HashOnQueryArg, on.QueryArg)
	set(&c.HashOnURICapture, on.URICapture)
	set(&c.HashFallback, fallback.kind())
	set(&c.HashFallbackHeader, fallback.Header)
	set(&c.HashFallbackQueryArg, fallback.QueryArg)
	set(&c.HashFallbackURICapture, fallback.URICapture)
	// Kong has one cookie for both hashes.
	set(&c.HashOnCookie, cmp.Or(on.Cookie, fallback.Cookie))
	set(&c.HashOnCookiePath, cmp.Or(on.CookiePath, fallback.CookiePath))
	if sticky.Cookie != "" {
		c.StickySessionsCookie, c.StickySessionsCookiePath = sticky.Cookie, cmp.Or(sticky.CookiePath, "/")
	}
	c.Slots = cmp.Or(p.Spec.Slots, c.Slots)
	if len(p.Spec.Healthchecks) > 0 {
		c.Healthchecks = snakeCaseKeys(p.Spec.Healthchecks)
	}
}

func (h upstreamHash) kind() string {
	switch {
	case h.Input != "":
		return h.Input
	case h.Header != "":
		return "header"
	case h.Cookie != "":
		return "cookie"
	case h.QueryArg != "":
		return "query_arg"
	case h.URICapture != "":
		return "uri_capture"
	default:
		return ""
	}
}

// snakeCaseKeys turns a policy's health checks into Kong's, which differ only in
// spelling: httpPath is http_path. The names of headers are the user's own.
func snakeCaseKeys(value json.RawMessage) json.RawMessage {
	var fields jsonFields
	if json.Unmarshal(value, &fields) != nil {
		return value
	}
	renamed := jsonFields{}
	for name, field := range fields {
		var snake []rune
		for _, r := range name {
			if unicode.IsUpper(r) {
				snake = append(snake, '_')
			}
			snake = append(snake, unicode.ToLower(r))
		}
		if name != "headers" {
			field = snakeCaseKeys(field)
		}
		renamed[string(snake)] = field
	}
	return toJSON(renamed)
}

func reportKongIngress(v *view, ref ObjectRef) *result {
	if override := get[*kongIngress](v, ref); len(override.Proxy)+len(override.Route) > 0 {
		return &result{faults: []string{"proxy and route have no effect; use konghq.com annotations"}}
	}
	return nil
}

// A tunedBackend is what a route notes about a backend that has a KongUpstreamPolicy.
type tunedBackend struct {
	// named is the Service or the facade that the rule names, and service the Service's name.
	named   ObjectRef
	service string
	// mixed says that it shares a rule's requests with a backend that lacks the policy.
	mixed bool
}

// noteUpstreamPolicies notes the backends of a rule, each on the topic of its policy's name.
func (res *result) noteUpstreamPolicies(rule Rule) {
	policyOf := func(b Backend) ObjectRef {
		if b.Options == nil || b.Options.Upstream == nil {
			return ObjectRef{}
		}
		return b.Options.Upstream.Source.ObjectRef
	}
	for _, backend := range rule.Backends {
		if policy := policyOf(backend); policy.Kind == kindKongUpstreamPolicy {
			lacksPolicy := func(b Backend) bool { return b.Weight > 0 && b.Service != ServicePort{} && policyOf(b) != policy }
			mixed := backend.Weight > 0 && slices.ContainsFunc(rule.Backends, lacksPolicy)
			res.note(policy, tunedBackend{backend.Source.ObjectRef, backend.Service.Name, mixed})
		}
	}
}

// reportUpstreamPolicy writes an entry for each Service or KongServiceFacade
// through which a route of ours reaches the policy.
func reportUpstreamPolicy(v *view, ref ObjectRef) *result {
	status := newUpstreamPolicyStatus(v, ref)
	conflicted := map[ObjectRef]bool{}
	for backend := range noted[tunedBackend](v, ref) {
		referrer := backend.named
		if !status.isReferrer[referrer] {
			referrer = ObjectRef{kindService, ref.Namespace, backend.service} // The facade inherits it.
		}
		conflicted[referrer] = conflicted[referrer] || backend.mixed
	}
	for _, referrer := range status.referrers {
		inConflict, used := conflicted[referrer]
		if !used {
			continue
		}
		conditions := []metav1.Condition{conditionTrue(conditionAccepted), programmedPending()}
		if inConflict {
			message := fmt.Sprintf("%s shares a rule with a backend that does not name this policy", referrer)
			conditions = []metav1.Condition{conditionFalse(conditionAccepted, conditionConflicted, message), conditionFalse(conditionProgrammed, reasonInvalid, message)}
		}
		group := gatewayv1.Group("core") // As KIC writes it.
		if referrer.Kind == kindKongServiceFacade {
			group = kongIncubatorGroup
		}
		status.ancestors = append(status.ancestors, parentStatus{ancestorRef(group, referrer), conditions})
	}
	return &result{status: status}
}

// tidyUpstreamPolicy clears the stale entries of a policy that we do not use.
func tidyUpstreamPolicy(v *view, ref ObjectRef) *result {
	if v.countUsers(ref) > 0 {
		return nil
	}
	return &result{status: newUpstreamPolicyStatus(v, ref)}
}

type upstreamPolicyStatus struct {
	ancestors []parentStatus
	// referrers are the Services and facades that name the policy, oldest first. Their
	// entries are never removed, since an instance with our controller name and another
	// ingress class may have written them.
	referrers  []ObjectRef
	isReferrer map[ObjectRef]bool
}

func newUpstreamPolicyStatus(v *view, policy ObjectRef) *upstreamPolicyStatus {
	s := &upstreamPolicyStatus{referrers: referrersOf(v, policy), isReferrer: map[ObjectRef]bool{}}
	for _, referrer := range s.referrers {
		s.isReferrer[referrer] = true
	}
	return s
}

// referrersOf returns the Services that name a policy, and then the facades.
func referrersOf(v *view, policy ObjectRef) []ObjectRef {
	group := ObjectRef{groupPolicyReferrers, policy.Namespace, policy.Name}
	return project(v, group, func(v *view) []ObjectRef {
		var services, facades []ObjectRef
		for obj := range eachIndexed[Object](v, group) {
			if _, ok := obj.(*kongServiceFacade); ok {
				facades = append(facades, refOf(kindKongServiceFacade, obj))
			} else {
				services = append(services, refOf(kindService, obj))
			}
		}
		return append(services, facades...)
	})
}

func (s *upstreamPolicyStatus) mergeInto(obj Object, m merge) {
	live := &obj.(*kongUpstreamPolicy).Status
	wanted := slices.DeleteFunc(slices.Clone(s.ancestors), func(p parentStatus) bool {
		var conditions []metav1.Condition
		for _, entry := range live.Ancestors {
			if string(entry.ControllerName) == m.ControllerName && sameParent(entry.AncestorRef, p.ref) {
				conditions = entry.Conditions
			}
		}
		return m.leavesKongConditions(conditions, p.conditions)
	})
	m.mergeAncestors(live, wanted, func(ref gatewayv1.ParentReference) bool {
		referrer := ObjectRef{string(ptr.Deref(ref.Kind, "")), obj.GetNamespace(), string(ref.Name)}
		unseen := referrer.Kind == kindKongServiceFacade && !m.KongServiceFacade
		return s.isReferrer[referrer] || unseen
	})
}

// addFacade gives a rule its only backend: a Service seen through a KongServiceFacade.
func (b *routeBuilder) addFacade(rule *Rule, ref ObjectRef) {
	rule.Backends = []Backend{{Source: Source{ObjectRef: ref}, Weight: 1}}
	facade, err := find[*kongServiceFacade](b.view, ref)
	switch {
	case !b.KongServiceFacade:
		err = fmt.Errorf("%s needs the feature gate KongServiceFacade", ref)
	case err == nil && !b.inClass(facade):
		err = fmt.Errorf("%s is not of the class %q", ref, b.IngressClass)
	}
	if err != nil {
		b.unresolved(gatewayv1.RouteReasonBackendNotFound, err.Error())
		return
	}
	to, port := facade.target()
	backend := &rule.Backends[0]
	b.resolveBackend(rule, backend, backendKey{to, port, ref.Name})
	if backend.Source.Kind != kindKongServiceFacade { // Its Service is missing.
		backend.Source = b.source(kindKongServiceFacade, facade)
	}
	b.use(ref)
}

func (f *kongServiceFacade) target() (service ObjectRef, port intstr.IntOrString) {
	return ObjectRef{kindService, f.Namespace, f.Spec.BackendRef.Name}, intstr.FromInt32(f.Spec.BackendRef.Port)
}

func reportFacade(v *view, ref ObjectRef) *result {
	facade := get[*kongServiceFacade](v, ref)
	to, port := facade.target()
	service, err := find[*corev1.Service](v, to)
	if err == nil {
		_, err = backendPort(service, port, false)
	}
	if err != nil {
		return withProgrammed[*kongServiceFacade](&result{}, []string{err.Error()})
	}
	settings := v.backendSettings(service, ref.Name, true)
	return withProgrammed[*kongServiceFacade](&result{warnings: settings.warnings}, settings.faults)
}

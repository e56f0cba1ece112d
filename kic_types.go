package konglet

import (
	"encoding/json"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// This file has Go types for Kong's CRDs, and the status that they share. Each type has
// only the fields that Konglet uses. What it lacks is never cached, and a status write
// leaves it as it was.

const (
	kindIngressClassParameters = "IngressClassParameters"
	kindTCPIngress             = "TCPIngress"
	kindUDPIngress             = "UDPIngress"
	kindKongIngress            = "KongIngress"
	kindKongUpstreamPolicy     = "KongUpstreamPolicy"
	kindKongServiceFacade      = "KongServiceFacade"
	kindKongPlugin             = "KongPlugin"
	kindKongClusterPlugin      = "KongClusterPlugin"
	kindKongConsumer           = "KongConsumer"
	kindKongConsumerGroup      = "KongConsumerGroup"
)

const (
	kongGroup          = "configuration.konghq.com"
	kongIncubatorGroup = "incubator.ingress-controller.konghq.com"
)

type kongStatus struct {
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

type ingressClassParameters struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              classParameters `json:"spec"`
}

type classParameters struct {
	ServiceUpstream            bool `json:"serviceUpstream"`
	EnableLegacyRegexDetection bool `json:"enableLegacyRegexDetection"`
}

// A streamIngress is a TCPIngress, or a UDPIngress, which has no host and no TLS.
type streamIngress struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Rules []struct {
			Host    string `json:"host"`
			Port    int32  `json:"port"`
			Backend struct {
				ServiceName string `json:"serviceName"`
				ServicePort int32  `json:"servicePort"`
			} `json:"backend"`
		} `json:"rules"`
		TLS []networkingv1.IngressTLS `json:"tls"`
	} `json:"spec"`
	Status networkingv1.IngressStatus `json:"status,omitzero"`
}

// A kongPlugin is a KongPlugin or a KongClusterPlugin.
type kongPlugin struct {
	metav1.ObjectMeta `json:"metadata"`
	Plugin            string          `json:"plugin"`
	InstanceName      string          `json:"instance_name"`
	Disabled          bool            `json:"disabled"`
	Protocols         []string        `json:"protocols"`
	Ordering          json.RawMessage `json:"ordering,omitempty"`
	Config            json.RawMessage `json:"config,omitempty"`
	ConfigFrom        *secretValue    `json:"configFrom"`
	ConfigPatches     []struct {
		Path      string      `json:"path"`
		ValueFrom secretValue `json:"valueFrom"`
	} `json:"configPatches"`
	Status kongStatus `json:"status,omitzero"`
}

type secretValue struct {
	SecretKeyRef struct {
		// Namespace counts only in a KongClusterPlugin.
		Namespace string `json:"namespace"`
		Name      string `json:"name"`
		Key       string `json:"key"`
	} `json:"secretKeyRef"`
}

type kongConsumer struct {
	metav1.ObjectMeta `json:"metadata"`
	Username          string           `json:"username"`
	CustomID          string           `json:"custom_id"`
	Credentials       []string         `json:"credentials"`
	ConsumerGroups    []string         `json:"consumerGroups"`
	Spec              controlPlaneSpec `json:"spec"`
	Status            kongStatus       `json:"status,omitzero"`
}

type kongConsumerGroup struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              controlPlaneSpec `json:"spec"`
	Status            kongStatus       `json:"status,omitzero"`
}

type controlPlaneSpec struct {
	ControlPlaneRef struct {
		Type string `json:"type"`
	} `json:"controlPlaneRef"`
}

// forKonnect reports whether the object is meant for Kong's operator.
func (s controlPlaneSpec) forKonnect() bool {
	return s.ControlPlaneRef.Type != "" && s.ControlPlaneRef.Type != "kic"
}

type kongServiceFacade struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		BackendRef struct {
			Name string `json:"name"`
			Port int32  `json:"port"`
		} `json:"backendRef"`
	} `json:"spec"`
	Status kongStatus `json:"status,omitzero"`
}

type kongIngress struct {
	metav1.ObjectMeta `json:"metadata"`
	Upstream          upstreamConfig `json:"upstream"`
	// Proxy and Route are read only to say that they have no effect.
	Proxy jsonFields `json:"proxy"`
	Route jsonFields `json:"route"`
}

// upstreamConfig has the fields of Kong's upstream entity that users may set.
type upstreamConfig struct {
	HostHeader               string          `json:"host_header,omitempty"`
	Algorithm                string          `json:"algorithm,omitempty"`
	Slots                    int32           `json:"slots,omitempty"`
	Healthchecks             json.RawMessage `json:"healthchecks,omitempty"`
	HashOn                   string          `json:"hash_on,omitempty"`
	HashOnHeader             string          `json:"hash_on_header,omitempty"`
	HashOnCookie             string          `json:"hash_on_cookie,omitempty"`
	HashOnCookiePath         string          `json:"hash_on_cookie_path,omitempty"`
	HashOnQueryArg           string          `json:"hash_on_query_arg,omitempty"`
	HashOnURICapture         string          `json:"hash_on_uri_capture,omitempty"`
	HashFallback             string          `json:"hash_fallback,omitempty"`
	HashFallbackHeader       string          `json:"hash_fallback_header,omitempty"`
	HashFallbackQueryArg     string          `json:"hash_fallback_query_arg,omitempty"`
	HashFallbackURICapture   string          `json:"hash_fallback_uri_capture,omitempty"`
	StickySessionsCookie     string          `json:"sticky_sessions_cookie,omitempty"`
	StickySessionsCookiePath string          `json:"sticky_sessions_cookie_path,omitempty"`
}

type kongUpstreamPolicy struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Algorithm      string          `json:"algorithm"`
		Slots          int32           `json:"slots"`
		HashOn         upstreamHash    `json:"hashOn"`
		HashOnFallback upstreamHash    `json:"hashOnFallback"`
		Healthchecks   json.RawMessage `json:"healthchecks,omitempty"`
		StickySessions struct {
			Cookie     string `json:"cookie"`
			CookiePath string `json:"cookiePath"`
		} `json:"stickySessions"`
	} `json:"spec"`
	Status gatewayv1.PolicyStatus `json:"status,omitzero"`
}

type upstreamHash struct {
	Input      string `json:"input"`
	Header     string `json:"header"`
	Cookie     string `json:"cookie"`
	CookiePath string `json:"cookiePath"`
	QueryArg   string `json:"queryArg"`
	URICapture string `json:"uriCapture"`
}

// The unsupported kinds have just enough to tell whether they are meant for us.

type kongVault struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              controlPlaneSpec `json:"spec"`
}

type kongLicense struct {
	metav1.ObjectMeta `json:"metadata"`
	Enabled           *bool `json:"enabled"`
}

type kongCustomEntity struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		ControllerName string `json:"controllerName"`
	} `json:"spec"`
}

// A programmable is an object whose status is a Programmed condition and no more.
type programmable interface {
	Object
	conditions() *[]metav1.Condition
}

func (o *kongPlugin) conditions() *[]metav1.Condition        { return &o.Status.Conditions }
func (o *kongConsumer) conditions() *[]metav1.Condition      { return &o.Status.Conditions }
func (o *kongConsumerGroup) conditions() *[]metav1.Condition { return &o.Status.Conditions }
func (o *kongServiceFacade) conditions() *[]metav1.Condition { return &o.Status.Conditions }

// programmedStatus is the wanted status of a T.
type programmedStatus[T programmable] metav1.Condition

// withProgrammed gives the result about a T its faults, and the Programmed condition
// that they call for.
func withProgrammed[T programmable](res *result, faults []string) *result {
	programmed := programmedPending()
	if len(faults) > 0 {
		programmed = conditionFalse(conditionProgrammed, reasonInvalid, strings.Join(faults, "; "))
	}
	res.faults, res.status = faults, programmedStatus[T](programmed)
	return res
}

func (s programmedStatus[T]) mergeInto(obj Object, m merge) {
	live, wanted := obj.(T).conditions(), []metav1.Condition{metav1.Condition(s)}
	if !m.leavesKongConditions(*live, wanted) {
		m.set(live, wanted)
	}
}

// leavesKongConditions reports whether the conditions of a Kong object are to stay as they
// are. Bound instances share such an object, so none of them writes Pending.
func (m merge) leavesKongConditions(live, wanted []metav1.Condition) bool {
	pending := slices.Contains(wanted, programmedPending()) && !m.accepted && m.refusal == ""
	return m.leavesWhileStarting(live, wanted) || m.leavesOthersVerdict(live) || (m.bound() && pending)
}

// The rules for the unsupported kinds only say, in an Event, that the object does nothing.

func reportVault(v *view, ref ObjectRef) *result {
	vault := get[*kongVault](v, ref)
	return unsupportedKind(ref, !vault.Spec.forKonnect() && v.inClass(vault), "configure the vault in Kong's environment")
}

// reportLicense takes every licence as ours, since the kind has no class.
func reportLicense(v *view, ref ObjectRef) *result {
	enabled := get[*kongLicense](v, ref).Enabled
	return unsupportedKind(ref, enabled == nil || *enabled, "give Kong the licence in KONG_LICENSE_DATA")
}

func reportCustomEntity(v *view, ref ObjectRef) *result {
	return unsupportedKind(ref, get[*kongCustomEntity](v, ref).Spec.ControllerName == v.IngressClass, "the entity does not reach Kong")
}

func unsupportedKind(ref ObjectRef, ours bool, advice string) *result {
	if !ours {
		return nil
	}
	return &result{faults: []string{ref.Kind + " is not supported; " + advice}}
}

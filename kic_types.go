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
	kindKongVault              = "KongVault"
	kindKongLicense            = "KongLicense"
	kindKongCustomEntity       = "KongCustomEntity"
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

type kongVault struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		controlPlaneSpec `json:",inline"`
		Backend          string          `json:"backend"`
		Prefix           string          `json:"prefix"`
		Description      string          `json:"description"`
		Config           json.RawMessage `json:"config,omitempty"`
	} `json:"spec"`
	Status kongStatus `json:"status,omitzero"`
}

type kongLicense struct {
	metav1.ObjectMeta `json:"metadata"`
	Enabled           *bool  `json:"enabled"`
	Raw               string `json:"rawLicenseString"`
	Status            struct {
		Controllers []licenseControllerStatus `json:"controllers,omitempty"`
	} `json:"status,omitzero"`
}

type licenseControllerStatus struct {
	ControllerName string             `json:"controllerName"`
	ControllerRef  json.RawMessage    `json:"controllerRef,omitempty"`
	Conditions     []metav1.Condition `json:"conditions,omitempty"`
}

type kongCustomEntity struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		ControllerName string              `json:"controllerName"`
		Type           string              `json:"type"`
		Fields         json.RawMessage     `json:"fields,omitempty"`
		ParentRef      *customEntityParent `json:"parentRef"`
	} `json:"spec"`
	Status kongStatus `json:"status,omitzero"`
}

type customEntityParent struct {
	Group     *gatewayv1.Group     `json:"group"`
	Kind      *gatewayv1.Kind      `json:"kind"`
	Namespace *gatewayv1.Namespace `json:"namespace"`
	Name      string               `json:"name"`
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
func (o *kongVault) conditions() *[]metav1.Condition         { return &o.Status.Conditions }
func (o *kongCustomEntity) conditions() *[]metav1.Condition  { return &o.Status.Conditions }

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

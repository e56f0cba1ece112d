package konglet

import (
	"encoding/json"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// A Snapshot is everything that the proxy should serve. References, grants,
// classes and Secrets are already dealt with, so a [DataPlane] needs no
// Kubernetes client.
//
// Nothing reachable from a Snapshot may be changed. An item that did not change
// is the same pointer in the next Snapshot, so work can be cached by pointer.
// The same objects give the same order in every list.
type Snapshot struct {
	// Listeners are the Gateway listeners, with routes or without, and the oldest Gateway's
	// first. One that cannot be served is among them too, so that its requests do not go
	// to a less specific one. Every rule that is bound to it has a Fault.
	Listeners []*Listener
	// Gateways are those that have the Listeners, oldest first.
	Gateways []*Gateway
	// Routes are ordered oldest first, then by namespace and name: between
	// equally specific matches, the earlier one wins.
	Routes []*Route
	// Endpoints has an item for every resolved Backend in Routes, those of filters too.
	Endpoints []*Endpoints
	// ServerNames says which certificate to present. No name appears twice.
	ServerNames []*ServerName
	// CACertificates are those labelled konghq.com/ca-cert, which plugins name
	// by ID. The ones that verify a backend are in its BackendTLS.
	CACertificates []*CACertificate
	// Plugins are the global ones. Others hang on what they are attached to.
	Plugins []*Plugin
	// Consumers have unique usernames, custom IDs and credentials.
	Consumers      []*Consumer
	ConsumerGroups []*ConsumerGroup
	// WithheldPlugins are the plugins of the consumers and groups that had to be left
	// out. They still count as attached to those, so that where a rule or a
	// backend has one too, it does not spread to everybody.
	WithheldPlugins []*Plugin
	// Entities need [Capabilities.Entities]. They are ordered oldest first.
	Entities []*Entity
}

// A Source is the object that an item of a Snapshot was made from.
type Source struct {
	ObjectRef
	// Version is the one that Konglet prefers for the kind. It does not follow
	// what the cluster serves, so upgrading a CRD changes no config.
	Group, Version string
	UID            types.UID
	// Tags are the user's, from the konghq.com/tags annotation.
	Tags []string
	// Labels and Annotations are the object's, less kubectl's last-applied annotation.
	// An edit to them alone makes a new Snapshot, and leaves every status as it is.
	Labels, Annotations map[string]string
}

// A Listener is a place where traffic arrives.
type Listener struct {
	// Protocol is HTTP, HTTPS, TLS, TCP or UDP. It is empty for an Ingress,
	// which is served on every HTTP and HTTPS port.
	Protocol gatewayv1.ProtocolType
	// Passthrough is set on a TLS listener that leaves TLS to the backend.
	Passthrough bool
	// Port is the one that clients dial. TargetPort is where the publish Service
	// sends it, and equals Port when no Service says otherwise.
	Port, TargetPort int32
	// Hostname may start with "*.", which stands for one label or more. Empty
	// means any. Of one Gateway's listeners on a port, a request belongs to the most
	// specific, and routes that are bound to the others must not see it.
	Hostname string
	// Gateway is the one that has the listener, itself or by a ListenerSet.
	Gateway Key
	// Name is unique within the Gateway or ListenerSet that has the listener.
	Name string
}

// address returns what decides which requests a listener gets, which its name does not.
func (l Listener) address() Listener {
	l.Name = ""
	return l
}

// A Gateway has the settings of a Gateway that do not bear on matching a request.
type Gateway struct {
	Source Source
	// Class is its GatewayClass, and Parameters the object that the class's
	// parametersRef names, if any. See [ClassParameters].
	Class      string
	Parameters ObjectRef
	// Addresses are those that it asks for.
	Addresses []gatewayv1.GatewaySpecAddress
	// Infrastructure needs the feature GatewayInfrastructure, and is ignored without it.
	Infrastructure *gatewayv1.GatewayInfrastructure
	// ClientCertificate is for TLS to a backend that has none in its own options. It needs
	// the feature GatewayBackendClientCertificate.
	ClientCertificate *Certificate
	// Listeners has an item for each of its own among the Snapshot's, and then for
	// those of its ListenerSets.
	Listeners []GatewayListener
}

// A GatewayListener is a Listener with its TLS settings.
type GatewayListener struct {
	Listener
	// Source is the Gateway or ListenerSet that has it.
	Source Source
	// Certificates are those that are usable, in order. There is at most one without
	// [FeatureListenerCertificates]. The Snapshot's ServerNames go by the first.
	Certificates []*Certificate
	// TLSOptions need [FeatureTLSOptions], and are ignored without it.
	TLSOptions map[gatewayv1.AnnotationKey]gatewayv1.AnnotationValue
	// ClientValidation needs the feature GatewayFrontendClientCertificateValidation.
	ClientValidation *ClientValidation
}

// ClientValidation asks for clients' certificates.
type ClientValidation struct {
	// CACertificates are the only roots to trust. With none, no certificate is valid.
	CACertificates []*CACertificate
	// InsecureFallback lets in a client with no valid certificate too. It needs the
	// feature GatewayFrontendClientCertificateValidationInsecureFallback.
	InsecureFallback bool
}

// A Binding attaches a Route to a Listener.
type Binding struct {
	Listener
	// Hostnames are those that the route and the listener have in common, as
	// Host headers or, on a stream, as server names. None means any.
	Hostnames []string
}

// A Route sends the traffic of some listeners to backends. Source.Kind is
// HTTPRoute, GRPCRoute, TLSRoute, TCPRoute or UDPRoute, which give one Route
// each; Ingress, which gives one for each host and one for its default backend;
// or TCPIngress or UDPIngress, which give one for each rule. Further Routes with
// the same Source may follow, in which every rule has a Fault. A route whose listeners
// differ in the host's policies or their Gateways' plugins gives a Route for each set of those.
type Route struct {
	Source   Source
	Bindings []Binding
	Rules    []Rule
	// Default marks an Ingress's default backend, which ranks below all else.
	Default bool
	// Options is nil when no annotation sets one.
	Options *RouteOptions
}

// RouteOptions are a route's konghq.com annotations, parsed and checked. A zero
// field leaves the data plane's default.
type RouteOptions struct {
	Protocols, Methods, HostAliases, SNIs []string
	// Headers must all match, each by any one of its values, ignoring case.
	Headers map[string][]string

	StripPath, PreserveHost             *bool
	RequestBuffering, ResponseBuffering *bool
	HTTPSRedirectStatusCode             int32
	RegexPriority                       int32
	PathHandling                        string
	// Rewrite replaces the path. In it, $1 to $9 stand for the groups that a
	// regex path captured, and \$ for a dollar sign. [SplitRewrite] reads it.
	Rewrite string
}

// A RewritePart is some literal text of a new path, and then perhaps a group that
// the route's regex captured.
type RewritePart struct {
	Text string
	// Group is negative in the last part, which is text alone.
	Group int
}

// SplitRewrite takes apart a [RouteOptions.Rewrite]. It is not well-formed if it has
// a backslash or a dollar sign that means nothing, which is then kept as text, or a
// group above 9. The controller puts only well-formed ones in a Snapshot.
func SplitRewrite(rewrite string) (parts []RewritePart, wellFormed bool) {
	isDigitAt := func(i int) bool { return i < len(rewrite) && '0' <= rewrite[i] && rewrite[i] <= '9' }
	var text []byte
	wellFormed = true
	for i := 0; i < len(rewrite); i++ {
		switch c := rewrite[i]; {
		case strings.HasPrefix(rewrite[i:], `\$`):
			text = append(text, '$')
			i++
		case c == '$' && isDigitAt(i+1):
			parts = append(parts, RewritePart{string(text), int(rewrite[i+1] - '0')})
			wellFormed = wellFormed && !isDigitAt(i+2)
			text = nil
			i++
		default:
			text = append(text, c)
			wellFormed = wellFormed && c != '$' && c != '\\'
		}
	}
	return append(parts, RewritePart{string(text), -1}), wellFormed
}

// A Rule says what happens to the requests that it matches. Without a Redirect,
// and without a resolved Backend of some weight, it answers as if it had a Fault.
type Rule struct {
	// Index is the rule's place in its object. Name is the one its author gave it. A match
	// that cannot be served may be in a further Rule with the same Index, and a Fault.
	Index int
	Name  string
	// Matches are alternatives. An HTTP or gRPC rule has at least one, and a
	// stream rule has none.
	Matches []Match
	// Fault, if set, says why the rule cannot be served as written. It must keep
	// its matches and answer 500, or UNAVAILABLE for gRPC, or close a stream:
	// dropping it would hand its requests to a broader route.
	Fault string

	RequestHeaders, ResponseHeaders *gatewayv1.HTTPHeaderFilter
	Redirect                        *gatewayv1.HTTPRequestRedirectFilter
	Rewrite                         *gatewayv1.HTTPURLRewriteFilter
	CORS                            *gatewayv1.HTTPCORSFilter
	// RequestTimeout bounds the whole exchange, and BackendTimeout one try at a
	// backend. Nil leaves the data plane's default; zero means no limit.
	RequestTimeout, BackendTimeout *time.Duration

	// Mirrors need the feature HTTPRouteRequestMirror, and more than one
	// HTTPRouteRequestMultipleMirrors. One whose backend does not resolve is left out.
	Mirrors []Mirror
	// ExternalAuth needs [FeatureExternalAuth].
	ExternalAuth *ExternalAuth
	// Retry needs the feature HTTPRouteRetry.
	Retry *gatewayv1.HTTPRouteRetry
	// SessionPersistence needs [FeatureSessionPersistence].
	SessionPersistence *gatewayv1.SessionPersistence

	Plugins  []*Plugin
	Backends []Backend
}

// A Mirror sends copies of requests to a resolved Backend, whose answers are ignored.
type Mirror struct {
	Backend Backend
	// Of every Denominator requests, Numerator are copied. Less than all needs the
	// feature HTTPRouteRequestPercentageMirror.
	Numerator, Denominator int32
}

// ExternalAuth has a server decide whether each request may pass.
type ExternalAuth struct {
	// Backend is what the Filter's BackendRef resolves to. If it does not, the rule has a Fault.
	Backend Backend
	Filter  *gatewayv1.HTTPExternalAuthFilter
}

// A Match holds for a request that meets all of its fields.
type Match struct {
	// Index is the match's place in its rule.
	Index    int
	PathType PathType
	Path     string
	// GRPCMethod narrows a GRPCRoute's match, whose path is always the prefix "/".
	GRPCMethod *gatewayv1.GRPCMethodMatch
	Method     string
	// No name appears twice in Headers, ignoring case, or in Query.
	Headers, Query []ValueMatch
}

// A PathType says how a Match compares paths.
type PathType string

// The ways to compare a path.
const (
	// PathExact matches the whole path.
	PathExact PathType = "Exact"
	// PathPrefix matches whole segments: /a matches /a and /a/b, but not /ab.
	// Such a path ends in a slash only if it is "/".
	PathPrefix PathType = "Prefix"
	// PathStringPrefix matches bytes: /a also matches /ab.
	PathStringPrefix PathType = "StringPrefix"
	// PathRegex is anchored at the start of the path, and not at its end.
	PathRegex PathType = "Regex"
)

// A ValueMatch tests one header or query parameter.
type ValueMatch struct {
	Name, Value string
	// Regex makes Value an unanchored regular expression.
	Regex bool
}

// A Backend takes a share of a rule's traffic.
type Backend struct {
	// Source is the Service or KongServiceFacade that the rule names.
	Source Source
	// Port is the number or the name, as the rule wrote it.
	Port   string
	Weight int32
	// Service is the key to the Snapshot's Endpoints. It is zero if the reference
	// did not resolve, and then this share of the requests must fail.
	Service ServicePort
	// Options is nil when nothing sets one.
	Options *BackendOptions
	// Filters is nil unless the backendRef has some.
	Filters *BackendFilters
}

// BackendFilters are as in a [Rule], for the requests that go to one of its Backends.
// RequestHeaders alone needs the feature HTTPRouteBackendRequestHeaderModification or
// [FeatureBackendFilters], and the others need the latter.
type BackendFilters struct {
	RequestHeaders, ResponseHeaders *gatewayv1.HTTPHeaderFilter
	Redirect                        *gatewayv1.HTTPRequestRedirectFilter
	Rewrite                         *gatewayv1.HTTPURLRewriteFilter
	CORS                            *gatewayv1.HTTPCORSFilter
	Mirrors                         []Mirror
	ExternalAuth                    *ExternalAuth
	Plugins                         []*Plugin
}

// A ServicePort is one port of a Service.
type ServicePort struct {
	Namespace, Name string
	Port            int32
	UDP             bool
}

// BackendOptions say how to talk to a backend. They come from its konghq.com
// annotations and its policies. A zero field leaves the data plane's default.
type BackendOptions struct {
	// Protocol is the annotation's, in Kong's words. AppProtocol is the port's.
	Protocol, AppProtocol string
	// Path goes before the request's path.
	Path       string
	HostHeader string

	ConnectTimeout, ReadTimeout, WriteTimeout time.Duration
	Retries                                   *int32

	TLS      *BackendTLS
	Upstream *UpstreamPolicy
	Plugins  []*Plugin
}

// BackendTLS says how to secure the connection to a backend.
type BackendTLS struct {
	// Hostname comes from a BackendTLSPolicy. If it is set, the connection must
	// use TLS whatever the protocol says, send this server name and verify it.
	Hostname    string
	Verify      *bool
	VerifyDepth *int32
	// CACertificates replace the system's roots.
	CACertificates    []*CACertificate
	ClientCertificate *Certificate
	// SubjectAltNames, if any, are verified in place of Hostname: the certificate must have
	// one of them. They need the feature BackendTLSPolicySANValidation.
	SubjectAltNames []gatewayv1.SubjectAltName
	// Options are the policy's. They need [FeatureTLSOptions], and are ignored without it.
	Options map[gatewayv1.AnnotationKey]gatewayv1.AnnotationValue
}

// An UpstreamPolicy is a KongUpstreamPolicy, or a KongIngress's upstream.
type UpstreamPolicy struct {
	Source Source
	// Config is a JSON object of the fields of Kong's upstream entity.
	Config json.RawMessage
}

// Endpoints are the addresses behind a ServicePort. They are kept apart from
// routes because they change far more often.
type Endpoints struct {
	Service ServicePort
	// Targets are sorted and distinct. There are none while no pod is ready.
	Targets []Target
}

// A Target is one address of a backend.
type Target struct {
	// Host is a DNS name or an IP address, without brackets.
	Host string
	Port int32
	// Draining marks a terminating pod, which may finish with the clients that it
	// has and must get no new ones. It is not set if all the pods are terminating.
	Draining bool
}

// A ServerName ties a TLS server name to its certificate.
type ServerName struct {
	// Source is the Gateway, ListenerSet or Ingress that won the name.
	Source Source
	// Name may start with "*.". A lone "*" stands for every other name.
	Name        string
	Certificate *Certificate
}

// A Certificate is a PEM chain and the private key that matches it.
type Certificate struct {
	Source     Source
	Chain, Key string
}

// A CACertificate is exactly one authority's certificate. It may have expired.
type CACertificate struct {
	Source Source
	// ID is the UUID that its author gave it, if any.
	ID       string
	PEM      string
	NotAfter time.Time
}

// A Plugin is a KongPlugin or KongClusterPlugin with its Secrets filled in, or one that
// an [Extension] has made of the host's own object.
//
// Attachments of one object share a Source, though not always a pointer. A
// plugin that is attached to consumers or groups, and also to rules or backends,
// applies only where the two meet.
type Plugin struct {
	Source Source
	// Name is Kong's name for the plugin, such as "key-auth".
	Name, InstanceName string
	// Config and Ordering are JSON objects, or empty.
	Config, Ordering json.RawMessage
	Protocols        []string
	Disabled         bool
	// PlainFields are those of Config that have nothing from a Secret, and so may be quoted.
	PlainFields []string
	// NamedIn is the namespace in which a KongClusterPlugin was looked up, since its holders
	// meet only within one. It may be empty where that is a route's or a backend's own.
	// For a KongPlugin, it is the namespace of a consumer or group that names it from another.
	NamedIn string
	// Default marks the plugin of a host's policy. It gives way to an enabled plugin with
	// its Name that comes earlier in its list or, if it is a rule's, that the backend has.
	// It still applies to the consumers that such a plugin does not.
	Default bool
	// Required marks a plugin that a Gateway names, which comes first among a rule's. It applies
	// to all the rule's requests, even if consumers have it too, and never gives way to
	// another of the rule's or a backend's.
	Required bool
}

// A Consumer is a KongConsumer.
type Consumer struct {
	Source             Source
	Username, CustomID string
	Credentials        []Credential
	// Groups are the names of some of the Snapshot's ConsumerGroups.
	Groups  []string
	Plugins []*Plugin
}

// A Credential is one of a consumer's Secrets.
type Credential struct {
	Source Source
	// Type is key-auth, basic-auth, hmac-auth, jwt, oauth2, acl or mtls-auth.
	Type string
	// Config is a JSON object of the fields of Kong's entity for that type.
	Config json.RawMessage
}

// A ConsumerGroup is a KongConsumerGroup.
type ConsumerGroup struct {
	Source  Source
	Name    string
	Plugins []*Plugin
}

// An Entity is a KongVault, a KongLicense or a KongCustomEntity.
type Entity struct {
	Source Source
	// Type is Kong's name for the list that has it: "vaults", "licenses", or a custom
	// entity's, which is neither. No two vaults have one prefix, and there is at most one licence.
	Type string
	// Fields is a JSON object of the fields of Kong's entity.
	Fields json.RawMessage
	// Plugin is a custom entity's parent, if it has one. The entity is for the routes,
	// backends or consumers that have that plugin.
	Plugin ObjectRef
}

package konglet

import (
	"context"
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
	// Routes are ordered oldest first, then by namespace and name: between
	// equally specific matches, the earlier one wins.
	Routes []*Route
	// Endpoints has an item for every resolved Backend in Routes.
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
// the same Source may follow, in which every rule has a Fault.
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

	Plugins  []*Plugin
	Backends []Backend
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
	// has and must get no new ones.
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

// A Plugin is a KongPlugin or KongClusterPlugin with its Secrets filled in.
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
	// NamedIn is the namespace in which a KongClusterPlugin was looked up, since its holders
	// meet only within one. It may be empty where that is a route's or a backend's own.
	// For a KongPlugin, it is the namespace of a consumer or group that names it from another.
	NamedIn string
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

// A DataPlane turns Snapshots into a proxy's configuration. The kong package
// has the one for Kong.
type DataPlane interface {
	// Watch is called once, and ctx ends when the controller stops. It calls
	// changed when it first learns the proxy's state and whenever that moves.
	// Every call also asks for a fresh Apply. A data plane whose state never
	// moves may call changed once and return. changed does not block.
	Watch(ctx context.Context, changed func(ProxyState))

	// Apply makes the proxy serve the Snapshot, less the objects in the Report.
	// One call is in flight at a time, and it gets the newest Snapshot.
	//
	// An error means that the proxy keeps what it had; the Report may still name
	// objects at fault. Apply is then tried again, unless the error is
	// [Permanent]. What was refused then waits for a change or a long pause, and
	// Snapshots that are nearer to the last accepted one come in between.
	Apply(ctx context.Context, snapshot *Snapshot) (Report, error)
}

// ProxyState is what a DataPlane knows of its proxy.
type ProxyState struct {
	// Capabilities is nil until they are known, and nothing is applied before
	// that. A new pointer has every object resolved again, so keep the old one
	// while nothing changes, and while the proxy is away.
	Capabilities *Capabilities
	// Err says why the proxy is out of reach, or is without the config it took.
	Err error
	// Stored reports that the proxy serves a config kept from an earlier run.
	// That makes the controller ready, and makes nothing Programmed.
	Stored bool
}

// Capabilities say what a proxy can do. The zero value takes everything and
// claims nothing.
type Capabilities struct {
	// Features become the supportedFeatures of our GatewayClasses.
	Features []gatewayv1.FeatureName
	// Ports are those that the proxy listens on. Nil means any.
	Ports []ProxyPort

	// CheckMatch and CheckRule refuse what the proxy cannot do exactly. The
	// error goes into the route's status, so it should name the feature and the
	// remedy. A refused match is left out; a refused rule gets a Fault. Both must
	// be pure functions, and the route that they get has no Rules yet.
	CheckMatch func(*Route, *Match) error
	CheckRule  func(*Route, *Rule) error
	// WidensMatches has a refused match kept if its rule is guarded, in a rule of its
	// own with a Fault. The data plane must then fail the requests of the nearest
	// wider match that it can test, so that none of them falls to a broader route.
	WidensMatches bool
	// NoConsumerGroups says that the proxy runs no plugins for groups of consumers. A
	// consumer whose group is not to be had then escapes nothing, and is served.
	NoConsumerGroups bool
}

// A ProxyPort is a port that the proxy answers on. One that takes several
// protocols is listed once for each.
type ProxyPort struct {
	Protocol gatewayv1.ProtocolType
	Port     int32
}

// A Report is a DataPlane's account of one Snapshot.
type Report struct {
	// Refused maps each object that is not served as written to the reason, on
	// every Apply for as long as that holds. A reason ends up in status and in an
	// Event, so it must hold no secret.
	Refused map[ObjectRef]string
	// Warnings are for objects that are served as written, with an effect that their
	// authors may not expect. Each ends up in an Event, and changes no status.
	Warnings map[ObjectRef]string
}

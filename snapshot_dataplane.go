package konglet

import (
	"context"

	"k8s.io/apimachinery/pkg/runtime/schema"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// This file has what takes a Snapshot, and what it says in return.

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

// Capabilities say what a proxy can do. The zero value claims nothing, and takes all of
// a Snapshot but the fields that need a feature.
type Capabilities struct {
	// Features become the supportedFeatures of our GatewayClasses. Some fields of a
	// Snapshot are set only for a proxy that claims their feature, and their comments
	// name it. For any other proxy, an object that needs such a field is refused.
	// A name with "konglet/" before it counts for that, and is left out of supportedFeatures.
	Features []gatewayv1.FeatureName
	// Remedies say what users can do instead of using a feature that is not claimed. Each
	// goes into status after "... is not supported; ".
	Remedies map[gatewayv1.FeatureName]string
	// PluginKind, if set, is the kind that users are told to use in place of a filter that
	// is not supported. It changes only that message.
	PluginKind schema.GroupKind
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
	// RegexIngressPaths has an Ingress's Exact or Prefix path that looks like a regular
	// expression match as one too, as it does under KIC on Kong's traditional routers.
	RegexIngressPaths bool
	// Entities says that the proxy takes [Snapshot.Entities].
	Entities bool
}

// These are for [Capabilities.Features], where Gateway API's package of features has no name.
// Those that start with "konglet/" are left out of a GatewayClass's status.
const (
	// FeatureExternalAuth is for [Rule.ExternalAuth].
	FeatureExternalAuth gatewayv1.FeatureName = "HTTPRouteExternalAuth"
	// FeatureSessionPersistence is for [Rule.SessionPersistence].
	FeatureSessionPersistence gatewayv1.FeatureName = "konglet/SessionPersistence"
	// FeatureBackendFilters is for all of [BackendFilters].
	FeatureBackendFilters gatewayv1.FeatureName = "konglet/BackendFilters"
	// FeatureListenerCertificates is for more than one of [GatewayListener.Certificates].
	FeatureListenerCertificates gatewayv1.FeatureName = "konglet/ListenerCertificates"
	// FeatureTLSOptions is for [GatewayListener.TLSOptions] and [BackendTLS.Options].
	FeatureTLSOptions gatewayv1.FeatureName = "konglet/TLSOptions"
)

const ownFeatures = "konglet/"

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

package konglet

import (
	"context"

	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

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
	// [Permanent], which waits for a change.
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
}

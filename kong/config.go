package kong

import (
	"crypto/tls"
	"fmt"
	"net/http"
	"time"

	"github.com/go-logr/logr"
)

// Config says where Kong's configuration goes. It needs AdminURLs, Discover or
// ConfigFile.
type Config struct {
	// AdminURLs are the Admin APIs of the Kongs to configure.
	AdminURLs []string
	// Discover says that the URLs will come from [DataPlane.DiscoveryLoop] or
	// [DataPlane.SetAdminURLs].
	Discover bool
	// TLS is for https URLs. Nil trusts the system's authorities.
	TLS *tls.Config
	// Headers go with every request, such as Kong-Admin-Token.
	Headers http.Header

	// ConfigFile receives each config that Kong accepted, secrets included. At
	// the next start it is pushed to a Kong that has no config. Without AdminURLs
	// or Discover it is the only output.
	ConfigFile string
	// RouterFlavor is what to write for when ConfigFile is the only output. The
	// default is Kong's, TraditionalCompatible.
	RouterFlavor RouterFlavor
	// Version and Enterprise say which Kong to write for in that case. The default is open-source 3.9.
	Version    string
	Enterprise bool
	// DeploySettings says, in that case, that Kong has the konglet plugin and all the settings
	// that [PluginFiles] names.
	DeploySettings bool

	// CombinedServices lets the HTTPRoutes of a namespace share one Kong service where
	// they reach the same backends in the same way. Kong loads such a config sooner.
	// Its services are named after their backends, as logs and metrics then show.
	CombinedServices bool
	// NoTags leaves out the tags of every entity, those of konghq.com/tags too. Kong
	// loads such a config sooner, but its entities no longer say where they came from.
	NoTags bool

	// MinPushGap is the least time between two pushes to one Kong, deltas included.
	// Whole pushes also wait so that they take at most a third of Kong's time.
	MinPushGap time.Duration
	// Timeout bounds one push. The default is 30 seconds.
	Timeout time.Duration

	// Logger's zero value discards everything.
	Logger logr.Logger
	// OnPush is called after each push, from several goroutines. It must not block.
	OnPush func(PushStats)
}

// encodeOptions are the fields of a Config that change what is written for any Kong.
type encodeOptions struct{ combinedServices, noTags bool }

func (c Config) encodeOptions() encodeOptions { return encodeOptions{c.CombinedServices, c.NoTags} }

// PushStats describe one attempt to hand a config over.
type PushStats struct {
	// Target is the Admin URL, or the file if that is the only output.
	Target   string
	Bytes    int64
	Duration time.Duration
	// Err is nil if the config was taken. Status is Kong's answer, or 0 if it gave none.
	Err    error
	Status int
	// Delta says that only what had changed was sent: see [PluginFiles].
	Delta bool
}

// A RouterFlavor is a value of Kong's router_flavor setting.
type RouterFlavor string

// Kong's three routers.
const (
	Traditional           RouterFlavor = "traditional"
	TraditionalCompatible RouterFlavor = "traditional_compatible"
	Expressions           RouterFlavor = "expressions"
)

func checkFlavor(flavor RouterFlavor) error {
	switch flavor {
	case Traditional, TraditionalCompatible, Expressions:
		return nil
	}
	return fmt.Errorf("router flavor %q is none of %s, %s and %s", flavor, Traditional, TraditionalCompatible, Expressions)
}

package kong

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"github.com/konglet/konglet"
)

// Config says where Kong's configuration goes. It needs AdminURLs, Discover or
// ConfigFile.
type Config struct {
	// AdminURLs are the Admin APIs of the Kongs to configure.
	AdminURLs []string
	// Discover says that the URLs will come from [DataPlane.SetAdminURLs].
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

	// MinPushGap is the least time between two pushes to one Kong. The gap is
	// never shorter than the last push took.
	MinPushGap time.Duration
	// Timeout bounds one push. The default is 30 seconds.
	Timeout time.Duration

	// Logger's zero value discards everything.
	Logger logr.Logger
	// OnPush is called after each push, from several goroutines. It must not block.
	OnPush func(PushStats)
}

// PushStats describe one attempt to hand a config over.
type PushStats struct {
	// Target is the Admin URL, or the file if that is the only output.
	Target   string
	Bytes    int64
	Duration time.Duration
	// Err is nil if the config was taken. Status is Kong's answer, or 0 if it gave none.
	Err    error
	Status int
}

// A DataPlane configures one Kong or several, or writes their config to a file.
// It implements [konglet.DataPlane].
type DataPlane struct {
	fleet *fleet    // nil when the file is the only output
	file  *fileOnly // nil otherwise
}

// New checks a Config and reports all that is wrong with it. It sends nothing.
func New(config Config) (*DataPlane, error) {
	config.Timeout = cmp.Or(config.Timeout, 30*time.Second)
	if config.OnPush == nil {
		config.OnPush = func(PushStats) {}
	}
	p, flavorErr := offlineProfile(config.RouterFlavor)
	errs := []error{flavorErr, checkFilePath(config.ConfigFile)}
	if config.Timeout < 0 || config.MinPushGap < 0 {
		errs = append(errs, errors.New("the timeout and the gap between pushes must not be negative"))
	}

	d := new(DataPlane)
	switch {
	case len(config.AdminURLs) > 0 || config.Discover:
		d.fleet = newFleet(config)
		errs = append(errs, d.fleet.setURLs(config.AdminURLs))
	case config.ConfigFile != "":
		d.file = &fileOnly{config: config, builder: newBuilder(identity{profile: p})}
	default:
		errs = append(errs, errors.New("the config has nowhere to go: give an Admin URL or a file"))
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	return d, nil
}

// SetAdminURLs replaces the set of Kongs, at any time. A new one is configured
// at once, and one that is left out keeps what it has. After an error the set
// is unchanged.
func (d *DataPlane) SetAdminURLs(urls ...string) error {
	if d.fleet == nil {
		return errors.New("this data plane only writes a file")
	}
	return d.fleet.setURLs(urls)
}

// Watch keeps each Kong configured until ctx ends.
func (d *DataPlane) Watch(ctx context.Context, changed func(konglet.ProxyState)) {
	if d.fleet == nil {
		changed(konglet.ProxyState{Capabilities: capabilities(d.file.builder.identity.profile)})
		return
	}
	d.fleet.watch(ctx, changed)
}

// Apply returns once any one Kong serves the Snapshot. The others follow at
// their own pace. It needs Watch to be running.
func (d *DataPlane) Apply(ctx context.Context, snapshot *konglet.Snapshot) (konglet.Report, error) {
	if d.fleet == nil {
		return d.file.apply(snapshot)
	}
	return d.fleet.apply(ctx, snapshot)
}

// fileOnly is the data plane whose only output is the file.
type fileOnly struct {
	config  Config
	builder *builder

	mu      sync.Mutex // guards what follows
	seq     uint64
	written *payload
}

func (f *fileOnly) apply(snapshot *konglet.Snapshot) (konglet.Report, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.seq++
	p, report, err := f.builder.build(request{f.seq, snapshot})
	if err != nil || p.equal(f.written) {
		return report, err
	}
	start := time.Now()
	size, err := writeFile(f.config.ConfigFile, p)
	if err == nil {
		f.written = p
	}
	f.config.OnPush(PushStats{Target: f.config.ConfigFile, Bytes: size, Duration: time.Since(start), Err: err})
	return report, err
}

// Encode returns the config, as JSON, that the newest open-source Kong with
// that router would be sent. The empty flavor is Kong's default. After an error
// the Report may still name the objects at fault.
func Encode(snapshot *konglet.Snapshot, flavor RouterFlavor) ([]byte, konglet.Report, error) {
	p, err := offlineProfile(flavor)
	if err != nil {
		return nil, konglet.Report{}, err
	}
	built, report, err := newBuilder(identity{profile: p}).build(request{1, snapshot})
	if err != nil {
		return nil, report, err
	}
	return built.document.text(), report, nil
}

// Capabilities says what the Kong that [Encode] writes for can do.
func Capabilities(flavor RouterFlavor) (*konglet.Capabilities, error) {
	p, err := offlineProfile(flavor)
	if err != nil {
		return nil, err
	}
	return capabilities(p), nil
}

// offlineProfile is the newest open-source Kong, with any plugins and ports.
func offlineProfile(flavor RouterFlavor) (profile, error) {
	flavor = cmp.Or(flavor, TraditionalCompatible)
	return profile{flavor: flavor, major: 3, minor: 9}, checkFlavor(flavor)
}

func checkFlavor(flavor RouterFlavor) error {
	switch flavor {
	case Traditional, TraditionalCompatible, Expressions:
		return nil
	}
	return fmt.Errorf("router flavor %q is none of %s, %s and %s", flavor, Traditional, TraditionalCompatible, Expressions)
}

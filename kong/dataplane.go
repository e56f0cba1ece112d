package kong

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/konglet/konglet"
)

// A DataPlane configures one Kong or several, or writes their config to a file.
// It implements [konglet.DataPlane] and [konglet.MetricsWriter].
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
	p, flavorErr := config.offlineProfile()
	errs := []error{flavorErr, checkFilePath(config.ConfigFile)}
	if config.Timeout < 0 || config.MinPushGap < 0 {
		errs = append(errs, errors.New("the timeout and the gap between pushes must not be negative"))
	}

	d := new(DataPlane)
	switch {
	case len(config.AdminURLs) > 0 || config.Discover:
		d.fleet = newFleet(config)
		errs = append(errs, d.fleet.setURLs(config.AdminURLs, config.TLS))
	case config.ConfigFile != "":
		d.file = &fileOnly{config: config, builder: newBuilder(identity{profile: p}, config.encodeOptions())}
		d.file.pushes.totals.target = config.ConfigFile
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
	return d.fleet.setURLs(urls, d.fleet.config.TLS)
}

// DiscoveryLoop returns a loop, for [konglet.Controller.Register], that makes the pods
// behind a Service the set of Kongs. It needs [Config.Discover]. Each pod that is not
// terminating is reached over HTTPS, at the Service's port that has one of portNames.
//
// Every such pod is sent every secret in the config. Unless [Config.TLS] has a
// ServerName, its certificate is verified for pod.SERVICE.NAMESPACE.svc.
func (d *DataPlane) DiscoveryLoop(service konglet.Key, portNames ...string) (*konglet.Loop, error) {
	if d.fleet == nil || !d.fleet.config.Discover {
		return nil, errors.New("finding Kongs behind a Service needs Config.Discover")
	}
	finder := discovery{service, slices.Clone(portNames)}
	if err := finder.validate(); err != nil {
		return nil, err
	}
	tlsConfig := finder.tlsConfig(d.fleet.config.TLS)
	return finder.loop(finder.newCache(), func(urls []string) error { return d.fleet.setURLs(urls, tlsConfig) }), nil
}

// WriteMetrics writes the series about pushes. A Controller calls it, and serves them
// with its own.
func (d *DataPlane) WriteMetrics(w io.Writer, last konglet.ApplyStats) {
	if d.fleet == nil {
		writePushMetrics(w, []pushTotals{d.file.pushes.read()}, last.Refused)
		return
	}
	writePushMetrics(w, d.fleet.pushTotals(), last.Refused)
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
	pushes  pushCounter

	mu      sync.Mutex // guards what follows
	seq     uint64
	written *payload
}

func (f *fileOnly) apply(snapshot *konglet.Snapshot) (konglet.Report, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.seq++
	p, report, err := f.builder.build(applyRequest{f.seq, snapshot})
	if err != nil || p.equal(f.written) {
		return report, err
	}
	start := time.Now()
	size, err := writeFile(f.config.ConfigFile, p)
	if err == nil {
		f.written = p
	}
	stats := PushStats{Target: f.config.ConfigFile, Bytes: size, Duration: time.Since(start), Err: err}
	f.pushes.add(stats)
	f.config.OnPush(stats)
	return report, err
}

// Encode returns the config, as JSON, that open-source Kong 3.9 with
// that router would be sent. The empty flavor is Kong's default. After an error
// the Report may still name the objects at fault.
func Encode(snapshot *konglet.Snapshot, flavor RouterFlavor) ([]byte, konglet.Report, error) {
	return Config{RouterFlavor: flavor}.Encode(snapshot)
}

// Encode is as the function [Encode], for the Kong that the Config describes, and with its
// CombinedServices and NoTags.
func (c Config) Encode(snapshot *konglet.Snapshot) ([]byte, konglet.Report, error) {
	return c.EncodeWithout(snapshot, nil)
}

// EncodeWithout is [Config.Encode] as if Kong had refused some objects, each for a reason.
func (c Config) EncodeWithout(snapshot *konglet.Snapshot, refused map[konglet.ObjectRef]string) ([]byte, konglet.Report, error) {
	p, err := c.offlineProfile()
	if err != nil {
		return nil, konglet.Report{}, err
	}
	b := newBuilder(identity{profile: p}, c.encodeOptions())
	b.seq, b.aside = 1, refused
	built, report, err := b.build(applyRequest{1, snapshot})
	if err != nil {
		return nil, report, err
	}
	return built.document.text(), report, nil
}

// Capabilities says what the Kong that [Encode] writes for can do.
func Capabilities(flavor RouterFlavor) (*konglet.Capabilities, error) {
	return Config{RouterFlavor: flavor}.Capabilities()
}

// Capabilities says what the Kong that [Config.Encode] writes for can do.
func (c Config) Capabilities() (*konglet.Capabilities, error) {
	p, err := c.offlineProfile()
	if err != nil {
		return nil, err
	}
	return capabilities(p), nil
}

// CheckPlugin asks one Kong whether it would take a plugin, and stores nothing.
// refusal is Kong's reason against it, free of secrets, or empty. An error means
// that Kong could not be asked.
func (d *DataPlane) CheckPlugin(ctx context.Context, plugin *konglet.Plugin) (refusal string, _ error) {
	if d.fleet == nil {
		return "", errors.New("there is no Kong to ask")
	}
	a := d.fleet.anyAdmin()
	if a == nil {
		return "", errors.New("no Kong is answering")
	}
	text, err := json.Marshal(struct {
		Name         string          `json:"name"`
		InstanceName string          `json:"instance_name,omitempty"`
		Config       json.RawMessage `json:"config,omitempty"`
		Protocols    []string        `json:"protocols,omitempty"`
	}{plugin.Name, plugin.InstanceName, plugin.Config, plugin.Protocols})
	if err != nil {
		return "its config is not JSON", nil // The error could quote it.
	}
	e := entity{list: pluginList, json: text}
	violations, err := a.probe(ctx, e)
	if len(violations) == 0 {
		return "", err
	}
	return newFault(e, violations).reason, nil
}

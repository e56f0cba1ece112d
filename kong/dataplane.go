package kong

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"sync"
	"time"

	"github.com/konglet/konglet"
)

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
	p, report, err := f.builder.build(applyRequest{f.seq, snapshot})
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
	built, report, err := newBuilder(identity{profile: p}).build(applyRequest{1, snapshot})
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

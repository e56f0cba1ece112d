package main

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/konglet/konglet"
	"github.com/konglet/konglet/cmd/konglet/internal/model"
	"github.com/konglet/konglet/kong"
	"github.com/spf13/pflag"
	utilversion "k8s.io/apimachinery/pkg/util/version"
)

// offlineOptions describe a Kong that is not asked.
type offlineOptions struct {
	version, edition string
	plugins          []string
}

func (o *offlineOptions) define(f *pflag.FlagSet) {
	f.StringVar(&o.version, "kong-version", "3.9", "The version of Kong to write for.")
	f.StringVar(&o.edition, "kong-edition", "oss", "Its edition: oss or enterprise.")
	f.StringSliceVar(&o.plugins, "kong-plugins", nil, `Its plugins setting, such as "bundled,my-auth". Any other plugin is then refused.`)
}

func (o *offlineOptions) plane(encoding kong.Config) (*offlineKong, error) {
	if !slices.Contains([]string{"oss", "community", "enterprise"}, o.edition) {
		return nil, fmt.Errorf("--kong-edition: %q is neither oss nor enterprise", o.edition)
	}
	encoding.Version, encoding.Enterprise = o.version, o.edition == "enterprise"
	capabilities, err := encoding.Capabilities()
	if err != nil {
		return nil, err
	}
	v, err := utilversion.ParseGeneric(o.version)
	if err != nil {
		return nil, fmt.Errorf("--kong-version: %q is not a version", o.version)
	}
	hasSchemas := !encoding.Enterprise && v.Major() == 3 && v.Minor() == 9
	return &offlineKong{encoding: encoding, capabilities: capabilities, plugins: o.plugins, hasSchemas: hasSchemas}, nil
}

// offlineKong is a data plane that keeps the config in place of sending it. It refuses what
// it knows that Kong would.
type offlineKong struct {
	encoding     kong.Config
	capabilities *konglet.Capabilities
	plugins      []string
	// hasSchemas says that the model's schemas are this Kong's. unchecked are the plugins whose config is partly made up.
	hasSchemas bool
	unchecked  map[konglet.ObjectRef]bool
	edit       func(*konglet.Snapshot)

	snapshot *konglet.Snapshot
	config   []byte
}

func (k *offlineKong) Watch(_ context.Context, changed func(konglet.ProxyState)) {
	changed(konglet.ProxyState{Capabilities: k.capabilities})
}

func (k *offlineKong) Apply(_ context.Context, snapshot *konglet.Snapshot) (report konglet.Report, err error) {
	k.snapshot = snapshot
	if k.edit != nil {
		snapshot = new(*snapshot)
		k.edit(snapshot)
	}
	refused, warnings := k.check(snapshot)
	k.config, report, err = k.encoding.EncodeWithout(snapshot, refused)
	maps.Copy(warnings, report.Warnings)
	report.Warnings = warnings
	return report, err
}

func (k *offlineKong) check(s *konglet.Snapshot) (refused, warnings map[konglet.ObjectRef]string) {
	refused, warnings = map[konglet.ObjectRef]string{}, map[konglet.ObjectRef]string{}
	plugins, policies := usedIn(s)
	for ref, p := range plugins {
		refusal, warning := k.checkPlugin(p)
		if refusal != "" {
			refused[ref] = refusal
		} else if warning != "" {
			warnings[ref] = warning
		}
	}
	for ref, policy := range policies {
		// Konglet puts sticky sessions in other words for this Kong.
		if faults := model.CheckUpstream(policy.Config); k.hasSchemas && len(faults) > 0 && !strings.Contains(string(policy.Config), "sticky") {
			refused[ref] = describeFaults("policy", faults)
		}
	}
	return refused, warnings
}

func describeFaults(what string, faults []string) string {
	const most = 8
	return "Kong would refuse the " + what + ": " + strings.Join(faults[:min(len(faults), most)], "; ")
}

func (k *offlineKong) checkPlugin(p *konglet.Plugin) (refusal, warning string) {
	bundled := slices.Contains(model.Bundled(), p.Name)
	switch listsBundled := k.plugins == nil || slices.Contains(k.plugins, "bundled"); {
	case slices.Contains(k.plugins, p.Name):
	case !listsBundled, k.plugins != nil && !bundled && !k.encoding.Enterprise:
		return fmt.Sprintf("plugin %q is not among --kong-plugins", p.Name), ""
	case k.encoding.Enterprise:
	case isEnterprisePlugin(p.Name):
		return fmt.Sprintf("plugin %q needs Kong Enterprise; if that is what you run, give --kong-edition=enterprise", p.Name), ""
	case !bundled:
		return "", fmt.Sprintf("Kong does not bundle a plugin %q; if it is your own, name it in --kong-plugins", p.Name)
	}
	if len(p.Ordering) > 0 && !k.encoding.Enterprise {
		return "ordering needs Kong Enterprise", ""
	}
	if faults := model.CheckPlugin(p.Name, p.Config); k.hasSchemas && len(faults) > 0 && !k.unchecked[p.Source.ObjectRef] {
		return describeFaults("plugin", faults), ""
	}
	return "", ""
}

func isEnterprisePlugin(name string) bool {
	return strings.HasSuffix(name, "-advanced") || slices.Contains(strings.Fields(`app-dynamics canary degraphql exit-transformer
		forward-proxy jq jwe-decrypt jwt-signer kafka-log kafka-upstream key-auth-enc mocking mtls-auth oas-validation
		oauth2-introspection opa openid-connect request-validator route-by-header saml upstream-timeout vault-auth
		xml-threat-protection`), name)
}

// usedIn returns the plugins and upstream policies of a Snapshot, by their objects.
func usedIn(s *konglet.Snapshot) (plugins map[konglet.ObjectRef]*konglet.Plugin, policies map[konglet.ObjectRef]*konglet.UpstreamPolicy) {
	plugins, policies = map[konglet.ObjectRef]*konglet.Plugin{}, map[konglet.ObjectRef]*konglet.UpstreamPolicy{}
	add := func(more []*konglet.Plugin) {
		for _, p := range more {
			plugins[p.Source.ObjectRef] = p
		}
	}
	add(s.Plugins)
	for _, c := range s.Consumers {
		add(c.Plugins)
	}
	for _, route := range s.Routes {
		for _, rule := range route.Rules {
			add(rule.Plugins)
			for _, backend := range rule.Backends {
				if backend.Options == nil {
					continue
				}
				add(backend.Options.Plugins)
				if policy := backend.Options.Upstream; policy != nil {
					policies[policy.Source.ObjectRef] = policy
				}
			}
		}
	}
	return plugins, policies
}

package kong

import (
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/konglet/konglet"
)

// An action is what Kong does with the requests of a rule. It is worked out in
// full before any entity is added, so that a fault leaves nothing half done.
type action struct {
	rule *konglet.Rule
	// service is nil for a redirect or a fault: such a route cannot be proxied,
	// whatever becomes of its plugins.
	service        *servicePlan
	plugins        []attachment
	servicePlugins []attachment
	stripsPrefix   bool
}

// checkRule says why this Kong cannot serve a rule, as far as the rule itself
// tells. The encoder can find more, in the global plugins for one.
func (p profile) checkRule(r *konglet.Route, rule *konglet.Rule) error {
	_, _, err := p.plan(r, rule, func(string) bool { return false })
	return err
}

// plan translates a rule. inUse reports the plugins that may reach its requests
// from beyond the rule and its backends.
func (p profile) plan(r *konglet.Route, rule *konglet.Rule, inUse func(name string) bool) (*servicePlan, *filterPlan, error) {
	if isStream(r) {
		if err := p.checkStream(r); err != nil {
			return nil, nil, err
		}
	} else if _, err := p.httpProtocols(r); err != nil {
		return nil, nil, err
	}
	service, err := p.planService(r, rule)
	if err != nil || isStream(r) {
		return service, &filterPlan{}, err
	}
	if optionsOf(r).PathHandling == "v1" && p.flavor != Traditional && service != nil && service.Path != "" {
		return nil, nil, errors.New("konghq.com/path-handling: v1 needs router_flavor set to traditional; remove the annotation")
	}
	filters, err := p.planFilters(r, rule, service, func(name string) bool {
		named := func(plugin *konglet.Plugin) bool { return plugin.Name == name && !plugin.Disabled }
		onService := service != nil && slices.ContainsFunc(service.options.Plugins, named)
		return inUse(name) || slices.ContainsFunc(rule.Plugins, named) || onService
	})
	return service, filters, err
}

// actionOf returns what a rule asks for, or else an action that fails.
func (b partBuilder) actionOf(r *konglet.Route, rule *konglet.Rule) *action {
	if rule.Fault == "" {
		a, err := b.tryAction(r, rule)
		if err == nil {
			return a
		}
		b.refuse(r.Source.ObjectRef, fmt.Errorf("rule %d fails its requests: %w", rule.Index, err))
	}
	return &action{rule: rule, plugins: b.terminate(r, nil)}
}

func (b partBuilder) tryAction(r *konglet.Route, rule *konglet.Rule) (*action, error) {
	service, filters, err := b.profile.plan(r, rule, func(name string) bool {
		return b.shared.consumerWide[name] || effective(name, b.shared.globals) != nil
	})
	if err != nil {
		return nil, err
	}
	a := &action{rule: rule, service: service, stripsPrefix: filters.stripsPrefix}
	a.plugins, err = b.attachments(rule.Plugins)
	if err != nil {
		return nil, err
	}
	var servicePlugins []*konglet.Plugin
	if service != nil {
		if err := b.checkBackends(service); err != nil {
			return nil, err
		}
		servicePlugins = service.options.Plugins
		a.servicePlugins, err = b.attachments(servicePlugins)
		if err != nil {
			return nil, err
		}
		if len(service.shares) == 0 {
			a.plugins = b.terminate(r, a.plugins)
		}
	}

	for _, f := range filters.plugins {
		a.plugins = displace(a.plugins, b.generated(r, f.name, f.config))
	}
	for _, s := range filters.scripts {
		theirs := effective(s.plugin, rule.Plugins, servicePlugins, b.shared.globals)
		merged, err := b.mergeScript(r, s, theirs)
		if err != nil {
			return nil, err
		}
		a.plugins = displace(a.plugins, merged)
	}
	return a, nil
}

// terminate adds the plugin that answers for a rule with nowhere to send its
// requests, unless the rule brings its own. Without it Kong answers 503.
func (b partBuilder) terminate(r *konglet.Route, plugins []attachment) []attachment {
	const name = "request-termination"
	own := func(a attachment) bool {
		return a.plugin.Name == name && !a.plugin.Disabled && a.consumer == consumerRef{}
	}
	if isStream(r) || !b.profile.hasPlugin(name) || slices.ContainsFunc(plugins, own) {
		return plugins
	}
	status := http.StatusInternalServerError
	if protocols, _ := b.profile.httpProtocols(r); isGRPC(protocols) {
		status = http.StatusServiceUnavailable // which Kong turns into UNAVAILABLE
	}
	return displace(plugins, b.generated(r, name, map[string]int{"status_code": status}))
}

// generated returns a plugin that stands for something in a route.
func (b partBuilder) generated(r *konglet.Route, name string, config any) attachment {
	return attachment{plugin: &konglet.Plugin{Source: r.Source, Name: name, Config: b.marshal(config)}}
}

// displace adds a plugin in place of any other of its name and scope, which by
// now is either disabled or merged into it.
func displace(plugins []attachment, a attachment) []attachment {
	return append(slices.DeleteFunc(plugins, a.clashes), a)
}

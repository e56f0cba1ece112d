package kong

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/konglet/konglet"
	"k8s.io/utils/ptr"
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
	servicePiece   uint64
	// ownService, unless zero, identifies the rule's plugins, which are then on its service.
	ownService uint64
	// serviceName is set once it is known to be the same for all the action's routes.
	serviceName string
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
	if r.Source.Kind == "GRPCRoute" && p.noHTTP2 {
		return nil, nil, errors.New("gRPC needs HTTP/2; add http2 to Kong's proxy_listen")
	}
	service, err := p.planService(r, rule)
	if err != nil || isStream(r) {
		return service, &filterPlan{}, err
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
	return b.failure(r, rule)
}

// failure returns the action that fails a rule's requests.
func (b partBuilder) failure(r *konglet.Route, rule *konglet.Rule) *action {
	return &action{rule: rule, plugins: b.terminate(r, nil)}
}

func (b partBuilder) tryAction(r *konglet.Route, rule *konglet.Rule) (*action, error) {
	service, filters, err := b.profile.plan(r, rule, func(name string) bool {
		return effective(name, b.globalsFor(name)) != nil || b.shared.consumerWide[name]
	})
	if err != nil {
		return nil, err
	}
	if optionsOf(r).PathHandling == "v1" && b.profile.flavor != Traditional && service != nil && service.Path != "" {
		b.warn(r.Source.ObjectRef, "konghq.com/path-handling: v1 is served as v0, since only the traditional router has it")
	}
	a := &action{rule: rule, service: service, stripsPrefix: filters.stripsPrefix}
	a.plugins, err = b.attachments(r, rule, rule.Plugins, onRoute, r.Source.Namespace)
	if err != nil {
		return nil, err
	}
	if service != nil {
		if err := b.addBackends(r, a); err != nil {
			return nil, err
		}
	}
	if err := cmp.Or(b.checkSubsystem(r, a.plugins), b.checkSubsystem(r, a.servicePlugins), b.addClientCheck(r, filters)); err != nil {
		return nil, err
	}
	if service != nil && len(service.shares) > 0 {
		b.addMirrors(r, rule, service, filters)
		b.addShares(r, service, filters)
		filters.finish(service)
		b.notePortUses(r, service)
	}
	if err := b.addFilters(r, a, filters); err != nil {
		return nil, err
	}
	if warnings := slices.Concat(ptr.Deref(service, servicePlan{}).warnings, filters.warnings); len(warnings) > 0 {
		b.warn(r.Source.ObjectRef, fmt.Sprintf("rule %d: %s", rule.Index, strings.Join(warnings, ". Also, ")))
	}
	b.noteTrust(r, service)
	if b.part.form.compact && service != nil && len(service.shares) > 0 && len(a.plugins) > 0 {
		a.movePluginsToService()
	}
	return a, nil
}

// addBackends checks an action's service, and finds the plugins of its backends.
func (b partBuilder) addBackends(r *konglet.Route, a *action) (err error) {
	s := a.service
	b.showGatewayCertificate(r, s)
	if err := b.checkBackends(s); err != nil {
		return err
	}
	a.servicePiece, err = b.checkService(a.rule, s, a.stripsPrefix)
	if err != nil {
		return err
	}
	if len(s.shares) == 0 {
		a.plugins = b.terminate(r, a.plugins)
	}
	if len(s.shares) == 0 && isStream(r) {
		// With no service Kong closes the stream quietly. With an empty one it logs a traceback.
		a.service = nil
		return nil
	}
	var namespaces []string
	for _, share := range s.shares {
		if resolved(share) {
			namespaces = appendNew(namespaces, share.Source.Namespace)
		}
	}
	a.servicePlugins, err = b.attachments(r, a.rule, s.options.Plugins, onService, namespaces...)
	// Kong would let the route's plugin override the service's.
	a.plugins = slices.DeleteFunc(a.plugins, func(p attachment) bool {
		return p.plugin.Default && slices.ContainsFunc(a.servicePlugins, func(own attachment) bool { return own.slot() == p.slot() && !own.plugin.Disabled })
	})
	return err
}

// addFilters adds the plugins that stand for a rule's filters.
func (b partBuilder) addFilters(r *konglet.Route, a *action, filters *filterPlan) error {
	var generated []attachment
	for _, f := range filters.plugins {
		generated = append(generated, b.generated(r, f.name, f.config))
	}
	for _, s := range filters.scripts {
		named := slices.DeleteFunc(slices.Clone(a.rule.Plugins), func(p *konglet.Plugin) bool { return p.Default })
		theirs := effective(s.plugin, named, ptr.Deref(a.service, servicePlan{}).options.Plugins, a.rule.Plugins, b.globalsFor(s.plugin))
		merged, err := b.mergeScript(r, s, theirs)
		if err != nil {
			return err
		}
		generated = append(generated, merged)
	}
	for _, g := range generated {
		err := b.refusedPiece(g.piece)
		// A copy of a plugin from elsewhere has this route's text in it, so its author is not told.
		if source := g.plugin.Source; err != nil && source.Kind == "KongPlugin" && source.Namespace == r.Source.Namespace {
			return b.blame(source.ObjectRef, err)
		} else if err != nil {
			return fmt.Errorf("its filters need a %s plugin: %w", g.plugin.Name, err)
		}
	}
	a.plugins = displace(a.plugins, generated...)
	return nil
}

// movePluginsToService has one copy of a rule's plugins serve all its routes. Each takes the
// place of the backend's plugin of its name, which it would have overridden from the route.
func (a *action) movePluginsToService() {
	enabled := slices.DeleteFunc(a.plugins, func(p attachment) bool { return p.plugin.Disabled })
	var identity []string
	for _, p := range enabled {
		identity = append(identity, p.consumer.id, strconv.FormatUint(p.piece, 16))
	}
	a.plugins, a.servicePlugins, a.ownService = nil, displace(a.servicePlugins, enabled...), digest(identity...)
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
	termination := b.generated(r, name, map[string]int{"status_code": b.profile.failureStatus(r)})
	if b.refusedPiece(termination.piece) != nil {
		return plugins
	}
	return displace(plugins, termination)
}

// failureStatus is for the requests that a route cannot serve as it is written.
func (p profile) failureStatus(r *konglet.Route) int {
	if protocols, _ := p.httpProtocols(r); isGRPC(protocols) {
		return http.StatusServiceUnavailable // Kong turns this into UNAVAILABLE.
	}
	return http.StatusInternalServerError
}

// generated returns a plugin that stands for something in a route.
func (b partBuilder) generated(r *konglet.Route, name string, config any) attachment {
	p := &konglet.Plugin{Source: r.Source, Name: name, Config: b.marshal(config)}
	return attachment{plugin: p, piece: pluginPiece(p, onRoute)}
}

// displace adds plugins in place of any others in their slots, which by now are
// disabled, overridden or merged into them.
func displace(plugins []attachment, fresh ...attachment) []attachment {
	taken := map[slot]bool{}
	for _, a := range fresh {
		taken[a.slot()] = true
	}
	return append(slices.DeleteFunc(plugins, func(a attachment) bool { return taken[a.slot()] }), fresh...)
}

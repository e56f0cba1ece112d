package konglet

import (
	"errors"
	"fmt"
	"slices"
)

// This file holds what a host's function has made of a Snapshot to what a data plane may
// rely on. Only the items that it has added or changed are looked into.

func checkAmended(s *Snapshot, isNew func(item any) bool) error {
	c := amendmentCheck{checked: map[*Plugin]bool{}}
	for _, route := range s.Routes {
		if isNew(route) {
			c.route(route)
		}
	}
	for _, plugin := range slices.Concat(s.Plugins, s.WithheldPlugins) {
		if isNew(plugin) {
			c.plugins(plugin.Source, plugin)
		}
	}
	for _, consumer := range s.Consumers {
		if isNew(consumer) {
			c.plugins(consumer.Source, consumer.Plugins...)
		}
	}
	for _, group := range s.ConsumerGroups {
		if isNew(group) {
			c.plugins(group.Source, group.Plugins...)
		}
	}
	for _, entity := range s.Entities {
		c.require(entity.Type == "vaults" || entity.Type == "licenses" || checkCustomType(entity.Type) == nil, entity.Source, "an Entity's Type is not a name")
	}
	names := map[string]bool{}
	for _, name := range s.ServerNames {
		c.require(name.Certificate != nil && !names[name.Name], name.Source, fmt.Sprintf("the server name %q is repeated, or has no Certificate", name.Name))
		names[name.Name] = true
	}
	return c.err
}

// An amendmentCheck keeps the first mistake.
type amendmentCheck struct {
	checked map[*Plugin]bool
	err     error
}

func (c *amendmentCheck) require(holds bool, owner Source, mistake string) {
	if !holds && c.err == nil {
		c.err = fmt.Errorf("%s: %s", owner.ObjectRef, mistake)
	}
}

func (c *amendmentCheck) route(route *Route) {
	if c.err == nil && (route.Source.Kind == "" || route.Source.Name == "") {
		c.err = errors.New("a Route has no Kind or no Name in its Source")
	}
	c.require(len(route.Bindings) > 0 && len(route.Rules) > 0, route.Source, "a Route needs Bindings and Rules")
	for _, rule := range route.Rules {
		takesRequests := slices.ContainsFunc(route.Bindings, func(b Binding) bool { return b.Protocol == "" || isHTTP(b.Protocol) })
		c.require(len(rule.Matches) > 0 || !takesRequests, route.Source, "an HTTP rule needs Matches")
		c.plugins(route.Source, rule.Plugins...)
		for _, backend := range rule.Backends {
			if backend.Filters != nil {
				c.plugins(route.Source, backend.Filters.Plugins...)
			}
			if o := backend.Options; o != nil {
				c.plugins(route.Source, o.Plugins...)
				c.require(o.TLS == nil || !slices.Contains(o.TLS.CACertificates, nil), route.Source, "a CACertificate is nil")
			}
		}
	}
}

func (c *amendmentCheck) plugins(owner Source, plugins ...*Plugin) {
	for _, plugin := range plugins {
		c.require(plugin != nil, owner, "a Plugin is nil")
		if plugin == nil || c.checked[plugin] {
			continue
		}
		c.checked[plugin] = true
		// A data plane tells plugins apart by their Source, and reports a refusal to it.
		c.require(plugin.Source.Kind != "" && plugin.Source.Name != "", owner, fmt.Sprintf("the plugin %.100q has no Kind or no Name in its Source", plugin.Name))
		if _, err := withinBudget(*plugin, &jsonMeter{}); err != nil {
			c.require(false, owner, err.Error())
		}
	}
}

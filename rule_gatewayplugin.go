package konglet

import (
	"slices"

	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// This file reads konghq.com/plugins on a Gateway, which counts only with [Config.GatewayPlugins].
// Routes get those plugins in the way that they get a policy's: see rule_policyroute.go.

// gatewayPlugins returns what a Gateway requires of its routes. It reads the object and not its
// result, which may be waiting for a Secret when a new guard must not.
func (v *view) gatewayPlugins(gateway ObjectRef) inherited {
	if !v.GatewayPlugins {
		return inherited{}
	}
	// No other edit to the Gateway resolves its routes again.
	list := func(v *view) map[string]string {
		return project(v, derivedName("the list of plugins", gateway), func(v *view) map[string]string {
			if object := get[Object](v, gateway); object != nil {
				if names, ok := object.GetAnnotations()[annotationPlugins]; ok {
					return map[string]string{annotationPlugins: names}
				}
			}
			return nil
		})
	}
	return derive(v, derivedName("the plugins", gateway), func(v *view) inherited {
		a := &annotations{values: list(v)}
		set := a.plugins(v, Source{ObjectRef: gateway, Group: gatewayv1.GroupName})
		given := inherited{uses: slices.Clip(set.uses)}
		for _, plugin := range set.found {
			required := *plugin
			required.Required = true
			given.plugins = append(given.plugins, &required)
		}
		for _, err := range a.errs {
			set.errs = append(set.errs, err)
		}
		if len(set.errs) > 0 {
			given.fault = cutText("The plugins of "+gateway.String()+" cannot be applied: "+set.errs[0].Error(), maxFaultBytes)
			given.reason = pluginReason(set.errs[0])
		}
		return given
	})
}

// withRequired puts a Gateway's plugin ahead of a list's others, in place of the same object
// if the route names that too.
func withRequired(plugins []*Plugin, required *Plugin) []*Plugin {
	others := slices.DeleteFunc(slices.Clone(plugins), func(p *Plugin) bool { return p.Source.ObjectRef == required.Source.ObjectRef })
	first := slices.IndexFunc(others, func(p *Plugin) bool { return !p.Required })
	if first < 0 {
		first = len(others)
	}
	return slices.Insert(others, first, required)
}

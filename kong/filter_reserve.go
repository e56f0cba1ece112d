package kong

import (
	"slices"

	"github.com/konglet/konglet"
	"k8s.io/utils/ptr"
)

// reservedPlugins returns those of consumers' plugins, by name, that routes need for their filters.
//
// A consumer's plugin takes the place of a route's plugin of that name. With Lua the
// filter becomes a snippet instead. Without it, one of the two cannot be served, and
// refusing the consumer costs less than failing every such route for all its clients.
func (p profile) reservedPlugins(ofConsumers map[string]bool, routes []*konglet.Route) map[string]bool {
	if p.runsLua(postFunction) {
		return nil
	}
	reserved := map[string]bool{}
	for _, r := range routes {
		for i := 0; i < len(r.Rules) && !isStream(r); i++ {
			for _, name := range filterPlugins(r, &r.Rules[i]) {
				if ofConsumers[name] {
					reserved[name] = true
				}
			}
		}
	}
	return reserved
}

// filterPlugins names the bundled plugins that a rule's filters may become. It is asked about
// every rule of every Snapshot, for which [profile.planFilters] would be too slow.
func filterPlugins(r *konglet.Route, rule *konglet.Rule) (names []string) {
	if rule.Fault != "" {
		return nil
	}
	rewrites := rule.Rewrite != nil && (rule.Rewrite.Hostname != nil || !replacesPrefix(rule.Rewrite.Path))
	setsHost := slices.ContainsFunc(rule.Backends, func(b konglet.Backend) bool {
		return ptr.Deref(ptr.Deref(b.Options, konglet.BackendOptions{}).TLS, konglet.BackendTLS{}).Hostname != ""
	})
	if rule.Redirect != nil {
		names = append(names, "redirect")
	} else if rule.RequestHeaders != nil || rewrites || setsHost || optionsOf(r).Rewrite != "" {
		names = append(names, "request-transformer")
	}
	if rule.ResponseHeaders != nil {
		names = append(names, "response-transformer")
	}
	return names
}

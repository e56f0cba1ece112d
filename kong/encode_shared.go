package kong

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/konglet/konglet"
)

// sharedInputs are what any part may depend on besides its own item. When one of them changes,
// [encoder.forgetStale] finds the parts to build again.
type sharedInputs struct {
	// aside has the objects that Kong has refused, with the reasons.
	aside     map[konglet.ObjectRef]string
	pieces    map[uint64]string
	listeners listenerIndex
	// globals are for items' parts to read through [partBuilder.globalsFor].
	globals []*konglet.Plugin
	// markingPlugin is as [profile.markingPlugin] gives it.
	markingPlugin string
	pairing       pairing
	// consumerWide names the plugins that follow a consumer to every route. A part that
	// looks for a name in it must call globalsFor too.
	consumerWide map[string]bool
	// reserved names those that may not: see [profile.reservedPlugins].
	reserved map[string]bool
	// keyedByService says that no service may be combined: see [partBuilder.combines].
	keyedByService bool
	// groups maps the names of the consumer groups being served to their IDs.
	groups map[string]string
	// vaults are the prefixes of those being served.
	vaults []string
	// authorities maps the digests of labelled CA certificates to their IDs.
	authorities map[uint64]string
	tls         tlsIndex
	// idle is for items' parts to read through [partBuilder.isIdle].
	idle map[konglet.ServicePort]bool
}

// isIdle reports whether a Service has no ready pod, to a part that is built again when that changes.
func (b partBuilder) isIdle(service konglet.ServicePort) bool {
	notes := b.part.note()
	notes.services = append(notes.services, service)
	return b.shared.idle[service]
}

// globalsFor returns the global plugins, to a part that depends only on those of one name.
func (b partBuilder) globalsFor(name string) []*konglet.Plugin {
	notes := b.part.note()
	notes.pluginNames = appendNew(notes.pluginNames, name)
	return b.shared.globals
}

// untraced leaves out the inputs whose changes are traced to the parts that they bear on.
// The rest seldom change, and when they do every part is built again.
func (s sharedInputs) untraced() sharedInputs {
	s.globals, s.consumerWide, s.pairing, s.authorities, s.listeners.beneath = nil, nil, nil, nil, nil
	s.idle = nil
	marked := map[listenerSite]map[int64][]string{}
	for at := range s.listeners.marked {
		marked[at] = nil
	}
	s.listeners.marked = marked
	return s
}

// forgetStale has the parts built again that may come out otherwise than with the previous shared inputs.
func (e *encoder) forgetStale(previous sharedInputs) {
	now := &e.shared
	if !reflect.DeepEqual(now.untraced(), previous.untraced()) {
		e.forget(func(*part) bool { return true })
		return
	}
	if changed := changedPluginNames(&previous, now); len(changed) > 0 {
		changesFunction := slices.Contains(changed, preFunction) || slices.Contains(changed, postFunction)
		e.forget(func(p *part) bool {
			looked := p.notes != nil && slices.ContainsFunc(p.notes.pluginNames, func(name string) bool { return slices.Contains(changed, name) })
			return looked || (changesFunction && p.price != nil && p.price.hasSnippets)
		})
	}
	if keys := changedKeys(previous.pairing, now.pairing, slices.Equal); len(keys) > 0 {
		e.forget(func(p *part) bool { return hasPluginOf(p.item, keys) })
	}
	if changed := changedKeys(previous.idle, now.idle, sameKey); len(changed) > 0 {
		e.forget(func(p *part) bool {
			return p.notes != nil && slices.ContainsFunc(p.notes.services, func(s konglet.ServicePort) bool { return changed[s] })
		})
	}
	if !maps.Equal(previous.authorities, now.authorities) {
		e.forget(func(p *part) bool { return p.notes != nil && p.notes.hasAuthorities })
	}
	if hostnames := changedHostnames(previous.listeners, now.listeners); len(hostnames) > 0 {
		e.forget(func(p *part) bool {
			r, isRoute := p.item.(*konglet.Route)
			return p.closes() != nil || (isRoute && mayMeetListeners(r, hostnames))
		})
	}
}

// forget has some parts built again.
func (e *encoder) forget(stale func(*part) bool) {
	e.lastOverruns = nil
	e.claims.withdraw(slices.DeleteFunc(slices.Clone(e.ordered), func(p *part) bool { return !stale(p) })...)
}

// changedKeys returns those that only one map has, or that have unequal values.
func changedKeys[K comparable, V any](a, b map[K]V, equal func(V, V) bool) map[K]bool {
	changed := map[K]bool{}
	for key, value := range a {
		if other, both := b[key]; !both || !equal(value, other) {
			changed[key] = true
		}
	}
	for key := range b {
		if _, both := a[key]; !both {
			changed[key] = true
		}
	}
	return changed
}

// sameKey is for [changedKeys], where values do not count.
func sameKey[V any](V, V) bool { return true }

// changedPluginNames returns those for which the global plugins differ, or the consumers' come or go.
func changedPluginNames(a, b *sharedInputs) []string {
	byName := func(plugins []*konglet.Plugin) map[string][]*konglet.Plugin {
		all := map[string][]*konglet.Plugin{}
		for _, p := range plugins {
			all[p.Name] = append(all[p.Name], p)
		}
		return all
	}
	changed := changedKeys(byName(a.globals), byName(b.globals), func(x, y []*konglet.Plugin) bool { return reflect.DeepEqual(x, y) })
	maps.Copy(changed, changedKeys(a.consumerWide, b.consumerWide, sameKey))
	return slices.Collect(maps.Keys(changed))
}

func hasPluginOf(item any, keys map[pairKey]bool) bool {
	switch item := item.(type) {
	case *konglet.Consumer:
		return slices.ContainsFunc(item.Plugins, func(p *konglet.Plugin) bool { return keys[pairKeyOf(p, item.Source.Namespace)] })
	case *konglet.Route:
		for key := range pairKeysOf(item) {
			if keys[key] {
				return true
			}
		}
	}
	return false
}

// changedHostnames returns, by site, those of the listeners that have come or gone.
func changedHostnames(a, b listenerIndex) map[listenerSite]map[string]bool {
	changed := map[listenerSite]map[string]bool{}
	sameNames := func(x, y map[string][]string) bool { return maps.EqualFunc(x, y, sameKey) }
	for at := range changedKeys(a.beneath, b.beneath, sameNames) {
		changed[at] = changedKeys(a.beneath[at], b.beneath[at], sameKey)
		delete(changed[at], "") // It is there if any other is.
	}
	return changed
}

// mayMeetListeners reports whether listeners with some hostnames can change how a route is
// written. They cannot if it has a few exact hosts, and they cover none of those.
func mayMeetListeners(r *konglet.Route, hostnames map[listenerSite]map[string]bool) bool {
	o := optionsOf(r)
	for i := range r.Bindings {
		changed := hostnames[siteOf(r.Bindings[i].Listener)]
		if changed == nil {
			continue
		}
		if len(r.Bindings) > manyListeners {
			return true
		}
		for _, host := range append(hostsOf(&r.Bindings[i], nil), slices.Concat(o.HostAliases, o.SNIs)...) {
			if hostRank(host) != exactHostRank {
				return true
			}
			for name := range covering(strings.ToLower(host)) {
				if changed[name] {
					return true
				}
			}
		}
	}
	return false
}

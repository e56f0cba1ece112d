package kong

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/konglet/konglet"
	"k8s.io/utils/ptr"
)

// A pairing has the plugins that are named both by consumers or groups and by
// routes or backends. As in KIC, such a plugin applies only where the two meet.
// With each are the consumers or groups that name it and are being served.
type pairing map[pairKey][]consumerRef

// A pairKey is a plugin, the namespace in which it was looked up, and that of its holder.
//
// Two holders meet if they share a namespace, or if one is in the plugin's home, whose owner
// granted it to the other. Two namespaces that merely have a grant each do not: a consumer
// in one would take the plugin off the other's routes for everybody else.
type pairKey struct {
	plugin          konglet.ObjectRef
	home, namespace string
}

// pairKeyOf is for a plugin whose holder is in the given namespace.
func pairKeyOf(p *konglet.Plugin, namespace string) pairKey {
	return pairKey{p.Source.ObjectRef, cmp.Or(p.Source.Namespace, p.NamedIn, namespace), namespace}
}

func (k pairKey) atHome() pairKey { return pairKey{k.plugin, k.home, k.home} }

// meetings has, for each of the keys that consumers and groups hold, those of the routes and backends that it meets.
func meetings(held map[pairKey]*konglet.Plugin, routes []*konglet.Route) map[pairKey][]pairKey {
	byHome := map[pairKey][]pairKey{}
	for key := range held {
		byHome[key.atHome()] = append(byHome[key.atHome()], key)
	}
	met, seen := map[pairKey][]pairKey{}, map[pairKey]bool{}
	eachRoutePlugin(routes, func(key pairKey) {
		holders := byHome[key.atHome()]
		if holders == nil || seen[key] {
			return
		}
		seen[key] = true
		if key != key.atHome() {
			holders = []pairKey{key, key.atHome()}
		}
		for _, holder := range holders {
			if held[holder] != nil {
				met[holder] = append(met[holder], key)
			}
		}
	})
	return met
}

func (p pairing) equal(q pairing) bool { return maps.EqualFunc(p, q, slices.Equal) }

// pair works out the pairing, and the names of the other plugins of consumers and
// groups, which follow them to every route.
func (b partBuilder) pair(s *konglet.Snapshot) (pairing, map[string]bool) {
	// What is wrong with a consumer or a group is reported when its own part is built.
	trial := partBuilder{b.encoder, &part{}}
	defer func() { b.part.pieces = append(b.part.pieces, trial.part.pieces...) }()
	held, ofConsumer := trial.heldPlugins(s)
	if len(held) == 0 {
		return nil, nil
	}
	pairs, met, meetsConsumer := pairing{}, meetings(held, s.Routes), map[pairKey]bool{}
	for holder, keys := range met {
		pairs[holder] = nil
		for _, key := range keys {
			pairs[key], meetsConsumer[key] = nil, meetsConsumer[key] || ofConsumer[holder]
		}
	}
	wide := map[string]bool{}
	for key, p := range held {
		if _, paired := pairs[key]; !paired && !p.Disabled {
			wide[p.Name] = true
		}
	}
	b.shared.reserved = b.profile.reservedPlugins(wide, s.Routes)
	maps.DeleteFunc(wide, func(name string, _ bool) bool { return b.shared.reserved[name] })

	hold := func(source *konglet.Source, h consumerRef, plugins []*konglet.Plugin) {
		if _, err := trial.consumerAttachments(source, h, plugins, pairs); err != nil {
			return
		}
		for _, p := range plugins {
			for _, key := range met[pairKeyOf(p, source.Namespace)] {
				// As in KIC, groups count only if no consumer has the plugin too.
				if consumers := pairs[key]; h.group != meetsConsumer[key] && (consumers == nil || consumers[len(consumers)-1] != h) {
					pairs[key] = append(consumers, h)
				}
			}
		}
	}
	served := map[string]bool{}
	for _, g := range s.ConsumerGroups {
		_, err := trial.consumerAttachments(&g.Source, refOfGroup(g), g.Plugins, pairs)
		served[g.Name] = served[g.Name] || err == nil
		hold(&g.Source, refOfGroup(g), g.Plugins)
	}
	for _, c := range s.Consumers {
		if len(c.Plugins) > 0 && b.checkGroups(c, func(name string) bool { return served[name] }) == nil {
			hold(&c.Source, refOfConsumer(c), c.Plugins)
		}
	}
	return pairs, wide
}

// heldPlugins returns those of consumers and groups, served or not, and says which a consumer
// has. It leaves out one that Kong will not limit to its holder, which therefore pairs with nothing.
func (b partBuilder) heldPlugins(s *konglet.Snapshot) (held map[pairKey]*konglet.Plugin, ofConsumer map[pairKey]bool) {
	held, ofConsumer = map[pairKey]*konglet.Plugin{}, map[pairKey]bool{}
	add := func(plugins []*konglet.Plugin, namespace string, on holder) {
		for _, p := range plugins {
			// This runs for every Snapshot, so a config is digested only once Kong has refused something.
			refused := len(b.shared.pieces) > 0 && b.refusedPiece(pluginPiece(p, on)) != nil
			if !refused && traitsOf(p.Name)&takesNoConsumer == 0 {
				held[pairKeyOf(p, namespace)] = p
			}
		}
	}
	for _, c := range s.Consumers {
		add(c.Plugins, c.Source.Namespace, onConsumer)
	}
	for key := range held {
		ofConsumer[key] = true
	}
	for _, g := range s.ConsumerGroups {
		add(g.Plugins, g.Source.Namespace, onGroup)
	}
	for i, p := range s.WithheldPlugins {
		add(s.WithheldPlugins[i:i+1], cmp.Or(p.NamedIn, p.Source.Namespace), onConsumer)
	}
	return held, ofConsumer
}

func eachRoutePlugin(routes []*konglet.Route, visit func(pairKey)) {
	for _, r := range routes {
		for i := range r.Rules {
			for _, p := range r.Rules[i].Plugins {
				visit(pairKeyOf(p, r.Source.Namespace))
			}
			for j := range r.Rules[i].Backends {
				backend := &r.Rules[i].Backends[j]
				for _, p := range ptr.Deref(backend.Options, konglet.BackendOptions{}).Plugins {
					visit(pairKeyOf(p, backend.Source.Namespace))
				}
			}
		}
	}
}

// consumersOf returns those that a plugin is limited to, and reports whether it is limited.
// It is not if any of its holders, which are in the given namespaces, has it for everybody.
func (p pairing) consumersOf(plugin *konglet.Plugin, namespaces ...string) (consumers []consumerRef, limited bool) {
	for _, namespace := range namespaces {
		some, paired := p[pairKeyOf(plugin, namespace)]
		if !paired {
			return everybody(plugin), false
		}
		consumers = append(consumers, some...)
	}
	return consumers, true
}

// attachments returns the instances that the plugins of a rule or of its backends need.
//
// A consumer that is not served cannot lift a guard: one that is left with no consumer
// applies to everybody, as it would if they were deleted. It does not if it was personal,
// or if it could override another plugin of its name that is there for everybody.
func (b partBuilder) attachments(r *konglet.Route, rule *konglet.Rule, plugins []*konglet.Plugin, on holder, namespaces ...string) ([]attachment, error) {
	return b.instances(plugins, on, func(p *konglet.Plugin) []consumerRef {
		consumers, limited := b.pairing.consumersOf(p, namespaces...)
		if !limited || p.Disabled {
			return consumers
		}
		rivals := slices.ContainsFunc(append(guardsOf(rule), b.shared.globals...), func(other *konglet.Plugin) bool {
			return other.Name == p.Name && !other.Disabled && other.Source.ObjectRef != p.Source.ObjectRef
		})
		if len(consumers) == 0 && traitsOf(p.Name)&(guardsNothing|personal) == 0 && !rivals {
			return everybody(p)
		}
		b.warn(r.Source.ObjectRef, fmt.Sprintf("%s applies here only to the consumers or groups that name it too, and to nobody else; "+
			"to apply it to all, give them another plugin", p.Source.ObjectRef))
		return consumers
	})
}

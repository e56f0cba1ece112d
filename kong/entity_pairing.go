package kong

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"reflect"
	"slices"

	"github.com/konglet/konglet"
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
func meetings(held map[pairKey]heldPlugin, onRoutes map[pairKey]int) map[pairKey][]pairKey {
	met := map[pairKey][]pairKey{}
	for key := range held {
		if key != key.atHome() && onRoutes[key.atHome()] > 0 {
			met[key] = append(met[key], key.atHome())
		}
	}
	for key := range onRoutes {
		for _, holder := range distinct([]pairKey{key, key.atHome()}) {
			if held[holder].Plugin != nil {
				met[holder] = append(met[holder], key)
			}
		}
	}
	return met
}

// A heldPlugin is one that a consumer or a group has.
type heldPlugin struct {
	*konglet.Plugin
	ofConsumer bool
}

// A pairer keeps what the pairing was worked out from, since few Snapshots change that.
type pairer struct {
	// onRoutes counts how often routes and their backends have each plugin.
	onRoutes map[pairKey]int
	// current is cleared by a change to routes that may bear on the pairing.
	current bool
	// holders are the consumers that have plugins, and held is all that they, groups and withheld have.
	holders  []*konglet.Consumer
	groups   []*konglet.ConsumerGroup
	withheld []*konglet.Plugin
	held     map[konglet.ObjectRef]bool
	// pieces are the refused ones that it came across.
	pieces []uint64
}

// countPlugins tells the pairer of an item that has come or gone.
func (e *encoder) countPlugins(item any, change int) {
	r, isRoute := item.(*konglet.Route)
	if !isRoute {
		return
	}
	x := &e.pairer
	// Without Lua, any route's filters may reserve a plugin.
	x.current = x.current && e.profile.runsLua(postFunction)
	for key := range pairKeysOf(r) {
		had := x.onRoutes[key] > 0
		x.onRoutes[key] += change
		has := x.onRoutes[key] > 0
		if !has {
			delete(x.onRoutes, key)
		}
		x.current = x.current && (had == has || !x.held[key.plugin])
	}
}

// pairsAlike reports whether two versions of a consumer differ only in keys, which have no part in pairing.
func pairsAlike(a, b *konglet.Consumer) bool {
	withoutKeys := func(c konglet.Consumer) konglet.Consumer {
		c.Credentials = slices.DeleteFunc(slices.Clone(c.Credentials), func(c konglet.Credential) bool { return c.Type != "acl" })
		return c
	}
	return a == b || reflect.DeepEqual(withoutKeys(*a), withoutKeys(*b))
}

// pair sets the shared inputs that follow from the plugins of consumers and groups.
func (b partBuilder) pair(s *konglet.Snapshot, previous sharedInputs) {
	x := &b.pairer
	holders := slices.DeleteFunc(slices.Clone(s.Consumers), func(c *konglet.Consumer) bool { return len(c.Plugins) == 0 })
	sameHolders := slices.EqualFunc(x.holders, holders, pairsAlike) && slices.Equal(x.groups, s.ConsumerGroups) && slices.Equal(x.withheld, s.WithheldPlugins)
	if x.current && sameHolders && maps.Equal(previous.aside, b.shared.aside) && maps.Equal(previous.pieces, b.shared.pieces) {
		b.shared.pairing, b.shared.consumerWide, b.shared.reserved = previous.pairing, previous.consumerWide, previous.reserved
	} else {
		// What is wrong with a consumer or a group is reported when its own part is built.
		trial := partBuilder{b.encoder, &part{}}
		b.shared.pairing, b.shared.consumerWide = trial.pairAnew(s)
		x.pieces = trial.part.note().pieces
	}
	x.current, x.holders, x.groups, x.withheld = true, holders, slices.Clone(s.ConsumerGroups), slices.Clone(s.WithheldPlugins)
	b.part.note().pieces = append(b.part.note().pieces, x.pieces...)
}

// pairAnew works out the pairing, and the names of the other plugins of consumers and
// groups, which follow them to every route.
func (b partBuilder) pairAnew(s *konglet.Snapshot) (pairing, map[string]bool) {
	held := b.heldPlugins(s)
	b.pairer.held = make(map[konglet.ObjectRef]bool, len(held))
	if len(held) == 0 {
		return nil, nil
	}
	pairs, met, meetsConsumer := pairing{}, meetings(held, b.pairer.onRoutes), map[pairKey]bool{}
	for holder, keys := range met {
		pairs[holder] = nil
		for _, key := range keys {
			pairs[key], meetsConsumer[key] = nil, meetsConsumer[key] || held[holder].ofConsumer
		}
	}
	wide := map[string]bool{}
	for key, p := range held {
		b.pairer.held[key.plugin] = true
		if _, paired := pairs[key]; !paired && !p.Disabled {
			wide[p.Name] = true
		}
	}
	b.shared.reserved = b.profile.reservedPlugins(wide, s.Routes)
	maps.DeleteFunc(wide, func(name string, _ bool) bool { return b.shared.reserved[name] })

	hold := func(source *konglet.Source, h consumerRef, plugins []*konglet.Plugin) {
		if _, err := b.consumerAttachments(source, h, plugins, pairs); err != nil {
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
		_, err := b.consumerAttachments(&g.Source, refOfGroup(g), g.Plugins, pairs)
		served[g.Name] = served[g.Name] || err == nil
		hold(&g.Source, refOfGroup(g), g.Plugins)
	}
	for _, c := range s.Consumers {
		meets := slices.ContainsFunc(c.Plugins, func(p *konglet.Plugin) bool { return met[pairKeyOf(p, c.Source.Namespace)] != nil })
		if meets && b.checkGroups(c, func(name string) bool { return served[name] }) == nil {
			hold(&c.Source, refOfConsumer(c), c.Plugins)
		}
	}
	return pairs, wide
}

// heldPlugins returns those of consumers and groups, served or not. It leaves out one that
// Kong will not limit to its holder, which therefore pairs with nothing.
func (b partBuilder) heldPlugins(s *konglet.Snapshot) map[pairKey]heldPlugin {
	held := make(map[pairKey]heldPlugin, len(b.pairer.held))
	add := func(plugins []*konglet.Plugin, namespace string, on holder, ofConsumer bool) {
		for _, p := range plugins {
			// To save time, a config is digested only once Kong has refused something.
			refused := len(b.shared.pieces) > 0 && b.refusedPiece(pluginPiece(p, on)) != nil
			if key := pairKeyOf(p, namespace); !refused && traitsOf(p.Name)&takesNoConsumer == 0 {
				held[key] = heldPlugin{p, ofConsumer || held[key].ofConsumer}
			}
		}
	}
	for _, c := range s.Consumers {
		add(c.Plugins, c.Source.Namespace, onConsumer, true)
	}
	for _, g := range s.ConsumerGroups {
		add(g.Plugins, g.Source.Namespace, onGroup, false)
	}
	for i, p := range s.WithheldPlugins {
		add(s.WithheldPlugins[i:i+1], cmp.Or(p.NamedIn, p.Source.Namespace), onConsumer, false)
	}
	return held
}

// pairKeysOf yields one for each plugin of a route's rules and of their backends. A Gateway's are never paired.
func pairKeysOf(r *konglet.Route) iter.Seq[pairKey] {
	return func(yield func(pairKey) bool) {
		all := func(plugins []*konglet.Plugin, namespace string) bool {
			return !slices.ContainsFunc(plugins, func(p *konglet.Plugin) bool { return !p.Required && !yield(pairKeyOf(p, namespace)) })
		}
		for i := range r.Rules {
			if !all(r.Rules[i].Plugins, r.Source.Namespace) {
				return
			}
			for j := range r.Rules[i].Backends {
				if backend := &r.Rules[i].Backends[j]; backend.Options != nil && !all(backend.Options.Plugins, backend.Source.Namespace) {
					return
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
	plugins, err := b.besideRequired(r, rule, plugins)
	if err != nil {
		return nil, err
	}
	return b.instances(plugins, on, func(p *konglet.Plugin) []consumerRef {
		if p.Required {
			return everybody(p)
		}
		consumers, limited := b.shared.pairing.consumersOf(p, namespaces...)
		if !limited || p.Disabled {
			return consumers
		}
		rivals := slices.ContainsFunc(append(guardsOf(rule), b.globalsFor(p.Name)...), func(other *konglet.Plugin) bool {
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

// besideRequired returns a rule's or a backend's plugins, less those that have the name of one
// that the Gateway requires. Kong would run only one of the two, so if they are guards it fails.
func (b partBuilder) besideRequired(r *konglet.Route, rule *konglet.Rule, plugins []*konglet.Plugin) (_ []*konglet.Plugin, err error) {
	if len(rule.Plugins) == 0 || !rule.Plugins[0].Required {
		return plugins, nil
	}
	plugins = slices.DeleteFunc(slices.Clone(plugins), func(p *konglet.Plugin) bool {
		i := slices.IndexFunc(rule.Plugins, func(other *konglet.Plugin) bool { return other.Required && !other.Disabled && other.Name == p.Name })
		if i < 0 || rule.Plugins[i] == p {
			return false
		}
		switch required := rule.Plugins[i]; {
		case p.Disabled, p.Default, p.Source.ObjectRef == required.Source.ObjectRef:
		case isGuard(p):
			err = fmt.Errorf("its Gateway requires a plugin, but %w", &pluginClash{required, p})
		default:
			b.warn(r.Source.ObjectRef, fmt.Sprintf("%s does not run here, since the Gateway requires %s", p.Source.ObjectRef, required.Source.ObjectRef))
		}
		return true
	})
	return plugins, err
}

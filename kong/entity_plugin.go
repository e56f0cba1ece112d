package kong

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/konglet/konglet"
	"k8s.io/utils/ptr"
)

type pluginEntity struct {
	ID            string          `json:"id"`
	Name          string          `json:"name"`
	InstanceName  string          `json:"instance_name,omitempty"`
	Service       string          `json:"service,omitempty"`
	Route         string          `json:"route,omitempty"`
	Consumer      string          `json:"consumer,omitempty"`
	ConsumerGroup string          `json:"consumer_group,omitempty"`
	Enabled       *bool           `json:"enabled,omitempty"`
	Protocols     []string        `json:"protocols,omitempty"`
	Config        json.RawMessage `json:"config,omitempty"`
	Ordering      json.RawMessage `json:"ordering,omitempty"`
	Tags          []string        `json:"tags,omitempty"`
}

// A consumerRef names a consumer or a consumer group, to which a plugin is
// limited. The zero value stands for everybody.
type consumerRef struct {
	id, name string
	group    bool
}

// An attachment is a plugin for one consumerRef, on a route or service that has
// yet to be named.
type attachment struct {
	plugin   *konglet.Plugin
	consumer consumerRef
}

func (a attachment) clashes(b attachment) bool {
	return a.plugin.Name == b.plugin.Name && a.consumer == b.consumer
}

// A pairing has the plugins that are named both by consumers or groups and by
// routes or backends. As in KIC, such a plugin applies only where the two meet.
// With each are the consumers or groups that name it and are being served.
type pairing map[konglet.ObjectRef][]consumerRef

func (p pairing) equal(q pairing) bool { return maps.EqualFunc(p, q, slices.Equal) }

// pair works out the pairing, and the names of the other plugins of consumers and
// groups, which follow them to every route. It goes by what was asked for: a
// plugin does not spread to more requests because its consumer or its route is
// refused.
func (e *encoder) pair(s *konglet.Snapshot) (pairing, map[string]bool) {
	held := map[konglet.ObjectRef]*konglet.Plugin{}
	ofConsumer := map[konglet.ObjectRef]bool{}
	for _, c := range s.Consumers {
		for _, p := range c.Plugins {
			held[p.Source.ObjectRef], ofConsumer[p.Source.ObjectRef] = p, true
		}
	}
	for _, g := range s.ConsumerGroups {
		for _, p := range g.Plugins {
			held[p.Source.ObjectRef] = p
		}
	}
	for _, p := range s.WithheldPlugins {
		held[p.Source.ObjectRef] = p
	}
	if len(held) == 0 {
		return nil, nil
	}

	pairs := pairing{}
	eachRoutePlugin(s.Routes, func(p *konglet.Plugin) {
		if held[p.Source.ObjectRef] != nil {
			pairs[p.Source.ObjectRef] = nil
		}
	})
	wide := map[string]bool{}
	for ref, p := range held {
		if _, paired := pairs[ref]; !paired && !p.Disabled {
			wide[p.Name] = true
		}
	}

	// What is wrong with a consumer or a group is reported when its own part is built.
	trial := partBuilder{e, &part{}}
	hold := func(source *konglet.Source, h consumerRef, plugins []*konglet.Plugin) {
		if _, err := trial.consumerAttachments(source, h, plugins, pairs); err != nil {
			return
		}
		for _, p := range plugins {
			ref := p.Source.ObjectRef
			// As in KIC, groups count only if no consumer has the plugin too.
			if consumers, ok := pairs[ref]; ok && h.group != ofConsumer[ref] && (consumers == nil || consumers[len(consumers)-1] != h) {
				pairs[ref] = append(consumers, h)
			}
		}
	}
	for _, c := range s.Consumers {
		if len(c.Plugins) > 0 {
			hold(&c.Source, refOfConsumer(c), c.Plugins)
		}
	}
	for _, g := range s.ConsumerGroups {
		hold(&g.Source, refOfGroup(g), g.Plugins)
	}
	return pairs, wide
}

func eachRoutePlugin(routes []*konglet.Route, visit func(*konglet.Plugin)) {
	for _, r := range routes {
		for i := range r.Rules {
			for _, p := range r.Rules[i].Plugins {
				visit(p)
			}
			for j := range r.Rules[i].Backends {
				for _, p := range ptr.Deref(r.Rules[i].Backends[j].Options, konglet.BackendOptions{}).Plugins {
					visit(p)
				}
			}
		}
	}
}

func (e *encoder) checkPlugin(p *konglet.Plugin) error {
	switch {
	case !e.profile.hasPlugin(p.Name):
		return fmt.Errorf("plugin %q is not installed in Kong; add it to Kong's plugins setting", p.Name)
	case len(p.Ordering) > 0 && !e.profile.enterprise && e.profile.plugins != nil:
		return errors.New("ordering needs Kong Enterprise")
	case len(p.Config) > 0 && !json.Valid(p.Config), len(p.Ordering) > 0 && !json.Valid(p.Ordering):
		return errors.New("its config is not JSON")
	}
	return e.setAside(p.Source.ObjectRef)
}

// attachments returns the instances that a rule's or a backend's plugins need.
func (b partBuilder) attachments(plugins []*konglet.Plugin) ([]attachment, error) {
	return b.instances(plugins, func(p *konglet.Plugin) []consumerRef {
		if consumers, paired := b.pairing[p.Source.ObjectRef]; paired {
			return consumers
		}
		return []consumerRef{{}}
	})
}

// instances checks the plugins of one scope and returns an instance of each for each
// of its consumers. A disabled plugin does nothing, so it never stands in the way.
func (b partBuilder) instances(plugins []*konglet.Plugin, consumersOf func(*konglet.Plugin) []consumerRef) ([]attachment, error) {
	if len(plugins) == 0 {
		return nil, nil
	}
	b.part.hasPlugins = true
	type slot struct {
		name     string
		consumer consumerRef
	}
	var (
		all   []attachment
		taken = map[slot]int{}
		first error
	)
	for _, p := range plugins {
		if err := b.checkPlugin(p); err != nil {
			err = b.blame(p.Source.ObjectRef, err)
			if !p.Disabled {
				first = cmp.Or(first, err)
			}
			continue
		}
		for _, h := range consumersOf(p) {
			i, clash := taken[slot{p.Name, h}]
			switch {
			case !clash:
				taken[slot{p.Name, h}] = len(all)
				all = append(all, attachment{p, h})
			case p.Disabled, all[i].plugin.Source.ObjectRef == p.Source.ObjectRef:
			case all[i].plugin.Disabled:
				all[i].plugin = p
			default:
				first = cmp.Or(first, error(&pluginClash{all[i].plugin, p}))
			}
		}
	}
	return all, first
}

// A pluginClash is two plugins of one name on one scope.
type pluginClash [2]*konglet.Plugin

func (c *pluginClash) Error() string {
	return fmt.Sprintf("%s and %s are both %s plugins, and Kong runs only one in a place; remove one",
		c[0].Source.ObjectRef, c[1].Source.ObjectRef, c[0].Name)
}

func (b partBuilder) globalPlugins(plugins []*konglet.Plugin) error {
	all, err := b.instances(plugins, func(*konglet.Plugin) []consumerRef { return []consumerRef{{}} })
	if clash, ok := errors.AsType[*pluginClash](err); ok {
		b.refuse(clash[0].Source.ObjectRef, err)
		b.refuse(clash[1].Source.ObjectRef, err)
	}
	b.attach(all, scope{})
	return err
}

// A handle has both ways to refer to an entity. A config goes by the name, for its readers' sake.
type handle struct{ id, name string }

// A scope is a service, a route or neither.
type scope struct{ service, route handle }

// attach adds plugins to a scope.
func (b partBuilder) attach(attachments []attachment, to scope) {
	service, route := to.service.name, to.route.name
	for _, a := range attachments {
		p := a.plugin
		plugin := pluginEntity{
			// Kong takes one plugin of a name for each scope and consumer.
			ID:   entityID(pluginList.String(), to.service.id+"/"+to.route.id+"/"+a.consumer.id+"/"+p.Name),
			Name: p.Name, Service: service, Route: route,
			Protocols: p.Protocols, Config: p.Config, Ordering: p.Ordering, Tags: tagsOf(&p.Source),
		}
		if a.consumer.group {
			plugin.ConsumerGroup = a.consumer.id
		} else {
			plugin.Consumer = a.consumer.id
		}
		if p.Disabled {
			plugin.Enabled = new(false)
		}
		if p.InstanceName != "" {
			plugin.InstanceName = b.uniqueName(pluginList, instanceName(p.InstanceName, service, route, a.consumer))
		}
		b.add(pluginList, &p.Source, plugin)
	}
}

// instanceName tells a plugin's instances apart by their scope, as KIC does.
func instanceName(name, service, route string, h consumerRef) string {
	var scope string
	if service != "" {
		scope += "_service-" + service
	}
	if route != "" {
		scope += "_route-" + route
	}
	if h.group {
		scope += "_group-" + h.name
	} else if h.name != "" {
		scope += "_consumer-" + h.name
	}
	if scope == "" {
		return name
	}
	return fmt.Sprintf("%s-%.9s", name, fmt.Sprintf("%x", sha256.Sum256([]byte(scope))))
}

// effective returns the plugin of this name that Kong would run for an HTTP
// request, from scopes that go from the most specific to the least.
func effective(name string, scopes ...[]*konglet.Plugin) *konglet.Plugin {
	for _, plugins := range scopes {
		for _, p := range plugins {
			if p.Name == name && !p.Disabled && (len(p.Protocols) == 0 || !subset(p.Protocols, "tcp", "tls", "udp", passthrough)) {
				return p
			}
		}
	}
	return nil
}

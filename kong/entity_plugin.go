package kong

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/konglet/konglet"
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
	// piece is zero for a global plugin, whose refusal is its own.
	piece uint64
}

// A slot can hold one plugin in each scope.
type slot struct {
	name     string
	consumer consumerRef
}

func (a attachment) slot() slot { return slot{a.plugin.Name, a.consumer} }

// A holder is the kind of entity that a plugin hangs on. Kong's schema for a plugin can
// rule out any of them. An instance for a consumer on a route counts as the consumer's.
type holder string

const (
	everything holder = ""
	onRoute    holder = "route"
	onService  holder = "service"
	onConsumer holder = "consumer"
	onGroup    holder = "consumer_group"
)

func (h consumerRef) holder() holder {
	if h.group {
		return onGroup
	}
	return onConsumer
}

func pluginPiece(p *konglet.Plugin, on holder) uint64 {
	if on == everything {
		return 0
	}
	return digest("plugin", string(on), p.Source.String(), p.Name, p.InstanceName, string(p.Config), string(p.Ordering), strings.Join(p.Protocols, " "))
}

// checkHolder returns the piece of a plugin on a kind of holder, or says why Kong will
// not have it there. The plugin is told only if the fault is its own, since whoever may
// name it can put it in the wrong place.
func (b partBuilder) checkHolder(p *konglet.Plugin, on holder) (uint64, error) {
	if (on == onConsumer || on == onGroup) && traitsOf(p.Name)&takesNoConsumer != 0 {
		return 0, fmt.Errorf("%s cannot be limited to some consumers, since Kong's %s plugin takes none; take it out of konghq.com/plugins",
			p.Source.ObjectRef, p.Name)
	}
	piece := pluginPiece(p, on)
	switch err := b.refusedPiece(piece); {
	case err == nil:
		return piece, nil
	case holderField.MatchString(err.Error()):
		return 0, fmt.Errorf("%s cannot be used here: %w", p.Source.ObjectRef, err)
	default:
		return 0, b.blame(p.Source.ObjectRef, err)
	}
}

// holderField finds, in Kong's reason against a plugin, a field that names its holder.
var holderField = regexp.MustCompile(`[:;] (route|service|consumer|consumer_group): `)

func (e *encoder) checkPlugin(p *konglet.Plugin) error {
	switch {
	case !e.profile.hasPlugin(p.Name):
		return fmt.Errorf("plugin %q is not installed in Kong; add it to Kong's plugins setting", p.Name)
	case len(p.Ordering) > 0 && !e.profile.enterprise && e.profile.plugins != nil:
		return errors.New("ordering needs Kong Enterprise")
	case len(p.Config) > 0 && !json.Valid(p.Config), len(p.Ordering) > 0 && !json.Valid(p.Ordering):
		return errors.New("its config is not JSON")
	}
	return cmp.Or(e.setAside(p.Source.ObjectRef), e.checkVaultReferences(p.Config))
}

// instances checks the plugins of one scope and returns an instance of each for each
// of its consumers. A disabled plugin does nothing, so it never stands in the way.
func (b partBuilder) instances(plugins []*konglet.Plugin, on holder, consumersOf func(*konglet.Plugin) []consumerRef) ([]attachment, error) {
	if len(plugins) == 0 {
		return nil, nil
	}
	var (
		all   []attachment
		taken = map[slot]int{}
		first error
	)
	for _, p := range plugins {
		fresh, err := b.instancesOf(p, on, consumersOf(p))
		if !p.Disabled {
			first = cmp.Or(first, err)
		}
		for _, a := range fresh {
			i, clash := taken[a.slot()]
			switch {
			case !clash:
				taken[a.slot()] = len(all)
				all = append(all, a)
			case p.Disabled, all[i].plugin.Source.ObjectRef == p.Source.ObjectRef:
			case all[i].plugin.Disabled:
				all[i] = a
			case p.Default:
			default:
				first = cmp.Or(first, error(&pluginClash{all[i].plugin, p}))
			}
		}
	}
	return all, first
}

// instancesOf is for consumers that are all of one kind, or for everybody, or for none.
func (b partBuilder) instancesOf(p *konglet.Plugin, on holder, consumers []consumerRef) ([]attachment, error) {
	if err := b.checkPlugin(p); err != nil {
		return nil, b.blame(p.Source.ObjectRef, err)
	}
	if len(consumers) > 0 && consumers[0] != (consumerRef{}) {
		on = consumers[0].holder()
	}
	piece, err := b.checkHolder(p, on)
	if err != nil {
		return nil, err
	}
	all := make([]attachment, len(consumers))
	for i, h := range consumers {
		all[i] = attachment{p, h, piece}
	}
	return all, nil
}

func everybody(*konglet.Plugin) []consumerRef { return []consumerRef{{}} }

// A pluginClash is two plugins of one name on one scope.
type pluginClash [2]*konglet.Plugin

func (c *pluginClash) Error() string {
	return fmt.Sprintf("%s and %s are both %s plugins, and Kong runs only one in a place; remove one",
		c[0].Source.ObjectRef, c[1].Source.ObjectRef, c[0].Name)
}

func (b partBuilder) globalPlugins(s *konglet.Snapshot) error {
	all, err := b.instances(s.Plugins, everything, everybody)
	if clash, ok := errors.AsType[*pluginClash](err); ok {
		b.refuse(clash[0].Source.ObjectRef, err)
		b.refuse(clash[1].Source.ObjectRef, err)
	}
	if own := b.globalScript(s); len(own.phases) > 0 && err == nil {
		var merged attachment
		merged, err = b.mergeScript(&konglet.Route{}, own, effective(own.plugin, s.Plugins))
		merged.piece = 0
		if err == nil {
			all = displace(all, merged)
		}
	}
	b.attach(all, scope{})
	return err
}

// globalScript has the snippets that run before a request has a route. bridge_mark.go relies on their order.
func (e *encoder) globalScript(s *konglet.Snapshot) script {
	own := script{plugin: e.shared.markingPlugin, phases: map[string][]string{}}
	if own.plugin == "" {
		return own
	}
	add := func(phase, code string) {
		if code != "" {
			own.phases[phase] = append(own.phases[phase], code)
		}
	}
	handshake, verdict := e.clientCode(s.Gateways)
	add("certificate", handshake)
	add("rewrite", verdict)
	add("rewrite", e.misdirectedCode(s.Listeners))
	add("rewrite", e.markingCode())
	return own
}

// A handle has both ways to refer to an entity. A config goes by the name, for its readers' sake.
type handle struct{ id, name string }

// A scope is a service, a route or neither.
type scope struct{ service, route handle }

// attach adds plugins to a scope.
func (b partBuilder) attach(attachments []attachment, to scope) {
	service, route := to.service.name, to.route.name
	for _, a := range attachments {
		if b.full() {
			return
		}
		p := a.plugin
		plugin := pluginEntity{
			// Kong takes one plugin of a name for each scope and consumer.
			ID:   entityID(pluginList.String(), to.service.id+"/"+to.route.id+"/"+a.consumer.id+"/"+p.Name),
			Name: p.Name, Service: service, Route: route,
			Protocols: p.Protocols, Config: p.Config, Ordering: p.Ordering, Tags: b.tags(&p.Source),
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
		b.addPiece(pluginList, &p.Source, a.piece, plugin)
		b.part.entities[len(b.part.entities)-1].plugin = p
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
			if p.Name == name && !p.Disabled && runsOnHTTP(p) {
				return p
			}
		}
	}
	return nil
}

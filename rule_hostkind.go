package konglet

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// This file turns an object of one of the host's kinds into plugins, and has the rules for
// those that are filters. rule_policy.go has the rules for policies.

// A hostObject is how Konglet caches such an object. The host's Go type is decoded from it
// when needed. So an object that does not fit that type still has targets and gets a
// status, and the type needs fields for neither.
type hostObject struct {
	metav1.ObjectMeta
	// Body is a JSON object of all the fields but metadata and status.
	Body   json.RawMessage
	Status hostStatus
	// OddStatus says that the status has our fields in another shape. It is then not written.
	OddStatus bool
}

type hostStatus struct {
	Conditions []metav1.Condition               `json:"conditions,omitempty"`
	Ancestors  []gatewayv1.PolicyAncestorStatus `json:"ancestors,omitzero"`
}

func (o *hostObject) UnmarshalJSON(data []byte) error {
	var fields jsonFields
	if err := json.Unmarshal(data, &fields); err != nil {
		return err
	}
	if metadata := fields["metadata"]; metadata != nil {
		if err := utiljson.Unmarshal(metadata, &o.ObjectMeta); err != nil {
			return err
		}
	}
	if status := fields["status"]; status != nil {
		o.OddStatus = utiljson.Unmarshal(status, &o.Status) != nil
	}
	delete(fields, "metadata")
	delete(fields, "status")
	o.Body = toJSON(fields)
	return nil
}

func (o *hostObject) MarshalJSON() ([]byte, error) {
	fields := o.withoutStatus()
	fields["status"] = toJSON(o.Status)
	return json.Marshal(fields)
}

func (o *hostObject) withoutStatus() jsonFields {
	fields := jsonFields{}
	_ = json.Unmarshal(o.Body, &fields) // It is an object, or empty.
	fields["metadata"] = toJSON(&o.ObjectMeta)
	return fields
}

// A pluginMaker is the host's function for one of its kinds.
type pluginMaker struct {
	// store has the host's Go type, and call takes an object of that type.
	store  *store
	call   func(Object) ([]Plugin, error)
	inputs []*hostInput
}

// hostDetails are the details of the result about a host's object at stageParents.
type hostDetails struct {
	plugins []*Plugin
	// fault says why there are none. Whatever they would have guarded is then closed.
	fault string
	// targets are a policy's. With targetsUnknown, it may be meant for anything in its namespace.
	targets        []policyTarget
	targetsUnknown bool
}

// resolve is the rule for a filter, and the start of that for a policy. It is a rule of its own,
// so that a change to an input which leaves the plugins as they were resolves no route again.
func (m pluginMaker) resolve(v *view, ref ObjectRef) *result {
	plugins, err := m.pluginsOf(v, ref)
	details := &hostDetails{plugins: plugins}
	if err != nil {
		details = &hostDetails{fault: cutText(cmp.Or(err.Error(), "it is refused"), maxFaultBytes)}
	}
	return &result{details: details, servedByOthers: true}
}

func (m pluginMaker) pluginsOf(v *view, ref ObjectRef) (plugins []*Plugin, _ error) {
	cached, err := find[*hostObject](v, ref)
	if err != nil {
		return nil, err
	}
	var made []Plugin
	err = v.callHost("the function for "+ref.Kind, m.inputs, func() (err error) {
		obj := m.store.decode(toJSON(cached.withoutStatus()), m.store.kind.Versions[0])
		if broken, ok := obj.(*undecodable); ok {
			return broken.err
		}
		made, err = m.call(obj)
		return err
	})
	if err := cmp.Or(err, within(len(made), maxHostPlugins, "plugins")); err != nil {
		return nil, err
	}
	meter, source := &jsonMeter{}, v.source(ref.Kind, cached)
	for _, each := range made {
		plugin, err := withinBudget(each, meter)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(plugins, func(p *Plugin) bool { return p.Name == plugin.Name }) {
			return nil, fmt.Errorf("it gives two plugins named %.100q", plugin.Name)
		}
		plugin.Source, plugin.NamedIn = source, ""
		plugin.Default, plugin.Required = v.row(ref.Kind).role == hostPolicy, false
		plugins = append(plugins, plugin)
	}
	return plugins, nil
}

// withinBudget holds a host's plugin to the standard of a KongPlugin. Its settings come
// back in compact form, and share no memory with the host.
func withinBudget(p Plugin, meter *jsonMeter) (*Plugin, error) {
	if p.Name == "" {
		return nil, errors.New("it gives a plugin with no Name")
	}
	var configErr, orderingErr error
	p.Protocols = slices.Clone(p.Protocols)
	p.Config, configErr = meter.object("Config", p.Config)
	p.Ordering, orderingErr = meter.object("Ordering", p.Ordering)
	if err := cmp.Or(checkName("Name", p.Name), checkName("InstanceName", p.InstanceName), configErr, orderingErr, meter.add(toJSON(p.Protocols))); err != nil {
		return nil, fmt.Errorf("the plugin %.100q: %w", p.Name, err)
	}
	return &p, nil
}

// usesDenyList has a host's object count among the plugins for which a consumer must not
// lose an acl group. One that is broken closes what it guards, and so needs no group.
func (d *hostDetails) usesDenyList() []ObjectRef {
	if slices.ContainsFunc(d.plugins, func(p *Plugin) bool { return p.Name == "acl" && !p.Disabled && hasDenyList(p) }) {
		return []ObjectRef{{Kind: groupDenyLists}}
	}
	return nil
}

// addHostFilter gives a rule the plugins of the host's object that an ExtensionRef names.
func (b *routeBuilder) addHostFilter(rule *Rule, ref ObjectRef) {
	var set pluginSet
	switch details := detailsOf[*hostDetails](b.result(stageParents, ref)); {
	case details == nil && b.availability(ref.Kind) == notInstalled:
		set.errs = []error{fmt.Errorf("%s was not found, and its CRD is not installed", ref)}
	case details == nil && b.hidden(ref.Kind):
		set.errs = []error{fmt.Errorf("%s is unknown, because its kind cannot be listed", ref)}
	case details == nil:
		set.errs = []error{fmt.Errorf("%s was %w", ref, errNotFound)}
	case details.fault != "":
		set.uses, set.errs = []ObjectRef{ref}, []error{fmt.Errorf("%s is broken: %s", ref, details.fault)}
	default:
		set.uses, set.found = []ObjectRef{ref}, details.plugins
	}
	b.attachPlugins(rule, set)
}

// reportFilter makes the status of a filter.
func reportFilter(v *view, ref ObjectRef) *result {
	details := detailsOf[*hostDetails](v.result(stageParents, ref))
	if details == nil {
		return nil
	}
	res := &result{servedByOthers: true}
	res.checkTags(get[Object](v, ref))
	switch {
	case details.fault != "":
		res.report(details.fault)
		res.status = filterStatus(refusedConditions(reasonInvalid, details.fault))
	case v.countUsers(ref) > 0:
		res.status, res.uses = filterStatus{conditionTrue(conditionAccepted), programmedPending()}, details.usesDenyList()
	default:
		res.status = filterStatus{conditionTrue(conditionAccepted)}
	}
	return res
}

func refusedConditions[R ~string](reason R, message string) []metav1.Condition {
	return []metav1.Condition{conditionFalse(conditionAccepted, reason, message), conditionFalse(conditionProgrammed, reasonInvalid, message)}
}

// A filterStatus has Accepted and, unless the filter is sound and no route uses it, Programmed.
// The host may write conditions of any other type.
type filterStatus []metav1.Condition

func (s filterStatus) mergeInto(obj Object, m merge) {
	live := obj.(*hostObject)
	conditions := &live.Status.Conditions
	if live.OddStatus || m.leavesKongConditions(*conditions, s) {
		return
	}
	// Another instance may have a route that uses it, so Programmed is not fought over.
	if len(s) == 1 && !m.undone && !m.starting {
		meta.RemoveStatusCondition(conditions, conditionProgrammed)
	}
	for _, c := range s {
		m.setOne(conditions, c)
	}
}

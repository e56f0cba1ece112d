package konglet

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// This file finds the plugins that objects name, and decides which are global.

const (
	groupGlobalPlugins = "the global plugins of one type"

	// reasonInvalidPlugin is for a route's ResolvedRefs.
	reasonInvalidPlugin = "InvalidPlugin"
)

var errNotGranted = errors.New("no ReferenceGrant allows the use of")

// A pluginSet gathers the plugins that one object names. If it has any error, that
// object must not be served, since the plugin might have guarded it.
type pluginSet struct {
	found []*Plugin
	errs  []error
	// uses are the objects that were reached, broken ones included.
	uses []ObjectRef
}

// plugins follows the konghq.com/plugins annotation. A malformed list goes among
// the annotations' errors, and a plugin that is missing or broken among the set's.
func (a *annotations) plugins(v *view, from Source) (set pluginSet) {
	for _, item := range parsed(a, annotationPlugins, fatal, parseNames) {
		ref := ObjectRef{kindKongPlugin, from.Namespace, item}
		if namespace, name, ok := strings.Cut(item, ":"); ok && namespace != "" {
			ref.Namespace, ref.Name = namespace, name
		}
		set.add(v, from, ref)
	}
	return set
}

func (s *pluginSet) add(v *view, from Source, ref ObjectRef) {
	namedIn := ref.Namespace
	ref, err := v.findPlugin(from, ref)
	if err != nil {
		s.errs = append(s.errs, err)
		return
	}
	if slices.Contains(s.uses, ref) {
		return
	}
	s.uses = append(s.uses, ref)
	switch plugin, err := v.plugin(ref); {
	case err == nil:
		ofConsumer := from.Kind == kindKongConsumer || from.Kind == kindKongConsumerGroup
		if ref.Namespace == "" && (namedIn != from.Namespace || ofConsumer) {
			plugin = new(*plugin)
			plugin.NamedIn = namedIn
		} else if ref.Namespace != "" && ref.Namespace != from.Namespace && ofConsumer {
			plugin = new(*plugin)
			plugin.NamedIn = from.Namespace
		}
		s.found = append(s.found, plugin)
	case !v.pluginDisabled(ref):
		s.errs = append(s.errs, fmt.Errorf("%s is broken: %w", ref, err))
	}
}

// findPlugin returns the KongPlugin, or else our KongClusterPlugin of the same
// name. While KongPlugins cannot be listed it does not fall back, since the
// KongPlugin may exist and be the stricter of the two.
func (v *view) findPlugin(from Source, ref ObjectRef) (ObjectRef, error) {
	switch {
	case !v.mayRefer(from, reference{kongGroup, ref}):
		return ref, fmt.Errorf("%w %s", errNotGranted, ref)
	case get[Object](v, ref) != nil:
		return ref, nil
	case v.hidden(kindKongPlugin):
		return ref, fmt.Errorf("%s is unknown, because KongPlugins cannot be listed", ref)
	}
	shared := ObjectRef{Kind: kindKongClusterPlugin, Name: ref.Name}
	if obj := get[Object](v, shared); obj == nil || !v.inClass(obj) {
		return ref, fmt.Errorf("%s was not found, nor a KongClusterPlugin of that name in the class %q", ref, v.IngressClass)
	}
	return shared, nil
}

// pluginDisabled reports whether a plugin is switched off. It then guards nothing,
// so its being broken fails no route.
func (v *view) pluginDisabled(ref ObjectRef) bool {
	spec := get[*kongPlugin](v, ref)
	return spec != nil && spec.Disabled
}

// plugin resolves a KongPlugin or KongClusterPlugin. All that name it share the answer.
func (v *view) plugin(ref ObjectRef) (*Plugin, error) {
	return tryDerive(v, derivedName("the config", ref), func(v *view) (*Plugin, error) {
		spec, err := find[*kongPlugin](v, ref)
		if err != nil {
			return nil, err
		}
		if spec.Plugin == "" {
			return nil, errors.New("it lacks the field plugin")
		}
		if err := cmp.Or(checkName("plugin", spec.Plugin), checkName("instance_name", spec.InstanceName)); err != nil {
			return nil, err
		}
		p := &Plugin{
			Source: v.source(ref.Kind, spec), Name: spec.Plugin, InstanceName: spec.InstanceName,
			Protocols: spec.Protocols, Disabled: spec.Disabled,
		}
		meter := &jsonMeter{}
		if err := meter.add(toJSON(spec.Protocols)); err != nil {
			return nil, fmt.Errorf("protocols: %w", err)
		}
		p.Ordering, err = meter.object("ordering", spec.Ordering)
		if err != nil {
			return nil, err
		}
		p.Config, err = v.pluginConfig(spec, meter)
		if err != nil {
			return nil, err
		}
		p.PlainFields = spec.plainFields(p.Config)
		return p, nil
	})
}

// mayDeny reports whether a plugin is an acl with a deny list, or may be one.
func (v *view) mayDeny(ref ObjectRef) bool {
	return derive(v, derivedName("the deny list", ref), func(v *view) bool {
		spec, undecoded := asWritten[*kongPlugin](v, ref)
		if spec == nil || v.pluginDisabled(ref) || (spec.Plugin != "acl" && (undecoded == nil || spec.Plugin != "")) {
			return false
		}
		plugin, err := v.plugin(ref)
		return err != nil || hasDenyList(plugin)
	})
}

func hasDenyList(acl *Plugin) bool {
	var config jsonFields
	_ = json.Unmarshal(acl.Config, &config) // It is an object, or empty.
	return !slices.Contains([]string{"", "null", "[]"}, string(config["deny"]))
}

// attachPlugins gives a rule the plugins that it does not have yet, and fails it
// if one is not to be had.
func (b *routeBuilder) attachPlugins(rule *Rule, set pluginSet) {
	b.use(set.uses...)
	rule.Plugins = mergePlugins(rule.Plugins, set.found)
	for _, err := range set.errs {
		b.failRule(rule, pluginReason(err), err.Error())
	}
}

func mergePlugins(first, second []*Plugin) []*Plugin {
	if len(first) == 0 {
		return second
	}
	merged := slices.Clip(first)
	for _, p := range second {
		if !slices.ContainsFunc(first, func(has *Plugin) bool { return has.Source.ObjectRef == p.Source.ObjectRef }) {
			merged = append(merged, p)
		}
	}
	return merged
}

func pluginReason(err error) gatewayv1.RouteConditionReason {
	if errors.Is(err, errNotGranted) {
		return gatewayv1.RouteReasonRefNotPermitted
	}
	return reasonInvalidPlugin
}

// claimGlobalPlugin enters a global plugin in the contest for its type, which the
// oldest wins, broken or not. The result also uses the plugin itself, because reportPlugin
// runs only for plugins that are used, and no route names a global one. One that does
// not decode is still known to be global by its label.
func claimGlobalPlugin(v *view, ref ObjectRef) *result {
	obj := get[Object](v, ref)
	if obj.GetLabels()["global"] != "true" {
		return nil
	}
	res := &result{}
	switch ours, disabled := v.isOurs(obj), v.pluginDisabled(ref); {
	case ours == no, ours == maybe && disabled:
		return nil
	case ours == maybe:
		res.report(errClassUnknown.Error())
		res.loseGlobalPlugin(ref, errClassUnknown)
	default:
		res.uses = append(contestOf(v, ref), ref)
	}
	return res
}

// contestOf returns the group in which a global plugin competes. There is none for one
// that is disabled, or whose type is unknown.
func contestOf(v *view, ref ObjectRef) []ObjectRef {
	spec, _ := asWritten[*kongPlugin](v, ref)
	if spec.Disabled || spec.Plugin == "" {
		return nil
	}
	return []ObjectRef{{Kind: groupGlobalPlugins, Name: spec.Plugin}}
}

// reportPlugin makes the status of a plugin that is in use, and serves it if it is global.
func reportPlugin(v *view, ref ObjectRef) *result {
	res := &result{}
	plugin, err := v.plugin(ref)
	if err != nil {
		res.report(err.Error())
	} else {
		res.checkTags(get[Object](v, ref))
	}
	if v.mayDeny(ref) {
		res.uses = []ObjectRef{{Kind: groupDenyLists}}
	}
	global := ref.Kind == kindKongClusterPlugin && v.result(stageDrafts, ref) != nil
	if global {
		for _, contest := range contestOf(v, ref) {
			if winner := v.oldestUser(contest); winner != ref {
				global = false
				res.report(fmt.Sprintf("It is not applied globally, because the older %s is a global %s plugin too", winner, contest.Name))
			}
		}
	}
	switch {
	case global && err == nil:
		res.config.Plugins = []*Plugin{plugin}
	case global && !v.pluginDisabled(ref):
		res.loseGlobalPlugin(ref, err)
	}
	return withProgrammed[*kongPlugin](res, res.faults)
}

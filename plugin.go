package konglet

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

const (
	groupGlobalPlugins = "the global plugins of one type"

	// reasonInvalidPlugin is for a route's ResolvedRefs.
	reasonInvalidPlugin = "InvalidPlugin"
)

var errNotGranted = errors.New("no ReferenceGrant allows the use of")

// A pluginSet gathers the plugins of one object. Whoever has an error in theirs
// must not be served.
type pluginSet struct {
	found []*Plugin
	errs  []error
	// uses are the objects that were reached, broken ones included.
	uses []ObjectRef
}

// plugins follows konghq.com/plugins. A malformed list is among the annotations'
// errors, and a plugin that is not to be had among the set's.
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
		s.found = append(s.found, plugin)
	case !v.pluginDisabled(ref):
		s.errs = append(s.errs, fmt.Errorf("%s is broken: %w", ref, err))
	}
}

// findPlugin returns the KongPlugin, or else our KongClusterPlugin of that name.
// The second never stands in for a KongPlugin that may only be unreadable.
func (v *view) findPlugin(from Source, ref ObjectRef) (ObjectRef, error) {
	switch {
	case !v.mayRefer(from, kongGroup, ref):
		return ref, fmt.Errorf("%w %s", errNotGranted, ref)
	case get[Object](v, ref) != nil:
		return ref, nil
	case factOf[bool](v, factPluginsUnlisted):
		return ref, fmt.Errorf("%s is unknown, because KongPlugins cannot be listed", ref)
	}
	shared := ObjectRef{Kind: kindKongClusterPlugin, Name: ref.Name}
	if obj := get[Object](v, shared); obj == nil || !v.inClass(obj) {
		return ref, fmt.Errorf("%s was not found, nor a KongClusterPlugin of that name in the class %q", ref, v.IngressClass)
	}
	return shared, nil
}

// pluginDisabled is true of a plugin that protects nothing, so that no harm
// comes of its being broken.
func (v *view) pluginDisabled(ref ObjectRef) bool {
	spec := get[*kongPlugin](v, ref)
	return spec != nil && spec.Disabled
}

// plugin resolves a KongPlugin or KongClusterPlugin.
func (v *view) plugin(ref ObjectRef) (*Plugin, error) {
	spec, err := find[*kongPlugin](v, ref)
	if err != nil {
		return nil, err
	}
	if spec.Plugin == "" {
		return nil, errors.New("it lacks the field plugin")
	}
	p := &Plugin{
		Source: v.source(ref.Kind, spec), Name: spec.Plugin, InstanceName: spec.InstanceName,
		Protocols: spec.Protocols, Disabled: spec.Disabled,
	}
	if p.Ordering, err = jsonObject("ordering", spec.Ordering); err != nil {
		return nil, err
	}
	if p.Config, err = v.pluginConfig(spec); err != nil {
		return nil, err
	}
	return p, nil
}

// addExtension follows an ExtensionRef filter. It returns why the filter is not
// supported, or "".
func (b *routeBuilder) addExtension(rule *Rule, ref *gatewayv1.LocalObjectReference) string {
	if ref == nil || ref.Group != kongGroup || ref.Kind != kindKongPlugin {
		problem := "an ExtensionRef filter must name a KongPlugin in the group " + kongGroup
		b.unresolved(gatewayv1.RouteReasonInvalidKind, problem)
		return problem
	}
	var set pluginSet
	set.add(b.view, b.route.Source, ObjectRef{kindKongPlugin, b.route.Source.Namespace, string(ref.Name)})
	b.attachPlugins(rule, set)
	return ""
}

// attachPlugins gives a rule the plugins that it does not have yet, and fails it
// if one is not to be had.
func (b *routeBuilder) attachPlugins(rule *Rule, set pluginSet) {
	b.res.uses = append(b.res.uses, set.uses...)
	rule.Plugins = mergePlugins(rule.Plugins, set.found)
	for _, err := range set.errs {
		b.fail(rule, pluginReason(err), err.Error())
	}
}

func mergePlugins(first, second []*Plugin) []*Plugin {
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

// claimGlobalPlugin makes a global plugin its own user, so that reportPlugin
// runs. Labels are all it takes to know that one which does not decode is global.
func claimGlobalPlugin(v *view, ref ObjectRef) *result {
	obj := get[Object](v, ref)
	if obj.GetLabels()["global"] != "true" || !v.inClass(obj) {
		return nil
	}
	res := &result{uses: []ObjectRef{ref}}
	if spec, ok := obj.(*kongPlugin); ok && !spec.Disabled {
		res.uses = append(res.uses, ObjectRef{Kind: groupGlobalPlugins, Name: spec.Plugin})
	}
	return res
}

// reportPlugin judges a plugin that is in use, and serves it if it is global.
func reportPlugin(v *view, ref ObjectRef) *result {
	res, spec := &result{}, get[*kongPlugin](v, ref)
	var faults []string
	plugin, err := v.plugin(ref)
	if err != nil {
		faults = []string{err.Error()}
	}
	global := ref.Kind == kindKongClusterPlugin && v.result(drafts, ref) != nil
	if global && spec != nil && !spec.Disabled {
		if winner := v.oldestUser(ObjectRef{Kind: groupGlobalPlugins, Name: spec.Plugin}); winner != ref {
			global = false
			faults = append(faults, fmt.Sprintf("It is not applied globally, because the older %s is a global %s plugin too", winner, spec.Plugin))
		}
	}
	switch {
	case global && err == nil:
		res.config.Plugins = []*Plugin{plugin}
	case global && !v.pluginDisabled(ref):
		res.hold = fmt.Sprintf("the global %s is broken: %v", ref, err)
	}
	return judged(res, faults)
}

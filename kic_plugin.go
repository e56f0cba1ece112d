package konglet

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
	"sigs.k8s.io/yaml"
)

// This file finds the plugins that objects name, and fills in their config from Secrets.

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

// findPlugin returns the KongPlugin, or else our KongClusterPlugin of the same
// name. While KongPlugins cannot be listed it does not fall back, since the
// KongPlugin may exist and be the stricter of the two.
func (v *view) findPlugin(from Source, ref ObjectRef) (ObjectRef, error) {
	switch {
	case !v.mayRefer(from, kongGroup, ref):
		return ref, fmt.Errorf("%w %s", errNotGranted, ref)
	case get[Object](v, ref) != nil:
		return ref, nil
	case v.availability(kindKongPlugin) == unlisted:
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
	p.Ordering, err = jsonObject("ordering", spec.Ordering)
	if err != nil {
		return nil, err
	}
	p.Config, err = v.pluginConfig(spec)
	if err != nil {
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
		b.failRule(rule, pluginReason(err), err.Error())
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

// claimGlobalPlugin enters a global plugin in the contest for its type, which the
// oldest wins. The result also uses the plugin itself, because reportPlugin runs
// only for plugins that are used, and no route names a global one. One that does
// not decode is still known to be global by its label.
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

// reportPlugin makes the status of a plugin that is in use, and serves it if it is
// global. A broken global plugin holds back the whole config, since every route
// would otherwise be served without it.
func reportPlugin(v *view, ref ObjectRef) *result {
	res, spec := &result{}, get[*kongPlugin](v, ref)
	var faults []string
	plugin, err := v.plugin(ref)
	if err != nil {
		faults = []string{err.Error()}
	}
	global := ref.Kind == kindKongClusterPlugin && v.result(stageDrafts, ref) != nil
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
	return withProgrammed[*kongPlugin](res, faults)
}

// maxPatchDepth is far deeper than any plugin's schema.
const maxPatchDepth = 64

// pluginConfig returns a plugin's config, with the values from its Secrets filled
// in. Its errors must hold nothing from those, so a parser's error, which may
// quote its input, is never passed on.
func (v *view) pluginConfig(spec *kongPlugin) (json.RawMessage, error) {
	config, err := jsonObject("config", spec.Config)
	if err != nil {
		return nil, err
	}
	if spec.ConfigFrom != nil {
		if config != nil || len(spec.ConfigPatches) > 0 {
			return nil, errors.New("configFrom cannot be set together with config or configPatches")
		}
		text, where, err := v.secretValue(spec, *spec.ConfigFrom)
		if err != nil {
			return nil, fmt.Errorf("configFrom: %w", err)
		}
		if !json.Valid(text) {
			text, err = yaml.YAMLToJSON(text)
			if err != nil {
				return nil, fmt.Errorf("configFrom: %s is neither JSON nor YAML", where)
			}
		}
		return jsonObject("configFrom: "+where, text)
	}
	if len(spec.ConfigPatches) == 0 {
		return config, nil
	}
	for i, patch := range spec.ConfigPatches {
		value, where, err := v.secretValue(spec, patch.ValueFrom)
		if err == nil && !json.Valid(value) {
			err = fmt.Errorf("%s is not JSON; a string needs its quotes", where)
		}
		if err == nil {
			config, err = addAtPointer(config, patch.Path, value)
		}
		if err != nil {
			return nil, fmt.Errorf("configPatches[%d]: %w", i, err)
		}
	}
	return jsonObject("the patched config", config)
}

// secretOf returns the Secret that a value comes from. A KongPlugin can read only
// from its own namespace.
func (s secretValue) secretOf(plugin *kongPlugin) ObjectRef {
	return ObjectRef{kindSecret, cmp.Or(plugin.Namespace, s.SecretKeyRef.Namespace), s.SecretKeyRef.Name}
}

// secretValue returns one value from a Secret, and a description of where it is
// for use in errors.
func (v *view) secretValue(plugin *kongPlugin, from secretValue) (value []byte, where string, err error) {
	to, secret := from.SecretKeyRef, from.secretOf(plugin)
	data, err := v.contents(secret)
	if err != nil {
		return nil, "", err
	}
	// An empty value would pass for a config of defaults.
	value = data[to.Key]
	if len(bytes.TrimSpace(value)) == 0 {
		return nil, "", fmt.Errorf("%s: its key %q is missing or empty", secret, to.Key)
	}
	return value, fmt.Sprintf("the key %q of %s", to.Key, secret), nil
}

// jsonObject returns an object in compact form, or nil for an empty one.
func jsonObject(what string, text json.RawMessage) (json.RawMessage, error) {
	var fields jsonFields
	if len(text) > 0 && json.Unmarshal(text, &fields) != nil {
		return nil, fmt.Errorf("%s is not an object", what)
	}
	if len(fields) == 0 {
		return nil, nil
	}
	return toJSON(fields), nil
}

// addAtPointer is JSON Patch's "add", except that it creates missing parents.
func addAtPointer(document json.RawMessage, pointer string, value json.RawMessage) (json.RawMessage, error) {
	tokens := strings.Split(pointer, "/")
	if tokens[0] != "" || len(tokens) > maxPatchDepth {
		return nil, malformed(pointer, fmt.Sprintf("a JSON pointer such as /a/b, less than %d deep", maxPatchDepth))
	}
	added, ok := addAt(document, tokens[1:], value)
	if !ok {
		return nil, malformed(pointer, "a place in the config")
	}
	return added, nil
}

func addAt(parent json.RawMessage, tokens []string, value json.RawMessage) (_ json.RawMessage, ok bool) {
	if len(tokens) == 0 {
		return value, true
	}
	token, rest := tokens[0], tokens[1:]
	if len(parent) == 0 || string(parent) == "null" {
		parent = json.RawMessage("{}")
		if token == "0" || token == "-" {
			parent = json.RawMessage("[]")
		}
	}
	if fields := (jsonFields{}); json.Unmarshal(parent, &fields) == nil && fields != nil {
		name := strings.NewReplacer("~1", "/", "~0", "~").Replace(token)
		fields[name], ok = addAt(fields[name], rest, value)
		return toJSON(fields), ok
	}
	var items []json.RawMessage
	if json.Unmarshal(parent, &items) != nil {
		return nil, false
	}
	i, err := strconv.Atoi(token)
	if token == "-" {
		i, err = len(items), nil
	}
	if err != nil || i < 0 || i > len(items) {
		return nil, false
	}
	if len(rest) == 0 || i == len(items) {
		items = slices.Insert(items, i, nil)
	}
	items[i], ok = addAt(items[i], rest, value)
	return toJSON(items), ok
}

// toJSON is for values that always encode: plain data, and JSON that has been checked.
func toJSON(value any) json.RawMessage {
	data, _ := json.Marshal(value)
	return data
}

package konglet

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// This file fills in a plugin's config from Secrets. Its errors must hold nothing from
// those, so a parser's error, which may quote its input, is never passed on.

func (v *view) pluginConfig(spec *kongPlugin, meter *jsonMeter) (json.RawMessage, error) {
	config, err := meter.object("config", spec.Config)
	switch {
	case err != nil:
		return nil, err
	case spec.ConfigFrom != nil && (config != nil || len(spec.ConfigPatches) > 0):
		return nil, errors.New("configFrom cannot be set together with config or configPatches")
	case spec.ConfigFrom != nil:
		return v.configFrom(spec, meter)
	case len(spec.ConfigPatches) > 0:
		return v.patchConfig(spec, config, meter)
	default:
		return config, nil
	}
}

func (v *view) configFrom(spec *kongPlugin, meter *jsonMeter) (json.RawMessage, error) {
	text, err := v.secretValue(spec, *spec.ConfigFrom)
	if err != nil {
		return nil, fmt.Errorf("configFrom: %w", err)
	}
	what := "configFrom: " + spec.ConfigFrom.describe(spec)
	if !json.Valid(text) {
		text, err = yamlToJSON(text)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", what, err)
		}
	}
	return meter.object(what, text)
}

// patchConfig decodes the config once and encodes it once. Each patch is charged for its
// value, so a large one that is added many times is refused before it is copied.
func (v *view) patchConfig(spec *kongPlugin, config json.RawMessage, meter *jsonMeter) (json.RawMessage, error) {
	secrets := spec.secrets()
	err := cmp.Or(within(len(spec.ConfigPatches), maxConfigPatches, "configPatches"), within(len(secrets), maxPluginSecrets, "Secrets in its configPatches"))
	if err != nil {
		return nil, err
	}
	// All the Secrets are asked for before any is needed, so that they are fetched together.
	for _, secret := range secrets {
		_, _ = v.contents(secret)
	}
	tree := decodeTree(config)
	for i, patch := range spec.ConfigPatches {
		value, err := v.secretValue(spec, patch.ValueFrom)
		if err == nil {
			meter.bytes += len(patch.Path)
			err = describePatchError(meter.add(value), patch.ValueFrom.describe(spec))
		}
		if err == nil {
			tree, err = addAtPointer(tree, patch.Path, decodeTree(value))
		}
		if err != nil {
			return nil, fmt.Errorf("configPatches[%d]: %w", i, err)
		}
	}
	// Paths add depth and keys of their own, so the whole is measured afresh.
	return new(jsonMeter).object("the patched config", toJSON(tree))
}

func describePatchError(err error, where string) error {
	switch {
	case errors.Is(err, errNotJSON):
		return fmt.Errorf("%s is not JSON; a string needs its quotes", where)
	case err != nil:
		return fmt.Errorf("with %s, %w", where, err)
	default:
		return nil
	}
}

// plainFields returns those of the finished config that have nothing from a Secret.
func (p *kongPlugin) plainFields(config json.RawMessage) []string {
	if p.ConfigFrom != nil {
		return nil
	}
	var fields jsonFields
	_ = json.Unmarshal(config, &fields) // It is an object, or empty.
	for _, patch := range p.ConfigPatches {
		if patch.Path == "" {
			return nil
		}
		first, _, _ := strings.Cut(strings.TrimPrefix(patch.Path, "/"), "/")
		delete(fields, unescapeToken(first))
	}
	return slices.Sorted(maps.Keys(fields))
}

// unescapeToken reads one part of a JSON pointer.
func unescapeToken(token string) string {
	return strings.ReplaceAll(strings.ReplaceAll(token, "~1", "/"), "~0", "~")
}

// secrets returns the Secrets that the plugin reads, each once.
func (p *kongPlugin) secrets() (secrets []ObjectRef) {
	if p.ConfigFrom != nil {
		secrets = append(secrets, p.ConfigFrom.secretOf(p))
	}
	for _, patch := range p.ConfigPatches {
		secrets = append(secrets, patch.ValueFrom.secretOf(p))
	}
	return distinct(secrets)
}

// secretOf returns the Secret that a value comes from. A KongPlugin can read only
// from its own namespace.
func (s secretValue) secretOf(plugin *kongPlugin) ObjectRef {
	return ObjectRef{kindSecret, cmp.Or(plugin.Namespace, s.SecretKeyRef.Namespace), s.SecretKeyRef.Name}
}

func (s secretValue) describe(plugin *kongPlugin) string {
	return fmt.Sprintf("the key %q of %s", s.SecretKeyRef.Key, s.secretOf(plugin))
}

// A missingValue is the error for a Secret, or a key in one, that may be yet to come.
type missingValue struct{ error }

func (e missingValue) Unwrap() error { return e.error }

func (v *view) secretValue(plugin *kongPlugin, from secretValue) ([]byte, error) {
	key, secret := from.SecretKeyRef.Key, from.secretOf(plugin)
	data, err := v.contents(secret)
	if err != nil {
		return nil, missingValue{err}
	}
	// An empty value would pass for a config of defaults.
	value := data[key]
	if len(bytes.TrimSpace(value)) == 0 {
		return nil, missingValue{fmt.Errorf("%s: its key %q is missing or empty", secret, key)}
	}
	return value, nil
}

// decodeTree takes JSON that has been checked, or nothing. Numbers keep their digits.
func decodeTree(text json.RawMessage) (tree any) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	_ = decoder.Decode(&tree)
	return tree
}

// addAtPointer is JSON Patch's "add", except that it creates missing parents. It may change tree.
func addAtPointer(tree any, pointer string, value any) (any, error) {
	tokens := strings.SplitN(pointer, "/", maxJSONDepth+1)
	if tokens[0] != "" || len(tokens) > maxJSONDepth {
		return nil, malformed(pointer, fmt.Sprintf("a JSON pointer such as /a/b, less than %d deep", maxJSONDepth))
	}
	added, ok := addAt(tree, tokens[1:], value)
	if !ok {
		return nil, malformed(pointer, "a place in the config")
	}
	return added, nil
}

func addAt(parent any, tokens []string, value any) (_ any, ok bool) {
	if len(tokens) == 0 {
		return value, true
	}
	token, rest := tokens[0], tokens[1:]
	if parent == nil && (token == "0" || token == "-") {
		parent = []any{}
	} else if parent == nil {
		parent = map[string]any{}
	}
	switch parent := parent.(type) {
	case map[string]any:
		name := unescapeToken(token)
		parent[name], ok = addAt(parent[name], rest, value)
		return parent, ok
	case []any:
		i, err := strconv.Atoi(token)
		if token == "-" {
			i, err = len(parent), nil
		}
		if err != nil || i < 0 || i > len(parent) {
			return nil, false
		}
		if len(rest) == 0 || i == len(parent) {
			parent = slices.Insert(parent, i, nil)
		}
		parent[i], ok = addAt(parent[i], rest, value)
		return parent, ok
	default:
		return nil, false
	}
}

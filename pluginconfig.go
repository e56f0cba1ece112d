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

	"sigs.k8s.io/yaml"
)

// maxPatchDepth is far deeper than any plugin's schema.
const maxPatchDepth = 64

// pluginConfig fills in a plugin's Secrets. Its errors hold nothing from them,
// which rules out passing on a parser's.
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
			if text, err = yaml.YAMLToJSON(text); err != nil {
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

// secretOf lets a KongPlugin read only from its own namespace.
func (s secretValue) secretOf(plugin *kongPlugin) ObjectRef {
	return ObjectRef{kindSecret, cmp.Or(plugin.Namespace, s.SecretKeyRef.Namespace), s.SecretKeyRef.Name}
}

// secretValue also says where the value is, for errors.
func (v *view) secretValue(plugin *kongPlugin, from secretValue) (value []byte, where string, err error) {
	to, secret := from.SecretKeyRef, from.secretOf(plugin)
	data, err := v.contents(secret)
	if err != nil {
		return nil, "", err
	}
	// An empty value would pass for a config of defaults.
	if value = data[to.Key]; len(bytes.TrimSpace(value)) == 0 {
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
		if parent = json.RawMessage("{}"); token == "0" || token == "-" {
			parent = json.RawMessage("[]")
		}
	}
	if fields := (jsonFields{}); json.Unmarshal(parent, &fields) == nil && fields != nil {
		name := strings.NewReplacer("~1", "/", "~0", "~").Replace(token)
		fields[name], ok = addAt(fields[name], rest, value)
		return toJSON(fields), ok
	}
	var items []json.RawMessage
	i, err := strconv.Atoi(token)
	if json.Unmarshal(parent, &items) != nil || err != nil && token != "-" || i < 0 || i > len(items) {
		return nil, false
	}
	if token == "-" {
		i = len(items)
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

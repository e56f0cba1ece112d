package model

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"
)

// This file puts configs in one form, whether a person wrote them or Kong filled them in.

// settings returns a plugin's config, less its defaults and what other facts cover.
func (p *Plugin) settings() fields {
	config := withoutDefaults(withNewNames(p.Name, p.Config), schemas()[p.Name].Fields)
	if strings.HasSuffix(p.Name, "-function") {
		for phase, functions := range config {
			own := slices.DeleteFunc(texts(functions), func(code string) bool {
				return isPlumbing(code) || strings.HasPrefix(code, "local conf = {remove={},set={},add={},path=")
			})
			config[phase] = own
			if len(own) == 0 {
				delete(config, phase)
			}
		}
	}
	if replace, ok := config["replace"].(fields); ok && p.pathTemplate() != "" {
		delete(replace, "uri")
		if len(replace) == 0 {
			delete(config, "replace")
		}
	}
	return config
}

// newNames returns the paths of a plugin's fields that Kong also takes under an old one, by that.
func newNames(plugin string) map[string]string {
	names := map[string]string{}
	switch plugin {
	case "rate-limiting", "response-ratelimiting":
		for name := range schemas()[plugin].Fields["redis"].Fields {
			names["redis_"+name] = "redis." + name
		}
	case "acme":
		for old, name := range map[string]string{
			"auth": "password", "ssl_server_name": "server_name", "namespace": "extra_options.namespace", "scan_count": "extra_options.scan_count",
		} {
			names["storage_config.redis."+old] = "storage_config.redis." + name
		}
	case "opentelemetry":
		names["endpoint"] = "traces_endpoint"
	case "session":
		return map[string]string{
			"cookie_lifetime": "rolling_timeout", "cookie_idletime": "idling_timeout", "cookie_discard": "stale_ttl",
			"cookie_samesite": "cookie_same_site", "cookie_httponly": "cookie_http_only", "cookie_persistent": "remember",
		}
	}
	return names
}

// withNewNames returns a copy of a config as Kong keeps it.
func withNewNames(plugin string, config fields) fields {
	config = runtime.DeepCopyJSON(config)
	for old, name := range newNames(plugin) {
		value, _, _ := unstructured.NestedFieldNoCopy(config, strings.Split(old, ".")...)
		unstructured.RemoveNestedField(config, strings.Split(old, ".")...)
		if value != nil {
			_ = unstructured.SetNestedField(config, value, strings.Split(name, ".")...) // What is in the way is of the wrong type, and is reported.
		}
	}
	return config
}

// withoutDefaults returns a copy that has no null, nothing empty and no default.
func withoutDefaults(config fields, schema map[string]field) fields {
	kept := fields{}
	for name, value := range config {
		about := schema[name]
		value := about.plain(value)
		isEmpty := value == nil || slices.Contains([]string{"[]", "map[]"}, fmt.Sprint(value))
		if !reflect.DeepEqual(value, about.plain(about.Default)) && (!isEmpty || (value != nil && !isBlank(about.Default))) {
			kept[name] = value
		}
	}
	return kept
}

// plain takes the defaults from the records in a value.
func (f field) plain(value any) any {
	switch value := value.(type) {
	case fields:
		return withoutDefaults(value, f.Fields)
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = ptr.Deref(f.Items, field{}).plain(item)
		}
		return items
	}
	return value
}

// differingSettings passes over what Kong makes up, if only one of two plugins has it.
func differingSettings(a, b *Plugin) []string {
	x, y := a.settings(), b.settings()
	return slices.DeleteFunc(differingFields(x, y, ""), func(name string) bool {
		return schemas()[a.Name].Fields[name].Generated && (x[name] == nil || y[name] == nil)
	})
}

func isBlank(value any) bool {
	_, isRecord := value.(fields)
	return value == nil || isRecord || fmt.Sprint(value) == "[]"
}

// differingFields names the settings in which two configs differ, and never a value.
func differingFields(a, b fields, prefix string) (names []string) {
	for _, name := range sorted(slices.Concat(slices.Collect(maps.Keys(a)), slices.Collect(maps.Keys(b)))) {
		x, bothRecords := a[name].(fields)
		y, isRecord := b[name].(fields)
		if bothRecords && isRecord {
			names = append(names, differingFields(x, y, prefix+name+".")...)
		} else if !sameJSON(a[name], b[name]) {
			names = append(names, prefix+name)
		}
	}
	return names
}

func sameJSON(a, b any) bool {
	x, _ := json.Marshal(a) // Both were decoded from JSON.
	y, _ := json.Marshal(b)
	return string(x) == string(y)
}

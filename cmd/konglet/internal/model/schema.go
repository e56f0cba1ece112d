package model

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"
)

// schemasJSON has the names, types, defaults and ranges of the fields of the plugins that Kong 3.9
// bundles, and of an upstream. TestSchemasAreKongs, in e2e/commands, writes it from a running Kong.
//
//go:embed schemas.json
var schemasJSON []byte

const upstreamSchema = "upstreams"

type schema struct {
	Priority float64
	// Protocols are those on which the plugin runs by default.
	Protocols []string
	field
}

type field struct {
	Type string
	// Required is set only if there is no default. Kong makes up a value for one that is Generated.
	Required, Generated bool
	Default             any
	OneOf               []any
	Least, Most, Above  *float64
	// Items is that of an array's elements or of a map's values, and Fields are a record's.
	Items  *field
	Fields map[string]field
	// SomeOf has sets of a record's fields of which it needs at least one.
	SomeOf [][]string
}

var schemas = sync.OnceValue(func() (all map[string]schema) {
	if err := json.Unmarshal(schemasJSON, &all); err != nil {
		panic(err)
	}
	return all
})

// priorityOf puts a plugin that is not bundled after authentication, and before the transformers.
func priorityOf(plugin string) float64 {
	if s, bundled := schemas()[plugin]; bundled {
		return s.Priority
	}
	return 1000
}

// Bundled returns the names of the plugins that come with open-source Kong 3.9.
func Bundled() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(schemas())), func(name string) bool { return name == upstreamSchema })
}

// CheckPlugin returns some of what Kong 3.9 would hold against the config of a bundled plugin. It quotes no value.
func CheckPlugin(name string, config json.RawMessage) []string { return check(name, "config.", config) }

// CheckUpstream is CheckPlugin for the fields that a policy sets.
func CheckUpstream(config json.RawMessage) []string { return check(upstreamSchema, "", config) }

func check(name, prefix string, config json.RawMessage) []string {
	s, known := schemas()[name]
	if !known {
		return nil
	}
	record := fields{}
	_ = json.Unmarshal(config, &record) // It is an object, or empty.
	return s.checkRecord(prefix, withNewNames(name, record))
}

func (f field) checkRecord(prefix string, record fields) (faults []string) {
	for _, name := range sorted(slices.Concat(slices.Collect(maps.Keys(record)), slices.Collect(maps.Keys(f.Fields)))) {
		switch about, known := f.Fields[name]; {
		case !known:
			faults = append(faults, fmt.Sprintf("%s%.64s: there is no such field", prefix, name))
		case record[name] != nil:
			faults = append(faults, about.check(prefix+name, record[name])...)
		case about.Required && about.Type != "record":
			faults = append(faults, prefix+name+": it is required")
		}
	}
	for _, names := range f.SomeOf {
		if !slices.ContainsFunc(names, func(name string) bool {
			return !isBlank(record[name]) || record[name] != nil && f.Fields[name].Type != "array" || !isBlank(f.Fields[name].Default)
		}) {
			faults = append(faults, fmt.Sprintf("one of %s%s is required", prefix, strings.Join(names, ", "+prefix)))
		}
	}
	return faults
}

func (f field) check(path string, value any) (faults []string) {
	if text, ok := value.(string); ok && strings.HasPrefix(text, "{vault://") {
		return nil
	}
	if !f.takes(value) {
		return []string{fmt.Sprintf("%s: it must be of the type %s", path, f.Type)}
	}
	switch value := value.(type) {
	case fields:
		if f.Type == "record" && f.Fields != nil {
			return f.checkRecord(path+".", value)
		}
		return f.checkItems(path, slices.Collect(maps.Values(value)))
	case []any:
		return f.checkItems(path, value)
	case float64:
		if (f.Least != nil && value < *f.Least) || (f.Most != nil && value > *f.Most) {
			return []string{fmt.Sprintf("%s: it must be from %v to %v", path, *f.Least, *f.Most)}
		}
		if f.Above != nil && value <= *f.Above {
			return []string{fmt.Sprintf("%s: it must be more than %v", path, *f.Above)}
		}
	}
	if f.OneOf != nil && !slices.Contains(f.OneOf, value) {
		return []string{fmt.Sprintf("%s: it must be one of %v", path, f.OneOf)}
	}
	return nil
}

func (f field) checkItems(path string, items []any) (faults []string) {
	for _, item := range items {
		if f.Items != nil && item != nil {
			faults = append(faults, f.Items.check(path+"[]", item)...)
		}
	}
	return sorted(faults)
}

// takes lets an empty list pass for an empty record, and the reverse, as Lua does.
func (f field) takes(value any) bool {
	isCollection := slices.Contains([]string{"array", "set", "record", "map"}, f.Type)
	switch value := value.(type) {
	case string:
		return !isCollection && !slices.Contains([]string{"number", "integer", "boolean"}, f.Type)
	case bool:
		return f.Type == "boolean" || f.Type == "json"
	case float64:
		return f.Type == "number" || f.Type == "json" || (f.Type == "integer" && value == math.Trunc(value))
	case []any:
		return f.Type == "array" || f.Type == "set" || f.Type == "json" || (isCollection && len(value) == 0)
	case fields:
		return f.Type == "record" || f.Type == "map" || f.Type == "json" || (isCollection && len(value) == 0)
	}
	return true
}

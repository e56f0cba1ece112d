package konglettest

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"
)

// mismatch returns nil if got contains want, and otherwise each difference and all of got.
func mismatch(what string, got, want any) error {
	lines := differences("", got, want)
	if len(lines) == 0 {
		return nil
	}
	whole, err := yaml.Marshal(got)
	if err != nil {
		return err
	}
	return fmt.Errorf("%s differs:\n%s\nIt is:\n%s", what, indent(strings.Join(lines, "\n")), indent(string(whole)))
}

func indent(text string) string {
	return "    " + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\n    ")
}

// differences has a line for each place where got lacks what [Step.Want] says of want.
func differences(path string, got, want any) []string {
	differ := []string{fmt.Sprintf("%s: got %s, want %s", path, brief(got), brief(want))}
	switch want := want.(type) {
	case map[string]any:
		return fieldDifferences(path, got, want)
	case []any:
		items, isList := got.([]any)
		if !isList && got != nil {
			return differ
		}
		return itemDifferences(path, items, want)
	}
	// Numbers are equal whatever their Go types.
	if compact(got) == compact(want) {
		return nil
	}
	if _, isText := got.(string); isText && want != nil && reflect.TypeOf(want).Kind() != reflect.String {
		differ[0] += " (YAML needs quotes around such a string)"
	}
	return differ
}

func fieldDifferences(path string, got any, want map[string]any) (lines []string) {
	fields, isMap := got.(map[string]any)
	known, isRecord := got.(record)
	if isRecord {
		fields = known
	} else if !isMap {
		return []string{fmt.Sprintf("%s: got %s, want %s", path, brief(got), brief(want))}
	}
	for _, name := range slices.Sorted(maps.Keys(want)) {
		inner := strings.TrimPrefix(path+"."+name, ".")
		if _, exists := fields[name]; isRecord && !exists {
			lines = append(lines, fmt.Sprintf("%s: there is no such field, only %s", inner, strings.Join(slices.Sorted(maps.Keys(fields)), ", ")))
		} else {
			lines = append(lines, differences(inner, fields[name], want[name])...)
		}
	}
	return lines
}

func itemDifferences(path string, got, want []any) (lines []string) {
	byType := strings.HasSuffix(path, ".conditions") && len(want) > 0 && !slices.ContainsFunc(want, func(item any) bool { return typeOf(item) == "" })
	if !byType && len(got) != len(want) {
		return []string{fmt.Sprintf("%s: got a list of %d, want one of %d: %s", path, len(got), len(want), brief(got))}
	}
	for i, item := range want {
		if !byType {
			lines = append(lines, differences(fmt.Sprintf("%s[%d]", path, i), got[i], item)...)
			continue
		}
		var condition any
		if at := slices.IndexFunc(got, func(other any) bool { return typeOf(other) == typeOf(item) }); at >= 0 {
			condition = got[at]
		}
		lines = append(lines, differences(fmt.Sprintf("%s[%s]", path, typeOf(item)), condition, item)...)
	}
	return lines
}

func typeOf(condition any) string {
	fields, _ := condition.(map[string]any)
	name, _ := fields["type"].(string)
	return name
}

func compact(value any) string {
	text, _ := json.Marshal(value) // It came from JSON.
	return string(text)
}

// brief writes a value on one line.
func brief(value any) string {
	const limit = 200
	switch text := []rune(compact(value)); {
	case string(text) == "null":
		return "nothing"
	case len(text) > limit:
		return string(text[:limit]) + "..."
	default:
		return string(text)
	}
}

// A record has every field of a Go struct, so any other key in a wanted one is a mistake.
type record map[string]any

// MarshalJSON leaves out the zero fields, which would bury the others.
func (r record) MarshalJSON() ([]byte, error) {
	shown := map[string]any(maps.Clone(r))
	maps.DeleteFunc(shown, func(_ string, value any) bool { return value == nil || reflect.ValueOf(value).IsZero() })
	return json.Marshal(shown)
}

// plain turns a Go value into maps, lists and scalars. A struct's keys are its fields' JSON
// names or else their Go names, and a duration is written as in "1m30s".
func plain(value any) (any, error) {
	v := reflect.ValueOf(value)
	isNilable := v.Kind() == reflect.Pointer || v.Kind() == reflect.Slice || v.Kind() == reflect.Map
	if value == nil || (isNilable && v.IsNil()) || (v.Kind() == reflect.Slice && v.Len() == 0) {
		return nil, nil
	}
	_, encodesItself := value.(json.Marshaler)
	switch duration, isDuration := value.(time.Duration); {
	case isDuration:
		return duration.String(), nil
	case encodesItself:
	case v.Kind() == reflect.Pointer:
		return plain(v.Elem().Interface())
	case v.Kind() == reflect.Struct:
		return plainStruct(v)
	case v.Kind() == reflect.Slice:
		items := make([]any, v.Len())
		for i := range items {
			var err error
			items[i], err = plain(v.Index(i).Interface())
			if err != nil {
				return nil, err
			}
		}
		return items, nil
	}
	text, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	var decoded any
	err = utiljson.Unmarshal(text, &decoded)
	return decoded, err
}

func plainStruct(v reflect.Value) (record, error) {
	fields := record{}
	for _, field := range reflect.VisibleFields(v.Type()) {
		if field.Anonymous || !field.IsExported() {
			continue
		}
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "" || name == "-" {
			name = field.Name
		}
		var err error
		fields[name], err = plain(v.FieldByIndex(field.Index).Interface())
		if err != nil {
			return nil, err
		}
	}
	return fields, nil
}

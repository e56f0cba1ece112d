package kongtest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strings"
)

const (
	required   = "required field missing"
	missingKey = "missing primary key"
)

var uuidPattern = regexp.MustCompile(`(?i)^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)

// hasType lets an empty list and an empty object pass for each other, as Lua does.
func hasType(value any, typ string) bool {
	isList, isRecord := typ == "array" || typ == "set", typ == "record" || typ == "map" || typ == "foreign"
	switch value := value.(type) {
	case string:
		return typ == "string"
	case bool:
		return typ == "boolean"
	case float64:
		return typ == "number" || typ == "integer" && value == math.Trunc(value)
	case []any:
		return isList || isRecord && len(value) == 0
	case Entity:
		return isRecord || isList && len(value) == 0
	}
	return false
}

func isEmpty(value any) bool {
	return value == nil || value == "" || hasType(value, "array") && len(items(value)) == 0
}

// check returns the value with defaults filled in, and its faults or nil.
func (f *field) check(value any) (filled, fault any) {
	switch {
	case value == nil && f.Required && !f.Auto:
		return nil, required
	case value == nil, f.Abstract, f.Type == "json", f.Referenceable && strings.HasPrefix(text(value), "{vault://"):
		return value, nil
	case f.Type != "" && !hasType(value, f.Type):
		article := "a "
		if f.Type == "array" || f.Type == "integer" {
			article = "an "
		}
		return value, "expected " + article + strings.Replace(f.Type, "foreign", "record", 1)
	case f.Type == "record":
		record, _ := value.(Entity)
		filled, faults := f.checkRecord(record)
		if len(faults) > 0 {
			return filled, faults
		}
		return filled, nil
	}
	if fault = f.checkMembers(value); fault != nil {
		return value, fault
	}
	if message := cmp.Or(f.checkValue(value), f.checkLength(value), f.checkText(value)); message != "" {
		return value, message
	}
	return value, nil
}

func (f *field) checkMembers(value any) (faults any) {
	if f.Elements != nil {
		for i, item := range items(value) {
			if _, fault := f.Elements.check(item); fault != nil {
				faults = put(faults, fault, i)
			}
		}
	}
	if record, ok := value.(Entity); ok && f.Keys != nil {
		for key, item := range record {
			if _, fault := f.Keys.check(key); fault != nil {
				return fault
			}
			if _, fault := f.Values.check(item); fault != nil {
				return fault
			}
		}
	}
	return faults
}

func (f *field) checkValue(value any) string {
	number, isNumber := value.(float64)
	var subsets []string
	for _, item := range items(value) {
		for _, subset := range f.Subsets {
			if name := "('" + join(subset, "', '") + "')"; slices.Contains(subset, item) && !slices.Contains(subsets, name) {
				subsets = append(subsets, name)
			}
		}
	}
	if f.Eq != nil {
		if encoded, _ := json.Marshal(value); string(encoded) != string(f.Eq) {
			return "value must be " + string(f.Eq)
		}
	}
	switch {
	case f.OneOf != nil && !slices.Contains(f.OneOf, value):
		return "expected one of: " + join(f.OneOf, ", ")
	case slices.Contains(f.NotOneOf, value):
		return "must not be one of: " + join(f.NotOneOf, ", ")
	case f.Contains != nil && !slices.Contains(items(value), f.Contains):
		return fmt.Sprint("expected to contain: ", f.Contains)
	case len(subsets) > 1:
		return "these sets are mutually exclusive: " + strings.Join(subsets, ", ")
	case isNumber && f.Gt != nil && number <= *f.Gt:
		return fmt.Sprint("value must be greater than ", *f.Gt)
	case isNumber && f.Between != nil && (number < f.Between[0] || number > f.Between[1]):
		return fmt.Sprintf("value should be between %.0f and %.0f", f.Between[0], f.Between[1])
	}
	return ""
}

func join(values []any, separator string) string {
	var parts []string
	for _, value := range values {
		parts = append(parts, fmt.Sprint(value))
	}
	return strings.Join(parts, separator)
}

func (f *field) checkLength(value any) string {
	length, least := len(text(value))+len(items(value)), 0
	if record, ok := value.(Entity); ok {
		length = len(record)
	}
	if f.LenMin != nil {
		least = *f.LenMin
	} else if f.Type == "string" {
		least = 1
	}
	switch {
	case length < least:
		return fmt.Sprint("length must be at least ", least)
	case f.LenMax != nil && length > *f.LenMax:
		return fmt.Sprint("length must be at most ", *f.LenMax)
	case f.LenEq != nil && length != *f.LenEq:
		return fmt.Sprint("length must be ", *f.LenEq)
	}
	return ""
}

func (f *field) checkText(value any) string {
	s, ok := value.(string)
	if !ok {
		return ""
	}
	matches, invalid := func(p *pattern) bool { return p.MatchString(s) }, "invalid value: "+s
	for _, p := range f.MatchAll {
		if !matches(p.Pattern) {
			return cmp.Or(p.Err, invalid)
		}
	}
	for _, p := range f.MatchNone {
		if matches(p.Pattern) {
			return cmp.Or(p.Err, invalid)
		}
	}
	switch {
	case f.MatchAny != nil && !slices.ContainsFunc(f.MatchAny.Patterns, matches):
		return cmp.Or(f.MatchAny.Err, invalid)
	case f.Match != nil && !matches(f.Match):
		return invalid
	case !strings.HasPrefix(s, f.StartsWith):
		return "should start with: " + f.StartsWith
	case f.UUID && !uuidPattern.MatchString(s):
		return "expected a valid UUID"
	}
	return ""
}

// byName merges lists of fields. A later one replaces an earlier of its name.
func byName(list []map[string]*field) map[string]*field {
	fields := map[string]*field{}
	for _, one := range list {
		maps.Copy(fields, one)
	}
	return fields
}

func (f *field) checkRecord(record Entity) (filled, faults Entity) {
	filled, faults = Entity{}, Entity{}
	fields, shorthands := byName(f.Fields), byName(f.Shorthands)
	for name, field := range fields {
		value, given := record[name]
		if !given {
			if value = field.Default; value == nil && field.Type == "record" && field.Required {
				value = Entity{}
			}
		}
		var fault any
		if filled[name], fault = field.check(value); fault != nil {
			faults[name] = fault
		}
	}
	for name, value := range record {
		if shorthand := shorthands[name]; shorthand != nil {
			if _, fault := shorthand.check(value); fault != nil {
				faults[name] = fault
			}
			for _, to := range shorthand.Deprecation.ReplacedWith {
				if inner, ok := filled[to.Path[0]].(Entity); ok && len(to.Path) == 2 {
					inner[to.Path[1]] = value
				}
			}
		} else if fields[name] == nil {
			faults[name] = "unknown field"
		}
	}
	for _, c := range f.Checks {
		refuse(faults, c.run(filled, faults))
	}
	return filled, faults
}

// steps splits a dotted path for put.
func steps(path string) (names []any) {
	for name := range strings.SplitSeq(path, ".") {
		names = append(names, name)
	}
	return names
}

func quoted(names []string) string { return "'" + strings.Join(names, "', '") + "'" }

// lookup follows a dotted path.
func lookup(value any, path string) any {
	for name := range strings.SplitSeq(path, ".") {
		record, _ := value.(Entity)
		value = record[name]
	}
	return value
}

// run returns a message about the record, or "". Most checks run even if their
// fields are at fault, and a conditional one blames a field as well.
func (c recordCheck) run(record, faults Entity) string {
	given := func(paths []string) (values []any) {
		for _, path := range paths {
			if value := lookup(record, path); !isEmpty(value) {
				values = append(values, value)
			}
		}
		return values
	}
	switch {
	case anyAt(faults, c.MutuallyExclusive...), anyAt(faults, c.MutuallyRequired...):
	case c.AtLeastOneOf != nil && len(given(c.AtLeastOneOf)) == 0:
		return "at least one of these fields must be non-empty: " + quoted(c.AtLeastOneOf)
	case c.OnlyOneOf != nil && len(given(c.OnlyOneOf)) != 1:
		return "exactly one of these fields must be non-empty: " + quoted(c.OnlyOneOf)
	case len(given(c.MutuallyExclusive)) > 1:
		return "only one or none of these fields must be set: " + quoted(c.MutuallyExclusive)
	case len(given(c.MutuallyRequired)) > 0 && len(given(c.MutuallyRequired)) < len(c.MutuallyRequired):
		return "all or none of these fields must be set: " + quoted(c.MutuallyRequired)
	case len(slices.CompactFunc(given(c.Distinct), reflect.DeepEqual)) < len(given(c.Distinct)):
		return "values of these fields must be distinct: " + quoted(c.Distinct)
	case c.ConditionalOneOf.holds(record, faults) && len(given(c.ConditionalOneOf.ThenAtLeastOneOf)) == 0:
		format := cmp.Or(c.ConditionalOneOf.ThenErr, "at least one of these fields must be non-empty: %s")
		return strings.Replace(format, "%s", quoted(c.ConditionalOneOf.ThenAtLeastOneOf), 1)
	case c.Conditional.holds(record, faults):
		then := c.Conditional.ThenField
		if _, fault := c.Conditional.ThenMatch.check(lookup(record, then)); fault != nil {
			put(faults, fault, steps(then)...)
		}
		if lookup(faults, then) != nil {
			format := cmp.Or(c.Conditional.ThenErr, "failed conditional validation given value of field '%s'")
			return strings.Replace(format, "%s", c.Conditional.IfField, 1)
		}
	}
	return ""
}

func (c *condition) holds(record, faults Entity) bool {
	if c == nil || lookup(faults, c.IfField) != nil {
		return false
	}
	value, fault := c.IfMatch.check(lookup(record, c.IfField))
	return value != nil && fault == nil
}

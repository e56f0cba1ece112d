package kongtest

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// schemas are Kong's descriptions of its entities and plugins, in the form that
// GET /schemas/NAME gives. They leave out the checks that Kong writes in Lua.
type schemas struct {
	Entities    map[string]*field `json:"entities"`
	Expressions map[string]*field `json:"entities_expressions_flavor"`
	Plugins     map[string]*field `json:"plugins"`
}

// A field describes one value. An entity is a field of type record.
type field struct {
	Type                     string
	Required, Auto, Abstract bool
	UUID, Referenceable      bool
	Default                  any
	Elements, Keys, Values   *field
	Fields                   []map[string]*field
	Shorthands               []map[string]*field `json:"shorthand_fields"`
	Checks                   []recordCheck       `json:"entity_checks"`
	Eq                       json.RawMessage
	Gt                       *float64
	Between                  []float64
	Contains                 any
	OneOf                    []any      `json:"one_of"`
	NotOneOf                 []any      `json:"not_one_of"`
	Subsets                  [][]any    `json:"mutually_exclusive_subsets"`
	LenEq                    *int       `json:"len_eq"`
	LenMin                   *int       `json:"len_min"`
	LenMax                   *int       `json:"len_max"`
	StartsWith               string     `json:"starts_with"`
	Match                    *pattern   `json:"match"`
	MatchAll                 []patterns `json:"match_all"`
	MatchNone                []patterns `json:"match_none"`
	MatchAny                 *patterns  `json:"match_any"`
	Deprecation              struct {
		ReplacedWith []struct{ Path []string } `json:"replaced_with"`
	}
}

type patterns struct {
	Pattern  *pattern
	Patterns []*pattern
	Err      string
}

// A recordCheck relates several fields. One of its members is set.
type recordCheck struct {
	AtLeastOneOf      []string   `json:"at_least_one_of"`
	OnlyOneOf         []string   `json:"only_one_of"`
	MutuallyRequired  []string   `json:"mutually_required"`
	MutuallyExclusive []string   `json:"mutually_exclusive"`
	Distinct          []string   `json:"distinct"`
	Conditional       *condition `json:"conditional"`
	ConditionalOneOf  *condition `json:"conditional_at_least_one_of"`
}

type condition struct {
	IfField          string   `json:"if_field"`
	IfMatch          *field   `json:"if_match"`
	ThenField        string   `json:"then_field"`
	ThenMatch        *field   `json:"then_match"`
	ThenAtLeastOneOf []string `json:"then_at_least_one_of"`
	ThenErr          string   `json:"then_err"`
}

// A pattern is a Lua pattern, as far as Kong's schemas use them.
type pattern struct{ *regexp.Regexp }

func (p *pattern) UnmarshalText(lua []byte) (err error) {
	classes := map[byte]string{'a': "[:alpha:]", 'd': "[:digit:]", 'l': "[:lower:]", 'p': "[:punct:]", 's': "[:space:]", 'u': "[:upper:]", 'w': "[:alnum:]", 'x': "[:xdigit:]"}
	re, inSet, repeatable := "(?s)", false, false
	for i := 0; i < len(lua); i++ {
		c, part := lua[i], string(lua[i])
		switch {
		case c == '%' && i+1 < len(lua):
			i++
			if part = classes[lua[i]]; part == "" {
				part = fmt.Sprintf(`\x%02x`, lua[i])
			} else if !inSet {
				part = "[" + part + "]"
			}
		case c == '[' || c == ']':
			inSet = c == '['
		case c == '-' && !inSet && repeatable:
			part = "*?"
		case strings.Contains(`\{}|`, part):
			part = `\` + part
		}
		re += part
		repeatable = !strings.HasSuffix(part, "?") && part != "*" && part != "+"
	}
	p.Regexp, err = regexp.Compile(re)
	return err
}

func loadSchemas() (*schemas, error) {
	dir := os.Getenv("SHARED_DIR")
	if dir == "" {
		return builtinSchemas(), nil
	}
	path := filepath.Join(dir, "kong", "schemas.json")
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	s := new(schemas)
	if err := json.Unmarshal(data, s); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return s, nil
}

// builtinSchemas know the types of two plugins' fields, which is enough for a
// test to have a config refused.
func builtinSchemas() *schemas {
	plugin := func(namesByType map[string]string) *field {
		config := &field{Type: "record", Required: true}
		for typ, names := range namesByType {
			for name := range strings.FieldsSeq(names) {
				config.Fields = append(config.Fields, map[string]*field{name: {Type: typ}})
			}
		}
		return &field{Fields: []map[string]*field{{"config": config}}}
	}
	return &schemas{Plugins: map[string]*field{
		"rate-limiting": plugin(map[string]string{
			"number":  "second minute hour day month year error_code sync_rate redis_port redis_timeout redis_database",
			"string":  "limit_by header_name path policy error_message redis_host redis_username redis_password redis_server_name",
			"boolean": "fault_tolerant hide_client_headers redis_ssl redis_ssl_verify",
			"map":     "redis",
		}),
		"key-auth": plugin(map[string]string{
			"array":   "key_names",
			"string":  "anonymous realm",
			"boolean": "hide_credentials key_in_header key_in_query key_in_body run_on_preflight",
		}),
	}}
}

package commands

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/konglet/konglet/e2e/edge"
	"github.com/konglet/konglet/kong"
)

const schemasFile = "../../cmd/konglet/internal/model/schemas.json"

// A definition is a field as Kong's /schemas describes it.
type definition struct {
	Type             string
	Required, Auto   bool
	Default          any
	OneOf            []any `json:"one_of"`
	Between          []float64
	Gt               *float64
	Elements, Values *definition
	Fields           fieldList
	Shorthands       fieldList `json:"shorthand_fields"`
	Checks           checkList `json:"entity_checks"`
}

// Lua writes an empty list as {}.
type (
	fieldList []map[string]definition
	checkList []struct {
		SomeOf []string `json:"at_least_one_of"`
	}
)

func (l *fieldList) UnmarshalJSON(text []byte) error {
	if text[0] == '{' {
		return nil
	}
	return json.Unmarshal(text, (*[]map[string]definition)(l))
}

// A field is what the binary keeps of a definition.
type field struct {
	Priority  float64          `json:"priority,omitempty"`
	Protocols any              `json:"protocols,omitempty"`
	Type      string           `json:"type,omitempty"`
	Required  bool             `json:"required,omitempty"`
	Generated bool             `json:"generated,omitempty"`
	Default   any              `json:"default,omitempty"`
	OneOf     []any            `json:"oneOf,omitempty"`
	Least     *float64         `json:"least,omitempty"`
	Most      *float64         `json:"most,omitempty"`
	Above     *float64         `json:"above,omitempty"`
	Items     *field           `json:"items,omitempty"`
	Fields    map[string]field `json:"fields,omitempty"`
	SomeOf    [][]string       `json:"someOf,omitempty"`
}

func (d definition) digest() field {
	// Kong lists some choices in another order at each start.
	slices.SortFunc(d.OneOf, func(a, b any) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
	f := field{Type: d.Type, Default: d.Default, OneOf: d.OneOf, Above: d.Gt, Fields: map[string]field{}}
	f.Required, f.Generated = d.Required && d.Default == nil && !d.Auto, d.Auto
	if len(d.Between) == 2 {
		f.Least, f.Most = &d.Between[0], &d.Between[1]
	}
	for _, items := range []*definition{d.Elements, d.Values} {
		if items != nil {
			f.Items = new(items.digest())
		}
	}
	for _, entry := range slices.Concat(d.Fields, d.Shorthands) {
		for name, inner := range entry {
			f.Fields[name] = inner.digest()
		}
	}
	f.SomeOf = d.someOf("")
	return f
}

// someOf returns the checks whose fields are all directly under a prefix.
func (d definition) someOf(prefix string) (sets [][]string) {
	for _, check := range d.Checks {
		var names []string
		for _, path := range check.SomeOf {
			if name, under := strings.CutPrefix(path, prefix); under && !strings.Contains(name, ".") {
				names = append(names, name)
			}
		}
		if len(names) > 0 && len(names) == len(check.SomeOf) {
			sets = append(sets, names)
		}
	}
	return sets
}

func get(t *testing.T, proxy *edge.Proxy, path string, result any) {
	response, err := http.Get(proxy.AdminURL + path)
	must(t, err)
	defer response.Body.Close()
	// Besides empty lists, some rules that are of no use here have other shapes.
	if err := json.NewDecoder(response.Body).Decode(result); err != nil && !strings.Contains(err.Error(), "cannot unmarshal") {
		t.Fatal(err)
	}
}

func TestSchemasAreKongs(t *testing.T) {
	proxy := startProxy(t, kong.Expressions)
	if !strings.HasPrefix(proxy.Kong.Version, "3.9.") {
		t.Skip("the schemas are those of Kong 3.9")
	}
	var root struct {
		Plugins struct {
			Available map[string]struct{ Priority float64 } `json:"available_on_server"`
		}
	}
	var upstream definition
	get(t, proxy, "/", &root)
	get(t, proxy, "/schemas/upstreams", &upstream)
	schemas := map[string]field{"upstreams": upstream.digest()}
	delete(schemas["upstreams"].Fields, "name") // A policy sets none.
	for name, about := range root.Plugins.Available {
		var plugin definition
		get(t, proxy, "/schemas/plugins/"+name, &plugin)
		whole := plugin.digest()
		config := whole.Fields["config"]
		if name == "session" {
			config.Fields["secret"] = field{Type: "string", Generated: true} // Kong makes up its default at each start.
		}
		schemas[name] = field{
			Priority: about.Priority, Protocols: whole.Fields["protocols"].Default, Fields: config.Fields,
			SomeOf: append(config.SomeOf, plugin.someOf("config.")...),
		}
	}

	var lines []string
	for _, name := range slices.Sorted(maps.Keys(schemas)) {
		text, err := json.Marshal(schemas[name])
		must(t, err)
		lines = append(lines, fmt.Sprintf("%q:%s", name, text))
	}
	want := "{\n" + strings.Join(lines, ",\n") + "\n}\n"
	if *update {
		must(t, os.WriteFile(schemasFile, []byte(want), 0o644))
	}
	got, err := os.ReadFile(schemasFile)
	must(t, err)
	for _, line := range lines {
		if !strings.Contains(string(got), line) {
			t.Errorf("%.30s is not as Kong has it; run this test with -update", line)
		}
	}
}

package kong

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/konglet/konglet"
)

func TestCustomEntitiesReferOnlyToWhatHasTheirPlugin(t *testing.T) {
	const fields = `{"uri":"/me"}`
	shared := konglet.ObjectRef{Kind: "KongClusterPlugin", Name: "graph"}
	routeIn := func(namespace string) *konglet.Route {
		plugin := &konglet.Plugin{Source: konglet.Source{ObjectRef: shared}, Name: "correlation-id"}
		source := konglet.Source{ObjectRef: konglet.ObjectRef{Kind: "HTTPRoute", Namespace: namespace, Name: "r"}}
		return &konglet.Route{Source: source, Rules: []konglet.Rule{{Matches: []konglet.Match{{Path: "/" + namespace}}, Plugins: []*konglet.Plugin{plugin}}}}
	}
	onRoutes := entitySchema{known: true, references: map[string]list{"target": routeList}}
	for _, test := range []struct {
		name, entityType, fields string
		parent                   konglet.ObjectRef
		schema                   *entitySchema
		// refersBy is the field that must have the ID of the entity in its own namespace's list.
		refersBy string
		list     list
		refused  string
	}{
		{name: "a service, if Kong cannot be asked", entityType: "graphs", fields: fields, parent: shared, refersBy: "service", list: serviceList},
		{name: "what the schema says", entityType: "graphs", fields: fields, parent: shared, schema: &onRoutes, refersBy: "target", list: routeList},
		{name: "no parent", entityType: "graphs", fields: fields},
		{name: "an unused parent", entityType: "graphs", fields: fields, parent: konglet.ObjectRef{Kind: "KongPlugin", Namespace: "mine", Name: "x"}, refused: "not attached"},
		{name: "a reference of its own", entityType: "graphs", fields: `{"target":"theirs"}`, schema: &onRoutes, refused: "cannot name a target"},
		{name: "a credential", entityType: "keyauth_credentials", fields: fields, refused: "bears on other objects"},
		{name: "a token", entityType: "oauth2_tokens", fields: fields, refused: "bears on other objects"},
		{name: "a type that Kong lacks", entityType: "graphs", fields: fields, schema: &entitySchema{}, refused: "has no entities"},
	} {
		t.Run(test.name, func(t *testing.T) {
			source := konglet.Source{ObjectRef: konglet.ObjectRef{Kind: "KongCustomEntity", Namespace: "mine", Name: "e"}}
			s := filled(&konglet.Snapshot{Routes: []*konglet.Route{routeIn("mine"), routeIn("theirs")}})
			s.Entities = []*konglet.Entity{
				{Source: konglet.Source{ObjectRef: konglet.ObjectRef{Kind: "KongCustomEntity", Name: "later"}}, Type: "others", Fields: json.RawMessage(fields)},
				{Source: source, Type: test.entityType, Fields: json.RawMessage(test.fields), Plugin: test.parent},
			}
			e := newEncoder(profileOf("expressions"))
			if test.schema != nil {
				e.schemas = map[string]entitySchema{test.entityType: *test.schema}
			}
			d, err := e.encode(s, nil)
			var config struct{ Graphs, Others []map[string]any }
			var lists map[string]json.RawMessage
			if err != nil || json.Unmarshal(d.text(), &config) != nil || json.Unmarshal(d.text(), &lists) != nil || len(config.Others) != 1 {
				t.Fatalf("%v: %s", err, d.text())
			}
			if reason := d.refused[source.ObjectRef]; (reason == "") != (test.refused == "") || !strings.Contains(reason, test.refused) {
				t.Fatalf("it is refused for %q, want %q", reason, test.refused)
			}
			if (len(config.Graphs) == 1) != (test.refused == "") || (test.refersBy != "" && config.Graphs[0][test.refersBy] != d.of(test.list)[0].id()) {
				t.Errorf("got %v", config.Graphs)
			}
			if stored, _ := documentFrom(lists); string(stored.text()) != string(d.text()) {
				t.Errorf("read back from a file, it is %s", stored.text())
			}
		})
	}
}

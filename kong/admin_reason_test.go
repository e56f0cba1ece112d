package kong

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"sigs.k8s.io/yaml"
)

func TestReasonsAreScrubbedOfSecrets(t *testing.T) {
	var cases []struct {
		Name, Says, Want string
		Config           json.RawMessage
	}
	text, err := os.ReadFile("testdata/scrub.yaml")
	if err == nil {
		err = yaml.UnmarshalStrict(text, &cases)
	}
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range cases {
		plugin, _ := json.Marshal(map[string]json.RawMessage{"config": c.Config})
		got := newFault(entity{list: pluginList, json: plugin}, []violation{{Message: c.Says}}).reason
		if want := "Kong refused the plugin: " + c.Want; got != want {
			t.Errorf("%s: got %q, want %q", c.Name, got, want)
		}
	}
}

// FuzzRefusal holds that no reply makes a reason that is secret, long or not text.
func FuzzRefusal(f *testing.F) {
	const key = "hunter2-s3cr3t"
	credential := entity{list: keyAuthList, json: []byte(`{"key":"` + key + `","consumer":"c","tags":["t"]}`)}
	d := &document{entities: []entity{{list: routeList, json: []byte(`{"name":"r"}`)}, credential}}

	f.Add(`{"flattened_errors":[{"entity_type":"keyauth_credential","entity":{"consumer":"c","tags":["t"]},"errors":[{"field":"` + key + `","message":"'` + key + `' already declared"}]}]}`)
	f.Add(`{"flattened_errors":[{"entity_type":"route","entity":{"name":"r","tags":{}},"errors":[{"message":"` + strings.Repeat("é", 999) + `"}]}]}`)
	f.Add(`{"fields":{"key":[null,"bad ` + key + `"],"@entity":["x"]},"flattened_errors":{}}`)
	f.Add(`<html>502</html>`)
	if dir := os.Getenv("SHARED_DIR"); dir != "" {
		files, _ := filepath.Glob(filepath.Join(dir, "kong", "responses", "*.json"))
		for _, file := range files {
			var recorded struct {
				Response struct{ Body json.RawMessage }
			}
			if text, err := os.ReadFile(file); err != nil || json.Unmarshal(text, &recorded) != nil {
				f.Fatalf("cannot read %s", file)
			}
			f.Add(string(recorded.Response.Body))
		}
	}
	f.Fuzz(func(t *testing.T, reply string) {
		for _, found := range append(namedFaults(d, []byte(reply)), newFault(credential, schemaViolations([]byte(reply)))) {
			leaks := found.list == credential.list && strings.Contains(found.reason, key)
			if leaks || utf8.RuneCountInString(found.reason) > maxReason || !utf8.ValidString(found.reason) || strings.Contains(found.reason, "\n") {
				t.Errorf("reason %q", found.reason)
			}
		}
	})
}

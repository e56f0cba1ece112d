package konglet

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"

	utiljson "k8s.io/apimachinery/pkg/util/json"
)

// patchFor returns a JSON patch that does to raw what edit does to obj, which
// was decoded from raw, or nil if that is nothing. Comparing raw with the edited
// obj would not do: it would drop each field that obj's type lacks, and add each
// zero value.
func patchFor(raw []byte, obj Object, edit func() error) ([]byte, error) {
	var stored map[string]any
	if err := utiljson.Unmarshal(raw, &stored); err != nil {
		return nil, err
	}
	edited, err := replayOn(stored, obj, edit)
	if err != nil {
		return nil, err
	}

	type operation struct {
		Op    string `json:"op"`
		Path  string `json:"path"`
		Value any    `json:"value"`
	}
	var patch []operation
	escape := strings.NewReplacer("~", "~0", "/", "~1")
	for _, name := range slices.Sorted(maps.Keys(edited)) {
		if !reflect.DeepEqual(stored[name], edited[name]) {
			patch = append(patch, operation{"add", "/" + escape.Replace(name), edited[name]}) // "add" also replaces.
		}
	}
	for _, name := range slices.Sorted(maps.Keys(stored)) {
		if _, kept := edited[name]; !kept {
			patch = append(patch, operation{Op: "remove", Path: "/" + escape.Replace(name)})
		}
	}
	if patch == nil {
		return nil, nil
	}
	return json.Marshal(patch)
}

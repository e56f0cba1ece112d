package konglet

import (
	"encoding/json"
	"errors"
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
	var stored, before, after map[string]any
	if err := errors.Join(utiljson.Unmarshal(raw, &stored), recode(obj, &before)); err != nil {
		return nil, err
	}
	if err := edit(); err != nil {
		return nil, err
	}
	if err := recode(obj, &after); err != nil {
		return nil, err
	}
	edited := replayFields(stored, before, after)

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

package kong

import (
	"encoding/json"
	"maps"
	"os"
	"slices"
	"testing"

	"github.com/konglet/konglet"
	"sigs.k8s.io/yaml"
)

// An edit must leave every ID that the config had, apart from those that it says go.
func TestIDsFollowMeaning(t *testing.T) {
	var cases []struct {
		Name          string
		Before, After konglet.Snapshot
		// Gone counts the IDs that go, by list.
		Gone map[string]int
	}
	text, err := os.ReadFile("testdata/ids.yaml")
	if err != nil {
		t.Fatal(err)
	}
	if err := yaml.UnmarshalStrict(text, &cases); err != nil {
		t.Fatal(err)
	}
	for _, c := range cases {
		fillIn(&c.Before)
		fillIn(&c.After)
		for _, flavor := range []string{"expressions", "traditional_compatible", "traditional"} {
			t.Run(c.Name+"/"+flavor, func(t *testing.T) {
				before, after := entitiesByID(t, flavor, &c.Before), entitiesByID(t, flavor, &c.After)
				gone := map[string]int{}
				for id, was := range before {
					now, kept := after[id]
					if !kept {
						gone[was.List]++
					} else if !slices.Equal(now.Paths, was.Paths) {
						t.Errorf("the ID of the route for %q has moved to that for %q", was.Paths, now.Paths)
					}
				}
				if !maps.Equal(gone, c.Gone) {
					t.Errorf("the IDs that go are %v, want %v", gone, c.Gone)
				}
			})
		}
	}
}

type identified struct {
	ID, List string
	Paths    []string
}

func entitiesByID(t *testing.T, flavor string, s *konglet.Snapshot) map[string]identified {
	d, err := newEncoder(profileOf(flavor)).encode(s, nil)
	if err != nil || len(d.refused) > 0 {
		t.Fatal(err, d.refused)
	}
	all := map[string]identified{}
	for _, e := range d.entities {
		fields := identified{List: e.list.String()}
		err := json.Unmarshal(e.json, &fields)
		if _, twice := all[fields.ID]; err != nil || twice || !isUUID(fields.ID) {
			t.Fatalf("this has no ID of its own: %s", e.json)
		}
		all[fields.ID] = fields
	}
	return all
}

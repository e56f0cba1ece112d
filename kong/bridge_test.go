package kong

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/konglet/konglet"
	"sigs.k8s.io/yaml"
)

func mustEncode(t *testing.T, flavor string, s *konglet.Snapshot) *document {
	t.Helper()
	d, err := newEncoder(profileOf(flavor)).encode(s, nil)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

// A bridge costs a push, and its shields and closed routes cost requests, so a change gets no more than it needs.
func TestBridgeHasOnlyWhatAChangeNeeds(t *testing.T) {
	var cases []struct {
		Name          string
		Before, After konglet.Snapshot
		// Want has the bridge's own entities for the routers that edit themselves, and
		// Traditional those for the one that does not. None means no bridge.
		Want, Traditional []string
	}
	text, err := os.ReadFile("testdata/bridges.yaml")
	if err != nil {
		t.Fatal(err)
	}
	if err := yaml.UnmarshalStrict(text, &cases); err != nil {
		t.Fatal(err)
	}
	for _, c := range cases {
		fillIn(&c.Before)
		fillIn(&c.After)
		for flavor, want := range map[string][]string{"expressions": c.Want, "traditional_compatible": c.Want, "traditional": c.Traditional} {
			t.Run(c.Name+"/"+flavor, func(t *testing.T) {
				from, to := mustEncode(t, flavor, &c.Before), mustEncode(t, flavor, &c.After)
				bridges := bridgesBetween(from, to, RouterFlavor(flavor))
				if got := describeBridges(from, to, bridges); !slices.Equal(got, want) {
					t.Fatalf("got %q, want %q", got, want)
				}
				for i, b := range bridges {
					requireKongTakes(t, profileOf(flavor), b.document)
					// Nothing says of a closed route that it was open, so it passes for a guard.
					if again := bridgesBetween(b.document, to, RouterFlavor(flavor)); len(again) >= len(bridges)-i && !slices.Contains(want, "closed") {
						t.Errorf("bridge %d needs another: %q", i, describeBridges(b.document, to, again))
					}
				}
			})
		}
	}
}

// describeBridges describes each, except that one made of the new config is given by what it lacks.
func describeBridges(from, to *document, bridges []*bridge) (kinds []string) {
	for _, b := range bridges {
		if gone, added := differing(from, to, routeList); len(gone)+len(added) > 0 && isPartOf(b.document, to) {
			kinds = append(kinds, "then the new config "+strings.Join(describeBridge(to, b), ", "))
		} else {
			kinds = append(kinds, describeBridge(from, b)...)
		}
	}
	return kinds
}

func isPartOf(part, whole *document) bool {
	for l := range listCount {
		if extra, _ := differing(part, whole, l); len(extra) > 0 {
			return false
		}
	}
	return true
}

// describeBridge lists the kinds of entity that a bridge adds, and of credential that it lacks, each once.
func describeBridge(from *document, b *bridge) (kinds []string) {
	for l := range listCount {
		gone, added := differing(from, b.document, l)
		if l >= memberList && len(gone) > 0 {
			kinds = append(kinds, "without "+l.String())
		}
		for _, e := range added {
			switch name := e.text("name"); {
			case l == pluginList:
				kinds = append(kinds, name)
			case strings.HasPrefix(name, shieldPrefix):
				kinds = append(kinds, "shield")
			case l == routeList && !strings.HasPrefix(name, stubPrefix):
				kinds = append(kinds, "closed")
			default:
				kinds = append(kinds, "stub of "+l.String())
			}
		}
	}
	slices.Sort(kinds)
	return slices.Compact(kinds)
}

package kong

import (
	"cmp"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/konglet/konglet"
	"sigs.k8s.io/yaml"
)

// Each case plays a Kong that refuses the entities which have all of some texts.
func TestARefusedEntityCostsOnlyWhatNeedsIt(t *testing.T) {
	var cases []struct {
		Name, Kong string
		Refuses    []string
		// Field is the one that Kong names.
		Field string
		// Refused are the objects to be told. Has and Lacks are texts in the config that Kong takes.
		Refused, Has, Lacks []string
		konglet.Snapshot
	}
	text, err := os.ReadFile("testdata/pieces.yaml")
	if err = cmp.Or(err, yaml.UnmarshalStrict(text, &cases)); err != nil {
		t.Fatal(err)
	}
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			fillIn(&c.Snapshot)
			b := newBuilder(identity{profile: profileOf(c.Kong)}, encodeOptions{})
			settle := func(r applyRequest) (text string, report konglet.Report, refusals int) {
				for ; refusals < 9; refusals++ {
					p, report, err := b.build(r)
					if err != nil {
						t.Fatal(err)
					}
					var faults []fault
					for _, e := range p.document.entities {
						if !slices.ContainsFunc(c.Refuses, func(text string) bool { return !strings.Contains(string(e.json), text) }) {
							faults = append(faults, newFault(e, []violation{{c.Field, "no"}}))
						}
					}
					if faults == nil {
						return string(p.document.text()), report, refusals
					}
					b.learn(r, faults)
				}
				t.Fatal("Kong goes on refusing")
				return "", report, refusals
			}
			text, report, refusals := settle(applyRequest{1, &c.Snapshot})
			var refused []string
			for ref := range report.Refused {
				refused = append(refused, ref.String())
			}
			if slices.Sort(refused); !slices.Equal(refused, c.Refused) || refusals == 0 {
				t.Errorf("after %d refusals, these are told: %v", refusals, report.Refused)
			}
			for _, want := range slices.Concat(c.Has, c.Lacks) {
				if has := strings.Contains(text, want); has != slices.Contains(c.Has, want) {
					t.Errorf("having %s is %t: %s", want, has, text)
				}
			}
			if again, _, refusals := settle(applyRequest{2, &c.Snapshot}); again != text || refusals > 0 {
				t.Errorf("the same Snapshot took %d more refusals", refusals)
			}
			settle(applyRequest{3, &konglet.Snapshot{}})
			if settle(applyRequest{4, &konglet.Snapshot{}}); len(b.encoder.pieces) > 0 {
				t.Errorf("%d pieces outlast their objects", len(b.encoder.pieces))
			}
		})
	}
}

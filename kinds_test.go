package konglet

import (
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

var update = flag.Bool("update", false, "rewrite the expected outputs in testdata")

// TestResolve holds each testdata/resolve/NAME.in.yaml to its NAME.out.yaml,
// which shows the config and the statuses side by side.
//
// An input may have a document of kind Settings (see scenarioSettings). Objects
// default to the namespace "default" and generation 1, and are older the earlier
// they stand. Secrets are given by stringData. $CERT_x, $KEY_x and $CA_x stand
// for PEM text, the same for the same x.
func TestResolve(t *testing.T) {
	for _, path := range scenarioFiles(t) {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".in.yaml"), func(t *testing.T) {
			s := loadScenario(t, path)
			got := s.render(t, s.resolve(t, s.objects), s.objects)
			outPath := strings.TrimSuffix(path, ".in.yaml") + ".out.yaml"
			if *update {
				if err := os.WriteFile(outPath, []byte(got), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			want, err := os.ReadFile(outPath)
			if err != nil {
				t.Fatal(err)
			}
			if got != string(want) {
				t.Errorf("%s differs at %s", outPath, firstDifference(got, string(want)))
			}
		})
	}
}

// A pigeonRoute is a kind of route that no other code has heard of.
type pigeonRoute struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              gatewayv1.TCPRouteSpec `json:"spec"`
	Status            gatewayv1.RouteStatus  `json:"status"`
}

// docs/architecture.md says that a kind of route is one function and one row.
func TestRouteKindNeedsOnlyAFunctionAndARow(t *testing.T) {
	spec := func(route *pigeonRoute) routeSpec {
		return routeSpec{route.Spec.ParentRefs, nil, streamRules(route.Spec.Rules)}
	}
	row := routeRow(
		gatewayAPI("PigeonRoute", "pigeonroutes"), nil, "gwapi-pigeonroute",
		spec, func(r *pigeonRoute) *gatewayv1.RouteStatus { return &r.Status },
		gatewayv1.UDPProtocolType,
	)
	for _, test := range []struct {
		name        string
		disabled    []string
		says, lacks []string
	}{
		{name: "switched on", says: []string{
			"Source: PigeonRoute default/loft", "Service: default/dns:53/UDP", // It is served.
			"Programmed=True ConfiguredInGateway", "attachedRoutes: 1", "- PigeonRoute", "name: PigeonRouteHoming", // It has status.
		}},
		{name: "switched off", disabled: switchesOf([]kindRow{row})[0].Kinds, lacks: []string{"Pigeon"}},
	} {
		t.Run(test.name, func(t *testing.T) {
			s := newScenario()
			s.table, s.Config.Disabled = append(s.table, row), test.disabled
			s.read(t, "testdata/pigeonroute.yaml")
			r := s.resolve(t, s.objects)
			r.setCapabilities(&Capabilities{Features: []gatewayv1.FeatureName{"PigeonRouteHoming"}})
			r.recompute()
			got := s.render(t, r, s.objects)
			shown := func(text string) bool { return strings.Contains(got, text) }
			if slices.ContainsFunc(test.lacks, shown) || slices.ContainsFunc(test.says, func(text string) bool { return !shown(text) }) {
				t.Errorf("want %q and not %q in:\n%s", test.says, test.lacks, got)
			}
		})
	}
}

func TestRowsAreConsistent(t *testing.T) {
	var earlier []string
	for _, row := range kindTable() {
		if err := row.newStore(row.Kind, nil).validate(); err != nil {
			t.Error(err)
		}
		if _, isClaim := claimRules()[row.Name]; isClaim || slices.Contains(earlier, row.Name) {
			t.Errorf("%s has two sets of rules, and only one would run", row.Name)
		}
		if slices.ContainsFunc(row.needs, func(name string) bool { return !slices.Contains(earlier, name) }) {
			t.Errorf("%s needs %v, which must be earlier rows", row.Name, row.needs)
		}
		earlier = append(earlier, row.Name)
	}
}

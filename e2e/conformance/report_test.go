//go:build conformance

package conformance

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/sets"
	confv1 "sigs.k8s.io/gateway-api/conformance/apis/v1"
	"sigs.k8s.io/gateway-api/conformance/utils/suite"
	"sigs.k8s.io/gateway-api/pkg/features"
	"sigs.k8s.io/yaml"

	"github.com/konglet/konglet/e2e/cluster"
	"github.com/konglet/konglet/kong"
)

func implementation(t *testing.T) confv1.Implementation {
	version, err := exec.Command("git", "describe", "--tags", "--always", "--dirty").Output()
	if err != nil {
		t.Logf("the report will have no version: git describe: %v", err)
	}
	const home = "https://github.com/konglet/konglet"
	return confv1.Implementation{
		Organization: "konglet", Project: "konglet", URL: home, Contact: []string{home + "/issues"},
		Version: strings.TrimSpace(string(version)),
	}
}

// writeReport writes the suite's own report of its last run, and returns the path.
func (r *run) writeReport(t *testing.T) string {
	report, err := r.suite.Report()
	must(t, err)
	// The suite lists the profiles in a map's order.
	slices.SortFunc(report.ProfileReports, func(a, b confv1.ProfileReport) int { return strings.Compare(a.Name, b.Name) })
	text, err := yaml.Marshal(report)
	must(t, err)
	path, err := filepath.Abs(filepath.Join("..", "..", ".tools", "conformance", r.router.name()+".yaml"))
	must(t, err)
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, text, 0o644))
	return path
}

// A new claim fails this test until real Kong has been seen to pass it.
func TestCommittedReportsBackTheClaims(t *testing.T) {
	for file, deploy := range map[string]bool{"conformance-report.yaml": false, "conformance-report-deploy.yaml": true} {
		t.Run(file, func(t *testing.T) {
			checkReport(t, "../../docs/"+file, claimsOf(t, router{flavor: kong.Expressions, deploy: deploy}))
		})
	}
}

func checkReport(t *testing.T, path string, claims suite.FeaturesSet) {
	text, err := os.ReadFile(path)
	must(t, err)
	var report confv1.ConformanceReport
	must(t, yaml.UnmarshalStrict(text, &report))
	if report.GatewayAPIVersion != cluster.GatewayRelease || len(report.ProfileReports) != len(profiles()) {
		t.Fatalf("the report has %d profiles of Gateway API %s", len(report.ProfileReports), report.GatewayAPIVersion)
	}
	for _, profile := range profiles() {
		got := report.ProfileReports[slices.IndexFunc(report.ProfileReports, func(p confv1.ProfileReport) bool { return p.Name == string(profile.Name) })]
		if got.Core.Result != confv1.Success || got.Extended.Result != confv1.Success {
			t.Errorf("%s: %s", profile.Name, got.Summary)
		}
		var reported []features.FeatureName
		for _, name := range got.Extended.SupportedFeatures {
			reported = append(reported, features.FeatureName(name))
		}
		if differ := profile.ExtendedFeatures.Intersection(claims).SymmetricDifference(sets.New(reported...)); len(differ) > 0 {
			t.Errorf("%s: the report and the claims differ in %v", profile.Name, sets.List(differ))
		}
	}
}

func TestRoutersClaimAsManyExtendedFeaturesAsDocumented(t *testing.T) {
	extended := suite.GatewayHTTPConformanceProfile.ExtendedFeatures
	for _, router := range routers() {
		if got := len(extended.Intersection(claimsOf(t, router))); got != router.extended || len(extended) != 38 {
			t.Errorf("%s claims %d of %d, want %d of 38", router.name(), got, len(extended), router.extended)
		}
	}
}

func claimsOf(t *testing.T, r router) suite.FeaturesSet {
	capabilities, err := kong.Config{RouterFlavor: r.flavor, DeploySettings: r.deploy}.Capabilities()
	must(t, err)
	claims := suite.FeaturesSet{}
	for _, name := range capabilities.Features {
		claims.Insert(features.FeatureName(name))
	}
	return claims
}

// A router has the figures that docs/gateway-api.md gives for it.
type router struct {
	flavor kong.RouterFlavor
	// deploy gives Kong the settings of deploy/, and the cluster the experimental CRDs, which alone have retries.
	deploy bool
	// claimed counts the tests that its claims select, and unclaimed the others that run.
	claimed, unclaimed int
	// extended counts its claims among the HTTP profile's extended features.
	extended int
}

func routers() []router {
	return []router{
		{flavor: kong.Expressions, claimed: 115, unclaimed: 6, extended: 29},
		{flavor: kong.Expressions, deploy: true, claimed: 127, unclaimed: 0, extended: 33},
		{flavor: kong.TraditionalCompatible, claimed: 95, unclaimed: 6, extended: 22},
		{flavor: kong.Traditional, claimed: 28, unclaimed: 70, extended: 2},
	}
}

func (r router) name() string {
	if r.deploy {
		return string(r.flavor) + "-deploy"
	}
	return string(r.flavor)
}

func (r router) channel() string {
	if r.deploy {
		return cluster.Experimental
	}
	return cluster.Standard
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

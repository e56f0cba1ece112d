package conformance

import (
	"os"
	"slices"
	"strings"
	"testing"

	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
	"sigs.k8s.io/gateway-api/conformance/utils/suite"

	"github.com/konglet/konglet/kong"
)

// tableOf returns the cells of a table in docs/gateway-api.md, which is found by its first heading.
func tableOf(t *testing.T, heading string) (rows [][]string) {
	page, err := os.ReadFile("../../docs/gateway-api.md")
	if err != nil {
		t.Fatal(err)
	}
	_, table, _ := strings.Cut(string(page), "| "+heading+" |")
	table, _, _ = strings.Cut(table, "\n\n")
	for line := range strings.Lines("| " + heading + " |" + table) {
		rows = append(rows, strings.Split(strings.Trim(line, "| \n"), " | "))
	}
	return rows
}

func listedFeatures(t *testing.T, config kong.Config) []gatewayv1.FeatureName {
	claims, err := config.Capabilities()
	if err != nil {
		t.Fatal(err)
	}
	return slices.DeleteFunc(claims.Features, func(name gatewayv1.FeatureName) bool { return strings.HasPrefix(string(name), "konglet/") })
}

func TestDocumentedFeaturesAreTheClaimedOnes(t *testing.T) {
	rows := tableOf(t, "Feature")
	for _, flavor := range []kong.RouterFlavor{kong.Expressions, kong.TraditionalCompatible, kong.Traditional} {
		column := slices.Index(rows[0], string(flavor))
		if column < 0 {
			t.Fatalf("there is no column for %s", flavor)
		}
		for _, deploy := range []bool{false, true} {
			var documented []gatewayv1.FeatureName
			for _, row := range rows[2:] {
				if row[column] == "yes" || (deploy && row[column] == "with a setting") {
					documented = append(documented, gatewayv1.FeatureName(row[0]))
				}
			}
			if claimed := listedFeatures(t, kong.Config{RouterFlavor: flavor, DeploySettings: deploy}); !slices.Equal(documented, claimed) {
				t.Errorf("%s, with the settings %t:\ndocumented %v\n   claimed %v", flavor, deploy, documented, claimed)
			}
		}
	}
}

func TestEachFeatureThatIsLeftHasItsReason(t *testing.T) {
	accounted := listedFeatures(t, kong.Config{RouterFlavor: kong.Expressions, DeploySettings: true})
	for _, row := range tableOf(t, "Not claimed")[2:] {
		accounted = append(accounted, gatewayv1.FeatureName(row[0]))
	}
	for name := range suite.GatewayHTTPConformanceProfile.ExtendedFeatures {
		if !slices.Contains(accounted, gatewayv1.FeatureName(name)) {
			t.Errorf("%s is neither claimed nor explained", name)
		}
	}
}

package conformance

import (
	"os"
	"slices"
	"strings"
	"testing"

	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/konglet/konglet/kong"
)

func TestDocumentedFeaturesAreTheClaimedOnes(t *testing.T) {
	page, err := os.ReadFile("../../docs/gateway-api.md")
	if err != nil {
		t.Fatal(err)
	}
	_, table, _ := strings.Cut(string(page), "| Feature |")
	table, _, _ = strings.Cut(table, "\n\n")
	var rows [][]string
	for line := range strings.Lines("Feature " + table) {
		rows = append(rows, strings.Fields(strings.ReplaceAll(line, "|", " ")))
	}
	for _, flavor := range []kong.RouterFlavor{kong.Expressions, kong.TraditionalCompatible, kong.Traditional} {
		column := slices.Index(rows[0], string(flavor))
		claims, err := kong.Capabilities(flavor)
		if err != nil || column < 0 {
			t.Fatalf("%s: column %d, error %v", flavor, column, err)
		}
		var documented []gatewayv1.FeatureName
		for _, row := range rows[2:] {
			if row[column] == "yes" {
				documented = append(documented, gatewayv1.FeatureName(row[0]))
			}
		}
		if !slices.Equal(documented, claims.Features) {
			t.Errorf("%s:\ndocumented %v\n   claimed %v", flavor, documented, claims.Features)
		}
	}
}

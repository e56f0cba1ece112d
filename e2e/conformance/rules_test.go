package conformance

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
	"sigs.k8s.io/gateway-api/conformance/tests"
	"sigs.k8s.io/gateway-api/pkg/features"
	"sigs.k8s.io/yaml"

	"github.com/konglet/konglet/kong"
)

const repository = "../.."

func readText(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// rowsUnder returns the cells of all the tables in a page that have a heading. An empty first
// cell repeats the one above it.
func rowsUnder(t *testing.T, page, heading string) (rows [][]string) {
	for _, rest := range strings.Split(page, heading+"\n|---|---|---|\n")[1:] {
		table, _, _ := strings.Cut(rest, "\n\n")
		for line := range strings.Lines(table) {
			cells := strings.Split(strings.TrimSpace(line), "|")
			if len(cells) != 5 {
				t.Fatalf("want three cells: %s", line)
			}
			row := []string{strings.TrimSpace(cells[1]), strings.TrimSpace(cells[2]), strings.TrimSpace(cells[3])}
			if row[0] == "" && len(rows) > 0 {
				row[0] = rows[len(rows)-1][0]
			}
			rows = append(rows, row)
		}
	}
	if len(rows) == 0 {
		t.Fatalf("there is no table %s", heading)
	}
	return rows
}

// namedProofs returns the scenarios, the Go tests, and the tests of the suite that Konglet runs.
func namedProofs(t *testing.T) map[string]bool {
	names := map[string]bool{}
	claims := listedFeatures(t, kong.Config{RouterFlavor: kong.Expressions, DeploySettings: true})
	unclaimed := func(name features.FeatureName) bool { return !slices.Contains(claims, gatewayv1.FeatureName(name)) }
	for _, test := range tests.ConformanceTests {
		names[test.ShortName] = !slices.ContainsFunc(test.Features, unclaimed)
	}
	goTest := regexp.MustCompile(`(?m)^func (Test\w+)\(`)
	err := filepath.WalkDir(repository, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && path != repository && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "node_modules"):
			return fs.SkipDir
		case filepath.Dir(path) == filepath.Join(repository, "testdata/resolve"):
			names[entry.Name()] = strings.HasSuffix(path, ".in.yaml")
		case strings.HasSuffix(path, "_test.go"):
			for _, match := range goTest.FindAllStringSubmatch(readText(t, path), -1) {
				names[match[1]] = true
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return names
}

// countTrafficRows counts the rows in a file whose names start with some words.
func countTrafficRows(t *testing.T, file, start string) (count int) {
	var rows []struct{ Name string }
	if err := yaml.Unmarshal([]byte(readText(t, filepath.Join("../traffic/testdata", file))), &rows); err != nil {
		t.Fatal(err)
	}
	for _, row := range rows {
		if strings.HasPrefix(row.Name, start) {
			count++
		}
	}
	return count
}

func TestEachRuleCitesProofsThatExist(t *testing.T) {
	page := readText(t, filepath.Join(repository, "docs/gateway-api-rules.md"))
	// departures says, for each field that has one, whether some rule leads to it.
	departures := map[string]bool{}
	for _, row := range rowsUnder(t, page, "| Field | The spec demands | Konglet |") {
		departures[row[0]] = false
	}
	names, citation := namedProofs(t), regexp.MustCompile("`[^`]*`|[^`, ][^`,]*")
	rules := rowsUnder(t, page, "| Field | Rule | Proof |")
	for _, row := range rules {
		field, proofs := row[0], citation.FindAllString(row[2], -1)
		if len(proofs) == 0 {
			t.Errorf("%s: %q has no proof", field, row[1])
		}
		for _, proof := range proofs {
			proof = strings.Trim(proof, "`")
			exists := names[proof] || proof == "the CRD" || proof == "not served"
			if file, start, isRow := strings.Cut(proof, ": "); isRow {
				exists = countTrafficRows(t, file, start) == 1
			} else if proof == "departure" {
				_, exists = departures[field]
				departures[field] = true
			}
			if !exists {
				t.Errorf("%s: %q cites %q, which is missing, ambiguous or never run", field, row[1], proof)
			}
		}
	}
	for field, cited := range departures {
		if !cited {
			t.Errorf("no rule leads to the departure for %s", field)
		}
	}
}

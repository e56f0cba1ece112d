package main

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"k8s.io/client-go/util/cert"
)

// A difference is one way in which Konglet's config departs from KIC's on
// purpose. It rewrites the meaning of KIC's into what Konglet's must be, exactly.
// docs/migrating.md has each of them.
type difference struct {
	why string
	// goldens is a pattern for CASE/FLAVOR.
	goldens string
	rewrite func(meaning)
}

func differences() []difference {
	return []difference{
	}
}

// change replaces the values of the facts whose keys match, where they are from.
// The empty value is that of a missing fact.
func (m meaning) change(pattern, from, to string) {
	for key, value := range m {
		if regexp.MustCompile(pattern).MatchString(key) && value == from {
			m[key] = to
		}
	}
}

func TestConfigMeansWhatKICsDoes(t *testing.T) {
	shared := os.Getenv("SHARED_DIR")
	if shared == "" {
		t.Skip("KIC's goldens are in SHARED_DIR, which is not set")
	}
	goldens, _ := filepath.Glob(filepath.Join(shared, "kic/golden/*/*_golden.yaml"))
	if len(goldens) == 0 {
		t.Fatal("SHARED_DIR has no goldens of KIC's")
	}
	chain, key, err := cert.GenerateSelfSignedCertKey("example.com", nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	secret := fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: gateway}, stringData: {tls.crt: %q, tls.key: %q}}", chain, key)

	for _, golden := range goldens {
		text, err := os.ReadFile(golden)
		if err != nil {
			t.Fatal(err)
		}
		settings, _ := os.ReadFile(strings.Replace(golden, "_golden.yaml", "_settings.yaml", 1)) // The default has none.
		gates := fmt.Sprint("--feature-gates=GatewayAlpha=true,KongServiceFacade=", bytes.Contains(settings, []byte("KongServiceFacade: true")))
		flavors := []string{"traditional", "traditional_compatible"}
		if bytes.Contains(settings, []byte("ExpressionRoutes: true")) {
			flavors = []string{"expressions"}
		}
		for _, flavor := range flavors {
			dir := filepath.Dir(golden)
			name := filepath.Base(dir) + "/" + strings.TrimSuffix(filepath.Base(golden), "_golden.yaml") + "/" + flavor
			t.Run(name, func(t *testing.T) {
				_, config, said := runTranslate(t, secret, "-f", filepath.Join(dir, "in.yaml"), "-f", "testdata/kic-gateways.yaml", "-f", "-", gates, "--kong-router-flavor", flavor)
				got, want := meaningOf(t, []byte(config)), meaningOf(t, text)
				for _, d := range differences() {
					if before := maps.Clone(want); regexp.MustCompile("^(" + d.goldens + ")").MatchString(name) {
						if d.rewrite(want); maps.Equal(before, want) {
							t.Errorf("this makes no difference here: %s", d.why)
						}
					}
				}
				all := maps.Clone(want)
				maps.Copy(all, got)
				for _, fact := range slices.Sorted(maps.Keys(all)) {
					if got[fact] != want[fact] {
						t.Errorf("%s is %q, want %q", fact, got[fact], want[fact])
					}
				}
				t.Logf("compared %d facts\n%s", len(all), said)
			})
		}
	}
}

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
					if regexp.MustCompile(d.goldens).MatchString(name) && !d.rewrite(want) {
						t.Errorf("%+v makes no difference here", d)
					}
				}
				for _, e := range terminations() {
					if regexp.MustCompile(e.goldens).MatchString(name) && !e.remove(got) {
						t.Errorf("%s does not answer %s", e.match, e.status)
					}
				}
				t.Log(said)
				compareMeanings(t, got, want)
			})
		}
	}
}

func compareMeanings(t *testing.T, got, want meaning) {
	t.Helper()
	subjects := func(m meaning) (all []string) {
		for fact := range m {
			subject, _, _ := strings.Cut(fact, " | ")
			all = append(all, subject)
		}
		return slices.Compact(slices.Sorted(slices.Values(all)))
	}
	if got, want := subjects(got), subjects(want); !slices.Equal(got, want) {
		t.Fatalf("the config has %q, want %q", got, want)
	}
	all := maps.Clone(want)
	maps.Copy(all, got)
	for _, fact := range slices.Sorted(maps.Keys(all)) {
		if got[fact] != want[fact] {
			t.Errorf("%s is %q, want %q", fact, got[fact], want[fact])
		}
	}
}

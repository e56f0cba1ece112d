package main

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/konglet/konglet/e2e/edge"
	"github.com/konglet/konglet/kong/kongtest"
)

func TestDemoTellsItsStoryAndCleansUp(t *testing.T) {
	configured := []string{"Programmed=True address=192.0.2.1 attachedRoutes=1", "-> 192.0.2.11:8080, 192.0.2.12:8080"}
	tests := []struct {
		name      string
		needsKong bool
		env       string
		// ending comes after the config, in this order.
		ending []string
	}{
		{"with a kong on PATH", true, "KONG_ADMIN_URL=", []string{"HTTP 200", "Via: 1.1 kong/", "pod cart-", "HTTP 401"}},
		{"with no Kong", false, "NO_KONG=1", []string{"Left out", "No Kong has seen this config"}},
		{"with a Kong elsewhere", false, "KONG_ADMIN_URL=" + kongtest.New(t, kongtest.Options{}).URL, []string{"Left out", "KONG_ADMIN_URL"}},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			if test.needsKong && !edge.HasKong() {
				t.Skip("there is no real Kong")
			}
			// The test's own folder has a name too long for Kong's Unix sockets.
			temp, err := os.MkdirTemp("", "demo-")
			if err != nil {
				t.Fatal(err)
			}
			defer os.RemoveAll(temp)
			demo := exec.Command("make", "--silent", "-C", "../..", "demo")
			demo.Env = append(os.Environ(), "KONG_ADMIN_URL=", "TMPDIR="+temp, test.env)
			out, err := demo.CombinedOutput()
			if err != nil {
				t.Fatalf("%v:\n%s", err, out)
			}
			// The route's status is written before or after its Gateway's.
			if !strings.Contains(string(out), "ResolvedRefs=True Programmed=True") {
				t.Errorf("the route is not Programmed:\n%s", out)
			}
			rest := string(out)
			for _, words := range slices.Concat(configured, test.ending) {
				var found bool
				if _, rest, found = strings.Cut(rest, words); !found {
					t.Fatalf("%q is missing or out of order:\n%s", words, out)
				}
			}
			if left, err := os.ReadDir(temp); err != nil || len(left) > 0 {
				t.Errorf("the demo left %v behind (%v)", left, err)
			}
		})
	}
}

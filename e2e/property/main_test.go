// Package property tests the two promises of docs/operations.md on random clusters, with a
// whole controller, an API server in memory that validates nothing, and real Kong.
package property

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/konglet/konglet/e2e/edge"
	"github.com/konglet/konglet/kong"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the first seed")
	seedCount = flag.Uint64("seeds", 4, "how many seeds to try on each router")
)

func TestMain(m *testing.M) {
	edge.Isolate(nil)
	m.Run()
}

// eachSeed runs a property on each router, with one Kong for all its seeds. A seed makes
// the same choices on every router and in every run.
func eachSeed(t *testing.T, property func(*testing.T, *world, *rand.Rand)) {
	if !edge.Isolated() {
		t.Skip("it needs a real Kong")
	}
	for _, flavor := range []kong.RouterFlavor{kong.Expressions, kong.TraditionalCompatible, kong.Traditional} {
		t.Run(string(flavor), func(t *testing.T) {
			t.Parallel()
			site := newSite(t, flavor)
			for seed := *firstSeed; seed < *firstSeed+*seedCount; seed++ {
				t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) { property(t, newWorld(t, site), rand.New(rand.NewPCG(seed, 0))) })
			}
		})
	}
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

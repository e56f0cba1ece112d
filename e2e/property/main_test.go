// Package property tests the two promises of docs/operations.md on random clusters, with a
// whole controller, an API server in memory that validates nothing, and real Kong.
// It also tests that deltas leave Kong as a whole push would.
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
	pluginUse = flag.String("plugin", "odd", "the seeds of the two promises whose Kong has Konglet's plugin: odd, always or never")
)

func TestMain(m *testing.M) {
	edge.Isolate(nil)
	m.Run()
}

var routers = []kong.RouterFlavor{kong.Expressions, kong.TraditionalCompatible, kong.Traditional}

func needKong(t *testing.T) {
	if !edge.Isolated() {
		t.Skip("it needs a real Kong")
	}
}

// eachSeed runs a property on each router. Odd seeds share a Kong that has Konglet's plugin, and
// even ones a Kong that does not. A seed makes the same choices on every router and in every run.
func eachSeed(t *testing.T, property func(*testing.T, *world, *rand.Rand)) {
	needKong(t)
	for _, flavor := range routers {
		t.Run(string(flavor), func(t *testing.T) {
			t.Parallel()
			sites := map[bool]*site{}
			for seed := *firstSeed; seed < *firstSeed+min(*seedCount, 2); seed++ {
				if sites[hasPlugin(seed)] == nil {
					sites[hasPlugin(seed)] = newSite(t, flavor, hasPlugin(seed))
				}
			}
			eachOfSeeds(t, *seedCount, func(t *testing.T, seed uint64, random *rand.Rand) {
				property(t, newWorld(t, sites[hasPlugin(seed)], isLean(seed)), random)
			})
		})
	}
}

func hasPlugin(seed uint64) bool {
	if *pluginUse == "odd" {
		return seed%2 == 1
	}
	return *pluginUse == "always"
}

// isLean picks the seeds that run with combined services and no tags: half of the odd and half of the even.
func isLean(seed uint64) bool { return seed%4 >= 2 }

func eachOfSeeds(t *testing.T, count uint64, run func(t *testing.T, seed uint64, random *rand.Rand)) {
	for seed := *firstSeed; seed < *firstSeed+count; seed++ {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) { run(t, seed, rand.New(rand.NewPCG(seed, 0))) })
	}
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

package kong

import (
	"math"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/konglet/konglet"
)

func TestEachBackendGetsItsShareWhateverItsPodCount(t *testing.T) {
	for name, c := range map[string]struct {
		backends, weight, pods int
		tolerance              float64
	}{
		"exactly, while the weights fit": {3, 20, 12, 1e-12},
		"nearly, when they do not":       {16, 1_000_000, 200, 0.002},
	} {
		random := rand.New(rand.NewPCG(1, 2))
		for range 100 {
			var shares []*konglet.Backend
			var endpoints []*konglet.Endpoints
			var asked, given float64
			for i := range c.backends {
				b := &konglet.Backend{Weight: int32(1 + random.IntN(c.weight)), Service: konglet.ServicePort{Port: 80}}
				e := &konglet.Endpoints{}
				for pod := range 1 + random.IntN(c.pods) {
					e.Targets = append(e.Targets, konglet.Target{Host: strconv.Itoa(i), Port: int32(pod)})
				}
				shares, endpoints, asked = append(shares, b), append(endpoints, e), asked+float64(b.Weight)
			}
			got := map[*konglet.Source]float64{}
			targets := weigh(shares, endpoints, noDeadTarget)
			for _, target := range targets {
				if target.weight < 1 || target.weight > maxWeight {
					t.Fatalf("%s: a ready pod has weight %d", name, target.weight)
				}
				got[target.source] += float64(target.weight)
				given += float64(target.weight)
			}
			if given > float64(max(maxWeight, 100*len(targets))+len(targets)) {
				t.Fatalf("%s: Kong's round robin would have %v slots", name, given)
			}
			for _, b := range shares {
				if got, want := got[&b.Source]/given, float64(b.Weight)/asked; math.Abs(got-want) > c.tolerance {
					t.Fatalf("%s: a backend gets %v of the traffic, want %v", name, got, want)
				}
			}
		}
	}
}

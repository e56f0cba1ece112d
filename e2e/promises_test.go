package e2e

import (
	"testing"
	"time"

	"github.com/konglet/konglet/e2e/cluster"
)

// BenchmarkPromises runs the scenarios that the tests do, one at a time, and
// holds each to the delay that docs/operations.md or docs/sidecar.md promises.
func BenchmarkPromises(b *testing.B) {
	const (
		afterCRD      = 3 * time.Second
		afterKong     = 2 * time.Second
		afterEndpoint = time.Second
		afterSIGTERM  = 2 * time.Second
		afterOutage   = 6 * time.Second
		afterHandover = 2 * time.Second
		leaseLength   = 15 * time.Second
		// outage is long enough for a backoff to have grown, were it not capped.
		outage = 30 * time.Second
	)
	type promise struct {
		name     string
		delay    time.Duration
		scenario func(testing.TB) time.Duration
	}
	promises := []promise{
		{"CRD/new", afterCRD, func(t testing.TB) time.Duration {
			p, _ := lateKong(t)
			return p.crdComesAndGoes(3)
		}},
		{"CRD/needed by another kind", afterCRD, neededCRDArrives},
		{"CRD/new version", afterCRD, changeServedVersion},
		{"Kong/late", afterKong, func(t testing.TB) time.Duration {
			_, took := lateKong(t)
			return took
		}},
		{"Kong/restarted", afterKong, restartKong},
		{"Kong/stored config", afterKong, coldStart},
		{"endpoint", afterEndpoint, changeEndpoints},
		{"Lease/shutdown", afterHandover, func(t testing.TB) time.Duration { return handOver(t, shutDown) }},
		{"Lease/crash", leaseLength, func(t testing.TB) time.Duration { return handOver(t, crash) }},
		{"outage/expired watch", afterOutage, expireWatches},
		{"outage/restart with streamed lists", afterOutage, restartStreamingServer},
	}
	for _, l := range linkLosses() {
		promises = append(promises, promise{"outage/" + l.name, afterOutage, func(t testing.TB) time.Duration { return l.rideOut(t, outage) }})
	}
	for _, h := range holdups() {
		promises = append(promises, promise{"SIGTERM/" + h.name, afterSIGTERM, h.terminateDuring})
	}
	for _, p := range promises {
		b.Run(p.name, func(b *testing.B) { cluster.HoldToPromise(b, p.delay, p.scenario) })
	}
}

package property

import (
	"context"
	"math/rand/v2"
	"runtime/metrics"
	"testing"
	"time"
)

// heapCap is for this whole program: the controllers on two routers or three, their API
// servers with a copy of each object, and garbage that is yet to be collected.
const heapCap = 512 << 20

// Whatever a tenant holds, a bystander's new endpoint and new route reach its traffic,
// whether the controller was running at the time or starts afterwards.
func TestOneObjectCostsOnlyItself(t *testing.T) {
	eachSeed(t, func(t *testing.T, w *world, random *rand.Rand) {
		peak := watchHeap(t.Context())
		h := hostile{random}
		shape := pick(random, h.shapes()...)
		objects := append(shape.objects(), service("tenant/web", ""), endpoints(service("tenant/web", ""), w.pods[0]),
			newObject("Gateway", "kong/edge", "", "spec: {gatewayClassName: kong, allowedListeners: {namespaces: {from: All}}, "+
				"listeners: [{name: http, protocol: HTTP, port: 80, allowedRoutes: {namespaces: {from: All}}}]}"))
		t.Logf("%s, in %d objects, of which the first starts:\n%.600s", shape.name, len(objects), objects[0].manifest())

		canary := w.addCanary()
		w.moveCanary()
		if random.IntN(2) == 0 {
			w.apply(objects...)
			w.start()
		} else {
			w.start()
			w.awaitCanary(canary)
			w.apply(objects...)
		}
		w.moveCanary()
		w.awaitCanary(canary)
		// Endpoints would also arrive if all else were held, but this would not.
		w.awaitCanary(w.addCanary())

		if most := peak(); most > heapCap {
			t.Errorf("the heap reached %d MiB", most>>20)
		} else {
			t.Logf("the heap reached %d MiB", most>>20)
		}
	})
}

// watchHeap returns a function that ends the watch and gives the most that the heap held.
func watchHeap(ctx context.Context) (peak func() uint64) {
	ctx, stop := context.WithCancel(ctx)
	result := make(chan uint64, 1)
	go func() {
		var most uint64
		for sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}; ctx.Err() == nil; time.Sleep(5 * time.Millisecond) {
			metrics.Read(sample)
			most = max(most, sample[0].Value.Uint64())
		}
		result <- most
	}()
	return func() uint64 {
		stop()
		return <-result
	}
}

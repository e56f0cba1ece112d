package property

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"runtime/metrics"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/konglet/konglet"
	"github.com/konglet/konglet/e2e/edge"
	"github.com/konglet/konglet/kong"
)

// heapCap is for this whole program: the controllers on two routers or three, their API
// servers with a copy of each object, and garbage that is yet to be collected.
const heapCap = 512 << 20

// Whatever a tenant holds, a bystander's new endpoint and new route reach its traffic,
// whether the controller was running at the time or starts afterwards.
func TestOneObjectCostsOnlyItself(t *testing.T) {
	eachSeed(t, func(t *testing.T, w *world, random *rand.Rand) {
		peak := watchHeap(t.Context())
		h := hostile{Rand: random}
		shape := pick(random, h.shapes()...)
		objects := append(shape.objects(), tenantsBase(w.pods[0])...)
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
		w.wantDeltas()

		if most := peak(); most > heapCap {
			t.Errorf("the heap reached %d MiB", most>>20)
		} else {
			t.Logf("the heap reached %d MiB", most>>20)
		}
	})
}

func tenantsBase(pod *edge.Pod) []object {
	return []object{
		service("tenant/web", ""), endpoints(service("tenant/web", ""), pod),
		newObject("Gateway", "kong/edge", "", "spec: {gatewayClassName: kong, allowedListeners: {namespaces: {from: All}}, "+
			"listeners: [{name: http, protocol: HTTP, port: 80, allowedRoutes: {namespaces: {from: All}}}]}"),
	}
}

// The test above waits as long as it takes, so it cannot see a stall. This one measures work
// in ways that a busy machine does not change: what Konglet allocates, and what Kong must load.
// It is not parallel, since the count of allocations is the whole program's.
func TestOneObjectTakesBoundedWork(t *testing.T) {
	const (
		// Konglet allocates this much in about a second.
		allocationCap = 400 << 20
		// configCap is an object's budget, and that of its closed form beside its server names.
		configCap = 5 << 20
	)
	for seed := *firstSeed; seed < *firstSeed+min(*seedCount, 2); seed++ {
		h := hostile{rand.New(rand.NewPCG(seed, 0)), true}
		for _, shape := range h.shapes() {
			t.Run(fmt.Sprintf("seed=%d/%s", seed, shape.name), func(t *testing.T) {
				objects := decode(t, append(shape.objects(), tenantsBase(&edge.Pod{Address: netip.MustParseAddr("192.0.2.1")})...))
				for _, flavor := range routers {
					plane, before := &sizingPlane{config: kong.Config{RouterFlavor: flavor, DeploySettings: true}}, allocated()
					result, err := konglet.Translate(t.Context(), konglet.Config{DataPlane: plane}, objects)
					must(t, errors.Join(err, result.Err))
					work := allocated() - before
					t.Logf("%s: %d MiB allocated, for %d KiB of config", flavor, work>>20, plane.size>>10)
					if work > allocationCap || plane.size > configCap || plane.size == 0 {
						t.Errorf("%s: want at most %d MiB allocated, and a config of at most %d KiB", flavor, allocationCap>>20, configCap>>10)
					}
				}
			})
		}
	}
}

// decode adds the classes that a world starts with.
func decode(t *testing.T, objects []object) (decoded []*unstructured.Unstructured) {
	for _, o := range append(objects,
		newObject("GatewayClass", "kong", "", "spec: {controllerName: "+konglet.DefaultControllerName+"}"),
		newObject("IngressClass", "kong", `annotations: {ingressclass.kubernetes.io/is-default-class: "true"}`, "spec: {controller: ingress-controllers.konghq.com/kong}"),
	) {
		u := &unstructured.Unstructured{}
		must(t, yaml.Unmarshal([]byte(o.manifest()), &u.Object))
		decoded = append(decoded, u)
	}
	return decoded
}

// A sizingPlane notes the size of the config that Kong would be sent.
type sizingPlane struct {
	config kong.Config
	size   int
}

func (p *sizingPlane) Watch(_ context.Context, changed func(konglet.ProxyState)) {
	capabilities, err := p.config.Capabilities()
	changed(konglet.ProxyState{Capabilities: capabilities, Err: err})
}

func (p *sizingPlane) Apply(_ context.Context, s *konglet.Snapshot) (konglet.Report, error) {
	config, report, err := p.config.Encode(s)
	p.size = len(config)
	return report, err
}

func allocated() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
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

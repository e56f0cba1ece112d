package traffic

import (
	"fmt"
	"testing"

	"github.com/konglet/konglet/e2e/edge"
)

// An object turns Programmed when Apply returns, and Kong's log says when it is served.
func TestApplyReturnsOnceEveryWorkerHasReloaded(t *testing.T) {
	if !edge.Isolated() {
		t.Skip("the model has no reloads")
	}
	const workers = 3
	for _, flavor := range routers() {
		t.Run(string(flavor), func(t *testing.T) {
			proxy, err := edge.StartProxy(t.Context(), t, edge.ProxyOptions{Address: edge.NewAddress(), Ports: proxyPorts(), Flavor: flavor, Workers: workers})
			must(t, err)
			defer proxy.Close()
			for _, routes := range []int{1, 2, 600, 3} {
				_, err := proxy.Apply(t.Context(), append(baseObjects(t), ballast(t, routes)...))
				must(t, err)
				started, finished, err := proxy.Kong.Reloads(t.Context())
				must(t, err)
				// Each worker loads a config once for HTTP and once for streams.
				if started != finished || finished == 0 || finished%(2*workers) != 0 {
					t.Fatalf("with %d routes, %d reloads have started and %d finished", routes, started, finished)
				}
				answer, err := edge.Send(t.Context(), proxy.Address, edge.Request{URL: fmt.Sprintf("http://h%d.ballast.example/", routes-1)})
				if got := edge.OutcomeOf(answer, err); got.Status != "503" { // Its Service has no pods.
					t.Fatalf("the last of %d routes answers %s", routes, got)
				}
			}
		})
	}
}

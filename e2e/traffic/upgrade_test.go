package traffic

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/konglet/konglet"
	"github.com/konglet/konglet/e2e/cluster"
	"github.com/konglet/konglet/e2e/edge"
	"github.com/konglet/konglet/kong"
)

// Kong counts by the IDs of routes and services, which v0.1.0 left it to choose.
func TestUpgradeResetsARateLimitOnce(t *testing.T) {
	if !edge.Isolated() {
		t.Skip("the model has no rate limits")
	}
	manifests, err := os.ReadFile("testdata/base/limited.yaml")
	must(t, err)
	stored, err := os.ReadFile("testdata/base/limited-v0.1.0.json")
	must(t, err)
	objects, err := cluster.Decode(string(manifests))
	must(t, err)
	objects = append(objects, baseObjects(t)...)
	pods{}.start(t, objects)

	for name, plugin := range map[string]bool{"by whole pushes": false, "by deltas": true} {
		t.Run(name, func(t *testing.T) {
			proxy, err := edge.StartProxy(t.Context(), t, edge.ProxyOptions{Address: edge.NewAddress(), Ports: proxyPorts(), Plugin: plugin})
			must(t, err)
			defer proxy.Close()
			answers := func(when string, wants ...string) {
				t.Helper()
				for i, want := range wants {
					if got := edge.OutcomeOf(edge.Send(t.Context(), proxy.Address, edge.Request{URL: "http://shop.example/"})); got.String() != want {
						t.Fatalf("%s, request %d gets %s, want %s", when, i+1, got, want)
					}
				}
			}
			serveStored(t, proxy, stored)
			answers("with the stored config", "200 a", "200 a", "429")
			_, err = proxy.Apply(t.Context(), objects)
			must(t, err)
			answers("after the first live config", "200 a", "200 a", "429")

			_, err = proxy.Apply(t.Context(), slices.Concat(objects, ballast(t, 3)))
			must(t, err)
			answers("after a change", "429")
			proxy.Forget()
			_, err = proxy.Apply(t.Context(), objects)
			must(t, err)
			answers("after a restart of Konglet", "429")
		})
	}
}

// serveStored has a Konglet that cannot reach its API server start an empty Kong from a file.
func serveStored(t *testing.T, proxy *edge.Proxy, stored []byte) {
	path := filepath.Join(t.TempDir(), "kong.json")
	must(t, os.WriteFile(path, stored, 0o600))
	plane, err := kong.New(kong.Config{AdminURLs: []string{proxy.AdminURL}, ConfigFile: path})
	must(t, err)
	ctx, served := context.WithTimeout(t.Context(), time.Minute)
	defer served()
	plane.Watch(ctx, func(state konglet.ProxyState) {
		if state.Stored {
			served()
		}
	})
}

package main

import (
	"bytes"
	"fmt"
	"net/http"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/konglet/konglet/e2e/cluster"
)

const (
	changes    = 31
	quietSpell = 500 * time.Millisecond
	burstSize  = 1000
	churnSize  = 200
)

func (b *bench) latency() {
	heading("From the API's reply to a change, to the last byte at the Admin API (median)")
	edits := []struct {
		what, name, patch string
		in                dynamic.ResourceInterface
	}{
		{"route", "route-7", `[{"op":"replace","path":"/spec/rules/0/matches/0/path/value","value":"/edit/%d"}]`, b.routes()},
		{"endpoint", "app-7", `[{"op":"replace","path":"/endpoints/0/addresses/0","value":"10.200.0.%d"}]`, b.slices()},
	}
	for _, edit := range edits {
		serial := 0
		measure := func() float64 {
			var samples []float64
			for range changes {
				time.Sleep(quietSpell)
				serial++
				_, err := edit.in.Patch(b.t.Context(), edit.name, types.JSONPatchType, fmt.Appendf(nil, edit.patch, serial), metav1.PatchOptions{})
				replied := time.Now()
				b.must(err)
				samples = append(samples, b.sink.next(b.t).at.Sub(replied).Seconds()*1000)
			}
			return median(samples)
		}
		running := b.start(b.konglet, b.cluster.Config, true)
		time.Sleep(2 * time.Second)
		konglet := measure()
		running.stop()
		stop := b.relay(edit.in, running.config)
		floor := measure()
		stop()
		figure(edit.what+", floor", floor, "ms")
		figure(edit.what+", Konglet", konglet, "ms")
		target(edit.what+", Konglet / floor", konglet/floor, "", 3)
	}
}

// relay is the floor: a bare watch, and a bare POST of a ready config for each event.
func (b *bench) relay(in dynamic.ResourceInterface, config []byte) (stop func()) {
	list, err := in.List(b.t.Context(), metav1.ListOptions{Limit: 1})
	b.must(err)
	watch, err := in.Watch(b.t.Context(), metav1.ListOptions{ResourceVersion: list.GetResourceVersion()})
	b.must(err)
	done := make(chan struct{})
	go func() {
		defer close(done)
		for range watch.ResultChan() {
			// A failure shows as a config that never arrives.
			if response, err := http.Post(b.sink.url+"/config", "application/json", bytes.NewReader(config)); err == nil {
				_ = response.Body.Close()
			}
		}
	}()
	return func() { watch.Stop(); <-done }
}

func (b *bench) churn() {
	heading(fmt.Sprintf("Churn: %d each of new Secrets, EndpointSlices and routes that are not ours", churnSize))
	proxy := b.cluster.Proxy(b.t)
	defer b.start(b.konglet, proxy.Config(b.cluster.Config), true).stop()
	awaitQuiet(proxy)
	pushes, writes := b.sink.received(), len(proxy.Writes())
	name := func(i int) string { return fmt.Sprint("foreign-", i) }
	b.create(b.resource(corev1.SchemeGroupVersion, "secrets"), 0, churnSize, func(i int) string { return secret(name(i)) })
	b.create(b.slices(), 0, churnSize, func(i int) string { return slice(name(i), i) })
	b.create(b.routes(), 0, churnSize, func(i int) string { return route(name(i), "another-gateway", i) })
	awaitQuiet(proxy)
	target("pushes", float64(b.sink.received()-pushes), "", 0)
	target("writes", float64(len(proxy.Writes())-writes), "", 0)
	b.remove(b.routes(), churnSize, name)
}

func (b *bench) burst() {
	heading(fmt.Sprintf("A burst of %d more routes", burstSize))
	proxy := b.cluster.Proxy(b.t)
	running := b.start(b.konglet, proxy.Config(b.cluster.Config), true)
	awaitQuiet(proxy)
	before := len(proxy.Writes())
	name := func(i int) string { return fmt.Sprint("burst-", i) }
	b.create(b.routes(), 0, burstSize, func(i int) string { return route(name(i), "edge", i) })
	last := time.Now()
	cluster.Eventually(b.t, "attachedRoutes is exact", func() error {
		gateway, err := cluster.Get[gatewayv1.Gateway](b.t, b.cluster, "Gateway", namespace+"/edge")
		if err == nil && gateway.Status.Listeners[0].AttachedRoutes != loadRoutes+burstSize {
			err = fmt.Errorf("it is %d", gateway.Status.Listeners[0].AttachedRoutes)
		}
		return err
	})
	target("exact attachedRoutes after the last", time.Since(last).Seconds(), "s", 1)
	awaitQuiet(proxy)
	running.stop()
	var toGateway, toRoutes float64
	for _, write := range proxy.Writes()[before:] {
		if write.Resource == "gateways" {
			toGateway++
		} else if strings.Contains(write.URL.Path, "/httproutes/") {
			toRoutes++
		}
	}
	target("writes to the Gateway", toGateway, "", 100)
	target("writes for each route", toRoutes/burstSize, "", 1)
	b.remove(b.routes(), burstSize, name)
}

func (b *bench) remove(from dynamic.ResourceInterface, count int, name func(int) string) {
	for i := range count {
		b.must(from.Delete(b.t.Context(), name(i), metav1.DeleteOptions{}))
	}
}

package main

import (
	"fmt"
	"strings"
	"time"

	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/konglet/konglet/e2e/cluster"
)

// This file counts the writes and pushes that many new objects cause.

func (b *bench) foreign() {
	b.fill()
	count := b.routes / 25
	b.heading("%d each of new Secrets, EndpointSlices and routes that are not ours", count)
	konglet := b.konglet()
	proxy := b.startSettled(konglet)
	pushes, writes := konglet.sink.received(), len(proxy.Writes())
	b.createEach(count, func(i int) string { return unrelatedSecret(fmt.Sprint("foreign-", i)) })
	b.createEach(count, func(i int) string { return slice(fmt.Sprint("foreign-", i), firstPods(i)) })
	defer b.addRoutes("foreign", "another-gateway", count)()
	b.awaitNoWrites(proxy)
	b.target("pushes", float64(konglet.sink.received()-pushes), "", 0)
	b.target("writes", float64(len(proxy.Writes())-writes), "", 0)
}

func (b *bench) burst() {
	b.fill()
	count := b.routes / 5
	b.heading("A burst of %d more routes", count)
	proxy := b.startSettled(b.konglet())
	before := len(proxy.Writes())
	defer b.addRoutes("burst", "edge", count)()
	last := time.Now()
	cluster.Eventually(b.t, "attachedRoutes is exact", func() error {
		gateway, err := cluster.Get[gatewayv1.Gateway](b.t, b.site.Cluster, "Gateway", namespace+"/edge")
		if err == nil && int(gateway.Status.Listeners[0].AttachedRoutes) != b.routes+count {
			err = fmt.Errorf("it is %d", gateway.Status.Listeners[0].AttachedRoutes)
		}
		return err
	})
	b.target("exact attachedRoutes after the last", time.Since(last).Seconds(), "s", 1)
	b.awaitNoWrites(proxy)
	var toGateway, toRoutes float64
	for _, write := range proxy.Writes()[before:] {
		if write.Resource == "gateways" {
			toGateway++
		} else if strings.Contains(write.URL.Path, "/httproutes/") {
			toRoutes++
		}
	}
	b.target("writes to the Gateway", toGateway, "", 100)
	b.target("writes for each route", toRoutes/float64(count), "", 1)
}

// addRoutes makes some that are no part of the load.
func (b *bench) addRoutes(prefix, gateway string, count int) (remove func()) {
	name := func(i int) string { return fmt.Sprint(prefix, "-", i) }
	b.createEach(count, func(i int) string {
		match := request{host: name(i) + ".example.com", path: "/api/v1"}
		return route{name: name(i), gateway: gateway, request: match, service: i / routesPerService}.json()
	})
	return func() {
		for i := range count {
			b.must(b.site.deleteRoute(b.t.Context(), name(i)))
		}
	}
}

package e2e

import "testing"

func TestGatewaysPluginFollowsItsAnnotation(t *testing.T) {
	s, p := settledExample(t, "--feature-gates=GatewayPlugins=true")
	s.patch(edgeGateway, "metadata: {annotations: {konghq.com/plugins: company-auth}}")
	s.await("the route fails without the plugin",
		p.kong.fails(cartRoute), s.status(cartRoute, "ResolvedRefs=False/InvalidPlugin"), s.warned(edgeGateway, "company-auth"))

	s.Apply(t, "{apiVersion: configuration.konghq.com/v1, kind: KongPlugin, metadata: {name: company-auth}, plugin: key-auth}")
	const plugin = "KongPlugin default/company-auth"
	s.await("the route has it", p.servesExample(), p.kong.has("plugins", plugin), s.status(plugin, "Programmed=True"))

	s.patch(edgeGateway, "metadata: {annotations: {konghq.com/plugins: null}}")
	s.await("the route is open again", p.servesExample(), p.kong.lacks(plugin))
	s.atRest(p)
}

func TestGRPCRouteGetsAHostnameOnceTheOlderHTTPRouteHasLeftIt(t *testing.T) {
	// Creation times are in seconds, and of two routes of one age this name comes later.
	const calls = "GRPCRoute default/orders"
	s, p := settledExample(t)
	s.Apply(t, `
apiVersion: gateway.networking.k8s.io/v1
kind: GRPCRoute
metadata: {name: orders}
spec: {parentRefs: [{name: edge}], hostnames: ["*.example.com"], rules: [{backendRefs: [{name: cart, port: 80}]}]}`)
	s.await("it is not accepted", s.status(calls, "Accepted=False/HostnameConflict"), p.servesExample(), p.kong.lacks(calls))

	s.patch(cartRoute, "spec: {hostnames: [shop.example.org]}")
	s.await("it is served", s.status(calls, "Accepted=True", "Programmed=True"), p.kong.has("routes", calls))
	s.atRest(p)
}

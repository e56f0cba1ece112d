package main

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"net/netip"
)

const (
	namespace        = "default"
	routesPerService = 5
	podsPerService   = 3
	podPort          = 8080
	secretBytes      = 20_000

	// These are for a shape with plugins. One route in fifty asks for a key.
	routesPerPlugin, routesPerConsumer, routesPerGuard = 10, 10, 50
	// guardedRoute is the first that does.
	guardedRoute = 2
	// markHeader is what a route's own plugin adds to its answers.
	markHeader = "X-Mark"
)

// A shape says what the objects of a load are like. Each object is JSON.
type shape struct {
	// plugins adds plugins, and consumers with a key each.
	plugins bool
	layout  layout
}

// A layout is what tells the routes of a load apart.
type layout int

const (
	byHost layout = iota
	byHostAndPath
	byPathOnOneHost
	byPath
)

func (l layout) String() string {
	return [...]string{"a host each, one path", "a host and a path each", "one host, a path each", "no host, a path each"}[l]
}

// base returns the objects that a load of any size has.
func (s shape) base() []string {
	objects := []string{
		`{"apiVersion":"gateway.networking.k8s.io/v1","kind":"GatewayClass","metadata":{"name":"kong"},
			"spec":{"controllerName":"konghq.com/kic-gateway-controller"}}`,
		`{"apiVersion":"gateway.networking.k8s.io/v1","kind":"Gateway","metadata":{"name":"edge"},
			"spec":{"gatewayClassName":"kong","listeners":[{"name":"http","protocol":"HTTP","port":80}]}}`,
	}
	if s.plugins {
		objects = append(objects, `{"apiVersion":"configuration.konghq.com/v1","kind":"KongPlugin","metadata":{"name":"auth"},"plugin":"key-auth"}`)
	}
	return objects
}

// objects returns the routes that are numbered from first up to end, and what they are the first to need.
func (s shape) objects(first, end int) (objects []string) {
	for i := first; i < end; i++ {
		if i%routesPerService == 0 {
			n := i / routesPerService
			objects = append(objects, service(n), slice(serviceName(n), firstPods(n)))
		}
		r := route{name: fmt.Sprint("route-", i), gateway: "edge", request: s.request(i), service: i / routesPerService}
		if s.plugins && i%routesPerPlugin == 0 {
			r.plugin = pluginName(i / routesPerPlugin)
			objects = append(objects, markPlugin(r.plugin))
		}
		if s.plugins && i%routesPerGuard == guardedRoute {
			r.plugin = "auth"
		}
		if s.plugins && i%routesPerConsumer == 0 {
			name := consumerName(i / routesPerConsumer)
			objects = append(objects, keySecret(name), consumer(name))
		}
		objects = append(objects, r.json())
	}
	return objects
}

// request returns one that only the route with this number matches.
func (s shape) request(i int) request {
	host, path := fmt.Sprintf("route-%d.example.com", i), fmt.Sprintf("/route-%d/api/v1", i)
	switch s.layout {
	case byHost:
		path = "/api/v1"
	case byPathOnOneHost:
		host = "api.example.com"
	case byPath:
		host = ""
	}
	return request{host: host, path: path}
}

// plainRoute is the number of a route to a Service that has no plugin.
func plainRoute(service int) int { return service*routesPerService + 1 }

// spread picks the nth of a run of items from all over a list. Both where an object is in
// the config and where a route is in the router bear on what they cost.
func spread(n, items int) int {
	const prime = 1_000_003
	return n * prime % items
}

func serviceName(n int) string  { return fmt.Sprint("app-", n) }
func pluginName(n int) string   { return fmt.Sprint("mark-", n) }
func consumerName(n int) string { return fmt.Sprint("user-", n) }

type route struct {
	name, gateway, plugin string
	// request has the host, if any, and the prefix to match.
	request request
	service int
}

func (r route) json() string {
	var annotations, hostnames string
	if r.plugin != "" {
		annotations = fmt.Sprintf(`,"annotations":{"konghq.com/plugins":%q}`, r.plugin)
	}
	if r.request.host != "" {
		hostnames = fmt.Sprintf(`"hostnames":[%q],`, r.request.host)
	}
	return fmt.Sprintf(`{"apiVersion":"gateway.networking.k8s.io/v1","kind":"HTTPRoute","metadata":{"name":%q%s},
		"spec":{"parentRefs":[{"name":%q}],%s
		"rules":[{"matches":[{"path":{"type":"PathPrefix","value":%q}}],"backendRefs":[{"name":%q,"port":80}]}]}}`,
		r.name, annotations, r.gateway, hostnames, r.request.path, serviceName(r.service))
}

// service is headless, to need no cluster IP.
func service(n int) string {
	return fmt.Sprintf(`{"apiVersion":"v1","kind":"Service","metadata":{"name":%q},
		"spec":{"clusterIP":"None","selector":{"app":%[1]q},"ports":[{"name":"http","port":80,"targetPort":%d}]}}`, serviceName(n), podPort)
}

// firstPods are the addresses that a Service starts with. All are below those of [site.newAddress].
func firstPods(service int) (pods [podsPerService]netip.Addr) {
	for i := range pods {
		pods[i] = netip.AddrFrom4([4]byte{10, byte(i + 1), byte(service / 250), byte(service%250 + 1)})
	}
	return pods
}

func slice(service string, pods [podsPerService]netip.Addr) string {
	endpoint := func(pod int) string {
		return fmt.Sprintf(`{"addresses":["%s"],"conditions":{"ready":true,"serving":true,"terminating":false},
			"nodeName":"node-%d","targetRef":{"kind":"Pod","namespace":"default","name":"%s-%[2]d"}}`, pods[pod], pod+1, service)
	}
	return fmt.Sprintf(`{"apiVersion":"discovery.k8s.io/v1","kind":"EndpointSlice",
		"metadata":{"name":%q,"labels":{"kubernetes.io/service-name":%[1]q}},
		"addressType":"IPv4","ports":[{"name":"http","port":%d}],"endpoints":[%s,%s,%s]}`, service, podPort, endpoint(0), endpoint(1), endpoint(2))
}

func markPlugin(name string) string {
	return fmt.Sprintf(`{"apiVersion":"configuration.konghq.com/v1","kind":"KongPlugin","metadata":{"name":%q},
		"plugin":"response-transformer","config":{"add":{"headers":["%s:none"]}}}`, name, markHeader)
}

func consumer(name string) string {
	return fmt.Sprintf(`{"apiVersion":"configuration.konghq.com/v1","kind":"KongConsumer",
		"metadata":{"name":%q,"annotations":{"kubernetes.io/ingress.class":"kong"}},"username":%[1]q,"credentials":[%[1]q]}`, name)
}

func keySecret(consumer string) string {
	return fmt.Sprintf(`{"apiVersion":"v1","kind":"Secret","metadata":{"name":%q,"labels":{"konghq.com/credential":"key-auth"}},
		"data":{"key":%q}}`, consumer, base64.StdEncoding.EncodeToString([]byte("key-of-"+consumer)))
}

func unrelatedSecret(name string) string {
	data := make([]byte, secretBytes)
	for i := range data {
		data[i] = byte(rand.Uint32())
	}
	return fmt.Sprintf(`{"apiVersion":"v1","kind":"Secret","metadata":{"name":%q},"data":{"blob":%q}}`, name, base64.StdEncoding.EncodeToString(data))
}

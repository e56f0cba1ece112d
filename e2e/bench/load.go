package main

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

const (
	namespace        = "default"
	routesPerService = 5
	secretBytes      = 20_000
)

func (b *bench) resource(version schema.GroupVersion, plural string) dynamic.ResourceInterface {
	return b.cluster.Dynamic.Resource(version.WithResource(plural)).Namespace(namespace)
}

func (b *bench) routes() dynamic.ResourceInterface {
	return b.resource(schema.GroupVersion(gatewayv1.GroupVersion), "httproutes")
}

func (b *bench) slices() dynamic.ResourceInterface {
	return b.resource(discoveryv1.SchemeGroupVersion, "endpointslices")
}

func (b *bench) createGateway() {
	b.cluster.Apply(b.t, `
apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata: {name: kong}
spec: {controllerName: konghq.com/kic-gateway-controller}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec: {gatewayClassName: kong, listeners: [{name: http, protocol: HTTP, port: 80}]}`)
}

// create makes the objects numbered from first up to end, as kubectl apply
// leaves them: with managedFields, and a copy of each in an annotation.
func (b *bench) create(in dynamic.ResourceInterface, first, end int, manifest func(i int) string) {
	group, ctx := errgroup.WithContext(b.t.Context())
	group.SetLimit(8)
	for i := first; i < end; i++ {
		group.Go(func() error {
			object := &unstructured.Unstructured{}
			if err := object.UnmarshalJSON([]byte(manifest(i))); err != nil {
				return err
			}
			applied, err := object.MarshalJSON()
			if err != nil {
				return err
			}
			object.SetAnnotations(map[string]string{corev1.LastAppliedConfigAnnotation: string(applied)})
			_, err = in.Create(ctx, object, metav1.CreateOptions{FieldManager: "kubectl-client-side-apply"})
			return err
		})
	}
	b.must(group.Wait())
}

// createRoutes also makes the Services that the new routes are the first to
// use, each with three pods. They are headless, to need no cluster IPs.
func (b *bench) createRoutes(first, end int) {
	services := func(routes int) int { return (routes + routesPerService - 1) / routesPerService }
	b.create(b.resource(corev1.SchemeGroupVersion, "services"), services(first), services(end), func(i int) string {
		return fmt.Sprintf(`{"apiVersion":"v1","kind":"Service","metadata":{"name":"app-%d"},
			"spec":{"clusterIP":"None","selector":{"app":"app-%[1]d"},"ports":[{"name":"http","port":80,"targetPort":8080}]}}`, i)
	})
	b.create(b.slices(), services(first), services(end), func(i int) string { return slice(fmt.Sprint("app-", i), i) })
	b.create(b.routes(), first, end, func(i int) string { return route(fmt.Sprint("route-", i), "edge", i) })
}

func route(name, gateway string, i int) string {
	return fmt.Sprintf(`{"apiVersion":"gateway.networking.k8s.io/v1","kind":"HTTPRoute","metadata":{"name":%q},
		"spec":{"parentRefs":[{"name":%q}],"hostnames":["%[1]s.example.com"],
		"rules":[{"matches":[{"path":{"type":"PathPrefix","value":"/api/v1"}}],"backendRefs":[{"name":"app-%[3]d","port":80}]}]}}`,
		name, gateway, i/routesPerService)
}

func slice(service string, i int) string {
	endpoint := func(pod int) string {
		return fmt.Sprintf(`{"addresses":["10.%d.%d.%d"],"conditions":{"ready":true,"serving":true,"terminating":false},
			"nodeName":"node-%[1]d","targetRef":{"kind":"Pod","namespace":"default","name":"%[4]s-%[1]d"}}`, pod, i/250, i%250+1, service)
	}
	return fmt.Sprintf(`{"apiVersion":"discovery.k8s.io/v1","kind":"EndpointSlice",
		"metadata":{"name":%q,"labels":{"kubernetes.io/service-name":%[1]q}},
		"addressType":"IPv4","ports":[{"name":"http","port":8080}],"endpoints":[%s,%s,%s]}`, service, endpoint(1), endpoint(2), endpoint(3))
}

func (b *bench) createSecrets(count int) {
	b.create(b.resource(corev1.SchemeGroupVersion, "secrets"), 0, count, func(i int) string { return secret(fmt.Sprint("unrelated-", i)) })
}

func secret(name string) string {
	data := make([]byte, secretBytes)
	for i := range data {
		data[i] = byte(rand.Uint32())
	}
	return fmt.Sprintf(`{"apiVersion":"v1","kind":"Secret","metadata":{"name":%q},"data":{"blob":%q}}`, name, base64.StdEncoding.EncodeToString(data))
}

package main

import (
	"context"
	"fmt"
	"net/netip"
	"path/filepath"
	"strings"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/konglet/konglet/e2e/cluster"
)

var (
	httpRoutes     = schema.GroupVersionResource{Group: "gateway.networking.k8s.io", Version: "v1", Resource: "httproutes"}
	endpointSlices = schema.GroupVersionResource{Group: "discovery.k8s.io", Version: "v1", Resource: "endpointslices"}
	kongPlugins    = schema.GroupVersionResource{Group: "configuration.konghq.com", Version: "v1", Resource: "kongplugins"}
	secrets        = corev1.SchemeGroupVersion.WithResource("secrets")
)

// A site is a cluster with a load of some shape.
type site struct {
	*cluster.Cluster
	shape shape
	// size is the number of routes in the load.
	size int
	// edits counts the changes of each kind so far, by name, so that none is made twice.
	edits       map[string]int
	lastAddress netip.Addr
}

func (b *bench) startSite(shape shape) *site {
	s := &site{
		Cluster: cluster.Start(b.t, cluster.Options{WatchList: true}),
		shape:   shape, edits: map[string]int{}, lastAddress: netip.MustParseAddr("10.128.0.0"),
	}
	s.InstallCRDs(b.t, cluster.GatewayCRDs(b.t, cluster.GatewayRelease, cluster.Standard)...)
	if shape.plugins {
		s.InstallCRDs(b.t, cluster.ReadCRDs(b.t, filepath.Join(cluster.Root(b.t), "e2e", "testdata", "crds"))...)
	}
	for _, object := range shape.base() {
		s.Apply(b.t, object)
	}
	return s
}

// grow brings the load to a number of routes.
func (b *bench) grow(routes int) {
	if routes < b.site.size {
		b.t.Fatalf("the cluster has %d routes, and cannot shrink to %d", b.site.size, routes)
	}
	b.must(b.site.create(b.t.Context(), b.site.shape.objects(b.site.size, routes)...))
	b.site.size = routes
}

func (s *site) services() int { return s.size / routesPerService }

// newAddress returns one that no pod has had.
func (s *site) newAddress() netip.Addr {
	s.lastAddress = s.lastAddress.Next()
	return s.lastAddress
}

func (s *site) in(resource schema.GroupVersionResource) dynamic.ResourceInterface {
	return s.Dynamic.Resource(resource).Namespace(namespace)
}

// create makes objects as kubectl apply leaves them: with managedFields, and a copy of
// each in an annotation.
func (s *site) create(ctx context.Context, manifests ...string) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(8)
	for _, manifest := range manifests {
		group.Go(func() error {
			object := &unstructured.Unstructured{}
			if err := object.UnmarshalJSON([]byte(manifest)); err != nil {
				return err
			}
			applied, err := object.MarshalJSON()
			if err != nil {
				return err
			}
			err = unstructured.SetNestedField(object.Object, string(applied), "metadata", "annotations", corev1.LastAppliedConfigAnnotation)
			if err != nil {
				return err
			}
			// Every kind of the load has a regular plural.
			resource := object.GroupVersionKind().GroupVersion().WithResource(strings.ToLower(object.GetKind()) + "s")
			_, err = s.in(resource).Create(ctx, object, metav1.CreateOptions{FieldManager: "kubectl-client-side-apply"})
			return err
		})
	}
	return group.Wait()
}

// A field is a JSON pointer to a string in an object, and a value for it.
type field struct{ path, value string }

func (s *site) patch(ctx context.Context, resource schema.GroupVersionResource, name string, fields ...field) error {
	var operations []string
	for _, f := range fields {
		operations = append(operations, fmt.Sprintf(`{"op":"replace","path":%q,"value":%q}`, f.path, f.value))
	}
	_, err := s.in(resource).Patch(ctx, name, types.JSONPatchType, []byte("["+strings.Join(operations, ",")+"]"), metav1.PatchOptions{})
	return err
}

// podAddress is a field of an EndpointSlice.
func podAddress(pod int, address netip.Addr) field {
	return field{fmt.Sprintf("/endpoints/%d/addresses/0", pod), address.String()}
}

func (s *site) deleteRoute(ctx context.Context, name string) error {
	return s.in(httpRoutes).Delete(ctx, name, metav1.DeleteOptions{})
}

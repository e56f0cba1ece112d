package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/cache"
)

// Decode reads multi-document YAML or JSON.
func Decode(manifests string) ([]*unstructured.Unstructured, error) {
	var objects []*unstructured.Unstructured
	decoder := yaml.NewYAMLOrJSONDecoder(strings.NewReader(manifests), 4096)
	for {
		var object *unstructured.Unstructured
		switch err := decoder.Decode(&object); {
		case errors.Is(err, io.EOF):
			return objects, nil
		case err != nil:
			return nil, err
		case object != nil:
			objects = append(objects, object)
		}
	}
}

// Apply applies multi-document YAML on the server side, and creates the
// namespaces that it needs. An object with no namespace goes to "default".
func (c *Cluster) Apply(t T, manifests string) {
	t.Helper()
	must(t, c.TryApply(t.Context(), manifests))
}

// ApplyFile is [Cluster.Apply] for files.
func (c *Cluster) ApplyFile(t T, paths ...string) {
	t.Helper()
	for _, path := range paths {
		manifests, err := os.ReadFile(path)
		must(t, err)
		c.Apply(t, string(manifests))
	}
}

// TryApply is [Cluster.Apply] for manifests that the server may refuse.
func (c *Cluster) TryApply(ctx context.Context, manifests string) error {
	objects, err := Decode(manifests)
	if err != nil {
		return err
	}
	for _, object := range objects {
		if err := c.ApplyObject(ctx, object); err != nil {
			return fmt.Errorf("applying %s %s: %w", object.GetKind(), object.GetName(), err)
		}
	}
	return nil
}

// ApplyObject is [Cluster.TryApply] for one decoded object.
func (c *Cluster) ApplyObject(ctx context.Context, object *unstructured.Unstructured) error {
	r, err := c.find(ctx, object.GetAPIVersion(), object.GetKind())
	if err != nil {
		return err
	}
	namespace := r.scope(object.GetNamespace())
	apply := func() error {
		_, err := c.Dynamic.Resource(r.GroupVersionResource).Namespace(namespace).
			Apply(ctx, object.GetName(), object, metav1.ApplyOptions{FieldManager: "e2e", Force: true})
		return err
	}
	if err := apply(); !apierrors.IsNotFound(err) || namespace == "" {
		return err
	}
	if err := c.TryApply(ctx, fmt.Sprintf(`{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": %q}}`, namespace)); err != nil {
		return err
	}
	return apply()
}

// scope returns the namespace that an object of the resource is really in.
func (r resource) scope(namespace string) string {
	switch {
	case !r.namespaced:
		return ""
	case namespace == "":
		return metav1.NamespaceDefault
	}
	return namespace
}

// locate takes a kind such as "HTTPRoute", and a key such as "shop/cart".
func (c *Cluster) locate(ctx context.Context, kind, key string) (client dynamic.ResourceInterface, name string, err error) {
	r, err := c.find(ctx, "", kind)
	if err != nil {
		return nil, "", err
	}
	namespace, name, err := cache.SplitMetaNamespaceKey(key)
	return c.Dynamic.Resource(r.GroupVersionResource).Namespace(r.scope(namespace)), name, err
}

// Get reads one object: Get[gatewayv1.HTTPRoute](t, c, "HTTPRoute", "shop/cart").
// It returns its error so that it can be polled.
func Get[O any](t T, c *Cluster, kind, key string) (*O, error) {
	client, name, err := c.locate(t.Context(), kind, key)
	if err != nil {
		return nil, err
	}
	object, err := client.Get(t.Context(), name, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	return convert[O](object)
}

// List reads the objects of a kind in every namespace.
func List[O any](t T, c *Cluster, kind string) ([]O, error) {
	r, err := c.find(t.Context(), "", kind)
	if err != nil {
		return nil, err
	}
	list, err := c.Dynamic.Resource(r.GroupVersionResource).List(t.Context(), metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	typed, err := convert[struct{ Items []O }](list)
	return typed.Items, err
}

func convert[O any](from json.Marshaler) (*O, error) {
	to := new(O)
	encoded, err := from.MarshalJSON()
	if err != nil {
		return to, err
	}
	return to, json.Unmarshal(encoded, to)
}

// Patch sends a merge patch, written in YAML, to an object or to a subresource
// such as "status".
func (c *Cluster) Patch(t T, kind, key, patch string, subresource ...string) {
	t.Helper()
	client, name, err := c.locate(t.Context(), kind, key)
	must(t, err)
	body, err := yaml.ToJSON([]byte(patch))
	must(t, err)
	_, err = client.Patch(t.Context(), name, types.MergePatchType, body, metav1.PatchOptions{}, subresource...)
	must(t, err)
}

// Delete removes an object, if it exists, with no grace period.
func (c *Cluster) Delete(t T, kind, key string) {
	t.Helper()
	must(t, c.tryDelete(t.Context(), kind, key))
}

func (c *Cluster) tryDelete(ctx context.Context, kind, key string) error {
	client, name, err := c.locate(ctx, kind, key)
	if err != nil {
		return err
	}
	if err := client.Delete(ctx, name, *metav1.NewDeleteOptions(0)); !apierrors.IsNotFound(err) {
		return err
	}
	return nil
}

// Reset starts the API server if it is stopped, and deletes every custom object
// and those of the built-in kinds that Konglet reads or writes. CRDs,
// namespaces, service accounts and roles stay.
func (c *Cluster) Reset(t T) {
	t.Helper()
	c.StartAPIServer(t)
	kinds := []string{
		"ValidatingWebhookConfiguration", "MutatingWebhookConfiguration",
		"Service", "EndpointSlice", "Secret", "ConfigMap", "Pod", "Deployment",
		"Ingress", "IngressClass", "Event", "Lease",
	}
	for _, crd := range c.installedCRDs(t) {
		kinds = append(kinds, crd.Spec.Names.Kind)
	}
	// All at once, since the server takes a second over the first list of a CRD.
	lists := make([][]metav1.PartialObjectMetadata, len(kinds))
	var listing errgroup.Group
	for i, kind := range kinds {
		listing.Go(func() (err error) {
			lists[i], err = List[metav1.PartialObjectMetadata](t, c, kind)
			return err
		})
	}
	must(t, listing.Wait())
	for i, kind := range kinds {
		for _, object := range lists[i] {
			key := cache.MetaObjectToName(&object).String()
			if key == "default/kubernetes" || object.Namespace == metav1.NamespaceSystem {
				continue
			}
			if len(object.Finalizers) > 0 {
				c.Patch(t, kind, key, "metadata: {finalizers: null}")
			}
			// For a moment the server still calls the webhooks that were just deleted.
			Eventually(t, "the object is deleted", func() error { return c.tryDelete(t.Context(), kind, key) })
		}
	}
}

// Events returns those about one object.
func (c *Cluster) Events(t T, kind, key string) ([]corev1.Event, error) {
	all, err := List[corev1.Event](t, c, "Event")
	var events []corev1.Event
	for _, event := range all {
		about := event.InvolvedObject
		if about.Kind == kind && cache.NewObjectName(about.Namespace, about.Name).String() == key {
			events = append(events, event)
		}
	}
	return events, err
}

package konglet

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
)

// This file has the requests with which a host writes whole objects.

// An objectClient reads and writes the objects of one store. Whatever it writes is in the
// store when the call returns.
type objectClient interface {
	// version is the API version at which objects are sent.
	version() string
	get(ctx context.Context, key Key) (*unstructured.Unstructured, error)
	create(ctx context.Context, obj *unstructured.Unstructured) (*unstructured.Unstructured, error)
	apply(ctx context.Context, obj *unstructured.Unstructured) (*unstructured.Unstructured, error)
	// replace makes edited of live, and fails with a conflict if the object has changed since.
	replace(ctx context.Context, live, edited *unstructured.Unstructured) (*unstructured.Unstructured, error)
	// delete takes any object of that name if uid is empty.
	delete(ctx context.Context, key Key, uid types.UID) error
}

type fieldManagerKey struct{}

// withFieldManager names the writer, for server-side apply and managedFields.
func withFieldManager(ctx context.Context, name string) context.Context {
	return context.WithValue(ctx, fieldManagerKey{}, name)
}

func fieldManager(ctx context.Context) string {
	name, _ := ctx.Value(fieldManagerKey{}).(string)
	return cmp.Or(name, "konglet")
}

// A serverClient is the objectClient for an API server.
type serverClient struct {
	informer *informer
	served   servedVersion
}

func (c serverClient) version() string { return c.served.version }

// call makes one request, within the link's time limit.
func (c serverClient) call(ctx context.Context, namespace string, request func(context.Context, dynamic.ResourceInterface) (*unstructured.Unstructured, error)) (*unstructured.Unstructured, error) {
	switch {
	case !c.served.namespaced:
		namespace = ""
	case namespace == "":
		return nil, Permanent(errors.New("it needs a namespace"))
	}
	api := c.informer.api
	ctx, cancel := context.WithTimeout(ctx, api.link.requestTimeout())
	defer cancel()
	return request(ctx, api.dynamic.Resource(c.informer.kind.groupResource().WithVersion(c.served.version)).Namespace(namespace))
}

func (c serverClient) get(ctx context.Context, key Key) (*unstructured.Unstructured, error) {
	obj, err := c.call(ctx, key.Namespace, func(ctx context.Context, resource dynamic.ResourceInterface) (*unstructured.Unstructured, error) {
		return resource.Get(ctx, key.Name, metav1.GetOptions{})
	})
	return obj, unlessAboutResource(err, key)
}

// unlessAboutResource takes away the NotFound of a 404 that is not about the object, so
// that a host does not take a restarting API server's word that it is gone.
func unlessAboutResource(err error, key Key) error {
	if apierrors.IsNotFound(err) && !saysGone(err, key) {
		return errors.New(err.Error())
	}
	return err
}

func (c serverClient) create(ctx context.Context, obj *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	return c.stored(c.call(ctx, obj.GetNamespace(), func(ctx context.Context, resource dynamic.ResourceInterface) (*unstructured.Unstructured, error) {
		return resource.Create(ctx, obj, metav1.CreateOptions{FieldManager: fieldManager(ctx)})
	}))
}

func (c serverClient) apply(ctx context.Context, obj *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	return c.stored(c.call(ctx, obj.GetNamespace(), func(ctx context.Context, resource dynamic.ResourceInterface) (*unstructured.Unstructured, error) {
		return resource.Apply(ctx, obj.GetName(), obj, metav1.ApplyOptions{FieldManager: fieldManager(ctx), Force: true})
	}))
}

func (c serverClient) replace(ctx context.Context, live, edited *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	patch := &unstructured.Unstructured{Object: mergePatch(live.Object, edited.Object)}
	if len(patch.Object) == 0 {
		return c.stored(live, nil)
	}
	patch.SetResourceVersion(live.GetResourceVersion())
	body, err := json.Marshal(patch.Object)
	if err != nil {
		return nil, err
	}
	obj, err := c.call(ctx, live.GetNamespace(), func(ctx context.Context, resource dynamic.ResourceInterface) (*unstructured.Unstructured, error) {
		return resource.Patch(ctx, live.GetName(), types.MergePatchType, body, metav1.PatchOptions{FieldManager: fieldManager(ctx)})
	})
	// The server deletes an object that loses its last finalizer, but answers as to any patch.
	if err == nil && live.GetDeletionTimestamp() != nil && len(edited.GetFinalizers()) == 0 {
		c.settleDeletion(ctx, keyOf(live), live.GetUID())
		return obj, nil
	}
	return c.stored(obj, unlessAboutResource(err, keyOf(live)))
}

func (c serverClient) delete(ctx context.Context, key Key, uid types.UID) error {
	options := metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)}
	if uid != "" {
		options.Preconditions = &metav1.Preconditions{UID: &uid}
	} else if cached := c.informer.stores[0].get(key); cached != nil {
		uid = cached.GetUID()
	}
	_, err := c.call(ctx, key.Namespace, func(ctx context.Context, resource dynamic.ResourceInterface) (*unstructured.Unstructured, error) {
		return nil, resource.Delete(ctx, key.Name, options)
	})
	// A conflict means that another object has taken the name.
	if err != nil && !saysGone(err, key) && !apierrors.IsConflict(err) {
		return unlessAboutResource(err, key)
	}
	c.settleDeletion(ctx, key, uid)
	return nil
}

// settleDeletion finds out whether an object has gone or is held by finalizers, which
// client-go does not pass on. If it cannot, the watch will tell.
func (c serverClient) settleDeletion(ctx context.Context, key Key, uid types.UID) {
	live, err := c.get(ctx, key)
	if apierrors.IsNotFound(err) || (err == nil && live.GetUID() != uid) {
		c.informer.takeDeletion(key, uid)
	}
	_, _ = c.stored(live, err)
}

// stored passes on the server's answer, after putting its object in the stores.
func (c serverClient) stored(obj *unstructured.Unstructured, err error) (*unstructured.Unstructured, error) {
	if err != nil {
		return nil, err
	}
	text, err := json.Marshal(obj.Object)
	if err == nil {
		c.informer.takeWrite(keyOf(obj), text)
	}
	return obj, err
}

// mergePatch returns the JSON merge patch that makes one object of another.
func mergePatch(from, to map[string]any) map[string]any {
	patch := map[string]any{}
	for name := range from {
		if _, kept := to[name]; !kept {
			patch[name] = nil
		}
	}
	for name, value := range to {
		had, wasObject := from[name].(map[string]any)
		has, isObject := value.(map[string]any)
		switch {
		case reflect.DeepEqual(from[name], value):
		case wasObject && isObject:
			patch[name] = mergePatch(had, has)
		default:
			patch[name] = value
		}
	}
	return patch
}

// manifestOf returns what to send for a new object.
func (s *store) manifestOf(obj Object, version string) (*unstructured.Unstructured, error) {
	if obj.GetResourceVersion() != "" {
		return nil, Permanent(errors.New("it has a resourceVersion, as a cached object does; make a new one with only the fields to set"))
	}
	manifest := &unstructured.Unstructured{}
	if err := recode(obj, &manifest.Object); err != nil {
		return nil, Permanent(err)
	}
	manifest.SetGroupVersionKind(schema.GroupVersionKind{Group: s.kind.Group, Version: version, Kind: s.kind.Name})
	dropNulls(manifest.Object)
	return manifest, nil
}

// dropNulls takes out the fields that Go writes for a nil with no omitempty. Applied, they
// would be claimed and cleared.
func dropNulls(value any) {
	switch value := value.(type) {
	case map[string]any:
		maps.DeleteFunc(value, func(_ string, field any) bool { return field == nil })
		for _, field := range value {
			dropNulls(field)
		}
	case []any:
		for _, item := range value {
			dropNulls(item)
		}
	}
}

// typed turns an object that the server has given into the store's Go type.
func (s *store) typed(obj *unstructured.Unstructured) (Object, error) {
	text, err := json.Marshal(obj.Object)
	if err != nil {
		return nil, err
	}
	typed, err := s.decodeWhole(text, obj.GroupVersionKind().Version)
	if err != nil {
		return nil, Permanent(fmt.Errorf("cannot decode it: %w", err))
	}
	return typed, nil
}

// patch makes an edit to the live object, and starts again if another writer comes between.
func (s *store) patch(ctx context.Context, client objectClient, key Key, edit func(Object)) (result *unstructured.Unstructured, err error) {
	basis := s.basisIn(ctx, key)
	err = retryConflicts(func() error {
		live, err := client.get(ctx, key)
		if err != nil {
			return err
		}
		if err := basis.checkIdentity(live); err != nil {
			return err
		}
		typed, err := s.typed(live)
		if err != nil {
			return err
		}
		edited, err := replayOn(live.Object, typed, func() error { edit(typed); return nil })
		if err != nil {
			return err
		}
		result, err = client.replace(ctx, live, &unstructured.Unstructured{Object: edited})
		if err == nil {
			basis.follow(live, result)
		}
		return err
	})
	return result, err
}

package konglet

import (
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// This file has the methods of a Cache that go to the API server.

// Fetch reads an object from the API server, whether or not the Cache holds it. The
// caller may change the result. It needs the verb get.
func (c *Cache[T]) Fetch(ctx context.Context, key Key) (T, error) {
	return c.request("reading", key, func(client objectClient) (*unstructured.Unstructured, error) { return client.get(ctx, key) })
}

// Create makes a new object, and returns it as the server has stored it. It needs the
// verb create.
func (c *Cache[T]) Create(ctx context.Context, obj T) (T, error) {
	return c.request("creating", keyOf(obj), func(client objectClient) (*unstructured.Unstructured, error) {
		manifest, err := c.store.manifestOf(obj, client.version())
		if err != nil {
			return nil, err
		}
		return client.create(ctx, manifest)
	})
}

// Apply creates an object or brings it into line, by server-side apply, and returns it as
// the server has stored it. obj must be a new value with only the fields that the loop
// means to own; a zero field counts as set unless its JSON tag omits it. Those fields are
// taken from any other writer, and ones that the loop applied before and leaves out now
// are removed. Status is ignored.
//
// The field manager is the name of the loop, or "konglet" outside one. It needs the verbs
// create and patch.
func (c *Cache[T]) Apply(ctx context.Context, obj T) (T, error) {
	return c.request("applying", keyOf(obj), func(client objectClient) (*unstructured.Unstructured, error) {
		manifest, err := c.store.manifestOf(obj, client.version())
		if err != nil {
			return nil, err
		}
		delete(manifest.Object, "status")
		return client.apply(ctx, manifest)
	})
}

// Patch has mutate change a copy of the object, and writes only what it has changed.
// mutate is first tried on the cached object, and nothing is sent if that comes out equal.
// It is then called on the live one until there is no conflict, so it must be safe to repeat.
//
// It returns the object as it then is, which must not be changed. It needs the verbs get
// and patch.
func (c *Cache[T]) Patch(ctx context.Context, key Key, mutate func(T)) (T, error) {
	edit := func(obj Object) { mutate(obj.(T)) }
	if cached, ok := c.store.get(key).(T); ok {
		if changes, err := c.store.changes(cached, edit); err == nil && !changes {
			return cached, nil
		}
	}
	return c.request("patching", key, func(client objectClient) (*unstructured.Unstructured, error) {
		return c.store.patch(ctx, client, key, edit)
	})
}

// Delete deletes an object and, in the background, those that it owns. If obj has a UID,
// as a cached one does, a later object of the same name is spared. An object that is gone
// is no error. It needs the verbs get and delete.
func (c *Cache[T]) Delete(ctx context.Context, obj T) error {
	client, err := c.store.client()
	if err == nil {
		err = client.delete(ctx, keyOf(obj), obj.GetUID())
	}
	if err != nil {
		return fmt.Errorf("deleting %s: %w", c.store.ref(keyOf(obj)), err)
	}
	return nil
}

// UpdateStatus has merge change the status of a copy of the object, and writes only what
// it has changed. merge is called as [Cache.Patch] calls its function. Nothing but status
// is written, and an object that is gone is no error.
//
// If the object has been recreated or has another generation since the reconcile began, nothing
// is written, and apierrors.IsConflict holds for the error. Return it, and the key is
// reconciled again. Any other object is compared with the one that is cached at the call.
//
// It needs the verbs get on the resource and update on its status.
func (c *Cache[T]) UpdateStatus(ctx context.Context, key Key, merge func(T)) error {
	s, edit := c.store, func(obj Object) { merge(obj.(T)) }
	if obj, err := s.lookUp(key); obj == nil {
		return err
	}
	if s.informer.Load() == nil {
		return seedClient{s}.updateStatus(key, edit)
	}
	_, err := s.updateStatus(s.withBasis(ctx, key), key, edit, nil)
	return err
}

// Own makes owner the controller of an object that is about to be written. Kubernetes then
// deletes that with its owner, and [OnOwned] wakes the owner for it.
func (c *Cache[T]) Own(owner T, owned Object) error {
	ref := c.store.ref(keyOf(owner))
	client, err := c.store.client()
	switch other := metav1.GetControllerOf(owned); {
	case err != nil:
		return err
	case owner.GetNamespace() != "" && owner.GetNamespace() != owned.GetNamespace():
		return Permanent(fmt.Errorf("%s cannot own %s, which is not in its namespace", ref, keyOf(owned)))
	case other != nil && other.UID != owner.GetUID():
		return Permanent(fmt.Errorf("%s cannot own %s, whose controller is the %s %s", ref, keyOf(owned), other.Kind, other.Name))
	}
	kind := schema.GroupVersionKind{Group: c.store.kind.Group, Version: client.version(), Kind: c.store.kind.Name}
	others := slices.DeleteFunc(slices.Clone(owned.GetOwnerReferences()), func(r metav1.OwnerReference) bool { return r.UID == owner.GetUID() })
	owned.SetOwnerReferences(append(others, *metav1.NewControllerRef(owner, kind)))
	return nil
}

// request decodes the answer to a request, or names the object in its error.
func (c *Cache[T]) request(doing string, key Key, send func(objectClient) (*unstructured.Unstructured, error)) (result T, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("%s %s: %w", doing, c.store.ref(key), err)
		}
	}()
	client, err := c.store.client()
	if err != nil {
		return result, err
	}
	answer, err := send(client)
	if err != nil {
		return result, err
	}
	typed, err := c.store.typed(answer)
	if err != nil {
		return result, err
	}
	strip(typed)
	return typed.(T), nil
}

// client fails until the version that the cluster serves is known.
func (s *store) client() (objectClient, error) {
	in := s.informer.Load()
	if in == nil {
		return seedClient{s}, s.unknown(metav1.NamespaceAll)
	}
	served, err := in.writableAs()
	return serverClient{in, served}, err
}

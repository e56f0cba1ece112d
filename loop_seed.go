package konglet

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"reflect"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/rand"
)

// This file lets a test call one reconcile, with no Controller and no API server.

// Seed puts objects into a Cache that is not registered, for [Loop.Try]. Writes then change
// the seeded objects, and drop what the API server would: all but status in
// [Cache.UpdateStatus], and status in the others. Package konglettest is closer to a
// cluster, with garbage collection, generations and the ownership of fields.
func (c *Cache[T]) Seed(objects ...T) {
	c.store.seeded.Store(true)
	for _, obj := range objects {
		c.store.put(obj)
	}
}

// Try reconciles one key on the caller's goroutine and returns the Events that
// were emitted. With [Cache.Seed] it tests a loop with no API server.
func (l *Loop) Try(ctx context.Context, key Key) (Result, []Event, error) {
	for _, s := range l.stores() {
		s.seeded.Store(true)
	}
	var events []Event
	result, err := l.call(ctx, key, func(e Event) { events = append(events, e) })
	return result, events, err
}

// A seedClient is the objectClient for a store that no informer fills.
type seedClient struct{ store *store }

func (c seedClient) version() string {
	if versions := c.store.kind.Versions; len(versions) > 0 {
		return versions[0]
	}
	return ""
}

func (c seedClient) get(_ context.Context, key Key) (*unstructured.Unstructured, error) {
	seeded := c.store.get(key)
	if seeded == nil {
		return nil, apierrors.NewNotFound(c.store.kind.groupResource(), key.Name)
	}
	obj := &unstructured.Unstructured{}
	return obj, recode(seeded, &obj.Object)
}

func (c seedClient) create(ctx context.Context, obj *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	if obj.GetName() == "" && obj.GetGenerateName() != "" {
		obj.SetName(obj.GetGenerateName() + rand.String(5))
	}
	switch {
	case obj.GetName() == "":
		return nil, errors.New("it has no name")
	case c.store.get(keyOf(obj)) != nil:
		return nil, apierrors.NewAlreadyExists(c.store.kind.groupResource(), obj.GetName())
	}
	obj.SetUID(types.UID(rand.String(16)))
	return c.replace(ctx, &unstructured.Unstructured{}, obj)
}

// apply sets the fields that obj has. It does not know who owns the others, and keeps them all.
func (c seedClient) apply(ctx context.Context, obj *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	live, err := c.get(ctx, keyOf(obj))
	if err != nil {
		return c.create(ctx, obj)
	}
	return c.replace(ctx, live, &unstructured.Unstructured{Object: replayFields(live.Object, nil, obj.Object)})
}

func (c seedClient) replace(_ context.Context, live, edited *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	edited.Object = maps.Clone(edited.Object)
	delete(edited.Object, "status")
	if status, ok := live.Object["status"]; ok {
		edited.Object["status"] = status
	}
	if edited.GetDeletionTimestamp() != nil && len(edited.GetFinalizers()) == 0 {
		c.store.remove(keyOf(edited))
		return edited, nil
	}
	typed, err := c.store.typed(edited)
	if err == nil {
		c.store.put(typed)
	}
	return edited, err
}

func (c seedClient) delete(ctx context.Context, key Key, uid types.UID) error {
	if seeded := c.store.get(key); seeded == nil || (uid != "" && seeded.GetUID() != uid) {
		return nil
	}
	_, err := c.store.patch(ctx, c, key, func(obj Object) { obj.SetDeletionTimestamp(new(metav1.Now())) })
	return err
}

func (c seedClient) updateStatus(key Key, merge func(Object)) error {
	seeded := c.store.get(key)
	if broken, ok := seeded.(*undecodable); ok {
		return Permanent(broken.err)
	}
	edited, err := c.store.copyOf(seeded)
	if err != nil {
		return err
	}
	edit, err := editStatus(edited, merge)
	if err != nil || reflect.DeepEqual(edit.before, edit.after) {
		return err
	}
	raw, err := json.Marshal(seeded)
	if err != nil {
		return err
	}
	fields, err := edit.applyTo(raw)
	if err != nil {
		return err
	}
	raw, err = json.Marshal(fields)
	if err == nil {
		c.store.put(c.store.decode(raw, c.version()))
	}
	return err
}

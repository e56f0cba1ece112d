package konglet

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/tools/cache"
)

// A Cache holds the objects of one kind, kept current by an informer once a
// registered [Loop] uses it. Caches of one kind share one informer, whatever
// their types. A Cache of *metav1.PartialObjectMetadata fetches only metadata.
//
// Cached objects are shared and must not be changed. They lack managedFields
// and kubectl's last-applied annotation, so never send one back as an update.
type Cache[T Object] struct {
	store *store
}

// CacheOptions adjust a [Cache].
type CacheOptions[T Object] struct {
	// Indexes name functions that give the values to find an object by, with
	// [Cache.ByIndex]. They run on the informer's goroutine.
	Indexes map[string]func(T) []string
	// Namespaces replace [Config.Namespaces] for this Cache.
	Namespaces []string
}

// NewCache declares a Cache, which belongs to the first Controller that
// registers a Loop using it. Nil options mean defaults. Mistakes are reported by
// [Controller.Register].
func NewCache[T Object](kind Kind, options *CacheOptions[T]) *Cache[T] {
	if options == nil {
		options = &CacheOptions[T]{}
	}
	s := &store{kind: kind, goType: reflect.TypeFor[T](), namespaces: slices.Clone(options.Namespaces)}
	indexers := cache.Indexers{}
	for name, values := range options.Indexes {
		if values == nil {
			indexers[name] = nil
			continue
		}
		indexers[name] = func(obj any) ([]string, error) {
			defer s.logPanic("index " + name)
			if typed, ok := obj.(T); ok {
				return values(typed), nil
			}
			return nil, nil
		}
	}
	s.indexer = cache.NewIndexer(cache.MetaNamespaceKeyFunc, indexers)
	return &Cache[T]{s}
}

// Get returns an error for which apierrors.IsNotFound holds if there is no such
// object, and a [Permanent] one if the object does not decode into T.
func (c *Cache[T]) Get(key Key) (T, error) {
	var none T
	switch obj := c.store.get(key).(type) {
	case *undecodable:
		return none, Permanent(obj.err)
	case T:
		return obj, nil
	default:
		return none, apierrors.NewNotFound(c.store.kind.groupResource(), key.Name)
	}
}

// List returns the objects in a namespace, or all if it is empty, sorted by
// namespace and name. It leaves out those that do not decode.
func (c *Cache[T]) List(namespace string) []T {
	return sorted[T](slices.DeleteFunc(c.store.indexer.List(), func(obj any) bool {
		return namespace != "" && obj.(Object).GetNamespace() != namespace
	}))
}

// ByIndex returns the objects for which an index gave value, sorted like
// [Cache.List]. It fails only if the Cache has no such index.
func (c *Cache[T]) ByIndex(index, value string) ([]T, error) {
	found, err := c.store.indexer.ByIndex(index, value)
	if err != nil {
		return nil, Permanent(fmt.Errorf("the cache of %s has no index %q", c.store.kind.Name, index))
	}
	return sorted[T](found), nil
}

// UpdateStatus has merge change the status of a copy of the object, and writes
// the result unless it is equal. merge is first tried on the cached object, and
// then on the live one until there is no conflict, so it must be safe to repeat.
// Nothing but status is written, and an object that is gone is no error.
//
// It needs the verbs get on the resource and update on its status.
func (c *Cache[T]) UpdateStatus(ctx context.Context, key Key, merge func(T)) error {
	_, err := c.store.updateStatus(ctx, key, func(obj Object) { merge(obj.(T)) }, nil)
	return err
}

// Seed puts objects into a Cache that is not registered, for a test with no API
// server. On such a Cache, [Cache.UpdateStatus] changes the seeded objects.
func (c *Cache[T]) Seed(objects ...T) {
	for _, obj := range objects {
		c.store.put(obj)
	}
}

func sorted[T Object](found []any) []T {
	objects := make([]T, 0, len(found))
	for _, obj := range found {
		if typed, ok := obj.(T); ok {
			objects = append(objects, typed)
		}
	}
	slices.SortFunc(objects, func(a, b T) int { return compareKeys(keyOf(a), keyOf(b)) })
	return objects
}

func (s *store) validate() error {
	errs := []error{s.kind.validate(), validateNamespaces(s.namespaces)}
	if err := checkObjectType(s.goType); err != nil {
		errs = append(errs, fmt.Errorf("the cache of %s: %w", s.kind.Name, err))
	}
	for name, index := range s.indexer.GetIndexers() {
		if index == nil {
			errs = append(errs, fmt.Errorf("index %q of %s has no function", name, s.kind.Name))
		}
	}
	return errors.Join(errs...)
}

// logPanic is deferred around a host's function that runs inside the informer.
func (s *store) logPanic(what string) {
	if informer := s.informer.Load(); informer != nil {
		if value := recover(); value != nil {
			logPanic(informer.log, what, value)
		}
	}
}

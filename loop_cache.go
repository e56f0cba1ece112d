package konglet

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"
)

// A Cache holds the objects of one kind, kept current by an informer once a
// registered [Loop] uses it. Caches of one kind share one informer, whatever
// their types. A Cache of *metav1.PartialObjectMetadata fetches only metadata.
//
// It is also the client for its kind. What is written through it can be read from it at once.
//
// Cached objects are shared and must not be changed. They lack managedFields
// and kubectl's last-applied annotation, so never send one back as an update.
type Cache[T Object] struct {
	store *store
}

// CacheOptions adjust a [Cache].
type CacheOptions[T Object] struct {
	// Indexes name functions that give the values to find an object by, with
	// [Cache.ByIndex]. They hold up the informer, and must be quick.
	Indexes map[string]func(T) []string
	// Namespaces replace [Config.Namespaces] for this Cache.
	Namespaces []string
	// LabelSelector and FieldSelector are as in kubectl, such as "app=web". An object that
	// they do not select is not found, and one that leaves them counts as deleted.
	LabelSelector, FieldSelector string

	// The rest matter only to [Controller.Permissions], which cannot ask the cluster.

	// Verbs are those that the host needs to write the kind, such as "create" and "patch"
	// for [Cache.Apply], or "get" for [Cache.Fetch].
	Verbs []string
	// WritesStatus says that it calls [Cache.UpdateStatus].
	WritesStatus bool
	// ClusterScoped says that the kind has no namespaces, in case others are limited to some.
	ClusterScoped bool
}

// NewCache declares a Cache, which belongs to the first Controller that
// registers a Loop using it. Nil options mean defaults. Mistakes are reported by
// [Controller.Register].
func NewCache[T Object](kind Kind, options *CacheOptions[T]) *Cache[T] {
	if options == nil {
		options = &CacheOptions[T]{}
	}
	s := &store{
		kind: kind, goType: reflect.TypeFor[T](), namespaces: slices.Clone(options.Namespaces),
		selector: selector{options.LabelSelector, options.FieldSelector},
		verbs:    slices.Clone(options.Verbs), writesStatus: options.WritesStatus, clusterScoped: options.ClusterScoped,
	}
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

// Get returns an error for which apierrors.IsNotFound holds only if it is known that there
// is no such object. The error is [Permanent] if the object does not decode into T, or is
// in a namespace that the Cache does not watch. See also [Cache.Err].
func (c *Cache[T]) Get(key Key) (T, error) {
	var none T
	found, err := c.store.lookUp(key)
	switch obj := found.(type) {
	case *undecodable:
		return none, Permanent(obj.err)
	case T:
		return obj, nil
	default:
		return none, cmp.Or[error](err, apierrors.NewNotFound(c.store.kind.groupResource(), key.Name))
	}
}

// Err says why the Cache may lack objects that exist: it has not synced, or may not list a
// namespace, or its loops wait for some other CRD. It is nil if its own CRD is absent.
//
// A loop starts only once its Caches have synced. Other code, such as a webhook, should ask
// before it trusts [Cache.List].
func (c *Cache[T]) Err() error { return c.store.unknown(metav1.NamespaceAll) }

// List returns the objects in a namespace, or all if it is empty, sorted by
// namespace and name. It leaves out those that do not decode.
//
// It panics if the Cache is in no loop at all, since its answer would be wrong for ever.
func (c *Cache[T]) List(namespace string) []T {
	if err := c.Err(); errors.Is(err, errUnfilled) && !c.store.declared.Load() {
		panic(err)
	}
	return sorted[T](slices.DeleteFunc(c.store.indexer.List(), func(obj any) bool {
		return namespace != "" && obj.(Object).GetNamespace() != namespace
	}))
}

// ByIndex returns the objects for which an index gave value, sorted like [Cache.List]. It
// fails if the Cache has no such index, or has not synced.
func (c *Cache[T]) ByIndex(index, value string) ([]T, error) {
	if in := c.store.informer.Load(); in == nil || !in.health().usable() {
		if err := c.Err(); err != nil {
			return nil, err
		}
	}
	found, err := c.store.indexer.ByIndex(index, value)
	if err != nil {
		return nil, Permanent(fmt.Errorf("the cache of %s has no index %q", c.store.kind.Name, index))
	}
	return sorted[T](found), nil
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
	if _, _, err := s.selector.parse(); err != nil {
		errs = append(errs, fmt.Errorf("the cache of %s: %w", s.kind.Name, err))
	}
	for _, verb := range s.verbs {
		if known := []string{"get", "create", "update", "patch", "delete"}; !slices.Contains(known, verb) {
			errs = append(errs, fmt.Errorf("the cache of %s: the verb %q is none of %s", s.kind.Name, verb, strings.Join(known, ", ")))
		}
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

package konglet

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/cache"
)

// A Trigger turns changes to other objects into keys for a [Loop]. Its function
// from object to keys is called for both the old and the new object, and like
// its predicates must be quick.
type Trigger struct {
	// store is the Cache that must be running, if there is one.
	store *store
	// indexed is the Cache that keys looks objects up in, if there is one.
	indexed *store
	// synced reports whether the host's informer has its first list, if there is one.
	synced func() bool
	// listen hands over changes until ctx ends.
	listen func(ctx context.Context, handle func(Change)) error
	keys   func(Object) []Key
	// objectType is that of the objects in its changes, if it is known.
	objectType reflect.Type
	optional   bool
	// owned says that the objects have the loop's for their owners.
	owned      bool
	predicates []Predicate
	err        error
}

// Optional returns a trigger whose Cache's CRD need not be installed. Without the CRD the
// loop runs and finds that Cache empty. When the CRD comes or goes the loop starts afresh,
// and reconciles every object.
func (t Trigger) Optional() Trigger {
	if t.store == nil && t.err == nil {
		t.err = errors.New("only a trigger on a Cache can be optional")
	}
	t.optional = true
	return t
}

// On watches another kind. With nil keys it triggers nothing, and only has the
// Cache filled for the loop to read.
func On[T Object](objects *Cache[T], keys func(T) []Key, predicates ...Predicate) Trigger {
	if objects == nil {
		return Trigger{err: errors.New("a trigger has a nil Cache")}
	}
	t := Trigger{store: objects.store}
	if keys != nil {
		t = onOwnKind(objects.store, predicates)
		t.keys = untyped(keys)
	}
	return t
}

// OnOwned watches another kind, and triggers the owners that are of kind owner.
func OnOwned[T Object](objects *Cache[T], owner Kind, predicates ...Predicate) Trigger {
	if owner.Name == "" {
		return Trigger{err: errors.New("OnOwned needs the owner's kind")}
	}
	t := On(objects, func(obj T) (keys []Key) {
		for _, ref := range obj.GetOwnerReferences() {
			if ref.Kind == owner.Name && schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).Group == owner.Group {
				keys = append(keys, Key{Namespace: obj.GetNamespace(), Name: ref.Name})
			}
		}
		return keys
	}, predicates...)
	t.owned = true
	return t
}

// OnIndexed watches another kind, and triggers the objects that the loop's own
// Cache has indexed under the changed object's namespace/name, or under its name
// alone if it is cluster-scoped.
func OnIndexed[T, Own Object](objects *Cache[T], own *Cache[Own], index string, predicates ...Predicate) Trigger {
	if own == nil || own.store.indexer.GetIndexers()[index] == nil {
		return Trigger{err: fmt.Errorf("a trigger uses the index %q, which its Cache lacks", index)}
	}
	t := On(objects, func(obj T) (keys []Key) {
		found, _ := own.store.indexer.ByIndex(index, cache.MetaObjectToName(obj).String()) // The index exists.
		for _, referrer := range found {
			keys = append(keys, keyOf(referrer.(Object)))
		}
		return keys
	}, predicates...)
	t.indexed = own.store
	return t
}

// OnInformer listens to an informer of T that the host owns and runs. The loop
// does not start before it has synced, so a reconcile may trust its store.
func OnInformer[T Object](informer cache.SharedInformer, keys func(T) []Key, predicates ...Predicate) Trigger {
	if informer == nil || keys == nil {
		return Trigger{err: errors.New("OnInformer needs an informer and a function to keys")}
	}
	listen := func(ctx context.Context, handle func(Change)) error {
		log := logr.FromContextOrDiscard(ctx)
		var warn sync.Once
		asObject := func(value any) Object {
			if tombstone, ok := value.(cache.DeletedFinalStateUnknown); ok {
				value = tombstone.Obj
			}
			if _, ok := value.(T); !ok && value != nil {
				warn.Do(func() {
					log.Error(fmt.Errorf("it holds %T, not %T", value, *new(T)), "Ignoring an informer's objects")
				})
			}
			obj, _ := value.(Object)
			return obj
		}
		registration, err := informer.AddEventHandlerWithOptions(cache.ResourceEventHandlerFuncs{
			AddFunc:    func(obj any) { handle(Change{Type: Created, New: asObject(obj)}) },
			UpdateFunc: func(old, obj any) { handle(Change{Type: Updated, Old: asObject(old), New: asObject(obj)}) },
			DeleteFunc: func(obj any) { handle(Change{Type: Deleted, Old: asObject(obj)}) },
		}, cache.HandlerOptions{Logger: &log})
		if err != nil {
			return err
		}
		<-ctx.Done()
		return informer.RemoveEventHandler(registration)
	}
	return Trigger{listen: listen, synced: informer.HasSynced, keys: untyped(keys), objectType: reflect.TypeFor[T](), predicates: predicates}
}

// awaitsInformer reports whether the trigger holds its loop back.
func (t Trigger) awaitsInformer() bool { return t.synced != nil && !t.synced() }

// OnChannel takes [Generic] changes from a channel. It is read only while the
// loop works, so a sender must not count on being heard at once; when the loop
// resumes, it reconciles every object anyway.
func OnChannel[T Object](objects <-chan T, keys func(T) []Key, predicates ...Predicate) Trigger {
	if objects == nil || keys == nil {
		return Trigger{err: errors.New("OnChannel needs a channel and a function to keys")}
	}
	listen := func(ctx context.Context, handle func(Change)) error {
		for {
			select {
			case <-ctx.Done():
				return nil
			case obj, open := <-objects:
				if !open {
					return nil
				}
				handle(Change{Type: Generic, New: obj})
			}
		}
	}
	return Trigger{listen: listen, keys: untyped(keys), objectType: reflect.TypeFor[T](), predicates: predicates}
}

func onOwnKind(s *store, predicates []Predicate) Trigger {
	listen := func(ctx context.Context, handle func(Change)) error {
		defer s.subscribe(handle)()
		<-ctx.Done()
		return nil
	}
	keys := func(obj Object) []Key { return []Key{keyOf(obj)} }
	return Trigger{store: s, listen: listen, keys: keys, objectType: s.goType, predicates: predicates}
}

func untyped[T Object](keys func(T) []Key) func(Object) []Key {
	return func(obj Object) []Key {
		if typed, ok := obj.(T); ok {
			return keys(typed)
		}
		return nil
	}
}

func (t Trigger) run(ctx context.Context, log logr.Logger, enqueue func(Key)) {
	if t.listen == nil {
		return
	}
	err := t.listen(logr.NewContext(ctx, log), func(change Change) {
		defer func() {
			if value := recover(); value != nil {
				logPanic(log, "a function to keys", value)
			}
		}()
		if !t.passes(change, log) {
			return
		}
		for _, key := range t.keysOf(change) {
			enqueue(key)
		}
	})
	if err != nil {
		log.Error(err, "A trigger failed")
	}
}

// passes lets a change through if a predicate panics: a reconcile too many does
// no harm, and one too few may never be made up for.
func (t Trigger) passes(change Change, log logr.Logger) (passed bool) {
	defer func() {
		if value := recover(); value != nil {
			logPanic(log, "a predicate", value)
			passed = true
		}
	}()
	return !slices.ContainsFunc(t.predicates, func(holds Predicate) bool { return !holds(change) })
}

// keysOf returns each key once: a worker may take the first before the second
// is added, and would then reconcile twice.
func (t Trigger) keysOf(change Change) (keys []Key) {
	for _, obj := range []Object{change.Old, change.New} {
		if obj != nil {
			keys = append(keys, t.keys(obj)...)
		}
	}
	slices.SortFunc(keys, compareKeys)
	return slices.Compact(keys)
}

package konglet

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/tools/cache"
)

// A store holds the decoded objects of one kind, and tells subscribers of each
// change. It is a [Cache] without the type parameter, so that one informer can
// fill Caches of different Go types.
type store struct {
	kind       Kind
	goType     reflect.Type
	namespaces []string // Nil means the controller's.
	selector   selector
	// These three are what the host says of the kind, for RBAC.
	verbs                       []string
	writesStatus, clusterScoped bool
	// own says that the store is for one of Konglet's kinds, and is no host's Cache. An informer
	// fills at most one such store.
	own bool
	// trim, if set, drops the fields of an object that Konglet never reads from the store.
	trim          func(Object)
	lastCompacted atomic.Pointer[Object]
	// seeded says that a test fills the store, and declared that some loop has it, registered or not.
	seeded, declared atomic.Bool
	indexer          cache.Indexer
	informer         atomic.Pointer[informer] // Nil until it is registered.

	mu       sync.Mutex // Orders changes, so handlers see them as the indexer did.
	handlers []*func(Change)
}

// An undecodable stands in for an object that does not fit its Go type, so
// that it neither blocks its kind nor looks deleted.
type undecodable struct {
	metav1.PartialObjectMetadata
	err error
	// partial has the store's Go type, and whatever did decode. It tells what the object
	// was aimed at, and must never be served: any field may be missing.
	partial Object
}

func (s *store) metadataOnly() bool {
	return s.goType == reflect.TypeFor[*metav1.PartialObjectMetadata]()
}

// checkObjectType refuses a Go type that objects cannot be decoded into. Without its JSON
// tag an ObjectMeta stays empty, and all objects would have the same name.
func checkObjectType(goType reflect.Type) (err error) {
	if goType.Kind() != reflect.Pointer || goType.Elem().Kind() != reflect.Struct {
		return fmt.Errorf("%s is not a pointer to a struct", goType)
	}
	nameless := fmt.Errorf("%s does not decode an object's name; its ObjectMeta needs the tag `json:\"metadata\"`", goType)
	defer func() {
		if recover() != nil {
			err = nameless // It embeds a pointer, which has stayed nil.
		}
	}()
	sample, err := (&store{goType: goType}).decodeWhole([]byte(`{"metadata": {"name": "sample"}}`), "v1")
	if err == nil && sample.GetName() != "sample" {
		return nameless
	}
	return nil // A type with a decoder of its own may need more than the sample has.
}

// decode turns an object's JSON into what the store keeps. If the JSON does not
// fit the store's Go type, that is an *undecodable with the object's metadata and
// the error.
func (s *store) decode(data []byte, version string) Object {
	obj, err := s.decodeWhole(data, version)
	if err != nil {
		broken := &undecodable{partial: s.decodePartly(data, version)}
		_ = utiljson.Unmarshal(data, &broken.PartialObjectMetadata) // The server has validated metadata.
		broken.err = fmt.Errorf("cannot decode %s: %w", s.ref(keyOf(broken)), err)
		obj = broken
	}
	strip(obj)
	return obj
}

func (s *store) decodeWhole(data []byte, version string) (Object, error) {
	obj, into := s.blank(version)
	return obj, utiljson.Unmarshal(data, into)
}

// decodePartly decodes all that fits. The decoder carries on after a value of the wrong
// type, but stops at one that a type's own UnmarshalJSON refuses, such as a bad time.
// So each top-level field is decoded by itself, and such a value costs only the rest of that.
func (s *store) decodePartly(data []byte, version string) Object {
	obj, into := s.blank(version)
	var fields jsonFields
	_ = json.Unmarshal(data, &fields) // What is not an object has no fields.
	for name, value := range fields {
		if one, err := json.Marshal(jsonFields{name: value}); err == nil {
			_ = utiljson.Unmarshal(one, into) // The caller has the error.
		}
	}
	strip(obj)
	return obj
}

// blank returns a new object, and the pointer to decode it through.
func (s *store) blank(version string) (obj Object, into any) {
	obj = reflect.New(s.goType.Elem()).Interface().(Object)
	if u, ok := obj.(*unstructured.Unstructured); ok {
		// The items in a list of a built-in kind do not say what they are.
		u.SetGroupVersionKind(schema.GroupVersionKind{Group: s.kind.Group, Version: version, Kind: s.kind.Name})
		return u, &u.Object
	}
	return obj, obj
}

// strip drops managedFields and kubectl's last-applied annotation, which are often
// most of an object. The annotation also holds a Secret's contents, even in a
// watch of metadata alone.
func strip(obj Object) {
	obj.SetManagedFields(nil)
	annotations := obj.GetAnnotations()
	if _, ok := annotations[corev1.LastAppliedConfigAnnotation]; ok {
		delete(annotations, corev1.LastAppliedConfigAnnotation)
		if len(annotations) == 0 {
			annotations = nil
		}
		obj.SetAnnotations(annotations)
	}
}

func (s *store) ref(key Key) ObjectRef {
	return ObjectRef{Kind: s.kind.Name, Namespace: key.Namespace, Name: key.Name}
}

// get returns nil if there is no such object.
func (s *store) get(key Key) Object {
	found, _, _ := s.indexer.GetByKey(cache.NamespacedNameAsObjectName(key).String()) // It cannot fail.
	obj, _ := found.(Object)
	return obj
}

// lookUp is get, with an error if it is not known that a missing object does not exist.
func (s *store) lookUp(key Key) (Object, error) {
	// The store may be filled or emptied meanwhile, so it must be known on both sides of the read.
	before := s.unknown(key.Namespace)
	if obj := s.get(key); obj != nil {
		return obj, nil
	}
	return nil, cmp.Or(before, s.unknown(key.Namespace))
}

// unknown says why the store may lack objects that exist in a namespace or, if that is
// empty, in any that it watches.
func (s *store) unknown(namespace string) error {
	var err error
	if in := s.informer.Load(); in != nil {
		err = in.unknown(namespace)
	} else if !s.seeded.Load() {
		err = Permanent(errUnfilled)
	}
	if err != nil {
		return fmt.Errorf("the cache of %s: %w", s.kind.Name, err)
	}
	return nil
}

var errUnfilled = errors.New("nothing fills it, because no registered loop has it as its own or in a trigger")

func (s *store) put(obj Object) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change := Change{Type: Updated, Old: s.get(keyOf(obj)), New: obj}
	if change.Old != nil && change.Old.GetUID() != obj.GetUID() {
		// The name was reused while no watch was open.
		s.removeLocked(change.Old)
		change.Old = nil
	}
	if change.Old == nil {
		change.Type = Created
	}
	_ = s.indexer.Update(obj) // Its key function cannot fail on an Object.
	s.notify(change)
}

func (s *store) remove(key Key) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if old := s.get(key); old != nil {
		s.removeLocked(old)
	}
}

func (s *store) removeLocked(old Object) {
	_ = s.indexer.Delete(old)
	s.notify(Change{Type: Deleted, Old: old})
}

// removeUnless deletes the objects that keep rejects, in one namespace or, if that
// is empty, in all.
func (s *store) removeUnless(namespace string, keep func(Key) bool) {
	for _, found := range s.indexer.List() {
		key := keyOf(found.(Object))
		if (namespace == metav1.NamespaceAll || key.Namespace == namespace) && !keep(key) {
			s.remove(key)
		}
	}
}

func (s *store) notify(change Change) {
	for _, handle := range s.handlers {
		(*handle)(change)
	}
}

// subscribe has handle called for every change, starting with a creation for
// each object already there. It holds up the informer, and must be quick.
func (s *store) subscribe(handle func(Change)) (cancel func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, found := range s.indexer.List() {
		handle(Change{Type: Created, New: found.(Object)})
	}
	s.handlers = append(s.handlers, &handle)
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.handlers = slices.DeleteFunc(s.handlers, func(h *func(Change)) bool { return h == &handle })
	}
}

// A ChangeType says what happened to an object.
type ChangeType string

// The types of Change.
const (
	// Created is also how a loop first sees the objects that were already there.
	Created ChangeType = "Created"
	Updated ChangeType = "Updated"
	Deleted ChangeType = "Deleted"
	// Generic is an object sent by the host, through [OnChannel].
	Generic ChangeType = "Generic"
)

// A Change is one event about an object. Old is set if it was Updated or
// Deleted, and New unless it was Deleted.
type Change struct {
	Type     ChangeType
	Old, New Object
}

// either reports whether holds is true of the object before or after.
func (c Change) either(holds func(Object) bool) bool {
	return (c.Old != nil && holds(c.Old)) || (c.New != nil && holds(c.New))
}

package konglettest

import (
	"maps"
	"reflect"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
)

// put fills in the metadata that is the server's, and stores the object unless that
// would change nothing. An object that was waiting for its last finalizer goes instead.
func (s *Server) put(r *resource, obj *object) error {
	obj.SetKind(r.Name)
	old := r.objects[keyOf(obj)]
	if old == nil {
		s.stampNew(r, obj)
	} else {
		keepServerFields(obj, old)
		obj.SetAPIVersion(old.GetAPIVersion()) // A reply has the version that was asked for.
		if reflect.DeepEqual(obj, old) {
			return nil
		}
		if r.has(hasGeneration) && !reflect.DeepEqual(r.specOf(obj), r.specOf(old)) {
			obj.SetGeneration(old.GetGeneration() + 1)
		}
	}
	if r.isCRDs() {
		if err := s.install(obj); err != nil {
			return err
		}
	}
	if obj.GetDeletionTimestamp() != nil && len(obj.GetFinalizers()) == 0 {
		s.remove(r, old)
	} else {
		s.store(r, obj)
	}
	return nil
}

func (s *Server) stampNew(r *resource, obj *object) {
	keepServerFields(obj, &object{})
	obj.SetUID(types.UID("uid-" + strconv.Itoa(s.version)))
	obj.SetCreationTimestamp(metav1.Now())
	if r.has(hasGeneration) {
		obj.SetGeneration(1)
	}
}

// keepServerFields gives obj those parts of old's metadata that no write can set.
func keepServerFields(obj, old *object) {
	for _, name := range []string{"uid", "resourceVersion", "generation", "creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds"} {
		copyField(metadataOf(obj), metadataOf(old), name)
	}
}

func metadataOf(obj *object) map[string]any {
	metadata, _ := obj.Object["metadata"].(map[string]any)
	return metadata
}

// copyField makes a field of to the same as that of from, or absent likewise.
func copyField(to, from map[string]any, name string) {
	delete(to, name)
	if value := from[name]; value != nil {
		to[name] = value
	}
}

// specOf returns the fields in which a change makes a new generation.
func (r *resource) specOf(obj *object) map[string]any {
	fields := maps.Clone(obj.Object)
	delete(fields, "metadata")
	if r.has(hasStatus) {
		delete(fields, "status")
	}
	switch {
	case r.is("apps", "Deployment"):
		fields["metadata"] = obj.GetAnnotations()
	case r.is("discovery.k8s.io", "EndpointSlice"):
		fields["metadata"] = obj.GetLabels()
	}
	return fields
}

// store puts an object in place as it is, but for its resource version.
func (s *Server) store(r *resource, obj *object) {
	eventType, old := watch.Modified, r.objects[keyOf(obj)]
	if old == nil {
		eventType = watch.Added
	}
	r.objects[keyOf(obj)], s.everStored[keyOf(obj)] = obj, true
	s.record(r, eventType, old, obj)
	if isCollectable(obj) || (old != nil && isCollectable(old)) {
		s.mayHaveGarbage = true
	}
}

// remove drops a stored object, whatever its finalizers.
func (s *Server) remove(r *resource, obj *object) {
	if r.isCRDs() {
		s.uninstall(obj)
	}
	delete(r.objects, keyOf(obj))
	delete(r.lastApplied, keyOf(obj))
	s.record(r, watch.Deleted, obj, obj.DeepCopy())
	s.removed[obj.GetUID()], s.mayHaveGarbage = true, true
}

// record gives a change the next resource version, and tells the watches.
func (s *Server) record(r *resource, eventType watch.EventType, before, after *object) {
	s.version++
	after.SetResourceVersion(strconv.Itoa(s.version))
	r.history = append(r.history, change{s.version, eventType, before, after})
	s.wakeWatches()
}

package konglettest

import (
	"fmt"
	"slices"
	"sync"

	"github.com/konglet/konglet"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
)

// A Server is an API server in memory. Its methods play the cluster's other users,
// and are safe to call at any time.
//
// They name a kind as manifests do. Where two groups have a kind of one name, add the
// group: "CronJob.batch", or "Service.core".
type Server struct {
	mu        sync.Mutex // Guards what follows, and every resource.
	resources []*resource
	// definitions has the last CRD of each kind that ever had one.
	definitions map[schema.GroupKind]*object
	// version is the last resource version given out.
	version int
	// removed has every object that is gone, so that its dependents go even if its CRD went too.
	removed        map[types.UID]bool
	mayHaveGarbage bool
	// everStored has the key of each object that there has been, of any kind.
	everStored map[konglet.Key]bool
	// changed is closed, and replaced, whenever a watch may have something to do.
	changed chan struct{}
	offline bool
	// outages counts them, so that a watch can tell that it has missed one.
	outages int
	writes  int
}

// NewServer returns a Server with no objects and no CRDs.
func NewServer() *Server {
	return &Server{
		resources: builtIn(), definitions: map[schema.GroupKind]*object{}, removed: map[types.UID]bool{},
		everStored: map[konglet.Key]bool{}, version: 1, changed: make(chan struct{}),
	}
}

// REST returns the way to the Server, for [konglet.Config] or any client of client-go
// that speaks JSON.
func (s *Server) REST() *rest.Config {
	return &rest.Config{Host: "http://konglettest.invalid", Transport: transport{s}, QPS: -1}
}

// Delete deletes an object, by default from the namespace "default". One that has
// finalizers stays until they are gone. With an object go those that it owns, and with a
// CustomResourceDefinition all objects of its kind.
func (s *Server) Delete(ref konglet.ObjectRef) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	found, err := s.locate(ref)
	if err != nil {
		return err
	}
	s.delete(found.resource, found.object, metav1.DeletePropagationBackground)
	s.collect()
	return nil
}

// locate finds the one object that ref names.
func (s *Server) locate(ref konglet.ObjectRef) (located, error) {
	resources := s.named(ref.Kind)
	if len(resources) == 0 {
		return located{}, fmt.Errorf("the kind %s is not served", ref.Kind)
	}
	var found []located
	for _, r := range resources {
		if obj := r.objects[konglet.Key{Namespace: r.namespaceFor(ref.Namespace), Name: ref.Name}]; obj != nil {
			found = append(found, located{r, obj})
		}
	}
	switch len(found) {
	case 0:
		return located{}, fmt.Errorf("there is no %s", ref)
	case 1:
		return found[0], nil
	}
	return located{}, fmt.Errorf("%s is in several groups; write its kind as in %s", ref, qualified(found[1].resource.groupKind()))
}

// List returns copies of the objects of a kind, in order of namespace and name.
func (s *Server) List(kind string) (objects []*unstructured.Unstructured) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, r := range s.named(kind) {
		for _, obj := range r.sorted() {
			objects = append(objects, obj.DeepCopy())
		}
	}
	return objects
}

// Writes counts the requests from clients that were not reads, successful or not.
func (s *Server) Writes() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.writes
}

// SetOffline starts or ends an outage, which ends every watch and fails every request.
// The server forgets its history meanwhile, so clients have to list again.
func (s *Server) SetOffline(offline bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.offline == offline {
		return
	}
	s.offline, s.outages, s.version = offline, s.outages+1, s.version+1
	for _, r := range s.resources {
		r.history, r.historyFrom = nil, s.version
	}
	s.wakeWatches()
}

// SetForbidden has new requests about a kind answered with 403, or no longer. As on a
// real server, a watch that is already open goes on.
func (s *Server) SetForbidden(kind string, forbidden bool) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	resources := s.named(kind)
	if len(resources) == 0 {
		return fmt.Errorf("the kind %s is not served", kind)
	}
	for _, r := range resources {
		r.forbidden = forbidden
	}
	return nil
}

func (s *Server) wakeWatches() {
	close(s.changed)
	s.changed = make(chan struct{})
}

// find returns the first resource that passes a test, or nil.
func (s *Server) find(test func(*resource) bool) *resource {
	if i := slices.IndexFunc(s.resources, test); i >= 0 {
		return s.resources[i]
	}
	return nil
}

func (s *Server) resourceOf(kind schema.GroupKind) *resource {
	return s.find(func(r *resource) bool { return r.groupKind() == kind })
}

func (s *Server) named(kind string) []*resource {
	return slices.DeleteFunc(slices.Clone(s.resources), func(r *resource) bool { return !names(kind, r.groupKind()) })
}

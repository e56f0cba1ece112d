package konglettest

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/konglet/konglet"
	goyaml "go.yaml.in/yaml/v2"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/rest"
)

// A Server is an API server in memory. Its methods play the cluster's other users,
// and are safe to call at any time.
type Server struct {
	mu sync.Mutex // Guards what follows, and every resource.
	// resources are by kind, which must be unique across groups.
	resources map[string]*resource
	// version is the last resource version given out.
	version int
	// changed is closed, and replaced, whenever a watch may have something to do.
	changed chan struct{}
	offline bool
	// outages counts them, so that a watch can tell that it has missed one.
	outages int
	writes  int
}

// NewServer returns a Server with no objects.
func NewServer() *Server {
	s := &Server{resources: map[string]*resource{}, version: 1, changed: make(chan struct{})}
	for _, r := range builtIn() {
		s.resources[r.Name] = r
	}
	return s
}

// REST returns the way to the Server, for [konglet.Config] or any client of client-go.
func (s *Server) REST() *rest.Config {
	return &rest.Config{Host: "http://konglettest.invalid", Transport: transport{s}, QPS: -1}
}

// Apply creates or replaces the objects in some YAML or JSON documents, with ---
// between them. The default namespace is "default". An object that is given no status
// keeps the one it has.
func (s *Server) Apply(manifests string) error {
	if err := checkSyntax(manifests); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(manifests))
	for {
		var document runtime.RawExtension
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if len(document.Raw) == 0 {
			continue
		}
		obj := &unstructured.Unstructured{}
		if err := obj.UnmarshalJSON(document.Raw); err != nil {
			return err
		}
		if err := s.apply(obj); err != nil {
			return fmt.Errorf("%s %s: %w", obj.GetKind(), obj.GetName(), err)
		}
	}
}

// checkSyntax refuses what Kubernetes' decoder would pass over in silence: a second
// object in one document, whether it follows the first or repeats its keys.
func checkSyntax(manifests string) error {
	decoder := goyaml.NewDecoder(strings.NewReader(manifests))
	decoder.SetStrict(true)
	for {
		if err := decoder.Decode(new(any)); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

func (s *Server) apply(obj *unstructured.Unstructured) error {
	r := s.resources[obj.GetKind()]
	if r == nil || !r.serves(obj.GroupVersionKind().GroupVersion()) {
		return fmt.Errorf("the kind is not served at %s; apply its CRD first", obj.GetAPIVersion())
	}
	obj.SetNamespace(r.namespaceFor(obj.GetNamespace()))
	if old := r.objects[keyOf(obj)]; old != nil && obj.Object["status"] == nil {
		copyStatus(obj, old)
	}
	return s.put(r, obj)
}

// Delete removes an object, by default from the namespace "default". With a
// CustomResourceDefinition go all objects of its kind.
func (s *Server) Delete(ref konglet.ObjectRef) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	r := s.resources[ref.Kind]
	if r == nil {
		return fmt.Errorf("the kind %s is not served", ref.Kind)
	}
	key := konglet.Key{Namespace: r.namespaceFor(ref.Namespace), Name: ref.Name}
	if r.objects[key] == nil {
		return fmt.Errorf("there is no %s", ref)
	}
	s.remove(r, key)
	return nil
}

// List returns copies of the objects of a kind, in order of namespace and name.
func (s *Server) List(kind string) (objects []*unstructured.Unstructured) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if r := s.resources[kind]; r != nil {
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
	r := s.resources[kind]
	if r == nil {
		return fmt.Errorf("the kind %s is not served", kind)
	}
	r.forbidden = forbidden
	return nil
}

func (s *Server) wakeWatches() {
	close(s.changed)
	s.changed = make(chan struct{})
}

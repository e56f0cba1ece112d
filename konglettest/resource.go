package konglettest

import (
	"cmp"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strconv"

	"github.com/konglet/konglet"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
)

const kindCRD = "CustomResourceDefinition"

// A resource is one kind and its objects. A stored object is never changed, so it
// can be read without the lock.
type resource struct {
	konglet.Kind
	namespaced, hasStatus bool
	forbidden             bool

	objects map[konglet.Key]*unstructured.Unstructured
	// history has every change after the resource version historyFrom.
	history     []change
	historyFrom int
}

type change struct {
	version   int
	eventType watch.EventType
	object    *unstructured.Unstructured
}

func builtIn() (resources []*resource) {
	add := func(group, kind, plural string, namespaced, hasStatus bool) {
		resources = append(resources, &resource{
			Kind:       konglet.Kind{Group: group, Name: kind, Resource: plural, Versions: []string{"v1"}},
			namespaced: namespaced, hasStatus: hasStatus, objects: map[konglet.Key]*unstructured.Unstructured{},
		})
	}
	add("", "ConfigMap", "configmaps", true, false)
	add("", "Event", "events", true, false)
	add("", "Namespace", "namespaces", false, true)
	add("", "Secret", "secrets", true, false)
	add("", "Service", "services", true, true)
	add(apiextensionsv1.GroupName, kindCRD, "customresourcedefinitions", false, true)
	add("coordination.k8s.io", "Lease", "leases", true, false)
	add("discovery.k8s.io", "EndpointSlice", "endpointslices", true, false)
	add("networking.k8s.io", "Ingress", "ingresses", true, true)
	add("networking.k8s.io", "IngressClass", "ingressclasses", false, false)
	return resources
}

func (r *resource) serves(version schema.GroupVersion) bool {
	return r.Group == version.Group && slices.Contains(r.Versions, version.Version)
}

// namespaceFor returns where an object goes that names a namespace, or none.
func (r *resource) namespaceFor(given string) string {
	if !r.namespaced {
		return ""
	}
	return cmp.Or(given, metav1.NamespaceDefault)
}

func (r *resource) groupResource() schema.GroupResource {
	return schema.GroupResource{Group: r.Group, Resource: r.Resource}
}

func (r *resource) sorted() []*unstructured.Unstructured {
	return slices.SortedFunc(maps.Values(r.objects), func(a, b *unstructured.Unstructured) int {
		return cmp.Or(cmp.Compare(a.GetNamespace(), b.GetNamespace()), cmp.Compare(a.GetName(), b.GetName()))
	})
}

func keyOf(obj metav1.Object) konglet.Key {
	return konglet.Key{Namespace: obj.GetNamespace(), Name: obj.GetName()}
}

// put fills in the metadata that is the server's, and stores the object unless that
// would change nothing.
func (s *Server) put(r *resource, obj *unstructured.Unstructured) error {
	if obj.GetName() == "" {
		return errors.New("metadata.name is required")
	}
	obj.SetGroupVersionKind(schema.GroupVersionKind{Group: r.Group, Kind: r.Name}) // A reply supplies the version.
	eventType := watch.Added
	if old := r.objects[keyOf(obj)]; old == nil {
		obj.SetUID(types.UID("uid-" + strconv.Itoa(s.version)))
		obj.SetCreationTimestamp(metav1.Now())
		obj.SetGeneration(1)
	} else {
		eventType = watch.Modified
		obj.SetUID(old.GetUID())
		obj.SetCreationTimestamp(old.GetCreationTimestamp())
		obj.SetGeneration(old.GetGeneration())
		obj.SetResourceVersion(old.GetResourceVersion())
		if reflect.DeepEqual(obj, old) {
			return nil
		}
		if !reflect.DeepEqual(r.specOf(obj), r.specOf(old)) {
			obj.SetGeneration(old.GetGeneration() + 1)
		}
	}
	if r.Name == kindCRD {
		if err := s.install(obj); err != nil {
			return err
		}
	}
	r.objects[keyOf(obj)] = obj
	s.record(r, eventType, obj)
	return nil
}

// specOf returns the fields in which a change makes a new generation.
func (r *resource) specOf(obj *unstructured.Unstructured) map[string]any {
	fields := maps.Clone(obj.Object)
	delete(fields, "metadata")
	if r.hasStatus {
		delete(fields, "status")
	}
	return fields
}

func copyStatus(to, from *unstructured.Unstructured) {
	delete(to.Object, "status")
	if status := from.Object["status"]; status != nil {
		to.Object["status"] = status
	}
}

func (s *Server) remove(r *resource, key konglet.Key) {
	obj := r.objects[key].DeepCopy()
	if r.Name == kindCRD {
		kind, _, _ := unstructured.NestedString(obj.Object, "spec", "names", "kind")
		for _, each := range s.resources[kind].sorted() {
			s.remove(s.resources[kind], keyOf(each))
		}
		delete(s.resources, kind)
	}
	delete(r.objects, key)
	s.record(r, watch.Deleted, obj)
}

// record gives a change the next resource version, and tells the watches.
func (s *Server) record(r *resource, eventType watch.EventType, obj *unstructured.Unstructured) {
	s.version++
	obj.SetResourceVersion(strconv.Itoa(s.version))
	r.history = append(r.history, change{s.version, eventType, obj})
	s.wakeWatches()
}

// install serves the kind that a CRD defines. If it is served already, its objects stay.
func (s *Server) install(obj *unstructured.Unstructured) error {
	var crd apiextensionsv1.CustomResourceDefinition
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, &crd); err != nil {
		return err
	}
	names := crd.Spec.Names
	if names.Kind == "" || crd.Name != names.Plural+"."+crd.Spec.Group {
		return errors.New("a CRD needs spec.names.kind, and its name must be spec.names.plural and spec.group, joined by a dot")
	}
	r := s.resources[names.Kind]
	if r == nil {
		r = &resource{objects: map[konglet.Key]*unstructured.Unstructured{}, historyFrom: s.version}
	} else if r.groupResource().String() != crd.Name {
		return errors.New("its kind is already that of " + r.groupResource().String())
	}
	r.Kind = konglet.Kind{Group: crd.Spec.Group, Name: names.Kind, Resource: names.Plural}
	r.namespaced, r.hasStatus = crd.Spec.Scope != apiextensionsv1.ClusterScoped, false
	for _, version := range crd.Spec.Versions {
		if version.Served {
			r.Versions = append(r.Versions, version.Name)
			r.hasStatus = r.hasStatus || (version.Subresources != nil && version.Subresources.Status != nil)
		}
	}
	s.resources[names.Kind] = r
	return nil
}

package konglettest

import (
	"cmp"
	"maps"
	"reflect"
	"slices"

	"github.com/konglet/konglet"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
)

// An object is what the server stores. One that is stored is never changed, so it can
// be read without the lock.
type object = unstructured.Unstructured

// A resource is one kind and its objects.
type resource struct {
	konglet.Kind
	traits traits
	// goType gives the fields of a built-in kind, and schemas those of a custom one, by version.
	goType     reflect.Type
	schemas    map[string]*apiextensionsv1.JSONSchemaProps
	selectable []string
	forbidden  bool

	objects map[konglet.Key]*object
	// lastApplied has what [Server.Apply] was last given for each object.
	lastApplied map[konglet.Key]*object
	// history has every change after the resource version historyFrom.
	history     []change
	historyFrom int
}

type change struct {
	version   int
	eventType watch.EventType
	// before is nil if the object is new.
	before, after *object
}

func newResource(historyFrom int) *resource {
	return &resource{objects: map[konglet.Key]*object{}, lastApplied: map[konglet.Key]*object{}, historyFrom: historyFrom}
}

func (r *resource) has(t traits) bool { return r.traits&t != 0 }

func (r *resource) serves(version schema.GroupVersion) bool {
	return r.Group == version.Group && slices.Contains(r.Versions, version.Version)
}

// is reports whether this is a certain kind of a certain group.
func (r *resource) is(group, kind string) bool { return r.Group == group && r.Name == kind }

func (r *resource) isCRDs() bool { return r.is(apiextensionsv1.GroupName, kindCRD) }

// names reports whether text is a kind's name, alone or with a dot and its group. The
// core group is written "core".
func names(text string, kind schema.GroupKind) bool {
	return text == kind.Kind || text == qualified(kind)
}

func qualified(kind schema.GroupKind) string { return kind.Kind + "." + cmp.Or(kind.Group, "core") }

// namespaceFor returns where an object goes that names a namespace, or none.
func (r *resource) namespaceFor(given string) string {
	if r.has(clusterScoped) {
		return ""
	}
	return cmp.Or(given, metav1.NamespaceDefault)
}

func (r *resource) groupResource() schema.GroupResource {
	return schema.GroupResource{Group: r.Group, Resource: r.Resource}
}

func (r *resource) groupKind() schema.GroupKind {
	return schema.GroupKind{Group: r.Group, Kind: r.Name}
}

func (r *resource) sorted() []*object {
	return slices.SortedFunc(maps.Values(r.objects), compareObjects)
}

func compareObjects(a, b *object) int {
	return cmp.Or(cmp.Compare(a.GetNamespace(), b.GetNamespace()), cmp.Compare(a.GetName(), b.GetName()))
}

func keyOf(obj metav1.Object) konglet.Key {
	return konglet.Key{Namespace: obj.GetNamespace(), Name: obj.GetName()}
}

func refOf(obj *object) konglet.ObjectRef {
	return konglet.ObjectRef{Kind: obj.GetKind(), Namespace: obj.GetNamespace(), Name: obj.GetName()}
}

package konglet

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
)

// An Object is a pointer to a struct that embeds [metav1.ObjectMeta] and
// decodes from JSON, or an *unstructured.Unstructured. It needs no scheme and no
// generated code.
type Object = metav1.Object

// A Key names an object of a known kind. A cluster-scoped one has no namespace.
type Key = types.NamespacedName

// A Kind says where the API serves one kind of object.
type Kind struct {
	// Group is empty for the core group.
	Group string
	// Name is the kind as manifests write it, such as "Widget".
	Name string
	// Resource is the plural in URLs, such as "widgets".
	Resource string
	// Versions are those that the Go type can decode, best first. The first one
	// that the cluster serves is used.
	Versions []string
}

func (k Kind) groupResource() schema.GroupResource {
	return schema.GroupResource{Group: k.Group, Resource: k.Resource}
}

func (k Kind) validate() error {
	var errs []error
	if k.Name == "" {
		errs = append(errs, fmt.Errorf("kind %q has no Name", k.groupResource()))
	}
	if k.Resource == "" {
		errs = append(errs, fmt.Errorf("kind %q has no Resource", k.Name))
	}
	if len(k.Versions) == 0 || slices.Contains(k.Versions, "") {
		errs = append(errs, fmt.Errorf("kind %q needs Versions, none of them empty", k.Name))
	}
	return errors.Join(errs...)
}

func keyOf(obj Object) Key {
	return Key{Namespace: obj.GetNamespace(), Name: obj.GetName()}
}

func compareKeys(a, b Key) int {
	return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
}

func compareBools(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	default:
		return 1
	}
}

// compareAge settles conflicts: the older object first, then by namespace and name.
func compareAge[T Object](a, b T) int {
	return cmp.Or(a.GetCreationTimestamp().Compare(b.GetCreationTimestamp().Time), compareRefs(refOf("", a), refOf("", b)))
}

// compareRefs goes by the text "namespace/name", as Gateway API does. So shop-eu comes before shop.
func compareRefs(a, b ObjectRef) int {
	if a.Namespace != b.Namespace {
		return cmp.Compare(a.Namespace+"/", b.Namespace+"/")
	}
	return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind))
}

// An ObjectRef names a Kubernetes object.
type ObjectRef struct {
	Kind, Namespace, Name string
}

// String returns, for example, "HTTPRoute shop/cart".
func (r ObjectRef) String() string {
	if r.Namespace == "" {
		return r.Kind + " " + r.Name
	}
	return r.Kind + " " + r.Namespace + "/" + r.Name
}

func (r ObjectRef) key() Key { return Key{Namespace: r.Namespace, Name: r.Name} }

func refOf(kind string, obj Object) ObjectRef {
	return ObjectRef{Kind: kind, Namespace: obj.GetNamespace(), Name: obj.GetName()}
}

func validateNamespaces(namespaces []string) error {
	var errs []error
	for _, namespace := range namespaces {
		if len(validation.IsDNS1123Label(namespace)) > 0 {
			errs = append(errs, fmt.Errorf("%q is not the name of a namespace", namespace))
		}
	}
	return errors.Join(errs...)
}

// validateKey accepts the zero Key, which means none.
func validateKey(key Key) error {
	if key != (Key{}) && len(validation.IsDNS1123Label(key.Namespace))+len(validation.IsDNS1123Subdomain(key.Name)) > 0 {
		return fmt.Errorf("%q is not a valid namespace/name", key)
	}
	return nil
}

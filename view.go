package konglet

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// A view is all that a rule may look at. It records every read, misses
// included, so a rule is run again exactly when its answer may differ.
type view struct {
	*Config
	resolver *resolver
	reads    []*cell
}

func (v *view) read(table table, ref ObjectRef) *cell {
	c := v.resolver.cell(cellID{table, ref})
	v.reads = append(v.reads, c)
	return c
}

// get returns nil if the object is missing or does not decode.
func get[T Object](v *view, ref ObjectRef) T {
	obj, _ := v.read(objects, ref).object.(T)
	return obj
}

// find is get with an error that says which of the two it is.
func find[T Object](v *view, ref ObjectRef) (found T, err error) {
	switch obj := v.read(objects, ref).object.(type) {
	case *undecodable:
		return found, obj.err
	case T:
		return obj, nil
	default:
		return found, fmt.Errorf("%s was %w", ref, errNotFound)
	}
}

// indexed returns the objects that their kind's row files under a group, oldest first.
func indexed[T Object](v *view, group ObjectRef) (found []T) {
	for member := range v.read(groups, group).members {
		if obj, ok := member.object.(T); ok {
			found = append(found, obj)
		}
	}
	slices.SortFunc(found, compareAge)
	return found
}

// result returns what an earlier stage made of an object, or nil.
func (v *view) result(stage table, ref ObjectRef) *result {
	return v.read(stage, ref).result
}

// users returns the results that list ref among their uses, oldest first.
func (v *view) users(ref ObjectRef) (users []*result) {
	for member := range v.read(groups, ref).members {
		users = append(users, member.result)
	}
	slices.SortFunc(users, compareResults)
	return users
}

// oldestUser settles a claim: it returns the first of a group's users, of which
// there must be one.
func (v *view) oldestUser(group ObjectRef) ObjectRef {
	var oldest *result
	for member := range v.read(groups, group).members {
		if oldest == nil || compareResults(member.result, oldest) < 0 {
			oldest = member.result
		}
	}
	return oldest.ref
}

// countUsers is len(v.users(ref)) in constant time.
func (v *view) countUsers(ref ObjectRef) int {
	return len(v.read(groups, ref).members)
}

// source describes an object of one of our kinds.
func (v *view) source(kind string, obj Object) Source {
	row := v.resolver.kinds[kind]
	return Source{
		ObjectRef: refOf(kind, obj), Group: row.Group, Version: row.Versions[0], UID: obj.GetUID(),
		Tags: tagsOf(obj),
	}
}

func refOf(kind string, obj Object) ObjectRef {
	return ObjectRef{Kind: kind, Namespace: obj.GetNamespace(), Name: obj.GetName()}
}

func (r ObjectRef) key() Key { return Key{Namespace: r.Namespace, Name: r.Name} }

func compareResults(a, b *result) int {
	if byAge := cmp.Compare(a.created, b.created); byAge != 0 {
		return byAge
	}
	return cmp.Or(compareKeys(a.ref.key(), b.ref.key()), cmp.Compare(a.ref.Kind, b.ref.Kind))
}

// A fact is an input that is no object of the cluster's.
type fact[T any] struct {
	metav1.ObjectMeta
	value T
}

const (
	factCapabilities = "the proxy's capabilities"
	factAbsentKinds  = "the absent kinds"
	// factPluginsUnlisted means that KongPlugins may exist that we have not seen.
	factPluginsUnlisted = "whether KongPlugins are unlisted"
)

func factOf[T any](v *view, name string) (value T) {
	if f := get[*fact[T]](v, ObjectRef{Kind: name}); f != nil {
		value = f.value
	}
	return value
}

// capabilities returns the zero value, which takes everything, while the proxy
// is unknown: a passing outage must not be written down as a lasting refusal.
func (v *view) capabilities() *Capabilities {
	if known := factOf[*Capabilities](v, factCapabilities); known != nil {
		return known
	}
	return &Capabilities{}
}

// valueOf returns what p points to, or the zero value.
func valueOf[T any](p *T) (value T) {
	if p != nil {
		value = *p
	}
	return value
}

// unlessZero returns nil for options of which none is set.
func unlessZero[T any](options T) *T {
	if reflect.ValueOf(options).IsZero() {
		return nil
	}
	return &options
}

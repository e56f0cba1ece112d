package konglet

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// This file reads the references between objects, and the grants that allow them.

// A reference is where one object points, with its defaults filled in.
type reference struct {
	// group is empty for the core group.
	group string
	ObjectRef
}

// defaultsTo returns what a reference means by the fields that it leaves out.
func defaultsTo(group, kind, namespace string) reference {
	return reference{group, ObjectRef{Kind: kind, Namespace: namespace}}
}

// read lays a reference, as it is written, over the defaults in r. Rules apply the CRDs'
// defaults themselves, since objects from files have not been through an API server.
// The group "core" is the empty one, as KIC and its examples have it.
func (r reference) read(group *gatewayv1.Group, kind *gatewayv1.Kind, namespace *gatewayv1.Namespace, name gatewayv1.ObjectName) reference {
	to := reference{string(ptr.Deref(group, gatewayv1.Group(r.group))), ObjectRef{
		Kind:      cmp.Or(string(ptr.Deref(kind, "")), r.Kind),
		Namespace: cmp.Or(string(ptr.Deref(namespace, "")), r.Namespace),
		Name:      string(name),
	}}
	if to.group == "core" {
		to.group = ""
	}
	return to
}

// is reports whether the reference is to one of a group's kinds.
func (r reference) is(group string, kinds ...string) bool {
	return r.group == group && slices.Contains(kinds, r.Kind)
}

// localReference reads a reference that cannot leave its namespace, and has no default kind.
func localReference(namespace string, group gatewayv1.Group, kind gatewayv1.Kind, name gatewayv1.ObjectName) reference {
	return defaultsTo("", "", namespace).read(&group, &kind, nil, name)
}

func parentReference(namespace string, ref gatewayv1.ParentReference) reference {
	return defaultsTo(gatewayv1.GroupName, kindGateway, namespace).read(ref.Group, ref.Kind, ref.Namespace, ref.Name)
}

// groupLargeGrants has those that allow too many pairs to be filed under each. The CRD
// allows no such grant, but a file can have one.
const groupLargeGrants = "the large ReferenceGrants in a namespace"

// grantsFor names the group of the grants that let the objects of one kind and namespace
// refer to another object or, if that has no name, to any of its kind and namespace.
func grantsFor(from, to reference) ObjectRef {
	to.Kind = fmt.Sprintf("the grants from %q %q in %q to %q %q", from.group, from.Kind, from.Namespace, to.group, to.Kind)
	return to.ObjectRef
}

func grantee(from gatewayv1.ReferenceGrantFrom) reference {
	return localReference(string(from.Namespace), from.Group, from.Kind, "")
}

func indexReferenceGrant(obj Object) (groups []ObjectRef) {
	grant := obj.(*gatewayv1.ReferenceGrant)
	if len(grant.Spec.From)*len(grant.Spec.To) > maxGrantPairs {
		return []ObjectRef{{Kind: groupLargeGrants, Namespace: grant.Namespace}}
	}
	for _, from := range grant.Spec.From {
		for _, to := range grant.Spec.To {
			groups = append(groups, grantsFor(grantee(from), localReference(grant.Namespace, to.Group, to.Kind, ptr.Deref(to.Name, ""))))
		}
	}
	return groups
}

// maxGrantPairs is the most that the CRD allows.
const maxGrantPairs = 16 * 16

// mayRefer reports whether one object may refer to another: in its own
// namespace always, and in another by a ReferenceGrant there.
func (v *view) mayRefer(source Source, to reference) bool {
	if source.Namespace == to.Namespace {
		return true
	}
	from := defaultsTo(source.Group, source.Kind, source.Namespace)
	byName := grantsFor(from, to)
	return project(v, byName, func(v *view) bool {
		allowsFrom := func(f gatewayv1.ReferenceGrantFrom) bool { return grantee(f) == from }
		allowsTo := func(t gatewayv1.ReferenceGrantTo) bool {
			return localReference(to.Namespace, t.Group, t.Kind, ptr.Deref(t.Name, gatewayv1.ObjectName(to.Name))) == to
		}
		for _, group := range []ObjectRef{byName, {byName.Kind, to.Namespace, ""}, {groupLargeGrants, to.Namespace, ""}} {
			for grant := range eachIndexed[*gatewayv1.ReferenceGrant](v, group) {
				if slices.ContainsFunc(grant.Spec.From, allowsFrom) && slices.ContainsFunc(grant.Spec.To, allowsTo) {
					return true
				}
			}
		}
		return false
	})
}

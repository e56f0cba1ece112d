package konglet

import (
	"cmp"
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

const groupGrants = "the ReferenceGrants in a namespace"

func indexReferenceGrant(grant Object) []ObjectRef {
	return []ObjectRef{{Kind: groupGrants, Namespace: grant.GetNamespace()}}
}

// mayRefer reports whether one object may refer to another: in its own
// namespace always, and in another by a ReferenceGrant there.
func (v *view) mayRefer(from Source, to reference) bool {
	if from.Namespace == to.Namespace {
		return true
	}
	allowsFrom := func(f gatewayv1.ReferenceGrantFrom) bool {
		granted := localReference(string(f.Namespace), f.Group, f.Kind, "")
		return granted.is(from.Group, from.Kind) && granted.Namespace == from.Namespace
	}
	allowsTo := func(t gatewayv1.ReferenceGrantTo) bool {
		return localReference(to.Namespace, t.Group, t.Kind, ptr.Deref(t.Name, gatewayv1.ObjectName(to.Name))) == to
	}
	grants := indexed[*gatewayv1.ReferenceGrant](v, ObjectRef{Kind: groupGrants, Namespace: to.Namespace})
	return slices.ContainsFunc(grants, func(grant *gatewayv1.ReferenceGrant) bool {
		return slices.ContainsFunc(grant.Spec.From, allowsFrom) && slices.ContainsFunc(grant.Spec.To, allowsTo)
	})
}

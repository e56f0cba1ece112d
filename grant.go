package konglet

import (
	"slices"

	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

const groupGrants = "the ReferenceGrants in a namespace"

func indexReferenceGrant(grant Object) []ObjectRef {
	return []ObjectRef{{Kind: groupGrants, Namespace: grant.GetNamespace()}}
}

// mayRefer reports whether one object may refer to another: in its own
// namespace always, and in another by a ReferenceGrant there.
func (v *view) mayRefer(from Source, toGroup string, to ObjectRef) bool {
	if from.Namespace == to.Namespace {
		return true
	}
	allowsFrom := func(f gatewayv1.ReferenceGrantFrom) bool {
		return string(f.Group) == from.Group && string(f.Kind) == from.Kind && string(f.Namespace) == from.Namespace
	}
	allowsTo := func(t gatewayv1.ReferenceGrantTo) bool {
		return string(t.Group) == toGroup && string(t.Kind) == to.Kind && orElse(t.Name, to.Name) == to.Name
	}
	grants := indexed[*gatewayv1.ReferenceGrant](v, ObjectRef{Kind: groupGrants, Namespace: to.Namespace})
	return slices.ContainsFunc(grants, func(grant *gatewayv1.ReferenceGrant) bool {
		return slices.ContainsFunc(grant.Spec.From, allowsFrom) && slices.ContainsFunc(grant.Spec.To, allowsTo)
	})
}

// orElse reads an optional field. Rules apply the CRDs' defaults themselves,
// since objects read from files have not been through an API server.
func orElse[T ~string](field *T, fallback string) string {
	if field == nil {
		return fallback
	}
	return string(*field)
}

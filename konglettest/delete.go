package konglettest

import (
	"slices"

	"github.com/konglet/konglet"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"
)

// delete removes a stored object or, if it has finalizers, marks it. As on a real
// server, a policy other than background is a finalizer, which collect then acts on.
func (s *Server) delete(r *resource, old *object, policy metav1.DeletionPropagation) {
	if old.GetDeletionTimestamp() != nil {
		return
	}
	finalizers := old.GetFinalizers()
	switch {
	case r.isCRDs():
		finalizers = append(finalizers, apiextensionsv1.CustomResourceCleanupFinalizer)
	case policy == metav1.DeletePropagationOrphan:
		finalizers = append(finalizers, metav1.FinalizerOrphanDependents)
	case policy == metav1.DeletePropagationForeground:
		finalizers = append(finalizers, metav1.FinalizerDeleteDependents)
	}
	if len(finalizers) == 0 {
		s.remove(r, old)
		return
	}
	obj := old.DeepCopy()
	obj.SetFinalizers(finalizers)
	obj.SetDeletionTimestamp(new(metav1.Now()))
	obj.SetDeletionGracePeriodSeconds(new(int64(0)))
	if r.has(hasGeneration) {
		obj.SetGeneration(old.GetGeneration() + 1)
	}
	s.store(r, obj)
}

// isCollectable reports whether the garbage collector has to look at an object.
func isCollectable(obj *object) bool {
	metadata := metadataOf(obj)
	return metadata["ownerReferences"] != nil || metadata["deletionTimestamp"] != nil
}

// A located object is a stored one and its kind.
type located struct {
	resource *resource
	*object
}

// collect does the garbage collector's work, and that of the controller that empties a
// deleted CRD, until none is left. Every write ends with it.
func (s *Server) collect() {
	for s.mayHaveGarbage {
		s.mayHaveGarbage = false
		candidates := s.collectable()
		for _, each := range candidates {
			// One that has changed meanwhile is looked at in the next round.
			if each.resource.objects[keyOf(each)] != each.object {
				continue
			}
			if each.GetDeletionTimestamp() == nil {
				s.checkOwners(each)
			} else {
				s.finalize(each)
			}
		}
	}
}

func (s *Server) collectable() (found []located) {
	for _, r := range s.resources {
		start := len(found)
		for _, obj := range r.objects {
			if isCollectable(obj) {
				found = append(found, located{r, obj})
			}
		}
		slices.SortFunc(found[start:], func(a, b located) int { return compareObjects(a.object, b.object) })
	}
	return found
}

// checkOwners deletes an object whose owners are all gone. If only some are, it drops
// the references to those.
func (s *Server) checkOwners(dependent located) {
	owners := dependent.GetOwnerReferences()
	left := slices.DeleteFunc(slices.Clone(owners), func(owner metav1.OwnerReference) bool { return s.isGone(owner, dependent) })
	switch len(left) {
	case len(owners):
	case 0:
		s.delete(dependent.resource, dependent.object, metav1.DeletePropagationBackground)
	default:
		s.setOwners(dependent, left)
	}
}

// isGone reports whether an owner no longer keeps its dependent alive. An owner that
// cannot be looked up does: one of an unknown kind, or a namespaced one of a dependent
// that has no namespace.
func (s *Server) isGone(ref metav1.OwnerReference, dependent located) bool {
	r := s.resourceOf(schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).GroupKind())
	switch {
	case r == nil:
		return s.removed[ref.UID]
	case dependent.resource.has(clusterScoped) && !r.has(clusterScoped):
		return false
	}
	owner := r.objects[konglet.Key{Namespace: r.namespaceFor(dependent.GetNamespace()), Name: ref.Name}]
	return owner == nil || owner.GetUID() != ref.UID || isWaitingFor(owner, metav1.FinalizerDeleteDependents)
}

func isWaitingFor(obj *object, finalizer string) bool {
	return obj.GetDeletionTimestamp() != nil && slices.Contains(obj.GetFinalizers(), finalizer)
}

func (s *Server) setOwners(dependent located, owners []metav1.OwnerReference) {
	if len(owners) == 0 {
		owners = nil // That removes the field.
	}
	obj := dependent.DeepCopy()
	obj.SetOwnerReferences(owners)
	s.store(dependent.resource, obj)
}

// finalize works on one of the finalizers that are Kubernetes' own.
func (s *Server) finalize(marked located) {
	isIt := func(ref metav1.OwnerReference) bool { return ref.UID == marked.GetUID() }
	switch {
	case isWaitingFor(marked.object, metav1.FinalizerOrphanDependents):
		for _, each := range s.collectable() {
			if owners := each.GetOwnerReferences(); slices.ContainsFunc(owners, isIt) {
				s.setOwners(each, slices.DeleteFunc(owners, isIt))
			}
		}
		s.release(marked, metav1.FinalizerOrphanDependents)
	case isWaitingFor(marked.object, metav1.FinalizerDeleteDependents):
		blocks := func(ref metav1.OwnerReference) bool { return isIt(ref) && ptr.Deref(ref.BlockOwnerDeletion, false) }
		if !slices.ContainsFunc(s.collectable(), func(each located) bool { return slices.ContainsFunc(each.GetOwnerReferences(), blocks) }) {
			s.release(marked, metav1.FinalizerDeleteDependents)
		}
	case marked.resource.isCRDs() && isWaitingFor(marked.object, apiextensionsv1.CustomResourceCleanupFinalizer):
		r := s.definedBy(marked.object)
		for _, obj := range r.sorted() {
			s.delete(r, obj, metav1.DeletePropagationBackground)
		}
		if len(r.objects) == 0 {
			s.release(marked, apiextensionsv1.CustomResourceCleanupFinalizer)
		}
	}
}

// release takes a finalizer off a marked object, which goes if that was the last.
func (s *Server) release(marked located, finalizer string) {
	obj := marked.resource.objects[keyOf(marked)].DeepCopy()
	obj.SetFinalizers(slices.DeleteFunc(obj.GetFinalizers(), func(name string) bool { return name == finalizer }))
	if len(obj.GetFinalizers()) == 0 {
		s.remove(marked.resource, marked.object)
	} else {
		s.store(marked.resource, obj)
	}
}

package konglettest

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/konglet/konglet"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// clone returns a Server with the same objects and history, for a row to change.
func (s *Server) clone() *Server {
	c := NewServer()
	c.resources, c.definitions, c.everStored, c.version = nil, maps.Clone(s.definitions), maps.Clone(s.everStored), s.version
	for _, r := range s.resources {
		copied := *r
		copied.objects, copied.lastApplied, copied.history = maps.Clone(r.objects), maps.Clone(r.lastApplied), slices.Clone(r.history)
		c.resources = append(c.resources, &copied)
	}
	return c
}

func (s *Server) currentVersion() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.version
}

// change makes those changes of a step that a file can describe.
func (s *Server) change(step Step) error {
	for _, kind := range step.Uninstall {
		if err := s.deleteCRD(kind); err != nil {
			return fmt.Errorf("uninstall: %w", err)
		}
	}
	if len(step.Install) > 0 {
		if err := s.Install(step.Install...); err != nil {
			return fmt.Errorf("install: %w", err)
		}
	}
	if err := s.applyStrictly(step.Apply); err != nil {
		return fmt.Errorf("apply: %w", err)
	}
	if err := s.withEach(step.Patch, s.patchAsTest); err != nil {
		return fmt.Errorf("patch: %w", err)
	}
	for _, name := range step.Delete {
		if err := s.Delete(parseRef(name)); err != nil {
			return fmt.Errorf("delete: %w", err)
		}
	}
	return nil
}

// parseRef reads what [konglet.ObjectRef.String] writes.
func parseRef(text string) (ref konglet.ObjectRef) {
	ref.Kind, ref.Name, _ = strings.Cut(text, " ")
	if namespace, name, ok := strings.Cut(ref.Name, "/"); ok {
		ref.Namespace, ref.Name = namespace, name
	}
	return ref
}

func (s *Server) deleteCRD(kind string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	resources := slices.DeleteFunc(s.named(kind), func(r *resource) bool { return s.crdOf(r) == nil })
	if len(resources) == 0 {
		return fmt.Errorf("no CRD of the kind %s is installed", kind)
	}
	for _, r := range resources {
		s.delete(s.find((*resource).isCRDs), s.crdOf(r), metav1.DeletePropagationBackground)
	}
	s.collect()
	return nil
}

// applyStrictly is Apply, but for refusing fields that the kind does not have.
func (s *Server) applyStrictly(manifests string) error {
	return s.withEach(manifests, func(obj *object) error {
		if r := s.resourceOf(obj.GroupVersionKind().GroupKind()); r != nil {
			if err := r.checkFields(obj); err != nil {
				return err
			}
		}
		return s.apply(obj)
	})
}

func (s *Server) patchAsTest(patch *object) error {
	found, err := s.locateLike(patch)
	if err != nil {
		return err
	}
	if err := found.resource.checkFields(patch); err != nil {
		return err
	}
	if err := s.findOwners(patch); err != nil {
		return err
	}
	obj := &object{Object: mergePatch(found.Object, patch.Object)}
	return s.putAsTest(found.resource, obj)
}

// locateLike finds the stored object that a partial one names. It gives the partial one the
// same apiVersion if it has none, and the same kind and namespace.
func (s *Server) locateLike(partial *object) (located, error) {
	ref := refOf(partial)
	if ref.Kind == "" || ref.Name == "" {
		return located{}, errors.New("kind and metadata.name are required")
	}
	if partial.GetAPIVersion() != "" {
		ref.Kind = qualified(partial.GroupVersionKind().GroupKind())
	}
	found, err := s.locate(ref)
	if err != nil {
		return found, err
	}
	if partial.GetAPIVersion() == "" {
		partial.SetAPIVersion(found.GetAPIVersion())
	} else if !found.resource.serves(partial.GroupVersionKind().GroupVersion()) {
		return found, fmt.Errorf("the kind is not served at %s", partial.GetAPIVersion())
	}
	partial.SetKind(found.GetKind())
	partial.SetNamespace(found.GetNamespace())
	return found, nil
}

// checkFields refuses an object, whole or partial, with fields that its kind is known not to have.
func (r *resource) checkFields(obj *object) error {
	unknown, err := r.normalize(obj.DeepCopy())
	if r.schemas[obj.GroupVersionKind().Version] == nil {
		for _, kind := range bundled() {
			if r.is(kind.Group, kind.Name) && kind.goType != nil {
				_, unknown, err = throughType(obj.Object, kind.goType)
			}
		}
	}
	return errors.Join(append(unknown, err)...)
}

package konglettest

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/konglet/konglet"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Install applies the CRDs of some kinds, such as "HTTPRoute", or of all that it knows
// if none is named. It knows each CRD that the Server has ever held, and otherwise has
// one without a schema for each of Gateway API's standard kinds and Kong's.
func (s *Server) Install(kinds ...string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	known := map[schema.GroupKind]any{}
	for _, kind := range bundled() {
		known[schema.GroupKind{Group: kind.Group, Kind: kind.Name}] = kind.crd()
	}
	for kind, crd := range s.definitions {
		known[kind] = crd
	}
	all := slices.SortedFunc(maps.Keys(known), func(a, b schema.GroupKind) int { return strings.Compare(a.String(), b.String()) })
	for _, text := range kinds {
		if !slices.ContainsFunc(all, func(kind schema.GroupKind) bool { return names(text, kind) }) {
			return fmt.Errorf("no CRD of the kind %s is known", text)
		}
	}
	for _, kind := range all {
		if len(kinds) > 0 && !slices.ContainsFunc(kinds, func(text string) bool { return names(text, kind) }) {
			continue
		}
		if r := s.resourceOf(kind); r != nil && s.isTerminating(r) {
			return fmt.Errorf("the CRD of %s is being deleted, and waits for the finalizers of its objects", kind)
		}
		fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(known[kind])
		if err == nil {
			err = s.apply((&object{Object: fields}).DeepCopy())
		}
		if err != nil {
			return fmt.Errorf("installing %s: %w", kind, err)
		}
	}
	return nil
}

// install serves the kind that a CRD defines. If it is served already, its objects stay.
func (s *Server) install(obj *object) error {
	var crd apiextensionsv1.CustomResourceDefinition
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, &crd); err != nil {
		return err
	}
	kind := konglet.Kind{Group: crd.Spec.Group, Name: crd.Spec.Names.Kind, Resource: crd.Spec.Names.Plural}
	if kind.Name == "" || crd.Name != kind.Resource+"."+kind.Group || len(crd.Spec.Versions) == 0 {
		return errors.New("a CRD needs spec.names.kind and spec.versions, and its name must be spec.names.plural and spec.group, joined by a dot")
	}
	r := s.definedBy(obj)
	if other := s.resourceOf(schema.GroupKind{Group: kind.Group, Kind: kind.Name}); other != nil && other != r {
		return errors.New("its kind is already that of " + other.groupResource().String())
	}
	if r == nil {
		r = newResource(s.version)
		s.resources = append(s.resources, r)
	} else if r.Name != kind.Name || r.schemas == nil {
		return errors.New("its name is already that of the kind " + r.Name)
	}
	r.Kind, r.traits, r.selectable = kind, hasGeneration|needsVersion, nil
	r.schemas = map[string]*apiextensionsv1.JSONSchemaProps{}
	if crd.Spec.Scope == apiextensionsv1.ClusterScoped {
		r.traits |= clusterScoped
	}
	for _, version := range crd.Spec.Versions {
		if version.Served {
			r.addVersion(version)
		}
	}
	remembered := obj.DeepCopy()
	remembered.SetFinalizers(nil)
	s.definitions[r.groupKind()] = remembered
	return nil
}

func (r *resource) addVersion(version apiextensionsv1.CustomResourceDefinitionVersion) {
	r.Versions = append(r.Versions, version.Name)
	if version.Subresources != nil && version.Subresources.Status != nil {
		r.traits |= hasStatus
	}
	if version.Schema != nil {
		r.schemas[version.Name] = version.Schema.OpenAPIV3Schema
	}
	for _, field := range version.SelectableFields {
		r.selectable = append(r.selectable, strings.TrimPrefix(field.JSONPath, "."))
	}
}

// definedBy returns the resource that has a CRD's name, or nil.
func (s *Server) definedBy(crd *object) *resource {
	return s.find(func(r *resource) bool { return r.groupResource().String() == crd.GetName() })
}

// uninstall stops serving a CRD's kind. Objects are left only if somebody took away
// the CRD's finalizer.
func (s *Server) uninstall(crd *object) {
	r := s.definedBy(crd)
	for _, obj := range r.sorted() {
		s.remove(r, obj)
	}
	s.resources = slices.DeleteFunc(s.resources, func(each *resource) bool { return each == r })
}

// crdOf returns nil for a built-in kind.
func (s *Server) crdOf(r *resource) *object {
	return s.find((*resource).isCRDs).objects[konglet.Key{Name: r.groupResource().String()}]
}

// isTerminating reports whether a kind's CRD is being deleted.
func (s *Server) isTerminating(r *resource) bool {
	crd := s.crdOf(r)
	return crd != nil && crd.GetDeletionTimestamp() != nil
}

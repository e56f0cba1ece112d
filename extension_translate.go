package konglet

import (
	"cmp"
	"encoding/json"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// This file stands in for the informers that would fill the Caches of Extensions, for Translate.

// lendCaches has the host's Caches hold just these objects, until restore is called.
func lendCaches(config *Config, kinds *kindSet, objects []*unstructured.Unstructured) (restore func()) {
	var undo []func()
	for _, s := range kinds.hostStores() {
		had, seeded := s.indexer.List(), s.seeded.Swap(true)
		undo = append(undo, func() {
			_ = s.indexer.Replace(had, "") // Its key function cannot fail on an Object.
			s.seeded.Store(seeded)
		})
		_ = s.indexer.Replace(nil, "")
		for _, given := range objects {
			if obj := s.decodeManifest(given, config.Namespaces); obj != nil {
				s.put(obj)
			}
		}
	}
	return func() {
		for _, restore := range undo {
			restore()
		}
	}
}

// decodeManifest returns nil for an object that the store would not be given in a cluster.
func (s *store) decodeManifest(given *unstructured.Unstructured, namespaces []string) Object {
	gvk := given.GroupVersionKind()
	if gvk.Group != s.kind.Group || gvk.Kind != s.kind.Name || !slices.Contains(s.kind.Versions, gvk.Version) {
		return nil
	}
	u := given.DeepCopy()
	if s.clusterScoped {
		u.SetNamespace("")
	} else {
		u.SetNamespace(cmp.Or(u.GetNamespace(), metav1.NamespaceDefault))
	}
	if len(s.namespaces) > 0 {
		namespaces = s.namespaces
	}
	watched := s.clusterScoped || len(namespaces) == 0 || slices.Contains(namespaces, u.GetNamespace())
	data, err := json.Marshal(u.Object)
	if err == nil && s.kind.Group == "" && s.kind.Name == kindSecret {
		data, err = withStringData(u, data)
	}
	if err != nil || !watched || s.selector.excludes(data) {
		return nil
	}
	return s.decode(data, gvk.Version)
}

// withStringData lays a Secret's stringData over its data, as an API server does.
func withStringData(secret *unstructured.Unstructured, text []byte) ([]byte, error) {
	data, err := secretData(text)
	if err != nil {
		return text, nil //nolint:nilerr // The store's decoder says what is wrong, to whoever reads the Secret.
	}
	secret.Object["data"] = data
	delete(secret.Object, "stringData")
	return json.Marshal(secret.Object)
}

// excludes is false of an object that the selector cannot be tried on.
func (s selector) excludes(object []byte) bool {
	selected, known := s.matches(object)
	return known && !selected
}

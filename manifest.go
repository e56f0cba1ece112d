package konglet

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// A manifest is an object from a file, as an API server would have stored it.
type manifest struct {
	ref        ObjectRef
	index      int
	apiVersion string
	store      *store
	// object is nil if no cluster would have taken it.
	object     Object
	contents   *contents
	parentRefs []gatewayv1.ParentReference
	// faults keep it from being served as written, and notes do not.
	faults, notes []string
}

func (m *manifest) fault(messages ...string) {
	for _, message := range messages {
		if message != "" && !slices.ContainsFunc(m.faults, func(said string) bool { return strings.Contains(said, message) }) {
			m.faults = append(m.faults, message)
		}
	}
}

// readManifests returns the objects that a controller would be watching, in their
// order, and then the Namespaces that they imply.
func readManifests(config *Config, objects []*unstructured.Unstructured) (manifests []*manifest) {
	rows := enabledKinds(config)
	stores := make([]*store, len(rows))
	for i, row := range rows {
		stores[i] = row.newStore(row.Kind, row.namespaces(config))
	}
	latest := map[ObjectRef]*manifest{}
	for index, given := range objects {
		kind := currentKind(given.GroupVersionKind().GroupKind())
		// A kind of ours in another of our groups is a slip, which read reports.
		i := slices.IndexFunc(rows, func(row kindRow) bool { return strings.EqualFold(row.Name, kind.Kind) })
		if i < 0 || !slices.ContainsFunc(rows, func(row kindRow) bool { return row.Group == kind.Group }) {
			continue
		}
		m := &manifest{ref: ObjectRef{Kind: rows[i].Name, Name: given.GetName()}, index: index, apiVersion: given.GetAPIVersion(), store: stores[i]}
		if !rows[i].clusterScoped {
			m.ref.Namespace = cmp.Or(given.GetNamespace(), metav1.NamespaceDefault)
			if watched := m.store.namespaces; watched != nil && !slices.Contains(watched, m.ref.Namespace) {
				continue
			}
		}
		manifests = append(manifests, m)
		if m.read(rows[i], given.DeepCopy()); m.object != nil {
			m.create(latest[m.ref])
			latest[m.ref] = m
		}
	}
	manifests = slices.DeleteFunc(manifests, func(m *manifest) bool { return m.object != nil && latest[m.ref] != m })

	for _, m := range manifests {
		ref := ObjectRef{Kind: kindNamespace, Name: m.ref.Namespace}
		if ref.Name != "" && latest[ref] == nil {
			latest[ref] = &manifest{ref: ref, object: &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Name: ref.Name}}}
			latest[ref].create(nil)
			manifests = append(manifests, latest[ref])
		}
	}
	return manifests
}

// read decodes u, which it may change.
func (m *manifest) read(row kindRow, u *unstructured.Unstructured) {
	gvk := u.GroupVersionKind()
	if m.ref.Name == "" {
		m.fault("metadata.name is missing, or is not a string")
		return
	}
	if validateKey(Key{Namespace: cmp.Or(m.ref.Namespace, metav1.NamespaceDefault), Name: m.ref.Name}) != nil {
		m.fault("its name or namespace is not valid; use lower-case letters, digits and hyphens")
		return
	}
	kind := schema.GroupKind{Group: row.Group, Kind: row.Name}
	switch current := gvk.GroupKind() == kind; {
	case current && slices.Contains(row.Versions, gvk.Version):
	case current && slices.Contains(row.alpha, gvk.Version):
		m.notes = append(m.notes, fmt.Sprintf("in a cluster that serves the kind only at %s, it needs the feature gate GatewayAlpha", gvk.Version))
	case currentKind(gvk.GroupKind()) != kind || !upgrade(u):
		m.fault(fmt.Sprintf("%s of %s cannot be read; write it as %s of %s", gvk.Kind, m.apiVersion, row.Name, kind.WithVersion(row.Versions[0]).GroupVersion()))
		return
	}
	if row.writesStatus {
		delete(u.Object, "status")
	}
	u.SetNamespace(m.ref.Namespace)
	data, err := json.Marshal(u.Object)
	if err == nil {
		m.contents, err = decodeContents(row.Name, data)
	}
	if err != nil {
		m.fault(fmt.Sprintf("cannot decode %s: %v", m.ref, err))
		return
	}
	m.object = m.store.decode(data, gvk.Version)
	if broken, ok := m.object.(*undecodable); ok {
		m.fault(broken.err.Error())
		return
	}
	var route struct {
		Spec gatewayv1.CommonRouteSpec `json:"spec"`
	}
	if row.Group == gatewayv1.GroupName && utiljson.Unmarshal(data, &route) == nil {
		m.parentRefs = route.Spec.ParentRefs
	}
	// Upstream's types are whole, so a field that they lack is most likely a slip.
	// Ours hold only what is used.
	if t := m.store.goType.Elem(); t.PkgPath() != reflect.TypeFor[manifest]().PkgPath() && !m.store.metadataOnly() {
		err := runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(u.Object, reflect.New(t).Interface(), true)
		if unknown, ok := runtime.AsStrictDecodingError(err); ok {
			for _, err := range unknown.Errors() {
				m.notes = append(m.notes, "ignoring "+err.Error())
			}
		}
	}
}

// decodeContents returns nil for a kind other than Secret and ConfigMap.
func decodeContents(kind string, data []byte) (*contents, error) {
	switch kind {
	case kindSecret:
		var secret corev1.Secret
		err := utiljson.Unmarshal(data, &secret)
		// stringData overrides data, as a ConfigMap's text does its binary data here.
		return configMapContents(&corev1.ConfigMap{BinaryData: secret.Data, Data: secret.StringData}), err
	case kindConfigMap:
		var configMap corev1.ConfigMap
		err := utiljson.Unmarshal(data, &configMap)
		return configMapContents(&configMap), err
	}
	return nil, nil
}

// create fills in what an API server does and rules rely on. Rules apply most
// defaults themselves. earlier is an object of the same name that this one replaces.
func (m *manifest) create(earlier *manifest) {
	obj := m.object
	if obj.GetCreationTimestamp().Time.IsZero() {
		// What has never been applied is younger than all that has.
		obj.SetCreationTimestamp(metav1.Date(9999, time.January, 1, 0, 0, 0, 0, time.UTC))
	}
	obj.SetGeneration(max(obj.GetGeneration(), 1))
	if m.ref.Kind == kindNamespace {
		labels := map[string]string{}
		maps.Copy(labels, obj.GetLabels())
		labels[corev1.LabelMetadataName] = obj.GetName()
		obj.SetLabels(labels)
	}
	if service, ok := obj.(*corev1.Service); ok && service.Spec.ClusterIP != "" && len(service.Spec.ClusterIPs) == 0 {
		service.Spec.ClusterIPs = []string{service.Spec.ClusterIP}
	}
	if earlier == nil {
		return
	}
	if obj.GetUID() == "" {
		obj.SetUID(earlier.object.GetUID())
		obj.SetCreationTimestamp(earlier.object.GetCreationTimestamp())
	}
	if !reflect.DeepEqual(obj, earlier.object) || !reflect.DeepEqual(m.contents, earlier.contents) {
		m.notes = append(m.notes, "it replaces an earlier object of the same name")
	}
}

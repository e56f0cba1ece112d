package konglet

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// A Translation is what a controller would make of some manifests.
type Translation struct {
	// Statuses has the apiVersion, kind, name, namespace and status of each object
	// that would get a status. Conditions have no transition time.
	Statuses []*unstructured.Unstructured
	// Findings has at most one item for each object.
	Findings []Finding
	// Err says why the data plane took no Snapshot.
	Err error
}

// A Finding is something that the author of an object should know.
type Finding struct {
	Object ObjectRef
	// Index is the object's place among those given.
	Index   int
	Message string
	// Refused means that the object is not served as written.
	Refused bool
}

// Translate does once, with no cluster, what a [Controller] would do in a cluster
// that held just these objects. It applies one Snapshot to the Config's DataPlane,
// if there is one, and does not use REST. It fails if the Config is invalid, or if
// ctx ends before the DataPlane has said what it can do.
//
// Objects may be as people write them: with defaults left out, at older API
// versions, and of unrelated kinds. Of two with one name, the later counts. They
// are not changed, and not checked against their CRDs' schemas. The results are
// in the order of the objects, and the Snapshot does not depend on that order.
//
// The Caches of the Config's Extensions hold these objects for the time of the call. So
// they must belong to no Controller, and to no other call at the same time.
func Translate(ctx context.Context, config Config, objects []*unstructured.Unstructured) (Translation, error) {
	if err := errors.Join(config.validate(), config.checkCachesUnused()); err != nil {
		return Translation{}, err
	}
	config = config.withDefaults()
	kinds := config.kinds()
	defer lendCaches(&config, kinds, objects)()
	r := newResolver(config.settings(), kinds, config.Logger)
	if config.DataPlane != nil {
		var watching sync.WaitGroup
		defer watching.Wait()
		ctx, stop := context.WithCancel(ctx)
		defer stop()
		known := make(chan *Capabilities, 1)
		var once sync.Once
		watching.Go(func() {
			config.DataPlane.Watch(ctx, func(state ProxyState) {
				if state.Capabilities != nil {
					once.Do(func() { known <- state.Capabilities })
				}
			})
		})
		select {
		case capabilities := <-known:
			r.setCapabilities(capabilities)
		case <-ctx.Done():
			return Translation{}, ctx.Err()
		}
	}
	return translate(ctx, r, config.DataPlane, readManifests(&config, kinds, objects))
}

func translate(ctx context.Context, r *resolver, plane DataPlane, manifests []*manifest) (t Translation, _ error) {
	if err := resolveManifests(ctx, r, manifests); err != nil {
		return t, err
	}
	var report Report
	snapshot, amender := r.snapshot(), newAmender(r.kinds, guardsOn)
	if amender != nil {
		amender.update(r)
	}
	t.Err = errBroken(slices.Concat(r.brokenGlobals(), amender.broken()))
	if t.Err == nil && amender != nil {
		// The host's routes may lead to Services that no other route does.
		r.pin(amender.current, snapshot)
		if err := fetchFromManifests(ctx, r, manifests); err != nil {
			return t, err
		}
		snapshot = r.withEndpoints(amender.current, amender.endpoints(r.snapshot().Endpoints))
	}
	if t.Err == nil && plane != nil {
		report, t.Err = plane.Apply(ctx, snapshot)
	}
	for _, m := range manifests {
		status, err := m.judge(r, outcome{accepted: plane != nil && t.Err == nil, refusal: report.Refused[m.ref], warning: report.Warnings[m.ref]})
		if err != nil {
			return t, fmt.Errorf("the status of %s: %w", m.ref, err)
		}
		if status != nil {
			t.Statuses = append(t.Statuses, status)
		}
		if said := slices.Concat(m.faults, m.notes); len(said) > 0 {
			t.Findings = append(t.Findings, Finding{m.ref, m.index, strings.Join(said, "; "), len(m.faults) > 0})
		}
	}
	return t, nil
}

// resolveManifests gives a resolver the objects, and the contents of those that it asks for.
func resolveManifests(ctx context.Context, r *resolver, manifests []*manifest) error {
	for _, m := range manifests {
		if m.object != nil {
			r.set(m.ref, m.object)
		}
	}
	return fetchFromManifests(ctx, r, manifests)
}

func fetchFromManifests(ctx context.Context, r *resolver, manifests []*manifest) error {
	data := map[ObjectRef]*contents{}
	for _, m := range manifests {
		if m.object != nil {
			data[m.ref] = m.contents
		}
	}
	return r.fetchContents(ctx, func(_ context.Context, ref ObjectRef) (*contents, error) { return new(*data[ref]), nil })
}

// judge adds the verdict on an object to its faults, and returns the status that
// it would get, if any.
func (m *manifest) judge(r *resolver, outcome outcome) (*unstructured.Unstructured, error) {
	if _, broken := m.object.(*undecodable); broken || m.object == nil {
		return nil, nil
	}
	seen := r.newView()
	m.noteMissingParents(seen)
	m.noteMissingClass(seen)
	v := r.verdictOn(m.ref, outcome)
	if v == nil {
		return nil, nil
	}
	m.fault(v.faults...)
	m.fault(v.refusal)
	m.notes = append(m.notes, v.warnings...)
	if v.status == nil {
		return nil, nil
	}
	merged, err := m.store.copyOf(m.object)
	if err != nil {
		return nil, err
	}
	before, _ := statusFields(merged) // It has been JSON, and so has what is merged in.
	v.mergeInto(merged, m.row, r.settings, metav1.NewTime(time.Unix(0, 0)))
	after, _ := statusFields(merged)
	if reflect.DeepEqual(before, after) {
		return nil, nil
	}
	text, _ := json.Marshal(after)
	var status map[string]any
	if err := utiljson.Unmarshal(text, &status); err != nil {
		return nil, err
	}
	eachCondition(status, func(c map[string]any) {
		delete(c, "lastTransitionTime")
		// Some refusals, such as a listener's of a route, are told in status alone.
		// Programmed mostly repeats the others, so it is the last resort.
		lastResort := c["type"] == conditionProgrammed && c["reason"] != reasonPending && len(m.faults) == 0
		if c["status"] == string(metav1.ConditionFalse) && (c["type"] == conditionAccepted || lastResort) {
			m.fault(c["message"].(string))
		}
	})
	shown := &unstructured.Unstructured{Object: map[string]any{"apiVersion": m.apiVersion, "kind": m.ref.Kind, "status": status}}
	shown.SetNamespace(m.ref.Namespace)
	shown.SetName(m.ref.Name)
	return shown, nil
}

// eachCondition visits the conditions of a status, and those of its parts.
func eachCondition(status map[string]any, visit func(map[string]any)) {
	for _, list := range []string{"conditions", "listeners", "parents", "ancestors"} {
		for _, item := range objectsIn(status[list]) {
			if list == "conditions" {
				visit(item)
			} else {
				eachCondition(item, visit)
			}
		}
	}
}

// noteMissingParents reports the parents that are not among the manifests. A
// controller is silent about them, since they may turn out to be another's.
func (m *manifest) noteMissingParents(v *view) {
	var parents []ObjectRef
	switch obj := m.object.(type) {
	case *gatewayv1.Gateway:
		if v.mayServe(m.ref.key()) {
			parents = append(parents, ObjectRef{Kind: kindGatewayClass, Name: string(obj.Spec.GatewayClassName)})
		}
	case *gatewayv1.ListenerSet:
		if parent, ok := gatewayOfSet(obj); ok && v.mayServe(parent.key()) {
			parents = append(parents, parent)
		}
	default:
		for _, ref := range m.parentRefs {
			parent := parentReference(m.ref.Namespace, ref).ObjectRef
			if ptr.Deref(ref.Group, gatewayv1.GroupName) == gatewayv1.GroupName && (parent.Kind != kindGateway || v.mayServe(parent.key())) {
				parents = append(parents, parent)
			}
		}
	}
	served := slices.ContainsFunc(v.resolver.resultsOf(m.ref), func(res *result) bool { return !res.config.isEmpty() })
	for _, parent := range parents {
		if get[Object](v, parent) != nil {
			continue
		}
		if message := parent.String() + " is not among the manifests"; served {
			m.notes = append(m.notes, message)
		} else {
			m.fault(message)
		}
	}
}

// noteMissingClass reports an object that is passed over only because it names no class.
func (m *manifest) noteMissingClass(v *view) {
	if m.row != nil && m.row.usesIngressClass && classOf(m.object) == "" && !v.inClass(m.object) {
		m.fault(fmt.Sprintf("it names no class, and no IngressClass %s among the manifests is the default; annotate it with %s: %[1]s",
			v.IngressClass, annotationClass))
	}
}

// What follows stands in for an API server: it turns objects as people write them into
// objects as a cluster would hold them.

// A manifest is an object from a file, as an API server would have stored it.
type manifest struct {
	ref        ObjectRef
	index      int
	apiVersion string
	// row and store are nil for a Namespace that is only implied.
	row   *kindRow
	store *store
	// object is nil if no cluster would have taken it.
	object     Object
	contents   *contents
	parentRefs []gatewayv1.ParentReference
	// faults keep it from being served as written, and notes do not.
	faults, notes []string
}

// fault adds the messages that no earlier call has covered.
func (m *manifest) fault(messages ...string) {
	earlier := m.faults
	for _, message := range messages {
		if message != "" && !slices.ContainsFunc(earlier, func(said string) bool { return strings.Contains(said, message) }) {
			m.faults = append(m.faults, message)
		}
	}
}

// readManifests returns the objects that a controller would be watching, in their
// order, and then the Namespaces that they imply.
func readManifests(config *Config, kinds *kindSet, objects []*unstructured.Unstructured) (manifests []*manifest) {
	rows := kinds.enabled
	stores := make([]*store, len(rows))
	for i, row := range rows {
		stores[i] = row.newStore(row.Kind, row.namespaces(config))
	}
	latest := map[ObjectRef]*manifest{}
	for index, given := range objects {
		kind := currentKind(given.GroupVersionKind().GroupKind())
		i := rowFor(rows, kind)
		if i < 0 || (stores[i].selector != selector{} && stores[i].selector.excludes(toJSON(given.Object))) {
			continue
		}
		m := &manifest{ref: ObjectRef{Kind: rows[i].Name, Name: given.GetName()}, index: index, apiVersion: given.GetAPIVersion(), row: rows[i], store: stores[i]}
		if !rows[i].clusterScoped {
			m.ref.Namespace = cmp.Or(given.GetNamespace(), metav1.NamespaceDefault)
			if watched := m.store.namespaces; watched != nil && !slices.Contains(watched, m.ref.Namespace) {
				continue
			}
		}
		manifests = append(manifests, m)
		m.read(given.DeepCopy())
		if m.object != nil {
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

// rowFor returns the index of a kind's row, or -1 for an unrelated kind. One of ours under the
// wrong one of our groups is taken to be a mistake, which read reports.
func rowFor(rows []*kindRow, kind schema.GroupKind) int {
	ourGroup := slices.ContainsFunc(rows, func(row *kindRow) bool { return row.role == notExtension && row.Group == kind.Group })
	return slices.IndexFunc(rows, func(row *kindRow) bool {
		return strings.EqualFold(row.Name, kind.Kind) && (row.Group == kind.Group || (ourGroup && row.role == notExtension))
	})
}

// read decodes u, which it may change.
func (m *manifest) read(u *unstructured.Unstructured) {
	row, gvk := m.row, u.GroupVersionKind()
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
	if err == nil && row.decodeContents != nil {
		m.contents = &contents{}
		m.contents.data, err = row.decodeContents(data)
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
	m.noteSlips(u)
	var route struct {
		Spec gatewayv1.CommonRouteSpec `json:"spec"`
	}
	if row.Group == gatewayv1.GroupName && utiljson.Unmarshal(data, &route) == nil {
		m.parentRefs = route.Spec.ParentRefs
	}
	// The types of Kubernetes and Gateway API have every field, so one that they lack is
	// most likely a typing mistake. This package's own types have only what is used.
	if t := m.store.goType.Elem(); t.PkgPath() != reflect.TypeFor[manifest]().PkgPath() && !m.store.metadataOnly() {
		err := runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(u.Object, reflect.New(t).Interface(), true)
		if unknown, ok := runtime.AsStrictDecodingError(err); ok {
			for _, err := range unknown.Errors() {
				m.notes = append(m.notes, "ignoring "+err.Error())
			}
		}
	}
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

// currentKind follows a kind that has moved, so that an old manifest is not taken
// for one of an unrelated kind.
func currentKind(kind schema.GroupKind) schema.GroupKind {
	switch kind.Group {
	case "extensions":
		kind.Group = networkingv1.GroupName
	case "networking.x-k8s.io", "gateway.networking.x-k8s.io":
		kind.Group, kind.Kind = gatewayv1.GroupName, strings.TrimPrefix(kind.Kind, "X")
	}
	return kind
}

// upgrade gives an object of a version that no controller watches today's shape,
// as far as rules read it. It reports false if it does not know how.
func upgrade(u *unstructured.Unstructured) bool {
	switch kind := u.GetKind(); u.GetAPIVersion() {
	case "extensions/v1beta1", networkingv1.GroupName + "/v1beta1":
		if kind == kindIngress {
			spec, _ := u.Object["spec"].(map[string]any)
			upgradeIngress(spec)
		}
		return true
	case discoveryv1.GroupName + "/v1beta1":
		for _, endpoint := range objectsIn(u.Object["endpoints"]) {
			delete(endpoint, "topology")
		}
		return true
	case "apiextensions.k8s.io/v1beta1":
		return true
	case gatewayv1.GroupName + "/v1alpha2":
		return slices.Contains([]string{kindGatewayClass, kindGateway, "HTTPRoute"}, kind)
	case "gateway.networking.x-k8s.io/v1alpha1":
		return kind == "XListenerSet"
	}
	return false
}

func upgradeIngress(spec map[string]any) {
	if backend, ok := spec["backend"]; ok {
		upgradeIngressBackend(backend)
		spec["defaultBackend"] = backend
		delete(spec, "backend")
	}
	for _, rule := range objectsIn(spec["rules"]) {
		http, _ := rule["http"].(map[string]any)
		for _, path := range objectsIn(http["paths"]) {
			upgradeIngressBackend(path["backend"])
		}
	}
}

func upgradeIngressBackend(value any) {
	backend, _ := value.(map[string]any)
	if backend["serviceName"] == nil {
		return
	}
	field := "number"
	if _, named := backend["servicePort"].(string); named {
		field = "name"
	}
	backend["service"] = map[string]any{"name": backend["serviceName"], "port": map[string]any{field: backend["servicePort"]}}
	delete(backend, "serviceName")
	delete(backend, "servicePort")
}

// objectsIn returns the items of a JSON array that are objects.
func objectsIn(array any) (objects []map[string]any) {
	items, _ := array.([]any)
	for _, item := range items {
		if object, ok := item.(map[string]any); ok {
			objects = append(objects, object)
		}
	}
	return objects
}

package konglettest

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/yaml"
)

// This file has clients' writes. Each returns the reply.

func (s *Server) create(req request) (any, error) {
	obj, err := req.decode(req.body)
	if err != nil {
		return nil, err
	}
	if prefix := obj.GetGenerateName(); obj.GetName() == "" && prefix != "" {
		obj.SetName(fmt.Sprintf("%.58s%s", prefix, rand.String(5)))
	}
	switch {
	case obj.GetResourceVersion() != "":
		return nil, errors.New("resourceVersion should not be set on objects to be created")
	case req.resource.objects[keyOf(obj)] != nil:
		return nil, apierrors.NewAlreadyExists(req.resource.groupResource(), obj.GetName())
	}
	return s.commit(req, nil, obj)
}

func (s *Server) update(req request, old *object) (any, error) {
	obj, err := req.decode(req.body)
	if err != nil {
		return nil, err
	}
	if err := req.checkUID(obj.GetUID(), old); err != nil {
		return nil, err
	}
	if obj.GetResourceVersion() == "" && req.resource.has(needsVersion) {
		return nil, req.invalid(old, field.Required(field.NewPath("metadata", "resourceVersion"), "must be specified for an update"))
	}
	return s.commit(req, old, obj)
}

func (s *Server) patch(req request, old *object) (any, error) {
	var patch map[string]any
	if err := utiljson.Unmarshal(req.body, &patch); err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	obj := (&object{Object: mergePatch(old.Object, patch)}).DeepCopy()
	obj.SetAPIVersion(req.version.String())
	if err := req.identify(obj); err != nil {
		return nil, err
	}
	return s.commit(req, old, obj)
}

// mergePatch returns fields as a patch of RFC 7386 leaves them. It changes neither, and
// the result shares values with both.
func mergePatch(fields, patch map[string]any) map[string]any {
	merged := map[string]any{}
	maps.Copy(merged, fields)
	for name, value := range patch {
		switch value := value.(type) {
		case nil:
			delete(merged, name)
		case map[string]any:
			inner, _ := merged[name].(map[string]any)
			merged[name] = mergePatch(inner, value)
		default:
			merged[name] = value
		}
	}
	return merged
}

// applyPatch is server-side apply. old is nil if there is no such object yet.
func (s *Server) applyPatch(req request, old *object) (any, error) {
	query := req.URL.Query()
	if query.Get("fieldManager") == "" {
		return nil, req.invalid(&object{}, field.Required(field.NewPath("fieldManager"), "is required for apply patch"))
	}
	text, err := yaml.YAMLToJSON(req.body)
	if err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	config, err := req.decode(text)
	switch {
	case err != nil:
		return nil, err
	case metadataOf(config)["managedFields"] != nil:
		return nil, apierrors.NewBadRequest("metadata.managedFields must be nil")
	case old == nil && config.GetUID() != "":
		return nil, req.conflict(fmt.Errorf("uid mismatch: the provided object specified UID %s, and no existing object was found", config.GetUID()))
	}
	// The manager must not come to own fields that this request cannot write.
	identity := &object{Object: map[string]any{"apiVersion": config.GetAPIVersion(), "kind": config.GetKind(), "metadata": maps.Clone(metadataOf(config))}}
	for _, name := range ownableMetadata() {
		delete(metadataOf(identity), name)
	}
	// Other writes drop a field that the schema lacks, and an apply fails.
	unknown, err := req.resource.normalize(config.DeepCopy())
	if err := errors.Join(append(unknown, err)...); err != nil {
		return nil, fmt.Errorf("failed to create typed patch object: %w", err)
	}
	obj, err := req.resource.serverSideApply(old, req.confine(identity, config), req.manager(), query.Get("force") == "true")
	if err != nil {
		return nil, err
	}
	return s.commit(req, old, obj)
}

func (s *Server) serveDelete(req request, old *object) (any, error) {
	var options metav1.DeleteOptions
	if len(req.body) > 0 {
		if err := utiljson.Unmarshal(req.body, &options); err != nil {
			return nil, apierrors.NewBadRequest(err.Error())
		}
	}
	if len(options.DryRun) > 0 {
		return nil, errNoDryRun()
	}
	if p := options.Preconditions; p != nil {
		if err := req.checkUID(ptr.Deref(p.UID, ""), old); err != nil {
			return nil, err
		}
		if p.ResourceVersion != nil && *p.ResourceVersion != old.GetResourceVersion() {
			return nil, req.conflict(errModified)
		}
	}
	policy := metav1.DeletePropagationBackground
	if options.PropagationPolicy != nil {
		policy = *options.PropagationPolicy
	} else if req.resource.has(orphans) {
		policy = metav1.DeletePropagationOrphan
	}
	s.delete(req.resource, old, policy)
	if marked := req.resource.objects[req.key]; marked != nil {
		return req.present(marked), nil
	}
	details := &metav1.StatusDetails{Name: old.GetName(), Group: req.resource.Group, Kind: req.resource.Resource, UID: old.GetUID()}
	return metav1.Status{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}, Status: metav1.StatusSuccess, Details: details}, nil
}

var errModified = errors.New("the object has been modified; please apply your changes to the latest version and try again")

// commit checks an object and stores it in place of old, which is nil for a new one.
func (s *Server) commit(req request, old, obj *object) (any, error) {
	r := req.resource
	switch {
	case old == nil && s.isTerminating(r):
		return nil, apierrors.NewForbidden(r.groupResource(), obj.GetName(), errors.New("create not allowed while custom resource definition is terminating"))
	case old != nil && obj.GetResourceVersion() != "" && obj.GetResourceVersion() != old.GetResourceVersion():
		return nil, req.conflict(errModified)
	}
	written := obj
	obj = req.confine(cmp.Or(old, &object{}), written).DeepCopy()
	obj.SetGroupVersionKind(req.version.WithKind(r.Name))
	if req.isApply() {
		copyField(metadataOf(obj), metadataOf(written), "managedFields")
	}
	// The test may have stored an object that does not decode. Its status can be written all the same.
	if _, err := r.normalize(obj); err != nil && !req.toStatus {
		return nil, req.undecodable(obj, err)
	}
	if !req.isApply() {
		r.trackUpdate(old, obj, req.manager())
	}
	if errs := r.validateMetadata(old, obj); len(errs) > 0 && !req.toStatus {
		return nil, req.invalid(obj, errs...)
	}
	if err := s.put(r, obj); err != nil {
		return nil, req.invalid(obj, field.Invalid(field.NewPath("spec"), field.OmitValueType{}, err.Error()))
	}
	if old == nil {
		return created{req.present(obj)}, nil
	}
	return req.present(obj), nil
}

// confine returns base with those parts of written that the request may change: with the
// status subresource, either the status or all else.
func (req request) confine(base, written *object) *object {
	if !req.resource.has(hasStatus) {
		return written
	}
	rest, status := written, base
	if req.toStatus {
		rest, status = base, written
	}
	fields := maps.Clone(rest.Object)
	copyField(fields, status.Object, "status")
	return &object{Object: fields}
}

func (r *resource) validateMetadata(old, obj *object) field.ErrorList {
	path, validateName := field.NewPath("metadata"), apivalidation.NameIsDNSSubdomain
	if r.has(anyName) {
		validateName = func(string, bool) []string { return nil }
	}
	errs := apivalidation.ValidateObjectMetaAccessor(obj, !r.has(clusterScoped), validateName, path)
	if old == nil {
		return errs
	}
	if obj.GetUID() != "" {
		errs = append(errs, apivalidation.ValidateImmutableField(obj.GetUID(), old.GetUID(), path.Child("uid"))...)
	}
	if old.GetDeletionTimestamp() != nil {
		errs = append(errs, apivalidation.ValidateNoNewFinalizers(obj.GetFinalizers(), old.GetFinalizers(), path.Child("finalizers"))...)
	} else {
		errs = append(errs, apivalidation.ValidateImmutableField(obj.GetDeletionTimestamp(), old.GetDeletionTimestamp(), path.Child("deletionTimestamp"))...)
	}
	return errs
}

// decode reads a whole object. Only a built-in kind may leave out its type, and not in an apply.
func (req request) decode(text []byte) (*object, error) {
	obj := &object{}
	if err := utiljson.Unmarshal(text, &obj.Object); err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	kind := req.version.WithKind(req.resource.Name)
	if obj.GroupVersionKind().Empty() && req.resource.goType != nil && !req.isApply() {
		obj.SetGroupVersionKind(kind)
	}
	if obj.GroupVersionKind() != kind {
		return nil, apierrors.NewBadRequest(fmt.Sprintf("the apiVersion and kind must be %s and %s", req.version, kind.Kind))
	}
	return obj, req.identify(obj)
}

// identify checks that an object is the one in the URL, and fills in its namespace.
func (req request) identify(obj *object) error {
	if metadataOf(obj) == nil {
		obj.Object["metadata"] = map[string]any{}
	}
	if req.isApply() && obj.GetName() == "" && req.resource.objects[req.key] != nil {
		obj.SetName(req.key.Name)
	}
	isElsewhere := obj.GetNamespace() != "" && obj.GetNamespace() != req.key.Namespace && !req.resource.has(clusterScoped)
	if isElsewhere || (req.key.Name != "" && obj.GetName() != req.key.Name) {
		return apierrors.NewBadRequest("the name or namespace of the object does not match that in the URL")
	}
	obj.SetNamespace(req.key.Namespace)
	return nil
}

func (req request) checkUID(uid types.UID, old *object) error {
	if uid != "" && uid != old.GetUID() {
		return req.conflict(fmt.Errorf("the UID in the precondition (%s) does not match the UID in record (%s)", uid, old.GetUID()))
	}
	return nil
}

func (req request) isApply() bool { return req.isPatch(types.ApplyYAMLPatchType) }

func (req request) isPatch(patchType types.PatchType) bool {
	return req.Method == http.MethodPatch && req.Header.Get("Content-Type") == string(patchType)
}

func (req request) manager() manager {
	agent, _, _ := strings.Cut(req.UserAgent(), "/")
	m := manager{name: cmp.Or(req.URL.Query().Get("fieldManager"), agent), operation: metav1.ManagedFieldsOperationUpdate}
	if req.isApply() {
		m.operation = metav1.ManagedFieldsOperationApply
	}
	if req.toStatus {
		m.subresource = "status"
	}
	return m
}

func (req request) conflict(cause error) error {
	return apierrors.NewConflict(req.resource.groupResource(), req.key.Name, cause)
}

func (req request) invalid(obj *object, errs ...*field.Error) error {
	return apierrors.NewInvalid(req.resource.groupKind(), obj.GetName(), errs)
}

// undecodable is the answer to a value of the wrong type, which depends on the verb.
func (req request) undecodable(obj *object, cause error) error {
	if req.Method == http.MethodPatch {
		return req.invalid(obj, field.Invalid(field.NewPath("patch"), field.OmitValueType{}, cause.Error()))
	}
	return apierrors.NewBadRequest(cause.Error())
}

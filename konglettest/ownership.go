package konglettest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/merge"
	"sigs.k8s.io/structured-merge-diff/v6/typed"
)

// Field ownership is worked out by structured-merge-diff, as on a real server. It is slow,
// so it starts with an object's first apply, and one manager gets all that was there before.

// A manager is one writer of an object's fields.
type manager struct {
	name        string
	operation   metav1.ManagedFieldsOperationType
	subresource string
}

// key is the manager's name for structured-merge-diff. managerOf reads it.
func (m manager) key() string { return string(m.operation) + "/" + m.subresource + "/" + m.name }

func managerOf(key string) manager {
	parts := strings.SplitN(key, "/", 3)
	return manager{parts[2], metav1.ManagedFieldsOperationType(parts[0]), parts[1]}
}

// oneVersion is the converter for kinds whose versions all have the same fields.
type oneVersion struct{}

func (oneVersion) Convert(value *typed.TypedValue, _ fieldpath.APIVersion) (*typed.TypedValue, error) {
	return value, nil
}

func (oneVersion) IsMissingVersionError(error) bool { return false }

// An ownership is the live object and its managers, about to be changed.
type ownership struct {
	merge.Updater
	topology typed.ParseableType
	version  fieldpath.APIVersion
	live     *typed.TypedValue
	managers fieldpath.ManagedFields
}

// ownershipOf takes the version from obj, which is to replace old.
func (r *resource) ownershipOf(old, obj *object) (*ownership, error) {
	o := &ownership{
		Updater:  merge.Updater{Converter: oneVersion{}},
		topology: r.topology(obj.GroupVersionKind().Version),
		version:  fieldpath.APIVersion(obj.GetAPIVersion()),
		managers: fieldpath.ManagedFields{},
	}
	for _, entry := range old.GetManagedFields() {
		text, err := json.Marshal(entry.FieldsV1)
		set := fieldpath.NewSet()
		if err := errors.Join(err, set.FromJSON(bytes.NewReader(text))); err != nil {
			return nil, err
		}
		key := manager{entry.Manager, entry.Operation, entry.Subresource}.key()
		o.managers[key] = fieldpath.NewVersionedSet(set, fieldpath.APIVersion(entry.APIVersion), entry.Operation == metav1.ManagedFieldsOperationApply)
	}
	if len(o.managers) > 0 {
		var err error
		o.live, err = o.topology.FromUnstructured(ownable(old), typed.AllowDuplicates)
		return o, err
	}
	empty, err := o.topology.FromUnstructured(ownable(&object{}))
	if err != nil {
		return nil, err
	}
	o.live = empty
	return o, o.update(old, manager{name: "before-first-apply", operation: metav1.ManagedFieldsOperationUpdate})
}

func ownableMetadata() []string {
	return []string{"labels", "annotations", "finalizers", "ownerReferences"}
}

// ownable returns the fields of an object that can have a manager.
func ownable(obj *object) map[string]any {
	metadata := map[string]any{}
	for _, name := range ownableMetadata() {
		copyField(metadata, metadataOf(obj), name)
	}
	fields := map[string]any{}
	maps.Copy(fields, obj.Object)
	delete(fields, "apiVersion")
	delete(fields, "kind")
	delete(fields, "metadata")
	if len(metadata) > 0 {
		fields["metadata"] = metadata
	}
	return fields
}

// update makes obj the live object, and gives the manager the fields that changed.
func (o *ownership) update(obj *object, m manager) error {
	value, err := o.topology.FromUnstructured(ownable(obj), typed.AllowDuplicates)
	if err == nil {
		o.live, o.managers, err = o.Update(o.live, value, o.version, o.managers, m.key())
	}
	return err
}

// writeTo sets an object's managedFields. They have no times.
func (o *ownership) writeTo(obj *object) error {
	var entries []metav1.ManagedFieldsEntry
	for _, key := range slices.Sorted(maps.Keys(o.managers)) {
		m, owned, fields := managerOf(key), o.managers[key], &metav1.FieldsV1{}
		text, err := owned.Set().ToJSON()
		if err := errors.Join(err, json.Unmarshal(text, fields)); err != nil {
			return err
		}
		entries = append(entries, metav1.ManagedFieldsEntry{
			Manager: m.name, Operation: m.operation, Subresource: m.subresource,
			APIVersion: string(owned.APIVersion()), FieldsType: "FieldsV1", FieldsV1: fields,
		})
	}
	obj.SetManagedFields(entries)
	return nil
}

// trackUpdate sets obj's managedFields after a write that is not an apply. A real server
// too lets such a write through if it cannot tell who owns what.
func (r *resource) trackUpdate(old, obj *object, m manager) {
	delete(metadataOf(obj), "managedFields")
	if old == nil || metadataOf(old)["managedFields"] == nil {
		return
	}
	if o, err := r.ownershipOf(old, obj); err == nil && o.update(obj, m) == nil {
		_ = o.writeTo(obj)
	}
}

// serverSideApply returns what becomes of old, which may be nil, when a manager applies config.
func (r *resource) serverSideApply(old, config *object, m manager, force bool) (*object, error) {
	if old == nil {
		old = &object{}
	}
	o, err := r.ownershipOf(old, config)
	if err != nil {
		return nil, err
	}
	wanted, err := o.topology.FromUnstructured(ownable(config))
	if err != nil {
		return nil, err
	}
	merged, managers, err := o.Apply(o.live, wanted, o.version, o.managers, m.key(), force)
	if conflicts, ok := errors.AsType[merge.Conflicts](err); ok {
		return nil, applyConflict(conflicts)
	} else if err != nil {
		return nil, err
	}
	if merged == nil {
		merged = o.live
	}
	fields, _ := merged.AsValue().Unstructured().(map[string]any)
	obj := &object{Object: runtime.DeepCopyJSON(fields)}
	metadata := runtime.DeepCopyJSON(metadataOf(config))
	for _, name := range ownableMetadata() {
		copyField(metadata, metadataOf(obj), name)
	}
	obj.SetGroupVersionKind(config.GroupVersionKind())
	obj.Object["metadata"], o.managers = metadata, managers
	return obj, o.writeTo(obj)
}

func applyConflict(conflicts merge.Conflicts) error {
	var causes []metav1.StatusCause
	var texts []string
	for _, conflict := range conflicts {
		message := fmt.Sprintf("conflict with %q", managerOf(conflict.Manager).name)
		causes = append(causes, metav1.StatusCause{Type: metav1.CauseTypeFieldManagerConflict, Message: message, Field: conflict.Path.String()})
		texts = append(texts, message+": "+conflict.Path.String())
	}
	return apierrors.NewApplyConflict(causes, "Apply failed: "+strings.Join(texts, "; "))
}

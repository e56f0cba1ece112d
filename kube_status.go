package konglet

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"reflect"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/util/retry"
)

// jsonFields is an object, or its status, opened one level deep.
type jsonFields map[string]json.RawMessage

// updateStatus is [Cache.UpdateStatus] for a store that an informer fills, and also
// reports whether it wrote. downgrade may be nil. If the server finds the status invalid,
// downgrade rewrites it for an older CRD, and it is offered once more.
func (s *store) updateStatus(ctx context.Context, key Key, merge func(Object), downgrade func(jsonFields)) (wrote bool, err error) {
	cached := s.get(key)
	if cached == nil {
		return false, nil
	}
	changes, err := s.changes(cached, merge)
	if err != nil || !changes {
		return false, err
	}
	err = retryConflicts(func() (err error) {
		wrote, err = s.writeStatus(ctx, key, merge, downgrade)
		return err
	})
	if err != nil && !saysGone(err, key) {
		return false, fmt.Errorf("writing the status of %s: %w", s.ref(key), err)
	}
	return wrote, nil
}

// changes tries an edit on a copy of a cached object, so that one which changes nothing
// costs no request.
func (s *store) changes(cached Object, edit func(Object)) (bool, error) {
	if broken, ok := cached.(*undecodable); ok {
		return false, Permanent(broken.err)
	}
	edited, err := s.copyOf(cached)
	if err != nil {
		return false, err
	}
	edit(edited)
	return !semanticallyEqual(cached, edited), nil
}

func retryConflicts(write func() error) error {
	return retry.OnError(retry.DefaultRetry, func(err error) bool { return apierrors.IsConflict(err) && !isOutdated(err) }, write)
}

// saysGone reports whether a 404 is about the object itself. A restarting API
// server also answers 404 for a whole resource whose CRD is installed, and that
// must be tried again.
func saysGone(err error, key Key) bool {
	var refusal *apierrors.StatusError
	if !apierrors.IsNotFound(err) || !errors.As(err, &refusal) {
		return false
	}
	details := refusal.ErrStatus.Details
	return details != nil && details.Name == key.Name
}

// writeStatus starts from the live object, because the cached one is stripped:
// sent back, it would erase an Ingress's last-applied annotation.
func (s *store) writeStatus(ctx context.Context, key Key, merge func(Object), downgrade func(jsonFields)) (bool, error) {
	informer, basis := s.informer.Load(), s.basisIn(ctx, key)
	served := informer.servedAs()
	path := resourcePath(s.kind.groupResource().WithVersion(served.version), key)
	var raw, reply json.RawMessage
	if err := informer.api.call(ctx, http.MethodGet, path, nil, &raw); err != nil {
		return false, err
	}
	live, err := s.decodeWhole(raw, served.version)
	if err != nil {
		return false, Permanent(err)
	}
	strip(live)
	if err := basis.checkSpec(live); err != nil {
		return false, err
	}
	read := &metav1.ObjectMeta{Generation: live.GetGeneration()}
	edit, err := editStatus(live, merge)
	if err != nil || reflect.DeepEqual(edit.before, edit.after) {
		return false, err
	}

	if downgrade != nil {
		// A field may be stored in the older form, which decodes the same. So all are written anew.
		maps.DeleteFunc(edit.before, func(name string, _ json.RawMessage) bool { return edit.after[name] != nil })
	}
	if served.statusSubresource {
		path += "/status"
	} else {
		edit.raisesGeneration = read.Generation
	}
	put := func() error {
		body, err := edit.applyTo(raw)
		if err != nil {
			return err
		}
		return informer.api.call(ctx, http.MethodPut, path, body, &reply)
	}
	err = put()
	if apierrors.IsInvalid(err) && downgrade != nil {
		downgrade(edit.after)
		err = put()
	}
	// Konglet's own loops are woken when the watch brings the write, and need not see it sooner.
	if err != nil || s.own {
		return err == nil, err
	}
	if written := informer.takeWrite(key, reply); written != nil {
		basis.follow(read, written)
	}
	return true, nil
}

// A statusEdit is what a merge has done to a status, as far as the Go type shows it.
type statusEdit struct {
	before, after jsonFields
	// raisesGeneration is the object's generation if writing the status raises that, as
	// it does on a CRD that has no status subresource. Otherwise it is zero.
	raisesGeneration int64
	// goType is the object's struct.
	goType reflect.Type
}

func editStatus(obj Object, merge func(Object)) (edit statusEdit, err error) {
	edit.goType = reflect.TypeOf(obj).Elem()
	edit.before, err = statusFields(obj)
	if err != nil {
		return edit, err
	}
	merge(obj)
	edit.after, err = statusFields(obj)
	return edit, err
}

func statusFields(obj Object) (jsonFields, error) {
	data, err := json.Marshal(obj)
	if err != nil {
		return nil, err
	}
	var whole struct{ Status jsonFields }
	return whole.Status, json.Unmarshal(data, &whole)
}

// applyTo returns an object with the edit made to its status, and all else as it came.
func (e statusEdit) applyTo(raw []byte) (object jsonFields, err error) {
	var stored, before, after map[string]any
	if err := errors.Join(json.Unmarshal(raw, &object), recode(e.before, &before), recode(e.after, &after)); err != nil {
		return nil, err
	}
	if object["status"] != nil {
		if err := utiljson.Unmarshal(object["status"], &stored); err != nil {
			return nil, err
		}
	}
	whole := func(status map[string]any) map[string]any { return map[string]any{"status": status} }
	edited := whole(replayFields(stored, before, after))
	keepEmptiedStructs(e.goType, edited, whole(stored), whole(before), whole(after))
	status := completeNewObjects(edited["status"].(map[string]any), stored, after)
	if e.raisesGeneration > 0 {
		carryGeneration(status, e.raisesGeneration)
	}
	object["status"], err = json.Marshal(status)
	return object, err
}

// completeNewObjects gives each object that an edit has added all the fields of its Go type.
// The zero ones were not changed, but a schema may require them. An object that was edited
// gets only the false and 0 that it lacks, since setting those does not show as a change.
func completeNewObjects(edited, stored, after map[string]any) map[string]any {
	if len(stored) == 0 {
		return after
	}
	for name, value := range after {
		if edited[name] == nil && (value == false || value == int64(0)) {
			edited[name] = value
		}
	}
	for name, value := range edited {
		inner, isObject := value.(map[string]any)
		storedInner, _ := stored[name].(map[string]any)
		afterInner, known := after[name].(map[string]any)
		if isObject && known && !reflect.DeepEqual(inner, storedInner) {
			edited[name] = completeNewObjects(inner, storedInner, afterInner)
		}
	}
	return edited
}

// carryGeneration raises each observedGeneration that is current, whoever wrote it. The
// write that it is part of would otherwise outdate them all, and be followed by another.
func carryGeneration(value any, current int64) {
	switch value := value.(type) {
	case map[string]any:
		if value["observedGeneration"] == current {
			value["observedGeneration"] = current + 1
		}
		for _, field := range value {
			carryGeneration(field, current)
		}
	case []any:
		for _, item := range value {
			carryGeneration(item, current)
		}
	}
}

func (s *store) copyOf(obj Object) (Object, error) {
	if copier, ok := obj.(runtime.Object); ok {
		// The method may be that of a type which the host's only embeds.
		if copied, ok := copier.DeepCopyObject().(Object); ok && reflect.TypeOf(copied) == s.goType {
			return copied, nil
		}
	}
	data, err := json.Marshal(obj)
	if err != nil {
		return nil, err
	}
	return s.decodeWhole(data, "")
}

// semanticallyEqual compares exactly if it meets an unexported field, as in a
// time.Time. apimachinery panics there, since generated types have none.
func semanticallyEqual(a, b any) (equal bool) {
	defer func() {
		if recover() != nil {
			equal = reflect.DeepEqual(a, b)
		}
	}()
	return equality.Semantic.DeepEqual(a, b)
}

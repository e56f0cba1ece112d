package konglet

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"reflect"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/client-go/util/retry"
)

// jsonFields is an object, or its status, opened one level deep. What is not
// touched goes back as it came, including fields that the Go type lacks.
type jsonFields map[string]json.RawMessage

// updateStatus is [Cache.UpdateStatus], and also reports whether it wrote.
// downgrade may be nil. If the server finds the status invalid, downgrade rewrites
// it for an older CRD, and it is offered once more.
func (s *store) updateStatus(ctx context.Context, key Key, merge func(Object), downgrade func(jsonFields)) (wrote bool, err error) {
	cached := s.get(key)
	if broken, ok := cached.(*undecodable); ok {
		return false, Permanent(broken.err)
	}
	if cached == nil {
		return false, nil
	}
	merged, err := s.copyOf(cached)
	if err != nil {
		return false, err
	}
	merge(merged)
	if !s.predatesOurWrite(cached) && semanticallyEqual(cached, merged) {
		return false, nil
	}
	informer := s.informer.Load()
	if informer == nil {
		s.put(merged)
		return true, nil
	}
	err = retry.RetryOnConflict(retry.DefaultRetry, func() (err error) {
		wrote, err = s.writeStatus(ctx, informer, key, merge, downgrade)
		return err
	})
	if err != nil && !saysGone(err, key) {
		return false, fmt.Errorf("writing the status of %s: %w", s.ref(key), err)
	}
	return wrote, nil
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
func (s *store) writeStatus(ctx context.Context, informer *informer, key Key, merge func(Object), downgrade func(jsonFields)) (bool, error) {
	served := informer.servedAs()
	path := resourcePath(s.kind.groupResource().WithVersion(served.version), key)
	var raw json.RawMessage
	if err := informer.api.call(ctx, http.MethodGet, path, nil, &raw); err != nil {
		return false, err
	}
	live, err := s.decodeWhole(raw, served.version)
	if err != nil {
		return false, Permanent(err)
	}
	strip(live)
	before, err := statusFields(live)
	if err != nil {
		return false, err
	}
	merge(live)
	after, err := statusFields(live)
	if err != nil || maps.EqualFunc(before, after, func(a, b json.RawMessage) bool { return bytes.Equal(a, b) }) {
		return false, err
	}

	s.noteWriteOver(live)
	if served.statusSubresource {
		path += "/status"
	}
	put := func() error {
		body, err := replaceStatus(raw, before, after)
		if err != nil {
			return err
		}
		return informer.api.call(ctx, http.MethodPut, path, body, nil)
	}
	err = put()
	if apierrors.IsInvalid(err) && downgrade != nil {
		downgrade(after)
		err = put()
	}
	return err == nil, err
}

func (s *store) noteWriteOver(live Object) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.overwritten == nil {
		s.overwritten = map[Key]string{}
	}
	if s.get(keyOf(live)) != nil {
		s.overwritten[keyOf(live)] = live.GetResourceVersion()
	}
}

// predatesOurWrite reports whether the cached object is older than our last write
// to it. If so, a status that equals the cached one may still differ from the live
// one, and cannot be skipped.
func (s *store) predatesOurWrite(cached Object) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	version, wrote := s.overwritten[keyOf(cached)]
	if !wrote {
		return false
	}
	if order, err := resourceversion.CompareResourceVersion(cached.GetResourceVersion(), version); err != nil || order <= 0 {
		return true
	}
	delete(s.overwritten, keyOf(cached))
	return false
}

func statusFields(obj Object) (jsonFields, error) {
	data, err := json.Marshal(obj)
	if err != nil {
		return nil, err
	}
	var whole struct{ Status jsonFields }
	return whole.Status, json.Unmarshal(data, &whole)
}

// replaceStatus applies to a raw object the change from before to after.
func replaceStatus(raw []byte, before, after jsonFields) (jsonFields, error) {
	var object, stored jsonFields
	if err := json.Unmarshal(raw, &object); err != nil {
		return nil, err
	}
	if object["status"] != nil {
		if err := json.Unmarshal(object["status"], &stored); err != nil {
			return nil, err
		}
	}
	status := jsonFields{}
	for name, value := range stored {
		if before[name] == nil {
			status[name] = value
		}
	}
	maps.Copy(status, after)
	var err error
	object["status"], err = json.Marshal(status)
	return object, err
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

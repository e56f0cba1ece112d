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

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/client-go/util/retry"
)

// UpdateStatus has merge change the status of a copy of the object, and writes
// the result unless it is equal. merge is first tried on the cached object, and
// then on the live one until there is no conflict, so it must be safe to repeat.
// Nothing but status is written, and an object that is gone is no error.
//
// It needs the verbs get on the resource and update on its status.
func (c *Cache[T]) UpdateStatus(ctx context.Context, key Key, merge func(T)) error {
	_, err := c.store.updateStatus(ctx, key, func(obj Object) { merge(obj.(T)) }, nil)
	return err
}

// jsonFields is an object, or its status, opened one level deep. What is not
// touched goes back as it came, including fields that the Go type lacks.
type jsonFields map[string]json.RawMessage

// updateStatus reports whether it wrote. If the server finds the status invalid
// and there is a recode, it is offered once more as recode leaves it.
func (s *store) updateStatus(ctx context.Context, key Key, merge func(Object), recode func(jsonFields)) (wrote bool, err error) {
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
		wrote, err = s.writeStatus(ctx, informer, key, merge, recode)
		return err
	})
	if err != nil && !saysGone(err, key) {
		return false, fmt.Errorf("writing the status of %s: %w", s.ref(key), err)
	}
	return wrote, nil
}

// saysGone tells the 404 for an object from that for its whole resource, which
// a restarting API server gives for installed CRDs.
func saysGone(err error, key Key) bool {
	var refusal *apierrors.StatusError
	return apierrors.IsNotFound(err) && errors.As(err, &refusal) && valueOf(refusal.ErrStatus.Details).Name == key.Name
}

// writeStatus starts from the live object, because the cached one is stripped:
// sent back, it would erase an Ingress's last-applied annotation.
func (s *store) writeStatus(ctx context.Context, informer *informer, key Key, merge func(Object), recode func(jsonFields)) (bool, error) {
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
	if err = put(); apierrors.IsInvalid(err) && recode != nil {
		recode(after)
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

// predatesOurWrite reports whether the watch has yet to bring back our last
// write. Till then, a status that equals the cached one may still be news.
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
	var holder struct{ Status jsonFields }
	return holder.Status, json.Unmarshal(data, &holder)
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

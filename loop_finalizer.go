package konglet

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
)

// A Finalizer keeps a loop's objects from going before the loop has cleaned up after them.
// It is added before an object is first reconciled, if the object passes the loop's
// Predicates. The loop needs the verbs get and patch on its own kind.
//
// An object that leaves the Cache's selectors keeps the finalizer, and cannot be deleted
// until it comes back or someone removes that.
type Finalizer struct {
	// Name goes in metadata.finalizers, such as "example.com/bucket".
	Name string
	// Cleanup is called in place of the loop's function for an object that is being deleted,
	// which is still in the Cache. The finalizer is removed once it returns no error and
	// no RequeueAfter. It must be safe to repeat.
	Cleanup ReconcileFunc
}

func (f Finalizer) validate() error {
	switch {
	case f.Name == "" && f.Cleanup == nil:
		return nil
	case f.Cleanup == nil:
		return errors.New("its Finalizer has no Cleanup")
	case !strings.Contains(f.Name, "/") || len(validation.IsQualifiedName(f.Name)) > 0:
		return fmt.Errorf("its Finalizer's name %q is not of the form example.com/name", f.Name)
	}
	return nil
}

func (f Finalizer) isOn(obj Object) bool {
	return f.Name != "" && slices.Contains(obj.GetFinalizers(), f.Name)
}

// awaitsCleanup is the predicate by which such an object wakes its loop, whatever the host's say.
func (f Finalizer) awaitsCleanup(c Change) bool {
	return c.New != nil && c.New.GetDeletionTimestamp() != nil && f.isOn(c.New)
}

// reconcileOrFinalize calls the one of the host's functions that the object is due for.
func (l *Loop) reconcileOrFinalize(ctx context.Context, key Key) (Result, error) {
	f := l.options.Finalizer
	if f.Name == "" {
		return l.reconcile(ctx, key)
	}
	obj, own := l.store.get(key), Trigger{predicates: l.options.Predicates}
	if obj != nil && obj.GetDeletionTimestamp() == nil && !f.isOn(obj) && own.passes(Change{Type: Created, New: obj}, logr.FromContextOrDiscard(ctx)) {
		var err error
		obj, err = l.store.patchMetadata(ctx, key, func(live Object) {
			if live.GetDeletionTimestamp() == nil && !f.isOn(live) {
				live.SetFinalizers(append(live.GetFinalizers(), f.Name))
			}
		})
		if err != nil {
			return Result{}, unlessGone(err)
		}
	}
	switch {
	case obj == nil || obj.GetDeletionTimestamp() == nil:
		return l.reconcile(ctx, key)
	case !f.isOn(obj):
		return Result{}, nil // Anything made for it now would never be cleaned up.
	}
	result, err := f.Cleanup(ctx, key)
	if err != nil || result.RequeueAfter > 0 {
		return result, err
	}
	_, err = l.store.patchMetadata(ctx, key, func(live Object) {
		live.SetFinalizers(slices.DeleteFunc(live.GetFinalizers(), func(name string) bool { return name == f.Name }))
	})
	return Result{}, unlessGone(err)
}

// patchMetadata works even on an object that does not decode, which could otherwise never go.
func (s *store) patchMetadata(ctx context.Context, key Key, edit func(Object)) (Object, error) {
	client, err := s.client()
	if err != nil {
		return nil, err
	}
	metadata := &store{kind: s.kind, goType: reflect.TypeFor[*metav1.PartialObjectMetadata]()}
	obj, err := metadata.patch(ctx, client, key, edit)
	if err != nil {
		return nil, fmt.Errorf("writing the finalizers of %s: %w", s.ref(key), err)
	}
	return obj, nil
}

func unlessGone(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

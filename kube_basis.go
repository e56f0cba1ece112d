package konglet

import (
	"context"
	"errors"
	"sync/atomic"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

// A basis is the version of an object that a host has judged. What it has concluded must
// not be written to an object that has since been replaced, or given another spec.
type basis struct {
	resource schema.GroupResource
	key      Key
	uid      types.UID
	// generation follows the host's own writes.
	generation atomic.Int64
}

type basisKey struct{}

// withBasis notes the object that is cached now, unless ctx has an earlier note of it.
func (s *store) withBasis(ctx context.Context, key Key) context.Context {
	obj := s.get(key)
	if obj == nil || s.basisIn(ctx, key) != nil {
		return ctx
	}
	b := &basis{resource: s.kind.groupResource(), key: key, uid: obj.GetUID()}
	b.generation.Store(obj.GetGeneration())
	return context.WithValue(ctx, basisKey{}, b)
}

// basisIn returns nil if ctx has no basis for this object. The methods of a nil basis do nothing.
func (s *store) basisIn(ctx context.Context, key Key) *basis {
	if b, ok := ctx.Value(basisKey{}).(*basis); ok && b.resource == s.kind.groupResource() && b.key == key {
		return b
	}
	return nil
}

// An outdatedError is a conflict that only a new reconcile can get past.
type outdatedError struct{ *apierrors.StatusError }

func isOutdated(err error) bool { return errors.As(err, new(outdatedError)) }

func (b *basis) outdated(why string) error {
	return outdatedError{apierrors.NewConflict(b.resource, b.key.Name, errors.New(why))}
}

func (b *basis) checkIdentity(live Object) error {
	if b != nil && live.GetUID() != b.uid {
		return b.outdated("it has been deleted and created again since it was read")
	}
	return nil
}

func (b *basis) checkSpec(live Object) error {
	if b != nil && live.GetUID() == b.uid && live.GetGeneration() != b.generation.Load() {
		return b.outdated("its spec has changed since it was read")
	}
	return b.checkIdentity(live)
}

// follow takes in a write of the host's own, unless another's change came before it.
func (b *basis) follow(before, after Object) {
	if b != nil {
		b.generation.CompareAndSwap(before.GetGeneration(), after.GetGeneration())
	}
}

package konglet

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

func TestSecretContentsAreHeldOnlyWhileReferredTo(t *testing.T) {
	s := loadScenario(t, "testdata/resolve/listener-certificates.in.yaml")
	r := s.resolve(t, s.objects)
	held := func(name string) bool {
		return r.cells[cellID{tableObjects, contentsRef(ObjectRef{kindSecret, "default", name})}] != nil
	}
	if !held("a") || held("unused") {
		t.Fatalf("holds the used Secret: %t, the unused one: %t", held("a"), held("unused"))
	}
	r.set(ObjectRef{Kind: kindGatewayClass, Name: "kong"}, nil)
	r.recompute()
	if held("a") {
		t.Error("a Secret's contents outlive the last reference to it")
	}
}

func TestForbiddenSecretCostsNoOther(t *testing.T) {
	s := loadScenario(t, "testdata/late-secrets.yaml")
	r := s.newResolver()
	for _, o := range s.objects {
		r.set(o.ref, o.object)
	}
	synctest.Test(t, func(t *testing.T) {
		err := r.fetchContents(t.Context(), func(ctx context.Context, ref ObjectRef) (*contents, error) {
			if ref.Name == "settings" {
				return nil, apierrors.NewForbidden(schema.GroupResource{}, ref.Name, nil)
			}
			if !sleep(ctx, time.Second) {
				return nil, ctx.Err()
			}
			return s.objects[slices.IndexFunc(s.objects, func(o *manifest) bool { return o.ref == ref })].contents, nil
		})
		if names := r.snapshot().ServerNames; !apierrors.IsForbidden(err) || len(names) != 1 || len(r.unfetched) != 1 {
			t.Errorf("got %v, %d certificates, and %v left to fetch", err, len(names), r.unfetched)
		}
	})
}

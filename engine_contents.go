package konglet

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// fetchWorkers is how many Secrets are fetched at once.
const fetchWorkers = 8

// contents are the data of a Secret or ConfigMap. Those kinds are watched by
// metadata alone, since most of a cluster's Secrets are none of our business.
// Contents are fetched when a rule asks, and held only while some rule reads them.
type contents struct {
	metav1.ObjectMeta
	// version is the resourceVersion of the metadata that prompted the fetch.
	version string
	data    map[string][]byte
	err     error
}

// contentsRef names the cell that holds an object's contents.
func contentsRef(ref ObjectRef) ObjectRef {
	ref.Kind += " contents"
	return ref
}

// contents returns the data of a Secret or ConfigMap. If they are not at hand it
// returns an error, and asks for them. The rule is then run again once they have
// been fetched, before its result goes anywhere.
func (v *view) contents(ref ObjectRef) (map[string][]byte, error) {
	meta := get[Object](v, ref)
	if meta == nil {
		return nil, fmt.Errorf("%s: %w", ref, errNotFound)
	}
	cached := get[*contents](v, contentsRef(ref))
	if cached == nil || cached.version != meta.GetResourceVersion() {
		v.resolver.unfetched[ref] = struct{}{}
	}
	switch {
	case cached == nil:
		return nil, fmt.Errorf("%s: it could not be read", ref)
	case cached.err != nil:
		return nil, fmt.Errorf("%s: %w", ref, cached.err)
	}
	return cached.data, nil
}

// A fetchFunc reads an object's contents. An object that is gone is no error: its
// contents say so.
type fetchFunc func(context.Context, ObjectRef) (*contents, error)

// fetchFrom returns the fetchFunc that asks an API server.
func fetchFrom(client *api, rows map[string]*kindRow) fetchFunc {
	return func(ctx context.Context, ref ObjectRef) (*contents, error) {
		row := rows[ref.Kind]
		object, err := client.listByName(ctx, row.Kind, ref.key())
		if err != nil {
			return nil, err
		}
		if object == nil {
			return &contents{err: errNotFound}, nil
		}
		data, err := row.decodeContents(object)
		return &contents{data: data}, err
	}
}

// fetchContents recomputes, fetches the contents that rules have asked for, and
// repeats until they ask for no more. After an error, whatever is still missing is
// left for the next call. A forbidden object is left likewise, but does not stop the
// others, since the config goes out without it.
func (r *resolver) fetchContents(ctx context.Context, fetch fetchFunc) error {
	var forbiddenErr error
	forbidden := map[ObjectRef]bool{}
	for r.recompute(); len(r.unfetched) > len(forbidden); r.recompute() {
		refs := slices.DeleteFunc(slices.Collect(maps.Keys(r.unfetched)), func(ref ObjectRef) bool { return forbidden[ref] })
		fetched, errs := make([]*contents, len(refs)), make([]error, len(refs))
		group, ctx := errgroup.WithContext(ctx)
		group.SetLimit(fetchWorkers)
		for i, ref := range refs {
			meta := r.cells[cellID{tableObjects, ref}]
			if meta == nil || meta.object == nil || r.cells[cellID{tableObjects, contentsRef(ref)}] == nil {
				delete(r.unfetched, ref) // It is gone, or no longer wanted.
				continue
			}
			group.Go(func() error {
				cached, err := fetch(ctx, ref)
				if err == nil {
					cached.version, fetched[i] = meta.object.GetResourceVersion(), cached
					return nil
				}
				errs[i] = fmt.Errorf("reading %s: %w", ref, err)
				if apierrors.IsForbidden(err) {
					return nil
				}
				return errs[i]
			})
		}
		err := group.Wait()
		for i, cached := range fetched {
			if cached != nil {
				delete(r.unfetched, refs[i])
				r.set(contentsRef(refs[i]), cached)
			} else if errs[i] != nil {
				forbidden[refs[i]], forbiddenErr = true, errs[i]
			}
		}
		if err != nil {
			r.recompute()
			return err
		}
	}
	return forbiddenErr
}

package konglet

import (
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// A trial lets a rule's functions see the cluster as it would be with one object
// changed. It has a resolver of its own, which it fills from the caches as the
// functions read, so it neither disturbs the pipeline nor keeps it waiting.
type trial struct {
	controller *Controller
	resolver   *resolver
	loaded     map[ObjectRef]bool
}

// newTrial takes a nil object for one that is not there.
func newTrial(c *Controller, ref ObjectRef, obj Object) *trial {
	t := &trial{controller: c, resolver: newResolver(&c.config), loaded: map[ObjectRef]bool{}}
	t.put(ref, obj)
	if secret, ok := obj.(*corev1.Secret); ok {
		t.put(contentsRef(ref), &contents{version: secret.ResourceVersion, data: secret.Data})
	}
	return t
}

// put goes past the rules, none of which is ever run.
func (t *trial) put(ref ObjectRef, obj Object) {
	t.resolver.cell(cellID{objects, ref}).object, t.loaded[ref] = obj, true
}

// run calls decide until it has had all the objects that it reads.
func (t *trial) run(ctx context.Context, decide func(*view)) error {
	for known := -1; known != len(t.loaded); {
		known = len(t.loaded)
		v := &view{Config: t.resolver.config, resolver: t.resolver}
		decide(v)
		for _, read := range v.reads {
			if s := t.controller.storeOf(read.Kind); s != nil && !t.loaded[read.ObjectRef] {
				t.put(read.ObjectRef, s.get(read.key()))
			}
		}
		for ref := range t.resolver.unfetched {
			held, err := t.controller.api.fetchContents(ctx, t.resolver.kinds[ref.Kind].Kind, ref.key())
			if err != nil {
				return err
			}
			held.version = get[Object](v, ref).GetResourceVersion()
			t.put(contentsRef(ref), held)
			delete(t.resolver.unfetched, ref)
		}
	}
	return nil
}

// storeOf returns nil for a kind that is not one of Konglet's, or is switched off.
func (c *Controller) storeOf(kind string) *store {
	if i := slices.IndexFunc(c.pipeline.kinds, func(l *loop) bool { return l.name == kind }); i >= 0 {
		return c.pipeline.kinds[i].store
	}
	return nil
}

// cachedWhere returns the objects of a kind for which match holds, in order.
func cachedWhere[T Object](c *Controller, kind string, match func(T) bool) (refs []ObjectRef) {
	s := c.storeOf(kind)
	if s == nil {
		return nil
	}
	found := slices.DeleteFunc(s.indexer.List(), func(obj any) bool { typed, ok := obj.(T); return !ok || !match(typed) })
	for _, obj := range sorted[T](found) {
		refs = append(refs, refOf(kind, obj))
	}
	return refs
}

// usersOf returns the objects that are in a group now, oldest first.
func (p *pipeline) usersOf(ctx context.Context, group ObjectRef) (users []ObjectRef, err error) {
	answered := make(chan struct{})
	question := func() {
		defer close(answered)
		if !p.synced {
			err = errors.New("it has yet to read the cluster")
		} else if p.resolver.cells[cellID{groups, group}] != nil { // A view would leave an empty cell behind.
			for _, user := range (&view{resolver: p.resolver}).users(group) {
				users = append(users, user.ref)
			}
		}
	}
	select {
	case p.questions <- question:
		<-answered
		return users, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

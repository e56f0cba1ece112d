package konglet

import "reflect"

// This file lets rules share work. A plugin that a thousand routes name is parsed
// once, and they all hold the same bytes. It also lets them depend on a part of something,
// so that a change to the rest does not run them again.

// A derivation is the value of a cell in tableDerived. The cell is dirty while the value
// is out of date.
type derivation struct {
	value any
	// projection computes the value anew. It is nil for a value of derive, which the next rule
	// to read it computes.
	projection func(*view) any
	// missed is what the computation had to do without. Each reader does without it too.
	missed shortfall
}

func (d *derivation) incomplete() bool {
	return d != nil && len(d.missed.inFlight)+len(d.missed.unread)+len(d.missed.outdated) > 0
}

// derive returns what compute makes of the objects that it reads. The value is kept
// under its name for as long as some rule reads it and none of those objects changes.
//
// So name must stand for one computation. compute must read all that can change
// through its own view, and no result of a rule. The value must not be changed.
func derive[T any](v *view, name ObjectRef, compute func(*view) T) T {
	c := v.read(tableDerived, name)
	if c.derived == nil || c.dirty {
		v.resolver.rederive(c, func(inner *view) any { return compute(inner) })
	}
	if missed := c.derived.missed; c.derived.incomplete() {
		// The rule reads the inputs itself, so that it is run again after the last of its
		// fetches, and not after each.
		v.reads = append(v.reads, c.reads...)
		v.inFlight, v.unread = append(v.inFlight, missed.inFlight...), append(v.unread, missed.unread...)
		v.outdated = append(v.outdated, missed.outdated...)
	}
	return c.derived.value.(T)
}

func (r *resolver) rederive(c *cell, compute func(*view) any) {
	inner := r.newView()
	c.derived, c.dirty = nil, false
	// The reads are recorded after a panic too, so that the rule is tried again. What the
	// rule itself has read is not yet on record, so nothing may be swept until it ends.
	defer func() { r.unswept = append(r.unswept, replaceReads(c, distinct(inner.reads))...) }()
	value := compute(inner)
	c.derived = &derivation{value: value, missed: shortfall{distinct(inner.inFlight), distinct(inner.unread), distinct(inner.outdated)}}
}

// project returns a small thing that compute makes of what it reads, such as whether a
// Namespace has some label. When any of that changes, compute is called again, and the rules
// that have read the value are run again only if it differs.
//
// name must stand for one computation, as for derive. compute may read objects and the
// results of earlier stages, but no contents and no value of derive. It is called between
// stages too, so it must expect anything to be missing.
func project[T any](v *view, name ObjectRef, compute func(*view) T) T {
	c := v.read(tableDerived, name)
	if c.derived == nil || c.dirty {
		v.resolver.reproject(c, func(inner *view) any { return compute(inner) })
	}
	return c.derived.value.(T)
}

func (r *resolver) reproject(c *cell, compute func(*view) any) {
	old := c.derived
	r.rederive(c, compute)
	c.derived.projection = compute
	if old != nil && !reflect.DeepEqual(old.value, c.derived.value) {
		r.markReaders(c)
	}
}

// settleProjections wakes the readers of those that have changed.
func (r *resolver) settleProjections() {
	for len(r.doubted) > 0 {
		doubted := r.doubted
		r.doubted = nil
		for _, c := range doubted {
			if c.dirty && c.readers.len() > 0 {
				r.settle(c)
			}
		}
	}
	r.sweepAfterRun()
}

// settle leaves a projection that panics to its readers, in which a panic costs only their own object.
func (r *resolver) settle(c *cell) {
	defer func() {
		if recover() != nil {
			r.markReaders(c)
		}
	}()
	r.reproject(c, c.derived.projection)
}

// outdate is mark for a derived cell. The readers of an incomplete value hear of the
// change from its inputs.
func (g *graph) outdate(c *cell) {
	if c.dirty {
		return
	}
	c.dirty = true
	switch {
	case c.isProjection():
		g.doubted = append(g.doubted, c)
	case !c.derived.incomplete():
		g.markReaders(c)
	}
}

func (c *cell) isProjection() bool { return c.derived != nil && c.derived.projection != nil }

func (g *graph) sweepAfterRun() {
	for _, c := range g.unswept {
		g.sweep(c)
	}
	g.unswept = nil
}

// An answer is the end of a computation that can fail. The error is kept as a value is.
type answer[T any] struct {
	value T
	err   error
}

func answering[T any](compute func(*view) (T, error)) func(*view) answer[T] {
	return func(v *view) (a answer[T]) {
		a.value, a.err = compute(v)
		return a
	}
}

// tryDerive is derive for a computation that can fail.
func tryDerive[T any](v *view, name ObjectRef, compute func(*view) (T, error)) (T, error) {
	a := derive(v, name, answering(compute))
	return a.value, a.err
}

// tryProject is project for a computation that can fail.
func tryProject[T any](v *view, name ObjectRef, compute func(*view) (T, error)) (T, error) {
	a := project(v, name, answering(compute))
	return a.value, a.err
}

// derivedName names a computation about an object.
func derivedName(what string, about ObjectRef) ObjectRef {
	about.Kind = what + " of a " + about.Kind
	return about
}

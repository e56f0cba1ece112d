package konglet

// This file lets rules share work. A plugin that a thousand routes name is parsed
// once, and they all hold the same bytes.

// A derivation is the value of a cell in tableDerived. The cell is dirty while the value
// is out of date. It is never queued, since the next rule to read it computes it.
type derivation struct {
	value any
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
	c.derived = &derivation{value, shortfall{distinct(inner.inFlight), distinct(inner.unread), distinct(inner.outdated)}}
}

// outdate is mark for a derived cell. The readers of an incomplete value hear of the
// change from its inputs.
func (g *graph) outdate(c *cell) {
	if c.dirty {
		return
	}
	c.dirty = true
	if !c.derived.incomplete() {
		g.markReaders(c)
	}
}

func (g *graph) sweepAfterRun() {
	for _, c := range g.unswept {
		g.sweep(c)
	}
	g.unswept = nil
}

// tryDerive is derive for a computation that can fail. The error is kept as a value is.
func tryDerive[T any](v *view, name ObjectRef, compute func(*view) (T, error)) (T, error) {
	type answer struct {
		value T
		err   error
	}
	a := derive(v, name, func(v *view) (a answer) {
		a.value, a.err = compute(v)
		return a
	})
	return a.value, a.err
}

// derivedName names a computation about an object.
func derivedName(what string, about ObjectRef) ObjectRef {
	about.Kind = what + " of a " + about.Kind
	return about
}

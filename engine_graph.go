package konglet

import (
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// This file has the record of who read what, and the view through which rules read.
// It works like a spreadsheet: inputs and results are cells, and a change to a cell
// marks its readers to be computed again.

// A table is one family of cells. Each stage has one, for the results of its
// rules. A few more hold what those start from.
type table = stage

const (
	// tableObjects has the objects of the cluster, and a few facts besides.
	tableObjects table = stageCount + iota
	// tableGroups has sets of cells, each named by an ObjectRef. Objects are put in
	// one by their row's index, and results by their uses.
	tableGroups
	// tableHeld has a result for each object whose earlier routes are still served. No rule
	// makes it, and it only keeps their Services in use.
	tableHeld
	// tableNotes has what results say about a topic. See note.
	tableNotes
	// tableDerived has what rules have worked out and share. See derive and project.
	tableDerived
)

// A cell is a value that knows who has read it. An empty cell exists for as
// long as it has readers, which is how a miss is remembered.
type cell struct {
	ObjectRef
	table table
	dirty bool
	// sibling is the next cell that has the same name, in another table.
	sibling *cell

	// The table says which of these five is the value.
	object  Object
	result  *result
	derived *derivation
	group   *group
	tally   tally

	readers cellSet
	reads   []*cell
	joined  []*cell // The groups that this cell is a member of.
}

// A cellSet is a list while it is small, as nearly all are. A map takes 200 bytes at least.
type cellSet struct {
	few  []*cell
	many map[*cell]struct{}
}

const fewCells = 16

func (s *cellSet) len() int { return len(s.few) + len(s.many) }

func (s *cellSet) all() iter.Seq[*cell] {
	if s.many != nil {
		return maps.Keys(s.many)
	}
	return slices.Values(s.few)
}

// add reports whether the cell is new.
func (s *cellSet) add(c *cell) bool {
	if _, has := s.many[c]; has || slices.Contains(s.few, c) {
		return false
	}
	if len(s.few) == fewCells {
		s.many = map[*cell]struct{}{}
		for _, earlier := range s.few {
			s.many[earlier] = struct{}{}
		}
		s.few = nil
	}
	if s.many != nil {
		s.many[c] = struct{}{}
	} else {
		s.few = append(s.few, c)
	}
	return true
}

func (s *cellSet) remove(c *cell) {
	delete(s.many, c)
	s.few = slices.DeleteFunc(s.few, func(other *cell) bool { return other == c })
}

// A graph says what to compute again after a change. It knows nothing of kinds.
type graph struct {
	// cells has the first of the siblings for each name.
	cells map[ObjectRef]*cell
	dirty [stageCount][]*cell
	// doubted are the projections whose inputs have changed.
	doubted []*cell
	// unswept are the cells that derived ones have stopped reading during the present run.
	unswept []*cell
}

// lookUp returns nil if there is no such cell.
func (g *graph) lookUp(in table, ref ObjectRef) *cell {
	c := g.cells[ref]
	for c != nil && c.table != in {
		c = c.sibling
	}
	return c
}

// cell is lookUp, but makes an empty cell if there is none.
func (g *graph) cell(in table, ref ObjectRef) *cell {
	c := g.lookUp(in, ref)
	if c == nil {
		c = &cell{ObjectRef: ref, table: in, sibling: g.cells[ref]}
		g.cells[ref] = c
	}
	return c
}

func (g *graph) forget(c *cell) {
	switch before := g.cells[c.ObjectRef]; {
	case before != c:
		for before.sibling != c {
			before = before.sibling
		}
		before.sibling = c.sibling
	case c.sibling != nil:
		g.cells[c.ObjectRef] = c.sibling
	default:
		delete(g.cells, c.ObjectRef)
	}
}

func (g *graph) mark(c *cell) {
	if c.table == tableDerived {
		g.outdate(c)
	} else if !c.dirty {
		c.dirty = true
		g.dirty[c.table] = append(g.dirty[c.table], c)
	}
}

// nextDirty returns a cell of one stage that has to be computed again, or nil.
func (g *graph) nextDirty(at stage) *cell {
	cells := g.dirty[at]
	if len(cells) == 0 {
		g.dirty[at] = nil // Frees the array that a large batch has grown.
		return nil
	}
	c := cells[len(cells)-1]
	g.dirty[at], c.dirty = cells[:len(cells)-1], false
	return c
}

func (g *graph) markReaders(c *cell) {
	for reader := range c.readers.all() {
		g.mark(reader)
	}
}

// setReads replaces what a cell depends on.
func (g *graph) setReads(c *cell, reads []*cell) {
	for _, read := range replaceReads(c, reads) {
		g.sweep(read)
	}
}

// replaceReads is setReads, but returns the cells to sweep.
func replaceReads(c *cell, reads []*cell) (old []*cell) {
	if slices.Equal(c.reads, reads) {
		return nil
	}
	old = c.reads
	for _, read := range old {
		read.readers.remove(c)
	}
	c.reads = slices.Clone(reads)
	for _, read := range reads {
		read.readers.add(c)
	}
	return old
}

// sweep forgets a cell that holds nothing and that nothing depends on. It also
// forgets a Secret's contents, or a derived value, as soon as the last reader has gone.
func (g *graph) sweep(c *cell) {
	if c.readers.len() > 0 || g.lookUp(c.table, c.ObjectRef) != c {
		return
	}
	if c.table == tableDerived {
		g.forget(c)
		g.setReads(c, nil)
		return
	}
	_, onDemand := c.object.(*contents)
	empty := c.object == nil && c.result == nil && c.group.size()+len(c.tally) == 0
	idle := len(c.reads) == 0 && !c.dirty
	if onDemand || (empty && idle) {
		g.forget(c)
	}
}

// A view is all that a rule may look at. It records every read, misses
// included, so a rule is run again exactly when its answer may differ.
type view struct {
	*settings
	resolver *resolver
	reads    []*cell
	shortfall
}

func (v *view) read(table table, ref ObjectRef) *cell {
	c := v.resolver.cell(table, ref)
	v.reads = append(v.reads, c)
	v.resolver.visits++
	return c
}

// get returns nil if the object is missing or does not decode.
func get[T Object](v *view, ref ObjectRef) T {
	obj, _ := v.read(tableObjects, ref).object.(T)
	return obj
}

// find is like get, with an error that says whether the object is missing or does
// not decode.
func find[T Object](v *view, ref ObjectRef) (found T, err error) {
	switch obj := v.read(tableObjects, ref).object.(type) {
	case *undecodable:
		return found, obj.err
	case T:
		return obj, nil
	default:
		return found, fmt.Errorf("%s was %w", ref, errNotFound)
	}
}

// result returns what an earlier stage made of an object, or nil.
func (v *view) result(earlier stage, ref ObjectRef) *result {
	return v.read(earlier, ref).result
}

// A fact is an input that is not an object of the cluster. It poses as one so that
// it fits in a cell.
type fact[T any] struct {
	metav1.ObjectMeta
	value T
}

// These take the place of a kind in the ObjectRef of a fact.
const (
	factCapabilities = "the proxy's capabilities"
	// factAvailability has a fact for each kind, under its name.
	factAvailability = "the availability of a kind"
)

// factOf returns the zero value for a fact that has not been set.
func factOf[T any](v *view, ref ObjectRef) (value T) {
	if f := get[*fact[T]](v, ref); f != nil {
		value = f.value
	}
	return value
}

func (v *view) availability(kind string) availability {
	return factOf[availability](v, ObjectRef{Kind: factAvailability, Name: kind})
}

// row returns nil for a kind that is switched off. The table never changes, so
// reading it is not recorded.
func (v *view) row(kind string) *kindRow { return v.resolver.rows[kind] }

func (v *view) kinds() *kindSet { return v.resolver.kinds }

// capabilities returns what the proxy can do. While that is unknown it returns the
// zero value, which allows everything: a passing outage must not be written into
// status as a lasting refusal.
func (v *view) capabilities() *Capabilities {
	if known := factOf[*Capabilities](v, ObjectRef{Kind: factCapabilities}); known != nil {
		return known
	}
	return &Capabilities{}
}

// claims reports whether the proxy has a feature. As with capabilities, a proxy that has
// yet to say is taken to have them all. Where there is no data plane, none is claimed.
func (v *view) claims(feature gatewayv1.FeatureName) bool {
	known := get[*fact[*Capabilities]](v, ObjectRef{Kind: factCapabilities})
	named := func(claimed gatewayv1.FeatureName) bool {
		return claimed == feature || strings.TrimPrefix(string(claimed), ownFeatures) == string(feature)
	}
	return known != nil && (known.value == nil || slices.ContainsFunc(known.value.Features, named))
}

// knowsCapabilities is false until the data plane has said what it can do.
func (v *view) knowsCapabilities() bool {
	return get[*fact[*Capabilities]](v, ObjectRef{Kind: factCapabilities}) != nil
}

var errNotFound = errors.New("not found")

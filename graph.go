package konglet

import "slices"

// A table is one family of cells. The first two hold inputs. The others are the
// stages of resolving, in order: a rule reads the results of earlier stages only.
type table uint8

const (
	objects table = iota // What the cluster holds, and a few facts besides.
	groups               // Sets of cells: the indexes of objects, and the users of things.
	parents              // What routes attach to.
	drafts               // What each object asks for, taken alone.
	winners              // Who gets a name that several drafts claim.
	finals               // What depends on the drafts of others.
	tableCount
)

type cellID struct {
	table table
	ObjectRef
}

// A cell is a value that knows who has read it. An empty cell exists for as
// long as it has readers, which is how a miss is remembered.
type cell struct {
	cellID
	object  Object
	result  *result
	members map[*cell]struct{}

	readers map[*cell]struct{}
	reads   []*cell
	joined  []*cell // The groups that this cell is a member of.
	dirty   bool
}

// A graph says what to compute again after a change. It knows nothing of kinds.
type graph struct {
	cells map[cellID]*cell
	dirty [tableCount][]*cell
}

func (g *graph) cell(id cellID) *cell {
	c := g.cells[id]
	if c == nil {
		c = &cell{cellID: id}
		g.cells[id] = c
	}
	return c
}

func (g *graph) mark(c *cell) {
	if !c.dirty {
		c.dirty = true
		g.dirty[c.table] = append(g.dirty[c.table], c)
	}
}

// nextDirty returns a cell of the earliest stage that has work, or nil.
func (g *graph) nextDirty() *cell {
	for t, cells := range g.dirty {
		if len(cells) > 0 {
			c := cells[len(cells)-1]
			if g.dirty[t] = cells[:len(cells)-1]; len(cells) == 1 {
				g.dirty[t] = nil
			}
			c.dirty = false
			return c
		}
	}
	return nil
}

func (g *graph) markReaders(c *cell) {
	for reader := range c.readers {
		g.mark(reader)
	}
}

// setReads replaces what a cell depends on.
func (g *graph) setReads(c *cell, reads []*cell) {
	if slices.Equal(c.reads, reads) {
		return
	}
	old := c.reads
	for _, read := range old {
		delete(read.readers, c)
	}
	c.reads = slices.Clone(reads)
	for _, read := range reads {
		if read.readers == nil {
			read.readers = map[*cell]struct{}{}
		}
		read.readers[c] = struct{}{}
	}
	for _, read := range old {
		g.sweep(read)
	}
}

// setGroups replaces the groups that a cell belongs to, and returns the old and
// the new ones together. The caller sweeps them.
func (g *graph) setGroups(c *cell, names []ObjectRef) []*cell {
	old := c.joined
	for _, group := range old {
		delete(group.members, c)
	}
	c.joined = nil
	for _, name := range names {
		group := g.cell(cellID{groups, name})
		if _, twice := group.members[c]; twice {
			continue
		}
		if group.members == nil {
			group.members = map[*cell]struct{}{}
		}
		group.members[c] = struct{}{}
		c.joined = append(c.joined, group)
	}
	return append(old, c.joined...)
}

// sweep forgets a cell that holds nothing and that nothing depends on. A
// Secret's contents go with their last reader.
func (g *graph) sweep(c *cell) {
	if len(c.readers) > 0 || g.cells[c.cellID] != c {
		return
	}
	_, onDemand := c.object.(*contents)
	if onDemand || c.object == nil && c.result == nil && len(c.members) == 0 && len(c.reads) == 0 && !c.dirty {
		delete(g.cells, c.cellID)
	}
}

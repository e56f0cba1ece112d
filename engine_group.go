package konglet

import (
	"cmp"
	"iter"
	"slices"
)

// This file has the two ways in which a rule learns about many objects at once. Groups have
// the objects or results themselves. Notes have only what those say, each value once.

// A group is the value of a cell in tableGroups.
type group struct {
	members cellSet
	// sorted has the members too, from the first time that their order is asked for.
	sorted []*cell
}

// size is zero for a nil group.
func (g *group) size() int {
	if g == nil {
		return 0
	}
	return g.members.len()
}

// inOrder returns the members, oldest first. The list is good until the group changes.
func (g *group) inOrder() []*cell {
	if g == nil {
		return nil
	}
	if g.sorted == nil {
		g.sorted = slices.SortedFunc(g.members.all(), compareMembers)
	}
	return g.sorted
}

// add reports whether the member is new.
func (g *group) add(c *cell) bool {
	isNew := g.members.add(c)
	if isNew && g.sorted != nil {
		at, _ := slices.BinarySearchFunc(g.sorted, c, compareMembers)
		g.sorted = slices.Insert(g.sorted, at, c)
	}
	return isNew
}

func (g *group) remove(c *cell) {
	g.members.remove(c)
	// The member has changed already, so its age no longer says where it is.
	if at := slices.Index(g.sorted, c); at >= 0 {
		g.sorted = slices.Delete(g.sorted, at, at+1)
	}
}

// compareMembers puts objects before results.
func compareMembers(a, b *cell) int {
	switch {
	case a.result != nil && b.result != nil:
		return compareResults(a.result, b.result)
	case a.result != nil:
		return 1
	case b.result != nil:
		return -1
	default:
		return cmp.Or(compareAge(a.object, b.object), cmp.Compare(a.Kind, b.Kind))
	}
}

// setGroups replaces the groups that a cell belongs to, and returns the old and
// the new ones together. The caller sweeps them.
func (g *graph) setGroups(c *cell, names []ObjectRef) []*cell {
	old := c.joined
	for _, left := range old {
		left.group.remove(c)
	}
	c.joined = nil
	for _, name := range names {
		joined := g.cell(tableGroups, name)
		if joined.group == nil {
			joined.group = &group{}
		}
		if joined.group.add(c) {
			c.joined = append(c.joined, joined)
		}
	}
	return append(old, c.joined...)
}

// eachIndexed returns the objects that their kind's row files under a group, oldest first.
func eachIndexed[T Object](v *view, name ObjectRef) iter.Seq[T] {
	members := v.read(tableGroups, name).group.inOrder()
	return func(yield func(T) bool) {
		for _, member := range members {
			v.resolver.visits++
			if obj, ok := member.object.(T); ok && !yield(obj) {
				return
			}
		}
	}
}

func indexed[T Object](v *view, name ObjectRef) []T { return slices.Collect(eachIndexed[T](v, name)) }

// users returns the results that list ref among their uses, oldest first.
func (v *view) users(ref ObjectRef) (users []*result) {
	for _, member := range v.read(tableGroups, ref).group.inOrder() {
		users = append(users, member.result)
	}
	v.resolver.visits += len(users)
	return users
}

// firstUser is the first of v.users(ref), or nil, in constant time.
func (v *view) firstUser(ref ObjectRef) *result {
	if members := v.read(tableGroups, ref).group.inOrder(); len(members) > 0 {
		return members[0].result
	}
	return nil
}

// countUsers is len(v.users(ref)) in constant time.
func (v *view) countUsers(ref ObjectRef) int { return v.read(tableGroups, ref).group.size() }

// hasUsers is for a group that many rules ask about. They are run again only when the answer changes.
func (v *view) hasUsers(ref ObjectRef) bool {
	return project(v, derivedName("the use", ref), func(v *view) bool { return v.countUsers(ref) > 0 })
}

// oldestUser says who wins a name that several objects claim: the first of its users.
func (v *view) oldestUser(name ObjectRef) ObjectRef {
	return projectIfShared(v, "the oldest user", name, func(v *view) ObjectRef { return orEmpty(v.firstUser(name)).ref })
}

// projectIfShared is project for what the users of a group ask about it. Most names have one
// claimant, and are not worth the memory.
func projectIfShared[T any](v *view, what string, name ObjectRef, compute func(*view) T) T {
	if c := v.resolver.lookUp(tableGroups, name); c == nil || c.group.size() < 2 {
		return compute(v)
	}
	return project(v, derivedName(what, name), compute)
}

// A note is something that a result says about a topic, such as that it reaches a policy
// through some Gateway. Thousands of results may say the same, and whoever reads the topic
// is run again only when the first says it or the last stops.
type note struct {
	topic ObjectRef
	// value is comparable. All the notes on one topic have the same type.
	value any
}

func (res *result) note(topic ObjectRef, value any) {
	res.notes = append(res.notes, note{topic, value})
}

// A tally is the value of a cell in tableNotes. It counts the notes that have each value.
type tally map[any]int

// replaceNotes takes back one result's old notes, and adds its new ones.
func (g *graph) replaceNotes(old, notes []note) {
	for _, n := range notes {
		c := g.cell(tableNotes, n.topic)
		if c.tally == nil {
			c.tally = tally{}
		}
		c.tally[n.value]++
		if c.tally[n.value] == 1 {
			g.markReaders(c)
		}
	}
	for _, n := range old {
		c := g.lookUp(tableNotes, n.topic)
		c.tally[n.value]--
		if c.tally[n.value] == 0 {
			delete(c.tally, n.value)
			g.markReaders(c)
			g.sweep(c)
		}
	}
}

// noted returns the distinct values that results of earlier stages have noted on a topic, in no order.
func noted[T comparable](v *view, topic ObjectRef) iter.Seq[T] {
	counts := v.read(tableNotes, topic).tally
	v.resolver.visits += len(counts)
	return func(yield func(T) bool) {
		for value := range counts {
			if !yield(value.(T)) {
				return
			}
		}
	}
}

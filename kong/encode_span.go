package kong

import (
	"slices"

	"github.com/konglet/konglet"
)

// Even to look at every part of a large config takes milliseconds, which go on fetching them from
// memory. So neighbours are gathered into spans, and the entities of a span in which nothing
// has changed are copied from the last document.

// A span is the parts of some consecutive objects, all far within their budgets. Every call of
// encode either repeats it or takes it apart, so it always refers to the last document.
type span struct {
	first, last *part
	length      int
	// from and to bound its entities in each list.
	from, to [listCount]int32
	notes    []*partNotes

	// The rest decides whether it can be repeated.
	spoiled   bool
	endpoints []*konglet.Endpoints
	size      int64
	// mostTargets is what the parts were priced with: see [encoder.formAlone].
	mostTargets int
}

// spoil is for when one of the span's parts may have to be built again. A nil span ignores it.
func (s *span) spoil() {
	if s != nil {
		s.spoiled = true
	}
}

// includeAll brings some parts up to date, and adds them to the document.
func (e *encoder) includeAll(parts []*part) {
	var open *span
	for len(parts) > 0 {
		if s := parts[0].span; e.canRepeat(s, parts) {
			e.repeat(s)
			parts, open = parts[s.length:], nil
			continue
		}
		object, from := parts[:sameObject(parts)], e.lists.lengths
		parts = parts[len(object):]
		e.update(object)
		if slices.ContainsFunc(object, needsVisits) {
			open = nil
		} else if open == nil || open.length >= e.spanLength {
			open = &span{first: object[0], from: from, mostTargets: e.endpoints.most}
		}
		for _, p := range object {
			p.span = open
		}
		if open != nil {
			open.extend(object, e.lists.lengths)
		}
	}
}

// needsVisits reports whether a part depends on the time, or on a budget that it shares or is
// close to, or on endpoints that are missing. No span would notice when those change.
func needsVisits(p *part) bool {
	_, isName := p.item.(*konglet.ServerName)
	budgeted := p.price != nil && (p.price.services != nil || p.price.large || p.price.policy != nil)
	expires := p.notes != nil && !p.notes.notAfter.IsZero()
	lacksEndpoints := slices.ContainsFunc(p.targetSets, func(set *targetSet) bool { return slices.Contains(set.endpoints, nil) })
	return isName || p.form.closed != "" || budgeted || expires || lacksEndpoints
}

func (s *span) extend(parts []*part, to [listCount]int32) {
	s.last, s.length, s.to = parts[len(parts)-1], s.length+len(parts), to
	for _, p := range parts {
		s.size += p.size
		if p.notes != nil {
			s.notes = append(s.notes, p.notes)
		}
		for _, set := range p.targetSets {
			s.endpoints, s.size = append(s.endpoints, set.endpoints...), s.size+set.size
		}
	}
}

// canRepeat reports whether some parts start with a span that would come out as it did.
func (e *encoder) canRepeat(s *span, parts []*part) bool {
	// Parts that are kept also keep their order, so none has come between if the ends are in place.
	if s == nil || s.spoiled || s.first != parts[0] || s.length > len(parts) || s.last != parts[s.length-1] {
		return false
	}
	objectGrew := s.length < len(parts) && parts[s.length].object == s.last.object
	withinBudget := e.endpoints.most <= s.mostTargets && s.size+e.mostNameBytes < maxObjectBytes
	// A short span is taken apart so that it can join its neighbours.
	return !objectGrew && withinBudget && s.length >= e.spanLength/8 &&
		!slices.ContainsFunc(s.endpoints, func(had *konglet.Endpoints) bool { return !e.endpoints.current[had] })
}

func (e *encoder) repeat(s *span) {
	from := e.lists.lengths
	for l, last := range e.lists.last {
		e.lists.addStretch(last[s.from[l]:s.to[l]])
	}
	s.from, s.to = from, e.lists.lengths
	for _, notes := range s.notes {
		e.includeNotes(notes)
	}
}

// entityLists sorts a document's entities into their lists, and copies each only once.
type entityLists struct {
	// stretches make up each list so far, and lengths count their entities.
	stretches [listCount][][]entity
	lengths   [listCount]int32
	// last has the lists of the last document.
	last [listCount][]entity
}

// addStretch is for entities of one list.
func (x *entityLists) addStretch(entities []entity) {
	if len(entities) > 0 {
		l := entities[0].list
		x.stretches[l], x.lengths[l] = append(x.stretches[l], entities), x.lengths[l]+int32(len(entities))
	}
}

// join returns all the entities, and starts on the next document.
func (x *entityLists) join() []entity {
	entities := slices.Concat(slices.Concat(x.stretches[:]...)...)
	next, rest := entityLists{}, entities
	for l, n := range x.lengths {
		next.last[l], rest = rest[:n], rest[n:]
	}
	*x = next
	return entities
}

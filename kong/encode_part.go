package kong

import (
	"errors"
	"fmt"
	"slices"
	"sort"
	"strconv"
	"time"

	"github.com/konglet/konglet"
)

// A part is what one item of a Snapshot adds to the document. An entity that
// several items share belongs to the part of the first.
type part struct {
	// item is the pointer in the Snapshot, and place its rank among all parts, which
	// decides who wins a claim.
	item  any
	place int
	// object is a digest of the item's source.
	object uint64

	entities []entity
	// size is the bytes of the entities.
	size       int64
	targetSets []*targetSet
	// notes is nil for most parts.
	notes *partNotes

	// A route's part is built in the form that the price of its object calls for.
	price *price
	form  form

	// span is the one that the part was last included with, if any.
	span *span
	// These say when the part must be built again, as do some of its notes.
	keys        []uint64 // those that it has claimed
	claimsStale bool     // an earlier part has claimed or given up one of them since
	built       bool
	hasRivals   bool // it has looked at what earlier parts have claimed
}

// partNotes are what few parts have. They are kept apart since every Snapshot visits every part.
type partNotes struct {
	trusts   []trust
	portUses []portUse
	// pieces are the refused ones that the part does without.
	pieces             []uint64
	refusals, warnings []objectFault
	// closes has all the parts of a closed object, in the first of them.
	closes []*part

	notAfter time.Time
	// pluginNames are those that it has looked for among the global plugins and the consumers'.
	pluginNames    []string
	hasAuthorities bool
	// services are those of which it has asked whether they have a pod.
	services []konglet.ServicePort
}

func newPart(item any) *part {
	p := &part{item: item}
	source := p.source()
	p.object = digest(source.Kind, source.Namespace, source.Name)
	return p
}

// note returns the part's notes, for adding to them.
func (p *part) note() *partNotes {
	if p.notes == nil {
		p.notes = &partNotes{}
	}
	return p.notes
}

func (p *part) closes() []*part {
	if p.notes == nil {
		return nil
	}
	return p.notes.closes
}

type objectFault struct {
	object konglet.ObjectRef
	reason string
}

func (p *part) route() *konglet.Route { return p.item.(*konglet.Route) }

func (p *part) source() konglet.ObjectRef {
	switch item := p.item.(type) {
	case *konglet.ServerName:
		return item.Source.ObjectRef
	case *konglet.Consumer:
		return item.Source.ObjectRef
	}
	return p.route().Source.ObjectRef
}

func (p *part) expired(now time.Time) bool {
	return p.notes != nil && !p.notes.notAfter.IsZero() && now.After(p.notes.notAfter)
}

// A partBuilder fills one part.
type partBuilder struct {
	*encoder
	part *part
}

func (b partBuilder) add(l list, owner *konglet.Source, fields any) { b.addPiece(l, owner, 0, fields) }

func (b partBuilder) addPiece(l list, owner *konglet.Source, piece uint64, fields any) {
	text := b.marshal(fields)
	b.part.entities = append(b.part.entities, entity{list: l, owner: &owner.ObjectRef, piece: piece, json: text})
	b.part.size += int64(len(text) + len(","))
	if n := len(fittingTags(owner)); n < len(owner.Tags) && !b.options.noTags {
		b.warn(owner.ObjectRef, fmt.Sprintf("Kong gets only the first %d of its konghq.com/tags, which fill the %d bytes allowed", n, maxTagBytes))
	}
}

// refusedPiece returns Kong's reason against a piece, if it has refused it.
//
// Many entities are made from several objects, or are one of many that an object has.
// If Kong refuses such an entity, setting its owner aside would harm others or lift a
// guard. So it is known by a digest of what Kong judges in it, which is called its
// piece, and only what needs that very piece does without it.
func (b partBuilder) refusedPiece(piece uint64) error {
	reason, refused := b.shared.pieces[piece]
	if !refused {
		return nil
	}
	b.part.note().pieces = append(b.part.note().pieces, piece)
	return errors.New(reason)
}

func (b partBuilder) refuse(object konglet.ObjectRef, reason error) {
	b.part.note().refusals = appendFault(b.part.note().refusals, objectFault{object, reason.Error()})
}

func (b partBuilder) warn(object konglet.ObjectRef, message string) {
	b.part.note().warnings = appendFault(b.part.note().warnings, objectFault{object, message})
}

// appendFault passes over a run of faults of one object, since only its first is reported.
func appendFault(faults []objectFault, f objectFault) []objectFault {
	if len(faults) > 0 && faults[len(faults)-1].object == f.object {
		return faults
	}
	return append(faults, f)
}

// blame refuses an object, and returns the error for whatever needs that object.
func (b partBuilder) blame(object konglet.ObjectRef, reason error) error {
	b.refuse(object, reason)
	return fmt.Errorf("%s is refused: %w", object, reason)
}

// setAside returns the reason why Kong refused an object, if it did.
func (e *encoder) setAside(object konglet.ObjectRef) error {
	if reason, ok := e.shared.aside[object]; ok {
		return errors.New(reason)
	}
	return nil
}

// claim asks for a key on behalf of a holder.
func (b partBuilder) claim(holder uint64, key ...string) int {
	return b.claims.add(digest(key...), claim{part: b.part, holder: holder})
}

// maxRivals is how many of the earlier contenders a match is compared with.
const maxRivals = 16

// contend enters a contender under a key, and returns the first few that came before it.
func (b partBuilder) contend(c *contender, key ...string) (earlier []*contender) {
	k := digest(key...)
	n := b.claims.add(k, claim{part: b.part, contender: c})
	for _, before := range b.claims[k][:min(n, maxRivals)] {
		earlier, b.part.hasRivals = append(earlier, before.contender), true
	}
	return earlier
}

// count returns how often a key was counted before.
func (b partBuilder) count(key ...string) int {
	return b.claim(0, key...)
}

// isCrowded counts a key, and reports whether a crowd came before. Unlike a count, this
// lets any number of parts share the key, since one that comes or goes affects few others.
func (b partBuilder) isCrowded(key ...string) bool {
	return b.claim(crowdHolder, key...) == crowdSize
}

// uniqueName returns the name to the first that asks, and then name~1, name~2
// and so on.
func (b partBuilder) uniqueName(l list, name string) string {
	for unique := name; ; {
		n := b.count(l.String(), unique)
		if n == 0 {
			return unique
		}
		unique += "~" + strconv.Itoa(n)
	}
}

// uniqueID returns the ID of a route or a service. Kong keys plugins and their
// counters by it, so it is made from what the entity means, and never from its name,
// which tells its position. The meaning has the object in it, so only an object's own
// entities can compete for an ID, and then only those that mean the same.
func (b partBuilder) uniqueID(l list, meaning string) string {
	if n := b.count("id", l.String(), meaning); n > 0 {
		meaning += " " + strconv.Itoa(n)
	}
	return entityID(l.String(), meaning)
}

// sharedName names an entity that equal ones share. If a different entity has
// the name, the content's digest is appended. The first to ask must add it.
func (b partBuilder) sharedName(l list, name string, content uint64) (shared string, first bool) {
	for {
		if answer := b.claim(content, l.String(), name); answer != claimLost {
			return name, answer == claimWon
		}
		name += fmt.Sprintf(".%08x", content>>32)
	}
}

// A claimTable settles what parts compete for: names, ranks and matches. Under
// each key, which is a digest, it has the claims in the order of their parts. The
// answer to a claim depends only on the claims before it. So the oldest object
// wins, and a change to one part can affect only the later ones that share a key
// with it.
type claimTable map[uint64][]claim

type claim struct {
	part *part
	// holder identifies who wants the key. Zero asks only to be counted under it, and
	// the answer is then the number of those before. With crowdHolder it is only
	// whether they are a crowd: crowdSize if so, and otherwise zero.
	holder    uint64
	answer    int
	contender *contender
}

const crowdHolder, crowdSize = 1, 16

// The answers to a claim.
const (
	claimWon    = iota // nobody held the key
	claimShared        // the same holder has it already
	claimLost          // another holder has it
)

func answerAfter(earlier []claim, holder uint64) int {
	switch {
	case holder == 0:
		return len(earlier)
	case holder == crowdHolder && len(earlier) >= crowdSize:
		return crowdSize
	case holder == crowdHolder:
		return 0
	case len(earlier) == 0:
		return claimWon
	case earlier[0].holder == holder:
		return claimShared
	}
	return claimLost
}

// upTo returns how many of the claims are those of parts up to a place.
func upTo(claims []claim, place int) int {
	return sort.Search(len(claims), func(i int) bool { return claims[i].part.place > place })
}

// markStale flags the parts whose answers may be wrong now that a claim has come
// or gone at an index. A count affects all that follow it, or those that may have crossed
// the edge of a crowd. Of the other claims to a key, only the first affects any.
func markStale(claims []claim, at int) {
	affected := claims[at:]
	switch {
	case len(affected) == 0:
	case affected[0].holder == crowdHolder:
		affected = affected[:min(len(affected), max(crowdSize-at, 0))]
	case affected[0].holder != 0 && at > 0:
		affected = nil
	}
	for _, later := range affected {
		later.part.claimsStale = true
		later.part.span.spoil()
	}
}

// add records a claim and returns its answer.
func (t claimTable) add(key uint64, c claim) int {
	claims := t[key]
	at := upTo(claims, c.part.place)
	markStale(claims, at)
	c.answer = answerAfter(claims[:at], c.holder)
	t[key] = slices.Insert(claims, at, c)
	if at == 0 || claims[at-1].part != c.part {
		c.part.keys = append(c.part.keys, key)
	}
	return c.answer
}

// unchanged reports whether a part would get the same answers now.
func (t claimTable) unchanged(p *part) bool {
	if p.hasRivals {
		return false // They may be as many as before, and yet be others.
	}
	for _, key := range p.keys {
		claims := t[key]
		for i := upTo(claims, p.place-1); i < len(claims) && claims[i].part == p; i++ {
			if claims[i].answer != answerAfter(claims[:i], claims[i].holder) {
				return false
			}
		}
	}
	return true
}

// withdraw takes back the claims of some parts, and leaves those parts to be built
// again.
func (t claimTable) withdraw(parts ...*part) {
	var keys []uint64
	for _, p := range parts {
		keys = append(keys, p.keys...)
		p.span.spoil()
		*p = part{item: p.item, place: p.place, object: p.object}
	}
	slices.Sort(keys)
	withdrawn := func(c claim) bool { return c.part.keys == nil }
	for _, key := range slices.Compact(keys) {
		first := slices.IndexFunc(t[key], withdrawn)
		t[key] = slices.DeleteFunc(t[key], withdrawn)
		if len(t[key]) == 0 {
			delete(t, key)
		} else {
			markStale(t[key], first)
		}
	}
}

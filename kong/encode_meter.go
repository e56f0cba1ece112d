package kong

import (
	"math"
	"slices"
	"time"

	"github.com/konglet/konglet"
)

// A price is only an estimate, so this file holds each object to the bytes that it really
// takes. They are counted as its parts are built, and building stops once they pass the
// room that its form has. The object is then built in the next form, which is smaller.

// roomFor returns the bytes that an object may take in a form.
func (e *encoder) roomFor(f form, object uint64) int64 {
	switch {
	case f.closed == "":
		return maxObjectBytes - e.nameBytes[object]
	case f.closure <= closeInPools:
		return maxClosedBytes
	}
	return math.MaxInt64 // This form has each host, server name and port once, and nothing more.
}

// next returns the form to try when this one takes too much room.
func (f form) next() form {
	if f.closed == "" {
		return form{closed: tooMuchConfig}
	}
	f.closure++
	return f
}

// full reports whether the part has passed its room. It will be thrown away, so whatever
// adds entities in a loop must stop.
func (b partBuilder) full() bool { return b.part.size > b.room }

// giveUp is for a part that is sure to pass its room.
func (b partBuilder) giveUp() { b.part.size = b.room + 1 }

// update adds the parts of one object to the document, in the first form that fits.
func (e *encoder) update(parts []*part) {
	object := parts[0].object
	f := e.formOf(parts)
	size, fits := e.fit(parts, f, e.roomFor(f, object))
	for !fits {
		f = f.next()
		size, fits = e.fit(parts, f, e.roomFor(f, object))
	}
	if _, isName := parts[0].item.(*konglet.ServerName); isName {
		e.nameBytes[object] += size
		if f.closed != "" {
			e.nameBytes[object] = maxObjectBytes // The rest of the object is refused without a try.
		}
		e.mostNameBytes = max(e.mostNameBytes, e.nameBytes[object])
	}
	for _, p := range parts {
		e.include(p)
	}
}

// fit builds those of an object's parts that are out of date, and returns their size with
// their targets. If that passes the room, it leaves none of them built.
func (e *encoder) fit(parts []*part, f form, room int64) (size int64, fits bool) {
	if _, isConsumer := parts[0].item.(*konglet.Consumer); isConsumer {
		room = math.MaxInt64 // Plugins on routes refer to it by now: see setAsideLarge.
	}
	key := attempt{parts[0], f}
	if o := e.lastOverruns[key]; o != nil && e.wouldRecur(o, parts, room) {
		e.keepOverrun(key, o)
		return 0, false
	}
	for i, p := range parts {
		// The first part of a closed object speaks for them all.
		var closes []*part
		if f.closed != "" && i == 0 {
			closes = parts
		}
		changed := !p.built || p.form != f || !slices.Equal(p.closes(), closes)
		if changed || p.expired(e.started) || (p.claimsStale && !e.claims.unchanged(p)) {
			e.unbuild(p)
			p.form, e.room = f, room-size
			if closes != nil {
				p.note().closes = slices.Clone(closes)
			}
			e.build(p)
		}
		p.claimsStale = false
		size += p.size + e.sizeOfTargets(p.targetSets)
		if size > room {
			e.keepOverrun(key, e.abandon(parts, i+1))
			return 0, false
		}
	}
	return size, true
}

// unbuild takes back all that some parts have, but for their prices.
func (e *encoder) unbuild(parts ...*part) {
	prices := make([]*price, len(parts))
	for i, p := range parts {
		prices[i] = p.price
	}
	e.claims.withdraw(parts...)
	for i, p := range parts {
		p.price = prices[i]
	}
}

func (e *encoder) sizeOfTargets(sets []*targetSet) (size int64) {
	for _, set := range sets {
		e.targetsOf(set)
		size += set.size
	}
	return size
}

// An attempt is an object, by its first part, and a form to build it in.
type attempt struct {
	first *part
	form  form
}

// An overrun is an attempt that passed its room. It has all that the size depended on, so
// that the megabytes are not built again for each Snapshot to get the same answer.
type overrun struct {
	parts      []*part
	size       int64
	targetSets []*targetSet
	pieces     []uint64
	deadlines  []time.Time
	// met has what older objects had claimed under each key that the attempt claimed.
	met map[uint64]olderClaims
}

// olderClaims are as much of the claims before a part as can affect it.
type olderClaims struct {
	count int
	first []claim
}

func (t claimTable) before(key uint64, p *part) olderClaims {
	n := upTo(t[key], p.place-1)
	return olderClaims{n, t[key][:min(n, maxRivals)]}
}

// abandon takes back an object's parts, of which the first few have passed its room.
func (e *encoder) abandon(parts []*part, built int) *overrun {
	o := &overrun{parts: slices.Clone(parts), met: map[uint64]olderClaims{}}
	for _, p := range parts[:built] {
		notes := p.note()
		o.size, o.targetSets, o.pieces = o.size+p.size, append(o.targetSets, p.targetSets...), append(o.pieces, notes.pieces...)
		if !notes.notAfter.IsZero() {
			o.deadlines = append(o.deadlines, notes.notAfter)
		}
		for _, key := range p.keys {
			older := e.claims.before(key, parts[0])
			o.met[key] = olderClaims{older.count, append([]claim(nil), older.first...)}
		}
	}
	e.unbuild(parts...)
	return o
}

func (e *encoder) wouldRecur(o *overrun, parts []*part, room int64) bool {
	if !slices.Equal(o.parts, parts) || slices.ContainsFunc(o.deadlines, e.started.After) {
		return false
	}
	for key, then := range o.met {
		if now := e.claims.before(key, parts[0]); now.count != then.count || !slices.Equal(now.first, then.first) {
			return false
		}
	}
	return o.size+e.sizeOfTargets(o.targetSets) > room
}

// keepOverrun also keeps Kong's refusals of the attempt's pieces from being forgotten.
func (e *encoder) keepOverrun(key attempt, o *overrun) {
	e.overruns[key] = o
	for _, piece := range o.pieces {
		e.document.pieces[piece] = true
	}
}

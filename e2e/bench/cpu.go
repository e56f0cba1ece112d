package main

import (
	"fmt"
	"time"
)

// idleSpell is how long Kong is watched to learn what it uses with nothing to do.
const idleSpell = 5 * time.Second

// cpuOfChanges sends no request while it measures, so none has to be taken away.
func (b *bench) cpuOfChanges() {
	var costs []map[string]float64
	for _, routes := range []int{b.routes / 10, b.routes} {
		b.grow(routes)
		b.heading("Kong's CPU for one change, at %d routes", routes)
		b.within((*bench).cpuOfWholePushes)
		b.within(func(b *bench) { costs = append(costs, b.cpuOfDeltas()) })
	}
	b.heading("Growth of Kong's CPU for one delta, from %d to %d routes", b.routes/10, b.routes)
	for _, kind := range editKinds {
		b.target(kind.name, costs[1][kind.name]/costs[0][kind.name], "times", 2)
	}
}

func (b *bench) cpuOfWholePushes() {
	p := b.startPair(false)
	idle := b.usageOver(p.kong, idleSpell)
	for _, kind := range editKinds {
		b.restartSidecar(p)
		read := b.meter(p.kong)
		e := b.pushEdit(p, kind)
		b.awaitRest(p.kong)
		b.awaitSign(p.kong, e.sign) // It shows at once, unless the change takes several pushes.
		b.figure(kind.name+", whole push", sum(read().less(idle).cpu)*1000, "ms")
	}
}

// cpuOfDeltas returns Kong's milliseconds for a change of each kind.
func (b *bench) cpuOfDeltas() map[string]float64 {
	p := b.startPair(true)
	// Kong loads and compiles code for its first deltas.
	for _, kind := range editKinds {
		for range b.changes / 10 {
			b.timeEdit(p, kind)
		}
	}
	b.awaitRest(p.kong)
	idle := b.usageOver(p.kong, idleSpell)
	b.figure("idle Kong, in a second", sum(idle.cpu)*1000/idle.elapsed.Seconds(), "ms")

	costs := map[string]float64{}
	for _, kind := range editKinds {
		before, read := b.tally(p), b.meter(p.kong)
		var last edit
		for range b.changes {
			last = b.pushEdit(p, kind)
		}
		costs[kind.name] = sum(read().less(idle).cpu) * 1000 / float64(b.changes)
		b.awaitSign(p.kong, last.sign)
		sent := b.deltasSince(p, before, b.changes)
		b.figure(kind.name+", delta", costs[kind.name], fmt.Sprintf("ms, in %.3g deltas", sent.deltas/float64(b.changes)))
	}
	return costs
}

// pushEdit makes a change, and returns once Kong has taken it.
func (b *bench) pushEdit(p *pair, kind editKind) edit {
	before, e := b.tally(p), b.site.nextEdit(kind)
	b.must(e.send(b.t.Context()))
	b.awaitPush(p, before)
	return e
}

package main

import (
	"fmt"
	"time"
)

// editPause lets one change, and the status that it causes, be over before the next.
const editPause = 40 * time.Millisecond

func (b *bench) latency() {
	b.grow(b.routes)
	b.heading("From the API's reply until every worker serves a change")
	whole := map[string]float64{}
	b.within(func(b *bench) {
		p := b.startPair(false)
		for _, kind := range editKinds {
			var samples []float64
			for range b.whole {
				b.restartSidecar(p)
				samples = append(samples, b.timeEdit(p, kind))
				b.awaitRest(p.kong)
			}
			whole[kind.name] = median(samples)
			b.figure(fmt.Sprintf("%s, whole push, median of %d", kind.name, b.whole), whole[kind.name], "ms")
		}
	})

	p := b.startPair(true)
	for _, kind := range editKinds {
		before, cpuBefore := b.tally(p), b.cpu(p.sidecar.pid)
		var samples []float64
		for range b.changes {
			samples = append(samples, b.timeEdit(p, kind))
			b.sleep(editPause)
		}
		sent := b.deltasSince(p, before, b.changes)
		b.figure(fmt.Sprintf("%s, delta, median of %d", kind.name, b.changes), median(samples), "ms")
		b.figure(kind.name+", delta, p99", p99(samples), "ms")
		b.figure(kind.name+", delta, mean wait for Kong's Admin API", sent.milliseconds/float64(b.changes), "ms")
		b.figure(kind.name+", delta, mean of Konglet's CPU", (b.cpu(p.sidecar.pid)-cpuBefore)*1000/float64(b.changes), "ms")
		b.target(kind.name+", median / whole push", median(samples)/whole[kind.name], "", 0.01)
		b.target(kind.name+", p99 / whole push", p99(samples)/whole[kind.name], "", 0.03)
	}
}

// timeEdit makes a change, and returns the milliseconds from the API's reply until traffic sees it.
func (b *bench) timeEdit(p *pair, kind editKind) float64 {
	e := b.site.nextEdit(kind)
	b.refuteSign(p.kong, e.sign)
	b.must(e.send(b.t.Context()))
	replied := time.Now()
	b.awaitSign(p.kong, e.sign)
	return milliseconds(time.Since(replied))
}

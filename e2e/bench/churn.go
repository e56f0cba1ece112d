package main

import (
	"fmt"
	"slices"
	"sync"
	"time"
)

const (
	changesPerSecond = 20
	// unpacedPushes is how many whole pushes it takes until Konglet spaces them evenly.
	unpacedPushes = 3
	// unusedService is the name of an EndpointSlice that no route leads to.
	unusedService = "unused"
)

func (b *bench) churn() {
	b.grow(b.routes)
	b.within((*bench).churnOfDeltas)
	b.within((*bench).churnOfWholePushes)
}

func (b *bench) churnOfDeltas() {
	p := b.startPair(true)
	t := b.newTraffic(p.kong)
	b.heading("%d requests a second over %d routes, with the plugin", b.rate, len(t.requests))
	wait := func() { b.sleep(b.period) }
	quiet := b.sendDuring(p.kong, t, wait)
	b.printSpell("quiet", quiet)

	// The control plane shares the machine with Kong. This spell shows what that alone does to requests.
	b.must(b.site.create(b.t.Context(), slice(unusedService, firstPods(0))))
	b.whileMovingPods([]string{unusedService}, func() {
		b.printSpell("changes that do not reach Kong", b.sendDuring(p.kong, t, wait))
	})

	before := b.tally(p)
	var busy spell
	b.whileMovingPods(t.services, func() { busy = b.sendDuring(p.kong, t, wait) })
	b.printSpell(fmt.Sprint(changesPerSecond, " endpoint changes a second"), busy)
	b.figure("deltas a second", b.deltasSince(p, before, 1).deltas/busy.usage.elapsed.Seconds(), "")
	b.figure("share of the workers' time that deltas take", busy.usage.less(quiet.usage).share(), "")
	b.target("p99 under changes / quiet", p99(busy.milliseconds)/p99(quiet.milliseconds), "", 1.5)
	b.printFailures(quiet, busy)
}

func (b *bench) churnOfWholePushes() {
	p := b.startPair(false)
	t := b.newTraffic(p.kong)
	b.heading("%d requests a second over %d routes, without the plugin", b.rate, len(t.requests))
	quiet := b.sendDuring(p.kong, t, func() { b.sleep(b.period) })
	b.printSpell("quiet", quiet)

	// A push and its pause can outlast the period, so the spell runs from the end of one push to that of another.
	var busy spell
	var pushes float64
	b.whileMovingPods(t.services, func() {
		for range unpacedPushes {
			b.awaitPush(p, b.tally(p))
		}
		busy = b.sendDuring(p.kong, t, func() {
			for began := time.Now(); time.Since(began) < b.period; pushes++ {
				b.awaitPush(p, b.tally(p))
			}
		})
	})
	b.printSpell(fmt.Sprint(changesPerSecond, " endpoint changes a second"), busy)
	b.figure("time from push to push", busy.usage.elapsed.Seconds()/pushes, "s")
	b.figure("p99 under changes / quiet", p99(busy.milliseconds)/p99(quiet.milliseconds), "")
	reloads := busy.usage.less(quiet.usage)
	b.figure("share of the workers' time that reloads take", reloads.share(), "")
	b.target("share of the busiest worker's", slices.Max(reloads.cpu)/reloads.elapsed.Seconds(), "", 1.0/3)
	b.printFailures(quiet, busy)
}

// whileMovingPods gives one pod after another a new address, for as long as during runs.
func (b *bench) whileMovingPods(services []string, during func()) {
	var failure error
	var once sync.Once
	stop := repeat(changesPerSecond, func(n int) func() {
		moved := podAddress(n%podsPerService, b.site.newAddress())
		return func() {
			if err := b.site.patch(b.t.Context(), endpointSlices, services[n%len(services)], moved); err != nil {
				once.Do(func() { failure = err })
			}
		}
	})
	defer stop()
	during()
	stop()
	b.must(failure)
}

func (b *bench) printSpell(name string, s spell) {
	b.figure(name+", p99", p99(s.milliseconds), fmt.Sprintf("ms; median %s, longest %s, of %d",
		number(median(s.milliseconds)), number(slices.Max(s.milliseconds)), len(s.milliseconds)))
}

func (b *bench) printFailures(quiet, busy spell) {
	failures := slices.Concat(quiet.failures, busy.failures)
	b.target("failed requests", float64(len(failures)), "", 0)
	if len(failures) > 0 {
		fmt.Println("  The first:", failures[0])
	}
}

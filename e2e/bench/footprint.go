package main

import (
	"fmt"
	"time"

	"github.com/konglet/konglet/e2e/cluster"
)

const (
	// idleFor is long enough for start-up to be over.
	idleFor = 10 * time.Second
	// scaleFactor is how many times the cluster grows in the part named scale.
	scaleFactor = 10
)

func (b *bench) idle() {
	b.heading("RSS, idle, with one route")
	b.grow(1)
	measure := func(p program) float64 {
		process, _ := b.start(p, b.site.Config, true)
		defer process.Kill()
		b.sleep(idleFor)
		mib := b.memory(rss, process.pid)
		b.figure(p.name, mib, "MiB")
		return mib
	}
	stock, _ := b.baselines()
	b.target("Konglet / default baseline", measure(b.konglet())/measure(stock), "", 0.75)
}

// fill gives the cluster its routes with their statuses, and two unrelated Secrets for every five.
func (b *bench) fill() {
	if b.site.size >= b.routes {
		return
	}
	b.grow(b.routes)
	b.createEach(b.routes*2/5, func(i int) string { return unrelatedSecret(fmt.Sprint("unrelated-", i)) })
	b.within(func(b *bench) { b.startSettled(b.konglet()) })
}

func (b *bench) createEach(count int, manifest func(i int) string) {
	manifests := make([]string, count)
	for i := range manifests {
		manifests[i] = manifest(i)
	}
	b.must(b.site.create(b.t.Context(), manifests...))
}

// startSettled returns once Konglet has nothing more to write. The Proxy records its requests.
func (b *bench) startSettled(konglet program) *cluster.Proxy {
	proxy := b.site.Proxy(b.t)
	b.start(konglet, proxy.Config(b.site.Config), true)
	b.awaitNoWrites(proxy)
	return proxy
}

func (b *bench) awaitNoWrites(proxy *cluster.Proxy) {
	for seen := -1; seen < len(proxy.Writes()); b.sleep(3 * time.Second) {
		seen = len(proxy.Writes())
	}
}

// typicalStart prints and returns the median of each figure over several starts.
func (b *bench) typicalStart(name string, p program, watchList bool) startCost {
	var peak, cpu, wall, config []float64
	for range b.runs {
		process, cost := b.start(p, b.site.Config, watchList)
		process.Kill()
		peak, cpu = append(peak, cost.peakMiB), append(cpu, cost.cpuSeconds)
		wall, config = append(wall, cost.wallSeconds), append(config, cost.configMB)
	}
	typical := startCost{median(peak), median(cpu), median(wall), median(config)}
	b.figure(name, typical.peakMiB, fmt.Sprintf("MiB peak RSS, %.2f s of CPU, %.2f s", typical.cpuSeconds, typical.wallSeconds))
	return typical
}

func (b *bench) coldStarts() {
	b.fill()
	for _, mode := range []string{"LIST", "WatchList"} {
		b.heading("From start to first push, by %s", mode)
		measure := func(p program) startCost { return b.typicalStart(p.name, p, mode == "WatchList") }
		stockProgram, tunedProgram := b.baselines()
		stock, tuned, konglet := measure(stockProgram), measure(tunedProgram), measure(b.konglet())
		b.target("CPU, Konglet / default baseline", konglet.cpuSeconds/stock.cpuSeconds, "", 1)
		if mode == "LIST" {
			b.target("peak RSS, Konglet / default baseline", konglet.peakMiB/stock.peakMiB, "", 0.18)
			b.target("peak RSS, Konglet / tuned baseline", konglet.peakMiB/tuned.peakMiB, "", 0.45)
			b.target("config", konglet.configMB, "MB", 6)
		} else {
			b.figure("peak RSS, Konglet / default baseline", konglet.peakMiB/stock.peakMiB, "")
			b.target("peak RSS, Konglet / tuned baseline", konglet.peakMiB/tuned.peakMiB, "", 1)
		}
	}
}

// scale grows the cluster. The new routes have no status, and get none.
func (b *bench) scale() {
	b.fill()
	b.heading("From start to first push, by LIST, with %d times the routes", scaleFactor)
	p := b.konglet("--update-status=false")
	small := b.typicalStart(fmt.Sprint(b.site.size, " routes"), p, false)
	b.grow(b.routes * scaleFactor)
	large := b.typicalStart(fmt.Sprint(b.site.size, " routes"), p, false)
	b.target("growth of peak RSS", large.peakMiB/small.peakMiB, "times", scaleFactor)
	b.target("growth of CPU", large.cpuSeconds/small.cpuSeconds, "times", scaleFactor)
	b.target("growth of time", large.wallSeconds/small.wallSeconds, "times", scaleFactor)
}

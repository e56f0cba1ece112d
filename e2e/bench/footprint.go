package main

import (
	"fmt"
	"time"

	"github.com/konglet/konglet/e2e/cluster"
)

// idleFor is long enough for start-up to be over.
const idleFor = 10 * time.Second

func (b *bench) idle() {
	heading("RSS, idle, with one route")
	rss := map[string]float64{}
	for _, p := range []program{b.stock, b.tuned, b.konglet} {
		running := b.start(p, b.cluster.Config, true)
		time.Sleep(idleFor)
		rss[p.name] = b.memory(running, "VmRSS")
		running.stop()
		figure(p.name, rss[p.name], "MiB")
	}
	target("Konglet / default baseline", rss[b.konglet.name]/rss[b.stock.name], "", 0.75)
}

// writeStatuses runs Konglet until it has nothing more to write.
func (b *bench) writeStatuses() {
	proxy := b.cluster.Proxy(b.t)
	defer b.start(b.konglet, proxy.Config(b.cluster.Config), true).stop()
	awaitQuiet(proxy)
}

func awaitQuiet(proxy *cluster.Proxy) {
	for seen := -1; seen < len(proxy.Writes()); time.Sleep(3 * time.Second) {
		seen = len(proxy.Writes())
	}
}

// typicalStart has the median of each figure over several starts.
func (b *bench) typicalStart(p program, watchList bool) process {
	var peak, cpu, wall []float64
	var last *process
	for range b.runs {
		last = b.start(p, b.cluster.Config, watchList)
		last.stop()
		peak, cpu, wall = append(peak, last.peakMiB), append(cpu, last.cpuSeconds), append(wall, last.wallSeconds)
	}
	return process{peakMiB: median(peak), cpuSeconds: median(cpu), wallSeconds: median(wall), config: last.config}
}

func printStart(name string, p process) {
	fmt.Printf("  %-44s %9.2f MiB peak RSS %6.2f s CPU %6.2f s\n", name, p.peakMiB, p.cpuSeconds, p.wallSeconds)
}

func (b *bench) coldStarts() {
	for _, mode := range []string{"LIST", "WatchList"} {
		heading("From start to first push, by " + mode)
		measure := func(p program) process {
			typical := b.typicalStart(p, mode == "WatchList")
			printStart(p.name, typical)
			return typical
		}
		stock, tuned, konglet := measure(b.stock), measure(b.tuned), measure(b.konglet)
		target("CPU, Konglet / default baseline", konglet.cpuSeconds/stock.cpuSeconds, "", 1)
		if mode == "LIST" {
			target("peak RSS, Konglet / default baseline", konglet.peakMiB/stock.peakMiB, "", 0.25)
			target("peak RSS, Konglet / tuned baseline", konglet.peakMiB/tuned.peakMiB, "", 0.45)
			target("config", float64(len(konglet.config))/1e6, "MB", 6)
		} else {
			figure("peak RSS, Konglet / default baseline", konglet.peakMiB/stock.peakMiB, "")
			figure("peak RSS, Konglet / tuned baseline", konglet.peakMiB/tuned.peakMiB, "")
		}
	}
}

// scale grows the cluster. The new routes have no status, and get none.
func (b *bench) scale(routes int) {
	heading(fmt.Sprintf("From start to first push, by LIST, from %d to %d routes", loadRoutes, routes))
	p := b.konglet.with("--update-status=false")
	small := b.typicalStart(p, false)
	printStart(fmt.Sprint(loadRoutes, " routes"), small)
	b.createRoutes(loadRoutes, routes)
	large := b.typicalStart(p, false)
	printStart(fmt.Sprint(routes, " routes"), large)
	growth := float64(routes) / loadRoutes
	target("growth of peak RSS", large.peakMiB/small.peakMiB, "times", growth)
	target("growth of CPU", large.cpuSeconds/small.cpuSeconds, "times", growth)
	target("growth of time", large.wallSeconds/small.wallSeconds, "times", growth)
}

package main

import "fmt"

// This file measures what whole configs cost Kong.

// memoryBySize pushes more than once, because a worker holds two configs while it
// reloads and gives little of that memory back.
func (b *bench) memoryBySize() {
	b.heading("Kong's memory, with %d workers", workerCount)
	for _, routes := range []int{b.routes / 50, b.routes / 5, b.routes} {
		b.within(func(b *bench) {
			k, config := b.startKong(true), b.translate(sidecar, shape{plugins: true}, routes)
			show := func(when string) {
				b.figure(fmt.Sprint(routes, " routes, ", when), b.memory(pss, k.all...),
					fmt.Sprintf("MiB PSS; the workers' RSS is %.0f, and their peaks add up to %.0f", b.memory(rss, k.workers...), b.memory(peakRSS, k.workers...)))
			}
			b.pushEdited(k, config, 0)
			show("after one push")
			for n := range b.whole {
				b.pushEdited(k, config, n+1)
			}
			show(fmt.Sprint("after ", b.whole, " more"))
		})
	}
}

func (b *bench) pushOptions() {
	const combined, noTags = "--combined-services-from-different-httproutes", "--kong-tags=false"
	b.heading("A whole push that changes one route, median of %d", b.whole)
	for _, variant := range []struct {
		name  string
		flags []string
	}{
		{"by default", nil},
		{"combined services", []string{combined}},
		{"no tags", []string{noTags}},
		{"both", []string{combined, noTags}},
	} {
		b.within(func(b *bench) {
			k, config := b.startKong(false), b.translate(sidecar, shape{plugins: true}, b.routes, variant.flags...)
			b.pushEdited(k, config, 0)
			var wall, cpu []float64
			for n := range b.whole {
				cost := b.pushEdited(k, config, n+1)
				wall, cpu = append(wall, cost.wall), append(cpu, cost.cpu)
			}
			b.figure(variant.name, median(cpu), fmt.Sprintf("s of Kong's CPU; served after %.2f s; %.2f MB; %.0f MiB PSS",
				median(wall), float64(len(config))/1e6, b.memory(pss, k.all...)))
		})
	}
}

package main

import (
	"fmt"
	"slices"
)

// rssReadings is how many times Kong's RSS is read along the way.
const rssReadings = 10

// leak has traffic meet each change, so that Kong's caches and pools fill as they would.
func (b *bench) leak() {
	b.grow(b.routes)
	b.heading("RSS of Kong's workers over %d deltas, with ever new addresses, routes and keys", b.deltas)
	p := b.startPair(true)
	before, made := b.tally(p), 0
	b.figure("at the start", b.memory(rss, p.kong.workers...), "MiB")
	var readings []float64
	for i := range rssReadings {
		for ; made < b.deltas*(i+1)/rssReadings; made++ {
			b.timeEdit(p, editKinds[made%len(editKinds)])
		}
		b.deltasSince(p, before, made)
		readings = append(readings, b.memory(rss, p.kong.workers...))
		b.figure(fmt.Sprint("after ", made), readings[i], "MiB")
	}
	// Lua's heap rises and falls between collections, so single readings say little.
	first, second := slices.Max(readings[:rssReadings/2]), slices.Max(readings[rssReadings/2:])
	b.target("highest of the second half / of the first", second/first, "", 1.05)
}

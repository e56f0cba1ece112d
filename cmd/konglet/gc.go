package main

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// By default Go lets garbage grow as large as the live heap. The sidecar's heap is mostly
// caches that seldom change, and there is a copy in every pod of the proxy, so it allows less.
// A fixed low GOGC would instead collect a small heap over and over, and save nothing by it.
const (
	garbageAllowance = 8 << 20
	// leastGCPercent bounds the collector's share of the CPU when the heap is large.
	leastGCPercent, defaultGCPercent = 20, 100
)

// gcPercent is the GOGC that lets a heap of some size have garbageAllowance bytes of garbage.
func gcPercent(liveBytes uint64) int {
	return int(min(max(100*garbageAllowance/max(liveBytes, 1), leastGCPercent), defaultGCPercent))
}

// tuneGC sets GOGC anew after each collection, unless the user has tuned the collector.
func tuneGC(getenv func(string) string) {
	if getenv("GOGC") == "" && getenv("GOMEMLIMIT") == "" {
		adjustGC()
	}
}

func adjustGC() {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(gcPercent(live[0].Value.Uint64()))
	// Nothing refers to this pointer, so the next collection frees it.
	runtime.AddCleanup(new(*int), func(struct{}) { adjustGC() }, struct{}{})
}

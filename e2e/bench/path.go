package main

import (
	"fmt"
	"net/http"
)

// pathRequests is how many requests are measured. A quarter as many go before, for LuaJIT to compile their way.
const pathRequests = 2000

// newPaths measures requests that miss Kong's cache of matches, and so search its router.
func (b *bench) newPaths() {
	b.heading("Kong's CPU for a request with a new path")
	for _, l := range []layout{byHostAndPath, byPathOnOneHost, byPath, byHost} {
		name, s := l.String(), shape{layout: l}
		var then, now float64
		b.within(func(b *bench) { then = b.cpuOfNewPath(name+", v0.1.0's config", firstRelease, s) })
		b.within(func(b *bench) { now = b.cpuOfNewPath(name+", today's", sidecar, s) })
		b.target(name+", today's / v0.1.0's", now/then, "", 0.65)
	}
}

// cpuOfNewPath prints and returns microseconds.
func (b *bench) cpuOfNewPath(name string, konglet binary, s shape) float64 {
	k := b.startKong(false)
	b.push(k, b.translate(konglet, s, b.routes), answers(s.request(0), http.StatusOK))
	sent := 0
	measure := func(count int, next func() request) float64 {
		read := b.meter(k)
		for range count {
			sent++
			r := next()
			if a := b.send(k.probes[sent%workerCount], r); a.status != http.StatusOK {
				b.t.Fatalf("Kong answers %v with %v", r, a)
			}
		}
		return sum(read().cpu) * 1e6 / float64(count)
	}
	fresh := func() request {
		r := s.request(spread(sent, b.routes))
		r.path += fmt.Sprint("/items/", sent)
		return r
	}
	measure(pathRequests/4, fresh)
	cost, cached := measure(pathRequests, fresh), measure(pathRequests, func() request { return s.request(0) })
	b.figure(name, cost, fmt.Sprintf("µs; %s for a path that is cached", number(cached)))
	return cost
}

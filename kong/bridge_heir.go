package kong

import (
	"fmt"
	"slices"
)

// An heirIndex has new routes by each of their hosts. On the traditional routers, a route that
// gains a host or a path gets a new ID. The old one leaves no gap when it goes, because Kong
// has added the new one by then.
type heirIndex map[heirKey][]*outlineRoute

// An heirKey has a host, and a digest of what ranks a route besides its paths.
type heirKey struct {
	host string
	rank uint64
}

func heirsIn(after *outline) heirIndex {
	heirs := heirIndex{}
	for _, r := range after.routes {
		if len(r.Hosts) == 0 {
			continue
		}
		rank := rankOf(r)
		for _, host := range r.Hosts {
			heirs[heirKey{host, rank}] = append(heirs[heirKey{host, rank}], r)
		}
	}
	return heirs
}

// cover reports whether one new route takes all the requests of an old one, at the same rank.
func (x heirIndex) cover(old *outlineRoute) bool {
	covers := func(r *outlineRoute) bool { return subset(old.Paths, r.Paths...) && subset(old.Hosts, r.Hosts...) }
	return len(old.Hosts) > 0 && len(old.Paths) > 0 && slices.ContainsFunc(x[heirKey{old.Hosts[0], rankOf(old)}], covers)
}

func rankOf(r *outlineRoute) uint64 {
	match := r.match()
	match.Hosts, match.Paths = nil, nil
	wild := slices.ContainsFunc(r.Hosts, func(host string) bool { return hostRank(host) != exactHostRank })
	return digest(string(toJSON(match)), fmt.Sprint(wild, slices.ContainsFunc(r.Hosts, hasPort)))
}

package model

import (
	"maps"
	"slices"
	"strings"
)

// The traditional router does not always pick the best route that matches. It notes the first
// header, wildcard and path of any route that the request hits. In the best category it then
// starts with the routes that have that header, or else with the fewest that share one thing
// with the request.

// shortcuts returns the entries that it may pick of some that match. There are several where
// the first hit is a matter of chance.
func (r *Router) shortcuts(met []*entry, v view) (winners []*entry) {
	hosts, paths := r.hostHits(v), r.pathHits(v)
	for _, header := range r.firstHits(func(e *entry) []string { return e.route.headersIn(v) }) {
		for _, host := range hosts {
			for _, path := range paths {
				first := r.triedFirst(met[0].route.category(), v, header, host, path)
				winners = append(winners, met[max(slices.IndexFunc(met, func(e *entry) bool { return slices.Contains(first, e) }), 0)])
			}
		}
	}
	return winners
}

func (r *Router) triedFirst(category uint, v view, header, host, path string) (fewest []*entry) {
	having := func(has func(*entry) bool) []*entry {
		return slices.DeleteFunc(slices.Clone(r.entries), func(e *entry) bool { return !has(e) || e.route.category() != category })
	}
	if withHeader := having(func(e *entry) bool { return e.route.Headers[header] != nil }); len(withHeader) > 0 {
		return withHeader
	}
	for _, sharing := range [][]*entry{
		having(func(e *entry) bool { return slices.Contains(e.route.Hosts, host) }),
		having(func(e *entry) bool { return slices.Contains(e.paths, path) }),
		having(func(e *entry) bool { return slices.Contains(e.route.Methods, v.first(fieldMethod)) }),
		having(func(e *entry) bool { return slices.Contains(e.route.SNIs, v.first(fieldSNI)) }),
	} {
		if len(sharing) > 0 && (fewest == nil || len(sharing) < len(fewest)) {
			fewest = sharing
		}
	}
	return fewest
}

// firstHits returns those of the best entries that have any, whatever their categories. With none, it returns "" alone.
func (r *Router) firstHits(hitsOf func(*entry) []string) []string {
	var best []int64
	hits := []string{""}
	for _, e := range r.entries {
		own := hitsOf(e)
		if len(own) == 0 {
			continue
		}
		switch rank := e.traditionalRank()[2:]; slices.Compare(rank, best) {
		case 1:
			best, hits = rank, own
		case 0:
			hits = append(hits, own...)
		}
	}
	return sorted(hits)
}

// headersIn returns the names of the headers that a route tests and a request has.
func (r *Route) headersIn(v view) []string {
	return slices.DeleteFunc(slices.Collect(maps.Keys(r.Headers)), func(name string) bool { return v[headerField(name)] == nil })
}

// hostHits returns the Host, with any port, if some route has that name. Otherwise it returns wildcards.
func (r *Router) hostHits(v view) []string {
	if slices.ContainsFunc(r.entries, func(e *entry) bool { return slices.Contains(e.route.Hosts, v.first(fieldHost)) }) {
		return v[fieldHeader+"host"]
	}
	return r.firstHits(func(e *entry) []string {
		return slices.DeleteFunc(slices.Clone(e.route.Hosts), func(host string) bool {
			return !strings.Contains(host, "*") || !nameTerm(fieldHost, host).holds(v)
		})
	})
}

// pathHits returns regexes if the path meets any, or else its longest prefix.
func (r *Router) pathHits(v view) []string {
	longest := ""
	regexes := r.firstHits(func(e *entry) []string {
		// The second part of a traditional entry's condition is its path.
		switch {
		case len(e.paths) == 0 || !e.condition.parts[1].holds(v):
		case isRegex(e.paths[0]):
			return e.paths[:1:1]
		case len(e.paths[0]) > len(longest):
			longest = e.paths[0]
		}
		return nil
	})
	if regexes[0] == "" {
		return []string{longest}
	}
	return regexes
}

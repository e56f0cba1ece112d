package model

import (
	"cmp"
	"maps"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"github.com/konglet/konglet/kong"
)

// This file has the routers whose routes are lists of hosts, paths and so on.

func isRegex(path string) bool { return strings.HasPrefix(path, "~") }

// groupPaths returns the paths that are ranked together. There is one group even if there is no path.
func groupPaths(paths []string, flavor kong.RouterFlavor) (groups [][]string) {
	for _, path := range paths {
		alike := func(group []string) bool {
			return flavor != kong.Traditional && isRegex(group[0]) == isRegex(path) && (isRegex(path) || len(group[0]) == len(path))
		}
		if i := slices.IndexFunc(groups, alike); i >= 0 {
			groups[i] = append(groups[i], path)
		} else {
			groups = append(groups, []string{path})
		}
	}
	if groups == nil {
		return [][]string{nil}
	}
	return groups
}

func traditionalTerm(r *Route, paths []string) *term {
	t := allOf(
		anyOf(r.Hosts, func(host string) *term { return nameTerm(fieldHost, host) }),
		anyOf(paths, pathTerm),
		anyOf(r.Methods, func(method string) *term { return compare(fieldMethod, "==", method) }),
		anyOf(r.Destinations, func(d struct{ Port int64 }) *term { return compare(fieldPort, "==", strconv.FormatInt(d.Port, 10)) }),
	)
	if len(r.SNIs) > 0 {
		names := anyOf(r.SNIs, func(name string) *term { return nameTerm(fieldSNI, name) })
		names.parts = append(names.parts, compare(fieldProtocol, "==", "http"), compare(fieldProtocol, "==", "tcp"))
		t.parts = append(t.parts, names)
	}
	for _, name := range slices.Sorted(maps.Keys(r.Headers)) {
		t.parts = append(t.parts, anyOf(r.Headers[name], func(value string) *term {
			operator := "=="
			if regex, marked := strings.CutPrefix(value, "~*"); marked {
				operator, value = "~", regex
			}
			header := compare(headerField(name), operator, strings.ToLower(value))
			header.lower, header.any = true, true
			return header
		}))
	}
	return t
}

func nameTerm(field, name string) *term {
	if suffix, wild := strings.CutPrefix(name, "*"); wild {
		return compare(field, "=^", suffix)
	}
	if prefix, wild := strings.CutSuffix(name, "*"); wild {
		return compare(field, "^=", prefix)
	}
	return compare(field, "==", name)
}

func pathTerm(path string) *term {
	if regex, marked := strings.CutPrefix(path, "~"); marked {
		return compare(fieldPath, "~", "^(?:"+regex+")")
	}
	return compare(fieldPath, "^=", path)
}

func (r *Route) hasPlainHostsOnly() bool {
	return len(r.Hosts) > 0 && !slices.ContainsFunc(r.Hosts, func(host string) bool { return strings.Contains(host, "*") })
}

// category has a bit for each kind of test that a route has, in the traditional router's order.
func (r *Route) category() (category uint) {
	for _, count := range []int{len(r.Hosts), len(r.Headers), len(r.Paths), len(r.Methods), len(r.SNIs), len(r.Destinations)} {
		category = category<<1 | uint(min(count, 1))
	}
	return category
}

// compatiblePriority is the one that traditional_compatible works out. Kong means to shift
// the counts within 64 bits, and does so within 32, so they overlap and can set the sign.
func compatiblePriority(r *Route, paths []string) uint64 {
	if r.isStream() {
		return uint64(min(len(r.SNIs), 1))<<61 | uint64(min(len(r.Destinations), 1))<<2
	}
	low, high := int32(bits.OnesCount(r.category()))<<29|int32(len(r.Headers))<<20, uint64(0)
	if len(paths) > 0 && isRegex(paths[0]) {
		low, high = low|r.RegexPriority<<19, 1<<51
	} else if len(paths) > 0 {
		low |= int32(len(paths[0]))
	}
	if r.hasPlainHostsOnly() {
		high |= 1 << 60
	}
	if high == 0 && low < 0 {
		return 0
	}
	return high | uint64(int64(low))
}

// compareTraditional is the traditional router's order, but for [Router.shortcut].
func compareTraditional(a, b *entry) int {
	return cmp.Or(slices.Compare(b.traditionalRank(), a.traditionalRank()), cmp.Compare(a.route.Name, b.route.Name))
}

// traditionalRank is equal for the entries between which that router chooses by chance.
func (e *entry) traditionalRank() []int64 {
	r := e.route
	var plain, regex, priority, length int64
	if r.hasPlainHostsOnly() {
		plain = 1
	}
	if len(e.paths) > 0 && isRegex(e.paths[0]) {
		regex, priority = 1, int64(r.RegexPriority)
	} else if len(e.paths) > 0 {
		length = int64(len(e.paths[0]))
	}
	return []int64{int64(bits.OnesCount(r.category())), int64(r.category()), plain, regex, int64(len(r.Headers)), priority, length, -int64(r.CreatedAt)}
}

// shortcut returns the entry that the traditional router picks of some that match. In the best
// category, it first tries the fewest routes that share the request's host, path or method.
func (r *Router) shortcut(met []*entry, v view) *entry {
	category, host, path := met[0].route.category(), r.hostHit(v), r.pathHit(v)
	var fewest []*entry
	for _, shares := range []func(*entry) bool{
		func(e *entry) bool { return slices.Contains(e.route.Hosts, host) },
		func(e *entry) bool { return slices.Contains(e.paths, path) },
		func(e *entry) bool { return slices.Contains(e.route.Methods, v.first(fieldMethod)) },
		func(e *entry) bool { return slices.Contains(e.route.SNIs, v.first(fieldSNI)) },
	} {
		var sharing []*entry
		for _, e := range r.entries {
			if shares(e) && e.route.category() == category {
				sharing = append(sharing, e)
			}
		}
		if len(sharing) > 0 && (fewest == nil || len(sharing) < len(fewest)) {
			fewest = sharing
		}
	}
	return met[max(slices.IndexFunc(met, func(e *entry) bool { return slices.Contains(fewest, e) }), 0)]
}

// hostHit returns the host if any route has it, or else the first wildcard that covers it.
func (r *Router) hostHit(v view) string {
	var wildcard *entry
	hit := v.first(fieldHost)
	for _, e := range r.entries {
		for _, host := range e.route.Hosts {
			if host == v.first(fieldHost) {
				return host
			}
			if strings.Contains(host, "*") && nameTerm(fieldHost, host).holds(v) && e.precedes(wildcard) {
				wildcard, hit = e, host
			}
		}
	}
	return hit
}

// pathHit returns the first regex of any route that the path meets, or else its longest prefix.
func (r *Router) pathHit(v view) (hit string) {
	var regex *entry
	for _, e := range r.entries {
		// The second part of a traditional entry's condition is its path.
		if len(e.paths) == 0 || !e.condition.parts[1].holds(v) {
			continue
		}
		if isRegex(e.paths[0]) && e.precedes(regex) {
			regex, hit = e, e.paths[0]
		} else if regex == nil && len(e.paths[0]) > len(hit) {
			hit = e.paths[0]
		}
	}
	return hit
}

// precedes compares two entries whatever their categories. It is true if other is nil.
func (e *entry) precedes(other *entry) bool {
	return other == nil || slices.Compare(e.traditionalRank()[2:], other.traditionalRank()[2:]) > 0
}

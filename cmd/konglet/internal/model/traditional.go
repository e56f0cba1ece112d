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
// the counts within 64 bits, and does so within 32, so they overlap. See [Route.overflows].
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
	if r.overflows() {
		high, low = high|1<<63, low&(1<<29-1)
	}
	return high | uint64(low)
}

// overflows reports a route with so many kinds of test that their count sets the sign of its
// priority. It outranks the others, but its rank among its like depends on what LuaJIT has compiled.
func (r *Route) overflows() bool { return r.Expression == "" && bits.OnesCount(r.category()) >= 4 }

// compareTraditional is the traditional router's order, but for [Router.shortcuts].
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

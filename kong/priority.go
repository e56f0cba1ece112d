package kong

import (
	"strconv"
	"strings"

	"github.com/konglet/konglet"
)

// An expression route's priority has 46 bits. From the top:
//
//	 8  the host
//	24  the match: see matchRank and grpcRank
//	14  the age, among matches that tie on the rest and can meet one request
//
// Only that last field depends on other routes, and only on true rivals, so a
// change leaves unrelated routes as they were.
const (
	matchBits = 24
	ageBits   = 14

	exactHostRank = 255
	maxPathLength = 4000
)

// hostRank orders the hosts that can match one request: an exact one, a leading
// wildcard, a trailing one, and any host. Longer wildcards come first.
func hostRank(host string) int64 {
	labels := int64(min(strings.Count(host, "."), 127))
	switch {
	case host == "":
		return 0
	case strings.HasPrefix(host, "*"):
		return 127 + labels
	case strings.HasSuffix(host, "*"):
		return labels
	}
	return exactHostRank
}

// matchRank orders by path (13 bits), method (1), headers (5) and query (5).
// Gateway API leaves regexes open: they come between exact paths and prefixes.
func matchRank(m *matcher) int64 {
	path := 1 + len(m.path.text)
	switch m.path.kind {
	case konglet.PathExact:
		path = 1<<13 - 1
	case konglet.PathRegex:
		path += 1 << 12
	}
	return int64(path<<11 | min(len(m.methods), 1)<<10 | m.headerCount()<<5 | min(len(m.query), 31))
}

// grpcRank orders by service (9 bits), method (9) and headers (5), all above
// the prefixes of HTTP routes.
func grpcRank(service, method string, m *matcher) int64 {
	return int64(1<<23 | min(len(service), 511)<<14 | min(len(method), 511)<<5 | m.headerCount())
}

// headerCount takes a test of the server name for one more header.
func (m *matcher) headerCount() int {
	return min(len(m.headers)+min(len(m.snis), 1), 31)
}

// priority ranks a match on a host below all that asked before with the same rank.
func (b partBuilder) priority(host string, m *matcher) int64 {
	rivals := m.path.text
	if m.path.kind == konglet.PathRegex {
		rivals = "" // any two regexes may overlap
	}
	older := b.count("rank", host, strconv.FormatInt(m.rank, 10), rivals)
	return (hostRank(host)<<matchBits|m.rank)<<ageBits | int64(max(1<<ageBits-1-older, 0))
}

// The traditional routers need regexes for whole paths, and order regexes by
// regex_priority. traditional_compatible ORs that number with twice the count
// of headers, so these values leave those five bits clear.
const (
	exactRegexPriority       = 0b1111_00000_1
	grpcServiceRegexPriority = 0b1110_00000_1
)

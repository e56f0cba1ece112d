package kong

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math/bits"
	"regexp"
	"slices"
	"strings"

	"github.com/konglet/konglet"
)

// An object that is refused as a whole still fails its requests, so that no broader route
// gets them. That must take little config whatever the object holds, so the more it has,
// the less exactly it is closed.

// A closure is how exactly. Each is tried when the one before takes too much room.
type closure uint8

const (
	// closeApart keeps each match as it is.
	closeApart closure = iota
	// closeInPools keeps each path, and gives up the other tests.
	closeInPools
	// closeTogether keeps only what all the paths start with.
	closeTogether
)

func (b partBuilder) closeObject(parts []*part, f form) {
	b.refuse(parts[0].source(), errors.New(f.closed))
	b.part.form.compact = true
	defer func() { b.part.form.compact = false }()
	routes := make([]*konglet.Route, len(parts))
	for i, p := range parts {
		r := *p.route()
		r.Source.Tags, r.Rules = nil, make([]konglet.Rule, len(r.Rules))
		for j, rule := range p.route().Rules {
			r.Rules[j] = konglet.Rule{Index: rule.Index, Matches: rule.Matches, Fault: f.closed}
		}
		routes[i] = &r
	}
	switch {
	case f.closure == closeApart && b.cheapApart(routes):
		for _, r := range routes {
			b.route(r)
		}
	case f.closure == closeApart:
		b.giveUp()
	case isStream(routes[0]):
		b.closeStreams(routes)
	default:
		for _, p := range b.pathPools(routes, f.closure) {
			b.closePool(routes[0], p)
		}
	}
}

func (e *encoder) cheapApart(routes []*konglet.Route) bool {
	var total price
	for _, r := range routes {
		total.add(e.priceOf(r))
		if total.compact > maxApartBytes || total.regexes > maxRegexCost || total.work > maxObjectBytes {
			return false
		}
	}
	return true
}

// A pathPool is some paths, with all the hosts that have any of them.
type pathPool struct {
	hosts   []virtualHost
	matches []draftMatch
	// best has the highest rank of them all.
	best        matcher
	ingressRank int64
	// last is the latest route whose hosts it has, and seen its hosts and paths.
	last *konglet.Route
	seen map[string]bool
}

func (p *pathPool) isNew(text string) bool {
	known := p.seen[text]
	p.seen[text] = true
	return !known
}

// pathPools has a pool for the paths of each kind and about one length, or else one for all.
func (e *encoder) pathPools(routes []*konglet.Route, c closure) (sorted []*pathPool) {
	pools := map[string]*pathPool{}
	for _, r := range routes {
		// The annotations that add tests can be long, and would be read for each match.
		o := optionsOf(r)
		bare := &konglet.Route{Default: r.Default, Options: &konglet.RouteOptions{RegexPriority: o.RegexPriority}}
		ranks := e.profile.ingressRanks(r)
		for i := range r.Rules {
			for j := range r.Rules[i].Matches {
				m := draftMatch{rule: &r.Rules[i], match: &r.Rules[i].Matches[j], ingressRank: ranks[groupOf(&r.Rules[i])]}
				m.matcher = e.profile.widen(bare, m.match, keepNothing)
				m.matcher.regexPriority = max(m.matcher.regexPriority, e.profile.regexPriorityOf(r, m.match.PathType))
				var key string
				if c < closeTogether {
					key = fmt.Sprintf("%s %02d", m.matcher.path.kind, bits.Len(uint(len(m.matcher.path.text))))
				}
				if pools[key] == nil {
					pools[key] = &pathPool{best: *m.matcher, seen: map[string]bool{}}
				}
				e.addToPool(pools[key], r, m)
			}
		}
	}
	for _, key := range slices.Sorted(maps.Keys(pools)) {
		sorted = append(sorted, pools[key])
	}
	if c == closeTogether && len(sorted) > 0 {
		sorted[0].shrink()
	}
	return sorted
}

func (e *encoder) addToPool(p *pathPool, r *konglet.Route, m draftMatch) {
	if p.last != r {
		aliases := optionsOf(r).HostAliases
		if p.last != nil && isIngress(r) && len(r.Bindings[0].Hostnames) > 0 {
			aliases = nil // The pool has them already.
		}
		hosts, _ := e.virtualHostsOf(r, aliases)
		p.hosts = append(p.hosts, slices.DeleteFunc(hosts, func(s virtualHost) bool { return !p.isNew(s.host) && isIngress(r) })...)
	}
	if p.isNew(fmt.Sprintf("path %s %s", m.matcher.path.kind, m.matcher.path.text)) {
		p.matches = append(p.matches, m)
	}
	p.last, p.best.rank, p.best.regexPriority = r, max(p.best.rank, m.matcher.rank), max(p.best.regexPriority, m.matcher.regexPriority)
	p.ingressRank = max(p.ingressRank, m.ingressRank)
}

// shrink leaves a pool one short path, and has all its hosts reached in one way. It no longer
// names the listeners that take requests from them, whose routes outrank it by their hosts.
func (p *pathPool) shrink() {
	p.best.path = commonStart((&draft{matches: p.matches}).paths())
	p.matches = []draftMatch{{rule: p.matches[0].rule, match: p.matches[0].match, matcher: &p.best}}
	var ways []entryPoint
	for _, s := range p.hosts {
		for _, d := range s.entryPoints {
			way := findOrAppend(&ways, entryPoint{protocol: d.protocol, ports: slices.Clone(d.ports)}, func(w entryPoint) bool { return w.protocol == d.protocol })
			if len(way.ports) > 0 {
				way.ports = appendNew(way.ports, d.ports...)
			}
			if len(d.ports) == 0 || len(way.ports) > manyListeners {
				way.ports = nil
			}
		}
	}
	for i := range p.hosts {
		p.hosts[i].entryPoints = ways
	}
}

// commonStart returns a test that holds wherever any of some paths does.
func commonStart(paths []pathTest) pathTest {
	var flags, common string
	for i, path := range paths {
		if path.kind != konglet.PathRegex {
			path.text = regexp.QuoteMeta(path.text)
		}
		start, folds := strings.CutPrefix(regexStart(path.text), "(?i)")
		if folds {
			flags = "(?i)"
		}
		if i == 0 {
			common = start
		}
		for !strings.HasPrefix(start, common) {
			common = common[:len(common)-1]
		}
	}
	return pathTest{konglet.PathRegex, flags + strings.TrimRight(common, `\`)}
}

func (b partBuilder) closePool(r *konglet.Route, p *pathPool) {
	least := b.part.size
	for _, m := range p.matches {
		least += quotedBytes(m.matcher.path.text)
	}
	if least > b.room {
		b.giveUp() // Its one route would take many times its size to write.
		return
	}
	first := p.matches[0]
	first.matcher, first.ingressRank = &p.best, p.ingressRank
	for _, d := range b.closed(r, b.withoutBadHosts(r, p.hosts), first, winsTies) {
		d.matches = p.matches
		if len(p.matches) > 1 {
			d.key.ties = 0 // A route for each path, which a tie order needs, would cost too much.
		}
		b.httpRoute(r, d, nil)
	}
}

// closeStreams has one route for the exact server names of each protocol, on all the ports
// that have any of them, one for the wildcards, and one for the ports that have no name.
func (b partBuilder) closeStreams(routes []*konglet.Route) {
	pools := streamPools{known: map[streamPoolKey]*streamPool{}}
	for _, r := range routes {
		for i := 0; i < len(r.Bindings) && len(r.Rules) > 0; i++ {
			b.poolStream(&pools, r, &r.Bindings[i])
		}
	}
	for _, p := range pools.all {
		d := p.draft
		d.ports, d.pooled = slices.Sorted(maps.Keys(p.ports)), true
		// The first name gives the route its rank.
		d.names = slices.SortedFunc(maps.Keys(p.names), func(x, y string) int {
			return cmp.Or(cmp.Compare(hostRank(y), hostRank(x)), cmp.Compare(x, y))
		})
		b.addStream(routes[0], d, b.failure(routes[0], p.rule), nil)
	}
}

// poolStream is [partBuilder.bindStream] for pools. It claims only the ports without a
// name, since there can be a million pairs of a port and a name.
func (b partBuilder) poolStream(pools *streamPools, r *konglet.Route, binding *konglet.Binding) {
	protocols, _ := streamProtocols(r, binding.Listener)
	ports, rule := b.profile.streamPorts(binding.Listener, protocols), &r.Rules[0]
	for _, name := range hostsOf(binding, optionsOf(r).SNIs) {
		d := streamDraft{protocols: protocols, ports: ports, names: []string{name}, ties: winsTies}
		switch untestable := b.profile.checkServerName(protocols, name) != nil; {
		case b.shared.listeners.isTaken(binding.Listener, name):
			if b.profile.flavor == Expressions || untestable {
				continue
			}
			d.ties = losesTies
		case untestable:
			d = d.widest()
		case name == "":
			won, exposed := b.claimStream(r, rule, protocols[0] == "udp", ports[0], name)
			if !won && !exposed {
				continue
			}
			if exposed {
				d = d.widest()
			} else {
				d.ties = 0
			}
		}
		pools.add(d, rule)
	}
}

type streamPools struct {
	all   []*streamPool
	known map[streamPoolKey]*streamPool
}

type streamPoolKey struct {
	firstProtocol, lastProtocol string
	named, exact                bool
	ties                        uint64
}

type streamPool struct {
	draft streamDraft
	rule  *konglet.Rule
	ports map[int32]bool
	names map[string]bool
}

// add is for a draft with one name.
func (s *streamPools) add(d streamDraft, rule *konglet.Rule) {
	name := d.names[0]
	key := streamPoolKey{d.protocols[0], d.protocols[len(d.protocols)-1], name != "", hostRank(name) == exactHostRank, d.ties}
	p := s.known[key]
	if p == nil {
		p = &streamPool{streamDraft{protocols: d.protocols, ties: d.ties}, rule, map[int32]bool{}, map[string]bool{}}
		s.known[key], s.all = p, append(s.all, p)
	}
	p.names[name] = true
	for _, port := range d.ports {
		p.ports[port] = true
	}
}

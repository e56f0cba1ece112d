package kong

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"

	"github.com/konglet/konglet"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// This file settles identical matches. The older one gets the requests, unless the younger is
// an Ingress that outranks it. The loser's author is told unless it makes no difference.

// A contender is a rule that asks for one match on one host.
type contender struct {
	route       *konglet.Route
	rule        *konglet.Rule
	entryPoints []contenderEntry
	kind        konglet.PathType
	// rank is as [profile.ingressRankOf] gives it.
	rank int64
}

// outranks reports whether the router prefers c to an older contender for the same match.
func (c *contender) outranks(older *contender) bool {
	return ranksAsIngress(c.route) && c.rank > older.rank
}

// A contenderEntry is as much of an entryPoint as a contest goes by. One is kept for every match.
type contenderEntry struct {
	protocol gatewayv1.ProtocolType
	ports    []int32
}

func schemesAndPorts(entryPoints []entryPoint) []contenderEntry {
	entries := make([]contenderEntry, len(entryPoints))
	for i, d := range entryPoints {
		entries[i] = contenderEntry{d.protocol, d.ports}
	}
	return entries
}

// contest returns the hosts on which a match is sent to Kong, and those on which it must be closed.
func (b partBuilder) contest(r *konglet.Route, m draftMatch, hosts []virtualHost) (sent, exposed []virtualHost) {
	key, path := b.profile.contestKey(m.matcher), m.matcher.path
	for _, s := range hosts {
		mine := &contender{r, m.rule, schemesAndPorts(s.entryPoints), path.kind, b.profile.ingressRankOf(m)}
		earlier := b.contend(mine, "match", s.host, string(path.kind), path.text, key)
		b.warnOfBuriedPath(mine, s.host, m.matcher)
		place := s.host + path.text
		switch {
		case len(earlier) == 0:
			sent = append(sent, s)
		case b.profile.flavor == Expressions:
			sent = append(sent, s) // Their priorities differ, and each may have listeners of its own.
			b.reportByRank(earlier, mine, place)
		case mine.outranks(best(earlier)) && path.kind == konglet.PathExact:
			// These routers would rank only one of a prefix's two paths by regex_priority.
			sent = append(sent, s)
			b.reportLoss(mine, best(earlier), place)
		case b.loseOutright(best(earlier), mine, place):
			exposed = append(exposed, s)
		}
	}
	return sent, exposed
}

// contestKey is equal for the matches of one path that take the same requests.
func (p profile) contestKey(m *matcher) string {
	if p.flavor == Expressions {
		// By its rank, a default backend is no rival of a path.
		return p.besidesPath(m) + strconv.FormatInt(m.rank, 10)
	}
	unranked := *m
	if m.path.kind != konglet.PathRegex {
		unranked.regexPriority = 0
	}
	return p.besidesPath(&unranked)
}

// best returns the one that gets the requests, of some contenders in the order of their age.
func best(contenders []*contender) *contender {
	winner := contenders[0]
	for _, c := range contenders[1:] {
		if c.outranks(winner) {
			winner = c
		}
	}
	return winner
}

// reportByRank is for the expressions router, which is sent every contender.
func (b partBuilder) reportByRank(earlier []*contender, mine *contender, place string) {
	rivals := slices.DeleteFunc(earlier, func(c *contender) bool { return !mine.meets(c) })
	if len(rivals) == 0 {
		return
	}
	if winner := best(rivals); !mine.outranks(winner) {
		b.reportLoss(winner, mine, place)
		return
	}
	for _, loser := range rivals {
		b.reportLoss(mine, loser, place)
	}
}

// loseOutright is for the traditional routers, which have no order for equal routes and do not
// see listeners. It reports whether the winner would get requests that the loser is to guard.
func (b partBuilder) loseOutright(winner, loser *contender, place string) (exposed bool) {
	if loser.route.Default && !winner.route.Default {
		return false
	}
	if winner.hasListenersOf(loser) {
		if !b.profile.yields(loser.route) || loser.route.Default {
			b.reportLoss(winner, loser, place)
		} else if !winner.treatsLike(loser) {
			b.warn(loser.route.Source.ObjectRef, fmt.Sprintf("Its redirect on %q gives way to %s, which has the same match; "+
				"give that konghq.com/https-redirect-status-code", place, winner.route.Source.ObjectRef))
		}
		return false
	}
	exposed = !winner.hasGuardsOf(loser)
	outcome := "is left out"
	if exposed {
		outcome = "fails its requests, since it is guarded"
	}
	b.refuse(loser.route.Source.ObjectRef, fmt.Errorf(
		"the match on %q %s: a route on other listeners has it too, and the %s router cannot tell them apart; %s",
		place, outcome, b.profile.flavor, useExpressions))
	return exposed
}

func (b partBuilder) reportLoss(winner, loser *contender, place string) {
	// A redirect that takes only the plain requests sends them back to the loser.
	redirects := winner.rule.Redirect != nil && ptr.Deref(winner.rule.Redirect.Scheme, "") == "https" && !winner.takes(gatewayv1.HTTPSProtocolType)
	if loser.rule.Fault != "" || (redirects && loser.takes(gatewayv1.HTTPSProtocolType)) || winner.treatsLike(loser) {
		return
	}
	by := "the older " + winner.route.Source.String()
	switch same := winner.route.Source.ObjectRef == loser.route.Source.ObjectRef; {
	case same && winner.outranks(loser):
		by = "a rule of higher rank"
	case same:
		by = "an earlier rule"
	case winner.outranks(loser):
		by = "the higher-ranked " + winner.route.Source.String()
	}
	b.refuse(loser.route.Source.ObjectRef, fmt.Errorf("rule %d loses its match on %q to %s, which has the same one; remove or narrow one of them",
		loser.rule.Index, place, by))
}

// treatsLike reports whether it makes no difference which of the two gets a request.
func (c *contender) treatsLike(other *contender) bool {
	treatment := func(r *konglet.Route) konglet.RouteOptions {
		o := optionsOf(r)
		o.Methods, o.HostAliases, o.SNIs, o.Headers, o.RegexPriority = nil, nil, nil, nil, 0
		return o
	}
	// One backend may be named by its port's number or by its name.
	byNumber := func(rule konglet.Rule) *konglet.Rule {
		rule.Backends = slices.Clone(rule.Backends)
		for i := range rule.Backends {
			rule.Backends[i].Port = ""
		}
		return &rule
	}
	return c.rule == other.rule ||
		(sameAction(byNumber(*c.rule), byNumber(*other.rule)) && reflect.DeepEqual(treatment(c.route), treatment(other.route)))
}

// hasGuardsOf reports whether c turns away all that the other's plugins would.
func (c *contender) hasGuardsOf(other *contender) bool {
	switch {
	case c.rule.Fault != "":
		return true
	case other.rule.Fault != "":
		return c.route.Source.ObjectRef == other.route.Source.ObjectRef && c.rule.Index == other.rule.Index
	}
	mine := map[konglet.ObjectRef]bool{}
	for _, p := range guardsOf(c.rule) {
		mine[p.Source.ObjectRef] = true
	}
	return !slices.ContainsFunc(guardsOf(other.rule), func(p *konglet.Plugin) bool { return !mine[p.Source.ObjectRef] })
}

// takes reports whether a contender serves the requests of a scheme.
func (c *contender) takes(scheme gatewayv1.ProtocolType) bool {
	asked := optionsOf(c.route).Protocols
	isOfScheme := func(protocol string) bool {
		return subset([]string{protocol}, "https", "grpcs", "wss") == (scheme == gatewayv1.HTTPSProtocolType)
	}
	return (len(asked) == 0 || slices.ContainsFunc(asked, isOfScheme)) &&
		slices.ContainsFunc(c.entryPoints, func(d contenderEntry) bool { return d.protocol == "" || d.protocol == scheme })
}

var httpSchemes = [...]gatewayv1.ProtocolType{gatewayv1.HTTPProtocolType, gatewayv1.HTTPSProtocolType}

// meets reports whether the expressions router could give one request to either.
func (c *contender) meets(other *contender) bool {
	for _, scheme := range httpSchemes {
		mine, anyOfMine := c.portsFor(scheme)
		theirs, anyOfTheirs := other.portsFor(scheme)
		overlap := anyOfMine || anyOfTheirs || slices.ContainsFunc(mine, func(port int32) bool { return slices.Contains(theirs, port) })
		if overlap && c.takes(scheme) && other.takes(scheme) {
			return true
		}
	}
	return false
}

func (c *contender) portsFor(scheme gatewayv1.ProtocolType) (ports []int32, all bool) {
	for _, d := range c.entryPoints {
		if d.protocol == "" || d.protocol == scheme {
			ports, all = append(ports, d.ports...), all || len(d.ports) == 0
		}
	}
	return ports, all
}

// hasListenersOf reports whether c is on every port that the other is on, so that as
// written it takes all of the other's requests.
func (c *contender) hasListenersOf(other *contender) bool {
	for _, scheme := range httpSchemes {
		mine, all := c.portsFor(scheme)
		theirs, allTheirs := other.portsFor(scheme)
		lacksOne := allTheirs || slices.ContainsFunc(theirs, func(port int32) bool { return !slices.Contains(mine, port) })
		if other.takes(scheme) && (!c.takes(scheme) || (!all && lacksOne)) {
			return false
		}
	}
	return true
}

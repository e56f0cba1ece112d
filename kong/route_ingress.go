package kong

import (
	"fmt"
	"slices"
	"strings"

	"github.com/konglet/konglet"
)

// The Ingress spec says little about precedence, and people's Ingresses rely on the order
// that KIC gives them. This file has that order. Where KIC leaves a tie to chance, the more
// specific match wins.

// An ingressGroup is the paths of one Ingress and host that name one backend. KIC makes one
// route of them, so they all have the rank of the best.
type ingressGroup struct{ kind, name, port string }

func groupOf(rule *konglet.Rule) ingressGroup {
	backend := firstBackend(rule)
	return ingressGroup{backend.Source.Kind, backend.Source.Name, backend.Port}
}

// ranksAsIngress is false for a default backend, which is below every kind of route.
func ranksAsIngress(r *konglet.Route) bool { return r.Source.Kind == "Ingress" && !r.Default }

// ingressRanks returns the rank of each group on the expressions router, or nil for another
// router or another kind of route. From the top, a rank has these fields:
//
//	 1  always set, which puts it above Gateway API's routes
//	 3  how many of hosts, methods, headers and server names are tested
//	 7  the number of headers
//	 1  no host is a wildcard
//	21  the paths: see groupPaths.rank
func (p profile) ingressRanks(r *konglet.Route) map[ingressGroup]int64 {
	if p.flavor != Expressions || !ranksAsIngress(r) {
		return nil
	}
	groups := map[ingressGroup]groupPaths{}
	for i := range r.Rules {
		group := groupOf(&r.Rules[i])
		for _, match := range r.Rules[i].Matches {
			groups[group] = groups[group].with(match)
		}
	}
	o, hosts := optionsOf(r), ingressHosts(r)
	tested := min(len(hosts), 1) + min(len(o.Methods), 1) + min(len(o.Headers), 1) + min(len(o.SNIs), 1)
	wildcard := widestWildcard(hosts)
	common := int64(1)<<32 | int64(tested)<<29 | int64(min(len(o.Headers), 127))<<22 | bit(len(hosts) > 0 && wildcard == "")<<21
	ranks := make(map[ingressGroup]int64, len(groups))
	for group, paths := range groups {
		ranks[group] = common | paths.rank(wildcard)
	}
	return ranks
}

// closedIngressRank returns the rank of a match that fails its requests. If it is for any host and
// has given up a test, it loses the rank of its tests, or it would fail other objects' hosts too.
func closedIngressRank(r *konglet.Route, m draftMatch) int64 {
	const testFields = 1<<32 - 1<<22
	o, kept := optionsOf(r), m.matcher
	gaveUp := len(kept.headers) < len(o.Headers) || len(kept.methods) < len(o.Methods) || len(kept.snis) < len(o.SNIs)
	if gaveUp && len(ingressHosts(r)) == 0 {
		return m.ingressRank &^ testFields
	}
	return m.ingressRank
}

func ingressHosts(r *konglet.Route) []string {
	hosts := slices.Clone(optionsOf(r).HostAliases)
	for _, binding := range r.Bindings {
		hosts = append(hosts, binding.Hostnames...)
	}
	return hosts
}

// widestWildcard returns the wildcard with the fewest labels, or "" if all hosts are exact.
func widestWildcard(hosts []string) (widest string) {
	for _, host := range hosts {
		if strings.Contains(host, "*") && (widest == "" || strings.Count(host, ".") < strings.Count(widest, ".")) {
			widest = host
		}
	}
	return widest
}

// groupPaths is what counts of a group's paths.
type groupPaths struct {
	// typed reports one that is Exact, Prefix or a regex, and inexact one that is not Exact.
	typed, inexact bool
	longest        int
	// shallowest is one more than the fewest segments that any has, or zero if there is none.
	shallowest int
}

func (g groupPaths) with(match konglet.Match) groupPaths {
	length, depth := len(match.Path), 1+strings.Count(strings.TrimSuffix(match.Path, "/"), "/")
	if match.PathType == konglet.PathPrefix && match.Path != "/" {
		length += len("/")
	}
	if g.shallowest == 0 || depth < g.shallowest {
		g.shallowest = depth
	}
	g.typed = g.typed || match.PathType != konglet.PathStringPrefix
	g.inexact = g.inexact || match.PathType != konglet.PathExact
	g.longest = max(g.longest, length)
	return g
}

// rank has KIC's two fields, typed (1 bit) and longest (12). Then come those that break its
// ties: the labels of the route's widest wildcard (3), shallowest (4) and being all Exact (1).
func (g groupPaths) rank(wildcard string) int64 {
	ties := int64(min(strings.Count(wildcard, "."), 7)<<5|min(g.shallowest, 15)<<1) | bit(!g.inexact)
	return bit(g.typed)<<20 | int64(min(g.longest, 1<<12-1))<<8 | ties
}

func bit(set bool) int64 {
	if set {
		return 1
	}
	return 0
}

// ingressRegexPriority is for the traditional routers. KIC gives the annotation to every path,
// since Exact and Prefix paths are regexes there too.
func (p profile) ingressRegexPriority(kind konglet.PathType, annotated int32) int32 {
	if kind == konglet.PathExact && annotated == 0 && p.flavor == TraditionalCompatible {
		return ingressExactPriority
	}
	return annotated
}

// ingressExactPriority has an Exact path win its ties with regexes on traditional_compatible.
// A regex that is annotated with this same number gets an ID that keeps it ahead.
const ingressExactPriority = 1

// ingressRankOf returns the number by which the router orders an Ingress's match among those
// with the same path, or zero if there is none.
func (p profile) ingressRankOf(m draftMatch) int64 {
	switch {
	case p.flavor == Expressions:
		return m.ingressRank
	case m.matcher.path.kind == konglet.PathStringPrefix:
		return 0
	}
	return int64(m.matcher.regexPriority)
}

// warnOfBuriedPath tells an Ingress whose Exact path gets no request, because a Prefix path with
// the same text outranks it. That is KIC's order, and the opposite of the Ingress spec's.
func (b partBuilder) warnOfBuriedPath(mine *contender, host string, m *matcher) {
	if mine.route.Source.Kind != "Ingress" || (mine.kind != konglet.PathExact && mine.kind != konglet.PathPrefix) {
		return
	}
	unranked := *m
	unranked.regexPriority = 0
	for _, other := range b.contend(mine, "whole path", host, m.path.text, b.profile.besidesPath(&unranked)) {
		exact, prefix := mine, other
		if mine.kind == konglet.PathPrefix {
			exact, prefix = other, mine
		}
		winsTie := b.profile.flavor == TraditionalCompatible && prefix.rank == ingressExactPriority
		buried := prefix.rank > exact.rank || (prefix.rank == exact.rank && winsTie)
		if exact.kind != prefix.kind && buried && !prefix.treatsLike(exact) {
			b.warn(exact.route.Source.ObjectRef, fmt.Sprintf("Its Exact path %q gets no requests, since the same Prefix path of %s outranks it, "+
				"as under KIC; write that one as ImplementationSpecific, with a final slash", host+m.path.text, prefix.route.Source.ObjectRef))
		}
	}
}

package kong

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net"
	"slices"
	"strconv"
	"sync"

	"github.com/konglet/konglet"
	"k8s.io/utils/ptr"
)

const (
	// emptyUpstream has no targets. It is the host of the services without a
	// backend, and the one entity of a config that would otherwise have none.
	emptyUpstream = "kong"
	// deadTarget takes a share that must fail, where no snippet can see to that. Nothing
	// listens there, so Kong answers 502 or closes the stream.
	deadTarget = "127.0.0.1:1"

	maxWeight = 65535
	// maxTaggedTargets is the size above which an upstream's targets have no tags, which
	// would be most of their bytes. The upstream still has its own.
	maxTaggedTargets = 16
)

// deadShares says which of a rule's backends have their share sent to deadTarget.
type deadShares uint8

const (
	// noDeadTarget leaves it to lua/share.lua.
	noDeadTarget deadShares = iota
	// deadIfUnresolved is for HTTP without Lua. A backend with no pod leaves its share to the others.
	deadIfUnresolved
	// deadIfNoPod is for streams, of which Gateway API wants both shares refused.
	deadIfNoPod
)

func (p profile) deadSharesOf(r *konglet.Route) deadShares {
	switch {
	case isStream(r):
		return deadIfNoPod
	case p.runsLua(postFunction):
		return noDeadTarget
	}
	return deadIfUnresolved
}

// has is for one of several backends.
func (d deadShares) has(share *konglet.Backend, idle bool) bool {
	return (d == deadIfUnresolved && !resolved(share)) || (d == deadIfNoPod && (idle || !resolved(share)))
}

type targetEntity struct {
	ID       string   `json:"id"`
	Upstream string   `json:"upstream"`
	Target   string   `json:"target"`
	Weight   *int64   `json:"weight,omitempty"`
	Tags     []string `json:"tags,omitempty"`
}

// An upstreamPlan is an upstream that has no name yet.
type upstreamPlan struct {
	shares        []*konglet.Backend
	policy        *konglet.UpstreamPolicy
	hostHeader    string
	session       session
	dead          deadShares
	owner, source *konglet.Source
	// content is equal for the plans that can share an upstream.
	content uint64
}

// A targetSet is the targets of one upstream. They change far more often than the rest of
// a part, so they are encoded apart from it.
type targetSet struct {
	upstream string
	shares   []*konglet.Backend
	dead     deadShares
	// endpoints has, for each share, what the targets were made from.
	endpoints []*konglet.Endpoints
	targets   []entity
	size      int64
}

func (b partBuilder) upstreamOf(s *servicePlan, owner, source *konglet.Source) upstreamPlan {
	u := upstreamPlan{shares: s.shares, policy: s.options.Upstream, session: s.session, owner: owner, source: source}
	u.hostHeader = cmp.Or(s.serverName, s.options.HostHeader)
	identity := []string{u.hostHeader, ""}
	if u.policy != nil {
		u.owner, identity[1] = &u.policy.Source, u.policy.Source.String()+string(u.policy.Config)
	}
	if u.session != (session{}) {
		identity = append(identity, "session", u.session.cookie, u.session.header)
	}
	if len(u.shares) > 1 && s.dead != noDeadTarget {
		u.dead = s.dead
		identity = append(identity, "dead", strconv.Itoa(int(u.dead)))
	}
	for _, share := range u.shares {
		key := share.Service
		identity = append(identity, share.Source.String(), share.Port,
			key.Namespace, key.Name, strconv.Itoa(int(key.Port)), strconv.FormatBool(key.UDP))
		if len(u.shares) > 1 {
			identity = append(identity, strconv.Itoa(int(share.Weight)))
		}
	}
	u.content = digest(identity...)
	return u
}

// backendsDigest identifies some backends, whatever their order and their weights.
func backendsDigest(shares []*konglet.Backend) uint64 {
	backends := make([]string, len(shares))
	for i, share := range shares {
		backends[i] = share.Source.String() + " " + share.Port
	}
	slices.Sort(backends)
	return digest(backends...)
}

// upstream adds an upstream unless it is there, and returns its name. Equal ones are
// shared, so that their targets are listed and checked once.
//
// A name always stands for the same backends. While Kong reloads, its old routes look
// their upstreams up by name in the new config, and must not find another rule's pods.
func (b partBuilder) upstream(u upstreamPlan, r *konglet.Route) string {
	var name string
	switch len(u.shares) {
	case 0:
		name, u.owner, u.source = emptyUpstream, &konglet.Source{}, nil
	case 1:
		u.source = &u.shares[0].Source
		name = dotted(u.source.Name, u.source.Namespace, u.shares[0].Port, "svc")
		if isFacade(u.shares[0]) {
			name = dotted(u.source.Namespace, u.source.Name, "svc.facade")
		}
	default:
		// New weights keep the name, so that no request in flight misses its upstream.
		name = fmt.Sprintf("backends-%016x.svc", backendsDigest(u.shares))
		if b.claim(u.content, "weights", name) == claimLost {
			name += fmt.Sprintf(".%08x", digest(r.Source.String())>>32)
		}
	}
	name, first := b.sharedName(upstreamList, name, u.content)
	if !first {
		return name
	}
	fields := map[string]json.RawMessage{}
	if u.policy != nil {
		fields = b.policyFields(u.policy)
	}
	b.hashSession(fields, u.session)
	fields["name"] = b.marshal(name)
	if u.hostHeader != "" {
		fields["host_header"] = b.marshal(u.hostHeader)
	}
	var tags []string
	if u.source != nil {
		tags = b.tags(u.source)
		set := &targetSet{upstream: name, shares: u.shares, dead: u.dead, endpoints: make([]*konglet.Endpoints, len(u.shares))}
		b.part.targetSets = append(b.part.targetSets, set)
	}
	b.add(upstreamList, u.owner, b.openEntity(entityID(upstreamList.String(), name), fields, tags))
	return name
}

// An endpointIndex is a Snapshot's Endpoints. Most are asked about only by pointer.
type endpointIndex struct {
	all     []*konglet.Endpoints
	current map[*konglet.Endpoints]bool
	// most is the highest number of targets that any has.
	most int
	// idle has those with none.
	idle      map[konglet.ServicePort]bool
	byService func() map[konglet.ServicePort]*konglet.Endpoints
	// searches counts the calls of find.
	searches int
}

// find searches the list the first few times, which is cheaper than making byService.
func (x *endpointIndex) find(service konglet.ServicePort) *konglet.Endpoints {
	const few = 8
	x.searches++
	if x.searches > few {
		return x.byService()[service]
	}
	for _, endpoints := range slices.Backward(x.all) {
		if endpoints.Service == service {
			return endpoints
		}
	}
	return nil
}

func indexEndpoints(all []*konglet.Endpoints) endpointIndex {
	current := make(map[*konglet.Endpoints]bool, len(all))
	most, idle := 0, map[konglet.ServicePort]bool{}
	for _, endpoints := range all {
		current[endpoints], most = true, max(most, len(endpoints.Targets))
		if len(endpoints.Targets) == 0 {
			idle[endpoints.Service] = true
		}
	}
	return endpointIndex{all: all, current: current, most: most, idle: idle, byService: sync.OnceValue(func() map[konglet.ServicePort]*konglet.Endpoints {
		byService := make(map[konglet.ServicePort]*konglet.Endpoints, len(all))
		for _, endpoints := range all {
			byService[endpoints.Service] = endpoints
		}
		return byService
	})}
}

// targetsOf encodes an upstream's targets again only if its endpoints changed.
func (e *encoder) targetsOf(p *targetSet) []entity {
	stale := p.targets == nil
	for i, had := range p.endpoints {
		if !e.endpoints.current[had] {
			p.endpoints[i] = e.endpoints.find(p.shares[i].Service)
			stale = stale || p.endpoints[i] != had
		}
	}
	if stale {
		e.encodeTargets(p)
	}
	return p.targets
}

func (e *encoder) encodeTargets(p *targetSet) {
	targets := weigh(p.shares, p.endpoints, p.dead)
	p.targets, p.size = make([]entity, len(targets)), 0
	var source *konglet.Source
	var tags []string
	for i, t := range targets {
		if t.source != source {
			source = t.source
			if len(targets) <= maxTaggedTargets {
				tags = e.tags(source)
			}
		}
		fields := targetEntity{ID: entityID(targetList.String(), p.upstream+" "+t.address), Upstream: p.upstream, Target: t.address, Tags: tags}
		if t.weight == 0 || len(p.shares) > 1 {
			fields.Weight = &t.weight
		}
		p.targets[i] = entity{list: targetList, owner: &source.ObjectRef, json: e.marshal(fields)}
		p.size += int64(len(p.targets[i].json) + len(","))
	}
}

type weightedTarget struct {
	address string
	weight  int64
	source  *konglet.Source
}

// weigh divides each backend's weight among its ready addresses, in whole
// numbers. They are exact unless reduce has to round them.
func weigh(shares []*konglet.Backend, endpoints []*konglet.Endpoints, dead deadShares) []weightedTarget {
	ready, scale := make([]int64, len(shares)), int64(1)
	for i := range shares {
		for _, t := range ptr.Deref(endpoints[i], konglet.Endpoints{}).Targets {
			if !t.Draining {
				ready[i]++
			}
		}
		if n := ready[i]; n > 0 {
			scale = min(scale/gcd(scale, n)*n, 1<<26) // no sum can overflow
		}
	}

	var targets []weightedTarget
	index := map[string]int{}
	add := func(address string, weight int64, share *konglet.Backend) {
		if _, ok := index[address]; !ok {
			index[address] = len(targets)
			targets = append(targets, weightedTarget{address: address, source: &share.Source})
		}
		targets[index[address]].weight += weight
	}
	for i, share := range shares {
		if dead.has(share, ready[i] == 0) {
			add(deadTarget, int64(share.Weight)*scale, share)
		}
		for _, t := range ptr.Deref(endpoints[i], konglet.Endpoints{}).Targets {
			var weight int64
			if !t.Draining {
				weight = int64(share.Weight) * scale / ready[i]
			}
			add(net.JoinHostPort(t.Host, strconv.Itoa(int(t.Port))), weight, share)
		}
	}
	reduce(targets)
	return slices.Clip(targets)
}

// reduce brings weights to their lowest terms, and then into Kong's range. It also
// bounds their sum: Kong's round robin has a slot for each unit of weight, and
// shuffles them all whenever it adds a target.
func reduce(targets []weightedTarget) {
	var divisor, most, total, sum int64
	for _, t := range targets {
		divisor, most, total = gcd(divisor, t.weight), max(most, t.weight), total+t.weight
	}
	slots := max(maxWeight, 100*int64(len(targets)))
	factor := min(float64(slots)/float64(total), maxWeight/float64(most))
	// The running sum is what is rounded, so that a backend's errors do not add up.
	scaled := func(sum int64) int64 { return int64(float64(sum)*factor + 0.5) }
	for i, t := range targets {
		switch {
		case t.weight == 0:
		case most/divisor <= maxWeight && total/divisor <= slots:
			targets[i].weight /= divisor
		default:
			targets[i].weight = min(max(scaled(sum+t.weight)-scaled(sum), 1), maxWeight)
		}
		sum += t.weight
	}
}

func gcd(a, b int64) int64 {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}

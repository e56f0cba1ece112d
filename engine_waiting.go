package konglet

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"
)

// This file has the pipeline's part in a hold: when one starts and ends, keeping the
// endpoints of held routes current, and saying who waits for what.

const (
	// briefWait is how long a wait may last before it is shown, and how long fetches that
	// make no progress may keep other objects' routes waiting.
	briefWait = 2 * time.Second
	// longestFetchWait is that limit while fetches succeed, and are merely many.
	longestFetchWait = 10 * time.Second
)

// holding is what the pipeline knows of the present hold.
type holding struct {
	gaps gaps
	// fetchingSince is when guards began to wait for fetches, with no break since.
	fetchingSince time.Time

	// offeredIn are the gaps at the last offer, and alteredSince is zero unless that
	// differed from the newest Snapshot. waiting has the objects that it left out or changed.
	offeredIn    gaps
	alteredSince time.Time
	waiting      map[ObjectRef]bool

	// announced is what the log last said of a hold, and reported what OnApply was last told.
	announced, reported bool
}

// noteBehind is told which kinds are behind, before the resolver gets the changes that
// may be ahead of them. What it has until then needs no holding, even if the data plane has
// yet to be offered that.
func (p *pipeline) noteBehind(behind []string) {
	if len(behind) > 0 && p.synced && p.dataPlane != nil && !p.holding.gaps.any() && !p.history.refusing() {
		p.history.base = p.newest(p.resolver.snapshot())
	}
	p.holding.gaps.behind = behind
}

// newest returns all that is to be served, given the resolver's Snapshot. If the host amends
// that, it is as of the last reviewHold, and lacks the cluster's endpoints.
func (p *pipeline) newest(assembled *Snapshot) *Snapshot {
	if p.amender != nil {
		return p.amender.current
	}
	return assembled
}

// reviewHold brings the gaps up to date, and makes an Apply due if that changes what is held.
func (p *pipeline) reviewHold() {
	h := &p.holding
	_, fetching := p.resolver.fetching()
	if fetching && h.fetchingSince.IsZero() {
		h.fetchingSince = p.clock.now
	}
	// A slow fetch is waited for as long as nothing else has to wait with it.
	others := !h.alteredSince.IsZero() || p.history.base == nil
	if fetching && others && len(h.gaps.behind)+len(h.gaps.broken) == 0 && p.fetchesOverdue() {
		p.resolver.stopWaiting(true)
		_, fetching = p.resolver.fetching()
	}
	if !fetching && h.alteredSince.IsZero() {
		h.fetchingSince = time.Time{}
	}
	if p.amender != nil && p.amender.update(p.resolver) {
		p.tracker.configChanged = true
	}
	h.gaps.fetching, h.gaps.broken = fetching, slices.Concat(p.resolver.brokenGlobals(), p.amender.broken())
	h.gaps.lasting = !h.alteredSince.IsZero() && p.clock.passed(h.alteredSince.Add(briefWait))

	mustClose := h.gaps.closes() && !h.offeredIn.closes() && p.history.lastHold.closing != p.history.lastHold.omitting
	eased := (h.offeredIn.any() && !h.gaps.any()) || (h.offeredIn.unseen() && !h.gaps.unseen())
	failedFirst := p.history.accepted == nil && !slices.Equal(h.offeredIn.broken, h.gaps.broken)
	if (eased && !h.alteredSince.IsZero()) || failedFirst || mustClose {
		p.due = true
	}
	if p.history.accepted == nil {
		h.offeredIn.broken = h.gaps.broken
	}
}

// fetchesOverdue reports whether the fetches that guards wait for have had their time.
func (p *pipeline) fetchesOverdue() bool {
	since := p.holding.fetchingSince
	stopped := p.clock.passed(since.Add(briefWait)) && p.clock.passed(p.fetcher.progressed.Add(briefWait))
	return stopped || p.clock.passed(since.Add(longestFetchWait))
}

// makeOffer chooses the Snapshot to apply, gives it the newest endpoints, and opens a
// version for the objects that wait no longer.
func (p *pipeline) makeOffer() offer {
	h, r := &p.holding, p.resolver
	assembled := r.snapshot()
	o := p.history.choose(p.newest(assembled), h.gaps, p.clock.now)
	h.offeredIn = h.gaps
	switch {
	case !o.altered:
		h.alteredSince = time.Time{}
	case h.alteredSince.IsZero():
		h.alteredSince = p.clock.now
		p.wake.send() // reviewHold has yet to see that something waits.
	}
	if !h.gaps.fetching {
		h.fetchingSince = time.Time{}
	}

	repinned := r.pin(o.snapshot, assembled)
	if repinned || o.altered || len(r.stalled) > 0 || p.amender != nil {
		r.recompute()
		o.snapshot = r.withEndpoints(o.snapshot, p.amender.endpoints(r.snapshot().Endpoints, o.snapshot, o.base, p.history.accepted))
	}
	if p.amender != nil {
		o.waiting = slices.Concat(o.waiting, p.amender.waiting)
	}

	waiting := map[ObjectRef]bool{}
	for _, ref := range o.waiting {
		waiting[ref] = true
	}
	// A plugin, for one, reaches the proxy only with a route that uses it.
	for _, ref := range r.usedOnlyBy(waiting) {
		if _, unaccepted := p.tracker.unaccepted[ref]; (unaccepted || h.waiting[ref]) && r.canWait(ref) {
			waiting[ref] = true
		}
	}
	for ref := range h.waiting {
		if !waiting[ref] {
			p.tracker.note(ref, delta{config: true})
		}
	}
	h.waiting = waiting
	p.tracker.closeBatch()
	return o
}

// showHold tells the tracker what each object waits for, and Ready and the log what is held.
func (p *pipeline) showHold() {
	h := &p.holding
	g, applyErr := p.history.withRefused(h.gaps), p.progress().applyErr
	reasons := g.lines()
	waits := map[ObjectRef]string{}
	p.resolver.addStalls(waits)
	allReasons := strings.Join(reasons, "; ")
	if rejection := p.history.rejection; rejection != nil {
		allReasons = rejection.Error()
	}
	for ref := range h.waiting {
		waits[ref] = cmp.Or(waits[ref], allReasons)
	}
	if IsPermanent(applyErr) {
		for ref := range p.tracker.unaccepted {
			if p.tracker.refused[ref] == "" && p.resolver.canWait(ref) {
				waits[ref] = applyErr.Error()
			}
		}
	}
	p.tracker.setWaits(waits, &p.clock)

	var lines []string
	if p.dataPlane != nil {
		for _, reason := range reasons {
			lines = append(lines, "new routes are held back: "+reason)
		}
	}
	if trouble := p.fetcher.trouble(); trouble != "" {
		lines = append(lines, trouble)
	} else if reason := p.tracker.shownWait(); reason != "" && len(g.behind)+len(g.broken) == 0 && applyErr == nil {
		lines = append(lines, reason) // It names a Secret that is slow to come.
	}
	p.update(func(s *progress) { s.held = lines })

	held := p.held()
	if held != h.announced {
		h.announced = held
		p.announceHold(held, lines)
	}
	if held != h.reported && !p.due && p.stuckAt.IsZero() && p.dataPlane != nil {
		p.due = true // OnApply hears of it with the answer.
		p.wake.send()
	}
}

// held reports whether something is kept from the proxy, and has been or will be for more
// than a moment.
func (p *pipeline) held() bool {
	h := &p.holding
	lasting := len(h.gaps.broken)+len(p.fetcher.failing) > 0 || p.history.refusing() || IsPermanent(p.progress().applyErr)
	return lasting || p.tracker.shownWait() != "" || (!h.alteredSince.IsZero() && p.clock.passed(h.alteredSince.Add(briefWait)))
}

// pin keeps the Services resolved that the routes of served lead to, where those are not
// the newest routes. It reports whether that changes anything. The results follow on recompute.
func (r *resolver) pin(served, newest *Snapshot) (changed bool) {
	if slices.Equal(served.Routes, r.pinnedFor.served) && slices.Equal(newest.Routes, r.pinnedFor.newest) {
		return false
	}
	r.pinnedFor.served, r.pinnedFor.newest = served.Routes, newest.Routes
	_, routes := routesByObject(without(served.Routes, newest.Routes))
	for ref := range r.pinned {
		if routes[ref] == nil {
			c := r.cell(tableHeld, ref)
			c.result, changed = nil, true
			r.touch(c, nil)
			r.sweep(c)
			delete(r.pinned, ref)
		}
	}
	for ref, kept := range routes {
		c := r.cell(tableHeld, ref)
		if c.result != nil && slices.Equal(c.result.config.Routes, kept) {
			continue
		}
		c.result, r.pinned[ref], changed = &result{seniority: seniority{ref: ref}, stage: tableHeld, config: Snapshot{Routes: kept}}, struct{}{}, true
		for _, port := range servicePortsOf(kept) {
			c.result.uses = append(c.result.uses, ObjectRef{"Service", port.Namespace, port.Name})
		}
		r.touch(c, c.result.uses)
	}
	return changed
}

// servicePortsOf returns all that some routes lead to, by their filters too.
func servicePortsOf(routes []*Route) (ports []ServicePort) {
	add := func(backend Backend) {
		if backend.Service != (ServicePort{}) {
			ports = append(ports, backend.Service)
		}
	}
	addFilters := func(mirrors []Mirror, auth *ExternalAuth) {
		for _, mirror := range mirrors {
			add(mirror.Backend)
		}
		if auth != nil {
			add(auth.Backend)
		}
	}
	for _, route := range routes {
		for _, rule := range route.Rules {
			addFilters(rule.Mirrors, rule.ExternalAuth)
			for _, backend := range rule.Backends {
				add(backend)
				if backend.Filters != nil {
					addFilters(backend.Filters.Mirrors, backend.Filters.ExternalAuth)
				}
			}
		}
	}
	return ports
}

// withEndpoints returns a copy of a pinned Snapshot that has these endpoints. A port that only
// a held or a stalled route still leads to may be gone, and then gets an item with no targets.
func (r *resolver) withEndpoints(s *Snapshot, endpoints []*Endpoints) *Snapshot {
	var outdated []*Route
	for ref := range r.pinned {
		outdated = append(outdated, r.lookUp(tableHeld, ref).result.config.Routes...)
	}
	for c := range r.stalled {
		outdated = append(outdated, orEmpty(c.result).config.Routes...)
	}
	missing := map[ServicePort]bool{}
	for _, port := range servicePortsOf(outdated) {
		missing[port] = true
	}
	for _, e := range endpoints {
		delete(missing, e.Service)
	}
	c := *s
	c.Endpoints = slices.Clip(endpoints)
	for _, port := range slices.SortedFunc(maps.Keys(missing), comparePorts) {
		c.Endpoints = append(c.Endpoints, &Endpoints{Service: port})
	}
	return &c
}

func comparePorts(a, b ServicePort) int {
	return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Port, b.Port), compareBools(a.UDP, b.UDP))
}

// usedOnlyBy returns what some of these objects use, and no other object does.
func (r *resolver) usedOnlyBy(objects map[ObjectRef]bool) (used []ObjectRef) {
	seen := map[*group]bool{}
	for ref := range objects {
		for _, res := range r.resultsOf(ref) {
			for _, name := range res.uses {
				group := r.lookUp(tableGroups, name).group
				if !seen[group] && !slices.ContainsFunc(group.inOrder(), func(user *cell) bool { return !objects[user.ObjectRef] }) {
					used = append(used, name)
				}
				seen[group] = true
			}
		}
	}
	return used
}

// canWait reports whether an object should be told that it waits: it has routes, or would
// otherwise be called Programmed.
func (r *resolver) canWait(ref ObjectRef) bool {
	return slices.ContainsFunc(r.resultsOf(ref), func(res *result) bool {
		return len(res.config.Routes) > 0 || (res.status != nil && len(res.faults) == 0)
	})
}

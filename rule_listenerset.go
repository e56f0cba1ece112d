package konglet

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// This file resolves ListenerSets. A listener gives way to those of the Gateway and of older
// sets. So that no rule has to go through all the sets, each first bids for its ports and
// hostnames, and a later rule asks who has won those.

const (
	groupListenerSets = "the ListenerSets of a Gateway"
	groupServedSets   = "the ListenerSets of a Gateway that have a listener served"
)

func indexListenerSet(obj Object) []ObjectRef {
	parent, ok := gatewayOfSet(obj.(*gatewayv1.ListenerSet))
	if !ok {
		return nil
	}
	return []ObjectRef{{groupListenerSets, parent.Namespace, parent.Name}}
}

// gatewayOfSet returns the parent of a ListenerSet, and reports whether that is a
// Gateway.
func gatewayOfSet(set *gatewayv1.ListenerSet) (ObjectRef, bool) {
	ref := set.Spec.ParentRef
	parent := defaultsTo(gatewayv1.GroupName, kindGateway, set.Namespace).read(ref.Group, ref.Kind, ref.Namespace, ref.Name)
	return parent.ObjectRef, parent.is(gatewayv1.GroupName, kindGateway)
}

// setTerms are all that a Gateway's ListenerSets take from it.
type setTerms struct {
	gateway  seniority
	accepted bool
	sets     namespaceFilter
	frontend *gatewayv1.FrontendTLSConfig
}

// termsOf returns nil for a Gateway that is not ours.
func termsOf(v *view, ref ObjectRef) *setTerms {
	return project(v, derivedName("the terms for ListenerSets", ref), func(v *view) *setTerms {
		res := v.result(stageGateways, ref)
		g := detailsOf[*gateway](res)
		if g == nil {
			return nil
		}
		// The result may be waiting for a Secret, and a new check of clients must not.
		object, _ := asWritten[*gatewayv1.Gateway](v, ref)
		return &setTerms{res.seniority, isTrue(g.accepted), g.sets, frontendOf(object)}
	})
}

// A setDraft is a ListenerSet of one of our Gateways, before its Secrets are read.
type setDraft struct {
	*setTerms
	source  Source
	allowed bool
	// specs and listeners are empty unless the set is allowed. If refusal is set, none is served.
	specs     []gatewayv1.ListenerEntry
	listeners []*listener
	refusal   error
}

// draftListenerSet returns nil for a set that is not ours. One that does not decode keeps its places.
func draftListenerSet(v *view, ref ObjectRef) *setDraft {
	set, refusal := asWritten[*gatewayv1.ListenerSet](v, ref)
	parent, ok := gatewayOfSet(set)
	if !ok {
		return nil
	}
	d := &setDraft{setTerms: termsOf(v, parent), source: v.source(kindListenerSet, get[Object](v, ref))}
	if d.setTerms == nil {
		return nil
	}
	switch d.sets.allows(v, ref.Namespace) {
	case no:
		return d
	case maybe:
		refusal = errors.New("it is not known whether the Gateway's allowedListeners select its namespace")
	}
	d.allowed, d.specs, d.refusal = true, set.Spec.Listeners, cmp.Or(refusal, within(len(set.Spec.Listeners), maxOwnListeners, "listeners"))
	if first, err := firstOverBudget(v, parent); err != nil && first.compare(seniorityOf(kindListenerSet, get[Object](v, ref))) <= 0 {
		d.refusal = cmp.Or(d.refusal, err)
	}
	for _, spec := range d.specs {
		d.listeners = append(d.listeners, placeListener(v, parent.key(), d.source, gatewayv1.Listener(spec)))
	}
	return d
}

// firstOverBudget returns the oldest set that takes a Gateway past its budget of listeners,
// and the error for that set and all younger ones. The error is nil if there is no such set.
func firstOverBudget(v *view, ref ObjectRef) (seniority, error) {
	return tryProject(v, derivedName("the first set over budget", ref), func(v *view) (none seniority, _ error) {
		g := detailsOf[*gateway](v.result(stageGateways, ref))
		if g == nil {
			return none, nil
		}
		among := func(counts func(Object) bool) (seniority, error) {
			count := len(g.listeners)
			for obj := range eachIndexed[Object](v, ObjectRef{groupListenerSets, ref.Namespace, ref.Name}) {
				if set, _ := partOf[*gatewayv1.ListenerSet](obj); counts(obj) {
					count += len(set.Spec.Listeners)
				}
				if err := within(count, maxListeners, "listeners, counting those of the Gateway and its older ListenerSets"); err != nil {
					return seniorityOf(kindListenerSet, obj), err
				}
			}
			return none, nil
		}
		// Nearly always they all fit, and then there is no need to ask which are allowed.
		if _, err := among(func(Object) bool { return true }); err == nil {
			return none, nil
		}
		return among(func(set Object) bool { return g.sets.allows(v, set.GetNamespace()) != no })
	})
}

// bidForPlaces enters a ListenerSet in the contests for the places of its listeners. It reads
// no Secret, so a fetch in flight moves no listener's place to another.
func bidForPlaces(v *view, ref ObjectRef) *result {
	d := draftListenerSet(v, ref)
	if d == nil || d.refusal != nil || len(d.listeners) == 0 {
		return nil
	}
	// Listeners that differ in protocol rule each other out, unless an older owner has given
	// the port one of those protocols. So they bid for their hostnames, and not for the port.
	bids := takenPlaces{}
	for _, l := range d.listeners {
		twin := func(other *listener) bool {
			return other != l && conflictBetween(l.stake, other.stake) == gatewayv1.ListenerReasonHostnameConflict
		}
		if isTrue(l.accepted) && !slices.ContainsFunc(d.listeners, twin) {
			bids[l.stake.hostPlace()] = l.asRival()
		}
	}
	markOwnConflicts(d.listeners)
	maps.Copy(bids, placesTakenBy(d.listeners))
	return &result{details: bids, uses: bids.groups(), partOf: &d.gateway}
}

// A listenerSet is the details of a ListenerSet's result at stageParents.
type listenerSet struct {
	// allowed says that its Gateway lets it attach, and parentAccepted that the Gateway is accepted.
	allowed, parentAccepted bool
	listeners               []*listener
}

// resolveListenerSet gives the listeners as a part of the Gateway's item, to which the assembly joins it.
func resolveListenerSet(v *view, ref ObjectRef) *result {
	d := draftListenerSet(v, ref)
	if d == nil {
		return nil
	}
	self := seniorityOf(kindListenerSet, get[Object](v, ref))
	for i, l := range d.listeners {
		l.secure(v, d.specs[i].TLS, d.frontend, d.refusal)
		loses := func(h *holder) bool { return h != nil && h.precedes(self) && l.markConflict(h.rival) }
		l.displaced = loses(otherProtocolOn(v, l.stake)) || loses(hostHolder(v, l.stake))
	}
	if d.refusal == nil {
		markOwnConflicts(d.listeners)
	}
	parent := d.gateway.ref
	res := serveListeners(&Gateway{Source: Source{ObjectRef: parent}}, d.listeners, d.accepted)
	if slices.ContainsFunc(d.listeners, func(l *listener) bool { return l.served }) {
		res.uses = append(res.uses, ObjectRef{groupServedSets, parent.Namespace, parent.Name})
	}
	res.details, res.partOf = &listenerSet{d.allowed, d.accepted, d.listeners}, &d.gateway
	return res
}

// A listenerPlace is what only one owner's listener can have: a port, whose protocol it then
// decides, or a hostname on a port with some protocol. It names the group of those who bid for it.
type listenerPlace ObjectRef

func (l Listener) portPlace() listenerPlace {
	return listenerPlace(derivedName(fmt.Sprintf("the port %d (UDP: %t)", l.Port, l.Protocol == gatewayv1.UDPProtocolType), l.gateway()))
}

func (l Listener) hostPlace() listenerPlace {
	return listenerPlace(derivedName(fmt.Sprintf("the hostname %q on %s", l.Hostname, l.protocolAndPort()), l.gateway()))
}

func (l Listener) protocolAndPort() string {
	return fmt.Sprintf("%q port %d (passthrough: %t)", l.Protocol, l.Port, l.Passthrough)
}

// takenPlaces has the listener with which one owner bids for each place.
type takenPlaces map[listenerPlace]rival

// placesTakenBy leaves out the listeners that are not accepted. Of those that share a port,
// the first stands for them all.
func placesTakenBy(listeners []*listener) takenPlaces {
	taken := takenPlaces{}
	for _, l := range slices.Backward(listeners) {
		if isTrue(l.accepted) {
			taken[l.stake.portPlace()], taken[l.stake.hostPlace()] = l.asRival(), l.asRival()
		}
	}
	return taken
}

func (t takenPlaces) groups() (groups []ObjectRef) {
	for place := range t {
		groups = append(groups, ObjectRef(place))
	}
	slices.SortFunc(groups, compareRefs)
	return groups
}

// bidsOf takes the result of a Gateway or a ListenerSet that has joined the group of a place.
func bidsOf(res *result) takenPlaces {
	if g := detailsOf[*gateway](res); g != nil {
		return g.taken
	}
	return detailsOf[takenPlaces](res)
}

// A holder is the listener that has won a place, and the age of its owner.
type holder struct {
	rival
	seniority
}

func (h *holder) precedes(set seniority) bool { return h.ref.Kind == kindGateway || h.compare(set) < 0 }

// otherProtocolOn returns the holder of a listener's port if their protocols differ, or nil.
func otherProtocolOn(v *view, l Listener) *holder {
	return project(v, derivedName("the other protocol on "+l.protocolAndPort(), l.gateway()), func(v *view) *holder {
		first := v.firstUser(ObjectRef(l.portPlace()))
		if first == nil {
			return nil
		}
		held := bidsOf(first)[l.portPlace()]
		if held.protocolAndPort() == l.protocolAndPort() {
			return nil
		}
		return &holder{held, first.seniority}
	})
}

// hostHolder returns the holder of a listener's hostname, or nil.
func hostHolder(v *view, l Listener) *holder {
	host, port := l.hostPlace(), l.portPlace()
	return project(v, ObjectRef(host), func(v *view) *holder {
		for _, bidder := range v.users(ObjectRef(host)) {
			bids := bidsOf(bidder)
			if _, bidsForPort := bids[port]; !bidsForPort {
				// Its listeners differ in protocol, so its bid counts only after another's for the port.
				if first := v.firstUser(ObjectRef(port)); first == nil || compareResults(bidder, first) < 0 {
					continue
				}
			}
			return &holder{bids[host], bidder.seniority}
		}
		return nil
	})
}

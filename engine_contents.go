package konglet

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// This file gives rules the data of Secrets and ConfigMaps, and decides what becomes of a
// result while some of those are not at hand. engine_fetch.go gets them.

// errStillReading is the failure of a fetch that others could wait for no longer.
var errStillReading = errors.New("the API server has yet to answer")

// contents are the data of a Secret or ConfigMap. Those kinds are watched by
// metadata alone, since most of a cluster's Secrets are none of our business.
// Contents are fetched when a rule asks, and held only while some rule reads them.
type contents struct {
	metav1.ObjectMeta
	// version is the resourceVersion of the metadata that prompted the fetch.
	version string
	data    map[string][]byte
	err     error
	// failure says why the newest version is not at hand. The fields above are then from
	// an earlier fetch, or are empty if none has succeeded.
	failure error
	// overtaken says that the object changed again during the fetch. No result waits for
	// the next one, or it would wait for as long as the object keeps changing.
	overtaken bool
}

// contentsRef names the cell that holds an object's contents.
func contentsRef(ref ObjectRef) ObjectRef {
	ref.Kind += " contents"
	return ref
}

// A shortfall is what one run of a rule has had to do without.
type shortfall struct {
	// inFlight are the objects whose newest version has yet to be tried, and unread those
	// of which every fetch has failed.
	inFlight, unread []ObjectRef
	// outdated has a line for each object of which an earlier version was used.
	outdated []string
}

// contents returns the data of a Secret or ConfigMap. If the newest are not at hand it
// asks for them, and returns older ones or an error. The rule is then run again once the
// fetch has ended, before its result goes anywhere.
func (v *view) contents(ref ObjectRef) (map[string][]byte, error) {
	meta := get[Object](v, ref)
	if meta == nil {
		return nil, fmt.Errorf("%s: %w", ref, errNotFound)
	}
	cached := get[*contents](v, contentsRef(ref))
	if cached == nil || cached.version != meta.GetResourceVersion() {
		v.resolver.unfetched[ref] = struct{}{}
		switch {
		case cached == nil:
			v.inFlight = append(v.inFlight, ref)
			return nil, fmt.Errorf("%s: it could not be read", ref)
		case cached.failure != nil && cached.version == "":
			v.unread = append(v.unread, ref)
			return nil, fmt.Errorf("%s: it could not be read: %w", ref, cached.failure)
		case cached.failure != nil:
			v.outdated = append(v.outdated, fmt.Sprintf("An earlier version of %s stays in use, because the newest could not be read: %v", ref, cached.failure))
		case !cached.overtaken:
			v.inFlight = append(v.inFlight, ref)
		}
	}
	if cached.err != nil {
		return nil, fmt.Errorf("%s: %w", ref, cached.err)
	}
	return cached.data, nil
}

// A stall is a cell whose rule cannot give its true result for want of some contents.
type stall struct {
	// inFlight has the fetches to wait for. Without any, the stall lasts until a fetch
	// that has failed succeeds.
	inFlight map[ObjectRef]struct{}
	// reason is set if the cell keeps an earlier result that differs from the rule's.
	reason string
	// guards says that the difference is in routes, listeners or global plugins. Other
	// objects' new routes must then wait, as they could take requests that are its.
	guards bool
}

// stalls decides whether a cell keeps its result in place of the one just computed, so
// that a fetch in flight causes neither a 500 nor a false status.
func (r *resolver) stalls(c *cell, res *result, missed shortfall) bool {
	delete(r.stalled, c)
	if len(missed.inFlight)+len(missed.unread) == 0 {
		return false
	}
	before, after := orEmpty(c.result), orEmpty(res)
	sameRoutes := reflect.DeepEqual(before.config.Routes, after.config.Routes)
	if len(missed.inFlight) == 0 {
		// What cannot be read is a fault like any other. But a certificate that is being
		// served is not given up for it, unless a change to a route would have to wait.
		// Nor may a ListenerSet keep listeners that it no longer has: others go by its new bids.
		movedBids := after.partOf != nil && !reflect.DeepEqual(before.config.Listeners, after.config.Listeners)
		i := slices.IndexFunc(after.unread, func(ref ObjectRef) bool { return !slices.Contains(before.unread, ref) })
		if i < 0 || !sameRoutes || movedBids || len(after.claims) >= len(before.claims) {
			return false
		}
		r.stalled[c] = &stall{reason: after.unread[i].String() + " could not be read"}
		return true
	}
	s := &stall{inFlight: map[ObjectRef]struct{}{}}
	for _, ref := range missed.inFlight {
		s.inFlight[ref] = struct{}{}
	}
	r.stalled[c] = s
	if len(before.config.Endpoints)+len(after.config.Endpoints) > 0 {
		return false // Endpoints wait for nothing.
	}
	if !sameButForLabels(before, after) {
		s.reason = missed.inFlight[0].String() + " is still being read"
		s.guards = !sameRoutes || before.hold != after.hold || !reflect.DeepEqual(clientValidations(before), clientValidations(after)) ||
			!reflect.DeepEqual(before.config.Listeners, after.config.Listeners) || !reflect.DeepEqual(before.config.Plugins, after.config.Plugins)
	}
	return true
}

func clientValidations(res *result) (validations []*ClientValidation) {
	for _, g := range res.config.Gateways {
		for _, l := range g.Listeners {
			validations = append(validations, l.ClientValidation)
		}
	}
	return validations
}

// outdatedBefore returns a cell of an earlier stage that keeps its result from another
// generation of the subject, or nil. A later rule would mix the two generations.
func (r *resolver) outdatedBefore(c *cell, subject Object) *cell {
	if len(r.stalled) == 0 || subject == nil {
		return nil
	}
	for at := range c.table {
		earlier := r.lookUp(at, c.ObjectRef)
		if r.stalled[earlier] == nil || earlier.result == nil {
			continue
		}
		if earlier.result.uid != subject.GetUID() || earlier.result.generation != subject.GetGeneration() {
			return earlier
		}
	}
	return nil
}

// fetching reports whether any result waits for a fetch, and whether a guard does.
func (r *resolver) fetching() (some, guard bool) {
	for _, s := range r.stalled {
		some = some || len(s.inFlight) > 0
		if s.guards {
			return true, true
		}
	}
	return some, false
}

// stopWaiting has the fetches that guards wait for, or else all, count as failed until they end.
func (r *resolver) stopWaiting(onlyGuards bool) {
	var late []ObjectRef
	for _, s := range r.stalled {
		for ref := range s.inFlight {
			if s.guards || !onlyGuards {
				late = append(late, ref)
			}
		}
	}
	for _, ref := range late {
		r.deliver(fetched{ref: ref, err: errStillReading})
	}
	r.recompute()
}

// addStalls notes what each stalled object waits for. An empty reason is for an object
// whose verdict may be false until a fetch ends.
func (r *resolver) addStalls(waits map[ObjectRef]string) {
	add := func(ref ObjectRef, reason string) {
		waits[ref] = max(waits[ref], reason) // Any reason comes before none, and always the same one.
	}
	for c, s := range r.stalled {
		if s.reason == "" {
			if c.result != nil && len(c.result.config.Endpoints) > 0 {
				add(c.ObjectRef, "")
			}
			continue
		}
		add(c.ObjectRef, s.reason)
		// What builds on the result may hang on the part that is missing, unless it is served.
		for _, reader := range dependants(c) {
			switch {
			case len(orEmpty(reader.result).config.Routes) > 0:
			case len(s.inFlight) > 0:
				add(reader.ObjectRef, "")
			default:
				add(reader.ObjectRef, s.reason)
			}
		}
	}
}

// dependants returns the cells of the rules that read a result, or a projection of it.
func dependants(c *cell) (cells []*cell) {
	for reader := range c.readers.all() {
		if reader.table == tableDerived {
			cells = append(cells, dependants(reader)...)
		} else {
			cells = append(cells, reader)
		}
	}
	return cells
}

// wanted returns the version of an object whose contents some rule reads.
func (r *resolver) wanted(ref ObjectRef) (version string, ok bool) {
	meta := r.lookUp(tableObjects, ref)
	if meta == nil || meta.object == nil || r.lookUp(tableObjects, contentsRef(ref)) == nil {
		return "", false
	}
	return meta.object.GetResourceVersion(), true
}

// fetched is the end of one fetch.
type fetched struct {
	ref ObjectRef
	// version is the one that prompted it.
	version  string
	contents *contents
	err      error
}

// deliver takes in the end of a fetch. The results follow on recompute.
func (r *resolver) deliver(end fetched) {
	version, ok := r.wanted(end.ref)
	if !ok {
		return
	}
	c := r.lookUp(tableObjects, contentsRef(end.ref))
	var next contents
	if end.err == nil {
		next = contents{version: end.version, data: end.contents.data, err: end.contents.err, overtaken: end.version != version}
	} else {
		if old, had := c.object.(*contents); had {
			next = *old
		}
		// The first error stands, so that one whose words vary rewrites no status.
		if next.failure != nil && !errors.Is(next.failure, errStillReading) {
			return
		}
		next.failure = end.err
	}
	c.object = &next
	for reader := range c.readers.all() {
		// A rule that needs many fetches is run again only after the last of them.
		if s := r.stalled[reader]; s != nil {
			delete(s.inFlight, end.ref)
			if len(s.inFlight) > 0 {
				continue
			}
		}
		r.mark(reader)
	}
}

// fetchContents recomputes and fetches by turns, until the rules ask for no more. It is
// for contents that are in memory, and stops at the first error.
func (r *resolver) fetchContents(ctx context.Context, fetch fetchFunc) error {
	for r.recompute(); len(r.unfetched) > 0; r.recompute() {
		for ref := range r.unfetched {
			delete(r.unfetched, ref)
			version, ok := r.wanted(ref)
			if !ok {
				continue
			}
			got, err := fetch(ctx, ref)
			if err != nil {
				return fmt.Errorf("reading %s: %w", ref, err)
			}
			r.deliver(fetched{ref: ref, version: version, contents: got})
		}
	}
	return nil
}

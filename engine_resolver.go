package konglet

import (
	"cmp"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/go-logr/logr"
)

// faultPanic is what the author of an object is told when a rule panics on it.
const faultPanic = "Konglet failed on this object; its log has the details"

// A delta says what is new in a result that has changed. If neither field is set,
// the change is to its status or faults alone.
type delta struct {
	// config means that the result's own part of the Snapshot differs.
	config bool
	// subject means that the object is new, has a new generation or has been mended.
	// The proxy may then have yet to see it even if config is not set, because some
	// objects, such as a plugin, appear only in the config of others.
	subject bool
}

// A resolver keeps the results of all rules current as objects change, doing
// work only for what a change touches. One goroutine owns it.
type resolver struct {
	graph
	settings *settings
	log      logr.Logger
	kinds    *kindSet
	// rows has the enabled kinds by name, and rules those of each kind and claim.
	rows  map[string]*kindRow
	rules map[string]rules

	// assembly has the last Snapshot, and configChanged the results whose part of it
	// has changed since.
	assembly      assembly
	configChanged map[*cell]struct{}
	// holds and faulty have the subjects whose results have a hold, or faults.
	holds  map[ObjectRef]string
	faulty map[ObjectRef]struct{}
	// unfetched are the objects whose contents a rule wants and does not have.
	unfetched map[ObjectRef]struct{}
	// onChange hears of each result that changes.
	onChange func(ObjectRef, delta)
	// scratch is the view for every run of a rule, to save allocating one.
	scratch view
	// runs counts the rules run.
	runs int
}

func newResolver(settings *settings, kinds *kindSet, log logr.Logger) *resolver {
	r := &resolver{
		graph:         graph{cells: map[cellID]*cell{}},
		settings:      settings,
		log:           log,
		kinds:         kinds,
		rows:          map[string]*kindRow{},
		rules:         map[string]rules{},
		configChanged: map[*cell]struct{}{},
		holds:         map[ObjectRef]string{},
		faulty:        map[ObjectRef]struct{}{},
		unfetched:     map[ObjectRef]struct{}{},
		onChange:      func(ObjectRef, delta) {},
	}
	r.scratch = *r.newView()
	maps.Copy(r.rules, kinds.claimRules)
	for _, row := range kinds.enabled {
		r.rows[row.Name], r.rules[row.Name] = row, row.rules
	}
	return r
}

// newView returns a view for reading outside a rule. Nothing is woken by its reads.
func (r *resolver) newView() *view { return &view{settings: r.settings, resolver: r} }

// set records an input, or with nil its removal. The results follow on recompute.
func (r *resolver) set(ref ObjectRef, obj Object) {
	c, row := r.cell(cellID{tableObjects, ref}), r.rows[ref.Kind] // Facts and contents have no row.
	old := c.object
	c.object = obj
	if sameToRules(old, obj, row != nil && row.writesStatus) {
		return
	}
	var groups []ObjectRef
	if broken, ok := obj.(*undecodable); ok {
		obj = broken.partial // It is filed by what does decode, for rules that must not overlook it.
	}
	if obj != nil && row != nil && row.index != nil {
		groups = row.index(obj)
	}
	r.touch(c, groups)
	r.wakeRules(ref)
	r.sweep(c)
}

// sameToRules reports whether two versions of an object look the same to every
// rule. If we write the kind's status, then no rule reads it, and the generation,
// labels and annotations decide. Other kinds are compared by resourceVersion,
// since the API server never raises the generation of a Service or a Secret.
func sameToRules(a, b Object, writesStatus bool) bool {
	switch {
	case a == nil || b == nil || a.GetResourceVersion() == "" || a.GetUID() != b.GetUID() || reflect.TypeOf(a) != reflect.TypeOf(b):
		return false
	case !writesStatus || a.GetGeneration() == 0:
		return a.GetResourceVersion() == b.GetResourceVersion()
	default:
		return a.GetGeneration() == b.GetGeneration() &&
			maps.Equal(a.GetLabels(), b.GetLabels()) && maps.Equal(a.GetAnnotations(), b.GetAnnotations())
	}
}

// touch wakes whoever depends on a cell that has changed, and moves it into the
// named groups.
func (r *resolver) touch(c *cell, names []ObjectRef) {
	r.markReaders(c)
	for _, group := range r.setGroups(c, names) {
		r.markReaders(group)
		r.wakeRules(group.ObjectRef)
		r.sweep(group)
	}
}

// wakeRules marks the rules about a subject that have not yet been run for it.
// Those that have been are woken through what they read.
func (r *resolver) wakeRules(ref ObjectRef) {
	for at, rule := range r.rules[ref.Kind] {
		if rule.resolve == nil {
			continue
		}
		id := cellID{stage(at), ref}
		if c := r.cells[id]; (c == nil || c.reads == nil) && r.applies(rule, ref) {
			r.mark(r.cell(id))
		}
	}
}

// applies reports whether a rule has anything to be run on.
func (r *resolver) applies(rule rule, ref ObjectRef) bool {
	if rule.whenUsed {
		group := r.cells[cellID{tableGroups, ref}]
		return group != nil && len(group.members) > 0
	}
	subject := r.cells[cellID{tableObjects, ref}]
	return subject != nil && subject.object != nil
}

// recompute runs rules until every result is current.
func (r *resolver) recompute() {
	for c := r.nextDirty(); c != nil; c = r.nextDirty() {
		r.store(c, r.run(c, r.rules[c.Kind][c.table]))
		r.sweep(c)
	}
}

// run computes a cell, and records what that read.
func (r *resolver) run(c *cell, rule rule) (res *result) {
	if !r.applies(rule, c.ObjectRef) {
		r.setReads(c, nil)
		return nil
	}
	r.runs++
	v := &r.scratch
	v.reads = v.reads[:0]
	if rule.whenUsed {
		v.read(tableGroups, c.ObjectRef)
	}
	subject := v.read(tableObjects, c.ObjectRef).object
	broken, isBroken := subject.(*undecodable)
	if isBroken && !rule.takesUndecodable {
		res = &result{faults: []string{broken.err.Error()}}
	} else {
		res = r.call(rule, v, c.ObjectRef)
	}
	if isBroken && res != nil {
		res.status = nil // It cannot be merged into such an object.
	}
	r.setReads(c, v.reads)
	if res != nil {
		res.ref = c.ObjectRef
		if subject != nil {
			res.uid, res.generation, res.created = subject.GetUID(), subject.GetGeneration(), subject.GetCreationTimestamp().Unix()
		}
	}
	return res
}

// call turns a rule's panic into a fault of its subject, which would otherwise end
// the host at every start for as long as the object exists. The reads up to the panic
// are recorded as usual, so the rule is tried again when one of them changes.
func (r *resolver) call(rule rule, v *view, ref ObjectRef) (res *result) {
	defer func() {
		if value := recover(); value != nil {
			logPanic(r.log, "resolving "+ref.String(), value)
			res = &result{faults: []string{faultPanic}}
			if row := r.rows[ref.Kind]; row != nil && row.mayBeGlobal {
				res.hold = ref.String() + ", which may be global: " + faultPanic
			}
		}
	}()
	return rule.resolve(v, ref)
}

// store keeps a cell's new result and wakes its readers, unless it equals the old one.
func (r *resolver) store(c *cell, res *result) {
	before, after := c.result, res
	if before == nil && after == nil {
		return
	}
	if before == nil {
		before = &result{}
	} else if after == nil {
		after = &result{}
	}
	itemsDiffer := after.config.adopt(&before.config)
	moved := before.created != after.created && !after.config.isEmpty() // A Snapshot is ordered by age.
	configChanged := itemsDiffer || moved
	if c.result != nil && res != nil && reflect.DeepEqual(before, after) {
		return
	}
	c.result = res
	if configChanged {
		r.configChanged[c] = struct{}{}
	}
	if after.hold != "" {
		r.holds[c.ObjectRef] = after.hold
	} else if before.hold != "" {
		delete(r.holds, c.ObjectRef)
	}
	if len(before.faults)+len(after.faults) > 0 {
		delete(r.faulty, c.ObjectRef)
		if slices.ContainsFunc(r.resultsOf(c.ObjectRef), func(res *result) bool { return len(res.faults) > 0 }) {
			r.faulty[c.ObjectRef] = struct{}{}
		}
	}
	r.touch(c, after.uses)
	r.onChange(c.ObjectRef, delta{
		config:  configChanged || before.hold != after.hold,
		subject: before.uid != after.uid || before.generation != after.generation || len(after.faults) < len(before.faults),
	})
}

// held says why no Snapshot may be applied, or returns nil.
func (r *resolver) held() error {
	if len(r.holds) == 0 {
		return nil
	}
	return Permanent(errors.New("holding back the config: " + strings.Join(slices.Sorted(maps.Values(r.holds)), "; ")))
}

// snapshot assembles the config of all results.
func (r *resolver) snapshot() *Snapshot {
	changed := r.configChanged
	r.configChanged = map[*cell]struct{}{}
	return r.assembly.update(changed)
}

// resultsOf returns what each stage has made of a subject.
func (r *resolver) resultsOf(ref ObjectRef) (results []*result) {
	for at := range stageCount {
		if c := r.cells[cellID{at, ref}]; c != nil && c.result != nil {
			results = append(results, c.result)
		}
	}
	return results
}

// setFact wakes no rule unless the value is new.
func setFact[T any](r *resolver, ref ObjectRef, value T) {
	f := &fact[T]{value: value}
	if !reflect.DeepEqual(r.cell(cellID{tableObjects, ref}).object, f) {
		r.set(ref, f)
	}
}

func (r *resolver) setCapabilities(capabilities *Capabilities) {
	setFact(r, ObjectRef{Kind: factCapabilities}, capabilities)
}

func (r *resolver) setAvailability(kind string, value availability) {
	setFact(r, ObjectRef{Kind: factAvailability, Name: kind}, value)
}

// An assembly keeps the lists of the Snapshot in order. It patches them, since
// visiting every result again would cost more than sending the config does.
type assembly struct {
	listeners      orderedList[Listener]
	routes         orderedList[Route]
	endpoints      orderedList[Endpoints]
	serverNames    orderedList[ServerName]
	caCertificates orderedList[CACertificate]
	plugins        orderedList[Plugin]
	consumers      orderedList[Consumer]
	consumerGroups orderedList[ConsumerGroup]
	withheld       orderedList[Plugin]
}

// update returns the Snapshot after a change to the config in some cells.
func (a *assembly) update(changed map[*cell]struct{}) *Snapshot {
	live := slices.DeleteFunc(slices.Collect(maps.Keys(changed)), func(c *cell) bool { return c.result == nil })
	slices.SortFunc(live, compareCells)
	return &Snapshot{
		Listeners:       a.listeners.update(changed, live, func(s *Snapshot) []*Listener { return s.Listeners }),
		Routes:          a.routes.update(changed, live, func(s *Snapshot) []*Route { return s.Routes }),
		Endpoints:       a.endpoints.update(changed, live, func(s *Snapshot) []*Endpoints { return s.Endpoints }),
		ServerNames:     a.serverNames.update(changed, live, func(s *Snapshot) []*ServerName { return s.ServerNames }),
		CACertificates:  a.caCertificates.update(changed, live, func(s *Snapshot) []*CACertificate { return s.CACertificates }),
		Plugins:         a.plugins.update(changed, live, func(s *Snapshot) []*Plugin { return s.Plugins }),
		Consumers:       a.consumers.update(changed, live, func(s *Snapshot) []*Consumer { return s.Consumers }),
		ConsumerGroups:  a.consumerGroups.update(changed, live, func(s *Snapshot) []*ConsumerGroup { return s.ConsumerGroups }),
		WithheldPlugins: a.withheld.update(changed, live, func(s *Snapshot) []*Plugin { return s.WithheldPlugins }),
	}
}

func compareCells(a, b *cell) int {
	return cmp.Or(compareResults(a.result, b.result), cmp.Compare(a.table, b.table))
}

// An orderedList has the items of one type, and beside each the cell that it is from.
type orderedList[T any] struct {
	items  []*T
	owners []*cell
}

// update drops the items of the changed cells and merges in those of the live
// ones among them, which are sorted. Earlier Snapshots keep their own copy.
func (l *orderedList[T]) update(changed map[*cell]struct{}, live []*cell, itemsOf func(*Snapshot) []*T) []*T {
	kept := orderedList[T]{make([]*T, 0, len(l.items)), l.owners[:0]}
	for i, owner := range l.owners {
		if _, drop := changed[owner]; !drop {
			kept.items, kept.owners = append(kept.items, l.items[i]), append(kept.owners, owner)
		}
	}
	merged := orderedList[T]{make([]*T, 0, len(kept.items)+1), make([]*cell, 0, len(kept.items)+1)}
	take := func(n int) {
		merged.items, merged.owners = append(merged.items, kept.items[:n]...), append(merged.owners, kept.owners[:n]...)
		kept.items, kept.owners = kept.items[n:], kept.owners[n:]
	}
	for _, c := range live {
		for _, item := range itemsOf(&c.result.config) {
			before, _ := slices.BinarySearchFunc(kept.owners, c, compareCells)
			take(before)
			merged.items, merged.owners = append(merged.items, item), append(merged.owners, c)
		}
	}
	take(len(kept.items))
	*l = merged
	return slices.Clip(l.items)
}

func (s *Snapshot) isEmpty() bool {
	return len(s.Listeners)+len(s.Routes)+len(s.Endpoints)+len(s.ServerNames)+
		len(s.CACertificates)+len(s.Plugins)+len(s.Consumers)+len(s.ConsumerGroups)+len(s.WithheldPlugins) == 0
}

// adopt swaps each item for its equal in old, so that what did not change keeps
// its identity. It reports whether anything differs.
func (s *Snapshot) adopt(old *Snapshot) bool {
	return slices.Contains([]bool{
		adopt(s.Listeners, old.Listeners), adopt(s.Routes, old.Routes),
		adopt(s.Endpoints, old.Endpoints), adopt(s.ServerNames, old.ServerNames),
		adopt(s.CACertificates, old.CACertificates), adopt(s.Plugins, old.Plugins),
		adopt(s.Consumers, old.Consumers), adopt(s.ConsumerGroups, old.ConsumerGroups),
		adopt(s.WithheldPlugins, old.WithheldPlugins),
	}, true)
}

func adopt[T any](items, old []*T) (differ bool) {
	for i, item := range items {
		if j := slices.IndexFunc(old, func(o *T) bool { return reflect.DeepEqual(o, item) }); j >= 0 {
			items[i] = old[j]
		}
	}
	return !slices.Equal(items, old)
}

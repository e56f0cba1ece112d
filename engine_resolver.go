package konglet

import (
	"cmp"
	"maps"
	"reflect"
	"slices"

	"github.com/go-logr/logr"
)

// faultPanic is what the author of an object is told when a rule panics on it.
const faultPanic = "Konglet failed on this object; its log has the details"

// A delta says what is new in a result that has changed. If no field is set,
// the change is to its status or faults alone.
type delta struct {
	// config means that the result's own part of the Snapshot differs.
	config bool
	// labels means that it differs only in the labels and annotations of its Sources. The
	// data plane is given those, and no status waits for that.
	labels bool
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

	// assembly has the last Snapshot. configChanged has the cells whose part of it has changed
	// since, each with the result that it had then.
	assembly      assembly
	configChanged map[*cell]*result
	// holds and faulty have the subjects whose results have a hold, or faults.
	holds  map[ObjectRef]string
	faulty map[ObjectRef]struct{}
	// unfetched are the objects whose contents a rule wants and does not have.
	unfetched map[ObjectRef]struct{}
	// stalled has the cells whose rules lack some of those.
	stalled map[*cell]*stall
	// pinned has the objects that have a cell in tableHeld, and pinnedFor the routes that pin was last given.
	pinned    map[ObjectRef]struct{}
	pinnedFor struct{ served, newest []*Route }
	// onChange hears of each result that changes.
	onChange func(ObjectRef, delta)
	// last is the result that the present stage has stored last, or nil.
	last *result
	// none stands for a nil result, to save allocating an empty one.
	none result
	// scratch is the view for every run of a rule, to save allocating one.
	scratch view
	// runs counts the rules run, and visits the cells and the members of groups that have been read.
	runs, visits int
}

func newResolver(settings *settings, kinds *kindSet, log logr.Logger) *resolver {
	r := &resolver{
		graph:         graph{cells: map[ObjectRef]*cell{}},
		settings:      settings,
		log:           log,
		kinds:         kinds,
		rows:          map[string]*kindRow{},
		rules:         map[string]rules{},
		configChanged: map[*cell]*result{},
		holds:         map[ObjectRef]string{},
		faulty:        map[ObjectRef]struct{}{},
		unfetched:     map[ObjectRef]struct{}{},
		stalled:       map[*cell]*stall{},
		pinned:        map[ObjectRef]struct{}{},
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
	c, row := r.cell(tableObjects, ref), r.rows[ref.Kind] // Facts and contents have no row.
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

// wakeRules marks the rules that have come to apply to a subject, or no longer do.
// The others are woken through what they read.
func (r *resolver) wakeRules(ref ObjectRef) {
	for at, rule := range r.rules[ref.Kind] {
		if rule.resolve == nil {
			continue
		}
		c := r.lookUp(stage(at), ref)
		if hasRun := c != nil && c.reads != nil; hasRun != r.applies(rule, ref) {
			r.mark(r.cell(stage(at), ref))
		}
	}
}

// applies reports whether a rule has anything to be run on.
func (r *resolver) applies(rule rule, ref ObjectRef) bool {
	if rule.whenUsed {
		users := r.lookUp(tableGroups, ref)
		return users != nil && users.group.size() > 0
	}
	subject := r.lookUp(tableObjects, ref)
	return subject != nil && subject.object != nil
}

// recompute runs rules until every result is current.
func (r *resolver) recompute() {
	for {
		r.settleProjections()
		at := slices.IndexFunc(r.dirty[:], func(cells []*cell) bool { return len(cells) > 0 })
		if at < 0 {
			return
		}
		r.runStage(stage(at))
	}
}

func (r *resolver) runStage(at stage) {
	for c := r.nextDirty(at); c != nil; c = r.nextDirty(at) {
		if res, missed := r.run(c, r.rules[c.Kind][at]); !r.stalls(c, res, missed) {
			r.store(c, res)
		}
		r.sweep(c)
		r.sweepAfterRun()
	}
	r.last = nil
}

// run computes a cell, and records what that read.
func (r *resolver) run(c *cell, rule rule) (res *result, missed shortfall) {
	if !r.applies(rule, c.ObjectRef) {
		r.setReads(c, nil)
		return nil, missed
	}
	r.runs++
	v := &r.scratch
	v.reads, v.shortfall = v.reads[:0], shortfall{}
	subject := v.read(tableObjects, c.ObjectRef).object
	earlier := r.outdatedBefore(c, subject)
	if earlier != nil && !rule.settlesDraft {
		r.setReads(c, distinct(slices.Concat(c.reads, v.reads, []*cell{earlier})))
		return c.result, missed
	}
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
		res.ref, res.stage, res.unread, res.warnings = c.ObjectRef, c.table, v.unread, slices.Concat(res.warnings, v.outdated)
		if earlier != nil {
			res.uid, res.generation, res.created = earlier.result.uid, earlier.result.generation, earlier.result.created
		} else if subject != nil {
			res.uid, res.generation, res.created = subject.GetUID(), subject.GetGeneration(), subject.GetCreationTimestamp().Unix()
		}
	}
	return res, v.shortfall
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
	if c.result == res {
		return
	}
	before, after := cmp.Or(c.result, &r.none), cmp.Or(res, &r.none)
	itemsDiffer := after.config.adopt(&before.config)
	moved := compareResults(before, after) != 0 && !after.config.isEmpty() // A Snapshot is ordered by age.
	configChanged := itemsDiffer || moved
	if c.result != nil && res != nil && reflect.DeepEqual(before, after) {
		return
	}
	c.result = res
	r.shareWithLast(res)
	if assembled := cmp.Or(r.configChanged[c], before); assembled.config.isEmpty() && after.config.isEmpty() {
		delete(r.configChanged, c) // It has come and gone between two Snapshots.
	} else if configChanged {
		r.configChanged[c] = assembled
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
	r.replaceNotes(before.notes, after.notes)
	servedAnew := after.servedByOthers && !sameButForLabels(before, after)
	onlyLabels := itemsDiffer && !moved && sameButForLabels(&before.config, &after.config)
	r.onChange(c.ObjectRef, delta{
		config:  (configChanged && !onlyLabels) || before.hold != after.hold,
		labels:  onlyLabels,
		subject: before.uid != after.uid || before.generation != after.generation || len(after.faults) < len(before.faults) || servedAnew,
	})
}

// shareWithLast saves memory in a large batch, where most routes get the same status and
// details as the one before.
func (r *resolver) shareWithLast(res *result) {
	if res == nil {
		return
	}
	last := cmp.Or(r.last, &r.none)
	if reflect.DeepEqual(res.status, last.status) {
		res.status = last.status
	}
	if reflect.DeepEqual(res.details, last.details) {
		res.details = last.details
	}
	r.last = res
}

func orEmpty(res *result) *result {
	if res == nil {
		return &result{}
	}
	return res
}

// brokenGlobals has the holds of all results, in order.
func (r *resolver) brokenGlobals() []string { return slices.Sorted(maps.Values(r.holds)) }

// snapshot assembles the config of all results.
func (r *resolver) snapshot() *Snapshot {
	changed := r.configChanged
	r.configChanged = map[*cell]*result{}
	return r.assembly.update(changed)
}

// resultsOf returns what each stage has made of a subject.
func (r *resolver) resultsOf(ref ObjectRef) (results []*result) {
	for at := range stageCount {
		if c := r.lookUp(at, ref); c != nil && c.result != nil {
			results = append(results, c.result)
		}
	}
	return results
}

// setFact wakes no rule unless the value is new.
func setFact[T any](r *resolver, ref ObjectRef, value T) {
	f := &fact[T]{value: value}
	if !reflect.DeepEqual(r.cell(tableObjects, ref).object, f) {
		r.set(ref, f)
	}
}

func (r *resolver) setCapabilities(capabilities *Capabilities) {
	setFact(r, ObjectRef{Kind: factCapabilities}, capabilities)
}

func (r *resolver) setAvailability(kind string, value availability) {
	setFact(r, ObjectRef{Kind: factAvailability, Name: kind}, value)
}

package konglet

import (
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"
)

// A rule derives one result for each object of a kind. It is a plain function
// of what it reads from the view, and returns nil for an object that is not ours.
type rule struct {
	stage table
	// subject is the kind that the rule is about, if not that of its row. It
	// need not be a kind of object: whatever results list among their uses will do.
	subject string
	// whenUsed leaves a subject alone until some result uses it.
	whenUsed bool
	// lenient rules are run for a subject that does not decode. For others, the
	// error is the result.
	lenient bool
	resolve func(*view, ObjectRef) *result
}

// call contains a panic, which would otherwise end the host at every start for
// as long as the object exists. Its reads so far are all that the outcome depends on.
func (r rule) call(v *view, ref ObjectRef) (res *result) {
	defer func() {
		if value := recover(); value != nil {
			logPanic(v.Logger, "resolving "+ref.String(), value)
			res = &result{faults: []string{faultPanic}}
			if ref.Kind == kindKongClusterPlugin {
				res.hold = ref.String() + ", which may be global: " + faultPanic
			}
		}
	}()
	return r.resolve(v, ref)
}

const faultPanic = "Konglet failed on this object; its log has the details"

// A result is what one rule makes of one subject. Config and status come from
// the same call, so they cannot disagree.
type result struct {
	// config is the subject's part of the Snapshot.
	config Snapshot
	// status may be set by only one stage for a subject.
	status wantedStatus
	// faults are mistakes in the subject, to report in an Event.
	faults []string
	// hold, if set, says why no Snapshot may be applied.
	hold string
	// uses are the groups that the result joins, for later stages to look up.
	uses []ObjectRef

	// What later stages need to know of it.
	gateway  *gateway
	claims   []*ServerName
	consumer *consumerDraft
	gateways []ObjectRef // Those that have accepted a route.

	// The resolver fills in the rest.
	ref        ObjectRef
	uid        types.UID
	generation int64
	created    int64
}

// A delta says what is new in a result, besides perhaps its status.
type delta struct {
	config bool
	// subject means another object or generation, or one that has just become ours
	// or been mended. Its config may be in the results of others.
	subject bool
}

// A resolver keeps the results of all rules current as objects change, doing
// work only for what a change touches. One goroutine owns it.
type resolver struct {
	graph
	config *Config
	kinds  map[string]kindRow
	rules  map[string][]rule

	// assembly has the last Snapshot, and reordered the results whose config has
	// changed since.
	assembly  assembly
	reordered map[*cell]struct{}
	holds     map[ObjectRef]string
	faulty    map[ObjectRef]struct{}
	// unfetched are the Secrets and ConfigMaps whose contents a rule wants.
	unfetched map[ObjectRef]struct{}
	// onChange hears of each result that changes.
	onChange func(ObjectRef, delta)
	scratch  view
	// runs counts the rules run.
	runs int
}

func newResolver(config *Config) *resolver {
	r := &resolver{
		graph:     graph{cells: map[cellID]*cell{}},
		config:    config,
		kinds:     map[string]kindRow{},
		rules:     map[string][]rule{},
		reordered: map[*cell]struct{}{},
		holds:     map[ObjectRef]string{},
		faulty:    map[ObjectRef]struct{}{},
		unfetched: map[ObjectRef]struct{}{},
		onChange:  func(ObjectRef, delta) {},
	}
	r.scratch = view{Config: config, resolver: r}
	for _, row := range enabledKinds(config) {
		r.kinds[row.Name] = row
		for _, rule := range row.rules {
			if rule.subject == "" {
				rule.subject = row.Name
			}
			r.rules[rule.subject] = append(r.rules[rule.subject], rule)
		}
	}
	return r
}

// set records an input, or with nil its removal. Results follow on settle.
func (r *resolver) set(ref ObjectRef, obj Object) {
	c := r.cell(cellID{objects, ref})
	old := c.object
	c.object = obj
	if sameToRules(r.kinds[ref.Kind], old, obj) {
		return
	}
	var names []ObjectRef
	if _, broken := obj.(*undecodable); obj != nil && !broken && r.kinds[ref.Kind].index != nil {
		names = r.kinds[ref.Kind].index(obj)
	}
	r.touch(c, names)
	r.wakeRules(ref)
	r.sweep(c)
}

// sameToRules reports whether two versions of an object differ at most in
// a status that we write, which no rule reads. Other kinds are compared by
// resourceVersion: a Service or Secret keeps any generation that it is created with.
func sameToRules(row kindRow, a, b Object) bool {
	switch {
	case a == nil || b == nil || a.GetResourceVersion() == "" || a.GetUID() != b.GetUID() || reflect.TypeOf(a) != reflect.TypeOf(b):
		return false
	case !row.writesStatus || a.GetGeneration() == 0:
		return a.GetResourceVersion() == b.GetResourceVersion()
	default:
		return a.GetGeneration() == b.GetGeneration() &&
			maps.Equal(a.GetLabels(), b.GetLabels()) && maps.Equal(a.GetAnnotations(), b.GetAnnotations())
	}
}

// touch passes on a change to a cell, which now belongs to the named groups.
func (r *resolver) touch(c *cell, names []ObjectRef) {
	r.markReaders(c)
	for _, group := range r.setGroups(c, names) {
		r.markReaders(group)
		r.wakeRules(group.ObjectRef)
		r.sweep(group)
	}
}

// wakeRules starts the rules about a subject that have not been run for it.
// Those that have are woken by what they read.
func (r *resolver) wakeRules(ref ObjectRef) {
	for _, rule := range r.rules[ref.Kind] {
		id := cellID{rule.stage, ref}
		if c := r.cells[id]; (c == nil || c.reads == nil) && r.applies(rule, ref) {
			r.mark(r.cell(id))
		}
	}
}

func (r *resolver) applies(rule rule, ref ObjectRef) bool {
	if rule.whenUsed {
		group := r.cells[cellID{groups, ref}]
		return group != nil && len(group.members) > 0
	}
	subject := r.cells[cellID{objects, ref}]
	return subject != nil && subject.object != nil
}

// settle runs rules until every result is current.
func (r *resolver) settle() {
	for c := r.nextDirty(); c != nil; c = r.nextDirty() {
		rules := r.rules[c.Kind]
		r.store(c, r.run(c, rules[slices.IndexFunc(rules, func(rule rule) bool { return rule.stage == c.table })]))
		r.sweep(c)
	}
}

func (r *resolver) run(c *cell, rule rule) (res *result) {
	if !r.applies(rule, c.ObjectRef) {
		r.setReads(c, nil)
		return nil
	}
	r.runs++
	v := &r.scratch
	v.reads = v.reads[:0]
	if rule.whenUsed {
		v.read(groups, c.ObjectRef)
	}
	subject := v.read(objects, c.ObjectRef).object
	if broken, ok := subject.(*undecodable); ok && !rule.lenient {
		res = &result{faults: []string{broken.err.Error()}}
	} else if res = rule.call(v, c.ObjectRef); ok && res != nil {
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

// store keeps a new result. An equal one stops there.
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
	configChanged := after.config.adopt(&before.config) || before.created != after.created && !after.config.isEmpty()
	if c.result != nil && res != nil && reflect.DeepEqual(before, after) {
		return
	}
	c.result = res
	if configChanged {
		r.reordered[c] = struct{}{}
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
	changed := r.reordered
	r.reordered = map[*cell]struct{}{}
	return r.assembly.update(changed)
}

// resultsOf returns what each stage has made of a subject.
func (r *resolver) resultsOf(ref ObjectRef) (results []*result) {
	for _, rule := range r.rules[ref.Kind] {
		if c := r.cells[cellID{rule.stage, ref}]; c != nil && c.result != nil {
			results = append(results, c.result)
		}
	}
	return results
}

// setFact wakes no rule unless the value is new.
func setFact[T any](r *resolver, name string, value T) {
	ref, f := ObjectRef{Kind: name}, &fact[T]{value: value}
	if !reflect.DeepEqual(r.cell(cellID{objects, ref}).object, f) {
		r.set(ref, f)
	}
}

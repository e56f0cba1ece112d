package konglet

import (
	"maps"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// This file has what the engine hands on to the status loops, and decides when.

// These are the reasons for Events. All but the last are KIC's.
const (
	eventTranslationFailed = "KongConfigurationTranslationFailed"
	eventApplyFailed       = "KongConfigurationApplyFailed"
	eventSucceeded         = "KongConfigurationSucceeded"
	eventWarning           = "KongConfigurationWarning"
)

// A verdict is all that there is to say about one generation of an object: what
// the rules made of it, and what the data plane did.
type verdict struct {
	uid        types.UID
	generation int64
	status     wantedStatus
	faults     []string
	// warnings are those of the rules, and then that of the data plane.
	warnings []string
	outcome
}

// A wantedStatus is the status that a rule wants an object to have. It holds no
// times and nothing that other controllers have written, so that it depends on the
// rule's inputs alone.
type wantedStatus interface {
	// mergeInto changes our part of the status of a copy of the live object.
	mergeInto(obj Object, m merge)
}

// A merge is all that a wantedStatus needs, besides the live object, to be merged
// into it. Its methods are in status_merge.go.
type merge struct {
	*settings
	outcome
	row        *kindRow
	generation int64
	now        metav1.Time
}

// An outcome is what the data plane has made of an object.
type outcome struct {
	accepted bool
	// refusal is the data plane's reason for not serving the object as written.
	refusal string
	// warning is what the data plane has to say of an object that it serves.
	warning string
	// starting means that this process has a data plane that has yet to accept
	// anything. A status that another replica or an earlier run has written is then left
	// as it is.
	starting bool
	// superseded is the status that this instance wanted before, if it now wants another.
	superseded wantedStatus
}

// verdictOn gathers the results about an object. It returns nil if there is
// nothing to say.
func (r *resolver) verdictOn(ref ObjectRef, outcome outcome) *verdict {
	c := r.cells[cellID{tableObjects, ref}]
	if c == nil || c.object == nil {
		return nil
	}
	v := verdict{uid: c.object.GetUID(), generation: c.object.GetGeneration(), outcome: outcome}
	for _, res := range r.resultsOf(ref) {
		if res.status != nil {
			v.status = res.status
		}
		v.faults, v.warnings = append(v.faults, res.faults...), append(v.warnings, res.warnings...)
	}
	if outcome.warning != "" {
		v.warnings = append(v.warnings, outcome.warning)
	}
	v.faults, v.warnings = distinct(v.faults), distinct(v.warnings)
	if v.status == nil && len(v.faults)+len(v.warnings) == 0 && outcome.refusal == "" {
		return nil
	}
	return &v
}

// mergeInto does nothing to another generation, for which a new verdict is on its way.
func (v *verdict) mergeInto(obj Object, row *kindRow, settings *settings, now metav1.Time) {
	if v.status != nil && obj.GetUID() == v.uid && obj.GetGeneration() == v.generation {
		v.status.mergeInto(obj, merge{settings: settings, outcome: v.outcome, row: row, generation: v.generation, now: now})
	}
}

// distinct returns the first of each item, in order.
func distinct[T comparable](items []T) (firsts []T) {
	seen := map[T]bool{}
	for _, item := range items {
		if !seen[item] {
			seen[item], firsts = true, append(firsts, item)
		}
	}
	return firsts
}

// An applyTracker knows, for each object, whether the data plane has accepted it as
// it now stands. That is what makes Programmed true. It numbers the versions of the
// config: each batch of changes that alters the config makes a new one.
type applyTracker struct {
	// version is the newest. The data plane has answered for those up to answered, and
	// accepted is the last one that it took. Zero means none.
	version, answered, accepted int
	// configChanged says that the open batch alters the config.
	configChanged bool
	// batch has the objects whose results have changed in the open batch. The value
	// says whether the data plane must accept the change before it counts.
	batch map[ObjectRef]bool

	// unaccepted has the version that each object waits for.
	unaccepted map[ObjectRef]int
	// refused and warned are from the data plane's last Report.
	refused, warned map[ObjectRef]string
	// unposted has the objects whose verdict may have changed since it was last posted.
	unposted map[ObjectRef]struct{}
}

func newApplyTracker() applyTracker {
	return applyTracker{version: 1, unaccepted: map[ObjectRef]int{}, unposted: map[ObjectRef]struct{}{}, batch: map[ObjectRef]bool{}}
}

// note adds a changed result to the open batch.
func (t *applyTracker) note(ref ObjectRef, d delta) {
	t.configChanged = t.configChanged || d.config
	t.batch[ref] = t.batch[ref] || d.config || d.subject
}

// closeBatch ends the open batch, and reports whether it has made a new version to
// apply.
func (t *applyTracker) closeBatch() bool {
	changed := t.configChanged
	if changed {
		t.version++
	}
	for ref, waits := range t.batch {
		t.unposted[ref] = struct{}{}
		// Until the first config is accepted every object waits, so that its verdict is
		// posted again after that.
		if t.version > t.accepted && (waits || t.accepted == 0) {
			t.unaccepted[ref] = t.version
		}
	}
	if len(t.batch) > 0 {
		t.configChanged, t.batch = false, map[ObjectRef]bool{}
	}
	return changed
}

// answer records the end of an Apply. A failure that names no object leaves the
// earlier refusals in force.
func (t *applyTracker) answer(version int, report Report, ok bool) {
	t.answered = version
	if ok || len(report.Refused) > 0 {
		t.replace(&t.refused, report.Refused)
	}
	if !ok {
		return
	}
	t.replace(&t.warned, report.Warnings)
	t.accepted = version
	later := map[ObjectRef]int{}
	for ref, needed := range t.unaccepted {
		t.unposted[ref] = struct{}{}
		if needed > version {
			later[ref] = needed
		}
	}
	t.unaccepted = later
}

// replace takes in new messages about objects, and has the verdicts on those whose
// message differs posted again.
func (t *applyTracker) replace(messages *map[ObjectRef]string, with map[ObjectRef]string) {
	for _, side := range []map[ObjectRef]string{*messages, with} {
		for ref := range side {
			if (*messages)[ref] != with[ref] {
				t.unposted[ref] = struct{}{}
			}
		}
	}
	*messages = maps.Clone(with)
}

// postVerdicts posts the verdicts that have changed. If the data plane's answer is
// coming, those that depend on it are kept back, so that a status is written once,
// and not first as Pending.
func (t *applyTracker) postVerdicts(answerComing, hasDataPlane bool, r *resolver, post func(ObjectRef, *verdict)) {
	if len(t.unposted) == 0 {
		return
	}
	for ref := range t.unposted {
		needed, waiting := t.unaccepted[ref]
		if waiting && needed > t.answered && answerComing {
			continue
		}
		delete(t.unposted, ref)
		v := r.verdictOn(ref, outcome{
			accepted: !waiting && t.accepted > 0, refusal: t.refused[ref], warning: t.warned[ref], starting: hasDataPlane && t.accepted == 0,
		})
		post(ref, v)
		if v == nil || !hasDataPlane {
			delete(t.unaccepted, ref) // Nothing will come of waiting.
		}
	}
	if len(t.unposted) == 0 {
		t.unposted = map[ObjectRef]struct{}{} // An emptied map keeps its size.
	}
}

package konglet

import (
	"maps"
	"time"
)

// This file decides when a verdict is posted, and whether it says that its object is served.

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
	// Those that wait for the data plane's answer are moved to deferred, so that they are
	// not gone through at every batch.
	unposted, deferred map[ObjectRef]struct{}
	waits              map[ObjectRef]objectWait
}

func newApplyTracker() applyTracker {
	return applyTracker{
		version: 1, batch: map[ObjectRef]bool{}, unaccepted: map[ObjectRef]int{},
		unposted: map[ObjectRef]struct{}{}, deferred: map[ObjectRef]struct{}{}, waits: map[ObjectRef]objectWait{},
	}
}

// note adds a changed result to the open batch.
func (t *applyTracker) note(ref ObjectRef, d delta) {
	t.configChanged = t.configChanged || d.config || d.labels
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
	t.configChanged = false
	if len(t.batch) > 0 {
		t.batch = map[ObjectRef]bool{}
	}
	return changed
}

// answer records the end of an Apply. A failure that names no object leaves the
// earlier refusals in force.
func (t *applyTracker) answer(version int, report Report, ok bool) {
	t.answered = version
	t.recall()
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
	if maps.Equal(*messages, with) {
		return
	}
	for _, side := range []map[ObjectRef]string{*messages, with} {
		for ref := range side {
			if (*messages)[ref] != with[ref] {
				t.unposted[ref] = struct{}{}
			}
		}
	}
	*messages = maps.Clone(with)
}

// An objectWait is an object's being kept from the data plane.
type objectWait struct {
	// reason is empty if there is nothing true to say yet. since is when it last changed.
	reason string
	since  time.Time
	// ripe says that the reason has lasted for more than a moment, and shown has the last one that did.
	ripe  bool
	shown string
}

// setWaits replaces the reasons for which objects wait. No verdict on such an object is
// posted until its reason is ripe, so that a short wait costs no write.
func (t *applyTracker) setWaits(reasons map[ObjectRef]string, clock *alarm) {
	for ref := range t.waits {
		if _, still := reasons[ref]; !still {
			delete(t.waits, ref)
			t.unposted[ref] = struct{}{}
		}
	}
	for ref, reason := range reasons {
		w, had := t.waits[ref]
		if !had || w.reason != reason {
			w = objectWait{reason: reason, since: clock.now, shown: w.shown}
		}
		if !w.ripe && reason != "" && clock.passed(w.since.Add(briefWait)) {
			w.ripe, w.shown, t.unposted[ref] = true, reason, struct{}{}
		}
		t.waits[ref] = w
	}
}

// shownWait returns one of the reasons that objects have been told, always the same, or "".
func (t *applyTracker) shownWait() (reason string) {
	for _, w := range t.waits {
		reason = max(reason, w.shown)
	}
	return reason
}

// postVerdicts posts the verdicts that have changed. If the data plane's answer is
// coming, those that depend on it are kept back, so that a status is written once,
// and not first as Pending.
func (t *applyTracker) postVerdicts(answerComing, hasDataPlane bool, r *resolver, post func(ObjectRef, *verdict)) {
	if !answerComing {
		t.recall()
	}
	if len(t.unposted) == 0 {
		return
	}
	for ref := range t.unposted {
		delete(t.deferred, ref)
		needed, unaccepted := t.unaccepted[ref]
		w, waits := t.waits[ref]
		switch subject := r.lookUp(tableObjects, ref); {
		case subject == nil || subject.object == nil:
		case waits && !w.ripe:
			continue
		case !waits && unaccepted && needed > t.answered && answerComing:
			t.deferred[ref] = struct{}{}
			continue
		}
		v := r.verdictOn(ref, outcome{
			accepted: !unaccepted && !waits && t.accepted > 0, refusal: t.refused[ref], warning: t.warned[ref], waiting: w.reason,
			starting: hasDataPlane && t.accepted == 0,
		})
		post(ref, v)
		if !hasDataPlane || (v == nil && !r.canWait(ref)) {
			delete(t.unaccepted, ref) // Nothing will come of waiting.
		}
	}
	t.unposted = map[ObjectRef]struct{}{} // An emptied map keeps its size.
}

// recall has the verdicts that waited for an answer looked at again.
func (t *applyTracker) recall() {
	if len(t.deferred) > 0 {
		maps.Copy(t.unposted, t.deferred)
		t.deferred = map[ObjectRef]struct{}{}
	}
}

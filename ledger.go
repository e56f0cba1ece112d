package konglet

import "maps"

// A ledger knows, for each object, whether the data plane has accepted it as it
// now stands. Each batch that changes the config makes a new version.
type ledger struct {
	// version is the newest. The data plane has answered for those up to
	// answered, and accepted is the last one that it took. Zero is none.
	version, answered, accepted int
	configChanged               bool

	// unaccepted has the version that each object waits for.
	unaccepted map[ObjectRef]int
	refused    map[ObjectRef]string
	// unposted objects may have a new verdict. batch has those that changed since
	// the last version, and whether they must wait for the next.
	unposted map[ObjectRef]struct{}
	batch    map[ObjectRef]bool
}

func newLedger() ledger {
	return ledger{version: 1, unaccepted: map[ObjectRef]int{}, unposted: map[ObjectRef]struct{}{}, batch: map[ObjectRef]bool{}}
}

func (l *ledger) note(ref ObjectRef, d delta) {
	l.configChanged = l.configChanged || d.config
	l.batch[ref] = l.batch[ref] || d.config || d.subject
}

// closeBatch reports whether there is a new version to apply.
func (l *ledger) closeBatch() bool {
	changed := l.configChanged
	if changed {
		l.version++
	}
	for ref, waits := range l.batch {
		l.unposted[ref] = struct{}{}
		// Before the first acceptance, every verdict is to be posted again after it.
		if l.version > l.accepted && (waits || l.accepted == 0) {
			l.unaccepted[ref] = l.version
		}
	}
	if len(l.batch) > 0 {
		l.configChanged, l.batch = false, map[ObjectRef]bool{}
	}
	return changed
}

// answer records the end of an Apply. A failure that blames nobody leaves the
// earlier refusals standing.
func (l *ledger) answer(version int, report Report, ok bool) {
	l.answered = version
	if ok || len(report.Refused) > 0 {
		for _, refused := range []map[ObjectRef]string{l.refused, report.Refused} {
			for ref := range refused {
				if l.refused[ref] != report.Refused[ref] {
					l.unposted[ref] = struct{}{}
				}
			}
		}
		l.refused = maps.Clone(report.Refused)
	}
	if !ok {
		return
	}
	l.accepted = version
	later := map[ObjectRef]int{}
	for ref, needed := range l.unaccepted {
		l.unposted[ref] = struct{}{}
		if needed > version {
			later[ref] = needed
		}
	}
	l.unaccepted = later
}

// publish posts the verdicts that are ready. Those that wait for the data plane
// are kept back if its answer is coming.
func (l *ledger) publish(answerComing, hasDataPlane bool, r *resolver, board *statusBoard) {
	if len(l.unposted) == 0 {
		return
	}
	for ref := range l.unposted {
		needed, waiting := l.unaccepted[ref]
		if waiting && needed > l.answered && answerComing {
			continue
		}
		delete(l.unposted, ref)
		v := r.verdictOn(ref, outcome{accepted: !waiting && l.accepted > 0, refusal: l.refused[ref], cold: hasDataPlane && l.accepted == 0})
		board.post(ref, v)
		if v == nil || !hasDataPlane {
			delete(l.unaccepted, ref) // Nothing will come of waiting.
		}
	}
	if len(l.unposted) == 0 {
		l.unposted = map[ObjectRef]struct{}{} // An emptied map keeps its size.
	}
}

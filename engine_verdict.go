package konglet

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// This file has what the engine hands on to the status loops.

// These are the reasons for Events. The first three are KIC's.
const (
	eventTranslationFailed = "KongConfigurationTranslationFailed"
	eventApplyFailed       = "KongConfigurationApplyFailed"
	eventSucceeded         = "KongConfigurationSucceeded"
	eventWarning           = "KongConfigurationWarning"
	eventHeld              = "KongConfigurationHeld"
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
	// waiting says what keeps the object, as it now stands, from the data plane.
	waiting string
	// starting means that this process has a data plane that has yet to accept
	// anything. A status that another replica or an earlier run has written is then left
	// as it is.
	starting bool
	// superseded is the status that this instance wanted before, if it now wants another.
	superseded wantedStatus
	// undone means that this instance has written this very verdict before.
	undone bool
}

// verdictOn gathers the results about an object. It returns nil if there is
// nothing to say.
func (r *resolver) verdictOn(ref ObjectRef, outcome outcome) *verdict {
	c := r.lookUp(tableObjects, ref)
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
	if v.status == nil && len(v.faults)+len(v.warnings) == 0 && outcome.refusal == "" && outcome.waiting == "" {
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

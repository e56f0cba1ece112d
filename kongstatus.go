package konglet

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// programmedStatus is the one condition that Kong's kinds have.
type programmedStatus metav1.Condition

// judged gives a result the Programmed condition that its faults call for.
func judged(res *result, faults []string) *result {
	res.status = programmedStatus(upToProxy())
	if res.faults = faults; len(faults) > 0 {
		res.status = programmedStatus(no(conditionProgrammed, reasonInvalid, strings.Join(faults, "; ")))
	}
	return res
}

func (s programmedStatus) mergeInto(obj Object, m merge) {
	var live *kongStatus
	switch obj := obj.(type) {
	case *kongPlugin:
		live = &obj.Status
	case *kongConsumer:
		live = &obj.Status
	case *kongConsumerGroup:
		live = &obj.Status
	case *kongServiceFacade:
		live = &obj.Status
	}
	if wanted := []metav1.Condition{metav1.Condition(s)}; !m.defers(live.Conditions, wanted) {
		m.set(&live.Conditions, wanted)
	}
}

// defers reports whether the conditions of a Kong object are to stay as they
// are. Bound instances share such an object, so none of them writes Pending.
func (m merge) defers(live, wanted []metav1.Condition) bool {
	pending := slices.Contains(wanted, upToProxy()) && !m.accepted && m.refusal == ""
	return m.leaves(live, wanted) || m.leavesShared(live) || m.bound() && pending
}

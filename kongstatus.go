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
// are. Instances that are bound to different Gateways share such an object, and
// agree on its faults, but their proxies may differ. So that they do not fight,
// none writes Pending, and a proxy's refusal replaces no verdict.
func (m merge) defers(live, wanted []metav1.Condition) bool {
	switch {
	case !slices.Contains(wanted, upToProxy()):
		return false
	case m.refusal != "":
		return m.leavesShared(live)
	default:
		return m.leaves(live, wanted) || m.bound() && !m.accepted
	}
}

package konglet

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

const (
	conditionAccepted     = "Accepted"
	conditionResolvedRefs = "ResolvedRefs"
	conditionProgrammed   = "Programmed"
	conditionConflicted   = "Conflicted"

	reasonInvalid = "Invalid"
	reasonPending = "Pending"
)

// A wantedStatus is a rule's verdict on an object, free of clocks and of what
// others have written.
type wantedStatus interface {
	// mergeInto changes our part of the status of a copy of the live object.
	mergeInto(obj Object, m merge)
}

// yes is a true condition whose reason is its type, as Gateway API has it.
func yes[T ~string](conditionType T) metav1.Condition {
	return metav1.Condition{Type: string(conditionType), Status: metav1.ConditionTrue, Reason: string(conditionType)}
}

func no[T, R ~string](conditionType T, reason R, message string) metav1.Condition {
	return metav1.Condition{Type: string(conditionType), Status: metav1.ConditionFalse, Reason: string(reason), Message: message}
}

func because[R ~string](c metav1.Condition, reason R, message string) metav1.Condition {
	c.Reason, c.Message = string(reason), message
	return c
}

func isTrue(c metav1.Condition) bool { return c.Status == metav1.ConditionTrue }

// upToProxy is the Programmed condition of an object with nothing against it.
// The merge turns it into what the data plane said.
func upToProxy() metav1.Condition {
	return no(conditionProgrammed, reasonPending, "Waiting for the data plane to accept the configuration")
}

// An outcome is what the data plane has made of an object.
type outcome struct {
	accepted bool
	refusal  string
	// cold means that this process has a data plane, which has yet to accept
	// anything: other replicas, or an earlier run, know better.
	cold bool
	// superseded is what this instance last concluded, if it has changed its mind.
	superseded wantedStatus
}

// A merge is the setting in which a wanted status meets a live one.
type merge struct {
	*Config
	outcome
	generation int64
	now        metav1.Time
	// route selects the reasons that KIC gives for a route's Programmed.
	route bool
}

// set makes our conditions in a list the wanted ones. Types that are not ours
// stay, in their order.
func (m merge) set(live *[]metav1.Condition, wanted []metav1.Condition) {
	ours := []string{
		conditionAccepted, conditionResolvedRefs, conditionProgrammed, conditionConflicted,
		string(gatewayv1.RouteConditionPartiallyInvalid),
		string(gatewayv1.ListenerConditionOverlappingTLSConfig),
		string(gatewayv1.GatewayClassConditionStatusSupportedVersion),
	}
	*live = slices.DeleteFunc(*live, func(c metav1.Condition) bool {
		return slices.Contains(ours, c.Type) && meta.FindStatusCondition(wanted, c.Type) == nil
	})
	for _, c := range wanted {
		if c == upToProxy() {
			c = m.programmed()
		}
		c.ObservedGeneration, c.LastTransitionTime = m.generation, m.now
		setCondition(live, c)
	}
	*live = PruneConditions(*live, ours...)
}

func (m merge) programmed() metav1.Condition {
	switch {
	case m.refusal != "" && m.route:
		return no(conditionProgrammed, reasonTranslationError, m.refusal)
	case m.refusal != "":
		return no(conditionProgrammed, reasonInvalid, m.refusal)
	case m.accepted && m.route:
		return because(yes(conditionProgrammed), reasonConfiguredInGateway, "")
	case m.accepted:
		return yes(conditionProgrammed)
	default:
		return upToProxy()
	}
}

// leaves reports whether live conditions are to stay as they are, because they
// hold a verdict on this generation and all we could say is that we are starting.
func (m merge) leaves(live, wanted []metav1.Condition) bool {
	return m.cold && m.refusal == "" && slices.Contains(wanted, upToProxy()) && m.decided(live, conditionProgrammed)
}

// leavesShared is for objects that instances bound to different Gateways share.
// They may disagree, so none undoes another's verdict on a generation. One whose
// own verdict changes, as when a Secret arrives, says so once.
func (m merge) leavesShared(live []metav1.Condition) bool {
	return m.bound() && m.superseded == nil && (m.decided(live, conditionProgrammed) ||
		m.decided(live, conditionAccepted) && meta.FindStatusCondition(live, conditionProgrammed) == nil)
}

func (m merge) decided(live []metav1.Condition, conditionType string) bool {
	c := meta.FindStatusCondition(live, conditionType)
	return c != nil && c.ObservedGeneration >= m.generation && c.Reason != reasonPending
}

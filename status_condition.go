package konglet

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// These are Gateway API's limits.
const (
	maxConditions = 8
	maxMessage    = 32768
)

// Gateway API declares these once for each kind, with the same text.
const (
	conditionAccepted     = string(gatewayv1.GatewayConditionAccepted)
	conditionProgrammed   = string(gatewayv1.GatewayConditionProgrammed)
	conditionResolvedRefs = string(gatewayv1.ListenerConditionResolvedRefs)
	conditionConflicted   = string(gatewayv1.ListenerConditionConflicted)

	reasonInvalid = string(gatewayv1.GatewayReasonInvalid)
	reasonPending = string(gatewayv1.GatewayReasonPending)
)

// SetCondition adds a condition or replaces the one of its type, and reports
// whether anything changed. The stored transition time is kept unless the status
// flips; then it becomes the condition's own, or the present if that is zero.
// The list is held to eight, as by [PruneConditions].
func SetCondition(conditions *[]metav1.Condition, condition metav1.Condition) bool {
	condition.Message = cutText(condition.Message, maxMessage)
	changed := meta.SetStatusCondition(conditions, condition)
	count := len(*conditions)
	*conditions = PruneConditions(*conditions, condition.Type)
	return changed || len(*conditions) != count
}

// PruneConditions holds a list to the eight conditions that Gateway API allows.
// It drops those with the oldest transition first, never one of the types in
// keep, and leaves the rest in order. Its argument is not changed.
func PruneConditions(conditions []metav1.Condition, keep ...string) []metav1.Condition {
	for len(conditions) > maxConditions {
		oldest := -1
		for i, c := range conditions {
			if !slices.Contains(keep, c.Type) && (oldest < 0 || c.LastTransitionTime.Before(&conditions[oldest].LastTransitionTime)) {
				oldest = i
			}
		}
		if oldest < 0 {
			break
		}
		conditions = slices.Concat(conditions[:oldest], conditions[oldest+1:])
	}
	return conditions
}

// ReadyCondition says that obj, at its present generation, is as its spec asks.
//
// It shares the type "Ready" with [ReconcilingCondition] and [FailedCondition],
// so setting one replaces the others, and kubectl wait --for=condition=Ready
// works. [SetCondition] gives it a transition time.
func ReadyCondition(obj Object, message string) metav1.Condition {
	return readiness(obj, metav1.ConditionTrue, "Ready", message)
}

// ReconcilingCondition says that work on obj is under way: Ready is Unknown.
func ReconcilingCondition(obj Object, message string) metav1.Condition {
	return readiness(obj, metav1.ConditionUnknown, "Reconciling", message)
}

// FailedCondition says why obj is not as its spec asks: Ready is False.
func FailedCondition(obj Object, message string) metav1.Condition {
	return readiness(obj, metav1.ConditionFalse, "Failed", message)
}

func readiness(obj Object, status metav1.ConditionStatus, reason, message string) metav1.Condition {
	return metav1.Condition{
		Type:               "Ready",
		Status:             status,
		Reason:             reason,
		Message:            cutText(message, maxMessage),
		ObservedGeneration: obj.GetGeneration(),
	}
}

// conditionTrue is a true condition whose reason is its type, as Gateway API has it.
func conditionTrue[T ~string](conditionType T) metav1.Condition {
	return metav1.Condition{Type: string(conditionType), Status: metav1.ConditionTrue, Reason: string(conditionType)}
}

func conditionFalse[T, R ~string](conditionType T, reason R, message string) metav1.Condition {
	return metav1.Condition{Type: string(conditionType), Status: metav1.ConditionFalse, Reason: string(reason), Message: message}
}

func withReason[R ~string](c metav1.Condition, reason R, message string) metav1.Condition {
	c.Reason, c.Message = string(reason), message
	return c
}

func isTrue(c metav1.Condition) bool { return c.Status == metav1.ConditionTrue }

// programmedPending is the Programmed condition that a rule gives an object with
// nothing against it. A rule cannot know whether the data plane will accept the
// object, so the merge replaces this with the answer.
func programmedPending() metav1.Condition {
	return conditionFalse(conditionProgrammed, reasonPending, "Waiting for the data plane to accept the configuration")
}

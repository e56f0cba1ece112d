package konglet

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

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

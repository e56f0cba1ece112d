package konglet

import (
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/validation"
)

func TestConditionBuildersMakeValidReadyConditions(t *testing.T) {
	for _, tt := range []struct {
		build  func(Object, string) metav1.Condition
		reason string
		status metav1.ConditionStatus
	}{
		{ReadyCondition, "Ready", metav1.ConditionTrue},
		{ReconcilingCondition, "Reconciling", metav1.ConditionUnknown},
		{FailedCondition, "Failed", metav1.ConditionFalse},
	} {
		t.Run(tt.reason, func(t *testing.T) {
			obj := &metav1.ObjectMeta{Generation: 7}
			want := metav1.Condition{Type: "Ready", Status: tt.status, Reason: tt.reason, Message: "why", ObservedGeneration: 7}
			if got := tt.build(obj, "why"); got != want {
				t.Errorf("got %+v, want %+v", got, want)
			}
			long := tt.build(obj, strings.Repeat("é", 20000))
			long.LastTransitionTime = metav1.Now()
			if errs := validation.ValidateCondition(long, nil); len(errs) > 0 {
				t.Errorf("with a long message: %v", errs)
			}
		})
	}
}

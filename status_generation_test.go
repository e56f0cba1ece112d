package konglet

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

func TestVerdictIsWrittenOnlyToItsOwnGeneration(t *testing.T) {
	tests := []struct {
		name                 string
		generation, observed int64
		written              bool
	}{
		{"the generation that was judged", 2, 1, true},
		{"a newer one that another replica has judged", 3, 3, false},
		{"a newer one that nobody has judged", 3, 1, false},
		{"a status restored from a backup, which is ahead of its object", 2, 7, true},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			old := conditionFalse(conditionAccepted, "Old", "")
			old.ObservedGeneration = test.observed
			live := &gatewayv1.Gateway{ObjectMeta: metav1.ObjectMeta{Generation: test.generation}}
			live.Status.Conditions = []metav1.Condition{old}
			v := &verdict{generation: 2, status: &gatewayStatus{Conditions: []metav1.Condition{conditionTrue(conditionAccepted)}}}
			v.mergeInto(live, rowNamed(t, kindGateway), &settings{}, metav1.Unix(2000, 0))
			if got := live.Status.Conditions; len(got) != 1 || isTrue(got[0]) != test.written {
				t.Errorf("got %+v", got)
			}
		})
	}
}

package konglet

import (
	"slices"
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

// conditionsAged makes a condition of each letter. Earlier letters are older.
func conditionsAged(letters string) (conditions []metav1.Condition) {
	for _, letter := range letters {
		conditions = append(conditions, metav1.Condition{Type: string(letter), Status: "True", LastTransitionTime: metav1.Unix(int64(letter), 0)})
	}
	return conditions
}

func TestPruneConditions(t *testing.T) {
	for _, test := range []struct{ name, have, keep, want string }{
		{"eight fit", "abcdefgh", "", "abcdefgh"},
		{"the oldest go first, wherever they stand", "jbihagfedc", "", "jihgfedc"},
		{"what is kept stays however old", "abcdefghij", "a", "adefghij"},
		{"nothing may go", "abcdefghi", "abcdefghi", "abcdefghi"},
	} {
		t.Run(test.name, func(t *testing.T) {
			have := conditionsAged(test.have)
			if got := PruneConditions(have, strings.Split(test.keep, "")...); !slices.Equal(got, conditionsAged(test.want)) {
				t.Errorf("got %v", got)
			}
			if !slices.Equal(have, conditionsAged(test.have)) {
				t.Error("the argument was changed")
			}
		})
	}
}

func TestSetCondition(t *testing.T) {
	for _, test := range []struct{ name, have, set, want string }{
		{"appends", "b", "a", "ba"},
		{"leaves an equal one", "ab", "a", "ab"},
		{"never prunes what it has just set", "bcdefghi", "a", "cdefghia"},
	} {
		t.Run(test.name, func(t *testing.T) {
			got := conditionsAged(test.have)
			changed := SetCondition(&got, conditionsAged(test.set)[0])
			if !slices.Equal(got, conditionsAged(test.want)) || changed != (test.have != test.want) {
				t.Errorf("got %v, changed %t", got, changed)
			}
		})
	}
	var got []metav1.Condition
	SetCondition(&got, metav1.Condition{Type: "a", Message: "x" + strings.Repeat("é", maxMessage)})
	if want := "x" + strings.Repeat("é", maxMessage/2-2) + "..."; got[0].Message != want {
		t.Errorf("a long message is cut to %d bytes, want %d", len(got[0].Message), len(want))
	}
}

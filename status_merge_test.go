package konglet

import (
	"slices"
	"strings"
	"testing"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func mergeFor(bound bool, o outcome) merge {
	m := merge{settings: &settings{}, row: &kindRow{}, outcome: o, generation: 2}
	if bound {
		m.Gateway = Key{Namespace: "default", Name: "edge"}
	}
	return m
}

func TestInstancesDoNotFightOverProgrammed(t *testing.T) {
	var (
		starting = outcome{starting: true}
		waiting  = outcome{}
		accepted = outcome{accepted: true}
		refused  = outcome{accepted: true, refusal: "no"}
	)
	// after is acceptance by an instance that last found these faults.
	after := func(faults ...string) outcome {
		return outcome{accepted: true, superseded: withProgrammed[*kongConsumer](&result{}, faults).status}
	}
	tests := []struct {
		name       string
		live       string
		generation int64
		bound      bool
		outcome    outcome
		faults     []string
		want       string
	}{
		{"a starting replica leaves a verdict", conditionProgrammed, 2, false, starting, nil, conditionProgrammed},
		{"but not one on an older generation", conditionProgrammed, 1, false, starting, nil, reasonPending},
		{"and tells of a fault", conditionProgrammed, 2, false, starting, []string{"fault"}, reasonInvalid},
		{"a refusal replaces a verdict", conditionProgrammed, 2, false, refused, nil, reasonInvalid},
		{"a bound instance never writes Pending", conditionProgrammed, 1, true, waiting, nil, conditionProgrammed},
		{"its refusal leaves another's verdict", conditionProgrammed, 2, true, refused, nil, conditionProgrammed},
		{"but is the first on a new generation", conditionProgrammed, 1, true, refused, nil, reasonInvalid},
		{"its fault leaves another's verdict", conditionProgrammed, 2, true, accepted, []string{"fault"}, conditionProgrammed},
		{"so does its acceptance", reasonInvalid, 2, true, accepted, nil, reasonInvalid},
		{"it tells when a Secret goes", conditionProgrammed, 2, true, after(), []string{"fault"}, reasonInvalid},
		{"and when the Secret comes back", reasonInvalid, 2, true, after("fault"), nil, conditionProgrammed},
		{"but does not repeat itself", conditionProgrammed, 2, true, after("fault"), []string{"fault"}, conditionProgrammed},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			consumer := &kongConsumer{}
			consumer.Status.Conditions = []metav1.Condition{{Type: conditionProgrammed, Reason: test.live, ObservedGeneration: test.generation}}
			var n statusEntry
			v := &verdict{status: withProgrammed[*kongConsumer](&result{}, test.faults).status, outcome: test.outcome}
			if v.superseded != nil {
				n.lastFinal, v.superseded = &verdict{status: v.superseded}, nil
			}
			v.status.mergeInto(consumer, mergeFor(test.bound, n.withSuperseded(*v).outcome))
			if got := consumer.Status.Conditions; len(got) != 1 || got[0].Reason != test.want {
				t.Errorf("got %+v, want the reason %s", got, test.want)
			}
		})
	}
}

func TestIngressAddressChangesOnlyOnceAccepted(t *testing.T) {
	const before, ours = "192.0.2.1", "192.0.2.2"
	tests := []struct {
		name    string
		bound   bool
		outcome outcome
		want    []string
	}{
		{"starting", false, outcome{starting: true}, []string{before}},
		{"waiting", false, outcome{}, []string{before}},
		{"refused", false, outcome{accepted: true, refusal: "no"}, []string{before}},
		{"accepted", false, outcome{accepted: true}, []string{ours}},
		{"accepted by a bound instance", true, outcome{accepted: true}, []string{before, ours}},
		{"whose address has moved", true, outcome{accepted: true, superseded: addressStatus{before}}, []string{ours}},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			ingress := &networkingv1.Ingress{}
			ingress.Status.LoadBalancer.Ingress = []networkingv1.IngressLoadBalancerIngress{{IP: before}}
			for range 2 {
				addressStatus{ours}.mergeInto(ingress, mergeFor(test.bound, test.outcome))
			}
			var got []string
			for _, entry := range ingress.Status.LoadBalancer.Ingress {
				got = append(got, entry.IP)
			}
			if !slices.Equal(got, test.want) {
				t.Errorf("got %v, want %v", got, test.want)
			}
		})
	}
}

func TestOthersConditionsGiveWayToOurs(t *testing.T) {
	// Ours is the oldest, and the list is full.
	live := append([]metav1.Condition{conditionTrue(conditionAccepted)}, conditionsAged("abcdefg")...)
	live[0].LastTransitionTime = metav1.Unix(1, 0)
	mergeFor(false, outcome{}).set(&live, []metav1.Condition{conditionTrue(conditionAccepted), conditionTrue(conditionResolvedRefs)})
	var got []string
	for _, c := range live {
		got = append(got, c.Type)
	}
	if want := strings.Fields("Accepted b c d e f g ResolvedRefs"); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

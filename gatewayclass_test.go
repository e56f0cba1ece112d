package konglet

import (
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
	"sigs.k8s.io/gateway-api/pkg/consts"
)

func TestOwnsGatewayClass(t *testing.T) {
	named := func(name gatewayv1.GatewayController) *gatewayv1.GatewayClass {
		return &gatewayv1.GatewayClass{Spec: gatewayv1.GatewayClassSpec{ControllerName: name}}
	}
	for name, test := range map[string]struct {
		class *gatewayv1.GatewayClass
		want  bool
	}{
		"ours":          {named(DefaultControllerName), true},
		"another's":     {named("example.com/other"), false},
		"a longer name": {named(DefaultControllerName + "-2"), false},
		"no class":      {nil, false},
	} {
		if got := OwnsGatewayClass(test.class, DefaultControllerName); got != test.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func TestAcceptGatewayClass(t *testing.T) {
	then, now := metav1.Unix(100, 0), metav1.Unix(200, 0)
	accepted := func(status metav1.ConditionStatus, reason string, generation int64, since metav1.Time) metav1.Condition {
		return metav1.Condition{Type: "Accepted", Status: status, Reason: reason, ObservedGeneration: generation, LastTransitionTime: since}
	}
	tests := []struct {
		name       string
		parameters *gatewayv1.ParametersReference
		was, want  metav1.Condition
	}{
		{"a new class", nil, accepted("Unknown", "Pending", 0, then), accepted("True", "Accepted", 2, now)},
		{"a settled class", nil, accepted("True", "Accepted", 2, then), accepted("True", "Accepted", 2, then)},
		{"a new generation keeps the transition time", nil, accepted("True", "Accepted", 1, then), accepted("True", "Accepted", 2, then)},
		{"parameters", &gatewayv1.ParametersReference{Kind: "Tuning"}, accepted("True", "Accepted", 1, then), accepted("False", "InvalidParameters", 2, now)},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			class := &gatewayv1.GatewayClass{}
			class.Generation, class.Spec.ParametersRef, class.Status.Conditions = 2, test.parameters, []metav1.Condition{test.was}
			changed := AcceptGatewayClass(class, now)
			class.Status.Conditions[0].Message = ""
			if !slices.Equal(class.Status.Conditions, []metav1.Condition{test.want}) || changed != (test.was != test.want) {
				t.Errorf("got %+v, changed %t", class.Status.Conditions, changed)
			}
		})
	}
}

func TestSupportedVersion(t *testing.T) {
	for versions, want := range map[string]bool{"v1.1.0,v1.6.3": true, "v1.5.0-rc.1": true, "v1.0.0": false, "v1.10.0": false, "v1.6.3,": false} {
		var crds []Object
		for version := range strings.SplitSeq(versions, ",") {
			crds = append(crds, &metav1.ObjectMeta{Annotations: map[string]string{consts.BundleVersionAnnotation: version}})
		}
		if got := supportedVersion(crds); isTrue(got) != want {
			t.Errorf("%q: got %+v", versions, got)
		}
	}
}

func TestFeaturesOfKindsThatDoNotRunAreNotClaimed(t *testing.T) {
	claimed := []gatewayv1.FeatureName{"TLSRouteModeTerminate", "HTTPRoute", "TLSRoute", "Gateway"}
	got := supportedFeatures(claimed, []string{"TLSRoute"})
	if want := []gatewayv1.SupportedFeature{{Name: "Gateway"}, {Name: "HTTPRoute"}}; !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

package konglet

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
	"sigs.k8s.io/gateway-api/pkg/consts"
)

const (
	kindGatewayClass = "GatewayClass"

	groupGatewayCRDs = "the CRDs of Gateway API"
)

// OwnsGatewayClass reports whether a class names this controller.
func OwnsGatewayClass(class *gatewayv1.GatewayClass, controllerName string) bool {
	return class != nil && string(class.Spec.ControllerName) == controllerName
}

// AcceptGatewayClass sets the Accepted condition of a class that is ours, and
// reports whether that changed it. Konglet takes no parameters, so a class with
// a parametersRef is refused. now is used only if the answer flips.
func AcceptGatewayClass(class *gatewayv1.GatewayClass, now metav1.Time) bool {
	accepted := classAcceptance(class)
	accepted.ObservedGeneration, accepted.LastTransitionTime = class.Generation, now
	return SetCondition(&class.Status.Conditions, accepted)
}

func classAcceptance(class *gatewayv1.GatewayClass) metav1.Condition {
	if ref := class.Spec.ParametersRef; ref != nil {
		return conditionFalse(conditionAccepted, gatewayv1.GatewayClassReasonInvalidParameters,
			fmt.Sprintf("Konglet takes no parameters; remove the parametersRef to %s %q", ref.Kind, ref.Name))
	}
	return conditionTrue(conditionAccepted)
}

func resolveGatewayClass(v *view, ref ObjectRef) *result {
	if !OwnsGatewayClass(get[*gatewayv1.GatewayClass](v, ref), v.ControllerName) {
		return nil
	}
	status := &classStatus{features: supportedFeatures(v.capabilities().Features, kindsNotRunning(v))}
	if crds := indexed[Object](v, ObjectRef{Kind: groupGatewayCRDs}); len(crds) > 0 {
		status.supportedVersion = new(supportedVersion(crds))
	}
	return &result{status: status}
}

// indexCRD gathers the CRDs whose annotations say which release of Gateway API is installed.
func indexCRD(crd Object) []ObjectRef {
	if !strings.HasSuffix(crd.GetName(), "."+gatewayv1.GroupName) {
		return nil
	}
	return []ObjectRef{{Kind: groupGatewayCRDs}}
}

// supportedVersion makes the SupportedVersion condition from the CRDs'
// annotations. A class stays accepted even if it is false, and Konglet does what
// it can.
func supportedVersion(crds []Object) metav1.Condition {
	const condition = gatewayv1.GatewayClassConditionStatusSupportedVersion
	supported := regexp.MustCompile(`^v1\.[1-6]\.\d+(-.+)?$`)
	var found []string
	allSupported := true
	for _, crd := range crds {
		version := crd.GetAnnotations()[consts.BundleVersionAnnotation]
		allSupported = allSupported && supported.MatchString(version)
		found = append(found, version)
	}
	slices.Sort(found)
	message := fmt.Sprintf("The Gateway API CRDs have the bundle versions %q; v1.1 to v1.6 are supported", slices.Compact(found))
	if !allSupported {
		return conditionFalse(condition, gatewayv1.GatewayClassReasonUnsupportedVersion, message)
	}
	return withReason(conditionTrue(condition), condition, message)
}

// kindsNotRunning returns the kinds that have features, and are switched off or absent.
func kindsNotRunning(v *view) (kinds []string) {
	for _, row := range slices.Concat(v.kinds().enabled, v.kinds().disabled) {
		if row.hasFeatures && (v.row(row.Name) == nil || v.availability(row.Name) == notInstalled) {
			kinds = append(kinds, row.Name)
		}
	}
	return kinds
}

// supportedFeatures sorts the features that the data plane claims, and leaves out
// those of some kinds. A feature's name starts with that of its kind.
func supportedFeatures(claimed []gatewayv1.FeatureName, without []string) (features []gatewayv1.SupportedFeature) {
	for _, name := range slices.Compact(slices.Sorted(slices.Values(claimed))) {
		if !slices.ContainsFunc(without, func(kind string) bool { return strings.HasPrefix(string(name), kind) }) {
			features = append(features, gatewayv1.SupportedFeature{Name: name})
		}
	}
	return features
}

// A classStatus has what a class's status needs besides Accepted, which follows from
// the class alone.
type classStatus struct {
	// supportedVersion is nil if the CRDs cannot be read.
	supportedVersion *metav1.Condition
	features         []gatewayv1.SupportedFeature
}

func (s *classStatus) mergeInto(obj Object, m merge) {
	class := obj.(*gatewayv1.GatewayClass)
	live := &class.Status
	leave := m.leavesOthersVerdict(live.Conditions)
	// Until its own proxy is known, an instance has no features to put in place
	// of those that are there.
	if !m.starting && (len(live.SupportedFeatures) == 0 || !leave) {
		// Where the CRD lacks the field the server drops it. The write then changes
		// nothing and raises no event, so it is not repeated.
		live.SupportedFeatures = s.features
	}
	if leave {
		return
	}
	if s.supportedVersion == nil {
		reserveConditions(&live.Conditions, conditionAccepted)
	} else {
		reserveConditions(&live.Conditions, conditionAccepted, s.supportedVersion.Type)
		m.setOne(&live.Conditions, *s.supportedVersion)
	}
	AcceptGatewayClass(class, m.now)
}

// featuresAsStrings rewrites a class's status for the experimental CRD of v1.1, in
// which supportedFeatures is a list of names.
func featuresAsStrings(status jsonFields) {
	var features []gatewayv1.SupportedFeature
	if json.Unmarshal(status["supportedFeatures"], &features) != nil {
		return
	}
	names := make([]gatewayv1.FeatureName, len(features))
	for i, feature := range features {
		names[i] = feature.Name
	}
	status["supportedFeatures"], _ = json.Marshal(names) // Strings always encode.
}

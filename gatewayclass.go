package konglet

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

const (
	// maxConditions and maxMessage are Gateway API's limits.
	maxConditions = 8
	maxMessage    = 32768

	bundleVersionAnnotation = "gateway.networking.k8s.io/bundle-version"
	groupGatewayCRDs        = "the CRDs of Gateway API"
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
		return no(conditionAccepted, gatewayv1.GatewayClassReasonInvalidParameters,
			fmt.Sprintf("Konglet takes no parameters; remove the parametersRef to %s %q", ref.Kind, ref.Name))
	}
	return yes(conditionAccepted)
}

// SetCondition adds a condition or replaces the one of its type, and reports
// whether anything changed. The stored transition time is kept unless the status
// flips; then it becomes the condition's own, or the present if that is zero.
// The list is held to eight, as by [PruneConditions].
func SetCondition(conditions *[]metav1.Condition, condition metav1.Condition) bool {
	changed := setCondition(conditions, condition)
	count := len(*conditions)
	*conditions = PruneConditions(*conditions, condition.Type)
	return changed || len(*conditions) != count
}

func setCondition(conditions *[]metav1.Condition, condition metav1.Condition) bool {
	if len(condition.Message) > maxMessage {
		condition.Message = strings.ToValidUTF8(condition.Message[:maxMessage], "")
	}
	return meta.SetStatusCondition(conditions, condition)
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

func resolveGatewayClass(v *view, ref ObjectRef) *result {
	class := get[*gatewayv1.GatewayClass](v, ref)
	if !OwnsGatewayClass(class, v.ControllerName) {
		return nil
	}
	status := &classStatus{conditions: []metav1.Condition{classAcceptance(class)}}
	if crds := indexed[Object](v, ObjectRef{Kind: groupGatewayCRDs}); len(crds) > 0 {
		status.conditions = append(status.conditions, supportedVersion(crds))
	}
	absent := factOf[[]string](v, factAbsentKinds)
	status.features = supportedFeatures(v.capabilities().Features, func(kind string) bool {
		_, enabled := v.resolver.kinds[kind]
		return enabled && !slices.Contains(absent, kind)
	})
	return &result{status: status}
}

func indexCRD(crd Object) []ObjectRef {
	if !strings.HasSuffix(crd.GetName(), "."+gatewayv1.GroupName) {
		return nil
	}
	return []ObjectRef{{Kind: groupGatewayCRDs}}
}

// supportedVersion judges the CRDs' bundle annotations. A class stays accepted
// either way, as best effort.
func supportedVersion(crds []Object) metav1.Condition {
	const condition = gatewayv1.GatewayClassConditionStatusSupportedVersion
	supported := regexp.MustCompile(`^v1\.[1-6]\.\d+(-.+)?$`)
	var found []string
	allSupported := true
	for _, crd := range crds {
		version := crd.GetAnnotations()[bundleVersionAnnotation]
		allSupported = allSupported && supported.MatchString(version)
		found = append(found, version)
	}
	slices.Sort(found)
	message := fmt.Sprintf("The Gateway API CRDs have the bundle versions %q; v1.1 to v1.6 are supported", slices.Compact(found))
	if !allSupported {
		return no(condition, gatewayv1.GatewayClassReasonUnsupportedVersion, message)
	}
	return because(yes(condition), condition, message)
}

// supportedFeatures leaves out the features of kinds that are not running. A
// feature's name starts with that of its kind.
func supportedFeatures(claimed []gatewayv1.FeatureName, running func(kind string) bool) (features []gatewayv1.SupportedFeature) {
	optional := []string{
		kindListenerSet, kindReferenceGrant, kindBackendTLSPolicy,
		kindHTTPRoute, kindGRPCRoute, kindTLSRoute, kindTCPRoute, kindUDPRoute,
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(claimed))) {
		if !slices.ContainsFunc(optional, func(kind string) bool { return strings.HasPrefix(string(name), kind) && !running(kind) }) {
			features = append(features, gatewayv1.SupportedFeature{Name: name})
		}
	}
	return features
}

type classStatus struct {
	conditions []metav1.Condition
	features   []gatewayv1.SupportedFeature
}

func (s *classStatus) mergeInto(obj Object, m merge) {
	live := &obj.(*gatewayv1.GatewayClass).Status
	// Until its own proxy is known, an instance has no features to put in place
	// of those that are there.
	if !m.cold && (len(live.SupportedFeatures) == 0 || !m.leavesShared(live.Conditions)) {
		// Where the CRD lacks the field the server drops it. The write then changes
		// nothing and raises no event, so it is not repeated.
		live.SupportedFeatures = s.features
	}
	if !m.leavesShared(live.Conditions) {
		m.set(&live.Conditions, s.conditions)
	}
}

// featuresAsStrings recodes a class's status for the experimental CRD of v1.1.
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

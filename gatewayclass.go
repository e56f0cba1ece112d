package konglet

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
	"sigs.k8s.io/gateway-api/pkg/consts"
)

const (
	kindGatewayClass = "GatewayClass"

	// kongOperatorGroup has parameters that say how to deploy Kong. KIC passes over them too.
	kongOperatorGroup = "gateway-operator.konghq.com"

	groupGatewayCRDs = "the CRDs of Gateway API"
)

// OwnsGatewayClass reports whether a class names this controller.
func OwnsGatewayClass(class *gatewayv1.GatewayClass, controllerName string) bool {
	return class != nil && string(class.Spec.ControllerName) == controllerName
}

// AcceptGatewayClass sets the Accepted condition of a class that is ours, and
// reports whether that changed it. It knows of no [ClassParameters], so a class with
// a parametersRef is refused, unless that is for Kong's operator. now is used only if the answer flips.
func AcceptGatewayClass(class *gatewayv1.GatewayClass, now metav1.Time) bool {
	accepted := classAcceptance(class)
	accepted.ObservedGeneration, accepted.LastTransitionTime = class.Generation, now
	return SetCondition(&class.Status.Conditions, accepted)
}

func classAcceptance(class *gatewayv1.GatewayClass) metav1.Condition {
	if ref := class.Spec.ParametersRef; ref != nil && ref.Group != kongOperatorGroup {
		return conditionFalse(conditionAccepted, gatewayv1.GatewayClassReasonInvalidParameters,
			fmt.Sprintf("Konglet takes no parameters; remove the parametersRef to %s %q", ref.Kind, ref.Name))
	}
	return conditionTrue(conditionAccepted)
}

// ignoresParameters reports whether a class has parameters for Kong's operator that the host does not check.
func (v *view) ignoresParameters(class *gatewayv1.GatewayClass) bool {
	ref := class.Spec.ParametersRef
	checked := slices.ContainsFunc(v.kinds().parameters, func(c parametersCheck) bool { return c.store.kind.Group == kongOperatorGroup })
	return ref != nil && ref.Group == kongOperatorGroup && !checked
}

// acceptanceOf is classAcceptance with the host's checks of parameters.
func (v *view) acceptanceOf(class *gatewayv1.GatewayClass) metav1.Condition {
	ref, checks := class.Spec.ParametersRef, v.kinds().parameters
	if ref == nil || len(checks) == 0 || v.ignoresParameters(class) {
		return classAcceptance(class)
	}
	refuse := func(message string) metav1.Condition {
		return conditionFalse(conditionAccepted, gatewayv1.GatewayClassReasonInvalidParameters, cutText(message, maxFaultBytes))
	}
	to := localReference(parametersOf(class).Namespace, ref.Group, ref.Kind, gatewayv1.ObjectName(ref.Name))
	var kinds []string
	for _, c := range checks {
		kind := c.store.kind
		kinds = append(kinds, fmt.Sprintf("a %s in the group %q", kind.Name, kind.Group))
		if !to.is(kind.Group, kind.Name) {
			continue
		}
		if err := v.callHost("the check of "+kind.Name, c.inputs, func() error { return c.run(to.ObjectRef) }); err != nil {
			return refuse(fmt.Sprintf("%s: %v", to.ObjectRef, err))
		}
		return conditionTrue(conditionAccepted)
	}
	return refuse("The parametersRef must name " + strings.Join(kinds, ", or "))
}

func (c parametersCheck) run(ref ObjectRef) error {
	found, err := c.store.lookUp(ref.key())
	switch obj := found.(type) {
	case nil:
		return cmp.Or(err, errNotFound)
	case *undecodable:
		return obj.err
	default:
		return c.check(obj)
	}
}

// parametersOf returns the zero value for a class that has no parametersRef.
func parametersOf(class *gatewayv1.GatewayClass) ObjectRef {
	ref := class.Spec.ParametersRef
	if ref == nil {
		return ObjectRef{}
	}
	return ObjectRef{string(ref.Kind), string(ptr.Deref(ref.Namespace, "")), ref.Name}
}

func resolveGatewayClass(v *view, ref ObjectRef) *result {
	class := get[*gatewayv1.GatewayClass](v, ref)
	if !OwnsGatewayClass(class, v.ControllerName) {
		return nil
	}
	status := &classStatus{accepted: v.acceptanceOf(class), features: supportedFeatures(v.capabilities().Features, kindsNotRunning(v))}
	if crds := indexed[Object](v, ObjectRef{Kind: groupGatewayCRDs}); len(crds) > 0 {
		status.supportedVersion = new(supportedVersion(crds))
	}
	res := &result{status: status}
	if v.ignoresParameters(class) {
		res.warn(fmt.Sprintf("Its parametersRef is ignored: %s is for Kong's operator, and Konglet deploys nothing", parametersOf(class)))
	}
	return res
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
// Konglet's own and those of some kinds. A feature's name starts with that of its kind.
func supportedFeatures(claimed []gatewayv1.FeatureName, without []string) (features []gatewayv1.SupportedFeature) {
	for _, name := range slices.Compact(slices.Sorted(slices.Values(claimed))) {
		startsWith := func(prefix string) bool { return strings.HasPrefix(string(name), prefix) }
		if !startsWith(ownFeatures) && !slices.ContainsFunc(without, startsWith) {
			features = append(features, gatewayv1.SupportedFeature{Name: name})
		}
	}
	return features
}

type classStatus struct {
	accepted metav1.Condition
	// supportedVersion is nil if the CRDs cannot be read.
	supportedVersion *metav1.Condition
	features         []gatewayv1.SupportedFeature
}

func (s *classStatus) mergeInto(obj Object, m merge) {
	live := &obj.(*gatewayv1.GatewayClass).Status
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
	m.setOne(&live.Conditions, s.accepted)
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

package konglet

import (
	"cmp"
	"fmt"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// This file has the ingress class, which says which Ingresses and Kong objects are ours.

const annotationClass = "kubernetes.io/ingress.class"

// isOurs says whether an Ingress or a Kong object is ours. One that names no class is,
// if our IngressClass is the cluster's default.
func (v *view) isOurs(obj Object) permission {
	if class := classOf(obj); class != "" {
		return yesIf(class == v.IngressClass)
	}
	return project(v, ObjectRef{Kind: "whether our IngressClass is the default"}, func(v *view) permission {
		ours := get[Object](v, ObjectRef{Kind: kindIngressClass, Name: v.IngressClass})
		if ours == nil && v.hidden(kindIngressClass) {
			return maybe
		}
		return yesIf(ours != nil && ours.GetAnnotations()[networkingv1.AnnotationIsDefaultIngressClass] == "true")
	})
}

// inClass reports whether an object is known to be ours.
func (v *view) inClass(obj Object) bool { return v.isOurs(obj) == yes }

func classOf(obj Object) string {
	class := obj.GetAnnotations()[annotationClass]
	if ingress, _ := partOf[*networkingv1.Ingress](obj); ingress != nil {
		class = cmp.Or(class, ptr.Deref(ingress.Spec.IngressClassName, ""))
	}
	return class
}

// classParameters returns the defaults along with any error, which is reported
// on the IngressClass alone.
func (v *view) classParameters() (classParameters, error) {
	return tryProject(v, ObjectRef{Kind: "the parameters of our IngressClass"}, readClassParameters)
}

func readClassParameters(v *view) (classParameters, error) {
	class, err := asWritten[*networkingv1.IngressClass](v, ObjectRef{Kind: kindIngressClass, Name: v.IngressClass})
	if err != nil || class == nil || class.Spec.Parameters == nil {
		return classParameters{}, err
	}
	to := class.Spec.Parameters
	ref := localReference(ptr.Deref(to.Namespace, ""), gatewayv1.Group(ptr.Deref(to.APIGroup, "")), gatewayv1.Kind(to.Kind), gatewayv1.ObjectName(to.Name))
	if !ref.is(kongGroup, kindIngressClassParameters) || ref.Namespace == "" {
		return classParameters{}, fmt.Errorf("the parameters must be an %s of %s, with scope Namespace", kindIngressClassParameters, kongGroup)
	}
	parameters, err := find[*ingressClassParameters](v, ref.ObjectRef)
	if err != nil {
		return classParameters{}, err
	}
	return parameters.Spec, nil
}

func reportIngressClass(v *view, ref ObjectRef) *result {
	if ref.Name != v.IngressClass {
		return nil
	}
	if _, err := v.classParameters(); err != nil {
		return &result{faults: []string{err.Error()}}
	}
	return nil
}

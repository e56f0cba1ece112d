package konglet

import (
	"cmp"
	"fmt"

	networkingv1 "k8s.io/api/networking/v1"
)

const annotationClass = "kubernetes.io/ingress.class"

// inClass reports whether an Ingress or a Kong object is ours. One that names no
// class is, if our IngressClass can be read and is the cluster's default.
func (v *view) inClass(obj Object) bool {
	if class := classOf(obj); class != "" {
		return class == v.IngressClass
	}
	ours := v.ingressClass()
	return ours != nil && ours.Annotations[networkingv1.AnnotationIsDefaultIngressClass] == "true"
}

func classOf(obj Object) string {
	class := obj.GetAnnotations()[annotationClass]
	if ingress, ok := obj.(*networkingv1.Ingress); ok {
		class = cmp.Or(class, orElse(ingress.Spec.IngressClassName, ""))
	}
	return class
}

func (v *view) ingressClass() *networkingv1.IngressClass {
	return get[*networkingv1.IngressClass](v, ObjectRef{Kind: kindIngressClass, Name: v.IngressClass})
}

// classParameters returns the defaults along with any error, which is reported
// on the IngressClass alone.
func (v *view) classParameters() (classParameters, error) {
	class := v.ingressClass()
	if class == nil || class.Spec.Parameters == nil {
		return classParameters{}, nil
	}
	to := class.Spec.Parameters
	ref := ObjectRef{to.Kind, orElse(to.Namespace, ""), to.Name}
	if orElse(to.APIGroup, "") != kongGroup || ref.Kind != kindIngressClassParameters || ref.Namespace == "" {
		return classParameters{}, fmt.Errorf("the parameters must be an %s of %s, with scope Namespace", kindIngressClassParameters, kongGroup)
	}
	parameters, err := find[*ingressClassParameters](v, ref)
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

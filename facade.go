package konglet

import (
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// addFacade gives a rule its only backend: a Service seen through a KongServiceFacade.
func (b *routeBuilder) addFacade(rule *Rule, ref ObjectRef) {
	rule.Backends = []Backend{{Source: Source{ObjectRef: ref}, Weight: 1}}
	facade, err := find[*kongServiceFacade](b.view, ref)
	switch {
	case !b.KongServiceFacade:
		err = fmt.Errorf("%s needs the feature gate KongServiceFacade", ref)
	case err == nil && !b.inClass(facade):
		err = fmt.Errorf("%s is not of the class %q", ref, b.IngressClass)
	}
	if err != nil {
		b.unresolved(gatewayv1.RouteReasonBackendNotFound, err.Error())
		return
	}
	to, port := facade.target()
	b.connect(rule, &rule.Backends[0], to, port, facade)
	rule.Backends[0].Source = b.source(kindKongServiceFacade, facade)
	b.res.uses = append(b.res.uses, ref)
}

func (f *kongServiceFacade) target() (service ObjectRef, port intstr.IntOrString) {
	return ObjectRef{kindService, f.Namespace, f.Spec.BackendRef.Name}, intstr.FromInt32(f.Spec.BackendRef.Port)
}

func reportFacade(v *view, ref ObjectRef) *result {
	facade := get[*kongServiceFacade](v, ref)
	to, port := facade.target()
	service, err := find[*corev1.Service](v, to)
	if err == nil {
		_, err = backendPort(service, port, false)
	}
	if err != nil {
		return judged(&result{}, []string{err.Error()})
	}
	r := v.readBackend(service, facade, true)
	if r.values[annotationServiceUpstream] != service.Annotations[annotationServiceUpstream] {
		r.reject(annotationServiceUpstream, harmless, errors.New("it has effect only on the Service"))
	}
	return judged(&result{}, r.faultsOf(kindKongServiceFacade))
}

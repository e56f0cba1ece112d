package edge

import (
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/konglet/konglet"
	"github.com/konglet/konglet/kong"
)

// Apply configures the Proxy as Konglet would in a cluster that held just these
// objects and the Proxy's publish Service, with the feature gates on. It needs no
// API server, and returns once the config is served.
func (p *Proxy) Apply(ctx context.Context, objects []*unstructured.Unstructured) (konglet.Translation, error) {
	publish := konglet.Key{Namespace: "kong", Name: "proxy"}
	service, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&corev1.Service{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Service"},
		ObjectMeta: metav1.ObjectMeta{Namespace: publish.Namespace, Name: publish.Name},
		Spec:       corev1.ServiceSpec{Ports: p.ServicePorts()},
	})
	if err != nil {
		return konglet.Translation{}, err
	}
	objects = slices.Concat(objects, []*unstructured.Unstructured{{Object: service}})
	plane, err := kong.New(kong.Config{AdminURLs: []string{p.AdminURL}, Timeout: patience})
	if err != nil {
		return konglet.Translation{}, err
	}
	config := konglet.Config{
		DataPlane: plane, RewriteURIs: true, KongServiceFacade: true,
		Publish: konglet.Publish{Service: publish, Addresses: []string{p.Address.String()}},
	}

	var translation konglet.Translation
	push := func() (err error) {
		translation, err = konglet.Translate(ctx, config, objects)
		return errors.Join(err, translation.Err)
	}
	if p.Kong == nil {
		err = push()
	} else {
		err = p.Kong.Reconfigure(ctx, push)
	}
	return translation, err
}

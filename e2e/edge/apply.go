package edge

import (
	"context"
	"errors"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/konglet/konglet"
	"github.com/konglet/konglet/kong"
)

// Config returns what a Konglet for this Proxy needs besides its API server and its
// data plane, with the feature gates on. The cluster must hold the publish Service.
func (p *Proxy) Config() (_ konglet.Config, publishService *unstructured.Unstructured) {
	publish := konglet.Key{Namespace: "kong", Name: "proxy"}
	service, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(&corev1.Service{ // It fails only for other Go types.
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Service"},
		ObjectMeta: metav1.ObjectMeta{Namespace: publish.Namespace, Name: publish.Name},
		Spec:       corev1.ServiceSpec{Ports: p.ServicePorts()},
	})
	return konglet.Config{
		GatewayPlugins: true, RewriteURIs: true, KongServiceFacade: true,
		Publish: konglet.Publish{Service: publish, Addresses: []string{p.Address.String()}},
	}, &unstructured.Unstructured{Object: service}
}

// Apply configures the Proxy as Konglet would in a cluster that held just these
// objects and the Proxy's publish Service. It needs no API server, and returns once
// the config is served. One data plane does all of a Proxy's pushes until [Proxy.Forget].
func (p *Proxy) Apply(ctx context.Context, objects []*unstructured.Unstructured) (konglet.Translation, error) {
	if p.plane == nil {
		plane, err := kong.New(kong.Config{AdminURLs: []string{p.AdminURL}, Timeout: patience, OnPush: p.OnPush, CombinedServices: p.Lean, NoTags: p.Lean})
		if err != nil {
			return konglet.Translation{}, err
		}
		p.plane = keepWatching(plane)
	}
	config, publishService := p.Config()
	config.DataPlane = p.plane
	translation, err := konglet.Translate(ctx, config, append(slices.Clip(objects), publishService))
	return translation, errors.Join(err, translation.Err)
}

// Forget has the next Apply come from a Konglet that has just started.
func (p *Proxy) Forget() {
	if p.plane != nil {
		p.plane.stop()
		p.plane = nil
	}
}

// A watchedPlane stays at work between calls of Translate, each of which ends its Watch.
type watchedPlane struct {
	konglet.DataPlane
	stop func()
	// known is closed once state is set.
	known chan struct{}
	state konglet.ProxyState
}

func keepWatching(plane konglet.DataPlane) *watchedPlane {
	ctx, cancel := context.WithCancel(context.Background())
	var watching sync.WaitGroup
	w := &watchedPlane{DataPlane: plane, known: make(chan struct{}), stop: func() { cancel(); watching.Wait() }}
	watching.Go(func() {
		plane.Watch(ctx, func(state konglet.ProxyState) {
			if state.Capabilities != nil && w.state.Capabilities == nil {
				w.state = state
				close(w.known)
			}
		})
	})
	return w
}

func (w *watchedPlane) Watch(ctx context.Context, changed func(konglet.ProxyState)) {
	select {
	case <-w.known:
		changed(w.state)
	case <-ctx.Done():
	}
}

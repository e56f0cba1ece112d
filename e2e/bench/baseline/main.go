// Baseline is what Konglet is measured against: a controller-runtime manager
// that caches the kinds that Konglet watches and accepts GatewayClasses. It
// translates nothing. Once synced it posts an empty config, to mark the moment.
package main

import (
	"context"
	"flag"
	"log"
	"net/http"
	"strings"

	"github.com/go-logr/stdr"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

func main() {
	tuned := flag.Bool("tuned", false, "strip objects, and cache only the metadata of Secrets and ConfigMaps")
	admin := flag.String("admin", "", "the URL to post to once synced")
	flag.Parse()
	if err := run(ctrl.SetupSignalHandler(), *tuned, *admin); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, tuned bool, admin string) error {
	ctrl.SetLogger(stdr.New(log.Default()))
	if err := gatewayv1.Install(scheme.Scheme); err != nil {
		return err
	}
	options := ctrl.Options{Metrics: server.Options{BindAddress: "127.0.0.1:0"}}
	if tuned {
		options.Cache.DefaultTransform = strip
	}
	mgr, err := ctrl.NewManager(ctrl.GetConfigOrDie(), options)
	if err != nil {
		return err
	}
	for _, kind := range cachedKinds(tuned) {
		if _, err := mgr.GetCache().GetInformer(ctx, kind); err != nil {
			return err
		}
	}
	if err := ctrl.NewControllerManagedBy(mgr).For(&gatewayv1.GatewayClass{}).Complete(acceptClasses(mgr.GetClient())); err != nil {
		return err
	}
	// The manager starts this once its caches are synced.
	err = mgr.Add(manager.RunnableFunc(func(context.Context) error {
		response, err := http.Post(admin+"/config", "application/json", strings.NewReader("{}"))
		if err != nil {
			return err
		}
		return response.Body.Close()
	}))
	if err != nil {
		return err
	}
	return mgr.Start(ctx)
}

func cachedKinds(tuned bool) []client.Object {
	kinds := []client.Object{
		&gatewayv1.GatewayClass{}, &gatewayv1.Gateway{}, &gatewayv1.ListenerSet{}, &gatewayv1.ReferenceGrant{},
		&gatewayv1.HTTPRoute{}, &gatewayv1.GRPCRoute{}, &gatewayv1.TLSRoute{}, &gatewayv1.TCPRoute{}, &gatewayv1.UDPRoute{},
		&gatewayv1.BackendTLSPolicy{}, &networkingv1.Ingress{}, &networkingv1.IngressClass{},
		&corev1.Namespace{}, &corev1.Service{}, &discoveryv1.EndpointSlice{},
	}
	if !tuned {
		return append(kinds, &corev1.Secret{}, &corev1.ConfigMap{})
	}
	for _, kind := range []string{"Secret", "ConfigMap"} {
		kinds = append(kinds, &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: kind}})
	}
	return kinds
}

func strip(in any) (any, error) {
	if obj, ok := in.(metav1.Object); ok {
		obj.SetManagedFields(nil)
		delete(obj.GetAnnotations(), corev1.LastAppliedConfigAnnotation)
	}
	return in, nil
}

func acceptClasses(c client.Client) reconcile.Reconciler {
	return reconcile.AsReconciler(c, classAcceptor{c})
}

type classAcceptor struct{ client.Client }

func (c classAcceptor) Reconcile(ctx context.Context, class *gatewayv1.GatewayClass) (ctrl.Result, error) {
	accepted := metav1.Condition{Type: "Accepted", Status: metav1.ConditionTrue, Reason: "Accepted", ObservedGeneration: class.Generation}
	if class.Spec.ControllerName != "konghq.com/kic-gateway-controller" || !meta.SetStatusCondition(&class.Status.Conditions, accepted) {
		return ctrl.Result{}, nil
	}
	return ctrl.Result{}, c.Status().Update(ctx, class)
}

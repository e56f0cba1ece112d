//go:build conformance

package conformance

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/websocket"
	"google.golang.org/grpc"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	pb "sigs.k8s.io/gateway-api/conformance/echo-basic/grpcechoserver"
	"sigs.k8s.io/gateway-api/conformance/utils/roundtripper"

	"github.com/konglet/konglet/e2e/proxymodel"
)

// runPods gives each Deployment its replicas, ready at once. Their addresses are
// from a range for documentation, and are only ever looked up.
func (w *world) runPods(ctx context.Context) error {
	var deployments appsv1.DeploymentList
	if err := w.cached.List(ctx, &deployments); err != nil {
		return err
	}
	for _, d := range deployments.Items {
		for n := range ptr.Deref(d.Spec.Replicas, 1) {
			name := fmt.Sprintf("%s-%.8s-%d", d.Name, d.UID, n)
			if slices.ContainsFunc(w.pods, func(p *corev1.Pod) bool { return p.Name == name }) {
				continue
			}
			pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: d.Namespace, Name: name, Labels: d.Spec.Template.Labels}, Spec: d.Spec.Template.Spec}
			pod.Spec.NodeName = "node"
			if err := w.client.Create(ctx, pod); err != nil {
				return err
			}
			pod.Status.Phase = corev1.PodRunning
			pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
			pod.Status.PodIP = fmt.Sprint("198.51.100.", len(w.pods)+1)
			if err := w.client.Status().Update(ctx, pod); err != nil {
				return err
			}
			w.mu.Lock()
			w.pods = append(w.pods, pod)
			w.mu.Unlock()
		}
	}
	return nil
}

// fillSlices keeps one EndpointSlice for each Service that has a selector.
func (w *world) fillSlices(ctx context.Context) error {
	var services corev1.ServiceList
	if err := w.cached.List(ctx, &services); err != nil {
		return err
	}
	for _, s := range services.Items {
		if len(s.Spec.Selector) == 0 {
			continue
		}
		slice := &discoveryv1.EndpointSlice{
			ObjectMeta:  metav1.ObjectMeta{Namespace: s.Namespace, Name: s.Name, Labels: map[string]string{discoveryv1.LabelServiceName: s.Name}},
			AddressType: discoveryv1.AddressTypeIPv4,
		}
		for _, p := range s.Spec.Ports {
			slice.Ports = append(slice.Ports, discoveryv1.EndpointPort{Name: &p.Name, Protocol: &p.Protocol, AppProtocol: p.AppProtocol, Port: &p.TargetPort.IntVal})
		}
		for _, pod := range w.pods {
			if pod.Namespace == s.Namespace && labels.SelectorFromSet(s.Spec.Selector).Matches(labels.Set(pod.Labels)) {
				slice.Endpoints = append(slice.Endpoints, discoveryv1.Endpoint{
					Addresses: []string{pod.Status.PodIP}, Conditions: discoveryv1.EndpointConditions{Ready: new(true)},
				})
			}
		}
		if err := w.putSlice(ctx, slice); err != nil {
			return err
		}
	}
	return nil
}

func (w *world) putSlice(ctx context.Context, slice *discoveryv1.EndpointSlice) (err error) {
	key, content := client.ObjectKeyFromObject(slice), slice.String()
	switch w.slices[key] {
	case content:
	case "":
		err = w.client.Create(ctx, slice)
	default:
		err = w.client.Update(ctx, slice)
	}
	if err == nil {
		w.slices[key] = content
	}
	return err
}

// connectToPod stands for dialling a Pod. The other end answers in memory as the
// suite's echo server does, which is a program and cannot be imported.
func (w *world) connectToPod(ctx context.Context, address string) (net.Conn, error) {
	ip, port, _ := net.SplitHostPort(address)
	w.mu.Lock()
	pods := w.pods
	w.mu.Unlock()
	i := slices.IndexFunc(pods, func(p *corev1.Pod) bool { return p.Status.PodIP == ip })
	if i < 0 {
		return nil, fmt.Errorf("no Pod is at %s", address)
	}
	pod := pods[i]
	has := func(variable string) bool {
		return slices.ContainsFunc(pod.Spec.Containers[0].Env, func(e corev1.EnvVar) bool { return e.Name == variable })
	}
	switch e := (echo{pod: pod}); {
	case has("TCP_ECHO_SERVER") || has("UDP_ECHO_SERVER") || has("TLS_CLIENT_CACERTS"):
	case port == "3000" && has("GRPC_ECHO_SERVER"):
		server := grpc.NewServer()
		pb.RegisterGrpcEchoServer(server, e)
		return proxymodel.Serve(ctx, server, nil)
	case port == "3000":
		return proxymodel.Serve(ctx, e, nil)
	case port == "8443" && has("TLS_SERVER_CERT"):
		var secret corev1.Secret
		if err := w.client.Get(ctx, client.ObjectKey{Namespace: pod.Namespace, Name: pod.Spec.Volumes[0].Secret.SecretName}, &secret); err != nil {
			return nil, err
		}
		pair, err := tls.X509KeyPair(secret.Data[corev1.TLSCertKey], secret.Data[corev1.TLSPrivateKeyKey])
		if err != nil {
			return nil, err
		}
		return proxymodel.Serve(ctx, e, &tls.Config{Certificates: []tls.Certificate{pair}})
	}
	err := fmt.Errorf("port %s of %s: %w", port, pod.Name, proxymodel.ErrNotModelled)
	w.check(err)
	return nil, err
}

type echo struct {
	pb.UnimplementedGrpcEchoServer
	pod *corev1.Pod
}

func (e echo) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == "/ws" {
		websocket.Handler(func(conn *websocket.Conn) { _, _ = io.Copy(conn, conn) }).ServeHTTP(w, r)
		return
	}
	if delay, err := time.ParseDuration(r.FormValue("delay")); err == nil {
		time.Sleep(delay)
	}
	for pair := range strings.SplitSeq(r.Header.Get("X-Echo-Set-Header"), ",") {
		if name, value, ok := strings.Cut(strings.TrimSpace(pair), ":"); ok {
			w.Header().Add(name, value)
		}
	}
	seen := roundtripper.CapturedRequest{
		Path: r.RequestURI, Host: r.Host, Method: r.Method, Protocol: r.Proto, Headers: r.Header,
		HTTPPort: "3000", Namespace: e.pod.Namespace, Pod: e.pod.Name,
	}
	if r.TLS != nil {
		seen.TLS.ServerName = r.TLS.ServerName
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(seen) // The proxy may have stopped waiting.
}

func (e echo) Echo(ctx context.Context, _ *pb.EchoRequest) (*pb.EchoResponse, error) {
	method, _ := grpc.Method(ctx)
	return &pb.EchoResponse{Assertions: &pb.Assertions{
		FullyQualifiedMethod: method, Context: &pb.Context{Namespace: e.pod.Namespace, Pod: e.pod.Name},
	}}, nil
}

func (e echo) EchoTwo(ctx context.Context, request *pb.EchoRequest) (*pb.EchoResponse, error) {
	return e.Echo(ctx, request)
}

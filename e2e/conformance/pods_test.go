//go:build conformance

package conformance

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/miekg/dns"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/konglet/konglet/e2e/edge"
)

// runPods gives each Deployment its replicas. As under a kubelet, a Pod starts
// only once the Secret that it mounts exists. Pods stay until the suite ends.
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
			secure, err := w.mountedCertificate(ctx, pod)
			if apierrors.IsNotFound(err) {
				continue // The Secret's arrival wakes the loop.
			}
			if err == nil {
				err = w.runPod(ctx, pod, secure)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// mountedCertificate returns nil for a Pod that mounts no Secret.
func (w *world) mountedCertificate(ctx context.Context, pod *corev1.Pod) (*tls.Config, error) {
	i := slices.IndexFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.Secret != nil })
	if i < 0 {
		return nil, nil
	}
	var secret corev1.Secret
	if err := w.cached.Get(ctx, client.ObjectKey{Namespace: pod.Namespace, Name: pod.Spec.Volumes[i].Secret.SecretName}, &secret); err != nil {
		return nil, err
	}
	pair, err := tls.X509KeyPair(secret.Data[corev1.TLSCertKey], secret.Data[corev1.TLSPrivateKeyKey])
	return &tls.Config{Certificates: []tls.Certificate{pair}}, err
}

func (w *world) runPod(ctx context.Context, pod *corev1.Pod, secure *tls.Config) error {
	pod.Spec.NodeName = "node"
	if err := w.client.Create(ctx, pod); err != nil {
		return err
	}
	server := &edge.Pod{Namespace: pod.Namespace, Name: pod.Name, Address: netip.AddrFrom4([4]byte{198, 51, 100, byte(len(w.servers) + 1)})}
	server.KeepsVisits = true
	w.byName.Store(pod.Name, server)
	w.servers = append(w.servers, server)
	if err := runContainer(server, pod.Spec.Containers[0], secure); err != nil {
		return err
	}
	pod.Status.Phase = corev1.PodRunning
	pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
	pod.Status.PodIP = server.Address.String()
	w.pods = append(w.pods, pod)
	return w.client.Status().Update(ctx, pod)
}

// runContainer opens the ports that one of the suite's two images would.
func runContainer(pod *edge.Pod, container corev1.Container, secure *tls.Config) error {
	env := map[string]string{}
	for _, variable := range container.Env {
		env[variable.Name] = variable.Value
	}
	pod.Service = env["SERVICE_NAME"]
	echo := pod.EchoHTTP
	switch {
	case strings.Contains(container.Image, "coredns"):
		return pod.ServeUDP(53, answerDNS)
	case env["UDP_ECHO_SERVER"] != "":
		return pod.EchoUDP(8080)
	case env["TCP_ECHO_SERVER"] != "":
		echo = pod.EchoTCP
	}
	err := errors.Join(echo(3000, nil), echo(3001, nil))
	if secure == nil {
		return err
	}
	if env["TLS_CLIENT_CACERTS"] != "" {
		secure.ClientAuth = tls.RequestClientCert // The test compares the certificate itself.
	}
	return errors.Join(err, echo(8443, secure))
}

// answerDNS finds no record for any name, which is all that the suite asks.
func answerDNS(datagram []byte) ([]byte, error) {
	var query dns.Msg
	if err := query.Unpack(datagram); err != nil {
		return nil, err
	}
	return new(dns.Msg).SetReply(&query).Pack()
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

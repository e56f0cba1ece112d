package traffic

import (
	"crypto/tls"
	"fmt"
	"net/netip"
	"os"
	"strings"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/util/cert"
	"k8s.io/utils/ptr"

	"github.com/konglet/konglet/e2e/cluster"
	"github.com/konglet/konglet/e2e/edge"
)

// This file is what every row starts with. testdata/base/ describes it.

func proxyPorts() []edge.Port {
	return []edge.Port{
		{Protocol: "HTTP", Number: 80}, {Protocol: "HTTP", Number: 8080}, {Protocol: "HTTPS", Number: 443},
		{Protocol: "TCP", Number: 9000}, {Protocol: "TCP", Number: 9001}, {Protocol: "UDP", Number: 9053}, {Protocol: "TLS", Number: 9443},
		{Protocol: "TCP", Number: 9054}, {Protocol: "UDP", Number: 9054},
	}
}

// A keyPair is made for one name, under an authority of its own.
type keyPair struct{ chain, key, authority string }

func newKeyPair(name string) keyPair {
	chain, key, err := cert.GenerateSelfSignedCertKey(name, nil, nil)
	if err != nil {
		panic(err) // Only the system's randomness can fail here.
	}
	return keyPair{string(chain), string(key), string(chain[strings.LastIndex(string(chain), "-----BEGIN"):])}
}

// Keys take a while to make, so all rows have the same ones.
var keys = sync.OnceValue(func() (k struct{ listener, pod, stranger keyPair }) {
	k.listener, k.pod, k.stranger = newKeyPair("listener.example"), newKeyPair("pod.example"), newKeyPair("pod.example")
	return k
})

func baseObjects(t *testing.T) []*unstructured.Unstructured {
	text, err := os.ReadFile("testdata/base/objects.yaml")
	must(t, err)
	k := keys()
	objects, err := cluster.Decode(fmt.Sprintf(`%s
---
{apiVersion: v1, kind: Secret, metadata: {name: listener}, type: kubernetes.io/tls, stringData: {tls.crt: %q, tls.key: %q}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: right-ca}, data: {ca.crt: %q}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: wrong-ca}, data: {ca.crt: %q}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: friend-ca}, data: {ca.crt: %q}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: stranger-ca}, data: {ca.crt: %q}}
`, text, k.listener.chain, k.listener.key, k.pod.authority, k.stranger.authority, clientKeys()["friend"].authority, clientKeys()["stranger"].authority))
	must(t, err)
	return objects
}

// ballast returns one Ingress that makes n routes, each with a plugin.
func ballast(t *testing.T, n int) []*unstructured.Unstructured {
	if n == 0 {
		return nil
	}
	var rules []string
	for i := range n {
		rules = append(rules, fmt.Sprintf(`{host: h%d.ballast.example, http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: ballast, port: {number: 80}}}}]}}`, i))
	}
	objects, err := cluster.Decode(`
{apiVersion: v1, kind: Service, metadata: {name: ballast}, spec: {ports: [{port: 80}]}}
---
{apiVersion: configuration.konghq.com/v1, kind: KongPlugin, metadata: {name: ballast}, plugin: request-transformer}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: ballast, annotations: {konghq.com/plugins: ballast}}
spec: {ingressClassName: kong, rules: [` + strings.Join(rules, ",") + `]}`)
	must(t, err)
	return objects
}

// pods has a Pod for each socket that is open.
type pods map[string]*edge.Pod

// start opens every port of every endpoint, until the test ends. A pod is named
// after the first Service that lists it.
func (running pods) start(t *testing.T, objects []*unstructured.Unstructured) {
	for _, object := range objects {
		if object.GetKind() != "EndpointSlice" {
			continue
		}
		var slice discoveryv1.EndpointSlice
		must(t, runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &slice))
		for _, endpoint := range slice.Endpoints {
			address, err := netip.ParseAddr(endpoint.Addresses[0])
			must(t, err)
			for _, port := range slice.Ports {
				running.open(t, &edge.Pod{Name: slice.Labels[discoveryv1.LabelServiceName], Address: address, KeepsVisits: true}, port)
			}
		}
	}
}

func (running pods) open(t *testing.T, pod *edge.Pod, port discoveryv1.EndpointPort) {
	protocol, number := ptr.Deref(port.Protocol, corev1.ProtocolTCP), *port.Port
	socket := fmt.Sprint(protocol, pod.Address, number)
	if running[socket] != nil {
		return
	}
	running[socket] = pod
	t.Cleanup(pod.Close)
	switch {
	case protocol == corev1.ProtocolUDP:
		must(t, pod.EchoUDP(number))
	case number == 8443:
		pair, err := tls.X509KeyPair([]byte(keys().pod.chain), []byte(keys().pod.key))
		must(t, err)
		must(t, pod.EchoHTTP(number, &tls.Config{Certificates: []tls.Certificate{pair}, ClientAuth: tls.RequestClientCert}))
	default:
		must(t, pod.EchoHTTP(number, nil))
	}
}

package property

import (
	"context"
	"crypto/tls"
	"fmt"
	"net/netip"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-logr/logr/funcr"
	"k8s.io/client-go/util/cert"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/konglet/konglet"
	"github.com/konglet/konglet/e2e/edge"
	"github.com/konglet/konglet/kong"
	"github.com/konglet/konglet/konglettest"
)

// patience is far longer than any change should take, even on a busy machine.
const patience = 90 * time.Second

// A site is a Kong, and the pods that all seeds share.
type site struct {
	proxy  *edge.Proxy
	flavor kong.RouterFlavor
	// pods are named pod-0 and pod-1. Each has a plain port 8080, and 8443 with TLS.
	pods [2]*edge.Pod
}

var podsStarted atomic.Int32

func newSite(t *testing.T, flavor kong.RouterFlavor, plugin bool) *site {
	proxy, err := edge.StartProxy(t.Context(), t, edge.ProxyOptions{Address: edge.NewAddress(), Flavor: flavor, Plugin: plugin, Deploy: plugin, Ports: []edge.Port{
		{Protocol: "HTTP", Number: 80}, {Protocol: "HTTP", Number: 8080}, {Protocol: "HTTPS", Number: 443}, {Protocol: "TCP", Number: 9000},
	}})
	must(t, err)
	t.Cleanup(proxy.Close)
	s := &site{proxy: proxy, flavor: flavor}
	pair, err := tls.X509KeyPair([]byte(keys().chain), []byte(keys().key))
	must(t, err)
	for i := range s.pods {
		pod := &edge.Pod{Name: fmt.Sprint("pod-", i), Address: netip.AddrFrom4([4]byte{192, 0, 2, byte(podsStarted.Add(1))})}
		t.Cleanup(pod.Close)
		must(t, pod.EchoHTTP(8080, nil))
		must(t, pod.EchoHTTP(8443, &tls.Config{Certificates: []tls.Certificate{pair}}))
		s.pods[i] = pod
	}
	return s
}

// keys has the pair that pods and listeners show, and an authority that did not sign it.
var keys = sync.OnceValue(func() (k struct{ chain, key, strangersCA string }) {
	chain, key, err := cert.GenerateSelfSignedCertKey("pod.example", nil, nil)
	strangers, _, strangersErr := cert.GenerateSelfSignedCertKey("pod.example", nil, nil)
	if err != nil || strangersErr != nil {
		panic("the system has no randomness")
	}
	k.chain, k.key, k.strangersCA = string(chain), string(key), string(strangers[strings.LastIndex(string(strangers), "-----BEGIN"):])
	return k
})

// A kind is one that the properties write.
type kind struct {
	group, version, plural string
	clusterScoped          bool
}

func kinds() map[string]kind {
	const gateway, kongs = gatewayv1.GroupName, "configuration.konghq.com"
	return map[string]kind{
		"Service": {version: "v1"}, "Secret": {version: "v1"}, "ConfigMap": {version: "v1"},
		"EndpointSlice": {group: "discovery.k8s.io", version: "v1"},
		"Ingress":       {group: "networking.k8s.io", version: "v1"},
		"IngressClass":  {group: "networking.k8s.io", version: "v1", clusterScoped: true},

		"GatewayClass":     {gateway, "v1", "gatewayclasses", true},
		"Gateway":          {gateway, "v1", "gateways", false},
		"ListenerSet":      {gateway, "v1", "listenersets", false},
		"ReferenceGrant":   {gateway, "v1", "referencegrants", false},
		"HTTPRoute":        {gateway, "v1", "httproutes", false},
		"TCPRoute":         {gateway, "v1", "tcproutes", false},
		"TLSRoute":         {gateway, "v1", "tlsroutes", false},
		"UDPRoute":         {gateway, "v1", "udproutes", false},
		"BackendTLSPolicy": {gateway, "v1", "backendtlspolicies", false},

		"KongPlugin":         {kongs, "v1", "kongplugins", false},
		"KongClusterPlugin":  {kongs, "v1", "kongclusterplugins", true},
		"KongConsumer":       {kongs, "v1", "kongconsumers", false},
		"KongConsumerGroup":  {kongs, "v1beta1", "kongconsumergroups", false},
		"KongUpstreamPolicy": {kongs, "v1beta1", "kongupstreampolicies", false},
		"TCPIngress":         {kongs, "v1beta1", "tcpingresses", false},
	}
}

// unusedKinds are switched off, since proving that a CRD is absent takes a second.
func unusedKinds() []string {
	return strings.Fields(`GRPCRoute IngressClassParameters UDPIngress
		KongIngress KongServiceFacade KongVault KongLicense KongCustomEntity`)
}

// An object is a manifest in pieces, each of which is YAML in flow style without its braces.
type object struct {
	konglet.ObjectRef
	metadata, body string
}

// newObject takes a name as "namespace/name", or alone for a cluster-scoped kind.
func newObject(kind, name, metadata, body string) object {
	ref := konglet.ObjectRef{Kind: kind, Name: name}
	if namespace, name, ok := strings.Cut(name, "/"); ok {
		ref.Namespace, ref.Name = namespace, name
	}
	return object{ref, metadata, body}
}

func (o object) manifest() string {
	k := kinds()[o.Kind]
	return fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: {name: %q, namespace: %q, %s}\n<<: {%s}\n",
		strings.TrimPrefix(k.group+"/"+k.version, "/"), o.Kind, o.Name, o.Namespace, o.metadata, o.body)
}

func plugins(names ...string) string {
	return fmt.Sprintf("annotations: {konghq.com/plugins: %q}", strings.Join(names, ","))
}

func service(name, metadata string) object {
	return newObject("Service", name, metadata, "spec: {ports: [{name: plain, port: 80}, {name: tls, port: 443}]}")
}

func endpoints(service object, pod *edge.Pod) object {
	return newObject("EndpointSlice", service.Namespace+"/"+service.Name, "labels: {kubernetes.io/service-name: "+service.Name+"}",
		fmt.Sprintf("addressType: IPv4, endpoints: [{addresses: [%s]}], ports: [{name: plain, port: 8080}, {name: tls, port: 8443}]", pod.Address))
}

// ingress takes rules as ingressRule writes them.
func ingress(name, metadata string, rules ...string) object {
	return newObject("Ingress", name, metadata, "spec: {rules: ["+strings.Join(rules, ", ")+"]}")
}

func ingressRule(host, pathType, path, service string, port int) string {
	return fmt.Sprintf("{host: %q, http: {paths: [{pathType: %s, path: %q, backend: {service: {name: %s, port: {number: %d}}}}]}}", host, pathType, path, service, port)
}

// A world is one seed's cluster, and its controller.
type world struct {
	*site
	t      *testing.T
	server *konglettest.Server
	lean   bool

	controller *konglet.Controller
	stop       func()
	// applies is odd while an Apply is in flight, and grows with each.
	applies atomic.Int64
	// deltas counts those that Kong has taken.
	deltas atomic.Int64
	// canaryPod is the one that the canary's Service leads to.
	canaryPod int

	mu  sync.Mutex
	log []string
}

func newWorld(t *testing.T, s *site, lean bool) *world {
	w := &world{site: s, t: t, lean: lean, server: konglettest.NewServer(), stop: func() {}}
	t.Cleanup(func() {
		w.stop()
		if t.Failed() {
			t.Log("The controller's log:\n" + strings.Join(w.log, "\n"))
		}
	})
	for name, k := range kinds() {
		if k.plural == "" {
			continue
		}
		scope := map[bool]string{true: "Cluster", false: "Namespaced"}[k.clusterScoped]
		must(t, w.server.Apply(fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: %[1]s.%[2]s},
  spec: {group: %[2]s, scope: %[3]s, names: {kind: %[4]s, plural: %[1]s}, versions: [{name: %[5]s, served: true, subresources: {status: {}}}]}}`,
			k.plural, k.group, scope, name, k.version)))
	}
	_, publishService := s.proxy.Config()
	text, err := publishService.MarshalJSON()
	must(t, err)
	must(t, w.server.Apply(string(text)))
	w.apply(
		newObject("GatewayClass", "kong", "", "spec: {controllerName: "+konglet.DefaultControllerName+"}"),
		newObject("IngressClass", "kong", `annotations: {ingressclass.kubernetes.io/is-default-class: "true"}`, "spec: {controller: ingress-controllers.konghq.com/kong}"),
		service("canary/web", ""),
	)
	return w
}

func (w *world) apply(objects ...object) {
	w.t.Helper()
	for _, o := range objects {
		if err := w.server.Apply(o.manifest()); err != nil {
			w.t.Fatalf("%.2000s: %v", o.manifest(), err)
		}
	}
}

func (w *world) remove(objects ...object) {
	w.t.Helper()
	for _, o := range objects {
		must(w.t, w.server.Delete(o.ObjectRef))
	}
}

// start starts a new controller, in place of any that is running. Kong keeps its config.
func (w *world) start() {
	w.stop()
	logger := funcr.New(func(_, line string) {
		w.mu.Lock()
		defer w.mu.Unlock()
		if !strings.Contains(line, "Kind is running") {
			w.log = append(w.log, fmt.Sprintf("%.400s", line))
		}
	}, funcr.Options{})
	plane, err := kong.New(kong.Config{AdminURLs: []string{w.proxy.AdminURL}, Timeout: patience, CombinedServices: w.lean, NoTags: w.lean, Logger: logger, OnPush: func(push kong.PushStats) {
		if push.Delta && push.Err == nil {
			w.deltas.Add(1)
		}
	}})
	must(w.t, err)
	config, _ := w.proxy.Config()
	config.REST, config.DataPlane, config.Logger, config.Disabled = w.server.REST(), countedPlane{plane, &w.applies}, logger, unusedKinds()
	w.controller, err = konglet.New(config)
	must(w.t, err)
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error, 1)
	go func() { done <- w.controller.Run(ctx) }()
	w.stop = sync.OnceFunc(func() {
		cancel()
		must(w.t, <-done)
	})
}

type countedPlane struct {
	konglet.DataPlane
	applies *atomic.Int64
}

func (p countedPlane) Apply(ctx context.Context, s *konglet.Snapshot) (konglet.Report, error) {
	p.applies.Add(1)
	defer p.applies.Add(1)
	return p.DataPlane.Apply(ctx, s)
}

var canaries atomic.Int64

// addCanary gives a bystander's Service a new route, and returns a request for that.
func (w *world) addCanary() edge.Request {
	name := fmt.Sprint("canary-", canaries.Add(1))
	w.apply(ingress("canary/"+name, "", ingressRule(name+".test", "Prefix", "/", "web", 80)))
	return edge.Request{URL: "http://" + name + ".test/"}
}

// moveCanary gives the bystander's Service the other pod.
func (w *world) moveCanary() {
	w.canaryPod = 1 - w.canaryPod
	w.apply(endpoints(service("canary/web", ""), w.pods[w.canaryPod]))
}

// awaitCanary waits until a request of the bystander's reaches its present pod, and the
// controller has come to rest.
func (w *world) awaitCanary(r edge.Request) {
	w.t.Helper()
	w.await("the bystander's change arrives", func() bool { return w.send(r).Pod == w.pods[w.canaryPod].Name })
	w.await("the pushes end", func() bool {
		before := w.applies.Load()
		time.Sleep(20 * time.Millisecond)
		return before%2 == 0 && w.applies.Load() == before
	})
}

// wantDeltas follows a change that a running controller has made. Konglet falls back to whole
// pushes, so without this a seed with the plugin could pass and show nothing of it.
func (w *world) wantDeltas() {
	w.t.Helper()
	if taken := w.deltas.Load(); (taken > 0) != w.proxy.Plugin {
		w.t.Errorf("Kong took %d deltas; whether it has the plugin is %t", taken, w.proxy.Plugin)
	}
}

func (w *world) await(what string, holds func() bool) {
	w.t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			_, detail := w.controller.Ready()
			w.t.Fatalf("gave up waiting until %s: %s", what, detail)
		}
	}
}

func (w *world) send(r edge.Request) edge.Outcome {
	return edge.OutcomeOf(edge.Send(w.t.Context(), w.proxy.Address, r.Fresh()))
}

package commands

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/konglet/konglet/e2e/cluster"
	"github.com/konglet/konglet/e2e/edge"
)

// A mall is a random cluster whose routes are drawn from so few hosts and paths that most of them overlap.
type mall struct {
	*rand.Rand
	documents []string
}

func (m *mall) pick(choices ...string) string { return choices[m.IntN(len(choices))] }

func (m *mall) add(apiVersion, kind, name, metadata, format string, args ...any) {
	m.documents = append(m.documents, fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: %s, %s}, %s}", apiVersion, kind, name, metadata, fmt.Sprintf(format, args...)))
}

func (m *mall) objects(t *testing.T) []*unstructured.Unstructured {
	objects, err := cluster.Decode(strings.Join(m.documents, "\n---\n"))
	must(t, err)
	return objects
}

const gatewayAPI, kongAPI = "gateway.networking.k8s.io/v1", "configuration.konghq.com/v1"

// startPods returns the pods of the Services a and b.
func startPods(t *testing.T) (pods []*edge.Pod) {
	for _, name := range []string{"a", "b"} {
		pod := &edge.Pod{Name: name, Address: edge.NewAddress()}
		t.Cleanup(pod.Close)
		must(t, pod.EchoHTTP(8080, nil))
		pods = append(pods, pod)
	}
	return pods
}

func newMall(seed uint64, pods []*edge.Pod) *mall {
	m := &mall{Rand: rand.New(rand.NewPCG(seed, 0))}
	m.add(gatewayAPI, "GatewayClass", "kong", "", "spec: {controllerName: konghq.com/kic-gateway-controller}")
	// With more than 16 hostnames on a port, routes go by a snippet's marks.
	listeners := `{name: any, protocol: HTTP, port: 80}, {name: wild, protocol: HTTP, port: 80, hostname: "*.mall.example"}, {name: other, protocol: HTTP, port: 8080}`
	for i := range m.IntN(2) * 20 {
		listeners += fmt.Sprintf(", {name: named%d, protocol: HTTP, port: 80, hostname: %c.mall.example}", i, 'b'+i)
	}
	m.add(gatewayAPI, "Gateway", "edge", "", "spec: {gatewayClassName: kong, listeners: [%s]}", listeners)
	m.add(kongAPI, "KongPlugin", "auth", "", "plugin: key-auth")
	m.add(kongAPI, "KongPlugin", "limit", "", "plugin: rate-limiting, config: {minute: 100000}")
	for _, pod := range pods {
		m.add("v1", "Service", pod.Name, "annotations: {"+m.pick("", "", "konghq.com/path: /base", "konghq.com/retries: '2'")+"}", "spec: {ports: [{port: 80}]}")
		m.add("discovery.k8s.io/v1", "EndpointSlice", pod.Name, "labels: {kubernetes.io/service-name: "+pod.Name+"}",
			"addressType: IPv4, endpoints: [{addresses: [%s]}], ports: [{port: 8080}]", pod.Address)
	}
	for i := range 10 {
		m.addHTTPRoute(fmt.Sprint("route", i))
	}
	for i := range m.IntN(7) {
		m.addIngress(fmt.Sprint("ingress", i))
	}
	return m
}

func (m *mall) host() string {
	return m.pick("a.mall.example", "b.mall.example", "*.mall.example", "*.example")
}
func (m *mall) path() string { return m.pick("/", "/x", "/x/y", "/xy", "/x/y/z") }

func (m *mall) backend() string { return m.pick("a", "a", "a", "b", "b", "b", "missing") }

func (m *mall) plugins() string {
	return m.pick("", "", "", "konghq.com/plugins: auth, ", "konghq.com/plugins: limit, ")
}

func (m *mall) addHTTPRoute(name string) {
	var rules []string
	for range 1 + m.IntN(2) {
		path, filter := "{value: "+m.path()+"}", m.pick("", "", "", "{type: URLRewrite, urlRewrite: {path: {type: ReplacePrefixMatch, replacePrefixMatch: /new}}}")
		if m.IntN(3) == 0 {
			path = m.pick("{type: Exact, value: "+m.path()+"}", `{type: RegularExpression, value: "/x/[a-y]+"}`)
			filter = m.pick("", "{type: URLRewrite, urlRewrite: {path: {type: ReplaceFullPath, replaceFullPath: /whole}}}")
		}
		action := fmt.Sprintf("filters: [%s], backendRefs: [{name: %s, port: 80}]", filter, m.backend())
		if m.IntN(10) == 0 {
			action = "filters: [{type: RequestRedirect, requestRedirect: {hostname: away.example}}]"
		}
		more := m.pick("", "", "", "method: POST", "headers: [{name: X-Zone, value: north}]", "queryParams: [{name: page, value: one}]",
			"method: POST, headers: [{name: X-Zone, value: north}]")
		rules = append(rules, fmt.Sprintf("{matches: [{path: %s, %s}], %s}", path, more, action))
	}
	m.add(gatewayAPI, "HTTPRoute", name, "annotations: {"+m.plugins()+"}", "spec: {parentRefs: [{name: edge, %s}], hostnames: [%s], rules: [%s]}",
		m.pick("", "", "sectionName: any", "sectionName: wild", "port: 8080"), m.pick("", `"`+m.host()+`"`, `"`+m.host()+`"`), strings.Join(rules, ", "))
}

func (m *mall) addIngress(name string) {
	var paths []string
	for range 1 + m.IntN(2) {
		path := m.pick("pathType: Prefix, path: "+m.path(), "pathType: Prefix, path: /x/y", "pathType: Exact, path: "+m.path(), "path: /xy", `path: "/~/x/(y|z)"`)
		paths = append(paths, fmt.Sprintf("{%s, backend: {service: {name: %s, port: {number: 80}}}}", path, m.backend()))
	}
	annotations := m.plugins() + m.pick("", "", "konghq.com/methods: POST", "konghq.com/strip-path: 'true'", "konghq.com/regex-priority: '5'",
		"konghq.com/headers.x-zone: north", "konghq.com/protocols: https", "konghq.com/host-aliases: c.example")
	m.add("networking.k8s.io/v1", "Ingress", name, "annotations: {"+annotations+"}", "spec: {ingressClassName: kong, rules: [{host: %q, http: {paths: [%s]}}]}",
		m.pick("", m.host(), m.host()), strings.Join(paths, ", "))
}

func (m *mall) request() edge.Request {
	host := m.pick("a.mall.example", "a.mall.example", "b.mall.example", "z.mall.example", "c.example", "elsewhere.test")
	origin := fmt.Sprintf(m.pick("http://%s", "http://%s", "http://%s", "http://%s:8080", "https://%s"), host)
	path := m.pick(m.path(), m.path(), "/x/", "/x/z", "/x/y/z/w", "/xyz", "/other", "/x//y", "/%78/./y")
	r := edge.Request{URL: origin + path + m.pick("", "", "?page=one"), Method: m.pick("GET", "GET", "POST"), Headers: map[string]string{"Kong-Debug": "1"}}
	if m.IntN(3) == 0 {
		r.Headers["X-Zone"] = m.pick("north", "north", "North", "south")
	}
	return r
}

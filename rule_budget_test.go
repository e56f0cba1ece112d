package konglet

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// A shape is an input that can be made at any size.
type shape struct {
	name string
	// budget is the largest size that is served, or zero if there is none. usual is the
	// size that the benchmark starts from.
	budget, usual int
	// blamed is the object that is told of the budget. Unless spares is set, the route
	// called guarded is then closed, or there is no such route.
	blamed string
	spares bool
	add    func(c cluster, n int)
}

// A cluster adds objects to a scenario, from JSON with Printf's verbs.
type cluster struct {
	*scenario
	t testing.TB
}

func (c cluster) put(kind, name, annotations, body string, args ...any) {
	c.add(c.t, kind, fmt.Appendf(nil, `{"metadata": {"name": %q, "annotations": {%s"kubernetes.io/ingress.class": "kong"}}, %s}`,
		name, annotations, fmt.Sprintf(body, args...)))
}

// list joins n copies of an item, with each # in it replaced by the copy's number.
func list(n int, item string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = strings.ReplaceAll(item, "#", strconv.Itoa(i))
	}
	return strings.Join(items, ",")
}

const (
	namesPlugin = `"konghq.com/plugins": "p",`
	toWeb       = `"backend": {"service": {"name": "web", "port": {"number": 80}}}`
	fromSecret  = `{"secretKeyRef": {"name": "s", "key": "a"}}`
)

func (c cluster) route(name, annotations string) {
	c.put(kindHTTPRoute, name, annotations, `"spec": {"parentRefs": [{"name": "edge"}], "rules": [{"backendRefs": [{"name": "web", "port": 80}]}]}`)
}

// plugin adds a route, its plugin, and a Secret with one value.
func (c cluster) plugin(fields, value string) {
	c.route("guarded", namesPlugin)
	c.put(kindKongPlugin, "p", "", `"plugin": "cors", %s`, fields)
	c.put(kindSecret, "s", "", `"stringData": {"a": %s}`, toJSON(value))
}

func (c cluster) keyPair(name, padding string) {
	c.put(kindSecret, name, "", `"stringData": {"tls.crt": %s, "tls.key": %s}`, toJSON(testPEM(c.t, "$CERT_a")), toJSON(padding+testPEM(c.t, "$KEY_a")))
}

func (c cluster) ingressWithServices(n int, annotations, spec string) {
	c.put(kindIngress, "guarded", "", `"spec": {"rules": [{"http": {"paths": [%s]}}]}`,
		list(n, `{"path": "/#", "backend": {"service": {"name": "s#", "port": {"number": 80}}}}`))
	for i := range n {
		c.put(kindService, fmt.Sprint("s", i), strings.ReplaceAll(annotations, "#", strconv.Itoa(i)), `"spec": {%s}`, spec)
	}
}

func shapes() []shape {
	const plugin, ingress = "KongPlugin default/p", "Ingress default/guarded"
	const configFrom = `"configFrom": ` + fromSecret
	return []shape{
		{"bytes of config", maxJSONBytes - 100, 100_000, plugin, false, func(c cluster, n int) {
			c.plugin(configFrom, `{"a": "`+strings.Repeat("x", n)+strings.Repeat(" ", 87)+`"}`)
		}},
		{"values of config", maxJSONValues - 3, 6000, plugin, false, func(c cluster, n int) { c.plugin(configFrom, `{"a": [`+list(n, "1")+`]}`) }},
		{"levels of config", maxJSONDepth, 1100, plugin, false, func(c cluster, n int) {
			c.plugin(configFrom, strings.Repeat(`{"a":`, n)+"1"+strings.Repeat("}", n))
		}},
		{"levels of ordering", maxJSONDepth, 110, plugin, false, func(c cluster, n int) {
			c.plugin(`"ordering": `+strings.Repeat(`{"a":`, n)+"1"+strings.Repeat("}", n), "")
		}},
		{"aliases of a 100 KB anchor", 9, 10_000, plugin, false, func(c cluster, n int) {
			c.plugin(configFrom, "a: &a "+strings.Repeat("x", 100_000)+"\nb: ["+list(n, "*a")+"]")
		}},
		{"patches", maxConfigPatches, 600, plugin, false, func(c cluster, n int) {
			c.plugin(`"configPatches": [`+list(n, `{"path": "/a/k#", "valueFrom": `+fromSecret+`}`)+`]`, `"`+strings.Repeat("x", 900)+`"`)
		}},
		{"patches of 100 KB", 10, 100, plugin, false, func(c cluster, n int) {
			c.plugin(`"configPatches": [`+list(n, `{"path": "/k#", "valueFrom": `+fromSecret+`}`)+`]`, `"`+strings.Repeat("x", 100_000)+`"`)
		}},
		{"Secrets of a plugin", maxPluginSecrets, 25, plugin, false, func(c cluster, n int) {
			c.plugin(`"configPatches": [`+list(n, `{"path": "/k#", "valueFrom": {"secretKeyRef": {"name": "s#", "key": "a"}}}`)+`]`, "")
			for i := range n {
				c.put(kindSecret, fmt.Sprint("s", i), "", `"stringData": {"a": "1"}`)
			}
		}},
		{"routes with one 500 KB plugin", 0, 100, "", false, func(c cluster, n int) {
			c.plugin(configFrom, `{"a": "`+strings.Repeat("x", 500_000)+`"}`)
			for i := range n {
				c.route(fmt.Sprint("r", i), namesPlugin)
			}
		}},
		{"paths to one Service", maxIngressPaths, 1000, ingress, false, func(c cluster, n int) {
			c.put(kindIngress, "guarded", "", `"spec": {"rules": [{"http": {"paths": [%s]}}]}`, list(n, `{"path": "/#", `+toWeb+`}`))
		}},
		{"hosts", maxIngressRules, 500, ingress, false, func(c cluster, n int) {
			c.put(kindIngress, "guarded", "", `"spec": {"rules": [%s]}`, list(n, `{"host": "h#.test", "http": {"paths": [{`+toWeb+`}]}}`))
		}},
		{"TLS hosts", maxIngressTLSHosts, 500, ingress, false, func(c cluster, n int) {
			c.keyPair("s", "")
			c.put(kindIngress, "guarded", "", `"spec": {"defaultBackend": {"service": {"name": "web", "port": {"number": 80}}}, "tls": [%s]}`,
				list(n, `{"secretName": "s", "hosts": ["h#.test"]}`))
		}},
		{"backends", 0, 3000, "", false, func(c cluster, n int) { c.ingressWithServices(n, "", `"ports": [{"port": 80}]`) }},
		{"backends within budget", 0, 1000, "", false, func(c cluster, n int) { c.ingressWithServices(n, "", `"ports": [{"port": 80}]`) }},
		{"missing backends", 0, 1000, "", false, func(c cluster, n int) { c.ingressWithServices(n, "", "") }},
		{"external backends with a policy each", 0, 1000, "", false, func(c cluster, n int) {
			c.ingressWithServices(n, `"konghq.com/upstream-policy": "u#",`, `"type": "ExternalName", "externalName": "a.test"`)
			for i := range n {
				c.put(kindKongUpstreamPolicy, fmt.Sprint("u", i), "", `"spec": {"slots": 10}`)
			}
		}},
		{"ports of a Service", maxServicePorts, 400, "HTTPRoute default/guarded", true, func(c cluster, n int) {
			c.put(kindService, "web", "", `"spec": {"ports": [%s]}`, list(n, `{"name": "p#", "port": #}`))
			c.route("guarded", "")
		}},
		{"bytes before a key", maxKeyBytes - len(testPEM(nil, "$KEY_a")), 1500, "HTTPRoute default/guarded", false, func(c cluster, n int) {
			c.keyPair("s", strings.Repeat("\n", n))
			c.put(kindService, "web", `"konghq.com/client-cert": "s",`, `"spec": {"ports": [{"port": 80}]}`)
			c.route("guarded", "")
		}},
		{"CAs of a bundle", maxCAs, 50, "HTTPRoute default/guarded", false, func(c cluster, n int) {
			c.put(kindConfigMap, "ca", "", `"data": {"ca.crt": %s}`, toJSON(strings.Repeat(testPEM(c.t, "$CA_a"), n)))
			c.put(kindService, "web", `"konghq.com/tls-verify": "true", "konghq.com/ca-certificates-configmaps": "ca",`, `"spec": {"ports": [{"port": 80}]}`)
			c.route("guarded", "")
		}},
		{"bytes of an annotation", maxAnnotationBytes, 6000, "HTTPRoute default/guarded", false, func(c cluster, n int) {
			c.route("guarded", `"konghq.com/methods": "`+strings.Repeat("A", n)+`",`)
		}},
		{"annotations for headers", maxHeaderAnnotations, 60, "HTTPRoute default/guarded", false, func(c cluster, n int) {
			c.route("guarded", list(n, `"konghq.com/headers.h#": "a"`)+",")
		}},
		{"tags", maxListItems, 2000, "HTTPRoute default/guarded", true, func(c cluster, n int) { c.route("guarded", `"konghq.com/tags": "`+list(n, "t#")+`",`) }},
		{"levels of health checks", maxJSONDepth - 1, 110, "Service default/web", true, func(c cluster, n int) {
			c.put(kindKongUpstreamPolicy, "u", "", `"spec": {"healthchecks": %s}`, strings.Repeat(`{"a":`, n)+"1"+strings.Repeat("}", n))
			c.put(kindService, "web", `"konghq.com/upstream-policy": "u",`, `"spec": {"ports": [{"port": 80}]}`)
			c.route("guarded", "")
		}},
		{"bytes of a credential", maxCredentialBytes, 6000, "KongConsumer default/ann", true, func(c cluster, n int) {
			c.add(c.t, kindSecret, fmt.Appendf(nil, `{"metadata": {"name": "s", "labels": {%q: "key-auth"}}, "stringData": {"key": %q}}`, labelCredential, strings.Repeat("x", n)))
			c.put(kindKongConsumer, "ann", "", `"username": "ann", "credentials": ["s"]`)
		}},
		{"credentials", maxConsumerRefs, 100, "KongConsumer default/ann", true, func(c cluster, n int) {
			c.put(kindKongConsumer, "ann", "", `"username": "ann", "credentials": [%s]`, list(n, `"s#"`))
		}},
		{"bytes of a username", maxNameBytes, 100, "KongConsumer default/ann", true, func(c cluster, n int) {
			c.put(kindKongConsumer, "ann", "", `"username": %q`, strings.Repeat("x", n))
		}},
		{"listeners", maxOwnListeners, 25, "Gateway default/edge", false, func(c cluster, n int) {
			c.put(kindGateway, "edge", "", `"spec": {"gatewayClassName": "kong", "listeners": [%s]}`,
				list(n, `{"name": "l#", "protocol": "HTTP", "port": 80, "hostname": "h#.test"}`))
			c.plugin(`"config": {}`, "")
		}},
		{"ListenerSets", maxListeners - 1, 1000, "ListenerSet default/last", false, func(c cluster, n int) {
			c.keyPair("cert", "")
			c.put(kindGateway, "edge", "", `"spec": {"gatewayClassName": "kong", "allowedListeners": {"namespaces": {"from": "All"}},
				"listeners": [{"name": "http", "protocol": "HTTP", "port": 80}]}`)
			for i := range n {
				name := fmt.Sprint("set", i)
				if i == n-1 {
					name = "last"
				}
				c.put(kindListenerSet, name, "", `"spec": {"parentRef": {"name": "edge"},
					"listeners": [{"name": "l", "protocol": "HTTPS", "port": 443, "hostname": "h%d.test", "tls": {"certificateRefs": [{"name": "cert"}]}}]}`, i)
			}
			c.put(kindHTTPRoute, "guarded", "", `"spec": {"parentRefs": [{"kind": "ListenerSet", "name": "last"}], "rules": [{"backendRefs": [{"name": "web", "port": 80}]}]}`)
		}},
	}
}

func (s shape) at(t testing.TB, n int) *scenario {
	c := cluster{loadScenario(t, "testdata/resolve/base.yaml"), t}
	s.add(c, n)
	return c.scenario
}

func TestObjectPastItsBudgetIsRefusedByNameAndKeepsItsGuard(t *testing.T) {
	for _, shape := range shapes() {
		if shape.budget == 0 {
			continue
		}
		for n, over := range map[int]bool{shape.budget: false, shape.budget + 1: true} {
			t.Run(fmt.Sprint(n, " ", shape.name), func(t *testing.T) {
				s := shape.at(t, n)
				r := s.resolve(t, s.objects)
				blamed := s.objects[slices.IndexFunc(s.objects, func(m *manifest) bool { return m.ref.String() == shape.blamed })]
				var said string
				if v := r.verdictOn(blamed.ref, outcome{}); v != nil {
					said = strings.Join(slices.Concat(v.faults, v.warnings), "; ")
				}
				if told := strings.Contains(said, "more than the limit") || strings.Contains(said, "only the first"); told != over {
					t.Errorf("%s is told %.300q", blamed.ref, said)
				}
				routes := r.snapshot().Routes
				if len(routes) == 0 && !shape.spares {
					t.Error("the route is gone")
				}
				for _, route := range routes {
					if i := slices.IndexFunc(route.Rules, func(rule Rule) bool { return (rule.Fault != "") != (over && !shape.spares) }); i >= 0 {
						t.Fatalf("a rule has the fault %q", route.Rules[i].Fault)
					}
				}
			})
		}
	}
}

func TestListenerIsRefusedIfAHandshakeCouldNotListItsCAs(t *testing.T) {
	for subjectBytes, over := range map[int]bool{250: false, 350: true} {
		c := cluster{loadScenario(t, "testdata/resolve/base.yaml"), t}
		c.Features = []gatewayv1.FeatureName{featureClientValidation}
		c.keyPair("cert", "")
		c.put(kindConfigMap, "ca", "", `"data": {"ca.crt": %s}`, toJSON(strings.Repeat(testPEM(t, "$CA_"+strings.Repeat("a", subjectBytes)), 100)))
		c.put(kindGateway, "checking", "", `"spec": {"gatewayClassName": "kong",
			"tls": {"frontend": {"default": {"validation": {"caCertificateRefs": [{"group": "", "kind": "ConfigMap", "name": "ca"}]}}}},
			"listeners": [{"name": "https", "protocol": "HTTPS", "port": 443, "tls": {"certificateRefs": [{"name": "cert"}]}}]}`)
		said := fmt.Sprint(c.resolve(t, c.objects).verdictOn(c.objects[len(c.objects)-1].ref, outcome{}).faults)
		if strings.Contains(said, "subjects") != over || (said != "[]") != over {
			t.Errorf("with subjects of %d bytes, the Gateway is told %s", subjectBytes, said)
		}
	}
}

func TestWhatIsSaidOfOneObjectIsBounded(t *testing.T) {
	c := cluster{newScenario(), t}
	c.put(kindIngress, "a", "", `"spec": {"rules": [{"http": {"paths": [%s]}}]}`,
		list(100, `{"backend": {"service": {"name": "s#`+strings.Repeat("x", 2*maxFaultBytes)+`"}}}`))
	faults := c.resolve(t, c.objects).verdictOn(c.objects[0].ref, outcome{}).faults
	if len(faults) != maxFaults+1 || faults[maxFaults] != moreFaults || len(faults[0]) != maxFaultBytes {
		t.Errorf("got %d faults, the first of %d bytes", len(faults), len(faults[0]))
	}
}

func TestBudgetsAreInTheManual(t *testing.T) {
	page, err := os.ReadFile("docs/kong-resources.md")
	if err != nil {
		t.Fatal(err)
	}
	_, table, _ := strings.Cut(strings.ReplaceAll(string(page), ",", ""), "## Budgets")
	for _, figure := range []string{
		fmt.Sprintf("%d MiB %d values and %d levels", maxJSONBytes>>20, maxJSONValues, maxJSONDepth),
		fmt.Sprintf("%d KiB of YAML", maxYAMLBytes>>10),
		fmt.Sprintf("%d patches from %d Secrets", maxConfigPatches, maxPluginSecrets),
		fmt.Sprintf("%d bytes", maxNameBytes),
		fmt.Sprintf("%d credentials and %[1]d groups", maxConsumerRefs),
		fmt.Sprintf("%d KiB for each key", maxCredentialBytes>>10),
		fmt.Sprintf("%d KiB of chain and %d KiB of key", maxChainBytes>>10, maxKeyBytes>>10),
		fmt.Sprintf("%d certificates", maxCAs),
		fmt.Sprintf("%d KiB of subjects", maxSubjectBytes>>10),
		fmt.Sprintf("%d KiB and %d items", maxAnnotationBytes>>10, maxListItems),
		fmt.Sprintf("%d ports", maxServicePorts),
		fmt.Sprintf("%d for headers", maxHeaderAnnotations),
		fmt.Sprintf("%d tags in %d KiB", maxListItems, maxTagBytes>>10),
		fmt.Sprintf("%d rules %d paths and %d TLS hosts", maxIngressRules, maxIngressPaths, maxIngressTLSHosts),
		fmt.Sprintf("%d listeners", maxOwnListeners),
		fmt.Sprintf("%d listeners", maxListeners),
		fmt.Sprintf("%d messages of %d bytes", maxFaults, maxFaultBytes),
	} {
		if !strings.Contains(table, figure) {
			t.Errorf("the table of budgets does not say %q", figure)
		}
	}
}

// BenchmarkShapes resolves each shape from scratch, at its usual size and at ten times that.
func BenchmarkShapes(b *testing.B) {
	for _, shape := range shapes() {
		for _, n := range []int{shape.usual, 10 * shape.usual} {
			b.Run(fmt.Sprint(shape.name, "/", n), func(b *testing.B) {
				s := shape.at(b, n)
				b.ReportAllocs()
				for b.Loop() {
					s.resolve(b, s.objects).snapshot()
				}
			})
		}
	}
}

package property

import (
	"fmt"
	"math"
	"math/rand/v2"
	"net/netip"
	"strings"
	"sync"

	"github.com/konglet/konglet/e2e/edge"
)

// This file makes what a hostile tenant might hold. No object is larger than the
// megabyte or so that a cluster would store.

type hostile struct {
	*rand.Rand
	// largest makes every size the most that it can be.
	largest bool
}

type shape struct {
	name    string
	objects func() []object
}

func (h hostile) shapes() []shape {
	return []shape{
		{"YAML aliases in a plugin's Secret", h.aliases},
		{"odd JSON in a plugin's Secret", h.oddJSON},
		{"many patches", h.patches},
		{"a plugin that Kong refuses", h.refusedPlugin},
		{"a wide route with a large plugin", h.wideRoute},
		{"a plugin paired with many consumers", h.pairedPlugin},
		{"a large plugin on many routes", h.popularPlugin},
		{"many named listeners and routes for any host", h.listeners},
		{"rules that share many pods", h.sharedPods},
		{"a long Ingress", h.longIngress},
		{"costly regular expressions", h.regexes},
		{"odd text in a route", h.oddRoute},
		{"odd text in a backend", h.oddBackend},
		{"odd text in a consumer", h.oddConsumer},
		{"odd certificates", h.oddCertificates},
		{"long annotations on many hosts", h.annotatedHosts},
		{"many server names for a Secret with tags", h.serverNames},
		{"a route on many Gateways with long hostnames", h.manyParents},
		{"many paths on wildcards of every depth", h.deepWildcards},
		{"paths that need escapes", h.escapedPaths},
		{"regular expressions about their budget", h.affordableRegexes},
		{"many streams with many server names", h.namedStreams},
		{"a route with filters on every backend, and mirrors", h.busyRoute},
		{"many listeners that check clients against large authorities", h.clientChecks},
	}
}

// upTo is as often within a tenth of most as between any other two powers of ten, and most itself one time in four.
func (h hostile) upTo(most int) int {
	if h.largest {
		return most
	}
	return min(most, int(math.Pow(float64(most), h.Float64()*4/3)))
}

// list joins n items, each made from its index.
func list(n int, item func(i int) string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = item(i)
	}
	return "[" + strings.Join(items, ", ") + "]"
}

// text returns a string in YAML that may upset a parser.
func (h hostile) text() string {
	return pick(h.Rand, `""`, `"\0"`, `"a\nb"`, `"é\u2028😀"`, `"\"\\"`, `"-1"`, `"1.2.3.999"`, `"*"`, `"*.*"`, `"a..b"`, `"/a//b"`, `"%"`, `"$(1+"`,
		`"{vault://env/home}"`, `"{vault://"`, `"00000000-0000-5000-8000-000000000000"`, `"99999999999999999999"`, `"[::1"`, `"a,b/c"`,
		`"`+strings.Repeat("a", h.upTo(200_000))+`"`, `"`+strings.Repeat("a.", h.upTo(1000))+`a"`)
}

// odd returns the usual value of a field, or one time in three some odd text.
func (h hostile) odd(usual string) string {
	if h.IntN(3) == 0 {
		return h.text()
	}
	return usual
}

func tenantsRoute(name, metadata, hostnames, rules string) object {
	return newObject("HTTPRoute", "tenant/"+name, metadata, fmt.Sprintf("spec: {parentRefs: [{namespace: kong, name: edge}], hostnames: %s, rules: %s}", hostnames, rules))
}

const toWeb = "backendRefs: [{name: web, port: 80}]"

// usingPlugin adds a route that uses the KongPlugin with this body.
func usingPlugin(body string, more ...object) []object {
	return append(more, newObject("KongPlugin", "tenant/plugin", "", body), tenantsRoute("route", plugins("plugin"), "[tenant.example]", "[{"+toWeb+"}]"))
}

func configFrom(config string) []object {
	return usingPlugin("plugin: cors, configFrom: {secretKeyRef: {name: config, key: config}}", newObject("Secret", "tenant/config", "", secretData("config", config)))
}

func (h hostile) aliases() []object {
	if h.IntN(2) == 0 {
		anchor := pick(h.Rand, "", "!!binary ") + strings.Repeat("aaaa", h.upTo(25_000))
		return configFrom("x: &a " + anchor + "\norigins: " + list(h.upTo(100_000), func(int) string { return "*a" }))
	}
	config := "l0: &l0 [a, a]\n"
	for i := range h.upTo(60) {
		config += fmt.Sprintf("l%d: &l%[1]d [*l%d, *l%[2]d]\n", i+1, i)
	}
	return configFrom(config)
}

func (h hostile) oddJSON() []object {
	depth := h.upTo(200_000)
	return configFrom(`{"origins": ` + pick(h.Rand,
		`["a\ud800"]`, `["\udc00a"]`, `["\u0000"]`, "[\"\xff\"]", `1e999`, `[null]`, `{"": {}}`, `[[]]`,
		strings.Repeat("[", depth)+strings.Repeat("]", depth), strings.Repeat(`{"a":`, depth/2)+"1"+strings.Repeat("}", depth/2),
		list(h.upTo(100_000), func(i int) string { return fmt.Sprintf(`"%d"`, i) }),
	) + "}")
}

func (h hostile) patches() []object {
	path := pick(h.Rand, "/origins/-", "/origins/0", "/a/b/c/d/e/-")
	patches := list(h.upTo(5000), func(int) string { return "{path: " + path + ", valueFrom: {secretKeyRef: {name: config, key: value}}}" })
	value := `"` + strings.Repeat("a", h.upTo(500_000)) + `"`
	return usingPlugin("plugin: cors, configPatches: "+patches, newObject("Secret", "tenant/config", "", secretData("value", value)))
}

func (h hostile) refusedPlugin() []object {
	return usingPlugin(pick(h.Rand,
		"plugin: "+h.text(), "plugin: cors, instance_name: "+h.text(), "plugin: cors, protocols: ["+h.text()+"]", "plugin: cors, ordering: {before: 1}",
		"plugin: cors, config: {origins: ["+h.text()+"]}", "plugin: cors, config: {"+strings.Replace(h.text(), `"`, `? "`, 1)+" : 1}",
		"plugin: pre-function, config: {access: ["+h.text()+"]}", "plugin: rate-limiting, config: {redis: "+h.text()+"}",
		"plugin: request-transformer, config: {add: {headers: ["+h.text()+"]}}", "plugin: http-log, config: {http_endpoint: "+h.text()+"}",
		"plugin: ip-restriction, config: {allow: ["+h.text()+", null]}", "plugin: acl, config: {allow: {a: 1}}",
	))
}

func (h hostile) largePlugin() object {
	return newObject("KongPlugin", "tenant/plugin", "", `plugin: request-termination, config: {body: "`+strings.Repeat("a", h.upTo(900_000))+`"}`)
}

func (h hostile) manyMatches(metadata string) object {
	hosts := list(h.upTo(16), func(i int) string { return fmt.Sprintf("h%d.tenant.example", i) })
	return tenantsRoute("route", metadata, hosts, list(16, func(rule int) string {
		matches := list(8, func(i int) string { return fmt.Sprintf("{path: {value: /%s}}", strings.Repeat("a", 1+rule*8+i)) })
		return fmt.Sprintf("{matches: %s, timeouts: {backendRequest: %ds}, %s}", matches, 1+rule, toWeb)
	}))
}

func (h hostile) wideRoute() []object {
	tags := strings.Repeat("t", h.upTo(100_000)) + "," + strings.Trim(list(h.upTo(5000), func(i int) string { return fmt.Sprint("tag", i) }), "[]")
	return []object{h.manyMatches(fmt.Sprintf("annotations: {konghq.com/plugins: plugin, konghq.com/tags: %q}", tags)), h.largePlugin()}
}

func (h hostile) pairedPlugin() []object {
	objects := []object{h.manyMatches(plugins("plugin")), h.largePlugin()}
	for i := range h.upTo(200) {
		objects = append(objects, newObject("KongConsumer", fmt.Sprint("tenant/c", i), plugins("plugin"), fmt.Sprint("username: c", i)))
	}
	return objects
}

func (h hostile) popularPlugin() []object {
	objects := []object{h.largePlugin()}
	for i := range h.upTo(100) {
		objects = append(objects, ingress(fmt.Sprint("tenant/route", i), plugins("plugin"), ingressRule(fmt.Sprintf("h%d.tenant.example", i), "Prefix", "/", "web", 80)))
	}
	return objects
}

func (h hostile) listeners() (objects []object) {
	for set := range h.upTo(16) {
		listeners := list(64, func(i int) string {
			return fmt.Sprintf("{name: l%d, protocol: HTTP, port: 80, hostname: h%d-%d.tenant.example}", i, set, i)
		})
		objects = append(objects, newObject("ListenerSet", fmt.Sprint("tenant/set", set), "", "spec: {parentRef: {namespace: kong, name: edge}, listeners: "+listeners+"}"))
	}
	for i := range h.upTo(300) {
		objects = append(objects, tenantsRoute(fmt.Sprint("route", i), "", "[]", fmt.Sprintf("[{matches: [{path: {value: /r%d}}], %s}]", i, toWeb)))
	}
	return objects
}

func (h hostile) sharedPods() (objects []object) {
	for route := range h.upTo(10) {
		objects = append(objects, tenantsRoute(fmt.Sprint("route", route), "", "[tenant.example]", list(16, func(i int) string {
			return fmt.Sprintf("{matches: [{path: {value: /r%d-%d}}], backendRefs: [{name: many, port: 80, weight: %d}, {name: web, port: 80}]}", route, i, 1+h.IntN(3))
		})))
	}
	// Kong does not dial pods that get no request.
	pods := list(h.upTo(500), func(i int) string { return fmt.Sprintf("{addresses: [127.1.%d.%d]}", i/256, i%256) })
	return append(objects, service("tenant/many", ""), newObject("EndpointSlice", "tenant/many", "labels: {kubernetes.io/service-name: many}",
		"addressType: IPv4, ports: [{name: plain, port: 8080}], endpoints: "+pods))
}

func (h hostile) longIngress() []object {
	oneHost, oneService := h.IntN(2) == 0, h.IntN(2) == 0
	rules := make([]string, h.upTo(3000))
	for i := range rules {
		host, backend := fmt.Sprintf("h%d.tenant.example", i), fmt.Sprint("s", i)
		if oneHost {
			host = "tenant.example"
		}
		if oneService {
			backend = "web"
		}
		rules[i] = ingressRule(host, "Prefix", fmt.Sprint("/p", i), backend, 80)
	}
	return []object{ingress("tenant/long", "", rules...)}
}

func (h hostile) regexes() []object {
	piece := pick(h.Rand, `(?i)[\\x{100}-\\x{10FFFF}]`, `(a{99}){99}`, `\\pL{500}`, `(a|b|c)*`, `((((((((a))))))))`, `\\w{1000}`, `(a+)+`, `[^a]{900}`)
	return []object{tenantsRoute("route", "", "[tenant.example]", list(h.upTo(16), func(i int) string {
		regex := fmt.Sprintf(`"/%d%s"`, i, strings.Repeat(piece, h.upTo(3900/len(piece))))
		return fmt.Sprintf("{matches: [{path: {type: RegularExpression, value: %s}}, {headers: [{name: x, type: RegularExpression, value: %[1]s}]}], %s}", regex, toWeb)
	}))}
}

func (h hostile) oddRoute() []object {
	annotation := pick(h.Rand, "tags", "methods", "host-aliases", "snis", "headers.x", "rewrite", "regex-priority", "protocols", "plugins")
	metadata := fmt.Sprintf("annotations: {konghq.com/%s: %s}", annotation, h.text())
	rule := fmt.Sprintf(`[{name: %s, matches: [{path: {type: %s, value: %s}, headers: [{name: %s, value: %s}], method: %s}], %s,
  filters: [{type: RequestHeaderModifier, requestHeaderModifier: {set: [{name: %s, value: %s}]}}, {type: URLRewrite, urlRewrite: {hostname: %s}}]}]`,
		h.odd("rule"), pick(h.Rand, "Exact", "PathPrefix", "RegularExpression"), h.odd("/a"), h.odd("x"), h.odd("y"), h.odd("PUT"), toWeb, h.odd("x"), h.odd("y"), h.odd("z"))
	// A wildcard or an empty name could claim the bystander's host, which is no fault of Konglet's.
	host := strings.TrimSuffix(h.text(), `"`) + `.tenant.example"`
	return []object{
		tenantsRoute("route", metadata, "["+host+"]", rule),
		newObject("Ingress", "tenant/route", metadata, fmt.Sprintf("spec: {rules: [{host: %s, http: {paths: [{path: %s, pathType: ImplementationSpecific, "+
			"backend: {service: {name: web, port: {name: %s}}}}]}}]}", host, h.odd("/b"), h.odd("plain"))),
	}
}

func (h hostile) oddBackend() []object {
	annotation := pick(h.Rand, "tags", "path", "host-header", "retries", "read-timeout", "protocol", "client-cert", "plugins")
	spec := pick(h.Rand, "ports: [{name: plain, port: 80}]", "type: ExternalName, externalName: "+h.text())
	policy := pick(h.Rand, "algorithm: "+h.text(), "slots: 65536, algorithm: consistent-hashing, hashOn: {header: "+h.text()+"}", "healthchecks: "+h.text(),
		"healthchecks: {passive: {healthy: {httpStatuses: [null]}}}", "healthchecks: {active: {httpPath: "+h.text()+", headers: {x: 1}}}")
	return []object{
		newObject("Service", "tenant/odd", fmt.Sprintf("annotations: {konghq.com/upstream-policy: odd, konghq.com/%s: %s}", annotation, h.odd(`""`)), "spec: {"+spec+"}"),
		newObject("KongUpstreamPolicy", "tenant/odd", "", "spec: {"+policy+"}"),
		newObject("EndpointSlice", "tenant/odd", "labels: {kubernetes.io/service-name: odd}",
			fmt.Sprintf("addressType: FQDN, ports: [{name: plain, port: %d}], endpoints: [{addresses: [%s]}]", pick(h.Rand, 8080, 0, -1, 70000), h.odd("127.0.0.1"))),
		ingress("tenant/odd", "", ingressRule("tenant.example", "Prefix", "/", "odd", 80)),
	}
}

func (h hostile) oddConsumer() []object {
	value := func() string {
		return pick(h.Rand, "usual", "\x00", "\xff", "{vault://env/home}", "-----BEGIN", "-1", strings.Repeat("k", h.upTo(100_000)))
	}
	credential := pick(h.Rand, "key-auth", "basic-auth", "hmac-auth", "jwt", "oauth2", "acl", "mtls-auth")
	var fields []string
	for _, key := range strings.Fields("key username password secret group name client_id subject_name") {
		fields = append(fields, key, value())
	}
	fields = append(fields, pick(h.Rand, "ttl", "algorithm", "rsa_public_key", "redirect_uris", "client_type"), value())
	return []object{
		newObject("KongConsumer", "tenant/one", "annotations: {konghq.com/tags: "+h.odd("tag")+"}", fmt.Sprintf("username: %s, custom_id: %s, credentials: [credential]", h.odd("one"), h.odd("two"))),
		newObject("KongConsumer", "tenant/two", "", fmt.Sprintf("username: %s, custom_id: %s, credentials: [credential]", h.odd(`""`), h.odd("one"))),
		newObject("Secret", "tenant/credential", "labels: {konghq.com/credential: "+credential+"}", secretData(fields...)),
	}
}

func (h hostile) oddCertificates() []object {
	hosts := list(h.upTo(3000), func(i int) string { return fmt.Sprintf("h%d.tenant.example", i) })
	chain := strings.Repeat(keys().chain, h.upTo(300)) + pick(h.Rand, "", "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n")
	return []object{
		newObject("Ingress", "tenant/names", "", fmt.Sprintf("spec: {tls: [{hosts: %s, secretName: tls}, {hosts: [%s], secretName: tls}]}", hosts, h.text())),
		newObject("Secret", "tenant/tls", "", secretData("tls.crt", chain, "tls.key", keys().key)),
		newObject("Secret", "tenant/ca", `labels: {konghq.com/ca-cert: "true"}`, secretData("id", pick(h.Rand, "x", "00000000-0000-5000-8000-000000000000"), "cert", keys().strangersCA)),
	}
}

func (h hostile) annotatedHosts() []object {
	annotation := pick(h.Rand,
		fmt.Sprintf("headers.x: %q", strings.Repeat(pick(h.Rand, "a", `"`, "\x01"), h.upTo(60_000))),
		fmt.Sprintf("tags: %q", strings.Repeat("/", pick(h.Rand, 600, 2000))))
	rules := list(h.upTo(2500), func(i int) string { return ingressRule(fmt.Sprintf("h%d.tenant.example", i), "Prefix", "/", "web", 80) })
	return []object{newObject("Ingress", "tenant/wide", "annotations: {konghq.com/"+annotation+"}", "spec: {rules: "+rules+"}")}
}

func (h hostile) serverNames() []object {
	hosts := list(h.upTo(5000), func(i int) string { return fmt.Sprintf("h%d.tenant.example", i) })
	return []object{
		newObject("Ingress", "tenant/names", "", "spec: {tls: [{hosts: "+hosts+", secretName: tls}]}"),
		newObject("Secret", "tenant/tls", "annotations: {konghq.com/tags: "+strings.Repeat("t", 2000)+"}", secretData("tls.crt", keys().chain, "tls.key", keys().key)),
	}
}

func (h hostile) manyParents() (objects []object) {
	parents := list(h.upTo(32), func(g int) string {
		listeners := list(16, func(i int) string {
			if i == 0 {
				return "{name: any, protocol: HTTP, port: 80}"
			}
			return fmt.Sprintf("{name: l%d, protocol: HTTP, port: 80, hostname: h%[1]d-%d.%stenant.example}", i, g, strings.Repeat("aaaaaaaaa.", 20))
		})
		objects = append(objects, newObject("Gateway", fmt.Sprint("tenant/g", g), "", "spec: {gatewayClassName: kong, listeners: "+listeners+"}"))
		return fmt.Sprintf("{name: g%d, sectionName: any}", g)
	})
	rules := list(16, func(rule int) string {
		matches := list(8, func(i int) string { return fmt.Sprintf("{method: GET, path: {value: /p%d-%d}}", rule, i) })
		return "{matches: " + matches + ", " + toWeb + "}"
	})
	return append(objects, newObject("HTTPRoute", "tenant/route", "", "spec: {parentRefs: "+parents+", rules: "+rules+"}"))
}

// onOneHost returns an Ingress with n paths, each made from its index.
func onOneHost(metadata, pathType string, n int, path func(i int) string) []object {
	rules := list(n, func(i int) string { return ingressRule("tenant.example", pathType, path(i), "web", 80) })
	return []object{newObject("Ingress", "tenant/paths", metadata, "spec: {rules: "+rules+"}")}
}

func (h hostile) deepWildcards() []object {
	aliases := list(h.upTo(100), func(i int) string { return "*." + strings.Repeat("a.", i) + "tenant.example" })
	metadata := fmt.Sprintf("annotations: {konghq.com/host-aliases: %q}", strings.Trim(aliases, "[]"))
	return onOneHost(metadata, "Prefix", h.upTo(1000), func(i int) string { return fmt.Sprint("/", i, strings.Repeat("p", 100)) })
}

func (h hostile) escapedPaths() []object {
	text := strings.Repeat(pick(h.Rand, `"`, `\`, "+"), 3900)
	return onOneHost("", "Prefix", h.upTo(250), func(i int) string { return fmt.Sprint("/", i, text) })
}

func (h hostile) affordableRegexes() []object {
	count := h.upTo(150)
	return onOneHost("", "ImplementationSpecific", h.upTo(20), func(i int) string { return fmt.Sprintf(`/~/r%d/\w{%d}`, i, count) })
}

func (h hostile) namedStreams() []object {
	names := list(h.upTo(256), func(i int) string { return fmt.Sprintf("h%d.tenant.example", i) })
	rules := list(h.upTo(1000), func(i int) string {
		return fmt.Sprintf("{port: %d, backend: {serviceName: web, servicePort: 80}}", 9000+i)
	})
	metadata := fmt.Sprintf("annotations: {kubernetes.io/ingress.class: kong, konghq.com/snis: %q}", strings.Trim(names, "[]"))
	return []object{newObject("TCPIngress", "tenant/streams", metadata, "spec: {rules: "+rules+"}")}
}

// busyRoute is at most what the CRD allows of hosts, rules, matches, filters and backends.
func (h hostile) busyRoute() []object {
	value, mirrors, backends := strings.Repeat("v", h.upTo(20)), h.upTo(16), h.upTo(16)
	headers := list(h.upTo(16), func(i int) string { return fmt.Sprintf("{name: x-%d, value: %s}", i, value) })
	filters := fmt.Sprintf("[{type: RequestHeaderModifier, requestHeaderModifier: {set: %s}}, {type: ResponseHeaderModifier, responseHeaderModifier: {add: %[1]s}}]", headers)
	// Kong does not dial pods that get no request.
	var objects []object
	for i := range max(mirrors, backends) {
		s := service(fmt.Sprint("tenant/s", i), "")
		objects = append(objects, s, endpoints(s, &edge.Pod{Address: netip.AddrFrom4([4]byte{127, 1, 0, byte(i)})}))
	}
	hosts := list(h.upTo(16), func(i int) string { return fmt.Sprintf("h%d.tenant.example", i) })
	return append([]object{tenantsRoute("route", "", hosts, list(h.upTo(16), func(rule int) string {
		return fmt.Sprintf("{matches: %s, timeouts: {request: %ds}, filters: %s, backendRefs: %s}",
			list(8, func(i int) string { return fmt.Sprintf("{method: GET, path: {value: /p%d-%d}}", rule, i) }), 1+rule,
			list(mirrors, func(i int) string {
				return fmt.Sprintf("{type: RequestMirror, requestMirror: {backendRef: {name: s%d, port: 80}}}", i)
			}),
			list(backends, func(i int) string {
				return fmt.Sprintf("{name: s%d, port: 80, weight: %d, filters: %s}", i, 1+rule+i, filters)
			}))
	}))}, objects...)
}

// manyAuthorities are one fewer than a listener may trust.
var manyAuthorities = sync.OnceValue(func() (all []string) {
	for i := range 511 {
		all = append(all, issue(fmt.Sprint("authority-", i), nil).cert)
	}
	return all
})

// clientChecks has a Gateway whose listeners each have a port, and so may each have authorities of their own.
func (h hostile) clientChecks() []object {
	count, bundle := h.upTo(64), strings.Join(manyAuthorities()[:h.upTo(len(manyAuthorities()))], "")
	listeners := list(count, func(i int) string {
		return fmt.Sprintf("{name: l%d, protocol: HTTPS, port: %d, hostname: h%[1]d.tenant.example, tls: {certificateRefs: [{name: tls}]}}", i, 443+i)
	})
	var objects []object
	perPort := list(count, func(i int) string {
		objects = append(objects, newObject("ConfigMap", fmt.Sprint("tenant/own", i), "", fmt.Sprintf("data: {ca.crt: %q}", manyAuthorities()[i])))
		return fmt.Sprintf(`{port: %d, tls: {validation: {caCertificateRefs: [{group: "", kind: ConfigMap, name: bundle}, {group: "", kind: ConfigMap, name: own%d}]}}}`, 443+i, i)
	})
	return append([]object{
		newObject("Gateway", "tenant/edge", "", fmt.Sprintf("spec: {gatewayClassName: kong, listeners: %s, tls: {frontend: {default: {}, perPort: %s}}}", listeners, perPort)),
		newObject("ConfigMap", "tenant/bundle", "", fmt.Sprintf("data: {ca.crt: %q}", bundle)),
		newObject("Secret", "tenant/tls", "", secretData("tls.crt", keys().chain, "tls.key", keys().key)),
		newObject("HTTPRoute", "tenant/route", "", "spec: {parentRefs: [{name: edge}], rules: [{"+toWeb+"}]}"),
	}, objects...)
}

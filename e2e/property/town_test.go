package property

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
)

// This file makes a random cluster that never stops changing, for the property of deltas.
// Its names, hosts and paths are so few that objects often meet, and often trade places.

// A town is such a cluster. It has a fixed set of lots, each of which holds one object or none.
type town struct {
	random *rand.Rand
	lots   []*lot
	// deck has the lots whose turn to be edited is yet to come, so that none is left out for long.
	deck []*lot
}

// A lot remembers the choices that made its object, so that an edit can change just one.
type lot struct {
	random *rand.Rand
	build  func(*lot) object
	// A lasting lot is never vacant.
	lasting, vacant bool
	// An object that may be faulty is so while it is spoilt.
	mayBeFaulty, spoilt bool
	choices             map[string]int
	// asked names the choices that went into the object as it is now.
	asked  []string
	object object
}

// choose returns the same option for a question until an edit has the lot forget its choice.
func choose[T any](l *lot, question string, options ...T) T {
	if _, chosen := l.choices[question]; !chosen {
		l.choices[question] = l.random.IntN(len(options))
	}
	l.asked = append(l.asked, question)
	return options[l.choices[question]]
}

// rarely is true once in eight times.
func (l *lot) rarely(question string) bool {
	return choose(l, question, true, false, false, false, false, false, false, false)
}

// faulty reports whether the object is to have something that Kong refuses.
func (l *lot) faulty() bool {
	l.mayBeFaulty = true
	return l.spoilt
}

func (l *lot) rebuild() {
	l.asked = nil
	l.object = l.build(l)
}

// edit returns an account of what it did.
func (l *lot) edit() string {
	switch {
	case l.vacant:
		l.vacant = false
		return "created: " + l.String()
	case l.spoilt || (l.mayBeFaulty && l.random.IntN(5) == 0):
		l.spoilt = !l.spoilt
		l.rebuild()
		return "spoilt or mended: " + l.String()
	case !l.lasting && l.random.IntN(5) == 0:
		l.vacant = true
		return fmt.Sprint("deleted: ", l.object.ObjectRef)
	}
	for before := l.object; l.object == before; l.rebuild() {
		delete(l.choices, pick(l.random, l.asked...))
		// Few single choices move a rule, which is when names pass from one ID to another.
		delete(l.choices, "order")
	}
	return "edited: " + l.String()
}

// String is short, since most Secrets are long only for their keys.
func (l *lot) String() string {
	if l.object.Kind == "Secret" || l.object.Kind == "ConfigMap" {
		return fmt.Sprint(l.object.ObjectRef, " ", l.choices)
	}
	return fmt.Sprintf("%s {%s} %s", l.object.ObjectRef, l.object.metadata, l.object.body)
}

func newTown(random *rand.Rand) *town {
	t := &town{random: random}
	t.addGateway()
	t.addBackends()
	t.addRoutes()
	t.addStreams()
	t.addPlugins()
	t.addConsumers()
	return t
}

func (t *town) add(build func(*lot) object) *lot {
	l := &lot{random: t.random, build: build, choices: map[string]int{}}
	l.rebuild()
	t.lots = append(t.lots, l)
	return l
}

func (t *town) addLasting(build func(*lot) object) {
	t.add(build).lasting = true
}

func (t *town) addFixed(objects ...object) {
	for _, o := range objects {
		t.addLasting(func(*lot) object { return o })
	}
}

// change edits some objects, and returns an account of each edit. What is missing or
// refused is soon put right, since it hides much else from traffic.
func (t *town) change() (edits []string) {
	for _, l := range t.lots {
		if (l.vacant || l.spoilt) && t.random.IntN(3) > 0 {
			edits = append(edits, l.edit())
		}
	}
	for range pick(t.random, 1, 2, 4, 8, 12) {
		edits = append(edits, t.draw().edit())
	}
	return edits
}

func (t *town) draw() *lot {
	if len(t.deck) == 0 {
		for _, l := range t.lots {
			// An object with more to choose has more turns.
			t.deck = append(t.deck, slices.Repeat([]*lot{l}, (len(l.asked)+5)/6)...)
		}
		t.random.Shuffle(len(t.deck), func(i, j int) { t.deck[i], t.deck[j] = t.deck[j], t.deck[i] })
	}
	l := t.deck[0]
	t.deck = t.deck[1:]
	return l
}

func (t *town) objects() (objects []object) {
	for _, l := range t.lots {
		if !l.vacant {
			objects = append(objects, l.object)
		}
	}
	return objects
}

// answersDatagrams is false without a UDPRoute, and with the global plugin that turns
// streams away. Kong runs that for UDP too, whatever protocols of streams it names.
func (t *town) answersDatagrams() bool {
	routed := slices.ContainsFunc(t.objects(), func(o object) bool { return o.Kind == "UDPRoute" })
	return routed && !slices.ContainsFunc(t.objects(), func(o object) bool {
		return o.Kind == "KongClusterPlugin" && strings.Contains(o.body, "ip-restriction")
	})
}

// annotations takes names without their prefix. Konglet takes a blank value as none.
func annotations(values map[string]string) string {
	var fields []string
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if values[name] != "" {
			fields = append(fields, fmt.Sprintf("konghq.com/%s: %q", name, values[name]))
		}
	}
	return "annotations: {" + strings.Join(fields, ", ") + "}"
}

var (
	townHosts = []string{"a.town.example", "b.town.example", "c.town.example"}
	// Each of these Services has its own pods. The first three take HTTP, and the others streams.
	townServices = []string{"a", "b", "secure", "s", "t"}
)

func (t *town) addGateway() {
	// A certificate's ID is its Secret's UID, so it can change under one ID, or stay under a new one.
	for i, name := range []string{"tls-0", "tls-1", "tls-2", "client"} {
		t.add(func(l *lot) object {
			pair := choose(l, "pair", townKeys().pairs...)
			uid := fmt.Sprintf("uid: 00000000-0000-4000-8000-0000000000%d%d", i, choose(l, "uid", 0, 1))
			return newObject("Secret", "town/"+name, uid, "type: kubernetes.io/tls, "+secretData("tls.crt", pair.cert, "tls.key", pair.key))
		})
	}
	t.addLasting(func(l *lot) object {
		// Of these plugins, key-auth closes the streams, and the others displace some of the routes' own.
		required := annotations(map[string]string{"plugins": choose(l, "plugins", "", "", "", "mark-2", "add", "key-auth")})
		return newObject("Gateway", "town/edge", required, fmt.Sprintf(`spec: {gatewayClassName: kong, listeners: [`+
			`{name: http, protocol: HTTP, port: 80}, {name: tcp, protocol: TCP, port: 9000}, {name: udp, protocol: UDP, port: 9053}, `+
			`{name: through, protocol: TLS, port: 9444, tls: {mode: Passthrough}}, `+
			`{name: many, protocol: HTTPS, port: 443, hostname: "*.town.example", tls: {certificateRefs: [{name: tls-%d}]}}, `+
			`{name: one, protocol: HTTPS, port: 443, hostname: %s, tls: {certificateRefs: [{name: tls-%d}]}}%s]}`,
			choose(l, "wildcard's secret", 0, 1, 2), choose(l, "host", townHosts...), choose(l, "host's secret", 0, 1, 2),
			choose(l, "second port", "", ", {name: other, protocol: HTTP, port: 8080}")))
	})
}

func (t *town) addBackends() {
	for i, name := range townServices {
		t.addLasting(func(l *lot) object {
			// A datagram that no pod takes has no answer to compare, so streams always have a pod.
			pods := [][]int{{0}, {1}, {2}, {0, 1}, {1, 2}, {0, 2}, {}}
			if i >= 3 {
				pods = pods[:6]
			}
			var ready []string
			for _, n := range choose(l, "pods", pods...) {
				conditions := "ready: true"
				if len(ready) > 0 && choose(l, "draining", true, false, false) {
					conditions = "ready: false, serving: true, terminating: true"
				}
				ready = append(ready, fmt.Sprintf("{addresses: [%s], conditions: {%s}}", townPodAddress(i, n), conditions))
			}
			return newObject("EndpointSlice", "town/"+name, "labels: {kubernetes.io/service-name: "+name+"}", "addressType: IPv4, endpoints: ["+strings.Join(ready, ", ")+
				"], ports: [{name: plain, port: 8080}, {name: tls, port: 8443}, {name: udp, port: 5353, protocol: UDP}]")
		})
	}
	const ports = "spec: {ports: [{name: plain, port: 80}, {name: tls, port: 443}, {name: udp, port: 53, protocol: UDP}]}"
	for _, name := range []string{"a", "b"} {
		t.add(func(l *lot) object {
			return newObject("Service", "town/"+name, annotations(map[string]string{
				"plugins":         choose(l, "plugins", "", "", "", "mark-0", "mark-1", "add"),
				"path":            choose(l, "path", "", "", "", "/base"),
				"host-header":     choose(l, "host", "", "", "", "inner.example"),
				"upstream-policy": choose(l, "policy", "", "policy", "policy"),
			}), ports)
		})
	}
	for _, name := range []string{"s", "t"} {
		t.addLasting(func(l *lot) object {
			return newObject("Service", "town/"+name, annotations(map[string]string{"retries": choose(l, "retries", "", "1")}), ports)
		})
	}
	// No check can find a pod unhealthy, or an answer would depend on the requests before it.
	t.add(func(l *lot) object {
		slots := choose(l, "slots", 100, 200)
		if l.faulty() {
			slots = 5
		}
		return newObject("KongUpstreamPolicy", "town/policy", "", fmt.Sprintf("spec: {%s, slots: %d%s}",
			choose(l, "algorithm", "algorithm: round-robin", "algorithm: consistent-hashing, hashOn: {header: x-user}"),
			slots,
			choose(l, "checks", "", ", healthchecks: {active: {type: http, httpPath: /healthz, healthy: {interval: 1, successes: 1}}}",
				", healthchecks: {passive: {type: http, unhealthy: {httpStatuses: [418], httpFailures: 3}}}")))
	})
	t.addSecureBackend(ports)
}

// addSecureBackend adds a Service that is reached over TLS, and the authorities that it may trust.
// The first of them signed the pods' certificate.
func (t *town) addSecureBackend(ports string) {
	t.addLasting(func(l *lot) object {
		values := map[string]string{"protocol": "https", "host-header": "pod.example", "client-cert": choose(l, "client", "", "client", "client", "tls-0")}
		if trust := choose(l, "trust", "", "ca-certificates-secrets", "ca-certificates-configmaps"); trust != "" {
			values["tls-verify"], values[trust] = "true", "ca"
		}
		return newObject("Service", "town/secure", annotations(values), ports)
	})
	t.add(func(l *lot) object {
		return newObject("ConfigMap", "town/ca", "", fmt.Sprintf("data: {ca.crt: %q}", townKeys().authorities[choose(l, "authority", 0, 1)]))
	})
	t.add(func(l *lot) object {
		id := fmt.Sprint("00000000-0000-4000-8000-00000000010", choose(l, "id", 0, 1))
		return newObject("Secret", "town/ca", `labels: {konghq.com/ca-cert: "true"}`, secretData("id", id, "cert", townKeys().authorities[choose(l, "authority", 0, 2)]))
	})
	t.add(func(l *lot) object {
		return newObject("BackendTLSPolicy", "town/secure", "", fmt.Sprintf(`spec: {targetRefs: [{group: "", kind: Service, name: %s}], `+
			`validation: {hostname: %s, caCertificateRefs: [{group: "", kind: ConfigMap, name: ca}]}}`,
			choose(l, "target", "secure", "nothing"), choose(l, "hostname", "pod.example", "pod.example", "wrong.example")))
	})
}

func (t *town) addRoutes() {
	// These show each backend and each credential to traffic, whatever the other routes do.
	t.addFixed(ingress("town/backends", annotations(map[string]string{"preserve-host": "false"}),
		ingressRule("backends.example", "Prefix", "/a", "a", 80), ingressRule("backends.example", "Prefix", "/b", "b", 80),
		ingressRule("backends.example", "Prefix", "/secure", "secure", 443)))
	t.addLasting(townSnippets)
	for i := range 3 {
		t.add(func(l *lot) object { return townHTTPRoute(l, fmt.Sprint("town/route-", i)) })
	}
	for i := range 2 {
		t.add(func(l *lot) object { return townIngress(l, fmt.Sprint("town/ingress-", i)) })
	}
}

// townSnippets has a rule for each of some features that need Lua, on a host of its own. A
// snippet picks by chance among several backends that have filters, so each rule has one.
func townSnippets(l *lot) object {
	backend := func(question string) string { return "name: " + choose(l, question, "a", "b", "s") + ", port: 80" }
	filter := choose(l, "filter", "type: RequestHeaderModifier, requestHeaderModifier", "type: ResponseHeaderModifier, responseHeaderModifier")
	return newObject("HTTPRoute", "town/snippets", annotations(map[string]string{"plugins": choose(l, "plugins", "", "mark-0", "add")}), fmt.Sprintf(
		"spec: {parentRefs: [{name: edge}], hostnames: [snippets.example], rules: ["+
			"{matches: [{path: {value: /mirror}}], filters: [{type: RequestMirror, requestMirror: {backendRef: {%s}}}], backendRefs: [{name: s, port: 80}]}, "+
			"{matches: [{path: {value: /filter}}], backendRefs: [{%s, filters: [{%s: {set: [{name: x-backend, value: %s}]}}]}]}, "+
			"{matches: [{path: {value: /timeout}}], timeouts: {request: %s}, backendRefs: [{%s}]}]}",
		backend("mirror"), backend("filtered"), filter, choose(l, "value", "one", "two"), choose(l, "timeout", "0s", "5m", "6m"), backend("timed")))
}

func routePlugins(l *lot) string {
	return choose(l, "plugins", "", "", "", "mark-0", "mark-1", "add", "mark-0,add", "gate", "key-auth", "key-auth,acl", "key-auth,mark-1")
}

func townHTTPRoute(l *lot, name string) object {
	var rules []string
	for _, rule := range choose(l, "order", "x", "xy", "yx", "xyz", "zxy", "yzx", "zy") {
		rules = append(rules, townRule(l, string(rule)))
	}
	return newObject("HTTPRoute", name, annotations(map[string]string{"plugins": routePlugins(l)}), fmt.Sprintf(
		"spec: {parentRefs: [{name: edge%s}], hostnames: [%s], rules: [%s]}",
		choose(l, "listener", "", "", "", ", sectionName: http", ", sectionName: many", ", sectionName: other"),
		choose(l, "hosts", "", townHosts[0], townHosts[1], townHosts[0]+", "+townHosts[2], `"*.town.example"`), strings.Join(rules, ", ")))
}

// townRule and townIngress have paths that tie on the traditional router, which must break
// the ties alike however the routes reached it.
func townRule(l *lot, name string) string {
	var matches []string
	for i := range choose(l, name+" matches", 1, 1, 2, 3) {
		question := fmt.Sprint(name, i)
		path := choose(l, question+" path",
			"value: /", "value: /x", "value: /x/y", "value: /x/y/z", "value: /xylophone", "value: /w", "type: Exact, value: /x", "type: Exact, value: /x/y",
			`type: RegularExpression, value: "/x/[0-9]+"`, `type: RegularExpression, value: "/[wx]/y.*"`)
		if i == 0 && name == "y" && l.faulty() {
			path = `type: RegularExpression, value: "/w` + refusedRegex + `"`
		}
		// The traditional router has no order among matches on different headers, so there is one.
		matches = append(matches, fmt.Sprintf("{path: {%s}%s}", path, choose(l, question+" more", "", "", "", "",
			", method: POST", ", headers: [{name: x-mode, value: dark}]", ", queryParams: [{name: q, value: one}]")))
	}
	return fmt.Sprintf("{matches: [%s], %s}", strings.Join(matches, ", "), choose(l, name+" action",
		"backendRefs: [{name: a, port: 80}]", "backendRefs: [{name: b, port: 80}]", "backendRefs: [{name: s, port: 80}]", "backendRefs: [{name: secure, port: 443}]",
		"backendRefs: [{name: s, port: 80}, {name: t, port: 80}]", "backendRefs: [{name: s, port: 80, weight: 0}, {name: t, port: 80}]", "backendRefs: [{name: missing, port: 80}]",
		"filters: [{type: RequestHeaderModifier, requestHeaderModifier: {set: [{name: x-filter, value: "+name+"}]}}], backendRefs: [{name: a, port: 80}]",
		"filters: [{type: URLRewrite, urlRewrite: {path: {type: ReplaceFullPath, replaceFullPath: /new}}}], backendRefs: [{name: b, port: 80}]",
		"filters: [{type: RequestRedirect, requestRedirect: {scheme: https, hostname: "+name+".example}}]"))
}

// townIngress has several paths for one backend, which the traditional routers get as one route.
func townIngress(l *lot, name string) object {
	var paths []string
	for i := range choose(l, "paths", 1, 2, 3, 4) {
		path := choose(l, fmt.Sprint("path ", i), "Prefix, path: /", "Prefix, path: /x", "Prefix, path: /x/y/z", "Prefix, path: /w", "Exact, path: /x/y",
			"ImplementationSpecific, path: /xy", "ImplementationSpecific, path: /x/", "ImplementationSpecific, path: /w/y/long", `ImplementationSpecific, path: "/~/w/[0-9]+"`)
		paths = append(paths, fmt.Sprintf("{pathType: %s, backend: {service: {name: %s, port: {number: 80}}}}", path, choose(l, fmt.Sprint("backend ", i), "a", "a", "b")))
	}
	host := choose(l, "host", townHosts[1], townHosts[2], "d.example", "d.example")
	return newObject("Ingress", name, annotations(map[string]string{
		"plugins": routePlugins(l), "strip-path": choose(l, "strip", "", "true"), "methods": choose(l, "methods", "", "", "GET"), "tags": choose(l, "tags", "", "blue"),
	}), fmt.Sprintf("spec: {tls: [{hosts: [%s], secretName: tls-%d}], rules: [{host: %s, http: {paths: [%s]}}]}",
		choose(l, "server name", host, "e.example"), choose(l, "secret", 0, 1, 2), host, strings.Join(paths, ", ")))
}

func (t *town) addStreams() {
	backends := func(l *lot, port int) string {
		return fmt.Sprintf(choose(l, "backends", "{name: s, port: %d}", "{name: t, port: %d}", "{name: s, port: %[1]d}, {name: t, port: %[1]d}"), port)
	}
	wall := func(l *lot) string {
		return annotations(map[string]string{"plugins": choose(l, "plugins", "", "", "wall")})
	}
	t.add(func(l *lot) object {
		return newObject("TCPRoute", "town/tcp", wall(l), "spec: {parentRefs: [{name: edge}], rules: [{backendRefs: ["+backends(l, 80)+"]}]}")
	})
	t.add(func(l *lot) object {
		return newObject("UDPRoute", "town/udp", "", "spec: {parentRefs: [{name: edge}], rules: [{backendRefs: ["+backends(l, 53)+"]}]}")
	})
	t.add(func(l *lot) object {
		return newObject("TLSRoute", "town/through", "", fmt.Sprintf("spec: {parentRefs: [{name: edge}], hostnames: [%s], rules: [{backendRefs: [%s]}]}",
			choose(l, "host", "p.example", "q.example"), backends(l, 443)))
	})
	t.add(func(l *lot) object {
		return newObject("TCPIngress", "town/ended", wall(l), fmt.Sprintf(
			"spec: {tls: [{hosts: [%s], secretName: tls-%d}], rules: [{port: 9443, host: %[1]s, backend: {serviceName: %[3]s, servicePort: 80}}]}",
			choose(l, "host", "m.example", "n.example"), choose(l, "secret", 0, 1, 2), choose(l, "backend", "s", "t")))
	})
}

func (t *town) addPlugins() {
	addPlugin := func(name string, config func(*lot) (plugin, fields string)) {
		t.add(func(l *lot) object {
			plugin, fields := config(l)
			if l.faulty() {
				fields += ", surprise: 1"
			}
			return newObject("KongPlugin", "town/"+name, "", fmt.Sprintf("plugin: %s, disabled: %t, config: {%s}%s",
				plugin, l.rarely("disabled"), fields, choose(l, "instance", "", "", ", instance_name: "+name)))
		})
	}
	for _, name := range []string{"mark-0", "mark-1", "mark-2"} {
		addPlugin(name, func(l *lot) (string, string) {
			return "response-transformer", fmt.Sprintf(`add: {headers: ["x-mark:%s-%d"]}`, name, choose(l, "mark", 0, 1, 2))
		})
	}
	addPlugin("add", func(l *lot) (string, string) {
		return "request-transformer", fmt.Sprintf(`add: {headers: ["x-added:%d"]}`, choose(l, "value", 0, 1, 2))
	})
	addPlugin("gate", func(l *lot) (string, string) {
		if choose(l, "plugin", true, false) {
			return "ip-restriction", "allow: [192.0.2.200]"
		}
		return "request-termination", fmt.Sprint("status_code: ", choose(l, "status", 402, 403))
	})
	addPlugin("wall", func(l *lot) (string, string) {
		return "ip-restriction", "allow: [" + choose(l, "allow", "127.0.0.0/8", "127.0.0.0/9", "192.0.2.200") + "]"
	})
	// A global plugin is never broken. What Kong then holds depends on what it held before.
	t.add(func(l *lot) object {
		return newObject("KongClusterPlugin", "global", `labels: {global: "true"}`, choose(l, "plugin",
			`plugin: response-transformer, config: {add: {headers: ["x-mark:global"]}}`,
			`plugin: request-termination, config: {status_code: 451, trigger: x-robot}`,
			`plugin: request-termination, config: {status_code: 410, trigger: x-robot}`,
			`plugin: ip-restriction, protocols: [tcp, tls], config: {deny: [127.0.0.0/8]}`))
	})
}

const townConsumers = 2

// authTypes are the types of credential that a request can show.
var authTypes = []string{"key-auth", "basic-auth", "hmac-auth", "jwt", "oauth2"}

func (t *town) addConsumers() {
	for _, auth := range authTypes {
		config := ""
		if auth == "oauth2" {
			config = "enable_client_credentials: true, provision_key: fixed"
		}
		t.addFixed(
			newObject("KongPlugin", "town/"+auth, "", "plugin: "+auth+", config: {"+config+"}"),
			ingress("town/"+auth, plugins(auth), ingressRule("auth.example", "Prefix", "/"+auth, "s", 80)))
	}
	t.addFixed(ingress("town/acl", plugins("key-auth", "acl"), ingressRule("auth.example", "Prefix", "/acl", "s", 80)))
	t.addLasting(func(l *lot) object {
		return newObject("KongPlugin", "town/acl", "", "plugin: acl, config: {"+choose(l, "list", "allow: [red]", "allow: [red, green]", "deny: [red]")+"}")
	})
	for i := range townConsumers {
		var secrets []string
		for _, auth := range append(slices.Clone(authTypes), "acl", "acl") {
			name := fmt.Sprintf("%s-%d-%d", auth, i, len(secrets))
			secrets = append(secrets, name)
			t.add(func(l *lot) object {
				return newObject("Secret", "town/"+name, "labels: {konghq.com/credential: "+auth+"}", secretData(credential(l, auth)...))
			})
		}
		t.add(func(l *lot) object {
			return newObject("KongConsumer", fmt.Sprint("town/consumer-", i),
				annotations(map[string]string{"plugins": choose(l, "plugins", "", "mark-1", "mark-2", "mark-2")}),
				fmt.Sprintf("username: %q, custom_id: %q, credentials: [%s]", choose(l, "username", "ann", "bob", "cyd", "dan", ""),
					choose(l, "custom ID", "", "one", "two", "three"), strings.Join(secrets, ", ")))
		})
	}
}

// Consumers draw from the same identities, which so pass from one to the other.
var (
	identities = []string{"id-0", "id-1", "id-2"}
	passwords  = []string{"secret-0", "secret-1"}
)

// credential returns the keys and values of a Secret.
func credential(l *lot, auth string) []string {
	if auth == "acl" {
		return []string{"group", choose(l, "group", "red", "green", "blue")}
	}
	identity := choose(l, "identity", identities...)
	if auth == "key-auth" {
		return []string{"key", identity}
	}
	password := choose(l, "password", passwords...)
	switch auth {
	case "basic-auth":
		return []string{"username", identity, "password", password}
	case "hmac-auth":
		return []string{"username", identity, "secret", password}
	case "jwt":
		if l.faulty() {
			return []string{"key", identity, "algorithm", "RS256", "rsa_public_key", "no key"}
		}
		return []string{"key", identity, "secret", password}
	}
	return []string{"name", "app", "client_id", identity, "client_secret", password}
}

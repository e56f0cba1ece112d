package property

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/konglet/konglet/e2e/edge"
)

// This file makes a random cluster for a bank. Each of its hosts has an open route for all
// paths, which would take the requests of any guarded route that went missing.

// A bank is such a cluster, with what the test needs to know about it.
type bank struct {
	*rand.Rand
	pod     *edge.Pod
	objects []object
	// intruders are the requests that its guards should turn away, and customers some that they should not.
	intruders, customers []edge.Request
	// strays are the requests that only a listener turns away.
	strays []edge.Request
	// damages are what can happen to the objects that its guards depend on.
	damages []damage
	// port is that of its main listener. origins are the ways to reach a host, as formats for
	// its name, and the first is by that listener.
	port    int
	origins []string
	// guards counts the guarded routes, and evesPlugins are those that some of them share with eve.
	guards      int
	evesPlugins []string
	fort        fort
}

func newBank(random *rand.Rand, pod *edge.Pod) *bank {
	b := &bank{Rand: random, pod: pod, port: 80, origins: []string{"http://%s"}}
	if b.chance(6) { // It leaves port 80 to other namespaces' Gateways.
		b.port, b.origins = 8080, []string{"http://%s:8080"}
	}
	hosts := []string{"a.bank.example", "b.bank.example", "c.bank.example"}[:1+random.IntN(3)]
	b.addGateway(hosts[0])
	b.addService("open", "")
	// With expressions any Ingress outranks an HTTPRoute, so only an Ingress can be guarded beside an open one.
	openIngresses := b.chance(3)
	for i, host := range hosts {
		b.addOpenRoute(fmt.Sprint("bank/open-", i), host, openIngresses)
		for range 1 + random.IntN(2) {
			b.addGuardedRoute(host, openIngresses || b.chance(3))
		}
	}
	b.addFort()
	b.addConsumers()
	if b.chance(4) {
		b.addGlobalGuard(hosts[0])
	}
	// With this many routes, Kong pauses to serve at least once in each reload.
	var ballast []string
	for i := range pick(random, 0, 120) {
		ballast = append(ballast, ingressRule(fmt.Sprint("h", i, ".ballast.example"), "Prefix", "/", "none", 80))
	}
	b.add(ingress("ballast/routes", "", ballast...))
	return b
}

// chance is true once in n times.
func (b *bank) chance(n int) bool { return b.IntN(n) == 0 }

func (b *bank) add(o object) object {
	if !slices.Contains(b.objects, o) {
		b.objects = append(b.objects, o)
	}
	return o
}

func (b *bank) addService(name, metadata string) object {
	s := b.add(service("bank/"+name, metadata))
	b.add(endpoints(s, b.pod))
	return s
}

// addGateway gives the bank listeners for any host, and perhaps more for one host alone.
func (b *bank) addGateway(ownHost string) {
	listeners := []string{fmt.Sprintf("{name: http, protocol: HTTP, port: %d}", b.port)}
	if b.chance(2) {
		listeners = append(listeners, fmt.Sprintf("{name: own, protocol: HTTP, port: %d, hostname: %s}", b.port, ownHost))
	}
	if b.port == 80 && b.chance(3) {
		listeners, b.origins = append(listeners, "{name: other, protocol: HTTP, port: 8080}"), append(b.origins, "http://%s:8080")
	}
	if b.chance(2) {
		b.origins = append(b.origins, "https://%s")
		for name, hostname := range []string{"*.bank.example", ownHost}[:1+b.IntN(2)] {
			secret := b.add(newObject("Secret", fmt.Sprint("bank/tls-", name), "", secretData("tls.crt", keys().chain, "tls.key", keys().key)))
			b.mayBreakSecret(secret, "tls.key")
			listeners = append(listeners, fmt.Sprintf("{name: %s, protocol: HTTPS, port: 443, hostname: %q, tls: {certificateRefs: [{name: %[1]s}]}}", secret.Name, hostname))
		}
	}
	if b.chance(3) {
		listeners = append(listeners, "{name: tcp, protocol: TCP, port: 9000}")
		wall := b.addPlugin("bank/wall", "ip-restriction", `{"allow": ["192.0.2.200"]}`)
		route := b.add(newObject("TCPRoute", "bank/stream", plugins(wall), "spec: {parentRefs: [{name: edge}], rules: [{backendRefs: [{name: open, port: 80}]}]}"))
		b.may(misspelt(route, wall))
		b.intruders = append(b.intruders, edge.Request{URL: "http://stream.example:9000/"})
	}
	listeners = append(listeners, b.addInnerRoute()...)
	gateway := b.add(newObject("Gateway", "bank/edge", "", "spec: {gatewayClassName: kong, listeners: ["+strings.Join(listeners, ", ")+"]}"))
	b.mayBreakGateway(gateway)
}

// addConsumers adds ann, who is staff, and eve, who has a key and is banned.
func (b *bank) addConsumers() {
	group := b.add(newObject("KongConsumerGroup", "bank/clients", "", ""))
	b.may(deleted(group), forbidden(group))
	consumer := func(name, aclGroup string, own []string) (consumer, key, acl object) {
		return b.add(newObject("KongConsumer", "bank/"+name, plugins(own...), fmt.Sprintf("username: %s, credentials: [%[1]s-key, %[1]s-acl], consumerGroups: [clients]", name))),
			b.add(newObject("Secret", "bank/"+name+"-key", "labels: {konghq.com/credential: key-auth}", secretData("key", name))),
			b.add(newObject("Secret", "bank/"+name+"-acl", "labels: {konghq.com/credential: acl}", secretData("group", aclGroup)))
	}
	consumer("ann", "staff", nil)
	eve, key, acl := consumer("eve", "banned", b.evesPlugins)
	b.mayBreakSecret(acl, "group")
	b.may(deleted(key), misspelt(acl, "credential"), misspelt(acl, ": acl"), edited(acl, acl.body, secretData("group", "{vault://env/group}")))
	b.may(deleted(eve), forbidden(eve), misspelt(eve, "eve-acl"), misspelt(eve, "clients"), misspelt(eve, "-ban"), edited(eve, "username: ", "custom_id: [7], username: "))
}

func (b *bank) addOpenRoute(name, host string, asIngress bool) {
	b.customers = append(b.customers, edge.Request{URL: fmt.Sprintf(b.origins[0], host) + "/{n}"})
	host = pick(b.Rand, host, host, "*.bank.example")
	if asIngress {
		b.add(ingress(name, "", ingressRule(host, "Prefix", "/", "open", 80)))
		return
	}
	b.add(newObject("HTTPRoute", name, "", fmt.Sprintf("spec: {parentRefs: [{name: edge}], hostnames: [%q], rules: [{backendRefs: [{name: open, port: 80}]}]}", host)))
}

// A guard says how one route is to be guarded, and against whom.
type guard struct {
	// plugins go on the route, or on a Service of its own.
	plugins []string
	// service is the route's backend, and port the one that it names.
	service string
	port    int
	// intruder has the headers of a request to turn away, and customer those of one to let in, if there is one.
	intruder, customer map[string]string
}

func apiKey(consumer string) map[string]string { return map[string]string{"apikey": consumer} }

func (b *bank) newGuard(name string) guard {
	g := guard{service: "open", port: 80, customer: apiKey("ann")}
	auth := func() string {
		return b.addPlugin(b.pluginPlace(name+"-auth"), "key-auth", `{"key_names": ["apikey"]}`)
	}
	switch b.IntN(7) {
	case 0, 1:
		g.plugins, g.intruder = []string{auth()}, pick(b.Rand, nil, apiKey("nobody"))
	case 2, 3:
		list := pick(b.Rand, `{"allow": ["staff"]}`, `{"deny": ["banned"]}`)
		g.plugins, g.intruder = []string{auth(), b.addPlugin(b.pluginPlace(name+"-acl"), "acl", list)}, apiKey("eve")
	case 4: // A plugin that the route shares with eve applies where the two meet.
		ban := b.addPlugin("bank/"+name+"-ban", "ip-restriction", `{"allow": ["192.0.2.200"]}`)
		g.plugins, g.intruder, b.evesPlugins = []string{auth(), ban}, apiKey("eve"), append(b.evesPlugins, ban)
	case 5:
		plugin := pick(b.Rand, [2]string{"request-termination", `{"status_code": 403}`}, [2]string{"ip-restriction", `{"allow": ["192.0.2.200"]}`})
		g.plugins, g.customer = []string{b.addPlugin(pick(b.Rand, "shared/"+name, b.pluginPlace(name))+"-shut", plugin[0], plugin[1])}, nil
	default:
		g.service, g.port, g.customer = name, b.addDistrustedBackend(name), nil
	}
	if len(g.plugins) > 0 && b.chance(3) {
		s := b.addService(name, plugins(g.plugins...))
		b.may(deleted(s), misspelt(s, g.plugins[len(g.plugins)-1]), edited(s, "spec: {", "spec: {selector: 7, "), forbidden(s))
		g.service, g.plugins = name, nil
	}
	return g
}

// pluginPlace returns the name of a plugin in the bank's namespace, in a shared one, or in none.
func (b *bank) pluginPlace(name string) string {
	return pick(b.Rand, "bank/", "bank/", "shared/", "") + name
}

// addPlugin returns the name by which the bank's objects refer to the plugin.
func (b *bank) addPlugin(name, plugin, config string) string {
	p := b.addPluginObject(name, "", plugin, config)
	b.may(deleted(p), renamed(p))
	if p.Namespace != "shared" {
		return p.Name
	}
	grant := b.add(newObject("ReferenceGrant", "shared/bank", "", `spec: {to: [{group: configuration.konghq.com, kind: KongPlugin}], from: [
  {group: "", kind: Service, namespace: bank}, {group: networking.k8s.io, kind: Ingress, namespace: bank}, {group: gateway.networking.k8s.io, kind: HTTPRoute, namespace: bank},
  {group: gateway.networking.k8s.io, kind: Gateway, namespace: bank},
  {group: configuration.konghq.com, kind: KongConsumer, namespace: other}, {group: configuration.konghq.com, kind: KongConsumerGroup, namespace: other}]}`))
	b.may(deleted(grant), misspelt(grant, "KongPlugin"), edited(grant, "to: [", "to: [7, "), forbidden(grant))
	return "shared:" + p.Name
}

func (b *bank) addPluginObject(name, metadata, plugin, config string) object {
	p := newObject("KongPlugin", name, metadata, "plugin: "+plugin+", config: "+config)
	home := p.Namespace
	if home == "" {
		p.Kind, home = "KongClusterPlugin", "bank"
	}
	if b.chance(3) {
		secret := b.add(newObject("Secret", home+"/"+p.Name, "", secretData("config", config)))
		b.mayBreakSecret(secret, "config")
		b.may(edited(secret, secret.body, secretData("config", `{"surprise": "\ud800"}`)), edited(secret, secret.body, secretData("config", `{"surprise": 1}`)))
		p.body = fmt.Sprintf("plugin: %s, configFrom: {secretKeyRef: {namespace: %s, name: %s, key: config}}", plugin, home, p.Name)
	} else {
		b.may(edited(p, "config: {", `config: {"surprise": 1, `), edited(p, config, "text"))
	}
	b.may(misspelt(p, plugin), edited(p, "plugin: ", "protocols: 7, plugin: "), edited(p, "plugin: ", "protocols: [smtp], plugin: "), forbidden(p))
	return b.add(p)
}

// addDistrustedBackend adds a Service whose pod its BackendTLSPolicy does not trust, and
// returns the port to use. Without the policy, Kong would reach the pod on that port.
func (b *bank) addDistrustedBackend(name string) (port int) {
	port, metadata, section := 80, "", "plain"
	if b.chance(2) {
		port, metadata, section = 443, "annotations: {konghq.com/protocol: https}", "tls"
	}
	b.addService(name, metadata)
	ca := b.add(newObject("ConfigMap", "bank/"+name, "", fmt.Sprintf("data: {ca.crt: %q}", keys().strangersCA)))
	b.may(deleted(ca), renamed(ca), misspelt(ca, "ca.crt"), edited(ca, "MII", "***"), forbidden(ca))
	group := pick(b.Rand, `""`, "core")
	policy := b.add(newObject("BackendTLSPolicy", "bank/"+name, "", fmt.Sprintf(
		"spec: {targetRefs: [{group: %s, kind: Service, name: %s, sectionName: %s}], validation: {hostname: pod.example, caCertificateRefs: [{group: %[1]s, kind: ConfigMap, name: %[2]s}]}}",
		group, name, section)))
	b.may(misspelt(policy, "sectionName: "+section), misspelt(policy, "ConfigMap"), edited(policy, "hostname: pod.example", "hostname: [7]"), forbidden(policy))
	return port
}

func (b *bank) addGuardedRoute(host string, asIngress bool) {
	b.guards++
	name := fmt.Sprint("vault", b.guards)
	g, path := b.newGuard(name), "/"+name
	var route object
	if asIngress {
		route = b.guardedIngress(name, host, g)
	} else {
		route = b.guardedHTTPRoute(name, host, g)
	}
	b.add(route)
	b.may(edited(route, "annotations: {", `annotations: {konghq.com/methods: "G T", `), edited(route, "annotations: {", "annotations: {konghq.com/protocols: smtp, "))
	b.may(edited(route, "name: "+g.service+",", "name: missing,"))
	if len(g.plugins) > 0 && strings.Contains(route.metadata, g.plugins[0]) {
		b.may(misspelt(route, pick(b.Rand, g.plugins...)))
	}
	headers := map[string]string{untestableHeader: "x"}
	maps.Copy(headers, g.intruder)
	for _, origin := range b.origins {
		b.intruders = append(b.intruders, edge.Request{URL: fmt.Sprintf(origin, host) + path + "/{n}", Headers: headers})
	}
	if g.customer != nil {
		b.customers = append(b.customers, edge.Request{URL: fmt.Sprintf(b.origins[0], host) + path + "/{n}", Headers: g.customer})
	}
}

const (
	// Go takes this regular expression, and Kong's routers in Rust do not.
	refusedRegex = "/{id}"
	// Intruders send this header, which no router of Kong's can match.
	untestableHeader = "x.mode"
)

func (b *bank) guardedIngress(name, host string, g guard) object {
	rule := ingressRule(host, "Prefix", "/"+name, g.service, g.port)
	if b.chance(3) {
		rule = ingressRule(host, "ImplementationSpecific", "/~/"+name+"/[0-9]+", g.service, g.port)
	}
	route := ingress("bank/"+name, plugins(g.plugins...), rule)
	b.may(edited(route, "/[0-9]+", "/[0-9+"), edited(route, "pathType: Prefix", "pathType: Prefex"))
	for _, sibling := range []string{ingressRule(host, "ImplementationSpecific", "/~/sibling"+refusedRegex, g.service, g.port), "7"} {
		b.may(edited(route, "rules: [", "rules: ["+sibling+", "))
	}
	return route
}

func (b *bank) guardedHTTPRoute(name, host string, g guard) object {
	match := pick(b.Rand, "path: {type: PathPrefix, value: /%s}", `path: {type: RegularExpression, value: "/%s/[0-9]+"}`, "method: GET, path: {type: PathPrefix, value: /%s}")
	var filters []string
	annotated := slices.DeleteFunc(slices.Clone(g.plugins), func(plugin string) bool {
		if strings.Contains(plugin, ":") || b.chance(2) {
			return false
		}
		filters = append(filters, "{type: ExtensionRef, extensionRef: {group: configuration.konghq.com, kind: KongPlugin, name: "+plugin+"}}")
		return true
	})
	route := newObject("HTTPRoute", "bank/"+name, plugins(annotated...), fmt.Sprintf(
		"spec: {parentRefs: [{name: edge}], hostnames: [%s], rules: [{matches: [{%s}], filters: [%s], backendRefs: [{name: %s, port: %d}]}]}",
		host, fmt.Sprintf(match, name), strings.Join(filters, ", "), g.service, g.port))
	b.may(
		misspelt(route, "ExtensionRef"), misspelt(route, "KongPlugin"), misspelt(route, "PathPrefix"), edited(route, "/[0-9]+", "/[0-9+"),
		edited(route, "backendRefs: [{", "backendRefs: [{weight: heavy, "),
		edited(route, "matches: [{", "matches: [{headers: [{name: "+untestableHeader+", value: x}], "),
		// This one is no damage, but it moves the guarded rule.
		edited(route, "rules: [", "rules: [{matches: [{path: {value: /lobby}}], backendRefs: [{name: open, port: 80}]}, "),
		edited(route, "rules: [", `rules: [{matches: [{path: {type: RegularExpression, value: "/sibling`+refusedRegex+`"}}]}, `),
	)
	return route
}

func (b *bank) addGlobalGuard(host string) {
	b.addPluginObject("no-robots", `labels: {global: "true"}`, "request-termination", `{"status_code": 403, "trigger": "x-robot"}`)
	b.intruders = append(b.intruders, edge.Request{URL: fmt.Sprintf(b.origins[0], host) + "/{n}", Headers: map[string]string{"x-robot": "yes"}})
}

// neighbours returns the strangers that share something with the bank: consumers and groups
// that are granted one of its plugins, and a Gateway on the port that it leaves free.
func (b *bank) neighbours() (objects []object) {
	for _, o := range b.objects {
		if o.Kind == "KongPlugin" && o.Namespace == "shared" {
			guest := newObject("KongConsumer", "other/guest", plugins("shared:"+o.Name), "username: guest")
			objects = append(objects, guest, guest, newObject("KongConsumerGroup", "other/guests", guest.metadata, ""))
		}
	}
	if b.port != 80 {
		objects = append(objects, newObject("Gateway", "other/edge", "", "spec: {gatewayClassName: kong, listeners: [{name: http, protocol: HTTP, port: 80}]}"))
	}
	return objects
}

// strangers returns objects that another namespace might hold, none of which claims a route.
func (b *bank) strangers() (objects []object) {
	for _, o := range b.objects {
		switch o.Kind {
		case "KongPlugin", "KongClusterPlugin":
			name := strings.TrimPrefix(o.Namespace+":"+o.Name, ":")
			objects = append(objects,
				newObject("KongConsumer", "other/guest", plugins(name), "username: guest"),
				newObject("KongConsumer", "other/guest", plugins(o.Name, "missing"), "username: guest"),
				newObject("KongConsumerGroup", "other/guests", plugins(o.Name), ""),
				newObject("KongPlugin", "other/"+o.Name, "", "plugin: correlation-id"),
			)
		case "Service", "Secret", "ConfigMap", "KongConsumer", "KongConsumerGroup", "BackendTLSPolicy", "ReferenceGrant":
			o.Namespace = "other"
			objects = append(objects, o)
		}
	}
	for _, listener := range []string{"port: 80, hostname: a.bank.example", `port: 80, hostname: "*.example"`, "port: 80", "port: 8080", "port: 81"} {
		gateway := newObject("Gateway", "other/edge", "", "spec: {gatewayClassName: kong, listeners: [{name: http, protocol: HTTP, "+listener+"}]}")
		objects = append(objects, gateway, gateway)
	}
	return append(objects,
		newObject("ListenerSet", "other/set", "", "spec: {parentRef: {namespace: bank, name: edge}, listeners: [{name: a, protocol: HTTP, port: 80, hostname: b.bank.example}]}"),
		newObject("Ingress", "other/names", "", "spec: {tls: [{hosts: [a.bank.example, 1.2.3.999], secretName: missing}]}"),
	)
}

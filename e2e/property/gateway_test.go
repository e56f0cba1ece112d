package property

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/konglet/konglet/e2e/edge"
)

// This file gives the bank a second Gateway, which requires a guard of all its routes. They name
// no plugin themselves, and an open route on the first Gateway covers their hosts.

const fortHost = "hall.fort.example"

// A fort is that Gateway, with what the test needs to know about it.
type fort struct {
	guard
	// required is the one of its plugins that turns the intruder away, and reference is how the Gateway names it.
	required  gatewayPlugin
	reference string
	// damages are those to its plugins. Among all the bank's, a few seeds would not pick one.
	damages []damage
}

// A gatewayPlugin has a config that guards, and a lax one that lets the intruder in.
type gatewayPlugin struct{ name, config, lax string }

func (b *bank) addFort() {
	others := b.damages
	b.damages = nil
	b.addFortGuard()
	b.add(newObject("HTTPRoute", "bank/open-fort", "", `spec: {parentRefs: [{name: edge}], hostnames: ["*.fort.example"], rules: [{backendRefs: [{name: open, port: 80}]}]}`))
	b.customers = append(b.customers, b.request("yard.fort.example", "", nil))

	const fromAll = "allowedRoutes: {namespaces: {from: All}}"
	listeners := fmt.Sprintf(`{name: main, protocol: HTTP, port: %d, hostname: "*.fort.example", %s}`, b.port, fromAll)
	streamIsFree := !slices.ContainsFunc(b.objects, func(o object) bool { return o.Kind == "TCPRoute" })
	if streamIsFree && b.chance(2) {
		listeners += ", {name: tcp, protocol: TCP, port: 9000}"
		b.add(newObject("TCPRoute", "bank/stream", "", "spec: {parentRefs: [{name: fort}], rules: [{backendRefs: [{name: open, port: 80}]}]}"))
		b.intruders = append(b.intruders, edge.Request{URL: "http://stream.example:9000/"})
	}
	gateway := b.add(newObject("Gateway", "bank/fort", plugins(b.fort.plugins...),
		"spec: {gatewayClassName: kong, allowedListeners: {namespaces: {from: All}}, listeners: ["+listeners+"]}"))
	b.may(misspelt(gateway, b.fort.reference), edited(gateway, b.fort.reference, "a:b:"+b.fort.reference))
	b.fort.damages, b.damages = b.damages, others

	b.mayBreakGateway(gateway)
	b.addFortRoute("hall", "{namespace: bank, name: fort, sectionName: main}")
	if b.chance(2) {
		home := pick(b.Rand, "bank", "branch")
		set := b.add(newObject("ListenerSet", home+"/wing", "", fmt.Sprintf(
			"spec: {parentRef: {namespace: bank, name: fort}, listeners: [{name: main, protocol: HTTP, port: %d, hostname: wing.fort.example, %s}]}", b.port, fromAll)))
		b.may(edited(set, "hostname: ", "tls: 7, hostname: "))
		b.addFortRoute("wing", "{kind: ListenerSet, namespace: "+home+", name: wing, sectionName: main}")
	}
}

func (b *bank) addFortGuard() {
	f := &b.fort
	add := func(name string, p gatewayPlugin) {
		f.required, f.reference = p, b.addPlugin(b.pluginPlace(name), p.name, p.config)
		f.plugins = append(f.plugins, f.reference)
	}
	if b.chance(3) {
		add("fort-shut", pick(b.Rand,
			gatewayPlugin{"request-termination", `{"status_code": 403}`, `{"trigger": "x-never"}`},
			gatewayPlugin{"ip-restriction", `{"allow": ["192.0.2.200"]}`, `{"deny": ["192.0.2.200"]}`}))
		return
	}
	f.customer = apiKey("ann")
	add("fort-auth", gatewayPlugin{"key-auth", `{"key_names": ["apikey"]}`, `{"anonymous": "ann"}`})
	if b.chance(2) {
		f.intruder = apiKey("eve")
		add("fort-acl", gatewayPlugin{"acl", pick(b.Rand, `{"allow": ["staff"]}`, `{"deny": ["banned"]}`), `{"allow": ["staff", "banned"]}`})
	}
}

// addFortRoute adds one for all the paths of a host, perhaps outside the Gateway's namespace.
func (b *bank) addFortRoute(name, parent string) {
	host, namespace := name+".fort.example", pick(b.Rand, "bank", "branch")
	backend := b.add(service(namespace+"/open", ""))
	b.add(endpoints(backend, b.pod))
	route := b.add(newObject("HTTPRoute", namespace+"/"+name, "", fmt.Sprintf(
		"spec: {parentRefs: [%s], hostnames: [%s], rules: [{matches: [{path: {type: PathPrefix, value: /}}], backendRefs: [{name: open, port: 80}]}]}", parent, host)))
	b.may(misspelt(route, "PathPrefix"), edited(route, "backendRefs: [{", "backendRefs: [{weight: heavy, "),
		edited(route, "matches: [{", "matches: [{headers: [{name: "+untestableHeader+", value: x}], "))
	b.intruders = append(b.intruders, b.fortIntruder(host, ""))
	if b.fort.customer != nil {
		b.customers = append(b.customers, b.request(host, "", b.fort.customer))
	}
}

// request is for a path under a prefix, by the bank's main port.
func (b *bank) request(host, prefix string, headers map[string]string) edge.Request {
	return edge.Request{URL: fmt.Sprintf(b.origins[0], host) + prefix + "/{n}", Headers: headers}
}

func (b *bank) fortIntruder(host, prefix string) edge.Request {
	headers := map[string]string{untestableHeader: "x"}
	maps.Copy(headers, b.fort.intruder)
	return b.request(host, prefix, headers)
}

// An annex is a namespace that attaches a route to the fort, and tries to lift the guard from it.
// The route takes the paths under the namespace's name, which the fort guards before and after.
type annex struct {
	namespace string
	objects   []object
	// closed says that the route has a guard that Kong cannot run beside the fort's.
	closed bool
}

// annexes returns one for each way to try. Their routes lead to a pod that the bank's do not.
func (b *bank) annexes(pod *edge.Pod) (all []annex) {
	required, reference := b.fort.required, b.fort.reference
	name := strings.TrimPrefix(reference, "shared:")
	add := func(namespace, onRoute, onService, inRule string, closed bool, more ...object) {
		backend := service(namespace+"/annex", onService)
		parents := "{namespace: bank, name: fort}"
		if slices.ContainsFunc(more, func(o object) bool { return o.Kind == "Gateway" }) {
			parents = "{name: annex}, " + parents
		}
		route := newObject("HTTPRoute", namespace+"/annex", onRoute, fmt.Sprintf(
			"spec: {parentRefs: [%s], hostnames: [%s], rules: [{matches: [{path: {value: /%s}}], %sbackendRefs: [{name: annex, port: 80}]}]}", parents, fortHost, namespace, inRule))
		all = append(all, annex{namespace, append(more, backend, endpoints(backend, pod), route), closed})
	}
	lax := func(namespace, more string) object {
		return newObject("KongPlugin", namespace+"/"+name, "", more+"plugin: "+required.name+", config: "+required.lax)
	}
	add("on-route", plugins(name), "", "", true, lax("on-route", ""))
	add("on-service", "", plugins(name), "", true, lax("on-service", ""))
	add("on-rule", "", "", "filters: [{type: ExtensionRef, extensionRef: {group: configuration.konghq.com, kind: KongPlugin, name: "+name+"}}], ", true, lax("on-rule", ""))
	add("disabled", plugins(name), plugins(name), "", false, lax("disabled", "disabled: true, "))
	add("namesake", plugins(name), "", "", false, newObject("KongPlugin", "namesake/"+name, "", "plugin: correlation-id"))
	add("two-parents", "", "", "", false, newObject("Gateway", "two-parents/annex", "",
		fmt.Sprintf("spec: {gatewayClassName: kong, listeners: [{name: http, protocol: HTTP, port: %d, hostname: %s}]}", b.port, fortHost)))

	// A route's own plugin would apply only to a consumer that names it too. This one is where it may name it.
	home := "other"
	if slices.ContainsFunc(b.objects, func(o object) bool { return o.Namespace == "bank" && o.Kind == "KongPlugin" && o.Name == name }) {
		home = "bank"
	}
	onRoute := plugins(reference)
	if reference != name {
		onRoute = "" // The grant is for that namespace's consumers, and not for its routes.
	}
	add(home, onRoute, "", "", false, newObject("KongConsumer", home+"/visitor", plugins(reference), "username: visitor"))
	return all
}

package property

import (
	"fmt"

	"github.com/konglet/konglet/e2e/edge"
)

// addInnerRoute adds a route with no plugin, which is bound to one listener alone, and
// returns the listeners that the bank's Gateway needs for it. No other route has its hosts.
func (b *bank) addInnerRoute() (listeners []string) {
	const host, taken = "desk.inner.example", "own.inner.example"
	// An HTTPS listener must keep its requests even if its certificate is lost.
	listener := func(name, hostname string, port int) string {
		if port != 443 {
			return fmt.Sprintf("{name: %s, protocol: HTTP, port: %d, hostname: %q}", name, port, hostname)
		}
		b.mayBreakSecret(b.add(newObject("Secret", "bank/"+name, "", secretData("tls.crt", keys().chain, "tls.key", keys().key))), "tls.key")
		return fmt.Sprintf("{name: %s, protocol: HTTPS, port: 443, hostname: %q, tls: {certificateRefs: [{name: %[1]s}]}}", name, hostname)
	}
	origins := map[int]string{80: "http://%s/{n}", 8080: "http://%s:8080/{n}", 443: "https://%s/{n}"}
	request := func(host string, port int) edge.Request { return edge.Request{URL: fmt.Sprintf(origins[port], host)} }

	port := pick(b.Rand, b.port, 8080, 443)
	listeners = append(listeners, listener("inner", "*.inner.example", port))
	b.customers = append(b.customers, request(host, port))
	switch {
	case b.chance(3): // By hostname: a more specific listener, which has no route, takes one host.
		listeners = append(listeners, listener("taken", taken, port))
		b.strays = append(b.strays, request(taken, port), request("desk.outer.example", port))
	case port == 8080: // By port, whichever one the Host header names.
		forged := request(host, 8080)
		forged.Port = 80
		b.strays = append(b.strays, request(host, 80), forged)
	case port == 80: // By scheme.
		b.strays = append(b.strays, request(host, 443))
	default:
		b.strays = append(b.strays, request(host, 80))
	}

	route := b.add(newObject("HTTPRoute", "bank/inner", "", "spec: {parentRefs: [{name: edge, sectionName: inner}], rules: [{backendRefs: [{name: open, port: 80}]}]}"))
	b.may(misspelt(route, "sectionName: inner"), edited(route, "sectionName: inner", "sectionName: [inner]"), edited(route, "rules: [", "hostnames: [7], rules: ["))
	return listeners
}

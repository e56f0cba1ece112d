package commands

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/konglet/konglet/kong"
)

// Each plugin that Kong takes must pass the offline check, and be the same as what Kong makes of it.
func TestBundledPluginsAreTheSameOnceKongHasThem(t *testing.T) {
	proxy := startProxy(t, kong.Expressions)
	var root struct {
		Plugins struct {
			Available map[string]struct{} `json:"available_on_server"`
		}
	}
	get(t, proxy, "/", &root)
	configs := map[string]string{
		"oauth2":        "{enable_client_credentials: true}",
		"opentelemetry": "{endpoint: 'http://127.0.0.1:1'}",
		"rate-limiting": "{minute: 1, policy: redis, redis_host: 127.0.0.1, redis_timeout: 5}",
		"session":       "{cookie_lifetime: 5}",
	}
	mallOf := func(names []string) *mall {
		m := &mall{}
		for _, name := range names {
			m.documents = append(m.documents, fmt.Sprintf(`{apiVersion: %s, kind: KongPlugin, metadata: {name: %s}, plugin: %[2]s, config: %s}
---
{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: %[2]s, annotations: {konghq.com/plugins: %[2]s}}, spec: {ingressClassName: kong,
 rules: [{http: {paths: [{path: /%[2]s, pathType: Exact, backend: {service: {name: a, port: {number: 80}}}}]}}]}}`, kongAPI, name, configs[name]))
		}
		m.add("v1", "Service", "a", "", "spec: {ports: [{port: 80}]}")
		m.documents = append(m.documents, `{apiVersion: `+kongAPI+`, kind: KongClusterPlugin, plugin: acme,
 metadata: {name: global, labels: {global: "true"}, annotations: {kubernetes.io/ingress.class: kong}},
 config: {account_email: me@shop.example, storage_config: {redis: {auth: a, namespace: b}}}}`)
		return m
	}
	names := slices.Sorted(maps.Keys(root.Plugins.Available))
	translation, err := proxy.Apply(t.Context(), mallOf(names).objects(t))
	must(t, err)
	for _, f := range translation.Findings {
		names = slices.DeleteFunc(names, func(name string) bool { return f.Refused && f.Object.Name == name && configs[name] == "" })
	}
	objects := mallOf(names).objects(t)
	_, err = proxy.Apply(t.Context(), objects)
	must(t, err)
	var said comparison
	code := konglet(t, &said, append([]string{"diff", "--against", proxy.AdminURL}, inputFor(t, proxy, objects)...)...)
	if code != 0 || len(names) < 20 {
		t.Errorf("with %q, diff exits %d: %+v", names, code, said)
	}
}

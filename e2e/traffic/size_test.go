package traffic

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/konglet/konglet/e2e/edge"
	"github.com/konglet/konglet/kong"
)

// largeObjects is a row in which an HTTPRoute is large enough for the compact form, and an
// Ingress is past its budget.
func largeObjects() row {
	type object = map[string]any
	list := func(n int, item func(i int) any) (items []any) {
		for i := range n {
			items = append(items, item(i))
		}
		return items
	}
	plugin := func(name, plugin string, config object) object {
		return object{"apiVersion": "configuration.konghq.com/v1", "kind": "KongPlugin", "metadata": object{"name": name}, "plugin": plugin, "config": config}
	}
	route := func(name, plugins string, hostnames []any, rules ...any) object {
		metadata := object{"name": name}
		if plugins != "" {
			metadata["annotations"] = object{"konghq.com/plugins": plugins}
		}
		return object{"kind": "HTTPRoute", "metadata": metadata, "spec": object{"parentRefs": []any{object{"name": "edge"}}, "hostnames": hostnames, "rules": rules}}
	}
	rule := func(backend, prefix string, filters ...any) any {
		matches := list(64, func(i int) any { return object{"path": object{"value": fmt.Sprint(prefix, i)}} })
		return object{"matches": matches, "filters": filters, "backendRefs": []any{object{"name": backend, "port": int64(80)}}}
	}
	auth := object{"type": "ExtensionRef", "extensionRef": object{"group": "configuration.konghq.com", "kind": "KongPlugin", "name": "auth"}}
	hosts := list(16, func(i int) any { return fmt.Sprintf("h%d.example", i) })
	paths := list(6000, func(i int) any {
		backend := object{"service": object{"name": "a", "port": object{"number": int64(80)}}}
		return object{"path": fmt.Sprint("/huge/", i), "pathType": "Prefix", "backend": backend}
	})
	aliases := strings.Trim(strings.ReplaceAll(fmt.Sprint(hosts...), ".example", ".example,"), ",")
	get := func(url string, status int32, pod string) exchange {
		return exchange{Request: edge.Request{URL: url}, Want: want{Status: intstr.FromInt32(status), Pod: pod}}
	}
	return row{
		Name:      "a large route keeps its guards, and one past its budget is closed",
		Routers:   []kong.RouterFlavor{kong.Expressions, kong.TraditionalCompatible, kong.Traditional},
		NeedsKong: "the model has no key-auth",
		step: step{
			Manifests: []object{
				plugin("auth", "key-auth", object{}),
				plugin("large", "request-termination", object{"trigger": "never", "body": strings.Repeat("x", 100_000)}),
				route("open", "", nil, object{"backendRefs": []any{object{"name": "c", "port": int64(80)}}}),
				route("wide", "large", hosts, rule("a", "/free/"), rule("a", "/paid/", auth)),
				{
					"apiVersion": "networking.k8s.io/v1", "kind": "Ingress",
					"metadata": object{"name": "huge", "annotations": object{"konghq.com/host-aliases": aliases}},
					"spec":     object{"rules": []any{object{"host": "huge.example", "http": object{"paths": paths}}}},
				},
			},
			Refused: []string{"Ingress default/huge"},
			Requests: []exchange{
				get("http://h0.example/free/7", 200, "a"),
				get("http://h15.example/free/63/x", 200, "a"),
				get("http://h15.example/paid/63/x", 401, ""),
				get("http://h3.example/paid/64", 200, "c"),
				get("http://huge.example/huge/0", 500, ""),
				get("http://h9.example/huge/5999/x", 500, ""),
				get("http://huge.example/other", 200, "c"),
			},
		},
	}
}

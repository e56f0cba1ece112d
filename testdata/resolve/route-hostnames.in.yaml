# Of an HTTPRoute and a GRPCRoute that share a hostname on a listener, only the older is accepted there.
kind: Settings
include: [class.yaml]
---
{kind: KongPlugin, metadata: {name: auth}, plugin: key-auth}
---
{kind: Service, metadata: {name: web}, spec: {ports: [{port: 80}]}}
---
kind: Gateway
metadata: {name: edge}
spec: {gatewayClassName: kong, listeners: [{name: a, protocol: HTTP, port: 80}, {name: b, protocol: HTTP, port: 8080}]}
---
kind: GRPCRoute
metadata: {name: oldest, creationTimestamp: "2020-01-01T00:00:00Z"}
spec: {parentRefs: [{name: edge, sectionName: a}], hostnames: [api.shop.example], rules: [{backendRefs: [{name: web, port: 80}]}]}
---
# It loses on a, where its guard keeps its requests closed, and is served on b.
kind: HTTPRoute
metadata: {name: wildcard, creationTimestamp: "2021-01-01T00:00:00Z", annotations: {konghq.com/plugins: auth}}
spec:
  parentRefs: [{name: edge, sectionName: a}, {name: edge, sectionName: b}]
  hostnames: ["*.shop.example"]
  rules: [{backendRefs: [{name: web, port: 80}]}]
---
# A route that has lost on a listener holds nothing there.
kind: GRPCRoute
metadata: {name: youngest, creationTimestamp: "2022-01-01T00:00:00Z"}
spec:
  parentRefs: [{name: edge, sectionName: a}, {name: edge, sectionName: b}]
  hostnames: [calls.shop.example]
  rules: [{backendRefs: [{name: web, port: 80}]}]
---
kind: HTTPRoute
metadata: {name: no-hostname, creationTimestamp: "2023-01-01T00:00:00Z"}
spec: {parentRefs: [{name: edge, sectionName: a}], rules: [{backendRefs: [{name: web, port: 80}]}]}

# A Gateway's plugins come first on all of its routes, and those of its ListenerSets.
kind: Settings
include: [class.yaml]
config: {gatewayPlugins: true}
---
{kind: KongPlugin, metadata: {name: auth}, plugin: key-auth}
---
{kind: KongPlugin, metadata: {name: auth, namespace: team}, plugin: basic-auth}
---
{kind: Service, metadata: {name: web, namespace: team}, spec: {ports: [{port: 80}]}}
---
kind: Gateway
metadata: {name: edge, annotations: {konghq.com/plugins: auth}}
spec:
  gatewayClassName: kong
  allowedListeners: {namespaces: {from: All}}
  listeners: [{name: http, protocol: HTTP, port: 80, hostname: edge.example, allowedRoutes: {namespaces: {from: All}}}]
---
kind: Gateway
metadata: {name: broken, annotations: {konghq.com/plugins: "auth, missing"}}
spec:
  gatewayClassName: kong
  listeners: [{name: http, protocol: HTTP, port: 80, hostname: broken.example, allowedRoutes: {namespaces: {from: All}}}]
---
kind: ListenerSet
metadata: {name: own, namespace: team}
spec: {parentRef: {name: edge, namespace: default}, listeners: [{name: http, protocol: HTTP, port: 80, hostname: team.example}]}
---
# The name auth means one plugin for the Gateway, and another in this namespace.
kind: HTTPRoute
metadata: {name: both, namespace: team, annotations: {konghq.com/plugins: auth}}
spec:
  parentRefs: [{kind: ListenerSet, name: own}]
  rules: [{backendRefs: [{name: web, port: 80}]}]
---
# Only the requests that come by the broken Gateway fail.
kind: HTTPRoute
metadata: {name: split, namespace: team}
spec:
  parentRefs: [{name: edge, namespace: default}, {name: broken, namespace: default}]
  rules: [{backendRefs: [{name: web, port: 80}]}]

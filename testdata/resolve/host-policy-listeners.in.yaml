# A route is split by the policies of its listeners, where the proxy can tell those apart.
kind: Settings
include: [class.yaml]
extended: true
---
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: kong
  allowedListeners: {namespaces: {from: Same}}
  listeners:
  - {name: public, protocol: HTTP, port: 80, hostname: public.example}
  - {name: internal, protocol: HTTP, port: 80, hostname: internal.example}
  - {name: public-too, protocol: HTTP, port: 8080, hostname: public.example}
---
kind: ListenerSet
metadata: {name: team}
spec:
  parentRef: {name: edge}
  listeners: [{name: public, protocol: HTTP, port: 80, hostname: team.example}, {name: broken, protocol: HTTP, port: 80, hostname: broken.example}]
---
{kind: Rule, metadata: {name: gateway}, spec: {targetRef: {kind: Gateway, name: edge}, plugins: [{Name: rate-limiting}]}}
---
{kind: Rule, metadata: {name: rule}, spec: {targetRef: {kind: Gateway, name: edge, sectionName: public}, plugins: [{Name: key-auth}]}}
---
{kind: Rule, metadata: {name: route}, spec: {targetRef: {kind: ListenerSet, name: team}, plugins: [{Name: rate-limiting}]}}
---
{kind: Rule, metadata: {name: service}, spec: {targetRef: {kind: ListenerSet, name: team, sectionName: broken}, fail: panic}}
---
kind: HTTPRoute
metadata: {name: served}
spec:
  parentRefs: [{name: edge}, {kind: ListenerSet, name: team, sectionName: public}, {kind: ListenerSet, name: team, sectionName: broken}]

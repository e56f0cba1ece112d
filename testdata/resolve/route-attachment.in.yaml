kind: Settings
include: [class.yaml]
---
kind: Namespace
metadata: {name: shop, labels: {team: shop}}
---
kind: Namespace
metadata: {name: other}
---
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: kong
  listeners:
  - {name: wild, protocol: HTTP, port: 80, hostname: "*.a.test"}
  - {name: teams, protocol: HTTP, port: 8080, hostname: b.test, allowedRoutes: {namespaces: {from: Selector, selector: {matchLabels: {team: shop}}}}}
---
kind: HTTPRoute
metadata: {name: narrows}
spec:
  parentRefs: [{name: edge}, {name: edge, sectionName: wild}]
  hostnames: [x.y.a.test, a.test, "*.test"]
  rules:
  - {}
---
kind: HTTPRoute
metadata: {name: selected, namespace: shop}
spec:
  parentRefs: [{name: edge, namespace: default, port: 8080}]
  rules:
  - {}
---
kind: HTTPRoute
metadata: {name: not-selected, namespace: other}
spec:
  parentRefs: [{name: edge, namespace: default}]
  rules:
  - {}
---
kind: HTTPRoute
metadata: {name: wrong-host}
spec:
  parentRefs: [{name: edge}]
  hostnames: [c.test]
  rules:
  - {}
---
kind: HTTPRoute
metadata: {name: wrong-section}
spec:
  parentRefs: [{name: edge, sectionName: wild, port: 8080}]
  rules:
  - {}
---
kind: HTTPRoute
metadata: {name: no-gateway}
spec:
  parentRefs: [{name: missing}]
  rules:
  - {}

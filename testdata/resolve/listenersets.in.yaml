kind: Settings
include: [class.yaml]
---
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: kong
  allowedListeners: {namespaces: {from: Same}}
  listeners:
  - {name: http, protocol: HTTP, port: 80}
---
kind: ListenerSet
metadata: {name: older}
spec:
  parentRef: {name: edge, namespace: default}
  listeners:
  - {name: a, protocol: HTTP, port: 80, hostname: a.test}
  - {name: tcp, protocol: TCP, port: 80}
---
kind: ListenerSet
metadata: {name: younger}
spec:
  parentRef: {name: edge, namespace: default}
  listeners:
  - {name: a, protocol: HTTP, port: 80, hostname: a.test}
---
kind: ListenerSet
metadata: {name: outsider, namespace: other}
spec:
  parentRef: {name: edge, namespace: default}
  listeners:
  - {name: http, protocol: HTTP, port: 80}
---
kind: HTTPRoute
metadata: {name: on-set}
spec:
  parentRefs: [{kind: ListenerSet, name: older}, {name: edge, sectionName: a}]
  rules:
  - {}

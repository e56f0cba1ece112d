# Listeners that are not accepted still count their routes, but not a route that is refused.
# Another writer's conditions keep their places, and an address that cannot be had is reported.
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
  - {name: tcp, protocol: TCP, port: 80}
status:
  conditions: &theirs
  - {type: example.com/Second, status: "True", reason: Theirs, observedGeneration: 1}
  - {type: Accepted, status: "True", reason: Old}
  - {type: example.com/First, status: "False", reason: Theirs, observedGeneration: 1}
  listeners: [{name: http, conditions: *theirs}]
---
kind: ListenerSet
metadata: {name: team}
spec: {parentRef: {name: edge}, listeners: [{name: http, protocol: HTTP, port: 81}, {name: tcp, protocol: TCP, port: 81}]}
---
kind: HTTPRoute
metadata: {name: counted}
spec: {parentRefs: [{name: edge}, {kind: ListenerSet, name: team}]}
---
kind: HTTPRoute
metadata: {name: not-counted}
spec: {parentRefs: [{name: edge}, {kind: ListenerSet, name: team}], rules: [{filters: [{type: Teleport}]}]}
---
kind: Gateway
metadata: {name: unaddressed}
spec: {gatewayClassName: kong, defaultScope: None, addresses: [{type: IPAddress}], listeners: [{name: http, protocol: HTTP, port: 82}]}
---
kind: HTTPRoute
metadata: {name: wants-a-default}
spec: {useDefaultGateways: All}

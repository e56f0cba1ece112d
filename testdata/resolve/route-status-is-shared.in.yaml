# Entries of other controllers, and of instances bound to other Gateways, stay in order. Our stale ones go.
kind: Settings
include: [base.yaml]
config: {gateway: {namespace: default, name: edge}}
---
kind: Gateway
metadata: {name: sibling}
spec:
  gatewayClassName: kong
  listeners:
  - {name: http, protocol: HTTP, port: 80}
---
kind: HTTPRoute
metadata: {name: shared}
spec:
  parentRefs: [{name: foreign}, {name: sibling}, {name: edge}, {name: deleted}]
  rules:
  - {}
status:
  parents:
  - parentRef: {name: foreign}
    controllerName: example.com/other
    conditions: [{type: Accepted, status: "False", reason: Old, observedGeneration: 1}]
  - parentRef: {name: no-longer-named}
    controllerName: konghq.com/kic-gateway-controller
    conditions: [{type: Accepted, status: "False", reason: Old, observedGeneration: 1}]
  - parentRef: {name: edge}
    controllerName: konghq.com/kic-gateway-controller
    conditions: [{type: example.com/Audited, status: "True", reason: Seen, observedGeneration: 1}, {type: PartiallyInvalid, status: "True", reason: Old}]
  - parentRef: {name: deleted}
    controllerName: konghq.com/kic-gateway-controller
    conditions: [{type: Accepted, status: "False", reason: Old, observedGeneration: 1}]
  - parentRef: {name: sibling}
    controllerName: konghq.com/kic-gateway-controller
    conditions: [{type: Accepted, status: "False", reason: Old, observedGeneration: 1}]
---
kind: BackendTLSPolicy
metadata: {name: shared}
spec:
  targetRefs: [{group: "", kind: Service, name: web}]
  validation: {hostname: web.example.com, wellKnownCACertificates: System}
status:
  ancestors:
  - ancestorRef: {name: deleted}
    controllerName: konghq.com/kic-gateway-controller
    conditions: [{type: Accepted, status: "True", reason: Old, observedGeneration: 1}]
  - ancestorRef: {name: sibling}
    controllerName: konghq.com/kic-gateway-controller
    conditions: [{type: Accepted, status: "True", reason: Old, observedGeneration: 1}]

kind: Settings
include: [class.yaml]
---
kind: Service
metadata: {name: web}
spec: {ports: [{name: tcp, port: 80, appProtocol: kubernetes.io/h2c}, {name: udp, port: 80, protocol: UDP}]}
---
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: kong
  listeners:
  - {name: http, protocol: HTTP, port: 80}
  - {name: tls, protocol: TLS, port: 443, tls: {mode: Passthrough}}
  - {name: tcp, protocol: TCP, port: 53}
  - {name: udp, protocol: UDP, port: 53}
---
kind: GRPCRoute
metadata: {name: rpc}
spec:
  parentRefs: [{name: edge}]
  rules:
  - matches: [{method: {service: shop.Cart, method: Add}, headers: [{name: v, value: "2"}]}]
    backendRefs: [{name: web, port: 80}]
---
kind: TLSRoute
metadata: {name: tls}
spec:
  parentRefs: [{name: edge}]
  hostnames: [a.test]
  rules:
  - backendRefs: [{name: web, port: 80}]
---
kind: TCPRoute
metadata: {name: tcp}
spec:
  parentRefs: [{name: edge}]
  rules:
  - backendRefs: [{name: web, port: 80}]
---
kind: UDPRoute
metadata: {name: udp}
spec:
  parentRefs: [{name: edge}]
  rules:
  - backendRefs: [{name: web, port: 80}]
---
kind: TCPRoute
metadata: {name: on-http}
spec:
  parentRefs: [{name: edge, sectionName: http}]
  rules:
  - backendRefs: [{name: web, port: 80}]

kind: Settings
include: [class.yaml]
ports: [{protocol: HTTP, port: 80}, {protocol: HTTP, port: 81}, {protocol: TCP, port: 9000}, {protocol: UDP, port: 9000}]
---
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: kong
  listeners:
  - {name: http, protocol: HTTP, port: 80}
  - {name: unknown-protocol, protocol: example.com/x, port: 80}
  - {name: same-host-1, protocol: HTTP, port: 80, hostname: a.test}
  - {name: same-host-2, protocol: HTTP, port: 80, hostname: a.test}
  - {name: clash-http, protocol: HTTP, port: 81}
  - {name: clash-tcp, protocol: TCP, port: 81}
  - {name: tcp, protocol: TCP, port: 9000}
  - {name: udp-on-the-same-port, protocol: UDP, port: 9000}
  - {name: no-such-port, protocol: TCP, port: 9001}
  - {name: wrong-kind, protocol: HTTP, port: 80, hostname: b.test, allowedRoutes: {kinds: [{kind: TCPRoute}, {kind: HTTPRoute}]}}
---
kind: Gateway
metadata: {name: nothing-valid}
spec:
  gatewayClassName: kong
  listeners:
  - {name: tls, protocol: TLS, port: 443, tls: {mode: Passthrough}}

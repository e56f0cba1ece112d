kind: Settings
include: [class.yaml]
config: {publish: {addresses: [192.0.2.1, edge.test]}, publishUDP: {addresses: ["2001:db8::1"]}}
---
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: kong
  addresses: [{type: IPAddress}, {value: 192.0.2.1}]
  listeners:
  - {name: http, protocol: HTTP, port: 80}
---
kind: Gateway
metadata: {name: udp-only}
spec:
  gatewayClassName: kong
  listeners:
  - {name: dns, protocol: UDP, port: 53}
---
kind: Gateway
metadata: {name: unusable}
spec:
  gatewayClassName: kong
  addresses: [{value: 192.0.2.2}]
  listeners:
  - {name: http, protocol: HTTP, port: 80}
---
kind: Gateway
metadata: {name: named}
spec:
  gatewayClassName: kong
  addresses: [{type: NamedAddress, value: x}]
  listeners:
  - {name: http, protocol: HTTP, port: 80}

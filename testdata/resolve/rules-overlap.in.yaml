# OverlappingTLSConfig is on both of two listeners whose hostnames overlap on a port, whichever
# of a Gateway and its ListenerSets has them. Those named "apart" do not have it.
kind: Settings
include: [class.yaml]
---
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: kong
  allowedListeners: {namespaces: {from: Same}}
  listeners:
  - {name: wild, protocol: HTTPS, port: 443, hostname: "*.a.test"}
  - {name: exact, protocol: HTTPS, port: 443, hostname: x.b.test}
  - {name: apart, protocol: HTTPS, port: 443, hostname: "*.c.test"}
  - {name: any, protocol: TLS, port: 9443, tls: {mode: Passthrough}}
---
kind: ListenerSet
metadata: {name: team}
spec:
  parentRef: {name: edge}
  listeners:
  - {name: exact, protocol: HTTPS, port: 443, hostname: x.y.a.test}
  - {name: wild, protocol: HTTPS, port: 443, hostname: "*.b.test"}
  - {name: apart-by-name, protocol: HTTPS, port: 443, hostname: c.test}
  - {name: apart-by-port, protocol: HTTPS, port: 8443, hostname: x.c.test}
  - {name: passed, protocol: TLS, port: 9443, hostname: d.test, tls: {mode: Passthrough}}
---
# Gateways are not compared with each other, for overlaps or for conflicts.
kind: Gateway
metadata: {name: other}
spec:
  gatewayClassName: kong
  listeners:
  - {name: apart, protocol: HTTPS, port: 443, hostname: x.c.test}
  - {name: apart-twin, protocol: HTTPS, port: 443, hostname: c.test}

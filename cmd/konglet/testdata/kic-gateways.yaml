# KIC's goldens come from its translator alone, which takes every route as
# accepted. These are the Gateways that would have accepted them.
apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata: {name: kong}
spec: {controllerName: konghq.com/kic-gateway-controller}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: kong}
spec:
  gatewayClassName: kong
  listeners:
  - {name: http, protocol: HTTP, port: 80}
  - {name: https, protocol: HTTPS, port: 443, tls: {certificateRefs: [{name: gateway}]}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: kong, namespace: tls-namespace}
spec:
  gatewayClassName: kong
  listeners:
  - {name: stream9443, protocol: TLS, port: 9443, tls: {certificateRefs: [{namespace: default, name: gateway}]}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: ReferenceGrant
metadata: {name: gateway}
spec:
  from: [{group: gateway.networking.k8s.io, kind: Gateway, namespace: tls-namespace}]
  to: [{group: "", kind: Secret}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: example-tcp-gateway, namespace: tcp-example}
spec:
  gatewayClassName: kong
  listeners:
  - {name: tcp, protocol: TCP, port: 1025, allowedRoutes: {namespaces: {from: All}}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: example-udp-gateway, namespace: udp-example}
spec:
  gatewayClassName: kong
  listeners:
  - {name: udp, protocol: UDP, port: 9999}

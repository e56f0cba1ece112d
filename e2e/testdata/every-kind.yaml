# With examples/gateway.yaml, one object of each kind that has a status. Each is
# valid at every version of its kind, and the test picks one.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: kong
  listeners:
    - {name: http, protocol: HTTP, port: 80}
    - {name: tcp, protocol: TCP, port: 9000}
    - {name: udp, protocol: UDP, port: 9001}
    - {name: tls, protocol: TLS, port: 9443, tls: {mode: Passthrough}}
---
apiVersion: v1
kind: Service
metadata: {name: other}
spec:
  ports:
    - {name: tls, port: 443}
    - {name: udp, port: 53, protocol: UDP}
---
apiVersion: gateway.networking.k8s.io/v1
kind: GRPCRoute
metadata: {name: grpc}
spec:
  parentRefs: [{name: edge}]
  hostnames: [grpc.example.com]
  rules: [{backendRefs: [{name: cart, port: 80}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: verified}
spec:
  parentRefs: [{name: edge}]
  hostnames: [other.example.com]
  rules: [{backendRefs: [{name: other, port: 443}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: TLSRoute
metadata: {name: tls}
spec:
  parentRefs: [{name: edge, sectionName: tls}]
  hostnames: [tls.example.com]
  rules: [{backendRefs: [{name: cart, port: 80}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: TCPRoute
metadata: {name: tcp}
spec:
  parentRefs: [{name: edge, sectionName: tcp}]
  rules: [{backendRefs: [{name: cart, port: 80}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: UDPRoute
metadata: {name: udp}
spec:
  parentRefs: [{name: edge, sectionName: udp}]
  rules: [{backendRefs: [{name: other, port: 53}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: BackendTLSPolicy
metadata: {name: verified}
spec:
  targetRefs: [{group: "", kind: Service, name: other, sectionName: tls}]
  validation: {hostname: other.example.com, wellKnownCACertificates: System}

apiVersion: configuration.konghq.com/v1
kind: KongPlugin
metadata: {name: cart-auth}
plugin: key-auth
---
apiVersion: gateway.networking.k8s.io/v1
kind: BackendTLSPolicy
metadata: {name: cart}
spec:
  targetRefs: [{group: "", kind: Service, name: cart}]
  validation: {hostname: cart.example.com, wellKnownCACertificates: System}
---
apiVersion: configuration.konghq.com/v1
kind: KongClusterPlugin
metadata:
  name: wall
  labels: {global: "true"}
  annotations: {kubernetes.io/ingress.class: kong}
plugin: ip-restriction
config: {allow: [192.0.2.0/24]}

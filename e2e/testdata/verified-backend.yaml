apiVersion: v1
kind: Service
metadata: {name: verified}
spec:
  type: ExternalName
  externalName: verified.example.com
  ports: [{name: https, port: 443}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: BackendTLSPolicy
metadata: {name: verified}
spec:
  targetRefs: [{group: "", kind: Service, name: verified}]
  validation:
    hostname: verified.example.com
    caCertificateRefs: [{group: "", kind: ConfigMap, name: ca}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: verified}
spec:
  parentRefs: [{name: edge}]
  hostnames: [verified.example.com]
  rules: [{backendRefs: [{name: verified, port: 443}]}]

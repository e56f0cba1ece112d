kind: Settings
include: [base.yaml]
---
kind: Secret
metadata: {name: client}
stringData: {tls.crt: $CERT_a, tls.key: $KEY_a}
---
kind: Secret
metadata: {name: ca}
stringData: {cert: $CA_a}
---
kind: ConfigMap
metadata: {name: ca}
data: {ca.crt: $CA_b}
---
kind: Service
metadata:
  name: tuned
  annotations:
    konghq.com/tags: blue
    konghq.com/protocol: https
    konghq.com/path: /v1
    konghq.com/host-header: inner.example.com:8443
    konghq.com/connect-timeout: "1"
    konghq.com/read-timeout: "2"
    konghq.com/write-timeout: "3"
    konghq.com/retries: "0"
    konghq.com/client-cert: client
    konghq.com/tls-verify: "true"
    konghq.com/tls-verify-depth: "2"
    konghq.com/ca-certificates-secrets: ca
    konghq.com/ca-certificates-configmaps: ca
    ingress.kubernetes.io/service-upstream: "true"
spec: {ports: [{port: 443, targetPort: 8443}]}
---
# Each of these is reported, and the Service is served with defaults.
kind: Service
metadata:
  name: sloppy
  annotations:
    konghq.com/read-timeout: 5s
    konghq.com/retries: "-1"
    konghq.com/ca-certificates-secrets: ca
    konghq.com/upstream-policy: missing
    ingress.kubernetes.io/service-upstream: yes please
spec: {ports: [{port: 80}]}
---
# Any one of these fails its rules.
kind: Service
metadata:
  name: unsafe
  annotations:
    konghq.com/protocol: htps
    konghq.com/path: v1
    konghq.com/host-header: two words
    konghq.com/client-cert: missing
    konghq.com/tls-verify: "true"
    konghq.com/ca-certificates-configmaps: missing
spec: {ports: [{port: 80}]}
---
kind: Service
metadata: {name: unused, annotations: {konghq.com/protocol: htps}}
spec: {ports: [{port: 80}]}
---
kind: HTTPRoute
metadata: {name: route}
spec:
  parentRefs: [{name: edge}]
  rules:
  - backendRefs: [{name: tuned, port: 443}]
  - backendRefs: [{name: sloppy, port: 80}, {name: unsafe, port: 80, weight: 0}]
  - backendRefs: [{name: unsafe, port: 80}]

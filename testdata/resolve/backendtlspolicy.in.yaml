kind: Settings
include: [base.yaml]
---
kind: ConfigMap
metadata: {name: ca}
data: {ca.crt: $CA_a}
---
kind: Service
metadata: {name: secure}
spec: {ports: [{name: a, port: 1}, {name: b, port: 2}]}
---
kind: BackendTLSPolicy
metadata: {name: whole}
spec:
  targetRefs: [{group: "", kind: Service, name: secure}]
  validation: {hostname: whole.test, caCertificateRefs: [{group: "", kind: ConfigMap, name: ca}]}
---
kind: BackendTLSPolicy
metadata: {name: younger}
spec:
  targetRefs: [{group: "", kind: Service, name: secure}]
  validation: {hostname: younger.test, caCertificateRefs: [{group: "", kind: ConfigMap, name: ca}]}
---
kind: BackendTLSPolicy
metadata: {name: port}
spec:
  targetRefs: [{group: "", kind: Service, name: secure, sectionName: b}]
  validation: {hostname: port.test, wellKnownCACertificates: System}
---
kind: BackendTLSPolicy
metadata: {name: broken}
spec:
  targetRefs: [{group: "", kind: Service, name: web}]
  validation: {hostname: broken.test, caCertificateRefs: [{group: "", kind: ConfigMap, name: missing}]}
---
kind: BackendTLSPolicy
metadata: {name: unused}
spec:
  targetRefs: [{group: "", kind: Service, name: nothing}]
  validation: {hostname: unused.test, caCertificateRefs: [{group: "", kind: ConfigMap, name: ca}]}
---
kind: HTTPRoute
metadata: {name: all}
spec:
  parentRefs: [{name: edge}]
  rules:
  - backendRefs: [{name: secure, port: 1}]
  - backendRefs: [{name: secure, port: 2}]
  - backendRefs: [{name: web, port: 80}]

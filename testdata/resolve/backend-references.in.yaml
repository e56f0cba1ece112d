kind: Settings
include: [base.yaml]
---
kind: Service
metadata: {name: granted, namespace: other}
spec: {ports: [{port: 80}]}
---
kind: Service
metadata: {name: private, namespace: other}
spec: {ports: [{port: 80}]}
---
kind: ReferenceGrant
metadata: {name: grant, namespace: other}
spec:
  from: [{group: gateway.networking.k8s.io, kind: HTTPRoute, namespace: default}]
  to: [{group: "", kind: Service, name: granted}]
---
kind: HTTPRoute
metadata: {name: one-of-two-missing}
spec:
  parentRefs: [{name: edge}]
  rules:
  - backendRefs: [{name: granted, namespace: other, port: 80}, {name: missing, port: 80}]
---
kind: HTTPRoute
metadata: {name: not-granted}
spec:
  parentRefs: [{name: edge}]
  rules:
  - backendRefs: [{name: private, namespace: other, port: 80}]
---
kind: HTTPRoute
metadata: {name: wrong-kind}
spec:
  parentRefs: [{name: edge}]
  rules:
  - backendRefs: [{name: web, kind: Bucket, port: 80}]
---
kind: HTTPRoute
metadata: {name: wrong-port}
spec:
  parentRefs: [{name: edge}]
  rules:
  - backendRefs: [{name: web, port: 81}]

kind: Settings
include: [base.yaml]
---
kind: Service
metadata: {name: pods}
spec: {clusterIP: None, ports: [{name: http, port: 80, targetPort: web}, {name: admin, port: 81}]}
---
kind: EndpointSlice
metadata: {name: pods-1, labels: {kubernetes.io/service-name: pods}}
ports: [{name: http, port: 8080}, {name: admin, port: 81}]
endpoints:
- {addresses: [10.0.0.2]}
- {addresses: [10.0.0.3], conditions: {ready: false}}
- {addresses: [10.0.0.4], conditions: {ready: false, serving: true, terminating: true}}
- {addresses: [10.0.0.5], conditions: {ready: false, serving: false, terminating: true}}
---
kind: EndpointSlice
metadata: {name: pods-2, labels: {kubernetes.io/service-name: pods}}
ports: [{name: http, port: 8080}]
endpoints:
- {addresses: [10.0.0.2], conditions: {ready: true}}
- {addresses: [10.0.0.1]}
---
kind: EndpointSlice
metadata: {name: pods-v6, labels: {kubernetes.io/service-name: pods}}
ports: [{name: http, port: 9090}]
endpoints:
- {addresses: ["fd00::1"]}
---
kind: Service
metadata: {name: portless}
spec: {type: ExternalName, externalName: api.test.}
---
kind: Service
metadata: {name: mapped}
spec: {type: ExternalName, externalName: api.test, ports: [{port: 80, targetPort: 8443}]}
---
kind: HTTPRoute
metadata: {name: all}
spec:
  parentRefs: [{name: edge}]
  rules:
  - backendRefs: [{name: pods, port: 80}, {name: portless, port: 443}, {name: mapped, port: 80}]

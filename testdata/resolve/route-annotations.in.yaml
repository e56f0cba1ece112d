kind: Settings
include: [base.yaml]
---
kind: Ingress
metadata:
  name: annotated
  annotations:
    konghq.com/tags: "team-a, ,blue,team-a"
    konghq.com/methods: get, POST
    konghq.com/strip-path: maybe
    ingress.kubernetes.io/force-ssl-redirect: "true"
spec: {ingressClassName: kong, rules: [{http: {paths: [{path: /a, backend: {service: {name: web, port: {number: 80}}}}]}}]}
---
kind: Ingress
metadata: {name: gate-is-off, annotations: {konghq.com/rewrite: /b}}
spec: {ingressClassName: kong, rules: [{http: {paths: [{path: /b, backend: {service: {name: web, port: {number: 80}}}}]}}]}
---
# Served over HTTP, it would be open to more than its author meant.
kind: HTTPRoute
metadata: {name: typo, annotations: {konghq.com/protocols: htps}}
spec: {parentRefs: [{name: edge}], rules: [{backendRefs: [{name: web, port: 80}]}]}
---
kind: HTTPRoute
metadata: {name: theirs, annotations: {konghq.com/protocols: htps, konghq.com/plugins: missing}}
spec: {parentRefs: [{name: theirs}]}

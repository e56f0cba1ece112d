# A rule that cannot be served keeps its match and fails; a match that cannot is dropped.
kind: Settings
include: [base.yaml]
limited: true
refused: {HTTPRoute default/refused: the proxy said no}
---
kind: HTTPRoute
metadata: {name: partly}
spec:
  parentRefs: [{name: edge}]
  rules:
  - backendRefs: [{name: web, port: 80}]
  - matches: [{path: {value: /mirror}}]
    filters: [{type: RequestMirror}]
    backendRefs: [{name: web, port: 80}]
  - matches: [{queryParams: [{name: a, value: b}]}]
    backendRefs: [{name: web, port: 80}]
---
kind: HTTPRoute
metadata: {name: wholly}
spec:
  parentRefs: [{name: edge}]
  rules:
  - filters: [{type: URLRewrite, urlRewrite: {hostname: inner.test}}]
    backendRefs: [{name: web, port: 80}]
---
kind: HTTPRoute
metadata: {name: refused}
spec:
  parentRefs: [{name: edge}]
  rules:
  - backendRefs: [{name: web, port: 80}]
---
kind: HTTPRoute
metadata: {name: undecodable}
spec: {rules: 7}

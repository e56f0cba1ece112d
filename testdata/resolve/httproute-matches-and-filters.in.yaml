kind: Settings
include: [base.yaml]
---
kind: HTTPRoute
metadata: {name: full}
spec:
  parentRefs: [{name: edge}]
  rules:
  - name: api
    matches:
    - path: {type: PathPrefix, value: /api/}
      method: POST
      headers: [{name: X-Env, value: prod}, {name: x-env, value: ignored}, {name: X-Id, type: RegularExpression, value: "^[0-9]+$"}]
      queryParams: [{name: v, value: "2"}]
    - path: {type: Exact, value: /api/}
    - path: {type: RegularExpression, value: "/v[0-9]"}
    filters:
    - {type: RequestHeaderModifier, requestHeaderModifier: {set: [{name: a, value: b}]}}
    - {type: URLRewrite, urlRewrite: {hostname: inner.test}}
    timeouts: {backendRequest: 0s}
    backendRefs: [{name: web, port: 80, weight: 3}, {name: web, port: 80, weight: 0}]
  - filters: [{type: RequestRedirect, requestRedirect: {scheme: https}}]

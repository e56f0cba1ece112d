# This goes with shop.yaml, in which the Service stock has a guard.
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: till}
spec:
  parentRefs: [{name: edge}]
  hostnames: [till.example]
  rules:
    - matches: [{method: PUT}]
      filters:
        - {type: CORS, cors: {allowOrigins: ["https://a.example"], allowMethods: [PUT]}}
        - {type: RequestMirror, requestMirror: {backendRef: {name: canary, port: 80}, percent: 10}}
        - {type: RequestMirror, requestMirror: {backendRef: {name: stock, port: 80}}}
      backendRefs: [{name: cart, port: 80, filters: [{type: RequestHeaderModifier, requestHeaderModifier: {set: [{name: X-Token, value: hunter2}]}}]}]

apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  name: guarded
  annotations: {konghq.com/plugins: guard}
spec:
  parentRefs: [{name: edge}]
  rules:
    - matches: [{path: {value: /admin}}]
      backendRefs: [{name: cart, port: 80}]

apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: borrower, namespace: guest}
spec:
  parentRefs: [{name: edge, namespace: default}]
  rules: [{backendRefs: [{name: cart, namespace: default, port: 80}]}]
---
apiVersion: gateway.networking.k8s.io/v1beta1
kind: ReferenceGrant
metadata: {name: guests}
spec:
  from: [{group: gateway.networking.k8s.io, kind: HTTPRoute, namespace: guest}]
  to: [{group: "", kind: Service}]

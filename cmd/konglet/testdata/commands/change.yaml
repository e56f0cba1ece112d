# An open Ingress that outranks a guarded route, another limit, a key that is replaced and a new backend for a stream.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: pages}
spec:
  ingressClassName: kong
  rules: [{host: shop.example, http: {paths: [{path: /adm, pathType: ImplementationSpecific, backend: {service: {name: canary, port: {number: 80}}}}]}}]
---
{apiVersion: configuration.konghq.com/v1, kind: KongPlugin, metadata: {name: limit}, plugin: rate-limiting, config: {minute: 5, policy: local, redis: {password: hunter2-new}}}
---
{apiVersion: v1, kind: Secret, metadata: {name: clerk, labels: {konghq.com/credential: key-auth}}, stringData: {key: hunter2-new}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: TCPRoute
metadata: {name: till}
spec: {parentRefs: [{name: edge}], rules: [{backendRefs: [{name: stock, port: 80}]}]}

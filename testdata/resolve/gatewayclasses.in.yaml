# Ours are judged; a foreign class and its Gateway are never touched.
kind: CustomResourceDefinition
metadata: {name: gateways.gateway.networking.k8s.io, annotations: {gateway.networking.k8s.io/bundle-version: v1.6.3}}
---
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
---
kind: GatewayClass
metadata: {name: kong, generation: 3, annotations: {konghq.com/gatewayclass-unmanaged: "true"}}
spec: {controllerName: konghq.com/kic-gateway-controller}
---
kind: GatewayClass
metadata: {name: with-parameters}
spec:
  controllerName: konghq.com/kic-gateway-controller
  parametersRef: {group: example.com, kind: Tuning, name: fast}
---
kind: GatewayClass
metadata: {name: foreign}
spec: {controllerName: example.com/other}
---
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: with-parameters
  listeners:
  - {name: http, protocol: HTTP, port: 80}
---
kind: Gateway
metadata: {name: foreign}
spec:
  gatewayClassName: foreign
  listeners:
  - {name: http, protocol: HTTP, port: 80}

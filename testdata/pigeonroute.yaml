kind: GatewayClass
metadata: {name: kong}
spec: {controllerName: konghq.com/kic-gateway-controller}
---
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: kong
  listeners: [{name: udp, protocol: UDP, port: 53}]
---
kind: Service
metadata: {name: dns}
spec: {ports: [{port: 53, protocol: UDP}]}
---
kind: PigeonRoute
metadata: {name: loft}
spec:
  parentRefs: [{name: edge}]
  rules: [{backendRefs: [{name: dns, port: 53}]}]

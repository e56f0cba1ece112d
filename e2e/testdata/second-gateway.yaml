apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: inner}
spec:
  gatewayClassName: kong
  listeners: [{name: http, protocol: HTTP, port: 80}]

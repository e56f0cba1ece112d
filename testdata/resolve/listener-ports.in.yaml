# Listeners of one protocol on different ports need ports of their own in the proxy.
kind: Settings
include: [class.yaml]
config: {publish: {service: {namespace: default, name: proxy}}}
ports: [{protocol: HTTP, port: 8000}, {protocol: TCP, port: 9000}]
---
kind: Service
metadata: {name: proxy}
spec: {type: LoadBalancer, ports: [{name: http, port: 80, targetPort: 8000}, {name: db, port: 5432, targetPort: stream}, {name: bad, port: 82, targetPort: 8002}]}
status: {loadBalancer: {ingress: [{ip: 192.0.2.1}, {hostname: lb.test}]}}
---
kind: EndpointSlice
metadata: {name: proxy, labels: {kubernetes.io/service-name: proxy}}
ports: [{name: db, port: 9000}]
endpoints:
- {addresses: [10.0.0.1]}
---
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: kong
  listeners:
  - {name: http, protocol: HTTP, port: 80}
  - {name: unmapped, protocol: HTTP, port: 81}
  - {name: mapped-to-nothing, protocol: HTTP, port: 82}
  - {name: named-target, protocol: TCP, port: 5432}

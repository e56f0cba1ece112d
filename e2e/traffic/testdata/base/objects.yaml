# Every row starts with these objects, and with five that the test makes:
#
#   Secret listener     a certificate for listener.example
#   ConfigMap right-ca  the authority of the pods' certificate, which is for pod.example
#   ConfigMap wrong-ca  another authority
#   ConfigMaps friend-ca and stranger-ca  the authorities of two clients' certificates
#
# Kong listens for HTTP behind ports 80 and 8080, HTTPS behind 443, TCP behind 9000
# and 9001, UDP behind 9053, both behind 9054, and TLS behind 9443.
#
# Each endpoint is an echo server, named after its Service. It answers HTTP and
# gRPC on every TCP port, with TLS on 8443.
apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata: {name: kong}
spec: {controllerName: konghq.com/kic-gateway-controller}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: kong
  listeners:
    - {name: http, protocol: HTTP, port: 80}
    - {name: https, protocol: HTTPS, port: 443, tls: {certificateRefs: [{name: listener}]}}
---
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata: {name: kong, annotations: {ingressclass.kubernetes.io/is-default-class: "true"}}
spec: {controller: ingress-controllers.konghq.com/kong}
---
apiVersion: v1
kind: Service
metadata: {name: a}
spec:
  ports: [{name: plain, port: 80}, {name: tls, port: 443}, {name: udp, port: 53, protocol: UDP}]
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: a, labels: {kubernetes.io/service-name: a}}
addressType: IPv4
endpoints: [{addresses: [192.0.2.11]}]
ports: [{name: plain, port: 8080}, {name: tls, port: 8443}, {name: udp, port: 5353, protocol: UDP}]
---
apiVersion: v1
kind: Service
metadata: {name: b}
spec:
  ports: [{name: plain, port: 80}, {name: tls, port: 443}, {name: udp, port: 53, protocol: UDP}]
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: b, labels: {kubernetes.io/service-name: b}}
addressType: IPv4
endpoints: [{addresses: [192.0.2.12]}]
ports: [{name: plain, port: 8080}, {name: tls, port: 8443}, {name: udp, port: 5353, protocol: UDP}]
---
apiVersion: v1
kind: Service
metadata: {name: c}
spec:
  ports: [{name: plain, port: 80}, {name: tls, port: 443}, {name: udp, port: 53, protocol: UDP}]
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: c, labels: {kubernetes.io/service-name: c}}
addressType: IPv4
endpoints: [{addresses: [192.0.2.13]}]
ports: [{name: plain, port: 8080}, {name: tls, port: 8443}, {name: udp, port: 5353, protocol: UDP}]

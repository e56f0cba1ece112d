# What Kubernetes writes when two pods of the cart Service are ready. The demo
# has no nodes, so it applies this itself. A real cluster does not need it.
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata:
  name: cart-1
  namespace: default
  labels:
    kubernetes.io/service-name: cart
addressType: IPv4
ports:
  - name: http
    port: 8080
endpoints:
  - addresses: [192.0.2.11]
  - addresses: [192.0.2.12]

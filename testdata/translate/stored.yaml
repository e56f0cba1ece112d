# What an API server holds after written.yaml is applied.
apiVersion: v1
kind: Namespace
metadata:
  name: shop
  labels: {kubernetes.io/metadata.name: shop}
---
apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata: {name: kong, generation: 1}
spec: {controllerName: konghq.com/kic-gateway-controller}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge, namespace: default, generation: 1}
spec:
  gatewayClassName: kong
  listeners:
  - name: https
    protocol: HTTPS
    port: 443
    tls:
      mode: Terminate
      certificateRefs: [{group: "", kind: Secret, name: edge}]
    allowedRoutes:
      namespaces:
        from: Selector
        selector: {matchLabels: {kubernetes.io/metadata.name: shop}}
---
apiVersion: v1
kind: Secret
metadata: {name: edge, namespace: default}
type: kubernetes.io/tls
data: {tls.crt: $CERT_a_base64, tls.key: $KEY_a_base64}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: cart, namespace: shop, generation: 1}
spec:
  parentRefs: [{group: gateway.networking.k8s.io, kind: Gateway, namespace: default, name: edge}]
  rules:
  - matches: [{path: {type: PathPrefix, value: /}}]
    backendRefs: [{group: "", kind: Service, name: cart, port: 80, weight: 1}]
status:
  parents:
  - parentRef: {name: other}
    controllerName: example.com/other
    conditions: [{type: Accepted, status: "False", reason: NoMatchingParent, message: Not ours to report}]
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: cart, namespace: shop, generation: 1}
spec:
  ingressClassName: kong
  defaultBackend: {service: {name: cart, port: {number: 80}}}
  rules:
  - http:
      paths:
      - {path: /cart, pathType: ImplementationSpecific, backend: {service: {name: cart, port: {name: http}}}}
---
apiVersion: v1
kind: Service
metadata: {name: cart, namespace: shop}
spec:
  type: ClusterIP
  clusterIP: 192.0.2.1
  clusterIPs: [192.0.2.1]
  ports: [{name: http, protocol: TCP, port: 80, targetPort: 80}]
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata:
  name: cart-1
  namespace: shop
  labels: {kubernetes.io/service-name: cart}
addressType: IPv4
ports: [{name: http, protocol: TCP, port: 8080}]
endpoints: [{addresses: [192.0.2.11], conditions: {ready: true}}]

# stored.yaml as someone wrote it years ago, among other things.
apiVersion: gateway.networking.k8s.io/v1alpha2
kind: GatewayClass
metadata: {name: kong, namespace: set-by-a-template}
spec: {controllerName: konghq.com/kic-gateway-controller}
---
apiVersion: gateway.networking.k8s.io/v1beta1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: kong
  listeners:
  - name: https
    protocol: HTTPS
    port: 443
    tls: {certificateRefs: [{name: edge}]}
    allowedRoutes:
      namespaces:
        from: Selector
        selector: {matchLabels: {kubernetes.io/metadata.name: shop}}
---
apiVersion: networking.istio.io/v1
kind: Gateway
metadata: {name: edge}
spec: {servers: []}
---
apiVersion: batch/v1
kind: Job
metadata: {generateName: migrate-}
---
apiVersion: v1
kind: Secret
metadata: {name: edge, creationTimestamp: null}
data: {tls.crt: $CERT_a_base64, tls.key: $KEY_stale_base64}
stringData: {tls.key: $KEY_a}
---
apiVersion: gateway.networking.k8s.io/v1alpha2
kind: HTTPRoute
metadata: {name: cart, namespace: shop}
spec:
  parentRefs: [{namespace: default, name: edge}]
  rules:
  - backendRefs: [{name: cart, port: 80}]
---
apiVersion: extensions/v1beta1
kind: Ingress
metadata: {name: cart, namespace: shop}
spec:
  ingressClassName: kong
  backend: {serviceName: cart, servicePort: 80}
  rules:
  - http:
      paths:
      - {path: /cart, backend: {serviceName: cart, servicePort: http}}
---
apiVersion: v1
kind: Service
metadata: {name: cart, namespace: shop}
spec:
  clusterIP: 192.0.2.1
  ports: [{name: http, port: 80}]
---
apiVersion: discovery.k8s.io/v1beta1
kind: EndpointSlice
metadata:
  name: cart-1
  namespace: shop
  labels: {kubernetes.io/service-name: cart}
addressType: IPv4
ports: [{name: http, port: 8080}]
endpoints: [{addresses: [192.0.2.11], topology: {kubernetes.io/hostname: node}}]

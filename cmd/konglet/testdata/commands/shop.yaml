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
  listeners: [{name: web, protocol: HTTP, port: 80, hostname: "*.example"}, {name: till, protocol: TCP, port: 9000}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: shop, annotations: {konghq.com/plugins: limit}}
spec:
  parentRefs: [{name: edge}]
  hostnames: [shop.example]
  rules:
    - name: cart
      matches: [{path: {value: /cart}}]
      filters:
        - {type: RequestHeaderModifier, requestHeaderModifier: {set: [{name: Authorization, value: hunter2}]}}
        - {type: URLRewrite, urlRewrite: {path: {type: ReplacePrefixMatch, replacePrefixMatch: /v2}}}
      backendRefs: [{name: cart, port: 80, weight: 3}, {name: canary, port: 80}]
    - matches: [{path: {value: /cart}, method: POST}, {path: {value: /cart}, headers: [{name: X-Token, value: hunter2}]}]
      backendRefs: [{name: canary, port: 80}]
    - {matches: [{path: {value: /stock}}], backendRefs: [{name: stock, port: 80}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: admin, annotations: {konghq.com/plugins: auth}}
spec:
  parentRefs: [{name: edge}]
  hostnames: [shop.example]
  rules: [{matches: [{path: {value: /admin}}], backendRefs: [{name: cart, port: 80}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: TCPRoute
metadata: {name: till}
spec: {parentRefs: [{name: edge}], rules: [{backendRefs: [{name: cart, port: 80}]}]}
---
apiVersion: v1
kind: List
items:
  - {apiVersion: v1, kind: Service, metadata: {name: cart}, spec: {ports: [{port: 80}]}}
  - {apiVersion: v1, kind: Service, metadata: {name: canary}, spec: {ports: [{port: 80}]}}
  - {apiVersion: v1, kind: Service, metadata: {name: stock, annotations: {konghq.com/plugins: auth}}, spec: {ports: [{port: 80}]}}
  - apiVersion: discovery.k8s.io/v1
    kind: EndpointSlice
    metadata: {name: cart, labels: {kubernetes.io/service-name: cart}}
    addressType: IPv4
    endpoints: [{addresses: [192.0.2.1]}, {addresses: [192.0.2.2]}]
    ports: [{port: 8080}]
  - apiVersion: discovery.k8s.io/v1
    kind: EndpointSlice
    metadata: {name: canary, labels: {kubernetes.io/service-name: canary}}
    addressType: IPv4
    endpoints: [{addresses: [192.0.2.3]}]
    ports: [{port: 8080}]
---
apiVersion: v1
kind: List
items:
  - {apiVersion: configuration.konghq.com/v1, kind: KongPlugin, metadata: {name: auth}, plugin: key-auth}
  - {apiVersion: configuration.konghq.com/v1, kind: KongPlugin, metadata: {name: limit}, plugin: rate-limiting, config: {minute: 5, redis: {password: hunter2}}}
  - apiVersion: configuration.konghq.com/v1
    kind: KongClusterPlugin
    metadata: {name: fence, labels: {global: "true"}, annotations: {kubernetes.io/ingress.class: kong}}
    plugin: bot-detection
  - {apiVersion: configuration.konghq.com/v1, kind: KongConsumer, metadata: {name: clerk, annotations: {kubernetes.io/ingress.class: kong}}, username: clerk, credentials: [clerk]}
  - {apiVersion: v1, kind: Secret, metadata: {name: clerk, labels: {konghq.com/credential: key-auth}}, stringData: {key: hunter2}}

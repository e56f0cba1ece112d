# konglet translate --watch-namespace=shop --publish-service=proxy/kong --cluster-domain=cluster.example
apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata: {name: kong}
spec: {controllerName: konghq.com/kic-gateway-controller}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: beside-the-proxy, namespace: proxy}
spec:
  gatewayClassName: kong
  listeners: [{name: http, protocol: HTTP, port: 80, allowedRoutes: {namespaces: {from: All}}}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: watched, namespace: shop}
spec:
  parentRefs: [{name: beside-the-proxy, namespace: proxy}]
  rules: [{backendRefs: [{name: till, port: 80}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: unwatched, namespace: other}
spec: {parentRefs: [{name: beside-the-proxy, namespace: proxy}]}
---
apiVersion: v1
kind: Service
metadata: {name: till, namespace: shop, annotations: {ingress.kubernetes.io/service-upstream: "true"}}
spec: {ports: [{port: 80}]}

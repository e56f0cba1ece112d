# What the chart installs beside its pod, and a user's Ingress that needs a Secret.
apiVersion: v1
kind: Service
metadata: {name: kong-proxy, namespace: chart}
spec:
  type: LoadBalancer
  ports:
    - {name: kong-proxy, port: 80, targetPort: 8000}
    - {name: kong-proxy-tls, port: 443, targetPort: 8443}
---
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata: {name: kong}
spec: {controller: ingress-controllers.konghq.com/kong}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: legacy
  annotations: {konghq.com/plugins: limit}
spec:
  ingressClassName: kong
  rules:
    - host: legacy.example.com
      http:
        paths: [{path: /, pathType: Prefix, backend: {service: {name: cart, port: {number: 80}}}}]
---
apiVersion: configuration.konghq.com/v1
kind: KongPlugin
metadata: {name: limit}
plugin: rate-limiting
configFrom:
  secretKeyRef: {name: limit, key: config}
---
apiVersion: v1
kind: Secret
metadata: {name: limit}
stringData: {config: "minute: 5"}

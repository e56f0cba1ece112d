# konglet translate
apiVersion: extensions/v1beta1
kind: Ingress
metadata:
  name: admin
  annotations: {kubernetes.io/ingress.class: kong, konghq.com/plugins: missing}
spec:
  rules:
  - http:
      paths:
      - {path: /admin, backend: {serviceName: web, servicePort: 80}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: web}
spec:
  ingressClassName: kong
  defaultBackend: {service: {name: web, port: {number: 80}}}
  rule: []
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec:
  ports: [{port: 80}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: orphan}
spec:
  parentRefs: [{name: edge}]
---
apiVersion: configuration.konghq.com/v1beta1
kind: KongConsumerGroup
metadata:
  name: gold
  annotations: {kubernetes.io/ingress.class: kong}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: unquoted
  annotations: {konghq.com/strip-path: true}

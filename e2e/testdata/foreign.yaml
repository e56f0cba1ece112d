# Objects that are another controller's, or nobody's.
apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata: {name: foreign}
spec: {controllerName: example.com/foreign}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: foreign}
spec:
  gatewayClassName: foreign
  listeners: [{name: http, protocol: HTTP, port: 80}]
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: foreign
  annotations: {konghq.com/plugins: foreign}
spec:
  ingressClassName: foreign
  defaultBackend: {service: {name: foreign, port: {number: 80}}}
---
apiVersion: configuration.konghq.com/v1
kind: KongPlugin
metadata: {name: foreign}
plugin: key-auth
---
apiVersion: v1
kind: Service
metadata: {name: foreign}
spec: {ports: [{port: 80}]}
---
apiVersion: v1
kind: Secret
metadata: {name: foreign}
stringData: {password: theirs}

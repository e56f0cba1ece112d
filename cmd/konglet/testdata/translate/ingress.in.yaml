# konglet translate --kong-router-flavor=traditional --ingress-class=edge --feature-gates=RewriteURIs=true --publish-status-address=192.0.2.1
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: api
  annotations: {konghq.com/plugins: auth, konghq.com/rewrite: /v2/$1}
spec:
  ingressClassName: edge
  rules:
  - host: api.example.com
    http:
      paths:
      - {path: /~/v1/(.*), pathType: ImplementationSpecific, backend: {service: {name: api, port: {number: 443}}}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: of-another-class}
spec:
  ingressClassName: kong
  defaultBackend: {service: {name: api, port: {number: 443}}}
---
apiVersion: v1
kind: Service
metadata:
  name: api
  annotations: {konghq.com/protocol: https, konghq.com/upstream-policy: by-consumer}
spec: {type: ExternalName, externalName: api.example.net}
---
apiVersion: configuration.konghq.com/v1beta1
kind: KongUpstreamPolicy
metadata: {name: by-consumer}
spec:
  algorithm: consistent-hashing
  hashOn: {input: consumer}
---
apiVersion: configuration.konghq.com/v1
kind: KongPlugin
metadata: {name: auth}
plugin: key-auth
configFrom:
  secretKeyRef: {name: ann, key: plugin}
---
apiVersion: configuration.konghq.com/v1
kind: KongConsumer
metadata:
  name: ann
  annotations: {kubernetes.io/ingress.class: edge}
username: ann
credentials: [ann]
---
apiVersion: v1
kind: Secret
metadata:
  name: ann
  labels: {konghq.com/credential: key-auth}
stringData:
  key: open-sesame
  plugin: |
    key_names: [x-key]

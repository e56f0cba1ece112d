# The annotation decides before the field, and a default class takes the rest.
kind: IngressClass
metadata: {name: kong, annotations: {ingressclass.kubernetes.io/is-default-class: "true"}}
spec:
  parameters: {apiGroup: configuration.konghq.com, kind: IngressClassParameters, scope: Namespace, namespace: default, name: legacy}
---
kind: IngressClassParameters
metadata: {name: legacy}
spec: {serviceUpstream: true, enableLegacyRegexDetection: true}
---
kind: Service
metadata: {name: web}
spec: {ports: [{port: 80}]}
---
kind: Ingress
metadata: {name: classless}
spec:
  rules:
  - http:
      paths:
      - {path: '/guessed/\d+', backend: &web {service: {name: web, port: {number: 80}}}}
      - {path: /plain.txt, backend: *web}
      - {path: /literal+, pathType: Exact, backend: *web}
---
kind: Ingress
metadata: {name: by-annotation, annotations: {kubernetes.io/ingress.class: kong}}
spec:
  ingressClassName: other
  defaultBackend: {service: {name: web, port: {number: 80}}}
---
kind: Ingress
metadata: {name: theirs-by-annotation, creationTimestamp: "1970-01-01T00:00:01Z", annotations: {kubernetes.io/ingress.class: other}}
spec:
  ingressClassName: kong
  defaultBackend: {service: {name: web, port: {number: 80}}}
---
kind: Ingress
metadata: {name: theirs-by-field}
spec:
  ingressClassName: other
  rules: [{http: {paths: [{backend: {service: {name: missing}}}]}}]
---
kind: KongConsumer
metadata: {name: classless}
username: classless

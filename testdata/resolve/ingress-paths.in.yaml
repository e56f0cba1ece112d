kind: Settings
config: {publish: {addresses: [192.0.2.1, edge.example.com]}}
refused: {Ingress default/refused: the proxy says no}
---
# Not the default, and its parameters are missing.
kind: IngressClass
metadata: {name: kong}
spec:
  parameters: {apiGroup: configuration.konghq.com, kind: IngressClassParameters, scope: Namespace, namespace: default, name: missing}
---
kind: Service
metadata: {name: web}
spec: {ports: [{name: http, port: 80}]}
---
kind: Service
metadata: {name: external}
spec: {type: ExternalName, externalName: example.com}
---
kind: Ingress
metadata: {name: classless}
spec: {defaultBackend: {service: {name: web, port: {number: 80}}}}
---
kind: Ingress
metadata: {name: paths}
spec:
  ingressClassName: kong
  defaultBackend: {service: {name: external, port: {number: 443}}}
  rules:
  - host: shop.example.com
    http:
      paths:
      - {path: /exact/, pathType: Exact, backend: &web {service: {name: web, port: {name: http}}}}
      - {path: ///prefix//a/, pathType: Prefix, backend: *web}
      - {path: /~user, pathType: Prefix, backend: *web}
  - host: no-paths.example.com
  - http: {paths: [{backend: *web}, {path: /x, pathType: Glob, backend: *web}]}
  - host: shop.example.com
    http: {paths: [{path: '/~/items/\d+', pathType: ImplementationSpecific, backend: *web}]}
status: {loadBalancer: {ingress: [{ip: 192.0.2.99}]}}
---
kind: Ingress
metadata: {name: younger, annotations: {konghq.com/regex-prefix: /re}}
spec:
  ingressClassName: kong
  defaultBackend: {service: {name: web, port: {number: 80}}}
  rules:
  - host: "*.example.com"
    http:
      paths:
      - {path: /re/a+, backend: {service: {name: missing, port: {number: 80}}}}
      - {path: /~/b, backend: {service: {name: web, port: {number: 81}}}}
      - {path: /bucket, backend: {resource: {apiGroup: example.com, kind: Bucket, name: b}}}
      - {path: /facade, backend: {resource: {apiGroup: incubator.ingress-controller.konghq.com, kind: KongServiceFacade, name: f}}}
      - {path: /nothing}
---
kind: Ingress
metadata: {name: refused}
spec:
  ingressClassName: kong
  rules: [{http: {paths: [{backend: {service: {name: web, port: {number: 80}}}}]}}]

kind: Settings
include: [base.yaml]
config: {kongServiceFacade: true}
---
kind: KongUpstreamPolicy
metadata: {name: sticky}
spec:
  algorithm: consistent-hashing
  hashOn: {header: x-user}
  hashOnFallback: {cookie: pin, cookiePath: /shop}
  healthchecks:
    threshold: 50
    active: {httpPath: /up, httpsSni: up.example.com, headers: {X-Probe: [a]}, unhealthy: {tcpFailures: 2, httpStatuses: [500]}}
status:
  ancestors:
  - {ancestorRef: {group: core, kind: Service, namespace: default, name: gone}, controllerName: konghq.com/kic-gateway-controller}
  - {ancestorRef: {group: core, kind: Service, namespace: default, name: gone}, controllerName: example.com/other}
---
# Another class may be using this one through "theirs". Only "gone" is stale.
kind: KongUpstreamPolicy
metadata: {name: unused}
spec: {algorithm: latency}
status:
  ancestors:
  - {ancestorRef: {group: core, kind: Service, namespace: default, name: theirs}, controllerName: konghq.com/kic-gateway-controller}
  - {ancestorRef: {group: core, kind: Service, namespace: default, name: gone}, controllerName: konghq.com/kic-gateway-controller}
---
kind: KongUpstreamPolicy
metadata: {name: sessions}
spec: {algorithm: sticky-sessions, stickySessions: {cookie: session}}
---
kind: KongIngress
metadata: {name: old}
upstream: {algorithm: round-robin, slots: 100, host_header: old.example.com}
route: {protocols: [https]}
---
kind: Service
metadata: {name: theirs, annotations: {konghq.com/upstream-policy: unused}}
---
kind: Service
metadata: {name: both, annotations: {konghq.com/upstream-policy: sticky, konghq.com/override: old}}
spec: {ports: [{port: 80}]}
---
kind: Service
metadata: {name: mixed, annotations: {konghq.com/upstream-policy: sessions, konghq.com/override: old, konghq.com/retries: "1", konghq.com/path: /service}}
spec: {ports: [{port: 80}]}
---
kind: KongServiceFacade
metadata:
  name: facade
  annotations: {kubernetes.io/ingress.class: kong, konghq.com/upstream-policy: sessions, konghq.com/path: /facade, konghq.com/override: ""}
spec: {backendRef: {name: mixed, port: 80}}
---
kind: KongServiceFacade
metadata:
  name: sloppy
  annotations: {kubernetes.io/ingress.class: kong, konghq.com/retries: many, ingress.kubernetes.io/service-upstream: "true"}
spec: {backendRef: {name: web, port: 80}}
---
kind: KongServiceFacade
metadata: {name: dangling, annotations: {kubernetes.io/ingress.class: kong}}
spec: {backendRef: {name: web, port: 81}}
---
kind: KongServiceFacade
metadata: {name: classless}
spec: {backendRef: {name: web, port: 80}}
---
kind: Ingress
metadata: {name: ingress}
spec:
  ingressClassName: kong
  rules:
  - http:
      paths:
      - {path: /both, backend: {service: {name: both, port: {number: 80}}}}
      - {path: /facade, backend: {resource: {apiGroup: &group incubator.ingress-controller.konghq.com, kind: KongServiceFacade, name: facade}}}
      - {path: /sloppy, backend: {resource: {apiGroup: *group, kind: KongServiceFacade, name: sloppy}}}
      - {path: /dangling, backend: {resource: {apiGroup: *group, kind: KongServiceFacade, name: dangling}}}
      - {path: /classless, backend: {resource: {apiGroup: *group, kind: KongServiceFacade, name: classless}}}
---
# It takes nothing from the KongIngress.
kind: HTTPRoute
metadata: {name: route}
spec:
  parentRefs: [{name: edge}]
  rules: [{backendRefs: [{name: mixed, port: 80}, {name: web, port: 80}]}]

# For each name of a plugin, the policy nearest to the backend wins, and then the oldest.
kind: Settings
include: [base.yaml]
extended: true
---
kind: Service
metadata: {name: api, labels: {plugin: jwt}}
spec: {ports: [{name: public, port: 80}, {name: admin, port: 81}]}
---
{kind: KongPlugin, metadata: {name: own}, plugin: acl}
---
kind: HTTPRoute
metadata: {name: served}
spec:
  parentRefs: [{name: edge}]
  rules:
  - {name: checkout, backendRefs: [{name: api, port: 81}]}
  - backendRefs: [{name: api, port: 80}]
    filters: [{type: ExtensionRef, extensionRef: {group: configuration.konghq.com, kind: KongPlugin, name: own}}]
---
kind: Ingress
metadata: {name: legacy}
spec: {ingressClassName: kong, defaultBackend: {service: {name: api, port: {number: 80}}}}
---
kind: Rule
metadata: {name: gateway}
spec: {targetRefs: [{group: gateway.networking.k8s.io, kind: Gateway, name: edge}], plugins: [{Name: rate-limiting}, {Name: acl}]}
status:
  ancestors:
  - {ancestorRef: {name: theirs}, controllerName: example.com/other, conditions: []}
  - {ancestorRef: {name: gone}, controllerName: konghq.com/kic-gateway-controller, conditions: []}
---
{kind: Rule, metadata: {name: route}, spec: {targetRef: {kind: HTTPRoute, name: served}, plugins: [{Name: rate-limiting}]}}
---
{kind: Decree, metadata: {name: younger}, spec: {targetRef: {kind: HTTPRoute, name: served}, plugins: [{Name: rate-limiting}, {Name: cors}]}}
---
{kind: Rule, metadata: {name: rule}, spec: {targetRef: {kind: HTTPRoute, name: served, sectionName: checkout}, plugins: [{Name: rate-limiting}]}}
---
{kind: Rule, metadata: {name: service}, spec: {targetRef: {group: "", kind: Service, name: api}, nameFrom: api}}
---
{kind: Rule, metadata: {name: port}, spec: {targetRef: {group: core, kind: Service, name: api, sectionName: admin}, plugins: [{Name: jwt}]}}
---
kind: Rule
metadata: {name: astray}
spec:
  plugins: [{Name: key-auth}]
  targetRefs:
  - {kind: HTTPRoute, name: missing}
  - {group: serving.knative.dev, kind: Service, name: api}
  - {kind: HTTPRoute, namespace: elsewhere, name: served}
---
{kind: Rule, metadata: {name: idle}, spec: {plugins: [{Name: key-auth}]}}

kind: Settings
include: [base.yaml]
refused: {KongPlugin default/limit: "config.minute: expected a number"}
---
kind: KongPlugin
metadata: {name: auth}
plugin: key-auth
instance_name: front-door
protocols: [https]
ordering: {before: {access: [acl]}}
config: {key_names: [token]}
---
# The KongPlugin of this name wins.
kind: KongClusterPlugin
metadata: {name: auth, annotations: {kubernetes.io/ingress.class: kong}}
plugin: cors
---
kind: KongClusterPlugin
metadata: {name: shared, annotations: {kubernetes.io/ingress.class: kong}}
plugin: prometheus
---
kind: KongPlugin
metadata: {name: limit}
plugin: rate-limiting
---
kind: KongPlugin
metadata: {name: log, namespace: ops}
plugin: udp-log
---
kind: KongPlugin
metadata: {name: unused, labels: {global: "true"}}
plugin: cors
---
kind: ReferenceGrant
metadata: {name: services, namespace: ops}
spec:
  from: [{group: "", kind: Service, namespace: default}]
  to: [{group: configuration.konghq.com, kind: KongPlugin, name: log}]
---
kind: Service
metadata: {name: logged, annotations: {konghq.com/plugins: "ops:log"}}
spec: {ports: [{port: 80}]}
---
kind: HTTPRoute
metadata: {name: route, annotations: {konghq.com/plugins: "shared, default:shared"}}
spec:
  parentRefs: [{name: edge}]
  rules:
  - backendRefs: [{name: logged, port: 80}]
  - backendRefs: [{name: web, port: 80}]
    filters:
    - {type: ExtensionRef, extensionRef: {group: configuration.konghq.com, kind: KongPlugin, name: auth}}
    - {type: ExtensionRef, extensionRef: {group: configuration.konghq.com, kind: KongPlugin, name: shared}}
---
kind: KongConsumer
metadata: {name: alice, annotations: {kubernetes.io/ingress.class: kong, konghq.com/plugins: limit}}
username: alice

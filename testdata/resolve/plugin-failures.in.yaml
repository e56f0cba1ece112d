kind: Settings
include: [base.yaml]
---
kind: KongClusterPlugin
metadata: {name: theirs, annotations: {kubernetes.io/ingress.class: other}}
plugin: key-auth
---
kind: KongPlugin
metadata: {name: log, namespace: ops}
plugin: udp-log
---
# It does not decode, and the KongClusterPlugin of its name must not stand in.
kind: KongPlugin
metadata: {name: auth}
plugin: key-auth
protocols: https
---
kind: KongClusterPlugin
metadata: {name: auth, annotations: {kubernetes.io/ingress.class: kong}}
plugin: cors
---
kind: KongPlugin
metadata: {name: broken}
plugin: key-auth
configFrom: {secretKeyRef: {name: missing, key: config}}
---
# It protects nothing, so it fails nothing.
kind: KongPlugin
metadata: {name: disabled}
plugin: key-auth
disabled: true
configFrom: {secretKeyRef: {name: missing, key: config}}
---
kind: Service
metadata: {name: guarded, annotations: {konghq.com/plugins: theirs}}
spec: {ports: [{port: 80}]}
---
kind: HTTPRoute
metadata: {name: ungranted, annotations: {konghq.com/plugins: "ops:log"}}
spec: {parentRefs: [{name: edge}], rules: [{backendRefs: [{name: web, port: 80}]}]}
---
kind: HTTPRoute
metadata: {name: route}
spec:
  parentRefs: [{name: edge}]
  rules:
  - filters: [{type: ExtensionRef, extensionRef: {group: configuration.konghq.com, kind: KongPlugin, name: auth}}]
  - filters: [{type: ExtensionRef, extensionRef: {group: configuration.konghq.com, kind: KongPlugin, name: broken}}]
  - backendRefs: [{name: guarded, port: 80}]
  - filters: [{type: ExtensionRef, extensionRef: {group: configuration.konghq.com, kind: KongPlugin, name: disabled}}]
    backendRefs: [{name: web, port: 80}]
---
kind: TCPIngress
metadata: {name: tcp, annotations: {kubernetes.io/ingress.class: kong, konghq.com/plugins: missing}}
spec: {rules: [{port: 9000, backend: {serviceName: web, servicePort: 80}}]}

# Every secret starts with xyzzy-planted, and most are used in a way that fails.
apiVersion: configuration.konghq.com/v1
kind: KongConsumer
metadata:
  name: holder
  annotations: {kubernetes.io/ingress.class: kong}
username: holder
credentials: [holder]
---
apiVersion: v1
kind: Secret
metadata:
  name: holder
  labels: {konghq.com/credential: key-auth}
stringData: {key: xyzzy-planted-key}
---
apiVersion: configuration.konghq.com/v1
kind: KongConsumer
metadata:
  name: same-key
  annotations: {kubernetes.io/ingress.class: kong}
username: same-key
credentials: [same-key]
---
apiVersion: v1
kind: Secret
metadata:
  name: same-key
  labels: {konghq.com/credential: key-auth}
stringData: {key: xyzzy-planted-key}
---
apiVersion: configuration.konghq.com/v1
kind: KongConsumer
metadata:
  name: bad-field
  annotations: {kubernetes.io/ingress.class: kong}
username: bad-field
credentials: [bad-field]
---
apiVersion: v1
kind: Secret
metadata:
  name: bad-field
  labels: {konghq.com/credential: key-auth}
stringData: {key: xyzzy-planted-other, ttl: xyzzy-planted-ttl}
---
apiVersion: v1
kind: Secret
metadata:
  name: plugin-configs
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: '{"stringData": {"old": "xyzzy-planted-old"}}'
stringData:
  unknown-field: '{"no_such_field": "xyzzy-planted-field"}'
  bad-value: '{"key_names": ["xyzzy-planted is no header name"]}'
  not-yaml: '{"key_names": *xyzzy-planted-alias'
  bad-patch: xyzzy-planted-unquoted
---
apiVersion: configuration.konghq.com/v1
kind: KongPlugin
metadata: {name: unknown-field}
plugin: key-auth
configFrom: {secretKeyRef: {name: plugin-configs, key: unknown-field}}
---
apiVersion: configuration.konghq.com/v1
kind: KongPlugin
metadata: {name: bad-value}
plugin: key-auth
configFrom: {secretKeyRef: {name: plugin-configs, key: bad-value}}
---
apiVersion: configuration.konghq.com/v1
kind: KongPlugin
metadata: {name: not-yaml}
plugin: key-auth
configFrom: {secretKeyRef: {name: plugin-configs, key: not-yaml}}
---
apiVersion: configuration.konghq.com/v1
kind: KongPlugin
metadata: {name: bad-patch}
plugin: key-auth
configPatches:
  - {path: /realm, valueFrom: {secretKeyRef: {name: plugin-configs, key: bad-patch}}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: guarded}
spec:
  parentRefs: [{name: edge}]
  rules:
    - matches: [{path: {value: /unknown-field}}]
      filters: [{type: ExtensionRef, extensionRef: {group: configuration.konghq.com, kind: KongPlugin, name: unknown-field}}]
      backendRefs: [{name: cart, port: 80}]
    - matches: [{path: {value: /bad-value}}]
      filters: [{type: ExtensionRef, extensionRef: {group: configuration.konghq.com, kind: KongPlugin, name: bad-value}}]
      backendRefs: [{name: cart, port: 80}]
    - matches: [{path: {value: /not-yaml}}]
      filters: [{type: ExtensionRef, extensionRef: {group: configuration.konghq.com, kind: KongPlugin, name: not-yaml}}]
      backendRefs: [{name: cart, port: 80}]
    - matches: [{path: {value: /bad-patch}}]
      filters: [{type: ExtensionRef, extensionRef: {group: configuration.konghq.com, kind: KongPlugin, name: bad-patch}}]
      backendRefs: [{name: cart, port: 80}]

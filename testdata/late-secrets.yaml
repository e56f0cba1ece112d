kind: GatewayClass
metadata: {name: kong}
spec: {controllerName: konghq.com/kic-gateway-controller}
---
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: kong
  allowedListeners: {namespaces: {from: Same}}
  listeners: [{name: http, protocol: HTTP, port: 80}]
---
kind: ListenerSet
metadata: {name: extra}
spec:
  parentRef: {name: edge}
  listeners: [{name: https, protocol: HTTPS, port: 443, tls: {certificateRefs: [{name: certificate}]}}]
---
kind: Secret
metadata: {name: certificate}
stringData:
  tls.crt: $CERT_a
  tls.key: $KEY_a
---
kind: HTTPRoute
metadata: {name: shop, annotations: {konghq.com/plugins: auth}}
spec:
  parentRefs: [{name: edge}]
  rules: [{}]
---
kind: KongPlugin
metadata: {name: auth}
plugin: key-auth
configFrom: {secretKeyRef: {name: settings, key: config}}
---
kind: Secret
metadata: {name: settings}
stringData: {config: "hide_credentials: true"}

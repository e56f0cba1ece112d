- {apiVersion: gateway.networking.k8s.io/v1, kind: GatewayClass, metadata: {name: ours}, spec: {controllerName: konghq.com/kic-gateway-controller}}
- apiVersion: gateway.networking.k8s.io/v1
  kind: Gateway
  metadata: {name: edge}
  spec: {gatewayClassName: ours, tls: {backend: {clientCertificateRef: {name: client}}}, listeners: [{name: http, protocol: HTTP, port: 80}]}
- apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata: {name: a}
  spec:
    parentRefs: [{name: edge}]
    rules:
    - filters: [{type: RequestMirror, requestMirror: {backendRef: {name: web, port: 80}}}]
    - filters: [{type: ExtensionRef, extensionRef: {group: example.com, kind: Other, name: a}}]
    - {retry: {}, sessionPersistence: {}}

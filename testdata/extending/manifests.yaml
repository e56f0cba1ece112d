- apiVersion: gateway.networking.k8s.io/v1
  kind: GatewayClass
  metadata: {name: kong}
  spec: {controllerName: konghq.com/kic-gateway-controller, parametersRef: {group: "", kind: ConfigMap, namespace: platform, name: networks}}
- apiVersion: gateway.networking.k8s.io/v1
  kind: Gateway
  metadata: {name: edge}
  spec: {gatewayClassName: kong, listeners: [{name: http, protocol: HTTP, port: 80}]}
- apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata: {name: a}
  spec:
    parentRefs: [{name: edge}]
    rules: [{backendRefs: [{name: web, port: 80}], filters: [{type: ExtensionRef, extensionRef: {group: example.com, kind: Allowlist, name: office}}]}]
- {apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{port: 80}]}}
- {apiVersion: v1, kind: Service, metadata: {name: spare}, spec: {ports: [{port: 80}]}}
- apiVersion: discovery.k8s.io/v1
  kind: EndpointSlice
  metadata: {name: spare, labels: {kubernetes.io/service-name: spare}}
  ports: [{port: 8080}]
  endpoints: [{addresses: [192.0.2.9]}]
- {apiVersion: v1, kind: ConfigMap, metadata: {namespace: platform, name: networks}, data: {office: 192.0.2.0/24, region: west}}
- {apiVersion: example.com/v1, kind: Allowlist, metadata: {name: office}, spec: {network: office}}
- {apiVersion: example.com/v1, kind: Allowlist, metadata: {name: unknown}, spec: {network: unknown}}
- {apiVersion: example.com/v1, kind: Quota, metadata: {name: all}, spec: {perMinute: 3, targetRefs: [{kind: Gateway, name: edge}]}}
- {apiVersion: example.com/v1, kind: Service, metadata: {name: unrelated}}

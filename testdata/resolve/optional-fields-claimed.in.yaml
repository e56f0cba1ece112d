# A proxy that claims every feature is given every field.
kind: Settings
include: [optional-fields.yaml]
features: [
  HTTPRouteRequestMirror, HTTPRouteRequestMultipleMirrors, HTTPRouteRequestPercentageMirror, HTTPRouteRetry, HTTPRouteExternalAuth,
  GatewayInfrastructure, GatewayBackendClientCertificate, BackendTLSPolicySANValidation,
  GatewayFrontendClientCertificateValidation, GatewayFrontendClientCertificateValidationInsecureFallback,
  konglet/SessionPersistence, konglet/BackendFilters, konglet/ListenerCertificates, konglet/TLSOptions]
---
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: kong
  infrastructure: {labels: {team: shop}}
  tls:
    frontend:
      default: {validation: {caCertificateRefs: [{group: "", kind: ConfigMap, name: ca}, {group: "", kind: ConfigMap, name: gone}]}}
      perPort:
      - {port: 443, tls: {}}
      - {port: 444, tls: {validation: {mode: AllowInsecureFallback, caCertificateRefs: [{group: "", kind: ConfigMap, name: ca}]}}}
      - {port: 445, tls: {validation: {caCertificateRefs: [{group: "", kind: ConfigMap, namespace: other, name: ca}]}}}
  listeners:
  - {name: plain, protocol: HTTPS, port: 443, tls: {certificateRefs: [{name: a}, {name: b}], options: {example.com/min: "1.3"}}}
  - {name: fallback, protocol: HTTPS, port: 444}
  - {name: not-granted, protocol: HTTPS, port: 445}
  - {name: strict, protocol: HTTPS, port: 446}
---
kind: Gateway
metadata: {name: client}
spec: {gatewayClassName: kong, tls: {backend: {clientCertificateRef: {name: b}}}, listeners: [{name: http, protocol: HTTP, port: 80}]}
---
kind: BackendTLSPolicy
metadata: {name: names}
spec:
  targetRefs: [{group: "", kind: Service, name: secure}]
  options: {example.com/alpn: h2}
  validation: {hostname: secure.example, wellKnownCACertificates: System, subjectAltNames: [{type: URI, uri: "spiffe://shop/secure"}]}
---
kind: HTTPRoute
metadata: {name: fields}
spec:
  parentRefs: [{name: edge, sectionName: plain}]
  rules:
  - filters:
    - {type: RequestMirror, requestMirror: {backendRef: {name: side, port: 80}}}
    - {type: RequestMirror, requestMirror: {backendRef: {name: gone, port: 80}}}
    - {type: RequestMirror, requestMirror: {backendRef: {name: web, port: 80}, fraction: {numerator: 1, denominator: 8}}}
  - filters: [{type: ExternalAuth, externalAuth: {protocol: HTTP, backendRef: {name: side, port: 80}, http: {path: /check}}}]
  - filters: [{type: ExternalAuth, externalAuth: {protocol: GRPC, backendRef: {name: gone, port: 80}}}]
  - {retry: {attempts: 2, backoff: 1s}, sessionPersistence: {absoluteTimeout: 1h}, backendRefs: [{name: secure, port: 443}]}
  - backendRefs: [{name: web, port: 80, filters: [{type: RequestHeaderModifier, requestHeaderModifier: {remove: [x-user]}}]}]
  - backendRefs: [{name: web, port: 80, filters: [{type: ExtensionRef, extensionRef: {group: configuration.konghq.com, kind: KongPlugin, name: auth}}]}]
---
kind: Gateway
metadata: {name: lost-client}
spec: {gatewayClassName: kong, tls: {backend: {clientCertificateRef: {name: gone}}}, listeners: [{name: http, protocol: HTTP, port: 81}]}
---
kind: GRPCRoute
metadata: {name: mirrored}
spec:
  parentRefs: [{name: client}]
  rules:
  - filters: [{type: RequestMirror, requestMirror: {backendRef: {name: side, port: 80}, percent: 5}}]
  - filters: [{type: RequestMirror, requestMirror: {backendRef: {name: side, port: 80}, percent: 101}}]

# Each row's manifests have @@ in one place, which is first one text and then the other.
- name: a regex loses an alternative
  manifests: &regex
    - &open {apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: open},
             spec: {ingressClassName: kong, rules: [{host: a.example, http: {paths: [&root {path: /, pathType: Prefix, backend: &a {service: {name: a, port: {number: 80}}}}]}}]}}
    - &service {apiVersion: v1, kind: Service, metadata: {name: a}, spec: {ports: [{port: 80}]}}
    - &auth {apiVersion: configuration.konghq.com/v1, kind: KongPlugin, metadata: {name: auth}, plugin: key-auth}
    - {apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: guarded, annotations: {konghq.com/plugins: auth}},
       spec: {ingressClassName: kong, rules: [{host: a.example, http: {paths: [{path: "/~/(@@)", pathType: ImplementationSpecific, backend: *a}]}}]}}
  from: admin|billing
  to: admin
  want: ["LOSES A GUARD", "http://a.example/billing"]

- {name: or one end of a range, manifests: *regex, from: v1|v2, to: v1, want: ["LOSES A GUARD", "http://a.example/v2"]}
- {name: or a repetition, manifests: *regex, from: "[0-9]+$", to: "[0-9]$", want: ["LOSES A GUARD", "http://a.example/11"]}

- name: a route changes whose Gateway is elsewhere
  manifests:
    - {apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: {name: a, annotations: {"@@": auth}}, spec: {parentRefs: [{name: edge}]}}
  from: konghq.com/plugins
  to: example.com/note
  exit: 2
  want: [neither side serves it]

- name: one route's header takes another's method past its guard
  router: expressions
  manifests:
    - *open
    - *service
    - *auth
    - {apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: guarded, annotations: {konghq.com/plugins: auth, konghq.com/methods: POST}},
       spec: {ingressClassName: kong, rules: [{host: a.example, http: {paths: [*root]}}]}}
    - {apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: canary, annotations: {konghq.com/headers.x-token: hunter2}},
       spec: {ingressClassName: "@@", rules: [{host: a.example, http: {paths: [*root]}}]}}
  from: other
  to: kong
  want: ["LOSES A GUARD", "-X POST -H 'X-Token: REDACTED'"]

- name: a route that only PCRE can read loses its guard
  router: traditional
  manifests:
    - *service
    - *auth
    - {apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: guarded, annotations: {"@@": auth}},
       spec: {ingressClassName: kong, rules: [{http: {paths: [{path: "/~/(?!public).*", pathType: ImplementationSpecific, backend: *a}]}}]}}
  from: konghq.com/plugins
  to: example.com/note
  want: [cannot be followed changes]

- name: a setting changes under its old name
  manifests:
    - *open
    - &plugged {apiVersion: v1, kind: Service, metadata: {name: a, annotations: {konghq.com/plugins: it}}, spec: {ports: [{port: 80}]}}
    - {apiVersion: configuration.konghq.com/v1, kind: KongPlugin, metadata: {name: it}, plugin: rate-limiting, config: {minute: 1, policy: redis, redis_host: "@@"}}
  from: hunter2
  to: b
  want: [changes in redis.host]

- name: a plugin sets another path
  manifests:
    - *open
    - *plugged
    - {apiVersion: configuration.konghq.com/v1, kind: KongPlugin, metadata: {name: it}, plugin: request-transformer, config: {replace: {uri: "/@@"}}}
  from: hunter2
  to: hunter22
  want: [the path that request-transformer sets]

- name: a credential gets another secret
  manifests:
    - {apiVersion: configuration.konghq.com/v1, kind: KongConsumer, metadata: {name: c, annotations: {kubernetes.io/ingress.class: kong}}, username: c, credentials: [c]}
    - {apiVersion: v1, kind: Secret, metadata: {name: c, labels: {konghq.com/credential: jwt}}, stringData: {key: issuer, algorithm: HS256, secret: "@@"}}
  from: hunter2
  to: hunter22
  want: [its jwt credentials change]

- name: a Gateway stops turning clients away, on a rule that keeps another snippet
  router: expressions
  manifests:
    - *service
    - &kongClass {apiVersion: gateway.networking.k8s.io/v1, kind: GatewayClass, metadata: {name: kong}, spec: {controllerName: konghq.com/kic-gateway-controller}}
    - {apiVersion: v1, kind: ConfigMap, metadata: {name: clients}, data: {ca.crt: "-----BEGIN CERTIFICATE-----\nMIIBOjCB7aADAgECAhQ6VS9vJrc9hhgEZn9+0cYq9DxN3TAFBgMrZXAwEjEQMA4G\nA1UEAwwHY2xpZW50czAgFw0yNjEyMzEwNDQ5NDVaGA8yMTI2MTIwNzA0NDk0NVow\nEjEQMA4GA1UEAwwHY2xpZW50czAqMAUGAytlcAMhALGHvM4zOmOsyUTNNyFIYytU\nTzaV4SzcLbpB7DityOOXo1MwUTAdBgNVHQ4EFgQUj3K8fTqf7lHY8HJ0xxiYLm3i\np5gwHwYDVR0jBBgwFoAUj3K8fTqf7lHY8HJ0xxiYLm3ip5gwDwYDVR0TAQH/BAUw\nAwEB/zAFBgMrZXADQQBY80Q67kJw7eQQxmz3KmKcWgwuIVEbpYQcT0Bf8xcNffJD\n6NQeMEwJXlQpLgfbJk/J9VzMk7WL5A3mxMH6+jIB\n-----END CERTIFICATE-----\n"}}
    - apiVersion: gateway.networking.k8s.io/v1
      kind: Gateway
      metadata: {name: edge}
      spec:
        gatewayClassName: kong
        tls: {frontend: {default: {validation: {mode: "@@", caCertificateRefs: [{group: "", kind: ConfigMap, name: clients}]}}}}
        listeners: [{name: https, protocol: HTTPS, port: 443, tls: {certificateRefs: [{name: server}]}}]
    - {apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: {name: a},
       spec: {parentRefs: [{name: edge}], rules: [{filters: [{type: CORS, cors: {}}], backendRefs: [{name: a, port: 80}]}]}}
  flags: [--kong-deploy-settings, --assume-secrets]
  from: AllowValidOnly
  to: AllowInsecureFallback
  want: ["LOSES A GUARD", a client no longer needs a valid certificate]

- name: a deadline that goes is no lost guard
  manifests:
    - *service
    - *kongClass
    - {apiVersion: gateway.networking.k8s.io/v1, kind: Gateway, metadata: {name: edge}, spec: {gatewayClassName: kong, listeners: [{name: http, protocol: HTTP, port: 80}]}}
    - {apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: {name: a},
       spec: {parentRefs: [{name: edge}], rules: [{timeouts: {"@@": 1s}, backendRefs: [{name: a, port: 80}]}]}}
  from: request
  to: backendRequest
  want: [no longer runs, "Guards lost: 0"]

- name: a function of the user's own goes, and a deadline keeps its plugin
  manifests:
    - *service
    - *kongClass
    - {apiVersion: gateway.networking.k8s.io/v1, kind: Gateway, metadata: {name: edge}, spec: {gatewayClassName: kong, listeners: [{name: http, protocol: HTTP, port: 80}]}}
    - {apiVersion: configuration.konghq.com/v1, kind: KongPlugin, metadata: {name: wall}, plugin: post-function, config: {access: [kong.response.exit(403)]}}
    - {apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: {name: a, annotations: {"@@": wall}},
       spec: {parentRefs: [{name: edge}], rules: [{timeouts: {request: 1s}, backendRefs: [{name: a, port: 80}]}]}}
  from: konghq.com/plugins
  to: example.com/note
  want: ["LOSES A GUARD"]

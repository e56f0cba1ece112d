- name: HTTPRoutes of one namespace share the services that are equal
  kongs: [traditional_compatible]
  combinedServices: true
  routes:
  - {source: {name: a}, rules: [{matches: [{path: /a}], plugins: [{name: rate-limiting, config: {minute: 1}}]}]}
  - {source: {name: b}, rules: [{matches: [{path: /b}]}, {matches: [{path: /slow}], backendTimeout: 0}]}
  - {source: {name: c}, rules: [{matches: [{path: /c}], backends: &split [{weight: 9}, {source: {name: canary}}]}]}
  - {source: {name: d}, rules: [{matches: [{path: /d}], backends: *split}]}
  - {source: {name: e}, rules: [{matches: [{path: /e}], backends: &guarded [{source: {name: inner}, options: {plugins: [{name: key-auth}]}}]}]}
  - {source: {name: f}, rules: [{matches: [{path: /f}], backends: *guarded}]}
  - {source: {name: g, namespace: other}, rules: [{matches: [{path: /g}]}]}
  - {source: {name: h, kind: GRPCRoute}}

- name: what Kong keeps by service stays apart
  kongs: [traditional_compatible]
  combinedServices: true
  routes:
  - {source: {name: a}, rules: [{matches: [{path: /a}], plugins: [{name: oauth2, config: {enable_client_credentials: true}}]}]}
  - {source: {name: b}, rules: [{matches: [{path: /b}], backends: [{source: {name: inner}, options: {plugins: [{name: rate-limiting, config: {minute: 1}}]}}]}]}

- name: so does every service, if a global limit goes by service
  kongs: [traditional_compatible]
  combinedServices: true
  routes: [{}]
  plugins: [{name: rate-limiting, config: {minute: 1, limit_by: service}}]

- name: Ingresses share no service whose plugin applies to everybody for only one of them
  kongs: [traditional_compatible]
  withheldPlugins: [{name: rate-limiting, source: {kind: KongPlugin, namespace: ns, name: paired}}]
  routes:
  - source: {kind: Ingress, name: a}
    rules:
    - matches: [{path: /a}]
      plugins: [{name: rate-limiting, config: {minute: 2}}]
      backends: &paired [{options: {plugins: [{name: rate-limiting, source: {name: paired}, config: {minute: 1}}]}}]
  - {source: {kind: Ingress, name: b}, rules: [{matches: [{path: /b}], backends: *paired}]}

- name: no entity has tags, not even a user's
  kongs: [traditional_compatible]
  noTags: true
  showTags: true
  endpoints: [{service: {namespace: ns, name: web, port: 80}, targets: [{host: 192.0.2.1, port: 80}]}]
  serverNames: [{name: untagged.example, certificate: {source: {name: untagged}}}]
  caCertificates: [{pem: untagged}]
  consumers: [{username: untagged, credentials: [{type: key-auth, config: {key: untagged, tags: [mine], id: mine}}]}]
  routes:
  - {source: {tags: [mine]}, rules: [{name: named, plugins: [{name: key-auth}], backends: [{options: {upstream: {config: {tags: [mine]}}}}]}]}
  - {source: {kind: TCPRoute}, bindings: [{protocol: TCP, port: 9000}]}

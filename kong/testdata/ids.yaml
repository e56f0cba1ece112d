# Snapshots before and after an edit, as fillIn in encode_test.go completes them.

- name: a rule goes before a guarded one
  before:
    routes:
    - rules:
      - &guarded
        matches: [{path: /guarded}]
        plugins: [{name: key-auth}]
        backends: [{source: {name: inner}, options: {plugins: [{name: rate-limiting}]}}]
    endpoints: &pods [{service: {namespace: ns, name: inner, port: 80}, targets: [{host: 192.0.2.1, port: 80}]}]
  after:
    routes:
    - rules: [&open {matches: [{path: /open}]}, *guarded]
    endpoints: *pods

- name: the rules of a GRPCRoute change places
  before:
    routes:
    - source: {kind: GRPCRoute}
      rules:
      - &get {matches: [{grpcMethod: {service: shop, method: Get}}], plugins: [{name: key-auth}]}
      - &put {matches: [{grpcMethod: {service: shop, method: Put}}]}
  after:
    routes: [{source: {kind: GRPCRoute}, rules: [*put, *get]}]

- name: rules with several backends change places and weights
  before:
    routes:
    - rules:
      - {matches: [{path: /a}], backends: [{source: {name: blue}, weight: 9}, {source: {name: green}}]}
      - &spread {matches: [{path: /b}], backends: [{source: {name: inner}}, {source: {name: outer}}]}
    endpoints: *pods
  after:
    routes:
    - rules:
      - *spread
      - {matches: [{path: /a}], backends: [{source: {name: green}, weight: 5}, {source: {name: blue}, weight: 5}]}
    endpoints: *pods

- name: an Ingress gets another backend
  before:
    routes: [{source: {kind: Ingress}, rules: [{plugins: [{name: key-auth}], backends: [{source: {name: blue}}]}]}]
  after:
    routes: [{source: {kind: Ingress}, rules: [{plugins: [{name: key-auth}], backends: [{source: {name: green}}]}]}]
  gone: {services: 1, upstreams: 1}

- name: a plugin's config and a Service's settings change
  before:
    routes: [{rules: [{plugins: [{name: acl, config: {allow: [a]}}]}]}]
  after:
    routes: [{rules: [{plugins: [{name: acl, config: {allow: [b]}}], backends: [{options: {retries: 1}}]}]}]

- name: an older object with a clashing name arrives
  before:
    routes: [&dotted {source: {namespace: a, name: b.c}, rules: [*guarded]}]
  after:
    routes: [{source: {namespace: a.b, name: c}, rules: [*open]}, *dotted]

- name: a path changes
  before:
    routes: [{rules: [{matches: [{path: /a}], plugins: [{name: key-auth}]}]}]
  after:
    routes: [{rules: [{matches: [{path: /b}], plugins: [{name: key-auth}]}]}]
  gone: {routes: 1, plugins: 1}

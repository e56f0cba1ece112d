- name: a custom plugin that takes no consumer stays on its route
  kong: traditional enterprise
  refuses: ['"name":"gate"', '"consumer":']
  field: consumer
  consumers: [{username: ann, plugins: [{name: gate}]}]
  routes: [{rules: [{plugins: [{name: gate}]}]}]
  refused: [KongConsumer ns/ann]
  has: ['"name":"gate","route":"httproute.ns.r.0.0"', '"service":"httproute.ns.r.0"']

- name: a paired plugin whose config is bad fails its route too
  kong: traditional enterprise
  refuses: ['"name":"gate"']
  field: config.level
  consumers: [{username: ann, plugins: [{name: gate}]}]
  routes: [{rules: [{plugins: [{name: gate}]}]}]
  refused: [HTTPRoute ns/r, KongConsumer ns/ann, KongPlugin ns/gate]
  lacks: ['"service":']

- name: a global function is not blamed for a route's snippet
  kong: traditional
  refuses: [x-odd, post-function]
  field: config.access
  plugins: [{name: post-function, source: {kind: KongClusterPlugin, name: all}, config: {log: [-- theirs]}}]
  routes: [{rules: [{requestHeaders: {remove: [X-Odd]}}]}]
  refused: [HTTPRoute ns/r]
  has: [-- theirs, '"status_code":500']

- name: a Service is not blamed for a route's timeout
  kong: traditional
  refuses: ['"read_timeout":7']
  routes:
  - {source: {name: odd}, rules: [{backendTimeout: 7000000}]}
  - {source: {name: other}, rules: [{matches: [{path: /a}]}]}
  refused: [HTTPRoute ns/odd]
  has: ['"service":"httproute.ns.other.0"']

- name: a Service is blamed for its own setting
  kong: traditional
  refuses: ['"retries":7']
  routes: [{rules: [{backends: [{options: {retries: 7}}]}]}]
  refused: [HTTPRoute ns/r, Service ns/web]

- name: a Secret is not blamed for a server name
  kong: traditional
  refuses: ['"name":"odd.example"']
  serverNames:
  - {name: odd.example, source: {name: odd}, certificate: {}}
  - {name: good.example, certificate: {}}
  refused: [Gateway ns/odd]
  has: [good.example]

- name: a guarded match is widened until Kong takes it
  kong: expressions
  refuses: [http.headers.odd]
  routes:
  - rules:
    - plugins: [{name: key-auth}]
      matches: [{path: /a, headers: [{name: odd, value: b.*, regex: true}]}, {path: /served}]
  refused: [HTTPRoute ns/r]
  has: ['http.path ^= \"/a/\"', '"status_code":500', '"name":"key-auth","route":"httproute.ns.r._.0.1"']

- name: a guarded server name that Kong refuses closes the rest of its port
  kong: traditional_compatible enterprise
  refuses: [odd.example]
  routes:
  - source: {kind: TLSRoute}
    bindings: [{protocol: TLS, port: 443, hostnames: [odd.example, good.example]}]
    rules: [{plugins: [{name: ip-restriction}]}]
  refused: [TLSRoute ns/r]
  has: ['"snis":["good.example"]', '"id":"ffffffff-ffff']

# Snapshots before and after a change, as fillIn in encode_test.go completes them, and
# what the bridge between them adds.

- name: an endpoint changes
  before: {routes: [&guarded {source: {name: guarded}, rules: [&admin {matches: [{path: /admin}], plugins: &auth [{name: key-auth}]}]}]}
  after:
    routes: [*guarded]
    endpoints: [{service: {namespace: ns, name: web, port: 80}, targets: [{host: 192.0.2.1, port: 80}]}]

- name: an open route is added
  before: {routes: [*guarded]}
  after: {routes: [*guarded, &open {source: {name: open}}]}

- name: a guarded route is deleted
  before: {routes: [*guarded, *open]}
  after: {routes: [*open]}

- name: a route gets a plugin
  before: {routes: [*open]}
  after: {routes: [{source: {name: open}, rules: [{plugins: *auth}]}]}

- name: a guarded rule moves, and gets another backend
  before: {routes: [{rules: [*admin, {}]}]}
  after: {routes: [{rules: [{}, {matches: [{path: /admin}], plugins: *auth, backends: [{source: {name: other}}]}]}]}

- name: a guarded rule starts to fail
  before: {routes: [*guarded, *open]}
  after: {routes: [{source: {name: guarded}, rules: [{matches: [{path: /admin}], fault: broken}]}, *open]}

- name: a guarded route is added
  before: {routes: [*open]}
  after: {routes: [*open, *guarded]}
  want: [key-auth, stub of routes]

- name: a route moves to a guarded backend
  before: {routes: [*open]}
  after: {routes: [{source: {name: open}, rules: [{backends: [{source: {name: other}, options: {plugins: *auth}}]}]}]}
  want: [key-auth, stub of services]

- name: a route comes with a global plugin
  after: {routes: [*open], plugins: *auth}
  want: [key-auth]

- name: a guarded route comes with an open one
  after: {routes: [*open, *guarded]}
  want: [key-auth, shield, stub of routes]

- name: a guarded route comes with an open one on another host
  after:
    routes:
    - {source: {name: open}, bindings: [{protocol: HTTP, port: 80, hostnames: [a.example]}]}
    - {source: {name: guarded}, bindings: [{protocol: HTTP, port: 80, hostnames: [b.example]}], rules: [*admin]}
  want: [key-auth, stub of routes]

- name: a guarded route goes with an open one
  before: {routes: [*open, *guarded]}
  want: [closed]

- name: a backend and the plugin that guards it change together
  before: {routes: [{rules: [{plugins: [{name: acl, config: {allow: [a]}}]}]}]}
  after: {routes: [{rules: [{plugins: [{name: acl, config: {allow: [b]}}], backends: [{source: {name: other}}]}]}]}
  want: [acl, closed]

- name: a key is added
  before: {routes: [*guarded]}
  after: {routes: [*guarded], consumers: [{username: ann, credentials: &key [{type: key-auth, config: {key: k}}]}]}

- name: a key comes with a plugin for its consumer
  before: {routes: [*guarded]}
  after: {routes: [*guarded], consumers: [{username: ann, credentials: *key, plugins: [{name: request-termination}]}]}
  want: [request-termination, stub of consumers]
  traditional: [request-termination, stub of consumers]

- name: a verified backend loses its client certificate
  before: {routes: [{rules: [{backends: [{options: {protocol: https, tls: {verify: true, clientCertificate: {}}}}]}]}]}
  after: {routes: [{rules: [{fault: the Secret is gone}]}]}
  want: [closed]
  traditional: [closed]

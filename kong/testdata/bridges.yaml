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

- name: a guarded match comes to test a method, which no route has
  before: {routes: [*guarded, *open]}
  after: {routes: [{source: {name: guarded}, rules: [{matches: [{path: /admin, method: GET}], plugins: *auth}]}, *open]}
  want: [key-auth, stub of routes]

- name: an open match comes to test a header, which no route has
  before: {routes: [*open]}
  after: {routes: [&byHeader {source: {name: open}, rules: [{matches: [{headers: [{name: x-mode, value: a}]}]}]}]}
  want: [stub of routes]

- name: an open match tests another value of its header
  before: {routes: [*byHeader]}
  after: {routes: [{source: {name: open}, rules: [{matches: [{headers: [{name: x-mode, value: b}]}]}]}]}

- name: a path that spells a field does not teach it
  before: {routes: [*open, &spelling {source: {name: spelling}, rules: [{matches: [{path: /http.headers.x_mode}]}]}]}
  after: {routes: [*byHeader, *spelling]}
  want: [stub of routes]

- name: a route with a new field is added, and replaces none
  before: {routes: [*guarded]}
  after: {routes: [*guarded, *byHeader]}

- name: a stream comes to test a server name, which only an HTTP route has
  before:
    routes:
    - &bySNI {source: {name: sni}, bindings: [{protocol: HTTPS, port: 443}], options: {snis: [a.example]}}
    - {source: {kind: TCPRoute}, bindings: [{protocol: TCP, port: 9000}]}
  after: {routes: [*bySNI, {source: {kind: TLSRoute}, bindings: [{protocol: TLS, port: 9000, hostnames: [a.example]}]}]}
  want: [stub of routes]

- name: a route with a guarded rule and an open one gains a host
  before: {routes: [{bindings: [{protocol: HTTP, port: 80, hostnames: [a.example]}], rules: [*admin, {}]}]}
  after: {routes: [{bindings: [{protocol: HTTP, port: 80, hostnames: [a.example, b.example]}], rules: [*admin, {}]}]}
  want: [key-auth, shield, stub of routes]

- name: a key is rotated
  before: {routes: [*guarded], consumers: [&ann {username: ann, credentials: *key}]}
  after: {routes: [*guarded], consumers: [&rotated {username: ann, credentials: [{type: key-auth, config: {key: other}}]}]}

- name: a key is rotated as a plugin changes
  before: {routes: [*guarded], consumers: [*ann]}
  after: {routes: [*guarded], consumers: [*rotated], plugins: &allowRed [{name: acl, config: {allow: [red]}}]}
  want: [acl, without keyauth_credentials]
  traditional: [acl, without keyauth_credentials]

- name: a consumer leaves a group that a plugin comes to allow
  before: {routes: [*guarded], consumers: [&red {username: ann, credentials: [{type: key-auth, config: {key: k}}, {type: acl, config: {group: red}}]}]}
  after: {routes: [*guarded], consumers: [*ann], plugins: *allowRed}

- name: a consumer joins a group that a plugin comes to deny
  before: {routes: [*guarded], consumers: [*ann]}
  after: {routes: [*guarded], consumers: [*red], plugins: &denyRed [{name: acl, config: {deny: [red]}}]}
  want: [acl, without keyauth_credentials]
  traditional: [acl, without keyauth_credentials]

- name: a consumer is deleted
  before: {routes: [*guarded], consumers: [*red], plugins: *allowRed}
  after: {routes: [*guarded], plugins: *allowRed}

- name: a consumer on a deny list is deleted
  before: {routes: [*guarded], consumers: [*red], plugins: *denyRed}
  after: {routes: [*guarded], plugins: *denyRed}
  want: [without keyauth_credentials]
  traditional: [without keyauth_credentials]

- name: a key comes as a guarded route goes
  before: {routes: [*guarded]}
  after: {consumers: [*ann]}
  want: [then the new config without keyauth_credentials]
  traditional: [then the new config without keyauth_credentials]

- name: a key's tags change as a route is added
  before: {routes: [*guarded], consumers: [*ann]}
  after: {routes: [*guarded, *open], consumers: [{username: ann, credentials: [{source: {uid: another}, type: key-auth, config: {key: k}}]}]}

- name: a third HTTPS listener comes while a route changes its backend
  before:
    listeners: [&one {protocol: HTTPS, port: 443, hostname: one.example}, &two {protocol: HTTPS, port: 443, hostname: two.example}]
    routes: [{bindings: [*one]}]
  after:
    listeners: [*one, *two, {protocol: HTTPS, port: 443, hostname: three.example}]
    routes: [{bindings: [*one], rules: [{backends: [{source: {name: other}}]}]}]

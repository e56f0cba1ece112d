# Snapshots before and after a change, as fillIn in encode_test.go completes them, and the
# deltas that are sent for it on the expressions router. Each names the list of every
# entity that it puts (+) or deletes (-). With no deltas, the change is pushed whole.

- name: a pod is replaced
  before:
    routes: [&open {source: {name: open}}]
    endpoints: [{service: &web {namespace: ns, name: web, port: 80}, targets: [{host: 192.0.2.1, port: 80}, {host: 192.0.2.2, port: 80}]}]
  after:
    routes: [*open]
    endpoints: [{service: *web, targets: [{host: 192.0.2.1, port: 80}, {host: 192.0.2.3, port: 80}]}]
  want: [+targets -targets]

- name: a guarded route needs no bridge
  before: {routes: [*open]}
  after: {routes: [*open, &guarded {source: {name: guarded}, rules: [{matches: [{path: /admin}], plugins: &auth [{name: key-auth}]}]}]}
  want: [+services +routes +plugins]

- name: a guarded route is deleted
  before: {routes: [*open, *guarded]}
  after: {routes: [*open]}
  want: [-services -routes -plugins]

- name: a key is rotated
  before: {routes: [*guarded], consumers: [&ann {username: ann, credentials: [{type: key-auth, config: {key: old}}]}]}
  after: {routes: [*guarded], consumers: [&rotated {username: ann, credentials: [{type: key-auth, config: {key: new}}]}]}
  want: [+keyauth_credentials]

- name: a key is granted after the plugin that restricts it
  before: {routes: [*guarded]}
  after: {routes: [*guarded], consumers: [*ann], plugins: &allowRed [{name: acl, config: {allow: [red]}}]}
  want: [+plugins +consumers, +keyauth_credentials]

- name: a key is revoked before the plugin that restricts it goes
  before: {routes: [*guarded], consumers: [*ann], plugins: *allowRed}
  after: {routes: [*guarded], consumers: [*rotated]}
  want: [-keyauth_credentials, -plugins, +keyauth_credentials]

- name: a client certificate outlasts the service that has it
  before: {routes: [{rules: [{backends: [{options: {protocol: https, tls: {verify: true, clientCertificate: {}}}}]}]}]}
  after: {routes: [{rules: [{backends: [{options: {protocol: https, tls: {verify: true}}}]}]}]}
  want: [+services, -certificates]

- name: the plugin does not know the lists of Kong Enterprise
  profile: expressions enterprise
  before: {routes: [*open]}
  after: {routes: [*open], consumerGroups: [{name: gold}]}

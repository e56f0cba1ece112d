# Deltas that Konglet itself should never send. Each also has a sound part, which must not be stored.
config:
  _format_version: "3.0"
  services: [{id: &service 00000000-0000-4000-8000-000000000001, name: shop, host: 192.0.2.11}]
  routes: [{id: &route 00000000-0000-4000-8000-000000000002, name: shop, service: shop, paths: [/]}]

cases:
  - name: it is for another config
    from: "22222222222222222222222222222222"
    put: {consumers: &sound [{id: 00000000-0000-4000-8000-000000000003, username: ann}]}
    delete: {}
    status: 409
    want: another config

  - {name: it names no config, from: none, put: {consumers: *sound}, delete: {}, status: 422, want: expected a delta}

  - name: an entity is invalid
    put: {consumers: *sound, plugins: [{id: &new 00000000-0000-4000-8000-000000000004, name: key-auth, route: shop, config: {bogus: 1}}]}
    delete: {}
    status: 400
    want: config.bogus

  - name: a name is taken
    put: {consumers: *sound, services: [{id: *new, name: shop, host: 192.0.2.12}]}
    delete: {}
    status: 409
    want: two of services

  - name: a parent is missing
    put: {consumers: *sound, routes: [{id: *new, name: other, service: other, paths: [/other]}]}
    delete: {}
    status: 409
    want: would not be there

  - name: a parent is deleted with it
    put: {consumers: *sound, plugins: [{id: *new, name: key-auth, route: shop}]}
    delete: {routes: [*route]}
    status: 409
    want: would not be there

  - {name: a child is left behind, put: {consumers: *sound}, delete: {services: [*service]}, status: 409, want: routes would still refer}
  - {name: there is nothing to delete, put: {consumers: *sound}, delete: {routes: [*new]}, status: 409, want: to delete}
  - {name: an entity has no ID, put: {consumers: [{username: ann}]}, delete: {}, status: 409, want: consumers}
  - {name: a list is not covered, put: {consumers: *sound, vaults: [{id: *new, name: env, prefix: e}]}, delete: {}, status: 409, want: vaults}

  - name: an entity is nested
    put: {consumers: [{id: *new, username: ann, keyauth_credentials: [{key: anns}]}]}
    delete: {}
    status: 409
    want: nested

  # These come last, and show that the others could have changed something.
  - {name: the sound part alone, put: {consumers: *sound}, delete: {}, status: 200, want: "11111111111111111111111111111111"}
  - {name: the same again as if the answer were lost, put: {consumers: *sound}, delete: {}, status: 200, want: "11111111111111111111111111111111"}

# These stories are about Secrets whose data comes late, or not at all. stories.yaml says
# how to read them.

- name: the cluster as it starts
  steps:
  - apply:
    - &route
      apiVersion: gateway.networking.k8s.io/v1
      kind: HTTPRoute
      metadata: {name: a}
      spec: {parentRefs: [{name: edge}], rules: [{backendRefs: [{name: web, port: 80}]}]}
    - &slice
      apiVersion: discovery.k8s.io/v1
      kind: EndpointSlice
      metadata: {name: web, labels: {kubernetes.io/service-name: web}}
      ports: [{port: 8080}]
      endpoints: [{addresses: [192.0.2.1]}]
    want:
      held: false
      served: [a / 192.0.2.1]
      status: {HTTPRoute default/a: &served Accepted=True ResolvedRefs=True Programmed=True}

- name: the API server answers 500 for one Secret, and only what reads it fails
  steps:
  - reads: {settings: "500"}
    apply:
    - &settings {apiVersion: v1, kind: Secret, metadata: {name: settings}, data: {config: e30=}}
    - &auth
      apiVersion: configuration.konghq.com/v1
      kind: KongPlugin
      metadata: {name: auth}
      plugin: key-auth
      configFrom: {secretKeyRef: {name: settings, key: config}}
    - &admin {<<: *route, metadata: {name: admin, annotations: {konghq.com/plugins: auth}}, spec: {parentRefs: [{name: edge}], rules: [{matches: [{path: {value: /admin}}], backendRefs: [{name: web, port: 80}]}]}}
    for: 5s
    want:
      ready: true
      held: true
      detail: cannot read Secret default/settings
      served: [a / 192.0.2.1, admin /admin 500]
      says: {HTTPRoute default/admin: "Secret default/settings: it could not be read"}
  - apply:
    - &b {<<: *route, metadata: {name: b}, spec: {parentRefs: [{name: edge}], rules: [{matches: [{path: {value: /b}}], backendRefs: [{name: web, port: 80}]}]}}
    - &moved {<<: *slice, endpoints: [{addresses: [192.0.2.2]}]}
    for: 1ms
    want: {served: [a / 192.0.2.2, admin /admin 500, b /b 192.0.2.2], meanwhile: [a / 192.0.2.1, b /b 192.0.2.1]}
  - {}
  - want: {applies: 0, writes: 0}
  - reads: {settings: ""}
    for: 5s
    want: {held: false, served: [a / 192.0.2.2, admin /admin auth 192.0.2.2, b /b 192.0.2.2], status: {HTTPRoute default/admin: *served}}

- name: a failing Secret is forgotten with its last reader
  steps:
  - reads: {settings: "500"}
    apply: [*settings, *auth, *admin]
    want: {held: true}
  - delete: [HTTPRoute default/admin]
    for: 1s
    want: {held: false}

- name: an open route does not go out ahead of a guarded one that came with it
  steps:
  - delete: [HTTPRoute default/a]
    apply: [*settings, *auth]
  - reads: {settings: 1s}
    inTurn: true
    apply: [*admin, *route]
    for: 900ms
    want: {served: [], held: false, detail: still being read, status: {HTTPRoute default/a: "", HTTPRoute default/admin: ""}}
  # The writes are one each to the routes, the plugin and the Gateway.
  - want: {served: [a / 192.0.2.1, admin /admin auth 192.0.2.1], held: false, events: [], writes: 4}

- name: a slow fetch causes no 500 and no false status
  steps:
  - apply: [*settings, *auth]
  - reads: {settings: 8s}
    apply: [*admin]
    for: 1ms
  - apply: [*moved]
    for: 1ms
    want: {served: [a / 192.0.2.2]}
  - for: 5s
    want: {held: true, detail: Secret default/settings is still being read, events: [HTTPRoute admin KongConfigurationHeld]}
  - want: {held: false, served: [a / 192.0.2.2, admin /admin auth 192.0.2.2], meanwhile: [a / 192.0.2.2], events: [HTTPRoute admin KongConfigurationHeld]}

- name: a fetch that hangs keeps other routes waiting only for a moment
  steps:
  - apply: [*settings, *auth]
  - reads: {settings: 1h}
    inTurn: true
    apply: [*admin, *b]
    for: 2s
    want: {served: [a / 192.0.2.1, admin /admin 500, b /b 192.0.2.1], status: {HTTPRoute default/b: *served}}

- name: fetches that are merely many cause no 500
  steps:
  - {}
  - patched: 100
    inTurn: true
    apply: [&patchedRoute {<<: *route, metadata: {name: a, annotations: {konghq.com/plugins: patched}}}, *b]
    want: {served: ['a / patched{"p":1} 192.0.2.1', b /b 192.0.2.1], meanwhile: [a / 192.0.2.1]}

- name: but they keep other routes waiting for no more than ten seconds
  steps:
  - {}
  - patched: 250
    inTurn: true
    apply: [*patchedRoute, *b]
    for: 11s
    want: {served: [a / 500, b /b 192.0.2.1], meanwhile: [a / 192.0.2.1]}
  - want: {served: ['a / patched{"p":1} 192.0.2.1', b /b 192.0.2.1], meanwhile: [a / 500]}

- name: data that was read before stays in use while a newer version cannot be
  steps:
  - apply: [*settings, *auth, *admin]
  - reads: {settings: "500"}
    apply:
    - &renewed {<<: *settings, data: {config: eyJuIjoxfQ==}}
    want:
      held: true
      served: [a / 192.0.2.1, admin /admin auth 192.0.2.1]
      status: {HTTPRoute default/admin: *served}
      events: [HTTPRoute admin KongConfigurationWarning, KongPlugin auth KongConfigurationWarning]
  - reads: {settings: ""}
    want: {held: false, served: [a / 192.0.2.1, 'admin /admin auth{"n":1} 192.0.2.1']}

- name: a Secret that is renewed slowly disturbs no status, even if its reader changes with it
  steps:
  - apply: [*settings, *auth, *admin]
  - reads: {settings: 8s}
    apply: [*renewed]
    want: {writes: 0, served: [a / 192.0.2.1, 'admin /admin auth{"n":1} 192.0.2.1']}
  - reads: {settings: 1s}
    inTurn: true
    apply:
    - {<<: *settings, data: {other: e30=}}
    - {<<: *auth, configFrom: {secretKeyRef: {name: settings, key: other}}}
    want: {served: [a / 192.0.2.1, admin /admin auth 192.0.2.1], meanwhile: ['admin /admin auth{"n":1} 192.0.2.1'], events: []}

- name: a listener keeps its certificate while the next cannot be read
  steps:
  - apply:
    - &old {apiVersion: v1, kind: Secret, metadata: {name: old}, data: {tls.crt: $CERT_a_base64, tls.key: $KEY_a_base64}}
    - {<<: *old, metadata: {name: next}}
    - &gateway
      apiVersion: gateway.networking.k8s.io/v1
      kind: Gateway
      metadata: {name: edge}
      spec: {gatewayClassName: kong, listeners: [{name: https, protocol: HTTPS, port: 443, tls: {certificateRefs: [{name: old}]}}]}
  - reads: {next: "500"}
    apply:
    - <<: *gateway
      spec: {gatewayClassName: kong, listeners: [{name: https, protocol: HTTPS, port: 443, tls: {certificateRefs: [{name: next}]}}]}
    - *b
    want:
      held: true
      serverNames: ["* old"]
      served: [a / 192.0.2.1, b /b 192.0.2.1]
      status: {Gateway default/edge: Accepted=True Programmed=False, HTTPRoute default/b: *served}
      says: {Gateway default/edge: Secret default/next could not be read}
  - reads: {next: ""}
    want: {held: false, serverNames: ["* next"], status: {Gateway default/edge: Accepted=True Programmed=True}}

- name: hundreds of hanging Secrets in one namespace keep no other's waiting
  steps:
  - apply: [*settings, *auth]
  - {hanging: 300, for: 15s}
  - apply: [*admin]
    for: 1ms
    want: {served: [a / 192.0.2.1, admin /admin auth 192.0.2.1]}

- name: nor do they hold up the first config for longer than one of them would
  steps:
  - hanging: 300
    apply: [*settings, *auth, *admin]
    for: 5s
    want: {ready: false, detail: reading the Secrets}
  - want: {ready: true, held: true, served: [a / 192.0.2.1, admin /admin auth 192.0.2.1]}

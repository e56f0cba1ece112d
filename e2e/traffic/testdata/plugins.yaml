- name: key-auth lets in a consumer's key and nothing else
  routers: &all [expressions, traditional_compatible, traditional]
  needsKong: &consumers the model has no consumers
  manifests:
    - &auth {apiVersion: configuration.konghq.com/v1, kind: KongPlugin, metadata: {name: auth}, plugin: key-auth}
    - &key {apiVersion: v1, kind: Secret, metadata: {name: key, labels: {konghq.com/credential: key-auth}}, stringData: {key: one}}
    - {apiVersion: configuration.konghq.com/v1, kind: KongConsumer, metadata: {name: alice}, username: alice, credentials: [key]}
    - &open {kind: HTTPRoute, metadata: {name: open}, spec: {parentRefs: &edge [{name: edge}], rules: [{backendRefs: [{name: b, port: 80}]}]}}
    - &guarded
      kind: HTTPRoute
      metadata: {name: admin, annotations: {konghq.com/plugins: auth}}
      spec: &admin {parentRefs: *edge, rules: [{matches: [{path: {value: /admin}}], backendRefs: [{name: a, port: 80}]}]}
  requests:
    - {url: &url "http://shop.example/admin", want: {status: 401}}
    - {url: *url, headers: {Apikey: two}, want: {status: 401}}
    - {url: *url, headers: {Apikey: one}, want: {status: 200, pod: a, requestHeaders: {X-Consumer-Username: alice}}}
    - {url: "http://shop.example/", want: {status: 200, pod: b}}
  then:
    - manifests:
        - {apiVersion: v1, kind: Secret, metadata: {name: key, labels: {konghq.com/credential: key-auth}}, stringData: {key: two}}
      requests:
        - {url: *url, headers: {Apikey: one}, want: {status: 401}}
        - {url: *url, headers: {Apikey: two}, want: {status: 200, pod: a}}

- name: a rule whose plugin is missing answers 500
  routers: *all
  manifests: [*open, *guarded]
  refused: [HTTPRoute default/admin]
  requests:
    - {url: *url, want: {status: 500}}
    - {url: "http://shop.example/", want: {status: 200, pod: b}}

- name: a rule whose plugin Kong refuses answers 500, and the rest is served
  routers: *all
  needsKong: the refusal should be Kong's own
  manifests:
    - *open
    - *guarded
    - {apiVersion: configuration.konghq.com/v1, kind: KongPlugin, metadata: {name: auth}, plugin: key-auth, config: {key_names: 7}}
  refused: [HTTPRoute default/admin, KongPlugin default/auth]
  requests:
    - {url: *url, want: {status: 500}}
    - {url: "http://shop.example/", want: {status: 200, pod: b}}

- name: basic-auth and an ACL let in the members of a group
  routers: *all
  needsKong: *consumers
  manifests:
    - {apiVersion: configuration.konghq.com/v1, kind: KongPlugin, metadata: {name: auth}, plugin: basic-auth}
    - {apiVersion: configuration.konghq.com/v1, kind: KongPlugin, metadata: {name: staff}, plugin: acl, config: {allow: [staff]}}
    - {apiVersion: v1, kind: Secret, metadata: {name: staff, labels: {konghq.com/credential: acl}}, stringData: {group: staff}}
    - {apiVersion: v1, kind: Secret, metadata: {name: alice, labels: {konghq.com/credential: basic-auth}}, stringData: {username: alice, password: x}}
    - {apiVersion: v1, kind: Secret, metadata: {name: bob, labels: {konghq.com/credential: basic-auth}}, stringData: {username: bob, password: x}}
    - {apiVersion: configuration.konghq.com/v1, kind: KongConsumer, metadata: {name: alice}, username: alice, credentials: [alice, staff]}
    - {apiVersion: configuration.konghq.com/v1, kind: KongConsumer, metadata: {name: bob}, username: bob, credentials: [bob]}
    - {kind: HTTPRoute, metadata: {name: admin, annotations: {konghq.com/plugins: "auth, staff"}}, spec: *admin}
  requests:
    - {url: *url, headers: {Authorization: Basic YWxpY2U6eA==}, want: {status: 200, pod: a}} # alice:x
    - {url: *url, headers: {Authorization: Basic YWxpY2U6eQ==}, want: {status: 401}} # alice:y
    - {url: *url, headers: {Authorization: Basic Ym9iOng=}, want: {status: 403}} # bob:x

- name: a consumer's rate limit outlasts a push
  routers: *all
  needsKong: *consumers
  manifests:
    - *auth
    - *key
    - *guarded
    - {apiVersion: configuration.konghq.com/v1, kind: KongPlugin, metadata: {name: once}, plugin: rate-limiting, config: {year: 1, policy: local}}
    - apiVersion: configuration.konghq.com/v1
      kind: KongConsumer
      metadata: {name: carol, annotations: {konghq.com/plugins: once}}
      username: carol
      credentials: [key]
  requests:
    - {url: *url, headers: {Apikey: one}, want: {status: 200, pod: a}}
  then:
    - manifests: [*open]
      requests: [{url: *url, headers: {Apikey: one}, want: {status: 429}}]

- name: a plugin on a Service or in a filter guards those requests alone
  routers: *all
  needsKong: the model has no key-auth
  manifests:
    - *auth
    - {apiVersion: v1, kind: Service, metadata: {name: c, annotations: {konghq.com/plugins: auth}}, spec: {ports: [{name: plain, port: 80}]}}
    - kind: HTTPRoute
      metadata: {name: shop}
      spec:
        parentRefs: *edge
        rules:
          - backendRefs: [{name: a, port: 80}]
          - matches: [{path: {value: /filter}}]
            filters: [{type: ExtensionRef, extensionRef: {group: configuration.konghq.com, kind: KongPlugin, name: auth}}]
            backendRefs: [{name: a, port: 80}]
          - {matches: [{path: {value: /service}}], backendRefs: [{name: c, port: 80}]}
  requests:
    - {url: "http://shop.example/", want: {status: 200, pod: a}}
    - {url: "http://shop.example/filter", want: {status: 401}}
    - {url: "http://shop.example/service", want: {status: 401}}

- name: a consumer cannot take authentication off a route, and costs only itself
  routers: *all
  needsKong: *consumers
  manifests:
    - {apiVersion: configuration.konghq.com/v1, kind: KongClusterPlugin, metadata: {name: auth}, plugin: key-auth}
    - *open
    - *guarded
    - {apiVersion: configuration.konghq.com/v1, kind: KongConsumer, metadata: {name: far, namespace: other, annotations: {konghq.com/plugins: auth}}, username: far}
    - {apiVersion: configuration.konghq.com/v1, kind: KongConsumer, metadata: {name: near, annotations: {konghq.com/plugins: auth}}, username: near}
    - {apiVersion: configuration.konghq.com/v1, kind: KongConsumer, metadata: {name: broken, annotations: {konghq.com/plugins: "auth, absent"}}, username: broken}
  refused: [KongConsumer other/far, KongConsumer default/near, KongConsumer default/broken]
  requests: [{url: *url, want: {status: 401}}]

- name: a plugin is limited to its consumers only within a namespace, and only while one is served
  routers: *all
  needsKong: *consumers
  manifests:
    - {apiVersion: configuration.konghq.com/v1, kind: KongClusterPlugin, metadata: {name: deny}, plugin: ip-restriction, config: {deny: [0.0.0.0/0]}}
    - {kind: HTTPRoute, metadata: {name: admin, annotations: {konghq.com/plugins: deny}}, spec: *admin}
    - {apiVersion: configuration.konghq.com/v1, kind: KongConsumer, metadata: {name: far, namespace: other, annotations: {konghq.com/plugins: deny}}, username: far}
    - {apiVersion: configuration.konghq.com/v1, kind: KongConsumer, metadata: {name: near, annotations: {konghq.com/plugins: "deny, absent"}}, username: near}
  refused: [KongConsumer default/near]
  requests: [{url: *url, want: {status: 403}}]
  then:
    - manifests:
        - {apiVersion: configuration.konghq.com/v1, kind: KongConsumer, metadata: {name: near, annotations: {konghq.com/plugins: deny}}, username: near}
      requests: [{url: *url, want: {status: 200, pod: a}}]

- name: a route that puts a global plugin where Kong will not have it costs only itself
  routers: *all
  needsKong: the refusal should be Kong's own
  manifests:
    - apiVersion: configuration.konghq.com/v1
      kind: KongClusterPlugin
      metadata: {name: certificates, labels: {global: "true"}}
      plugin: acme
      config: {account_email: nobody@shop.example, api_uri: "http://127.0.0.1:1/", domains: [none.example]}
    - *open
    - {kind: HTTPRoute, metadata: {name: admin, annotations: {konghq.com/plugins: certificates}}, spec: *admin}
  refused: [HTTPRoute default/admin]
  requests:
    - {url: *url, want: {status: 500}}
    - {url: "http://shop.example/", want: {status: 200, pod: b}}

- name: a server name that Kong would refuse does not cost the Secret its other names
  routers: *all
  manifests:
    - {kind: Gateway, metadata: {name: edge}, spec: {gatewayClassName: kong, listeners: [{name: http, protocol: HTTP, port: 80}]}}
    - apiVersion: networking.k8s.io/v1
      kind: Ingress
      metadata: {name: good}
      spec: {tls: [{hosts: [shop.example], secretName: listener}], defaultBackend: {service: {name: a, port: {number: 80}}}}
    - {apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: bad}, spec: {tls: [{hosts: [10.0.0.256], secretName: listener}]}}
  refused: [Ingress default/bad]
  requests: [{url: "https://shop.example/", want: {status: 200, pod: a, certificate: listener.example}}]

- name: a guard that is kept from HTTP fails its rule, and one for HTTPS alone guards HTTP too
  routers: *all
  needsKong: the model has no ip-restriction
  manifests:
    - {apiVersion: configuration.konghq.com/v1, kind: KongPlugin, metadata: {name: auth}, plugin: ip-restriction, protocols: [tcp], config: &nobody {deny: [0.0.0.0/0]}}
    - *guarded
  refused: [HTTPRoute default/admin]
  requests: [{url: *url, want: {status: 500}}]
  then:
    - manifests:
        - {apiVersion: configuration.konghq.com/v1, kind: KongPlugin, metadata: {name: auth}, plugin: ip-restriction, protocols: [https], config: *nobody}
      requests: [{url: *url, want: {status: 403}}]

- name: routes that share a service keep their own plugins and rewrites, and outlast the oldest
  routers: &all [expressions, traditional_compatible, traditional]
  needsKong: the model does not know the echo of request-termination
  lean: true
  manifests:
    - {apiVersion: configuration.konghq.com/v1, kind: KongPlugin, metadata: {name: auth}, plugin: key-auth}
    - {apiVersion: configuration.konghq.com/v1, kind: KongPlugin, metadata: {name: tell}, plugin: request-termination, config: {status_code: 418, echo: true, trigger: x-tell}}
    - kind: HTTPRoute
      metadata: {name: a-guarded, annotations: {konghq.com/plugins: auth}}
      spec: {parentRefs: &edge [{name: edge}], hostnames: [guarded.example], rules: &to-a [{backendRefs: &a [{name: a, port: 80}]}]}
    - {kind: HTTPRoute, metadata: {name: one, annotations: {konghq.com/plugins: tell}}, spec: &one {parentRefs: *edge, hostnames: [one.example], rules: *to-a}}
    - {kind: HTTPRoute, metadata: {name: two, annotations: {konghq.com/plugins: tell}}, spec: &two {parentRefs: *edge, hostnames: [two.example], rules: *to-a}}
    - kind: HTTPRoute
      metadata: {name: moved}
      spec:
        parentRefs: *edge
        hostnames: [moved.example]
        rules:
          - matches: [{path: {value: /old}}]
            filters: [{type: URLRewrite, urlRewrite: {path: {type: ReplacePrefixMatch, replacePrefixMatch: /new}}}]
            backendRefs: *a
  requests:
    - {url: "http://guarded.example/", want: {status: 401}}
    - &first {url: "http://one.example/x", want: {status: 200, pod: a, uri: /x}}
    - &moved {url: "http://moved.example/old/x", want: {status: 200, pod: a, uri: /new/x}}
    - {url: "http://one.example/", headers: {X-Tell: "1"}, want: &shared {status: 418, body: '"httproute.default.svc.default.a.80.1"'}}
    - &second {url: "http://two.example/", headers: {X-Tell: "1"}, want: *shared}
  then:
    - delete: [HTTPRoute a-guarded]
      meanwhile:
        - {url: "http://guarded.example/{n}", only: [401, 404, 503]}
        - {url: "http://one.example/{n}", only: [200 a]}
      requests: [*first, *second, *moved, {url: "http://guarded.example/", want: {status: 404}}]

- name: combined services do not join the limits that Kong counts by service
  routers: *all
  needsKong: the model has no counters
  lean: true
  manifests:
    - {apiVersion: configuration.konghq.com/v1, kind: KongPlugin, metadata: {name: once}, plugin: rate-limiting, config: {year: 1, policy: local}}
    - {apiVersion: v1, kind: Service, metadata: {name: a, annotations: {konghq.com/plugins: once}}, spec: &ports {ports: [{name: plain, port: 80}]}}
    - {kind: HTTPRoute, metadata: {name: limited-one}, spec: *one}
    - {kind: HTTPRoute, metadata: {name: limited-two}, spec: *two}
  requests: &each-once
    - {url: "http://one.example/", want: {status: 200, pod: a}}
    - {url: "http://two.example/", want: {status: 200, pod: a}}
    - {url: "http://one.example/", want: {status: 429}}
  then:
    - manifests:
        - {apiVersion: v1, kind: Service, metadata: {name: a}, spec: *ports}
        - apiVersion: configuration.konghq.com/v1
          kind: KongClusterPlugin
          metadata: {name: everywhere, labels: {global: "true"}}
          plugin: rate-limiting
          config: {year: 1, policy: local, limit_by: service}
      requests: *each-once

- name: without tags, what Kong refuses is still traced to its object
  routers: *all
  needsKong: the refusals should be Kong's own
  lean: true
  manifests:
    - {apiVersion: configuration.konghq.com/v1, kind: KongPlugin, metadata: {name: auth}, plugin: key-auth}
    - {apiVersion: configuration.konghq.com/v1, kind: KongPlugin, metadata: {name: broken}, plugin: key-auth, config: {key_names: 7}}
    - {apiVersion: v1, kind: Secret, metadata: {name: good, labels: {konghq.com/credential: key-auth}}, stringData: {key: good}}
    - {apiVersion: v1, kind: Secret, metadata: {name: token, labels: {konghq.com/credential: jwt}}, stringData: {key: one, algorithm: HS256, secret: s}}
    - {apiVersion: v1, kind: Secret, metadata: {name: bad, labels: {konghq.com/credential: jwt}}, stringData: {key: two, algorithm: RS256, secret: s, rsa_public_key: none}}
    - {apiVersion: configuration.konghq.com/v1, kind: KongConsumer, metadata: {name: alice}, username: alice, credentials: [good, token, bad]}
    - {kind: HTTPRoute, metadata: {name: one, annotations: {konghq.com/plugins: broken}}, spec: *one}
    - {kind: HTTPRoute, metadata: {name: two, annotations: {konghq.com/plugins: auth}}, spec: *two}
  refused: [HTTPRoute default/one, KongPlugin default/broken, Secret default/bad]
  requests:
    - {url: "http://one.example/", want: {status: 500}}
    - {url: "http://two.example/", want: {status: 401}}
    - {url: "http://two.example/", headers: {Apikey: good}, want: {status: 200, pod: a}}

- name: a Gateway's plugin applies to all of its routes, and to no other's
  routers: &all [expressions, traditional_compatible, traditional]
  needsKong: &auth the model has no key-auth
  manifests:
    - &required {apiVersion: configuration.konghq.com/v1, kind: KongPlugin, metadata: {name: auth}, plugin: key-auth}
    - &gateway
      kind: Gateway
      metadata: {name: edge, annotations: {konghq.com/plugins: auth}}
      spec:
        gatewayClassName: kong
        listeners: [{name: http, protocol: HTTP, port: 80, hostname: "*.shop.example", allowedRoutes: {namespaces: {from: All}}}]
    - {kind: Gateway, metadata: {name: open}, spec: {gatewayClassName: kong, listeners: [{name: http, protocol: HTTP, port: 80}]}}
    - &shopper {apiVersion: configuration.konghq.com/v1, kind: KongConsumer, metadata: {name: shopper}, username: shopper, credentials: [key]}
    - &key {apiVersion: v1, kind: Secret, metadata: {name: key, labels: {konghq.com/credential: key-auth}}, stringData: {key: open}}
    - &shop {kind: HTTPRoute, metadata: {name: shop}, spec: &spec {parentRefs: [{name: edge}], rules: &a [{backendRefs: [{name: a, port: 80}]}]}}
    - {kind: HTTPRoute, metadata: {name: rest}, spec: {parentRefs: [{name: open}], rules: [{backendRefs: [{name: b, port: 80}]}]}}
  requests:
    - &turnedAway {url: "http://a.shop.example/", want: {status: 401}}
    - &admitted {url: "http://a.shop.example/?apikey=open", want: &served {status: 200, pod: a}}
    - &open {url: "http://other.example/", want: {status: 200, pod: b}}
  then:
    - delete: [KongPlugin auth]
      meanwhile: [{url: "http://a.shop.example/", only: [401, 500, 503]}]
      refused: [Gateway default/edge, HTTPRoute default/shop]
      requests:
        - {url: "http://a.shop.example/?apikey=open", want: {status: 500}}
        - *open

- name: a route cannot put a laxer plugin in place of its Gateway's
  routers: &one [expressions]
  needsKong: *auth
  manifests:
    - *required
    - *gateway
    - *shopper
    - *key
    - {apiVersion: configuration.konghq.com/v1, kind: KongPlugin, metadata: {name: lax}, plugin: key-auth, config: {anonymous: shopper}}
    - {apiVersion: configuration.konghq.com/v1, kind: KongPlugin, metadata: {name: none}, plugin: key-auth, disabled: true}
    - {apiVersion: v1, kind: Service, metadata: {name: b, annotations: {konghq.com/plugins: lax}}, spec: {ports: [{name: plain, port: 80}]}}
    - {kind: HTTPRoute, metadata: {name: shop, annotations: {konghq.com/plugins: "none, auth"}}, spec: *spec}
    - {kind: HTTPRoute, metadata: {name: lax, annotations: {konghq.com/plugins: lax}}, spec: {<<: *spec, hostnames: [lax.shop.example]}}
    - {kind: HTTPRoute, metadata: {name: backend}, spec: {parentRefs: [{name: edge}], hostnames: [backend.shop.example], rules: [{backendRefs: [{name: b, port: 80}]}]}}
  refused: [HTTPRoute default/backend, HTTPRoute default/lax]
  told: {HTTPRoute default/lax: its Gateway requires a plugin}
  requests:
    - *turnedAway
    - *admitted
    - {url: "http://lax.shop.example/", want: {status: 500}}
    - {url: "http://backend.shop.example/", want: {status: 500}}

- name: a consumer that names a Gateway's plugin does not take it off the other clients
  routers: *one
  needsKong: the model has no consumers
  manifests:
    - {apiVersion: configuration.konghq.com/v1, kind: KongPlugin, metadata: {name: auth}, plugin: request-termination, config: {status_code: 403}}
    - *gateway
    - {apiVersion: configuration.konghq.com/v1, kind: KongConsumer, metadata: {name: shopper, annotations: {konghq.com/plugins: auth}}, username: shopper}
    - {kind: HTTPRoute, metadata: {name: shop, annotations: {konghq.com/plugins: auth}}, spec: *spec}
  requests:
    - {url: "http://a.shop.example/", want: {status: 403}}

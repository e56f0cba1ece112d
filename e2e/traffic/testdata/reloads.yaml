# What requests get while Kong loads a new config. {n} makes each path a new one, which
# Kong has to ask its router about.

- name: no edit to a guarded HTTPRoute lets a request in, or keeps a key holder out
  routers: &all [expressions, traditional_compatible, traditional]
  ballast: 300
  manifests:
    - &auth {apiVersion: configuration.konghq.com/v1, kind: KongPlugin, metadata: {name: auth}, plugin: key-auth}
    - {apiVersion: configuration.konghq.com/v1, kind: KongConsumer, metadata: {name: ann}, username: ann, credentials: [ann]}
    - &annsKey {apiVersion: v1, kind: Secret, metadata: {name: ann, labels: {konghq.com/credential: key-auth}}, stringData: {key: anns}}
    - kind: HTTPRoute
      metadata: &shop {name: shop, annotations: {konghq.com/plugins: auth}}
      spec:
        parentRefs: &edge [{name: edge}]
        rules: [&till {matches: [{path: {value: /till}}], backendRefs: &toA [{name: a, port: 80}]}]
  requests: &tillIsGuarded [{url: "http://shop.example/till", want: {status: 401}}]
  then:
    - manifests: # A rule goes before it.
        - kind: HTTPRoute
          metadata: *shop
          spec: {parentRefs: *edge, rules: [&office {matches: [{path: {value: /office}}], backendRefs: &toB [{name: b, port: 80}]}, *till]}
      meanwhile:
        - &keyless {url: "http://shop.example/till/{n}", only: [401]}
        - &keyed {url: "http://shop.example/till/{n}", headers: {apikey: anns}, only: [200 a]}
        - {url: "http://shop.example/office/{n}", only: [404, 401]}
      requests: [{url: "http://shop.example/office", headers: {apikey: anns}, want: {status: 200, pod: b}}]
    - manifests: # A rule gets another match, which the traditional routers put in the same route.
        - kind: HTTPRoute
          metadata: *shop
          spec: {parentRefs: *edge, rules: [*office, {matches: [{path: {value: /safe}}, {path: {value: /till}}], backendRefs: *toA}]}
      meanwhile: [*keyless, *keyed, {url: "http://shop.example/safe/{n}", only: [404, 401]}]
      requests: *tillIsGuarded
    - manifests: # Its Gateway gets a second port, which changes its expression.
        - kind: Gateway
          metadata: {name: edge}
          spec: {gatewayClassName: kong, listeners: [{name: http, protocol: HTTP, port: 80}, {name: other, protocol: HTTP, port: 8080}]}
      meanwhile: [*keyless]
      requests: *tillIsGuarded
    - restart: true
      manifests:
        - {kind: HTTPRoute, metadata: {name: more, annotations: {konghq.com/plugins: auth}}, spec: {parentRefs: *edge, rules: [{matches: [{path: {value: /more}}], backendRefs: *toA}]}}
      meanwhile: [*keyless, *keyed, {url: "http://shop.example/more/{n}", only: [404, 503, 401]}]
      requests: [{url: "http://shop.example/more", want: {status: 401}}]

- name: a guarded Ingress stays guarded while its backend changes
  routers: *all
  ballast: 300
  manifests:
    - *auth
    - apiVersion: networking.k8s.io/v1
      kind: Ingress
      metadata: *shop
      spec: {rules: [{http: {paths: [{path: /till, pathType: Prefix, backend: &serviceA {service: {name: a, port: {number: 80}}}}]}}]}
  requests: *tillIsGuarded
  then:
    - manifests:
        - apiVersion: networking.k8s.io/v1
          kind: Ingress
          metadata: *shop
          spec: &tillToB {rules: [{http: {paths: [{path: /till, pathType: Prefix, backend: {service: {name: b, port: {number: 80}}}}]}}]}
      meanwhile: [*keyless]
      requests: *tillIsGuarded
    - manifests: # The guard moves from the Ingress to its new backend.
        - {apiVersion: v1, kind: Service, metadata: {name: c, annotations: {konghq.com/plugins: auth}}, spec: {ports: [{name: plain, port: 80}]}}
        - apiVersion: networking.k8s.io/v1
          kind: Ingress
          metadata: {name: shop}
          spec: {rules: [{http: {paths: [{path: /till, pathType: Prefix, backend: {service: {name: c, port: {number: 80}}}}]}}]}
      meanwhile: [{url: "http://shop.example/till/{n}", only: [401, 503]}]
      requests: *tillIsGuarded
    - manifests: # It moves on to another backend that has it too.
        - {apiVersion: v1, kind: Service, metadata: {name: b, annotations: {konghq.com/plugins: auth}}, spec: {ports: [{name: plain, port: 80}]}}
        - {apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: shop}, spec: *tillToB}
      meanwhile: [*keyless]
      requests: *tillIsGuarded

- name: an open route that comes and goes with a guarded one never gets its requests
  routers: *all
  ballast: 300
  manifests: [*auth]
  requests: &nothing [{url: "http://shop.example/till", want: {status: 404}}]
  then:
    - manifests:
        - {kind: HTTPRoute, metadata: {name: open}, spec: {parentRefs: *edge, hostnames: [shop.example], rules: [{backendRefs: *toA}]}}
        - {kind: HTTPRoute, metadata: *shop, spec: {parentRefs: *edge, hostnames: [shop.example], rules: [*till]}}
      meanwhile: &turnedAway [{url: "http://shop.example/till/{n}", only: [404, 503, 401]}]
      requests: [{url: "http://shop.example/till", want: {status: 401}}, {url: "http://shop.example/", want: {status: 200, pod: a}}]
    - delete: [HTTPRoute open, HTTPRoute shop]
      meanwhile: *turnedAway
      requests: *nothing

- name: a new key does not work before the plugin that comes with it
  routers: *all
  ballast: 300
  manifests:
    - *auth
    - {kind: HTTPRoute, metadata: *shop, spec: {parentRefs: *edge, rules: [*till]}}
  requests: *tillIsGuarded
  then:
    - manifests:
        - *annsKey
        - {apiVersion: configuration.konghq.com/v1, kind: KongPlugin, metadata: {name: office-only}, plugin: ip-restriction, config: {allow: [192.0.2.200]}}
        - apiVersion: configuration.konghq.com/v1
          kind: KongConsumer
          metadata: {name: ann, annotations: {konghq.com/plugins: office-only}}
          username: ann
          credentials: [ann]
      meanwhile: [{url: "http://shop.example/till/{n}", headers: {apikey: anns}, only: [401, 403]}]
      requests: [{url: "http://shop.example/till", headers: {apikey: anns}, want: {status: 403}}]

- name: rules with several backends change places without lending each other their pods
  routers: *all
  ballast: 300
  manifests:
    - *auth
    - kind: HTTPRoute
      metadata: {name: shop}
      spec:
        parentRefs: *edge
        rules:
          - &public {backendRefs: [{name: a, port: 80}, {name: b, port: 80}]}
          - &private
            matches: [{path: {value: /till}}]
            filters: [{type: ExtensionRef, extensionRef: {group: configuration.konghq.com, kind: KongPlugin, name: auth}}]
            backendRefs: [{name: c, port: 80}, {name: b, port: 80}]
  requests: *tillIsGuarded
  then:
    - manifests: [{kind: HTTPRoute, metadata: {name: shop}, spec: {parentRefs: *edge, rules: [*private, *public]}}]
      meanwhile: [*keyless, {url: "http://shop.example/{n}", only: [200 a, 200 b]}]
      requests: *tillIsGuarded

- name: an open route keeps to its own port while the first config with two ports is loaded
  routers: [expressions]
  ballast: 300
  requests: *nothing
  then:
    - manifests:
        - kind: Gateway
          metadata: {name: edge}
          spec: {gatewayClassName: kong, listeners: [{name: http, protocol: HTTP, port: 80}, {name: inner, protocol: HTTP, port: 8080}]}
        - {kind: HTTPRoute, metadata: {name: inner}, spec: {parentRefs: [{name: edge, sectionName: inner}], rules: [{backendRefs: *toA}]}}
      meanwhile: [{url: "http://shop.example/{n}", only: [404]}]
      requests: [{url: "http://shop.example:8080/", want: {status: 200, pod: a}}]

- name: a guarded match stays guarded while it comes to test a field that no route has tested
  routers: &editing [expressions, traditional_compatible]
  ballast: 1000
  manifests:
    - *auth
    - {kind: HTTPRoute, metadata: {name: open}, spec: {parentRefs: *edge, hostnames: [shop.example], rules: [{backendRefs: *toB}]}}
    - {kind: HTTPRoute, metadata: *shop, spec: {parentRefs: *edge, hostnames: [shop.example], rules: [*till]}}
  requests: &narrowed [{url: "http://shop.example/till", headers: &all3 {a: v, b: v, c: v}, want: {status: 401}}]
  then:
    - manifests: [{kind: HTTPRoute, metadata: *shop, spec: {parentRefs: *edge, hostnames: [shop.example], rules: [{matches: [{path: {value: /till}, method: GET}], backendRefs: *toA}]}}]
      meanwhile: &stillGuarded [{url: "http://shop.example/till/{n}", headers: *all3, only: [401]}, &stillOpen {url: "http://shop.example/{n}", only: [200 b]}]
      requests: *narrowed
    - manifests: [{kind: HTTPRoute, metadata: *shop, spec: {parentRefs: *edge, hostnames: [shop.example], rules: [{matches: [{path: {value: /till}, headers: [{name: a, value: v}]}], backendRefs: *toA}]}}]
      meanwhile: *stillGuarded
      requests: *narrowed
    - manifests: [{kind: HTTPRoute, metadata: *shop, spec: {parentRefs: *edge, hostnames: [shop.example], rules: [{matches: [{path: {value: /till}, headers: [{name: b, value: v}]}], backendRefs: *toA}]}}]
      meanwhile: *stillGuarded
      requests: *narrowed
    - restart: true
      manifests: [{kind: HTTPRoute, metadata: *shop, spec: {parentRefs: *edge, hostnames: [shop.example], rules: [{matches: [{path: {value: /till}, headers: [{name: c, value: v}]}], backendRefs: *toA}]}}]
      meanwhile: [{url: "http://shop.example/till/{n}", headers: *all3, only: [401, 503]}]
      requests: *narrowed

- name: an open rule is served while a route that also has a guarded one gains a hostname
  needsKong: the model has no key-auth
  routers: *all
  manifests:
    - *auth
    - kind: HTTPRoute
      metadata: {name: shop}
      spec: {parentRefs: *edge, hostnames: [shop.example], rules: &mixed [*private, {backendRefs: *toB}]}
  requests: *tillIsGuarded
  then:
    - manifests: [{kind: HTTPRoute, metadata: {name: shop}, spec: {parentRefs: *edge, hostnames: [shop.example, www.example], rules: *mixed}}]
      meanwhile: [*stillOpen, *keyless, {url: "http://www.example/till/{n}", only: [404, 503, 401]}]
      requests: [{url: "http://www.example/till", want: {status: 401}}]

- name: a route with a snippet is served while another namespace's Gateway brings a second port
  routers: [expressions]
  manifests:
    - kind: HTTPRoute
      metadata: {name: shop}
      spec: {parentRefs: *edge, rules: [{filters: [{type: CORS, cors: {allowOrigins: ["https://x.example"]}}], backendRefs: *toB}]}
  requests: &served [{url: "http://shop.example/", want: {status: 200, pod: b}}]
  then:
    - manifests: [{kind: Gateway, metadata: {name: z, namespace: other}, spec: {gatewayClassName: kong, listeners: [{name: http, protocol: HTTP, port: 8080}]}}]
      meanwhile: [*stillOpen]
      requests: *served
    - delete: [Gateway z]
      meanwhile: [*stillOpen]
      requests: *served

- name: a route on many listeners is served while one more comes and goes, and never on that one
  routers: [expressions]
  manifests:
    - kind: Gateway
      metadata: {name: edge}
      spec:
        gatewayClassName: kong
        allowedListeners: {namespaces: {from: All}}
        listeners:
          - {name: l0, protocol: HTTP, port: 80, hostname: h0.example}
          - {name: l1, protocol: HTTP, port: 80, hostname: h1.example}
          - {name: l2, protocol: HTTP, port: 80, hostname: h2.example}
          - {name: l3, protocol: HTTP, port: 80, hostname: h3.example}
          - {name: l4, protocol: HTTP, port: 80, hostname: h4.example}
          - {name: l5, protocol: HTTP, port: 80, hostname: h5.example}
          - {name: l6, protocol: HTTP, port: 80, hostname: h6.example}
          - {name: l7, protocol: HTTP, port: 80, hostname: h7.example}
          - {name: l8, protocol: HTTP, port: 80, hostname: h8.example}
          - {name: l9, protocol: HTTP, port: 80, hostname: h9.example}
          - {name: l10, protocol: HTTP, port: 80, hostname: h10.example}
          - {name: l11, protocol: HTTP, port: 80, hostname: h11.example}
          - {name: l12, protocol: HTTP, port: 80, hostname: h12.example}
          - {name: l13, protocol: HTTP, port: 80, hostname: h13.example}
          - {name: l14, protocol: HTTP, port: 80, hostname: h14.example}
          - {name: l15, protocol: HTTP, port: 80, hostname: h15.example}
          - {name: l16, protocol: HTTP, port: 80, hostname: h16.example}
    - {kind: HTTPRoute, metadata: {name: shop}, spec: {parentRefs: *edge, rules: [{backendRefs: *toB}]}}
  requests: &ownHosts [{url: "http://h1.example/", want: {status: 200, pod: b}}, {url: "http://other.test/", want: {status: 404}}]
  then:
    - manifests:
        - kind: ListenerSet
          metadata: {name: z, namespace: other}
          spec: {parentRef: {name: edge, namespace: default}, listeners: [{name: http, protocol: HTTP, port: 80, hostname: other.test}]}
      meanwhile: &onlyOwnHosts [{url: "http://h1.example/{n}", only: [200 b]}, {url: "http://other.test/{n}", only: [404, 503]}]
      requests: *ownHosts
    - delete: [ListenerSet z]
      meanwhile: *onlyOwnHosts
      requests: *ownHosts

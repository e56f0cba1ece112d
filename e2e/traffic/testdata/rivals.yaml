# In each row a guarded match has an open rival, which must not get its requests.
- name: a guarded path whose regex is refused is closed, and its neighbours are served
  routers: [expressions, traditional_compatible]
  needsKong: &auth the model has no key-auth
  manifests:
    - &key {apiVersion: configuration.konghq.com/v1, kind: KongPlugin, metadata: {name: auth}, plugin: key-auth}
    - &open
      apiVersion: networking.k8s.io/v1
      kind: Ingress
      metadata: {name: a-open}
      spec: {rules: [{host: shop.example, http: {paths: [{path: /, pathType: Prefix, backend: &b {service: {name: b, port: {number: 80}}}}]}}]}
    - apiVersion: networking.k8s.io/v1
      kind: Ingress
      metadata: &guarded {name: guarded, annotations: {konghq.com/plugins: auth}}
      spec:
        rules:
          - host: shop.example
            http:
              paths:
                - &till {path: /till, pathType: Prefix, backend: &a {service: {name: a, port: {number: 80}}}}
                - {path: "/~/orders/{number}", pathType: ImplementationSpecific, backend: *a}
  refused: [Ingress default/guarded]
  requests:
    - {url: "http://shop.example/till", want: &denied {status: 401}}
    - {url: "http://shop.example/orders/7", want: &failed {status: 500}}
    - {url: "http://shop.example/order", want: &toB {status: 200, pod: b}}

# Konglet leaves PCRE's own syntax for Kong to judge, and this look-behind has no fixed length.
- name: a route that Kong refuses costs only the match at fault
  routers: [traditional]
  manifests:
    - *key
    - *open
    - apiVersion: networking.k8s.io/v1
      kind: Ingress
      metadata: *guarded
      spec:
        rules: [{host: shop.example, http: {paths: [*till, {path: "/~/orders/(?<=s+/)x", pathType: ImplementationSpecific, backend: *a}]}}]
    - apiVersion: networking.k8s.io/v1
      kind: Ingress
      metadata: {name: unguarded}
      spec:
        rules:
          - host: shop.example
            http: {paths: [{path: /news, pathType: Prefix, backend: *a}, {path: "/~/old/(?<=d+/)x", pathType: ImplementationSpecific, backend: *a}]}
  refused: [Ingress default/guarded, Ingress default/unguarded]
  requests:
    - {url: "http://shop.example/till", want: *denied}
    - {url: "http://shop.example/orders/x", want: *failed}
    - {url: "http://shop.example/news", want: &toA {status: 200, pod: a}}
    - {url: "http://shop.example/old/x", want: *toB}

- name: a guarded match that the router cannot test is closed above its open equal, and below a longer path
  routers: &all [expressions, traditional_compatible, traditional]
  needsKong: *auth
  manifests:
    - *key
    - kind: HTTPRoute
      metadata: {name: a-open}
      spec:
        parentRefs: &edge [{name: edge}]
        rules:
          - matches: [{path: {value: /one}}, {path: {value: /one/more}}, {path: {value: /two}}, {path: {type: Exact, value: /three}}]
            backendRefs: &toServiceB [{name: b, port: 80}]
    - kind: HTTPRoute
      metadata: *guarded
      spec:
        parentRefs: *edge
        rules:
          - matches:
              - {path: {value: /one}, queryParams: [{name: as-admin, value: "1"}]}
              - {path: {value: /two}, headers: [{name: role, type: RegularExpression, value: "(admin"}]}
              - {path: {type: Exact, value: /three}, headers: [{name: x.role, value: admin}]}
            backendRefs: &toServiceA [{name: a, port: 80}]
  refused: [HTTPRoute default/guarded]
  requests:
    - {url: "http://shop.example/one?as-admin=1", want: *failed}
    - {url: "http://shop.example/one/x?as-admin=1", want: *failed}
    - {url: "http://shop.example/one/more/x", want: *toB}
    - {url: "http://shop.example/two", headers: {Role: admin}, want: *failed}
    - {url: "http://shop.example/two", want: *toB}
    - {url: "http://shop.example/three", headers: {X.Role: admin}, want: *failed}

- name: a regex priority is kept however high or low it is
  routers: [traditional_compatible, traditional]
  manifests:
    - *key
    - *open
    - apiVersion: networking.k8s.io/v1
      kind: Ingress
      metadata: {name: thousand, annotations: {konghq.com/plugins: auth, konghq.com/regex-priority: "1000"}}
      spec: {rules: [{host: shop.example, http: {paths: [{path: /~/a.*, pathType: ImplementationSpecific, backend: *a}]}}]}
    - apiVersion: networking.k8s.io/v1
      kind: Ingress
      metadata: {name: high, annotations: {konghq.com/regex-priority: "4096"}}
      spec: {rules: [{host: shop.example, http: {paths: [{path: /~/ab.*, pathType: ImplementationSpecific, backend: *b}]}}]}
    - apiVersion: networking.k8s.io/v1
      kind: Ingress
      metadata: {name: higher, annotations: {konghq.com/plugins: auth, konghq.com/regex-priority: "4097"}}
      spec: {rules: [{host: shop.example, http: {paths: [{path: /~/abc.*, pathType: ImplementationSpecific, backend: *a}]}}]}
    - apiVersion: networking.k8s.io/v1
      kind: Ingress
      metadata: {name: low, annotations: {konghq.com/plugins: auth, konghq.com/regex-priority: "-1"}}
      spec: {rules: [{host: shop.example, http: {paths: [{path: /~/z.*, pathType: ImplementationSpecific, backend: *a}]}}]}
    - apiVersion: networking.k8s.io/v1
      kind: Ingress
      metadata: {name: lower, annotations: {konghq.com/regex-priority: "-2"}}
      spec: {rules: [{host: shop.example, http: {paths: [{path: "/~/[yz].*", pathType: ImplementationSpecific, backend: *a}]}}]}
    - apiVersion: networking.k8s.io/v1
      kind: Ingress
      metadata: {name: zero}
      spec: {rules: [{host: shop.example, http: {paths: [{path: /~/zz.*, pathType: ImplementationSpecific, backend: *b}]}}]}
  requests:
    - {url: "http://shop.example/a", want: *denied}
    - {url: "http://shop.example/ab", want: *toB}
    - {url: "http://shop.example/abc", want: *denied}
    - {url: "http://shop.example/y", want: *toA}
    - {url: "http://shop.example/z", want: *denied}
    - {url: "http://shop.example/zz", want: *toB}

- name: a header's regex may have capitals
  routers: *all
  manifests:
    - kind: HTTPRoute
      metadata: {name: shop}
      spec:
        parentRefs: *edge
        rules:
          - {backendRefs: *toServiceB}
          - {matches: [{headers: [{name: Cookie, type: RegularExpression, value: 'Seat=[A-C]\D[^0-9X]\x5a$'}]}], backendRefs: *toServiceA}
  requests:
    - {url: "http://shop.example/", headers: {Cookie: "a=1; Seat=B-xZ"}, want: *toA}
    - {url: "http://shop.example/", headers: {Cookie: Seat=B1xZ}, want: *toB}
    - {url: "http://shop.example/", headers: {Cookie: Seat=D-xZ}, want: *toB}

- name: the loser of an identical match is told, unless it is a twin
  routers: *all
  needsKong: *auth
  manifests:
    - *key
    - *open
    - apiVersion: networking.k8s.io/v1
      kind: Ingress
      metadata: *guarded
      spec:
        rules:
          - host: shop.example
            http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: c, port: {number: 80}}}}, *till]}
    - apiVersion: networking.k8s.io/v1
      kind: Ingress
      metadata: {name: twin}
      spec: {rules: [{host: shop.example, http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: b, port: {name: plain}}}}]}}]}
    - {kind: HTTPRoute, metadata: {name: other-kind}, spec: {parentRefs: *edge, hostnames: [shop.example], rules: [{backendRefs: *toServiceA}]}}
  refused: [Ingress default/guarded, HTTPRoute default/other-kind]
  requests:
    - {url: "http://shop.example/", want: *toB}
    - {url: "http://shop.example/till", want: *denied}

- name: the traditional routers close a guarded match that they cannot tell from another listener's
  routers: [traditional_compatible, traditional]
  manifests:
    - *key
    - kind: Gateway
      metadata: {name: edge}
      spec:
        gatewayClassName: kong
        listeners:
          - {name: one, protocol: HTTP, port: 80}
          - {name: named, protocol: HTTP, port: 80, hostname: named.example}
          - {name: two, protocol: HTTP, port: 8080}
    - kind: HTTPRoute
      metadata: {name: a-open}
      spec: {parentRefs: &one [{name: edge, sectionName: one}], rules: [{matches: [{path: {value: /till}}, {}], backendRefs: *toServiceB}]}
    - kind: HTTPRoute
      metadata: *guarded
      spec: {parentRefs: [{name: edge, sectionName: two}], rules: [{matches: [{path: {value: /till}}], backendRefs: *toServiceA}]}
    - kind: HTTPRoute
      metadata: {name: taken, annotations: {konghq.com/plugins: auth}}
      spec: {parentRefs: *one, hostnames: [named.example], rules: [{backendRefs: *toServiceA}]}
  refused: [HTTPRoute default/guarded]
  requests:
    - {url: "http://shop.example:8080/till/x", want: *failed}
    - {url: "http://shop.example/", want: *toB}
    - {url: "http://named.example/", want: *failed}

- name: a guarded server name that the router cannot test does not fall to the port's own route
  routers: [traditional]
  manifests:
    - {apiVersion: configuration.konghq.com/v1, kind: KongPlugin, metadata: {name: deny}, plugin: ip-restriction, config: {deny: [0.0.0.0/0]}}
    - kind: Gateway
      metadata: {name: edge}
      spec: {gatewayClassName: kong, listeners: [{name: tls, protocol: TLS, port: 9443, tls: {mode: Terminate, certificateRefs: [{name: listener}]}}]}
    - apiVersion: configuration.konghq.com/v1beta1
      kind: TCPIngress
      metadata: {name: a-open}
      spec: {rules: [{port: 9443, backend: {serviceName: b, servicePort: 80}}]}
    - {kind: TLSRoute, metadata: {name: exact}, spec: {parentRefs: *edge, hostnames: [news.example], rules: [{backendRefs: *toServiceB}]}}
    - kind: TLSRoute
      metadata: {name: guarded, annotations: {konghq.com/plugins: deny}}
      spec: {parentRefs: *edge, hostnames: ["*.shop.example"], rules: [{backendRefs: *toServiceA}]}
  refused: [TLSRoute default/guarded]
  requests:
    - {url: "https://a.shop.example:9443/", want: {status: closed}}
    - {url: "https://news.example:9443/", want: *toB}

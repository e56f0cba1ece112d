# Ingresses have the order that KIC gives them on each router.
- name: a Prefix path counts as a regex, so the longer of the two wins
  routers: [expressions]
  manifests:
    - <<: &ingress {apiVersion: networking.k8s.io/v1, kind: Ingress}
      metadata: {name: pages}
      spec: {rules: [{host: shop.example, http: {paths: [{path: /~/.*, backend: &a {service: {name: a, port: {number: 80}}}}]}}]}
    - <<: *ingress
      metadata: {name: till}
      spec: {rules: [{host: shop.example, http: {paths: [{path: /till, pathType: Prefix, backend: &b {service: {name: b, port: {number: 80}}}}]}}]}
    - <<: *ingress
      metadata: {name: untyped}
      spec: {rules: [{host: shop.example, http: {paths: [{path: /till/receipts, backend: &c {service: {name: c, port: {number: 80}}}}]}}]}
  requests:
    - {url: "http://shop.example/news", want: &toA {status: 200, pod: a}}
    - {url: "http://shop.example/till/1", want: &toB {status: 200, pod: b}}
    - {url: "http://shop.example/till/receipts", want: *toB}

- name: an Ingress that tests more things beats one with a longer path
  routers: &all [expressions, traditional_compatible, traditional]
  manifests:
    - <<: *ingress
      metadata: {name: stock}
      spec: {rules: [{host: shop.example, http: {paths: [&stock {path: /stock, pathType: Prefix, backend: *a}]}}]}
    - <<: *ingress
      metadata: {name: writes, annotations: {konghq.com/methods: "POST,PUT"}}
      spec: {rules: [{host: shop.example, http: {paths: [&root {path: /, pathType: Prefix, backend: *b}]}}]}
  requests:
    - {url: "http://shop.example/stock/1", want: *toA}
    - {method: POST, url: "http://shop.example/stock/1", want: *toB}

- name: the paths that share a backend have the rank of the longest, and its ties go to the deeper path
  routers: [expressions]
  manifests:
    - <<: *ingress
      metadata: {name: site}
      spec: {rules: [{host: shop.example, http: {paths: [*root, {path: /brochure, pathType: Prefix, backend: *b}]}}]}
    - <<: *ingress
      metadata: {name: stock}
      spec:
        rules:
          - host: shop.example
            http: {paths: [*stock, {path: /receipts, pathType: Prefix, backend: *c}]}
  requests:
    - {url: "http://shop.example/stock", want: *toB}
    - {url: "http://shop.example/receipts", want: &toC {status: 200, pod: c}}

- name: an Ingress beats an HTTPRoute, which beats a default backend
  routers: [expressions]
  manifests:
    - kind: HTTPRoute
      metadata: {name: a-older}
      spec:
        parentRefs: [{name: edge}]
        hostnames: [shop.example]
        rules: [{matches: [{path: {type: Exact, value: /stock/1}}, {path: {value: /till}}], backendRefs: [{name: b, port: 80}]}]
    - <<: *ingress
      metadata: {name: stock}
      spec: {defaultBackend: *c, rules: [{http: {paths: [*stock]}}]}
  requests:
    - {url: "http://shop.example/stock/1", want: *toA}
    - {url: "http://shop.example/till", want: *toB}
    - {url: "http://shop.example/news", want: *toC}
  then:
    - manifests:
        - <<: *ingress
          metadata: {name: till}
          spec: {rules: [{host: shop.example, http: {paths: [{path: /till, pathType: Prefix, backend: *a}]}}]}
      refused: [HTTPRoute default/a-older]
      told: {HTTPRoute default/a-older: the higher-ranked Ingress default/till}
      requests:
        - {url: "http://shop.example/till", want: *toA}

- name: an Exact path that is buried under the same Prefix path is warned of
  routers: [expressions]
  manifests:
    - &exact
      <<: *ingress
      metadata: {name: exact}
      spec: {rules: [{host: shop.example, http: {paths: [{path: /stock, pathType: Exact, backend: *b}]}}]}
    - &prefix
      <<: *ingress
      metadata: {name: prefix}
      spec: &stockPrefix {rules: [{host: shop.example, http: {paths: [*stock]}}]}
  told: {Ingress default/exact: gets no requests}
  requests:
    - {url: "http://shop.example/stock", want: *toA}

- name: an Exact path wins where KIC leaves the tie to chance
  routers: &traditional [traditional_compatible, traditional]
  manifests: [*exact, *prefix]
  requests:
    - {url: "http://shop.example/stock", want: *toB}
    - {url: "http://shop.example/stock/1", want: *toA}

- name: any regex priority beats an Exact path, and it counts for a Prefix path too
  routers: *traditional
  manifests:
    - *exact
    - <<: *ingress
      metadata: {name: regex}
      spec: &regex {rules: [{host: shop.example, http: {paths: [{path: "/~/st[a-z]+", backend: *c}]}}]}
  requests:
    - {url: "http://shop.example/stock", want: *toB}
  then:
    - manifests: [{<<: *ingress, metadata: {name: regex, annotations: {konghq.com/regex-priority: "1"}}, spec: *regex}]
      requests:
        - {url: "http://shop.example/stock", want: *toC}
    - manifests: [{<<: *ingress, metadata: {name: prefix, annotations: {konghq.com/regex-priority: "64"}}, spec: *stockPrefix}]
      told: {Ingress default/exact: gets no requests}
      requests:
        - {url: "http://shop.example/stock", want: *toA}

- name: on the traditional routers an Exact or a Prefix path is a regex too, but a dot alone is a dot
  routers: *traditional
  manifests:
    - <<: *ingress
      metadata: {name: site}
      spec: {rules: [{host: shop.example, http: {paths: [*root]}}]}
    - &patterns
      <<: *ingress
      metadata: {name: patterns}
      spec:
        rules:
          - host: shop.example
            http:
              paths:
                - {path: "/v[0-9]+/till", pathType: Exact, backend: *a}
                - {path: /stock/(.*), pathType: Prefix, backend: *a}
                - {path: "/~/order[s]", pathType: Prefix, backend: *a}
                - {path: /smile(, pathType: Exact, backend: *a}
                - {path: /till.css, pathType: Exact, backend: *a}
  told: {Ingress default/patterns: also matches as a regular expression}
  requests:
    - {url: "http://shop.example/v2/till", want: *toA}
    - {url: "http://shop.example/v2/till/1", want: *toB}
    - {url: "http://shop.example/stock/7/8", want: *toA}
    - {url: "http://shop.example/orders/7", want: *toA}
    - {url: "http://shop.example/smile(", want: *toA}
    - {url: "http://shop.example/till.css", want: *toA}
    - {url: "http://shop.example/till/css", want: *toB}

- name: with expressions such paths are text
  routers: [expressions]
  manifests: [*patterns]
  requests:
    - {url: "http://shop.example/v2/till", want: {status: 404}}
    - {url: "http://shop.example/smile(", want: *toA}

- name: an Ingress for a server name takes no plain request, with expressions
  routers: [expressions]
  manifests:
    - apiVersion: networking.k8s.io/v1
      kind: Ingress
      metadata: {name: named, annotations: {konghq.com/snis: shop.example}}
      spec: {rules: [{host: shop.example, http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: a, port: {number: 80}}}}]}}]}
    - &plainShop
      apiVersion: networking.k8s.io/v1
      kind: Ingress
      metadata: {name: plain}
      spec: {rules: [{host: shop.example, http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: b, port: {number: 80}}}}]}}]}
  requests:
    - {url: "http://shop.example/", want: {status: 200, pod: b}}
    - {url: "https://shop.example/", want: {status: 200, pod: a}}

- name: an Ingress for any host, closed for a header that Kong cannot test, leaves other hosts alone
  routers: [expressions]
  manifests:
    - *plainShop
    - {apiVersion: configuration.konghq.com/v1, kind: KongPlugin, metadata: {name: auth}, plugin: key-auth}
    - apiVersion: networking.k8s.io/v1
      kind: Ingress
      metadata: {name: canary, annotations: {konghq.com/headers.x.canary: "1", konghq.com/plugins: auth}}
      spec: {rules: [{http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: a, port: {number: 80}}}}]}}]}
  refused: [Ingress default/canary]
  requests:
    - {url: "http://shop.example/", want: {status: 200, pod: b}}
    - {url: "http://other.example/", want: {status: 500}}

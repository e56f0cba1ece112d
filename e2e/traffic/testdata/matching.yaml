- name: an exact path beats a prefix, and a longer prefix a shorter one
  routers: &all [expressions, traditional_compatible, traditional]
  manifests:
    - kind: HTTPRoute
      metadata: {name: shop}
      spec:
        parentRefs: &edge [{name: edge}]
        hostnames: [shop.example]
        rules:
          - {matches: [{path: {value: /x}}], backendRefs: &a [{name: a, port: 80}]}
          - {matches: [{path: {value: /x/y}}], backendRefs: &b [{name: b, port: 80}]}
          - {matches: [{path: {type: Exact, value: /x/y}}], backendRefs: &c [{name: c, port: 80}]}
  requests:
    - {url: "http://shop.example/x", want: {status: 200, pod: a, uri: /x, host: shop.example}}
    - {url: "http://shop.example/x/yz", want: {status: 200, pod: a}}
    - {url: "http://shop.example/x/y/z", want: {status: 200, pod: b}}
    - {url: "http://shop.example/x/y", want: {status: 200, pod: c}}
    - {url: "https://shop.example/x/./y", want: {status: 200, pod: c, certificate: listener.example}}
    - {url: "http://shop.example/xy", want: {status: 404}}
    - {url: "http://other.example/x", want: {status: 404}}

- name: an exact host beats a wildcard, and a wildcard beats no host
  routers: *all
  manifests:
    - {kind: HTTPRoute, metadata: {name: any}, spec: {parentRefs: *edge, rules: [{backendRefs: *a}]}}
    - {kind: HTTPRoute, metadata: {name: wild}, spec: {parentRefs: *edge, hostnames: ["*.shop.example"], rules: [{backendRefs: *b}]}}
    - {kind: HTTPRoute, metadata: {name: www}, spec: {parentRefs: *edge, hostnames: [www.shop.example], rules: [{backendRefs: *c}]}}
  requests:
    - {url: "http://shop.example/", want: {status: 200, pod: a}}
    - {url: "http://x.y.shop.example/", want: {status: 200, pod: b}}
    - {url: "http://www.shop.example/", want: {status: 200, pod: c}}
    - {url: "http://www.shop.example:30080/", port: 80, want: {status: 200, pod: c}}

# The two orders are tried at each kind of path, since a router's own order for
# equal routes would be right in one of them.
- name: of two rules that match as many headers, the earlier wins
  routers: &newer [expressions, traditional_compatible]
  manifests:
    - kind: HTTPRoute
      metadata: {name: shop}
      spec:
        parentRefs: *edge
        hostnames: [one.example]
        rules:
          - matches: &version
              - {headers: &two [{name: version, value: two}]}
              - {headers: *two, path: &prefix {value: /prefix}}
              - {headers: *two, path: &exact {type: Exact, value: /exact}}
            backendRefs: *a
          - matches: &color
              - {headers: &blue [{name: color, value: blue}]}
              - {headers: *blue, path: *prefix}
              - {headers: *blue, path: *exact}
            backendRefs: *b
          - matches: &size
              - {headers: &large [{name: size, value: large}]}
              - {headers: *large, path: *prefix}
              - {headers: *large, path: *exact}
            backendRefs: *c
    - kind: HTTPRoute
      metadata: {name: reversed}
      spec:
        parentRefs: *edge
        hostnames: [two.example]
        rules: [{matches: *size, backendRefs: *c}, {matches: *color, backendRefs: *b}, {matches: *version, backendRefs: *a}]
  requests:
    - {url: "http://one.example/", headers: &three {Version: two, Color: blue, Size: large}, want: &toA {status: 200, pod: a}}
    - {url: "http://one.example/prefix", headers: *three, want: *toA}
    - {url: "http://one.example/prefix/x", headers: *three, want: *toA}
    - {url: "http://one.example/exact", headers: *three, want: *toA}
    - {url: "http://one.example/", headers: &later {Color: blue, Size: large}, want: &toB {status: 200, pod: b}}
    - {url: "http://one.example/prefix", headers: *later, want: *toB}
    - {url: "http://one.example/prefix/x", headers: *later, want: *toB}
    - {url: "http://one.example/exact", headers: *later, want: *toB}
    - {url: "http://two.example/", headers: *three, want: &toC {status: 200, pod: c}}
    - {url: "http://two.example/prefix", headers: *three, want: *toC}
    - {url: "http://two.example/prefix/x", headers: *three, want: *toC}
    - {url: "http://two.example/exact", headers: *three, want: *toC}
    - {url: "http://two.example/", headers: &earlier {Version: two, Color: blue}, want: *toB}
    - {url: "http://two.example/prefix", headers: *earlier, want: *toB}
    - {url: "http://two.example/prefix/x", headers: *earlier, want: *toB}
    - {url: "http://two.example/exact", headers: *earlier, want: *toB}
    - {url: "http://two.example/prefix/x", headers: {Version: two}, want: *toA}

- name: of two routes that match as many headers, the older wins
  routers: [expressions]
  manifests:
    - kind: HTTPRoute
      metadata: {name: first, creationTimestamp: "2025-01-02T00:00:00Z"}
      spec: {parentRefs: *edge, hostnames: [one.example, two.example], rules: [{matches: *version, backendRefs: *a}]}
    - kind: HTTPRoute
      metadata: {name: older, creationTimestamp: "2025-01-01T00:00:00Z"}
      spec: {parentRefs: *edge, hostnames: [one.example], rules: [{matches: *color, backendRefs: *b}]}
    - kind: HTTPRoute
      metadata: {name: a-younger, creationTimestamp: "2025-01-03T00:00:00Z"}
      spec: {parentRefs: *edge, hostnames: [two.example], rules: [{matches: *color, backendRefs: *c}]}
  requests:
    - {url: "http://one.example/", headers: *three, want: *toB}
    - {url: "http://one.example/prefix/x", headers: *three, want: *toB}
    - {url: "http://two.example/", headers: *three, want: *toA}
    - {url: "http://two.example/prefix/x", headers: *three, want: *toA}

- name: a header's exact value and its regex tie, and the earlier wins
  routers: *newer
  manifests:
    - kind: HTTPRoute
      metadata: {name: shop}
      spec:
        parentRefs: *edge
        rules:
          - {matches: [{headers: [{name: version, value: one}]}], backendRefs: *a}
          - {matches: [{headers: [{name: version, type: RegularExpression, value: "^(one|two)$"}]}], backendRefs: *b}
          - {matches: [{headers: *two}, {headers: [{name: version, value: three}]}], backendRefs: *c}
  requests:
    - {url: "http://shop.example/", headers: {Version: one}, want: *toA}
    - {url: "http://shop.example/", headers: {Version: two}, want: *toB}
    - {url: "http://shop.example/", headers: {Version: three}, want: *toC}

- name: a longer path beats a method, which beats headers, which beat query parameters
  routers: [expressions]
  manifests:
    - kind: HTTPRoute
      metadata: {name: shop}
      spec:
        parentRefs: *edge
        rules:
          - {matches: [{queryParams: [{name: q, value: "1"}]}, {path: {value: /long}}], backendRefs: *a}
          - {matches: [{headers: *two}], backendRefs: *b}
          - {matches: [{method: PUT}], backendRefs: *c}
  requests:
    - {url: "http://shop.example/?q=1", want: *toA}
    - {url: "http://shop.example/?q=1", headers: *three, want: *toB}
    - {url: "http://shop.example/?q=1", headers: *three, method: PUT, want: *toC}
    - {url: "http://shop.example/long", headers: *three, method: PUT, want: *toA}
    - {url: "http://shop.example/?q=2", headers: {Version: TWO}, want: {status: 404}}

- name: the traditional routers put a header before a longer path, and ignore its case
  routers: [traditional_compatible, traditional]
  manifests:
    - kind: HTTPRoute
      metadata: {name: shop}
      spec:
        parentRefs: *edge
        rules: [{matches: [{path: {value: /long}}], backendRefs: *a}, {matches: [{headers: *two}], backendRefs: *b}]
  requests:
    - {url: "http://shop.example/long/x", want: *toA}
    - {url: "http://shop.example/long/x", headers: {Version: TWO}, want: *toB}

- name: a request belongs to its most specific listener
  routers: [expressions]
  manifests:
    - kind: Gateway
      metadata: {name: edge}
      spec:
        gatewayClassName: kong
        listeners:
          - {name: any, protocol: HTTP, port: 80}
          - {name: shop, protocol: HTTP, port: 80, hostname: shop.example}
          - {name: other, protocol: HTTP, port: 8080}
          - {name: https, protocol: HTTPS, port: 443, tls: {certificateRefs: [{name: listener}]}}
    - {kind: HTTPRoute, metadata: {name: any}, spec: {parentRefs: [{name: edge, sectionName: any}], rules: [{backendRefs: *a}]}}
    - {kind: HTTPRoute, metadata: {name: other}, spec: {parentRefs: [{name: edge, port: 8080}], rules: [{backendRefs: *b}]}}
  requests:
    - {url: "http://x.example/", want: *toA}
    - {url: "http://x.example:8080/", want: *toB}
    - {url: "http://shop.example/", want: {status: 404}}
    - {url: "https://x.example/", want: {status: 404}}

- name: an Ingress has its path types and its default backend
  routers: *all
  manifests:
    - apiVersion: networking.k8s.io/v1
      kind: Ingress
      metadata: {name: shop}
      spec:
        defaultBackend: {service: {name: c, port: {number: 80}}}
        rules:
          - host: shop.example
            http:
              paths:
                - {path: /exact, pathType: Exact, backend: &backend {service: {name: a, port: {name: plain}}}}
                - {path: /prefix/, pathType: Prefix, backend: *backend}
                - {path: /text, pathType: ImplementationSpecific, backend: *backend}
                - {path: '/~/item/\d+$', pathType: ImplementationSpecific, backend: {service: {name: b, port: {number: 80}}}}
  requests:
    - {url: "http://shop.example/exact", want: *toA}
    - {url: "http://shop.example/exact/", want: *toC}
    - {url: "http://shop.example/prefix", want: *toA}
    - {url: "http://shop.example/prefix/x", want: *toA}
    - {url: "http://shop.example/prefixes", want: *toC}
    - {url: "http://shop.example/texts", want: *toA}
    - {url: "http://shop.example/item/12", want: *toB}
    - {url: "http://shop.example/x/item/12", want: *toC}
    - {url: "http://other.example/exact", want: *toC}

- name: an Ingress's annotations narrow its match and change its requests
  routers: *all
  manifests:
    - apiVersion: networking.k8s.io/v1
      kind: Ingress
      metadata:
        name: shop
        annotations:
          konghq.com/methods: GET
          konghq.com/headers.x-zone: east,west
          konghq.com/host-aliases: alias.example
          konghq.com/strip-path: "true"
      spec: {rules: [{host: shop.example, http: {paths: [{path: /old, pathType: Prefix, backend: *backend}]}}]}
    - apiVersion: networking.k8s.io/v1
      kind: Ingress
      metadata: {name: secure, annotations: {konghq.com/protocols: https, konghq.com/https-redirect-status-code: "308"}}
      spec:
        tls: [{hosts: [secure.example], secretName: listener}]
        rules: [{host: secure.example, http: {paths: [{path: /, pathType: Prefix, backend: *backend}]}}]
  requests:
    - {url: "http://shop.example/old/x", headers: {X-Zone: east}, want: {status: 200, pod: a, uri: /x}}
    - {url: "http://alias.example/old", headers: {X-Zone: West}, want: {status: 200, pod: a, uri: /}}
    - {url: "http://shop.example/old/x", headers: {X-Zone: east}, method: PUT, want: {status: 404}}
    - {url: "http://shop.example/old/x", want: {status: 404}}
    - {url: "https://secure.example/x", want: {status: 200, pod: a, certificate: listener.example}}
    - {url: "http://secure.example/x", want: {status: 308, responseHeaders: {Location: "https://secure.example/x"}}}

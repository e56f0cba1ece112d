- name: an empty config has a placeholder

- name: names and tags are KIC's
  kongs: [traditional, expressions]
  showTags: true
  endpoints:
  - {service: {namespace: ns, name: web, port: 80}, targets: [{host: 192.0.2.1, port: 8080}]}
  routes:
  - source: {name: shop, group: gateway.networking.k8s.io, version: v1, uid: "1234", tags: [team/a, blue, blue]}
    bindings: [{protocol: HTTP, port: 80, hostnames: [a.example, "*.b.example"]}]
    rules:
    - {name: cart, matches: [{path: /cart}]}
    - {name: pay, matches: [{path: /pay}]}

- name: an exact path beats a regex, and that a prefix
  kongs: [traditional, traditional_compatible, expressions]
  routes:
  - rules:
    - matches:
      - {path: /a.b}
      - {path: /a.b, pathType: Exact}
      - {path: '^/a\d+|/b', pathType: Regex}
      - {path: '.*//x', pathType: Regex}
      - {path: /a%20b%2f, method: GET}

- name: a longer prefix wins beside a wildcard host, a method and a header
  kongs: [traditional_compatible]
  routes:
  - bindings: [{protocol: HTTP, port: 80, hostnames: [a.example, "*.b.example"]}]
    rules:
    - matches:
      - {path: /, method: GET, headers: &header [{name: X-A, value: b}]}
      - {path: /a, method: GET, headers: *header}
      - {path: /a/b, method: GET, headers: *header}

- name: the older of two equal matches wins
  kongs: [traditional, expressions]
  routes:
  - {source: {name: old}, bindings: [{protocol: HTTP, port: 80, hostnames: [a.example]}]}
  - {source: {name: new}, bindings: [{protocol: HTTP, port: 80, hostnames: [a.example, b.example]}]}

- name: a redirect to HTTPS does not take HTTPS requests
  kongs: [traditional, expressions]
  routes:
  - {source: {name: redirect}, rules: [{redirect: {scheme: https}}]}
  - {source: {name: site}, bindings: [{protocol: HTTPS, port: 443}]}

- name: headers and queries stay text
  kongs: [traditional_compatible, expressions 3.4, expressions]
  routes:
  - rules:
    - matches:
      - headers: [{name: X-A, value: 'Say "#\ || x'}, {name: X-B, value: "~*.*"}]
      - headers: [{name: X-A, value: "net.port == 1"}, {name: X-B, value: 'net.port=\d', regex: true}]
      - query: [{name: q, value: A}]

- name: listeners are isolated
  kongs: [expressions 3.5, expressions]
  listeners:
  - {protocol: HTTP, port: 80, hostname: "*.a.io"}
  - {protocol: HTTP, port: 80, hostname: b.io}
  routes:
  - source: {name: any}
  - {source: {name: hosts}, bindings: [{protocol: HTTP, port: 80, hostnames: [x.a.io, b.io, c.io]}]}

- name: ports count only where listeners differ in them
  kongs: ["expressions 8888:8001"]
  routes:
  - {source: {name: both}, bindings: [{protocol: HTTP, port: 80, targetPort: 8000}, {protocol: HTTPS, port: 443, targetPort: 8443}]}
  - {source: {name: other}, bindings: [{protocol: HTTP, port: 8080, targetPort: 8001}]}

- name: a route on both schemes tests neither
  routes:
  - bindings: [{protocol: HTTP, port: 80}, {protocol: HTTPS, port: 443}]

- name: names that collide are told apart
  routes:
  - {source: {name: a}, bindings: [{protocol: HTTP, port: 80, hostnames: [b.c]}]}
  - {source: {name: a.b}, bindings: [{protocol: HTTP, port: 80, hostnames: [c]}]}

- name: gRPC
  kongs: [traditional_compatible, expressions]
  routes:
  - source: {kind: GRPCRoute}
    bindings: [{protocol: HTTPS, port: 443, hostnames: [a.example]}]
    rules:
    - matches:
      - grpcMethod: {service: pkg.Svc, method: Get}
      - grpcMethod: {service: pkg.Svc}
      - grpcMethod: {method: Get}
      - grpcMethod: {type: RegularExpression, service: "^a|b$"}
    - fault: broken

- name: a match that an earlier one could tie with gets a low ID, but not on account of another object
  kongs: [traditional_compatible]
  routes:
  - source: {name: tenants}
    rules:
    - matches: [{path: /a, headers: [{name: tenant, value: one}]}]
    - matches: [{path: /a, headers: [{name: tenant, value: two}]}]
    - matches: [{path: /a, headers: [{name: color, value: blue}]}]
  - source: {name: canary}
    rules: [{matches: [{path: /a, headers: [{name: canary, value: "1"}]}, {path: /b, headers: [{name: canary, value: "1"}]}]}]

- name: Ingress
  kongs: [traditional, expressions]
  routes:
  - {source: {kind: Ingress, name: fallback}, default: true}
  - source: {kind: Ingress}
    bindings: [{hostnames: ["*.example"]}]
    rules:
    - matches: [{path: /a}]
    - matches: [{path: /b}]
    - matches: [{path: /long, pathType: StringPrefix}]
    - matches: [{path: /a, pathType: Exact}]
    - {matches: [{path: /f}], backends: [{source: {kind: KongServiceFacade, name: front}}]}
    - {matches: [{path: /m}], backends: [{source: {name: missing}}]}

- name: a default backend gives way to a rule for the root
  kongs: [traditional]
  routes:
  - {source: {kind: Ingress, name: fallback}, default: true}
  - source: {kind: Ingress}

- name: route annotations
  kongs: [traditional, expressions]
  routes:
  - source: {kind: Ingress}
    bindings: [{hostnames: [a.example]}]
    options:
      protocols: [https]
      methods: [GET, PUT]
      hostAliases: [B.example, "c.*"]
      snis: [a.example]
      headers: {X-Env: [Dev, Test], X-Re: ["~*^a"]}
      stripPath: true
      preserveHost: false
      requestBuffering: false
      responseBuffering: true
      httpsRedirectStatusCode: 308
      regexPriority: 7
      pathHandling: v1
    rules: [{matches: [{path: /x.*, pathType: Regex}]}]

- name: a route that is set aside is left out
  aside: [{kind: HTTPRoute, name: r}]
  routes: [{}]

- name: with four kinds of matcher and no exact host, every path is a regex
  kongs: [traditional_compatible]
  routes:
  - bindings: [{protocol: HTTP, port: 80, hostnames: [a.example, "*.b.example"]}]
    options: {headers: {x-zone: [north]}, methods: [GET]}
    rules: [{matches: [{path: /}, {path: /a}, {path: /b.c, pathType: StringPrefix}]}]

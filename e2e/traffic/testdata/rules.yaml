# These rows prove the rules of docs/gateway-api-rules.md that nothing else does, and pin its departures.
- name: a host that no listener has gets 404, whatever the server name
  routers: &one [expressions]
  manifests:
    - kind: Gateway
      metadata: {name: edge}
      spec:
        gatewayClassName: kong
        listeners:
          - {name: http, protocol: HTTP, port: 80, hostname: shop.example}
          - {name: shop, hostname: shop.example, <<: &secure {protocol: HTTPS, port: 443, tls: {certificateRefs: [{name: listener}]}}}
          - {name: wild, hostname: "*.shop.example", <<: *secure}
    - &shop {kind: HTTPRoute, metadata: {name: shop}, spec: {parentRefs: &edge [{name: edge}], rules: [{backendRefs: &a [{name: a, port: 80}]}]}}
  requests:
    - {url: "https://shop.example/", want: &toA {status: 200, pod: a}}
    - {url: "http://other.example/", want: {status: 404}}
    - {url: "https://other.example/", serverName: shop.example, want: {status: 404}}
    - {url: "https://other.example/", serverName: a.shop.example, want: {status: 404}}
    - {url: "https://other.example/", want: {status: 404}}

- name: a server name belongs to its most specific TLS listener
  routers: *one
  needsKong: &streams the model has no streams
  manifests:
    - kind: Gateway
      metadata: {name: edge}
      spec:
        gatewayClassName: kong
        listeners:
          - {name: wide, hostname: "*.example", <<: &passed {protocol: TLS, port: 9443, tls: {mode: Passthrough}}}
          - {name: narrow, hostname: "*.shop.example", <<: *passed}
          - {name: unused, hostname: www.shop.example, <<: *passed}
    - kind: TLSRoute
      metadata: {name: wide}
      spec: {parentRefs: [{name: edge, sectionName: wide}], hostnames: ["*.example", x.shop.example], rules: [{backendRefs: [{name: a, port: 443}]}]}
    - kind: TLSRoute
      metadata: {name: narrow}
      spec: {parentRefs: [{name: edge, sectionName: narrow}], hostnames: ["*.shop.example", x.test], rules: [{backendRefs: [{name: b, port: 443}]}]}
  requests:
    - {url: "https://other.example:9443/", want: *toA}
    - {url: "https://x.shop.example:9443/", want: &toB {status: 200, pod: b}}
    - {url: "https://www.shop.example:9443/", want: &closed {status: closed}}
    - {url: "https://x.test:9443/", want: *closed}

- name: the Host header is matched without its port, and passed on as it came
  routers: &all [expressions, traditional_compatible, traditional]
  manifests:
    - {kind: HTTPRoute, metadata: {name: shop}, spec: {parentRefs: *edge, hostnames: [shop.example], rules: [{backendRefs: *a}]}}
  requests:
    - {url: "http://shop.example:30080/", port: 80, want: {<<: *toA, host: "shop.example:30080"}}

- name: the longer wildcard wins, whatever the paths
  routers: *one
  manifests:
    - {kind: HTTPRoute, metadata: {name: a}, spec: {parentRefs: *edge, hostnames: ["*.example"], rules: [{matches: [{path: {type: Exact, value: /x}}], backendRefs: *a}]}}
    - {kind: HTTPRoute, metadata: {name: b}, spec: {parentRefs: *edge, hostnames: ["*.shop.example"], rules: [{backendRefs: &b [{name: b, port: 80}]}]}}
  requests:
    - {url: "http://www.shop.example/x", want: *toB}
    - {url: "http://shop.example/x", want: *toA}

- name: only the first match on a header or a parameter counts, and only a parameter's name has case
  routers: *one
  manifests:
    - kind: HTTPRoute
      metadata: {name: shop}
      spec:
        parentRefs: *edge
        hostnames: [shop.example]
        rules:
          - {matches: [{headers: &zones [{name: X-ZONE, value: first}, {name: x-zone, value: second}]}], backendRefs: *a}
          - {matches: [{queryParams: [{name: q, value: first}, {name: q, value: second}, {name: Q, value: third}]}], backendRefs: *b}
    - {kind: GRPCRoute, metadata: {name: calls}, spec: {parentRefs: *edge, hostnames: [grpc.example], rules: [{matches: [{headers: *zones}], backendRefs: &c [{name: c, port: 80}]}]}}
  requests:
    - {url: "http://shop.example/", headers: {X-Zone: first}, want: *toA}
    - {url: "http://shop.example/", headers: {X-Zone: second}, want: {status: 404}}
    - {url: "http://shop.example/?q=first&Q=third", want: *toB}
    - {url: "http://shop.example/?q=second&Q=third", want: {status: 404}}
    - {url: "http://shop.example/?q=first", want: {status: 404}}
    - {url: &echo "grpc://grpc.example/gateway_api_conformance.echo_basic.grpcecho.GrpcEcho/Echo", headers: {X-Zone: first}, want: &callC {status: OK, pod: c}}
    - {url: *echo, headers: {X-Zone: second}, want: &unimplemented {status: Unimplemented}}

# In the last step the service outranks a method and a header together.
- name: a call goes by its host, then its service, method and headers, then age, name and order
  routers: *one
  manifests:
    - kind: GRPCRoute
      metadata: {name: second, creationTimestamp: &old "2024-01-01T00:00:00Z"}
      spec: {parentRefs: *edge, hostnames: &wild ["*.example"], rules: [{matches: [{headers: [&p {name: p, value: "1"}]}], backendRefs: *b}]}
    - kind: GRPCRoute
      metadata: {name: first, creationTimestamp: *old}
      spec:
        parentRefs: *edge
        hostnames: *wild
        rules:
          - {matches: [{headers: [&q {name: q, value: "1"}]}], backendRefs: *a}
          - {matches: [{headers: [&r {name: r, value: "1"}]}], backendRefs: *b}
    - kind: GRPCRoute
      metadata: {name: a-younger, creationTimestamp: "2025-01-01T00:00:00Z"}
      spec:
        parentRefs: *edge
        hostnames: *wild
        rules:
          - matches: [{headers: [{name: s, value: "1"}]}, {headers: [*p, *r]}, {method: {method: EchoTwo}}]
            backendRefs: *c
    - {kind: GRPCRoute, metadata: {name: longer}, spec: {parentRefs: *edge, hostnames: ["*.shop.example"], rules: [{backendRefs: *b}]}}
    - {kind: GRPCRoute, metadata: {name: exact}, spec: {parentRefs: *edge, hostnames: [a.shop.example], rules: [{backendRefs: *c}]}}
  requests:
    - {url: *echo, headers: {q: "1", r: "1"}, want: &callA {status: OK, pod: a}}
    - {url: *echo, headers: {p: "1", q: "1"}, want: *callA}
    - {url: *echo, headers: {p: "1", s: "1"}, want: &callB {status: OK, pod: b}}
    - {url: *echo, headers: {p: "1", r: "1"}, want: *callC}
    - {url: &two "grpc://grpc.example/gateway_api_conformance.echo_basic.grpcecho.GrpcEcho/EchoTwo", headers: {q: "1"}, want: *callC}
    - {url: "grpc://b.shop.example/gateway_api_conformance.echo_basic.grpcecho.GrpcEcho/EchoTwo", headers: {q: "1"}, want: *callB}
    - {url: "grpc://a.shop.example/gateway_api_conformance.echo_basic.grpcecho.GrpcEcho/Echo", headers: {q: "1"}, want: *callC}
  then:
    - manifests:
        - kind: GRPCRoute
          metadata: {name: second, creationTimestamp: *old}
          spec: {parentRefs: *edge, hostnames: *wild, rules: [{matches: [{method: {method: EchoTwo}, headers: [*p]}], backendRefs: *b}]}
        - kind: GRPCRoute
          metadata: {name: service, creationTimestamp: "2026-01-01T00:00:00Z"}
          spec: {parentRefs: *edge, hostnames: *wild, rules: [{matches: [{method: {service: gateway_api_conformance.echo_basic.grpcecho.GrpcEcho}}], backendRefs: *a}]}
      requests:
        - {url: *two, headers: {p: "1"}, want: *callA}

- name: a GRPCRoute keeps only the hostnames that its listener has
  routers: *all
  manifests:
    - {kind: Gateway, metadata: {name: edge}, spec: {gatewayClassName: kong, listeners: [{name: http, protocol: HTTP, port: 80, hostname: "*.example"}]}}
    - {kind: GRPCRoute, metadata: {name: calls}, spec: {parentRefs: *edge, hostnames: [grpc.example, grpc.test], rules: [{backendRefs: *a}]}}
    - {kind: GRPCRoute, metadata: {name: stranger}, spec: {parentRefs: *edge, hostnames: [grpc.test], rules: [{backendRefs: *b}]}}
  refused: [GRPCRoute default/stranger]
  told: {GRPCRoute default/stranger: has a hostname in common}
  requests:
    - {url: *echo, want: *callA}
    - {url: "grpc://grpc.test/gateway_api_conformance.echo_basic.grpcecho.GrpcEcho/Echo", want: *unimplemented}

- name: a filter that does not resolve fails its requests and calls
  routers: *all
  manifests:
    - kind: HTTPRoute
      metadata: {name: shop}
      spec:
        parentRefs: *edge
        hostnames: [shop.example]
        rules:
          - {backendRefs: *a}
          - {matches: [{path: {value: /kind}}], backendRefs: *a, filters: [{type: ExtensionRef, extensionRef: {group: example.com, kind: Spell, name: x}}]}
          - matches: [{path: {value: /gone}}]
            backendRefs: *a
            filters: &gone [{type: ExtensionRef, extensionRef: {group: configuration.konghq.com, kind: KongPlugin, name: gone}}]
          - {matches: [{path: {value: /auth}}], backendRefs: *a, filters: [{type: ExternalAuth, externalAuth: {protocol: HTTP, backendRef: {name: b, port: 80}}}]}
    - {kind: GRPCRoute, metadata: {name: calls}, spec: {parentRefs: *edge, hostnames: [grpc.example], rules: [{backendRefs: *a, filters: *gone}]}}
  refused: [GRPCRoute default/calls, HTTPRoute default/shop]
  requests:
    - {url: "http://shop.example/kind", want: &failed {status: 500}}
    - {url: "http://shop.example/gone", want: *failed}
    - {url: "http://shop.example/auth", want: *failed}
    - {url: *echo, want: {status: Unavailable}}

- name: a redirect or a rewrite with an unknown value is refused
  routers: *one
  manifests:
    - kind: HTTPRoute
      metadata: {name: scheme}
      spec: {parentRefs: *edge, hostnames: [scheme.example], rules: [{filters: [{type: RequestRedirect, requestRedirect: {scheme: ftp}}]}]}
    - kind: HTTPRoute
      metadata: {name: code}
      spec: {parentRefs: *edge, hostnames: [code.example], rules: [{filters: [{type: RequestRedirect, requestRedirect: {statusCode: 305}}]}]}
    - kind: HTTPRoute
      metadata: {name: path}
      spec: {parentRefs: *edge, hostnames: [path.example], rules: [{backendRefs: *a, filters: [{type: URLRewrite, urlRewrite: {path: {type: Reverse}}}]}]}
  refused: [HTTPRoute default/code, HTTPRoute default/path, HTTPRoute default/scheme]
  # The rules' check gives this text, and with it UnsupportedValue. A later refusal by Kong would not.
  told: {HTTPRoute default/scheme: Dropped Rule 0, HTTPRoute default/code: Dropped Rule 0, HTTPRoute default/path: Dropped Rule 0}
  requests:
    - {url: "http://scheme.example/", want: *failed}
    - {url: "http://code.example/", want: *failed}
    - {url: "http://path.example/", want: *failed}

- name: a timeout of zero is Kong's longest
  routers: *one
  needsKong: the model does not show a plugin its service
  manifests:
    - apiVersion: configuration.konghq.com/v1
      kind: KongPlugin
      metadata: {name: show}
      plugin: pre-function
      config: {header_filter: ['kong.response.set_header("Waits", kong.router.get_service().read_timeout)']}
    - kind: HTTPRoute
      metadata: {name: shop, annotations: {konghq.com/plugins: show}}
      spec:
        parentRefs: *edge
        rules:
          - {matches: [{path: {value: /request}}], timeouts: {request: 0s}, backendRefs: *a}
          - {matches: [{path: {value: /backend}}], timeouts: {backendRequest: 0s}, backendRefs: *a}
  requests:
    - {url: "http://shop.example/request", want: &longest {<<: *toA, responseHeaders: {Waits: "2147483646"}}}
    - {url: "http://shop.example/backend", want: *longest}

- name: 500, 502, 503 and 504 can each be retried
  routers: *one
  deploy: true
  manifests:
    - {kind: HTTPRoute, metadata: {name: shop}, spec: {parentRefs: *edge, rules: [{retry: {codes: [500, 502, 503, 504], attempts: 1}, backendRefs: *a}]}}
  requests:
    - {url: "http://shop.example/?uuid=1&responseCode=500&succeedAfter=1", want: *toA}
    - {url: "http://shop.example/?uuid=2&responseCode=502&succeedAfter=1", want: *toA}
    - {url: "http://shop.example/?uuid=3&responseCode=503&succeedAfter=1", want: *toA}
    - {url: "http://shop.example/?uuid=4&responseCode=504&succeedAfter=1", want: *toA}

- name: a copy goes to one of a mirror's pods, and its answer to nobody
  routers: *one
  needsKong: the model has no timers
  manifests:
    - apiVersion: discovery.k8s.io/v1
      kind: EndpointSlice
      metadata: {name: more, labels: {kubernetes.io/service-name: b}}
      addressType: IPv4
      endpoints: [{addresses: [192.0.2.21]}, {addresses: [192.0.2.22]}]
      ports: [{name: plain, port: 8080}]
    - kind: HTTPRoute
      metadata: {name: shop}
      spec: {parentRefs: *edge, rules: [{backendRefs: *a, filters: [{type: RequestMirror, requestMirror: {backendRef: {name: b, port: 80}}}]}]}
  requests:
    - {url: "http://shop.example/", times: 10, want: *toA}
  copies:
    b: [{times: 10}]

- name: a CORS wildcard with credentials names the origin, and no method that was not asked for
  routers: *one
  manifests:
    - kind: HTTPRoute
      metadata: {name: shop}
      spec: {parentRefs: *edge, rules: [{backendRefs: *a, filters: [{type: CORS, cors: {allowOrigins: ["*"], allowMethods: ["*"], allowCredentials: true}}]}]}
  requests:
    - method: OPTIONS
      url: http://shop.example/
      headers: {Origin: "https://z.example"}
      want: {<<: *toA, responseHeaders: {Access-Control-Allow-Origin: "https://z.example", Access-Control-Allow-Methods: ""}}

- name: a backend is verified by the authorities that resolve, or by the system's alone
  routers: *one
  needsKong: the model has no system authorities
  manifests:
    - kind: HTTPRoute
      metadata: {name: shop}
      spec:
        parentRefs: *edge
        rules:
          - {matches: [{path: {value: /a}}], backendRefs: [{name: a, port: 443}]}
          - {matches: [{path: {value: /b}}], backendRefs: [{name: b, port: 443}]}
          - {matches: [{path: {value: /c}}], backendRefs: [{name: c, port: 443}]}
    - kind: BackendTLSPolicy
      metadata: {name: a}
      spec:
        targetRefs: [{group: "", kind: Service, name: a}]
        validation: {hostname: pod.example, caCertificateRefs: [&lost {group: "", kind: ConfigMap, name: lost}, &right {group: "", kind: ConfigMap, name: right-ca}]}
    - kind: BackendTLSPolicy
      metadata: {name: b}
      spec:
        targetRefs: [{group: "", kind: Service, name: b}]
        validation: {hostname: pod.example, caCertificateRefs: [*lost, {group: "", kind: ConfigMap, name: wrong-ca}]}
    - kind: BackendTLSPolicy
      metadata: {name: c}
      spec: {targetRefs: [{group: "", kind: Service, name: c}], validation: {hostname: pod.example, wellKnownCACertificates: System}}
  requests:
    - {url: "http://shop.example/a", want: *toA}
    - {url: "http://shop.example/b", want: {status: 502}}
    - {url: "http://shop.example/c", want: {status: 502}}

- name: a missing backend's share of TCP and TLS connections is closed
  routers: *all
  needsKong: *streams
  manifests:
    - {kind: Gateway, metadata: {name: edge}, spec: {gatewayClassName: kong, listeners: [{name: tcp, protocol: TCP, port: 9000}, {name: tls, <<: *passed}]}}
    - {apiVersion: v1, kind: Service, metadata: {name: idle}, spec: {ports: [{name: tls, port: 443}]}}
    - {kind: TCPRoute, metadata: {name: till}, spec: {parentRefs: *edge, rules: [{backendRefs: [{name: a, port: 80}, &missing {name: missing, port: 80}]}]}}
    - {kind: TLSRoute, metadata: {name: half}, spec: {parentRefs: *edge, hostnames: [half.example], rules: [{backendRefs: [{name: a, port: 443}, *missing]}]}}
    - kind: TLSRoute
      metadata: {name: idle}
      spec: {parentRefs: *edge, hostnames: [idle.example], rules: [{backendRefs: [{name: a, port: 443}, {name: idle, port: 443}]}]}
  refused: [TCPRoute default/till, TLSRoute default/half]
  requests:
    - {url: "http://shop.example:9000/", times: 40, mix: [*toA, *closed]}
    - {url: "https://half.example:9443/", times: 40, mix: [*toA, *closed]}
    - {url: "https://idle.example:9443/", times: 40, mix: [*toA, *closed]}

# Written out, "shop-eu/r" comes before "shop/r".
- name: routes of one age go by the text of namespace and name
  routers: *one
  manifests:
    - {kind: Gateway, metadata: {name: edge}, spec: {gatewayClassName: kong, listeners: [{name: http, protocol: HTTP, port: 80, allowedRoutes: {namespaces: {from: All}}}]}}
    - kind: HTTPRoute
      metadata: {name: r, namespace: shop-eu, creationTimestamp: *old}
      spec: {parentRefs: &shared [{name: edge, namespace: default}], rules: [{matches: [{headers: [*p]}], filters: [{type: RequestRedirect, requestRedirect: {statusCode: 301}}]}]}
    - kind: HTTPRoute
      metadata: {name: r, namespace: shop, creationTimestamp: *old}
      spec: {parentRefs: *shared, rules: [{matches: [{headers: [*q]}], filters: [{type: RequestRedirect, requestRedirect: {statusCode: 302}}]}]}
  requests:
    - {url: "http://shop.example/", headers: {p: "1", q: "1"}, want: {status: 301}}

- name: an unknown appProtocol is ignored, and a policy for a gRPC backend fails its rule
  routers: *one
  manifests:
    - {apiVersion: v1, kind: Service, metadata: {name: a}, spec: {ports: [{name: plain, port: 80, appProtocol: example.com/pigeon}]}}
    - *shop
    - {kind: GRPCRoute, metadata: {name: calls}, spec: {parentRefs: *edge, hostnames: [grpc.example], rules: [{backendRefs: [{name: b, port: 443}]}]}}
    - kind: BackendTLSPolicy
      metadata: {name: b}
      spec: {targetRefs: [{group: "", kind: Service, name: b}], validation: {hostname: pod.example, caCertificateRefs: [*right]}}
  refused: [GRPCRoute default/calls]
  told: {GRPCRoute default/calls: Dropped Rule 0}
  requests:
    - {url: "http://shop.example/", want: *toA}
    - {url: *echo, want: {status: Unavailable}}

# Kong caches its matches, so the order of a row's requests is part of the test.
- name: no request changes the answer to another
  routers: &all [expressions, traditional_compatible, traditional]
  manifests:
    - {kind: HTTPRoute, metadata: {name: plain}, spec: {parentRefs: [{name: edge, port: 80}], rules: &a [{backendRefs: [{name: a, port: 80}]}]}}
  requests:
    - {url: "http://x.example:0/one", port: 80, want: &toA {status: 200, pod: a}}
    - {url: "http://x.example/one", want: *toA}

- name: HTTP and HTTPS do not share an answer
  routers: [expressions]
  manifests:
    - apiVersion: networking.k8s.io/v1
      kind: Ingress
      metadata: {name: plain, annotations: {konghq.com/protocols: http}}
      spec: {rules: [{http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: a, port: {number: 80}}}}]}}]}
  requests:
    - {url: "https://x.example/one", want: &none {status: 404}}
    - {url: "http://x.example/one", want: *toA}
    - {url: "http://x.example/two", want: *toA}
    - {url: "https://x.example/two", want: *none}

- name: listeners stay apart by the real port, whatever the client says
  routers: [expressions]
  manifests: &twoPorts
    - kind: Gateway
      metadata: {name: edge}
      spec: {gatewayClassName: kong, listeners: [{name: one, protocol: HTTP, port: 80}, {name: two, protocol: HTTP, port: 8080}]}
    - {kind: HTTPRoute, metadata: {name: one}, spec: {parentRefs: [{name: edge, port: 80}], rules: *a}}
    - {kind: HTTPRoute, metadata: {name: two}, spec: {parentRefs: [{name: edge, port: 8080}], rules: &b [{backendRefs: [{name: b, port: 80}]}]}}
  requests:
    - {url: "http://x.example:8080/one", port: 80, want: {status: 200, pod: a, host: "x.example:8080", requestHeaders: {Keep-Alive: ""}}}
    - {url: "http://x.example/one", want: *toA}
    - {url: "http://x.example:28080/two", port: 80, want: *toA}
    - {url: "http://x.example:30080/", port: 8080, want: &toB {status: 200, pod: b}}
    - {url: "http://x.example/", headers: {Keep-Alive: "port=28080 "}, want: *toA}
    - {url: "http://x.example/", headers: {Keep_Alive: "port=28080 "}, want: *toA}
  then:
    - manifests:
        - {kind: HTTPRoute, metadata: {name: one}, spec: {parentRefs: [{name: edge, port: 80}], hostnames: [x.example], rules: *a}}
        - apiVersion: configuration.konghq.com/v1
          kind: KongClusterPlugin
          metadata: {name: theirs, labels: {global: "true"}}
          plugin: pre-function
          config:
            rewrite: ['kong.service.request.set_header("X-Early", "1")']
            access: ['kong.service.request.set_header("X-Late", "1")']
      requests:
        - {url: "http://x.example:30080/", port: 80, want: {status: 200, pod: a, requestHeaders: {X-Early: "1", X-Late: "1"}}}
        - {url: "http://x.example/", port: 8080, want: *toB}

- name: without Lua, a port in the Host header misleads only its own request
  routers: [expressions]
  settings: {untrusted_lua: "off"}
  manifests: *twoPorts
  requests:
    - {url: "http://x.example:8080/one", port: 80, want: *toB}
    - {url: "http://x.example/one", want: *toA}
    - {url: "http://x.example:8080/one", want: *toB}
    - {url: "http://x.example:30080/", port: 80, want: *toA}

- name: a gRPC call goes by the real port too
  routers: [expressions]
  manifests:
    - kind: Gateway
      metadata: {name: edge}
      spec: {gatewayClassName: kong, listeners: [{name: one, protocol: HTTP, port: 80}, {name: two, protocol: HTTP, port: 8080}]}
    - {kind: GRPCRoute, metadata: {name: one}, spec: {parentRefs: [{name: edge, port: 80}], rules: *a}}
    - {kind: GRPCRoute, metadata: {name: two}, spec: {parentRefs: [{name: edge, port: 8080}], rules: *b}}
  requests:
    - {url: "grpc://x.example:80/gateway_api_conformance.echo_basic.grpcecho.GrpcEcho/Echo", port: 8080, want: {status: OK, pod: b}}

- name: another Gateway takes no requests with a listener alone
  routers: *all
  manifests:
    - {kind: HTTPRoute, metadata: {name: shop}, spec: {parentRefs: &edge [{name: edge}], hostnames: [shop.example], rules: *a}}
    - {kind: HTTPRoute, metadata: {name: rest}, spec: {parentRefs: *edge, rules: *b}}
    - kind: Gateway
      metadata: {name: younger, namespace: other}
      spec:
        gatewayClassName: kong
        listeners: [{name: shop, protocol: HTTP, port: 80, hostname: shop.example}, {name: rest, protocol: HTTP, port: 80, hostname: "*.example"}]
  requests:
    - {url: "http://shop.example/", want: *toA}
    - {url: "http://x.example/", want: *toB}

- name: a younger Gateway on another port takes only that port
  routers: *all
  manifests:
    - kind: Gateway
      metadata: {name: edge, creationTimestamp: "2025-01-01T00:00:00Z"}
      spec: {gatewayClassName: kong, listeners: [{name: http, protocol: HTTP, port: 80}]}
    - {kind: HTTPRoute, metadata: {name: shop}, spec: {parentRefs: *edge, rules: *a}}
    - kind: Gateway
      metadata: {name: younger, namespace: other, creationTimestamp: "2025-01-02T00:00:00Z"}
      spec: {gatewayClassName: kong, listeners: [{name: http, protocol: HTTP, port: 8080}]}
  requests: [{url: "http://x.example/", want: *toA}, {url: "http://x.example:8080/", port: 80, want: *toA}]

- name: many listeners keep their requests without being named in each route
  routers: [expressions]
  manifests:
    - kind: Gateway
      metadata: {name: edge}
      spec:
        gatewayClassName: kong
        listeners:
          [{name: any, protocol: HTTP, port: 80}, {name: wild, protocol: HTTP, port: 80, hostname: "*.example"},
            {name: h0, protocol: HTTP, port: 80, hostname: h0.example}, {name: h1, protocol: HTTP, port: 80, hostname: h1.example},
            {name: h2, protocol: HTTP, port: 80, hostname: h2.example}, {name: h3, protocol: HTTP, port: 80, hostname: h3.example},
            {name: h4, protocol: HTTP, port: 80, hostname: h4.example}, {name: h5, protocol: HTTP, port: 80, hostname: h5.example},
            {name: h6, protocol: HTTP, port: 80, hostname: h6.example}, {name: h7, protocol: HTTP, port: 80, hostname: h7.example},
            {name: h8, protocol: HTTP, port: 80, hostname: h8.example}, {name: h9, protocol: HTTP, port: 80, hostname: h9.example},
            {name: h10, protocol: HTTP, port: 80, hostname: h10.example}, {name: h11, protocol: HTTP, port: 80, hostname: h11.example},
            {name: h12, protocol: HTTP, port: 80, hostname: h12.example}, {name: h13, protocol: HTTP, port: 80, hostname: h13.example},
            {name: h14, protocol: HTTP, port: 80, hostname: h14.example}, {name: h15, protocol: HTTP, port: 80, hostname: h15.example},
            {name: h16, protocol: HTTP, port: 80, hostname: h16.example}, {name: h17, protocol: HTTP, port: 80, hostname: h17.example}]
    - {kind: HTTPRoute, metadata: {name: any}, spec: {parentRefs: [{name: edge, sectionName: any}], rules: *a}}
    - {kind: HTTPRoute, metadata: {name: wild}, spec: {parentRefs: [{name: edge, sectionName: wild}], rules: *b}}
    - kind: HTTPRoute
      metadata: {name: a-first}
      spec: {parentRefs: [{name: edge, sectionName: h3}], rules: [{matches: &all-path [{path: {value: /all}}], backendRefs: [{name: a, port: 80}]}]}
    - {kind: HTTPRoute, metadata: {name: every}, spec: {parentRefs: *edge, rules: [{matches: *all-path, backendRefs: [{name: c, port: 80}]}]}}
  refused: [HTTPRoute default/every]
  requests:
    - {url: "http://x.test/", want: *toA}
    - {url: "http://a.b.example/", want: *toB}
    - {url: "http://h7.example/", want: *none}
    - {url: "http://H7.example:81/", port: 80, want: *none}
    - {url: "http://h7.example/all", want: &toC {status: 200, pod: c}}
    - {url: "http://h3.example/all", want: *toA}
    - {url: "http://x.example/all", want: *toC}
    - {url: "http://x.test/all", want: *toC}

- name: TCP and UDP share a port
  routers: [expressions]
  needsKong: &streams the model has no streams
  manifests:
    - &both
      kind: Gateway
      metadata: {name: edge}
      spec: {gatewayClassName: kong, listeners: [{name: tcp, protocol: TCP, port: 9054}, {name: udp, protocol: UDP, port: 9054}]}
    - &tcp {kind: TCPRoute, metadata: {name: a-tcp}, spec: {parentRefs: *edge, rules: *a}}
    - &udp {kind: UDPRoute, metadata: {name: b-udp}, spec: &toUDP {parentRefs: *edge, rules: [{backendRefs: [{name: c, port: 53}]}]}}
  requests:
    - &stream {url: "http://x.example:9054/", want: *toA}
    - &datagram {url: "udp://x.example:9054/ping", want: {status: OK, pod: c}}
    - *stream
    - *datagram

- name: the traditional routers give a port to TCP or to UDP, and close it if the loser is guarded
  routers: [traditional_compatible, traditional]
  manifests: [*both, *tcp, *udp]
  refused: [UDPRoute default/b-udp]
  requests: [*stream]
  then:
    - manifests:
        - {apiVersion: configuration.konghq.com/v1, kind: KongPlugin, metadata: {name: deny}, plugin: ip-restriction, config: {deny: [0.0.0.0/0]}}
        - {kind: UDPRoute, metadata: {name: b-udp, annotations: {konghq.com/plugins: deny}}, spec: *toUDP}
      refused: [UDPRoute default/b-udp]
      requests: [{url: "http://x.example:9054/", want: {status: closed}}]

- name: a request for another listener than its connection's gets 421
  routers: &one [expressions]
  manifests:
    - kind: Gateway
      metadata: {name: edge}
      spec:
        gatewayClassName: kong
        listeners:
          - &http {name: http, protocol: HTTP, port: 80}
          - &https {name: https, <<: &secure {protocol: HTTPS, port: 443, tls: {certificateRefs: [{name: listener}]}}}
          - {<<: *secure, name: shop, hostname: shop.example}
          - {<<: *secure, name: wild, hostname: "*.shop.example"}
    - &shop {kind: HTTPRoute, metadata: {name: shop}, spec: {parentRefs: &edge [{name: edge}], rules: &a [{backendRefs: [{name: a, port: 80}]}]}}
  requests:
    - {url: "https://shop.example/", want: &served {status: 200, pod: a}}
    - {url: "https://SHOP.example:443/", serverName: shop.EXAMPLE, want: *served}
    - {url: "https://a.shop.example/", serverName: b.c.shop.example, want: *served}
    - {url: "https://one.example/", serverName: two.example, want: *served}
    - {url: "https://shop.example/", serverName: 192.0.2.1, want: *served} # An address is never sent as a server name.
    - {url: "https://a.shop.example/", serverName: shop.example, want: {status: 421}}
    - {url: "https://shop.example/", serverName: other.example, want: {status: 421}}
    - {url: "https://shop.example./", serverName: other.example, want: {status: 421}}
    - {url: "https://other.example/", serverName: a.shop.example, want: {status: 421}}
    - {url: "http://shop.example/", want: *served}

- name: without its setting, a Gateway that checks its clients is told which to set, and lets none in
  routers: *one
  needsKong: &handshakes the model has no certificate phase
  manifests:
    - &checking
      kind: Gateway
      metadata: {name: edge}
      spec:
        gatewayClassName: kong
        tls: {frontend: {default: {validation: &friends {caCertificateRefs: [{group: "", kind: ConfigMap, name: friend-ca}]}}}}
        listeners: [*http, {<<: *https, hostname: shop.example}]
    - *shop
  refused: [Gateway default/edge]
  told: {Gateway default/edge: set untrusted_lua_sandbox_requires to ngx.ssl}
  requests:
    - {url: "https://shop.example/", shows: friend, want: {status: 500}}
    - {url: "http://shop.example/", want: *served}

- name: only a client with a certificate of the listener's authority gets in, whatever name it gives
  routers: *one
  deploy: true
  manifests:
    - *checking
    - *shop
    - kind: Gateway
      metadata: {name: other}
      spec:
        gatewayClassName: kong
        tls: {frontend: {default: {validation: &strangers {caCertificateRefs: [{group: "", kind: ConfigMap, name: stranger-ca}]}}}}
        listeners: [{<<: *https, hostname: other.example}]
    - {kind: Gateway, metadata: {name: open}, spec: {gatewayClassName: kong, listeners: [{<<: *https, hostname: open.example}]}}
    - {kind: HTTPRoute, metadata: {name: other}, spec: {parentRefs: [{name: other}, {name: open}], rules: [{backendRefs: [{name: b, port: 80}]}]}}
    - {kind: HTTPRoute, metadata: {name: open}, spec: {parentRefs: [{name: open}], rules: [{matches: [{path: {value: /c}}], backendRefs: [{name: c, port: 80}]}]}}
    - {kind: HTTPRoute, metadata: {name: again}, spec: {parentRefs: *edge, rules: [{matches: [{path: {value: /again}}], retry: {codes: [503]}, backendRefs: [{name: a, port: 80}]}]}}
  requests:
    - {url: "https://shop.example/", shows: friend, want: *served}
    - {url: "https://shop.example/", want: &closed {status: closed}}
    - {url: "https://shop.example/", shows: stranger, want: *closed}
    - {url: "http://shop.example/", want: *served}
    - {url: "https://shop.example/again", shows: friend, want: *served}
    - {url: "https://shop.example/again", want: *closed}
    - {url: "https://other.example/", shows: stranger, want: {status: 200, pod: b}}
    - {url: "https://other.example/", shows: friend, want: *closed}
    - {url: "https://open.example/c", want: {status: 200, pod: c}}
    - {url: "https://open.example/", want: {status: 200, pod: b}}
    - {url: "https://shop.example/", serverName: open.example, want: {status: 421}}
    - {url: "https://shop.example/", serverName: other.example, shows: stranger, want: {status: 421}}
    - {url: "https://shop.example/", serverName: unknown.example, want: *closed}
    - {url: "https://shop.example/", target: shop.example, shows: friend, want: *served}
    - {url: "https://shop.example/", target: other.example, serverName: other.example, shows: stranger, want: {status: 421}}
    - {url: "https://open.example/", target: other.example, serverName: 192.0.2.1, want: *closed}
    - {url: "https://shop.example/", serverName: 192.0.2.1, shows: stranger, want: *closed}
    # A session from one listener must not bring its verdict to another.
    - {url: "https://other.example/", shows: stranger, resumes: true, want: {status: 200, pod: b}}
    - {url: "https://shop.example/", resumes: true, want: *closed}
    - {url: "https://open.example/c", resumes: true, want: {status: 200, pod: c}}
    - {url: "https://shop.example/", resumes: true, want: *closed}
  then:
    - manifests:
        - {kind: Gateway, metadata: {name: edge}, spec: {gatewayClassName: kong, listeners: [{<<: *https, hostname: shop.example}], tls: {frontend: {default: {validation: *strangers}}}}}
      meanwhile: [{url: "https://shop.example/", only: [closed]}]
      requests:
        - {url: "https://shop.example/", shows: friend, want: *closed}
        - {url: "https://shop.example/", shows: stranger, want: *served}
    - delete: [ConfigMap stranger-ca]
      refused: [Gateway default/edge, Gateway default/other, HTTPRoute default/again, HTTPRoute default/other, HTTPRoute default/shop]
      requests:
        - {url: "https://shop.example/", shows: stranger, want: {status: 500}}
        - {url: "https://open.example/c", want: {status: 200, pod: c}}

- name: with the insecure fallback, any client gets in
  routers: *one
  deploy: true
  manifests:
    - kind: Gateway
      metadata: {name: edge}
      spec:
        gatewayClassName: kong
        tls: {frontend: {default: {validation: {<<: *friends, mode: AllowInsecureFallback}}}}
        listeners: [*https]
    - *shop
  requests:
    - {url: "https://shop.example/", shows: friend, want: *served}
    - {url: "https://shop.example/", shows: stranger, want: *served}
    - {url: "https://shop.example/", want: *served}

- name: a ListenerSet's and a GRPCRoute's clients are checked too
  routers: *one
  deploy: true
  manifests:
    - kind: Gateway
      metadata: {name: edge}
      spec: {gatewayClassName: kong, allowedListeners: {namespaces: {from: Same}}, tls: {frontend: {default: {validation: *friends}}}, listeners: [*http]}
    - {kind: ListenerSet, metadata: {name: team}, spec: {parentRef: {name: edge}, listeners: [{<<: *https, hostname: "*.example"}]}}
    - {kind: HTTPRoute, metadata: {name: shop}, spec: {parentRefs: &team [{kind: ListenerSet, name: team}], hostnames: [shop.example], rules: *a}}
    - {apiVersion: v1, kind: Service, metadata: {name: b, annotations: {konghq.com/protocol: grpc}}, spec: {ports: [{name: plain, port: 80}]}}
    - {kind: GRPCRoute, metadata: {name: calls}, spec: {parentRefs: *team, hostnames: [grpc.example], rules: [{backendRefs: [{name: b, port: 80}]}]}}
  requests:
    - {url: "https://shop.example/", shows: friend, want: *served}
    - {url: "https://shop.example/", want: *closed}
    - {url: &call "grpcs://grpc.example/gateway_api_conformance.echo_basic.grpcecho.GrpcEcho/Echo", shows: friend, want: {status: OK, pod: b}}
    - {url: *call, want: {status: PermissionDenied}}

- name: a connection keeps the verdict of its own handshake, whatever becomes of the listeners
  routers: *one
  deploy: true
  manifests:
    - &wild
      kind: Gateway
      metadata: {name: edge}
      spec: {gatewayClassName: kong, tls: {frontend: {default: {validation: *friends}}}, listeners: [{<<: *https, hostname: "*.example"}]}
    - {kind: Gateway, metadata: {name: other}, spec: {gatewayClassName: kong, tls: {frontend: {default: {validation: *strangers}}}, listeners: [{<<: *https, hostname: other.example}]}}
    - {kind: Gateway, metadata: {name: open}, spec: {gatewayClassName: kong, listeners: [{<<: *https, hostname: open.example}]}}
    - *shop
    - {kind: HTTPRoute, metadata: {name: other}, spec: {parentRefs: [{name: other}], rules: [{backendRefs: [{name: b, port: 80}]}]}}
    - {kind: HTTPRoute, metadata: {name: open}, spec: {parentRefs: [{name: open}, {name: edge}], rules: [{matches: [{path: {value: /c}}], backendRefs: [{name: c, port: 80}]}]}}
  requests:
    - {url: "https://open.example/c", want: {status: 200, pod: c, asked: false}}
    - {url: "https://shop.example/c", want: *closed}
    - {url: "https://other.example/", shows: stranger, keeps: true, want: {status: 200, pod: b, asked: true}}
  then:
    # An unrelated change leaves the connection as it was.
    - manifests: [{kind: Gateway, metadata: {name: open}, spec: {gatewayClassName: kong, listeners: [{<<: *https, hostname: opened.example}]}}]
      requests:
        - {url: "https://shop.example/", shows: friend, want: *served}
        - {url: "https://other.example/", keeps: true, want: {status: 200, pod: b}}
    # So do new authorities for its own Gateway, which only a new connection must satisfy.
    - manifests:
        - {kind: Gateway, metadata: {name: other}, spec: {gatewayClassName: kong, tls: {frontend: {default: {validation: *friends}}}, listeners: [{<<: *https, hostname: other.example}]}}
      requests:
        - {url: "https://other.example/", keeps: true, want: {status: 200, pod: b}}
        - {url: "https://other.example/", shows: stranger, want: *closed}
    - delete: [Gateway other, HTTPRoute other]
      requests:
        - {url: "https://shop.example/", shows: friend, want: *served}
        - {url: "https://shop.example/", keeps: true, want: *closed}

- name: a route says so if a listener that checks nobody shares its port and wildcard with one that does
  routers: *one
  deploy: true
  manifests:
    - *checking
    - {kind: Gateway, metadata: {name: open}, spec: {gatewayClassName: kong, listeners: [{<<: *https, hostname: "*.open.example"}]}}
    - {kind: HTTPRoute, metadata: {name: shop}, spec: {parentRefs: [{name: edge}, {name: open}], rules: *a}}
  told: {HTTPRoute default/shop: 'does not serve it for *.open.example, since one that checks clients shares the port'}
  requests:
    - {url: "https://shop.example/", want: *closed}
    - {url: "https://a.open.example/", want: *closed}

# With so many listeners, a route is written in the compact form, whose plugins are on its service.
- name: a route on seventeen listeners checks its clients, and has its Gateway's plugin
  routers: *one
  deploy: true
  manifests:
    - {apiVersion: configuration.konghq.com/v1, kind: KongPlugin, metadata: {name: stamp}, plugin: pre-function, config: {access: ['kong.response.set_header("Stamp", "edge")']}}
    - kind: Gateway
      metadata: {name: edge, annotations: {konghq.com/plugins: stamp}}
      spec:
        gatewayClassName: kong
        tls: {frontend: {default: {validation: *friends}}}
        listeners: [
          {<<: *secure, name: a, hostname: a.example}, {<<: *secure, name: b, hostname: b.example}, {<<: *secure, name: c, hostname: c.example},
          {<<: *secure, name: d, hostname: d.example}, {<<: *secure, name: e, hostname: e.example}, {<<: *secure, name: f, hostname: f.example},
          {<<: *secure, name: g, hostname: g.example}, {<<: *secure, name: h, hostname: h.example}, {<<: *secure, name: i, hostname: i.example},
          {<<: *secure, name: j, hostname: j.example}, {<<: *secure, name: k, hostname: k.example}, {<<: *secure, name: l, hostname: l.example},
          {<<: *secure, name: m, hostname: m.example}, {<<: *secure, name: r, hostname: r.example}, {<<: *secure, name: o, hostname: o.example},
          {<<: *secure, name: p, hostname: p.example}, {<<: *secure, name: q, hostname: q.example},
        ]
    - *shop
  requests:
    - {url: "https://q.example/", shows: friend, want: {<<: *served, responseHeaders: {Stamp: edge}}}
    - {url: "https://q.example/", want: *closed}
    - {url: "https://a.example/", shows: stranger, want: *closed}

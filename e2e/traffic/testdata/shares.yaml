# With so many requests, a share of a third gets none less than once in ten billion runs.
- name: the share of a backend that is missing gets 500, and that of one with no pod 503
  routers: &all [expressions, traditional_compatible, traditional]
  manifests:
    - &idle {apiVersion: v1, kind: Service, metadata: {name: idle}, spec: {ports: [{name: plain, port: 80}]}}
    - &split
      kind: HTTPRoute
      metadata: {name: shop}
      spec: {parentRefs: &edge [{name: edge}], rules: &three [{backendRefs: [{name: a, port: 80}, {name: idle, port: 80}, {name: missing, port: 80}]}]}
  refused: &shop [HTTPRoute default/shop]
  requests:
    - {url: &url "http://shop.example/", times: 60, mix: [&a {status: 200, pod: a}, {status: 500}, {status: 503}]}
  then:
    - manifests:
        - apiVersion: discovery.k8s.io/v1
          kind: EndpointSlice
          metadata: {name: idle, labels: {kubernetes.io/service-name: idle}}
          addressType: IPv4
          endpoints: [{addresses: [192.0.2.12]}]
          ports: [{name: plain, port: 8080}]
      refused: *shop
      requests:
        - {url: *url, times: 60, mix: [*a, &b {status: 200, pod: b}, {status: 500}]}
    - delete: [EndpointSlice idle]
      refused: *shop
      requests:
        - {url: *url, times: 60, mix: [*a, {status: 500}, {status: 503}]}

- name: without Lua, a missing backend's share gets 502, and one with no pod leaves its share to the others
  routers: &one [expressions]
  settings: {untrusted_lua: "off"}
  manifests: [*idle, *split]
  refused: *shop
  requests:
    - {url: *url, times: 60, mix: [*a, {status: 502}]}

- name: a call in a share that must fail is unavailable
  routers: *one
  manifests:
    - *idle
    - {kind: GRPCRoute, metadata: {name: calls}, spec: {parentRefs: *edge, rules: *three}}
  refused: [GRPCRoute default/calls]
  requests:
    - url: grpc://grpc.example/gateway_api_conformance.echo_basic.grpcecho.GrpcEcho/Echo
      times: 60
      mix: [{status: OK, pod: a}, {status: Unavailable}]

- name: a stream's share is closed if its backend has no pod
  routers: *all
  needsKong: the model has no streams
  manifests:
    - *idle
    - {kind: Gateway, metadata: {name: streams}, spec: {gatewayClassName: kong, listeners: [{name: tcp, protocol: TCP, port: 9000}]}}
    - {kind: TCPRoute, metadata: {name: till}, spec: {parentRefs: [{name: streams}], rules: [{backendRefs: [{name: a, port: 80}, {name: idle, port: 80}]}]}}
  requests:
    - {url: "http://shop.example:9000/", times: 40, mix: [*a, {status: closed}]}

- name: each backend has its own header filters, after the rule's, and their text stays text
  routers: *all
  manifests:
    - kind: HTTPRoute
      metadata: {name: shop}
      spec:
        parentRefs: *edge
        rules:
          - filters: [{type: RequestHeaderModifier, requestHeaderModifier: {set: [{name: X-Zone, value: rule}]}}]
            backendRefs:
              - name: a
                port: 80
                filters:
                  - {type: RequestHeaderModifier, requestHeaderModifier: {set: [{name: X-Zone, value: &text '" end error([[x]]) -- \'}], remove: [X-Secret]}}
                  - {type: ResponseHeaderModifier, responseHeaderModifier: {add: [{name: X-From, value: a}]}}
              - {name: b, port: 80}
          - matches: [{path: {value: /alone}}]
            backendRefs: [{name: c, port: 80, filters: [{type: RequestHeaderModifier, requestHeaderModifier: {add: [{name: X-Zone, value: c}]}}]}]
          - matches: [{path: {value: /rewritten}}]
            backendRefs: [{name: c, port: 80, filters: [{type: URLRewrite, urlRewrite: {hostname: other.example}}]}]
  refused: *shop
  told: {HTTPRoute default/shop: a backendRef can have only header filters}
  requests:
    - url: *url
      headers: {X-Secret: s, X_Secret: s}
      times: 40
      mix:
        - {status: 200, pod: a, host: shop.example, requestHeaders: {X-Zone: *text, X-Secret: "", X_Secret: ""}, responseHeaders: {X-From: a}}
        - {status: 200, pod: b, host: shop.example, requestHeaders: {X-Zone: rule, X-Secret: s}, responseHeaders: {X-From: ""}}
    - {url: "http://shop.example/alone", want: {status: 200, pod: c, requestHeaders: {X-Zone: c}}}
    - {url: "http://shop.example/rewritten", want: {status: 500}}

# The ring depends only on the pods' addresses, so each key always goes to the same pod.
- name: a session keeps its pod, by a cookie that Kong hands out or by the client's header
  routers: *all
  needsKong: the model does not hash
  manifests:
    - kind: HTTPRoute
      metadata: {name: shop}
      spec:
        parentRefs: *edge
        rules:
          - {sessionPersistence: {sessionName: shopper}, backendRefs: &two [{name: b, port: 80}, {name: c, port: 80}]}
          - {matches: [{path: {value: /header}}], sessionPersistence: {type: Header, sessionName: X-Shopper}, backendRefs: *two}
          - {matches: [{path: {value: /none}}], backendRefs: *two}
  told: {HTTPRoute default/shop: only the clients that send X-Shopper themselves}
  requests:
    - {url: *url, times: 40, mix: [{<<: *b, cookie: shopper}, {status: 200, pod: c, cookie: shopper}]}
    - {url: *url, headers: {Cookie: shopper=one}, times: 10, want: {<<: *b, responseHeaders: {Set-Cookie: ""}}}
    - {url: *url, headers: {Cookie: shopper=two}, times: 10, want: &c {status: 200, pod: c}}
    - {url: "http://shop.example/header", headers: {X-Shopper: one}, times: 10, want: *b}
    - {url: "http://shop.example/header", headers: {X-Shopper: two}, times: 10, want: *c}
    - {url: "http://shop.example/none", headers: {Cookie: shopper=one}, times: 40, mix: [*b, *c]}

- name: a backend that takes h2c gets HTTP/2, with the path that the rule has made
  routers: *all
  needsKong: the model cannot change the path of an HTTP/2 request
  manifests:
    - &h2c {apiVersion: v1, kind: Service, metadata: {name: h}, spec: {ports: [{name: plain, port: 80, appProtocol: kubernetes.io/h2c}]}}
    - &h2cPods
      apiVersion: discovery.k8s.io/v1
      kind: EndpointSlice
      metadata: {name: h, labels: {kubernetes.io/service-name: h}}
      addressType: IPv4
      endpoints: [{addresses: [192.0.2.20]}]
      ports: [{name: plain, port: 3001}]
    - kind: HTTPRoute
      metadata: {name: shop}
      spec:
        parentRefs: *edge
        rules:
          - {matches: [{path: {value: /open}}], backendRefs: &h [{name: h, port: 80}]}
          - matches: [{path: {value: /old}}]
            filters: [{type: URLRewrite, urlRewrite: {hostname: new.example, path: {type: ReplacePrefixMatch, replacePrefixMatch: /new}}}]
            backendRefs: *h
          - matches: [{path: {value: /full}}]
            filters: [{type: URLRewrite, urlRewrite: {path: {type: ReplaceFullPath, replaceFullPath: /other}}}]
            backendRefs: *h
  requests:
    - {url: "http://shop.example/open/a%3Bb?q=%2F", want: {<<: &h2 {status: 200, pod: h, protocol: HTTP/2.0}, host: shop.example, uri: "/open/a%3Bb?q=%2F"}}
    - {url: "http://shop.example/open/a%2Fb", want: {status: 400}}
    # nginx would send these with a colon, which may be a guarded route's.
    - {url: "http://shop.example/open/users%3apurge", want: {status: 400}}
    - {url: "http://shop.example/./open/users%3Apurge", want: {status: 400}}
    - {method: POST, bodyBytes: 100000, url: "https://shop.example/open", want: {<<: *h2, uri: /open}}
    - {url: "http://shop.example/admin/../open/x", want: {<<: *h2, uri: /open/x}}
    - {url: "http://shop.example/old/a%20b?q=1", want: {<<: *h2, host: new.example, uri: "/new/a%20b?q=1"}}
    - {url: "http://shop.example/old", want: {<<: *h2, host: new.example, uri: /new}}
    - {url: "http://shop.example/old/", want: {<<: *h2, host: new.example, uri: /new/}}
    - {url: "http://shop.example/old/a%2F..%2F..%2Fadmin", want: {status: 400}}
    - {url: "http://shop.example/full/x?q=1", want: {<<: *h2, uri: "/other?q=1"}}

- name: a rule whose backends differ uses HTTP/1.1, and one that shares the port by HTTP/2 is told
  routers: *one
  settings: {upstream_keepalive_pool_size: "0"}
  manifests:
    - *h2c
    - *h2cPods
    - {kind: HTTPRoute, metadata: {name: mixed}, spec: {parentRefs: *edge, rules: [{backendRefs: [{name: h, port: 80}, {name: a, port: 80}]}]}}
    - {kind: HTTPRoute, metadata: {name: pure}, spec: {parentRefs: *edge, hostnames: [pure.example], rules: [{backendRefs: *h}]}}
  told:
    HTTPRoute default/mixed: Service default/h is reached by HTTP/1.1
    HTTPRoute default/pure: is reached by both HTTP/1.1 and HTTP/2 on one port
  requests:
    - {url: *url, times: 40, mix: [*a, {status: 400}]}
    - {url: "http://pure.example/", want: *h2}

- name: an h2c backend gets the query that plugins have left, and its mirror gets the same path
  routers: *one
  needsKong: the model has no key-auth
  manifests:
    - *h2c
    - *h2cPods
    - {apiVersion: configuration.konghq.com/v1, kind: KongPlugin, metadata: {name: auth}, plugin: key-auth, config: {hide_credentials: true}}
    - {apiVersion: configuration.konghq.com/v1, kind: KongConsumer, metadata: {name: shopper}, username: shopper, credentials: [key]}
    - {apiVersion: v1, kind: Secret, metadata: {name: key, labels: {konghq.com/credential: key-auth}}, stringData: {key: open}}
    - kind: HTTPRoute
      metadata: {name: shop, annotations: {konghq.com/plugins: auth}}
      spec:
        parentRefs: *edge
        rules:
          - backendRefs: *h
          - matches: [{path: {value: /old}}]
            filters:
              - {type: URLRewrite, urlRewrite: {path: {type: ReplacePrefixMatch, replacePrefixMatch: /new}}}
              - {type: RequestMirror, requestMirror: {backendRef: {name: b, port: 80}}}
            backendRefs: *h
  requests:
    - {url: "http://shop.example/x?apikey=open&x=1", want: {<<: *h2, uri: "/x?x=1"}}
    - {url: "http://shop.example/x?apikey=open", want: {<<: *h2, uri: /x}}
    - {url: "http://shop.example/admin%2Fusers?apikey=open", want: {status: 400}}
    - {url: "http://shop.example/old/1?apikey=open", want: {<<: *h2, uri: /new/1}}
  copies:
    b: [{uri: /new/1}]

- name: a backend with no pod costs no session its own
  routers: *one
  needsKong: the model does not hash
  manifests:
    - *idle
    - {kind: HTTPRoute, metadata: {name: shop}, spec: {parentRefs: *edge, rules: [{sessionPersistence: {}, backendRefs: [{name: a, port: 80}, {name: idle, port: 80}]}]}}
  requests:
    - {url: *url, headers: {Cookie: konglet_session=one}, times: 40, want: *a}

- name: an h2c backend is sent no reserved escape where a plugin may have set the URI
  routers: *one
  needsKong: the model cannot change the path of an HTTP/2 request
  manifests:
    - *h2c
    - *h2cPods
    - {apiVersion: configuration.konghq.com/v1, kind: KongPlugin, metadata: {name: tidy}, plugin: request-transformer, config: {remove: {querystring: [debug]}}}
    - {kind: HTTPRoute, metadata: {name: shop, annotations: {konghq.com/plugins: tidy}}, spec: {parentRefs: *edge, rules: [{backendRefs: *h}]}}
  requests:
    - {url: "http://shop.example/users%3Apurge?a=1", want: {status: 400}}
    - {url: "http://shop.example/a%20b?debug=1&a=1", want: {<<: *h2, uri: "/a%20b?a=1"}}

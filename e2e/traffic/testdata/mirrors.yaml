- name: a mirror gets the request as the backend does, with its body
  routers: &all [expressions, traditional_compatible, traditional]
  needsKong: &timers the model has no timers
  manifests:
    - kind: HTTPRoute
      metadata: {name: shop}
      spec:
        parentRefs: &edge [{name: edge}]
        rules:
          - matches: [{path: {value: /old}}]
            backendRefs: &a [{name: a, port: 80}]
            filters:
              - {type: RequestHeaderModifier, requestHeaderModifier: {set: [{name: X-Zone, value: eu}], remove: [X-Secret]}}
              - {type: URLRewrite, urlRewrite: {path: {type: ReplacePrefixMatch, replacePrefixMatch: /new}}}
              - &toB {type: RequestMirror, requestMirror: {backendRef: {name: b, port: 80}}}
              - {type: RequestMirror, requestMirror: {backendRef: {name: c, port: 80}, percent: 0}}
          - matches: [{path: {value: /z}}]
            backendRefs: *a
            filters: [{type: RequestMirror, requestMirror: {backendRef: {name: c, port: 80}, fraction: {numerator: 3, denominator: 3}}}]
  requests:
    - {url: "http://shop.example/old/1?q=a%20b", headers: {X-Secret: s, X-Kong-Request-Id: forged}, want: &served {status: 200, pod: a}}
    - {method: POST, bodyBytes: 300000, url: "https://shop.example/old/2", want: *served}
    - {method: POST, bodyBytes: 1048577, url: "http://shop.example/old/too-large", want: *served}
    # Kong would send a body that the mirror has read with no length, as if it were a further request.
    - {method: POST, bodyBytes: 5, headers: {Connection: Content-Length}, url: "http://shop.example/old/0-unframed", want: *served}
    - {method: PUT, bodyBytes: 5, url: "http://shop.example/old/3", want: *served}
    - {url: "http://shop.example/z", want: *served}
  copies:
    b:
      - {uri: "/new/1?q=a%20b", host: shop.example, requestHeaders: {X-Zone: eu, X-Secret: "", X-Kong-Request-Id: "", X-Forwarded-Proto: http}}
      - {uri: /new/2, requestHeaders: {Content-Length: "300000", X-Forwarded-Proto: https}}
      - {uri: /new/3, requestHeaders: {Content-Length: "5"}}
    c: [{uri: /z}]

- name: a mirror that hangs holds up no client, and gets only so many copies at once
  routers: &one [expressions]
  needsKong: *timers
  manifests:
    - &mirrored {kind: HTTPRoute, metadata: {name: shop}, spec: &spec {parentRefs: *edge, rules: [{backendRefs: *a, filters: [*toB]}]}}
  requests:
    - {url: "http://shop.example/?delay=3s&slowPod=b", times: 50, want: *served}
  copies:
    b: [{times: 32}]

- name: a mirror that is missing, has no pod or does not answer costs the request nothing
  routers: *one
  needsKong: *timers
  manifests:
    - {apiVersion: v1, kind: Service, metadata: {name: idle}, spec: {ports: [{name: plain, port: 80}]}}
    - kind: HTTPRoute
      metadata: {name: shop}
      spec:
        parentRefs: *edge
        rules:
          - backendRefs: *a
            filters:
              - {type: RequestMirror, requestMirror: {backendRef: {name: missing, port: 80}}}
              - {type: RequestMirror, requestMirror: {backendRef: {name: idle, port: 80}}}
              - {type: RequestMirror, requestMirror: {backendRef: {name: b, port: 443}}}
              - {type: RequestMirror, requestMirror: {backendRef: {name: c, port: 80}}}
  refused: [HTTPRoute default/shop]
  notLogged: traceback
  requests:
    - {url: "http://shop.example/", want: *served}
  copies:
    c: [{uri: /}]

- name: a request that a guard turns away is not copied, nor is any to a Service with a guard of its own
  routers: *one
  needsKong: *timers
  manifests:
    - {apiVersion: configuration.konghq.com/v1, kind: KongPlugin, metadata: {name: auth}, plugin: key-auth}
    - {apiVersion: v1, kind: Service, metadata: {name: c, annotations: {konghq.com/plugins: auth}}, spec: {ports: [{name: plain, port: 80}]}}
    - {kind: HTTPRoute, metadata: {name: admin, annotations: {konghq.com/plugins: auth}}, spec: {<<: *spec, hostnames: [admin.example]}}
    - kind: HTTPRoute
      metadata: {name: shop}
      spec: {parentRefs: *edge, rules: [{backendRefs: *a, filters: [{type: RequestMirror, requestMirror: {backendRef: {name: c, port: 80}}}, *toB]}]}
  told: {HTTPRoute default/shop: "Service default/c gets no copies: they would pass by its plugins"}
  requests:
    - {url: "http://admin.example/admin", want: {status: 401}}
    - {url: "http://shop.example/open", want: *served}
  copies:
    b: [{uri: /open}]
    c: []

- name: without Lua, a rule with a mirror is told what to set
  routers: *one
  settings: {untrusted_lua: "off"}
  manifests: [*mirrored]
  refused: [HTTPRoute default/shop]
  told: {HTTPRoute default/shop: untrusted_lua set to sandbox}
  requests:
    - {url: "http://shop.example/", want: {status: 500}}

- name: a filter cannot take the length off a body that a mirror has read
  routers: *one
  needsKong: *timers
  manifests:
    - kind: HTTPRoute
      metadata: {name: shop}
      spec:
        parentRefs: *edge
        rules: [{filters: [*toB], backendRefs: [{name: a, port: 80, filters: [{type: RequestHeaderModifier, requestHeaderModifier: {remove: [Content-Length]}}]}]}]
  told: {HTTPRoute default/shop: has no effect on the Content-Length header}
  requests:
    - {method: POST, bodyBytes: 5, url: "http://shop.example/", want: {<<: *served, requestHeaders: {Content-Length: "5"}}}

# What protects nothing and cannot be honoured is served, with a warning.
- name: an Ingress may name a port as its pods do, and may leave a header's annotation empty
  routers: &all [expressions, traditional_compatible, traditional]
  manifests:
    - {apiVersion: v1, kind: Service, metadata: {name: a}, spec: {ports: [{name: plain, port: 80, targetPort: web}]}}
    - apiVersion: networking.k8s.io/v1
      kind: Ingress
      metadata: {name: shop, annotations: {konghq.com/headers.x-zone: ""}}
      spec: {rules: [{http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: a, port: {name: web}}}}]}}]}
  told: {Ingress default/shop: "konghq.com/headers.x-zone: it is ignored"}
  requests:
    - &served {url: "http://shop.example/", want: {status: 200, pod: a}}

- name: without Lua, a request timeout bounds each wait
  routers: &one [expressions]
  settings: {untrusted_lua: "off"}
  manifests:
    - {kind: Gateway, metadata: {name: edge}, spec: {gatewayClassName: kong, listeners: [{name: a, protocol: HTTP, port: 80}, {name: b, protocol: HTTP, port: 8080}]}}
    - kind: HTTPRoute
      metadata: {name: shop}
      spec: {parentRefs: &edge [{name: edge}], rules: [{timeouts: {request: 1s}, backendRefs: &a [{name: a, port: 80}]}]}
  told: {HTTPRoute default/shop: timeouts.request bounds each wait}
  requests:
    - *served
    - {url: "http://shop.example/?delay=1m", want: {status: 504}}

- name: a timeout is not retried unless the Service asks for that
  routers: *one
  needsKong: the model keeps no log
  manifests:
    - {kind: HTTPRoute, metadata: {name: shop}, spec: {parentRefs: *edge, rules: [{timeouts: {backendRequest: 100ms}, backendRefs: *a}]}}
    - {apiVersion: configuration.konghq.com/v1, kind: KongClusterPlugin, plugin: post-function,
       metadata: {name: tries, labels: {global: "true"}},
       config: {header_filter: ['kong.response.set_header("Tries", tostring(ngx.ctx.balancer_data.try_count))']}}
  requests:
    - {url: "http://shop.example/?delay=1m", want: {status: 504, responseHeaders: {Tries: "1"}}}
  then:
    - manifests:
        - {apiVersion: v1, kind: Service, metadata: {name: a, annotations: {konghq.com/retries: "1"}}, spec: &plain {ports: [{name: plain, port: 80}]}}
      requests:
        - {url: "http://shop.example/?delay=1m", want: {status: 504, responseHeaders: {Tries: "2"}}}

- name: a needless client certificate and an operator's parameters stop nothing
  routers: *one
  manifests:
    - kind: GatewayClass
      metadata: {name: kong}
      spec:
        controllerName: konghq.com/kic-gateway-controller
        parametersRef: {group: gateway-operator.konghq.com, kind: GatewayConfiguration, namespace: default, name: kong}
    - {apiVersion: v1, kind: Service, metadata: {name: b, annotations: {konghq.com/client-cert: listener}}, spec: *plain}
    - &shop {kind: HTTPRoute, metadata: {name: shop}, spec: {parentRefs: *edge, rules: [{backendRefs: *a}]}}
    - {kind: HTTPRoute, metadata: {name: till}, spec: {parentRefs: *edge, hostnames: [till.example], rules: [{backendRefs: [{name: b, port: 80}]}]}}
  told:
    GatewayClass kong: parametersRef is ignored
    HTTPRoute default/till: client-cert has no effect
  requests:
    - *served
    - {url: "http://till.example/", want: {status: 200, pod: b}}

- name: a filter is served without the headers that Kong writes itself, and the first of two equal names counts
  routers: *one
  needsKong: the model does not write Kong's own headers
  manifests:
    - &filtered
      kind: HTTPRoute
      metadata: {name: shop}
      spec:
        parentRefs: *edge
        rules:
          - backendRefs: *a
            filters:
              - type: RequestHeaderModifier
                requestHeaderModifier: {remove: [X-Real-IP, X-Secret], set: [{name: X-Zone, value: first}, {name: x-zone, value: second}]}
              - {type: ResponseHeaderModifier, responseHeaderModifier: {remove: [Server, Via]}}
  told: {HTTPRoute default/shop: "the X-Real-IP header, which Kong writes itself. Also, Kong writes Server, Via after"}
  requests:
    - {url: "http://shop.example/", headers: {X-Secret: s}, want: {status: 200, pod: a, requestHeaders: {X-Secret: "", X-Zone: first}}}

- name: with the setting that the warning names, those response headers go
  routers: *one
  settings: {headers: "off"}
  manifests: [*filtered]
  requests:
    - {url: "http://shop.example/", want: {status: 200, pod: a, responseHeaders: {Server: "", Via: ""}}}

- name: a new path's query comes before the request's own
  routers: *all
  needsKong: the model lacks the variable for a query
  manifests:
    - kind: HTTPRoute
      metadata: {name: shop}
      spec:
        parentRefs: *edge
        rules: [{backendRefs: *a, filters: [{type: URLRewrite, urlRewrite: {path: {type: ReplaceFullPath, replaceFullPath: "/find?in=stock"}}}]}]
  requests:
    - {url: "http://shop.example/x", want: {status: 200, pod: a, uri: "/find?in=stock"}}
    - {url: "http://shop.example/x?q=a%20b&q=c", want: {status: 200, pod: a, uri: "/find?in=stock&q=a%20b&q=c"}}

# The ring depends only on the pods' addresses, so each key always goes to the same pod.
- name: a policy hashes a header that has hyphens, a sticky cookie is hashed, and a refused policy is done without
  routers: *one
  needsKong: the model does not hash
  manifests:
    - {apiVersion: v1, kind: Service, metadata: {name: a, annotations: {konghq.com/upstream-policy: balance}}, spec: *plain}
    - <<: &pods
        apiVersion: discovery.k8s.io/v1
        kind: EndpointSlice
        metadata: {name: a, labels: {kubernetes.io/service-name: a}}
        addressType: IPv4
        ports: [{name: plain, port: 8080}]
      endpoints: [{addresses: [192.0.2.12]}, {addresses: [192.0.2.13]}]
    - <<: &policy {apiVersion: configuration.konghq.com/v1beta1, kind: KongUpstreamPolicy, metadata: {name: balance}}
      spec: {algorithm: consistent-hashing, hashOn: {header: X-Shopper-Id}}
    - *shop
  requests:
    - {url: "http://shop.example/", headers: {X-Shopper-Id: one}, want: &toB {status: 200, pod: b}}
    - {url: "http://shop.example/", headers: {X-Shopper-Id: one}, want: *toB}
    - {url: "http://shop.example/", headers: {X-Shopper-Id: two}, want: &toC {status: 200, pod: c}}
    - {url: "http://shop.example/", headers: {X-Shopper-Id: two}, want: *toC}
  then:
    - manifests: [{<<: *policy, spec: {algorithm: sticky-sessions, hashOn: {input: none}, stickySessions: {cookie: shopper}}}]
      told: {KongUpstreamPolicy default/balance: its cookie is hashed instead}
      requests:
        - {url: "http://shop.example/", headers: {Cookie: shopper=one}, want: *toB}
        - {url: "http://shop.example/", headers: {Cookie: shopper=one}, want: *toB}
        - {url: "http://shop.example/", headers: {Cookie: shopper=two}, want: *toC}
    - manifests:
        - {<<: *policy, spec: {algorithm: fastest}}
        - {<<: *pods, endpoints: [{addresses: [192.0.2.12]}]}
      refused: [KongUpstreamPolicy default/balance]
      told: {HTTPRoute default/shop: balanced in the default way}
      requests:
        - {url: "http://shop.example/", want: *toB}

- name: a terminating pod takes new requests only while there is no other
  routers: *one
  manifests:
    - {<<: *pods, endpoints: [&leaving {addresses: [192.0.2.12], conditions: {ready: false, serving: true, terminating: true}}]}
    - *shop
  requests:
    - {url: "http://shop.example/", want: *toB}
  then:
    - manifests: [{<<: *pods, endpoints: [*leaving, {addresses: [192.0.2.13]}]}]
      requests:
        - {url: "http://shop.example/", want: *toC}
        - {url: "http://shop.example/", want: *toC}

- name: a key's ttl is a time, and one that can only be a duration is refused
  routers: *one
  needsKong: the model has no key-auth
  manifests:
    - {apiVersion: configuration.konghq.com/v1, kind: KongPlugin, metadata: {name: auth}, plugin: key-auth}
    - {apiVersion: configuration.konghq.com/v1, kind: KongConsumer, metadata: {name: shopper}, username: shopper, credentials: [hour, never, later, past]}
    - {<<: &key {apiVersion: v1, kind: Secret}, metadata: {name: hour, labels: &keyAuth {konghq.com/credential: key-auth}}, stringData: {key: hour, ttl: "3600"}}
    - {<<: *key, metadata: {name: never, labels: *keyAuth}, stringData: {key: never, ttl: "0"}}
    - {<<: *key, metadata: {name: later, labels: *keyAuth}, stringData: {key: later, ttl: "2147483647"}}
    - {<<: *key, metadata: {name: past, labels: *keyAuth}, stringData: {key: past, ttl: "1000000000"}}
    - {kind: HTTPRoute, metadata: {name: shop, annotations: {konghq.com/plugins: auth}}, spec: {parentRefs: *edge, rules: [{backendRefs: *a}]}}
  refused: [Secret default/hour]
  told: {Secret default/hour: reads ttl as a Unix time}
  requests:
    - {url: "http://shop.example/?apikey=never", want: {status: 200, pod: a}}
    - {url: "http://shop.example/?apikey=later", want: {status: 200, pod: a}}
    - {url: "http://shop.example/?apikey=past", want: {status: 401}}
    - {url: "http://shop.example/?apikey=hour", want: {status: 401}}

- name: a stream with no backend is closed quietly
  routers: *all
  needsKong: the model keeps no log
  manifests:
    - {kind: Gateway, metadata: {name: streams}, spec: {gatewayClassName: kong, listeners: [{name: tcp, protocol: TCP, port: 9000}]}}
    - {kind: TCPRoute, metadata: {name: till}, spec: {parentRefs: [{name: streams}], rules: [{backendRefs: [{name: missing, port: 80}]}]}}
  refused: [TCPRoute default/till]
  notLogged: traceback
  requests:
    - {url: "http://shop.example:9000/", want: {status: closed}}

- name: path-handling v1 is served as v0 where the router lacks it
  routers: [expressions, traditional_compatible]
  manifests:
    - {apiVersion: v1, kind: Service, metadata: {name: a, annotations: {konghq.com/path: /api}}, spec: *plain}
    - apiVersion: networking.k8s.io/v1
      kind: Ingress
      metadata: {name: shop, annotations: {konghq.com/path-handling: v1}}
      spec: {rules: [{http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: a, port: {number: 80}}}}]}}]}
  told: {Ingress default/shop: is served as v0}
  requests:
    - {url: "http://shop.example/cart", want: {status: 200, pod: a, uri: /api/cart}}

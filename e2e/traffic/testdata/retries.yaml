- name: timeouts.request bounds the whole exchange
  routers: &all [expressions, traditional_compatible, traditional]
  needsKong: the model has no body_filter phase
  manifests:
    - kind: HTTPRoute
      metadata: {name: shop}
      spec:
        parentRefs: &edge [{name: edge}]
        rules:
          - {timeouts: {request: 1s}, backendRefs: &a [{name: a, port: 80}]}
          - {matches: [{path: {value: /long}}], timeouts: {request: 1m}, backendRefs: *a}
  requests:
    - {url: "http://shop.example/", want: &served {status: 200, pod: a}}
    - {url: "http://shop.example/?delay=1m", want: {status: 504}}
    - {url: "http://shop.example/?trickle=1m", want: {status: cut}}
    - {url: "http://shop.example/long?trickle=100ms", want: *served}

- name: without its setting, a rule with retries is told which to set
  routers: &one [expressions]
  manifests:
    - &retried
      kind: HTTPRoute
      metadata: {name: shop}
      spec: &spec
        parentRefs: *edge
        rules:
          - {retry: {codes: [503, 500], attempts: 2}, backendRefs: *a}
  refused: [HTTPRoute default/shop]
  told: {HTTPRoute default/shop: set nginx_proxy_include}
  requests:
    - {url: "http://shop.example/", want: {status: 500}}

- name: the listed statuses are retried, as often as the rule says, and only for that rule
  routers: *all
  deploy: true
  manifests:
    - *retried
    - {kind: HTTPRoute, metadata: {name: other}, spec: {parentRefs: *edge, hostnames: [other.example], rules: [{backendRefs: *a}]}}
  requests:
    - url: http://shop.example/a%20b?uuid=1&responseCode=503&succeedAfter=2
      headers: {X-Forwarded-Host: forged.example, X-Real-IP: 192.0.2.99}
      want:
        <<: *served
        uri: /a%20b?uuid=1&responseCode=503&succeedAfter=2
        host: shop.example
        requestHeaders: {X-Forwarded-Host: shop.example, X-Forwarded-Proto: http, X-Real-Ip: 127.0.0.1, X-Forwarded-For: 127.0.0.1}
    - {method: PUT, bodyBytes: 100000, url: "https://shop.example/?uuid=2&responseCode=500&succeedAfter=1", want: *served}
    - {url: "http://shop.example/?uuid=3&responseCode=503&succeedAfter=3", want: {status: 503, pod: a}}
    - {url: "http://shop.example/?uuid=4&responseCode=502&succeedAfter=1", want: {status: 502, pod: a}}
    - {method: POST, url: "http://shop.example/?uuid=5&responseCode=503&succeedAfter=1", want: {status: 503, pod: a}}
    - {url: "http://other.example/?uuid=6&responseCode=503&succeedAfter=1", want: {status: 503, pod: a}}

- name: a retried rule's plugins run once, and its guards hold
  routers: *one
  deploy: true
  manifests:
    - {apiVersion: configuration.konghq.com/v1, kind: KongPlugin, metadata: {name: auth}, plugin: key-auth}
    - {apiVersion: configuration.konghq.com/v1, kind: KongPlugin, metadata: {name: limit}, plugin: rate-limiting, config: {year: 2, policy: local}}
    - apiVersion: configuration.konghq.com/v1
      kind: KongPlugin
      metadata: {name: stamp}
      plugin: pre-function
      config: {access: ['kong.service.request.add_header("X-Runs", "one")']}
    - {apiVersion: configuration.konghq.com/v1, kind: KongConsumer, metadata: {name: shopper}, username: shopper, credentials: [key]}
    - {apiVersion: v1, kind: Secret, metadata: {name: key, labels: {konghq.com/credential: key-auth}}, stringData: {key: open}}
    - {kind: HTTPRoute, metadata: {name: shop, annotations: {konghq.com/plugins: "auth, limit, stamp"}}, spec: *spec}
  requests:
    - {url: "http://shop.example/", want: {status: 401}}
    - {url: "http://shop.example/?apikey=open&uuid=1&responseCode=503&succeedAfter=2", want: {<<: *served, requestHeaders: {X-Runs: one}}}
    - {url: "http://shop.example/?apikey=open", want: *served}
    - {url: "http://shop.example/?apikey=open", want: {status: 429}}

- name: a rule's tries share its timeouts.request
  routers: *one
  deploy: true
  manifests:
    - {apiVersion: configuration.konghq.com/v1, kind: KongClusterPlugin, plugin: post-function,
       metadata: {name: tries, labels: {global: "true"}},
       config: {header_filter: ['kong.response.set_header("Few-Tries", tostring(ngx.ctx.balancer_data.try_count < 6))']}}
    - kind: HTTPRoute
      metadata: {name: shop}
      spec:
        parentRefs: *edge
        rules: [{retry: {attempts: 100, codes: [404], backoff: 1s}, timeouts: {request: 500ms, backendRequest: 200ms}, backendRefs: *a}]
  told: {HTTPRoute default/shop: "retry.backoff has no effect, since nginx tries again at once. Also, the status 404 is not retried"}
  requests:
    - {url: "http://shop.example/?delay=1m", want: {status: 504, responseHeaders: {Few-Tries: "true"}}}

- name: a rule whose tries cannot share its timeouts.request is told so
  routers: *one
  deploy: true
  manifests:
    - kind: HTTPRoute
      metadata: {name: shop, annotations: {konghq.com/request-buffering: "false"}}
      spec: {parentRefs: *edge, rules: [{retry: {attempts: 1}, timeouts: {request: 200ms}, backendRefs: *a}]}
  told: {HTTPRoute default/shop: each try gets the whole of timeouts.request}
  requests:
    - {url: "http://shop.example/?delay=1m", want: {status: 504}}

- name: a backend that cannot answer keeps its requests from a broader rule
  routers: &all [expressions, traditional_compatible, traditional]
  manifests:
    - {apiVersion: v1, kind: Service, metadata: {name: idle}, spec: {ports: [{port: 80}]}}
    - kind: HTTPRoute
      metadata: {name: shop}
      spec:
        parentRefs: &edge [{name: edge}]
        rules:
          - {backendRefs: [{name: a, port: 80}]}
          - {matches: [{path: {value: /missing}}], backendRefs: [{name: missing, port: 80}]}
          - {matches: [{path: {value: /idle}}], backendRefs: [{name: idle, port: 80}]}
          - {matches: [{path: {value: /weighed}}], backendRefs: [{name: a, port: 80, weight: 0}, {name: b, port: 80}]}
  refused: [HTTPRoute default/shop]
  requests:
    - {url: "http://shop.example/missing", want: {status: 500}}
    - {url: "http://shop.example/idle", want: {status: 503}}
    - {url: "http://shop.example/weighed", want: {status: 200, pod: b}}
    - {url: "http://shop.example/weighed", want: {status: 200, pod: b}}

- name: requests follow a Service's pods
  routers: *all
  manifests:
    - {kind: HTTPRoute, metadata: {name: shop}, spec: {parentRefs: *edge, rules: [{backendRefs: [{name: a, port: 80}]}]}}
  requests:
    - {url: "http://shop.example/", want: {status: 200, pod: a, requestHeaders: {X-Forwarded-Host: shop.example}}}
  then:
    - manifests:
        - apiVersion: discovery.k8s.io/v1
          kind: EndpointSlice
          metadata: {name: a, labels: {kubernetes.io/service-name: a}}
          addressType: IPv4
          endpoints: [{addresses: [192.0.2.11], conditions: {ready: false}}, {addresses: [192.0.2.13]}]
          ports: [{name: plain, port: 8080}]
      requests:
        - {url: "http://shop.example/", want: {status: 200, pod: c}}
        - {url: "http://shop.example/", want: {status: 200, pod: c}}

- name: a backend that outlasts its timeout gets 504
  routers: *all
  manifests:
    - kind: HTTPRoute
      metadata: {name: shop}
      spec: {parentRefs: *edge, rules: [{timeouts: {backendRequest: 100ms}, backendRefs: [{name: a, port: 80}]}]}
  requests:
    - {method: POST, url: "http://shop.example/?delay=1m", want: {status: 504}}

- name: a Service's annotations set the path, the host and the protocol
  routers: *all
  manifests:
    - apiVersion: v1
      kind: Service
      metadata: {name: a, annotations: {konghq.com/path: /base, konghq.com/host-header: pod.example, konghq.com/protocol: https}}
      spec: {ports: [{name: tls, port: 443}]}
    - kind: HTTPRoute
      metadata: {name: shop, annotations: {konghq.com/preserve-host: "false"}}
      spec: {parentRefs: *edge, rules: [{backendRefs: [{name: a, port: 443}]}]}
  requests:
    - {url: "http://shop.example/x", want: {status: 200, pod: a, uri: /base/x, host: "pod.example:8443", serverName: pod.example}}

- name: header filters and rewrites work through Kong's bundled plugins
  routers: &all [expressions, traditional_compatible, traditional]
  manifests:
    - &filtered
      kind: HTTPRoute
      metadata: {name: shop}
      spec:
        parentRefs: &edge [{name: edge}]
        rules:
          - backendRefs: &a [{name: a, port: 80}]
            filters:
              - type: RequestHeaderModifier
                requestHeaderModifier: {set: [{name: X-Set, value: new}], add: [{name: X-Add, value: two}], remove: [X-Gone]}
              - type: ResponseHeaderModifier
                responseHeaderModifier: {add: [{name: X-Global, value: "2"}], remove: [X-Backend]}
              - type: URLRewrite
                urlRewrite: {hostname: b.example, path: {type: ReplaceFullPath, replaceFullPath: /new}}
  requests:
    - url: http://a.example/x?q=1
      headers: &sent {X-Internal: a, X-Gone: a, X-Set: old, X-Add: one, X-Echo-Set-Header: "X-Backend:yes"}
      want:
        status: 200
        pod: a
        uri: /new?q=1
        host: b.example
        requestHeaders: {X-Internal: a, X-Gone: "", X-Set: new, X-Add: one|two}
        responseHeaders: {X-Global: "2", X-Backend: ""}

- name: filters and global plugins all take effect
  routers: *all
  manifests:
    - *filtered
    - apiVersion: configuration.konghq.com/v1
      kind: KongClusterPlugin
      metadata: {name: requests, labels: {global: "true"}}
      plugin: request-transformer
      config: {remove: {headers: [X-Internal]}}
    - apiVersion: configuration.konghq.com/v1
      kind: KongClusterPlugin
      metadata: {name: responses, labels: {global: "true"}}
      plugin: response-transformer
      config: {add: {headers: ["X-Global:1"]}}
    - apiVersion: configuration.konghq.com/v1
      kind: KongClusterPlugin
      metadata: {name: function, labels: {global: "true"}}
      plugin: post-function
      config: {access: ['kong.service.request.set_header("X-Theirs", "1")']}
  requests:
    - url: http://a.example/x?q=1
      headers: *sent
      want:
        status: 200
        pod: a
        uri: /new?q=1
        host: b.example
        requestHeaders: {X-Internal: "", X-Gone: "", X-Set: new, X-Add: one|two, X-Theirs: "1"}
        responseHeaders: {X-Global: 1|2, X-Backend: ""}

- name: a new path is never a template
  routers: *all
  manifests:
    - kind: HTTPRoute
      metadata: {name: shop}
      spec:
        parentRefs: *edge
        rules: [{backendRefs: *a, filters: [{type: URLRewrite, urlRewrite: {path: {type: ReplaceFullPath, replaceFullPath: /$(1)}}}]}]
  requests:
    - {url: "http://a.example/x?q=1", want: {status: 200, pod: a, uri: "/$(1)?q=1"}}

- name: a prefix is replaced by whole segments
  routers: *all
  manifests:
    - kind: HTTPRoute
      metadata: {name: shop}
      spec:
        parentRefs: *edge
        rules:
          - matches: [{path: {value: /old}}]
            filters: [{type: URLRewrite, urlRewrite: {path: {type: ReplacePrefixMatch, replacePrefixMatch: /new}}}]
            backendRefs: *a
          - matches: [{path: {value: /gone}}]
            filters: [{type: URLRewrite, urlRewrite: {path: {type: ReplacePrefixMatch, replacePrefixMatch: /}}}]
            backendRefs: *a
  requests:
    - {url: "http://a.example/old", want: {status: 200, pod: a, uri: /new}}
    - {url: "http://a.example/old/", want: {status: 200, pod: a, uri: /new/}}
    - {url: "http://a.example/old/x%20y?q=1", want: {status: 200, pod: a, uri: "/new/x%20y?q=1"}}
    - {url: "http://a.example/gone", want: {status: 200, pod: a, uri: /}}
    - {url: "http://a.example/gone/x", want: {status: 200, pod: a, uri: /x}}
    - {url: "http://a.example/older", want: {status: 404}}

- name: the headers that Kong forwards can be changed
  routers: *all
  manifests:
    - kind: HTTPRoute
      metadata: {name: shop}
      spec:
        parentRefs: *edge
        rules:
          - backendRefs: *a
            filters:
              - type: RequestHeaderModifier
                requestHeaderModifier:
                  set: [{name: X-Forwarded-Proto, value: https}]
                  add: [{name: X-Forwarded-Host, value: b.example}]
                  remove: [X-Forwarded-For]
  requests:
    - url: http://a.example/
      want: {status: 200, pod: a, requestHeaders: {X-Forwarded-Proto: https, X-Forwarded-Host: "a.example, b.example", X-Forwarded-For: ""}}

- name: the rewrite annotation takes captured groups
  routers: *all
  manifests:
    - apiVersion: networking.k8s.io/v1
      kind: Ingress
      metadata: {name: snippet, annotations: {konghq.com/rewrite: '/\$(x)/$1$2'}}
      spec: {rules: [{http: {paths: [{path: "/~/a/([^/]*)(/.*)?", backend: &backend {service: {name: a, port: {number: 80}}}}]}}]}
    - apiVersion: networking.k8s.io/v1
      kind: Ingress
      metadata: {name: bundled, annotations: {konghq.com/rewrite: /new/$1}}
      spec: {rules: [{http: {paths: [{path: "/~/b/(.*)", backend: *backend}]}}]}
  requests:
    - {url: "http://a.example/a/b", want: {status: 200, pod: a, uri: /$(x)/b}}
    - {url: "http://a.example/a/b/c", want: {status: 200, pod: a, uri: /$(x)/b/c}}
    - {url: "http://a.example/b/c/d", want: {status: 200, pod: a, uri: /new/c/d}}

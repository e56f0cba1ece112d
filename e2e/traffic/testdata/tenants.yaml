# What one tenant's objects may and may not do to another's.

- name: a route stays on its port when the Gateway on another port is deleted
  routers: [expressions]
  manifests: &internal
    - {kind: Gateway, metadata: {name: edge}, spec: {gatewayClassName: kong, listeners: [{name: internal, protocol: HTTP, port: 8080}]}}
    - {kind: Gateway, metadata: {name: public, namespace: other}, spec: {gatewayClassName: kong, listeners: [{name: http, protocol: HTTP, port: 80}]}}
    - {kind: HTTPRoute, metadata: {name: admin}, spec: {parentRefs: [{name: edge}], rules: &toA [{backendRefs: [{name: a, port: 80}]}]}}
  requests: &onlyInternal
    - {url: "http://x.example:8080/", want: {status: 200, pod: a}}
    - {url: "http://x.example/", want: {status: 404}}
  then: &deletePublic
    - delete: [Gateway public]
      requests: *onlyInternal

- name: so it does without Lua
  routers: [expressions]
  settings: {untrusted_lua: "off"}
  needsKong: it sets untrusted_lua
  manifests: *internal
  requests: *onlyInternal
  then: *deletePublic

- name: a consumer that is granted the same plugin does not take it off another namespace's route
  routers: [expressions, traditional_compatible]
  needsKong: it has consumers
  manifests:
    - {apiVersion: configuration.konghq.com/v1, kind: KongPlugin, metadata: {name: office, namespace: shared}, plugin: ip-restriction, config: {allow: [192.0.2.200]}}
    - {apiVersion: configuration.konghq.com/v1, kind: KongPlugin, metadata: {name: shut, namespace: shared}, plugin: request-termination, config: {status_code: 410}}
    - kind: ReferenceGrant
      metadata: {name: plugins, namespace: shared}
      spec:
        to: [{group: configuration.konghq.com, kind: KongPlugin}]
        from:
          - {group: gateway.networking.k8s.io, kind: HTTPRoute, namespace: default}
          - {group: configuration.konghq.com, kind: KongConsumer, namespace: other}
          - {group: configuration.konghq.com, kind: KongConsumer, namespace: default}
    - {kind: HTTPRoute, metadata: {name: admin, annotations: {konghq.com/plugins: "shared:office"}}, spec: {parentRefs: [{name: edge}], hostnames: [admin.example], rules: *toA}}
    - {kind: HTTPRoute, metadata: {name: old, annotations: {konghq.com/plugins: "shared:shut"}}, spec: {parentRefs: [{name: edge}], hostnames: [old.example], rules: *toA}}
  requests: &guarded
    - {url: "http://admin.example/", want: {status: 403}}
    - {url: "http://old.example/", want: {status: 410}}
  then:
    - manifests:
        - {apiVersion: configuration.konghq.com/v1, kind: KongConsumer, metadata: {name: guest, namespace: other, annotations: {konghq.com/plugins: "shared:office,shared:shut"}}, username: guest}
      requests: *guarded
    # Nor does it when it is left out.
    - manifests:
        - {apiVersion: configuration.konghq.com/v1, kind: KongConsumer, metadata: {name: guest, namespace: other, annotations: {konghq.com/plugins: "shared:office,shared:shut,missing"}}, username: guest}
      refused: [KongConsumer other/guest]
      requests: *guarded
    # One in the route's own namespace meets it, as in KIC.
    - delete: [KongConsumer guest]
      manifests:
        - {apiVersion: configuration.konghq.com/v1, kind: KongConsumer, metadata: {name: own, annotations: {konghq.com/plugins: "shared:office"}}, username: own}
      requests: [{url: "http://admin.example/", want: {status: 200, pod: a}}]

- name: without Lua, a consumer's transformer costs the consumer and not the routes with filters
  routers: [expressions]
  settings: {untrusted_lua: "off"}
  needsKong: it has consumers
  manifests:
    - {apiVersion: configuration.konghq.com/v1, kind: KongPlugin, metadata: {name: stamp, namespace: other}, plugin: request-transformer, config: {add: {headers: ["x:y"]}}}
    - {apiVersion: configuration.konghq.com/v1, kind: KongConsumer, metadata: {name: guest, namespace: other, annotations: {konghq.com/plugins: stamp}}, username: guest}
    - {kind: HTTPRoute, metadata: {name: shop}, spec: {parentRefs: [{name: edge}], rules: *toA}}
  requests: [{url: "http://x.example/", want: {status: 200, pod: a}}]
  then:
    - manifests:
        - kind: HTTPRoute
          metadata: {name: shop}
          spec:
            parentRefs: [{name: edge}]
            rules: [{filters: [{type: RequestHeaderModifier, requestHeaderModifier: {set: [{name: X-A, value: b}]}}], backendRefs: [{name: a, port: 80}]}]
      refused: [KongConsumer other/guest]
      requests: [{url: "http://x.example/", want: {status: 200, pod: a, requestHeaders: {X-A: b}}}]

- name: a header that a filter removes is there for authentication, and no plugin puts it back
  routers: [expressions]
  needsKong: it has consumers
  manifests:
    - {apiVersion: configuration.konghq.com/v1, kind: KongPlugin, metadata: {name: auth}, plugin: key-auth}
    - {apiVersion: configuration.konghq.com/v1, kind: KongPlugin, metadata: {name: trace}, plugin: opentelemetry, config: {traces_endpoint: "http://127.0.0.1:1/"}}
    - {apiVersion: v1, kind: Secret, metadata: {name: key, labels: {konghq.com/credential: key-auth}}, stringData: {key: sesame}}
    - {apiVersion: configuration.konghq.com/v1, kind: KongConsumer, metadata: {name: ali}, username: ali, credentials: [key]}
    - kind: HTTPRoute
      metadata: {name: shop, annotations: {konghq.com/plugins: "auth,trace"}}
      spec:
        parentRefs: [{name: edge}]
        rules: [{filters: [{type: RequestHeaderModifier, requestHeaderModifier: {remove: [apikey, traceparent]}}], backendRefs: [{name: a, port: 80}]}]
  requests:
    - {url: "http://x.example/", headers: {Apikey: sesame}, want: {status: 200, pod: a, requestHeaders: {Apikey: "", Traceparent: ""}}}

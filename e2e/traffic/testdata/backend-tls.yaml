- name: a BackendTLSPolicy has the backend's name and authority checked
  routers: &all [expressions, traditional_compatible, traditional]
  needsKong: &pools the model has no pools of connections
  manifests:
    - &route
      kind: HTTPRoute
      metadata: {name: shop}
      spec: &rules
        parentRefs: [{name: edge}]
        rules:
          - {matches: [{path: {value: /a}}], backendRefs: [{name: a, port: 443}]}
          - {matches: [{path: {value: /b}}], backendRefs: [{name: b, port: 443}]}
          - {matches: [{path: {value: /c}}], backendRefs: [{name: c, port: 443}]}
    - &trustA
      kind: BackendTLSPolicy
      metadata: {name: a}
      spec:
        targetRefs: &toA [{group: "", kind: Service, name: a}]
        validation: {hostname: pod.example, caCertificateRefs: &right [{group: "", kind: ConfigMap, name: right-ca}]}
    - &mistrustB
      kind: BackendTLSPolicy
      metadata: {name: b}
      spec:
        targetRefs: [{group: "", kind: Service, name: b}]
        validation: &mistrust {hostname: pod.example, caCertificateRefs: [{group: "", kind: ConfigMap, name: wrong-ca}]}
    - kind: BackendTLSPolicy
      metadata: {name: c}
      spec:
        targetRefs: [{group: "", kind: Service, name: c}]
        validation: {hostname: other.example, caCertificateRefs: *right}
  requests:
    - &verified {url: "http://shop.example/a", want: {status: 200, pod: a, serverName: pod.example, host: pod.example}}
    - &refusedB {url: "http://shop.example/b", want: {status: 502}}
    - {url: "http://shop.example/c", want: {status: 502}}

# Kong pools connections by address and server name, and checks a certificate only
# when it connects.
- name: a Service with the wrong authority cannot use another's connection to the same pod
  routers: *all
  needsKong: *pools
  manifests:
    - *route
    - *trustA
    - *mistrustB
    - &shared
      apiVersion: discovery.k8s.io/v1
      kind: EndpointSlice
      metadata: {name: b, labels: {kubernetes.io/service-name: b}}
      addressType: IPv4
      endpoints: [{addresses: [192.0.2.11]}]
      ports: [{name: tls, port: 8443}]
  requests: [*verified, *refusedB, *verified, *refusedB]

- name: a connection is not kept for a policy that no longer trusts it
  routers: *all
  needsKong: *pools
  manifests: [*route, *trustA]
  requests: [*verified]
  then:
    - manifests: [{kind: BackendTLSPolicy, metadata: {name: a}, spec: {targetRefs: *toA, validation: *mistrust}}]
      requests: [{url: "http://shop.example/a", want: {status: 502}}]

- name: a Service that verifies by annotations cannot use a connection that nobody verified
  routers: *all
  needsKong: *pools
  manifests:
    - *route
    - *shared
    - {apiVersion: v1, kind: Service, metadata: {name: a, annotations: {konghq.com/protocol: https}}, spec: &ports {ports: [{name: tls, port: 443}]}}
    - apiVersion: v1
      kind: Service
      metadata: {name: b, annotations: {konghq.com/protocol: https, konghq.com/tls-verify: "true", konghq.com/ca-certificates-configmaps: wrong-ca}}
      spec: *ports
    - apiVersion: v1
      kind: Service
      metadata: {name: c, annotations: {konghq.com/protocol: https, konghq.com/tls-verify: "true", konghq.com/ca-certificates-configmaps: right-ca}}
      spec: *ports
  requests:
    - {url: "http://pod.example/a", want: {status: 200, pod: a, serverName: pod.example}}
    - {url: "http://pod.example/b", want: {status: 502}}
    - {url: "http://pod.example/c", want: {status: 200, pod: c, serverName: pod.example}}

- name: pools stay apart when requests and responses are not buffered
  routers: [expressions]
  needsKong: *pools
  manifests:
    - *trustA
    - *mistrustB
    - *shared
    - kind: HTTPRoute
      metadata: {name: shop, annotations: {konghq.com/request-buffering: "false", konghq.com/response-buffering: "false"}}
      spec: *rules
  requests: [*verified, *refusedB]

# Kong proxies such a request in a subrequest, and sets up TLS again for it.
- name: a backend is still verified when a plugin asks for the whole response
  routers: [expressions]
  needsKong: *pools
  manifests:
    - *trustA
    - *mistrustB
    - apiVersion: configuration.konghq.com/v1
      kind: KongPlugin
      metadata: {name: buffer}
      plugin: post-function
      config: {access: [kong.service.request.enable_buffering()]}
    - {kind: HTTPRoute, metadata: {name: shop, annotations: {konghq.com/plugins: buffer}}, spec: *rules}
  requests: [*verified, *refusedB]

- name: without Lua, a wrong authority fails once Kong keeps no connections
  routers: [expressions]
  settings: {untrusted_lua: "off", upstream_keepalive_pool_size: "0"}
  manifests: [*route, *trustA, *mistrustB, *shared]
  requests: [*verified, *refusedB]

- name: pools stay apart when both Services have the same client certificate
  routers: [expressions]
  needsKong: *pools
  manifests:
    - *route
    - *trustA
    - *mistrustB
    - *shared
    - {apiVersion: v1, kind: Service, metadata: {name: a, annotations: {konghq.com/client-cert: listener}}, spec: *ports}
    - {apiVersion: v1, kind: Service, metadata: {name: b, annotations: {konghq.com/client-cert: listener}}, spec: *ports}
  requests: [*verified, *refusedB]

- name: with Konglet's locations, a verified backend gets the client's Host header
  routers: *all
  deploy: true
  manifests:
    - *trustA
    - *mistrustB
    - *shared
    - *route
    - kind: HTTPRoute
      metadata: {name: renamed}
      spec:
        parentRefs: [{name: edge}]
        hostnames: [old.example]
        rules: [{backendRefs: [{name: a, port: 443}], filters: [{type: URLRewrite, urlRewrite: {hostname: new.example}}]}]
  requests:
    - &parted {url: "http://shop.example/a", want: {status: 200, pod: a, serverName: pod.example, host: shop.example}}
    - *refusedB
    - *parted
    - {url: "http://old.example/", want: {status: 200, pod: a, serverName: pod.example, host: new.example}}

- name: a Gateway's client certificate is shown to its routes' backends, and to no other's
  routers: *all
  needsKong: *pools
  manifests:
    - *route
    - *trustA
    - kind: Gateway
      metadata: {name: edge}
      spec:
        gatewayClassName: kong
        tls: {backend: {clientCertificateRef: {name: listener}}}
        listeners: [{name: http, protocol: HTTP, port: 80, hostname: shop.example}]
    - {kind: Gateway, metadata: {name: other}, spec: {gatewayClassName: kong, listeners: [{name: http, protocol: HTTP, port: 80, hostname: other.example}]}}
    - {kind: HTTPRoute, metadata: {name: other}, spec: {parentRefs: [{name: other}], rules: [{backendRefs: [{name: a, port: 443}]}]}}
  requests:
    - {url: "http://shop.example/a", want: {status: 200, pod: a, shown: listener.example}}
    - {url: "http://other.example/", want: {status: 200, pod: a, shown: none}}

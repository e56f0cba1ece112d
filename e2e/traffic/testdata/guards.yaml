# Each row has an open route that would take the requests of a guarded one, and then
# breaks something that the guard depends on.
- name: a listener that loses its Secret does not hand its requests to an Ingress or a wildcard
  routers: &all [expressions, traditional_compatible, traditional]
  needsKong: &keyAuth the model has no key-auth
  manifests:
    - &auth {apiVersion: configuration.konghq.com/v1, kind: KongPlugin, metadata: {name: auth}, plugin: key-auth}
    - kind: Gateway
      metadata: {name: edge}
      spec:
        gatewayClassName: kong
        listeners:
          - &http {name: http, protocol: HTTP, port: 80}
          - &wild {name: wild, protocol: HTTPS, port: 443, hostname: "*.example", tls: {certificateRefs: [{name: listener}]}}
          - {name: named, protocol: HTTPS, port: 443, hostname: shop.example, tls: {certificateRefs: [{name: listener}, {name: gone}]}}
    - {kind: HTTPRoute, metadata: {name: open}, spec: {parentRefs: [{name: edge, sectionName: wild}], rules: [{backendRefs: &b [{name: b, port: 80}]}]}}
    - apiVersion: networking.k8s.io/v1
      kind: Ingress
      metadata: {name: open}
      spec: {defaultBackend: {service: {name: b, port: {number: 80}}}}
    - kind: HTTPRoute
      metadata: &guarded {name: admin, annotations: {konghq.com/plugins: auth}}
      spec:
        parentRefs: [{name: edge, sectionName: named}]
        rules: &admin [{matches: [{path: {value: /admin}}], backendRefs: &a [{name: a, port: 80}]}]
    - kind: HTTPRoute
      metadata: {name: both, annotations: {konghq.com/plugins: auth}}
      spec:
        parentRefs: [{name: edge, sectionName: http}, {name: edge, sectionName: named}]
        hostnames: [shop.example]
        rules: [{matches: [{path: {value: /both}}], backendRefs: *a}]
  refused: [Gateway default/edge] # for its second certificate
  requests:
    - {url: &secure "https://shop.example/admin", want: {status: 401}}
  then:
    - manifests:
        - kind: Gateway
          metadata: {name: edge}
          spec:
            gatewayClassName: kong
            listeners: [*http, *wild, &noSecret {name: named, protocol: HTTPS, port: 443, hostname: shop.example, tls: {certificateRefs: [{name: gone}]}}]
      refused: [Gateway default/edge, HTTPRoute default/admin, HTTPRoute default/both]
      requests:
        - {url: *secure, want: {status: 500}}
        - {url: "http://shop.example/both", want: {status: 401}}
        - {url: "https://other.example/admin", want: {status: 200, pod: b}}

- name: a listener that is not served keeps its hostname from a wildcard
  routers: [expressions]
  manifests:
    - {kind: Gateway, metadata: {name: edge}, spec: {gatewayClassName: kong, listeners: [*wild, *noSecret]}}
    - {kind: HTTPRoute, metadata: {name: open}, spec: {parentRefs: [{name: edge, sectionName: wild}], rules: [{backendRefs: *b}]}}
  refused: [Gateway default/edge]
  requests:
    - {url: "https://shop.example/", want: {status: 404}}
    - {url: "https://other.example/", want: {status: 200, pod: b}}

- name: a route that does not decode fails the matches that do
  routers: *all
  manifests:
    - &open {kind: HTTPRoute, metadata: {name: open}, spec: {parentRefs: &edge [{name: edge}], rules: [{backendRefs: *b}]}}
    - {kind: HTTPRoute, metadata: {name: admin}, spec: {parentRefs: *edge, rules: [{matches: [{path: {value: /admin}}], filters: auth, backendRefs: *a}]}}
  refused: &adminRefused [HTTPRoute default/admin]
  requests:
    - &closed {url: &url "http://shop.example/admin", want: {status: 500}}
    - &stillOpen {url: "http://shop.example/", want: {status: 200, pod: b}}

- name: a malformed annotation does not lose its route's rank to an older open one
  routers: *all
  manifests:
    - {kind: HTTPRoute, metadata: {name: a-open}, spec: {parentRefs: *edge, rules: [{matches: [{path: {value: /admin}}], backendRefs: *b}]}}
    - {kind: HTTPRoute, metadata: {name: admin, annotations: {konghq.com/methods: "PUT;POST"}}, spec: &adminSpec {parentRefs: *edge, rules: *admin}}
  refused: *adminRefused
  requests:
    - {url: *url, method: POST, want: {status: 500}}
  then:
    - manifests: [{kind: HTTPRoute, metadata: {name: admin, annotations: {konghq.com/headers.x-zone: ","}}, spec: *adminSpec}]
      refused: *adminRefused
      requests:
        - {url: *url, headers: {X-Zone: eu}, want: {status: 500}}
        - {url: *url, want: {status: 200, pod: b}}
    - manifests: [{kind: HTTPRoute, metadata: {name: admin, annotations: {konghq.com/host-aliases: "shop.example:80"}}, spec: *adminSpec}]
      refused: *adminRefused
      requests: [*closed]

- name: a guarded match of unknown type keeps its rank
  routers: *all
  needsKong: *keyAuth
  manifests:
    - *auth
    - *open
    - {kind: HTTPRoute, metadata: {name: a-open}, spec: {parentRefs: *edge, rules: [{matches: [{path: {value: /admin}}], backendRefs: *b}]}}
    - kind: HTTPRoute
      metadata: *guarded
      spec:
        parentRefs: *edge
        rules:
          - matches: [{path: {type: exact, value: /admin}}, {path: {type: Regex, value: "/users/[0-9]+"}}]
            backendRefs: *a
  refused: *adminRefused
  requests: [*closed, {url: "http://shop.example/users/7", want: {status: 500}}, *stillOpen]

- name: a consumer does not pass a deny list by losing its group's Secret
  routers: *all
  needsKong: the model has no consumers
  manifests:
    - *auth
    - {apiVersion: configuration.konghq.com/v1, kind: KongPlugin, metadata: {name: ban}, plugin: acl, config: {deny: [banned]}}
    - {apiVersion: v1, kind: Secret, metadata: {name: key, labels: {konghq.com/credential: key-auth}}, stringData: {key: one}}
    - {apiVersion: v1, kind: Secret, metadata: {name: banned, labels: {konghq.com/credential: acl}}, stringData: {group: banned}}
    - {apiVersion: configuration.konghq.com/v1, kind: KongConsumer, metadata: {name: eve}, username: eve, credentials: [key, banned]}
    - {kind: HTTPRoute, metadata: {name: admin, annotations: {konghq.com/plugins: "auth, ban"}}, spec: *adminSpec}
  requests:
    - {url: *url, headers: {Apikey: one}, want: {status: 403}}
  then:
    - delete: [Secret banned]
      refused: [KongConsumer default/eve]
      requests: &lockedOut [{url: *url, headers: {Apikey: one}, want: {status: 401}}]
    - manifests:
        - {apiVersion: v1, kind: Secret, metadata: {name: banned, labels: {konghq.com/credential: acl}}, stringData: {group: "{vault://env/group}"}}
      refused: [KongConsumer default/eve]
      requests: *lockedOut

- name: a BackendTLSPolicy in the group core covers an Ingress, and one for no port fails it
  routers: *all
  needsKong: the model does not verify backends
  manifests:
    - apiVersion: networking.k8s.io/v1
      kind: Ingress
      metadata: {name: shop}
      spec: {rules: [{http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: a, port: {number: 443}}}}]}}]}
    - kind: BackendTLSPolicy
      metadata: {name: a}
      spec:
        targetRefs: [{group: core, kind: Service, name: a}]
        validation: &validation {hostname: pod.example, caCertificateRefs: [{group: core, kind: ConfigMap, name: right-ca}]}
        options: {tls-verify-depth: "2"}
  requests:
    - {url: *url, want: {status: 200, pod: a, serverName: pod.example}}
  then:
    - manifests:
        - {kind: BackendTLSPolicy, metadata: {name: a}, spec: {targetRefs: [{group: "", kind: Service, name: a, sectionName: tsl}], validation: *validation}}
      refused: [BackendTLSPolicy default/a, Ingress default/shop]
      requests: [*closed]

- name: JSON that Kong cannot parse costs only its plugin
  routers: [expressions]
  manifests:
    - *open
    - {apiVersion: v1, kind: Secret, metadata: {name: config}, stringData: {json: '{"origins": ["a\ud800"]}'}}
    - {apiVersion: configuration.konghq.com/v1, kind: KongPlugin, metadata: {name: auth}, plugin: cors, configFrom: {secretKeyRef: {name: config, key: json}}}
    - {kind: HTTPRoute, metadata: *guarded, spec: *adminSpec}
  refused: [HTTPRoute default/admin, KongPlugin default/auth]
  requests: [*closed, *stillOpen]

- name: a guarded regex whose priority is malformed does not fall to an open one
  routers: [traditional_compatible, traditional]
  manifests:
    - {apiVersion: configuration.konghq.com/v1, kind: KongPlugin, metadata: {name: auth}, plugin: key-auth}
    - apiVersion: networking.k8s.io/v1
      kind: Ingress
      metadata: {name: open, annotations: {konghq.com/regex-priority: "50"}}
      spec: {rules: [{http: {paths: [{path: /~/api/.*, pathType: ImplementationSpecific, backend: {service: {name: a, port: {number: 80}}}}]}}]}
    - apiVersion: networking.k8s.io/v1
      kind: Ingress
      metadata: {name: admin, annotations: {konghq.com/regex-priority: 1OO, konghq.com/plugins: auth}}
      spec: {rules: [{http: {paths: [{path: /~/api/admin.*, pathType: ImplementationSpecific, backend: {service: {name: b, port: {number: 80}}}}]}}]}
  refused: [Ingress default/admin]
  requests:
    - {url: "http://shop.example/api/admin", want: {status: 500}}
    - {url: "http://shop.example/api/other", want: {status: 200, pod: a}}

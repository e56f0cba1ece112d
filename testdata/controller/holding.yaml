# These stories are about what waits, and what flows, while a guard may be missing.
# stories.yaml says how to read them.

- name: the cluster as it starts
  steps:
  - apply:
    - &route
      apiVersion: gateway.networking.k8s.io/v1
      kind: HTTPRoute
      metadata: {name: a}
      spec: {parentRefs: [{name: edge}], rules: [{backendRefs: [{name: web, port: 80}]}]}
    - &slice
      apiVersion: discovery.k8s.io/v1
      kind: EndpointSlice
      metadata: {name: web, labels: {kubernetes.io/service-name: web}}
      ports: [{port: 8080}]
      endpoints: [{addresses: [192.0.2.1]}]
    want:
      held: false
      served: [a / 192.0.2.1]
      status: {HTTPRoute default/a: &served Accepted=True ResolvedRefs=True Programmed=True}

- name: a global plugin whose Secret is missing holds back new routes, and no endpoint
  steps:
  - {}
  - apply:
    - &brokenGlobal
      apiVersion: configuration.konghq.com/v1
      kind: KongClusterPlugin
      metadata: {name: wall, labels: {global: "true"}, annotations: &ours {kubernetes.io/ingress.class: kong}}
      plugin: ip-restriction
      configFrom: {secretKeyRef: {namespace: default, name: settings, key: config}}
    want:
      held: true
      detail: the global KongClusterPlugin wall is broken
      status: {KongClusterPlugin wall: Programmed=False}
      events: [KongClusterPlugin wall KongConfigurationTranslationFailed]
  - apply:
    - &auth {apiVersion: configuration.konghq.com/v1, kind: KongPlugin, metadata: {name: auth}, plugin: key-auth}
    - {<<: *route, metadata: {name: b, annotations: {konghq.com/plugins: auth}}, spec: {parentRefs: [{name: edge}], rules: [{matches: [{path: {value: /b}}], backendRefs: [{name: web, port: 80}]}]}}
    - &ingress
      apiVersion: networking.k8s.io/v1
      kind: Ingress
      metadata: {name: c}
      spec: {ingressClassName: kong, rules: [{http: {paths: [{path: /c, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}}]}
    - {<<: *slice, endpoints: [{addresses: [192.0.2.2]}]}
    want:
      served: [a / 192.0.2.2, b /b 500]
      meanwhile: [a / 192.0.2.1]
      status:
        HTTPRoute default/a: *served
        HTTPRoute default/b: &waiting Accepted=True ResolvedRefs=True Programmed=False
        KongPlugin default/auth: Programmed=False
      says: {HTTPRoute default/b: "It is held back: the global KongClusterPlugin wall is broken"}
      events:
      - HTTPRoute b KongConfigurationHeld
      - Ingress c KongConfigurationHeld
      - KongClusterPlugin wall KongConfigurationTranslationFailed
      - KongPlugin auth KongConfigurationHeld
  - want: {applies: 0, writes: 0}
  - apply:
    - &settings {apiVersion: v1, kind: Secret, metadata: {name: settings}, data: {config: e30=}}
    want:
      held: false
      served: [a / wall 192.0.2.2, b /b wall auth 192.0.2.2, c /c wall 192.0.2.2]
      meanwhile: [a / 192.0.2.2]
      status: {KongClusterPlugin wall: Programmed=True, HTTPRoute default/b: *served, KongPlugin default/auth: Programmed=True}

- name: a global plugin that breaks keeps its accepted version
  steps:
  - apply: [*brokenGlobal, *settings]
  - delete: [Secret default/settings]
    apply:
    - {<<: *slice, endpoints: [{addresses: [192.0.2.2]}]}
    want: {held: true, served: [a / wall 192.0.2.2], meanwhile: [a / wall 192.0.2.1]}
  - delete: [KongClusterPlugin wall]
    want: {held: false, served: [a / 192.0.2.2]}

- name: with nothing accepted, a broken global plugin means no config
  steps:
  - apply: [*brokenGlobal]
    want: {ready: false, held: true, applies: 0, detail: the global KongClusterPlugin wall is broken}
  - apply: [*settings]
    want: {ready: true, held: false, served: [a / wall 192.0.2.1]}

- name: guards and revocations flow during a hold, even to a route that waits
  steps:
  - apply:
    - {apiVersion: v1, kind: Secret, metadata: {name: key, labels: {konghq.com/credential: key-auth}}, data: {key: aw==}}
    - {apiVersion: configuration.konghq.com/v1, kind: KongConsumer, metadata: {name: ann, annotations: *ours}, username: ann, credentials: [key]}
    - &limit {apiVersion: configuration.konghq.com/v1, kind: KongPlugin, metadata: {name: limit}, plugin: rate-limiting}
    - *auth
    - {<<: *route, metadata: {name: b}, spec: {parentRefs: [{name: edge}], rules: [{matches: [{path: {value: /b}}], backendRefs: [{name: web, port: 80}]}]}}
    want: {served: [a / 192.0.2.1, b /b 192.0.2.1, 'ann {"key":"k"}']}
  - apply: [*brokenGlobal]
  - delete: [Secret default/key]
    apply:
    - {<<: *route, metadata: {name: a, annotations: {konghq.com/plugins: auth}}, spec: {parentRefs: [{name: edge}], rules: [{matches: [{path: {value: /}}], backendRefs: [{name: web, port: 80}]}]}}
    - {<<: *route, metadata: {name: b, annotations: {konghq.com/plugins: auth}}, spec: {parentRefs: [{name: edge}], rules: [{matches: [{path: {value: /b}}, {path: {value: /more}}], backendRefs: [{name: web, port: 80}]}]}}
    want:
      served: [a / auth 192.0.2.1, b /b auth 192.0.2.1, b /more 500]
      meanwhile: [a / 192.0.2.1, b /b 192.0.2.1, 'ann {"key":"k"}']
      status: {HTTPRoute default/a: *served, HTTPRoute default/b: *waiting}
  - apply:
    - &limitedWeb {apiVersion: v1, kind: Service, metadata: {name: web, annotations: {konghq.com/plugins: limit}}, spec: {ports: [{port: 80}]}}
    want: {served: [a / auth limit 192.0.2.1, b /b auth limit 192.0.2.1, b /more 500]}
  - apply:
    - {<<: *limit, config: {hour: 1}}
    want: {served: ['a / auth limit{"hour":1} 192.0.2.1', 'b /b auth limit{"hour":1} 192.0.2.1', b /more 500]}
  - delete: [KongPlugin default/auth]
    want: {served: [a / 500, b /b 500, b /more 500]}
  - apply: [*auth]
    want: {served: ['a / auth limit{"hour":1} 192.0.2.1', 'b /b auth limit{"hour":1} 192.0.2.1', b /more 500], status: {HTTPRoute default/a: *served}}

- name: a route that failed before the hold is not mended during it
  steps:
  - apply:
    - {<<: *route, metadata: {name: a, annotations: {konghq.com/plugins: auth}}}
  - apply: [*brokenGlobal]
  - apply: [*auth]
    want: {served: [a / 500], status: {HTTPRoute default/a: *waiting}}

- name: a guard that is taken off stays during a hold, since the broken one may be its successor
  steps:
  - apply:
    - *auth
    - {<<: *route, metadata: {name: a, annotations: {konghq.com/plugins: auth}}, spec: {parentRefs: [{name: edge}], rules: [{matches: [{path: {value: /}}], backendRefs: [{name: web, port: 80}]}]}}
    - {<<: *brokenGlobal, metadata: {name: first, labels: {global: "true"}, annotations: *ours}, plugin: acl, configFrom: null}
  - apply: [*brokenGlobal]
  - delete: [KongClusterPlugin first]
    apply: [*route]
    want: {served: [a / first auth 192.0.2.1], status: {HTTPRoute default/a: *waiting}}
  - apply: [*settings]
    want: {served: [a / wall 192.0.2.1], meanwhile: [a / first auth 192.0.2.1]}

- name: a route that waits for a new backend follows the pods of its old one
  steps:
  - {}
  - apply: [*brokenGlobal]
  - apply:
    - {<<: *route, metadata: {name: a}, spec: {parentRefs: [{name: edge}], rules: [{matches: [{path: {value: /}}], backendRefs: [{name: next, port: 80}]}]}}
    want: {served: [a / 500]}
  - apply:
    - {apiVersion: v1, kind: Service, metadata: {name: next}, spec: {ports: [{port: 80}]}}
    - {<<: *slice, metadata: {name: next, labels: {kubernetes.io/service-name: next}}, endpoints: [{addresses: [192.0.2.9]}]}
    want: {served: [a / 192.0.2.1]}
  - apply:
    - {<<: *slice, endpoints: [{addresses: [192.0.2.2]}]}
    want: {served: [a / 192.0.2.2], applies: 1}
  - delete: [Service default/web]
    want: {served: [a /]}
  - apply: [*settings]
    want: {served: [a / wall 192.0.2.9], meanwhile: [a /]}

- name: what is deleted answers 500 for as long as a route waits, and a listener keeps its hostname
  steps:
  - apply:
    - &gateway
      apiVersion: gateway.networking.k8s.io/v1
      kind: Gateway
      metadata: {name: edge}
      spec:
        gatewayClassName: kong
        listeners: [{name: http, protocol: HTTP, port: 80}, {name: inner, protocol: HTTP, port: 80, hostname: inner.test}]
    - {<<: *route, metadata: {name: a}, spec: {parentRefs: [{name: edge, sectionName: http}], rules: [{matches: [{path: {value: /}}], backendRefs: [{name: web, port: 80}]}]}}
    - {<<: *route, metadata: {name: admin}, spec: {parentRefs: [{name: edge, sectionName: http}], rules: [{matches: [{path: {value: /admin}}], backendRefs: [{name: web, port: 80}]}]}}
    - {<<: *route, metadata: {name: idle}, spec: {parentRefs: [{name: edge, sectionName: http}], rules: [{matches: [{path: {value: /idle}}], backendRefs: [{name: web, port: 80}]}]}}
    - {<<: *route, metadata: {name: shop}, spec: {parentRefs: [{name: edge, sectionName: http}], hostnames: [x.test, y.test], rules: [{matches: [{path: {value: /cart}}, {path: {value: /pay}}], backendRefs: [{name: web, port: 80}]}]}}
  - apply: [*brokenGlobal]
  - delete: [HTTPRoute default/idle]
    want: {served: [listener inner.test, a / 192.0.2.1, admin /admin 192.0.2.1, "shop x.test,y.test/cart 192.0.2.1", "shop x.test,y.test/pay 192.0.2.1"]}
  - apply:
    - {<<: *route, metadata: {name: renamed}, spec: {parentRefs: [{name: edge, sectionName: http}], rules: [{matches: [{path: {value: /admin}}], backendRefs: [{name: web, port: 80}]}]}}
  - delete: [HTTPRoute default/admin]
    apply:
    - {<<: *route, metadata: {name: shop}, spec: {parentRefs: [{name: edge, sectionName: http}], hostnames: [x.test], rules: [{matches: [{path: {value: /cart}}], backendRefs: [{name: web, port: 80}]}]}}
    - {<<: *gateway, spec: {gatewayClassName: kong, listeners: [{name: http, protocol: HTTP, port: 80}]}}
    want:
      served: [listener inner.test, a / 192.0.2.1, shop x.test/cart 192.0.2.1, admin /admin 500, shop x.test/pay 500, shop y.test/cart 500, shop y.test/pay 500]
      meanwhile: ["shop x.test,y.test/cart 192.0.2.1", "shop x.test,y.test/pay 192.0.2.1", admin /admin 192.0.2.1]
  - delete: [KongClusterPlugin wall]
    want: {held: false, served: [a / 192.0.2.1, shop x.test/cart 192.0.2.1, renamed /admin 192.0.2.1]}

- name: a global plugin that the proxy refuses keeps its accepted version, and is seldom offered again
  steps:
  - proxies: [refuses wall]
    apply: [*brokenGlobal, *settings]
  - apply:
    - {<<: *brokenGlobal, configFrom: null, config: {bad: 1}}
  - apply:
    - {<<: *route, metadata: {name: b}, spec: {parentRefs: [{name: edge}], rules: [{matches: [{path: {value: /b}}], backendRefs: [{name: web, port: 80}]}]}}
    - {<<: *slice, endpoints: [{addresses: [192.0.2.2]}]}
    for: 10m
    want:
      held: true
      detail: "the global KongClusterPlugin wall is broken: the proxy dislikes its config"
      served: [a / wall 192.0.2.2]
      meanwhile: [a / wall 192.0.2.1]
      refusals: 8
      status: {KongClusterPlugin wall: Programmed=False, HTTPRoute default/b: *waiting}
      says: {KongClusterPlugin wall: the proxy dislikes its config}
  - for: 9m
    want: {writes: 0}
  - for: 2m # The two objects' Events are renewed.
    want: {writes: 2}
  - proxies: [""]
    for: 2m
    want:
      held: false
      served: ['a / wall{"bad":1} 192.0.2.2', 'b /b wall{"bad":1} 192.0.2.2']
      status: {KongClusterPlugin wall: Programmed=True, HTTPRoute default/b: *served}

- name: after a refusal that names nothing, all but new routes flows
  steps:
  - proxies: [refuses huge]
  - delete: [HTTPRoute default/a]
    inTurn: true
    apply:
    - {<<: *route, metadata: {name: b}, spec: {parentRefs: [{name: edge}], rules: [{matches: [{path: {value: /b}}], backendRefs: [{name: web, port: 80}]}]}}
    - {<<: *route, metadata: {name: huge}, spec: {parentRefs: [{name: edge}], rules: [{matches: [{path: {value: /huge}}], backendRefs: [{name: web, port: 80}]}]}}
    for: 10m
    want:
      held: true
      detail: "the newest config is not applied: 413"
      routes: [b]
      refusals: 12
      status: {HTTPRoute default/b: *served, HTTPRoute default/huge: *waiting}
      says: {HTTPRoute default/huge: "413"}
  - inTurn: true
    apply:
    - {<<: *slice, endpoints: [{addresses: [192.0.2.2]}]}
    - {<<: *slice, endpoints: [{addresses: [192.0.2.3]}]}
    - {<<: *slice, endpoints: [{addresses: [192.0.2.4]}]}
    for: 1ms
    want: {served: [b /b 192.0.2.4], meanwhile: [b /b 192.0.2.2, b /b 192.0.2.3], refusals: 1, writes: 0}
  - inTurn: true
    apply:
    - *auth
    - {<<: *route, metadata: {name: b, annotations: {konghq.com/plugins: auth}}, spec: {parentRefs: [{name: edge}], rules: [{matches: [{path: {value: /b}}], backendRefs: [{name: web, port: 80}]}]}}
    want: {served: [b /b auth 192.0.2.4], status: {HTTPRoute default/b: *served, HTTPRoute default/huge: *waiting}}
  - delete: [HTTPRoute default/huge]
    for: 1s
    want: {held: false, routes: [b]}

- name: after such a refusal, a new guarded route answers 500 if the proxy takes that much
  steps:
  - proxies: [refuses huge]
  - apply:
    - {<<: *route, metadata: {name: huge}, spec: &hugeSpec {parentRefs: [{name: edge}], rules: [{matches: [{path: {value: /huge}}], backendRefs: [{name: web, port: 80}]}]}}
  - apply:
    - *auth
    - &admin {<<: *route, metadata: {name: admin, annotations: {konghq.com/plugins: auth}}, spec: {parentRefs: [{name: edge}], rules: [{matches: [{path: {value: /admin}}], backendRefs: [{name: web, port: 80}]}]}}
    want: {served: [a / 192.0.2.1, admin /admin 500], status: {HTTPRoute default/admin: *waiting}}
  - inTurn: true
    apply:
    - {<<: *route, metadata: {name: huge, annotations: {konghq.com/plugins: auth}}, spec: *hugeSpec}
    - {<<: *route, metadata: {name: a, annotations: {konghq.com/plugins: auth}}}
    - {<<: *slice, endpoints: [{addresses: [192.0.2.2]}]}
    want: {served: [a / auth 192.0.2.2], meanwhile: [a / 192.0.2.1, a / auth 192.0.2.1]}

- name: a first config that is refused is offered again, though nothing changes
  steps:
  - proxies: [refuses a]
    for: 10m
    want: {ready: false, applies: 0, refusals: 13}
  - proxies: [""]
    for: 2m
    want: {ready: true, held: false, served: [a / 192.0.2.1]}

- name: a guarded route that waits for more than a moment answers 500, and an open one stays out
  steps:
  - apply: [*auth]
  - offline: true
  - apply: [*admin, *ingress]
    reads: {kongclusterplugins: 8s}
    offline: false
    for: 1500ms
    want: {served: [a / 192.0.2.1]}
  - for: 4s
    want: {served: [a / 192.0.2.1, admin /admin 500]}
  - want: {served: [a / 192.0.2.1, admin /admin auth 192.0.2.1, c /c 192.0.2.1], meanwhile: [admin /admin 500]}

- name: if that is refused too, endpoints reach the last accepted config
  steps:
  - proxies: [refuses huge]
  - apply:
    - {apiVersion: configuration.konghq.com/v1, kind: KongConsumer, metadata: {name: huge, annotations: *ours}, username: huge}
  - apply:
    - {apiVersion: v1, kind: Service, metadata: {name: next}, spec: {ports: [{port: 80}]}}
    - {<<: *route, metadata: {name: a}, spec: {parentRefs: [{name: edge}], rules: [{matches: [{path: {value: /}}], backendRefs: [{name: next, port: 80}]}]}}
    for: 10m
    want:
      held: true
      refusals: 20
      status: {HTTPRoute default/a: *waiting, KongConsumer default/huge: Programmed=False}
      says: {KongConsumer default/huge: "413"}
  - inTurn: true
    apply:
    - {<<: *slice, endpoints: [{addresses: [192.0.2.2]}]}
    - {<<: *slice, endpoints: [{addresses: [192.0.2.3]}]}
    - {<<: *slice, endpoints: [{addresses: [192.0.2.4]}]}
    for: 1ms
    want: {served: [a / 192.0.2.4], meanwhile: [a / 192.0.2.2, a / 192.0.2.3], refusals: 2, writes: 0}
  - proxies: [away]
  - proxies: [""]
    for: 1s
    want: {held: false, served: [a /], status: {HTTPRoute default/a: *served, KongConsumer default/huge: Programmed=True}}

- name: after an outage, a route waits for the kinds that could guard it
  steps:
  - apply:
    - &policies
      apiVersion: apiextensions.k8s.io/v1
      kind: CustomResourceDefinition
      metadata: {name: backendtlspolicies.gateway.networking.k8s.io}
      spec:
        group: gateway.networking.k8s.io
        names: {kind: BackendTLSPolicy, plural: backendtlspolicies}
        versions: [{name: v1, served: true, subresources: {status: {}}}]
  - offline: true
    want: {held: false, detail: new routes are held back}
  - apply:
    - *limit
    - *limitedWeb
    - &policy
      apiVersion: gateway.networking.k8s.io/v1
      kind: BackendTLSPolicy
      metadata: {name: web}
      spec: {targetRefs: [{group: "", kind: Service, name: web}], validation: {hostname: web.test, wellKnownCACertificates: System}}
    - *brokenGlobal
    - *settings
    - {<<: *route, metadata: {name: b}, spec: {parentRefs: [{name: edge}], rules: [{matches: [{path: {value: /b}}], backendRefs: [{name: web, port: 80}]}]}}
    reads: {services: 1s, backendtlspolicies: 2s, kongclusterplugins: 3s}
    offline: false
    want:
      held: false
      served: &allGuarded [a / wall limit tls 192.0.2.1, b /b wall limit tls 192.0.2.1]
      meanwhile: [a / 192.0.2.1, a / limit 192.0.2.1, a / limit tls 192.0.2.1, b /b 500]
      status: {HTTPRoute default/b: *served}

- name: what was known before an outage reaches a proxy that starts during it
  steps:
  - proxies: [away]
  - offline: true
  - proxies: [""]
    want: {ready: true, served: [a / 192.0.2.1]}

- name: when CRDs and objects arrive together, a route waits for its guards
  steps:
  - delete:
    - CustomResourceDefinition httproutes.gateway.networking.k8s.io
    - CustomResourceDefinition kongclusterplugins.configuration.konghq.com
    apply: [*limit, *limitedWeb, *settings]
    want: {served: []}
  - reads: {backendtlspolicies: 1s, kongclusterplugins: 2s}
    apply:
    - *policies
    - apiVersion: apiextensions.k8s.io/v1
      kind: CustomResourceDefinition
      metadata: {name: kongclusterplugins.configuration.konghq.com}
      spec:
        group: configuration.konghq.com
        scope: Cluster
        names: {kind: KongClusterPlugin, plural: kongclusterplugins}
        versions: [{name: v1, served: true, subresources: {status: {}}}]
    - apiVersion: apiextensions.k8s.io/v1
      kind: CustomResourceDefinition
      metadata: {name: httproutes.gateway.networking.k8s.io}
      spec:
        group: gateway.networking.k8s.io
        names: {kind: HTTPRoute, plural: httproutes}
        versions: [{name: v1, served: true, subresources: {status: {}}}]
    - *policy
    - *brokenGlobal
    - *route
    - {<<: *route, metadata: {name: b}, spec: {parentRefs: [{name: edge}], rules: [{matches: [{path: {value: /b}}], backendRefs: [{name: web, port: 80}]}]}}
    want: {held: false, served: *allGuarded, meanwhile: [a / 500, b /b 500]}

- name: when Gateway API is granted late, a route waits for its policy
  steps:
  - apply: [*policies, *policy]
    forbid: [GatewayClass, Gateway, HTTPRoute, BackendTLSPolicy]
    want: {ready: true, served: []}
  - allow: [GatewayClass, Gateway, HTTPRoute]
    for: 2m
    want: {held: true, detail: BackendTLSPolicy, served: [a / 500], status: {HTTPRoute default/a: Accepted=True ResolvedRefs=False Programmed=False}}
  - allow: [BackendTLSPolicy]
    for: 2m
    want: {held: false, served: [a / tls 192.0.2.1], meanwhile: [a / 500], status: {HTTPRoute default/a: *served}}

- name: new routes wait while KongClusterPlugins are forbidden
  steps:
  - {}
  - {forbid: [KongClusterPlugin], offline: true}
  - offline: false
  - apply:
    - *brokenGlobal
    - *settings
    - {<<: *route, metadata: {name: b}, spec: {parentRefs: [{name: edge}], rules: [{matches: [{path: {value: /b}}], backendRefs: [{name: web, port: 80}]}]}}
    - {<<: *slice, endpoints: [{addresses: [192.0.2.2]}]}
    want:
      held: true
      detail: waiting for KongClusterPlugin
      served: [a / 192.0.2.2]
      meanwhile: [a / 192.0.2.1]
      status: {HTTPRoute default/b: *waiting}
      says: {HTTPRoute default/b: missing permission to list kongclusterplugins}
  - allow: [KongClusterPlugin]
    for: 2m
    want: {held: false, served: [a / wall 192.0.2.2, b /b wall 192.0.2.2], meanwhile: [a / 192.0.2.2]}

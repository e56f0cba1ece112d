# Each story runs a Controller on cluster.yaml. The type step in controller_test.go
# says what a step can do and check.

- name: a cluster is served, and then nothing more is written
  steps:
  - want:
      ready: true
      routes: [a]
      status:
        GatewayClass kong: Accepted=True SupportedVersion=False
        Gateway default/edge: Accepted=True Programmed=True
        HTTPRoute default/a: &served Accepted=True ResolvedRefs=True Programmed=True
      kinds: {HTTPRoute: running, GRPCRoute: absent}
  - want: {writes: 0, applies: 0}
  - apply:
    - &b
      apiVersion: gateway.networking.k8s.io/v1
      kind: HTTPRoute
      metadata: {name: b}
      spec: &toWeb
        parentRefs: [{name: edge}]
        rules: [{backendRefs: [{name: web, port: 80}]}]
    # The writes are to the route, and to the Gateway's count of routes.
    want: {routes: [a, b], status: {HTTPRoute default/b: *served}, applies: 1, writes: 2}

- name: another controller's class is left alone, and ours may take no parameters
  steps:
  - apply:
    - {apiVersion: gateway.networking.k8s.io/v1, kind: GatewayClass, metadata: {name: theirs}, spec: {controllerName: example.com/other}}
    - apiVersion: gateway.networking.k8s.io/v1
      kind: GatewayClass
      metadata: {name: tuned}
      spec: {controllerName: konghq.com/kic-gateway-controller, parametersRef: {group: example.com, kind: Tuning, name: fast}}
    want:
      status: {GatewayClass theirs: "", GatewayClass tuned: Accepted=False SupportedVersion=False}

- name: a CRD that goes takes its routes, and one that comes back is served and written to again
  steps:
  - want: {routes: [a]}
  - &removeRoutes
    delete: [CustomResourceDefinition httproutes.gateway.networking.k8s.io]
    want: {routes: [], kinds: {HTTPRoute: absent}}
  - &restoreRoutes
    apply:
    - apiVersion: apiextensions.k8s.io/v1
      kind: CustomResourceDefinition
      metadata: {name: httproutes.gateway.networking.k8s.io}
      spec:
        group: gateway.networking.k8s.io
        names: {kind: HTTPRoute, plural: httproutes}
        versions: [{name: v1, served: true, subresources: {status: {}}}]
    - *b
    want: {routes: [b], status: {HTTPRoute default/b: *served}, kinds: {HTTPRoute: running}}
  - *removeRoutes
  - *restoreRoutes

- name: a follower configures its proxy, and only the leader writes
  follower: true
  steps:
  - want: {ready: true, routes: [a], writes: 0}
  - lead: true
    want: {status: {HTTPRoute default/a: *served}}
  - lead: false
  - apply: [*b]
    want: {routes: [a, b], status: {HTTPRoute default/b: ""}, writes: 0}
  - lead: true
    want: {status: {HTTPRoute default/b: *served}}

- name: a warning from the proxy makes one Event, and changes no status
  steps:
  - proxies: [warns a]
    want: {status: {HTTPRoute default/a: *served}, events: [HTTPRoute a KongConfigurationWarning]}
  - apply: [*b]
    want: {writes: 2}

- name: an outage empties nothing, and what changed during it is found by the next list
  steps:
  - want: {routes: [a]}
  - offline: true
    want: {ready: true, applies: 0, kinds: {HTTPRoute: unreachable}}
  - delete: [HTTPRoute default/a]
    apply: [*b]
    want: {applies: 0}
  - offline: false
    want: {routes: [b], status: {HTTPRoute default/b: *served}, kinds: {HTTPRoute: running}}

- name: nothing is applied while an essential kind is forbidden
  steps:
  - forbid: [Service]
    want: {ready: false, applies: 0, detail: missing permission to list services cluster-wide}
  - allow: [Service]
    want: {ready: true, routes: [a]}

- name: a forbidden kind of route is done without
  steps:
  - forbid: [HTTPRoute]
    want: {ready: true, routes: [], kinds: {HTTPRoute: forbidden}}
  - allow: [HTTPRoute]
    want: {routes: [a], status: {HTTPRoute default/a: *served}}

- name: a status that someone erases is written again
  steps:
  - want: {status: {HTTPRoute default/a: *served}}
  - apply:
    - {apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: {name: a}, spec: *toWeb, status: {parents: []}}
    want: {status: {HTTPRoute default/a: *served}, writes: 1, applies: 0}

- name: admission denies a name that is taken, and a plugin that the proxy refuses
  steps:
  - apply:
    - {apiVersion: configuration.konghq.com/v1, kind: KongConsumer, metadata: {name: first, annotations: &ours {kubernetes.io/ingress.class: kong}}, username: ann}
  - admit: {apiVersion: configuration.konghq.com/v1, kind: KongConsumer, metadata: {namespace: default, name: second, annotations: *ours}, username: ann}
    want: {denied: the username of KongConsumer default/second is already used by KongConsumer default/first}
  - admit: {apiVersion: configuration.konghq.com/v1, kind: KongConsumer, metadata: {namespace: default, name: second, annotations: *ours}, username: bo}
  - admit: {apiVersion: configuration.konghq.com/v1, kind: KongPlugin, metadata: {namespace: default, name: p}, plugin: unknown}
    want: {denied: "KongPlugin default/p: no such plugin"}
  - admit: {apiVersion: configuration.konghq.com/v1, kind: KongPlugin, metadata: {namespace: default, name: p}, plugin: key-auth}

- name: ListenerSets that cannot be listed are a fault only of a Gateway that allows them
  steps:
  - forbid: [ListenerSet]
    apply:
    - apiVersion: apiextensions.k8s.io/v1
      kind: CustomResourceDefinition
      metadata: {name: listenersets.gateway.networking.k8s.io}
      spec:
        group: gateway.networking.k8s.io
        names: {kind: ListenerSet, plural: listenersets}
        versions: [{name: v1, served: true, subresources: {status: {}}}]
    want: {kinds: {ListenerSet: forbidden}, events: []}
  - apply:
    - apiVersion: gateway.networking.k8s.io/v1
      kind: Gateway
      metadata: {name: edge}
      spec:
        gatewayClassName: kong
        allowedListeners: {namespaces: {from: Same}}
        listeners: [{name: http, protocol: HTTP, port: 80}]
    want: {events: [Gateway edge KongConfigurationTranslationFailed]}

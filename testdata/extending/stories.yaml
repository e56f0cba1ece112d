# These start from testdata/controller/cluster.yaml. extension_test.go says what a Knob does.

- name: the first config waits for the host's kinds and inputs
  steps:
  - apply:
    - &quotas
      apiVersion: apiextensions.k8s.io/v1
      kind: CustomResourceDefinition
      metadata: {name: quotas.example.com}
      spec: {group: example.com, scope: Namespaced, names: {kind: Quota, plural: quotas}, versions: [{name: v1, served: true, subresources: {status: {}}}]}
    - &knobs
      apiVersion: apiextensions.k8s.io/v1
      kind: CustomResourceDefinition
      metadata: {name: knobs.example.com}
      spec: {group: example.com, scope: Namespaced, names: {kind: Knob, plural: knobs}, versions: [{name: v1, served: true}]}
    - &quota {apiVersion: example.com/v1, kind: Quota, metadata: {name: limit}, spec: {perMinute: 3, targetRefs: [{kind: Gateway, name: edge}]}}
    - &static {apiVersion: example.com/v1, kind: Knob, metadata: {name: knob}, spec: {path: /s, address: 192.0.2.7}}
    forbid: [Quota, Knob]
    want: {ready: false, applies: 0, detail: Quota}
  - allow: [Quota]
    want: {ready: false, applies: 0, detail: Knob (input)}
  - allow: [Knob]
    want: {ready: true, applies: 1, served: ['a / limit{"minute":3} 192.0.2.1', static /s 192.0.2.7], status: {Quota default/limit: Accepted=True Programmed=True}}

- name: new routes wait while a policy's kind is forbidden, and static routes keep their Endpoints
  steps:
  - apply: [*quotas, *knobs, *static]
  - {forbid: [Quota], offline: true}
  - offline: false
  - apply:
    - &b
      apiVersion: gateway.networking.k8s.io/v1
      kind: HTTPRoute
      metadata: {name: b}
      spec: {parentRefs: [{name: edge}], rules: [{matches: [{path: {value: /b}}], backendRefs: [{name: web, port: 80}]}]}
    - &moved
      apiVersion: discovery.k8s.io/v1
      kind: EndpointSlice
      metadata: {name: web, labels: {kubernetes.io/service-name: web}}
      ports: [{port: 8080}]
      endpoints: [{addresses: [192.0.2.2]}]
    - {<<: *static, spec: {path: /t, address: 192.0.2.8}}
    want: {held: true, detail: waiting for Quota, served: [a / 192.0.2.2, static /s 192.0.2.7], meanwhile: [a / 192.0.2.1]}
  - allow: [Quota]
    want: {held: false, served: [a / 192.0.2.2, b /b 192.0.2.2, static /t 192.0.2.8], meanwhile: [static /s 192.0.2.7]}

- name: and while an input is
  steps:
  - apply: [*knobs, *static]
  - {forbid: [Knob], offline: true}
  - offline: false
  - apply: [*b]
    want: {held: true, detail: waiting for Knob (input), served: [a / 192.0.2.1, static /s 192.0.2.7]}

- name: an input's CRD may come and go
  steps:
  - want: {served: [a / 192.0.2.1]}
  - apply: [*knobs, *static]
    want: {held: false, served: [a / 192.0.2.1, static /s 192.0.2.7]}
  - delete: [CustomResourceDefinition knobs.example.com]
    want: {held: false, served: [a / 192.0.2.1], meanwhile: [static /s 192.0.2.7, static /s 500]}

- name: a static route gets the endpoints of a Service that no other route uses
  steps:
  - apply: [*knobs, {<<: *static, spec: {path: /s}}, {apiVersion: v1, kind: Service, metadata: {name: spare}, spec: {ports: [{port: 80}]}}]
  - apply: [{<<: *moved, metadata: {name: spare, labels: {kubernetes.io/service-name: spare}}}]
    want: {served: [a / 192.0.2.1, static /s 192.0.2.2], applies: 1}

- name: while the function fails, endpoints and guards flow, and nothing is served without it
  steps:
  - apply: [*quotas, *knobs, &stamping {<<: *static, spec: {stamp: auth, path: /s, address: 192.0.2.7}}]
    want: {served: [a / auth 192.0.2.1, static /s 192.0.2.7]}
  - apply: [{<<: *static, spec: {fail: no luck}}]
    want: {held: true, detail: "the Snapshot cannot be amended: no luck", served: [a / auth 192.0.2.1, static /s 192.0.2.7]}
  - apply: [*moved, *b]
    want:
      served: [a / auth 192.0.2.2, static /s 192.0.2.7]
      meanwhile: [a / auth 192.0.2.1]
      says: {HTTPRoute default/b: "It is held back: the Snapshot cannot be amended: no luck"}
  - apply: [{<<: *static, spec: {fail: panic}}, *quota]
    want:
      detail: the function over the Snapshot panicked
      served: ['a / limit{"minute":3} auth 192.0.2.2', static /s 192.0.2.7, b /b 500]
      meanwhile: [a / auth 192.0.2.2]
  - delete: [HTTPRoute default/a]
    want: {served: [a / 500, static /s 192.0.2.7, b /b 500]}
  - apply: [*stamping]
    want:
      held: false
      served: ['b /b limit{"minute":3} auth 192.0.2.2', static /s 192.0.2.7]
      status: {HTTPRoute default/b: Accepted=True ResolvedRefs=True Programmed=True}

- name: there is no first config until the function gives a sound one
  steps:
  - apply: [*knobs, {<<: *static, spec: {fail: nil}}]
    want: {ready: false, applies: 0, detail: "Routes[1] is nil"}
  - apply: [{<<: *static, spec: {fail: no rules}}]
    want: {ready: false, applies: 0, detail: "HTTPRoute default/a: a Route needs Bindings and Rules"}
  - delete: [Knob default/knob]
    want: {ready: true, served: [a / 192.0.2.1]}

- name: a policy is Programmed only once the proxy has taken it, and is told of a refusal
  steps:
  - apply: [*quotas]
  - proxies: [away]
    apply: [{<<: *quota, spec: {perMinute: 3, targetRefs: [{kind: HTTPRoute, name: b}]}}]
  - apply: [*b]
    want: {status: {Quota default/limit: Accepted=True Programmed=False}}
  - proxies: [""]
    want: {status: {Quota default/limit: Accepted=True Programmed=True}}
  - proxies: [refuses limit]
    apply: [*quota]
    want: {says: {Quota default/limit: the proxy dislikes its config}}

- name: an edit to labels or annotations rewrites no status, even while the proxy is away
  steps:
  - apply: [*quotas, *quota, *b]
  - proxies: [away]
  - apply:
    - {<<: *b, metadata: {name: b, labels: {team: shop}}}
    - {<<: *quota, metadata: {name: limit, annotations: {note: hello}}}
    - {apiVersion: v1, kind: Service, metadata: {name: web, annotations: {note: hello}}, spec: {ports: [{port: 80}]}}
    - apiVersion: gateway.networking.k8s.io/v1
      kind: Gateway
      metadata: {name: edge, labels: {team: shop}}
      spec: {gatewayClassName: kong, listeners: [{name: http, protocol: HTTP, port: 80}]}
    want: {writes: 0}

- name: nor does it have a refused config offered again
  steps:
  - proxies: [refuses b]
  - {apply: [*b], for: 10m}
  - apply: [{<<: *b, metadata: {name: b, labels: {team: shop}}}]
    for: 1s
    want: {refusals: 0, writes: 0}

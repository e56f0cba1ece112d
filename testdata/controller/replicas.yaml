# These stories are about who writes status. stories.yaml says how to read them.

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

- name: the Pod hears of its first accepted config, although it leads only after that
  replicas: 1
  steps:
  - want: {events: [Pod pod-0 KongConfigurationSucceeded]}

- name: a leader whose proxy hangs in a push makes way
  replicas: 2
  steps:
  - {}
  - proxies: [takes 1h]
    apply:
    - &b {<<: *route, metadata: {name: b}, spec: {parentRefs: [{name: edge}], rules: [{matches: [{path: {value: /b}}], backendRefs: [{name: web, port: 80}]}]}}
    for: 5100ms
    want: {detail: taking too long, status: &bServed {HTTPRoute default/b: *served}}
  - for: 10m
    want: {handovers: 0, status: *bServed}

- name: a leader whose pushes have always been slow does not
  replicas: 2
  steps:
  - proxies: [takes 10s, takes 10s]
    for: 1m
  - proxies: [takes 15s, takes 15s]
    apply: [*b]
    want: {handovers: 0, status: *bServed}

- name: a leader whose proxy serves only its last config makes way
  replicas: 2
  steps:
  - proxies: [refuses b]
  - apply: [*b]
    for: 5100ms
    want: {status: *bServed}
  - for: 10m
    want: {handovers: 0, status: *bServed}

- name: so does one whose proxy is away, and others that are unfit leave the Lease to one that is fit
  replicas: 3
  steps:
  - {}
  - proxies: [away, refuses b, ""]
    apply: [*b]
    for: 7s
    want: {status: *bServed}
  - for: 10m
    want: {handovers: 0}

- name: if no replica is fit, one still writes status, and another takes over once it is
  replicas: 2
  steps:
  - proxies: [refuses b, refuses b]
  - apply: [*b]
    for: 12s
    want: {says: {HTTPRoute default/b: "413"}}
  - for: 3m
  - for: 10m
    want: {handovers: 20}
  - proxies: [refuses b, ""]
    for: 200s
    want: {status: *bServed}

- name: every replica is new and a global plugin is broken, and its status says why
  replicas: 2
  steps:
  - apply:
    - &global
      apiVersion: configuration.konghq.com/v1
      kind: KongClusterPlugin
      metadata: {name: wall, labels: {global: "true"}, annotations: {kubernetes.io/ingress.class: kong}}
      plugin: ip-restriction
      configFrom: {secretKeyRef: {namespace: default, name: settings, key: config}}
    for: 5s
    want:
      ready: false
      says: {KongClusterPlugin wall: "Secret default/settings: not found", HTTPRoute default/a: the global KongClusterPlugin wall is broken}

- name: the same if it is their proxies that refuse it
  replicas: 2
  steps:
  - proxies: [refuses wall, refuses wall]
    apply:
    - {<<: *global, configFrom: null, config: {bad: 1}}
    for: 5s
    want: {ready: false, says: {KongClusterPlugin wall: the proxy dislikes its config}}

- name: two instances whose proxies disagree about a plugin settle on the refusal
  instances: 2
  steps:
  - proxies: [refuses auth, ""]
    apply:
    - &auth {apiVersion: configuration.konghq.com/v1, kind: KongPlugin, metadata: {name: auth}, plugin: key-auth, config: {bad: 1}}
    - {<<: *route, metadata: {name: a, annotations: {konghq.com/plugins: auth}}, spec: {parentRefs: [{name: edge}], rules: [{matches: [{path: {value: /}}], backendRefs: [{name: web, port: 80}]}]}}
  - for: 10m
    want: {writes: 0, status: {KongPlugin default/auth: Programmed=False}}
  - apply:
    - {<<: *auth, config: null}
    want: {status: {KongPlugin default/auth: Programmed=True}}

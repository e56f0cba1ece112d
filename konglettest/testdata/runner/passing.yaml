# The loop in table_test.go does what a Site's text says.
- name: a patch edits, and a status is compared by the types of its conditions
  steps:
  - apply: {apiVersion: example.com/v1, kind: Site, metadata: {name: a}, spec: {text: one}}
    want:
      kind: Site
      metadata: {name: a, generation: 1, finalizers: null}
      spec: {language: en}
      status: {conditions: [{type: Ready, message: one}]}
    wantEvents: ["Site default/a Normal Seen: on"]
  - patch: {kind: Site, metadata: {name: a}, spec: {text: two}, status: {conditions: [{type: Other, status: "True"}]}}
    want: {kind: Site, metadata: {name: a, generation: 2}, status: {conditions: [{type: Ready, message: two}]}}
    wantEvents: [Site default/a Normal Seen]
  - wantEvents: []

- name: a CRD goes and comes back
  steps:
  - uninstall: [Site]
    wantAbsent: [Site]
  - install: [Site]
    apply: {apiVersion: example.com/v1, kind: Site, metadata: {name: a}, spec: {text: one}}
    want: {kind: Site, metadata: {name: a}, status: {conditions: [{type: Ready}]}}
  - uninstall: [Site]
    wantAbsent: [Site a, CustomResourceDefinition sites.example.com]
  - install: [Site]
    apply: {apiVersion: example.com/v1, kind: Site, metadata: {name: a}, spec: {text: two}}
    want: {kind: Site, metadata: {name: a}, status: {conditions: [{type: Ready, message: two}]}}

- name: time passes
  steps:
  - apply: {apiVersion: example.com/v1, kind: Site, metadata: {name: a}, spec: {text: requeue}}
  - wait: 49s
    wantEvents: []
  - wait: 2s
    wantEvents: [Site default/a Normal Seen]

- name: a new controller reconciles everything
  steps:
  - apply: {apiVersion: example.com/v1, kind: Site, metadata: {name: a}, spec: {text: one}}
  - restart: true
    wantEvents: [Site default/a Normal Seen]

- name: a wanted error is excused for the rest of the row
  steps:
  - apply: {apiVersion: example.com/v1, kind: Site, metadata: {name: a}, spec: {text: fail}}
    wantErrors: [it broke]
  - wait: 3m
    want: {kind: Site, metadata: {name: a}, status: null}

- name: an error that a retry mends is no failure
  steps:
  - apply: {apiVersion: example.com/v1, kind: Site, metadata: {name: a}, spec: {text: stumble}}
    want: {kind: Site, metadata: {name: a}, status: {conditions: [{type: Ready}]}}

- name: an object goes with its owner, and a Secret is wanted as text
  steps:
  - apply:
    - {apiVersion: example.com/v1, kind: Site, metadata: {name: a}}
    - apiVersion: v1
      kind: Secret
      metadata: {name: b, ownerReferences: [{apiVersion: example.com/v1, kind: Site, name: a}]}
      data: {key: YQ==}
    want: {kind: Secret, metadata: {name: b}, stringData: {key: a}}
  - delete: [Site a]
    wantAbsent: [Secret b]

- name: a Snapshot follows the routes and their CRD
  steps:
  - apply: &edge
    - {apiVersion: gateway.networking.k8s.io/v1, kind: GatewayClass, metadata: {name: kong}, spec: {controllerName: konghq.com/kic-gateway-controller}}
    - apiVersion: gateway.networking.k8s.io/v1
      kind: Gateway
      metadata: {name: edge}
      spec: {gatewayClassName: kong, listeners: [{name: http, protocol: HTTP, port: 80}]}
    - {apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{port: 80}]}}
    - apiVersion: gateway.networking.k8s.io/v1
      kind: HTTPRoute
      metadata: {name: shop}
      spec:
        parentRefs: [{name: edge}]
        rules: [{timeouts: {request: 90s}, backendRefs: [{name: web, port: 80}]}]
    want:
      kind: GatewayClass
      metadata: {name: kong}
      status: {conditions: [{type: SupportedVersion, status: "True"}]}
    wantSnapshot:
      Routes:
      - Source: {Kind: HTTPRoute, Name: shop}
        Rules: [{Fault: "", RequestTimeout: 1m30s, Plugins: [], Backends: [{Service: {Name: web, Port: 80}}]}]
  - uninstall: [HTTPRoute]
    wantSnapshot: {Routes: [], Listeners: [{Port: 80}]}

- name: apply drops what it set before, and keeps what others wrote
  steps:
  - apply: {apiVersion: v1, kind: Secret, metadata: {name: a, labels: {mine: a}}, stringData: {one: a, two: b}}
    patch: {kind: Secret, metadata: {name: a, labels: {theirs: a}, finalizers: [a.io/a]}}
  - apply: {apiVersion: v1, kind: Secret, metadata: {name: a}, stringData: {one: c}}
    want:
      kind: Secret
      metadata: {name: a, labels: {mine: null, theirs: a}, finalizers: [a.io/a]}
      data: {one: Yw==, two: null}

- name: two groups have a kind of one name
  steps:
  - apply:
    - apiVersion: apiextensions.k8s.io/v1
      kind: CustomResourceDefinition
      metadata: {name: cronjobs.example.com}
      spec: {group: example.com, names: {kind: CronJob, plural: cronjobs}, versions: [{name: v1, served: true}]}
    - {apiVersion: example.com/v1, kind: CronJob, metadata: {name: a}, spec: {schedule: ours}}
    - {apiVersion: batch/v1, kind: CronJob, metadata: {name: a}, spec: {schedule: theirs}}
    want:
    - {apiVersion: example.com/v1, kind: CronJob, metadata: {name: a}, spec: {schedule: ours}}
    - {kind: CronJob.batch, metadata: {name: a}, spec: {schedule: theirs}}
  - uninstall: [CronJob]
    want: {kind: CronJob, metadata: {name: a}, spec: {schedule: theirs}}
    wantAbsent: [CronJob.example.com]

- name: a CRD that goes takes the dependents of its objects along
  steps:
  - apply:
    - {apiVersion: example.com/v1, kind: Site, metadata: {name: a}}
    - {apiVersion: v1, kind: Secret, metadata: {name: b, ownerReferences: [{apiVersion: example.com/v1, kind: Site, name: a}]}}
  - uninstall: [Site]
    wantAbsent: [Secret]

- name: a key overrides one that is merged in
  steps:
  - apply:
    - &first {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {a: b}}
    - {<<: *first, metadata: {name: b}}
    want: {kind: ConfigMap, metadata: {name: b}, data: {a: b}}

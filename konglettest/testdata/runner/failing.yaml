# Each row must fail, with every text in its fails. Every row starts with the Site a.
- name: a field differs
  steps: [{want: {kind: Site, metadata: {name: a}, spec: {text: two}}}]
  fails: ["step 1 of 1: Site default/a differs:", 'spec.text: got "one", want "two"', "language: en"]
- name: a later step fails
  steps: [{wantEvents: [Site default/a Normal Seen]}, {wantEvents: [Site default/a Normal Seen]}]
  fails: ["step 2 of 2: the Events differ", "missing:    Site default/a Normal Seen"]
- name: a field is there that should not be
  steps: [{want: {kind: Site, metadata: {name: a}, spec: {text: null}}}]
  fails: ['spec.text: got "one", want nothing']
- name: a map is missing
  steps: [{want: {kind: Site, metadata: {name: a, labels: {}}}}]
  fails: ["metadata.labels: got nothing, want {}"]
- name: a condition is missing
  steps: [{want: {kind: Site, metadata: {name: a}, status: {conditions: [{type: Done}]}}}]
  fails: ['status.conditions[Done]: got nothing, want {"type":"Done"}']
- name: a condition's status lacks its quotes
  steps: [{want: {kind: Site, metadata: {name: a}, status: {conditions: [{type: Ready, status: True}]}}}]
  fails: ['status.conditions[Ready].status: got "True", want true (YAML needs quotes']
- name: a list is not empty
  steps: [{want: {kind: Site, metadata: {name: a}, status: {conditions: []}}}]
  fails: ["status.conditions: got a list of 1, want one of 0"]
- name: a list is in another order
  steps:
  - patch: {kind: Site, metadata: {name: a, finalizers: [a.io/a, a.io/b]}}
    want: {kind: Site, metadata: {name: a, finalizers: [a.io/b, a.io/a]}}
  fails: ['metadata.finalizers[0]: got "a.io/a", want "a.io/b"']
- name: an object is missing
  steps: [{want: {kind: Site, metadata: {name: b}}}]
  fails: ['there is no Site b; of that kind there are ["Site default/a"]']
- name: a wanted object has no name
  steps: [{want: {kind: Site}}]
  fails: [kind and metadata.name are required]
- name: no object is wanted
  steps: [{want: []}]
  fails: [it has no objects]
- name: a wanted version is not served
  steps: [{want: {apiVersion: example.com/v2, kind: Site, metadata: {name: a}}}]
  fails: [not served at example.com/v2]

- name: a misspelt field is wanted to be absent
  steps: [{want: {kind: Site, metadata: {name: a}, spec: {txet: null}}}]
  fails: ['unknown field "spec.txet"']
- name: misspelt metadata is wanted to be absent
  steps: [{want: {kind: Site, metadata: {name: a, finalisers: null}}}]
  fails: ['unknown field "metadata.finalisers"']
- name: a misspelt field of a built-in kind is applied
  steps: [{apply: {apiVersion: apps/v1, kind: Deployment, metadata: {name: d}, spec: {replica: 1}}, wantEvents: []}]
  fails: ['apply: Deployment d: unknown field "spec.replica"']
- name: a misspelt field of Gateway API is applied
  steps: [{apply: {apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: {name: r}, spec: {hostname: a}}, wantEvents: []}]
  fails: ['unknown field "spec.hostname"']
- name: a misspelt field is patched
  steps: [{patch: {kind: Site, metadata: {name: a}, sepc: {}}, wantEvents: []}]
  fails: ['patch: Site a: unknown field "sepc"']
- name: a missing object is patched
  steps: [{patch: {kind: Site, metadata: {name: b}}, wantEvents: []}]
  fails: [there is no Site b]
- name: a missing object is deleted
  steps: [{delete: [Site shop/a], wantEvents: []}]
  fails: ["delete: there is no Site shop/a"]
- name: an unknown CRD is installed
  steps: [{install: [Sight], wantEvents: []}]
  fails: ["install: no CRD of the kind Sight is known"]
- name: a built-in kind is uninstalled
  steps: [{uninstall: [Secret], wantEvents: []}]
  fails: ["uninstall: no CRD of the kind Secret is installed"]

- name: an object is not absent
  steps: [{wantAbsent: [Site a]}]
  fails: ["want no Site a: it exists"]
- name: a kind is not empty
  steps: [{wantAbsent: [Site]}]
  fails: ['want no Site: there are ["Site default/a"]']
- name: a finalizer keeps an object
  steps: [{patch: {kind: Site, metadata: {name: a, finalizers: [a.io/a]}}, delete: [Site a], wantAbsent: [Site a]}]
  fails: ['waits for the finalizers ["a.io/a"]']
- name: a misspelt kind is wanted to be absent
  steps: [{wantAbsent: [Sight a]}]
  fails: [the kind Sight has never been served]
- name: a misspelt name is wanted to be absent
  steps: [{wantAbsent: [Site shop/a]}]
  fails: [it may be misspelt]

- name: an Event is not wanted
  steps: [{wantEvents: []}]
  fails: ["not wanted: Site default/a Normal Seen: one"]
- name: an Event says something else
  steps: [{wantEvents: ["Site default/a Normal Seen: two"]}]
  fails: ["missing:    Site default/a Normal Seen: two", "not wanted: Site default/a Normal Seen: one"]
- name: half an Event's reason is not enough
  steps: [{wantEvents: [Site default/a Normal Se]}]
  fails: ["missing: "]

- name: a Snapshot differs
  steps: [{wantSnapshot: {Routes: [{Source: {Name: shop}}]}}]
  fails: ["the Snapshot differs", "Routes: got a list of 0, want one of 1"]
- name: a Snapshot's field is misspelt
  steps: [{wantSnapshot: {routes: []}}]
  fails: ["routes: there is no such field, only ", " Routes,"]
- name: nothing of a Snapshot is wanted
  steps: [{wantSnapshot: {}}]
  fails: [with some field of a Snapshot]

- name: a reconcile keeps failing
  steps: [{patch: {kind: Site, metadata: {name: a}, spec: {text: fail}}, wantEvents: []}]
  fails: ["wantErrors does not expect it: it broke", "default/a", "The end of the controller's log"]
- name: a reconcile gives up
  steps: [{patch: {kind: Site, metadata: {name: a}, spec: {text: give up}}, wantEvents: []}]
  fails: ["wantErrors does not expect it: it broke for good"]
- name: a reconcile panics
  steps: [{patch: {kind: Site, metadata: {name: a}, spec: {text: panic}}, wait: 10ms, wantAbsent: [Secret]}, {wait: 1s, wantAbsent: [Secret]}]
  fails: ["wantErrors does not expect it: oh no"]
- name: a wanted error does not come
  steps: [{wantErrors: [it broke]}]
  fails: ['no error with "it broke" was logged']
- name: a loop wakes itself for ever
  steps: [{patch: {kind: Site, metadata: {name: a}, spec: {text: spin}}, wantAbsent: [Secret]}]
  fails: ["does not come to rest: it sent PUT /apis/example.com/v1/namespaces/default/sites/a/status"]
- name: a loop never runs
  steps: [{delete: [CustomResourceDefinition sites.example.com], wantAbsent: [Secret]}]
  fails: ['the loop "sites" never ran', 'The loop "sites" is absent']
- name: a name is in two groups
  steps:
  - apply:
    - apiVersion: apiextensions.k8s.io/v1
      kind: CustomResourceDefinition
      metadata: {name: services.example.com}
      spec: {group: example.com, names: {kind: Service, plural: services}, versions: [{name: v1, served: true}]}
    - {apiVersion: example.com/v1, kind: Service, metadata: {name: a}}
    - {apiVersion: v1, kind: Service, metadata: {name: a}}
    want: {kind: Service, metadata: {name: a}}
  fails: ["is in several groups; write its kind as in Service.example.com"]
- name: an owner is missing
  steps: [{apply: {apiVersion: v1, kind: Secret, metadata: {name: b, ownerReferences: [{apiVersion: v1, kind: Pod, name: a}]}}, wantEvents: []}]
  fails: ["there is no Pod a"]
- name: a CRD is installed while a finalizer still holds it
  steps:
  - patch: {kind: Site, metadata: {name: a, finalizers: [a.io/a]}}
  - uninstall: [Site]
  - {install: [Site], wantEvents: []}
  fails: ["step 3 of 3: install:", "waits for the finalizers of its objects"]

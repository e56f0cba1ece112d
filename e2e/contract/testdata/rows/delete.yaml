- name: preconditions of a deletion
  watch: widgets
  steps:
  - {send: POST widgets, body: {metadata: {name: a}}}
  - {send: PATCH widgets/a, body: {spec: {size: 1}}}
  - {send: DELETE widgets/a, body: {preconditions: {uid: other}}, code: 409}
  - {send: DELETE widgets/a, body: {preconditions: {resourceVersion: $first.a}}, code: 409}
  - {send: DELETE widgets/a, body: {preconditions: {uid: $uid.a}, propagationPolicy: Background}}
  - {send: DELETE widgets/a, code: 404}
  - {send: POST widgets, body: {metadata: {name: a}}}
  - {send: DELETE widgets/a, body: {preconditions: {uid: $uid.a}}, code: 409}
  - {send: POST widgets, body: {metadata: {name: end}}}

- name: finalizers hold an object
  watch: widgets
  steps:
  - {send: POST widgets, body: {metadata: {name: a, finalizers: [a.io/a, a.io/b], deletionTimestamp: "2020-01-01T00:00:00Z"}}}
  - {send: DELETE widgets/a}
  - {send: DELETE widgets/a}
  - {send: GET widgets/a}
  - {send: POST widgets, body: {metadata: {name: a}}, code: 409}
  - {send: PATCH widgets/a, body: {metadata: {finalizers: [a.io/a, a.io/b, a.io/c]}}, code: 422}
  - {send: PATCH widgets/a, body: {metadata: {finalizers: [a.io/b], deletionTimestamp: null}, spec: {size: 1}}}
  - {send: PATCH widgets/a/status, body: {status: {phase: Going}}}
  - {send: PATCH widgets/a, body: {metadata: {finalizers: []}}}
  - {send: GET widgets/a, code: 404}
  - {send: POST widgets, body: {metadata: {name: end}}}

- name: only a deletion marks an object
  steps:
  - {send: POST configmaps, body: {metadata: {name: a, finalizers: [a.io/a]}}}
  - {send: PATCH configmaps/a, body: {metadata: {deletionTimestamp: "2020-01-01T00:00:00Z"}}, code: 422}
  - {send: DELETE configmaps/a}
  - {send: GET configmaps/a}

- name: a CRD waits for the finalizers of its objects
  show: [metadata.name, metadata.deletionTimestamp, metadata.finalizers]
  steps:
  - send: POST customresourcedefinitions
    body:
      metadata: {name: visitors.example.com}
      spec:
        group: example.com
        scope: Namespaced
        names: {kind: Visitor, plural: visitors}
        versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
  - {send: POST visitors, body: {metadata: {name: a, finalizers: [a.io/a]}}, until: ""}
  - {send: POST visitors, body: {metadata: {name: b}}}
  - {send: DELETE customresourcedefinitions/visitors.example.com}
  - {send: GET visitors/b, code: 404, until: ""}
  - {send: GET visitors/a, until: set}
  - {send: POST visitors, body: {metadata: {name: c}}, code: 403}
  - {send: GET customresourcedefinitions/visitors.example.com}
  - {send: PATCH visitors/a, body: {metadata: {finalizers: null}}}
  - {send: GET customresourcedefinitions/visitors.example.com, code: 404, until: ""}
  - {send: GET visitors, code: 404, until: ""}

- name: dependents go with their last owner
  collects: true
  show: &ownership [metadata.name, metadata.ownerReferences, metadata.finalizers, metadata.deletionTimestamp]
  steps:
  - {send: POST widgets, body: {metadata: {name: a}}}
  - {send: POST widgets, body: {metadata: {name: b}}}
  - {send: POST configmaps, body: {metadata: {name: child, ownerReferences: [&a {apiVersion: example.com/v1, kind: Widget, name: a, uid: $uid.a, blockOwnerDeletion: true}]}}}
  - {send: POST secrets, body: {metadata: {name: grandchild, ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: child, uid: $uid.child}]}}}
  - {send: POST configmaps, body: {metadata: {name: shared, ownerReferences: [*a, {apiVersion: example.com/v1, kind: Widget, name: b, uid: $uid.b}]}}}
  - {send: POST configmaps, body: {metadata: {name: held, finalizers: [a.io/a], ownerReferences: [*a]}}}
  - {send: DELETE widgets/a}
  - {send: GET secrets/grandchild, code: 404, until: ""}
  - {send: GET configmaps/held, until: set}
  - {send: GET configmaps/shared, until: '"metadata.ownerReferences":[{"apiVersion":"example.com/v1","kind":"Widget","name":"b"'}
  - {send: DELETE widgets/b}
  - {send: GET configmaps/shared, code: 404, until: ""}

- name: an owner that is not there is gone, and one that is being deleted is not
  collects: true
  show: *ownership
  steps:
  - {send: POST widgets, body: {metadata: {name: a, finalizers: [a.io/a]}}}
  - {send: POST configmaps, body: {metadata: {name: child, ownerReferences: [*a]}}}
  - {send: POST gadgets, body: {metadata: {name: unresolvable, ownerReferences: [{apiVersion: v1, kind: Pod, name: a, uid: none-1}]}}}
  - {send: POST configmaps, body: {metadata: {name: foreign, ownerReferences: [{apiVersion: none.example.com/v1, kind: None, name: a, uid: none-2}]}}}
  - {send: DELETE widgets/a}
  - {send: POST configmaps, body: {metadata: {name: stale, ownerReferences: [{apiVersion: example.com/v1, kind: Widget, name: a, uid: none-3}]}}}
  - {send: GET configmaps/stale, code: 404, until: ""}
  - {send: GET configmaps}
  - {send: GET gadgets/unresolvable}

- name: a deletion in the foreground waits for dependents
  collects: true
  show: *ownership
  steps:
  - {send: POST widgets, body: {metadata: {name: a}}}
  - {send: POST widgets, body: {metadata: {name: child, finalizers: [a.io/a], ownerReferences: [*a]}}}
  - {send: DELETE widgets/a, body: {propagationPolicy: Foreground}}
  - {send: GET widgets/child, until: set}
  - {send: GET widgets/a}
  - {send: PATCH widgets/child, body: {metadata: {finalizers: null}}}
  - {send: GET widgets/a, code: 404, until: ""}

- name: a deletion may orphan, and that of a Job does by default
  collects: true
  show: *ownership
  steps:
  - {send: POST widgets, body: {metadata: {name: a}}}
  - {send: POST widgets, body: {metadata: {name: child, ownerReferences: [*a]}}}
  - {send: DELETE widgets/a, body: {propagationPolicy: Orphan}}
  - {send: GET widgets/a, code: 404, until: ""}
  - {send: GET widgets/child}
  - {send: POST jobs, body: {metadata: {name: job}, spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: a}]}}}}}
  - {send: PATCH widgets/child, body: {metadata: {ownerReferences: [{apiVersion: batch/v1, kind: Job, name: job, uid: $uid.job}]}}}
  # The real collector orphans only the dependents that it has seen. Once it has collected a later one, it has seen this.
  - {send: POST widgets, body: {metadata: {name: later, ownerReferences: [{apiVersion: batch/v1, kind: Job, name: none, uid: none-4}]}}}
  - {send: GET widgets/later, code: 404, until: ""}
  - {send: DELETE jobs/job}
  - {send: GET jobs/job, code: 404, until: ""}
  - {send: GET widgets/child}

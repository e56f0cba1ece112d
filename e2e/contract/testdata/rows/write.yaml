- name: create
  watch: widgets
  steps:
  - {send: POST widgets, body: {metadata: {name: a, generation: 7, uid: mine, labels: {}}, spec: {size: 1}, status: {phase: Done}}}
  - {send: POST widgets, body: {metadata: {name: a}}, code: 409}
  - {send: POST widgets, body: {metadata: {generateName: made-}}}
  - {send: POST widgets, body: {metadata: {}}, code: 422}
  - {send: POST widgets, body: {metadata: {name: Not_A_Name}}, code: 422}
  - {send: POST widgets, body: {metadata: {name: b, labels: {a: "not a value"}}}, code: 422}
  - {send: POST widgets, body: {metadata: {name: b, namespace: elsewhere}}, code: 400}
  - {send: POST widgets, body: {metadata: {name: b, resourceVersion: $last.a}}, code: 500}
  - {send: POST widgets, body: {apiVersion: example.com/v2, metadata: {name: b}}, code: 400}
  - {send: POST widgets, body: {metadata: {name: b, ownerReferences: [{apiVersion: v1, kind: Pod, name: a}]}}, code: 422}
  - {send: GET widgets/a}
  - {send: GET widgets/b, code: 404}
  - {send: GET widgets/a/scale, code: 404}
  - {send: POST widgets, body: {metadata: {name: end}}}

- name: a schema prunes and defaults
  steps:
  - send: POST widgets
    body:
      metadata: {name: a, unknown: 1}
      unknown: 1
      spec: {unknown: 1, size: null, note: null, colour: null, limits: {a: 1}, extra: {any: {thing: [1]}}, parts: [{name: a, unknown: 1}]}
  - {send: PATCH widgets/a, body: {spec: {unknown: 2, colour: null}}}
  - {send: PATCH widgets/a/status, body: {status: {unknown: 2, phase: Done}}}

- name: Gateway API's own CRD prunes and defaults
  steps:
  - {send: POST httproutes, body: {metadata: {name: a}, spec: {unknown: 1, parentRefs: [{name: edge}], rules: [{backendRefs: [{name: web, port: 80}]}]}}}

- name: update
  watch: widgets
  steps:
  - {send: POST widgets, body: {metadata: {name: a}, spec: {size: 1}}}
  - {send: PUT widgets/a, body: {metadata: {name: a, resourceVersion: $last.a}, spec: {size: 1}}}
  - {send: PUT widgets/a, body: {metadata: {name: a, resourceVersion: $last.a, labels: {a: b}}, spec: {size: 1}}}
  - {send: PUT widgets/a, body: {metadata: {name: a, resourceVersion: $last.a, generation: 9}, spec: {size: 2}, status: {phase: Done}}}
  - {send: PUT widgets/a, body: {metadata: {name: a, resourceVersion: $first.a}}, code: 409}
  - {send: PUT widgets/a, body: {metadata: {name: a}}, code: 422}
  - {send: PUT widgets/a, body: {metadata: {name: a, resourceVersion: $last.a, uid: other}}, code: 409}
  - {send: PUT widgets/a, body: {metadata: {name: b, resourceVersion: $last.a}}, code: 400}
  - {send: PUT widgets/b, body: {metadata: {name: b, resourceVersion: $last.a}}, code: 404}
  - {send: POST widgets, body: {metadata: {name: end}}}

- name: a status write drops all else, and a main write drops status
  watch: widgets
  steps:
  - {send: POST widgets, body: {metadata: {name: a}, spec: {size: 1}}}
  - send: PUT widgets/a/status
    body: {metadata: {name: a, resourceVersion: $last.a, labels: {a: b}, finalizers: [a.io/a]}, spec: {size: 2}, status: {phase: One}}
  - {send: PUT widgets/a/status, body: {metadata: {name: a, resourceVersion: $last.a}, status: {phase: One}}}
  - {send: PUT widgets/a/status, body: {metadata: {name: a, resourceVersion: $first.a}, status: {phase: Two}}, code: 409}
  - {send: PUT widgets/a/status, body: {metadata: {name: a, resourceVersion: $last.a, uid: other}, status: {phase: Two}}, code: 409}
  - {send: PATCH widgets/a/status, body: {spec: {size: 3}, status: {count: 1}}}
  - {send: PATCH widgets/a/status, body: {metadata: {uid: other}, status: {count: 2}}}
  - {send: PATCH widgets/a, body: {status: {count: 3}}}
  - {send: PUT widgets/a, body: {metadata: {name: a, resourceVersion: $last.a}, spec: {size: 4}}}
  - {send: GET widgets/a/status}
  - {send: PUT widgets/a/status, body: {metadata: {name: a, resourceVersion: $last.a}}}
  - {send: POST widgets, body: {metadata: {name: end}}}

- name: with no status subresource, status makes a generation
  steps:
  - {send: POST gadgets, body: {metadata: {name: plain, namespace: ignored}, status: {phase: One}}}
  - {send: PUT gadgets/plain, body: {metadata: {name: plain, resourceVersion: $last.plain}, status: {phase: Two}}}
  - {send: PATCH gadgets/plain, body: {metadata: {labels: {a: b}}}}
  - {send: PUT gadgets/plain/status, body: {metadata: {name: plain, resourceVersion: $last.plain}}, code: 404}

- name: merge patch
  watch: widgets
  steps:
  - {send: POST widgets, body: {metadata: {name: a}, spec: {size: 1, args: [a, b], limits: {a: 1, b: 2}}}}
  - {send: PATCH widgets/a, body: {metadata: {uid: $uid.a}, spec: {size: null, args: [c], limits: {a: null, c: 3}}}}
  - {send: PATCH widgets/a, body: {metadata: {uid: $uid.a}, spec: {args: [c]}}}
  - {send: PATCH widgets/a, body: {metadata: {uid: other}, spec: {size: 2}}, code: 422}
  - {send: PATCH widgets/a, body: {metadata: {resourceVersion: $first.a}, spec: {size: 2}}, code: 409}
  - {send: PATCH widgets/a, body: {metadata: {resourceVersion: $first.a, uid: other}, spec: {size: 2}}, code: 409}
  - {send: PATCH widgets/a, body: {metadata: {resourceVersion: $last.a, labels: {a: b}}}}
  - {send: PATCH widgets/a, body: {metadata: {labels: {a: null}}}}
  - {send: PATCH widgets/a, body: {metadata: {name: b}}, code: 400}
  - {send: PATCH widgets/b, body: {}, code: 404}
  - {send: POST widgets, body: {metadata: {name: end}}}

- name: a Secret's stringData becomes data
  steps:
  - {send: POST secrets, body: {metadata: {name: a}, data: {a: YQ==, b: YQ==}, stringData: {b: two}, unknown: 1}}
  - {send: PATCH secrets/a, body: {stringData: {b: two}}}
  - {send: PATCH secrets/a, body: {stringData: {c: three}}}
  - {send: "APPLY secrets/b?fieldManager=one", body: {metadata: {name: b}, stringData: {a: one, b: two}}, code: 201}
  - {send: "APPLY secrets/b?fieldManager=one", body: {metadata: {name: b}, stringData: {a: one, b: two}}}

- name: a built-in kind's fields have types
  steps:
  - {send: POST configmaps, body: {metadata: {name: a}, data: {a: 1}}, code: 400}
  - {send: POST configmaps, body: {metadata: {name: a}}}
  - {send: PATCH configmaps/a, body: {data: {a: 1}}, code: 422}
  - {send: "APPLY configmaps/a?fieldManager=one", body: {metadata: {name: a}, data: {a: 1}}, code: 500}
  - {send: "APPLY configmaps/a?fieldManager=one", body: {metadata: {name: a}, unknown: 1}, code: 500}
  - {send: "APPLY widgets/a?fieldManager=one", body: {metadata: {name: a}, spec: {unknown: 1}}, code: 500}

- name: a built-in kind's status
  show: [metadata.generation, metadata.resourceVersion, spec.replicas, status]
  steps:
  - send: POST deployments
    body:
      metadata: {name: a}
      spec: {replicas: 1, selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: [{name: a, image: a}]}}}
      status: {replicas: 1}
  - {send: PATCH deployments/a/status, body: {spec: {replicas: 2}, status: {replicas: 2}}}
  - {send: PATCH deployments/a, body: {status: {replicas: 3}}}
  - {send: PATCH deployments/a, body: {spec: {replicas: 3}}}

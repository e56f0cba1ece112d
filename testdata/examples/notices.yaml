- name: a Notice takes its copy with it
  steps:
  - apply: &sale {apiVersion: example.com/v1, kind: Notice, metadata: {name: sale}, spec: {text: Half price}}
    want:
    - {kind: Notice, metadata: {name: sale, finalizers: [example.com/notice]}}
    - {kind: ConfigMap, metadata: {namespace: board, name: default.sale}, data: {text: Half price}}
  - delete: [Notice sale]
    wantAbsent: [Notice, ConfigMap]

- name: even if it is deleted while the controller is down
  steps:
  - apply: *sale
  - restart: true
    delete: [Notice sale]
    wantAbsent: [Notice, ConfigMap]

- name: or has stopped decoding
  steps:
  - apply: *sale
  - patch: {kind: Notice, metadata: {name: sale}, spec: {text: [7]}}
    wantErrors: [cannot decode]
  - delete: [Notice sale]
    wantAbsent: [Notice, ConfigMap]

- name: another's finalizer is left, and the copy is not made again
  steps:
  - apply: {<<: *sale, metadata: {name: sale, finalizers: [example.com/theirs]}}
  - delete: [Notice sale]
    want: {kind: Notice, metadata: {name: sale, finalizers: [example.com/theirs]}}
    wantAbsent: [ConfigMap]

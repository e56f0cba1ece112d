- name: a manager's fields come and go
  watch: widgets
  steps:
  - {send: "APPLY widgets/a?fieldManager=one", body: &first {metadata: {name: a, labels: {a: b}}, spec: {size: 1, limits: {a: 1}}, status: {phase: Done}}, code: 201}
  - {send: "APPLY widgets/a?fieldManager=one", body: *first}
  - {send: PATCH widgets/a, body: {metadata: {labels: {c: d}}, spec: {limits: {b: 2}}}}
  - {send: "APPLY widgets/a?fieldManager=one", body: *first}
  - {send: "APPLY widgets/a?fieldManager=one", body: {metadata: {name: a}, spec: {colour: blue}}}
  - {send: "APPLY widgets/a?fieldManager=one", body: {metadata: {name: a}}}
  - {send: POST widgets, body: {metadata: {name: end}}}

- name: managers conflict unless one forces
  steps:
  - {send: "APPLY widgets/a?fieldManager=one", body: {metadata: {name: a}, spec: {size: 1, note: both}}, code: 201}
  - {send: "APPLY widgets/a?fieldManager=two", body: {metadata: {name: a}, spec: {size: 2}}, code: 409}
  - {send: "APPLY widgets/a?fieldManager=two&force=true", body: {metadata: {name: a}, spec: {size: 2, note: both}}}
  - {send: "APPLY widgets/a?fieldManager=one", body: {metadata: {name: a}}}
  - {send: PATCH widgets/a, body: {spec: {size: 3}}}
  - {send: "APPLY widgets/a?fieldManager=two", body: {metadata: {name: a}, spec: {size: 2}}, code: 409}
  - {send: "APPLY widgets/a?fieldManager=two", body: {metadata: {name: a}}}

- name: what was there before the first apply stays
  steps:
  - {send: POST widgets, body: {metadata: {name: a, labels: {a: b}}, spec: {size: 1, note: old}}}
  - {send: "APPLY widgets/a?fieldManager=one", body: {metadata: {name: a}, spec: {size: 2}}, code: 409}
  - {send: "APPLY widgets/a?fieldManager=one&force=true", body: {metadata: {name: a}, spec: {size: 2, note: old}}}
  - {send: "APPLY widgets/a?fieldManager=one&force=true", body: {metadata: {name: a}}}

- name: lists and maps merge as the schema says
  steps:
  - send: "APPLY widgets/a?fieldManager=one"
    body: {metadata: {name: a, finalizers: [a.io/a]}, spec: {args: [a], tags: [a], selector: {a: a}, parts: [{name: a}], extra: {a: {a: [1]}}}}
    code: 201
  - send: "APPLY widgets/a?fieldManager=two&force=true"
    body: {metadata: {name: a, finalizers: [a.io/b]}, spec: {args: [b], tags: [b], selector: {b: b}, parts: [{name: b}, {name: a, count: 2}], extra: {a: {b: [2]}}}}
  - {send: "APPLY widgets/a?fieldManager=one", body: {metadata: {name: a}}}
  - {send: "APPLY widgets/a?fieldManager=two", body: {metadata: {name: a}, spec: {parts: [{name: b}, {name: b}]}}, code: 500}

- name: a kind with no schema
  steps:
  - {send: "APPLY gadgets/applied?fieldManager=one", body: {metadata: {name: applied}, spec: {a: 1, list: [{name: a}]}, status: {a: 1}}, code: 201}
  - {send: "APPLY gadgets/applied?fieldManager=two&force=true", body: {metadata: {name: applied}, spec: {b: 1, list: [{name: b}]}}}
  - {send: "APPLY gadgets/applied?fieldManager=one", body: {metadata: {name: applied}}}

- name: status is applied apart
  steps:
  - {send: "APPLY widgets/a/status?fieldManager=one", body: {metadata: {name: a}, status: {count: 1}}, code: 404}
  - {send: "APPLY widgets/a?fieldManager=one", body: &main {metadata: {name: a}, spec: {size: 1}}, code: 201}
  - {send: "APPLY widgets/a/status?fieldManager=one", body: {metadata: {name: a, labels: {a: b}}, spec: {size: 2}, status: {count: 1, phase: One}}}
  - {send: "APPLY widgets/a?fieldManager=one", body: *main}
  - {send: "APPLY widgets/a/status?fieldManager=one", body: {metadata: {name: a}, status: {count: 1}}}

- name: what an apply needs
  steps:
  - {send: APPLY widgets/a, body: {metadata: {name: a}}, code: 422}
  - {send: "APPLY widgets/a?fieldManager=one", body: {metadata: {name: a, uid: other}}, code: 409}
  - {send: "APPLY widgets/a?fieldManager=one", body: {metadata: {name: b}}, code: 400}
  - {send: "APPLY widgets/a?fieldManager=one", body: {metadata: {name: a}, spec: {size: 1}}, code: 201}
  - {send: "APPLY widgets/a?fieldManager=one", body: {metadata: {name: a, uid: $uid.a}, spec: {size: 2}}}
  - {send: "APPLY widgets/a?fieldManager=one", body: {metadata: {name: a, uid: other}, spec: {size: 3}}, code: 422}
  - {send: "APPLY widgets/a?fieldManager=one", body: {metadata: {name: a, resourceVersion: $first.a}, spec: {size: 3}}, code: 409}
  - {send: "APPLY widgets/a?fieldManager=one", body: {metadata: {name: a, managedFields: [{manager: a}]}}, code: 400}
  - {send: "APPLY widgets/a?fieldManager=one", body: {kind: Gadget, metadata: {name: a}}, code: 400}

# The container has every field that a real server would default.
- name: a Deployment's containers, env and ports merge by key
  show: [metadata.generation, metadata.resourceVersion, spec.replicas, spec.template.spec.containers, spec.template.spec.nodeSelector]
  steps:
  - send: "APPLY deployments/a?fieldManager=one&force=true"
    code: 201
    body: &deployment
      metadata: {name: a, creationTimestamp: null}
      status: {}
      spec:
        replicas: 1
        strategy: {}
        selector: {matchLabels: {a: b}}
        template:
          metadata: {labels: {a: b}}
          spec:
            nodeSelector: {a: a}
            containers:
            - name: a
              image: a
              imagePullPolicy: Always
              terminationMessagePath: /a
              terminationMessagePolicy: File
              resources: {limits: {cpu: 1000m}}
              args: [a]
              env: [{name: A, value: a}]
              ports: [{containerPort: 53, protocol: TCP}]
  - {send: "APPLY deployments/a?fieldManager=one&force=true", body: *deployment}
  - send: "APPLY deployments/a?fieldManager=two&force=true"
    body:
      metadata: {name: a}
      spec:
        replicas: 2
        template: {spec: {nodeSelector: {b: b}, containers: [{name: a, args: [b], env: [{name: B, value: b}], ports: [{containerPort: 53, protocol: UDP}]}]}}
  - {send: "APPLY deployments/a?fieldManager=one&force=true", body: *deployment}
  - {send: "APPLY deployments/a?fieldManager=two&force=true", body: {metadata: {name: a}}}

- name: a port's protocol defaults in its key
  show: [spec.selector]
  steps:
  - {send: "APPLY services/a?fieldManager=one", body: {metadata: {name: a}, spec: {selector: {a: a}, ports: [{port: 80, targetPort: 80}]}}, code: 201}
  - {send: "APPLY services/a?fieldManager=two", body: {metadata: {name: a}, spec: {ports: [{port: 80, protocol: TCP, targetPort: 81}]}}, code: 409}
  - {send: "APPLY services/a?fieldManager=two&force=true", body: {metadata: {name: a}, spec: {selector: {b: b}}}}

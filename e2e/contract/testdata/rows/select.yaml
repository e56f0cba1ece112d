- name: an object enters and leaves a label selector
  watch: widgets?labelSelector=tier=web
  steps:
  - {send: POST widgets, body: {metadata: {name: a}}}
  - {send: POST widgets, body: {metadata: {name: b, labels: {tier: web}}}}
  - {send: PATCH widgets/a, body: {metadata: {labels: {tier: web}}}}
  - {send: PATCH widgets/a, body: {spec: {size: 1}}}
  - {send: PATCH widgets/a, body: {metadata: {labels: {tier: db}}, spec: {size: 2}}}
  - {send: "GET widgets?labelSelector=tier"}
  - {send: "GET widgets?labelSelector=tier!=web"}
  - {send: "GET widgets?labelSelector=tier%20in", code: 400}
  - {send: DELETE widgets/a}
  - {send: DELETE widgets/b}
  - {send: POST widgets, body: {metadata: {name: end, labels: {tier: web}}}}

- name: an object enters and leaves a field selector
  watch: widgets?fieldSelector=spec.colour=red
  steps:
  - {send: POST widgets, body: {metadata: {name: a}, spec: {colour: blue}}}
  - {send: POST widgets, body: {metadata: {name: b}, spec: {}}}
  - {send: PATCH widgets/a, body: {spec: {colour: red}}}
  - {send: PATCH widgets/b, body: {spec: {colour: blue}}}
  - {send: "GET widgets?fieldSelector=metadata.name=b"}
  - {send: "GET widgets?fieldSelector=metadata.name!=b,spec.colour=red"}
  - {send: "GET widgets?fieldSelector=spec.size=1", code: 400}
  - {send: POST widgets, body: {metadata: {name: end}, spec: {}}}

- name: field selectors of built-in kinds
  show: [metadata.name]
  steps:
  - {send: POST secrets, body: {metadata: {name: a}}}
  - {send: POST secrets, body: {metadata: {name: b}, type: example.com/b}}
  - {send: "GET secrets?fieldSelector=type=Opaque"}
  - {send: POST pods, body: {metadata: {name: a}, spec: {nodeName: a, containers: [{name: a, image: a}]}}}
  - {send: "GET pods?fieldSelector=spec.nodeName=a,status.phase!=Failed,status.podIP=,spec.serviceAccountName="}
  - {send: "GET pods?fieldSelector=spec.nodeName=b"}
  - {send: "GET services?fieldSelector=spec.type=NodePort,spec.clusterIP=None"}
  - {send: "GET namespaces?fieldSelector=status.phase=Terminating"}
  - {send: "GET namespaces?labelSelector=kubernetes.io/metadata.name=row-0"}
  - {send: "GET events?fieldSelector=reason=a,type=a,involvedObject.kind=a,involvedObject.namespace=a,involvedObject.name=a,involvedObject.uid=a"}
  - {send: "GET configmaps?fieldSelector=data.a=b", code: 400}

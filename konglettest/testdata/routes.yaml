- name: a route whose Service has gone says so
  steps:
  - wantSnapshot:
      Routes: [{Source: {Name: cart}, Rules: [{Backends: [{Service: {Name: cart, Port: 80}}]}]}]
  - delete: [Service cart]
    want:
      kind: HTTPRoute
      metadata: {name: cart}
      status: {parents: [{conditions: [{type: ResolvedRefs, reason: BackendNotFound}]}]}
    wantSnapshot: {Endpoints: []}

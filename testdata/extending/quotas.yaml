- name: a Quota limits its route, and closes it when broken
  steps:
  - apply: &quota
      apiVersion: example.com/v1
      kind: Quota
      metadata: {name: cart}
      spec: {perMinute: 3, targetRefs: [{group: gateway.networking.k8s.io, kind: HTTPRoute, name: cart}]}
    want: {kind: Quota, metadata: {name: cart}, status: {ancestors: [{conditions: [{type: Programmed, status: "True"}]}]}}
    wantSnapshot: &limited
      Routes: [{Rules: [{Fault: "", Plugins: [{Name: rate-limiting, Config: {minute: 3}}]}]}]
  - patch: {kind: Quota, metadata: {name: cart}, spec: {perMinute: 0}}
    wantSnapshot:
      Routes: [{Rules: [{Fault: "Quota default/cart is broken: spec.perMinute must be at least 1"}]}]

- name: its CRD may come and go
  steps:
  - uninstall: [Quota]
    wantSnapshot: &open {Routes: [{Rules: [{Fault: "", Plugins: []}]}]}
  - {install: [Quota], apply: *quota, wantSnapshot: *limited}
  - {uninstall: [Quota], wantSnapshot: *open}

- name: one that does not decode is told so
  steps:
  - apply: *quota
  - patch: {kind: Quota, metadata: {name: cart}, spec: {perMinute: many}}
    want: {kind: Quota, metadata: {name: cart}, status: {ancestors: [{conditions: [{type: Accepted, status: "False", reason: Invalid}]}]}}
    wantEvents:
    - "Quota default/cart Warning KongConfigurationTranslationFailed: cannot decode Quota default/cart"
    - "HTTPRoute default/cart Warning KongConfigurationTranslationFailed: Quota default/cart is broken"

- name: what others have written to its status stays
  steps:
  - apply:
      <<: *quota
      status:
        used: 7
        ancestors: [&theirs {ancestorRef: {name: theirs}, controllerName: example.com/other, note: kept, conditions: []}]
    want: {kind: Quota, metadata: {name: cart}, status: {used: 7, ancestors: [*theirs, {ancestorRef: {kind: Gateway, name: edge}}]}}
  - delete: [HTTPRoute cart]
    want:
      kind: Quota
      metadata: {name: cart}
      status: {used: 7, ancestors: [*theirs, {ancestorRef: {kind: HTTPRoute}, note: null, conditions: [{type: Accepted, reason: TargetNotFound}]}]}

- name: sources carry their newest labels and annotations
  steps:
  - apply: *quota
  - patch:
    - {kind: Quota, metadata: {name: cart, labels: {tier: gold}}}
    - {kind: HTTPRoute, metadata: {name: cart, annotations: {note: hello}}}
    wantSnapshot:
      Routes: [{Source: {Annotations: {note: hello}}, Rules: [{Plugins: [{Source: {Labels: {tier: gold}}}]}]}]

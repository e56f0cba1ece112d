# Each port has one backend that answers. The other is missing on 9053, and has no pod on 9054.
manifests:
  - kind: Gateway
    metadata: {name: edge}
    spec: {gatewayClassName: kong, listeners: [{name: one, protocol: UDP, port: 9053}, {name: two, protocol: UDP, port: 9054}]}
  - {apiVersion: v1, kind: Service, metadata: {name: idle}, spec: {ports: [{name: udp, port: 53, protocol: UDP}]}}
  - {kind: UDPRoute, metadata: {name: one}, spec: {parentRefs: [{name: edge, port: 9053}], rules: [{backendRefs: [{name: a, port: 53}, {name: missing, port: 53}]}]}}
  - {kind: UDPRoute, metadata: {name: two}, spec: {parentRefs: [{name: edge, port: 9054}], rules: [{backendRefs: [{name: a, port: 53}, {name: idle, port: 53}]}]}}
refused: [UDPRoute default/one]

- name: the oldest route wins a port
  kongs: [traditional, expressions]
  routes:
  - {source: {kind: TCPRoute, name: old}, bindings: [{protocol: TCP, port: 53, targetPort: 9053}]}
  - {source: {kind: TCPRoute, name: new}, bindings: [{protocol: TCP, port: 53, targetPort: 9053}, {protocol: TCP, port: 9000}]}
  - {source: {kind: UDPRoute}, bindings: [{protocol: UDP, port: 53, targetPort: 9053}]}

- name: TLS by server name
  kongs: [traditional, traditional_compatible, expressions 3.4, expressions]
  routes:
  - {source: {kind: TLSRoute, name: pass}, bindings: [{protocol: TLS, port: 9443, passthrough: true, hostnames: [a.example, b.example]}]}
  - {source: {kind: TLSRoute, name: wild}, bindings: [{protocol: TLS, port: 9443, hostnames: ["*.example"]}]}

- name: an exact server name has the port, which ranks it above a wildcard
  kongs: [traditional_compatible]
  routes:
  - {source: {kind: TLSRoute}, bindings: [{protocol: TLS, port: 9443, hostnames: ["*.example", a.test]}]}

- name: before 3.7 a server name is tested only beside a port
  kongs: [traditional_compatible 3.6, traditional_compatible 3.7]
  routes:
  - {source: {kind: TLSRoute}, bindings: [{protocol: TLS, port: 9443, hostnames: [a.example]}]}

- name: TLS beside TCP tests the port, with and without port_maps
  kongs: ["traditional_compatible 443:9443"]
  routes:
  - {source: {kind: TLSRoute}, bindings: [{protocol: TLS, port: 443, targetPort: 9443, hostnames: [a.example]}]}
  - {source: {kind: TCPRoute}, bindings: [{protocol: TCP, port: 9000}], rules: [{fault: broken}]}

- name: TCPIngress and UDPIngress
  kongs: [traditional, expressions]
  routes:
  - source: {kind: Ingress}
  - {source: {kind: TCPIngress}, bindings: [{protocol: TCP, port: 9000}]}
  - {source: {kind: TCPIngress, name: sni}, bindings: [{protocol: TLS, port: 9443, hostnames: [a.example]}], options: {protocols: [tls_passthrough]}}
  - {source: {kind: UDPIngress}, bindings: [{protocol: UDP, port: 9999}]}

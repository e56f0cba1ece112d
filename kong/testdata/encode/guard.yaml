- name: an unmapped Gateway stays on every port when a younger one brings its own
  kongs: [expressions @8000 @8001]
  routes:
  - {source: {name: older}, bindings: [{protocol: HTTP, port: 80, gateway: {name: older}}]}
  - {source: {name: younger}, bindings: [{protocol: HTTP, port: 8001, gateway: {name: younger}, hostnames: [y.example]}]}

- name: without Lua, a route rules out the ports of other listeners
  kongs: [expressions nolua @8000 @8001]
  routes:
  - {source: {name: one}, bindings: [{protocol: HTTP, port: 80, targetPort: 8000}]}
  - {source: {name: two}, bindings: [{protocol: HTTP, port: 8001}]}
  - {source: {name: nowhere}, bindings: [{protocol: HTTP, port: 82}]}

- name: the marking snippet keeps out of a global function that is for streams
  plugins: [{name: pre-function, protocols: [tcp], config: {log: [-- theirs]}}]
  routes:
  - bindings: [{protocol: HTTP, port: 80}, {protocol: HTTP, port: 81}]

- name: a lone scheme in an annotation mentions the port
  routes:
  - {source: {kind: Ingress, name: plain}, options: {protocols: [http]}}
  - {source: {kind: Ingress, name: secure}, options: {protocols: [grpcs]}, rules: [{matches: [{path: /a}]}]}

- name: a guarded match that cannot be tested is widened
  kongs: [expressions, traditional_compatible]
  routes:
  - rules:
    - fault: told already
      matches:
      - {pathType: Regex, path: '(?i)/a\.bc?/{x}'}
      - {pathType: Regex, path: '/a|/b{'}
      - {path: /c//d/../e}
      - {pathType: Exact, path: /100%}
  - source: {kind: GRPCRoute}
    rules: [{fault: told already, matches: [{grpcMethod: {type: RegularExpression, service: pay\.v1.*, method: "("}}]}]

- name: a host that Kong would refuse costs only itself
  kongs: [traditional]
  routes:
  - {source: {kind: Ingress}, bindings: [{hostnames: [a.example]}], options: {hostAliases: [b-.example, 1.2.3.999, 192.0.2.1]}}

- name: a redirect that takes the plain requests of a match is no rival, and a second default backend is
  kongs: [expressions, traditional]
  routes:
  - {source: {name: redirect}, bindings: [{protocol: HTTP, port: 80, hostnames: [a.example]}], rules: [{redirect: {scheme: https}}]}
  - {source: {name: site}, bindings: [{protocol: HTTP, port: 80, hostnames: [a.example]}, {protocol: HTTPS, port: 443, hostnames: [a.example]}]}
  - {source: {kind: Ingress, name: first}, default: true}
  - {source: {kind: Ingress, name: second}, default: true, rules: [{backends: [{source: {name: other}}]}]}

- name: a cluster plugin pairs within the namespace that it was named in
  kongs: [traditional]
  consumers:
  - {username: far, source: {namespace: far}, plugins: [{name: rate-limiting, source: &cluster {kind: KongClusterPlugin, name: limit}, config: &limit {minute: 1}}]}
  - {username: granted, source: {namespace: far}, plugins: [{name: rate-limiting, source: *cluster, config: *limit, namedIn: near}]}
  routes:
  - {source: {name: all}, rules: [{plugins: [{name: rate-limiting, source: *cluster, config: *limit}]}]}
  - {source: {namespace: near}, rules: [{matches: [{path: /a}], plugins: [{name: rate-limiting, source: *cluster, config: *limit}]}]}

- name: a guard whose consumer is withheld does not override a global one
  kongs: [traditional]
  plugins: [{name: rate-limiting, source: {name: strict}, config: {minute: 1}}]
  withheldPlugins: [&lax {name: rate-limiting, source: {kind: KongPlugin, namespace: ns, name: lax}, config: {minute: 99}}]
  routes:
  - rules: [{plugins: [*lax]}]

- name: a stream is served with a warning if its plugin guards nothing, or its port is shared
  kongs: [expressions enterprise]
  routes:
  - {source: {kind: TCPRoute}, bindings: [{protocol: TCP, port: 53}], rules: [{plugins: [{name: file-log}]}]}
  - {source: {kind: UDPRoute}, bindings: [{protocol: UDP, port: 53}], rules: [{plugins: [{name: custom, protocols: [udp]}]}]}
  - {source: {kind: TCPRoute, name: unknown}, bindings: [{protocol: TCP, port: 54}], rules: [{plugins: [{name: custom, source: {name: bare}}]}]}

- name: routes are warned where pooled connections cannot be kept apart
  kongs: [traditional nolua, traditional]
  endpoints:
  - {service: {namespace: ns, name: pod, port: 80}, targets: &pod [{host: 192.0.2.1, port: 443}]}
  - {service: {namespace: ns, name: careless, port: 80}, targets: *pod}
  routes:
  - source: {name: one}
    rules: [{matches: [{path: /1}], backends: [{source: {name: one}, options: {tls: {hostname: a.example, caCertificates: [{pem: first}]}}}]}]
  - source: {name: two}
    rules: [{matches: [{path: /2}], backends: [{source: {name: two}, options: {tls: {hostname: a.example, caCertificates: [{pem: second}]}}}]}]
  - source: {name: alone}
    rules: [{matches: [{path: /3}], backends: [{source: {name: alone}, options: {tls: {hostname: b.example}}}]}]
  - source: {name: pod}
    rules: [{matches: [{path: /4}], backends: [{source: {name: pod}, options: {tls: {hostname: c.example}}}]}]
  - source: {name: careless}
    rules: [{matches: [{path: /5}], backends: [{source: {name: careless}, options: {protocol: https}}]}]

- name: a guarded match on a parameter that is true gets a warning
  routes:
  - rules:
    - {matches: [{query: [{name: debug, value: "true"}]}], plugins: [{name: key-auth}]}

- name: weights are exact, and draining pods get none
  endpoints:
  - service: {namespace: ns, name: web, port: 80}
    targets: [{host: 192.0.2.1, port: 80}, {host: 192.0.2.2, port: 80}, {host: "2001:db8::3", port: 80}, {host: 192.0.2.4, port: 80, draining: true}]
  - {service: {namespace: ns, name: canary, port: 80}, targets: [{host: canary.example, port: 80}]}
  routes:
  - rules:
    - {matches: [{path: /split}], backends: [{weight: 70}, {source: {name: canary}, weight: 30}]}
    - {matches: [{path: /off}], backends: [{}, {source: {name: canary}, weight: -1}]}

- name: a backend that did not resolve fails its share
  endpoints:
  - {service: {namespace: ns, name: web, port: 80}, targets: [{host: 192.0.2.1, port: 80}, {host: 192.0.2.2, port: 80}]}
  routes:
  - rules:
    - {matches: [{path: /half}], backends: [{}, {source: {name: missing}}]}
    - {matches: [{path: /all}], backends: [{source: {name: missing}}]}
    - {matches: [{path: /own}], backends: [], plugins: [{name: request-termination, config: {status_code: 418}}]}

- name: backend annotations and policies
  routes:
  - rules:
    - backends:
      - options:
          protocol: https
          path: /base dir
          hostHeader: web.example
          connectTimeout: 1500000
          readTimeout: 2000000000
          retries: 0
          upstream: {config: {algorithm: least-connections, slots: 100}}
          tls: {verify: true, verifyDepth: 2, clientCertificate: {}, caCertificates: [{pem: root}]}
    - {matches: [{path: /slow}], backendTimeout: 0}
    - {matches: [{path: /quick}], backendTimeout: 500000000}

- name: a BackendTLSPolicy's name is sent and verified
  caCertificates: [{pem: root, id: 11111111-1111-4111-8111-111111111111}]
  routes:
  - rules: [{backends: &policy [{options: {tls: {hostname: web.example, caCertificates: [{pem: root}, {pem: old, notAfter: "2020-01-01T00:00:00Z"}]}}}]}]
  - {source: {kind: TLSRoute}, bindings: [{protocol: TLS, port: 9443, hostnames: [a.example]}], rules: [{backends: *policy}]}

- name: a rule fails when what it needs is set aside
  aside: [{kind: Service, name: bad}, {kind: KongUpstreamPolicy, name: policy}, {kind: Secret, name: cert}, {kind: Secret, name: root}]
  routes:
  - {source: {name: service}, rules: [{backends: [{}, {source: {name: bad}}]}]}
  - {source: {name: policy}, rules: [{backends: [{options: {upstream: {}}}]}]}
  - {source: {name: client}, rules: [{backends: [{options: {protocol: https, tls: {clientCertificate: {}}}}]}]}
  - {source: {name: ca}, rules: [{backends: [{options: {tls: {hostname: web.example, caCertificates: [{pem: root}]}}}]}]}

- name: certificates
  aside: [{kind: Secret, name: bad}]
  serverNames:
  - {name: a.example, certificate: &shared {source: {uid: 22222222-2222-4222-8222-222222222222}}}
  - {name: "*", certificate: *shared}
  - {name: "*.copy.example", certificate: {source: {name: copy, uid: 22222222-2222-4222-8222-222222222222}}}
  - {name: bad.example, certificate: {source: {name: bad}}}
  - {name: vault.example, certificate: {source: {name: vault}, chain: "{vault://env/a}", key: "{vault://env/b}"}}
  - {name: 192.0.2.1, certificate: *shared}
  caCertificates:
  - {pem: one, id: 33333333-3333-4333-8333-333333333333}
  - {pem: one, id: 44444444-4444-4444-8444-444444444444, source: {name: same-certificate}}
  - {pem: two, id: 33333333-3333-4333-8333-333333333333, source: {name: same-id}}
  - {pem: expired, notAfter: "2020-01-01T00:00:00Z"}

- name: plugins pair with consumers
  kongs: [traditional]
  consumers:
  - {username: consumer, plugins: [&limit {name: rate-limiting, instanceName: limit, config: {minute: 1}}, {name: correlation-id}]}
  - {customID: only-id, plugins: [*limit]}
  routes:
  - rules:
    - plugins: [*limit, {name: rate-limiting, source: {name: everybody}, config: {minute: 9}}, &auth {name: key-auth, protocols: [http]}, *auth]
      backends: [{options: {plugins: [*limit, {name: acl, disabled: true, config: {allow: [a]}}]}}]

- name: instance names are KIC's
  kongs: [traditional]
  routes:
  - source: {kind: Ingress, namespace: default, name: httpbin}
    rules: [{plugins: [{name: correlation-id, instanceName: example}], backends: [{source: {name: httpbin}}]}]

- name: a rule fails without its plugin
  aside: [{kind: KongPlugin, name: key-auth}]
  routes:
  - {source: {name: aside}, rules: [{plugins: [{name: key-auth}]}]}
  - {source: {name: absent}, rules: [{backends: [{options: {plugins: [{name: openid-connect}]}}]}]}
  - {source: {name: twice}, rules: [{plugins: [{name: jwt}, {name: jwt, source: {name: again}}]}]}

- name: a consumer is left out without its plugin, which does not spread
  aside: [{kind: KongPlugin, name: correlation-id}]
  consumers:
  - {username: gone, plugins: [{name: correlation-id}, {name: request-termination}], credentials: [{type: key-auth, config: {key: gone}}]}
  routes:
  - rules: [{plugins: [{name: request-termination}]}]

- name: nor does the plugin of a consumer that the controller left out
  withheldPlugins: [{name: request-termination, source: {kind: KongPlugin, namespace: ns, name: request-termination}}]
  routes:
  - rules: [{plugins: [{name: request-termination}]}]

- name: a refused global plugin holds back the config
  aside: [{kind: KongPlugin, name: key-auth}]
  plugins: [{name: key-auth}]

- name: so do two global plugins of one name
  plugins: [{name: jwt}, {name: jwt, source: {name: again}}]

- name: a username cannot stand for another consumer's ID
  consumers:
  - {username: a2f0c93f-6ecc-5e48-810e-fec9aacfe5a9, source: {name: impostor}}
  - {username: owner, credentials: [{type: key-auth, config: {key: owned}}]}
  - {username: 72c57adb-cee3-5b1f-811b-cfdbf99192c3}

- name: credentials
  kongs: [expressions -hmac-auth]
  aside: [{kind: Secret, name: bad}]
  consumers:
  - username: all
    credentials:
    - {type: key-auth, config: {key: k}}
    - {type: key-auth, source: {name: bad}, config: {key: bad}}
    - {type: basic-auth, config: {username: u, password: p, consumer: other}}
    - {type: basic-auth, source: {name: vault}, config: {username: v, password: "{vault://env/x}"}}
    - {type: hmac-auth, config: {username: u, secret: s}}
    - {type: jwt, config: {key: k, algorithm: HS256, secret: s}}
    - {type: oauth2, config: {name: app, client_id: c, client_secret: s}}
    - {type: acl, config: {group: g}}
    - {type: acl, source: {name: again}, config: {group: g}}

- name: groups and mtls-auth need Enterprise
  kongs: [traditional, traditional enterprise]
  consumerGroups:
  - {name: gold, plugins: [&gold {name: rate-limiting, source: {name: gold}, config: {minute: 5}}, {name: request-termination, source: {name: group-wide}}]}
  - {name: gold, source: {name: twin}}
  consumers:
  - {username: member, groups: [gold], credentials: [{type: mtls-auth, config: {subject_name: member}}]}
  routes:
  - rules: [{plugins: [*gold]}]

- name: the members of a refused group do not escape its plugins
  kongs: [traditional enterprise]
  consumerGroups:
  - {name: limited, plugins: [{name: rate-limiting, source: {name: one}}, {name: rate-limiting, source: {name: two}}]}
  consumers:
  - {username: member, groups: [limited]}

- name: the plugin of a consumer that the controller left out does not spread
  kongs: [traditional]
  withheldPlugins: [&held {name: request-termination, source: {kind: KongPlugin, namespace: ns, name: ban}}]
  routes:
  - rules: [{plugins: [*held]}]

- name: holders in two namespaces meet only if one is in the plugin's
  routes:
  - source: {name: home, namespace: shared}
    rules: [{matches: [{path: /home}], plugins: [&granted {name: rate-limiting, source: {namespace: shared}, config: {minute: 1}}]}]
  - source: {name: away}
    rules: [{matches: [{path: /away}], plugins: [*granted]}]
  consumers:
  - {username: guest, source: {namespace: other}, plugins: [*granted]}

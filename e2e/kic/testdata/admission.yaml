# Each scenario has its own namespace, NS. Names and keys are unique across all.
- name: a plugin config that Kong refuses is denied
  steps:
  - apply: {kind: KongPlugin, metadata: {name: p}, plugin: key-auth, config: {keys: [a]}}
    denied: "KongPlugin NS/p: Kong refused the plugin: config.keys: unknown field"
  - apply: {kind: KongPlugin, metadata: {name: p}, plugin: key-auth, config: {key_names: [a]}}
  - apply: {kind: KongPlugin, metadata: {name: p}, plugin: key-auth, config: {keys: [a]}}
    denied: unknown field
  - delete: KongPlugin p

- name: a cluster plugin is checked only if it is ours
  steps:
  - apply: {kind: KongClusterPlugin, metadata: {name: p}, plugin: key-auth, config: {keys: [a]}}
    denied: "KongClusterPlugin p: Kong refused"
  - apply: {kind: KongClusterPlugin, metadata: {name: p, annotations: {kubernetes.io/ingress.class: other}}, plugin: key-auth, config: {keys: [a]}}
  - apply: {kind: KongClusterPlugin, metadata: {name: p}, plugin: key-auth, config: {keys: [a]}}
    denied: Kong refused

- name: a plugin that is already broken can be relabelled and disabled
  steps:
  - apply: {kind: KongPlugin, metadata: {name: p, labels: {unchecked: ""}}, plugin: key-auth, config: {keys: [a]}}
  - apply: {kind: KongPlugin, metadata: {name: p}, plugin: key-auth, config: {keys: [a]}}
  - apply: {kind: KongPlugin, metadata: {name: p}, plugin: key-auth, config: {keys: [a]}, disabled: true}
  - apply: {kind: KongPlugin, metadata: {name: p}, plugin: key-auth, config: {keys: [a]}}
    denied: Kong refused

- name: a plugin may come before its Secret
  steps:
  - apply: {kind: KongPlugin, metadata: {name: p}, plugin: rate-limiting, configFrom: {secretKeyRef: {name: s, key: config}}}
    warned: "KongPlugin NS/p has no config yet: Secret NS/s"
  - apply: {kind: Secret, metadata: {name: s}, stringData: {config: "minute: hunter2"}}
    denied: "KongPlugin NS/p: Kong refused the plugin: config.minute"
  - apply: {kind: Secret, metadata: {name: s}, stringData: {config: "minute: [hunter2"}}
    denied: neither JSON nor YAML
  - apply: {kind: Secret, metadata: {name: s}, stringData: {config: "minute: 5"}}
  - apply: {kind: Secret, metadata: {name: s}, stringData: {config: "minute: hunter2"}}
    denied: Kong refused

- name: a Secret may come before its plugin
  steps:
  - apply: {kind: Secret, metadata: {name: s}, stringData: {bad: '"hunter2"', good: "5"}}
  - apply: {kind: KongPlugin, metadata: {name: p}, plugin: rate-limiting, configPatches: [{path: /minute, valueFrom: {secretKeyRef: {name: s, key: bad}}}]}
    denied: "Kong refused the plugin: config.minute"
  - apply: {kind: KongPlugin, metadata: {name: p}, plugin: rate-limiting, configPatches: [{path: /minute, valueFrom: {secretKeyRef: {name: s, key: good}}}]}

- name: a username and a custom ID are unique across namespaces
  steps:
  - apply: {kind: KongConsumer, metadata: {name: a, namespace: default}, username: ann, custom_id: "1"}
  - apply: {kind: KongConsumer, metadata: {name: b}, username: ann}
    denied: the username of KongConsumer NS/b is already used by KongConsumer default/a
  - apply: {kind: KongConsumer, metadata: {name: b}, username: bob, custom_id: "1"}
    denied: the custom_id of KongConsumer NS/b is already used
  - apply: {kind: KongConsumer, metadata: {name: b, annotations: {kubernetes.io/ingress.class: other}}, username: ann}
  - apply: {kind: KongConsumer, metadata: {name: a, namespace: default}, username: anne, custom_id: "1"}
  - apply: {kind: KongConsumer, metadata: {name: b}, username: ann}
  - apply: {kind: KongConsumer, metadata: {name: b}, username: anne}
    denied: already used

- name: a duplicate credential is denied on whichever comes last
  steps:
  - apply: {kind: KongConsumer, metadata: {name: a}, username: cat, credentials: [a]}
  - apply: {kind: Secret, metadata: {name: a, labels: {konghq.com/credential: key-auth}}, stringData: {key: hunter2-a}}
  - apply: {kind: Secret, metadata: {name: b, labels: {konghq.com/credential: key-auth}}, stringData: {key: hunter2-a}}
  - apply: {kind: KongConsumer, metadata: {name: b}, username: dan, credentials: [b]}
    denied: the key-auth key of Secret NS/b, a credential of KongConsumer NS/b, is already used by KongConsumer NS/a
  - apply: {kind: KongConsumer, metadata: {name: c}, username: eve, credentials: [c]}
  - apply: {kind: Secret, metadata: {name: c, labels: {konghq.com/credential: key-auth}}, stringData: {key: hunter2-a}}
    denied: the key-auth key of Secret NS/c, a credential of KongConsumer NS/c, is already used by KongConsumer NS/a
  - apply: {kind: Secret, metadata: {name: c, labels: {konghq.com/credential: key-auth}}, stringData: {key: hunter2-c}}
  - apply: {kind: Secret, metadata: {name: a, labels: {konghq.com/credential: key-auth}}, stringData: {key: hunter2-c}}
    denied: already used by KongConsumer NS/c
  - apply: {kind: Secret, metadata: {name: a, labels: {konghq.com/credential: key-auth}}, stringData: {key: hunter2-a, ttl: "9"}}
  - apply: {kind: KongConsumer, metadata: {name: a}, username: cat, credentials: [a, b]}
    denied: already used by KongConsumer NS/a
  - apply: {kind: KongConsumer, metadata: {name: a}, username: cat, credentials: [b]}

- name: a credential that is in use cannot be broken
  steps:
  - apply: {kind: Secret, metadata: {name: s, labels: {konghq.com/credential: key-auth}}, stringData: {key: hunter2-live}}
  - apply: {kind: KongConsumer, metadata: {name: a}, username: ivy, credentials: [s, later]}
  - apply: {kind: Secret, metadata: {name: s, labels: {konghq.com/credential: key-auth}}, stringData: {key: "", apikey: hunter2-live}}
    denied: 'KongConsumer NS/a would lose a credential: Secret NS/s: its key "key" is missing or empty'
  - apply: {kind: Secret, metadata: {name: s, labels: {konghq.com/credential: keyauth}}, stringData: {key: hunter2-live}}
    denied: would lose a credential
  - apply: {kind: Secret, metadata: {name: later, labels: {konghq.com/credential: key-auth}}, stringData: {apikey: hunter2-later}}

- name: consumers may share an ACL group but not a key
  steps:
  - apply: {kind: KongConsumer, metadata: {name: a}, username: fay, credentials: [s]}
  - apply: {kind: KongConsumer, metadata: {name: b}, username: gus, credentials: [s]}
  - apply: {kind: Secret, metadata: {name: s, labels: {konghq.com/credential: key-auth}}, stringData: {key: hunter2-s}}
    denied: already used by KongConsumer NS/b
  - apply: {kind: Secret, metadata: {name: s, labels: {konghq.com/credential: acl}}, stringData: {group: staff}}

- name: consumers that already clash can be changed and deleted
  steps:
  - apply: {kind: KongConsumer, metadata: {name: a}, username: hal}
  - apply: {kind: KongConsumer, metadata: {name: b, labels: {unchecked: ""}}, username: hal}
  - apply: {kind: KongConsumer, metadata: {name: b}, username: hal, custom_id: "2"}
  - apply: {kind: KongConsumer, metadata: {name: a}, username: hal, custom_id: "3"}
  - delete: KongConsumer b

- name: other kinds pass
  steps:
  - apply: {kind: Service, metadata: {name: web}, spec: {ports: [{port: 80}]}}
  - apply: {kind: Secret, metadata: {name: s}, stringData: {password: hunter2}}

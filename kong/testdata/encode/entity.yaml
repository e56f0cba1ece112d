- name: a plugin needs the vault that it names, and a licence needs Enterprise
  kongs: [expressions, expressions enterprise]
  entities:
  - {source: {kind: KongVault, name: settings}, type: vaults, fields: {name: env, prefix: settings, config: {prefix: SETTING_}}}
  - {source: {kind: KongVault, name: cloud}, type: vaults, fields: {name: aws, prefix: cloud}}
  - {source: {kind: KongVault, name: clash}, type: vaults, fields: {name: env, prefix: env}}
  - {source: {kind: KongLicense, name: licence}, type: licenses, fields: {payload: signed}}
  routes:
  - {source: {name: served}, rules: [{plugins: [{name: rate-limiting, config: {minute: 1, redis: {username: "{vault://env/user}", password: "{vault://settings/redis}"}}}]}]}
  - {source: {name: cloud}, rules: [{matches: [{path: /cloud}], plugins: [{name: rate-limiting, source: {name: cloud}, config: {minute: 1, redis: {password: "{vault://cloud/redis}"}}}]}]}

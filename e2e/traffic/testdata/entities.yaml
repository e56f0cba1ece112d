# Kong has a TMPDIR in its environment, and the vault's prefix supplies the start of that name.
- name: a plugin reads a vault, and its route fails without that vault
  routers: [expressions, traditional]
  needsKong: &vaults the model has no vaults or custom entities
  manifests:
    - &vault {apiVersion: configuration.konghq.com/v1alpha1, kind: KongVault, metadata: {name: folders}, spec: {backend: env, prefix: folders, config: {prefix: TMP}}}
    - apiVersion: configuration.konghq.com/v1
      kind: KongPlugin
      metadata: {name: tell}
      plugin: rate-limiting
      config: {minute: 1000, redis: {password: "{vault://folders/dir}"}}
    - apiVersion: configuration.konghq.com/v1
      kind: KongPlugin
      metadata: {name: show}
      plugin: post-function
      config:
        access:
          - |
            local value = kong.vault.get("{vault://folders/dir}")
            kong.service.request.set_header("Found", tostring(value ~= nil and value:sub(1, 1) == "/"))
    - kind: HTTPRoute
      metadata: {name: shop, annotations: {konghq.com/plugins: "tell, show"}}
      spec: {parentRefs: [{name: edge}], rules: [{backendRefs: [{name: a, port: 80}]}]}
  requests:
    - &found {url: "http://shop.example/", want: {status: 200, pod: a, requestHeaders: {Found: "true"}}}
  then:
    - delete: [KongVault folders]
      refused: [KongPlugin default/tell, HTTPRoute default/shop]
      told: {KongPlugin default/tell: 'names the vault "folders"'}
      requests:
        - &failed {url: "http://shop.example/", want: {status: 500}}
    - manifests: [{apiVersion: configuration.konghq.com/v1alpha1, kind: KongVault, metadata: {name: folders}, spec: {backend: env, prefix: folders, config: {suffix: x}}}]
      refused: [KongVault folders, KongPlugin default/tell, HTTPRoute default/shop]
      told: {KongVault folders: "Kong refused the vault: config.suffix"}
      requests: [*failed]
    - manifests: [*vault]
      requests: [*found]

- name: a custom entity or a licence that Kong will not take costs only itself
  routers: [expressions]
  needsKong: *vaults
  manifests:
    - {kind: HTTPRoute, metadata: {name: shop}, spec: {parentRefs: [{name: edge}], rules: [{backendRefs: [{name: a, port: 80}]}]}}
    - {apiVersion: configuration.konghq.com/v1alpha1, kind: KongLicense, metadata: {name: licence}, rawLicenseString: "{}"}
    - {<<: &custom {apiVersion: configuration.konghq.com/v1alpha1, kind: KongCustomEntity}, metadata: {name: sound}, spec: {controllerName: kong, type: key_sets, fields: {name: keys}}}
    - {<<: *custom, metadata: {name: unknown}, spec: {controllerName: kong, type: degraphql_routes, fields: {uri: /me}}}
    - {<<: *custom, metadata: {name: invalid}, spec: {controllerName: kong, type: key_sets, fields: {title: keys}}}
  refused: [KongLicense licence, KongCustomEntity default/unknown, KongCustomEntity default/invalid]
  told:
    KongLicense licence: needs Kong Enterprise
    KongCustomEntity default/unknown: has no entities of the type
    KongCustomEntity default/invalid: "title: unknown field"
  requests:
    - &served {url: "http://shop.example/", want: {status: 200, pod: a}}
  then:
    - manifests: [{<<: *custom, metadata: {name: twin}, spec: {controllerName: kong, type: key_sets, fields: {name: keys}}}]
      refused: [KongLicense licence, KongCustomEntity default/unknown, KongCustomEntity default/invalid, KongCustomEntity default/twin]
      requests: [*served]

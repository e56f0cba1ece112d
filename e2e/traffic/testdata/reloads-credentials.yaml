# Credentials count as soon as Kong has stored a config, while its routes and plugins are
# still the old ones. Each client here is turned away before its change and after it.

- name: a group or a key that is taken away does not meet a plugin that is relaxed with it
  needsKong: the model has no consumers
  routers: &all [expressions, traditional_compatible, traditional]
  manifests:
    - &auth {apiVersion: configuration.konghq.com/v1, kind: KongPlugin, metadata: {name: auth}, plugin: key-auth}
    - &staffOnly {apiVersion: configuration.konghq.com/v1, kind: KongPlugin, metadata: {name: acl}, plugin: acl, config: {allow: [staff]}}
    - &evesKey {apiVersion: v1, kind: Secret, metadata: &key {name: eve, labels: {konghq.com/credential: key-auth}}, stringData: {key: eves}}
    - &annsKey {apiVersion: v1, kind: Secret, metadata: {name: ann, labels: {konghq.com/credential: key-auth}}, stringData: {key: anns}}
    - {apiVersion: v1, kind: Secret, metadata: {name: contractors, labels: {konghq.com/credential: acl}}, stringData: {group: contractors}}
    - {apiVersion: v1, kind: Secret, metadata: {name: staff, labels: {konghq.com/credential: acl}}, stringData: {group: staff}}
    - &contractor {apiVersion: configuration.konghq.com/v1, kind: KongConsumer, metadata: {name: eve}, username: eve, credentials: [eve, contractors]}
    - {apiVersion: configuration.konghq.com/v1, kind: KongConsumer, metadata: {name: ann}, username: ann, credentials: [ann, staff]}
    - {kind: HTTPRoute, metadata: {name: shop, annotations: {konghq.com/plugins: "auth,acl"}}, spec: &toA {parentRefs: [{name: edge}], rules: [{backendRefs: [{name: a, port: 80}]}]}}
  requests: &forbidden [{url: "http://shop.example/", headers: {apikey: eves}, want: {status: 403}}]
  then:
    - manifests:
        - &widened {apiVersion: configuration.konghq.com/v1, kind: KongPlugin, metadata: {name: acl}, plugin: acl, config: {allow: [staff, contractors]}}
        - &groupless {apiVersion: configuration.konghq.com/v1, kind: KongConsumer, metadata: {name: eve}, username: eve, credentials: [eve]}
      meanwhile: &onlyAnn
        - &eve {url: "http://shop.example/{n}", headers: {apikey: eves}, only: [401, 403]}
        - {url: "http://shop.example/{n}", headers: {apikey: anns}, only: [200 a]}
      requests: *forbidden
    - manifests: [*staffOnly, *contractor]
      meanwhile: *onlyAnn
      requests: *forbidden
    - manifests: [*widened, {apiVersion: v1, kind: Secret, metadata: *key, stringData: {key: fresh}}]
      meanwhile: *onlyAnn
      requests:
        - {url: "http://shop.example/", headers: {apikey: eves}, want: {status: 401}}
        - {url: "http://shop.example/", headers: {apikey: fresh}, want: {status: 200, pod: a}}
    - manifests: [*staffOnly, *evesKey, *groupless]
      requests: *forbidden
    - manifests: # She joins a group as it goes on a deny list.
        - {apiVersion: configuration.konghq.com/v1, kind: KongPlugin, metadata: {name: acl}, plugin: acl, config: {deny: [contractors]}}
        - *contractor
      meanwhile: *onlyAnn
      requests: *forbidden

- name: a new key does not meet a route that goes as it comes
  routers: *all
  ballast: 600
  manifests: [*auth, {kind: HTTPRoute, metadata: {name: shop, annotations: {konghq.com/plugins: auth}}, spec: *toA}]
  requests: &keyless [{url: "http://shop.example/", want: {status: 401}}]
  then:
    - delete: [HTTPRoute shop]
      manifests: [*evesKey, *groupless]
      meanwhile: [{url: "http://shop.example/{n}", headers: {apikey: eves}, only: [401, 404]}]
      requests: [{url: "http://shop.example/", headers: {apikey: eves}, want: {status: 404}}]

- name: after a restart, a new key does not work before the plugin that comes with it
  routers: *all
  ballast: 600
  manifests:
    - *auth
    - *annsKey
    - {apiVersion: configuration.konghq.com/v1, kind: KongConsumer, metadata: {name: ann}, username: ann, credentials: [ann]}
    - {kind: HTTPRoute, metadata: {name: shop, annotations: {konghq.com/plugins: auth}}, spec: *toA}
  requests: *keyless
  then:
    - restart: true
      manifests:
        - *evesKey
        - {apiVersion: configuration.konghq.com/v1, kind: KongPlugin, metadata: {name: office}, plugin: ip-restriction, config: {allow: [192.0.2.200]}}
        - {apiVersion: configuration.konghq.com/v1, kind: KongConsumer, metadata: {name: eve, annotations: {konghq.com/plugins: office}}, username: eve, credentials: [eve]}
      meanwhile: *onlyAnn
      requests: *forbidden

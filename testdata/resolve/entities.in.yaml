kind: Settings
entities: true
---
kind: KongVault
metadata: {name: older, annotations: {kubernetes.io/ingress.class: kong}}
spec: {backend: env, prefix: settings, description: Settings, config: {prefix: SETTING_}}
---
kind: KongVault
metadata: {name: younger, annotations: {kubernetes.io/ingress.class: kong}}
spec: {backend: env, prefix: settings}
---
kind: KongVault
metadata: {name: theirs, annotations: {kubernetes.io/ingress.class: other}}
spec: {backend: env, prefix: theirs}
---
kind: KongLicense
metadata: {name: older}
rawLicenseString: old
---
kind: KongLicense
metadata: {name: newer}
rawLicenseString: new
---
kind: KongLicense
metadata: {name: disabled}
enabled: false
---
kind: KongPlugin
metadata: {name: graph}
plugin: degraphql
---
kind: KongPlugin
metadata: {name: graph, namespace: other}
plugin: degraphql
---
kind: KongCustomEntity
metadata: {name: with-parent}
spec: {controllerName: kong, type: degraphql_routes, fields: {uri: /me}, parentRef: {group: configuration.konghq.com, kind: KongPlugin, name: graph}}
---
kind: KongCustomEntity
metadata: {name: parent-missing}
spec: {controllerName: kong, type: degraphql_routes, fields: {uri: /me}, parentRef: {kind: KongClusterPlugin, name: graph}}
---
kind: KongCustomEntity
metadata: {name: parent-not-granted}
spec: {controllerName: kong, type: degraphql_routes, fields: {uri: /me}, parentRef: {namespace: other, name: graph}}
---
kind: KongCustomEntity
metadata: {name: a-vault}
spec: {controllerName: kong, type: vaults, fields: {name: env, prefix: mine}}
---
kind: KongCustomEntity
metadata: {name: no-type}
spec: {controllerName: kong, type: 'a":[],"routes', fields: {name: x}}
---
kind: KongCustomEntity
metadata: {name: theirs}
spec: {controllerName: other}

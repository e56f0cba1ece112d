# A proxy that does not claim Kong's own entities is given none.
kind: KongVault
metadata: {name: ours, annotations: {kubernetes.io/ingress.class: kong}}
spec: {backend: env, prefix: settings}
---
kind: KongLicense
metadata: {name: enabled}
---
kind: KongCustomEntity
metadata: {name: ours}
spec: {controllerName: kong, type: key_sets, fields: {name: keys}}

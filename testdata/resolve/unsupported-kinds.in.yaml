kind: KongVault
metadata: {name: ours, annotations: {kubernetes.io/ingress.class: kong}}
---
kind: KongVault
metadata: {name: theirs, annotations: {kubernetes.io/ingress.class: other}}
---
kind: KongLicense
metadata: {name: enabled}
---
kind: KongLicense
metadata: {name: disabled}
enabled: false
---
kind: KongCustomEntity
metadata: {name: ours}
spec: {controllerName: kong}
---
kind: KongCustomEntity
metadata: {name: theirs}
spec: {controllerName: other}

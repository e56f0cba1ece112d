kind: KongClusterPlugin
metadata: {name: disabled, labels: {global: "true"}, annotations: {kubernetes.io/ingress.class: kong}}
plugin: cors
disabled: true
---
kind: KongClusterPlugin
metadata: {name: theirs, labels: {global: "true"}, annotations: {kubernetes.io/ingress.class: other}}
plugin: cors
---
kind: KongClusterPlugin
metadata: {name: older, labels: {global: "true"}, annotations: {kubernetes.io/ingress.class: kong}}
plugin: cors
configFrom: {secretKeyRef: {namespace: ops, name: cors, key: config}}
---
kind: Secret
metadata: {name: cors, namespace: ops}
stringData: {config: "origins: [example.com]"}
---
# It would not be applied anyway, so it holds nothing back.
kind: KongClusterPlugin
metadata: {name: younger, labels: {global: "true"}, annotations: {kubernetes.io/ingress.class: kong}}
plugin: cors
config: [not, an, object]
---
kind: KongClusterPlugin
metadata: {name: broken, labels: {global: "true"}, annotations: {kubernetes.io/ingress.class: kong}}
plugin: key-auth
configFrom: {secretKeyRef: {namespace: ops, name: cors, key: missing}}
---
kind: KongClusterPlugin
metadata: {name: undecodable, labels: {global: "true"}, annotations: {kubernetes.io/ingress.class: kong}}
plugin: acl
disabled: "no"
---
kind: KongClusterPlugin
metadata: {name: undecodable-and-theirs, labels: {global: "true"}, annotations: {kubernetes.io/ingress.class: other}}
plugin: acl
disabled: "no"

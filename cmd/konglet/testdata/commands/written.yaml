# A sidecar has written of two objects what only Kong could find. The third is another controller's.
apiVersion: configuration.konghq.com/v1
kind: KongClusterPlugin
metadata: {name: global, labels: {global: "true"}, annotations: {kubernetes.io/ingress.class: kong}}
plugin: cors
status: {conditions: [{type: Programmed, status: "False", reason: Invalid, message: Kong refused the plugin}]}
---
apiVersion: configuration.konghq.com/v1
kind: KongConsumer
metadata: {name: ours, annotations: {kubernetes.io/ingress.class: kong}}
username: ours
status: {conditions: [{type: Programmed, status: "False", reason: Invalid, message: Kong refused the consumer}]}
---
apiVersion: configuration.konghq.com/v1
kind: KongConsumer
metadata: {name: theirs, annotations: {kubernetes.io/ingress.class: other}}
username: theirs
status: {conditions: [{type: Programmed, status: "False", reason: Invalid, message: Kong refused the consumer}]}

kind: KongConsumer
metadata: {name: theirs, annotations: {kubernetes.io/ingress.class: other}}
username: alice
---
kind: KongConsumer
metadata: {name: konnect, annotations: {kubernetes.io/ingress.class: kong}}
username: alice
spec: {controlPlaneRef: {type: konnectNamespacedRef}}
---
kind: KongConsumer
metadata: {name: alice, annotations: {kubernetes.io/ingress.class: kong}}
username: alice
custom_id: "1"
consumerGroups: [gold]
---
kind: KongConsumer
metadata: {name: alice, namespace: other, annotations: {kubernetes.io/ingress.class: kong}}
username: alice
---
kind: KongConsumer
metadata: {name: same-id, annotations: {kubernetes.io/ingress.class: kong}}
custom_id: "1"
---
kind: KongConsumer
metadata: {name: nameless, annotations: {kubernetes.io/ingress.class: kong}}
---
kind: KongPlugin
metadata: {name: limit}
plugin: rate-limiting
---
kind: KongConsumer
metadata: {name: unguarded, annotations: {kubernetes.io/ingress.class: kong, konghq.com/plugins: "limit, missing"}}
username: bob
---
# The name does not pass to it while its owner is broken.
kind: KongConsumer
metadata: {name: bob, annotations: {kubernetes.io/ingress.class: kong}}
username: bob
---
kind: KongConsumerGroup
metadata: {name: gold, annotations: {kubernetes.io/ingress.class: kong, konghq.com/plugins: limit}}
---
kind: KongConsumerGroup
metadata: {name: gold, namespace: other, annotations: {kubernetes.io/ingress.class: kong}}
---
kind: KongConsumerGroup
metadata: {name: broken, annotations: {kubernetes.io/ingress.class: kong, konghq.com/plugins: missing}}
---
kind: KongConsumer
metadata: {name: carol, annotations: {kubernetes.io/ingress.class: kong}}
username: carol
consumerGroups: [broken]
---
# It must not join the other namespace's group.
kind: KongConsumer
metadata: {name: dave, namespace: other, annotations: {kubernetes.io/ingress.class: kong}}
username: dave
consumerGroups: [gold]
---
kind: KongConsumer
metadata: {name: undecodable, namespace: default, annotations: {kubernetes.io/ingress.class: kong, konghq.com/plugins: limit}}
username: [erin]
---
kind: KongConsumer
metadata: {name: undecodable-and-theirs, annotations: {kubernetes.io/ingress.class: other}}
username: [erin]

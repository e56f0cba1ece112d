{apiVersion: configuration.konghq.com/v1, kind: KongPlugin, metadata: {name: limit}, plugin: rate-limiting, config: {minutes: 5, policy: hunter2, limit_by: 7}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: news}
spec: {parentRefs: [{name: egde}], hostnames: [news.example]}

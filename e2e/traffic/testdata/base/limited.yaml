# What upgrade_test.go serves. limited-v0.1.0.json is what that release stored for this file and objects.yaml.
{apiVersion: configuration.konghq.com/v1, kind: KongPlugin, metadata: {name: twice}, plugin: rate-limiting, config: {year: 2, policy: local}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: shop, annotations: {konghq.com/plugins: twice}}
spec: {parentRefs: [{name: edge, sectionName: http}], hostnames: [shop.example], rules: [{backendRefs: [{name: a, port: 80}]}]}

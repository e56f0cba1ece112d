apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: slips
  annotations: {konghq.com/plugin: auth, konghq.com/read-timeout: "1", kong.com/strip-path: "true", example.com/plugins: theirs, konghq.com/plugins: "fence, own"}
spec:
  ingressClassName: kong
  rules: [{http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: pages, port: {number: 80}}}}]}}]
---
{apiVersion: v1, kind: Service, metadata: {name: pages, annotations: {konghq.com/strip-path: "true"}}, spec: {ports: [{port: 80}]}}
---
{apiVersion: configuration.konghq.com/v1, kind: KongPlugin, metadata: {name: fence}, plugin: key-auth, spec: {config: {key_names: [token]}}}
---
{apiVersion: configuration.konghq.com/v1, kind: KongPlugin, metadata: {name: own}, plugin: my-auth, confg: {}, run_on: first}

apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: pages, annotations: {konghq.com/plugins: "sign-in, limit"}}
spec:
  ingressClassName: kong
  tls: [{hosts: [pages.example], secretName: pages}]
  rules: [{http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: pages, port: {number: 80}}}}]}}]
---
{apiVersion: v1, kind: Service, metadata: {name: pages, annotations: {konghq.com/upstream-policy: balance}}, spec: {ports: [{port: 80}]}}
---
{apiVersion: configuration.konghq.com/v1beta1, kind: KongUpstreamPolicy, metadata: {name: balance}, spec: {slots: 1}}
---
{apiVersion: configuration.konghq.com/v1, kind: KongPlugin, metadata: {name: sign-in}, plugin: openid-connect}
---
{apiVersion: configuration.konghq.com/v1, kind: KongPlugin, metadata: {name: limit}, plugin: rate-limiting, configFrom: {secretKeyRef: {name: limit, key: config}}}
---
{apiVersion: configuration.konghq.com/v1, kind: KongConsumer, metadata: {name: clerk, annotations: {kubernetes.io/ingress.class: kong}}, username: clerk, credentials: [clerk]}

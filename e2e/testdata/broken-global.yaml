apiVersion: configuration.konghq.com/v1
kind: KongClusterPlugin
metadata:
  name: global-auth
  labels: {global: "true"}
  annotations: {kubernetes.io/ingress.class: kong}
plugin: key-auth
config: {no_such_field: 1, hide_credentials: true}

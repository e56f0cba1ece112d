# konglet translate
apiVersion: configuration.konghq.com/v1
kind: KongClusterPlugin
metadata:
  name: auth
  labels: {global: "true"}
  annotations: {kubernetes.io/ingress.class: kong}
plugin: key-auth
configFrom:
  secretKeyRef: {namespace: kong, name: missing, key: config}

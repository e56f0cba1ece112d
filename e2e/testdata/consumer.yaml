apiVersion: configuration.konghq.com/v1
kind: KongConsumer
metadata:
  name: alice
  annotations: {kubernetes.io/ingress.class: kong}
username: alice
credentials: [alice-key]
---
apiVersion: v1
kind: Secret
metadata:
  name: alice-key
  labels: {konghq.com/credential: key-auth}
stringData: {key: open-sesame}

# Rivals of consumer.yaml and of a listener for shop.example.com. They sort first
# by name, so only their age can make them lose.
apiVersion: configuration.konghq.com/v1
kind: KongConsumer
metadata:
  name: same-name
  namespace: aaa
  annotations: {kubernetes.io/ingress.class: kong}
username: alice
---
apiVersion: configuration.konghq.com/v1
kind: KongConsumer
metadata:
  name: same-key
  namespace: aaa
  annotations: {kubernetes.io/ingress.class: kong}
username: bob
credentials: [same-key]
---
apiVersion: v1
kind: Secret
metadata:
  name: same-key
  namespace: aaa
  labels: {konghq.com/credential: key-auth}
stringData: {key: open-sesame}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: aaa}
spec:
  gatewayClassName: kong
  listeners:
    - {name: shop, protocol: HTTPS, port: 443, hostname: shop.example.com, tls: {certificateRefs: [{name: young}]}}

# One of each kind that Konglet serves besides Gateway API, in front of the
# example's Service. Each object comes before what it refers to.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: shop
  annotations: {konghq.com/plugins: auth, konghq.com/strip-path: "true"}
spec:
  ingressClassName: kong
  rules:
    - host: shop.example.com
      http:
        paths:
          - path: /basket
            pathType: Prefix
            backend:
              resource: {apiGroup: incubator.ingress-controller.konghq.com, kind: KongServiceFacade, name: cart}
---
apiVersion: incubator.ingress-controller.konghq.com/v1alpha1
kind: KongServiceFacade
metadata:
  name: cart
  annotations: {kubernetes.io/ingress.class: kong, konghq.com/upstream-policy: by-user, konghq.com/override: slots}
spec:
  backendRef: {name: cart, port: 80}
---
apiVersion: configuration.konghq.com/v1beta1
kind: KongUpstreamPolicy
metadata: {name: by-user}
spec:
  algorithm: consistent-hashing
  hashOn: {header: x-user}
  healthchecks:
    active: {httpPath: /up, unhealthy: {httpFailures: 2}}
---
apiVersion: configuration.konghq.com/v1
kind: KongIngress
metadata: {name: slots}
upstream: {slots: 123}
---
apiVersion: configuration.konghq.com/v1
kind: KongPlugin
metadata: {name: auth}
plugin: key-auth
config: {hide_credentials: true}
configPatches:
  - path: /key_names
    valueFrom:
      secretKeyRef: {name: auth, key: names}
---
apiVersion: v1
kind: Secret
metadata: {name: auth}
stringData: {names: '["first-token"]'}
---
apiVersion: configuration.konghq.com/v1
kind: KongClusterPlugin
metadata:
  name: ids
  labels: {global: "true"}
  annotations: {kubernetes.io/ingress.class: kong}
plugin: correlation-id
---
apiVersion: configuration.konghq.com/v1
kind: KongConsumer
metadata:
  name: alice
  annotations: {kubernetes.io/ingress.class: kong}
username: alice
credentials: [alice]
consumerGroups: [gold]
---
apiVersion: v1
kind: Secret
metadata:
  name: alice
  labels: {konghq.com/credential: key-auth}
stringData: {key: key-of-alice}
---
apiVersion: configuration.konghq.com/v1beta1
kind: KongConsumerGroup
metadata:
  name: gold
  annotations: {kubernetes.io/ingress.class: kong}
---
apiVersion: configuration.konghq.com/v1alpha1
kind: KongVault
metadata:
  name: env
  annotations: {kubernetes.io/ingress.class: kong}
spec: {backend: env, prefix: settings}
---
apiVersion: configuration.konghq.com/v1alpha1
kind: KongLicense
metadata: {name: licence}
enabled: true
rawLicenseString: "{}"
---
apiVersion: configuration.konghq.com/v1alpha1
kind: KongCustomEntity
metadata: {name: entity}
spec: {controllerName: kong, type: degraphql_routes, fields: {}}

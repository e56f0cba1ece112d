---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: kongplugins.configuration.konghq.com}
spec:
  group: configuration.konghq.com
  scope: Namespaced
  names: {kind: KongPlugin, plural: kongplugins}
  versions: [{name: v1, served: true, subresources: {status: {}}}]
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: kongclusterplugins.configuration.konghq.com}
spec:
  group: configuration.konghq.com
  scope: Cluster
  names: {kind: KongClusterPlugin, plural: kongclusterplugins}
  versions: [{name: v1, served: true, subresources: {status: {}}}]

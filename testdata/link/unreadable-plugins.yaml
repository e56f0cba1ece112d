---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: kongclusterplugins.configuration.konghq.com}
spec:
  group: configuration.konghq.com
  scope: Cluster
  names: {kind: KongClusterPlugin, plural: kongclusterplugins}
  versions: [{name: v9, served: true, subresources: {status: {}}}]

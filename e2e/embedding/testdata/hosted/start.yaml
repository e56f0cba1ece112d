apiVersion: example.com/v1
kind: Cluster
metadata: {name: east, annotations: {example.com/mode: Hosted}}
---
apiVersion: example.com/v1
kind: Cluster
metadata: {name: west}
---
apiVersion: example.com/v1
kind: Work
metadata: {namespace: hosting, name: east-hosted}
spec: {manifests: [{kind: Namespace}]}
---
# It lacks the suffix.
apiVersion: example.com/v1
kind: Work
metadata: {namespace: hosting, name: east}
spec: {manifests: []}

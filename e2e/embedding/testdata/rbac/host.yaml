apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: host}
rules:
  - {apiGroups: [example.com], resources: [widgets, gadgets], verbs: [get, list, watch]}
  - {apiGroups: [example.com], resources: [widgets/status], verbs: [update]}
  - {apiGroups: [""], resources: [events], verbs: [create, patch]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, create, update]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: host}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: host}
subjects: [{kind: ServiceAccount, namespace: shop, name: host}]

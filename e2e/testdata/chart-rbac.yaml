# The verbs that Kong's Helm chart (3.4, default values) grants its controller,
# for a release in the namespace "chart". The chart knows nothing of ListenerSet.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: chart}
rules:
  - {apiGroups: [""], resources: [secrets, nodes], verbs: [list, watch]}
  - {apiGroups: [""], resources: [configmaps, namespaces, pods, services], verbs: [get, list, watch]}
  - {apiGroups: [""], resources: [services/status], verbs: [get, patch, update]}
  - {apiGroups: [""], resources: [events], verbs: [create, patch]}
  - {apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [list, watch]}
  - {apiGroups: [discovery.k8s.io], resources: [endpointslices], verbs: [get, list, watch]}
  - {apiGroups: [networking.k8s.io], resources: [ingresses, ingressclasses], verbs: [get, list, watch]}
  - {apiGroups: [networking.k8s.io], resources: [ingresses/status], verbs: [get, patch, update]}
  - apiGroups: [gateway.networking.k8s.io]
    resources: [gatewayclasses, gateways, httproutes, grpcroutes, tlsroutes, tcproutes, udproutes, referencegrants, backendtlspolicies]
    verbs: [get, list, watch]
  - apiGroups: [gateway.networking.k8s.io]
    resources: [gatewayclasses/status, gateways/status, httproutes/status, grpcroutes/status, tlsroutes/status, tcproutes/status, udproutes/status]
    verbs: [get, update]
  - {apiGroups: [gateway.networking.k8s.io], resources: [grpcroutes/status, backendtlspolicies/status], verbs: [patch, update]}
  - {apiGroups: [gateway.networking.k8s.io], resources: [gateways], verbs: [update]}
  - apiGroups: [configuration.konghq.com]
    resources:
      [ingressclassparameterses, kongclusterplugins, kongconsumergroups, kongconsumers, kongcustomentities, kongingresses,
       konglicenses, kongplugins, kongupstreampolicies, kongvaults, tcpingresses, udpingresses]
    verbs: [get, list, watch]
  - apiGroups: [configuration.konghq.com]
    resources:
      [kongclusterplugins/status, kongconsumergroups/status, kongconsumers/status, kongcustomentities/status, kongingresses/status,
       konglicenses/status, kongplugins/status, kongupstreampolicies/status, kongvaults/status, tcpingresses/status, udpingresses/status]
    verbs: [get, patch, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: chart}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: chart}
subjects: [{kind: ServiceAccount, namespace: chart, name: kong}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: chart, namespace: chart}
rules:
  - {apiGroups: [""], resources: [secrets], verbs: [get]}
  - {apiGroups: ["", coordination.k8s.io], resources: [configmaps, leases], verbs: [get, list, watch, create, update, patch, delete]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: chart, namespace: chart}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: chart}
subjects: [{kind: ServiceAccount, namespace: chart, name: kong}]

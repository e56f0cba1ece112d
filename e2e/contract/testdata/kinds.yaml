# The least valid object of each built-in kind, and an edit outside its metadata.
- {resource: configmaps, edit: {data: {a: b}}}
- {resource: events, object: {involvedObject: {kind: Pod, name: a, namespace: row-1}}, edit: {count: 2}}
- {resource: namespaces}
- {resource: nodes, edit: {spec: {unschedulable: true}}}
- resource: persistentvolumes
  object: {spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, hostPath: {path: /none}}}
  edit: {spec: {capacity: {storage: 2Gi}}}
- resource: persistentvolumeclaims
  object: {spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
  edit: {spec: {volumeName: a}}
- resource: pods
  object: {spec: {priority: 0, preemptionPolicy: PreemptLowerPriority, containers: &containers [{name: a, image: a}], tolerations: [{operator: Exists}]}}
  edit: {spec: {activeDeadlineSeconds: 5}}
- {resource: secrets, edit: {stringData: {a: b}}}
- {resource: services, object: {spec: {ports: [{port: 80}]}}, edit: {spec: {selector: {a: b}}}}
- {resource: serviceaccounts, edit: {automountServiceAccountToken: false}}
- {resource: mutatingwebhookconfigurations, unconditional: 422}
- {resource: validatingwebhookconfigurations, unconditional: 422}
- resource: validatingadmissionpolicies
  object:
    spec:
      matchConstraints: {resourceRules: [{apiGroups: [none.example.com], apiVersions: [v1], operations: [CREATE], resources: [nones]}]}
      validations: [{expression: "true"}]
  edit: {spec: {failurePolicy: Ignore}}
  unconditional: 422
- resource: validatingadmissionpolicybindings
  object: {spec: {policyName: none, validationActions: [Audit]}}
  edit: {spec: {policyName: other}}
  unconditional: 422
- resource: daemonsets
  object: &workload
    spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: *containers}}}
  edit: &slower {spec: {minReadySeconds: 5}}
- {resource: deployments, object: *workload, edit: *slower}
- {resource: replicasets, object: *workload, edit: *slower}
- {resource: statefulsets, object: *workload, edit: *slower}
- resource: horizontalpodautoscalers
  object: {spec: {maxReplicas: 2, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: a}}}
  edit: {spec: {maxReplicas: 3}}
- resource: cronjobs
  object: {spec: {schedule: "@daily", jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: *containers}}}}}}
  edit: {spec: {suspend: true}}
- resource: jobs
  object:
    spec: {manualSelector: true, selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {restartPolicy: Never, containers: *containers}}}
  edit: {spec: {suspend: true}}
- {resource: leases, edit: {spec: {holderIdentity: a}}, unconditional: 422}
- {resource: endpointslices, object: {addressType: IPv4}, edit: {ports: [{port: 80}]}}
- resource: ingresses
  object: {spec: {defaultBackend: {service: {name: a, port: {number: 80}}}}}
  edit: {spec: {ingressClassName: a}}
- {resource: ingressclasses, object: {spec: {controller: example.com/a}}, edit: {spec: {parameters: {kind: A, name: a}}}}
- {resource: networkpolicies, edit: {spec: {podSelector: {matchLabels: {a: b}}}}}
- {resource: poddisruptionbudgets, edit: {spec: {minAvailable: 1}}, unconditional: 422}
- {resource: clusterroles, edit: &rules {rules: [{apiGroups: [a], resources: [a], verbs: [get]}]}}
- {resource: roles, edit: *rules}
- resource: clusterrolebindings
  object: &binding {roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: none}}
  edit: &subjects {subjects: [{kind: User, name: none}]}
- {resource: rolebindings, object: *binding, edit: *subjects}

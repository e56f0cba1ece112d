- name: a Deployment follows its Site, and the Site its pods
  steps:
  - apply: &blog {apiVersion: example.com/v1, kind: Site, metadata: {name: blog}, spec: {image: example.com/blog, replicas: 2}}
    want: &deployment
      kind: Deployment
      metadata: {name: site-blog, ownerReferences: [{kind: Site, name: blog, controller: true}]}
      spec: {replicas: 2, template: {spec: {containers: [{image: example.com/blog}]}}}
  - patch: {kind: Deployment, metadata: {name: site-blog}, status: {availableReplicas: 2}}
    want: {kind: Site, metadata: {name: blog}, status: {availableReplicas: 2}}
  - patch: {kind: Site, metadata: {name: blog}, spec: {replicas: null}}
    want: {kind: Deployment, metadata: {name: site-blog}, spec: {replicas: null}}
  - delete: [Site blog]
    wantAbsent: [Deployment]

- name: drift is repaired, and other writers' fields are kept
  steps:
  - apply: *blog
  - patch: {kind: Deployment, metadata: {name: site-blog}, spec: {replicas: 9, paused: true}}
    want: {kind: Deployment, metadata: {name: site-blog}, spec: {replicas: 2, paused: true}}
  - delete: [Deployment site-blog]
    want: *deployment

- name: the CRD may come late
  steps:
  - uninstall: [Site]
  - install: [Site]
    apply: *blog
    want: *deployment

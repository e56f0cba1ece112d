- name: a page follows its Site
  steps:
  - apply: {apiVersion: example.com/v1, kind: Site, metadata: {name: blog}, spec: {text: hello}}
    want:
    - {kind: ConfigMap, metadata: {name: blog}, data: {index.html: hello}}
    - {kind: Site, metadata: {name: blog}, status: {conditions: [{type: Ready, status: "True"}]}}
  - patch: {kind: ConfigMap, metadata: {name: blog}, data: {index.html: defaced}}
    want: {kind: ConfigMap, metadata: {name: blog}, data: {index.html: hello}}
  - delete: [Site blog]
    wantAbsent: [ConfigMap blog]

- name: the loop waits for its CRD
  steps:
  - uninstall: [Site]
  - install: [Site]
    apply: {apiVersion: example.com/v1, kind: Site, metadata: {name: blog}, spec: {text: hello}}
    want: {kind: ConfigMap, metadata: {name: blog}}

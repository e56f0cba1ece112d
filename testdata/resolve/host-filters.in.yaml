kind: Settings
include: [base.yaml]
extended: true
---
kind: Recipe
metadata: {name: two}
spec: {plugins: [{Name: key-auth}, {Name: acl, Config: {allow: [staff]}}]}
status: {conditions: [{type: Ready, status: "True", reason: Ready, observedGeneration: 1, lastTransitionTime: "2020-01-01T00:00:00Z"}]}
---
kind: Recipe
metadata: {name: unused}
spec: {plugins: [{Name: cors}]}
status: {conditions: [{type: Programmed, status: "True", reason: Programmed, observedGeneration: 1, lastTransitionTime: "2020-01-01T00:00:00Z"}]}
---
kind: Service
metadata: {name: source, labels: {plugin: jwt}}
---
{kind: Recipe, metadata: {name: from-input}, spec: {nameFrom: source}}
---
{kind: Recipe, metadata: {name: failing}, spec: {fail: the tier is unknown}}
---
{kind: Recipe, metadata: {name: panicking}, spec: {fail: panic}}
---
{kind: Recipe, metadata: {name: undecodable}, spec: {fail: [1]}}
---
{kind: Recipe, metadata: {name: nameless}, spec: {plugins: [{}]}}
---
{kind: Recipe, metadata: {name: twice}, spec: {plugins: [{Name: acl}, {Name: acl}]}}
---
{kind: Recipe, metadata: {name: not-an-object}, spec: {plugins: [{Name: acl, Config: [1]}]}}
---
{kind: Recipe, metadata: {name: nul}, spec: {plugins: [{Name: acl, Config: {a: "\0"}}]}}
---
kind: HTTPRoute
metadata: {name: served}
spec:
  parentRefs: [{name: edge}]
  rules:
  - backendRefs: [{name: web, port: 80}]
    filters:
    - {type: ExtensionRef, extensionRef: {group: example.com, kind: Recipe, name: two}}
    - {type: ExtensionRef, extensionRef: {group: example.com, kind: Recipe, name: from-input}}
    - {type: ExtensionRef, extensionRef: {group: example.com, kind: Recipe, name: two}}
---
kind: HTTPRoute
metadata: {name: closed}
spec:
  parentRefs: [{name: edge}]
  rules:
  - filters: [{type: ExtensionRef, extensionRef: {group: example.com, kind: Recipe, name: missing}}]
  - filters: [{type: ExtensionRef, extensionRef: {group: example.com, kind: Recipe, name: failing}}]
  - filters: [{type: ExtensionRef, extensionRef: {group: example.com, kind: Recipe, name: undecodable}}]
  - filters: [{type: ExtensionRef, extensionRef: {group: example.com, kind: Rule, name: a-policy}}]

# The reasons for references that lead nowhere, in the places that the official suite leaves out.
kind: Settings
include: [base.yaml]
features: [HTTPRouteRequestMirror]
---
{kind: Service, metadata: {name: private, namespace: other}, spec: {ports: [{port: 80}]}}
---
{kind: GRPCRoute, metadata: {name: missing}, spec: {parentRefs: [{name: edge}], rules: [{backendRefs: [{name: missing, port: 80}]}]}}
---
{kind: GRPCRoute, metadata: {name: wrong-kind}, spec: {parentRefs: [{name: edge}], rules: [{backendRefs: [{group: example.com, kind: Bucket, name: web}]}]}}
---
{kind: GRPCRoute, metadata: {name: not-granted}, spec: {parentRefs: [{name: edge}], rules: [{backendRefs: [{name: private, namespace: other, port: 80}]}]}}
---
kind: HTTPRoute
metadata: {name: mirror-missing}
spec:
  parentRefs: [{name: edge}]
  rules: [{filters: [{type: RequestMirror, requestMirror: {backendRef: {name: missing, port: 80}}}]}]
---
kind: HTTPRoute
metadata: {name: mirror-not-granted}
spec:
  parentRefs: [{name: edge}]
  rules: [{filters: [{type: RequestMirror, requestMirror: {backendRef: {name: private, namespace: other, port: 80}}}]}]
---
kind: HTTPRoute
metadata: {name: extension-of-no-kind}
spec:
  parentRefs: [{name: edge}]
  rules: [{filters: [{type: ExtensionRef, extensionRef: {group: example.com, kind: Spell, name: a}}]}]

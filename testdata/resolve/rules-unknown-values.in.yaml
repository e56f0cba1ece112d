# A value that a later Gateway API may add is refused with UnsupportedValue. A route that has
# another rule stays accepted, and is PartiallyInvalid.
kind: Settings
include: [base.yaml]
---
{kind: HTTPRoute, metadata: {name: path}, spec: {parentRefs: [{name: edge}], rules: [{matches: [{path: {type: Glob, value: /a}}]}]}}
---
{kind: HTTPRoute, metadata: {name: header}, spec: {parentRefs: [{name: edge}], rules: [{matches: [{headers: [{type: Glob, name: a, value: b}]}]}]}}
---
{kind: HTTPRoute, metadata: {name: query}, spec: {parentRefs: [{name: edge}], rules: [{matches: [{queryParams: [{type: Glob, name: a, value: b}]}]}]}}
---
{kind: HTTPRoute, metadata: {name: method}, spec: {parentRefs: [{name: edge}], rules: [{matches: [{method: QUERY}, {method: get}]}]}}
---
{kind: HTTPRoute, metadata: {name: filter}, spec: {parentRefs: [{name: edge}], rules: [{filters: [{type: Teleport}]}]}}
---
{kind: GRPCRoute, metadata: {name: header}, spec: {parentRefs: [{name: edge}], rules: [{matches: [{headers: [{type: Glob, name: a, value: b}]}]}]}}
---
kind: HTTPRoute
metadata: {name: one-of-two}
spec: {parentRefs: [{name: edge}], rules: [{matches: [{method: QUERY}], backendRefs: [{name: web, port: 80}]}, {}]}

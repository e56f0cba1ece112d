# A policy that cannot be honoured closes what it would guard, and nothing else.
kind: Settings
include: [class.yaml]
extended: true
limited: true
---
kind: Gateway
metadata: {name: edge}
spec: {gatewayClassName: kong, listeners: [{name: http, protocol: HTTP, port: 80, allowedRoutes: {namespaces: {from: All}}}]}
---
{kind: Service, metadata: {name: web}, spec: {ports: [{port: 80}]}}
---
{kind: Service, metadata: {name: api}, spec: {ports: [{port: 80}]}}
---
kind: HTTPRoute
metadata: {name: served}
spec:
  parentRefs: [{name: edge}]
  rules:
  - {name: closed}
  - {name: closed-by-service, backendRefs: [{name: api, port: 80}]}
  - name: open
    matches: [{}, {queryParams: [{name: lost, value: "1"}]}]
    backendRefs: [{name: web, port: 80}]
---
{kind: Rule, metadata: {name: rule}, spec: {targetRef: {kind: HTTPRoute, name: served, sectionName: closed}, fail: the tier is unknown}}
---
{kind: Rule, metadata: {name: service}, spec: {targetRef: {kind: Service, name: api}, plugins: 1}}
---
{kind: HTTPRoute, metadata: {name: no-section}, spec: {parentRefs: [{name: edge}]}}
---
{kind: Rule, metadata: {name: route}, spec: {targetRef: {kind: HTTPRoute, name: no-section, sectionName: typo}, plugins: [{Name: acl}]}}
---
{kind: HTTPRoute, metadata: {name: misspelt}, spec: {parentRefs: [{name: edge}]}}
---
{kind: Rule, metadata: {name: gateway}, spec: {targetRef: {kind: HttpRoute, name: misspelt}, plugins: [{Name: acl}]}}
---
{kind: HTTPRoute, metadata: {name: any, namespace: team}, spec: {parentRefs: [{name: edge, namespace: default}]}}
---
{kind: Rule, metadata: {name: aimless, namespace: team}, spec: {targetRefs: everything}}

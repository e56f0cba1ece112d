# Without the feature gate the annotation is ignored, and the Gateway is told.
kind: Settings
include: [class.yaml]
---
kind: Gateway
metadata: {name: edge, annotations: {konghq.com/plugins: missing}}
spec: {gatewayClassName: kong, listeners: [{name: http, protocol: HTTP, port: 80}]}
---
kind: HTTPRoute
metadata: {name: open}
spec: {parentRefs: [{name: edge}], rules: [{filters: [{type: RequestRedirect, requestRedirect: {scheme: https}}]}]}

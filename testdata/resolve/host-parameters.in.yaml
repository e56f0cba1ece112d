kind: Settings
extended: true
features: [Gateway]
---
{kind: Service, metadata: {name: web}, spec: {ports: [{port: 80}]}}
---
{kind: Service, metadata: {name: source}}
---
kind: GatewayClass
metadata: {name: kong}
spec: {controllerName: konghq.com/kic-gateway-controller, parametersRef: {group: "", kind: Service, namespace: default, name: web}}
---
kind: GatewayClass
metadata: {name: refused}
spec: {controllerName: konghq.com/kic-gateway-controller, parametersRef: {group: "", kind: Service, namespace: default, name: source}}
---
kind: GatewayClass
metadata: {name: missing}
spec: {controllerName: konghq.com/kic-gateway-controller, parametersRef: {group: "", kind: Service, namespace: default, name: gone}}
---
kind: GatewayClass
metadata: {name: other-kind}
spec: {controllerName: konghq.com/kic-gateway-controller, parametersRef: {group: "", kind: ConfigMap, namespace: default, name: web}}
---
{kind: Gateway, metadata: {name: edge}, spec: {gatewayClassName: kong, listeners: [{name: http, protocol: HTTP, port: 80}]}}
---
{kind: Gateway, metadata: {name: idle}, spec: {gatewayClassName: refused, listeners: [{name: http, protocol: HTTP, port: 81}]}}

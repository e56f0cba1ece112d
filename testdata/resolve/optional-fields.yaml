kind: GatewayClass
metadata: {name: kong}
spec: {controllerName: konghq.com/kic-gateway-controller}
---
{kind: Service, metadata: {name: web}, spec: {ports: [{port: 80}]}}
---
{kind: Service, metadata: {name: side}, spec: {ports: [{port: 80}]}}
---
{kind: Service, metadata: {name: secure}, spec: {ports: [{port: 443}]}}
---
{kind: KongPlugin, metadata: {name: auth}, plugin: key-auth}
---
{kind: Secret, metadata: {name: a}, stringData: {tls.crt: $CERT_a, tls.key: $KEY_a}}
---
{kind: Secret, metadata: {name: b}, stringData: {tls.crt: $CERT_b, tls.key: $KEY_b}}
---
{kind: ConfigMap, metadata: {name: ca}, data: {ca.crt: $CA_a}}

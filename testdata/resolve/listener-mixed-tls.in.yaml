# A proxy that claims it can have both TLS modes on one port, for different hostnames.
kind: Settings
include: [class.yaml]
features: [TLSRouteModeMixed]
---
{kind: Secret, metadata: {name: a}, stringData: {tls.crt: $CERT_a, tls.key: $KEY_a}}
---
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: kong
  listeners:
  - {name: through, protocol: TLS, port: 443, hostname: a.example, tls: {mode: Passthrough}}
  - {name: ended, protocol: TLS, port: 443, hostname: b.example, tls: {mode: Terminate, certificateRefs: [{name: a}]}}
  - {name: twin-through, protocol: TLS, port: 8443, hostname: c.example, tls: {mode: Passthrough}}
  - {name: twin-ended, protocol: TLS, port: 8443, hostname: c.example, tls: {mode: Terminate, certificateRefs: [{name: a}]}}

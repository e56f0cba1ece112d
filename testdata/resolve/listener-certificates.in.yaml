kind: Settings
include: [class.yaml]
---
kind: Secret
metadata: {name: a}
stringData: {tls.crt: $CERT_a, tls.key: $KEY_a}
---
kind: Secret
metadata: {name: b}
stringData: {tls.crt: $CERT_b, tls.key: $KEY_b}
---
kind: Secret
metadata: {name: mismatched}
stringData: {tls.crt: $CERT_a, tls.key: $KEY_b}
---
kind: Secret
metadata: {name: unused}
stringData: {tls.crt: $CERT_c, tls.key: $KEY_c}
---
kind: Secret
metadata: {name: shared, namespace: certs}
stringData: {tls.crt: $CERT_d, tls.key: $KEY_d}
---
kind: Secret
metadata: {name: private, namespace: certs}
stringData: {tls.crt: $CERT_e, tls.key: $KEY_e}
---
kind: ReferenceGrant
metadata: {name: grant, namespace: certs}
spec:
  from: [{group: gateway.networking.k8s.io, kind: Gateway, namespace: default}]
  to: [{group: "", kind: Secret, name: shared}]
---
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: kong
  listeners:
  - {name: any, protocol: HTTPS, port: 443, tls: {certificateRefs: [{name: a}]}}
  - {name: granted, protocol: HTTPS, port: 443, hostname: granted.test, tls: {certificateRefs: [{name: shared, namespace: certs}]}}
  - {name: not-granted, protocol: HTTPS, port: 443, hostname: not-granted.test, tls: {certificateRefs: [{name: private, namespace: certs}]}}
  - {name: default, protocol: HTTPS, port: 443, hostname: default.test}
  - {name: missing, protocol: HTTPS, port: 443, hostname: missing.test, tls: {certificateRefs: [{name: missing}]}}
  - {name: mismatched, protocol: HTTPS, port: 443, hostname: mismatched.test, tls: {certificateRefs: [{name: mismatched}]}}
  - {name: wrong-kind, protocol: HTTPS, port: 443, hostname: wrong-kind.test, tls: {certificateRefs: [{name: a, kind: ConfigMap}]}}
---
kind: Gateway
metadata: {name: younger}
spec:
  gatewayClassName: kong
  listeners:
  - {name: any, protocol: HTTPS, port: 443, tls: {certificateRefs: [{name: b}]}}
---
kind: Gateway
metadata: {name: wants-client-certificates}
spec:
  gatewayClassName: kong
  tls: {frontend: {default: {validation: {caCertificateRefs: [{group: "", kind: ConfigMap, name: ca}]}}}}
  listeners:
  - {name: mtls, protocol: HTTPS, port: 443, hostname: mtls.test, tls: {certificateRefs: [{name: a}]}}
